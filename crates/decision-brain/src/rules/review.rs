//! Says when a decision needs review: a fact that it cited has been contradicted, replaced or withdrawn.

use mcp_core::wording::capitalised;

use super::reconcile::conflict::GroupView;
use super::reconcile::group::outdates;
use super::wording::{date_of, for_period, owned_label, value_with_condition};
use crate::domain::decision::Trouble;
use crate::domain::fact::FactStatus;
use crate::domain::statement::{Statement, Withdrawal};
use crate::text::wording::{short_name, shortened};
use crate::vocabulary::Vocabulary;

/// Why a cited fact no longer holds, if it does not, and the number of the fact that contradicts or replaces it.
///
/// A conflict with a fact numbered up to `known_up_to` does not count, since the person decided knowing of it.
pub(crate) fn trouble(
    cited: Option<&Statement>,
    group: Option<&GroupView>,
    earlier_rival: Option<&Statement>,
    known_up_to: i64,
) -> (Option<Trouble>, Option<i64>) {
    let Some(cited) = cited else { return (Some(Trouble::Forgotten), None) };
    let rivals =
        || group.into_iter().flat_map(|group| &group.facts).chain(earlier_rival).filter(|rival| rival.is_active());
    match cited.fact.status {
        FactStatus::Retracted => (Some(Trouble::Retracted), None),
        FactStatus::Superseded if cited.withdrawal == Some(Withdrawal::Misread) => {
            let from_its_words = earlier_rival.filter(|rival| {
                let (span, its_span) = (cited.fact.span, rival.fact.span);
                rival.source == cited.source && span.start < its_span.end && its_span.start < span.end
            });
            (Some(Trouble::Misread), from_its_words.map(|rival| rival.number))
        }
        FactStatus::Superseded => {
            let took_its_place = |rival: &&Statement| match cited.withdrawal {
                Some(Withdrawal::Replaced) => rival.origin == cited.origin,
                Some(_) => rival.value_key() != cited.value_key(),
                None => outdates(rival, cited),
            };
            (Some(Trouble::Superseded), rivals().find(took_its_place).map(|rival| rival.number))
        }
        FactStatus::Active => {
            let conflicts = |rival: &Statement| group.is_some_and(|group| group.comparison.conflict(cited, rival));
            let rival = rivals().find(|rival| rival.first_number > known_up_to && conflicts(rival));
            (rival.map(|_| Trouble::Contradicted), rival.map(|rival| rival.number))
        }
    }
}

/// The trouble in a sentence: "Runway was cited as 18 months, which has been retracted."
pub(crate) fn describe(kind: Trouble, cited: &Statement, rival: Option<&Statement>, vocabulary: &Vocabulary) -> String {
    let value = |statement: &Statement| shortened(&value_with_condition(&statement.fact), 120);
    let period = for_period(&cited.fact);
    let label = capitalised(&owned_label(cited, &vocabulary.full_label(&cited.fact.predicate)));
    let by = rival.map(|rival| {
        let period = if kind == Trouble::Overtaken { for_period(&rival.fact) } else { String::new() };
        format!(" by {}{period} ({}, {})", value(rival), short_name(&rival.fact.source_ref), date_of(rival))
    });
    let what = match (cited.withdrawal, by) {
        (Some(Withdrawal::Retracted), _) => "has been retracted".to_owned(),
        (Some(Withdrawal::Undone), _) => "was a correction that has been taken back".to_owned(),
        (Some(Withdrawal::Misread), _) => {
            let now = rival.map_or("does not say so".to_owned(), |rival| {
                let label = owned_label(rival, &vocabulary.full_label(&rival.fact.predicate));
                format!("gives {label}{} as {}", for_period(&rival.fact), value(rival))
            });
            format!("was a misreading: read again, {} {now}", short_name(&cited.fact.source_ref))
        }
        (Some(Withdrawal::Corrected), _) => "has been superseded by a correction".to_owned(),
        (Some(Withdrawal::Replaced), None) => {
            "has been superseded: its source's new version no longer says so".to_owned()
        }
        (_, by) => format!("has been {kind}{}", by.unwrap_or_default()),
    };
    format!("{label}{period} was cited as {}, which {what}.", value(cited))
}
