//! Stores and indexes a batch's passages. Those that an edit leaves alone pass to the new version as they are.

use mcp_core::Result;
use mcp_core::search::{Document, Index};
use mcp_core::store::Transaction;

use crate::domain::passage::{Passage, Span};
use crate::service::PASSAGES;
use crate::store::draw_numbers;
use crate::store::sources::StoredSource;
use crate::store::sources::passages::{self, NewPassage};
use crate::text::passage::reuse::split_reusing;
use crate::text::wording::short_name;

#[derive(Debug, Default)]
pub(super) struct PassageWriter {
    /// Each with the text by which it is found.
    new: Vec<(NewPassage, String)>,
    /// Stored ones that are to be found by another text.
    changed: Vec<(i64, String)>,
    /// Those that only a replaced version has.
    outdated: Vec<i64>,
    /// The rows of long ledgers in the source that is being added, which are stored but not indexed.
    pub unsearched: Vec<Span>,
}

impl PassageWriter {
    pub(super) fn add(&mut self, source: &StoredSource, passages: Vec<Passage>) {
        for passage in passages {
            let text = if self.is_searched(&passage) { searchable_text(&passage, source) } else { String::new() };
            self.new.push((NewPassage { number: 0, source: source.number, passage }, text));
        }
    }

    pub(super) async fn add_version(
        &mut self,
        transaction: &mut Transaction,
        earlier: &StoredSource,
        source: &StoredSource,
        text: &str,
    ) -> Result<()> {
        let (numbers, old): (Vec<_>, Vec<_>) = passages::own(transaction, earlier.number).await?.into_iter().unzip();
        let mut outdated: Vec<_> = numbers.iter().copied().map(Some).collect();
        let mut shared: Vec<(Span, usize)> = Vec::new();
        for (passage, reused) in split_reusing(text, &old) {
            let Some(index) = reused else {
                self.add(source, vec![passage]);
                continue;
            };
            outdated[index] = None;
            self.reindex(numbers[index], (&old[index], earlier), (&passage, source));
            let span = old[index].span;
            match shared.last_mut() {
                Some((run, start)) if run.end == span.start && *start + run.end - run.start == passage.span.start => {
                    run.end = span.end;
                }
                _ => shared.push((span, passage.span.start)),
            }
        }
        self.outdated.extend(outdated.into_iter().flatten());
        passages::hand_on(transaction, (earlier.number, source.number), &shared).await
    }

    pub(super) async fn describe_anew(
        &mut self,
        transaction: &mut Transaction,
        stored: &StoredSource,
        source: &StoredSource,
    ) -> Result<()> {
        if (&stored.source_ref, &stored.metadata) != (&source.source_ref, &source.metadata)
            || !self.unsearched.is_empty()
        {
            for (number, passage) in passages::own(transaction, source.number).await? {
                self.reindex(number, (&passage, stored), (&passage, source));
            }
        }
        Ok(())
    }

    pub(super) async fn write(self, transaction: &mut Transaction, index: Option<&Index>) -> Result<()> {
        let (mut new, texts): (Vec<_>, Vec<_>) = self.new.into_iter().unzip();
        let first = draw_numbers(transaction, "passages", new.len()).await?;
        new.iter_mut().zip(first..).for_each(|(passage, number)| passage.number = number);
        passages::insert(transaction, &new).await?;
        let Some(index) = index else { return Ok(()) };
        if !self.outdated.is_empty() {
            index.remove(transaction, PASSAGES, &self.outdated).await?;
        }
        let texts = self.changed.into_iter().chain((first..).zip(texts)).filter(|(_, text)| !text.is_empty());
        index.put(transaction, PASSAGES, &Vec::from_iter(texts.map(|(number, text)| Document::new(number, text)))).await
    }

    fn is_searched(&self, Passage { span, .. }: &Passage) -> bool {
        // A passage ends after its last row's line break.
        !self.unsearched.iter().any(|rows| rows.start <= span.start && span.end <= rows.end + 2)
    }

    fn reindex(&mut self, number: i64, before: (&Passage, &StoredSource), after: (&Passage, &StoredSource)) {
        let text = searchable_text(after.0, after.1);
        if !self.is_searched(after.0) {
            self.outdated.push(number);
        } else if text != searchable_text(before.0, before.1) {
            self.changed.push((number, text));
        }
    }
}

/// A call rarely names its own account, and a file's name may be its only title. The folders above it are the same for
/// all files, and say nothing of this one.
fn searchable_text(passage: &Passage, source: &StoredSource) -> String {
    let account = source.metadata.get("account").and_then(|account| account.as_str()).unwrap_or_default();
    let title = if passage.span.start == 0 { short_name(&source.source_ref) } else { "" };
    format!("{}\n{account} {title}", passage.text).trim().to_owned()
}
