//! Servers run the heads: each turn once, and never a vote that a head did not cast.

use std::fs;

use futures_util::future::join_all;
use mcp_core::on_both_back_ends;
use mcp_core::testing::{TestStore, eventually};
use serde_json::{Value, json};

use crate::heads::{council, model_api};
use crate::rig::{BINARY, Rig, SEATS, check, mentions};

on_both_back_ends!(
    three_servers_run_each_turn_once,
    another_server_finishes_the_turn_of_one_that_was_killed,
    neither_silence_nor_prose_is_a_vote_and_one_survivor_is_no_council,
    a_failed_attempt_is_made_again_with_the_complaint,
    a_draft_or_a_vote_that_is_taken_back_does_not_count_and_the_head_is_asked_again,
    a_time_out_in_round_two_leaves_round_one_standing,
    a_diff_of_a_megabyte_reaches_a_head_whole,
    api_heads_vote_or_are_absent_in_the_providers_own_words,
    a_head_may_vote_through_the_tools_but_only_as_itself,
    a_server_with_other_heads_leaves_the_turn_to_the_one_that_has_them,
    cancelling_stops_the_heads,
);

fn file(store: &TestStore, name: &str) -> String {
    fs::read_to_string(store.folder().join(name)).unwrap_or_default()
}

fn starts(store: &TestStore) -> Vec<String> {
    let mut starts: Vec<_> = file(store, "starts").lines().map(str::to_owned).collect();
    starts.sort();
    starts
}

async fn await_starts(store: &TestStore, count: usize) {
    eventually("the heads to start", async || (starts(store).len() >= count).then_some(())).await;
}

async fn decided(store: &TestStore, settings: &str, question: Value) -> Value {
    // The server is running before it has any head.
    store.set("");
    let client = store.client(&[]).await;
    store.set(settings);
    client.ended(client.start(question).await).await
}

async fn three_servers_run_each_turn_once(store: TestStore) {
    // Nobody answers before all three have begun, so they must run side by side.
    let together = "touch $MAGI_SEAT.$MAGI_DECISION_ID; for seat in melchior balthasar casper; do await $seat.$MAGI_DECISION_ID; done";
    let scripts = [
        format!("{together}; say yes 'Melchior sees tests.'"),
        format!("{together}; say yes"),
        format!("{together}; [ $MAGI_ROUND = 1 ] && say no 'It leaks.' || say yes"),
    ];
    store.set(&format!("relay.lease_secs = 600\n{}", council(scripts.each_ref().map(String::as_str))));
    let servers = join_all([store.client(&[]), store.client(&[]), store.client(&[])]).await;
    let decide =
        async |server: &crate::rig::Session| server.ended(server.start(json!({"protocol": "critique"})).await).await;
    for dossier in join_all(servers.iter().map(decide)).await {
        check(&dossier, json!({"ruling": "yes", "round": 2, "confidence": 1.0, "mind_changes.head": ["casper"]}));
    }
    let turns =
        (0..18).map(|at| format!("{} {} {}", at / 6 + 1, at / 3 % 2 + 1, ["balthasar", "casper", "melchior"][at % 3]));
    assert_eq!(starts(&store), Vec::from_iter(turns));

    let (first, second) = (file(&store, "prompt.casper.1"), file(&store, "prompt.casper.2"));
    mentions(&first, "The part of number 6.");
    assert!(!first.contains("sees tests") && !second.to_lowercase().contains("melchior"), "{second}");
    mentions(&second, "[a seat] sees tests.");
    mentions(&second, "It leaks.");
}

