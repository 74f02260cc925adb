//! One column's cells, in memory and packed for the store.

use std::hash::{BuildHasher, RandomState};

use hashbrown::HashTable;

/// The value of a cell that is empty, or that holds something other than its column's kind.
pub(crate) const BLANK: i64 = i64::MIN;

const ROWS_IN_CHUNK: usize = 1 << 16;
const TEXT_BYTES_IN_CHUNK: usize = 1 << 20;
/// A chunk of values opens with its least value, the step between values, and the bytes that each takes.
const HEAD_BYTES: usize = 17;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Cells {
    /// For each row a number, a time, a text's place in `texts`, or [`BLANK`].
    pub values: Vec<i64>,
    /// In a column of numbers or dates, the cells that hold something else, each as its row, a space and its text.
    pub texts: Dictionary,
}

/// Texts of one line each, in one allocation.
#[derive(Debug, Clone, Default)]
pub(crate) struct Dictionary {
    /// Each text, followed by a line break.
    lines: String,
    /// Where each text's line break stands.
    ends: Vec<u32>,
    /// The hash and the place of each text that came through `intern`.
    places: HashTable<(u32, u32)>,
    hasher: RandomState,
}

/// A column's cells as chunks of bytes.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Packed {
    pub values: Vec<Vec<u8>>,
    pub texts: Vec<Vec<u8>>,
}

impl Cells {
    pub(crate) fn of(values: Vec<i64>) -> Self {
        Self { values, texts: Dictionary::default() }
    }

    /// Adds a cell that is not of the column's kind.
    pub(crate) fn push_odd(&mut self, text: &str) {
        self.texts.push(&format!("{} {text}", self.values.len()));
        self.values.push(BLANK);
    }

    /// What a cell holds that is not of the column's kind.
    pub(crate) fn odd(&self, row: usize) -> Option<&str> {
        let (mut low, mut high) = (0, self.texts.len());
        while low < high {
            let middle = low.midpoint(high);
            let (place, text) = self.texts.get(middle).split_once(' ')?;
            match place.parse::<usize>().ok()?.cmp(&row) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(text),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }

    pub(crate) fn pack(&self) -> Packed {
        let texts = self.texts.lines.as_bytes().chunks(TEXT_BYTES_IN_CHUNK).map(<[u8]>::to_vec).collect();
        Packed { values: self.values.chunks(ROWS_IN_CHUNK).map(pack_values).collect(), texts }
    }
}

impl Packed {
    /// Nothing, if the bytes are not what `pack` wrote.
    pub(crate) fn unpack(mut self) -> Option<Cells> {
        let lines =
            String::from_utf8(if self.texts.len() == 1 { self.texts.remove(0) } else { self.texts.concat() }).ok()?;
        let ends = lines.match_indices('\n').map(|(end, _)| end as u32).collect();
        let mut values = Vec::with_capacity(if self.values.len() > 1 { self.values.len() * ROWS_IN_CHUNK } else { 0 });
        self.values.iter().try_for_each(|chunk| unpack_values(chunk, &mut values))?;
        Some(Cells { values, texts: Dictionary { lines, ends, ..Dictionary::default() } })
    }
}

impl Dictionary {
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn get(&self, place: usize) -> &str {
        text_at(&self.lines, &self.ends, place)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.lines.split_terminator('\n')
    }

    /// All the texts, a line each, for searching them at once.
    pub(crate) fn lines(&self) -> &str {
        &self.lines
    }

    /// The place of the text that holds this byte of `lines`, and the byte at which the next text starts. It is looked
    /// for from the place `from` on, so that a search from front to back walks the texts once.
    pub(crate) fn at_byte(&self, byte: usize, from: usize) -> Option<(usize, usize)> {
        let place = from + self.ends.get(from..)?.iter().position(|end| *end as usize >= byte)?;
        Some((place, self.ends[place] as usize + 1))
    }

    /// Adds a text that has no line break, and gives its place.
    pub(crate) fn push(&mut self, text: &str) -> u32 {
        self.lines.push_str(text);
        self.ends.push(self.lines.len() as u32);
        self.lines.push('\n');
        self.ends.len() as u32 - 1
    }

