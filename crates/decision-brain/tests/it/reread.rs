//! Stored sources are read again after an upgrade or a change of settings, and what people did with them stays.

use decision_brain::codes::{INVALID_ARGUMENT, SETTING_FIXED};
use decision_brain::{Caller, RereadSources};
use mcp_core::on_both_back_ends;
use mcp_core::testing::{HttpServer, TestStore, eventually, run};
use serde_json::{Value, json};

use crate::company::{Company, column, note};

const BINARY: &str = env!("CARGO_BIN_EXE_decision-brain");
/// What version 0.1.0 exported of a store that had no settings.
const FIRST_RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/reread/first-release.jsonl");
const UNREAD: &str = "SELECT CAST(count(*) AS TEXT) FROM brain_sources WHERE is_current = 1 AND rules_version = 0";

on_both_back_ends!(
    a_store_of_the_first_release_gets_the_new_reading_and_loses_nothing,
    a_command_reads_again_before_it_answers,
    servers_share_the_work_in_the_background,
    a_change_of_settings_is_applied_and_can_be_taken_back,
    a_ruling_follows_a_claim_whose_reading_shifts,
    the_file_and_flags_win_and_later_processes_go_on_with_them,
    a_process_without_the_vocabulary_leaves_its_facts_alone,
    what_a_later_release_has_read_is_left_alone,
    the_flags_of_one_who_only_reads_are_not_stored,
);

fn import_first_release(store: &TestStore) {
    run(store.command(BINARY).args(["import", FIRST_RELEASE])).success();
}

async fn without_settings(store: TestStore) -> Company {
    Company::with(store, |settings| (settings.venture, settings.team) = (None, Vec::new())).await
}

fn with_number(facts: &Value, number: u32) -> &Value {
    facts.as_array().unwrap().iter().find(|fact| fact["value"]["number"] == f64::from(number)).unwrap_or(&Value::Null)
}

async fn a_store_of_the_first_release_gets_the_new_reading_and_loses_nothing(store: TestStore) {
    import_first_release(&store);
    let exported = std::fs::read_to_string(FIRST_RELEASE).unwrap();
    let company = Company::with(store, |settings| settings.currency = Some("EUR".into())).await;
    let reread = company.tools.server().reread(&Caller::owner(), RereadSources::default()).await.unwrap();
    assert_eq!((reread.sources_read, reread.facts_misread, reread.decisions_to_review), (7, 1, 1));

    let ours = company.list("query_facts", json!({"subject": "we"})).await;
    // Two are a caller's, and one of those looks like the rules'. One is a correction, and one won a ruling.
    for number in [900, 70, 42_100, 18, 43_400, 900_000, 800_000, 31] {
        let id = with_number(&ours, number)["id"].as_str().unwrap_or_else(|| panic!("{number} in {ours:#}"));
        assert!(exported.contains(id), "{number} has another id");
    }
    assert_eq!(ours.as_array().unwrap().len(), 8, "{ours:#}");
    assert_eq!(with_number(&ours, 43_400)["value"]["unit"], "EUR");
    assert_eq!([&with_number(&ours, 31)["undated"], &with_number(&ours, 18)["undated"]], [&json!(true), &Value::Null]);
    assert_eq!(company.numbers(json!({"subject": "Weft Labs"})).await, [40.0, 12.0]);
    assert_eq!(column(&company.list("query_entities", json!({"type": "venture"})).await, "/aliases"), [json!([])]);
    let conflicts = company.list("get_contradictions", json!({})).await;
    assert_eq!(column(&conflicts, "/resolution/kept"), [with_number(&ours, 18)["id"].clone()]);

    let shaken = company.list("query_decisions", json!({"needs_review": true})).await;
    assert_eq!(column(&shaken, "/proposal"), ["Rent a larger office"]);
    let decision = company.decision(&shaken[0]["decision_id"]).await;
    assert_eq!(column(&decision["review_reasons"], "/kind"), ["misread"]);
    assert!(decision["review_reasons"][0]["reason"].as_str().unwrap().contains("400, which was a misreading"));
    assert_eq!(decision["brief"]["citations"][0]["fact"]["value"]["number"], 400.0);

    let is_renewed = |row: &String| {
        ["brain_signals ", "brain_search_", "brain_table", "brain_counters"].iter().any(|table| row.starts_with(table))
    };
    let lasting_rows = async || Vec::from_iter(company.rows().await.into_iter().filter(|row| !is_renewed(row)));
    let rows = lasting_rows().await;
    let mut all = RereadSources::default();
    all.all = true;
    assert_eq!(company.tools.server().reread(&Caller::owner(), all).await.unwrap().sources_read, 7);
    assert_eq!(lasting_rows().await, rows);
}