async fn another_server_finishes_the_turn_of_one_that_was_killed(store: TestStore) {
    store.set(&format!("relay.lease_secs = 2\n{}", council(["await go; say no"; 3])));
    let doomed = store.serve_http();
    // A reader runs no heads, and `call` ends before it could.
    let watcher = store.client(&["--role", "reader"]).await;
    store.run(&["call", "start_decision", r#"{"title": "Ship it?"}"#]).success();
    await_starts(&store, 3).await;
    drop(doomed);
    let _heir = store.serve_http();
    await_starts(&store, 6).await;
    fs::write(store.folder().join("go"), "").unwrap();
    check(&watcher.ended(1).await, json!({"ruling": "no", "degraded": [], "positions.head": SEATS}));
}

async fn neither_silence_nor_prose_is_a_vote_and_one_survivor_is_no_council(store: TestStore) {
    let after_the_vote = format!("'{BINARY}' call wait_messages '{{\"thread\": \"d1\", \"since_id\": 1}}' > /dev/null");
    let scripts = ["say yes", &after_the_vote, &format!("{after_the_vote}; echo 'Position: yes. Yes, ship it!'")];
    let dossier = decided(&store, &format!("relay.attempts = 2\n{}", council(scripts)), json!({})).await;
    check(
        &dossier,
        json!({"status": "split", "split_reason": "too_few_votes", "ruling": null, "positions.head": ["melchior"]}),
    );
    mentions(&dossier["absences"][0]["cause"], "after 2 attempts, `sh` printed no answer");
    mentions(&dossier["absences"][1]["cause"], "holds no JSON object: Position: yes.");
}

async fn a_failed_attempt_is_made_again_with_the_complaint(store: TestStore) {
    let second_thoughts = "grep -q 'was not counted' prompt.melchior.1 && say yes || say 'yes, mostly'";
    let missing = "type = 'command'\ncommand = ['no-such-agent']";
    let dossier = decided(&store, &council([second_thoughts, "say yes", missing]), json!({})).await;
    check(&dossier, json!({"ruling": "yes", "degraded": ["casper"], "confidence": 2.0 / 3.0}));
    mentions(&dossier["absences"][0]["cause"], "no-such-agent");
    assert_eq!(starts(&store), ["1 1 balthasar", "1 1 melchior", "1 1 melchior"]);
}

async fn a_draft_or_a_vote_that_is_taken_back_does_not_count_and_the_head_is_asked_again(store: TestStore) {
    let at_first = |draft| format!("if grep -q 'was not counted' prompt.$MAGI_SEAT.1; then say no; else {draft}; fi");
    let scripts = [
        at_first("echo '<think>It might be'; say yes"),
        at_first("say yes; echo 'Hm, scratch that: it drops the table.'"),
        "echo '<think>Perhaps'; say yes; echo '</think>'; echo '```json'; say no; echo '```'".to_owned(),
    ];
    let dossier = decided(&store, &council(scripts.each_ref().map(String::as_str)), json!({})).await;
    check(&dossier, json!({"positions.position": ["no", "no", "no"]}));
    assert_eq!(starts(&store), ["1 1 balthasar", "1 1 balthasar", "1 1 casper", "1 1 melchior", "1 1 melchior"]);

    let polite = "echo '```json'; say yes; echo '```'; echo 'Let me know if you need more.'";
    let stubborn = council([polite, "echo '[THINK]'; say yes", "say yes; echo 'Or rather not.'"]);
    let dossier = decided(&store, &format!("relay.attempts = 1\n{stubborn}"), json!({})).await;
    check(&dossier, json!({"ruling": null, "degraded": ["balthasar", "casper"]}));
    mentions(&dossier["absences"][0]["cause"], "stops inside its reasoning");
    mentions(&dossier["absences"][1]["cause"], "may have taken it back");
}

async fn a_time_out_in_round_two_leaves_round_one_standing(store: TestStore) {
    // Round 1 is voted by hand while no relay runs, so that a slow machine cannot make it time out too.
    let hangs = "type = 'command'\ncommand = ['sleep', '600']\ntimeout_secs = 1";
    store.set(&format!("relay.attempts = 1\n{}", council([hangs; 3])));
    store.run(&["call", "start_decision", r#"{"title": "Ship it?", "protocol": "critique"}"#]).success();
    store.client(&["--role", "seat"]).await.votes(1, "yes yes no").await;
    let dossier = store.client(&[]).await.ended(1).await;
    check(
        &dossier,
        json!({"ruling": "yes", "round": 2, "positions.round": [1, 1, 1], "minority_report.head": ["casper"]}),
    );
    mentions(&dossier["absences"][0]["cause"], "time");
}

async fn a_diff_of_a_megabyte_reaches_a_head_whole(store: TestStore) {
    let diff: String = (0..50_000).map(|line| format!("+let välue_{line} = \"$1\";\n")).collect();
    assert!(diff.len() > 1 << 20);
    let settings = council(["say yes"; 3]) + "max_context_chars = 400000";
    let dossier = decided(&store, &settings, json!({"context": diff})).await;
    check(&dossier, json!({"ruling": "yes", "degraded": ["casper"]}));
    assert!(file(&store, "prompt.melchior.1").contains(&diff));
    assert_eq!(starts(&store).len(), 2);
}

async fn api_heads_vote_or_are_absent_in_the_providers_own_words(store: TestStore) {
    let address = model_api().await;
    let api =
        |provider, model| format!("type = 'api'\nprovider = '{provider}'\nbase_url = '{address}'\nmodel = '{model}'");
    let keyless = api("openai", "wise") + "\napi_key_env = 'NO_SUCH_KEY'";
    for (third, cause) in [
        (api("openai", "locked"), "Incorrect API key provided"),
        (api("anthropic", "wisest"), "The model wisest does not exist"),
        (keyless, "NO_SUCH_KEY"),
    ] {
        let settings = council([&api("openai", "wise"), &api("anthropic", "wise"), &third]);
        let dossier = decided(&store, &settings, json!({})).await;
        check(&dossier, json!({"ruling": "yes", "degraded": ["casper"]}));
        mentions(&dossier["absences"][0]["cause"], cause);
    }
}

async fn a_head_may_vote_through_the_tools_but_only_as_itself(store: TestStore) {
    let script = format!(
        r#"board='{BINARY}'; vote='"decision_id": 1, "position": "no", "body": "By the tool."'
        "$board" call cast_position "{{$vote, \"author\": \"casper\"}}" > as_another
        "$board" --as human call cancel_decision '{{"decision_id": 1, "reason": "Mine."}}' > as_the_arbiter
        "$board" call cast_position "{{$vote}}" > /dev/null; touch voted"#
    );
    let dossier = decided(&store, &council([&script, "await voted; say yes", "await voted; say yes"]), json!({})).await;
    check(&dossier, json!({"ruling": "yes", "degraded": [], "minority_report.body": ["By the tool."]}));
    mentions(file(&store, "as_another"), "forbidden");
    mentions(file(&store, "as_the_arbiter"), "forbidden");
}

async fn a_server_with_other_heads_leaves_the_turn_to_the_one_that_has_them(store: TestStore) {
    store.set(&format!("relay.lease_secs = 600\n{}", council(["say no"; 3])));
    let bystander = store.client(&[]).await;
    fs::write(store.folder().join("own.toml"), council(["say yes"; 3])).unwrap();
    store.run(&["--config", "own.toml", "call", "start_decision", r#"{"title": "Ship it?"}"#]).success();
    check(&bystander.ended(bystander.start(json!({})).await).await, json!({"ruling": "no"}));
    check(&bystander.dossier(1).await, json!({"awaiting": SEATS}));

    // Once the turns have lain for a lease, as after a seat's command was corrected, they are anyone's.
    store.set(&format!("relay.lease_secs = 1\n{}", council(["say no"; 3])));
    check(&store.client(&[]).await.ended(1).await, json!({"ruling": "no"}));
}

async fn cancelling_stops_the_heads(store: TestStore) {
    store.set(&council([
        "echo $$ > pid.new; mv pid.new pid; exec sleep 600",
        "type = 'external'",
        "type = 'external'",
    ]));
    let client = store.client(&[]).await;
    let id = client.start(json!({})).await;
    let pid = eventually("the head", async || Some(file(&store, "pid")).filter(|pid| !pid.is_empty())).await;
    client.ok("cancel_decision", json!({"decision_id": id, "reason": "Moot."})).await;
    let probe = || mcp_core::testing::run(std::process::Command::new("sh").args(["-c", &format!("kill -0 {pid}")]));
    eventually("the head's end", async || (probe().code != 0).then_some(())).await;
}
