//! Says how well each cell of a table is what a term names, as a cost: 0 for the very words, and none for another figure.

use std::collections::HashSet;
use std::ops::Range;

use super::sheet::{Label, Sheet, is_percent, is_telling};
use super::shelf::Shelf;
use super::sought::{Overlap, Sought};
use super::word_lists::{asks_for, is_cost, is_incoming, is_neutral, is_operation, is_outgoing, is_turning};
use crate::domain::table::{Cell, Heading, Scenario};
use crate::text::label::{Role, Word};
use crate::vocabulary::FinancialStatement;

// What a label's words cost where the term lacks them. Each is paid once, however many words there are, so that two
// labels that both say more than was asked tie, and the tie declines.
const HEAD: f64 = 0.5;
const TAIL: f64 = 0.25;
const GROUP: f64 = 0.12;
const GLOSS: f64 = 0.07;
const TOTAL: f64 = 0.05;
const REORDERED: f64 = 0.06;
/// For words that another term of the same calculation has.
const LENT: f64 = 0.1;
/// For a label of which nothing was asked, where there is no other to choose.
const UNASKED: f64 = 0.3;

// What a term's words cost, each, where the cell's labels lack them.
const LIGHT: f64 = 0.03;
const NO_TOTAL: f64 = 0.08;
const IN_TITLE: f64 = 0.08;
/// A word that sets another row apart is unlikely to be meant of the whole table.
const IN_OTHER_LABEL: f64 = 0.35;
const IN_TEXT: f64 = 0.4;
/// For all of them together, where the title has them in one phrase and the cell is the table's total.
const TITLE_PHRASE: f64 = 0.15;

// What a cell gains by being in one of the main statements: any, the one that gives its figure, and the one asked for.
const IN_STATEMENT: f64 = -0.1;
const AT_HOME: f64 = -0.5;
const IN_NAMED_STATEMENT: f64 = -0.2;

const UNASKED_PERCENT: f64 = 0.15;
const IN_SENTENCE: f64 = 0.35;
const MAX_COST: f64 = 1.4;

/// What one table has for a term.
#[derive(Default)]
pub(super) struct Matches {
    /// The cells that it can mean, with their costs.
    pub cells: Vec<(usize, f64)>,
    /// The other cells that have some of its words, with the words that they lack.
    pub near: Vec<(usize, u64)>,
}

/// One term set against one table.
pub(super) struct Matcher<'a> {
    pub shelf: &'a Shelf<'a>,
    pub sheet: &'a Sheet,
    pub sought: &'a Sought<'a>,
    /// The words of the other terms of the calculation.
    pub lent: &'a Sought<'a>,
    /// Whether the parts of the figure are wanted too.
    pub takes_parts: bool,
    /// Whether the table is the statement itself, and no summary of it or one for a subsidiary.
    pub is_main: bool,
}

/// How one row or column fits.
struct Fit {
    has: u64,
    cost: f64,
    /// Whether it names something else, or only a part.
    is_barred: bool,
    /// The words of a known figure that it narrows, as "Product revenue" does, and of one that it names whole.
    narrows: u64,
    names: u64,
    is_unasked: bool,
}

