//! Puts facts and disagreements into words.

use mcp_core::wording::{capitalised, counted};

use super::reconcile::conflict::{Side, turns_on_condition};
use crate::domain::fact::Fact;
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::text::wording::{date, is_or_are};

const MAX_SIDES_NAMED: usize = 4;

/// " for March 2026", or nothing if the fact has no period.
pub(crate) fn for_period(fact: &Fact) -> String {
    fact.period.map(|period| format!(" for {}", period.in_words())).unwrap_or_default()
}

/// Its source's date, or "no date".
pub(crate) fn date_of(statement: &Statement) -> String {
    if statement.fact.undated { "no date".to_owned() } else { date(statement.date()) }
}

/// The value with what it hangs on: "9 months once we hire".
pub(crate) fn value_with_condition(fact: &Fact) -> String {
    const LINKS: &str = "if once when after unless assuming provided with without as should subject at until given \
                         depending pending in";
    let Some(condition) = fact.condition.as_deref().map(|condition| condition.trim_end_matches(['.', ','])) else {
        return fact.value.to_string();
    };
    let (first, rest) = condition.split_once(' ').unwrap_or((condition, ""));
    match first.to_lowercase() {
        link if LINKS.split(' ').any(|known| known == link) => format!("{} {link} {rest}", fact.value),
        _ => format!("{} (condition: {condition})", fact.value),
    }
}

/// "runway" for the company itself, else "Acme's runway". A segment follows in brackets.
pub(crate) fn owned_label(statement: &Statement, label: &str) -> String {
    let label = statement.fact.segment.as_ref().map_or(label.to_owned(), |segment| format!("{label} ({segment})"));
    match statement.subject {
        VENTURE if statement.fact.predicate.family() == "icp" => format!("the {label}"),
        VENTURE => label,
        _ => format!("{}'s {label}", statement.fact.subject),
    }
}

/// Why the sides of a disagreement cannot all be true, as plain text.
pub(crate) fn dispute_reason(label: &str, sides: &[Side]) -> String {
    let Some(lead) = sides.first().and_then(|side| side.first()) else { return String::new() };
    let stated = |side: &Side| format!("{} ({})", value_with_condition(&side[0].fact), date_of(&side[0]));
    let mut values: Vec<_> = sides.iter().take(MAX_SIDES_NAMED).map(stated).collect();
    if sides.len() > MAX_SIDES_NAMED {
        values.push(counted(sides.len() - MAX_SIDES_NAMED, "other value"));
    }
    let period = for_period(&lead.fact);
    let why = if turns_on_condition(sides) {
        "Which one holds depends on that condition."
    } else if lead.fact.value.as_quantity().is_none() {
        "Only one can hold at a time."
    } else if lead.fact.period.is_some() {
        "They are further apart than rounding explains."
    } else if sides.iter().any(|side| side[0].fact.undated) {
        "A source with no date may be the older."
    } else {
        "They were stated close together, and differ too much for both to hold."
    };
    let subject = capitalised(&owned_label(lead, label));
    format!("{subject}{period} {} given as {}. {why}", is_or_are(label), values.join(" and as "))
}
