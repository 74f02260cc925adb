//! Reading, querying and joining tables, checked against plain arithmetic.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_decimal::Decimal;

use super::query::{Aggregate, Bound, Filter, Key, Order, Query, Tally, Test};
use super::read::records_in;
use super::{evaluate, list, union};
use crate::domain::records::{ColumnKind, Frame};
use crate::domain::time::Timeframe;
use crate::rules::compute::Function;
use crate::text::layout::Layout;

/// The one table of records in a text.
pub(super) fn frame_of(text: &str) -> Frame {
    let found = records_in(text, &Layout::of(text, false), None).tables;
    assert_eq!(found.len(), 1, "{text}");
    found[0].unpacked()
}

fn figure(frame: &Frame, tally: Tally) -> String {
    match evaluate(&Query { tally, ..Query::default() }, frame, 0..0) {
        Ok(outcome) => outcome.total.measure.map_or("none".into(), |it| format!("{} {}", it.number, it.unit)),
        Err(error) => error.to_string(),
    }
}

const LEDGER: &str = "Date,Invoice No,Payee,Amount,Balance
2026-01-05,1001,Acme,0.10,100.10
2026-01-20,1002,Bolt,0.20,100.30
2026-02-03,1003,Acme,-50.00,50.30
2026-02-03,1004,Core,pending,50.30";

#[test]
fn columns_are_typed_and_what_is_not_of_their_kind_is_kept() {
    let frame = frame_of(LEDGER);
    let kinds: Vec<_> = frame.shape.columns.iter().map(|column| (column.kind, column.is_running)).collect();
    let [date, id, text, number] = [ColumnKind::Date, ColumnKind::Identifier, ColumnKind::Text, ColumnKind::Number];
    assert_eq!(kinds, [(date, false), (id, false), (text, false), (number, false), (number, true)]);
    assert_eq!(
        Vec::from_iter((0..5).map(|column| frame.text(column, 3))),
        ["2026-02-03", "1004", "Core", "pending", "50.3"]
    );
    assert_eq!(figure(&frame, Tally::of(Aggregate::Sum, "amount")), "-49.7 XXX");
}

