//! Decisions: finalized once, amended, watched, and offered as precedents.

use std::sync::Arc;

use decision_brain::codes::{ALREADY_FINALIZED, ALREADY_REVERSED, DECISION_NOT_FOUND, NOT_FINALIZED};
use decision_brain::{Caller, ConfirmedVia};
use futures_util::future::{BoxFuture, join_all};
use mcp_core::testing::TestStore;
use mcp_core::{Confirm, codes, on_both_back_ends};
use serde_json::{Value, json};

use crate::company::{Company, column, note};

on_both_back_ends!(
    one_of_racing_verdicts_wins,
    a_verdict_is_recorded_once_and_then_only_amended,
    finalizing_is_a_persons_act,
    only_proposals_stand_in_the_inbox,
    a_decision_needs_review_when_its_evidence_changes,
    an_edit_elsewhere_in_a_source_is_no_news,
    a_company_with_no_runway_is_shown_its_profit_before_it_spends,
    past_decisions_are_precedents,
    each_role_does_only_its_part,
);

const RUNWAY: &str = "What is our runway?";

struct Declines;

impl Confirm for Declines {
    fn confirm<'a>(&'a self, _: &'a str) -> BoxFuture<'a, mcp_core::Result<Option<ConfirmedVia>>> {
        Box::pin(async { Ok(None) })
    }
}

async fn with_runway(store: TestStore) -> Company {
    let company = Company::open(store).await;
    company.ingest([note("update", "2026-03-02", "We have 18 months of runway.")]).await;
    company
}

async fn propose(company: &Company) -> Value {
    company.call("ask", json!({"question": RUNWAY, "proposal": "Hire two engineers"})).await["decision_id"].take()
}

async fn one_of_racing_verdicts_wins(store: TestStore) {
    let companies = [with_runway(store.clone()).await, Company::open(store).await];
    for _ in 0..5 {
        let id = propose(&companies[0]).await;
        let race = |key: Option<&'static str>, verdicts: [&'static str; 2]| {
            join_all(companies.iter().zip(verdicts).cycle().take(4).map(|(company, verdict)| {
                let (company, request) =
                    (company.clone(), json!({"decision_id": id, "human_decision": verdict, "idempotency_key": key}));
                tokio::spawn(async move { company.attempt("log_decision", request).await })
            }))
        };
        let outcomes = race(None, ["approved", "rejected"]).await.into_iter().map(Result::unwrap);
        let (won, lost): (Vec<_>, Vec<_>) = outcomes.partition(Result::is_ok);
        assert_eq!(won.len(), 1);
        let verdict = &won[0].as_ref().unwrap()["human_decision"];
        assert_eq!(&companies[1].decision(&id).await["status"], verdict);
        for error in lost.into_iter().map(Result::unwrap_err) {
            assert!(error.is(ALREADY_FINALIZED) && error.recovery().contains("amend_decision"));
            assert_eq!(&error.to_json()["error"]["details"]["human_decision"], verdict);
        }
    }
    let request =
        json!({"decision_id": propose(&companies[0]).await, "human_decision": "approved", "idempotency_key": "k"});
    let twins = join_all(companies.iter().map(|company| company.call("log_decision", request.clone()))).await;
    assert_ne!(twins[0]["replayed"], twins[1]["replayed"]);
    assert_eq!(twins[0]["finalized_at"], twins[1]["finalized_at"]);
}

