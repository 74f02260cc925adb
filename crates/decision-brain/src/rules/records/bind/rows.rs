//! Answers that are about single rows: the largest, the latest, a list of them, or how a deal ended.

use mcp_core::wording::{capitalised, counted};

use super::calculation::Calculation;
use super::mention::Mention;
use super::reply::{MAX_NAMED, breakdown, named};
use super::request::{Group, Ranking, Request};
use super::tally::Figure;
use super::{Binder, Binding, Stop};
use crate::domain::figure::Operation;
use crate::domain::records::{BLANK, ColumnKind, day_of};
use crate::rules::answer::question::Goal;
use crate::rules::answer::working::{Part, Working};
use crate::rules::compute::Measure;
use crate::rules::records::query::{Aggregate, Key, Order, Query, Tally};
use crate::rules::records::union::SOURCE_COLUMN;
use crate::rules::records::{Listed, list};
use crate::text::wording::{date, shortened};
use crate::vocabulary::records::{Sense, WORDS};

/// How many of a row's texts describe it, and how many rows are cited one by one.
const MAX_TEXTS_OF_ROW: usize = 6;
const MAX_TEXT_CHARACTERS: usize = 60;
const MAX_ROWS_CITED: usize = 5;

impl Binder<'_> {
    fn plain_figure(&self, request: &Request, aggregate: Aggregate, left_out: &[&Mention]) -> Binding<Figure> {
        match self.calculation(request, Some(aggregate), left_out)? {
            Calculation::One(figure) => Ok(figure),
            other => Err(Stop::Unplaced(Part::Operation, format!("{} for single rows", other.name()), Vec::new())),
        }
    }

    pub(super) fn ranked_rows(&self, request: &Request, ranking: Ranking) -> Binding<Working> {
        let is_lowest = ranking.order == Order::LowestFirst;
        let request = &Request { counts: false, ..request.clone() };
        if request.average.is_some() {
            return Err(Stop::Unplaced(
                Part::Operation,
                "what is compared".to_owned(),
                self.names_of(ColumnKind::Text),
            ));
        }
        let figure = self.plain_figure(request, if is_lowest { Aggregate::Lowest } else { Aggregate::Highest }, &[])?;
        let query = Query { order: ranking.order, ..figure.query() };
        let Listed { rows, rows_in_all } = self.list(&query, ranking.skipped, ranking.wanted.min(MAX_NAMED))?;
        let rows: Vec<_> = rows.into_iter().filter_map(|(row, measure)| Some((row, measure?))).collect();
        if ranking.wanted == 1 && ranking.skipped == 0 && !rows.is_empty() {
            let operand = self.operand(&figure, None)?;
            let opening = format!("{} ({}) was", capitalised(&figure.in_words()), self.describe(rows[0].0));
            return Ok(Working::new(opening, Calculation::One(figure).operation(), operand.into(), 1.0));
        }
        let location = format!("{} ({})", query.in_words(&figure.tally), counted(rows_in_all, "row"));
        self.tell_working(&location);
        self.notes.borrow_mut().rows.extend(rows.iter().map(|(row, _)| *row).take(MAX_ROWS_CITED));
        let rows: Vec<_> = rows.into_iter().map(|(row, measure)| (self.describe(row), measure)).collect();
        let name = figure.in_words();
        match &rows[..] {
            [] => Err(Stop::NoRows(name, Vec::new())),
            [(row, measure)] if ranking.wanted == 1 => {
                let name = name.replacen("the", ["The", "The second", "The third"][ranking.skipped], 1);
                let operand = self.cited(measure.clone(), name.clone(), location);
                Ok(Working::new(format!("{name} ({row}) was"), Operation::Lookup, operand.into(), 1.0))
            }
            _ => {
                let each = rows.iter().map(|(row, measure)| format!("{} ({row})", measure.in_words()));
                let opening =
                    format!("{}, in order: {}. The first is", capitalised(&name), Vec::from_iter(each).join("; "));
                let working =
                    Working::new(opening, Operation::Top, self.cited(rows[0].1.clone(), name, location).into(), 1.0);
                Ok(Working { breakdown: Some(breakdown("row", false, &rows, MAX_NAMED)), ..working })
            }
        }
    }

    /// "When did we last pay Acme?", "Which deals did we lose?", "List the refunds".
    pub(super) fn asks_for_rows(&self, request: &Request) -> bool {
        let first = &self.mentions[0];
        let is_narrowed = self.mentions.iter().any(|it| it.narrows() || it.time.is_some());
        let has_rows = self.mentions.iter().any(|it| it.names_rows);
        let is_listing = first.is_word(&["list", "which", "show"]) || self.question.plan.goal == Goal::Party;
        let is_of_level =
            self.mentions.iter().any(|it| it.is(Sense::Balance) || it.column(ColumnKind::Number).is_some());
        let is_end = (self.has(Sense::First) || self.has(Sense::Last)) && (has_rows || !is_of_level);
        let asks_date = first.is_word(&["when"])
            || self
                .mentions
                .iter()
                .any(|it| it.column(ColumnKind::Date).is_some() && it.words.iter().any(|word| word == "date"))
                && !self.mentions.iter().any(|it| it.time.is_some());
        !request.counts
            && request.average.is_none()
            && (is_end
                || asks_date && is_narrowed
                || is_listing && has_rows && !self.mentions.iter().any(|it| it.is_word(&["total"])))
    }

    pub(super) fn listed_rows(&self, request: &Request) -> Binding<Working> {
        let has_amounts = self.books.amount.is_some() || self.books.is_ledger();
        let by = self.date_for(&Vec::from_iter(&self.mentions)).map(|date| self.column(date).name.clone());
        if has_amounts && (self.has(Sense::First) || self.has(Sense::Last)) {
            let by = by.ok_or_else(|| self.no_period("the order of the rows"))?;
            let (aggregate, end) =
                if self.has(Sense::First) { (Aggregate::First(by), "first") } else { (Aggregate::Last(by), "latest") };
            let figure = self.plain_figure(request, aggregate, &[])?;
            self.require(Vec::from_iter(0..self.books.names.len()))?;
            let operand = self.operand(&figure, None)?;
            let row = self.only_row().map(|row| self.describe(row)).unwrap_or_default();
            return Ok(Working::new(
                format!("The {end} {} ({row}) was", figure.in_words()),
                Operation::Lookup,
                operand.into(),
                1.0,
            ));
        }
        let figure = self.plain_figure(&Request { counts: true, ..request.clone() }, Aggregate::Count, &[])?;
        let query = Query { order: Order::Natural, ..figure.query() };
        let Listed { rows, rows_in_all } = self.list(&query, 0, MAX_NAMED)?;
        if rows.is_empty() {
            return Err(Stop::NoRows(figure.in_words(), Vec::new()));
        }
        let location = format!(
            "{} ({})",
            query.in_words(&figure.tally).replacen("the count of", "the", 1),
            counted(rows_in_all, "row")
        );
        self.notes.borrow_mut().rows.extend(rows.iter().map(|(row, _)| *row).take(MAX_ROWS_CITED));
        let mut each: Vec<_> =
            rows.iter().map(|(row, amount)| self.describe_with_amount(*row, amount.as_ref())).collect();
        each.extend((rows_in_all > rows.len()).then(|| format!("and {} more", rows_in_all - rows.len())));
        let mut working = self.told(format!(
            "{} has {}{}: {}",
            self.table.name,
            counted(rows_in_all, "row"),
            figure.circumstances(),
            each.join("; ")
        ));
        working.quotes.push(self.header(location));
        Ok(working)
    }

    /// Whether it asks if a named deal was won or lost.
    pub(super) fn asks_of_stage(&self, request: &Request) -> bool {
        let stage = self.books.stages.as_ref().map(|stages| stages.place);
        let is_stage = |it: &Mention| it.names_stage() || it.value_of().is_some() && it.value_of() == stage;
        let compares = self.has(Sense::More) || self.has(Sense::Less) || request.ranking.is_some();
        !compares
            && self.mentions.iter().any(is_stage)
            && self.mentions.iter().any(|it| it.value_of().is_some() && !is_stage(it))
    }

    pub(super) fn verdict(&self, request: &Request) -> Binding<Working> {
        let Some(stages) = &self.books.stages else { return Err(Stop::Silent) };
        let request = &Request {
            counts: true,
            group: Some(Group {
                key: Key::Column(self.column(stages.place).name.clone()),
                noun: String::new(),
                is_counted: false,
            }),
            ..request.clone()
        };
        let asked: Vec<_> =
            self.mentions.iter().filter(|it| it.names_stage() || it.value_of() == Some(stages.place)).collect();
        let (all, matching) =
            (self.plain_figure(request, Aggregate::Count, &asked)?, self.plain_figure(request, Aggregate::Count, &[])?);
        let query = Query {
            order: Order::Natural,
            tally: Tally { aggregate: Aggregate::Count, ..all.tally.clone() },
            ..all.query()
        };
        let Listed { rows, rows_in_all } = self.list(&query, 0, MAX_ROWS_CITED)?;
        let matches = self.run(&matching.query())?.total.parts[0].rows;
        let by_stage =
            self.by_group(&Calculation::One(all.clone()), &Key::Column(self.column(stages.place).name.clone()))?;
        let is_choice = asked.len() > 1;
        let answer = match matches {
            _ if is_choice => "",
            0 => "No. ",
            all if all == rows_in_all => "Yes. ",
            _ => "Some of them. ",
        };
        let sentence = match &rows[..] {
            [] => return Err(Stop::NoRows(all.in_words(), Vec::new())),
            [(row, _)] => format!(
                "The deal{} is “{}”: {}",
                all.circumstances(),
                self.table.frame.text(stages.place, *row),
                self.describe_with_amount(*row, None)
            ),
            _ => {
                format!("There are {}{}: {}", counted(rows_in_all, "deal"), all.circumstances(), named(&by_stage, true))
            }
        };
        let mut working = Working { operation: Operation::Lookup, ..self.told(format!("{answer}{sentence}")) };
        if rows_in_all == rows.len() {
            self.notes.borrow_mut().rows.extend(rows.iter().map(|(row, _)| *row));
        }
        working.quotes.push(self.header(format!("{} ({})", query.in_words(&query.tally), counted(rows_in_all, "row"))));
        Ok(working)
    }

    /// Describing a row takes every column.
    fn list(&self, query: &Query, skipped: usize, wanted: usize) -> Binding<Listed> {
        self.require(Vec::from_iter(0..self.books.names.len()))?;
        Ok(list(query, self.table.frame, skipped..skipped + wanted)?)
    }

    /// "Acme, Software, on 5 March 2026".
    fn describe(&self, row: usize) -> String {
        let (frame, books) = (self.table.frame, self.books);
        let is_named =
            |place: &usize| self.mentions.iter().any(|it| it.column(self.column(*place).kind) == Some(*place));
        let is_telling = |place: &usize| {
            let column = self.column(*place);
            column.kind.is_text()
                && column.texts > 1
                && column.name != SOURCE_COLUMN
                && !WORDS.columns.calendar.is_in(&books.names[*place])
        };
        let mut places: Vec<_> = (0..books.names.len()).filter(is_telling).collect();
        let parties = [books.customer, books.vendor, books.description, books.seller];
        places.sort_by_key(|place| {
            (!is_named(place), !parties.contains(&Some(*place)), self.column(*place).kind == ColumnKind::Identifier)
        });
        let texts = places
            .iter()
            .map(|place| shortened(&frame.text(*place, row), MAX_TEXT_CHARACTERS))
            .filter(|text| !text.is_empty());
        let time = self
            .date_for(&Vec::from_iter(&self.mentions))
            .map(|place| (frame.cells[place].values[row], self.column(place).is_monthly));
        let day = time.filter(|(time, _)| *time != BLANK).map(|(time, is_monthly)| match is_monthly {
            true => format!("in {}", day_of(time).format("%B %Y")),
            false => format!("on {}", date(day_of(time))),
        });
        Vec::from_iter(texts.take(MAX_TEXTS_OF_ROW).chain(day)).join(", ")
    }

    fn describe_with_amount(&self, row: usize, amount: Option<&Measure>) -> String {
        let own = || {
            let column = self.column(self.books.amount?);
            let value = Some(self.table.frame.cells[self.books.amount?].values[row]).filter(|value| *value != BLANK)?;
            Some(Measure::new(
                column.number(value.into())?,
                column.unit.as_deref().filter(|_| column.currency_from.is_none()).unwrap_or("count"),
            ))
        };
        let amount = amount.cloned().or_else(own).map(|amount| amount.in_words());
        Vec::from_iter([self.describe(row)].into_iter().chain(amount)).join(", ")
    }
}
