//! Reads stored sources again, once the rules or the settings that read them have changed.
//!
//! Each batch is read without the write lock, and is stored only if it is still as it was. So the work can stop at any
//! point, and any number of processes can do it at once.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mcp_core::store::{Connection, Transaction};
use mcp_core::wording::counted;
use mcp_core::{Caller, Check, Health, Result};
use serde::Serialize;

use super::description::Description;
use super::incoming::{IncomingItem, PreparedItem};
use super::writer::{BatchWriter, Written};
use crate::service::{Brain, INGEST};
use crate::settings::Profile;
use crate::store::decisions::{self, DecisionFilter};
use crate::store::settings;
use crate::store::sources::{self, StoredSource, passages};

const BATCH_SOURCES: usize = 100;
/// Other writes wait while a batch is stored.
const BATCH_CHARACTERS: usize = 1 << 20;
/// How long a call waits for the new reading, before it goes on with what there is.
const PATIENCE: Duration = Duration::from_secs(3);
/// How often a server looks whether the settings have changed.
const PAUSE: Duration = Duration::from_secs(2);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(300);

/// Which sources to read again.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RereadSources {
    /// Also those that the present rules and settings have read.
    pub all: bool,
}

/// What reading again changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reread {
    /// How many sources were read again.
    pub sources_read: usize,
    /// How many facts were found that were not before.
    pub facts_added: usize,
    /// How many stored facts turned out to be misreadings, and are superseded.
    pub facts_misread: usize,
    /// The sources that the rules failed on, which keep the reading that they had.
    pub failed: Vec<String>,
    /// How many decisions need review now.
    pub decisions_to_review: u64,
}

/// When to stop before all is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Until {
    Done,
    Past(Instant),
    /// Another process is found to be at the same work.
    Overtaken,
}

impl Brain {
    /// Reads the sources again that other rules or settings have read. Corrections, rulings, merges, callers' and
    /// models' facts and decisions all stay. After an error, the same call goes on from where it stopped.
    pub async fn reread(&self, caller: &Caller, request: RereadSources) -> Result<Reread> {
        caller.require(INGEST)?;
        let mut transaction = self.write().await?;
        let vocabulary = self.profile().vocabulary.clone();
        self.change_profile(&mut transaction, |profile| profile.vocabulary = vocabulary).await?;
        if request.all {
            sources::mark_all_unread(&mut transaction).await?;
        }
        transaction.commit().await?;
        self.catch_up(caller).await
    }

    /// Reads again whatever is due, as upkeep like a migration.
    pub(crate) async fn catch_up(&self, caller: &Caller) -> Result<Reread> {
        let mut reread = self.read_again(caller, Until::Done).await?;
        let shaken = DecisionFilter { needs_review: Some(true), ..DecisionFilter::default() };
        reread.decisions_to_review = decisions::list(&mut self.store.read().await?, &shaken, None, 0).await?.1;
        Ok(reread)
    }

    /// Gives a process's first call the new reading, if that takes only a moment.
    pub(crate) async fn catch_up_at_first(&self, caller: &Caller) {
        if !self.has_caught_up.initialized() && self.may_read_again(caller).await.unwrap_or(false) {
            self.has_caught_up.get_or_init(|| self.read_again_briefly()).await;
        }
    }

    /// Reading again stores this process's own settings, which one who only reads must not do.
    async fn may_read_again(&self, caller: &Caller) -> Result<bool> {
        Ok(caller.may(INGEST) || !self.has_own_settings().await?)
    }

    /// Starts on what is due. The rest is left to a server's background, or to the next command.
    pub(in crate::service) async fn read_again_briefly(&self) {
        let left = async {
            self.read_again(&Caller::owner(), Until::Past(Instant::now() + PATIENCE)).await?;
            self.unread_count(&mut self.store.read().await?).await
        };
        match Box::pin(left).await {
            Ok(0) => {}
            Ok(count) => tracing::warn!("{}", yet_to_be_read(count)),
            Err(error) => tracing::warn!(code = error.code(), "the sources could not be read again"),
        }
    }

    /// Keeps the sources read by the present rules and settings, until `caller` is cancelled.
    pub(crate) async fn keep_reading(&self, caller: &Caller) {
        loop {
            let pause = match self.read_again(caller, Until::Overtaken).await {
                Ok(reread) if reread.failed.is_empty() => PAUSE,
                Ok(_) => PAUSE_AFTER_FAILURE,
                Err(error) => {
                    tracing::debug!(code = error.code(), "reading again stopped, and will be taken up again");
                    10 * PAUSE
                }
            };
            if caller.unless_cancelled(tokio::time::sleep(pause)).await.is_err() {
                return;
            }
        }
    }

    /// What a brief says while some sources still have an earlier reading.
    pub(in crate::service) async fn reading_gap(&self) -> Result<Option<String>> {
        let count = self.unread_count(&mut self.store.read().await?).await?;
        Ok((count > 0).then(|| yet_to_be_read(count)))
    }

    /// What `doctor` says of the reading.
    pub(in crate::service) async fn check_reading(&self) -> Check {
        let state = async {
            let connection = &mut self.store.read().await?;
            let stored: Profile = settings::profile(connection).await?;
            let own = self.note_profile(stored.clone());
            let count = sources::count_read_otherwise(connection, own.reading()).await?;
            Ok::<_, mcp_core::Error>(match count {
                0 => (Health::Ok, "The present rules and settings have read every source.".to_owned()),
                _ if own.vocabulary.is_none() && stored.vocabulary.is_some() => {
                    let advice = "The sources were read with a `vocabulary`, which is not set here. Set it, or run \
                                  `decision-brain reread` to go without.";
                    (Health::Warning, advice.to_owned())
                }
                _ => (Health::Warning, yet_to_be_read(count)),
            })
        };
        let (health, detail) = state.await.unwrap_or_else(|error| (Health::Failed, error.to_string()));
        Check::new("reading", health, detail)
    }

