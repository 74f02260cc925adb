//! Reads a draft from top to bottom, and makes an assertion of each figure in its prose and its tables.

mod clause;
pub(super) mod lexicon;
mod phrase;
mod tagged;
mod times;

use std::collections::BTreeSet;
use std::ops::Range;

use chrono::NaiveDate;
use regex::{Captures, regex};

#[cfg(feature = "model")]
pub(crate) use self::lexicon::says_less;
use self::lexicon::{AHEAD, PAST, PLANNED};
pub(crate) use self::tagged::Names;
use self::tagged::{Tagged, possible_names};
use self::times::{Clock, Link, Meaning};
use super::assertion::{Assertion, Mood, Topic};
use super::stated::StatedUnit;
use crate::domain::name::VENTURE;
use crate::domain::time::{Length, Timeframe};
use crate::rules::answer::question::Dating;
use crate::rules::table::Notation;
use crate::text::language::{Sentence, When, sentences};
use crate::text::layout::{Block, BlockKind, LEAD_IN_LEVEL, Layout, Table};
use crate::vocabulary::Vocabulary;

/// A line with no full stop and no figure is a title, if it has no more tokens than this.
const MAX_TITLE_TOKENS: usize = 12;
/// A heading of more words than this names no measure.
const MAX_HEADING_WORDS: usize = 4;

/// A text that is to be checked.
pub(crate) struct Draft {
    layout: Layout,
}

/// What the headings and the sentences before say of a sentence.
struct Scene {
    clock: Clock,
    /// The entity that a heading names.
    subject: Option<i64>,
    /// The entity whose figure the sentence before gave.
    last_subject: Option<i64>,
    /// The measure that the sentence before, or else a heading, names.
    topic: Option<Topic>,
    heading_stems: Vec<String>,
    /// Whether a heading announces goals or an outlook.
    is_ahead: bool,
}

struct Heading {
    level: usize,
    time: Option<Timeframe>,
    topic: Topic,
    is_ahead: bool,
}

struct Reader<'a> {
    plain: &'a str,
    names: &'a Names,
    vocabulary: &'a Vocabulary,
    headings: Vec<Heading>,
    scene: Scene,
    found: Vec<Assertion>,
}

impl Draft {
    pub(crate) fn new(text: &str) -> Self {
        // The markers of citations and footnotes are no figures.
        let markers = regex!(r"\\?\[\^?[0-9]{1,3}(?:[,–-] ?[0-9]{1,3})*\\?\]|<sup>[0-9]{1,2}</sup>");
        let text =
            markers.replace_all(text, |found: &Captures| match text[found.get_match().end()..].starts_with('(') {
                true => found[0].to_owned(),
                false => " ".repeat(found[0].len()),
            });
        // A quoted line is checked like any other, and not left out as a mail's quoted reply would be.
        let text = regex!(r"(?m)^ *(?:> )+").replace_all(&text, |found: &Captures| " ".repeat(found[0].len()));
        Self { layout: Layout::of(&text, false) }
    }

    /// The keys of the phrases that could be the names of entities.
    pub(crate) fn name_keys(&self) -> BTreeSet<i64> {
        let plain = &self.layout.plain;
        let all = self.layout.blocks.iter().flat_map(|block| sentences(plain, block.range.clone()));
        all.flat_map(|sentence| possible_names(&sentence)).map(|(_, key)| key).collect()
    }

    /// Its figures, in order. A month that nothing gives a year is the last one up to `horizon`.
    pub(crate) fn assertions(
        &self,
        dating: Dating,
        horizon: NaiveDate,
        names: &Names,
        vocabulary: &Vocabulary,
    ) -> Vec<Assertion> {
        let plain = &self.layout.plain;
        let this_month = When::Relative { length: Length::Month, offset: 0 };
        let says = |when: When| {
            sentences(plain, 0..plain.len()).any(|sentence| sentence.times.iter().any(|time| time.when == when))
        };
        let clock = Clock { dating, horizon, reported: None, current: None, is_written_within: says(this_month) };
        let scene =
            Scene { clock, subject: None, last_subject: None, topic: None, heading_stems: Vec::new(), is_ahead: false };
        let mut reader = Reader { plain, names, vocabulary, headings: Vec::new(), scene, found: Vec::new() };
        self.layout.blocks.iter().for_each(|block| reader.read_block(block));
        reader.found
    }
}

