//! Decisions among external seats.

use std::time::Duration;

use futures_util::future::join_all;
use mcp_core::client::{ElicitationAnswer, Era};
use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::rig::{Rig, SEATS, Session, check, column, mentions, vote, with};

on_both_back_ends!(
    three_clients_debate_to_a_split_and_an_arbiter_closes_it,
    each_protocol_ends_as_its_table_says,
    a_wordy_dossier_fits_one_result,
    a_ruling_carries_the_conditions_and_the_dissent,
    no_tool_shows_a_sealed_vote,
    votes_that_race_or_are_retried_count_once,
    a_deadline_that_passed_while_nothing_ran_takes_effect_at_the_next_look,
    a_person_is_asked_before_an_arbitration,
    an_arbiters_condition_leads_those_of_the_seats,
    decisions_are_listed_by_status_and_by_awaited_seat,
    the_registry_changes_without_a_restart_and_a_decision_keeps_its_seats,
    settings_serve_clients_that_expect_open_votes_and_their_own_arbiter,
);

fn arbitration(id: i64) -> Value {
    json!({"thread": format!("d{id}"), "author": "human", "kind": "arbitraje", "body": "Too risky.", "ruling": "no"})
}

async fn three_clients_debate_to_a_split_and_an_arbiter_closes_it(store: TestStore) {
    store.set("require_confirmation = false");
    let human = store.client(&["--as", "human"]).await;
    let id = human.start(json!({"protocol": "adaptive", "max_rounds": 2, "context": "The plan."})).await;
    let store = &store;
    // Each seat knows only what the tools tell it.
    let debate = async |(seat, positions): (&str, [&str; 2])| {
        let client = store.client(&["--as", seat]).await;
        let mut since_id = json!(0);
        loop {
            let waited = client.ok("wait_messages", json!({"thread": "d1", "since_id": since_id})).await;
            since_id = waited["next_since_id"].clone();
            let dossier = client.dossier(id).await;
            if dossier["status"] != "open" {
                return;
            }
            if dossier["awaiting"].as_array().unwrap().contains(&json!(seat)) {
                let round = dossier["round"].as_u64().unwrap() as usize;
                let own = with(vote(id, seat, positions[round - 1]), json!({"author": null, "round": round}));
                client.ok("cast_position", own).await;
            }
        }
    };
    let plans = SEATS.into_iter().zip([["yes", "yes"], ["no", "conditional"], ["info", "no"]]);
    let (split, _) = tokio::join!(human.ended(id), join_all(plans.map(debate)));
    check(
        &split,
        json!({"status": "split", "round": 2, "ruling": null, "confidence": null, "split_reason": "no_majority",
               "positions.position": ["yes", "no", "info", "yes", "conditional", "no"],
               "mind_changes.head": ["balthasar", "casper"], "minority_report.head": SEATS}),
    );

    check(&human.ok("post_message", arbitration(id)).await, json!({"arbitrated_decision": id}));
    check(
        &human.dossier(id).await,
        json!({"status": "closed", "ruling": "no", "arbitration.by": "human", "arbitration.reasons": "Too risky.",
               "arbitration.confirmed_via": "caller", "minority_report.head": ["melchior", "balthasar"]}),
    );
    let late = human.ok("post_message", arbitration(id)).await;
    check(&late, json!({"arbitrated_decision": null}));
    mentions(&late["hint"], "changes no ruling");
    store.run(&["verify"]).success();
}

async fn an_arbiters_condition_leads_those_of_the_seats(store: TestStore) {
    let connector = store.connector(&[]).on_elicitation(|question| {
        mentions(question.message, "go with it: Use managed Redis");
        ElicitationAnswer::Accept(json!({"confirm": true}))
    });
    let client = Session(connector.connect().await.unwrap());
    let id = client.start(json!({})).await;
    client.ok("cast_position", vote(id, SEATS[0], "yes")).await;
    client.ok("cast_position", vote(id, SEATS[1], "no")).await;
    let conditional = with(vote(id, SEATS[2], "conditional"), json!({"conditions": ["Use managed Redis"]}));
    client.ok("cast_position", conditional).await;
    let ruling = with(arbitration(id), json!({"ruling": "conditional", "body": "Only after a backup"}));
    client.ok("post_message", ruling).await;
    check(&client.dossier(id).await, json!({"conditions": ["Only after a backup", "Use managed Redis"]}));
}

async fn each_protocol_ends_as_its_table_says(store: TestStore) {
    let client = store.client(&[]).await;
    for (protocol, rounds, actions, ruling) in [
        ("vote", &["yes yes yes"][..], &["close"][..], json!("yes")),
        ("vote", &["no yes no"], &["close"], json!("no")),
        ("vote", &["yes conditional no"], &["split"], json!(null)),
        ("adaptive", &["info info no"], &["close"], json!("info")),
        ("adaptive", &["yes no info", "yes no no"], &["next_round", "close"], json!("no")),
        ("adaptive", &["yes no info", "yes no info"], &["next_round", "split"], json!(null)),
        ("critique", &["no no no"], &["close"], json!("no")),
        ("critique", &["yes yes no", "yes no no"], &["next_round", "close"], json!("no")),
        ("critique", &["yes yes no", "yes info no"], &["next_round", "split"], json!(null)),
    ] {
        let id = client.start(json!({"protocol": protocol, "max_rounds": 2})).await;
        for (positions, action) in rounds.iter().zip(actions) {
            assert_eq!(client.votes(id, positions).await, *action, "{protocol}: {rounds:?}");
        }
        check(&client.dossier(id).await, json!({"ruling": ruling}));
    }
}

