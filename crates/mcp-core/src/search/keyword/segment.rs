//! The inverted index of a run of documents, cut into pages so that a query reads only its own terms.
//!
//! A page holds the terms of one range of hashes, in order. Each is eight bytes of term, the length of its list, and
//! the list: for each document, the gap from the last one's place, with a count after it unless that is 1.

use super::entry::{Analysed, Entry, Term};

/// The size of an average page. With some to spare, it fits a page of either database.
const PAGE_BYTES: usize = 2_000;

#[derive(Debug, PartialEq, Eq)]
pub(in crate::search) struct Segment {
    pub(in crate::search) entries: Vec<Entry>,
    pub(in crate::search) pages: Vec<Vec<u8>>,
}

impl Segment {
    pub(in crate::search) fn of(documents: &[Analysed]) -> Self {
        let mut postings: Vec<(Term, u32, u8)> = Vec::new();
        for (place, document) in (0..).zip(documents) {
            postings.extend(document.terms.iter().map(|&(term, count)| (term, place, count)));
        }
        postings.sort_unstable();
        let mut bytes = Vec::new();
        for run in postings.chunk_by(|left, right| left.0 == right.0) {
            write_list(&mut bytes, run[0].0, run.iter().map(|&(_, place, count)| (place, count)));
        }
        Self::paged(documents.iter().map(|document| document.entry).collect(), &bytes)
    }

    /// One segment with the documents of all these, in order, and no gaps where some were removed.
    pub(in crate::search) fn merge(segments: Vec<Self>) -> Self {
        let (mut entries, mut bytes) = (Vec::new(), Vec::new());
        let mut sources = Vec::new();
        for segment in &segments {
            let mut places = Vec::with_capacity(segment.entries.len());
            for entry in &segment.entries {
                places.push(entries.len() as u32);
                entries.extend(Some(entry).filter(|entry| entry.is_live()));
            }
            sources.push((segment.pages.iter().flat_map(|page| lists(page)).peekable(), places));
        }
        let mut merged = Vec::new();
        while let Some(term) = sources.iter_mut().filter_map(|(lists, _)| Some(lists.peek()?.0)).min() {
            for (lists, places) in &mut sources {
                let list = lists.next_if(|(next, _)| *next == term).map_or(&[][..], |(_, list)| list);
                merged.extend(postings(list).filter_map(|(place, count)| Some((*places.get(place as usize)?, count))));
            }
            write_list(&mut bytes, term, merged.drain(..));
        }
        drop(sources);
        drop(segments);
        Self::paged(entries, &bytes)
    }

    /// Removes every trace of the documents that `is_removed` picks, and returns the numbers of the pages changed.
    pub(in crate::search) fn remove(&mut self, is_removed: impl Fn(i64) -> bool) -> Vec<usize> {
        self.entries.iter_mut().filter(|entry| is_removed(entry.id)).for_each(|entry| *entry = Entry::REMOVED);
        let is_live = |&(place, _): &(u32, u8)| self.entries.get(place as usize).is_some_and(Entry::is_live);
        let mut changed = Vec::new();
        for (number, page) in self.pages.iter_mut().enumerate() {
            if lists(page).flat_map(|(_, list)| postings(list)).all(|posting| is_live(&posting)) {
                continue;
            }
            let mut kept = Vec::new();
            lists(page).for_each(|(term, list)| write_list(&mut kept, term, postings(list).filter(is_live)));
            *page = kept;
            changed.push(number);
        }
        changed
    }

    pub(in crate::search) fn size_in_bytes(&self) -> usize {
        self.pages.iter().map(Vec::len).sum::<usize>() + self.entries.len() * Entry::SIZE
    }

    fn paged(entries: Vec<Entry>, bytes: &[u8]) -> Self {
        let page_count = bytes.len() / PAGE_BYTES + 1;
        let mut pages = vec![Vec::new(); page_count];
        for (term, list) in lists(bytes) {
            append_list(&mut pages[page_of(term, page_count)], term, list);
        }
        Self { entries, pages }
    }
}

/// Which of a segment's pages has `term`, if any has.
pub(in crate::search) fn page_of(term: Term, page_count: usize) -> usize {
    ((u128::from(term) * page_count as u128) >> 64) as usize
}

/// The place in its segment of each document that has `term`, and how often it has it.
pub(in crate::search) fn postings_in(page: &[u8], term: Term) -> impl Iterator<Item = (u32, u8)> {
    postings(lists(page).find(|(found, _)| *found == term).map_or(&[], |(_, list)| list))
}

