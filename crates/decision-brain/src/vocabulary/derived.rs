//! The terms of finance: what else each is called, and how it follows from others where no source states it.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use serde::Deserialize;

use super::formula::Formula;
use super::{Vocabulary, VocabularyError};
use crate::text::label::stems_of;
use crate::text::language::{Token, patterns};

const MAX_NAME_WORDS: usize = 10;

patterns! {
    INCOME = "income (statement|statements) | (p & l|pnl|profit (and|&) loss) (statement|account)?
        | (statement|statements) of (consolidated)? (income|operations|earnings|profit or loss)";
    BALANCE = "balance (sheet|sheets) | (statement|statements) of (consolidated)? financial (position|condition)";
    CASH_FLOW = "(cash flow|cash flows|cashflow) (statement|statements)
        | (statement|statements) of (consolidated)? cash (flow|flows)";
}

/// A figure that has several names, or a formula.
#[derive(Debug, Clone, Default)]
pub(crate) struct KnownTerm {
    /// Its usual name first.
    pub names: Vec<String>,
    /// The first whose figures are all on record is used.
    pub formulas: Vec<Formula>,
    /// What a formula's result is counted in, if that does not follow from its operands.
    pub unit: Option<DerivedUnit>,
    /// Where a company's accounts give the whole of it.
    pub statement: Option<FinancialStatement>,
    /// Whether it adds up over months, as revenue does, or stands at a level, as cash does. None for a rate.
    pub is_flow: Option<bool>,
    /// Money going out, which is taken as a positive number however it is written.
    pub is_outflow: bool,
    /// False for words that merely mean the same, which name no figure.
    pub is_figure: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DerivedUnit {
    Percent,
    Days,
    Months,
}

/// One of the three main tables of a company's accounts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FinancialStatement {
    Income,
    Balance,
    CashFlow,
}

/// One of a vocabulary file's `[terms.NAME]`.
#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
pub(super) struct TermTable {
    names: Vec<String>,
    formulas: Vec<String>,
    unit: Option<DerivedUnit>,
    statement: Option<FinancialStatement>,
    flow: Option<bool>,
    outflow: Option<bool>,
}

/// The stems of every name, which are worked out on the first question.
pub(super) struct TermIndex {
    stems: Vec<Vec<Vec<String>>>,
    by_name: HashMap<Vec<String>, Vec<usize>>,
}

/// A known term among some words.
#[derive(Debug, Clone)]
pub(crate) struct TermMention<'a> {
    pub range: Range<usize>,
    pub term: &'a KnownTerm,
    /// The stems of each of its names.
    pub names: &'a [Vec<String>],
}

impl Vocabulary {
    /// The figure that this phrase, with every word of it, names.
    pub(crate) fn term(&self, phrase: &str) -> Option<&KnownTerm> {
        let stems = stems_of(phrase);
        let mut mentions = self.terms_in(&stems).into_iter();
        mentions.find(|found| found.term.is_figure && found.range.len() == stems.len()).map(|found| found.term)
    }

    /// The longest names of figures among these stems, from left to right, and then the words that have synonyms.
    pub(crate) fn terms_in(&self, stems: &[String]) -> Vec<TermMention<'_>> {
        let terms = &self.0.declarations.terms;
        let index = self.0.term_index.get_or_init(|| TermIndex::of(terms));
        let (mut figures, mut synonyms) = (Vec::<TermMention>::new(), Vec::new());
        for start in 0..stems.len() {
            for end in (start + 1..=stems.len().min(start + MAX_NAME_WORDS)).rev() {
                // The user's file comes last, and its meaning of a name wins.
                for &number in index.by_name.get(&stems[start..end]).into_iter().flatten().rev() {
                    let found = TermMention { range: start..end, term: &terms[number], names: &index.stems[number] };
                    if !found.term.is_figure {
                        synonyms.push(found);
                    } else if figures.last().is_none_or(|last| last.range.end <= start) {
                        figures.push(found);
                    }
                }
            }
        }
        figures.extend(synonyms);
        figures
    }
}

impl TermIndex {
    fn of(terms: &[KnownTerm]) -> Self {
        let named = |term: &KnownTerm| {
            Vec::from_iter(term.names.iter().map(|name| stems_of(name)).filter(|stems| !stems.is_empty()))
        };
        let stems: Vec<_> = terms.iter().map(named).collect();
        let mut by_name: HashMap<_, Vec<usize>> = HashMap::new();
        for (number, names) in stems.iter().enumerate() {
            for name in names {
                let numbers = by_name.entry(name.clone()).or_default();
                numbers.extend((numbers.last() != Some(&number)).then_some(number));
            }
        }
        Self { stems, by_name }
    }
}

