//! Lists the signals, each with its rung and what it lacks for the next.

use chrono::{DateTime, Utc};
use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, Paging};
use mcp_core::store::Connection;
use mcp_core::{Caller, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
#[cfg(feature = "web")]
use strum::VariantArray;

use super::paging::{is_overfull, page_of};
use crate::domain::fact::{Fact, Predicate, Value};
use crate::domain::ladder::SignalStatus;
use crate::domain::statement::Statement;
use crate::domain::time::Period;
use crate::service::{Brain, READ};
use crate::store::facts::{self, FactFilter};
use crate::store::signals::{self, SignalFilter, StoredSignal};
use crate::store::{Predicates, labels};

/// So many signals are listed by strength. Their order travels in the cursor, since voices change while it is walked.
const RANKED_SIGNALS: usize = 100;
const FACTS_READ: usize = 40;
const FACTS_SHOWN: usize = 3;
const ACCOUNTS_SHOWN: usize = 10;

/// One thing that the sources say, and how many independent voices say it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Signal {
    /// The signal's id, which is the same in any store with the same facts.
    pub id: String,
    /// The predicate of its facts.
    pub predicate: Predicate,
    /// The predicate in words.
    pub label: String,
    /// The value that its facts share. Null where the predicate says it all, as `objection:price` does.
    pub value: Option<Value>,
    /// Whose figure it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The segment of a figure. Absent for the whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub segment: Option<String>,
    /// The period of a figure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<Period>,
    /// Its rung.
    pub status: SignalStatus,
    /// Independent voices: accounts where known, else sources.
    pub voices: u32,
    /// How many active facts it groups.
    pub fact_count: u64,
    /// The highest evidence tier among them.
    pub best_tier: u8,
    /// Whether one of them is part of an open contradiction.
    pub has_open_conflict: bool,
    /// The next rung. Null at the top.
    pub next_status: Option<SignalStatus>,
    /// What it lacks for the next rung. Null at the top.
    pub lacks: Option<String>,
    /// Whether it has not been heard for a long time: 60 days, unless the settings say otherwise.
    pub stale: bool,
    /// The date of its earliest fact.
    pub first_heard: DateTime<Utc>,
    /// The date of its latest fact.
    pub last_heard: DateTime<Utc>,
    /// The accounts that were heard last, up to 10.
    pub accounts: Vec<String>,
    /// One fact for each of the latest three voices. `query_facts` lists them all.
    pub facts: Vec<Fact>,
}

/// Which signals to list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QuerySignals {
    /// A predicate, such as `objection:price`, or a family, such as `objection`.
    #[serde(rename = "type")]
    #[schemars(length(max = 130))]
    pub signal_type: Option<String>,
    /// Only the signals on this rung.
    pub status: Option<SignalStatus>,
    /// The most signals to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<Cursor>,
}

/// A page of signals.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Signals {
    /// The 100 with the most voices come first, in that order.
    pub signals: Vec<Signal>,
    /// Where the page stands in the list.
    #[serde(flatten)]
    pub paging: Paging,
}

/// Where a walk of the signals has got to.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Place {
    strongest: Vec<i64>,
    last: Option<i64>,
}

impl Brain {
    /// Lists signals, the strongest first.
    pub async fn query_signals(&self, caller: &Caller, request: QuerySignals) -> Result<Signals> {
        self.signals_among(caller, request, None).await
    }

    /// For the Signals page: how many signals stand on each rung, and a list of them.
    ///
    /// It has metrics only when they are asked for, since each figure that two updates repeat is a signal.
    #[cfg(feature = "web")]
    pub(crate) async fn ladder(
        &self,
        caller: &Caller,
        request: QuerySignals,
    ) -> Result<(Vec<(SignalStatus, u64)>, Signals)> {
        let predicates = self.signal_predicates(&request).or(Some(Predicates::Spoken));
        let page = self.signals_among(caller, request, predicates.clone()).await?;
        let (connection, mut rungs) = (&mut self.store.snapshot().await?, Vec::new());
        for &status in SignalStatus::VARIANTS {
            let filter = SignalFilter { predicates: predicates.clone(), status: Some((status, self.settings.ladder)) };
            rungs.push((status, signals::count(connection, &filter).await?));
        }
        Ok((rungs, page))
    }

    fn signal_predicates(&self, request: &QuerySignals) -> Option<Predicates> {
        request.signal_type.as_deref().map(|name| Predicates::named(&self.stored_spelling(name)))
    }