async fn a_command_reads_again_before_it_answers(store: TestStore) {
    import_first_release(&store);
    let brain = |arguments: &[&str]| run(store.command(BINARY).args(["--embeddings", "off"]).args(arguments)).success();
    assert!(brain(&["doctor"]).stdout.contains("Earlier rules or settings read 7 sources"));
    assert!(brain(&["ask", "What is our runway?"]).stderr.contains("Read 7 sources again"));
    assert!(brain(&["reread"]).stdout.contains("have read every source"));
    assert_eq!(brain(&["reread", "--all", "--json"]).json()["sources_read"], 7);

    let other = store.another().await;
    import_first_release(&other);
    other.call(BINARY, "query_facts", json!({})).success();
    assert_eq!(other.sql(UNREAD).await.unwrap(), "0");
}

async fn servers_share_the_work_in_the_background(store: TestStore) {
    let company = without_settings(store.clone()).await;
    let says = |number: usize| note(&number.to_string(), "2026-03-02", &format!("Loom has {number} customers."));
    company.ingest((100..250).map(says)).await;
    company.ingest((250..400).map(says)).await;
    let ids = column(&company.list("query_facts", json!({})).await, "/id");
    let serve = || HttpServer::start(store.command(BINARY).args(["--embeddings", "off", "--venture", "Loom"]), &[]);
    let _servers = [serve(), serve()];
    let ours = async || company.call("query_facts", json!({"subject": "we"})).await["total_count"].take();
    eventually("the new reading", async || (ours().await == 300).then_some(())).await;
    assert_eq!(column(&company.list("query_facts", json!({})).await, "/id"), ids);
    assert_eq!(column(&company.list("query_entities", json!({})).await, "/type"), ["venture"]);
    assert_eq!(company.open_conflicts().await.as_array().unwrap().len(), 1);
}

async fn a_change_of_settings_is_applied_and_can_be_taken_back(store: TestStore) {
    let company = without_settings(store).await;
    let body = "Ann Lee: How long can you go on?\nPat Doe: We have 4 months of runway.";
    company
        .ingest([json!({"source_type": "call", "source_ref": "call", "valid_at": "2026-03-05", "body": body})])
        .await;
    let team = |names: &[&str]| json!({"team": names});
    company.call("update_settings", team(&["Ann Lee", "Pat Doe"])).await;
    let ours = company.list("query_facts", json!({"subject": "we"})).await;
    assert_eq!(column(&ours, "/value/number"), [4.0]);
    let decision = company.approve("What is our runway?", "Raise at once").await;

    assert_eq!(company.rehearse("update_settings", team(&["Ann Lee"])).await["sources_to_reread"], 1);
    company.call("update_settings", team(&["Ann Lee"])).await;
    assert_eq!(company.numbers(json!({"subject": "we"})).await, [0.0; 0]);
    assert_eq!(column(&company.decision(&decision).await["review_reasons"], "/kind"), ["misread"]);

    company.call("update_settings", team(&["Ann Lee", "Pat Doe"])).await;
    assert_eq!(company.list("query_facts", json!({})).await, ours);
    assert_eq!(company.decision(&decision).await["needs_review"], false);
    company.refuses("update_settings", json!({"currency": "beads"}), INVALID_ARGUMENT).await;
}

