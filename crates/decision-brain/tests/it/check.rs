//! `check_text`: the verdict on each figure of a draft.

use mcp_core::codes::{INVALID_ARGUMENT, TOO_LARGE};
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::company::{Company, column, note};

on_both_back_ends!(a_restated_figure_is_outdated_and_the_open_disagreement_is_said);

async fn half_year() -> Company {
    let company = Company::open(TestStore::sqlite()).await;
    company.ingest([note("half.md", "2026-06-05", include_str!("check/sources.md"))]).await;
    company
}

async fn claims(company: &Company, text: &str) -> Value {
    company.call("check_text", json!({"text": text, "as_of": "2026-12-01"})).await["claims"].take()
}

/// The first letter of each verdict.
async fn verdicts(company: &Company, text: &str) -> String {
    let claims = claims(company, text).await;
    column(&claims, "/verdict").iter().map(|verdict| verdict.as_str().unwrap()[..1].to_uppercase()).collect()
}

#[tokio::test]
async fn each_figure_of_a_draft_gets_its_verdict() {
    let (company, mut faults) = (half_year().await, Vec::new());
    for line in include_str!("check/drafts.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('%')) {
        let (expected, draft) = line.split_once(' ').unwrap();
        let draft = draft.replace("\\n", "\n");
        let found = verdicts(&company, &draft).await;
        if found != expected.trim_matches('-') {
            faults.push(format!("{found} for {line}\n  {:?}", column(&claims(&company, &draft).await, "/record")));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[tokio::test]
async fn a_claim_has_its_place_in_characters_the_records_figure_and_its_citations() {
    let company = half_year().await;
    let draft = "Zoë 😀 says:\n\nRevenue was **$48k** in March 2026, up 12% from February.";
    let claims = claims(&company, draft).await;
    for claim in claims.as_array().unwrap() {
        let [start, end] = ["start", "end"].map(|edge| claim["span"][edge].as_u64().unwrap() as usize);
        assert_eq!(claim["text"], String::from_iter(draft.chars().take(end).skip(start)));
    }
    assert_eq!(column(&claims, "/text"), ["$48k", "12%"]);
    assert_eq!(claims[0]["record"], "Revenue for March 2026 is on record as $47,910.50 [1].");
    assert!(claims[0]["citations"][0]["quote"].as_str().unwrap().contains("$47,910.50"));
    let growth = &claims[1]["figure"];
    assert_eq!([&growth["operation"], &growth["unit"]], ["percent_change", "percent"]);
    assert!((growth["number"].as_f64().unwrap() - 10.393).abs() < 0.001, "{growth}");
}

async fn a_restated_figure_is_outdated_and_the_open_disagreement_is_said(store: TestStore) {
    let company = Company::open(store).await;
    let first = note("a", "2026-04-02", "Revenue was $40,000 in February 2026. Revenue was $50,000 in March 2026.");
    company.ingest([first, note("b", "2026-05-02", "Revenue was $46,000 in March 2026.")]).await;
    let draft = "Revenue was $50,000 in March 2026, up 25%. Revenue was $46,000 in March 2026, up 15%.";
    assert_eq!(verdicts(&company, draft).await, "OOSS");
    let disagreements = column(&claims(&company, draft).await, "/disagreement");
    assert!(disagreements.iter().all(|said| said.as_str().unwrap().contains("as $50,000")), "{disagreements:?}");
    let earlier = company.call("check_text", json!({"text": draft, "as_of": "2026-04-10"})).await;
    assert_eq!([&earlier["supported"], &earlier["contradicted"]], [2, 2]);

    let conflict = company.open_conflicts().await[0].take();
    let keep = &conflict["sides"][1]["facts"][0]["id"];
    company.call("resolve_contradiction", json!({"contradiction_id": conflict["id"], "keep": keep})).await;
    assert_eq!(verdicts(&company, draft).await, "SSOO");
    assert_eq!(column(&claims(&company, draft).await, "/disagreement"), vec![Value::Null; 4]);

    let correction = json!({"fact_id": keep, "reason": "A slip.", "value": {"number": 52000, "unit": "USD"}});
    company.call("correct_fact", correction).await;
    assert_eq!(verdicts(&company, "Revenue in March 2026 was $50,000. No, revenue was $52,000.").await, "OS");
}

#[tokio::test]
async fn a_figure_with_no_period_is_overtaken_by_a_later_one() {
    let company = Company::open(TestStore::sqlite()).await;
    let later = note("b", "2026-07-02", "We have 14 months of runway. We have $1.2M in the bank.");
    company.ingest([note("a", "2026-03-02", "We have 18 months of runway."), later]).await;
    for (draft, expected) in [
        ("We have 14 months of runway.", "S"),
        ("We have a year and a half of runway.", "O"),
        ("Runway is 24 months.", "C"),
        ("In March 2026 we had 18 months of runway.", "S"),
        ("Runway is 14 months, down from 18 months.", "SS"),
        ("Runway is 14 months if we hire.", "U"),
        ("Cash is $1.2 million.", "S"),
        ("Cash is $1,234,000.", "U"),
    ] {
        assert_eq!(verdicts(&company, draft).await, expected, "{draft}");
    }
}

#[tokio::test]
async fn a_long_draft_is_paged_and_an_endless_one_refused() {
    let company = half_year().await;
    let mut arguments = json!({"text": "Revenue was $48k in March 2026. ".repeat(120)});
    let mut starts = Vec::new();
    loop {
        let page = company.call("check_text", arguments.clone()).await;
        assert!(page.to_string().len() <= 30_000 && page["supported"] == 120);
        starts.extend(column(&page["claims"], "/span/start"));
        if page["has_more"] == false {
            break;
        }
        arguments["cursor"] = page["next_cursor"].clone();
    }
    assert_eq!(starts, Vec::from_iter((0..120).map(|index| 12 + 32 * index)));
    company.refuses("check_text", json!({"text": "It was $5. ".repeat(1001)}), TOO_LARGE).await;
    company.refuses("check_text", json!({"text": " "}), INVALID_ARGUMENT).await;
}

#[cfg(feature = "cli")]
#[tokio::test]
async fn the_command_fails_on_a_contradicted_or_outdated_figure() {
    use mcp_core::testing::{run, run_with_input};

    let company = half_year().await;
    let command = || company.store.command(env!("CARGO_BIN_EXE_decision-brain"));
    let file = company.store.folder().join("draft.md");
    std::fs::write(&file, "Hello.\nRevenue was $58k in March 2026. We hired 3 people.").unwrap();
    let failed = run(command().arg("check").arg(&file));
    assert!(failed.code == 1 && failed.stdout.contains("line 2: $58k is contradicted"), "{failed:?}");
    assert!(
        failed.stdout.contains("[1] half.md") && failed.stdout.contains("1 contradicted, 0 outdated, 1 unsupported")
    );
    let piped =
        run_with_input(command().args(["check", "-", "--json"]), "Revenue was $48k in March 2026. We hired 3 people.");
    assert_eq!(column(&piped.success().json()["claims"], "/verdict"), ["supported", "unsupported"]);
    assert_eq!(run(command().args(["check", "missing.md"])).code, 2);
}
