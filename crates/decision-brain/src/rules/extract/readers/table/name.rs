//! Reads one name in a table: a figure, a segment, both, or a metric of its own.

use regex::regex;

use crate::domain::fact::Predicate;
use crate::rules::extract::readers::cell::Label;
use crate::rules::extract::readers::segment::{REGION, is_sum_of_segments};
use crate::rules::extract::scene::Scene;
use crate::text::language::{Pattern, Sentence, patterns};
use crate::vocabulary::{Entry, ValueType, word_list};

patterns! {
    FILLER = word_list("naming", "filler");
    GENERIC = word_list("naming", "generic");
    NO_SEGMENT = word_list("naming", "no_segment");
    JOINS_SEGMENT = ": | - | — | <open> | , | from (the)? | in (the)?";
    REMAINDER = "(all)? (other|others)";
    pub(super) CASH = "cash|bank";
}

/// One name on a row's or a column's path.
pub(super) struct Name<'a> {
    pub text: String,
    /// The declared figure that it names, and the segment that it adds: "Revenue: Europe".
    pub figure: Option<(&'a Entry, Option<String>)>,
    /// The metric that it would make by its own words.
    pub own: Option<Predicate>,
    pub is_total: bool,
    pub is_loss: bool,
    pub is_aim: bool,
    /// Whether it is a balance that does not say of what.
    pub is_balance: bool,
    pub is_per_unit: bool,
    pub is_region: bool,
    pub may_be_segment: bool,
}

impl<'a> Name<'a> {
    /// None for a word such as "Amount" or "Total", which names nothing by itself.
    pub(super) fn of(scene: &Scene<'a>, text: &str) -> Option<Self> {
        // A ledger puts each account's number before its name.
        let sentence = Sentence::of(regex!(r"^[0-9]{4,6}[ ·-]+").find(text).map_or(text, |code| &text[code.end()..]));
        let is_all = |pattern: &Pattern| pattern.matches_all(&sentence.tokens, sentence.all());
        if is_all(&FILLER) {
            return None;
        }
        let label = Label::of(scene, &sentence);
        let figure = label.figure().map(|entry| (entry, None)).or_else(|| with_segment(scene, &sentence));
        Some(Self {
            text: text.to_owned(),
            figure: figure.filter(|_| label.time.is_none()),
            own: label.own_metric(scene).filter(|_| {
                !is_all(&GENERIC)
                    && label.time.is_none()
                    && !sentence.amounts.iter().any(|amount| amount.number >= 1000.0)
            }),
            is_total: label.is_total,
            is_loss: label.is_loss(),
            is_balance: text.to_lowercase().ends_with("balance") && !CASH.is_in(&sentence.tokens),
            // "Expected volatility" is a name, whereas "Expected revenue" and "Signups target" are aims.
            is_aim: label.is_aim && (label.figure().is_some() || label.words.as_deref() != Some(text)),
            is_per_unit: sentence.all().any(|index| sentence.word(index) == "per"),
            is_region: is_all(&REGION),
            may_be_segment: may_be_segment(&sentence),
        })
    }

    /// The declared figure that it names, and no part of.
    pub(super) fn whole(&self) -> Option<&'a Entry> {
        self.figure.as_ref().filter(|(_, segment)| segment.is_none()).map(|(entry, _)| *entry)
    }
}

fn may_be_segment(name: &Sentence) -> bool {
    (1..=8).contains(&name.tokens.len())
        && name.times.is_empty()
        && !NO_SEGMENT.is_in(&name.tokens)
        && !REMAINDER.matches_all(&name.tokens, name.all())
}

/// The figure and segment in "Revenue: Europe", "Revenue (Europe)" or "Hardware revenue".
fn with_segment<'a>(scene: &Scene<'a>, label: &Sentence) -> Option<(&'a Entry, Option<String>)> {
    let figure = |range: std::ops::Range<usize>| Label::of(scene, &Sentence::of(&label.text(range))).figure();
    let named = |entry: &'a Entry, range: std::ops::Range<usize>| {
        let name = label.text(label.trimmed(range)).trim_end_matches(')').to_owned();
        let part = Sentence::of(&name);
        let is_region = REGION.matches_all(&part.tokens, part.all());
        (may_be_segment(&part) && (is_region || is_sum_of_segments(entry))).then(|| (entry, Some(name.clone())))
    };
    let length = Some(label.tokens.len()).filter(|length| *length <= 9)?;
    let after = |cut: usize| {
        let start = JOINS_SEGMENT.match_at(&label.tokens, cut)?;
        named(figure(0..cut)?, start..length)
    };
    let before = |cut: usize| {
        named(figure(cut..length).filter(|entry| entry.definition.value_type != ValueType::Count)?, 0..cut)
    };
    (1..length).find_map(after).or_else(|| (1..length.min(4)).find_map(before))
}

/// The segment that a heading such as "Europe" or "Marine segment" is the name of.
pub(super) fn titled_segment(line: &Sentence) -> Option<String> {
    let last = line.tokens.len().checked_sub(1)?;
    let is_called_so = last > 0 && matches!(line.word(last), "segment" | "division") && line.word(last - 1) != "by";
    let name = line.text(0..last + usize::from(!is_called_so));
    let is_region = REGION.matches_all(&line.tokens, line.all());
    (is_region || is_called_so && may_be_segment(&Sentence::of(&name))).then_some(name)
}

/// The figure that a title or a corner is the name of, perhaps followed by "by region".
pub(super) fn titled_figure<'a>(scene: &Scene<'a>, line: &Sentence) -> Option<&'a Entry> {
    let end = line.all().find(|index| line.word(*index) == "by").unwrap_or(line.tokens.len());
    Label::of(scene, &Sentence::of(&line.text(0..end))).figure()
}
