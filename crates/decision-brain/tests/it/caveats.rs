//! A brief says so where its facts are not quite what was asked for.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::briefs::check;
use crate::company::{Company, column, mail, note};

on_both_back_ends!(
    a_forecast_does_not_pass_for_the_result,
    a_year_is_answered_by_its_months_and_its_target,
    what_is_comes_before_what_would_be,
    figures_that_differ_do_not_pass_as_agreeing,
    the_whole_does_not_pass_for_a_part,
    a_later_word_on_a_price_is_quoted,
    a_quote_has_the_figure_of_the_one_asked_about,
    raising_prices_is_not_raising_money,
);

const TODAY: &str = "2026-06-20";

async fn answers(company: &Company, question: &str, parts: &[&str], absent: &[&str]) {
    let brief = company.brief(question, TODAY).await;
    check(&brief, parts);
    let answer = brief["answer"].as_str().unwrap();
    assert!(absent.iter().all(|part| !answer.contains(part)), "{question}\n{answer}");
}

fn runway(name: &str, day: &str, months: u32) -> Value {
    note(name, day, &format!("We have {months} months of runway."))
}

async fn a_forecast_does_not_pass_for_the_result(store: TestStore) {
    let company = Company::open(store).await;
    let (question, warning) = ("What was burn in March?", "No result for burn in March 2026");
    company.ingest([note("budget", "2026-02-20", "We expect March burn of $60,000.")]).await;
    answers(&company, question, &[warning, "was expected to be $60,000", "Gaps", "only an expectation"], &[]).await;
    company
        .ingest([
            note("chat", "2026-04-06", "Our burn is $95,000."),
            note("late", "2026-06-15", "Our burn is $70,000."),
        ])
        .await;
    answers(&company, question, &[warning, "$60,000", "names no period, is $95,000"], &[]).await;
    company.ingest([note("books", "2026-06-16", "Burn was $96,000 in March.")]).await;
    answers(&company, question, &["**Burn was $96,000 in March 2026**"], &["$60,000", warning]).await;
    answers(&company, "Was March burn within budget?", &["$96,000", "expected to be $60,000"], &[]).await;
    answers(&company, "What was the burn forecast for March 2026?", &["$60,000", "It was $96,000"], &["Gaps"]).await;
}

async fn a_year_is_answered_by_its_months_and_its_target(store: TestStore) {
    let company = Company::open(store).await;
    let months = "Revenue was $100 in April. Revenue was $200 in May. We expect revenue of $300 in July.";
    let plan = "Revenue was $900 in 2025. We expect revenue of $5,000 in 2026.";
    company.ingest([note("plan", "2026-01-10", plan), note("update", "2026-06-03", months)]).await;
    for question in ["What is revenue so far this year?", "What is YTD revenue?", "What was revenue in 2026?"] {
        answers(&company, question, &["April 2026 to May 2026 came to $300**", "not the figure for all of 2026"], &[])
            .await;
    }
    answers(&company, "Will we meet the revenue goal?", &["$5,000 in 2026**", "$200 in May 2026"], &[]).await;
    let counts =
        [note("q", "2026-04-02", "We had 40 customers in March."), note("r", "2026-06-09", "We have 45 customers.")];
    company.ingest(counts).await;
    answers(&company, "How many customers do we have this year?", &["stood at 45**"], &[]).await;
    answers(&company, "What revenue do we expect?", &["$300 in July 2026**"], &[]).await;
}

async fn what_is_comes_before_what_would_be(store: TestStore) {
    let company = Company::open(store).await;
    let results = note("a", "2026-06-02", "We have 20 months of runway. Burn was $50,000 in May.");
    let plans = "Runway would be 22 months if we sublet the office. Burn would be $40,000 if we sublet the office.";
    company.ingest([results, note("b", "2026-06-10", plans)]).await;
    let question = "What is our runway?";
    answers(&company, question, &["**Runway stood at 20 months**", "would be 22 months if"], &["agrees", "up 10%"])
        .await;
    answers(&company, "What is our burn?", &["**Burn was $50,000 in May 2026**", "would be $40,000 if"], &[]).await;
    answers(&company, "What is our runway if we sublet?", &["**Runway would be 22 months", "20 months"], &[]).await;

    let supposes = |name| note(name, "2026-06-12", "Runway would be 8 months if we open a shop.");
    company.ingest([supposes("c"), supposes("d")]).await;
    answers(&company, question, &["20 months as things stand, but 8 months if", "22 months if"], &["leans"]).await;
    company.ingest([runway("e", "2026-06-02", 40)]).await;
    answers(&company, question, &["**Runway is not settled.**"], &["leans"]).await;
}

