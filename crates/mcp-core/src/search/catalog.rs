//! What a process remembers of a collection between searches: an entry for each document, and the fresh documents'
//! terms. Each search checks it against the store with one query, and reads only what has changed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::entry::{Analysed, Entry, Term, measure_affinities};
use super::scoring::{Matches, Sought, Totals};
use super::segment::{page_of, postings_in};
use super::tables::{self, Heading};
use crate::Result;
use crate::store::{Connection, Store};

/// The latest catalog of each collection that has been searched.
#[derive(Default)]
pub(super) struct Catalogs(Mutex<HashMap<String, Catalog>>);

/// A collection at one moment. A document's place is its position among [`Catalog::entries`].
#[derive(Clone, Default)]
pub(super) struct Catalog {
    segments: Vec<Arc<Listed>>,
    fresh: Arc<Vec<Analysed>>,
}

struct Listed {
    heading: Heading,
    entries: Vec<Entry>,
    totals: Totals,
}

impl Catalogs {
    /// The collection as it is now, and how its documents match `sought`.
    pub(super) async fn matches(
        &self,
        store: &Store,
        collection: &str,
        sought: &[Sought],
    ) -> Result<(Catalog, Matches)> {
        let mut connection = store.snapshot().await?;
        let last = self.latest().get(collection).cloned().unwrap_or_default();
        let catalog = last.refreshed(&mut connection, collection).await?;
        self.latest().insert(collection.to_owned(), catalog.clone());
        let on_pages =
            |word: &Sought| Vec::from_iter(catalog.segments.iter().map(|segment| segment.page_of(word.term)));
        let mut numbers: Vec<_> = sought.iter().flat_map(on_pages).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let pages = tables::pages(&mut connection, &numbers).await?;
        drop(connection);
        if pages.len() < numbers.len() {
            return Err(tables::damaged());
        }
        let matches = Matches::of(catalog.totals(), sought, |term, found| catalog.postings(term, &pages, found));
        Ok((catalog, matches))
    }

    fn latest(&self) -> MutexGuard<'_, HashMap<String, Catalog>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Catalog {
    /// Every document's entry, oldest first, with gaps where some were removed.
    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        let settled = self.segments.iter().flat_map(|segment| &segment.entries);
        settled.chain(self.fresh.iter().map(|document| &document.entry))
    }

    pub(super) fn totals(&self) -> Totals {
        let fresh = Totals::of(self.fresh.iter().map(|document| &document.entry));
        self.segments.iter().fold(fresh, |sum, segment| sum + segment.totals)
    }

    /// Adds the place, the count and the length of each document that has `term` to `found`.
    fn postings(&self, term: Term, pages: &HashMap<i64, Vec<u8>>, found: &mut Vec<(u32, u8, u16)>) {
        let mut start = 0;
        for segment in &self.segments {
            let postings = postings_in(&pages[&segment.page_of(term)], term);
            let entry_at = |place: u32| segment.entries.get(place as usize);
            found.extend(
                postings.filter_map(|(place, count)| entry_at(place).map(|entry| (start + place, count, entry.length))),
            );
            start += segment.entries.len() as u32;
        }
        let fresh = (start..).zip(self.fresh.iter());
        found.extend(
            fresh.filter_map(|(place, document)| Some((place, document.count_of(term)?, document.entry.length))),
        );
    }

    async fn refreshed(self, connection: &mut Connection, collection: &str) -> Result<Self> {
        let (headings, fresh_stamps) = tables::outline(connection, collection).await?;
        let mut segments = Vec::with_capacity(headings.len());
        for heading in headings {
            segments.push(match self.segments.iter().find(|known| known.heading == heading) {
                Some(known) => known.clone(),
                None => {
                    let entries = tables::entries(connection, &heading).await?;
                    Arc::new(Listed { heading, totals: Totals::of(entries.iter()), entries })
                }
            });
        }
        let is_whole =
            |fresh: &[Analysed]| fresh_stamps == fresh.iter().map(|known| i64::from(known.entry.stamp)).sum::<i64>();
        if is_whole(&self.fresh) {
            return Ok(Self { segments, fresh: self.fresh });
        }
        // Most often documents have only been added, and with higher ids.
        let next_id = self.fresh.last().map_or(i64::MIN, |last| last.entry.id.saturating_add(1));
        let mut fresh = self.fresh.to_vec();
        fresh.extend(tables::fresh(connection, collection, next_id).await?);
        if !is_whole(&fresh) {
            fresh = tables::fresh(connection, collection, i64::MIN).await?;
        }
        // Beside a segment they are too few to change the collection's mean, and measuring them would slow each write.
        fresh.iter_mut().for_each(|document| document.entry.affinity = 0);
        if segments.is_empty() {
            measure_affinities(&mut fresh);
        }
        Ok(Self { segments, fresh: Arc::new(fresh) })
    }

    #[cfg(test)]
    pub(super) fn in_memory(mut documents: Vec<Analysed>, sought: &[Sought]) -> (Self, Matches) {
        measure_affinities(&mut documents);
        let catalog = Self { segments: Vec::new(), fresh: Arc::new(documents) };
        let matches =
            Matches::of(catalog.totals(), sought, |term, found| catalog.postings(term, &HashMap::new(), found));
        (catalog, matches)
    }
}

impl Listed {
    fn page_of(&self, term: Term) -> i64 {
        let pages = &self.heading.pages;
        pages.start + page_of(term, (pages.end - pages.start) as usize) as i64
    }
}
