//! What a process remembers of a collection between searches: an entry for each document, and the fresh documents'
//! terms. Each search checks it against the store with one query, and reads only what has changed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{
    bm25::QueryTerm,
    entry::{Analysed, Entry, Term, Totals, measure_affinities},
    index_tables::{self, Reading, SegmentInfo},
    segment::{page_of, postings_in},
};
use crate::{
    Result,
    store::{Connection, Store},
};

/// The latest catalog of each collection that has been searched.
#[derive(Default)]
pub(in crate::search) struct Catalogs(Mutex<HashMap<String, Catalog>>);

/// A collection at one moment. A document's place is its position among [`Catalog::entries`].
#[derive(Clone, Default)]
pub(in crate::search) struct Catalog {
    segments: Vec<Arc<CachedSegment>>,
    fresh: Arc<Vec<Analysed>>,
}

struct CachedSegment {
    info: SegmentInfo,
    entries: Vec<Entry>,
    totals: Totals,
}

/// The pages that hold a query's terms, by their numbers.
pub(in crate::search) type IndexPages = HashMap<i64, Vec<u8>>;

impl Catalogs {
    /// The collection as it is now, and its pages for `sought`.
    pub(in crate::search) async fn read(
        &self,
        store: &Store,
        collection: &str,
        sought: &[QueryTerm],
    ) -> Result<(Catalog, IndexPages)> {
        let last = self.latest().get(collection).cloned().unwrap_or_default();
        let mut current = last.caught_up(&mut store.read().await?, collection, sought).await?;
        if current.is_none() {
            let mut connection = store.snapshot().await?;
            let settled = last.with_current_segments(&mut connection, collection).await?;
            current = settled.caught_up(&mut connection, collection, sought).await?;
        }
        let (catalog, pages) = current.ok_or_else(index_tables::damaged)?;
        self.latest().insert(collection.to_owned(), catalog.clone());
        Ok((catalog, pages))
    }

    fn latest(&self) -> MutexGuard<'_, HashMap<String, Catalog>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Catalog {
    /// Every document's entry, oldest first, with gaps where some were removed.
    pub(in crate::search) fn entries(&self) -> impl Iterator<Item = &Entry> {
        let settled = self.segments.iter().flat_map(|segment| &segment.entries);
        settled.chain(self.fresh.iter().map(|document| &document.entry))
    }

    pub(in crate::search) fn totals(&self) -> Totals {
        let mut fresh = Totals::of(self.fresh.iter().map(|document| &document.entry));
        if !self.segments.is_empty() {
            // Their affinities have not been measured.
            fresh.in_sequences = 0;
        }
        self.segments.iter().fold(fresh, |sum, segment| sum + segment.totals)
    }

    /// Calls `found` with the place and the entry of each document that has `term`, and how often it has it.
    pub(in crate::search) fn postings(&self, term: Term, pages: &IndexPages, mut found: impl FnMut(usize, &Entry, u8)) {
        let mut start = 0;
        for segment in &self.segments {
            for (place, count) in postings_in(&pages[&segment.page_of(term)], term) {
                if let Some(entry) = segment.entries.get(place as usize) {
                    found(start + place as usize, entry, count);
                }
            }
            start += segment.entries.len();
        }
        for (place, document) in (start..).zip(self.fresh.iter()) {
            if let Some(count) = document.count_of(term) {
                found(place, &document.entry, count);
            }
        }
    }

    /// Brings the catalog up to date in the usual cases: nothing has changed, or documents with higher ids have been
    /// added. After any other change it gives `None`, and the segments have to be read again.
    async fn caught_up(
        &self,
        connection: &mut Connection,
        collection: &str,
        sought: &[QueryTerm],
    ) -> Result<Option<(Self, IndexPages)>> {
        let on_pages =
            |word: &'_ QueryTerm| Vec::from_iter(self.segments.iter().map(|segment| segment.page_of(word.term)));
        let numbers = Vec::from_iter(sought.iter().flat_map(on_pages));
        let next_id = self.fresh.last().map_or(i64::MIN, |last| last.entry.id.saturating_add(1));
        let reading = Reading::at(connection, collection, &numbers, next_id).await?;
        let stamps = self.fresh.iter().chain(&reading.newer_fresh).map(|document| i64::from(document.entry.stamp));
        if !reading.shows(self.segments.iter().map(|segment| &segment.info))
            || stamps.sum::<i64>() != reading.fresh_stamps
            || !numbers.iter().all(|number| reading.pages.contains_key(number))
        {
            return Ok(None);
        }
        let mut catalog = self.clone();
        if !reading.newer_fresh.is_empty() {
            let fresh = Arc::make_mut(&mut catalog.fresh);
            fresh.extend(reading.newer_fresh);
            // Beside a segment they are too few to change the collection's mean, and measuring would slow each write.
            if self.segments.is_empty() {
                measure_affinities(fresh);
            }
        }
        Ok(Some((catalog, reading.pages)))
    }

    /// The store's segments, and no fresh documents yet.
    async fn with_current_segments(&self, connection: &mut Connection, collection: &str) -> Result<Self> {
        let mut segments = Vec::new();
        for info in index_tables::segment_infos(connection, collection).await? {
            segments.push(match self.segments.iter().find(|known| known.info == info) {
                Some(known) => known.clone(),
                None => {
                    let entries = index_tables::entries(connection, &info).await?;
                    Arc::new(CachedSegment { info, totals: Totals::of(entries.iter()), entries })
                }
            });
        }
        Ok(Self { segments, fresh: Arc::default() })
    }

    #[cfg(test)]
    pub(in crate::search) fn in_memory(mut documents: Vec<Analysed>) -> Self {
        measure_affinities(&mut documents);
        Self { segments: Vec::new(), fresh: Arc::new(documents) }
    }
}

impl CachedSegment {
    fn page_of(&self, term: Term) -> i64 {
        let pages = &self.info.pages;
        pages.start + page_of(term, (pages.end - pages.start) as usize) as i64
    }
}
