//! Binds a term to the lines that it can mean, and reads a line at a time: from one cell, or from the months of a year.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use mcp_core::wording::counted;

use super::binder::{Binder, Bound, Place};
use super::matching::Matcher;
use super::periods::{self, Dated, end_together, is_day, is_inside};
use super::sheet::{Label, is_percent};
use super::sought::Sought;
use super::word_lists::is_rate;
use crate::domain::figure::Operation;
use crate::domain::table::{Cell, Scenario};
use crate::domain::time::Timeframe;
use crate::rules::answer::question::NamedTime;
use crate::rules::compute::{Backing, Expression, Function, Measure, Operand};
use crate::text::label::{Role, Word, words_of};
use crate::vocabulary::timing::label_adds_up;

/// How much worse than the best of its table a line may fit. A blank cell does not make another row the answer.
const WITHIN_TABLE: f64 = 0.3;
/// How much worse the same line may fit in another table.
const ACROSS_TABLES: f64 = 0.2;
const MAX_LINES: usize = 16;
const FROM_MONTHS: f64 = 0.1;

/// One figure through time.
#[derive(Clone)]
pub(super) struct Line {
    /// With their costs. The first is of the table in which the line was found.
    pub cells: Vec<(Place, f64)>,
    pub cost: f64,
    /// Whether it adds up over months, or stands at a level. None for a rate, and where that is not known.
    pub is_flow: Option<bool>,
    pub is_outflow: bool,
}

