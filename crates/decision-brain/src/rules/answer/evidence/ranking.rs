//! Builds a ranking from the signals and the deals that the service reads for it.

use std::collections::HashSet;

use super::{Ranked, Ranking};
use crate::domain::ladder::{Ladder, Support};
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::rules::answer::question::{Outcome, Question};
use crate::text::wording::shortened;
use crate::vocabulary::Vocabulary;

const MAX_VOICES_CITED: usize = 4;
const MAX_LOST_DEALS: usize = 4;
const MAX_NAME_CHARACTERS: usize = 80;

impl Ranked {
    /// One signal's entry, given a statement for each of its latest voices. None if there are no statements.
    pub(crate) fn of(
        statements: Vec<Statement>,
        support: Support,
        ladder: &Ladder,
        vocabulary: &Vocabulary,
    ) -> Option<Self> {
        let fact = &statements.first()?.fact;
        let name = match fact.predicate.is_stated_by_topic() {
            true => vocabulary.definition_or_text(&fact.predicate).label,
            false => shortened(&fact.value.to_string(), MAX_NAME_CHARACTERS),
        };
        Some(Self {
            name,
            voices: support.voices,
            status: ladder.status(support),
            lacks: ladder.lacks(support),
            statements,
        })
    }
}

impl Ranking {
    /// `deals` are the facts on the deals of [`accounts_to_check`], if it gave any. None if there are no entries.
    pub(crate) fn of(target: &str, mut entries: Vec<Ranked>, deals: Option<Vec<Statement>>) -> Option<Self> {
        let lost_deals = deals.map(lost);
        for entry in entries.iter_mut().filter(|entry| entry.statements.len() > MAX_VOICES_CITED) {
            // After the latest voice, the accounts that were lost are the first to be cited.
            let is_lost = |voice: &Statement| lost_deals.iter().flatten().any(|deal| deal.subject == voice.party());
            entry.statements[1..].sort_by_key(|voice| !is_lost(voice));
            entry.statements.truncate(MAX_VOICES_CITED);
        }
        let label = target.split(':').next().unwrap_or_default().replace('_', " ");
        (!entries.is_empty()).then_some(Self { label, entries, lost_deals })
    }
}

/// The accounts that raised these objections, if the question asks which of them loses deals.
pub(crate) fn accounts_to_check(target: &str, entries: &[Ranked], question: &Question) -> Option<Vec<i64>> {
    let accounts = entries.iter().flat_map(|entry| &entry.statements).map(Statement::party);
    let asks_cost = target.starts_with("objection:") && question.plan.outcome == Some(Outcome::Lost);
    asks_cost.then(|| accounts.filter(|account| *account != VENTURE).collect())
}

/// The deals whose latest actual status is `lost`.
fn lost(mut deals: Vec<Statement>) -> Vec<Statement> {
    deals.sort_by(Statement::precedence);
    let mut seen = HashSet::new();
    deals.retain(|deal| deal.is_actual() && seen.insert(deal.subject) && deal.fact.value.as_text() == Some("lost"));
    deals.truncate(MAX_LOST_DEALS);
    deals
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::statement::statement;

    #[test]
    fn a_deal_is_lost_only_if_that_is_its_latest_actual_status() {
        let deals = [
            (1, "lost day=1"),
            (1, "won day=9"),
            (2, "lost day=2"),
            (2, "won day=9 modality=forecast"),
            (3, "lost day=3 modality=forecast"),
        ];
        let deals = deals.map(|(subject, status)| Statement { subject, ..statement(status) });
        assert_eq!(Vec::from_iter(lost(deals.to_vec()).iter().map(|deal| deal.subject)), [2]);
    }
}
