//! Reads values that a label names: "Label: value" lines, the lines under a heading, and the columns of a list.

use std::ops::Range;

use super::cell::{Label, noted_amount, quantity};
use super::{relation, remark};
use crate::domain::fact::{Modality, SubjectType, Value};
use crate::rules::extract::reading::{Basis, Party, Reading};
use crate::rules::extract::scene::Scene;
use crate::rules::table::Notation;
use crate::text::language::{Kind, Sentence, Unit, patterns, sentences};
use crate::text::layout::{Prose, Row, Table};
use crate::vocabulary::{About, Entry, Mention, Timing, ValueType};

/// A source with more blocks than this has pages.
const MAX_BLOCKS_OF_NOTE: usize = 150;

patterns! {
    ACCOUNT = "account|customer|client|prospect|company|deal|opportunity";
    RECORD = "(account|customer|client|prospect|company|deal|opportunity|person|employee|investor|fund|firm) (name)?|name|who|member";
    TIER = "plan|tier|package|edition";
    PRICE = "price|pricing|cost|monthly|per month";
    NOTHING = "none|n / a|na|nothing|tbd|no|not|unknown|nil";
}

/// What is left to read of a paragraph.
pub(crate) enum Rest<'a> {
    Nothing,
    /// Its sentences, with the figure that its label names.
    Sentences(Option<Mention<'a>>),
}

pub(crate) fn read<'a>(
    scene: &mut Scene<'a>,
    prose: &Prose,
    label: Option<Range<usize>>,
    range: Range<usize>,
    found: &mut Vec<Reading>,
) -> Rest<'a> {
    let plain = &scene.layout.plain;
    let value = label.as_ref().map_or(range.start, |label| label.end + 1)..range.end;
    let written = label.map(|label| Sentence::within(plain, label));
    let label = written.as_ref().map(|written| Label::of(scene, written));
    if let Some(reading) = lone_figure(scene, label.as_ref(), value.clone(), range.clone()) {
        found.push(reading);
        return Rest::Nothing;
    }
    if written.as_ref().is_some_and(|label| ACCOUNT.matches_all(&label.tokens, label.all())) {
        let name = Sentence::within(plain, value.clone());
        if name.tokens.len() <= 5 && name.tokens.iter().all(|token| token.is_capitalized || token.kind == Kind::Mark) {
            scene.participants.note_account(&name.text(name.trimmed(name.all())), &mut scene.voice);
        }
    }
    let own = label.and_then(|label| label.mention);
    let above =
        scene.section.label.as_ref().map(|(mention, _)| mention.entry).filter(|_| prose.is_item || range.len() <= 200);
    let entry = own.as_ref().map(|mention| mention.entry).or(above);
    if let Some(entry) = entry.filter(|entry| !entry.definition.value_type.is_quantity()) {
        let before = found.len();
        let words = if own.is_some() { value } else { range.clone() };
        for sentence in sentences(plain, words).take(if prose.is_item || own.is_some() { 1 } else { 2 }) {
            let quote = range.start..sentence.bytes(sentence.all()).end;
            found.extend(labelled(scene, entry, None, &sentence, quote, prose.is_item || own.is_some()));
        }
        if found.len() > before && !matches!(entry.definition.value_type, ValueType::Name) {
            return Rest::Nothing;
        }
    }
    Rest::Sentences(own.filter(Mention::names_figure))
}

/// Reads a table if its first column names people, accounts or price tiers, and says whether it does.
pub(crate) fn read_list(scene: &Scene, table: &Table, found: &mut Vec<Reading>) -> bool {
    let Some((header, rows)) = table.rows.split_first().filter(|_| !scene.section.is_example) else { return false };
    let headers: Vec<_> = header.cells.iter().map(|cell| Sentence::within(&scene.layout.plain, cell.clone())).collect();
    let names_rows =
        |first: &&Sentence| [&RECORD, &TIER].iter().any(|words| words.matches_all(&first.tokens, first.all()));
    let Some(first) = headers.first().filter(names_rows) else { return false };
    // A filing lists its directors with the posts that they hold elsewhere.
    if !scene.participants.form.is_formal {
        read_rows(scene, first, &headers, rows, found);
    }
    true
}

fn read_rows(scene: &Scene, first: &Sentence, headers: &[Sentence], rows: &[Row], found: &mut Vec<Reading>) {
    let lists_tiers = TIER.is_in(&first.tokens);
    let entry_of = |header: &Sentence| match lists_tiers {
        true => scene.vocabulary.entry(&"pricing:tier".parse().ok()?).filter(|_| PRICE.is_in(&header.tokens)),
        false => Label::of(scene, header).mention.map(|mention| mention.entry),
    };
    let entries: Vec<_> = headers.iter().map(entry_of).collect();
    let is_investor = matches!(first.word(0), "investor" | "fund" | "firm");
    for row in rows.iter().filter(|row| row.range.len() <= 1000) {
        let text = |cell: &Range<usize>| Sentence::within(&scene.layout.plain, cell.clone());
        let Some(name) = row.cells.first().map(text).map(|name| name.text(name.all())).filter(|name| !name.is_empty())
        else {
            continue;
        };
        for (cell, entry) in row.cells.iter().zip(&entries).skip(1) {
            let Some(entry) = entry.filter(|entry| !entry.definition.value_type.is_quantity() && !is_investor) else {
                continue;
            };
            found.extend(labelled(
                scene,
                entry,
                Some(&name).filter(|_| !lists_tiers),
                &text(cell),
                row.range.clone(),
                true,
            ));
        }
    }
}