impl FinancialStatement {
    /// The statement whose name starts at `start`, and the name's end.
    pub(crate) fn named_at(tokens: &[Token], start: usize) -> Option<(Self, usize)> {
        let names = [(Self::Income, &INCOME), (Self::Balance, &BALANCE), (Self::CashFlow, &CASH_FLOW)];
        names.into_iter().find_map(|(statement, name)| Some((statement, name.match_at(tokens, start)?)))
    }

    /// The words of its title and of the rows that it always has, by which to search for it.
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Income => {
                "consolidated statements of income operations earnings before taxes per share basic diluted"
            }
            Self::Balance => "consolidated balance sheets total current assets liabilities equity retained",
            Self::CashFlow => "consolidated statements of cash flows operating investing financing activities",
        }
    }
}

/// Adds a file's terms and synonyms. Its names add to earlier ones, and its formulas are tried first.
pub(super) fn add(
    known: &mut Vec<KnownTerm>,
    terms: BTreeMap<String, TermTable>,
    synonyms: BTreeMap<String, Vec<String>>,
) -> Result<(), VocabularyError> {
    for (name, table) in terms {
        let parse = |text: &String| {
            text.parse().map_err(|why| VocabularyError(format!("terms.\"{name}\": \"{text}\" is no formula: {why}")))
        };
        let formulas: Vec<Formula> = table.formulas.iter().map(parse).collect::<Result<_, _>>()?;
        let term = entry(known, name, true);
        term.names.extend(table.names);
        term.formulas.splice(0..0, formulas);
        term.unit = table.unit.or(term.unit);
        term.statement = table.statement.or(term.statement);
        let in_statement = table.statement.map(|statement| statement != FinancialStatement::Balance);
        term.is_flow = table.flow.or(in_statement).or(term.is_flow);
        term.is_outflow = table.outflow.unwrap_or(term.is_outflow);
    }
    for (word, others) in synonyms {
        entry(known, word, false).names.extend(others);
    }
    Ok(())
}

fn entry(known: &mut Vec<KnownTerm>, name: String, is_figure: bool) -> &mut KnownTerm {
    let place = known.iter().position(|term| term.is_figure == is_figure && term.names[0].eq_ignore_ascii_case(&name));
    let place = place.unwrap_or_else(|| {
        known.push(KnownTerm { names: vec![name], is_figure, ..KnownTerm::default() });
        known.len() - 1
    });
    &mut known[place]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_is_found_by_any_of_its_names() {
        let vocabulary = Vocabulary::built_in();
        for (phrase, expected) in [
            ("capex", Some("capital expenditure")),
            ("PP&E", Some("property, plant and equipment")),
            ("the top line", Some("revenue")),
            ("Cost of sales", Some("cost of revenue")),
            ("hardware revenue", None),
        ] {
            assert_eq!(vocabulary.term(phrase).map(|term| term.names[0].as_str()), expected, "{phrase}");
        }
    }

    #[test]
    fn built_in_names_lead_to_their_own_term_and_formulas_to_known_ones() {
        let vocabulary = Vocabulary::built_in();
        for term in vocabulary.0.declarations.terms.iter().filter(|term| term.is_figure) {
            for name in &term.names {
                assert_eq!(vocabulary.term(name).map(|found| &found.names[0]), Some(&term.names[0]), "{name}");
            }
            for name in term.formulas.iter().flat_map(Formula::names) {
                assert!(vocabulary.term(name).is_some(), "{name}");
            }
        }
    }

    #[test]
    fn a_users_file_adds_names_and_its_formula_comes_first() {
        let file = "[terms.runway]\nnames = ['months left']\nformulas = ['cash / monthly(payroll)']";
        let vocabulary = Vocabulary::built_in().extended(file).unwrap();
        let runway = vocabulary.term("months left").unwrap();
        assert_eq!((runway.formulas[0].names(), runway.unit), (vec!["cash", "payroll"], Some(DerivedUnit::Months)));
        let fault = Vocabulary::built_in().extended("[terms.x]\nformulas = ['a +']").unwrap_err().to_string();
        assert!(fault.contains("terms.\"x\"") && fault.contains("missing"), "{fault}");
    }
}
