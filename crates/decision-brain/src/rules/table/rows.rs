//! Gives each row of figures its label and the groups that it stands in.

use std::rc::Rc;

use regex::regex;

use super::columns::Column;
use super::grid::Grid;
use super::label::Label;
use super::notation::Notation;
use super::section::{Section, filled};
use super::time::TimeWords;
use super::totals::{self, Figures};
use crate::domain::table::Scenario;
use crate::domain::time::Timeframe;

const MAX_GROUPS: usize = 5;

/// A row of figures.
#[derive(Default)]
pub(super) struct Row {
    pub line: usize,
    /// Its groups, and then its own labels.
    pub labels: Vec<Rc<Label>>,
    /// How many of those are groups.
    pub groups: usize,
    /// For each label, whether its time is that of the cells.
    pub gives_time: Vec<bool>,
    /// From a line above it that holds nothing else.
    pub notation: Notation,
    pub is_total: bool,
    pub parts: Vec<usize>,
    pub time: TimeWords,
    /// The time between the two balances that it stands between.
    pub movement: Option<Timeframe>,
    pub scenario: Option<Scenario>,
    /// The lines with a label alone that stand right above it.
    opens: Vec<Rc<Label>>,
}

pub(super) fn of(grid: &Grid, section: &Section, columns: &[Column], is_stacked: bool) -> Vec<Row> {
    let mut rows = labelled(grid, section);
    let figures = |row: &Row| Figures {
        cells: columns.iter().map(|column| grid.lines[row.line].slots[column.slot].written.as_ref()).collect(),
        is_expected: row.labels.last().is_none_or(|label| label.is_total),
    };
    let parts = totals::parts(&rows.iter().map(figures).collect::<Vec<_>>());
    for (row, parts) in rows.iter_mut().zip(parts) {
        if row.labels.is_empty() && !parts.is_empty() {
            row.labels.push(Label::of("Total"));
        }
        (row.is_total, row.parts) = (!parts.is_empty() || row.labels.iter().any(|label| label.is_total), parts);
    }
    // The corner of each stacked table says what sets it apart from the others.
    let roots: Vec<_> = section.corner.iter().filter(|label| is_stacked && !label.name.is_empty()).cloned().collect();
    group(&mut rows, &roots);
    let has_actuals = rows.iter().flat_map(|row| &row.labels).any(|label| label.scenario == Some(Scenario::Actual));
    for row in &mut rows {
        // A row's "2018 Plan" is a scheme of that name, unless it stands beside what came of it.
        for label in
            row.labels.iter_mut().filter(|label| label.is_time() && label.text.ends_with("Plan") && !has_actuals)
        {
            let (text, name) = (label.text.clone(), label.text.clone());
            *label = Rc::new(Label { words: text.clone(), text, name, ..Label::default() });
        }
        row.scenario = row.labels.iter().rev().find_map(|label| label.scenario);
    }
    rows
}

/// The lines that have figures, each with its own labels.
fn labelled(grid: &Grid, section: &Section) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    let (mut pending, mut notation) = (Vec::<String>::new(), Notation::default());
    let mut outer = vec![""; section.labels];
    for index in section.body.clone() {
        let line = &grid.lines[index];
        let (own, cells) = line.slots.split_at(section.labels);
        if !cells.iter().any(|slot| slot.written.is_some()) {
            let mut texts = filled(&line.slots).map(|slot| &slot.text);
            let Some(text) = texts.next() else { continue };
            let label = Label::of(text);
            if label.is_notation() {
                notation = label.notation;
            } else if texts.all(|other| other == text || Label::of(other).is_notation()) {
                let text = unwrapped(&mut pending, text);
                pending.push(text);
            }
            continue;
        }
        // An outer label that is merged over several rows is written in the first.
        let first = own.iter().position(|slot| !slot.text.is_empty()).unwrap_or(own.len());
        outer.iter_mut().zip(own).skip(first).for_each(|(label, slot)| *label = &slot.text);
        let texts = outer.iter().filter(|text| !text.is_empty() && first < own.len());
        let labels = texts.map(|text| Label::of(&unwrapped(&mut pending, text))).collect();
        let opens = pending.drain(..).map(|text| Label::of(&text)).collect();
        rows.push(Row { line: index, labels, notation, opens, ..Row::default() });
    }
    rows
}

/// Joins a label to the line above it, if that is its first half.
fn unwrapped(pending: &mut Vec<String>, text: &str) -> String {
    let breaks_off = |first: &mut String| {
        first.len() < 300
            && !first.ends_with(':')
            && (regex!(r"(?:\b(?:of|and|or|to|for|from|in|on|the|by|with)|,)$").is_match(first)
                || text.starts_with(char::is_lowercase) && first.len() > 25)
    };
    pending.pop_if(breaks_off).map_or_else(|| text.to_owned(), |first| format!("{first} {text}"))
}

