//! Cuts a passage into the excerpts that could be quoted from it: sentences, lists, rows and headings that state
//! something. Each keeps what it needs to be understood. It knows nothing of the question.

use std::ops::Range;

use super::outline::{Excerpt, Form, Outline, as_list, on_one_line};
use crate::text::language::{Sentence, patterns, sentences};
use crate::text::layout::{Block, BlockKind, Layout, Table};

/// A list is quoted up to the last item that ends within so many bytes.
const MAX_LIST_BYTES: usize = 1_800;
/// A sentence is quoted with those that it leans on, as far as they fit in this.
const MAX_LEANING_BYTES: usize = 520;
/// A line up to this long with no full stop, such as a bare figure, means nothing without the heading above it.
const MAX_FRAGMENT_BYTES: usize = 60;
/// How far outside the passage a sentence's neighbours are looked for.
const MARGIN_BYTES: usize = 500;
const MAX_SPEAKER_BYTES: usize = 40;
/// A heading with fewer words, and no number, only names a topic.
const STATING_HEADING_WORDS: usize = 6;

patterns! {
    LEANING = "<start> (and|but|however|sadly|unfortunately|fortunately|yet|so|still)? (,)?
            (this|that|these|those|it|its|they|their|he|she|his|her|such|both)
        | <start> (as a result|therefore|consequently|instead|however|but|sadly|unfortunately|of (the|these|those|them|which))
        | <start> the (increase|increases|decrease|decreases|decline|change|drop|rise|reason|remainder|rest|latter|former)
            (was|were|is|are|came|reflect*|result*|primarily|mainly)";
    SELF_CONTAINED = "<start> this (year|quarter|month|week|morning|time|meeting|post|page|section|note|document|table)";
}

impl Outline {
    /// The outline of `text[passage]`. The rest of `text` is what stands around it in its source.
    pub(super) fn of(text: &str, layout: &Layout, passage: Range<usize>) -> Self {
        let mut cutter =
            Cutter { text, layout, passage, headings: Vec::new(), openings: Vec::new(), outline: Self::default() };
        (0..layout.blocks.len()).for_each(|place| cutter.read(place));
        let labels = layout.blocks.iter().filter_map(|block| speaker(layout, block));
        let mut speakers: Vec<_> = labels.collect();
        let turns = speakers.len();
        speakers.sort_unstable();
        speakers.dedup();
        let has_sections = layout.blocks.iter().any(|block| matches!(block.kind, BlockKind::Heading { level: 2..=6 }));
        let is_transcript = !has_sections && 3 * turns >= 2 * layout.blocks.len() && speakers.len() < turns;
        Self { is_transcript, ..cutter.outline }
    }
}

struct Cutter<'a> {
    text: &'a str,
    layout: &'a Layout,
    passage: Range<usize>,
    /// The headings above, with their levels.
    headings: Vec<(usize, String)>,
    /// The lists that are open, the innermost last.
    openings: Vec<Opening>,
    outline: Outline,
}

struct Opening {
    start: usize,
    /// One past its last block.
    end: usize,
    /// Empty for a heading, which is in the context anyway.
    words: String,
}