#[test]
fn an_error_names_what_is_near_and_what_to_do() {
    let only = |column: &str, value: &str| Tally {
        filters: vec![Filter::new(column, Test::OneOf(vec![value.into()]))],
        ..Tally::default()
    };
    for (tally, expected) in [
        (Tally::of(Aggregate::Sum, "Amout"), "The table has no column “Amout”. The nearest are “Amount”, "),
        (only("Payee", "Acne"), "No row has “Acne” in Payee. The nearest values are “Acme”, "),
        (
            Tally::of(Aggregate::Sum, "Invoice No"),
            "Invoice No does not hold numbers that add up. Those that do are: “Amount”",
        ),
        (Tally::of(Aggregate::Sum, "Balance"), "Balance is a running balance, which cannot be added up."),
    ] {
        let found = figure(&frame_of(LEDGER), tally);
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn two_currencies_are_added_up_only_apart() {
    for table in [
        "Date,Amount\n2026-01-05,$5\n2026-01-06,€7\n2026-01-07,$1",
        "Date,Amount,Amount currency\n2026-01-05,5,usd\n2026-01-06,7,eur\n2026-01-07,1,usd",
    ] {
        let (frame, tally) = (frame_of(table), Tally::of(Aggregate::Sum, "Amount"));
        assert_eq!(figure(&frame, tally.clone()), "The rows are in EUR and USD. Filter or group by Amount currency.");
        let query = Query { tally, group_by: vec![Key::Column("Amount currency".into())], ..Query::default() };
        let sums =
            evaluate(&query, &frame, 0..9).unwrap().groups.into_iter().map(|line| line.measure.unwrap().in_words());
        assert_eq!(Vec::from_iter(sums), ["€7", "$6"]);
    }
}

#[test]
fn groups_and_rows_come_in_order_a_page_at_a_time() {
    let (frame, sum) = (frame_of(LEDGER), Tally::of(Aggregate::Sum, "Amount"));
    let against = Some((Function::Ratio, Tally::default()));
    let query = Query { tally: sum, against, group_by: vec![Key::Column("Payee".into())], ..Query::default() };
    let page = evaluate(&query, &frame, 1..2).unwrap();
    assert_eq!((page.groups_in_all, &*page.groups[0].labels[0]), (3, "Core"));
    let rows = list(&Query { order: Order::LowestFirst, ..query }, &frame, 0..2).unwrap();
    assert_eq!((Vec::from_iter(rows.rows.iter().map(|(row, _)| *row)), rows.rows_in_all), (vec![2, 0], 3));
}

#[test]
fn joined_exports_count_no_row_twice() {
    let coffee = "2026-01-31,Cafe,3\n2026-01-31,Cafe,3";
    for (earlier, later, expected) in [
        // Two equal payments are two, though both exports have both.
        (
            format!("Date,Payee,Amount\n2026-01-09,Acme,10\n{coffee}"),
            format!("Date,Payee,Amount\n{coffee}\n2026-02-02,Bolt,0.5"),
            "16.5 XXX",
        ),
        // The later word on a deal stands.
        (
            "Deal ID,Account,Stage,Amount\n71,Acme,Open,10\n72,Bolt,Won,20\n73,Core,Won,30".into(),
            "Account,Deal ID,Stage,Amount\nAcme,71,Won,15\nBolt,72,Won,20\nDash,74,Won,40".into(),
            "105 XXX",
        ),
        // Rows that are only numbered from 1 are not the same rows.
        (
            "No,Date,Payee,Amount\n1,2026-01-05,Acme,1\n2,2026-01-06,Bolt,2\n3,2026-01-07,Core,3".into(),
            "No,Date,Payee,Amount\n1,2026-02-05,Bolt,10\n2,2026-02-06,Core,20\n3,2026-02-07,Core,30".into(),
            "66 XXX",
        ),
        (
            "Date,Payee,Amount\n2026-01-05,Acme,$1\n2026-01-06,Bolt,$2\n2026-01-07,Core,$3".into(),
            "Date,Payee,Amount\n2026-02-05,Acme,€1\n2026-02-06,Bolt,€2\n2026-02-07,Core,€3".into(),
            "The rows are in EUR and USD. Filter or group by Amount currency.",
        ),
    ] {
        let joined = union(&[("a".into(), frame_of(&earlier)), ("b".into(), frame_of(&later))]);
        assert_eq!(figure(&joined.frame, Tally::of(Aggregate::Sum, "Amount")), expected, "{later}");
    }
}

/// A sum in cents, as one of the ways in which programs write it.
fn written(cents: i64, style: usize) -> String {
    let size = mcp_core::wording::grouped(Decimal::new(cents.abs(), 2));
    match (style, cents < 0) {
        (0, true) => format!("-{size}"),
        (1, true) => format!("(${size})"),
        (1, false) => format!("${size}"),
        (2, is_debit) => format!("{size} {}", if is_debit { "DR" } else { "CR" }),
        (3, is_debit) => format!("{}{}", size.replace(',', " ").replace('.', ","), if is_debit { "-" } else { "" }),
        _ => size,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn filtered_figures_are_those_of_plain_arithmetic(
        rows in prop::collection::vec((0..200_u64, 0..3_usize, -900_000..900_000_i64), 8..40),
        style in 0..4_usize,
        (from, length, least) in (0..100_u64, 0..150_u64, -900_000..300_000_i64),
    ) {
        let (names, first) = (["Acme", "Bolt", "Core"], NaiveDate::from_ymd_opt(2025, 1, 1).unwrap());
        let line = |(day, name, cents): &(u64, usize, i64)| format!("| {} | {} | {} |\n", first + Days::new(*day), names[*name], written(*cents, style));
        let frame = frame_of(&format!("| Date | Payee | Amount |\n|-|-|-|\n{}", String::from_iter(rows.iter().map(line))));
        let filters = vec![
            Filter::new("Date", Test::Within(Timeframe::between(first + Days::new(from), first + Days::new(from + length)))),
            Filter::new("Amount", Test::Compares(Bound { side: Ordering::Greater, is_inclusive: false, number: Decimal::new(least * 10 + 5, 3) })),
        ];
        let mut kept = BTreeMap::<_, Vec<_>>::new();
        for (_, name, cents) in rows.iter().filter(|(day, _, cents)| (from..=from + length).contains(day) && *cents > least) {
            kept.entry(names[*name].to_owned()).or_default().push(Decimal::new(*cents, 2));
        }
        for aggregate in [Aggregate::Sum, Aggregate::Mean, Aggregate::Median, Aggregate::Count, Aggregate::Highest, Aggregate::Lowest] {
            let plainly = |(name, amounts): (&String, &Vec<Decimal>)| {
                let (mut sorted, count) = (amounts.clone(), amounts.len());
                sorted.sort();
                (name.clone(), match aggregate {
                    Aggregate::Sum => sorted.iter().sum(),
                    Aggregate::Mean => sorted.iter().sum::<Decimal>() / Decimal::from(count),
                    Aggregate::Median => (sorted[(count - 1) / 2] + sorted[count / 2]) / Decimal::TWO,
                    Aggregate::Count => count.into(),
                    Aggregate::Highest => sorted[count - 1],
                    _ => sorted[0],
                })
            };
            let (tally, group_by) = (Tally::of(aggregate.clone(), "Amount"), vec![Key::Column("Payee".into())]);
            let query = Query { filters: filters.clone(), tally, group_by, order: Order::Natural, against: None };
            let found = evaluate(&query, &frame, 0..9).unwrap().groups.into_iter();
            let found = found.map(|mut line| (line.labels.remove(0), line.measure.unwrap().number));
            prop_assert_eq!(Vec::from_iter(found), Vec::from_iter(kept.iter().map(plainly)));
        }
    }
}
