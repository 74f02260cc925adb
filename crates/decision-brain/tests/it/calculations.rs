//! `ask` computes from facts, gives the one figure only when every part of the question is bound, and else declines.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::briefs::check;
use crate::company::{Company, column, note};

on_both_back_ends!(
    the_figure_is_what_the_operation_gives,
    a_part_that_is_not_on_record_is_named_and_declined,
    what_is_not_one_whole_number_has_no_figure,
    a_role_or_a_deal_is_not_answered_by_another,
    a_fiscal_year_follows_the_setting,
    a_cost_in_brackets_is_counted_by_its_size,
    the_sentence_of_a_total_does_not_answer_for_a_change,
    a_segment_is_answered_by_its_own_figures,
    the_runway_is_worked_out_only_where_none_is_stated,
);

const TODAY: &str = "2026-02-10";

/// Revenue of $100, $200 … $1,200 in the months of 2025, with cash and two rows that no predicate declares.
fn year() -> Vec<Value> {
    let month = |number: u32| {
        let name = decision_brain::Period::month(2025, number).unwrap().in_words();
        let (revenue, cash) = (100 * number, 5000 + number);
        let rows = format!(
            "| Revenue | ${revenue} |\n| Profit | $50 |\n| Cash | ${cash} |\n| Donations | $10 |\n| Widgets | 7 |"
        );
        note(&name, "2026-01-05", &format!("| Metric | {name} |\n| - | - |\n{rows}"))
    };
    (1..=12).map(month).collect()
}

async fn the_figure_is_what_the_operation_gives(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest(year()).await;
    for (question, number, unit, operation, operands) in [
        ("What was revenue in March 2025?", 300.0, "USD", "lookup", 1),
        ("How much revenue did we record in 2025?", 7800.0, "USD", "sum", 12),
        ("What was revenue in the second half of 2025?", 5700.0, "USD", "sum", 6),
        ("What was revenue in January and March 2025 combined?", 400.0, "USD", "sum", 2),
        ("How much did we get in donations in Q2 2025?", 30.0, "USD", "sum", 3),
        ("What was average revenue in 2025?", 650.0, "USD", "mean", 12),
        ("What was average quarterly revenue in 2025?", 1950.0, "USD", "mean", 12),
        ("Which quarter had the lowest revenue?", 600.0, "USD", "lowest", 3),
        ("What was our record high revenue?", 1200.0, "USD", "highest", 1),
        ("How did revenue change from January to March 2025?", 200.0, "USD", "difference", 2),
        ("How much did revenue grow in May 2025?", 25.0, "percent", "percent_change", 2),
        ("What was profit as a percentage of revenue in February 2025?", 25.0, "percent", "share", 2),
        ("What was our profit margin in Q1 2025?", 25.0, "percent", "share", 6),
        ("In how many months of 2025 was revenue above $1,000?", 2.0, "count", "count", 2),
        ("How much cash did we have at the end of 2025?", 5012.0, "USD", "lookup", 1),
    ] {
        let brief = company.brief(question, TODAY).await;
        check(&brief, &[]);
        let figure = &brief["figure"];
        let found =
            json!([figure["number"], figure["unit"], figure["operation"], figure["operands"].as_array().map(Vec::len)]);
        assert_eq!(found, json!([number, unit, operation, operands]), "{question}\n{}", brief["answer"]);
    }
    let brief = company.brief("How much did revenue grow in May 2025?", TODAY).await;
    check(&brief, &["was 25%**", "Working.", "$500 (May 2025) [1] − $400 (April 2025) [2]", "= 25%"]);
    let brief = company.brief("Show revenue by quarter for 2025", TODAY).await;
    assert_eq!(column(&brief["breakdown"]["rows"], "/number"), [600.0, 1500.0, 2400.0, 3300.0]);
}

async fn a_part_that_is_not_on_record_is_named_and_declined(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest(year()).await;
    for (question, named) in [
        ("What was revenue in 2019?", "“2019”"),
        ("What was revenue last month?", "“January 2026”"),
        ("What was hardware revenue in 2025?", "“hardware”"),
        ("What was average revenue in Portugal?", "“Portugal”"),
        ("How did revenue change from 2024 to 2025?", "“2024”"),
    ] {
        let brief = company.brief(question, TODAY).await;
        assert_eq!([&brief["answerable"], &brief["figure"]], [&json!(false), &Value::Null], "{}", brief["answer"]);
        check(&brief, &[named, "The nearest"]);
    }
}