impl Cutter<'_> {
    fn read(&mut self, place: usize) {
        let layout = self.layout;
        let block = &layout.blocks[place];
        self.openings.retain(|opening| place < opening.end);
        if let BlockKind::Heading { level } = block.kind {
            self.headings.retain(|(above, _)| *above < level);
        }
        let is_near =
            block.range.end + MARGIN_BYTES > self.passage.start && block.range.start < self.passage.end + MARGIN_BYTES;
        if overlap(&block.range, &self.passage) {
            self.add_to_gist(block);
        }
        match &block.kind {
            BlockKind::Field { .. } => {}
            BlockKind::Heading { level } => self.heading(place, *level),
            BlockKind::Table(table) if is_near => self.rows(table),
            BlockKind::Table(_) => {}
            BlockKind::Prose(_) if is_near || self.list_after(place).is_some() => self.prose(place),
            BlockKind::Prose(_) => {}
        }
    }

    fn heading(&mut self, place: usize, level: usize) {
        let range = self.layout.blocks[place].range.clone();
        let words = self.plain(range.clone());
        let states = || {
            let length = words.split(' ').count();
            length >= STATING_HEADING_WORDS || length > 3 && !Sentence::of(&words).amounts.is_empty()
        };
        if let Some(end) = self.list_after(place).filter(|_| level > 0) {
            self.list(range, place, end, String::new());
            self.outline.excerpts.last_mut().into_iter().for_each(|list| list.heading.clone_from(&words));
        } else if level > 1 && states() && !words.ends_with('?') {
            self.push(Form::Heading, range, words.clone());
        }
        if level > 1 {
            self.headings.push((level, words));
        }
    }

    fn prose(&mut self, place: usize) {
        let layout = self.layout;
        let block = &layout.blocks[place];
        let label = speaker(layout, block).map(on_one_line).unwrap_or_default();
        let mut found = sentences(&layout.plain, block.range.clone()).peekable();
        let mut is_first = true;
        while let Some(sentence) = found.next() {
            let range = sentence.bytes(sentence.all());
            let words = self.plain(range.clone());
            if let Some(end) = self.list_after(place).filter(|_| found.peek().is_none()) {
                self.list(range, place, end, words);
            } else if words.contains(char::is_alphanumeric) {
                let before = self.outline.excerpts.last().cloned();
                let mut excerpt =
                    self.excerpt(if sentence.is_question() { Form::Question } else { Form::Sentence }, range, words);
                excerpt.label.clone_from(&label);
                if !is_first && !label.is_empty() {
                    excerpt.context += &format!("{label}: ");
                }
                excerpt.context += &self.footnoted(block).unwrap_or_default();
                if let Some(before) = before.filter(|before| matches!(before.form, Form::Sentence | Form::Question)) {
                    self.join(&mut excerpt, &before, &sentence, (place, is_first));
                }
                if is_first && found.peek().is_none() {
                    self.complete_fragment(&mut excerpt, place);
                }
                self.outline.excerpts.push(excerpt);
            }
            is_first = false;
        }
    }

    /// Notes how a sentence stands to the one before, and takes that in if it cannot be understood alone.
    fn join(&self, excerpt: &mut Excerpt, before: &Excerpt, sentence: &Sentence, (place, is_first): (usize, bool)) {
        let Some(between) = self.layout.plain.get(before.bytes.end..excerpt.start) else { return };
        let block = &self.layout.blocks[place];
        let is_next = !between.contains(char::is_alphabetic);
        let is_next_line = is_next && between.matches('\n').count() < 2 && !is_item(block) && excerpt.label.is_empty();
        excerpt.follows = !is_first || is_next_line;
        let points_back =
            LEANING.match_at(&sentence.tokens, 0).is_some() && SELF_CONTAINED.match_at(&sentence.tokens, 0).is_none();
        if excerpt.follows && points_back || is_next && before.form == Form::Question {
            let fitting = [before.bytes.start, before.start]
                .into_iter()
                .find(|start| excerpt.bytes.end - start <= MAX_LEANING_BYTES);
            match fitting {
                Some(start) => {
                    excerpt.bytes.start = start;
                    excerpt.text = self.plain(excerpt.bytes.clone());
                }
                None => excerpt.context += &format!("{} ", before.text),
            }
        }
    }

    fn complete_fragment(&self, excerpt: &mut Excerpt, place: usize) {
        let above = place.checked_sub(1).map(|above| &self.layout.blocks[above]);
        let is_fragment = excerpt.text.len() <= MAX_FRAGMENT_BYTES && !excerpt.text.ends_with(['.', '!', '?']);
        if let Some(heading @ Block { kind: BlockKind::Heading { level: 2.. }, .. }) = above
            && is_fragment
            && excerpt.list.is_none()
        {
            excerpt.parts = vec![heading.range.clone(), excerpt.bytes.clone()];
            excerpt.bytes.start = heading.range.start;
            excerpt.text = as_list(excerpt.parts.iter().map(|part| self.plain(part.clone())));
            excerpt.context = self.context(1);
        }
    }

    /// One past the last block of the list that this block opens.
    fn list_after(&self, place: usize) -> Option<usize> {
        let (blocks, plain) = (&self.layout.blocks, &self.layout.plain);
        let opener = &blocks[place];
        let has_colon = plain[opener.range.clone()].ends_with(':');
        if !has_colon && !matches!(opener.kind, BlockKind::Heading { .. }) {
            return None;
        }
        let belongs = |block: &&Block| {
            // Lists that came out of a PDF have lost their marks.
            let goes_on = has_colon
                && plain[block.range.clone()]
                    .starts_with(|letter: char| letter.is_lowercase() || "•($".contains(letter));
            let is_deeper = self.indent(block) > self.indent(opener);
            matches!(block.kind, BlockKind::Prose(_)) && (is_deeper || !is_item(opener) && (is_item(block) || goes_on))
        };
        let length = blocks[place + 1..].iter().take_while(belongs).count();
        (length > 0).then_some(place + 1 + length)
    }

    fn list(&mut self, opening: Range<usize>, place: usize, end: usize, words: String) {
        let items = &self.layout.blocks[place + 1..end];
        let fitting = items.iter().take_while(|item| item.range.end - opening.start <= MAX_LIST_BYTES).count().max(1);
        let parts =
            Vec::from_iter([opening.clone()].into_iter().chain(items[..fitting].iter().map(|item| item.range.clone())));
        let text = as_list(parts.iter().map(|part| self.plain(part.clone())));
        let form = Form::List(self.plain(opening.clone()).trim_end_matches(':').len());
        let list = Excerpt { parts, ..self.excerpt(form, opening.start..items[fitting - 1].range.end, text) };
        self.outline.excerpts.push(list);
        self.openings.push(Opening { start: opening.start, end, words });
    }

    fn rows(&mut self, table: &Table) {
        let Some((header, rows)) = table.rows.split_first() else { return };
        let names: Vec<_> = header.cells.iter().map(|cell| self.plain(cell.clone())).collect();
        for row in rows {
            let mut cells = row.cells.iter().map(|cell| self.plain(cell.clone()));
            let label = cells.next().unwrap_or_default();
            let named = names.iter().skip(1).zip(cells).filter(|(_, cell)| cell.contains(char::is_alphanumeric));
            let named: Vec<_> =
                named.map(|(name, cell)| if name.is_empty() { cell } else { format!("{cell} ({name})") }).collect();
            if !named.is_empty() && overlap(&row.range, &self.passage) {
                self.push(Form::Row, row.range.clone(), format!("{label}: {}", named.join("; ")));
            }
        }
    }

    /// The label of the row that a footnote such as "(2) Includes…" belongs to.
    fn footnoted(&self, block: &Block) -> Option<String> {
        let words = &self.layout.plain[block.range.clone()];
        let mark = &words[..=words.find(')').filter(|length| (2..=3).contains(length) && words.starts_with('('))?];
        let (above, below) = self
            .layout
            .blocks
            .split_at(self.layout.blocks.partition_point(|other| other.range.end <= block.range.start));
        let tables = above
            .iter()
            .rev()
            .chain(below)
            .filter_map(|other| if let BlockKind::Table(table) = &other.kind { Some(table) } else { None });
        let mut labels = tables
            .flat_map(|table| &table.rows)
            .filter_map(|row| row.cells.first())
            .map(|cell| self.plain(cell.clone()));
        labels.find(|label| label.contains(mark)).map(|label| format!("{}: ", label.replace(mark, "").trim()))
    }

    fn add_to_gist(&mut self, block: &Block) {
        if self.outline.gist.is_empty() {
            self.outline.gist = self.context(0);
        }
        let words = match &block.kind {
            BlockKind::Field { .. } | BlockKind::Heading { level: 0 | 1 } => return,
            BlockKind::Table(table) => {
                let rows = table.rows.iter().filter(|row| overlap(&row.range, &self.passage));
                let cells = rows.flat_map(|row| &row.cells).map(|cell| self.plain(cell.clone()));
                cells.filter(|cell| cell.contains(char::is_alphabetic)).collect::<Vec<_>>().join("; ")
            }
            _ => self.plain(block.range.start.max(self.passage.start)..block.range.end.min(self.passage.end)),
        };
        let is_closed = words.ends_with(['.', '!', '?', ':']);
        let mark = if matches!(block.kind, BlockKind::Heading { .. }) { ": " } else { "; " };
        self.outline.gist.extend([&*words, if is_closed { " " } else { mark }]);
    }

    fn push(&mut self, form: Form, range: Range<usize>, text: String) {
        let excerpt = self.excerpt(form, range, text);
        self.outline.excerpts.push(excerpt);
    }

    fn excerpt(&self, form: Form, range: Range<usize>, text: String) -> Excerpt {
        Excerpt {
            form,
            is_in_passage: overlap(&range, &self.passage),
            start: range.start,
            bytes: range,
            text,
            context: self.context(0),
            label: String::new(),
            parts: Vec::new(),
            heading: self.headings.last().map(|(_, words)| words.clone()).unwrap_or_default(),
            follows: false,
            list: self.openings.last().map(|opening| opening.start),
        }
    }

    /// The nearest two headings but for the last `skipped`, and the opening of the list that is being read.
    fn context(&self, skipped: usize) -> String {
        let above = &self.headings[..self.headings.len().saturating_sub(skipped)];
        let headings = above[above.len().saturating_sub(2)..].iter().map(|(_, words)| words);
        let parts =
            headings.chain(self.openings.last().map(|opening| &opening.words)).filter(|words| !words.is_empty());
        parts.flat_map(|words| [words.trim_end_matches(':'), ": "]).collect()
    }

    fn indent(&self, block: &Block) -> usize {
        let line = self.text[..block.range.start].rsplit('\n').next().unwrap_or_default();
        line.len() - line.trim_start_matches([' ', '\t']).len()
    }

    fn plain(&self, range: Range<usize>) -> String {
        on_one_line(&self.layout.plain[range])
    }
}

