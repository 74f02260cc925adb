//! Keeps rulings true to the facts: one follows its facts to another group, and lapses when its winner is gone.

use std::collections::{BTreeSet, HashSet};

use mcp_core::Result;
use mcp_core::store::{Connection, Transaction};

use crate::domain::statement::{Statement, Withdrawal};
use crate::service::Brain;
use crate::service::changes::Changes;
use crate::store::contradictions::{self, StoredContradiction};
use crate::store::{facts, rulings, sources};

/// More than any one contradiction has.
const ALL_FACTS: usize = 1 << 20;

/// One of the facts that a resolution was about.
struct Party {
    statement: Statement,
    /// False if an edit has taken it out of its source. It then stays in the resolution, wherever the others go.
    is_current: bool,
    has_lost: bool,
}

impl Brain {
    pub(in crate::service) async fn review_rulings(&self, transaction: &mut Transaction) -> Result<()> {
        self.review_rulings_with(transaction, Changes::default()).await
    }

    /// Applies `changes`, with all that they mean for the resolved contradictions. A fact stays overruled only while a
    /// resolution upholds that.
    pub(super) async fn review_rulings_with(&self, transaction: &mut Transaction, mut changes: Changes) -> Result<()> {
        let (overrulings, mut upheld) = (rulings::overrulings(transaction).await?, HashSet::new());
        for contradiction in contradictions::all_resolved(transaction).await? {
            let Some(resolution) = &contradiction.resolution else { continue };
            let lost_then = overrulings.iter().filter(|(_, at)| *at == resolution.resolved_at);
            let lost_then: Vec<_> = lost_then.map(|((origin, _), _)| *origin).collect();
            let mut parties = parties(transaction, &contradiction, &lost_then).await?;
            let winners = || parties.iter().filter(|party| party.is_current && !party.has_lost);
            let winner = winners().find(|party| Some(party.statement.fact.id) == resolution.kept).or(winners().next());
            let lead = winner.or(parties.iter().find(|party| party.is_current));
            let group = lead.and_then(|party| party.statement.group).unwrap_or(contradiction.group);
            parties.retain(|party| !party.is_current || party.statement.group == Some(group));
            let values: BTreeSet<_> = parties.iter().map(|party| party.statement.value_key()).collect();
            if values.len() < 2 || parties.iter().all(|party| party.has_lost) {
                contradictions::reopen(transaction, &contradiction).await?;
                changes.rebuild(contradiction.group);
                continue;
            }
            if group != contradiction.group {
                contradictions::move_to(transaction, contradiction.number, group).await?;
                changes.rebuild(contradiction.group);
                changes.rebuild(group);
            }
            let losers = parties.iter().filter(|party| party.has_lost).map(|party| &party.statement);
            upheld.extend(losers.map(|loser| (loser.origin, loser.claim)));
        }
        let lapsed: Vec<_> =
            overrulings.iter().map(|(claim, _)| *claim).filter(|claim| !upheld.contains(claim)).collect();
        lift(transaction, &mut changes, &lapsed).await?;
        changes.apply(self, transaction, Vec::new()).await
    }
}

/// Takes back the rulings on some claims, each given with its origin, and gives the facts that count again.
pub(super) async fn lift(
    transaction: &mut Transaction,
    changes: &mut Changes,
    claims: &[(i64, i64)],
) -> Result<Vec<Statement>> {
    if claims.is_empty() {
        return Ok(Vec::new());
    }
    rulings::delete(transaction, claims).await?;
    let mut freed = facts::with_claims(transaction, claims).await?;
    freed.retain(|it| {
        matches!(it.withdrawal, Some(Withdrawal::Overruled(_) | Withdrawal::Corrected | Withdrawal::Retracted))
    });
    for statement in &mut freed {
        (statement.withdrawal, statement.fact.status) = (None, Withdrawal::status_under(None));
        changes.joins(statement);
    }
    facts::reinstate(transaction, &Vec::from_iter(freed.iter().map(|statement| statement.number))).await?;
    // A fact that is ruled on stays on record even if the rules no longer read it, so they have to look again.
    sources::mark_unread(transaction, &Vec::from_iter(freed.iter().map(|statement| statement.source))).await?;
    Ok(freed)
}

/// `lost_then` are the origins that had a claim overruled when the contradiction was resolved.
async fn parties(connection: &mut Connection, resolved: &StoredContradiction, lost_then: &[i64]) -> Result<Vec<Party>> {
    let recorded = contradictions::resolved_facts(connection, resolved.number, ALL_FACTS).await?;
    let current = facts::as_current(connection, &recorded).await?;
    let party = |recorded: Statement| {
        let now = current.iter().find(|now| now.first_number == recorded.first_number);
        let statement = now.cloned().unwrap_or(recorded);
        let has_lost =
            matches!(statement.withdrawal, Some(Withdrawal::Overruled(_))) && lost_then.contains(&statement.origin);
        Party { is_current: now.is_some(), has_lost, statement }
    };
    Ok(recorded
        .into_iter()
        .map(party)
        .filter(|party| party.statement.withdrawal != Some(Withdrawal::Misread))
        .collect())
}