async fn what_is_not_one_whole_number_has_no_figure(store: TestStore) {
    let company = Company::open(store).await;
    let mut months = year();
    months.remove(4);
    company.ingest(months).await;
    for (question, said) in [
        ("What was revenue in 2025?", "No source states revenue for May 2025"),
        ("How many widgets were there in Q1 2025?", "March 2025: 7"),
        ("What were revenue and profit in June 2025?", "$600"),
        ("What was revenue in June and July 2025?", "July 2025: $700"),
    ] {
        let brief = company.brief(question, TODAY).await;
        check(&brief, &[said]);
        assert_eq!(brief["figure"], Value::Null, "{question}");
    }
}

async fn a_role_or_a_deal_is_not_answered_by_another(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([note("news", "2026-01-05", "Dana Wu is our CTO.\n\nWe won the Hooli deal.")]).await;
    for (question, is_answerable) in [
        ("Who is our CTO?", true),
        ("Who is our chief technology officer?", true),
        ("Did we win the Hooli deal?", true),
        ("Who is our CFO?", false),
        ("Did we win the Initech deal?", false),
    ] {
        let brief = company.brief(question, TODAY).await;
        assert_eq!(brief["answerable"], is_answerable, "{question}\n{}", brief["answer"]);
    }
}

async fn a_fiscal_year_follows_the_setting(store: TestStore) {
    let company = Company::with(store, |settings| settings.fiscal_year_start = Some(4)).await;
    company.ingest(year()).await;
    assert_eq!(company.brief("What was revenue in Q1 FY2026?", TODAY).await["figure"]["number"], 1500.0);
}

async fn the_runway_is_worked_out_only_where_none_is_stated(store: TestStore) {
    let company = Company::open(store).await;
    let cash = note("cash", "2026-02-02", "We have $900,000 in the bank.");
    company.ingest([note("burn", "2026-01-20", "Our burn is $50,000 a month."), cash]).await;
    let figure = company.brief("What is our runway?", TODAY).await["figure"].take();
    assert_eq!(json!([figure["number"], figure["unit"], figure["operation"]]), json!([18.0, "months", "derived"]));
    company.ingest([note("update", "2026-02-03", "We have 15 months of runway.")]).await;
    assert_eq!(company.brief("What is our runway?", TODAY).await["figure"]["number"], 15.0);
}

async fn a_segment_is_answered_by_its_own_figures(store: TestStore) {
    let company = Company::open(store).await;
    let body = "Revenue was $900 in 2025. Hardware revenue was $225 in 2025. Hardware revenue was $200 in 2024.";
    company.ingest([note("annual", "2026-01-20", body)]).await;
    for (question, number) in [
        ("What was revenue in 2025?", json!(900.0)),
        ("What was hardware revenue in 2025?", json!(225.0)),
        ("How much did hardware revenue grow in 2025?", json!(12.5)),
        ("What was hardware revenue as a share of total revenue in 2025?", json!(25.0)),
        ("What was revenue in 2024?", Value::Null),
    ] {
        let brief = company.brief(question, TODAY).await;
        assert_eq!(brief["figure"]["number"], number, "{question}\n{}", brief["answer"]);
    }
}

async fn a_cost_in_brackets_is_counted_by_its_size(store: TestStore) {
    let company = Company::open(store).await;
    let sheet = "| | Oct 2025 | Nov 2025 | Dec 2025 |\n| - | - | - | - |\n| Marketing | ($80) | ($150) | ($120) |";
    company.ingest([note("costs", "2026-01-05", sheet)]).await;
    for (question, number) in
        [("What did we spend on marketing in Q4 2025?", 350.0), ("Which month had the highest marketing?", 150.0)]
    {
        let brief = company.brief(question, TODAY).await;
        assert_eq!(brief["figure"]["number"], number, "{question}\n{}", brief["answer"]);
    }
}

async fn the_sentence_of_a_total_does_not_answer_for_a_change(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([note("update", "2026-02-03", "# January 2026 update\n\nWe have 131 paying customers.")]).await;
    let brief = company.brief("How many customers did we add in January?", TODAY).await;
    assert_eq!(brief["answerable"], false, "{}", brief["answer"]);
}
