//! How each kind of ending is read.

use serde_json::json;

use super::*;
use crate::system::child;

const NOW: i64 = 1_800_000_000;

/// The same moment, on a clock that is two hours ahead of UTC.
fn now() -> DateTime<FixedOffset> {
    "2027-01-15T10:00:00+02:00".parse().unwrap()
}

/// The log and the reply of a program that printed `events`, and exited with `code`.
fn follow(kind: Kind, events: &[Value], code: i32) -> (String, Reply) {
    let mut transcript = Transcript::new(&Request { declared: Some(kind), ..Request::default() }, 1000);
    let mut read = |event: &Value| {
        transcript.line = event.to_string().into_bytes();
        transcript.end_line()
    };
    let log = events.iter().map(&mut read).collect();
    let output = Output { ending: child::Ending::Exited(code), stdout: Vec::new(), stderr: Vec::new() };
    (log, transcript.conclude(&output, now()))
}

#[track_caller]
fn check(kind: Kind, events: &[Value], expected: &str) {
    let summary = match follow(kind, events, 0).1.ending {
        Ending::Text(text) => format!("text {text}"),
        Ending::Json(value) => format!("json {value}"),
        Ending::Failed { what, words } => format!("failed {what}: {words}"),
        Ending::Limited { resets_at: Some(time), .. } => format!("limited {}s", time.timestamp() - NOW),
        Ending::Limited { .. } => "stopped".to_owned(),
        other => format!("{other:?}"),
    };
    assert!(summary.starts_with(expected), "{summary:?} does not begin with {expected:?}");
}

fn result(is_error: bool, text: &str) -> Value {
    json!({"type": "result", "subtype": "success", "is_error": is_error, "result": text, "total_cost_usd": 0.25})
}

fn limit(status: &str, overage: &str) -> Value {
    json!({"type": "rate_limit_event", "rate_limit_info": {"status": status, "resetsAt": NOW + 90, "overageStatus": overage}})
}

#[test]
fn claude_endings_are_told_apart() {
    let claude = |events: &[Value], expected| check(Kind::Claude, events, expected);
    claude(&[json!({"type": "yet_unknown"}), json!(7), result(false, "Done.\n")], "text Done.");
    claude(
        &[json!({"type": "result", "subtype": "success", "result": "x", "structured_output": {"a": 1}})],
        r#"json {"a":1}"#,
    );
    claude(&[result(true, "API Error: 529")], "failed Claude Code reported an error: API Error: 529");
    claude(
        &[json!({"type": "result", "subtype": "error_during_execution", "errors": ["no disk"]})],
        "failed Claude Code reported an error (error_during_execution): no disk",
    );
    claude(&[json!({"type": "result", "subtype": "error_max_turns"})], "OutOfTurns");
    claude(&[json!({"type": "result", "subtype": "error_max_budget_usd"})], "OutOfBudget");
    claude(&[json!({"type": "system", "subtype": "init"})], "Unfinished");
}

#[test]
fn a_usage_limit_is_never_an_answer() {
    let claude = |events: &[Value], expected| check(Kind::Claude, events, expected);
    claude(&[limit("rejected", "rejected"), result(false, "Come back later")], "limited 90s");
    claude(&[limit("rejected", "rejected")], "limited 90s");
    claude(&[result(false, &format!("Claude AI usage limit reached|{}", NOW + 7))], "limited 7s");
    claude(&[result(false, "You've hit your limit")], "stopped");
    claude(&[limit("allowed", "rejected"), result(false, "Fine")], "text Fine");
    claude(&[limit("rejected", "allowed"), result(false, "Fine")], "text Fine");
    claude(&[result(false, "I made it print \"usage limit reached\".")], "text I made");
    let failed = json!({"type": "turn.failed", "error": {"message": "You've hit your usage limit. Try again in 1 hour 2 minutes."}});
    check(Kind::Codex, &[failed], "limited 3720s");
}

