//! Makes one heading for each column from a header of several lines, whose phrases may span columns.

use std::ops::Range;

use super::grid::nearest;
use super::line::{Line, Phrase, Reach, join_lines};

/// The notes on all the columns, and each column's heading.
pub(super) fn of(lines: &[Line], columns: &[Reach]) -> (Vec<String>, Vec<String>) {
    let mut header = Header { columns, headings: vec![String::new(); columns.len()], placed: Vec::new() };
    let mut notes = Vec::new();
    for (index, line) in lines.iter().enumerate().rev() {
        match &line.phrases[..] {
            [note] if note.is_unit_note() && (index == 0 || !header.is_unit_of_one_column(note)) => {
                notes.insert(0, note.words.clone())
            }
            phrases => header.add_above(phrases),
        }
    }
    (notes, header.headings)
}

/// A header, as it is built from its lowest line up.
struct Header<'a> {
    columns: &'a [Reach],
    headings: Vec<String>,
    /// The phrases so far, each with its columns.
    placed: Vec<(&'a Phrase, Range<usize>)>,
}

impl<'a> Header<'a> {
    /// Whether it is flush with the first or the last of several columns, where a note on them all would be centred.
    fn is_unit_of_one_column(&self, note: &Phrase) -> bool {
        let met: Vec<_> = (0..self.columns.len()).filter(|at| self.columns[*at].overlap(note.reach) > 0.0).collect();
        self.columns.len() > 2 && matches!(met[..], [only] if only == 1 || only + 1 == self.columns.len())
    }

    fn add_above(&mut self, phrases: &'a [Phrase]) {
        let is_corner = |phrase: &Phrase| {
            self.columns.get(1).is_none_or(|values| {
                phrase.reach.left < self.columns[0].right && phrase.reach.right < values.left + phrase.size
            })
        };
        let (corner, others) = phrases.split_at(phrases.iter().take_while(|phrase| is_corner(phrase)).count());
        let mut spans: Vec<_> = corner.iter().map(|phrase| (phrase, 0..1)).collect();
        spans.extend(others.iter().enumerate().map(|(index, phrase)| (phrase, self.span_of(others, index))));
        for (phrase, span) in spans.iter().rev() {
            for heading in &mut self.headings[span.clone()] {
                *heading = join_lines(&phrase.words, heading);
            }
        }
        self.placed.extend(spans);
    }

    /// The columns that one of a line's phrases heads. There are at least two columns, and the first has the labels.
    fn span_of(&self, line: &[Phrase], index: usize) -> Range<usize> {
        if line.len() == self.columns.len() - 1 {
            return index + 1..index + 2;
        }
        let phrase = &line[index];
        let met = self.columns_where(|column| column.overlap(phrase.reach) > 0.0).unwrap_or_else(|| {
            let column = nearest(self.columns, phrase).max(1);
            column..column + 1
        });
        (self.by_rule(line, phrase))
            .or_else(|| self.by_repeats(line.len(), index, &met))
            .or_else(|| self.by_phrase_below(line, phrase))
            .or_else(|| self.by_centre(line, index, &met))
            .unwrap_or(met)
    }

    fn columns_where(&self, is_in: impl Fn(Reach) -> bool) -> Option<Range<usize>> {
        let mut inside = (1..self.columns.len()).filter(|at| is_in(self.columns[*at]));
        let first = inside.next()?;
        Some(first..inside.next_back().unwrap_or(first) + 1)
    }

    /// The columns along the rule that is drawn under this phrase alone.
    fn by_rule(&self, line: &[Phrase], phrase: &Phrase) -> Option<Range<usize>> {
        let rule = phrase.underline.filter(|rule| rule.width() > phrase.reach.width() + phrase.size * 0.5)?;
        let is_shared = line.iter().filter(|other| rule.holds(other.reach.middle())).count() > 1;
        let ends_header = self.placed.is_empty() && rule.left < self.columns[0].right;
        self.columns_where(|column| rule.holds(column.middle())).filter(|_| !is_shared && !ends_header)
    }

    /// An equal share of the columns, where the headings below come round once for each phrase.
    fn by_repeats(&self, phrases: usize, index: usize, met: &Range<usize>) -> Option<Range<usize>> {
        let below = &self.headings[1..];
        let share = below.len() / phrases;
        let span = 1 + index * share..1 + (index + 1) * share;
        let repeats = phrases > 1
            && share > 1
            && below.len().is_multiple_of(phrases)
            && below.iter().enumerate().all(|(at, heading)| !heading.is_empty() && *heading == below[at % share]);
        (repeats && span.start <= met.start && met.end <= span.end).then_some(span)
    }

    /// The columns of the phrase that this one is the line above. A lone period is centred on more than its middle column.
    fn by_phrase_below(&self, line: &[Phrase], phrase: &Phrase) -> Option<Range<usize>> {
        let (_, span) = self.placed.iter().rev().find(|(below, span)| {
            span.start > 0
                && below.reach.overlap(phrase.reach) > 0.0
                && below.is_aligned_with(phrase, phrase.size * 0.4)
        })?;
        (line.len() > 1 || span.len() > 1 || !phrase.names_period()).then(|| span.clone())
    }

    /// The most columns on which the phrase is centred, short of those that are nearer to its neighbours.
    fn by_centre(&self, line: &[Phrase], index: usize, met: &Range<usize>) -> Option<Range<usize>> {
        let (columns, phrase) = (self.columns, &line[index]);
        if met.len() == 1 && self.headings[met.start].is_empty() && columns[met.start].overlap(phrase.reach) > 0.0 {
            return None;
        }
        let middle = phrase.reach.middle();
        let halfway =
            |other: Option<&Phrase>, end: f32| other.map_or(end, |other| other.reach.middle().midpoint(middle));
        let own = Reach {
            left: halfway(line.get(index.wrapping_sub(1)), f32::MIN),
            right: halfway(line.get(index + 1), f32::MAX),
        };
        let own = self.columns_where(|column| own.holds(column.middle()))?;
        let pitch = (columns[columns.len() - 1].right - columns[1].right) / (columns.len() - 2).max(1) as f32;
        let spans = (own.start..=met.start).flat_map(|start| (met.end..=own.end).map(move |end| start..end));
        let offset = |span: &Range<usize>| (columns[span.start].with(columns[span.end - 1]).middle() - middle).abs();
        let centred = spans.filter(|span| offset(span) < pitch * 0.4).max_by_key(Range::len);
        // "Year ended" that is flush with one of the years is still said of them all.
        let is_lone_period =
            line.len() == 1 && phrase.names_period() && centred.as_ref().is_none_or(|span| span.len() == 1);
        let dated = self.placed.iter().filter(|(below, span)| is_lone_period && span.start > 0 && below.names_period());
        let dated = dated.map(|(_, span)| span.clone()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        dated.filter(|span| span.contains(&met.start)).or(centred)
    }
}
