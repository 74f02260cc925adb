//! Checks that a model's prose cites only the evidence that it was given, and that each figure is in what it cites.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::domain::brief::{Brief, Citation};
use crate::domain::figure::{Figure, Operation};
use crate::rules::check::draft::says_less;
use crate::text::language::{Amount, Kind, Sentence, Unit, currency_of, sentences};
use crate::text::wording::date;

const MAX_ANSWER_CHARACTERS: usize = 6000;
const MAX_RECOMMENDATION_CHARACTERS: usize = 1000;
/// "$1.2M" may stand for $1,234,000, but "$1M" may not.
const MAX_ROUNDING_SHARE: f64 = 0.05;

static MARKERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[[0-9]+(?:, ?[0-9]+)*\]"));
static LIST_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ *[0-9]{1,2}[.)] "));
/// A host that renders the answer would fetch a picture, and a person might follow a link that a source planted.
static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\]\(|!\[|(?m:^ *\[.*\]:)|<[a-z!/]|://|\bwww\."));

/// Why prose was refused. The model is told, and so is the person if its second try fails too.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the {part} must have 1 to {most} characters")]
    Length { part: &'static str, most: usize },
    #[error("it holds a link, an image or HTML")]
    Link,
    #[error("it cites {0}, which is not among the evidence")]
    UnknownMarker(String),
    #[error("a paragraph cites no evidence")]
    Uncited,
    #[error("the figure \"{0}\" is not in the evidence that its sentence cites")]
    Figure(String),
    #[error("it does not give the computed figure, which is {0}, with its sign or direction")]
    Result(String),
    #[error("it leaves out one side of a disagreement, which is [{0}]")]
    SideLeftOut(usize),
}

/// `[1, 2]` as `[1] [2]`.
pub(super) fn with_single_markers(text: &str) -> String {
    MARKERS.replace_all(text, |found: &Captures| found[0].replace(' ', "").replace(',', "] [")).into_owned()
}

pub(super) fn check_answer(answer: &str, brief: &Brief) -> Result<(), Fault> {
    check_form(answer, "answer", MAX_ANSWER_CHARACTERS)?;
    let cited = cited_in(answer, brief)?;
    let is_uncited = |paragraph: &str| !MARKERS.is_match(paragraph) && !paragraph.trim_end_matches('*').ends_with(':');
    if cited.is_empty() || answer.split("\n\n").map(str::trim).any(|it| !it.is_empty() && is_uncited(it)) {
        return Err(Fault::Uncited);
    }
    for line in answer.lines() {
        let words = blanked(&LIST_NUMBER, &blanked(&MARKERS, line));
        let all: Vec<_> = sentences(&words, 0..words.len()).collect();
        let start_of = |index: usize| all.get(index).map_or(line.len(), |sentence| sentence.tokens[0].start);
        for (index, sentence) in all.iter().enumerate() {
            // A marker after the full stop still belongs to the sentence before it.
            let own = &line[if index == 0 { 0 } else { start_of(index) }..start_of(index + 1)];
            CitedFigures::of(&cited_in(own, brief)?, brief).check(sentence)?;
        }
    }
    if let Some(figure) = brief.figure.as_ref().filter(|figure| figure.operation != Operation::Lookup) {
        check_result(&blanked(&MARKERS, answer), figure)?;
    }
    let sides = brief.contradictions_noted.iter().flat_map(|noted| &noted.sides);
    let mut left_out = sides.filter(|side| !cited.iter().any(|citation| side.markers.contains(&citation.marker)));
    left_out.find_map(|side| side.markers.first()).map_or(Ok(()), |marker| Err(Fault::SideLeftOut(*marker)))
}

/// A recommendation needs no markers, and may also repeat the figures of the proposal and of the rules' own advice.
pub(super) fn check_recommendation(advice: &str, brief: &Brief, proposal: Option<&str>) -> Result<(), Fault> {
    check_form(advice, "recommendation", MAX_RECOMMENDATION_CHARACTERS)?;
    cited_in(advice, brief)?;
    let mut figures = CitedFigures::of(&brief.citations.iter().collect::<Vec<_>>(), brief);
    proposal.into_iter().chain([&*brief.recommendation]).for_each(|text| figures.add(text));
    let words = blanked(&MARKERS, advice);
    sentences(&words, 0..words.len()).try_for_each(|sentence| figures.check(&sentence))
}

/// The computed figure must be given, and a fall or a loss must not be told as a rise or a gain.
fn check_result(answer: &str, figure: &Figure) -> Result<(), Fault> {
    let result =
        CitedFigures { values: vec![(figure.number.abs(), unit_named(&figure.unit))], ..CitedFigures::default() };
    let is_change = matches!(figure.operation, Operation::Difference | Operation::PercentChange);
    let gives_it = |sentence: Sentence| {
        let is_told_rightly = |amount: &Amount| match (
            amount.number < 0.0,
            says_less(&sentence.tokens[sentence.clause(amount.range.start)]),
        ) {
            (true, _) => figure.number < 0.0,
            (false, true) => figure.number < 0.0 || !is_change,
            (false, false) => figure.number >= 0.0,
        };
        sentence.amounts.iter().any(|amount| result.holds(amount) && is_told_rightly(amount))
    };
    if sentences(answer, 0..answer.len()).any(gives_it) { Ok(()) } else { Err(Fault::Result(figure.in_words())) }
}

/// The name that an amount in this unit has when it is read from prose.
fn unit_named(unit: &str) -> &'static str {
    match unit {
        "percent" => "percent",
        "months" => "months",
        _ => currency_of(&unit.to_lowercase()).unwrap_or(Unit::Bare.name()),
    }
}

fn check_form(text: &str, part: &'static str, most: usize) -> Result<(), Fault> {
    if text.is_empty() || text.chars().nth(most).is_some() {
        return Err(Fault::Length { part, most });
    }
    if LINK.is_match(text) { Err(Fault::Link) } else { Ok(()) }
}

fn cited_in<'a>(text: &str, brief: &'a Brief) -> Result<Vec<&'a Citation>, Fault> {
    let citation = |marker: &str| {
        let found = brief.citations.iter().find(|citation| marker == format!("[{}]", citation.marker));
        found.ok_or_else(|| Fault::UnknownMarker(marker.to_owned()))
    };
    MARKERS.find_iter(text).map(|marker| citation(marker.as_str())).collect()
}

