//! Lists the contradictions with their sides.

use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, MAX_TEXT_CHARS, Paging};
use mcp_core::store::Connection;
use mcp_core::{Caller, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::paging::{is_overfull, json_length, page_of};
use crate::codes::CONTRADICTION_NOT_FOUND;
use crate::domain::contradiction::{Contradiction, ContradictionSide};
use crate::domain::statement::{Statement, count_voices};
use crate::rules::reconcile::conflict::Side;
use crate::rules::wording::dispute_reason;
use crate::service::{Brain, READ};
use crate::store::contradictions::{self, StoredContradiction};

const FACTS_READ: usize = 200;
const SIDES_SHOWN: usize = 10;
const FACTS_SHOWN_PER_SIDE: usize = 10;

/// Which contradictions to list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GetContradictions {
    /// False lists the open ones, and true the resolved ones. Left out, it lists both.
    pub resolved: Option<bool>,
    /// The most contradictions to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<Cursor>,
}

/// A page of contradictions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Contradictions {
    /// The one found last comes first.
    pub contradictions: Vec<Contradiction>,
    /// Where the page stands in the list.
    #[serde(flatten)]
    pub paging: Paging,
}

impl Brain {
    /// Lists contradictions, each with its sides.
    pub async fn get_contradictions(&self, caller: &Caller, request: GetContradictions) -> Result<Contradictions> {
        caller.require(READ)?;
        let GetContradictions { resolved, limit, cursor } = validated(request)?;
        let listing = Listing::new("get_contradictions", &resolved)
            .if_empty("No contradiction matches. Only facts can conflict, and query_facts shows which there are.");
        let (connection, limit) = (&mut self.store.snapshot().await?, limit.get());
        let (stored, total) =
            contradictions::list(connection, resolved, listing.position(cursor.as_ref())?, limit + 1).await?;
        let mut rows = Vec::new();
        for contradiction in &stored {
            rows.push(self.describe_contradiction(connection, contradiction).await?);
            if is_overfull(&rows, limit) {
                break;
            }
        }
        let (contradictions, paging) = page_of(&listing, rows, limit, total, |last| stored[last].number);
        Ok(Contradictions { contradictions, paging })
    }

    /// One contradiction, open or resolved.
    #[cfg(feature = "web")]
    pub(crate) async fn contradiction(&self, caller: &Caller, id: Uuid) -> Result<Contradiction> {
        caller.require(READ)?;
        let connection = &mut self.store.snapshot().await?;
        let stored = stored_contradiction(connection, id).await?;
        self.describe_contradiction(connection, &stored).await
    }

    async fn describe_contradiction(
        &self,
        connection: &mut Connection,
        stored: &StoredContradiction,
    ) -> Result<Contradiction> {
        let sides = if stored.resolution.is_some() {
            let disputed = contradictions::resolved_facts(connection, stored.number, FACTS_READ).await?;
            let view = self.view_of(connection, stored.group, disputed).await?;
            view.comparison.sort_into_sides(view.facts)
        } else {
            let view = self.view_group(connection, stored.group, None, FACTS_READ).await?.in_dispute();
            view.comparison.sides(&view.facts)
        };
        let Statement { fact: lead, .. } =
            sides.iter().flatten().next().ok_or_else(|| Error::inconsistent("a contradiction has no sides"))?;
        let shown = |side: &Side| ContradictionSide {
            value: side[0].fact.value.clone(),
            voices: count_voices(side),
            facts: side.iter().take(FACTS_SHOWN_PER_SIDE).map(|statement| statement.fact.clone()).collect(),
        };
        let contradiction = Contradiction {
            id: stored.id,
            subject: lead.subject.clone(),
            predicate: lead.predicate.clone(),
            segment: lead.segment.clone(),
            period: lead.period,
            reason: dispute_reason(&self.vocabulary.definition_or_text(&lead.predicate).label, &sides),
            sides: sides.iter().take(SIDES_SHOWN).map(shown).collect(),
            detected_at: stored.detected_at,
            resolution: stored.resolution.clone(),
            truncated: sides.len() > SIDES_SHOWN || sides.iter().any(|side| side.len() > FACTS_SHOWN_PER_SIDE),
        };
        Ok(contradiction.cut_to_fit())
    }
}

impl Contradiction {
    fn cut_to_fit(mut self) -> Self {
        while json_length(&self) > MAX_TEXT_CHARS {
            let has_spare_side = self.sides.len() > 2;
            match self.sides.iter_mut().max_by_key(|side| side.facts.len()).filter(|side| side.facts.len() > 1) {
                Some(fullest) => drop(fullest.facts.pop()),
                None if has_spare_side => drop(self.sides.pop()),
                None => break,
            }
            self.truncated = true;
        }
        self
    }
}

pub(in crate::service) async fn stored_contradiction(
    connection: &mut Connection,
    id: Uuid,
) -> Result<StoredContradiction> {
    let Some(contradiction) = contradictions::by_id(connection, id).await? else {
        let recovery =
            "Call get_contradictions to see the ids that exist. One goes away once its facts no longer conflict.";
        return Err(Error::new(CONTRADICTION_NOT_FOUND, format!("No contradiction has id {id}."), recovery)
            .with_field("contradiction_id"));
    };
    Ok(contradiction)
}