/// How many of the newest segments to merge with a new one. Each is taken while it is not much larger than what
/// follows it, as in a binary counter: a search meets few segments, and a document is rewritten only a few times.
pub(in crate::search) fn segments_to_merge(sizes: &[usize], new_size: usize) -> usize {
    /// Bounds the time and memory that one write can spend on a merge or a removal.
    const LARGEST_BYTES: usize = 2 << 20;
    let mut total = new_size;
    let taken = sizes.iter().rev().take_while(|&&size| {
        let fits = 2 * size <= 3 * total && size + total <= LARGEST_BYTES;
        total += size;
        fits
    });
    taken.count()
}

fn lists(mut page: &[u8]) -> impl Iterator<Item = (Term, &[u8])> {
    std::iter::from_fn(move || {
        let (term, mut rest) = page.split_first_chunk()?;
        let length = read_number(&mut rest)?;
        let (list, rest) = rest.split_at_checked(length as usize)?;
        page = rest;
        Some((Term::from_le_bytes(*term), list))
    })
}

fn postings(mut list: &[u8]) -> impl Iterator<Item = (u32, u8)> {
    let mut place = 0_u32;
    std::iter::from_fn(move || {
        let gap_and_flag = read_number(&mut list)?;
        place = place.checked_add(gap_and_flag >> 1)?;
        Some((place, if gap_and_flag & 1 == 0 { 1 } else { *list.split_off_first()? }))
    })
}

fn write_list(bytes: &mut Vec<u8>, term: Term, postings: impl Iterator<Item = (u32, u8)>) {
    let (mut list, mut last) = (Vec::new(), 0);
    for (place, count) in postings {
        write_number(&mut list, (place - last) << 1 | u32::from(count > 1));
        list.extend(Some(count).filter(|&count| count > 1));
        last = place;
    }
    if !list.is_empty() {
        append_list(bytes, term, &list);
    }
}

fn append_list(bytes: &mut Vec<u8>, term: Term, list: &[u8]) {
    bytes.extend(term.to_le_bytes());
    write_number(bytes, list.len() as u32);
    bytes.extend_from_slice(list);
}

fn write_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn read_number(bytes: &mut &[u8]) -> Option<u32> {
    let mut number = 0;
    for shift in [0, 7, 14, 21, 28] {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::search::Document;

    fn analysed(texts: &[String]) -> Vec<Analysed> {
        (1..).zip(texts).map(|(id, text)| Analysed::of(&Document::new(id, text))).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 12, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default()
        })]

        #[test]
        fn every_term_of_every_document_is_on_its_page(texts in prop::collection::vec("[a-f ]{0,60}", 0..200)) {
            let documents = analysed(&texts);
            let segment = Segment::of(&documents);
            for (place, document) in (0..).zip(&documents) {
                assert_eq!(Analysed::decode(&document.encode()).as_ref(), Some(document));
                for &(term, count) in &document.terms {
                    let page = &segment.pages[page_of(term, segment.pages.len())];
                    assert!(postings_in(page, term).any(|posting| posting == (place, count)));
                }
            }
        }

        #[test]
        fn a_damaged_page_is_read_without_a_panic(at in 0..500_usize, bytes in prop::collection::vec(any::<u8>(), 1..9)) {
            let mut segment = Segment::of(&analysed(&Vec::from_iter((0..60).map(|number| format!("all n{number}")))));
            segment.pages[0].splice(at..at + 1, bytes);
            segment.remove(|id| id == 7);
            assert_eq!(Segment::merge(vec![segment]).entries.len(), 59);
        }

        #[test]
        fn removing_and_merging_leave_what_building_afresh_would(
            texts in prop::collection::vec("[a-f ]{0,60}", 1..200), cut in 1..200_usize, every in 1..5_i64,
        ) {
            let mut documents = analysed(&texts);
            let mut parts: Vec<_> = documents.chunks(cut).map(Segment::of).collect();
            for part in &mut parts {
                part.remove(|id| id % every == 0);
            }
            documents.retain(|document| document.entry.id % every != 0);
            assert_eq!(Segment::merge(parts), Segment::of(&documents));
        }
    }

    #[test]
    fn segments_stay_few_and_bounded() {
        let mut sizes = Vec::new();
        for _ in 0..1_000 {
            let kept = sizes.len() - segments_to_merge(&sizes, 15_000);
            let merged = sizes.drain(kept..).sum::<usize>() + 15_000;
            sizes.push(merged);
            assert!(merged <= 2 << 20 && sizes.len() <= 16, "{sizes:?}");
        }
    }
}
