//! Runs `cases.txt`. A case is a source, a line `=>`, and cells that it must give, each as
//! `row's names / column's names = number unit, time, scenario`. A line `title: …` is a part of the title.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::domain::source::Document;
use crate::domain::table::{Cell, Scenario, Table};
use crate::domain::time::Timeframe;
use crate::rules::extract::extract;
use crate::vocabulary::Vocabulary;

const CASES: &str = include_str!("cases.txt");

/// The tables in a document of 10 April 2026.
pub(crate) fn of_text(text: &str) -> Vec<Table> {
    let metadata = serde_json::Map::new();
    let document = Document {
        text,
        name: "report.md",
        source_type: crate::domain::source::SourceType::Doc,
        date: "2026-04-10".parse().unwrap(),
        date_is_stated: true,
        venture: "Lumen",
        team: &[],
        colleagues: &[],
        outsiders: &[],
        date_order: None,
        currency: None,
        fiscal_year_start: 1,
        metadata: &metadata,
    };
    extract(&document, &Vocabulary::built_in()).tables
}

fn describe(table: &Table, cell: &Cell) -> String {
    let (row, column) = (&table.rows[cell.row], &table.columns[cell.column]);
    let total = if row.parts.is_empty() { String::new() } else { format!(" [{} parts]", row.parts.len()) };
    let change = if column.is_change { " [change]" } else { "" };
    let names = format!("{}{total} / {}{change}", row.names.join(" > "), column.names.join(" > "));
    let scenario = (cell.scenario != Scenario::Actual).then(|| format!("{:?}", cell.scenario));
    let said = [Some(format!("{} {}", cell.number, cell.unit)), cell.timeframe.map(Timeframe::in_words), scenario];
    format!("{} = {}", names.trim(), said.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

fn cases() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    CASES.split("\n// ").map(|case| {
        let (name, rest) = case.split_once('\n').unwrap();
        let (text, expected) = rest.split_once("\n=>\n").unwrap();
        (name, text, expected)
    })
}

#[test]
fn cells_know_their_row_column_unit_scale_time_and_scenario() {
    let mut faults = Vec::new();
    for (name, text, expected) in cases() {
        let mut found = Vec::new();
        for table in of_text(text) {
            found.extend(table.title.iter().map(|line| format!("title: {line}")));
            found.extend(table.cells.iter().map(|cell| describe(&table, cell)));
            found.push(format!("{} cells", table.cells.len()));
        }
        let missing: Vec<_> =
            expected.lines().filter(|line| !line.is_empty() && !found.iter().any(|it| it == line)).collect();
        if !missing.is_empty() {
            faults.push(format!("{name}\n  lacks {missing:#?}\n  among {found:#?}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_range_is_kept_apart_from_single_numbers() {
    let table = of_text("| $m | 2027 |\n|-|-|\n| Revenue | 40–44 |\n| Capex | 3 |").remove(0);
    let (low, high) = &table.ranges[0];
    assert_eq!((low.number, *high, table.cells.len()), (40_000_000.into(), 44_000_000.into(), 1));
}

const PIECES: [&str; 30] = [
    "|",
    "| |",
    "\n",
    "\n\n",
    "\t",
    "$",
    "%",
    "(",
    ")",
    "—",
    "é",
    "語",
    "2019",
    "Q3",
    "FY",
    "Mar-26",
    "31 ",
    "Total",
    "(1)",
    "²",
    " months ended ",
    "99999999999999999999",
    "1e9 bn",
    "in millions",
    ":",
    "0000-00-00",
    "/",
    "-",
    "Note",
    "## ",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_table_gives_only_cells_that_stand_at_their_spans(
        case in 0..cases().count(),
        changes in prop::collection::vec((any::<prop::sample::Index>(), 0..6usize, 0..PIECES.len()), 0..6),
    ) {
        let mut text = cases().nth(case).unwrap().1.to_owned();
        for (place, length, piece) in changes {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), PIECES[piece]);
        }
        let letters: Vec<char> = text.chars().collect();
        for table in of_text(&text) {
            prop_assert!(table.cells.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start));
            for cell in &table.cells {
                let row = &table.rows[cell.row];
                prop_assert!(cell.column < table.columns.len());
                prop_assert!(table.span.start <= row.span.start && row.span.end <= table.span.end);
                prop_assert!(row.span.start <= cell.span.start && cell.span.end <= row.span.end);
                prop_assert_eq!(&String::from_iter(&letters[row.span.start..row.span.end]), &row.text);
                let digits = |text: &str| text.replace(|letter| !('1'..='9').contains(&letter), "");
                let written = digits(&String::from_iter(&letters[cell.span.start..cell.span.end]));
                let is_stated = written.len() > 15 || written.contains(&digits(&cell.number.to_string()));
                prop_assert!(is_stated, "{cell:?} in {text}");
            }
        }
    }
}
