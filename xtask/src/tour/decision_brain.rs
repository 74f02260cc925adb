//! Two notes disagree; a person decides, and then puts the memory right.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Tour, Visitor};

pub(super) async fn visit(tour: &mut Tour<impl Visitor>) -> Result<()> {
    let items = json!([
        runway("plan.md", "2026-03-02", 18),
        runway("board.md", "2026-03-09", 9),
        deal("Orbit Freight"),
        deal("Lumen Cargo"),
        { "source_type": "fax", "source_ref": "fax-1", "body": "One bad item fails alone." },
    ]);
    let ingested =
        tour.call("ingest_items", json!({ "items": items }), json!({ "/ingested": 4, "/failed": 1 })).await?;
    let plan = &ingested["results"][0]["source_id"];
    tour.call("query_sources", json!({ "limit": 1 }), json!({ "/total_count": 4, "/has_more": true })).await?;
    tour.call("get_source", json!({ "source_id": plan }), json!({ "/text": items[0]["body"] })).await?;
    tour.call("query_signals", json!({ "type": "runway" }), json!({ "/signals/0/has_open_conflict": true })).await?;
    let conflicts = tour.call("get_contradictions", json!({}), json!({ "/total_count": 1 })).await?;

    let draft = json!({ "text": "We have 18 months of runway." });
    tour.call("check_text", draft, json!({ "/claims/0/verdict": "outdated" })).await?;

    tour.call("query_tables", json!({ "query": "runway" }), json!({ "/total_count": 0 })).await?;
    let plan_of_quarters = json!({ "operands": [{ "label": "runway" }], "formula": "a / 3" });
    tour.call("calculate", plan_of_quarters, json!({ "/figure/number": 3 })).await?;

    let question = json!({ "question": "What is our runway?", "proposal": "Hire two engineers" });
    let decision = tour.call("ask", question, json!({ "/brief/answerable": true })).await?["decision_id"].take();
    let approval = json!({ "decision_id": decision, "human_decision": "approved" });
    tour.call("log_decision", approval.clone(), json!({ "/confirmed_via": "elicitation" })).await?;
    tour.refused("log_decision", approval, "already_finalized").await?;
    let outcome = json!({ "decision_id": decision, "kind": "outcome", "note": "Both began in May." });
    tour.call("amend_decision", outcome, json!({ "/status": "approved" })).await?;

    let wanted = json!({ "predicate": "runway", "source_id": plan });
    let fact = tour.call("query_facts", wanted, json!({ "/total_count": 1 })).await?["facts"][0]["id"].take();
    let ruling = json!({ "contradiction_id": conflicts["contradictions"][0]["id"], "keep": fact });
    tour.call("resolve_contradiction", ruling, json!({ "/resolution/kept": fact })).await?;
    let correction = json!({ "fact_id": fact, "reason": "A slip.", "value": { "number": 16, "unit": "months" } });
    tour.call("correct_fact", correction, json!({ "/fact/value/number": 16 })).await?;
    tour.call("query_decisions", json!({ "decision_id": decision }), json!({ "/decisions/0/needs_review": true }))
        .await?;

    let deals = tour.call("query_entities", json!({ "type": "deal" }), json!({ "/total_count": 2 })).await?;
    let (keep, merge) = (&deals["entities"][0]["id"], &deals["entities"][1]["id"]);
    let merger = json!({ "keep_id": keep, "merge_id": merge, "reason": "One was renamed." });
    tour.call("merge_entities", merger, json!({ "/entity/id": keep })).await?;
    tour.call("set_team_member", json!({ "person": "Pat Doe", "answer": "no" }), json!({ "/answer": "no" })).await?;
    tour.call("query_speakers", json!({}), json!({ "/not_on_team/0": "Pat Doe" })).await?;
    tour.call("undo", json!({ "merged_name": deals["entities"][1]["name"] }), json!({ "/facts_restored": 1 })).await?;
    tour.refused("undo", json!({ "merged_name": "Nobody" }), "nothing_to_undo").await?;
    let dating = json!({ "source_id": plan, "valid_at": "2026-03-01" });
    tour.call("date_source", dating, json!({ "/valid_at": "2026-03-01T00:00:00Z" })).await?;
    tour.call("update_settings", json!({ "currency": "eur" }), json!({ "/currency": "EUR" })).await?;
    let erasure = json!({ "source_id": ingested["results"][3]["source_id"], "reason": "They asked." });
    tour.call("forget_source", erasure, json!({ "/sources_erased": 1 })).await.map(drop)
}

fn runway(name: &str, date: &str, months: u32) -> Value {
    let body = format!("We have {months} months of runway.");
    json!({ "source_type": "note", "source_ref": name, "valid_at": date, "body": body })
}

fn deal(account: &str) -> Value {
    let body = format!("{account}: won.");
    let fact = json!({
        "subject": account,
        "subject_type": "deal",
        "predicate": "deal:status",
        "value": { "text": "won" },
        "verbatim_quote": body,
    });
    json!({ "source_type": "note", "source_ref": account, "valid_at": "2026-03-04", "body": body, "facts": [fact] })
}
