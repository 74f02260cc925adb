//! What `ask` answers, and what it declines to.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::company::{Company, column, mail, note};

on_both_back_ends!(
    the_sample_company_gets_an_analysts_briefs,
    questions_find_their_evidence_in_many_wordings,
    what_the_sources_do_not_say_is_not_answerable,
    a_figure_is_picked_by_period_subject_and_label,
    research_never_outranks_the_companys_own,
    stored_text_cannot_forge_a_marker,
    a_year_is_summed_over_all_its_months_however_many_followed,
    a_figure_that_only_bears_on_a_proposal_comes_without_its_history,
    a_list_shows_what_was_in_dispute_at_the_time_asked_about,
    a_lost_deal_is_named_though_its_voice_is_not_cited,
    the_advice_on_a_dispute_follows_its_verdict,
    a_complaint_is_an_objection_or_a_pain,
    repeating_an_old_reading_does_not_outweigh_a_new_one,
    a_supposition_that_no_fact_covers_is_a_gap,
    a_bare_sum_meets_others_only_in_the_companys_currency,
);

const MONTHS_END: &str = "2026-11-30";

/// Checks that the answer has these parts in this order, and that its markers and citations match.
#[track_caller]
pub(crate) fn check(brief: &Value, parts: &[&str]) {
    let answer = brief["answer"].as_str().unwrap();
    parts
        .iter()
        .fold(answer, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{answer}")).1);
    let markers = answer.split('[').skip(1).filter_map(|rest| rest.split_once(']')?.0.parse::<usize>().ok());
    let count = brief["citations"].as_array().unwrap().len();
    assert_eq!(Vec::from_iter(std::collections::BTreeSet::from_iter(markers)), Vec::from_iter(1..=count), "{answer}");
    assert_eq!(brief["answerable"], count > 0);
}

async fn the_sample_company_gets_an_analysts_briefs(store: TestStore) {
    let company = Company::sample(store).await;
    let objection = company.brief("Which objection is costing us deals?", MONTHS_END).await;
    check(
        &objection,
        &[
            "heard most is budget authority",
            "4 independent voices",
            "price, with 2",
            "Tidewater Paper, which raised",
            "Gaps",
        ],
    );
    assert_eq!(column(&objection["citations"], "/fact/predicate")[..4], ["objection:budget_authority"; 4]);

    let icp = company.brief("Is our ICP mid-market or enterprise?", MONTHS_END).await;
    check(&icp, &["not settled", "leans to mid-market", "Disagreement", "I think our ICP is enterprise"]);
    assert_eq!(column(&icp["contradictions_noted"], "/predicate"), ["icp:segment"]);

    let runway = company.brief("What runway can I defend to investors?", MONTHS_END).await;
    check(
        &runway,
        &[
            "stand behind is 9 months",
            "once we make the six planned hires",
            "18 months",
            "11 days ago",
            "Cross-check",
            "Gaps",
        ],
    );
    assert_eq!(column(&runway["contradictions_noted"][0]["sides"], "/value/number"), [9.0, 18.0]);
    assert!(runway["recommendation"].to_string().contains("no more than 9 months"));

    // Tier 3, one voice, fresh and undisputed: 0.8 × 0.85.
    let earlier = company.brief("Who is our CTO?", "2026-11-10").await;
    assert!(earlier["confidence"] == 0.68 && runway["confidence"].as_f64() < Some(0.5), "{earlier:#}");
}

async fn questions_find_their_evidence_in_many_wordings(store: TestStore) {
    let company = Company::sample(store).await;
    for (question, first_cited) in [
        ("How long until we run out of money?", "9 months"),
        ("how much cash do we have", "$1,800,000"),
        ("What was burn in September?", "$98,500"),
        ("How many customers does FreightLens have?", "400 customers"),
        ("What MRR do we expect in January?", "$60,000"),
        ("Why are we losing deals?", "our CFO"),
        ("Is price the main reason we lose deals?", "our CFO"),
        ("What is our runway for the Sequoia meeting?", "9 months"),
        ("What do customers complain about?", "invoices"),
        ("Who objected to the price?", "too high"),
        ("Who runs sales?", "Tom Alvarez"),
        ("Who is Lena Fischer?", "Head of Finance"),
        ("Which deals did we win?", "Juniper Cycles"),
        ("What have we promised Meridian?", "SOC 2 report by March"),
        ("Should we go after enterprise customers?", "enterprise|mid-market"),
        ("Can we afford to hire six people?", "9 months"),
        ("What do prospects say about the surcharge?", "billed twice"),
        ("When is the weekly review?", "Mondays"),
    ] {
        let brief = company.brief(question, MONTHS_END).await;
        check(&brief, &[]);
        let quote = brief["citations"][0]["quote"].to_string();
        assert!(first_cited.split('|').any(|part| quote.contains(part)), "{question}\n{}", brief["answer"]);
    }
}

async fn what_the_sources_do_not_say_is_not_answerable(store: TestStore) {
    let (sample, other) = (Company::sample(store.another().await).await, Company::open(store).await);
    other
        .ingest([
            note("figures", "2026-03-02", "We have $900,000 in the bank. We run two offices."),
            note("agenda", "2026-03-02", "What is our runway? Nobody knew."),
            mail("Acme", "2026-03-03", "We have 6 months of runway, so it is too expensive for us."),
        ])
        .await;
    for (company, question) in [
        (&other, "What is our runway?"),
        (&other, "How long will our cash last?"),
        (&sample, "What is our churn?"),
        (&sample, "What is Globex's runway?"),
        (&sample, "What was MRR in March 2019?"),
        (&sample, "What is our policy on parental leave?"),
        (&sample, "What did the team decide about the Berlin office?"),
        (&sample, "What did customers say about blockchain?"),
        (&sample, "What is our marketing budget?"),
        (&sample, "?"),
    ] {
        let brief = company.brief(question, MONTHS_END).await;
        assert_eq!(
            [&brief["answerable"], &brief["citations"], &brief["confidence"]],
            [&json!(false), &json!([]), &json!(0.0)],
            "{brief:#}"
        );
        assert_ne!(brief["open_gaps"], json!([]));
    }
}

async fn a_figure_is_picked_by_period_subject_and_label(store: TestStore) {
    let company = Company::open(store).await;
    let table = |title: &str, months: [&str; 2], rows: &str| {
        format!("## {title}\n\n| Metric | {} | {} |\n| - | - | - |\n{rows}\n\n", months[0], months[1])
    };
    let february = table(
        "Loom",
        ["January 2026", "February 2026"],
        "| Shop Revenue | $70 | $150 |\n| Total Revenue | $100 | $200 |\n| Unique Visitors | 11 | 12 |",
    );
    let march = table("Loom", ["February 2026", "March 2026"], "| Total Revenue | $260 | $240 |");
    let acme = mail("Acme", "2026-04-03", "Our revenue was $9,000 in March 2026.");
    company.ingest([note("february", "2026-03-02", &february), note("march", "2026-04-02", &march), acme]).await;
    for (question, parts) in [
        ("What was total revenue in January 2026?", &["**Revenue came to $100 in January 2026**"][..]),
        ("What was shop revenue in January 2026?", &["$70"]),
        ("How many visitors did we have in February?", &["unique visitors was 12"]),
        ("What was revenue in February 2026?", &["now given as $260", "against $200"]),
        (
            "What is our revenue?",
            &["$240 in March 2026", "down 8% from $260", "February 2026 is given as $260", "as $200"],
        ),
        ("What was Acme's revenue?", &["**Acme's revenue came to $9,000"]),
        ("What was revenue in Q1 2026?", &["came to $600", "Working", "In dispute", "$200"]),
        ("What was our best month for revenue?", &["February 2026", "$260"]),
        ("How did revenue in March compare with January?", &["was $140", "up 140%", "$240", "$100"]),
    ] {
        check(&company.brief(question, "2026-04-10").await, parts);
    }
    for (question, disputed) in [("What is our revenue?", &["2026-02"][..]), ("What was revenue in January 2026?", &[])]
    {
        let noted = company.brief(question, "2026-04-10").await["contradictions_noted"].take();
        assert_eq!(column(&noted, "/period"), disputed, "{question}");
    }
}

async fn research_never_outranks_the_companys_own(store: TestStore) {
    let company = Company::open(store).await;
    let mut outside = note("outside", "2026-03-20", "Loom has 90 customers. The Loom logo is teal, a teal logo.");
    outside["source_type"] = "research".into();
    company
        .ingest([
            note(
                "own",
                "2026-03-02",
                "We have 40 customers. After a long debate over many colours we made the logo teal.",
            ),
            outside,
        ])
        .await;
    for question in ["How many customers does Loom have?", "Is the logo teal?"] {
        assert_eq!(
            column(&company.brief(question, "2026-04-01").await["citations"], "/source_ref"),
            ["own", "outside"],
            "{question}"
        );
    }
}

async fn stored_text_cannot_forge_a_marker(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([note("[7] <script>", "2026-03-02", "The mascot is an otter [9], see <img src=x>.")]).await;
    check(&company.brief("What is the mascot?", "2026-04-01").await, &[r"otter \[9\]", r"\<img", r"\[7\] \<script"]);
}

/// $100 in each month from January 2025 to November 2026.
fn monthly_revenue() -> Value {
    let month = |step| decision_brain::Period::month(2025 + step / 12, step as u32 % 12 + 1).unwrap().in_words();
    note(
        "revenue",
        "2026-12-02",
        &String::from_iter((0..23).map(|step| format!("Revenue was $100 in {}.\n", month(step)))),
    )
}

async fn a_year_is_summed_over_all_its_months_however_many_followed(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([monthly_revenue()]).await;
    check(
        &company.brief("What was revenue last year?", "2026-12-10").await,
        &["Revenue in 2025 came to $1,200", "[12]"],
    );
}

async fn a_figure_that_only_bears_on_a_proposal_comes_without_its_history(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([monthly_revenue(), note("plan", "2026-12-02", "We have 18 months of runway.")]).await;
    let request = json!({"question": "How is our runway changing?", "proposal": "Hire two engineers"});
    let brief = company.call("ask", request).await["brief"].take();
    assert_eq!(column(&brief["citations"], "/fact/period"), [Value::Null, "2026-11".into(), "2026-10".into()]);
}

async fn a_list_shows_what_was_in_dispute_at_the_time_asked_about(store: TestStore) {
    let company = Company::open(store).await;
    let says = |(day, staff)| mail("Acme", day, &format!("It is too expensive for us. We have {staff} employees."));
    company.ingest([("2026-01-02", 200), ("2026-01-09", 900), ("2026-06-09", 500)].map(says)).await;
    check(&company.brief("What do we know about Acme?", "2026-02-01").await, &["Disagreement", "900", "200"]);
}

async fn a_lost_deal_is_named_though_its_voice_is_not_cited(store: TestStore) {
    let company = Company::open(store).await;
    let accounts = ["Acme", "Birch", "Cedar", "Dune", "Elm"];
    let objects = |(day, account)| mail(account, &format!("2026-03-0{day}"), "It is too expensive for us.");
    let is_lost = |account: &&str| note(account, "2026-03-10", &format!("We lost the {account} deal."));
    company.ingest((1..).zip(accounts).map(objects).chain(accounts[..4].iter().map(is_lost))).await;
    let brief = company.brief("Which objection is costing us deals?", "2026-04-01").await;
    check(&brief, &["Acme is lost", "Birch, which raised price, is lost"]);
}

async fn the_advice_on_a_dispute_follows_its_verdict(store: TestStore) {
    let company = Company::open(store).await;
    let revenue = |name, day, sum: u32| note(name, day, &format!("Revenue was ${sum} in February 2026. See {name}."));
    company.ingest([revenue("a", "2026-03-02", 100)]).await;
    for (item, verdict, advice) in [
        (revenue("b", "2026-03-02", 900), "is not settled.", "Check with the sources' authors"),
        (revenue("c", "2026-03-02", 900), "leans to $900", "Work on $900"),
        (revenue("d", "2026-03-09", 500), "now given as $500", "Go by the later statement, $500"),
    ] {
        company.ingest([item]).await;
        let brief = company.brief("What was revenue in February 2026?", "2026-04-01").await;
        check(&brief, &[verdict]);
        assert!(brief["recommendation"].as_str().unwrap().starts_with(advice), "{}", brief["recommendation"]);
    }
}

async fn a_complaint_is_an_objection_or_a_pain(store: TestStore) {
    let company = Company::open(store).await;
    let pain = mail("Borg", "2026-03-03", "We waste hours every week copying data by hand.");
    company.ingest([mail("Acme", "2026-03-02", "The price is too high for us."), pain]).await;
    let brief = company.brief("What do customers complain about?", "2026-04-01").await;
    assert_eq!(column(&brief["citations"], "/fact/predicate"), ["pain:manual_work", "objection:price"]);
    let brief = company.brief("Who complained about the price?", "2026-04-01").await;
    assert_eq!(column(&brief["citations"], "/fact/predicate"), ["objection:price"]);
}

async fn a_bare_sum_meets_others_only_in_the_companys_currency(store: TestStore) {
    let sheet = note("kpi.csv", "2026-04-09", "month,revenue\n2026-02,88000\n2026-03,94000");
    let items = [note("update", "2026-04-04", "Revenue in March was $104,000."), sheet];
    let unset = Company::open(store.another().await).await;
    unset.ingest(items.clone()).await;
    check(&unset.brief("What was revenue in March?", "2026-05-01").await, &["$104,000"]);
    check(&unset.brief("What was revenue in February?", "2026-05-01").await, &["88,000", "names no currency"]);

    let company = Company::with(store.clone(), |settings| settings.currency = Some("usd".into())).await;
    company.ingest(items).await;
    assert_eq!(column(&company.open_conflicts().await[0]["sides"], "/value/number"), [94_000.0, 104_000.0]);

    let mut config = decision_brain::Config::new(store.location().clone());
    config.settings.currency = Some("doubloons".into());
    assert!(decision_brain::Brain::open(config).await.unwrap_err().is(mcp_core::codes::INVALID_SETTINGS));
}

async fn repeating_an_old_reading_does_not_outweigh_a_new_one(store: TestStore) {
    let company = Company::open(store).await;
    let runway = |day: &str, months: u32| note(day, day, &format!("We have {months} months of runway."));
    company.ingest([runway("2026-03-02", 15), runway("2026-03-20", 15), runway("2026-04-10", 8)]).await;
    let advice = company.brief("What is our runway?", "2026-04-11").await["recommendation"].to_string();
    assert!(advice.contains("later statement, 8 months"), "{advice}");
}

async fn a_supposition_that_no_fact_covers_is_a_gap(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([note("a", "2026-03-02", "We have 15 months of runway, or 9 months if we hire.")]).await;
    for (question, is_gap) in
        [("What is our runway if we move office?", true), ("What is our runway if we hire?", false)]
    {
        let gaps = company.brief(question, "2026-03-03").await["open_gaps"].to_string();
        assert_eq!(gaps.contains("the question supposes"), is_gap, "{question} {gaps}");
    }
}
