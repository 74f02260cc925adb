//! Gives each column of figures its headers. A header that spans several columns is written in one of them only, at
//! their left, middle or right, so what it covers is worked out from the headers below it.

use std::ops::Range;
use std::rc::Rc;

use regex::regex;

use super::grid::Grid;
use super::label::Label;
use super::section::Section;
use super::time::TimeWords;
use crate::domain::table::Scenario;
use crate::domain::time::Timeframe;

/// A column of figures.
pub(super) struct Column {
    /// Its place in the grid's lines.
    pub slot: usize,
    /// From the top down.
    pub labels: Vec<Rc<Label>>,
    /// Those of its lowest header.
    pub bytes: Range<usize>,
    pub time: TimeWords,
    /// The time between the two balances that it stands between, or of the periods that it adds up.
    pub movement: Option<Timeframe>,
    pub scenario: Option<Scenario>,
    pub is_change: bool,
}

/// One line of the header, with a place for each column.
type Headers = Vec<Option<(Rc<Label>, Range<usize>)>>;

pub(super) fn of(grid: &Grid, section: &Section) -> Vec<Column> {
    let body = &grid.lines[section.body.clone()];
    let has_figures = |slot: &usize| body.iter().any(|line| line.slots[*slot].written.is_some());
    let slots: Vec<_> = (section.labels..grid.width()).filter(has_figures).collect();
    let start = body.first().map_or(0, |line| line.bytes.start);
    let column = |&slot: &usize| Column {
        slot,
        labels: Vec::new(),
        bytes: start..start,
        time: TimeWords::default(),
        movement: None,
        scenario: None,
        is_change: false,
    };
    let mut columns: Vec<_> = slots.iter().map(column).collect();
    let lines: Vec<_> = section.header.iter().map(|line| headers(grid, section, *line, &slots)).collect();
    // Whether the column's top header so far is its own, so that one more above it is the same header, wrapped.
    let mut is_own = vec![false; columns.len()];
    for (index, line) in lines.iter().enumerate().rev() {
        let owners = owners(line, &columns, &lines[..index]);
        let text = |at: usize| Some(&line[owners.get(at).copied()??].as_ref()?.0.text);
        for (at, column) in columns.iter_mut().enumerate() {
            let Some((label, bytes)) = owners[at].and_then(|owner| line[owner].as_ref()) else { continue };
            let is_shared = [at.wrapping_sub(1), at + 1].into_iter().any(|other| text(other) == Some(&label.text));
            match column.labels.first_mut() {
                Some(below) if is_own[at] && !is_shared => {
                    *below = Label::of(&format!("{} {}", label.text, below.text))
                }
                Some(below) if below.text == label.text => {}
                Some(_) => column.labels.insert(0, label.clone()),
                None => (column.labels, column.bytes) = (vec![label.clone()], bytes.clone()),
            }
            is_own[at] = [at.wrapping_sub(1), at + 1].iter().all(|other| owners.get(*other) != Some(&owners[at]));
        }
    }
    lend_years(&mut columns);
    let mut ends = lines.iter().flatten().flatten().map(|(label, _)| label).filter(|label| label.awaits_year());
    let shared = ends.next().filter(|first| ends.all(|other| other.time == first.time)).map(|label| label.time);
    let mut follows_change = false;
    for column in &mut columns {
        let labels = || column.labels.iter().rev();
        column.time = labels().fold(TimeWords::default(), |time, label| time.or(label.time));
        column.time = column.time.in_period(shared.unwrap_or_default());
        // The "%" beside a change is that change's.
        let is_bare = |label: &Rc<Label>| {
            label.is_notation() || label.awaits_year() || label.words.eq_ignore_ascii_case("percent")
        };
        column.is_change = labels().any(|label| label.is_change)
            || follows_change && labels().all(is_bare) && labels().next().is_none_or(|label| !label.awaits_year());
        follows_change = column.is_change;
        column.scenario = labels().find_map(|label| label.scenario).filter(|_| !column.is_change);
    }
    columns
}