async fn a_wordy_dossier_fits_one_result(store: TestStore) {
    let client = store.client(&[]).await;
    let id = client.start(json!({})).await;
    let wordy = json!({"body": "word ".repeat(20_000), "conditions": vec!["word ".repeat(100); 5]});
    for (seat, position) in SEATS.into_iter().zip(["yes", "no", "info"]) {
        client.ok("cast_position", with(vote(id, seat, position), wordy.clone())).await;
    }
    let dossier = client.dossier(id).await;
    assert!(dossier.to_string().len() <= 30_000 && dossier["minority_report"][0]["truncated"] == true);
}

async fn a_ruling_carries_the_conditions_and_the_dissent(store: TestStore) {
    let client = store.client(&[]).await;
    let id = client.start(json!({})).await;
    client.votes(id, "conditional no conditional").await;
    check(
        &client.dossier(id).await,
        json!({"conditions": ["Ask melchior", "Ask casper"], "confidence": 2.0 / 3.0,
               "minority_report.body": ["Reasons for no."]}),
    );
}

async fn no_tool_shows_a_sealed_vote(store: TestStore) {
    let (owner, rival) = (store.client(&[]).await, store.client(&["--as", "casper"]).await);
    let id = owner.start(json!({})).await;
    let secret = json!({"body": "Zeppelins leak.", "conditions": ["Zeppelins are patched"], "idempotency_key": "k"});
    let sealed = owner.ok("cast_position", with(vote(id, "melchior", "conditional"), secret)).await;
    owner.ok("cast_position", vote(id, "balthasar", "conditional")).await;

    let looks = [
        ("list_threads", json!({})),
        ("read_thread", json!({"thread": "d1"})),
        ("wait_messages", json!({"thread": "d1"})),
        ("get_message", json!({"id": sealed["message_id"]})),
        ("get_decision", json!({"decision_id": id})),
        ("list_decisions", json!({})),
        ("list_seats", json!({})),
        ("search_messages", json!({"query": "zeppelins conditional"})),
        ("cast_position", with(vote(id, "casper", "no"), json!({"dry_run": true}))),
        ("cancel_decision", json!({"decision_id": id, "reason": "A peek.", "dry_run": true})),
        ("post_message", with(arbitration(id), json!({"author": null, "dry_run": true}))),
        ("start_decision", json!({"title": "Another?"})),
    ];
    assert_eq!(looks.len(), owner.0.list_tools().await.unwrap().len());
    let mut seen = store.run(&["report", "1"]).success().stdout + &store.run(&["tail", "d1", "--no-follow"]).stdout;
    for (tool, arguments) in looks {
        for client in [&owner, &rival] {
            seen += &client.0.call_tool(tool, arguments.clone()).await.unwrap().text;
        }
    }
    for leak in ["Zeppelins", "conditional", "\"close\""] {
        assert!(!seen.contains(leak), "{leak} is in {seen}");
    }

    rival.ok("cast_position", vote(id, "casper", "no")).await;
    let found = rival.ok("search_messages", json!({"query": "zeppelins leak"})).await;
    check(&found["messages"][0], json!({"author": "melchior", "kind": "posicion", "thread": "d1"}));
    let promise = rival.ok("get_message", json!({"id": sealed["message_id"]})).await;
    mentions(&found["messages"][0]["body"], promise["body"].as_str().unwrap().split_once("Seal: ").unwrap().1);
}

async fn votes_that_race_or_are_retried_count_once(store: TestStore) {
    let clients = join_all([store.client(&[]), store.client(&[]), store.client(&[])]).await;
    let id = clients[0].start(json!({"protocol": "adaptive"})).await;
    let race = async |arguments: Value| {
        let replies =
            join_all(clients.iter().map(|client| client.0.call_tool("cast_position", arguments.clone()))).await;
        replies.into_iter().filter(|reply| !reply.as_ref().unwrap().is_error).count()
    };
    assert_eq!(race(vote(id, "melchior", "yes")).await, 1);
    assert_eq!(race(with(vote(id, "balthasar", "no"), json!({"idempotency_key": "b"}))).await, 3);
    // This vote opens round 2, into which its retries must not fall.
    assert_eq!(race(with(vote(id, "casper", "info"), json!({"idempotency_key": "c"}))).await, 3);
    check(&clients[0].dossier(id).await, json!({"round": 2, "awaiting": SEATS, "positions.head": SEATS}));

    let start = json!({"title": "Once?", "idempotency_key": "s"});
    let started = join_all(clients.iter().map(|client| client.ok("start_decision", start.clone()))).await;
    assert_eq!(column(&started, "decision_id"), json!([2, 2, 2]));
}

