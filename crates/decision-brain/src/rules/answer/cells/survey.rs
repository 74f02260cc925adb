//! Looks over the periods or the parts of a figure, for the highest, the top few, a count or a list.

use mcp_core::wording::{capitalised, joined};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::binder::{Binder, Bound, Place};
use super::fit_of;
use super::lines::Line;
use super::periods::{self, earlier, named};
use super::sheet::is_percent;
use super::sought::Sought;
use crate::domain::figure::{Breakdown, BreakdownRow, Operation};
use crate::rules::answer::question::{Across, Calculation, NamedTime, Survey};
use crate::rules::answer::working::Working;
use crate::rules::compute::{Backing, Expression, Function, Measure, Operand};
use crate::text::label::{Word, words_of};

const MAX_ROWS: usize = 36;
const DEFAULT_TOP: usize = 5;
/// Any breakdown may be called by these. For another noun, the table has to have the word.
const GENERAL_NOUNS: &str = "category categories line lines item items component components type types kind kinds \
    source sources stream streams area areas part parts one ones product products segment segments";
const PLACES: &str = "emea apac americas america europe asia international domestic";

/// One of the figures that are looked over.
struct Entry {
    label: String,
    value: Expression,
    measure: Measure,
}

/// The figures that are looked over, and what they are figures of.
struct Field {
    entries: Vec<Entry>,
    /// "Revenue in 2024".
    name: String,
    by: String,
    is_series: bool,
    cost: f64,
}