#[test]
fn a_reset_is_read_from_the_words_of_a_notice() {
    let hours = |count: i64| format!("limited {}s", count * 3600);
    for (words, expected) in [
        ("resets 3pm (Africa/Cairo)", hours(5)),
        ("resets 3pm (UTC)", hours(7)),
        ("resets 12am", hours(14)),
        ("resets 9am", hours(23)),
        ("resets 9:58am", "limited 60s".into()),
        ("resets Jan 16 at 1pm", hours(27)),
        ("resets in 2h", hours(2)),
        ("Your limit will reset at 12pm.", hours(2)),
        ("Buy more or try again at 10:30 AM.", "limited 1800s".into()),
        ("Try again at Jan 17th, 2027 10:00 AM.", hours(48)),
        ("Try again at Jan 2nd, 2027 10:00 AM.", "stopped".into()),
        ("Try again later.", "stopped".into()),
    ] {
        check(Kind::Claude, &[result(true, &format!("You've hit your usage limit · {words}"))], &expected);
    }
}

#[test]
fn codex_answers_with_its_last_message() {
    let message = |text| json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}});
    let (hiccup, done) = (json!({"type": "error", "message": "Reconnecting"}), json!({"type": "turn.completed"}));
    check(Kind::Codex, &[message("Looking"), hiccup.clone(), message("Found"), done], "text Found");
    check(Kind::Codex, &[message("Looking"), hiccup], "failed Codex reported an error: Reconnecting");
    check(Kind::Codex, &[message("Looking")], "Unfinished");
}

#[test]
fn claudes_log_sets_tools_and_subagents_in_and_gives_the_answer_once() {
    let said = |parent: Value, block| json!({"type": "assistant", "parent_tool_use_id": parent, "message": {"content": [block]}});
    let events = [
        said(Value::Null, json!({"type": "tool_use", "name": "Agent", "input": {}})),
        said(json!("t1"), json!({"type": "text", "text": "Counting"})),
        said(Value::Null, json!({"type": "tool_result", "content": [{"text": "7"}, {"text": "8 ms"}]})),
        said(Value::Null, json!({"type": "text", "text": "Seven."})),
        result(false, "Seven."),
    ];
    assert_eq!(follow(Kind::Claude, &events, 0).0, "> Agent {}\n  Counting\n  7\n  8 ms\nSeven.\n[done]\n");
}

#[test]
fn a_notice_of_no_credit_or_no_seat_is_a_limit_too() {
    for notice in [
        "Your org is out of usage · contact your admin",
        "Your workspace is out of credits. Add credits to continue.",
        "You’re out of credits.",
        "You're out of usage credits",
        "Your seat type doesn't include usage",
        "Your usage allocation has been disabled by your admin",
        "Your group's usage limit is set to $0",
        "Fable 5 requires usage credits",
        "You hit your spend cap set in your workspace.",
        "You've hit your org's monthly spend limit",
        "Credit balance is too low",
    ] {
        check(Kind::Claude, &[result(false, notice)], "stopped");
        check(
            Kind::Claude,
            &[json!({"type": "result", "subtype": "error_during_execution", "errors": [notice]})],
            "stopped",
        );
        check(Kind::Codex, &[json!({"type": "turn.failed", "error": {"message": notice}})], "stopped");
    }
    for answer in ["You've reached your goal.", "Your workspace is out of date.", "The credit balance is too low."] {
        check(Kind::Claude, &[result(false, answer)], "text");
    }
}

#[test]
fn geminis_report_holds_an_answer_or_an_error() {
    check(Kind::Gemini, &[json!({"response": "Fine", "stats": {}})], "text Fine");
    check(
        Kind::Gemini,
        &[json!({"response": "Fi", "error": {"message": "Cut"}})],
        "failed Gemini CLI reported an error: Cut",
    );
    let spent = "You have exhausted your capacity on this model. Your quota will reset after 1h2m.";
    check(Kind::Gemini, &[json!({"error": {"message": spent}})], "limited 3720s");
    assert!(format!("{:?}", follow(Kind::Gemini, &[], 55).1.ending).contains("--skip-trust"));
}

#[test]
fn claude_knows_its_cost_after_a_failure_too() {
    assert_eq!(follow(Kind::Claude, &[result(true, "")], 1).1.cost_usd, Some(0.25));
    assert_eq!(follow(Kind::Claude, &[], 1).1.cost_usd, None);
}
