//! Decides what a cell's labels name: a metric, and perhaps a segment, another company or a scenario.

use std::collections::{HashMap, HashSet};

use super::name::{CASH, Name, titled_figure, titled_segment};
use crate::domain::fact::Predicate;
use crate::domain::table::{Cell, Heading, Table};
use crate::rules::extract::readers::segment::{can_divide, is_sum_of_segments};
use crate::rules::extract::reading::Party;
use crate::rules::extract::scene::{Scene, scenario};
use crate::text::language::{Pattern, Sentence, patterns};
use crate::vocabulary::{Entry, word_list};

/// A source with more tables than this is a long report, most of whose tables explain one line of another.
const MAX_TABLES_OF_SHORT_SOURCE: usize = 12;
const MAX_TITLE_TOKENS: usize = 24;

patterns! {
    BY_SEGMENT = word_list("naming", "by_segment");
    MAIN_STATEMENT = word_list("naming", "main_statement");
    ASIDE = word_list("naming", "aside");
    OF_ONE_SEGMENT = "segment|division|business unit|subsidiary";
    HEADS_SEGMENTS = "segment|region|geography|product|division|country|market|channel|business (unit|line)
        |store|location";
    INDICATORS = "kpi|kpis|metric|metrics|indicators|stats|statistics|scorecard|highlights";
}

/// What a cell is a figure of.
#[derive(Clone)]
pub(super) struct Named<'a> {
    pub predicate: Predicate,
    pub entry: Option<&'a Entry>,
    pub segment: Option<String>,
    /// Set in a table that compares companies.
    pub party: Option<Party>,
    /// Set in a table that compares scenarios.
    pub scenario: Option<String>,
    pub is_loss: bool,
    pub is_aim: bool,
    /// Whether its column calls it a result, also under a heading of goals.
    pub is_result: bool,
}

/// The names of a table's rows and columns.
pub(super) struct Naming<'s, 'a> {
    scene: &'s Scene<'a>,
    table: &'s Table,
    rows: Vec<Vec<Name<'a>>>,
    columns: Vec<Vec<Name<'a>>>,
    /// For each row, the total that it is a part of.
    totals: Vec<Option<usize>>,
    /// The figures that some row or column calls a total.
    totalled: HashSet<&'a Predicate>,
    /// The figures that stand under several groups.
    repeated: HashSet<&'a Predicate>,
    /// The figure that the corner or the title names, as in "Revenue by region".
    titled: Option<&'a Entry>,
    is_by_segment: bool,
    /// The one segment that its title names.
    pub segment: Option<String>,
    /// Whether its figures can be taken for the whole company's.
    gives_whole: bool,
    /// Whether it is a table of the figures that a company follows, so that any of its labels can name a metric.
    makes_metrics: bool,
    /// Whether a "Closing balance" in it is one of cash.
    speaks_of_cash: bool,
    is_in_long_report: bool,
}

impl<'s, 'a> Naming<'s, 'a> {
    pub(super) fn of(scene: &'s Scene<'a>, table: &'s Table, among: usize) -> Option<Self> {
        let names = |heading: &Heading| {
            // Bookkeeping programs call revenue "Income".
            let is_income = |name: &str| {
                heading.names[0].eq_ignore_ascii_case("income")
                    && heading.names.len() > 1
                    && name.eq_ignore_ascii_case("total income")
            };
            heading
                .names
                .iter()
                .filter_map(|name| Name::of(scene, if is_income(name) { "Total revenue" } else { name }))
                .collect()
        };
        let (rows, columns): (Vec<Vec<Name>>, Vec<Vec<Name>>) =
            (table.rows.iter().map(names).collect(), table.columns.iter().map(names).collect());
        let title: Vec<_> =
            table.title.iter().rev().take(3).chain([&table.corner]).map(|line| Sentence::of(line)).collect();
        let has = |pattern: &Pattern| title.iter().any(|line| pattern.is_in(&line.tokens));
        let is_formal = scene.participants.form.is_formal;
        let has_length =
            |months: u32| table.cells.iter().any(|cell| cell.timeframe.is_some_and(|frame| frame.months() == months));
        let is_monthly = has_length(1) && !is_formal;
        // A sentence may mention a statement without being its title.
        let is_title = |line: &&Sentence| line.tokens.len() <= MAX_TITLE_TOKENS && !ASIDE.is_in(&line.tokens);
        let is_main = title.iter().filter(is_title).any(|line| MAIN_STATEMENT.is_in(&line.tokens));
        if has(&ASIDE) && !is_monthly && !is_main {
            return None;
        }
        let mut totals = vec![None; rows.len()];
        for (index, row) in table.rows.iter().enumerate() {
            row.parts.iter().for_each(|part| totals[*part] = Some(index));
        }
        let own = || rows.iter().chain(&columns).filter_map(|path| path.last());
        let totalled =
            own().filter(|name| name.is_total).filter_map(Name::whole).map(|entry| &entry.predicate).collect();
        let mut groups: HashMap<_, HashSet<_>> = HashMap::new();
        for path in &rows {
            if let [.., group, name] = &path[..]
                && let Some(entry) = name.whole()
            {
                groups.entry(&entry.predicate).or_default().insert(&group.text);
            }
        }
        let repeated = groups.into_iter().filter(|(_, groups)| groups.len() > 1).map(|(figure, _)| figure).collect();
        let is_by_segment = has(&BY_SEGMENT) || title.last().is_some_and(|corner| HEADS_SEGMENTS.is_in(&corner.tokens));
        let titled = title.iter().rev().take(1).chain(&title).find_map(|line| titled_figure(scene, line));
        let is_in_long_report = among > MAX_TABLES_OF_SHORT_SOURCE && !is_monthly;
        let segment = title[..title.len() - 1].iter().find_map(titled_segment).filter(|_| !is_main);
        let is_of_segment = has(&OF_ONE_SEGMENT) && !is_by_segment || segment.is_some();
        let gives_whole = (is_main || !is_in_long_report) && !is_of_segment;
        let has_figure = rows
            .iter()
            .chain(&columns)
            .filter_map(|path| path.last())
            .any(|name| name.figure.is_some() && !name.is_balance);
        let is_followed = is_monthly || has_length(3) || has_figure || scene.section.holds_figures || has(&INDICATORS);
        let makes_metrics = is_followed && !is_in_long_report && !is_formal;
        let speaks_of_cash = is_monthly || table.cells.iter().all(|cell| cell.timeframe.is_none()) || has(&CASH);
        Some(Self {
            scene,
            table,
            rows,
            columns,
            totals,
            totalled,
            repeated,
            titled,
            is_by_segment,
            segment,
            gives_whole,
            makes_metrics,
            speaks_of_cash,
            is_in_long_report,
        })
    }