/// A header that stands over an empty column belongs to the figures beside it.
fn headers(grid: &Grid, section: &Section, line: usize, slots: &[usize]) -> Headers {
    let cells = &grid.lines[line].slots;
    let header = |slot: usize| {
        Some(&cells[slot]).filter(|cell| !cell.text.is_empty()).map(|cell| (Label::of(&cell.text), cell.bytes.clone()))
    };
    let mut headers: Headers = slots.iter().map(|slot| header(*slot)).collect();
    let is_empty = |slot: &usize| grid.lines[section.body.clone()].iter().all(|line| line.slots[*slot].text.is_empty());
    for stray in (section.labels..cells.len()).filter(|slot| !cells[*slot].text.is_empty()).filter(is_empty) {
        let right = slots.partition_point(|slot| *slot < stray);
        let mut beside: Vec<_> = [right, right.wrapping_sub(1)]
            .into_iter()
            .filter(|at| headers.get(*at).is_some_and(Option::is_none))
            .collect();
        beside.sort_by_key(|at| slots[*at].abs_diff(stray));
        if let Some(at) = beside.first() {
            headers[*at] = header(stray);
        }
    }
    headers
}

/// For each column, the place of the header on this line that covers it.
fn owners(line: &Headers, columns: &[Column], above: &[Headers]) -> Vec<Option<usize>> {
    let placed: Vec<(usize, &Label)> =
        line.iter().enumerate().filter_map(|(at, cell)| Some((at, &*cell.as_ref()?.0))).collect();
    let mut owners: Vec<_> = line.iter().enumerate().map(|(at, cell)| cell.as_ref().map(|_| at)).collect();
    let below = Below::of(columns);
    let starts = below.repeats();
    match placed[..] {
        [] => return owners,
        _ if placed.len() == columns.len() => return owners,
        [(at, label)] if label.is_notation() => {
            return if label.notation.scale.is_some() { vec![Some(at); columns.len()] } else { owners };
        }
        _ if placed.iter().all(|(_, label)| label.is_notation()) => return owners,
        [(at, label)] if label.awaits_year() => {
            let has_none = !below.is_timed.contains(&true);
            return below.is_timed.iter().map(|is_timed| (*is_timed || has_none).then_some(at)).collect();
        }
        [_, _, ..] if starts.len() == placed.len() && starts[1] > starts[0] + 1 => {
            for (number, (at, _)) in placed.iter().enumerate() {
                owners[starts[number]..starts.get(number + 1).copied().unwrap_or(columns.len())].fill(Some(*at));
            }
            return owners;
        }
        [(first, _), .., (last, _)] if last - first + 1 == placed.len() => return owners,
        _ => {}
    }
    let places: Vec<_> = placed.iter().map(|(at, _)| *at).collect();
    for ((at, label), range) in placed.iter().zip(below.ranges(&places)) {
        let is_wrapped = regex!(
            r"(?ix) (?:\b(?:of|and|or|per|to|in|from|weighted|average|aggregate|accumulated|gross|additional
            |remaining)|[-/&])$"
        );
        for column in range.filter(|_| !is_wrapped.is_match(&label.text)) {
            let is_named = |line: &Headers| {
                line[column].as_ref().is_some_and(|(label, _)| !label.is_notation() && !label.awaits_year())
            };
            let has_own = below.keys[column].is_empty() && above.iter().any(is_named);
            let is_apart = label.time.is_placed()
                && !label.is_change
                && columns[column].labels.iter().any(|label| label.is_change)
                && below.keys.iter().filter(|key| **key == below.keys[column]).count() == 1;
            if !has_own && !is_apart {
                owners[column] = owners[column].or(Some(*at));
            }
        }
    }
    // "Fiscal 2019" above four quarters covers their total too.
    if let [(at, label)] = placed[..]
        && label.time.is_dated()
        && !label.is_change
    {
        let totals = (0..columns.len()).filter(|column| columns[*column].labels.iter().any(|label| label.is_total));
        totals.for_each(|column| owners[column] = Some(at));
    }
    owners
}

