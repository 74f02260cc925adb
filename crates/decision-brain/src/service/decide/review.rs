//! Keeps track of the facts that decisions cited, and flags a decision when one of them no longer holds.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use mcp_core::Result;
use mcp_core::store::{Connection, Transaction};

use crate::domain::brief::{Brief, Citation};
use crate::domain::decision::{DecisionStatus, ReviewReason, Trouble};
use crate::domain::fact::FactStatus;
use crate::domain::statement::Statement;
use crate::rules::reconcile::conflict::GroupView;
use crate::rules::reconcile::series::SeriesComparison;
use crate::rules::review::{describe, trouble};
use crate::service::Brain;
use crate::store::citations::{self, CitedFact};
use crate::store::decisions::StoredDecision;
use crate::store::sources::{self, passages};
use crate::store::{contradictions, facts};
use crate::text::wording::short_name;

/// How many of the latest facts of a group or a series are searched for one that contradicts or overtakes a cited fact.
const RIVALS_READ: usize = 200;

impl Brain {
    /// Checks some citations again, each given with its decision's `known_up_to`, and stores those that have changed.
    pub(in crate::service) async fn recheck_citations(
        &self,
        transaction: &mut Transaction,
        watching: Vec<(CitedFact, i64)>,
    ) -> Result<()> {
        let changed = self.changed_citations(transaction, watching).await?;
        citations::save(transaction, &changed).await
    }

    /// The reasons why a decision needs review. Until it is signed, that counts all that its brief cites, though a
    /// look-up's facts and any quoted passages are not watched.
    pub(in crate::service) async fn reasons_to_review(
        &self,
        connection: &mut Connection,
        decision: &StoredDecision,
    ) -> Result<Vec<ReviewReason>> {
        let mut cited = citations::of_decisions(connection, &[decision.number]).await?;
        let is_pending = decision.status == DecisionStatus::Pending;
        if is_pending && decision.proposal.is_none() {
            cited.retain(|citation| stood_in(&decision.brief, citation));
            let watching = cited.into_iter().map(|citation| (citation, decision.known_up_to)).collect();
            cited = self.changed_citations(connection, watching).await?;
        }
        let mut reasons = self.reasons_of(connection, cited).await?.remove(&decision.number).unwrap_or_default();
        for citation in decision.brief.citations.iter().filter(|citation| is_pending && citation.fact.is_none()) {
            if !is_still_quotable(connection, citation).await? {
                let name = short_name(&citation.source_ref);
                let reason =
                    format!("The new version of {name} no longer has the words quoted as [{}].", citation.marker);
                let (kind, marker) = (Trouble::Superseded, citation.marker);
                reasons.push(ReviewReason { kind, marker, fact_id: None, other_fact_id: None, reason });
            }
        }
        Ok(reasons)
    }

    /// Those of the citations whose trouble is not the stored one, as they are now.
    async fn changed_citations(
        &self,
        connection: &mut Connection,
        watching: Vec<(CitedFact, i64)>,
    ) -> Result<Vec<CitedFact>> {
        if watching.is_empty() {
            return Ok(Vec::new());
        }
        let named = watching.iter().flat_map(|(citation, _)| facts_named(citation)).collect();
        let known = facts_by_number(connection, named).await?;
        let groups: Vec<_> = watching.iter().filter_map(|(citation, _)| citation.group).collect();
        let disputed = contradictions::open_in(connection, &groups).await?;
        let mut views: HashMap<i64, GroupView> = HashMap::new();
        let mut results = HashMap::new();
        let mut changed = Vec::new();
        for (citation, known_up_to) in watching {
            let cited = known.get(&citation.fact);
            let unsettled =
                cited.and_then(|cited| cited.group.filter(|group| !cited.is_active() || disputed.contains_key(group)));
            if let Some(group) = unsettled.filter(|group| !views.contains_key(group)) {
                views.insert(group, self.view_group(connection, group, None, RIVALS_READ).await?);
            }
            let earlier_rival = citation.rival.and_then(|number| known.get(&number));
            let (mut trouble, mut rival) =
                trouble(cited, unsettled.and_then(|group| views.get(&group)), earlier_rival, known_up_to);
            if let (None, Some(cited), Some(series)) = (trouble, cited, citation.series) {
                let results = match results.entry(series) {
                    Entry::Occupied(read) => read.into_mut(),
                    Entry::Vacant(unread) => unread.insert(facts::results(connection, cited, None, RIVALS_READ).await?),
                };
                rival = SeriesComparison::of(cited, &self.vocabulary)
                    .overtaking_result(cited, results, known_up_to)
                    .map(|result| result.number);
                trouble = rival.map(|_| Trouble::Overtaken);
            }
            if (trouble, rival) != (citation.trouble, citation.rival) {
                changed.push(CitedFact { trouble, rival, ..citation });
            }
        }
        Ok(changed)
    }

    /// The reasons why each of these decisions needs review, by decision.
    pub(in crate::service) async fn review_reasons(
        &self,
        connection: &mut Connection,
        decisions: &[i64],
    ) -> Result<HashMap<i64, Vec<ReviewReason>>> {
        let cited = citations::of_decisions(connection, decisions).await?;
        self.reasons_of(connection, cited).await
    }

    async fn reasons_of(
        &self,
        connection: &mut Connection,
        cited: Vec<CitedFact>,
    ) -> Result<HashMap<i64, Vec<ReviewReason>>> {
        let named = cited.iter().filter(|citation| citation.trouble.is_some()).flat_map(facts_named).collect();
        let known = facts_by_number(connection, named).await?;
        let mut reasons: HashMap<i64, Vec<_>> = HashMap::new();
        for citation in cited {
            let Some(kind) = citation.trouble else { continue };
            let (fact, rival) = (known.get(&citation.fact), citation.rival.and_then(|number| known.get(&number)));
            reasons.entry(citation.decision).or_default().push(ReviewReason {
                kind,
                marker: citation.marker,
                fact_id: fact.map(|statement| statement.fact.id),
                other_fact_id: rival.map(|statement| statement.fact.id),
                reason: fact.map_or("A source that it cited has been forgotten.".to_owned(), |fact| {
                    describe(kind, fact, rival, &self.vocabulary)
                }),
            });
        }
        Ok(reasons)
    }
}

/// Whether the brief gave the fact as one that stands, and not as an earlier value.
pub(super) fn stood_in(brief: &Brief, citation: &CitedFact) -> bool {
    let shown = brief.citations.iter().find(|shown| shown.marker == citation.marker);
    shown.and_then(|shown| shown.fact.as_ref()).is_none_or(|fact| fact.status == FactStatus::Active)
}

async fn is_still_quotable(connection: &mut Connection, citation: &Citation) -> Result<bool> {
    let replaced = sources::by_id(connection, citation.source_id).await?.filter(|source| !source.is_current);
    let Some(replaced) = replaced else { return Ok(true) };
    let Some(latest) = sources::current(connection, &[replaced.origin]).await?.pop() else { return Ok(false) };
    Ok(passages::text(connection, &latest).await?.contains(&citation.quote))
}

fn facts_named(citation: &CitedFact) -> Vec<i64> {
    [citation.fact].into_iter().chain(citation.rival).collect()
}

async fn facts_by_number(connection: &mut Connection, numbers: BTreeSet<i64>) -> Result<HashMap<i64, Statement>> {
    let statements = facts::by_numbers(connection, &Vec::from_iter(numbers)).await?;
    Ok(statements.into_iter().map(|statement| (statement.number, statement)).collect())
}