async fn figures_that_differ_do_not_pass_as_agreeing(store: TestStore) {
    let company = Company::open(store).await;
    let question = "What is our runway?";
    company.ingest([runway("a", "2026-06-02", 20), runway("b", "2026-06-02", 18)]).await;
    answers(&company, question, &["20 months", "Also standing: 18 months", "differ"], &["agrees", "Only one"]).await;
    company.ingest([runway("c", "2026-05-26", 6)]).await;
    answers(&company, question, &["leans to about 20 months", "given as 20 months", "18 months"], &[]).await;
}

async fn the_whole_does_not_pass_for_a_part(store: TestStore) {
    let company = Company::open(store).await;
    let body = "Gross margin was 60%; services gross margin was 25%. We have 80 customers. We signed 7 new customers.";
    let acme = mail("Acme", "2026-06-03", "It doesn't integrate with our ERP system.");
    company.ingest([note("update", "2026-06-02", body), acme]).await;
    answers(&company, "What is services gross margin?", &["25%"], &[]).await;
    answers(&company, "What is gross margin?", &["60%"], &["no account"]).await;
    answers(&company, "How many new customers do we have?", &["7 new customers"], &[]).await;
    answers(&company, "How many customers did we add?", &["“add”"], &["stood at 80"]).await;
    answers(&company, "How many customers do we have?", &["80"], &["no account"]).await;
    answers(&company, "Does Acme object to the price?", &["ERP", "No fact on objection (price) for Acme"], &[]).await;
}

async fn a_later_word_on_a_price_is_quoted(store: TestStore) {
    let company = Company::open(store).await;
    let question = "What does the Team plan cost?";
    let earlier = note("idea", "2026-01-05", "Somebody floated $25 as right for a Team plan.");
    let others = note("chat", "2026-05-05", "The Team plan has 300 fans. Lunch came to $80.");
    company.ingest([note("list", "2026-03-02", "The Team plan is $30 per seat."), earlier, others]).await;
    answers(&company, question, &["$30"], &["Context", "no longer"]).await;
    company.ingest([note("memo", "2026-06-02", "Come autumn, expect the Team plan to set you back $36.")]).await;
    answers(&company, question, &["$30", "set you back $36", "$30 may no longer hold"], &[]).await;
}

async fn a_quote_has_the_figure_of_the_one_asked_about(store: TestStore) {
    let company = Company::open(store).await;
    let table = note("regions", "2026-06-02", "Region\tSeats\tChurn\nSpain\t10\t2%\nItaly\t20\t7%");
    let chat = note("chat", "2026-06-03", "Ann Lee: Our ARR is $400,000.\nBo Chen: I hear Zenko moved house.");
    let mut report = note("report", "2026-06-04", "Zenko at a glance\n\nIt sells looms. Our guess puts ARR near $9M.");
    report["source_type"] = "research".into();
    company.ingest([table, chat, report]).await;
    answers(&company, "What is churn in Italy?", &["Churn (Italy) stood at 7%"], &[]).await;
    answers(&company, "What is Zenko's ARR?", &["$9"], &["$400,000"]).await;
}

async fn raising_prices_is_not_raising_money(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([note("a", "2026-06-02", "We raised a $2M seed round.")]).await;
    for (question, proposal, is_cited) in [
        ("Should we raise prices?", "Raise our prices", false),
        ("Is it time to raise our prices?", "We raise the price in July", false),
        ("Should we raise again or cut prices?", "Start in July", true),
    ] {
        let brief = company.call("ask", json!({"question": question, "proposal": proposal})).await["brief"].take();
        assert_eq!(
            column(&brief["citations"], "/fact/predicate").contains(&"funding:round".into()),
            is_cited,
            "{question}"
        );
    }
}