async fn a_deadline_that_passed_while_nothing_ran_takes_effect_at_the_next_look(store: TestStore) {
    let client = store.client(&[]).await;
    for positions in ["yes yes", "yes", "no no", "yes no"] {
        let id = client.start(json!({"deadline_secs": 3600})).await;
        client.votes(id, positions).await;
    }
    client.0.close().await;
    store.sql("UPDATE board_decisions SET deadline_at = created_at").await;
    tokio::time::sleep(Duration::from_millis(2)).await;

    // A reader runs no relay, so only the look itself can do it.
    let reader = store.client(&["--role", "reader"]).await;
    check(&reader.dossier(1).await, json!({"ruling": "yes", "degraded": ["casper"], "confidence": 2.0 / 3.0}));
    mentions(&reader.thread("d2").await.pop().unwrap()["body"], "too few seats are left");
    let listed = reader.ok("list_decisions", json!({})).await;
    check(&listed, json!({"decisions.status": ["split", "closed", "split", "closed"]}));
    mentions(&reader.dossier(2).await["absences"], "the deadline passed");
}

async fn a_person_is_asked_before_an_arbitration(store: TestStore) {
    let unable_to_ask = store.client(&[]).await;
    for era in [Era::Handshake, Era::Stateless] {
        let answering = async |answer: ElicitationAnswer| {
            let connector = store.connector(&[]).era(era).on_elicitation(move |question| {
                mentions(question.message, "Too risky.");
                answer.clone()
            });
            Session(connector.connect().await.unwrap())
        };
        let id = unable_to_ask.start(json!({})).await;
        unable_to_ask.votes(id, "yes no info").await;
        let journal = unable_to_ask.thread(&format!("d{id}")).await;
        unable_to_ask.refused("confirmation_required", "post_message", arbitration(id)).await;
        answering(ElicitationAnswer::Decline)
            .await
            .refused("confirmation_declined", "post_message", arbitration(id))
            .await;
        let rehearsed = unable_to_ask.ok("post_message", with(arbitration(id), json!({"dry_run": true}))).await;
        check(&rehearsed, json!({"arbitrated_decision": id, "id": null}));
        assert_eq!(unable_to_ask.thread(&format!("d{id}")).await, journal);

        let reasons_only = with(arbitration(id), json!({"ruling": null}));
        answering(ElicitationAnswer::Accept(json!({"confirm": true}))).await.ok("post_message", reasons_only).await;
        let closed = json!({"ruling": "arbitrated", "arbitration.confirmed_via": "elicitation"});
        check(&unable_to_ask.dossier(id).await, closed);
    }
}

async fn decisions_are_listed_by_status_and_by_awaited_seat(store: TestStore) {
    let client = store.client(&[]).await;
    for positions in ["yes", "yes no info", "no no yes", "yes no"] {
        client.votes(client.start(json!({})).await, positions).await;
    }
    for (filter, ids) in [
        (json!({"limit": 3}), json!([4, 3, 2, 1])),
        (json!({"status": "split"}), json!([2])),
        (json!({"awaiting": "casper", "limit": 1}), json!([4, 1])),
        (json!({"awaiting": "balthasar"}), json!([1])),
        (json!({"awaiting": "melchior"}), json!([])),
    ] {
        assert_eq!(column(&client.walk("list_decisions", "decisions", filter).await, "id"), ids);
    }
    let closed = client.ok("list_decisions", json!({"status": "closed"})).await;
    check(&closed["decisions"][0], json!({"tally.position": ["yes", "no"], "tally.seats": [1, 2]}));
}

async fn the_registry_changes_without_a_restart_and_a_decision_keeps_its_seats(store: TestStore) {
    let client = store.client(&[]).await;
    let before = client.start(json!({})).await;
    store.set("[[seats]]\nname = 'ann'\n[[seats]]\nname = 'bob'\nactive = false");
    check(&client.ok("list_seats", json!({})).await, json!({"seats.name": ["ann", "bob"], "votes_needed": 1}));
    check(&client.dossier(client.start(json!({})).await).await, json!({"heads": ["ann"]}));
    client.refused("unknown_seat", "cast_position", vote(before, "ann", "yes")).await;
    assert_eq!(client.votes(before, "yes yes no").await, "close");
}

async fn settings_serve_clients_that_expect_open_votes_and_their_own_arbiter(store: TestStore) {
    store.set("arbiters = [\"ana\"]\nsealed = false\nrequire_confirmation = false");
    let client = store.client(&[]).await;
    let id = client.start(json!({"created_by": "ana"})).await;
    client.votes(id, "yes").await;
    check(&client.dossier(id).await, json!({"positions.position": ["yes"]}));
    client.ok("cast_position", vote(id, "balthasar", "no")).await;
    client.ok("cast_position", vote(id, "casper", "info")).await;
    client.ok("post_message", with(arbitration(id), json!({"author": "ana", "ruling": null}))).await;
    let kinds = json!(["consulta", "posicion", "posicion", "posicion", "resultado", "arbitraje", "resultado"]);
    assert_eq!(column(&client.thread("d1").await, "kind"), kinds);
}