async fn a_verdict_is_recorded_once_and_then_only_amended(store: TestStore) {
    let company = with_runway(store).await;
    let (id, unknown) = (propose(&company).await, json!(uuid::Uuid::nil()));
    let approve = |id: &Value| json!({"decision_id": id, "human_decision": "approved", "note": "Go."});
    let amend = |id: &Value, kind| json!({"decision_id": id, "kind": kind, "note": "The round slipped."});
    company.refuses("log_decision", approve(&unknown), DECISION_NOT_FOUND).await;
    company.refuses("amend_decision", amend(&unknown, "outcome"), DECISION_NOT_FOUND).await;
    company.refuses("query_decisions", json!({"decision_id": unknown}), DECISION_NOT_FOUND).await;
    company.refuses("amend_decision", amend(&id, "outcome"), NOT_FINALIZED).await;
    assert_eq!(company.rehearse("log_decision", approve(&id)).await["status"], "pending");

    let logged = company.call("log_decision", approve(&id)).await;
    assert_eq!([&logged["status"], &logged["finalized_by"], &logged["confirmed_via"]], ["approved", "owner", "caller"]);
    company.refuses("log_decision", approve(&id), ALREADY_FINALIZED).await;
    company.rehearse("amend_decision", amend(&id, "reversal")).await;
    company.call("amend_decision", amend(&id, "reversal")).await;
    company.refuses("amend_decision", amend(&id, "reversal"), ALREADY_REVERSED).await;
    let decision = company.decision(&id).await;
    assert_eq!([&decision["status"], &decision["human_decision"], &decision["note"]], ["reversed", "approved", "Go."]);
    assert_eq!(column(&decision["amendments"], "/note"), ["The round slipped."]);
    for _ in 1..100 {
        company.call("amend_decision", amend(&id, "outcome")).await;
    }
    company.refuses("amend_decision", amend(&id, "outcome"), codes::TOO_LARGE).await;
}

async fn finalizing_is_a_persons_act(store: TestStore) {
    let company = with_runway(store).await;
    let source = company.list("query_sources", json!({})).await[0]["source_id"].take();
    for (tool, request) in [
        ("log_decision", json!({"decision_id": propose(&company).await, "human_decision": "approved"})),
        ("forget_source", json!({"source_id": source, "reason": "Asked to."})),
    ] {
        let (strict, before) = (Caller::owner().requiring_confirmation(true), company.rows().await);
        for (caller, code) in [
            (strict.clone(), codes::CONFIRMATION_REQUIRED),
            (strict.clone().confirming_with(Arc::new(Declines)), codes::CONFIRMATION_DECLINED),
        ] {
            assert!(company.tools.call(&caller, tool, request.clone()).await.unwrap_err().is(code));
        }
        assert_eq!(before, company.rows().await);
        let asked = strict.confirming_with(Arc::new(ConfirmedVia::Elicitation));
        assert_eq!(company.tools.call(&asked, tool, request).await.unwrap()["confirmed_via"], "elicitation");
    }
}

async fn only_proposals_stand_in_the_inbox(store: TestStore) {
    let company = with_runway(store).await;
    let rehearsed = company.rehearse("ask", json!({"question": RUNWAY, "proposal": "Wait"})).await;
    assert_eq!([&rehearsed["pending"], &rehearsed["decision_id"]], [&json!(false), &Value::Null]);
    let lookup = company.call("ask", json!({"question": RUNWAY})).await["decision_id"].take();
    let proposal = propose(&company).await;
    company.ingest([note("plan", "2026-03-20", "We have 9 months of runway.")]).await;
    let inbox = json!(company.tools.server().inbox(&Caller::owner()).await.unwrap());
    for part in ["pending", "needs_review"] {
        assert_eq!(column(&inbox[part]["decisions"], "/decision_id"), std::slice::from_ref(&proposal), "{part}");
    }
    let logged = company.call("log_decision", json!({"decision_id": lookup, "human_decision": "approved"})).await;
    assert_eq!(logged["needs_review"], true);
}

async fn a_decision_needs_review_when_its_evidence_changes(store: TestStore) {
    let later = |name, day| json!({"items": [note(name, day, "We have 9 months of runway.")]});
    for (tool, mut request, kind) in [
        ("ingest_items", later("plan", "2026-03-20"), "contradicted"),
        ("ingest_items", later("plan", "2026-08-01"), "superseded"),
        ("ingest_items", later("update", "2026-03-02"), "superseded"),
        ("correct_fact", json!({"reason": "Never true."}), "retracted"),
    ] {
        let company = with_runway(store.another().await).await;
        let id = company.approve(RUNWAY, "Hire two engineers").await;
        let brief = company.decision(&id).await["brief"].take();
        company.ingest([note("echo", "2026-03-03", "We have 40 customers.")]).await;
        assert_eq!(company.decision(&id).await["needs_review"], false);
        if tool == "correct_fact" {
            request["fact_id"] = brief["citations"][0]["fact"]["id"].clone();
        }
        company.call(tool, request).await;
        let flagged = company.list("query_decisions", json!({"needs_review": true})).await;
        assert_eq!([column(&flagged, "/status"), column(&flagged, "/review_reasons/0/kind")], [["approved"], [kind]]);
        let reason = flagged[0]["review_reasons"][0]["reason"].to_string();
        assert!(reason.contains("18 months") && reason.contains("9 months") == (tool == "ingest_items"), "{reason}");
        assert_eq!(company.decision(&id).await["brief"], brief);

        company.call("amend_decision", json!({"decision_id": id, "kind": "outcome", "note": "It still holds."})).await;
        company.ingest([note("aside", "2025-01-01", "We have 30 months of runway.")]).await;
        assert_eq!(company.decision(&id).await["needs_review"], false, "{kind}");
    }
}