impl Binder<'_> {
    pub(super) fn survey(&mut self, survey: &Survey) -> Option<Working> {
        let field = match &survey.across {
            Across::Periods(calculation) => self.across_periods(calculation, survey)?,
            Across::Parts { measure, noun } => self.across_parts(measure, noun, survey)?,
            Across::Terms(terms) => {
                let lent = terms.join(" , ");
                let chosen = terms.iter().map(|term| {
                    let mut calculation = Calculation::Term(term.clone());
                    if let Some(change) = survey.change {
                        calculation = Calculation::Over(change, Box::new(calculation));
                    }
                    let bounds = self.one(&calculation, &survey.times, &lent);
                    self.choose(bounds)
                });
                let bounds = chosen.collect::<Option<Vec<_>>>()?;
                (bounds[0].places != bounds[1].places).then_some(())?;
                field(format!("these {}", bounds[0].time()), "figure", &bounds)?
            }
        };
        (field.entries.len() > 1).then(|| worded(field, survey))?
    }

    fn across_periods(&mut self, calculation: &Calculation, survey: &Survey) -> Option<Field> {
        let mut times = self.times_of(calculation, &survey.times, "");
        let compared = survey.change.map(|change| Calculation::Over(change, Box::new(calculation.clone())));
        if let Some(compared) = &compared {
            times.retain(|time| !self.one(compared, &(*time).into(), "").is_empty());
        }
        (times.len() > 1).then_some(())?;
        let bounds = self.each(compared.as_ref().unwrap_or(calculation), &times, "");
        let series = self.choose(bounds)?;
        let entries = series.values.into_iter().zip(series.frames).map(|(value, frame)| entry(named(frame?), value));
        let by =
            [(1, "month"), (3, "quarter"), (12, "year")].into_iter().find(|it| it.0 == periods::length(times[0].frame));
        let (by, name) = (by.map_or("period", |(_, by)| by).to_owned(), series.name);
        Some(Field { entries: entries.collect::<Option<_>>()?, name, by, is_series: true, cost: series.cost })
    }

    fn across_parts(&mut self, measure: &str, noun: &str, survey: &Survey) -> Option<Field> {
        let (mut words, noun_words) = (words_of(measure), words_of(noun));
        let is_general = noun_words.iter().all(|word| GENERAL_NOUNS.split_whitespace().any(|it| it == word.written));
        let is_place = noun.starts_with("region") || noun.starts_with("geograph");
        let with_noun = [words.clone(), noun_words.clone()].concat();
        let wholes = self
            .wholes(&with_noun, &noun_words)
            .or_else(|| (is_general || is_place).then(|| self.wholes(&words, &[]))?);
        let (parts, cost, has_noun) = wholes?;
        let names = |line: &Line| self.sheet(line.cells[0].0).name(self.cell(line.cells[0].0)).to_lowercase();
        let are_places = parts.iter().any(|line| PLACES.split(' ').any(|place| names(line).contains(place)));
        (has_noun || is_general || are_places).then_some(())?;
        let latest = || self.periods_of(&parts, survey.times.grain).pop().map(NamedTime::from);
        let mut times = match (&survey.times.named[..], survey.times.range, survey.change) {
            ([first, .., last], _, Some(_)) => vec![*first, *last],
            (_, Some(range), _) => vec![range.into()],
            ([], ..) => Vec::from_iter(latest()),
            ([only], ..) => vec![*only],
            _ => return None,
        };
        if let (Some(_), [only]) = (survey.change, &times[..]) {
            times = vec![earlier(*only, survey.times.step.unwrap_or(periods::length(only.frame)))?, *only];
        }
        let mut bounds = Vec::from_iter(parts.iter().filter_map(|line| self.read(line, &times)));
        if let Some(change) = survey.change {
            for bound in &mut bounds {
                bound.frames.reverse();
                bound.values = vec![Expression::Apply(change, bound.values.drain(..).rev().collect())];
            }
            bounds.retain(|bound| bound.values[0].evaluate().is_ok());
        }
        words.retain(super::sheet::is_telling);
        let name = Vec::from_iter(words.iter().map(|word| word.written.as_str())).join(" ");
        let name = if name.is_empty() { noun } else { &name };
        let change = if survey.change.is_some() { "change in " } else { "" };
        let by = if noun.is_empty() { "part" } else { noun };
        Some(Field { cost: cost + 0.1, ..field(format!("{change}{name} {}", bounds.first()?.time()), by, &bounds)? })
    }

    /// The lines that make up a figure, the cost of that, and whether their table has the noun for them.
    fn wholes(&mut self, words: &[Word], noun: &[Word]) -> Option<(Vec<Line>, f64, bool)> {
        let noun = Sought::new(noun.to_vec(), self.shelf.vocabulary);
        let has_noun = |binder: &Self, place: Place| {
            let (sheet, cell) = (binder.sheet(place), binder.cell(place));
            let mut labels = sheet.title.iter().chain([&sheet.rows[cell.row].words, &sheet.columns[cell.column].words]);
            noun.words.is_empty() || labels.any(|words| noun.overlap(words).sought != 0)
        };
        let lines = self.lines_in_tables(words, "", false);
        let totals = lines.iter().take_while(|line| line.cost <= lines[0].cost + 0.6);
        let mut totals = totals.filter(|line| has_noun(self, line.cells[0].0));
        if let Some((parts, line)) = totals.find_map(|line| Some((self.parts_of(line.cells[0].0)?, line))) {
            return Some((parts, line.cost.max(0.0), !noun.words.is_empty()));
        }
        let parts = self.named_parts(words, "")?;
        has_noun(self, parts[0].cells[0].0).then_some((parts, 0.3, !noun.words.is_empty()))
    }

    /// The lines that a total adds up.
    fn parts_of(&self, total: Place) -> Option<Vec<Line>> {
        let (sheet, whole) = (self.sheet(total), self.cell(total));
        let (row, is_total_column) = (&sheet.table.rows[whole.row], sheet.table.columns[whole.column].is_total);
        let cells = sheet.table.cells.iter().enumerate().filter(|(_, cell)| {
            let is_beside =
                cell.row == whole.row && cell.column != whole.column && is_percent(cell) == is_percent(whole);
            match is_total_column && row.parts.is_empty() {
                true => is_beside && cell.timeframe == whole.timeframe && cell.scenario == whole.scenario,
                false => cell.column == whole.column && row.parts.contains(&cell.row),
            }
        });
        let line = |index: usize| {
            let same = (0..sheet.line_of.len()).filter(|other| sheet.line_of[*other] == sheet.line_of[index]);
            self.line_of(same.map(|cell| (Place { sheet: total.sheet, cell }, 0.0)).collect())
        };
        Some(Vec::from_iter(cells.map(|(index, _)| line(index)))).filter(|parts| parts.len() > 1)
    }

    /// The neighbouring rows, or columns, that each have the term's words and more, and of which none is a total.
    pub(super) fn named_parts(&mut self, words: &[Word], lent: &str) -> Option<Vec<Line>> {
        let sought = Sought::new(words.to_vec(), self.shelf.vocabulary);
        let miss = self.miss.take();
        let mut lines = self.lines_in_tables(words, lent, true);
        self.miss = miss;
        let is_named = |line: &Line| {
            let (sheet, cell) = (self.sheet(line.cells[0].0), self.cell(line.cells[0].0));
            let has =
                [&sheet.rows[cell.row], &sheet.columns[cell.column]].map(|label| sought.overlap(&label.words).sought);
            let is_total = sheet.table.rows[cell.row].is_total || sheet.table.columns[cell.column].is_total;
            (!is_total && !sheet.is_sentence).then_some((has[0] | has[1]) & sought.required)
        };
        let first = lines.iter().find(|line| is_named(line).is_some())?.clone();
        let (place, cell) = (first.cells[0].0, self.cell(first.cells[0].0));
        lines.retain(|line| line.cells[0].0.sheet == place.sheet && is_named(line) == is_named(&first));
        lines.retain(|line| is_percent(self.cell(line.cells[0].0)) == is_percent(cell));
        let sharing = |is_row: bool| {
            let shares = |line: &&Line| {
                let other = self.cell(line.cells[0].0);
                other.timeframe == cell.timeframe
                    && if is_row { other.row == cell.row } else { other.column == cell.column }
            };
            Some(Vec::from_iter(lines.iter().filter(shares).cloned())).filter(|parts| parts.len() > 1)
        };
        let mut parts = sharing(false).or_else(|| sharing(true))?;
        parts.sort_by_key(|line| line.cells[0].0.cell);
        Some(parts)
    }
}

