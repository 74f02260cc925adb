//! A collection's vectors, as they are stored and as they are scanned: a scale, and a byte for each dimension.

use std::io;

use cabinet_bert::{dot_products, to_integers};

use crate::search::keyword::entry::Entry;

/// The stored form of one document's vectors.
pub(super) fn encode(vectors: &[Vec<f32>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for vector in vectors {
        let (integers, scale) = to_integers(vector, 127.0);
        bytes.extend(scale.to_le_bytes());
        bytes.extend(integers.iter().map(|integer| integer.cast_unsigned()));
    }
    bytes
}

/// The vectors of one collection that have been read so far.
#[derive(Default)]
pub(super) struct Vectors {
    /// The number of the last batch read.
    pub(super) batch: i64,
    rows: Vec<i8>,
    scales: Vec<f32>,
    owners: Vec<Owner>,
    is_sorted: bool,
}

struct Owner {
    id: i64,
    stamp: u32,
    rows: std::ops::Range<u32>,
}

impl Vectors {
    pub(super) fn push(&mut self, id: i64, stamp: u32, stored: &[u8], width: usize) {
        let start = self.scales.len() as u32;
        for (scale, row) in stored.chunks_exact(size_of::<f32>() + width).filter_map(<[u8]>::split_first_chunk) {
            self.scales.push(f32::from_le_bytes(*scale));
            self.rows.extend(row.iter().map(|byte| byte.cast_signed()));
        }
        self.is_sorted &= self.owners.last().is_none_or(|last| last.id < id);
        self.owners.push(Owner { id, stamp, rows: start..self.scales.len() as u32 });
    }

    pub(super) fn documents(&self) -> usize {
        self.owners.len()
    }

    /// For each entry, the cosine of `query` and its closest window; NaN if it has no vectors.
    pub(super) fn cosines<'a>(
        &mut self,
        query: &[f32],
        entries: impl Iterator<Item = &'a Entry>,
    ) -> io::Result<Vec<f32>> {
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.owners.sort_by_key(|owner| (owner.id, owner.stamp));
        }
        let (products, query_scale) = dot_products(query, &self.rows)?;
        let mut next = 0;
        let cosine_of = |entry: &Entry| {
            let key = |owner: &Owner| (owner.id, owner.stamp);
            // Entries are nearly always in the order of their ids, which spares the search.
            let found = match self.owners.get(next) {
                Some(owner) if key(owner) == (entry.id, entry.stamp) => Ok(next),
                _ => self.owners.binary_search_by_key(&(entry.id, entry.stamp), key),
            };
            let Ok(found) = found else { return f32::NAN };
            next = found + 1;
            let rows = self.owners[found].rows.clone().map(|row| row as usize);
            query_scale * rows.map(|row| products[row] as f32 * self.scales[row]).fold(0.0, f32::max)
        };
        Ok(entries.map(cosine_of).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_scores_by_its_closest_window_and_only_in_its_current_version() {
        let mut vectors = Vectors::default();
        vectors.push(2, 1, &encode(&[vec![0.0, 1.0, 0.0], vec![0.6, 0.0, -0.8]]), 3);
        vectors.push(1, 1, &encode(&[vec![1.0, 0.0, 0.0]]), 3);
        let entries = [(1, 1), (2, 1), (1, 9), (3, 1)].map(|(id, stamp)| Entry { id, stamp, ..Entry::REMOVED });
        let cosines = vectors.cosines(&[0.8, 0.0, -0.6], entries.iter()).unwrap();
        assert!((cosines[0] - 0.8).abs() < 0.02 && (cosines[1] - 0.96).abs() < 0.02, "{cosines:?}");
        assert!(cosines[2].is_nan() && cosines[3].is_nan());
    }
}