impl Matcher<'_> {
    pub(super) fn matches(&self) -> Matches {
        let Self { sheet, sought, .. } = self;
        let fits = |labels: &[Label], headings: &[Heading]| {
            Vec::from_iter(labels.iter().zip(headings).map(|(label, heading)| self.fit(label, heading)))
        };
        let (rows, columns) = (fits(&sheet.rows, &sheet.table.rows), fits(&sheet.columns, &sheet.table.columns));
        let titles = Vec::from_iter(sheet.title.iter().map(|title| sought.overlap(title)));
        let parts = || {
            let all = rows.iter().zip(&sheet.table.rows).chain(columns.iter().zip(&sheet.table.columns));
            all.filter(|(fit, heading)| !heading.is_total && (fit.has != 0 || fit.is_unasked)).map(|(fit, _)| fit.has)
        };
        let around = Around {
            title: titles.iter().fold(0, |all, title| all | title.sought),
            labels: rows.iter().chain(&columns).fold(0, |all, fit| all | fit.has),
            in_parts: parts().fold(0, |all, has| all | has),
            in_most_parts: sought
                .matching_at(|index| 2 * parts().filter(|has| has >> index & 1 == 1).count() > parts().count().max(2)),
            owner: sought.matching(|word| self.shelf.is_owner(sheet, word)),
            titles,
        };
        let mut found = Matches::default();
        if (around.title | around.labels) == 0 && sought.required & !around.owner != 0 {
            return found;
        }
        let is_unnamed = sheet.table.subject.is_some() && around.owner == 0;
        let mut totals = HashSet::new();
        for (index, cell) in sheet.table.cells.iter().enumerate().rev() {
            let (row, column) = (&rows[cell.row], &columns[cell.column]);
            let has = row.has | column.has | self.said_by_cell(cell);
            let cost = self.cost(cell, [row, column], has, &around);
            let cost =
                cost.and_then(|cost| Some(cost + if is_unnamed { self.shelf.cost_of_other_company()? } else { 0.0 }));
            match cost.filter(|cost| *cost <= MAX_COST) {
                Some(cost) => {
                    // Of two totals with one label, the later takes in the earlier.
                    let is_repeated = sheet.table.rows[cell.row].is_total
                        && !totals.insert((&sheet.table.rows[cell.row].path, cell.column, cell.timeframe));
                    found.cells.push((index, cost + if is_repeated { TOTAL } else { 0.0 }));
                }
                None if has & sought.required != 0 => {
                    found.near.push((index, sought.required & !(has | around.title | around.owner)));
                }
                None => {}
            }
        }
        found.cells.reverse();
        found.near.reverse();
        found
    }

    fn cost(&self, cell: &Cell, [row, column]: [&Fit; 2], has: u64, around: &Around) -> Option<f64> {
        let Self { sheet, sought, .. } = self;
        let asks_scenario = sought.words.iter().any(|word| asks_for(&word.written, cell.scenario));
        // A heading over all columns, such as "Segment assets", does not narrow a row that says "Total assets".
        let is_part = row.narrows != 0 || column.narrows & !row.names != 0;
        if row.is_barred || column.is_barred || is_part || cell.scenario != Scenario::Actual && !asks_scenario {
            return None;
        }
        let missing = sought.required & !has & !around.owner;
        let is_whole = sheet.rows[cell.row].own.is_none() && !column.is_unasked;
        let is_by_title = (row.has | column.has) & sought.required == 0 && sought.required & !around.owner != 0;
        let is_nameless = sought.required & !around.owner == 0 && (row.has | column.has) == 0;
        if is_nameless && !(self.takes_parts || has != 0 && self.is_total(cell))
            || is_by_title && !self.title_names_it(missing, around)
            || is_by_title && !(self.takes_parts || is_whole || sheet.table.rows[cell.row].is_total)
        {
            return None;
        }
        // A known figure is one label's name, and not some words of a group with some of a row.
        let is_scattered =
            sought.figure_of(!around.owner).is_some_and(|known| known.words & (row.names | column.names) == 0);
        if is_scattered && !is_by_title && !self.takes_parts {
            return None;
        }
        let labels = || sheet.rows[cell.row].words.iter().chain(&sheet.columns[cell.column].words);
        let spends = sought.at(sought.light & !has).any(|word| is_outgoing(&word.stem) || is_cost(&word.stem));
        let is_income =
            |words: &[&Word]| words.iter().any(|it| is_incoming(&it.stem)) && !words.iter().any(|it| is_cost(&it.stem));
        let nearest_title =
            || sheet.title.iter().rfind(|title| !title.is_empty() && sheet.statement.is_none()).into_iter().flatten();
        if spends
            && (is_income(&Vec::from_iter(labels())) || is_income(&Vec::from_iter(nearest_title().chain(labels()))))
        {
            return None;
        }
        let light = sought.at(sought.light & !has).map(|word| match &*word.stem {
            "total" | "all" => NO_TOTAL,
            stem if is_cost(stem) || word.role == Role::Time => GROUP,
            _ => LIGHT,
        });
        // A word that says little still tells, where it is what sets another row apart.
        let is_telling_here =
            |word: &Word| is_telling(word) && !is_cost(&word.stem) && !is_outgoing(&word.stem) && word.stem != "all";
        let passes_over = sought
            .at(sought.light & !has & around.in_parts & !around.in_most_parts & !around.title)
            .any(is_telling_here);
        let wants_percent = || sought.words.iter().any(|word| word.stem == "percent");
        let others = [
            (is_percent(cell) && !wants_percent(), UNASKED_PERCENT),
            (sheet.is_sentence, IN_SENTENCE),
            (passes_over, GROUP),
            (sought.words.iter().any(|word| word.stem == "net") && !labels().any(|word| word.stem == "net"), GROUP),
            (
                !is_percent(cell) && wants_percent() && missing & sought.matching(|word| word.stem == "percent") != 0,
                HEAD,
            ),
        ];
        let others: f64 = others.iter().filter(|(applies, _)| *applies).map(|(_, cost)| cost).sum();
        let elsewhere = self.cost_elsewhere(cell, missing, has, around)?;
        Some(row.cost + column.cost + light.sum::<f64>() + elsewhere + others + self.standing(has))
    }

    /// The cost of the words that are in the title or the text, but not in the cell's labels.
    fn cost_elsewhere(&self, cell: &Cell, missing: u64, has: u64, around: &Around) -> Option<f64> {
        let Self { sheet, sought, .. } = self;
        let is_total = self.is_total(cell);
        // A total is of whatever its parts have in common.
        let unplaced = missing & !around.title & !if is_total { around.in_most_parts } else { 0 };
        // A year in the title does not date a cell that has a time of its own, nor does a plan there make it a budget.
        let is_dated = sheet.table.cells.iter().any(|cell| cell.timeframe.is_some());
        let is_scenario =
            |word: &Word| [Scenario::Budget, Scenario::Forecast].iter().any(|it| asks_for(&word.written, *it));
        let is_plan = |word: &Word| {
            is_scenario(word) && !word.written.starts_with("plan") && !word.written.starts_with("estimat")
        };
        if sought.at(missing).any(|word| word.role == Role::Time && is_dated || is_plan(word)) {
            return None;
        }
        if unplaced != 0 {
            let placed = sought.required & has;
            let is_in_text = |word: &Word| !is_operation(&word.stem) && self.shelf.is_in_text(sheet, word);
            // Any word that is added to a known figure, as in "enterprise churn", asks for a part of it.
            if placed.count_ones() <= unplaced.count_ones()
                || unplaced & around.in_parts != 0
                || sought.figure_of(placed).is_some()
                || !sought.at(unplaced).all(is_in_text)
            {
                return None;
            }
        }
        let is_whole = is_total || sheet.rows[cell.row].own.is_none();
        if is_whole && has & sought.required == 0 && around.titles.iter().any(|title| is_one_phrase(title, missing)) {
            return Some(TITLE_PHRASE);
        }
        let in_title = missing & !unplaced;
        let is_meant_of_another = in_title & around.in_parts & !around.in_most_parts != 0
            || sought.at(in_title).any(|word| is_operation(&word.stem));
        let words = IN_TEXT * f64::from(unplaced.count_ones()) + IN_TITLE * f64::from(in_title.count_ones());
        Some(words + if is_meant_of_another { IN_OTHER_LABEL } else { 0.0 })
    }

    /// Whether the title is about the figure itself: "Revenue by region" is, and "Deferred revenue" is not.
    fn title_names_it(&self, missing: u64, around: &Around) -> bool {
        let is_about = |(title, words): (&Overlap, &Vec<Word>)| {
            let is_matched = |place: usize| title.label >> place & 1 == 1;
            let is_apart = |place: usize, is_after: bool| {
                words.get(place).is_none_or(|word| {
                    let is_verb = word.written.ends_with("ed") == is_after
                        && word.written.ends_with(if is_after { "ed" } else { "s" });
                    let follows_cost = word.written == "of"
                        && !is_after
                        && words.get(place.wrapping_sub(1)).is_some_and(|it| is_cost(&it.stem));
                    !follows_cost
                        && (!is_telling(word) || is_verb || word.written.starts_with("consist") || word.stem == "net")
                })
            };
            let mut starts =
                (0..words.len()).filter(|place| is_matched(*place) && is_apart(place.wrapping_sub(1), false));
            missing & !title.sought == 0
                && starts.any(|start| {
                    is_apart((start..words.len()).find(|at| !is_matched(*at)).unwrap_or(words.len()), true)
                })
        };
        self.sought.figure_of(missing).is_none() || around.titles.iter().zip(&self.sheet.title).any(is_about)
    }

    /// What a table gains or loses by being one of the main statements.
    fn standing(&self, has: u64) -> f64 {
        let Some(statement) = self.sheet.statement else { return 0.0 };
        let named = if self.shelf.statements.contains(&statement) { IN_NAMED_STATEMENT } else { 0.0 };
        let weight = if self.is_main { 1.0 } else { 0.4 };
        match self.sought.figure_of(has).and_then(|known| known.term.statement) {
            Some(home) if home == statement => weight * (named + AT_HOME),
            // There, "Inventories" is how much they changed.
            Some(FinancialStatement::Balance) if statement == FinancialStatement::CashFlow => 1.0,
            _ => weight * (named + IN_STATEMENT),
        }
    }

    /// The words that a cell's unit, scenario or being a total stand for.
    fn said_by_cell(&self, cell: &Cell) -> u64 {
        self.sought.matching(|word| match &*word.stem {
            "percent" => is_percent(cell),
            "total" | "all" => self.is_total(cell),
            _ => asks_for(&word.written, cell.scenario),
        })
    }

    fn is_total(&self, cell: &Cell) -> bool {
        self.sheet.table.rows[cell.row].is_total || self.sheet.table.columns[cell.column].is_total
    }

    fn fit(&self, label: &Label, heading: &Heading) -> Fit {
        let [own, lent] = [self.sought, self.lent].map(|term| term.overlap_in_parts(&label.words, &label.parts));
        let mut fit =
            Fit { has: own.sought, cost: own.cost, is_barred: false, narrows: 0, names: 0, is_unasked: false };
        let is_own = |place: usize| own.label >> place & 1 == 1;
        let is_said = |place: usize| is_own(place) || lent.label >> place & 1 == 1;
        let (mut costs, percent) = ([0.0f64; 3], self.sought.matching(|word| word.stem == "percent"));
        for (index, part) in label.parts.iter().enumerate() {
            let words = || part.clone().map(|place| (place, &label.words[place]));
            let telling = || words().filter(|(_, word)| is_telling(word));
            let is_touched = telling().any(|(place, _)| is_said(place));
            let unsaid = Vec::from_iter(
                telling().filter(|(place, word)| !is_said(*place) && !self.shelf.is_owner(self.sheet, word)),
            );
            let lacks_head = is_touched && !telling().any(|(place, word)| word.role == Role::Head && is_said(place));
            let is_own_label = label.own == Some(index);
            let has = |part: &Range<usize>| self.sought.overlap(&label.words[part.clone()]).sought & !percent;
            // A wider group that happens to have the word does not outweigh a nearer one that is the figure.
            let known = self.sought.figure_of(has(part));
            let known =
                known.filter(|known| label.parts[index + 1..].iter().all(|nearer| has(nearer) & known.words == 0));
            let cost = match (&unsaid[..], is_own_label) {
                ([], _) => 0.0,
                (_, false) => GROUP,
                (_, true) if !is_touched && label.is_shared => GROUP,
                (_, true) if !is_touched => {
                    fit.is_unasked = true;
                    UNASKED
                }
                (_, true) if lacks_head && telling().any(|(_, word)| word.role == Role::Head) => HEAD + TAIL,
                (unsaid, true) if unsaid.iter().all(|(_, word)| word.role == Role::Tail || is_cost(&word.stem)) => TAIL,
                (_, true) => HEAD,
            };
            costs[usize::from(is_own_label)] = costs[usize::from(is_own_label)].max(cost);
            // "Five years" are not "More than five years".
            fit.is_barred |= is_own_label
                && is_touched
                && unsaid.first().is_some_and(|(place, word)| *place == part.start && is_turning(&word.stem));
            // Nor are they "1-5 years".
            let is_number =
                |place: usize| label.words.get(place).is_some_and(|word| word.written.parse::<u32>().is_ok());
            fit.is_barred |= unsaid.iter().any(|(place, _)| {
                is_number(*place)
                    && [place.wrapping_sub(1), place + 1].into_iter().any(|at| is_number(at) && is_own(at))
            });
            let says_more = telling().any(|(place, word)| !is_own(place) && !self.shelf.is_owner(self.sheet, word));
            let is_other_figure = lacks_head && telling().any(|(_, word)| word.role == Role::Head);
            // A row under "Operating cash flow" is a part of it, though it shares a word with it.
            let adds_nothing = has(part) & self.sought.required & !fit.names == 0;
            fit.is_barred |= is_own_label
                && fit.names != 0
                && adds_nothing
                && !unsaid.is_empty()
                && !heading.is_total
                && !self.takes_parts;
            match known {
                Some(known) if !says_more => fit.names |= known.words,
                Some(_) if is_other_figure => fit.is_barred = true,
                Some(known) if is_own_label && !self.takes_parts => fit.narrows |= known.words,
                _ => {}
            }
            for (place, word) in words().filter(|(place, _)| !is_own(*place)) {
                let cost = match word.role {
                    // A statement gives an asset net of its allowances, and the gross figure only on the way there.
                    // And its profit is what is left for its own shareholders.
                    Role::Gloss
                        if matches!(&*word.written, "net" | "attributable") && self.sheet.statement.is_some() =>
                    {
                        -GLOSS
                    }
                    _ if is_telling(word) && is_said(place) => LENT,
                    Role::Gloss => GLOSS,
                    Role::Head if word.stem == "percent" => TAIL,
                    Role::Head if word.stem == "total" && self.sheet.statement.is_none() => TOTAL,
                    _ => continue,
                };
                costs[2] = if costs[2] < 0.0 || cost < 0.0 { costs[2].min(cost) } else { costs[2].max(cost) };
            }
            if is_own_label
                && telling().any(|(place, _)| is_own(place))
                && !self.sought.quotes(&label.words[part.clone()])
            {
                fit.cost += REORDERED;
            }
        }
        fit.cost += costs.iter().sum::<f64>();
        // "Net earnings" under "Per share data" are not the net earnings.
        let is_per_share = |at: usize| label.words[at - 1].written == "per" && label.words[at].stem == "share";
        fit.is_barred |= fit.names != 0 && (1..label.words.len()).any(|at| is_per_share(at) && !is_own(at));
        let is_row = !heading.text.is_empty();
        let says_total =
            label.own_words().iter().any(|word| word.stem == "total") || label.own != label.parts.len().checked_sub(1);
        let is_last_total = heading.is_total
            && says_total
            && !(is_row && self.sheet.table.rows.iter().any(|row| row.is_total && row.span > heading.span));
        let is_only_total = heading.is_total && self.sought.required == 0;
        let is_part = fit.is_unasked && !(label.is_alone || is_last_total || is_only_total || self.takes_parts);
        let names_change = || self.sought.at(own.sought).any(|word| is_operation(&word.stem) || word.stem == "varianc");
        fit.is_barred |= is_part || heading.is_change && !names_change() || self.takes_part_of_time(label, own);
        fit.is_barred |= self.names_wider_figure(label, own);
        fit
    }

    /// "2024" is not "March 2024".
    fn takes_part_of_time(&self, label: &Label, own: Overlap) -> bool {
        let is_dating = |word: &Word| {
            word.role == Role::Time && !is_neutral(&word.stem) && word.may_be_name && word.written != "fiscal"
        };
        let dating = || label.words.iter().enumerate().filter(|(_, word)| is_dating(word));
        let is_matched = |(place, _): (usize, &Word)| own.label >> place & 1 == 1;
        let has_year = |(_, word): &(usize, &Word)| word.written.contains(|letter: char| letter.is_ascii_digit());
        dating().filter(has_year).any(is_matched) && !dating().all(is_matched)
    }

    /// "Profit" is not gross profit, even under a title that has the other word.
    fn names_wider_figure(&self, label: &Label, own: Overlap) -> bool {
        let is_partly = |words: u64| words & own.sought != 0 && words & !own.sought != 0;
        self.sought.figures().any(|known| is_partly(known.words & self.sought.required))
            && self.shelf.figure_named(label.own_words()).is_some()
    }
}

/// Which of a term's words stand elsewhere in a table.
struct Around {
    titles: Vec<Overlap>,
    title: u64,
    labels: u64,
    /// Those of the rows and columns that are no totals, and those that most of them have.
    in_parts: u64,
    in_most_parts: u64,
    /// Those that name the company whose table it is.
    owner: u64,
}

/// Whether a title has all of these words, and nearly side by side.
fn is_one_phrase(title: &Overlap, words: u64) -> bool {
    let count = words.count_ones();
    let window = 1u128.checked_shl(count + 2).map_or(u128::MAX, |bit| bit - 1);
    words & !title.sought == 0 && (0..128).any(|start| (title.label >> start & window).count_ones() >= count)
}
