//! Audits the store: every thread's hash chain, and every decision against its journal.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use futures_util::TryStreamExt;
use mcp_core::store::Connection;
use mcp_core::{Caller, Error, Result};
use serde::{Deserialize, Serialize};

use super::Board;
use crate::rules::chain::{Break, ChainEnd};
use crate::rules::decision::audit::{ONLY_IN_TERMS, Vouched};
use crate::rules::thread_name;
use crate::store::messages::{self, StoredMessage};
use crate::store::{decisions, threads, turns};
use crate::{codes, roles};

const PROGRESS_EVERY: u64 = 10_000;

/// What an audit found.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Audit {
    /// Whether nothing is wrong.
    pub ok: bool,
    /// How many messages were checked.
    pub n_messages: u64,
    /// How many decisions were checked.
    pub n_decisions: u64,
    /// The first fault of each thread that has one, the earliest message first.
    pub faults: Vec<Fault>,
    /// The head of each sound thread. Kept elsewhere, they show later that the thread was not rewritten.
    pub heads: Vec<ThreadHead>,
    /// What could not be checked, if there is anything.
    #[serde(default)]
    pub unvouched: Option<Unvouched>,
}

/// Fields that an audit cannot vouch for, because version 0.1.0 opened their decisions and left them out of the
/// journal. All else in those decisions is checked.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unvouched {
    /// The decisions, oldest first.
    pub decision_ids: Vec<i64>,
    /// The fields.
    pub fields: Vec<String>,
}

/// Something in the store that is not as it was written.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// The thread; none if a whole thread has vanished.
    pub thread: Option<String>,
    /// The message that was altered, or the one next to a gap.
    pub message_id: Option<i64>,
    /// What is wrong.
    pub problem: String,
}

/// The end of a thread's hash chain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ThreadHead {
    /// The thread.
    pub thread: String,
    /// How many messages it had.
    pub n_messages: i64,
    /// The id of the last.
    pub max_id: i64,
    /// The hash of the last, which depends on all of them.
    pub hash: String,
}

impl ThreadHead {
    /// A head that was kept from an earlier audit.
    pub fn new(thread: impl Into<String>, n_messages: i64, max_id: i64, hash: impl Into<String>) -> Self {
        Self { thread: thread.into(), n_messages, max_id, hash: hash.into() }
    }
}

/// Each thread's chain, as far as it holds.
type Chains = BTreeMap<String, Result<ChainEnd, Break>>;

impl Board {
    /// Checks the whole store as of one moment. Each of `kept`, from an earlier audit, must still be in its chain.
    pub async fn verify(&self, caller: &Caller, kept: &[ThreadHead]) -> Result<Audit> {
        caller.require(roles::READ)?;
        let mut snapshot = self.store.snapshot().await?;
        let recorded = threads::all_chain_ends(&mut snapshot).await?;
        let names = recorded.keys().chain(kept.iter().map(|head| &head.thread));
        let mut chains: Chains = names.map(|thread| (thread.clone(), Ok(ChainEnd::default()))).collect();
        let total = recorded.values().map(|head| head.n_messages as f64).sum();
        let n_messages = follow_chains(&mut snapshot, &mut chains, kept, |done| {
            caller.progress(done as f64, Some(total), "Checking messages");
        })
        .await?;
        check_ends(&mut chains, &recorded, kept);
        let (n_decisions, without_terms) = check_decisions(&mut snapshot, &mut chains).await?;
        let counted = threads::totals(&mut snapshot).await?.0;
        let (heads, faults) = findings(chains, counted, recorded.len() as u64);
        let unvouched = (!without_terms.is_empty())
            .then(|| Unvouched { decision_ids: without_terms, fields: ONLY_IN_TERMS.map(str::to_owned).into() });
        Ok(Audit { ok: faults.is_empty(), n_messages, n_decisions, faults, heads, unvouched })
    }
}

async fn follow_chains(
    snapshot: &mut Connection,
    chains: &mut Chains,
    kept: &[ThreadHead],
    progress: impl Fn(u64),
) -> Result<u64> {
    let kept: HashMap<_, _> = kept.iter().map(|head| ((head.thread.clone(), head.n_messages), head)).collect();
    let mut stored = messages::stored(snapshot, None);
    let mut checked = 0;
    while let Some(message) = stored.try_next().await? {
        let link = message.link();
        let place = (link.content.thread.to_owned(), link.number);
        let is_rewritten = kept.get(&place).is_some_and(|kept| kept.hash != link.hash || kept.max_id != link.id);
        extend(chains.entry(place.0).or_insert(Ok(ChainEnd::default())), |head| {
            head.follow(link)?;
            let problem =
                || format!("the thread was rewritten at or before message {}: it is not the kept head", link.id);
            if is_rewritten { Err(Break { message_id: Some(link.id), problem: problem() }) } else { Ok(()) }
        });
        checked += 1;
        if checked % PROGRESS_EVERY == 0 {
            progress(checked);
        }
    }
    Ok(checked)
}

