//! Whose words a source holds and when they were said, where that takes the store to settle.

use mcp_core::testing::TestStore;
use mcp_core::{codes, on_both_back_ends};
use serde_json::{Value, json};

use crate::company::{Company, column, note};

on_both_back_ends!(
    a_strangers_figures_wait_for_one_answer_that_can_be_taken_back,
    a_forgotten_source_leaves_no_question_behind,
    a_forgotten_speaker_is_not_named_in_an_old_brief,
    another_sources_date_settles_the_order_whichever_comes_first,
    growth_along_a_timeline_is_no_contradiction,
);

const CALL: &str = "Ann Lee: How big are you?\nSven Torvik: We have 400 employees.";

fn undated(name: &str, body: &str) -> Value {
    json!({"source_type": "note", "source_ref": name, "body": body})
}

async fn a_strangers_figures_wait_for_one_answer_that_can_be_taken_back(store: TestStore) {
    let company = Company::open(store).await;
    let again = "Sven Torvik  0:01\nOur MRR is $9k.\n\nAnn Lee  0:05\nGood.";
    let ingested = company.ingest([note("a", "2026-03-02", CALL), note("b", "2026-03-09", again)]).await;
    assert_eq!(column(&ingested, "/unknown_speakers/0"), ["Sven Torvik", "Sven Torvik"]);
    let headcount = || company.numbers(json!({"predicate": "metric:headcount", "status": "active"}));
    assert_eq!(headcount().await, [0.0; 0]);
    let brief = company.brief("What is our headcount?", "2026-04-01").await;
    assert!(brief["open_gaps"].to_string().contains("Sven Torvik"), "{brief}");
    assert_eq!((&brief["answerable"], &brief["citations"]), (&json!(false), &json!([])));
    let asked = company.call("query_speakers", json!({})).await;
    assert_eq!((&asked["unknown_count"], &asked["unknown"][0]["facts_waiting"]), (&json!(1), &json!(2)));

    let answer = |answer: &str| json!({"person": "sven torvik", "answer": answer});
    assert_eq!(company.rehearse("set_team_member", answer("yes")).await["facts_waiting"], 2);
    for (given, figures, unknown) in [("yes", vec![400.0], 0), ("no", vec![], 0), ("unknown", vec![], 1)] {
        company.call("set_team_member", answer(given)).await;
        assert_eq!(headcount().await, figures, "{given}");
        assert_eq!(company.call("query_speakers", json!({})).await["unknown_count"], unknown, "{given}");
    }
    company.refuses("set_team_member", json!({"person": "Ann Lee", "answer": "no"}), codes::INVALID_ARGUMENT).await;
}

async fn a_forgotten_source_leaves_no_question_behind(store: TestStore) {
    let company = Company::open(store).await;
    let ingested = company.ingest([note("a", "2026-03-02", CALL)]).await;
    company.call("forget_source", json!({"source_id": ingested[0]["source_id"], "reason": "Asked"})).await;
    assert_eq!(company.call("query_speakers", json!({})).await["unknown"], json!([]));
}

async fn another_sources_date_settles_the_order_whichever_comes_first(store: TestStore) {
    let company = Company::open(store).await;
    let april = undated("april", "Board update 03/04/2026\n\nRevenue last month was $50,000.");
    let periods = async || column(&company.list("query_facts", json!({"status": "active"})).await, "/period");
    assert_eq!(company.ingest([april]).await[0]["ambiguous_date"], "03/04/2026");
    assert_eq!(periods().await, [""; 0]);
    company.ingest([undated("march", "Board update 13/03/2026\n\nAll is well.")]).await;
    assert_eq!(periods().await, ["2026-03"]);
    company.ingest([undated("other", "Notes of 03/14/2026\n\nAll is well.")]).await;
    assert_eq!(periods().await, [""; 0]);
    company.call("update_settings", json!({"date_order": "month_first"})).await;
    assert_eq!(periods().await, ["2026-02"]);
}