    pub(super) fn of_cell(&self, cell: &Cell) -> Option<Named<'a>> {
        let (heading, column) = (&self.table.columns[cell.column], &self.columns[cell.column][..]);
        let row = &self.rows[cell.row][..];
        let is_unlabelled = self.table.rows[cell.row].path.is_empty() && self.table.rows.len() > 1;
        let is_under_per_unit = row.iter().rev().skip(1).any(|group| group.is_per_unit);
        if heading.is_change || is_unlabelled || is_under_per_unit {
            return None;
        }
        // The "Total" under a group of segments is the whole.
        let own = &self.table.rows[cell.row];
        let is_whole = own.is_total
            && row.len() < own.names.len()
            && row.iter().all(|name| name.figure.is_none() && !name.may_be_segment);
        let mut named = match (if is_whole && !column.is_empty() { &[] } else { row }, column) {
            (_, []) => self.in_row(cell)?,
            ([], [name]) if name.figure.is_some() || self.table.rows[cell.row].names.is_empty() => {
                self.by_name(name, None, cell)?
            }
            ([], [_]) => return None,
            ([part], [name]) | ([], [part, name]) if name.whole().is_some() && part.figure.is_none() => {
                self.of_segment(name, part, self.totals[cell.row].is_some() || self.repeats(name))?
            }
            ([], [name, part]) => self.of_segment(name, part, true)?,
            (_, [other]) => self.beside(self.in_row(cell)?, other)?,
            _ => return None,
        };
        let says_result = |text: &String| matches!(&*text.to_lowercase(), "actual" | "actuals" | "result" | "current");
        named.is_result = heading.path.iter().any(says_result);
        let is_placed = match (&named.segment, &self.segment) {
            (Some(_), Some(_)) => false,
            (Some(_), None) => self.is_by_segment || self.gives_whole,
            (None, Some(_)) => true,
            (None, None) => self.gives_whole,
        };
        named.segment = named.segment.or(self.segment.clone());
        let is_placed = is_placed && (named.segment.is_none() || named.entry.is_none_or(can_divide));
        is_placed.then_some(named)
    }

    /// What a row names, with its groups.
    fn in_row(&self, cell: &Cell) -> Option<Named<'a>> {
        let (heading, path) = (&self.table.rows[cell.row], &self.rows[cell.row]);
        let has_own_name = heading.names.last().is_some_and(|last| path.last().is_some_and(|name| name.text == *last));
        let total = self.totals[cell.row];
        match &path[..] {
            [] => Some(Named::of(self.titled.filter(|_| total.is_none())?)),
            // A group's "Total", or one of its months.
            [name] if !has_own_name => self.by_name(name, None, cell),
            [name] => self.by_name(name, total, cell),
            [.., group, name] if name.figure.is_some() => match name.whole() {
                Some(entry)
                    if group.is_region || self.repeated.contains(&entry.predicate) && group.figure.is_none() =>
                {
                    self.of_segment(name, group, self.is_by_segment || !self.is_in_long_report)
                }
                Some(entry)
                    if group
                        .figure
                        .as_ref()
                        .is_some_and(|(other, part)| other.predicate == entry.predicate && part.is_some()) =>
                {
                    self.by_name(group, None, cell)
                }
                // "Revenue" under "Cost of revenue" is a part of those costs.
                Some(entry)
                    if group.whole().is_some_and(|other| other.predicate != entry.predicate)
                        && total.is_some_and(|total| self.closes(total, group)) =>
                {
                    None
                }
                _ => self.by_name(name, total, cell),
            },
            [group, name]
                if group
                    .whole()
                    .is_some_and(|entry| is_sum_of_segments(entry) || name.is_region || self.is_by_segment) =>
            {
                self.of_segment(group, name, total.is_some_and(|total| self.closes(total, group)) || !self.has_parts())
            }
            [_, name] if has_own_name && is_monthly(cell) => self.by_name(name, total, cell),
            _ => None,
        }
    }

    /// A row or column with one name. `total` is the row that it adds up to.
    fn by_name(&self, name: &Name<'a>, total: Option<usize>, cell: &Cell) -> Option<Named<'a>> {
        let whole = total.and_then(|total| match &self.rows[total][..] {
            [] => self.titled,
            [.., name] => name.whole().filter(|_| name.is_total),
        });
        let with = |named: Named<'a>| Named { is_loss: name.is_loss, is_aim: name.is_aim, ..named };
        match &name.figure {
            Some(_) if name.is_balance && !self.speaks_of_cash => return None,
            Some((entry, Some(segment))) => {
                return Some(with(Named { segment: Some(segment.clone()), ..Named::of(entry) }));
            }
            // Of two that name one figure, the total keeps the name.
            Some((entry, None)) if name.is_total || !self.totalled.contains(&entry.predicate) => {
                return Some(with(Named::of(entry)));
            }
            _ => {}
        }
        let whole = whole
            .or(self.titled.filter(|_| self.is_by_segment && !self.has_parts()))
            .filter(|entry| is_sum_of_segments(entry));
        // The lines of a monthly update are followed from month to month, each as a metric of its own.
        if let Some(entry) = whole.filter(|_| name.is_region || self.is_by_segment || !is_monthly(cell)) {
            return name.may_be_segment.then(|| Named { segment: Some(name.text.clone()), ..Named::of(entry) });
        }
        let is_detail = !self.makes_metrics || total.is_some() && !is_monthly(cell) || name.is_region;
        let predicate = name.own.clone().filter(|_| !is_detail)?;
        Some(with(Named::new(predicate, None)))
    }

    /// A figure for one segment. `is_shown` says whether the table's layout shows `part` to be one.
    fn of_segment(&self, figure: &Name<'a>, part: &Name, is_shown: bool) -> Option<Named<'a>> {
        let entry =
            figure.whole().filter(|_| part.may_be_segment && (is_shown || part.is_region || self.is_by_segment))?;
        Some(Named {
            segment: Some(part.text.clone()),
            is_loss: figure.is_loss,
            is_aim: figure.is_aim,
            ..Named::of(entry)
        })
    }

    /// A row's figure, under a column that names a scenario, a segment or a company.
    fn beside(&self, named: Named<'a>, column: &Name) -> Option<Named<'a>> {
        let header = Sentence::of(&column.text);
        if scenario::names(&header).next().is_some() {
            return Some(Named { scenario: Some(column.text.clone()), ..named });
        }
        named.entry.filter(|_| named.segment.is_none() && column.may_be_segment)?;
        let has_total = self.table.columns.iter().any(|column| column.is_total);
        if header.word(0) != "us" || self.is_by_segment || has_total {
            if column.is_region || self.is_by_segment || has_total && !self.is_in_long_report {
                return Some(Named { segment: Some(column.text.clone()), ..named });
            }
            let name = header.name_at(0).filter(|name| *name == header.all() && !self.is_in_long_report)?;
            return Some(Named { party: Some(self.scene.company(&header, name)?), ..named });
        }
        match self.columns.iter().flatten().filter(|other| other.is_region).count() {
            0 | 1 => Some(Named { party: Some(self.scene.we()?), ..named }),
            _ => Some(Named { segment: Some(column.text.clone()), ..named }),
        }
    }

    /// Whether several columns name this figure, each for something else.
    fn repeats(&self, name: &Name) -> bool {
        self.columns.iter().filter(|path| path.len() > 1 && path[1].text == name.text).count() > 1
    }

    /// Whether this total is the group's own.
    fn closes(&self, total: usize, group: &Name) -> bool {
        self.rows[total].iter().any(|name| name.text == group.text)
    }

    fn has_parts(&self) -> bool {
        self.totals.iter().take(500).any(Option::is_some)
    }
}

impl<'a> Named<'a> {
    fn of(entry: &'a Entry) -> Self {
        Self::new(entry.predicate.clone(), Some(entry))
    }

    fn new(predicate: Predicate, entry: Option<&'a Entry>) -> Self {
        Self {
            predicate,
            entry,
            segment: None,
            party: None,
            scenario: None,
            is_loss: false,
            is_aim: false,
            is_result: false,
        }
    }
}

fn is_monthly(cell: &Cell) -> bool {
    cell.timeframe.is_none_or(|frame| frame.months() == 1)
}
