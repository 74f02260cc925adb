//! Loads a decision to look at or to change. Either way, a deadline that has passed takes effect first.

use chrono::{DateTime, Utc};
use mcp_core::store::Transaction;
use mcp_core::{Error, Result, now};

use super::Board;
use crate::codes;
use crate::rules::decision::Decision;
use crate::rules::thread_name;
use crate::store::{decisions, scope_of};

impl Board {
    pub(crate) async fn load(&self, id: i64) -> Result<Decision> {
        let found = decisions::find(&mut self.store.snapshot().await?, id).await?;
        let decision = found.ok_or_else(|| not_found(id))?;
        if decision.is_overdue(now()) { Ok(self.begin_change(id).await?.1) } else { Ok(decision) }
    }

    /// Begins a write in which nobody else can change the decision.
    pub(crate) async fn begin_change(&self, id: i64) -> Result<(Transaction, Decision)> {
        loop {
            let mut transaction = self.store.write(&scope_of(&thread_name::of_decision(id))).await?;
            let mut decision = decisions::find(&mut transaction, id).await?.ok_or_else(|| not_found(id))?;
            let now = now();
            if !decision.is_overdue(now) {
                return Ok((transaction, decision));
            }
            // Committed by itself, since the caller's own change, such as a late vote, may now be refused and undone.
            decision.expire(now);
            decisions::save(&mut transaction, &mut decision).await?;
            transaction.commit().await?;
        }
    }

    /// Lets every deadline that has passed take effect.
    pub(crate) async fn enforce_deadlines(&self) -> Result<()> {
        let overdue = decisions::overdue(&mut self.store.read().await?, now()).await?;
        for id in overdue {
            self.begin_change(id).await?;
        }
        Ok(())
    }

    /// Lets the deadline of a thread's decision take effect if it has passed, and tells it if it is yet to.
    pub(super) async fn enforce_deadline_of(&self, thread: &str) -> Result<Option<DateTime<Utc>>> {
        let Some(id) = thread_name::decision_of(thread) else { return Ok(None) };
        let deadline = decisions::next_deadline(&mut self.store.read().await?, Some(id)).await?;
        if deadline.is_some_and(|deadline| deadline <= now()) {
            self.begin_change(id).await?;
            return Ok(None);
        }
        Ok(deadline)
    }
}

fn not_found(id: i64) -> Error {
    let recovery = "Call list_decisions, or run `magi-board decisions`, to see the ids that exist.";
    Error::new(codes::DECISION_NOT_FOUND, format!("No decision has id {id}."), recovery).with_field("decision_id")
}
