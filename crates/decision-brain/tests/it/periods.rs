//! Which period a figure is stored for, and what follows from that.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::company::{Company, column, note};

on_both_back_ends!(
    two_monthly_updates_do_not_contradict_each_other,
    a_callers_period_takes_the_place_of_the_one_that_the_rules_gave,
    a_number_that_is_written_twice_keeps_both_its_periods,
);

/// The periods stored for a text, when the caller sends its $40k as the revenue of `period`.
async fn periods_with_callers(company: &Company, text: &str, quote: &str, period: &str) -> Vec<Value> {
    let mut item = note("revenue", "2026-04-10", text);
    item["facts"] = json!([{
        "subject": "we", "subject_type": "venture", "predicate": "metric:revenue",
        "value": {"number": 40000, "unit": "USD"}, "verbatim_quote": quote, "period": period,
    }]);
    company.ingest(vec![item]).await;
    let mut periods = column(&company.call("query_facts", json!({})).await["facts"], "/period");
    periods.sort_by_key(Value::to_string);
    periods
}

async fn two_monthly_updates_do_not_contradict_each_other(store: TestStore) {
    let company = Company::open(store).await;
    company
        .ingest(vec![
            note("may", "2026-06-03", "# May update\nBurn: $70k\nCash: $900k"),
            note("june", "2026-07-03", "# June update\nBurn was $110k. Cash fell to $600k."),
        ])
        .await;
    assert_eq!(company.call("get_contradictions", json!({})).await["contradictions"], json!([]));
    let asked = company.call("ask", json!({"question": "What was burn in June 2026?"})).await;
    assert_eq!(asked["brief"]["citations"][0]["quote"], "Burn was $110k.");
}

async fn a_callers_period_takes_the_place_of_the_one_that_the_rules_gave(store: TestStore) {
    let company = Company::open(store).await;
    let text = "We closed the books for February late. In March, revenue was $40k.";
    assert_eq!(periods_with_callers(&company, text, "revenue was $40k", "2026-02").await, ["2026-02"]);
}

async fn a_number_that_is_written_twice_keeps_both_its_periods(store: TestStore) {
    let company = Company::open(store).await;
    let text = "Revenue was $40k in January, and the month after brought $40k again.";
    assert_eq!(periods_with_callers(&company, text, "brought $40k", "2026-02").await, ["2026-01", "2026-02"]);
}