    /// The place of a text, which is added if it is new.
    pub(crate) fn intern(&mut self, text: &str) -> u32 {
        // The table reads both ends of a hash.
        let spread = |hash: u32| u64::from(hash) * 0x1_0000_0001;
        let hash = self.hasher.hash_one(text) as u32;
        let is_it = |(other, place): &(u32, u32)| *other == hash && self.get(*place as usize) == text;
        if let Some((_, place)) = self.places.find(spread(hash), is_it) {
            return *place;
        }
        let place = self.push(text);
        self.places.insert_unique(spread(hash), (hash, place), |(hash, _)| spread(*hash));
        place
    }

    /// Frees what only `intern` needs.
    pub(crate) fn seal(&mut self) {
        self.places = HashTable::new();
    }
}

impl PartialEq for Dictionary {
    fn eq(&self, other: &Self) -> bool {
        self.lines == other.lines
    }
}

fn text_at<'a>(lines: &'a str, ends: &[u32], place: usize) -> &'a str {
    &lines[place.checked_sub(1).map_or(0, |before| ends[before] as usize + 1)..ends[place] as usize]
}

/// Each value is written as its steps above the least, counted from 1, in as few bytes as the greatest needs.
fn pack_values(values: &[i64]) -> Vec<u8> {
    let filled = || values.iter().copied().filter(|value| *value != BLANK);
    let least = filled().min().unwrap_or(0);
    let step = filled().try_fold(0, |step, value| Some(divisor(value.abs_diff(least), step)).filter(|it| *it != 1));
    let step = step.unwrap_or(1).max(1);
    let steps = |value: i64| if value == BLANK { 0 } else { value.abs_diff(least) / step + 1 };
    let width = filled().max().map_or(1, |most| steps(most).ilog2() as usize / 8 + 1);
    let mut bytes = Vec::with_capacity(HEAD_BYTES + width * values.len());
    bytes.extend(least.to_le_bytes().into_iter().chain(step.to_le_bytes()).chain([width as u8]));
    values.iter().for_each(|value| bytes.extend_from_slice(&steps(*value).to_le_bytes()[..width]));
    bytes
}

fn unpack_values(chunk: &[u8], values: &mut Vec<i64>) -> Option<()> {
    let (least, rest) = chunk.split_first_chunk()?;
    let (step, rest) = rest.split_first_chunk()?;
    let (width, rest) = rest.split_first().filter(|(width, _)| (1..=8).contains(*width))?;
    let (least, step) = (i64::from_le_bytes(*least), u64::from_le_bytes(*step));
    // Eight bytes are read for each value and cut to its width, which needs no loop over them.
    let (padded, width) = ([rest, &[0; 8]].concat(), usize::from(*width));
    let mask = u64::MAX >> (64 - 8 * width);
    values.extend((0..rest.len() / width).map(|row| {
        match padded[row * width..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes) & mask) {
            0 => BLANK,
            steps => least.wrapping_add_unsigned((steps - 1).wrapping_mul(step)),
        }
    }));
    Some(())
}

/// The greatest common divisor.
fn divisor(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { divisor(other, one % other) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn packing_loses_nothing(
            values in prop::collection::vec(prop_oneof![Just(BLANK), any::<i64>(), -3..300_i64], 0..40),
            texts in prop::collection::vec("[a-bé語 ]{0,3}", 0..20),
        ) {
            let mut cells = Cells::of(values);
            let places: Vec<_> = texts.iter().map(|text| cells.texts.intern(text) as usize).collect();
            let unpacked = cells.pack().unpack().unwrap();
            prop_assert_eq!(&unpacked, &cells);
            prop_assert_eq!(Vec::from_iter(places.iter().map(|place| unpacked.texts.get(*place))), texts);
        }
    }

    #[test]
    fn a_year_of_days_takes_two_bytes_a_row() {
        let cells = Cells::of((0..100_000).map(|row| (20_000 + row % 365) * 86_400).collect());
        let packed = cells.pack();
        assert_eq!(packed.values.concat().len(), 200_000 + 2 * HEAD_BYTES);
        assert_eq!(packed.unpack(), Some(cells));
    }
}
