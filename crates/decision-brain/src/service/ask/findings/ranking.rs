//! Reads a ranking: the signals with the most voices, and the deals lost among them.

use std::collections::HashSet;

use mcp_core::Result;

use super::{FACTS_READ, FactLookup};
use crate::domain::fact::Modality;
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::rules::answer::evidence::{Ranked, Ranking};
use crate::service::browse::signals::latest_voices;
use crate::store::Predicates;
use crate::store::facts::{self, FactFilter};
use crate::store::signals::{self, SignalFilter};
use crate::text::wording::shortened;

const MAX_RANKED: usize = 5;
const MAX_VOICES_CITED: usize = 4;
const MAX_LOST_DEALS: usize = 4;
const MAX_NAME_CHARACTERS: usize = 80;

impl FactLookup<'_> {
    pub(super) async fn ranking(&mut self, target: &str, filter: FactFilter) -> Result<Option<Ranking>> {
        let filter = self.within_asked_time(filter).await?;
        let stored = if filter.as_of.is_some() {
            signals::counted_afresh(&mut self.connection, &filter, MAX_RANKED).await?
        } else {
            let among = SignalFilter { predicates: filter.predicates.clone(), status: None };
            let keys = signals::strongest(&mut self.connection, &among, MAX_RANKED).await?;
            signals::by_keys(&mut self.connection, &among, &keys).await?
        };
        let (ladder, mut entries) = (&self.brain.settings.ladder, Vec::new());
        for signal in stored {
            let statements = latest_voices(&mut self.connection, signal.key, &filter).await?;
            let Some(Statement { fact, .. }) = statements.first() else { continue };
            let name = match fact.predicate.is_stated_by_topic() {
                true => self.brain.definition(&fact.predicate).label,
                false => shortened(&fact.value.to_string(), MAX_NAME_CHARACTERS),
            };
            let (status, lacks) = (ladder.status(signal.support), ladder.lacks(signal.support));
            entries.push(Ranked { name, voices: signal.support.voices, status, lacks, statements });
        }
        let asks_cost = target.starts_with("objection:") && self.question.asks_why_we_lose();
        let lost_deals = if asks_cost { Some(self.lost_deals(&mut entries).await?) } else { None };
        entries.iter_mut().for_each(|entry| entry.statements.truncate(MAX_VOICES_CITED));
        let label = target.split(':').next().unwrap_or_default().replace('_', " ");
        Ok((!entries.is_empty()).then_some(Ranking { label, entries, lost_deals }))
    }

    /// The deals lost among the accounts heard. Their statements move up, so that they are among those cited.
    async fn lost_deals(&mut self, entries: &mut [Ranked]) -> Result<Vec<Statement>> {
        let heard =
            entries.iter().flat_map(|entry| &entry.statements).map(Statement::party).filter(|party| *party != VENTURE);
        let predicates = Some(Predicates::named("deal:status"));
        let filter = FactFilter { predicates, subjects: Some(heard.collect()), ..FactFilter::standing(self.as_of) };
        let mut deals = facts::recent(&mut self.connection, &filter, FACTS_READ).await?;
        deals.sort_by(Statement::precedence);
        let mut seen = HashSet::new();
        deals.retain(|deal| {
            deal.fact.modality == Modality::Actual
                && seen.insert(deal.subject)
                && deal.fact.value.as_text() == Some("lost")
        });
        deals.truncate(MAX_LOST_DEALS);
        for entry in entries.iter_mut().filter(|entry| entry.statements.len() > MAX_VOICES_CITED) {
            entry.statements[1..].sort_by_key(|statement| deals.iter().all(|deal| deal.subject != statement.party()));
        }
        Ok(deals)
    }
}
