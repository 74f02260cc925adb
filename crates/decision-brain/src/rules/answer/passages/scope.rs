//! Tells which words of a text belong to a figure, where the text has several figures.

use regex::regex;

use crate::domain::fact::Fact;
use crate::text::language::Sentence;

/// A fact's quote without the clauses on other figures: "Margin was 47%" of "Margin was 47%; on hardware, 31%".
pub(crate) fn own_words(fact: &Fact) -> String {
    let Some(quantity) = fact.value.as_quantity() else { return fact.verbatim_quote.clone() };
    let clauses: Vec<_> = regex!(r"; |, | (?:and|but|while|of which|including) | \(")
        .split(&fact.verbatim_quote)
        .map(|clause| (clause, Sentence::of(clause).amounts))
        .collect();
    let Some(own) =
        clauses.iter().position(|(_, amounts)| amounts.iter().any(|it| it.number.abs() == quantity.number.abs()))
    else {
        return fact.verbatim_quote.clone();
    };
    // Words with no figure of their own go with the next figure, as in "In Spain, revenue was €2M".
    let start = clauses[..own].iter().rposition(|(_, amounts)| !amounts.is_empty()).map_or(0, |other| other + 1);
    let is_last = clauses[own + 1..].iter().all(|(_, amounts)| amounts.is_empty());
    let end = if is_last { clauses.len() } else { own + 1 };
    clauses[start..end].iter().map(|(clause, _)| *clause).collect::<Vec<_>>().join(" ")
}