fn speaker<'a>(layout: &'a Layout, block: &Block) -> Option<&'a str> {
    let BlockKind::Prose(prose) = &block.kind else { return None };
    prose.label.clone().filter(|label| label.len() <= MAX_SPEAKER_BYTES).map(|label| &layout.plain[label])
}

fn is_item(block: &Block) -> bool {
    matches!(&block.kind, BlockKind::Prose(prose) if prose.is_item)
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn outline(text: &str) -> Outline {
        Outline::of(text, &Layout::of(text, false), 0..text.len())
    }

    fn read(text: &str) -> Vec<String> {
        let quotable = outline(text).excerpts.into_iter().filter(|excerpt| excerpt.form != Form::Question);
        quotable.map(|excerpt| format!("[{}]{}", excerpt.context, excerpt.text)).collect()
    }

    #[test]
    fn each_excerpt_keeps_what_it_needs_to_be_understood() {
        let cases: [(&str, &[&str]); 8] = [
            ("---\ntitle: Plan\ndraft: false\n---\nWe **ship**.", &["[]We ship."]),
            (
                "Sales fell. This was due to rain. This year is dry.",
                &["[]Sales fell.", "[]Sales fell. This was due to rain.", "[]This year is dry."],
            ),
            ("Sales fell.\n\nIt rained.", &["[]Sales fell.", "[]It rained."]),
            ("## Money\n### Balance\n\n€4,200\n", &["[Money: ]Balance: €4,200"]),
            (
                "## Grants\n- Oslo\n- Lima\n\nNo more.",
                &["[]Grants: Oslo; Lima", "[Grants: ]Oslo", "[Grants: ]Lima", "[Grants: ]No more."],
            ),
            ("- Fruit:\n  - figs\n- Nuts", &["[]Fruit: figs", "[Fruit: ]figs", "[]Nuts"]),
            ("Ann: Is it late?\nBo: No. Parts came early.", &["[]Ann: Is it late? Bo: No.", "[Bo: ]Parts came early."]),
            (
                "| Item | 2025 |\n| --- | --- |\n| Fees (1) | 40 |\n\n(1) Includes audits.",
                &["[]Fees (1): 40 (2025)", "[Fees: ](1) Includes audits."],
            ),
        ];
        for (text, expected) in cases {
            assert_eq!(read(text), expected, "{text}");
        }
    }

    #[test]
    fn minutes_under_headings_are_no_transcript() {
        let turns = "Ann: Hello.\nBo: Hi.\nAnn: Shall we start?\nBo: Yes.\n";
        assert!(outline(turns).is_transcript);
        assert!(!outline(&format!("## Budget\n{turns}")).is_transcript);
        assert!(!outline("Cash: $4M\nBurn: $1M\nTeam: 9\n").is_transcript);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn excerpts_lie_in_the_text(text in r"(It |é語 |Ann: |\. |\? |:\n|\n|\n\n|\n- |\n  - |\n## |\| |\*\*|\(1\) |<li>|&mdash;){0,60}") {
            for excerpt in outline(&text).excerpts {
                prop_assert!(text.get(excerpt.bytes.clone()).is_some_and(|quote| !quote.is_empty()), "{excerpt:?}");
            }
        }
    }
}
