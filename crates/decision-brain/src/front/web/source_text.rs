//! Lays a source's text out for reading: its tables as tables, its headings in bold, and one quote highlighted.
//!
//! All else stays as it was written, so that the reader sees the very words that were quoted.

use std::ops::Range;

use crate::text::snippet::without_hashes;

/// Some text as three pieces: before the highlight, inside it, and after it.
pub(super) type Marked<'a> = [&'a str; 3];

#[derive(Debug, PartialEq)]
pub(super) enum DisplayBlock<'a> {
    Heading(Marked<'a>),
    Text(Marked<'a>),
    /// Rows of cells.
    Table(Vec<Vec<Marked<'a>>>),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Heading,
    Text,
    Row,
}

/// `highlights` are in bytes of `text`, in order. Those in one cell or one block are joined.
pub(super) fn blocks<'a>(text: &'a str, highlights: &[Range<usize>]) -> Vec<DisplayBlock<'a>> {
    let marked = |place: Range<usize>| {
        let inside = highlights.iter().filter(|it| it.start < place.end && place.start < it.end);
        let edges = inside.map(|it| [it.start, it.end]).reduce(|[start, _], [_, end]| [start, end]);
        let [start, end] = edges.unwrap_or([place.end; 2]).map(|edge| edge.clamp(place.start, place.end));
        [&text[place.start..start], &text[start..end], &text[end..place.end]]
    };
    let lines: Vec<_> = places(text, 0..text.len(), |line| line.ends_with('\n')).collect();
    let block = |lines: &[Range<usize>]| {
        let whole = trimmed(text, lines[0].start..lines[lines.len() - 1].end);
        let is_rule = |line: &&Range<usize>| text[(*line).clone()].chars().all(|letter| "|-: \r\n".contains(letter));
        let cells = |line: &Range<usize>| {
            let line = trimmed(text, line.clone());
            let cells = places(text, line.start + 1..line.end, ends_cell);
            cells
                .map(|cell| trimmed(text, cell.start..cell.end - usize::from(ends_cell(&text[cell]))))
                .map(marked)
                .collect()
        };
        match kind_of(&text[lines[0].clone()]) {
            _ if whole.is_empty() => None,
            Kind::Heading => {
                Some(DisplayBlock::Heading(marked(whole.end - without_hashes(&text[whole.clone()]).len()..whole.end)))
            }
            Kind::Text => Some(DisplayBlock::Text(marked(whole))),
            Kind::Row => Some(DisplayBlock::Table(lines.iter().filter(|line| !is_rule(line)).map(cells).collect())),
        }
    };
    let is_one_block = |above: &Range<usize>, below: &Range<usize>| {
        let kind = kind_of(&text[above.clone()]);
        kind != Kind::Heading && kind == kind_of(&text[below.clone()])
    };
    lines.chunk_by(is_one_block).filter_map(block).collect()
}

fn kind_of(line: &str) -> Kind {
    match line.trim_start_matches('#') {
        rest if rest.len() < line.len() && rest.starts_with(' ') => Kind::Heading,
        _ if line.starts_with('|') => Kind::Row,
        _ => Kind::Text,
    }
}

fn ends_cell(text: &str) -> bool {
    text.ends_with('|') && !text.ends_with("\\|")
}

/// Cuts `text[range]` after each piece that `is_whole`.
fn places(text: &str, range: Range<usize>, is_whole: fn(&str) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    text[range.clone()].char_indices().filter_map(move |(offset, letter)| {
        let end = range.start + offset + letter.len_utf8();
        (end == range.end || is_whole(&text[start..end])).then(|| std::mem::replace(&mut start, end)..end)
    })
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_start().len();
    start..start + text[range].trim().len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_highlight_runs_across_cells_and_blocks() {
        let text = "# Café\n\n| A | B\\|C |\n| --- | --- |\n| Cash | $5 |\n\n#1 so far";
        let highlight = text.find("sh |").unwrap()..text.find(" so").unwrap();
        let table = vec![vec![["A", "", ""], ["B\\|C", "", ""]], vec![["Ca", "sh", ""], ["", "$5", ""]]];
        let expected = [
            DisplayBlock::Heading(["Café", "", ""]),
            DisplayBlock::Table(table),
            DisplayBlock::Text(["", "#1", " so far"]),
        ];
        assert_eq!(blocks(text, &[highlight]), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_word_is_lost(text in "[aé|\\\\# \n-]{0,60}", start in 0..60_usize, length in 0..60_usize) {
            let highlight = text.floor_char_boundary(start)..text.floor_char_boundary(start + length);
            let letters = |text: &str| text.matches(['a', 'é']).count();
            prop_assert_eq!(blocks(&text, &[highlight]).iter().map(|block| match block {
                DisplayBlock::Heading(pieces) | DisplayBlock::Text(pieces) => letters(&pieces.concat()),
                DisplayBlock::Table(rows) => letters(&rows.concat().concat().concat()),
            }).sum::<usize>(), letters(&text));
        }
    }
}
