//! Asks the language model for the facts in one call's items. They are stored even if it fails.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::{StreamExt, stream};
use mcp_core::model::{Model, ModelErrorKind};
use mcp_core::{Caller, Check, Health, Result};

use super::identity::Identity;
use super::incoming::IncomingItem;
use crate::domain::fact::Claim;
use crate::domain::item::ModelFacts;
use crate::rules::gate::Gate;
use crate::rules::llm::extraction::{self, Proposals};
use crate::rules::overlap::{repeats, with_items_account};
use crate::service::Brain;
use crate::settings::Profile;
use crate::store::sources::passages;
use crate::text::passage::split;
use crate::text::wording::shortened;

const ITEMS_AT_ONCE: usize = 4;
const MAX_REASONS: usize = 3;
const MAX_REASON_CHARACTERS: usize = 100;
/// A call may have 200 results, and each may carry the same failure.
const MAX_FAILURE_CHARACTERS: usize = 400;
/// After this many failures in a row the model is taken to be down, and the remaining items do not wait for it.
const MAX_FAILURES_IN_A_ROW: usize = 3;

/// One call's questions to the model.
struct LlmRun<'a> {
    brain: &'a Brain,
    llm: &'a Model,
    caller: &'a Caller,
    profile: &'a Profile,
    failures_in_a_row: AtomicUsize,
    characters_read: AtomicUsize,
    characters_in_all: usize,
}

impl Brain {
    /// Adds the language model's claims to each item, going on from where it last stopped in that text.
    pub(super) async fn read_by_llm(
        &self,
        caller: &Caller,
        mut items: Vec<IncomingItem>,
        profile: &Profile,
    ) -> Result<Vec<IncomingItem>> {
        let Some(llm) = &self.llm else { return Ok(items) };
        for item in &mut items {
            item.llm_starts_at = self.read_before(item).await?;
            item.read_by_llm = item.llm_starts_at;
        }
        let characters_in_all = items.iter().map(|item| item.body.chars().count() - item.llm_starts_at).sum();
        let (failures_in_a_row, characters_read) = Default::default();
        let run = LlmRun { brain: self, llm, caller, profile, failures_in_a_row, characters_read, characters_in_all };
        let readings: Vec<_> = items.into_iter().map(|item| run.read(item)).collect();
        let mut items: Vec<_> = stream::iter(readings).buffer_unordered(ITEMS_AT_ONCE).collect().await;
        items.sort_by_key(|item| item.index);
        Ok(items)
    }

    /// How many of an item's first characters the model need not read: those that it has, and that no edit has changed.
    async fn read_before(&self, item: &IncomingItem) -> Result<usize> {
        Ok(match &item.identity {
            Identity::New => 0,
            Identity::Same(source) | Identity::NewReading(source) if source.body_hash == item.body_hash => {
                source.read_by_llm
            }
            Identity::NewVersion(earlier) => {
                let text = passages::text(&mut self.store.read().await?, earlier).await?;
                let unchanged = text.chars().zip(item.body.chars()).take_while(|(old, new)| old == new).count();
                let ends = split(&item.body).into_iter().map(|passage| passage.span.end);
                ends.take_while(|end| *end <= unchanged.min(earlier.read_by_llm)).last().unwrap_or_default()
            }
            _ => item.body.chars().count(),
        })
    }

    /// What `doctor` says of the model. It asks no question, which could cost money.
    pub(in crate::service) fn check_llm(&self) -> Check {
        let (health, detail) = match self.llm.as_ref().map(|llm| (llm.name(), llm.check())) {
            None => (Health::Ok, "None is set, so rules find the facts and word the briefs.".to_owned()),
            Some((name, Ok(()))) => {
                (Health::Ok, format!("{name} proposes facts and words briefs. It was not contacted."))
            }
            Some((_, Err(error))) => (Health::Failed, error.to_string()),
        };
        Check::new("model", health, detail)
    }
}

impl LlmRun<'_> {
    async fn read(&self, mut item: IncomingItem) -> IncomingItem {
        let passages = split(&item.body);
        let mut next = passages.partition_point(|passage| passage.span.end <= item.llm_starts_at);
        if next == passages.len() {
            return item;
        }
        let (document, vocabulary) = (item.document(self.profile), &self.brain.vocabulary);
        let gate = Gate::new(&document, vocabulary);
        let (mut counts, mut claims, mut failure, mut most) =
            (ModelFacts::default(), Vec::<Claim>::new(), None, usize::MAX);
        while next < passages.len() && failure.is_none() {
            if self.failures_in_a_row.load(Relaxed) >= MAX_FAILURES_IN_A_ROW {
                failure = Some("The model was not asked, since it kept failing on the items before".into());
                break;
            }
            let (earlier, rest) = passages.split_at(next);
            let chunk = &rest[..extraction::chunk_length(rest).min(most)];
            let question = extraction::question(&document, vocabulary, earlier, chunk);
            match self.llm.ask::<Proposals>(&question.cancel_on(self.caller.cancellation().clone())).await {
                Ok(proposals) => {
                    let judged = proposals.claims(&gate, &document, chunk);
                    claims.extend(judged.into_iter().filter_map(|claim| counts.tally(claim)));
                    next += chunk.len();
                    self.note_progress(passages[next - 1].span.end - chunk[0].span.start);
                }
                // A dense table gives more facts than one reply holds.
                Err(error) if error.kind() == ModelErrorKind::Truncated && chunk.len() > 1 => most = chunk.len() / 2,
                Err(error) => {
                    // A refused or cut-off reply is caused by this text, so it does not count towards giving up on the
                    // model.
                    let is_about_text = matches!(error.kind(), ModelErrorKind::Truncated | ModelErrorKind::Refused);
                    self.failures_in_a_row.fetch_add(usize::from(!is_about_text), Relaxed);
                    failure = Some(shortened(&error.to_string(), MAX_FAILURE_CHARACTERS));
                }
            }
        }
        claims.retain(|new| !item.claims.iter().any(|known| repeats(new, known)));
        item.claims.extend(claims.into_iter().map(|claim| with_items_account(claim, &item.about.metadata)));
        item.read_by_llm = passages[..next].last().map_or(0, |passage| passage.span.end);
        (item.model_facts, item.model_failure) = (Some(counts), failure);
        item
    }

    fn note_progress(&self, characters: usize) {
        self.failures_in_a_row.store(0, Relaxed);
        let done = self.characters_read.fetch_add(characters, Relaxed) + characters;
        let message = format!("{} is reading", self.llm.name());
        self.caller.progress(done as f64, Some(self.characters_in_all as f64), message);
    }
}

impl ModelFacts {
    /// Counts one proposal, and hands its claim on.
    fn tally(&mut self, judged: Result<Claim, String>) -> Option<Claim> {
        self.proposed += 1;
        if let Err(reason) = &judged {
            self.rejected += 1;
            let reason = shortened(reason, MAX_REASON_CHARACTERS);
            if self.reasons.len() < MAX_REASONS && !self.reasons.contains(&reason) {
                self.reasons.push(reason);
            }
        }
        judged.ok()
    }
}
