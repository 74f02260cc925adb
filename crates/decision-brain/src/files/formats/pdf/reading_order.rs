//! Cuts a page into the regions that are read one after the other, such as its columns.

use std::collections::BTreeMap;

use super::line::{Line, Phrase};

const MAX_CUTS_IN_DEPTH: usize = 6;
/// How many of the edges at which phrases start are tried as the edge of a column.
const MAX_EDGES_TRIED: usize = 8;

/// Each region's lines, from the top.
pub(super) fn regions(mut phrases: Vec<Phrase>) -> Vec<Vec<Line>> {
    phrases.sort_by(|a, b| a.turn.cmp(&b.turn).then(b.y.total_cmp(&a.y)));
    let mut regions = Vec::new();
    for phrases in phrases.chunk_by(|a, b| a.turn == b.turn) {
        cut(phrases.iter().collect(), 0, &mut regions);
    }
    regions
}

/// The phrases come from the top.
fn cut(phrases: Vec<&Phrase>, depth: usize, regions: &mut Vec<Vec<Line>>) {
    for gutter in gutters(&phrases).into_iter().take(if depth < MAX_CUTS_IN_DEPTH { MAX_EDGES_TRIED } else { 0 }) {
        let mut start = 0;
        for band in phrases.split(|phrase| phrase.reach.holds(gutter)) {
            if are_columns(band, gutter) {
                let (left, right): (Vec<&Phrase>, _) = band.iter().partition(|phrase| phrase.reach.left < gutter);
                let parts = [phrases[..start].to_vec(), left, right, phrases[start + band.len()..].to_vec()];
                parts.into_iter().filter(|part| !part.is_empty()).for_each(|part| cut(part, depth + 1, regions));
                return;
            }
            start += band.len() + 1;
        }
    }
    regions.push(Line::all_of(phrases.into_iter().cloned().collect()));
}

/// Just left of where several phrases of words start, the commonest first.
fn gutters(phrases: &[&Phrase]) -> Vec<f32> {
    let mut edges: BTreeMap<i64, (usize, f32)> = BTreeMap::new();
    for left in phrases.iter().filter(|phrase| !phrase.is_figure()).map(|phrase| phrase.reach.left) {
        let (count, least) = edges.entry((left / 3.0).round() as i64).or_insert((0, left));
        (*count, *least) = (*count + 1, least.min(left));
    }
    let mut edges: Vec<_> = edges.into_values().filter(|(count, _)| *count >= 3).collect();
    edges.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
    edges.into_iter().map(|(_, left)| left - 2.0).collect()
}

/// A table has gutters too, but it is drawn row by row, and its rows go on with figures.
fn are_columns(band: &[&Phrase], gutter: f32) -> bool {
    let [left, right] =
        [true, false].map(|is_left| Side::of(band.iter().filter(|it| (it.reach.left < gutter) == is_left)));
    if !left.starts_with_words() || !right.starts_with_words() {
        return false;
    }
    let mut drawn: Vec<_> = band.iter().map(|phrase| (phrase.order, phrase.reach.left < gutter)).collect();
    drawn.sort_unstable();
    let changes_of_side = drawn.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    changes_of_side <= 3 && left.prose.max(right.prose) >= 3 || left.is_prose() && right.is_prose()
}

/// Counts of the lines on one side of a gutter.
#[derive(Default)]
struct Side {
    lines: usize,
    labelled: usize,
    prose: usize,
}

impl Side {
    fn of<'a>(phrases: impl Iterator<Item = &'a &'a Phrase>) -> Self {
        let (phrases, mut side): (Vec<&Phrase>, _) = (phrases.copied().collect(), Self::default());
        for line in phrases.chunk_by(|above, below| above.y - below.y < above.size * 0.35) {
            let first = line.iter().min_by(|a, b| a.reach.left.total_cmp(&b.reach.left));
            side.lines += 1;
            side.labelled += usize::from(first.is_some_and(|first| !first.is_figure()));
            side.prose += usize::from(line.len() == 1 && line[0].words.split(' ').nth(4).is_some());
        }
        side
    }

    fn starts_with_words(&self) -> bool {
        self.lines >= 3 && self.labelled * 5 >= self.lines * 4
    }

    fn is_prose(&self) -> bool {
        self.prose >= 8 && self.prose * 4 >= self.lines * 3
    }
}