/// A line that is one amount, under a label or a heading that says what of.
fn lone_figure(scene: &Scene, label: Option<&Label>, value: Range<usize>, line: Range<usize>) -> Option<Reading> {
    let plain = &scene.layout.plain;
    let above = || Some(Sentence::within(plain, scene.section.label.as_ref()?.1.clone()));
    let notation = Notation::of(&plain[line.start..value.start]);
    let (low, high) = noted_amount(&plain[value], notation)?;
    // A whole number alone on a line, such as "61" or "2015", may be a page's or a year's.
    if label.is_none() && low.unit == Unit::Bare && scene.layout.blocks.len() > MAX_BLOCKS_OF_NOTE {
        return None;
    }
    let heading = label.is_none_or(|label| label.words.is_none()).then(above).flatten();
    let named = heading.as_ref().map(|heading| Label::of(scene, heading));
    let naming = named.as_ref().or(label)?;
    let entry = naming.figure();
    // A declared figure with its own label is read as a sentence, which minds what follows the amount.
    let is_sentence = named.is_none() && entry.is_some() && notation == Notation::default() && low.unit != Unit::Bare;
    let predicate = entry.map(|entry| entry.predicate.clone()).or_else(|| {
        naming.own_metric(scene).filter(|_| scene.section.holds_figures && !scene.participants.form.is_formal)
    })?;
    if is_sentence || entry.is_none() && scene.labelled_party.is_some() {
        return None;
    }
    let quote = heading
        .map(|heading| heading.bytes(heading.all()).start..line.end)
        .filter(|quote| quote.len() <= line.len() + 100);
    let subject = scene.section.owner.clone().or_else(|| scene.we())?;
    let value = quantity(scene, entry, naming.is_loss(), &low, high.as_ref())?;
    let scenario = scene.scenarios.condition_at(line.start);
    let mut reading = scene.reading(subject, &predicate, value, quote.unwrap_or(line));
    let is_aim = naming.is_aim || scene.section.holds_aims || scene.section.holds_assumptions || scenario.is_some();
    let is_flow = entry.is_some_and(|entry| entry.timing == Timing::Flow);
    reading.period = match label.and_then(|label| label.time).or(naming.time).or(scene.section.time) {
        Some(when) => Some(scene.calendar.place(when, is_aim)?),
        None if is_aim || !is_flow && reading.subject.kind == SubjectType::Company => None,
        None => entry.and_then(|entry| scene.calendar.period_of(entry)),
    };
    reading.modality = if is_aim { Modality::Forecast } else { Modality::Actual };
    reading.basis = is_flow.then_some(Basis::Dated);
    reading.confidence = 0.9;
    Some(reading.under(scenario))
}

/// What a value says, given that its label names `entry`. `whom` is the row's name in a list.
fn labelled(
    scene: &Scene,
    entry: &Entry,
    whom: Option<&String>,
    value: &Sentence,
    quote: Range<usize>,
    is_listed: bool,
) -> Vec<Reading> {
    let words = value.trimmed(value.all());
    let is_nothing =
        NOTHING.match_at(&value.tokens, words.start).is_some() && (words.len() <= 3 || value.word(0) == "none");
    if words.is_empty() || is_nothing && remark::topic_of(scene, entry, value).is_none() || value.is_question() {
        return Vec::new();
    }
    let company = || whom.map(|name| Party::new(name, SubjectType::Company)).or_else(|| remark::account_in_view(scene));
    let subject = match entry.about {
        About::Venture => scene.we(),
        About::Person => whom.map(|name| Party::new(name, SubjectType::Person)),
        About::Deal => company().map(|party| Party { kind: SubjectType::Deal, ..party }),
        About::Investor => company().map(|party| Party { kind: SubjectType::Investor, ..party }),
        About::Customer => company().or_else(|| Some(scene.venture())),
        About::Speaker => {
            let person = value
                .name_at(0)
                .map(|name| value.text(name))
                .filter(|name| scene.participants.is_person(name) || value.word(value.names[0].end) == ":");
            let person = person.or_else(|| scene.voice.speaker.clone().filter(|_| scene.is_aside()));
            person.map(|name| Party::new(name, SubjectType::Person)).or_else(|| scene.we())
        }
    };
    let Some(subject) = subject else { return Vec::new() };
    let values = match entry.definition.value_type {
        ValueType::Text if is_listed => vec![Value::text(value.text(words))],
        ValueType::Text => Vec::new(),
        ValueType::Category => relation::sole_category(entry, value, value.all()).into_iter().collect(),
        ValueType::Name => {
            relation::listed_names(scene, value, words.start).filter(|_| is_listed).map(Value::text).collect()
        }
        _ => {
            let sum =
                value.amounts.iter().find(|amount| matches!(amount.unit, Unit::Currency(_))).filter(|_| is_listed);
            sum.and_then(|sum| quantity(scene, Some(entry), false, sum, None)).into_iter().collect()
        }
    };
    let predicate = remark::topic_of(scene, entry, value).map_or(&entry.predicate, |topic| &topic.predicate);
    let reading = |value| {
        let mut reading = scene.reading(subject.clone(), predicate, value, quote.clone());
        if matches!(entry.about, About::Customer | About::Deal) && subject.kind != SubjectType::Venture {
            reading.account = Some(subject.name.clone());
        }
        if entry.about == About::Speaker {
            reading.modality = Modality::Forecast;
        }
        reading
    };
    values.into_iter().map(reading).collect()
}
