//! Takes uploaded files in, and keeps what became of them for a while, so that the results have an address.

use std::collections::HashMap;

use chrono::TimeDelta;
use mcp_core::page::{Cursor, Listing, Paging};
use mcp_core::{Caller, Result, now};
use uuid::Uuid;

use super::Ingested;
use super::files::{Batches, Policy};
use crate::domain::item::{ItemResult, ItemStatus};
use crate::files::ReadOptions;
use crate::service::browse::sources::{Source, described};
use crate::service::{Brain, INGEST};
use crate::store::sources::{self, uploads};

const KEPT_FOR: TimeDelta = TimeDelta::days(7);
/// As many as one upload has files.
const RESULTS_A_PAGE: usize = 500;

/// A page of what became of one upload.
#[derive(Debug)]
pub(crate) struct Upload {
    /// The totals, in words.
    pub summary: String,
    /// Those that need attention first, each with its source as it is now.
    pub results: Vec<(ItemResult, Option<Source>)>,
    pub paging: Paging,
}

impl Brain {
    /// Reads and ingests files that are in memory, each given with its name, and gives the upload's id.
    pub(crate) async fn ingest_uploads(
        &self,
        caller: &Caller,
        files: Vec<(String, Vec<u8>)>,
        options: ReadOptions,
        policy: Policy,
    ) -> Result<Uuid> {
        caller.require(INGEST)?;
        self.catch_up_at_first(caller).await;
        let mut batches = Batches::new(self, caller, options, policy).await?;
        for (name, bytes) in files {
            batches.add_upload(name, bytes).await?;
        }
        let (id, mut results) = (Uuid::new_v4(), batches.finish().await?.concat());
        results.sort_by_key(|result| (result.status != ItemStatus::Failed, result.model_failure.is_none()));
        let mut transaction = self.write().await?;
        uploads::save(&mut transaction, (id, now()), &results, now() - KEPT_FOR).await?;
        transaction.commit().await?;
        Ok(id)
    }

    pub(crate) async fn upload(&self, caller: &Caller, id: Uuid, cursor: Option<&Cursor>) -> Result<Upload> {
        caller.require(INGEST)?;
        let connection = &mut self.store.snapshot().await?;
        let (all, listing) = (uploads::results(connection, id).await?, Listing::new("upload", &id));
        let start: usize = listing.position(cursor)?.unwrap_or(0);
        // A page has no host's limit on its length to keep to, so only the places are paged.
        let places = (start..all.len()).take(RESULTS_A_PAGE + 1).collect();
        let (places, paging) = listing.page(places, RESULTS_A_PAGE, all.len() as u64, |place: &usize| place + 1);
        let numbers: Vec<_> = places.iter().filter_map(|place| all[*place].0).collect();
        let stored = sources::by_numbers(connection, &numbers).await?;
        let shown: HashMap<_, _> =
            stored.iter().map(|it| it.number).zip(described(connection, &stored).await?).collect();
        let row = |place: usize| (all[place].1.clone(), all[place].0.and_then(|number| shown.get(&number).cloned()));
        let results = places.into_iter().map(row).collect();
        let summary = Ingested::of(all.into_iter().map(|(_, result)| result).collect(), false).summary();
        Ok(Upload { summary, results, paging })
    }
}
