//! What a decision tells and records as it is debated.

use chrono::TimeDelta;
use mcp_core::ConfirmedVia;
use serde_json::{Value, json};

use super::*;
use crate::rules::position::Position;

const START: DateTime<Utc> = DateTime::UNIX_EPOCH;

/// Plays moves such as `a:yes`, `b:conditional+tests+docs` and `c:absent` on seats `a`, `b` and `c`.
pub(crate) fn debated(protocol: Protocol, moves: &str) -> Decision {
    let seat = |name: &str| Seat {
        name: name.to_owned(),
        persona: String::new(),
        seat_type: SeatType::External,
        fingerprint: None,
        absent_from: None,
    };
    let terms = Terms {
        title: "Ship it?".to_owned(),
        artifact: None,
        protocol,
        sealed: true,
        max_rounds: 3,
        created_by: "human".to_owned(),
        folder: None,
        context_message_id: None,
        created_at: START,
        deadline_at: Some(START + TimeDelta::hours(1)),
    };
    let mut decision = Decision::open(1, terms, ["a", "b", "c"].map(seat).into(), None);
    for (name, said) in moves.split_whitespace().filter_map(|step| step.split_once(':')) {
        let words: Vec<_> = said.split('+').collect();
        let round = decision.round;
        match words[0].parse::<Position>().ok() {
            Some(position) => {
                let answer = Answer::new(position, &format!("why {name} {round}"), &words[1..]).unwrap();
                decision.cast(name, Some(round), answer, "salt".to_owned(), START).unwrap();
            }
            None => decision.give_up_on(name, round, "it crashed", START),
        }
    }
    decision
}

/// Compares the parts of the dossier that `expected` names. A key that ends in `.field` picks that from each element.
#[track_caller]
fn check(decision: &Decision, expected: Value) {
    let dossier = serde_json::to_value(decision.dossier()).unwrap();
    for (key, expected) in expected.as_object().unwrap() {
        let found = match key.split_once('.') {
            Some((list, field)) => dossier[list].as_array().unwrap().iter().map(|it| it[field].clone()).collect(),
            None => dossier[key].clone(),
        };
        assert_eq!(&found, expected, "{key}");
    }
}

#[test]
fn a_ruling_keeps_the_dissent_and_all_the_majority_s_conditions() {
    let decision = debated(Protocol::Vote, "a:conditional+tests+docs b:no+never c:conditional+docs+flag");
    check(
        &decision,
        json!({"status": "closed", "ruling": "conditional", "conditions": ["tests", "docs", "flag"],
               "confidence": 2.0 / 3.0, "minority_report.head": ["b"], "minority_report.body": ["why b 1"]}),
    );
}

#[test]
fn a_sealed_round_shows_in_neither_dossier_nor_journal() {
    let told = |moves| {
        let decision = debated(Protocol::Critique, moves);
        let sizes: Vec<_> = decision.new_entries.iter().map(|entry| entry.body.len()).collect();
        (serde_json::to_string(&decision.dossier()).unwrap(), sizes)
    };
    assert_eq!(told("a:yes b:yes c:no a:yes"), told("a:yes b:yes c:no a:conditional+tests"));
}

#[test]
fn changes_of_mind_are_listed() {
    let decision = debated(Protocol::Critique, "a:yes b:yes c:no c:yes b:yes a:yes");
    let change = json!({"head": "c", "round": 2, "from": "no", "to": "yes"});
    check(&decision, json!({"confidence": 1.0, "minority_report": [], "mind_changes": [change]}));
}

#[test]
fn a_dissenter_that_drops_out_is_still_heard() {
    let decision = debated(Protocol::Critique, "a:yes b:yes c:no a:yes b:yes c:absent");
    check(&decision, json!({"ruling": "yes", "degraded": ["c"], "minority_report.body": ["why c 1"]}));
}

#[test]
fn a_deadline_in_round_two_leaves_round_one_standing() {
    let mut decision = debated(Protocol::Critique, "a:yes b:yes c:no c:no");
    decision.expire(START + TimeDelta::minutes(59));
    check(&decision, json!({"status": "open", "awaiting": ["a", "b"]}));
    decision.expire(START + TimeDelta::hours(1));
    check(
        &decision,
        json!({"ruling": "yes", "confidence": 2.0 / 3.0, "degraded": ["a", "b"], "positions.round": [1, 1, 1, 2]}),
    );
}

#[test]
fn an_arbiter_s_ruling_is_measured_against_the_seats() {
    let mut decision = debated(Protocol::Vote, "a:yes b:no c:info");
    check(&decision, json!({"status": "split", "confidence": null, "minority_report.head": ["a", "b", "c"]}));
    let arbitration = Arbitration {
        by: "human".to_owned(),
        ruling: Ruling::No,
        reasons: "Too risky.".to_owned(),
        truncated: false,
        message_id: 0,
        confirmed_via: ConfirmedVia::Caller,
        at: START,
    };
    decision.arbitrate(arbitration, None);
    check(&decision, json!({"ruling": "no", "confidence": 1.0 / 3.0, "minority_report.head": ["a", "c"]}));
}

#[test]
fn cancelling_unseals_the_round() {
    let mut decision = debated(Protocol::Vote, "b:no");
    decision.cancel(Cancellation { by: "human".to_owned(), reason: "Moot.".to_owned(), at: START });
    check(&decision, json!({"status": "cancelled", "ruling": null, "awaiting": [], "positions.position": ["no"]}));
    assert!(decision.new_entries.iter().any(|entry| entry.body.contains("why b 1")));
}

#[test]
fn a_vote_that_cannot_count_is_refused_with_the_reason() {
    let decision = debated(Protocol::Vote, "a:yes c:absent");
    assert_eq!(decision.may_vote("z", None), Err(Refusal::NotASeat));
    assert_eq!(decision.may_vote("a", None), Err(Refusal::AlreadyVoted));
    assert_eq!(decision.may_vote("b", Some(2)), Err(Refusal::WrongRound));
    assert_eq!(decision.may_vote("c", None), Err(Refusal::Absent { cause: "it crashed".to_owned() }));
    assert_eq!(debated(Protocol::Vote, "a:yes b:yes c:no").may_vote("a", None), Err(Refusal::NotOpen));
}