impl Binder<'_> {
    /// The lines that a term can mean, the best first.
    pub(super) fn lines(&mut self, words: &[Word], lent: &str) -> Rc<Vec<Line>> {
        let key = (Vec::from_iter(words.iter().map(|word| word.written.as_str())).join(" "), lent.to_owned());
        if let Some(known) = self.bound_terms.get(&key) {
            return known.clone();
        }
        let found = self.lines_in_tables(words, lent, false);
        let lines = Rc::new(Vec::from_iter(found.iter().take(MAX_LINES).map(|line| self.continued(line, &found))));
        self.bound_terms.insert(key, lines.clone());
        lines
    }

    /// Each within one table.
    pub(super) fn lines_in_tables(&mut self, words: &[Word], lent: &str, takes_parts: bool) -> Vec<Line> {
        let shelf = self.shelf;
        let mut words = [words, &self.owner].concat();
        let spelling = shelf.respell(&mut words);
        let (sought, lent) = (Sought::new(words, shelf.vocabulary), Sought::new(words_of(lent), shelf.vocabulary));
        let (mut lines, mut near) = (Vec::new(), Vec::new());
        for (number, sheet) in shelf.sheets.iter().enumerate() {
            let is_main = shelf.is_main_statement(sheet);
            let matches = Matcher { shelf, sheet, sought: &sought, lent: &lent, takes_parts, is_main }.matches();
            near.extend(matches.near.iter().map(|&(cell, missing)| (Place { sheet: number, cell }, missing)));
            let best = matches.cells.iter().map(|(_, cost)| *cost).fold(f64::MAX, f64::min);
            let mut by_line: BTreeMap<usize, Vec<_>> = BTreeMap::new();
            for (cell, cost) in
                matches.cells.into_iter().filter(|(_, cost)| takes_parts || *cost <= best + WITHIN_TABLE)
            {
                by_line.entry(sheet.line_of[cell]).or_default().push((Place { sheet: number, cell }, cost + spelling));
            }
            lines.extend(by_line.into_values().map(|cells| self.line_of(cells)));
        }
        if lines.is_empty() {
            self.miss_words(&sought, near);
        }
        lines.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        // What a statement gains sets it above other tables, and must not make a reading with more terms the cheaper.
        let gained = lines.first().map_or(0.0, |best| best.cost.min(0.0));
        for line in &mut lines {
            line.cost -= gained;
            line.cells.iter_mut().for_each(|(_, cost)| *cost -= gained);
        }
        lines
    }

    pub(super) fn line_of(&self, cells: Vec<(Place, f64)>) -> Line {
        let (sheet, cell) = (self.sheet(cells[0].0), self.cell(cells[0].0));
        let words = [&sheet.rows[cell.row].words[..], &sheet.columns[cell.column].words].concat();
        let words = words.into_iter().filter(|word| !matches!(word.role, Role::Time | Role::Gloss)).collect();
        let label = Sought::new(words, self.shelf.vocabulary);
        let own = [&sheet.rows[cell.row], &sheet.columns[cell.column]].map(Label::own_words);
        let known = own.into_iter().find_map(|words| self.shelf.figure_named(words));
        let adds_up = |words: &[Word]| label_adds_up(&Vec::from_iter(words.iter().map(|word| word.stem.clone())));
        let is_money = cell.unit.len() == 3 && cell.unit.chars().all(|letter| letter.is_ascii_uppercase());
        let is_flow = match known {
            Some(known) => known.is_flow,
            None if label.words.iter().any(|word| is_rate(&word.stem) || word.written == "per") => None,
            None => (adds_up(&label.words).or_else(|| label.figures().last()?.term.is_flow))
                .or_else(|| sheet.title.iter().rev().find_map(|title| adds_up(title)))
                .or(is_money.then_some(true)),
        };
        let is_flow = is_flow.filter(|_| !is_percent(cell));
        let is_outflow = known.is_some_and(|known| known.is_outflow)
            && cells
                .iter()
                .all(|(place, _)| self.cell(*place).number.is_sign_negative() || self.cell(*place).number.is_zero());
        Line { cost: cells.iter().map(|(_, cost)| *cost).fold(f64::MAX, f64::min), cells, is_flow, is_outflow }
    }

    /// A line with the same figure's cells from tables like its own: last month's update, or a later restatement.
    fn continued(&self, line: &Line, all: &[Line]) -> Line {
        let (sheet, first) = (self.sheet(line.cells[0].0), line.cells[0].0);
        let identity = sheet.identity(self.cell(first));
        let is_same = |other: &&Line| {
            let (place, others) = (other.cells[0].0, self.sheet(other.cells[0].0));
            place.sheet != first.sheet
                && other.cost <= line.cost + ACROSS_TABLES
                && self.cell(first).timeframe.and(self.cell(place).timeframe).is_some()
                && others.identity(self.cell(place)) == identity
                && others.is_like(sheet)
        };
        let mut line = line.clone();
        line.cells.extend(all.iter().filter(is_same).flat_map(|other| other.cells.iter().copied()).collect::<Vec<_>>());
        line
    }

    /// A line's periods of its commonest length, or of so many months, in order. Results still to come are left out.
    pub(super) fn periods_of(&self, lines: &[Line], months: Option<u32>) -> Vec<Timeframe> {
        let cells = lines.iter().flat_map(|line| &line.cells).map(|(place, _)| self.cell(*place));
        let due = cells.filter(|cell| {
            cell.scenario != Scenario::Actual || cell.timeframe.is_some_and(|frame| frame.first <= self.shelf.today)
        });
        let mut by_length: BTreeMap<u32, Vec<Timeframe>> = BTreeMap::new();
        for frame in due.filter_map(|cell| cell.timeframe) {
            let frames = by_length.entry(periods::length(frame)).or_default();
            let is_known =
                |known: &Timeframe| known.last == frame.last || known.year == frame.year && known.months() == 12;
            frames.extend((!frames.iter().any(is_known)).then_some(frame));
        }
        let commonest = by_length.iter().max_by_key(|(_, frames)| frames.len()).map(|(length, _)| *length);
        let mut frames = months.or(commonest).and_then(|length| by_length.remove(&length)).unwrap_or_default();
        frames.sort_by_key(|frame| frame.last);
        frames
    }

    /// A line at each of these times. With none, its cell that has no time.
    pub(super) fn read(&self, line: &Line, times: &[NamedTime]) -> Option<Bound> {
        let first = line.cells[0].0;
        let mut bound = Bound::named(self.sheet(first).name(self.cell(first)), Operation::Lookup);
        if self.cell(first).timeframe.is_none() {
            bound.cost = line.cost
                + match times {
                    [] => 0.0,
                    [only] => self.shelf.cost_of_dating(self.sheet(first), only.frame)?,
                    _ => return None,
                };
            bound.push(self.operand(line, first), None, &[first]);
            return Some(bound);
        }
        (!times.is_empty()).then_some(())?;
        for time in times {
            let cost = self.read_cell(line, *time, &mut bound).or_else(|| self.read_months(line, *time, &mut bound))?;
            bound.cost += cost / times.len() as f64;
        }
        let is_own = |place: &Place| place.sheet == first.sheet;
        // Another table's cells are found through that table's own line, unless they restate this one's.
        (bound.has_distinct_places() && (bound.places.iter().any(is_own) || !bound.remarks.is_empty())).then_some(bound)
    }

    fn read_cell(&self, line: &Line, time: NamedTime, bound: &mut Bound) -> Option<f64> {
        let days = line.cells.iter().filter_map(|(place, _)| self.cell(*place).timeframe);
        // A day closes a period only for a level. Several days of anything else are a series.
        let is_series = days.filter(|frame| is_day(*frame) && time.frame.contains(*frame)).count() > 2;
        let dated = line.cells.iter().filter_map(|&(place, cost)| {
            let cell =
                self.dated(place).filter(|cell| !(is_series && is_day(cell.frame)) || line.is_flow == Some(false))?;
            Some((place, cost, periods::cost(time, cell)?))
        });
        let dated: Vec<_> = dated.collect();
        let least = dated.iter().map(|(.., cost)| *cost).fold(f64::MAX, f64::min);
        let rivals = || dated.iter().filter(|(.., cost)| *cost <= least + 1e-9);
        let &(place, cost, _) = rivals().min_by_key(|(place, ..)| Reverse(self.sheet(*place).date()))?;
        let (sheet, cell) = (self.sheet(place), self.cell(place));
        let is_restated = |(other, ..): &&(Place, f64, f64)| {
            self.sheet(*other).date() < sheet.date() && self.cell(*other).number != cell.number
        };
        if let Some(&(other, ..)) = rivals().find(is_restated) {
            bound.remarks.push(self.restatement(&self.operand(line, other), other));
        }
        bound.push(self.operand(line, place), cell.timeframe, &[place]);
        Some(cost.min(line.cost + 0.1) + least)
    }

    /// A longer period from its months or quarters: their sum, or the last of a level.
    fn read_months(&self, line: &Line, time: NamedTime, bound: &mut Bound) -> Option<f64> {
        let (whole, is_flow) = (time.frame, line.is_flow?);
        let is_running = whole.last >= self.shelf.today;
        let parts = [6, 3, 1].into_iter().filter_map(|months| {
            let mut frames = self.periods_of(std::slice::from_ref(line), Some(months));
            frames.retain(|frame| is_inside(*frame, whole) && !is_day(*frame));
            let covered = frames.first()?.joined(*frames.last()?);
            let is_unbroken = covered.months() == months * frames.len() as u32;
            let starts = (covered.first - whole.first).num_days() < 8;
            let is_enough = (end_together(covered, whole) || is_running) && (!is_flow || is_unbroken && starts);
            is_enough.then_some((frames, covered))
        });
        let (frames, covered) = parts.max_by_key(|(frames, covered)| (covered.last, Reverse(frames.len())))?;
        let wanted = if is_flow { &frames[..] } else { &frames[frames.len() - 1..] };
        let mut months = Bound::named(String::new(), Operation::Sum);
        wanted.iter().try_for_each(|frame| self.read_cell(line, (*frame).into(), &mut months).map(drop))?;
        if !end_together(covered, whole) {
            let so_far = counted(covered.months(), "month");
            bound.gaps.push(format!("{} is not over, and the figures cover {so_far} of it.", periods::named(whole)));
        }
        bound.remarks.extend(months.remarks);
        match is_flow {
            true => {
                bound.operation = Operation::Sum;
                bound.push(Expression::Apply(Function::Sum, months.values), Some(covered), &months.places);
            }
            false => bound.push(months.values.pop()?, frames.last().copied(), &months.places),
        }
        Some(line.cost + FROM_MONTHS)
    }

    pub(super) fn operand(&self, line: &Line, place: Place) -> Expression {
        let (sheet, cell) = (self.sheet(place), self.cell(place));
        let time = cell.timeframe.map(|frame| format!(", {}", periods::named(frame))).unwrap_or_default();
        let number = if line.is_outflow { cell.number.abs() } else { cell.number };
        let (label, backing) = (format!("{}{time}", sheet.name(cell)), Backing::Quote(sheet.quote(cell.row)));
        Operand { measure: Measure::new(number, &cell.unit), label, backing }.into()
    }

    fn dated(&self, place: Place) -> Option<Dated> {
        let (sheet, Cell { row, column, timeframe, .. }) = (self.sheet(place), self.cell(place));
        let names_month = sheet.rows[*row].names_month || sheet.columns[*column].names_month;
        Some(Dated {
            frame: (*timeframe)?,
            names_month,
            day: sheet.rows[*row].day,
            year_start: self.year_starts.get(&sheet.origin.source).copied(),
        })
    }
}