async fn a_ruling_follows_a_claim_whose_reading_shifts(store: TestStore) {
    let company = Company::open(store).await;
    let table = |name, cash: u32, burn: u32| {
        note(name, "2026-04-02", &format!("| Metric | 2026-03 |\n| - | - |\n| Cash | {cash} |\n| Revenue | {burn} |"))
    };
    company.ingest([table("a", 900_000, 41_200), table("b", 500_000, 39_000)]).await;
    let facts = company.list("query_facts", json!({})).await;
    for conflict in company.open_conflicts().await.as_array().unwrap() {
        let keep = (conflict["predicate"] == "metric:cash").then(|| &with_number(&facts, 900_000)["id"]);
        company.call("resolve_contradiction", json!({"contradiction_id": conflict["id"], "keep": keep})).await;
    }
    company.call("update_settings", json!({"currency": "EUR"})).await;
    // A new version is read by the same rules, and finds the ruling under the new claim.
    let mut edited = table("b", 500_000, 39_000);
    edited["body"] = format!("Edited.\n\n{}", edited["body"].as_str().unwrap()).into();
    company.ingest([edited]).await;
    let standing = company.list("query_facts", json!({})).await;
    assert_eq!(column(&standing, "/value/unit"), ["EUR"; 3]);
    assert_eq!(company.numbers(json!({"predicate": "metric:cash"})).await, [900_000.0]);
    assert_eq!(column(&company.list("get_contradictions", json!({})).await, "/resolution/resolved_by"), ["owner"; 2]);
}

async fn the_file_and_flags_win_and_later_processes_go_on_with_them(store: TestStore) {
    let company = Company::open(store.clone()).await;
    company.ingest([note("a", "2026-03-02", "Loom has 18 months of runway.")]).await;
    let refusal = company.refuses("update_settings", json!({"venture": "Weft"}), SETTING_FIXED).await;
    assert_eq!(refusal.field(), Some("venture"));
    let changed = company.call("update_settings", json!({"venture": "Loom", "fiscal_year_start": 7})).await;
    assert_eq!(changed["fixed"], json!(["venture", "team"]));

    let later = without_settings(store).await;
    let shown = later.rehearse("update_settings", json!({})).await;
    assert_eq!(
        [&shown["team"][0], &shown["fiscal_year_start"], &shown["fixed"]],
        [&json!("Ann Lee"), &json!(7), &json!([])]
    );
    assert_eq!(shown["sources_to_reread"], 0);
    later.call("update_settings", json!({"unset": ["venture"]})).await;
    assert_eq!(column(&later.list("query_facts", json!({})).await, "/subject_type"), ["company"]);
}

async fn a_process_without_the_vocabulary_leaves_its_facts_alone(store: TestStore) {
    let vocabulary = store.folder().join("predicates.toml");
    std::fs::write(&vocabulary, "[predicates.'metric:looms']\nvalue = 'count'\ncues = ['looms']").unwrap();
    Company::open(store.clone()).await.ingest([note("a", "2026-03-02", "We have 12 looms.")]).await;
    let taught = Company::with(store.clone(), |settings| settings.vocabulary = Some(vocabulary)).await;
    assert_eq!(taught.numbers(json!({})).await, [12.0]);
    let plain = Company::open(store).await;
    assert_eq!(plain.numbers(json!({})).await, [12.0]);
    plain.tools.server().reread(&Caller::owner(), RereadSources::default()).await.unwrap();
    assert_eq!(plain.numbers(json!({})).await, [0.0; 0]);
}

async fn what_a_later_release_has_read_is_left_alone(store: TestStore) {
    let company = Company::open(store.clone()).await;
    company.ingest([note("a", "2026-03-02", "We have 18 months of runway.")]).await;
    store.sql("UPDATE brain_sources SET rules_version = rules_version + 1, settings_key = 1").await;
    assert_eq!(
        company.tools.server().reread(&Caller::owner(), RereadSources::default()).await.unwrap().sources_read,
        0
    );
}

async fn the_flags_of_one_who_only_reads_are_not_stored(store: TestStore) {
    let company = Company::open(store.clone()).await;
    company.ingest([note("a", "2026-03-02", "Loom has 18 months of runway.")]).await;
    for command in [&["call", "query_facts", "{}"][..], &["ask", "What is our runway?", "--dry-run"]] {
        let flags = ["--embeddings", "off", "--role", "analyst", "--venture", "Weft"];
        run(store.command(BINARY).args(flags).args(command)).success();
    }
    let later = without_settings(store).await;
    assert_eq!(later.rehearse("update_settings", json!({})).await["venture"], "Loom");
    assert_eq!(column(&later.list("query_facts", json!({})).await, "/subject_type"), ["venture"]);
}