fn check_ends(chains: &mut Chains, recorded: &BTreeMap<String, ChainEnd>, kept: &[ThreadHead]) {
    for (thread, chain) in chains.iter_mut() {
        extend(chain, |head| head.ends_at(recorded.get(thread).unwrap_or(&ChainEnd::default())));
    }
    for ThreadHead { thread, n_messages, max_id, hash } in kept {
        let kept = ChainEnd { n_messages: *n_messages, last_id: *max_id, hash: hash.clone(), ..ChainEnd::default() };
        if let Some(chain) = chains.get_mut(thread) {
            extend(chain, |head| if head.n_messages < kept.n_messages { head.ends_at(&kept) } else { Ok(()) });
        }
    }
}

/// Counts the decisions, and lists the sound ones whose terms are not in their journals.
async fn check_decisions(snapshot: &mut Connection, chains: &mut Chains) -> Result<(u64, Vec<i64>)> {
    let ids = BTreeSet::from_iter(decisions::all_ids(snapshot).await?);
    let mut mentioned = decisions::ids_with_votes_or_turns(snapshot).await?;
    mentioned.extend(chains.keys().filter_map(|thread| thread_name::decision_of(thread)));
    for id in mentioned.into_iter().filter(|id| !ids.contains(id)) {
        let missing = Break { message_id: None, problem: format!("decision {id} is missing") };
        extend(chains.entry(thread_name::of_decision(id)).or_insert(Ok(ChainEnd::default())), |_| Err(missing));
    }
    let mut without_terms = Vec::new();
    for id in &ids {
        let verdict = match check_decision(snapshot, *id).await {
            Err(error) if error.is(codes::STORE_CORRUPT) => {
                Err(Break { message_id: None, problem: format!("decision {id} was altered, and cannot be read") })
            }
            verdict => verdict?,
        };
        without_terms.extend((verdict == Ok(Vouched::ExceptTerms)).then_some(id));
        extend(chains.entry(thread_name::of_decision(*id)).or_insert(Ok(ChainEnd::default())), |_| verdict.map(drop));
    }
    Ok((ids.len() as u64, without_terms))
}

async fn check_decision(snapshot: &mut Connection, id: i64) -> Result<Result<Vouched, Break>> {
    let journal: Vec<StoredMessage> =
        messages::stored(snapshot, Some(&thread_name::of_decision(id))).try_collect().await?;
    let decision = decisions::find(snapshot, id).await?.ok_or_else(|| Error::inconsistent("a decision has no row"))?;
    let verdict = decision.agrees_with(&Vec::from_iter(journal.iter().map(StoredMessage::link)));
    if verdict.is_ok() && !turns::are_those_of(snapshot, &decision).await? {
        let problem = format!("decision {id} differs from its journal in the votes that it awaits");
        return Ok(Err(Break { message_id: None, problem }));
    }
    Ok(verdict)
}

/// Applies a check to a chain that has held so far.
fn extend(chain: &mut Result<ChainEnd, Break>, check: impl FnOnce(&mut ChainEnd) -> Result<(), Break>) {
    if let Ok(head) = chain
        && let Err(found) = check(head)
    {
        *chain = Err(found);
    }
}

/// The sound threads' heads, and the faults. The store has `counted` its threads, and has the heads of `recorded`.
fn findings(chains: Chains, counted: u64, recorded: u64) -> (Vec<ThreadHead>, Vec<Fault>) {
    let miscount = match counted.saturating_sub(chains.len() as u64) {
        0 => (counted < recorded).then(|| format!("the store has {recorded} threads, and has counted only {counted}")),
        vanished => Some(format!("whole threads are missing: {vanished}")),
    };
    let (mut heads, mut faults) = (Vec::new(), Vec::new());
    for (thread, chain) in chains {
        match chain {
            Ok(ChainEnd { n_messages, last_id, hash, .. }) => {
                heads.push(ThreadHead::new(thread, n_messages, last_id, hash))
            }
            Err(Break { message_id, problem }) => faults.push(Fault { thread: Some(thread), message_id, problem }),
        }
    }
    faults.sort_by_key(|fault| fault.message_id.unwrap_or(i64::MAX));
    faults.extend(miscount.map(|problem| Fault { thread: None, message_id: None, problem }));
    (heads, faults)
}