fn entry(label: String, value: Expression) -> Option<Entry> {
    Some(Entry { label, measure: value.evaluate().ok()?, value })
}

fn field(name: String, by: &str, bounds: &[Bound]) -> Option<Field> {
    let entries = bounds.iter().map(|bound| entry(bound.name.clone(), bound.values.first()?.clone()));
    let cost = bounds.iter().map(|bound| bound.cost).fold(0.0, f64::max);
    let name = name.trim_end().to_owned();
    Some(Field { entries: entries.collect::<Option<_>>()?, name, by: by.to_owned(), is_series: false, cost })
}

fn worded(Field { mut entries, name, by, is_series, cost }: Field, survey: &Survey) -> Option<Working> {
    // Costs that a statement shows in brackets are ranked by their size.
    let may_be_cost = !is_series || crate::vocabulary::timing::is_outflow(&mcp_core::search::words(&name));
    let is_outflow =
        survey.change.is_none() && may_be_cost && entries.iter().all(|it| it.measure.number <= Decimal::ZERO);
    let size = |entry: &Entry| if is_outflow { entry.measure.number.abs() } else { entry.measure.number };
    let (all, first) = (entries.len(), entries[0].value.operands().first().copied()?.clone());
    let unit = entries[0].measure.unit.clone();
    entries.retain(|entry| {
        survey.thresholds.iter().all(|threshold| size(entry).to_f64().is_some_and(|size| threshold.admits(size)))
    });
    let is_ranked = matches!(survey.operation, Operation::Highest | Operation::Lowest | Operation::Top);
    if is_ranked {
        entries.sort_by_key(|entry| if survey.operation == Operation::Lowest { size(entry) } else { -size(entry) });
    }
    let values = || Vec::from_iter(entries.iter().map(|entry| entry.value.clone()));
    let labels = |count: usize| joined(&Vec::from_iter(entries.iter().take(count).map(|entry| entry.label.as_str())));
    let end = if survey.operation == Operation::Lowest { "lowest" } else { "highest" };
    let top = survey.limit.filter(|limit| *limit > 1).or((survey.operation == Operation::Top).then_some(DEFAULT_TOP));
    let (operation, opening, expression) = match survey.operation {
        Operation::Count => {
            let count = Operand { measure: Measure::new(entries.len().into(), "count"), label: by.clone(), ..first };
            (Operation::Count, format!("Of the {all} figures for {name}, the number that count is"), Some(count.into()))
        }
        _ if entries.is_empty() => (Operation::List, format!("None of the {all} figures for {name} is such"), None),
        _ if is_ranked && top.is_some() => (Operation::Top, format!("The {end} for {name} are {}", labels(top?)), None),
        _ if is_ranked => {
            let tied = entries.iter().filter(|entry| size(entry) == size(&entries[0])).count();
            let function = if (survey.operation == Operation::Lowest) != is_outflow {
                Function::Lowest
            } else {
                Function::Highest
            };
            let opening = format!("{} had the {end} {name}, at", capitalised(&labels(tied)));
            (survey.operation, opening, Some(Expression::Apply(function, values())))
        }
        Operation::Mean => (
            Operation::Mean,
            format!("The average {name} per {by} was"),
            Some(Expression::Apply(Function::Mean, values())),
        ),
        Operation::Median => (
            Operation::Median,
            format!("The median {name} per {by} was"),
            Some(Expression::Apply(Function::Median, values())),
        ),
        _ => (Operation::List, format!("{}, by {by}", capitalised(&name)), None),
    };
    let shown = top.filter(|_| is_ranked).unwrap_or(MAX_ROWS).min(entries.len());
    let shown = if is_series && !is_ranked { &entries[entries.len() - shown..] } else { &entries[..shown] };
    let cited = shown
        .iter()
        .flat_map(|entry| entry.value.operands())
        .filter(|_| expression.is_none() || operation == Operation::Count);
    let quotes = cited.filter_map(|operand| match &operand.backing {
        Backing::Quote(quote) => Some(quote.clone()),
        Backing::Fact(_) => None,
    });
    let rows = shown.iter().map(|entry| BreakdownRow { label: entry.label.clone(), number: entry.measure.to_f64() });
    let left_out = entries.len() - shown.len();
    let breakdown = Breakdown { by, unit, is_series: is_series && !is_ranked, rows: rows.collect(), left_out };
    let (quotes, (remarks, gaps)) = (quotes.collect(), Default::default());
    Some(Working {
        opening,
        operation,
        expression,
        quotes,
        breakdown: Some(breakdown),
        remarks,
        gaps,
        fit: fit_of(cost),
    })
}
