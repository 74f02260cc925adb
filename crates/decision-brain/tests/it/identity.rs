//! Which source a file or an item is: copies, renamed files, edits, and what an edit costs.

use std::path::PathBuf;

use decision_brain::{Caller, IngestPaths, IngestedPaths, SourceType};
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::company::{Company, column, note};

on_both_back_ends!(
    a_copy_and_a_renamed_file_are_the_same_source,
    a_copy_of_an_earlier_version_is_its_source_unless_that_was_rewritten,
    adding_a_date_is_an_edit,
    copies_and_one_authors_mails_are_one_voice,
    a_forgotten_source_stays_forgotten_under_any_name,
    an_unchanged_file_is_parsed_again_only_for_other_options_or_readers,
    a_file_of_the_first_release_is_its_source_whatever_is_read_in_it_now,
    a_callers_fact_outlasts_an_edit_of_its_file,
    a_growing_note_is_stored_once_and_each_version_can_be_read,
);

const RUNWAY: &str = "We have 18 months of runway.\n";

fn path(company: &Company, name: &str) -> PathBuf {
    company.store.folder().canonicalize().unwrap().join("in").join(name)
}

fn write(company: &Company, name: &str, content: &str) {
    let path = path(company, name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

async fn ingest_with(company: &Company, adjust: impl FnOnce(&mut IngestPaths)) -> IngestedPaths {
    let mut request = IngestPaths::new([path(company, "")]);
    adjust(&mut request);
    company.tools.server().ingest_paths(&Caller::owner(), request).await.unwrap()
}

/// Each file's name and status.
async fn ingest(company: &Company) -> Vec<String> {
    let results = ingest_with(company, |_| ()).await.items.results;
    results.iter().map(|result| format!("{} {}", short(&json!(result.source_ref)), result.status)).collect()
}

fn short(name: &Value) -> String {
    name.as_str().unwrap().rsplit(['/', '\\']).next().unwrap().to_owned()
}

async fn source_names(company: &Company) -> Vec<String> {
    column(&company.list("query_sources", json!({})).await, "/source_ref").iter().map(short).collect()
}

async fn a_copy_and_a_renamed_file_are_the_same_source(store: TestStore) {
    let company = Company::open(store).await;
    write(&company, "a.md", RUNWAY);
    write(&company, "b.md", &RUNWAY.replace('\n', "\r\n"));
    assert_eq!(ingest(&company).await, ["a.md ingested", "b.md duplicate"]);
    assert_eq!(ingest(&company).await, ["a.md duplicate", "b.md duplicate"]);
    let fact = company.list("query_facts", json!({})).await[0].take();

    std::fs::remove_file(path(&company, "b.md")).unwrap();
    std::fs::rename(path(&company, "a.md"), path(&company, "offsite.md")).unwrap();
    assert_eq!(ingest(&company).await, ["offsite.md duplicate"]);
    let found = company.list("query_sources", json!({"query": "offsite"})).await;
    assert_eq!(column(&found, "/source_id"), [fact["source_id"].clone()]);
    assert_eq!(column(&company.list("query_facts", json!({})).await, "/id"), [fact["id"].clone()]);

    write(&company, "offsite.md", &RUNWAY.replace("18", "9"));
    write(&company, "a.md", "Something else.");
    assert_eq!(ingest(&company).await, ["a.md ingested", "offsite.md updated"]);
    assert_eq!(company.numbers(json!({})).await, [9.0]);

    // The same words on another day are said again.
    write(&company, "2026-03-02.md", "We have 40 customers.");
    write(&company, "2026-04-02.md", "We have 40 customers.");
    assert_eq!(ingest(&company).await[..2], ["2026-03-02.md ingested", "2026-04-02.md ingested"]);
}

async fn a_copy_of_an_earlier_version_is_its_source_unless_that_was_rewritten(store: TestStore) {
    let company = Company::open(store).await;
    write(&company, "a.md", RUNWAY);
    write(&company, "b.md", RUNWAY);
    ingest(&company).await;
    write(&company, "a.md", &RUNWAY.replace("18", "9"));
    for _ in 0..2 {
        ingest(&company).await;
        assert_eq!(company.numbers(json!({})).await, [9.0]);
    }
    write(&company, "a.md", "A fresh page for the new year.");
    ingest(&company).await;
    assert_eq!(ingest(&company).await[0], "a.md duplicate");
    assert_eq!(company.numbers(json!({})).await, [18.0]);
}

async fn adding_a_date_is_an_edit(store: TestStore) {
    let company = Company::open(store).await;
    write(&company, "a.md", RUNWAY);
    write(&company, "b.md", "Revenue was $40,000 last month.");
    ingest(&company).await;
    write(&company, "a.md", &format!("---\ndate: 2025-03-02\n---\n{RUNWAY}"));
    std::fs::rename(path(&company, "b.md"), path(&company, "b 2025-05-06.md")).unwrap();
    assert_eq!(ingest(&company).await, ["a.md updated", "b 2025-05-06.md updated"]);
    let facts = company.list("query_facts", json!({})).await;
    assert_eq!(column(&facts, "/valid_at"), ["2025-05-06T00:00:00Z", "2025-03-02T00:00:00Z"]);
    assert_eq!([&facts[0]["period"], &facts[0]["undated"]], [&json!("2025-04"), &Value::Null]);

    let undated = |body| json!({"source_type": "note", "source_ref": "sent", "body": body});
    let items = [undated("One."), note("sent", "2026-01-05", "Two."), note("sent", "2026-01-06", "One.")];
    assert_eq!(column(&company.ingest(items).await, "/status"), ["ingested", "ingested", "updated"]);
}

async fn copies_and_one_authors_mails_are_one_voice(store: TestStore) {
    let company = Company::open(store).await;
    let runway = [note("a", "2026-03-02", RUNWAY), note("copy of a", "2026-03-02", RUNWAY)];
    assert_eq!(column(&company.ingest(runway).await, "/status"), ["ingested"; 2]);
    let mail = |day: &str, author: &str| {
        let mut item = note(day, day, &format!("Hello on {day}. We have 40 customers."));
        (item["source_type"], item["metadata"]) = (json!("email"), json!({"author": author}));
        item
    };
    company
        .ingest([mail("2026-03-03", "Ann Lee <ann@loom.test>"), mail("2026-03-04", "Ann Lee <ANN@loom.test>")])
        .await;
    let signals = company.list("query_signals", json!({})).await;
    assert_eq!([column(&signals, "/fact_count"), column(&signals, "/voices")], [[2, 2], [1, 1]]);
}

async fn a_forgotten_source_stays_forgotten_under_any_name(store: TestStore) {
    let company = Company::open(store).await;
    write(&company, "a.md", RUNWAY);
    let id = ingest_with(&company, |_| ()).await.items.results[0].source_id;
    company.call("forget_source", json!({"source_id": id, "reason": "Private."})).await;
    write(&company, "a.md", &format!("---\ndate: 2025-03-02\n---\n{RUNWAY}"));
    write(&company, "moved/2026-01-01 b.txt", RUNWAY);
    assert_eq!(ingest_with(&company, |_| ()).await.forgotten.len(), 2);
    assert_eq!(source_names(&company).await, [""; 0]);
    assert_eq!(ingest_with(&company, |request| request.restore = true).await.items.ingested, 2);
    assert_eq!(ingest(&company).await, ["a.md duplicate", "2026-01-01 b.txt duplicate"]);
}

async fn an_unchanged_file_is_parsed_again_only_for_other_options_or_readers(store: TestStore) {
    let company = Company::open(store.clone()).await;
    write(&company, "a.md", RUNWAY);
    ingest(&company).await;
    // Parsing it would show that the stored text is not the file's.
    store.sql("UPDATE brain_sources SET body_hash = 'of earlier readers'").await;
    assert_eq!(ingest(&company).await, ["a.md duplicate"]);
    store.sql("UPDATE brain_read_files SET reading = 0").await;
    assert_eq!(ingest(&company).await, ["a.md updated"]);

    let as_research = |request: &mut IngestPaths| {
        (request.options.source_type, request.options.account) = (Some(SourceType::Research), Some("Acme".into()));
    };
    assert_eq!(ingest_with(&company, as_research).await.items.updated, 1);
    assert_eq!(ingest(&company).await, ["a.md duplicate"]);
    let sources = company.list("query_sources", json!({"query": "Acme"})).await;
    assert_eq!([column(&sources, "/source_type"), column(&sources, "/metadata/account")], [["research"], ["Acme"]]);
}

async fn a_file_of_the_first_release_is_its_source_whatever_is_read_in_it_now(store: TestStore) {
    let company = Company::open(store.clone()).await;
    write(&company, "2026-03-02.md", RUNWAY);
    let file = std::fs::File::options().write(true).open(path(&company, "2026-03-02.md")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    let name = path(&company, "2026-03-02.md").display().to_string();
    company.ingest([note(&name, "2026-02-03", "We have 1 8 months of runway.")]).await;
    store.sql("UPDATE brain_sources SET origin = name_key").await;
    assert_eq!(ingest(&company).await, ["2026-03-02.md updated"]);
    assert_eq!(column(&company.list("query_sources", json!({})).await, "/valid_at"), ["2026-03-02T00:00:00Z"]);
}

async fn a_callers_fact_outlasts_an_edit_of_its_file(store: TestStore) {
    let company = Company::open(store).await;
    let text = "The till holds $900. The safe holds $700.";
    write(&company, "a.md", text);
    ingest(&company).await;
    let fact = |name: &str, sum: u32| {
        json!({"subject": "we", "subject_type": "venture", "predicate": format!("metric:{name}"), "value": {"number": sum},
            "verbatim_quote": format!("The {name} holds ${sum}.")})
    };
    let facts = [fact("till", 900), fact("safe", 700)];
    company
        .ingest([json!({"source_type": "note", "source_ref": path(&company, "a.md"), "body": text, "facts": facts})])
        .await;
    write(&company, "a.md", "Counted again. The till holds $900. ~~The safe holds $700.~~");
    ingest(&company).await;
    assert_eq!(column(&company.list("query_facts", json!({})).await, "/span/start"), [15]);
}

async fn a_growing_note_is_stored_once_and_each_version_can_be_read(store: TestStore) {
    let company = Company::open(store.clone()).await;
    let (mut body, mut versions) = (String::new(), Vec::new());
    for number in 0..40 {
        let entry = format!(
            "Revenue in {} {} was ${}. {}\n\n",
            ["March", "June"][number % 2],
            2000 + number / 2,
            1000 + number,
            format!("Entry {number} goes on, Zoë. ").repeat(12)
        );
        body = if number % 3 == 0 { entry + &body } else { body + &entry };
        versions.push((company.ingest([note("log", "2026-03-02", &body)]).await[0]["source_id"].take(), body.clone()));
    }
    let count =
        async |what: &str| store.sql(&format!("SELECT CAST({what} AS TEXT)")).await.unwrap().parse::<usize>().unwrap();
    assert_eq!(count("(SELECT count(*) FROM brain_facts)").await, 40);
    assert!(count("(SELECT sum(span_end - span_start) FROM brain_passages)").await < 3 * body.len());
    for (id, text) in &versions {
        assert_eq!(company.call("get_source", json!({"source_id": id})).await["text"], *text);
    }
    for fact in company.list("query_facts", json!({})).await.as_array().unwrap() {
        let range = json!({"source_id": fact["source_id"], "start": fact["span"]["start"], "end": fact["span"]["end"]});
        assert_eq!(company.call("get_source", range).await["text"], fact["verbatim_quote"]);
    }
    let (id, text) = &versions[20];
    let part = company.call("get_source", json!({"source_id": id, "start": 1234, "end": 4321})).await["text"].take();
    assert_eq!(part, text.chars().take(4321).skip(1234).collect::<String>());
    company.call("forget_source", json!({"source_id": id, "reason": "Done."})).await;
    assert!(!company.rows().await.concat().contains("Zoë"));
    assert_eq!(count("(SELECT count(*) FROM brain_shared_text)").await, 0);
}