/// Puts each row's groups before its labels. A group lasts until its total, or until the next one of its kind.
fn group(rows: &mut [Row], roots: &[Rc<Label>]) {
    let mut open: Vec<(Rc<Label>, usize)> = Vec::new();
    let (mut is_closed, mut parent) = (true, Vec::new());
    for (index, row) in rows.iter_mut().enumerate() {
        if let Some(first) = row.opens.first() {
            let is_inner = |label: &Label| {
                regex!(r"^(?i:adjustments?|changes? in|less|add|plus|of which|including)\b").is_match(&label.text)
            };
            let replaced = row.opens.len()
                - usize::from(is_closed || is_inner(first) && open.last().is_some_and(|(top, _)| !is_inner(top)));
            let timed = open.iter().rposition(|(label, _)| label.is_time()).map_or(0, |at| at + 1);
            let alike = open.iter().position(|(label, _)| is_like(label, first));
            open.truncate(alike.unwrap_or(open.len().saturating_sub(replaced).max(timed)));
            open.extend(row.opens.drain(..).map(|label| (label, index)));
            open.drain(..open.len().saturating_sub(MAX_GROUPS));
            is_closed = false;
        }
        let closed = row.is_total.then(|| closed_by(row, &open)).flatten();
        // A total of more than its group stands outside it.
        let first_part = row.parts.first().copied().unwrap_or(usize::MAX);
        let inside = open.iter().take_while(|(label, start)| *start <= first_part || label.is_time()).count();
        open.truncate(closed.map_or(inside, |closed| closed + 1));
        let own = std::mem::take(&mut row.labels);
        let refers_back = regex!(
            r"(?x) ^(?i:(?:as\x20)?(?:an?\x20)?(?:%|percent|percentage)\x20(?:of|change|increase|growth)
            |(?:yoy\x20|mom\x20|y/y\x20|%\x20)?(?:growth|change|margin)(?:\x20?\(?(?:%|yoy
            |rate)\)?)*$|%$|of\x20which|therein|thereof)"
        );
        let is_dependent = own.len() == 1 && refers_back.is_match(&own[0].text);
        row.labels = roots.iter().chain(open.iter().map(|(label, _)| label)).cloned().collect();
        if is_dependent && open.last().is_none_or(|(_, start)| *start < index) {
            row.labels.extend(parent.iter().cloned());
        } else {
            parent = own.clone();
        }
        row.groups = row.labels.len();
        row.labels.extend(own);
        if let Some(closed) = closed.filter(|closed| !open[*closed].0.is_time()) {
            open.truncate(closed);
            is_closed = true;
        }
    }
}

/// The group that a total ends: the one that it names, or else the one that it adds up.
fn closed_by(total: &Row, open: &[(Rc<Label>, usize)]) -> Option<usize> {
    let label = total.labels.last()?;
    let own = words(label);
    let named = open.iter().rposition(|(group, _)| !own.is_empty() && words(group) == own);
    let first_part = total.parts.first();
    let added = || open.iter().rposition(|(_, start)| Some(start) == first_part).filter(|_| label.is_total);
    let is_bare = label.is_total && own.is_empty() && first_part.is_none();
    let shares_words =
        || open.iter().rposition(|(group, _)| words(group).iter().filter(|word| own.contains(word)).count() >= 2);
    named
        .or_else(added)
        .or_else(|| open.len().checked_sub(1).filter(|_| is_bare))
        .or_else(|| shares_words().filter(|_| first_part.is_some()))
}

/// Whether two groups are of one level, as "Investing activities" and "Financing activities" are.
fn is_like(one: &Label, other: &Label) -> bool {
    let is_capitals = |label: &Label| label.name.len() > 4 && !label.name.contains(char::is_lowercase);
    let (ours, theirs) = (words(one), words(other));
    let differ_in_one =
        ours.len() > 1 && ours.len() == theirs.len() && ours.iter().zip(&theirs).filter(|(a, b)| a != b).count() <= 1;
    one.is_time() && other.is_time() && one.time.is_dated() == other.time.is_dated()
        || one.scenario.is_some() && other.scenario.is_some()
        || is_capitals(one) && is_capitals(other)
        || differ_in_one
}

fn words(label: &Label) -> Vec<String> {
    let lower = label.name.to_lowercase();
    let is_telling = |word: &&str| {
        !matches!(*word, "" | "total" | "subtotal" | "net" | "and" | "of" | "the" | "from" | "in" | "by" | "for" | "to")
    };
    lower
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(is_telling)
        .map(|word| word.trim_end_matches('s').to_owned())
        .collect()
}

impl Row {
    /// Takes the time from those labels in which it is the figures' own, and not a part of a name.
    pub(super) fn read_time(&mut self, columns: &[Column]) {
        let has_timed_columns = columns.iter().any(|column| column.time.is_placed());
        let is_dated = |column: &Column| column.time.is_dated();
        // Beside a column for 2025, the month in a row's own labels is a term of that row, such as its maturity.
        let (are_all_dated, is_any_dated) =
            (columns.iter().all(|it| is_dated(it) || it.is_change), columns.iter().any(is_dated));
        let names_thing = regex!(
            r"(?ix) \b(?:due|matur\w+|expir\w+|after|before|through|since|until|beyond|plans?|notes?|bonds?
            |programs?|series|acquisitions?)\b"
        );
        let gives_time = |(index, label): (usize, &Rc<Label>)| match label.is_time() {
            true if are_all_dated || is_any_dated && index >= self.groups => {
                label.time.narrows_year() && (label.time.is_placed() || label.time.has_day())
            }
            true => label.time.is_placed() || label.time.has_day(),
            false => {
                !has_timed_columns
                    && label.time.is_placed()
                    && !label.time.is_compared
                    && !names_thing.is_match(&label.name)
            }
        };
        self.gives_time = self.labels.iter().enumerate().map(gives_time).collect();
        let timed = self.labels.iter().zip(&self.gives_time).rev().filter(|(_, gives_time)| **gives_time);
        self.time = timed.fold(TimeWords::default(), |time, (label, _)| time.or(label.time));
    }
}
