//! The tally against worked cases, and against an oracle that shares no code with it.
//!
//! A round is written as one letter a seat: `y`, `n`, `c` and `i` for the positions, `-` for absent, `?` for pending.

use super::*;

const NEEDED: [usize; 6] = [0, 1, 2, 2, 3, 4];

fn tally_says(protocol: Protocol, max_rounds: u32, rounds: &[Vec<u8>], out_of_time: bool) -> Said {
    let ballot = |letter: &u8| match letter {
        b'y' => Ballot::Cast(Position::Yes),
        b'n' => Ballot::Cast(Position::No),
        b'c' => Ballot::Cast(Position::Conditional),
        b'i' => Ballot::Cast(Position::Info),
        b'-' => Ballot::Absent,
        _ => Ballot::Pending,
    };
    let rounds = rounds.iter().map(|round| round.iter().map(ballot).collect()).collect();
    match (Tally { protocol, max_rounds, rounds, out_of_time }).next_step() {
        Step::Wait => Said::Wait,
        Step::NextRound => Said::Again,
        Step::Close(majority) => Said::Close(majority.position.as_str().as_bytes()[0], majority.round as usize),
        Step::Split(SplitReason::NoMajority) => Said::Split,
        Step::Split(SplitReason::TooFewVotes) => Said::TooFew,
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Said {
    Wait,
    Again,
    Close(u8, usize),
    Split,
    TooFew,
}

/// Plays the debate forwards as a clerk would, keeping a list of majorities and striking off each that loses a member,
/// and then looks the last round up in the table from the guide.
fn oracle_says(protocol: Protocol, max_rounds: u32, rounds: &[Vec<u8>], out_of_time: bool) -> Said {
    let mut standing: Vec<(u8, usize, Vec<usize>)> = Vec::new();
    let mut leader = None;
    for (index, round) in rounds.iter().enumerate() {
        standing
            .retain(|(letter, _, members)| members.iter().all(|seat| [*letter, b'-', b'?'].contains(&round[*seat])));
        leader = None;
        for letter in *b"ynci" {
            let members: Vec<usize> = (0..round.len()).filter(|seat| round[*seat] == letter).collect();
            if members.len() >= NEEDED[round.len()] {
                leader = Some((letter, members.len()));
                standing.push((letter, index + 1, members));
            }
        }
    }
    let now = &rounds[rounds.len() - 1];
    let fall_back = |otherwise| match standing.last() {
        Some((_, _, members)) if members.iter().any(|seat| now[*seat] == b'?') => Said::Wait,
        Some((letter, round, _)) => Said::Close(*letter, *round),
        None => otherwise,
    };
    let present = now.iter().filter(|letter| **letter != b'-').count();
    if present < NEEDED[now.len()] {
        return fall_back(Said::TooFew);
    }
    if now.contains(&b'?') {
        return Said::Wait;
    }
    let column = leader.map_or(2, |(_, votes)| if votes == present { 0 } else { 1 });
    let row = match protocol.as_str() {
        "vote" => ["close", "close", "split"],
        "adaptive" => ["close", "close", "again, or split"],
        _ => ["close", "again, or close", "again, or split"],
    };
    if row[column].starts_with("again") && rounds.len() < max_rounds as usize {
        return if out_of_time { fall_back(Said::Split) } else { Said::Again };
    }
    if row[column].ends_with("close") { Said::Close(leader.unwrap().0, rounds.len()) } else { Said::Split }
}

/// Every round that can follow `previous`.
fn rounds_after(previous: &[u8]) -> Vec<Vec<u8>> {
    previous.iter().fold(vec![Vec::new()], |starts, last| {
        let letters: &[u8] = if *last == b'-' { b"-" } else { b"ynci-?" };
        starts.iter().flat_map(|start| letters.iter().map(|letter| [start.as_slice(), &[*letter]].concat())).collect()
    })
}

/// Whether this round is the one that stands for all that differ from it only by the order of the seats and the names
/// of the positions: sorted, with the commonest position called `y`, the next `n`, and so on.
fn is_representative(round: &[u8]) -> bool {
    let count = |letter| round.iter().filter(|other| **other == letter).count();
    round.is_sorted() && [b'i', b'c', b'n', b'y'].map(count).is_sorted()
}

struct Exploration {
    protocol: Protocol,
    max_rounds: u32,
    /// Past the first round, follow only representative rounds.
    by_symmetry: bool,
}

impl Exploration {
    /// Compares engine and oracle on every continuation of `rounds`, and counts the debates compared.
    fn compare_all_after(&self, rounds: &mut Vec<Vec<u8>>, previous: &[u8]) -> usize {
        let mut compared = 0;
        for round in rounds_after(previous) {
            rounds.push(round.clone());
            compared += 1;
            let said = self.compare(rounds, false);
            if said == Said::Again {
                self.compare(rounds, true);
                if !self.by_symmetry || is_representative(&round) {
                    compared += self.compare_all_after(rounds, &round);
                }
            }
            rounds.pop();
        }
        compared
    }

    fn compare(&self, rounds: &[Vec<u8>], out_of_time: bool) -> Said {
        let expected = oracle_says(self.protocol, self.max_rounds, rounds, out_of_time);
        assert_eq!(
            tally_says(self.protocol, self.max_rounds, rounds, out_of_time),
            expected,
            "{} up to {} rounds, out of time: {out_of_time}: {:?}",
            self.protocol,
            self.max_rounds,
            rounds.iter().map(|round| String::from_utf8_lossy(round)).collect::<Vec<_>>(),
        );
        expected
    }
}

fn compare_all(seats: usize, protocol: Protocol, max_rounds: u32, by_symmetry: bool) -> usize {
    Exploration { protocol, max_rounds, by_symmetry }.compare_all_after(&mut Vec::new(), &vec![b'?'; seats])
}

#[test]
fn every_round_of_one_to_five_seats_is_judged_as_the_oracle_judges_it() {
    for protocol in Protocol::VARIANTS {
        for seats in 1..=5 {
            assert_eq!(compare_all(seats, *protocol, 1, false), 6_usize.pow(seats as u32));
        }
    }
}

#[test]
fn every_debate_of_up_to_three_seats_and_two_rounds_is_judged_as_the_oracle_judges_it() {
    for protocol in Protocol::VARIANTS {
        for seats in 1..=3 {
            let compared = compare_all(seats, *protocol, 2, false);
            assert_eq!(compared > 6_usize.pow(seats as u32), *protocol != Protocol::Vote && seats > 1);
        }
    }
}

#[test]
fn debates_of_up_to_five_seats_and_three_rounds_are_judged_as_the_oracle_judges_them() {
    for protocol in Protocol::VARIANTS {
        for seats in 1..=5 {
            assert!(compare_all(seats, *protocol, 3, true) >= 6_usize.pow(seats as u32));
        }
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 2000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn long_debates_are_judged_as_the_oracle_judges_them(
        seats in 3..=5_usize,
        letters in "[yyyyyyyyn]{10}(y|y|y|y|n|n|c|i|-){30}",
    ) {
        let exploration = Exploration { protocol: Protocol::Critique, max_rounds: 8, by_symmetry: false };
        let mut rounds: Vec<Vec<u8>> = Vec::new();
        for drawn in letters.as_bytes().chunks(5) {
            let was_absent = |seat: usize| rounds.last().is_some_and(|last| last[seat] == b'-');
            rounds.push((0..seats).map(|seat| if was_absent(seat) { b'-' } else { drawn[seat] }).collect());
            if exploration.compare(&rounds, false) != Said::Again {
                break;
            }
            exploration.compare(&rounds, true);
        }
    }
}

#[track_caller]
fn check(protocol: Protocol, debate: &str, expected: Said) {
    let (debate, out_of_time) = debate.strip_suffix(" late").map_or((debate, false), |debate| (debate, true));
    let rounds: Vec<Vec<u8>> = debate.split(' ').map(Vec::from).collect();
    assert_eq!(tally_says(protocol, 3, &rounds, out_of_time), expected, "{protocol}: {debate}");
}

#[test]
fn a_majority_is_two_thirds_rounded_up() {
    assert_eq!([1, 2, 3, 4, 5, 6, 7].map(votes_needed), [1, 2, 2, 3, 4, 4, 5]);
    check(Protocol::Vote, "yyn", Said::Close(b'y', 1));
    check(Protocol::Vote, "yyynn", Said::Split);
    check(Protocol::Vote, "ycn", Said::Split);
    check(Protocol::Vote, "yy?", Said::Wait);
}

#[test]
fn an_absence_never_lowers_the_bar() {
    check(Protocol::Vote, "yy-", Said::Close(b'y', 1));
    check(Protocol::Vote, "yyy--", Said::TooFew);
    check(Protocol::Critique, "y--", Said::TooFew);
    check(Protocol::Critique, "?--", Said::TooFew);
}

#[test]
fn protocols_differ_in_when_they_go_another_round() {
    check(Protocol::Adaptive, "yyn", Said::Close(b'y', 1));
    check(Protocol::Adaptive, "ync", Said::Again);
    check(Protocol::Adaptive, "ync ync ync", Said::Split);
    check(Protocol::Critique, "yyn", Said::Again);
    check(Protocol::Critique, "yy-", Said::Close(b'y', 1));
    check(Protocol::Critique, "yyn yyn ynn", Said::Close(b'n', 3));
    check(Protocol::Critique, "yyn yyn ync", Said::Split);
}

#[test]
fn an_earlier_majority_stands_until_a_member_leaves_it() {
    check(Protocol::Critique, "yyn ---", Said::Close(b'y', 1));
    check(Protocol::Critique, "yyn --n", Said::Close(b'y', 1));
    check(Protocol::Critique, "yyn --?", Said::Close(b'y', 1));
    check(Protocol::Critique, "yyn ?--", Said::Wait);
    check(Protocol::Critique, "yyn n--", Said::TooFew);
    check(Protocol::Critique, "yyn ycn ---", Said::TooFew);
}

#[test]
fn no_round_begins_after_the_deadline() {
    check(Protocol::Critique, "yyn y-n late", Said::Close(b'y', 1));
    check(Protocol::Adaptive, "yn- late", Said::Split);
}