async fn growth_along_a_timeline_is_no_contradiction(store: TestStore) {
    let company = Company::open(store).await;
    let timeline = "- 2 March: MRR is $30k. Runway is 18 months.\n- 16 March: MRR is $45k.\n\
                    - 2 April: MRR is $70k. Runway is 9 months.\n- 9 April: MRR is $95k.";
    company.ingest([note("log", "2026-04-10", timeline), note("close", "2026-04-03", "MRR in March was $60k.")]).await;
    assert_eq!(company.open_conflicts().await, json!([]));
    for (question, expected) in
        [("What is our MRR?", 95000), ("What was MRR in March?", 60000), ("What is our runway?", 9)]
    {
        let brief = company.brief(question, "2026-04-11").await;
        assert_eq!(brief["citations"][0]["fact"]["value"]["number"].as_f64(), Some(f64::from(expected)), "{brief}");
    }
}

#[cfg(feature = "files")]
mod from_files {
    use decision_brain::files::{DateOrder, ReadOptions, read_bytes};
    use serde_json::Value;

    fn items(name: &str, text: &str, date_order: Option<DateOrder>) -> Vec<Value> {
        let mut options = ReadOptions::default();
        options.date_order = date_order;
        read_bytes(name, text.as_bytes(), &options).into_iter().map(|entry| entry.item.unwrap()).collect()
    }

    #[test]
    fn a_chat_is_one_source_a_day_in_the_order_that_its_dates_allow() {
        let chat =
            |days: &[&str]| String::from_iter(days.iter().map(|day| format!("[{day}, 09:14:02] Runa Velde: Hi.\n")));
        for (days, order, expected) in [
            (vec!["05/02/2026", "05/02/2026", "19/02/2026"], None, vec![Some("2026-02-05"), Some("2026-02-19")]),
            (vec!["2/5/26", "2/19/26"], Some(DateOrder::DayFirst), vec![Some("2026-02-05"), Some("2026-02-19")]),
            (vec!["11/02/2026", "01/03/2026"], None, vec![Some("2026-02-11"), Some("2026-03-01")]),
            (vec!["05/02/2026"], Some(DateOrder::MonthFirst), vec![Some("2026-05-02")]),
            (vec!["05/02/2026", "06/02/2026"], None, vec![None]),
        ] {
            let found = items("_chat.txt", &chat(&days), order);
            assert_eq!(Vec::from_iter(found.iter().map(|item| item["valid_at"].as_str())), expected, "{days:?}");
        }
    }

    #[test]
    fn angle_brackets_in_captions_are_words_unless_they_are_a_tag() {
        let captions = "1\n00:00:01,000 --> 00:00:04,000\n<i>Refunds</i> are <3% and uptime is >99%.\n";
        assert_eq!(
            items("a.srt", captions, None)[0]["body"].as_str().unwrap().trim(),
            "Refunds are <3% and uptime is >99%."
        );
    }

    #[test]
    fn a_quoted_or_forwarded_mail_is_known_in_any_language() {
        let mail = |subject: &str| {
            format!(
                "From: ann@loom.example\nSubject: {subject}\nContent-Type: text/plain; charset=utf-8\n\nSee you.\n\n\
                 Feladó: Pim Aldous <pim@orbit.example>\nElküldve: 2026. 06. 08. 16:40\nCímzett: ann@loom.example\n\
                 Tárgy: Figures\n\nOur MRR is $9k.\n"
            )
        };
        let reply = items("a.eml", &mail("RE: Figures"), None);
        assert_eq!((reply.len(), reply[0]["body"].to_string().contains("MRR")), (1, false));
        assert_eq!(
            items("a.eml", &mail("FW: Figures"), None)[1]["metadata"]["author"],
            "Pim Aldous <pim@orbit.example>"
        );
    }
}

async fn a_forgotten_speaker_is_not_named_in_an_old_brief(store: TestStore) {
    let company = Company::open(store).await;
    let source = company.ingest([note("a", "2026-03-02", CALL)]).await[0]["source_id"].take();
    let asked =
        company.call("ask", json!({"question": "How many employees do we have?", "idempotency_key": "k"})).await;
    assert!(asked["brief"]["open_gaps"].to_string().contains("Torvik"), "{asked:#}");
    company.call("forget_source", json!({"source_id": source, "reason": "asked to"})).await;
    assert!(company.rows().await.iter().all(|row| !row.contains("Torvik")));
}