/// The text with spaces in place of what `pattern` matches, so that all else keeps its position.
fn blanked(pattern: &Regex, text: &str) -> String {
    pattern.replace_all(text, |found: &Captures| " ".repeat(found[0].len())).into_owned()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The figures and dates that some evidence holds.
#[derive(Default)]
struct CitedFigures {
    /// Each without its sign, since prose says "a loss of".
    values: Vec<(f64, &'static str)>,
    words: HashSet<String>,
}

impl CitedFigures {
    fn of(cited: &[&Citation], brief: &Brief) -> Self {
        let mut figures = Self::default();
        for citation in cited {
            let day = citation.valid_at.date_naive();
            figures.add(&citation.quote);
            figures.add_words(&format!("{day}, {}, {}", date(day), day.format("%b")));
            let Some(fact) = &citation.fact else { continue };
            // A table's header may have given the scale, so the value is not always in the quote.
            [Some(&fact.value.to_string()), fact.condition.as_ref(), Some(&fact.subject), fact.account.as_ref()]
                .into_iter()
                .flatten()
                .for_each(|text| figures.add(text));
            fact.period.iter().for_each(|period| figures.add_words(&format!("{period}, {}", period.in_words())));
        }
        // The rules computed these from the evidence, and a table's header gave its cells their scale and period.
        let is_operand = |figure: &&Figure| cited.iter().any(|citation| figure.operands.contains(&citation.marker));
        if let Some(figure) = brief.figure.as_ref().filter(is_operand) {
            figures.values.push((figure.number.abs(), unit_named(&figure.unit)));
            figures.add(&blanked(&MARKERS, &figure.formula));
            figures.add_words(&brief.question);
        }
        for breakdown in brief.breakdown.iter().filter(|_| !cited.is_empty()) {
            figures.values.extend(breakdown.rows.iter().map(|row| (row.number.abs(), unit_named(&breakdown.unit))));
            breakdown.rows.iter().for_each(|row| figures.add_words(&row.label));
        }
        // Voices are counted by the rules, or plain to see from the markers.
        figures.values.extend((!cited.is_empty()).then_some((cited.len() as f64, Unit::Bare.name())));
        let cites_the_same =
            |line: &&str| cited.iter().any(|citation| line.contains(&format!("[{}]", citation.marker)));
        for line in brief.answer.lines().filter(cites_the_same) {
            let words: Vec<_> = line.split(|letter: char| !letter.is_alphanumeric()).collect();
            let counts = words.windows(2).filter(|pair| pair[1] == "voices" || pair[1] == "independent");
            figures.values.extend(counts.filter_map(|pair| Some((pair[0].parse().ok()?, Unit::Bare.name()))));
        }
        figures
    }

    fn add(&mut self, text: &str) {
        self.add_words(text);
        let amounts = sentences(text, 0..text.len()).flat_map(|sentence| sentence.amounts);
        self.values.extend(amounts.map(|amount| (amount.number.abs(), amount.unit.name())));
    }

    fn add_words(&mut self, text: &str) {
        let tokens = sentences(text, 0..text.len()).flat_map(|sentence| sentence.tokens);
        self.words.extend(tokens.map(|token| token.word.into_owned()));
    }

    fn check(&self, sentence: &Sentence) -> Result<(), Fault> {
        let is_pronoun = |amount: &Amount| {
            amount.unit == Unit::Bare && sentence.text(amount.range.clone()).eq_ignore_ascii_case("one")
        };
        if let Some(amount) = sentence.amounts.iter().find(|amount| !is_pronoun(amount) && !self.holds(amount)) {
            return Err(Fault::Figure(sentence.text(amount.range.clone())));
        }
        // Dates, and the likes of "10x", are compared as they are written.
        let has_digits = |index: &usize| {
            sentence.tokens[*index].kind != Kind::Mark && sentence.word(*index).contains(char::is_numeric)
        };
        let is_in_amount = |index: &usize| sentence.amounts.iter().any(|amount| amount.range.contains(index));
        let months = sentence.times.iter().flat_map(|time| time.range.clone());
        let months = months.filter(|index| sentence.word(*index).parse::<chrono::Month>().is_ok());
        let mut written = sentence.all().filter(|index| has_digits(index) && !is_in_amount(index)).chain(months);
        match written.find(|index| !self.words.contains(sentence.word(*index))) {
            Some(index) => Err(Fault::Figure(sentence.text(index..index + 1))),
            None => Ok(()),
        }
    }

    fn holds(&self, amount: &Amount) -> bool {
        self.values.iter().any(|(number, unit)| {
            let is_near = (number - amount.number.abs()).abs() <= amount.rounding.min(number * MAX_ROUNDING_SHARE);
            is_near && (*unit == amount.unit.name() || amount.unit == Unit::Bare)
        })
    }
}
