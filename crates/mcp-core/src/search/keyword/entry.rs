//! A document as the index holds it: a few numbers, and how often each of its terms occurs.

use std::ops::Add;

use super::words::{WordKind, for_each_word};
use crate::search::Document;

/// A word's hash. Terms are of one size, spread evenly, and sort alike everywhere.
pub(in crate::search) type Term = u64;

/// FNV-1a with a final mix. Stores hold these values, so it can never change.
pub(in crate::search) fn hash(bytes: &[u8]) -> u64 {
    let hash = bytes
        .iter()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3));
    let hash = (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash ^ (hash >> 29)
}

/// What ranking needs to know of a document, besides its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::search) struct Entry {
    pub(in crate::search) id: i64,
    /// The number of its words, stop words aside.
    pub(in crate::search) length: u16,
    /// How much more it has in common with the documents just before it than with distant ones, in thousandths.
    pub(in crate::search) affinity: i16,
    /// Equal for the documents of one sequence; 0 for one that stands alone.
    pub(in crate::search) sequence: u32,
    /// A hash of its id, text and sequence, which tells one version of it from another. Only a removed one has 0.
    pub(in crate::search) stamp: u32,
}

impl Entry {
    /// What a removed document leaves in its segment, so that those after it keep their places.
    pub(in crate::search) const REMOVED: Self = Self { id: 0, length: 0, affinity: 0, sequence: 0, stamp: 0 };
    pub(in crate::search) const SIZE: usize = 20;

    pub(in crate::search) fn is_live(&self) -> bool {
        self.stamp != 0
    }

    pub(in crate::search) fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.id.to_le_bytes());
        bytes.extend(self.length.to_le_bytes());
        bytes.extend(self.affinity.to_le_bytes());
        bytes.extend(self.sequence.to_le_bytes());
        bytes.extend(self.stamp.to_le_bytes());
    }

    pub(in crate::search) fn decode(bytes: &[u8; Self::SIZE]) -> Self {
        fn field<const SIZE: usize>(bytes: &[u8], start: usize) -> [u8; SIZE] {
            std::array::from_fn(|at| bytes[start + at])
        }
        Self {
            id: i64::from_le_bytes(field(bytes, 0)),
            length: u16::from_le_bytes(field(bytes, 8)),
            affinity: i16::from_le_bytes(field(bytes, 10)),
            sequence: u32::from_le_bytes(field(bytes, 12)),
            stamp: u32::from_le_bytes(field(bytes, 16)),
        }
    }
}

/// Sums over the documents of a collection.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::search) struct Totals {
    pub(in crate::search) places: usize,
    pub(in crate::search) documents: usize,
    pub(in crate::search) words: u64,
    pub(in crate::search) in_sequences: usize,
    affinity: i64,
}

impl Totals {
    pub(in crate::search) fn of<'a>(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let of_one = |entry: &Entry| Self {
            places: 1,
            documents: entry.is_live().into(),
            words: entry.length.into(),
            in_sequences: (entry.sequence != 0).into(),
            affinity: entry.affinity.into(),
        };
        entries.map(of_one).fold(Self::default(), Add::add)
    }

    /// From 0, where order means nothing, to 1, where documents carry on from one another as in a conversation.
    pub(in crate::search) fn cohesion(self) -> f32 {
        /// Below this mean affinity, neighbours share no more than the bug reports of one week do.
        const LOOSE: f32 = 15.0;
        /// From this one on, the collection is taken to be a conversation.
        const CLOSE: f32 = 32.0;
        /// One document's affinity is mostly noise, of about this size. What that could explain is left out.
        const NOISE: f32 = 100.0;
        let count = self.in_sequences.max(1) as f32;
        ((self.affinity as f32 / count - NOISE / count.sqrt() - LOOSE) / (CLOSE - LOOSE)).clamp(0.0, 1.0)
    }
}

impl Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            places: self.places + other.places,
            documents: self.documents + other.documents,
            words: self.words + other.words,
            in_sequences: self.in_sequences + other.in_sequences,
            affinity: self.affinity + other.affinity,
        }
    }
}

/// A document with its terms, in order, and the count of each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::search) struct Analysed {
    pub(in crate::search) entry: Entry,
    pub(in crate::search) terms: Vec<(Term, u8)>,
}

impl Analysed {
    pub(in crate::search) fn of(document: &Document) -> Self {
        let (mut occurrences, mut length) = (Vec::new(), 0_u16);
        for_each_word(&document.text, |word, kind| {
            occurrences.push(hash(word.as_bytes()));
            length = length.saturating_add(u16::from(kind == WordKind::Plain));
        });
        occurrences.sort_unstable();
        let terms = occurrences.chunk_by(u64::eq).map(|run| (run[0], u8::try_from(run.len()).unwrap_or(u8::MAX)));
        let sequence = document.sequence.map_or(0, |sequence| (hash(&sequence.to_le_bytes()) as u32).max(1));
        let content = hash(document.text.as_bytes()) ^ hash(&document.id.to_le_bytes());
        let stamp = (content as u32 ^ sequence).max(1);
        let entry = Entry { id: document.id, length, affinity: 0, sequence, stamp };
        Self { entry, terms: terms.collect() }
    }

    pub(in crate::search) fn count_of(&self, term: Term) -> Option<u8> {
        self.terms.binary_search_by_key(&term, |&(term, _)| term).ok().map(|at| self.terms[at].1)
    }

    pub(in crate::search) fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(Entry::SIZE + 9 * self.terms.len());
        self.entry.encode(&mut bytes);
        for &(term, count) in &self.terms {
            bytes.extend(term.to_le_bytes());
            bytes.push(count);
        }
        bytes
    }

    pub(in crate::search) fn decode(bytes: &[u8]) -> Option<Self> {
        let (entry, terms) = bytes.split_first_chunk()?;
        let terms = terms.as_chunks::<9>().0.iter().map(|&[term @ .., count]| (Term::from_le_bytes(term), count));
        Some(Self { entry: Entry::decode(entry), terms: terms.collect() })
    }

    /// The share of their terms that two documents have in common.
    fn overlap(&self, other: &Self) -> f32 {
        let shared = self.terms.iter().filter(|(term, _)| other.count_of(*term).is_some()).count();
        shared as f32 / ((self.terms.len() * other.terms.len() + 1) as f32).sqrt()
    }
}

/// Sets each document's affinity. It is near 0 where order means nothing, and 30 to 60 in a conversation.
pub(in crate::search) fn measure_affinities(documents: &mut [Analysed]) {
    let count = documents.len();
    // With fewer, no document is distant from another.
    if count < 12 {
        return;
    }
    for place in 2..count {
        let document = &documents[place];
        if document.entry.sequence == 0 || document.entry.sequence != documents[place - 1].entry.sequence {
            continue;
        }
        // Compares with two near and two distant documents, so that in a dialogue each pair has both speakers.
        let pair_from =
            |first: usize| (first..first + 2).map(|at| document.overlap(&documents[at % count])).sum::<f32>();
        documents[place].entry.affinity = (500.0 * (pair_from(place - 2) - pair_from(place + count / 2))) as i16;
    }
}