impl Reader<'_> {
    fn read_block(&mut self, block: &Block) {
        let range = block.range.clone();
        let line = Sentence::within(self.plain, range.clone());
        let is_item = matches!(&block.kind, BlockKind::Prose(prose) if prose.is_item);
        // A lead-in such as "In March:" holds for its list, and for the paragraph that follows it directly.
        let is_title = !is_item
            && line.amounts.is_empty()
            && (1..=MAX_TITLE_TOKENS).contains(&line.tokens.len())
            && !matches!(line.word_before(line.tokens.len()), "." | "!" | "?" | ",");
        match &block.kind {
            BlockKind::Field { .. } => {}
            BlockKind::Heading { level } => self.open_section(*level, &line),
            BlockKind::Table(table) => {
                self.open_paragraph();
                self.read_table(table);
            }
            BlockKind::Prose(_) if is_title => {
                self.open_section(if self.headings.is_empty() { 0 } else { LEAD_IN_LEVEL }, &line);
            }
            BlockKind::Prose(prose) => {
                self.open_paragraph();
                let start = self.found.len();
                for sentence in sentences(self.plain, range).filter(|sentence| !sentence.is_question()) {
                    let found = self.read_sentence(&sentence);
                    self.found.extend(found);
                }
                if let (Some(label), Some(first)) = (&prose.label, self.found.get_mut(start)) {
                    apply(Notation::of(&self.plain[label.clone()]), first);
                }
            }
        }
    }

    fn open_section(&mut self, level: usize, line: &Sentence) {
        self.headings.retain(|heading| heading.level < level);
        // A sibling heading still lends its year: "March 2022" and then "April".
        let earlier = self.scene.clock.current;
        self.scene.clock.current = None;
        self.open_paragraph();
        let clock = Clock { current: self.scene.clock.current.or(earlier), ..self.scene.clock };
        let tokens = &line.tokens;
        let is_ahead = (PLANNED.is_in(tokens) || AHEAD.is_in(tokens) || matches!(line.word(0), "next" | "plans"))
            && !PAST.is_in(tokens);
        let tagged = Tagged::of(line, clock.times_in(line, is_ahead), self.names, self.vocabulary);
        let time = tagged.times.iter().filter(|time| time.link == Link::Plain).find_map(|time| match time.meaning {
            // A day in a title is the day of writing.
            Meaning::At(frame) | Meaning::Last(frame) => Some(frame).filter(|frame| frame.months() > 0),
            Meaning::Run(first, last) => Some(first.joined(last)),
            _ => None,
        });
        let topic = tagged.topic(line.all(), self.vocabulary);
        let found = self.read_sentence(line);
        self.found.extend(found);
        self.headings.push(Heading { level, time, topic, is_ahead });
        self.scene.clock.current = None;
        self.open_paragraph();
    }

    /// Goes back to what the headings say. With no time among them, the one that was last spoken of still holds.
    fn open_paragraph(&mut self) {
        let headings = || self.headings.iter().rev();
        let reported = headings().find_map(|heading| heading.time);
        let names = |heading: &Heading| heading.topic.words.iter().find_map(|word| word.entity);
        let nearest = headings().next().map(|heading| &heading.topic);
        let stems = headings().flat_map(|heading| &heading.topic.words).filter(|word| word.predicate.is_none());
        self.scene = Scene {
            clock: Clock { reported, current: reported.or(self.scene.clock.current), ..self.scene.clock },
            subject: headings().find_map(names),
            last_subject: None,
            topic: nearest.filter(|topic| topic.has_measure() && topic.words.len() <= MAX_HEADING_WORDS).cloned(),
            heading_stems: stems.map(|word| word.stem.clone()).collect(),
            is_ahead: headings().next().is_some_and(|heading| heading.is_ahead),
        };
    }

    fn read_sentence(&mut self, sentence: &Sentence) -> Vec<Assertion> {
        let tokens = &sentence.tokens;
        let is_ahead = (self.scene.is_ahead || AHEAD.is_in(tokens) || PLANNED.is_in(tokens)) && !PAST.is_in(tokens);
        let tagged = Tagged::of(sentence, self.scene.clock.times_in(sentence, is_ahead), self.names, self.vocabulary);
        let phrases = tagged.phrases(self.vocabulary);
        let found = tagged.assertions(&phrases, &self.scene);
        let scene = &mut self.scene;
        if let Some(last) = found.last() {
            let time =
                found.iter().rev().filter(|found| found.mood == Mood::Actual).find_map(|found| found.time.frame());
            scene.clock.current = time.or(scene.clock.current);
            scene.last_subject = last.topic.subjects.first().copied().filter(|subject| *subject != VENTURE);
            scene.topic = Some(last.topic.clone());
        } else {
            let named = tagged.times.iter().filter(|time| time.link == Link::Plain && !is_ahead).find_map(|time| {
                match time.meaning {
                    Meaning::At(frame) | Meaning::Last(frame) => Some(frame).filter(|frame| frame.months() > 0),
                    _ => None,
                }
            });
            scene.clock.current = named.or(scene.clock.current);
            let topic = phrases.into_iter().map(|phrase| phrase.topic).find(|topic| !topic.words.is_empty());
            scene.last_subject = topic.iter().flat_map(|topic| &topic.words).find_map(|word| word.entity);
            scene.topic = topic.filter(Topic::has_measure).or(scene.topic.take());
        }
        found
    }

    /// Reads each cell as the sentence that its row and its column make of it.
    fn read_table(&mut self, table: &Table) {
        let Some((header, rows)) = table.rows.split_first() else { return };
        let plain = self.plain;
        let text = |cell: Option<&Range<usize>>| cell.map_or("", |cell| plain[cell.clone()].trim());
        let is_time = |words: &&str| !Sentence::of(words).times.is_empty() && !is_change(words);
        let times: Vec<_> = header.cells.iter().skip(1).map(|cell| text(Some(cell))).filter(is_time).collect();
        let current = self.scene.clock.current;
        for (row, column, cell) in
            rows.iter().flat_map(|row| row.cells.iter().enumerate().map(move |(column, cell)| (row, column, cell)))
        {
            self.scene.clock.current = current;
            self.open_paragraph();
            let (label, heading) = (text(row.cells.first()), text(header.cells.get(column)));
            let opening = match (column, &times[..]) {
                (0, _) => String::new(),
                (_, [.., first, second]) if is_change(heading) && Sentence::of(heading).times.is_empty() => {
                    let is_rising = self.lies_before(first, second);
                    let (earlier, later) = if is_rising { (first, second) } else { (second, first) };
                    format!("{label} in {later}, {heading} against {earlier}, changed by ")
                }
                (_, [.., last]) if is_change(heading) => format!("{label} in {last}, {heading}, changed by "),
                _ if is_change(heading) => format!("{label}, {heading}, changed by "),
                _ => format!("{label} for {heading} was "),
            };
            let joined = format!("{opening}{}", &plain[cell.clone()]);
            let mut found = self.read_sentence(&Sentence::of(&joined));
            found.retain(|assertion| assertion.stated.bytes.start >= opening.len());
            for assertion in &mut found {
                let Range { start, end } = assertion.stated.bytes;
                assertion.stated.bytes = cell.start + start - opening.len()..cell.start + end - opening.len();
                assertion.sentence = row.range.clone();
                let corner = Notation { unit: None, ..Notation::of(text(header.cells.first())) };
                [Notation::of(label), Notation::of(heading), corner].into_iter().for_each(|it| apply(it, assertion));
            }
            self.found.extend(found);
        }
        self.scene.clock.current = current;
    }

    fn lies_before(&self, first: &str, second: &str) -> bool {
        let both = format!("{first}; {second}");
        match &self.scene.clock.times_in(&Sentence::of(&both), false)[..] {
            [first, second] => {
                !matches!((&first.meaning, &second.meaning), (Meaning::At(first), Meaning::At(second)) if first.first > second.first)
            }
            _ => true,
        }
    }
}

/// Whether a column's header announces differences.
fn is_change(header: &str) -> bool {
    regex!(r"(?i)\b(?:change|growth|delta|diff\w*|variance|mom|yoy|qoq|vs|m/m|y/y|q/q)\b|Δ|\+/-").is_match(header)
}

/// Gives a bare figure the scale and the unit of its label or its header.
fn apply(notation: Notation, assertion: &mut Assertion) {
    let stated = &mut assertion.stated;
    stated.unit = match (stated.unit, notation.unit) {
        (StatedUnit::Bare, Some("percent")) => StatedUnit::Percent,
        (StatedUnit::Bare, Some("months")) => StatedUnit::Months,
        (StatedUnit::Bare, Some("days")) => StatedUnit::Days,
        (StatedUnit::Bare, Some(code)) if notation.currency().is_some() => StatedUnit::Currency(code),
        (unit, _) => unit,
    };
    let is_scaled = matches!(stated.unit, StatedUnit::Bare | StatedUnit::Currency(_)) && stated.rounding < 1.0;
    let scale = notation.scale.filter(|_| is_scaled).unwrap_or(1.0);
    (stated.number, stated.rounding) = (stated.number * scale, stated.rounding * scale);
    stated.high = stated.high.map(|high| high * scale);
}