async fn an_edit_elsewhere_in_a_source_is_no_news(store: TestStore) {
    let company = with_runway(store).await;
    company.ingest([note("plan", "2026-03-20", "We have 9 months of runway.")]).await;
    let id = company.approve(RUNWAY, "Hire two engineers").await;
    company
        .ingest([
            note("update", "2026-03-02", "Hello. We have 18 months of runway."),
            note("plan", "2026-03-20", "We have 9 months of runway. Bye."),
        ])
        .await;
    assert_eq!(company.decision(&id).await["needs_review"], false);
    company.ingest([note("update", "2026-03-02", "Hello.")]).await;
    assert_eq!(company.decision(&id).await["needs_review"], true);
}

async fn a_company_with_no_runway_is_shown_its_profit_before_it_spends(store: TestStore) {
    let company = Company::open(store).await;
    company.ingest([note("a", "2026-03-02", "Profit in February was $6,000.")]).await;
    let brief = company.brief("Can we afford to hire a developer?", "2026-03-10").await;
    assert_eq!(brief["citations"][0]["fact"]["predicate"], "metric:profit");
}

async fn past_decisions_are_precedents(store: TestStore) {
    let company = with_runway(store).await;
    let hiring = company.approve("Should we hire two engineers?", "Hire two engineers in April").await;
    company.approve("Should we move the office?", "Move to Leeds").await;
    propose(&company).await;
    let unamended = mcp_core::now();
    mcp_core::testing::eventually("a later moment", async || (mcp_core::now() > unamended).then_some(())).await;
    company
        .call("amend_decision", json!({"decision_id": hiring, "kind": "outcome", "note": "Burn rose by a fifth."}))
        .await;
    let earlier = company.brief("Should we hire another engineer?", &unamended.to_rfc3339()).await;
    assert_eq!(column(&earlier["precedents"], "/outcome"), [Value::Null]);
    let brief = company.call("ask", json!({"question": "Should we hire another engineer?"})).await["brief"].take();
    assert_eq!(column(&brief["precedents"], "/decision_id"), [hiring]);
    assert!(brief["recommendation"].to_string().contains("Burn rose by a fifth"));
    assert_eq!(company.brief("Should we hire another engineer?", "2020-01-01").await["precedents"], json!([]));
    assert_eq!(
        company.call("ask", json!({"question": "Should we change the logo?"})).await["brief"]["precedents"],
        json!([])
    );
}

async fn each_role_does_only_its_part(store: TestStore) {
    use decision_brain::{Ask, CorrectFact, ForgetSource, HumanDecision, IngestItems, Item, LogDecision, SourceType};

    let company = with_runway(store).await;
    let (brain, id) = (company.tools.server(), uuid::Uuid::nil());
    for (role, may_ask, may_ingest) in [("stranger", false, false), ("analyst", true, false), ("ops_lead", true, true)]
    {
        let caller = &Caller::with_role(role);
        assert_eq!(brain.ask(caller, Ask::new(RUNWAY)).await.is_ok(), may_ask);
        assert_eq!(
            brain.ingest_items(caller, IngestItems::new([Item::new(SourceType::Note, "a", "Text.")])).await.is_ok(),
            may_ingest
        );
        for error in [
            brain.log_decision(caller, LogDecision::new(id, HumanDecision::Approved)).await.unwrap_err(),
            brain.correct_fact(caller, CorrectFact::new(id, "Wrong.")).await.unwrap_err(),
            brain.forget_source(caller, ForgetSource::new(id, "Asked to.")).await.unwrap_err(),
        ] {
            assert!(error.is(codes::FORBIDDEN), "{role}: {error}");
        }
    }
}
