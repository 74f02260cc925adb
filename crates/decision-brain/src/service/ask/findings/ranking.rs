//! Reads a ranking: the signals with the most voices, and the deals lost among them.

use mcp_core::Result;

use super::{FACTS_READ, FactLookup};
use crate::rules::answer::evidence::ranking::accounts_to_check;
use crate::rules::answer::evidence::{Ranked, Ranking};
use crate::service::browse::signals::latest_voices;
use crate::store::Predicates;
use crate::store::facts::{self, FactFilter};
use crate::store::signals::{self, SignalFilter};

const MAX_RANKED: usize = 5;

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
        let mut entries = Vec::new();
        for signal in stored {
            let statements = latest_voices(&mut self.connection, signal.key, &filter).await?;
            entries.extend(Ranked::of(statements, signal.support, &self.brain.settings.ladder, &self.brain.vocabulary));
        }
        let mut deals = None;
        if let subjects @ Some(_) = accounts_to_check(target, &entries, self.question) {
            let predicates = Some(Predicates::named("deal:status"));
            let filter = FactFilter { predicates, subjects, ..FactFilter::standing(self.as_of) };
            deals = Some(facts::recent(&mut self.connection, &filter, FACTS_READ).await?);
        }
        Ok(Ranking::of(target, entries, deals))
    }
}