    /// `by_default` applies if the request names no type.
    async fn signals_among(
        &self,
        caller: &Caller,
        request: QuerySignals,
        by_default: Option<Predicates>,
    ) -> Result<Signals> {
        caller.require(READ)?;
        let request = validated(request)?;
        let filter = SignalFilter {
            predicates: self.signal_predicates(&request).or(by_default),
            status: request.status.map(|status| (status, self.settings.ladder)),
        };
        let (connection, limit) = (&mut self.store.snapshot().await?, request.limit.get());
        let hint = match &filter.predicates {
            Some(named) if labels::stored_predicates(connection, named).await?.is_empty() => {
                self.predicate_hint(connection).await?
            }
            _ => "No signal matches. Leave status out, or add items with ingest_items.".to_owned(),
        };
        let listing = Listing::new("query_signals", &(&request.signal_type, request.status)).if_empty(hint);
        let place = match listing.position(request.cursor.as_ref())? {
            Some(place) => place,
            None => Place { strongest: signals::strongest(connection, &filter, RANKED_SIGNALS).await?, last: None },
        };
        let stored = place.following(connection, &filter, limit + 1).await?;
        let mut rows = Vec::new();
        for signal in &stored {
            rows.push(self.describe_signal(connection, signal).await?);
            if is_overfull(&rows, limit) {
                break;
            }
        }
        let total = signals::count(connection, &filter).await?;
        let (signals, paging) =
            page_of(&listing, rows, limit, total, |last| Place { last: Some(stored[last].key), ..place });
        Ok(Signals { signals, paging })
    }

    async fn describe_signal(&self, connection: &mut Connection, signal: &StoredSignal) -> Result<Signal> {
        let StoredSignal { key, facts: fact_count, support } = *signal;
        let heard = latest_voices(connection, key, &FactFilter::standing(None)).await?;
        let lead = &heard.first().ok_or_else(|| mcp_core::Error::inconsistent("a signal has no facts"))?.fact;
        let (is_figure, ladder) = (lead.value.as_quantity().is_some(), &self.settings.ladder);
        let (next_status, lacks) = ladder.lacks(support).unzip();
        let last_heard = heard.iter().map(|statement| statement.fact.valid_at).max().unwrap_or(lead.valid_at);
        Ok(Signal {
            id: format!("{key:016x}"),
            predicate: lead.predicate.clone(),
            label: self.vocabulary.full_label(&lead.predicate),
            value: (is_figure || !lead.predicate.is_stated_by_topic()).then(|| lead.value.clone()),
            subject: is_figure.then(|| lead.subject.clone()),
            segment: lead.segment.clone(),
            period: lead.period.filter(|_| is_figure),
            status: ladder.status(support),
            voices: support.voices,
            fact_count,
            best_tier: support.best_tier,
            has_open_conflict: support.has_open_conflict,
            next_status,
            lacks,
            stale: (now() - last_heard).num_days() > ladder.stale_after_days.into(),
            first_heard: signals::first_heard(connection, key).await?,
            last_heard,
            accounts: heard
                .iter()
                .filter_map(|statement| statement.fact.account.clone())
                .take(ACCOUNTS_SHOWN)
                .collect(),
            facts: heard.iter().take(FACTS_SHOWN).map(|statement| statement.fact.clone()).collect(),
        })
    }
}

/// One statement for each of a signal's latest voices.
pub(in crate::service) async fn latest_voices(
    connection: &mut Connection,
    signal: i64,
    filter: &FactFilter,
) -> Result<Vec<Statement>> {
    let filter = FactFilter { signal: Some(signal), predicates: None, ..filter.clone() };
    let mut statements = facts::recent(connection, &filter, FACTS_READ).await?;
    statements.sort_by(Statement::precedence);
    let mut voices = std::collections::HashSet::new();
    statements.retain(|statement| voices.insert(statement.voice()));
    Ok(statements)
}

impl Place {
    /// The next `count` signals: the rest of the strongest, and then all others by key.
    async fn following(
        &self,
        connection: &mut Connection,
        filter: &SignalFilter,
        count: usize,
    ) -> Result<Vec<StoredSignal>> {
        let (strongest, after) = match self.last.map(|last| (last, self.strongest.iter().position(|key| *key == last)))
        {
            None => (&self.strongest[..], -1),
            Some((_, Some(place))) => (&self.strongest[place + 1..], -1),
            Some((last, None)) => (&[][..], last),
        };
        let mut found = signals::by_keys(connection, filter, strongest).await?;
        found.truncate(count);
        if found.len() < count {
            let keys = signals::keys_after(connection, filter, (after, &self.strongest), count - found.len()).await?;
            found.extend(signals::by_keys(connection, filter, &keys).await?);
        }
        Ok(found)
    }
}