/// What the lower headers say of each column.
struct Below {
    keys: Vec<String>,
    is_timed: Vec<bool>,
}

impl Below {
    fn of(columns: &[Column]) -> Self {
        let key = |column: &Column| column.labels.iter().map(|label| label.text.to_lowercase()).collect::<String>();
        let is_named = |column: &Column| column.labels.iter().any(|label| !label.is_notation());
        let is_timed = |column: &Column| column.labels.iter().any(|label| label.time.is_placed() && !label.is_change);
        let mut keys: Vec<_> = columns.iter().map(key).collect();
        // "€m" under every column tells nothing apart, whereas "$, %, $, %" does.
        if !columns.iter().any(is_named) && keys.iter().filter(|key| !key.is_empty()).all(|key| *key == keys[0]) {
            keys.fill(String::new());
        }
        Self { keys, is_timed: columns.iter().map(is_timed).collect() }
    }

    /// Where the first column's headers come round again.
    fn repeats(&self) -> Vec<usize> {
        (0..self.keys.len()).filter(|at| !self.keys[*at].is_empty() && self.keys[*at] == self.keys[0]).collect()
    }

    /// Whether one header can cover these columns and the one at `next`: no two are alike, and all or none are times.
    fn fits(&self, covered: Range<usize>, next: usize, own: usize) -> bool {
        let is_repeated = !self.keys[next].is_empty() && self.keys[covered].contains(&self.keys[next]);
        !is_repeated && self.is_timed[next] == self.is_timed[own]
    }

    /// The columns that the headers at these places cover.
    fn ranges(&self, places: &[usize]) -> Vec<Range<usize>> {
        let count = self.keys.len();
        let mut start = places[0];
        while start > 0 && self.fits(start..places[0] + 1, start - 1, places[0]) {
            start -= 1;
        }
        let (stands_left, stands_right) = (start == places[0], places.last() == Some(&(count - 1)));
        let mut ranges = Vec::new();
        for (number, &own) in places.iter().enumerate() {
            let next = places.get(number + 1).copied();
            let limit = next.map_or(count, |next| next + 1);
            let end = (own + 1..limit).find(|at| !self.fits(start..*at, *at, own)).unwrap_or(match next {
                None => count,
                Some(next) if stands_left => next,
                Some(_) if stands_right => own + 1,
                Some(next) => (own + next).div_ceil(2).max(own + 1),
            });
            ranges.push(start..end);
            start = end;
        }
        ranges
    }
}

/// In "2019 | % of total | 2018 | % of total", each share is of the year before it.
fn lend_years(columns: &mut [Column]) {
    let below = Below::of(columns);
    for at in 1..columns.len() {
        let is_repeated = below.keys.iter().filter(|key| **key == below.keys[at]).count() > 1
            && below.keys.get(at + 1) != Some(&below.keys[at]);
        if is_repeated && !columns[at].labels.iter().any(|label| label.time.is_placed()) && below.is_timed[at - 1] {
            let times: Vec<_> = columns[at - 1].labels.iter().filter(|label| label.is_time()).cloned().collect();
            let own = std::mem::take(&mut columns[at].labels);
            columns[at].labels = times.into_iter().chain(own.into_iter().filter(|label| !label.is_time())).collect();
        }
    }
}

/// A column "Total" after some periods that follow one another is for all of them.
pub(super) fn date_totals(columns: &mut [Column], fiscal_year_start: u32) {
    let mut run: Option<Timeframe> = None;
    for column in columns {
        match column.time.timeframe(fiscal_year_start).filter(|frame| frame.first < frame.last) {
            Some(frame) if run.is_none_or(|run| run.last.succ_opt() == Some(frame.first)) => {
                run = Some(run.map_or(frame, |run| run.joined(frame)));
            }
            Some(_) => return,
            None if column.labels.iter().all(|label| label.is_total) && !column.labels.is_empty() => {
                column.movement = column.movement.or(run.take());
            }
            None if run.is_some() => return,
            None => {}
        }
    }
}