    /// Reads one source again under another description, within a write.
    pub(in crate::service) async fn describe_anew(
        &self,
        caller: &Caller,
        transaction: &mut Transaction,
        (source, about): (StoredSource, Description),
        is_dry_run: bool,
    ) -> Result<Written> {
        let (profile, text) = (self.fresh_profile(transaction).await?, passages::text(transaction, &source).await?);
        let prepared = self.read_stored(IncomingItem::stored(source, text, about), &profile);
        let mut written =
            BatchWriter::new(self, caller, &profile, is_dry_run).store(transaction, vec![prepared]).await?;
        self.review_rulings(transaction).await?;
        Ok(written.remove(0))
    }

    async fn unread_count(&self, connection: &mut Connection) -> Result<u64> {
        let stored: Profile = settings::profile(connection).await?;
        let reading = stored.reading();
        self.note_profile(stored);
        sources::count_read_otherwise(connection, reading).await
    }

    async fn read_again(&self, caller: &Caller, until: Until) -> Result<Reread> {
        let (mut reread, mut failed) = (Reread::default(), Vec::new());
        self.note_arrival_of_model().await?;
        let total = {
            let connection = &mut self.store.read().await?;
            let own = self.fresh_profile(connection).await?;
            sources::count_read_otherwise(connection, own.reading()).await?
        };
        if total == 0 || !self.may_read_again(caller).await? {
            return Ok(reread);
        }
        self.store_own_settings().await?;
        while let Some((profile, items)) = self.next_batch(&failed).await? {
            caller.progress(reread.sources_read as f64, Some(total as f64), "Reading the sources again");
            let due: Vec<_> = items.iter().filter_map(|item| item.identity.source().cloned()).collect();
            let read = self.on_all_cores(caller, items, &profile, |brain, profile, item| {
                catch_unwind(AssertUnwindSafe(|| brain.read_stored(item, profile))).ok()
            });
            let mut prepared_items = Vec::new();
            for (source, prepared) in due.into_iter().zip(read.await?) {
                if prepared.is_none() {
                    failed.push(source.number);
                    reread.failed.push(source.source_ref);
                }
                prepared_items.extend(prepared);
            }
            self.hear(caller, &mut prepared_items, &profile).await?;
            let count = prepared_items.len();
            let written = self.store_batch(caller, &profile, prepared_items, &failed).await?;
            reread.sources_read += written.len();
            reread.facts_added += written.iter().map(|written| written.result.facts_added).sum::<usize>();
            reread.facts_misread += written.iter().map(|written| written.facts_misread).sum::<usize>();
            match until {
                Until::Past(end) if Instant::now() > end => break,
                Until::Overtaken if written.len() < count => break,
                _ => {}
            }
        }
        Ok(reread)
    }

    /// None once nothing is due, or if another process has since stored other settings than this one's.
    async fn next_batch(&self, failed: &[i64]) -> Result<Option<(Arc<Profile>, Vec<IncomingItem>)>> {
        let connection = &mut self.store.snapshot().await?;
        let stored: Profile = settings::profile(connection).await?;
        let profile = self.note_profile(stored.clone());
        if *profile != stored {
            return Ok(None);
        }
        let (mut items, mut characters) = (Vec::new(), 0);
        for source in sources::read_otherwise(connection, profile.reading(), failed, BATCH_SOURCES).await? {
            if characters >= BATCH_CHARACTERS {
                break;
            }
            characters += source.characters;
            let text = passages::text(connection, &source).await?;
            let about = match source.corrects {
                None => Description::afresh(&source, &text, &profile),
                Some(origin) => {
                    let corrected = sources::current(connection, &[origin]).await?.pop();
                    Description::of(&source).with_date_of(&Description::of(corrected.as_ref().unwrap_or(&source)))
                }
            };
            items.push(IncomingItem::stored(source, text, about));
        }
        Ok((!items.is_empty()).then_some((profile, items)))
    }

    fn read_stored(&self, mut item: IncomingItem, profile: &Profile) -> PreparedItem {
        item.find_claims(profile, &self.vocabulary);
        item.prepare(profile)
    }

    async fn store_batch(
        &self,
        caller: &Caller,
        profile: &Profile,
        mut prepared_items: Vec<PreparedItem>,
        failed: &[i64],
    ) -> Result<Vec<Written>> {
        let mut transaction = self.write().await?;
        let as_read = |prepared: &PreparedItem| prepared.item.identity.source().cloned();
        let numbers: Vec<_> = prepared_items.iter().filter_map(as_read).map(|source| source.number).collect();
        let stored = sources::by_numbers(&mut transaction, &numbers).await?;
        prepared_items.retain(|prepared| as_read(prepared).is_some_and(|source| stored.contains(&source)));
        let written = BatchWriter::new(self, caller, profile, false).store(&mut transaction, prepared_items).await?;
        self.settle_date_order(&mut transaction).await?;
        // Half-way, the two sides of a ruling may be read differently.
        if sources::read_otherwise(&mut transaction, profile.reading(), failed, 1).await?.is_empty() {
            self.review_rulings(&mut transaction).await?;
        }
        transaction.commit().await?;
        Ok(written)
    }
}

fn yet_to_be_read(count: u64) -> String {
    format!(
        "Earlier rules or settings read {}, so some facts may change. A running server reads them again, and so does \
         `decision-brain reread`.",
        counted(count, "source")
    )
}
