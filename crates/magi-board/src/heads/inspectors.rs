//! Three heads that need no model. Each reads the diff in its prompt through one lens, by fixed checks.

mod checks;
mod diff;

use mcp_core::terminal::control_sequence;
use serde_json::Value;

use self::checks::{Finding, Severity};
use self::diff::Diff;
use crate::rules::answer::{Answer, MAX_CONDITIONS};
use crate::rules::position::Position;
use crate::rules::prompt::{self, CONTEXT, EARLIER_POSITIONS};

/// What an inspector looks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Lens {
    /// Is it shown to work? Missing, weakened and switched-off tests, stubs and conflict markers
    Evidence,
    /// Can it do harm? Credentials, disabled TLS checks, injection and destructive SQL
    Risk,
    /// Is it worth its upkeep? Size, binary files, debugging leftovers and deferred work
    Cost,
}

const MAX_FINDINGS_SHOWN: usize = 12;

/// Answers a head's prompt, or a bare diff.
pub(crate) fn inspect(lens: Lens, input: &str) -> Answer {
    let text = control_sequence().replace_all(prompt::section(input, CONTEXT).unwrap_or(input), "");
    let diff = Diff::parse(text.trim_start_matches('\u{FEFF}'));
    if diff.files.is_empty() {
        return undecided("The context holds no unified diff, and a diff is all that I can judge.".to_owned());
    }
    // Another head's point counts only if it cites a place at which the fault can be found again.
    let arguments = earlier_reasoning(input);
    let (own, mut confirmed): (Vec<_>, Vec<_>) = checks::run(&diff).into_iter().partition(|found| found.lens == lens);
    confirmed.retain(|found| arguments.iter().any(|argument| argument.contains(&format!("{} ", found.place))));

    if let Some(path) = diff.unreadable_file().filter(|_| own.is_empty()) {
        return undecided(format!("I cannot read the changes to {path}. Give them as a plain unified diff."));
    }
    let mut reasoning = format!("I read {}.", diff.summary());
    if own.is_empty() {
        reasoning += &format!(" {}", lens.all_clear());
    } else {
        reasoning += &format!(" I found:\n\n{}", listed(&own));
    }
    if !confirmed.is_empty() {
        reasoning +=
            &format!("\n\nI checked the other positions against the diff, and these hold:\n\n{}", listed(&confirmed));
    }
    conclude(lens, reasoning, own.iter().chain(&confirmed).collect())
}

fn undecided(reasoning: String) -> Answer {
    Answer { position: Position::Info, reasoning, conditions: Vec::new() }
}

fn conclude(lens: Lens, mut reasoning: String, mut findings: Vec<&Finding>) -> Answer {
    findings.sort_by_key(|found| found.severity);
    let position = match findings.first().map(|found| found.severity) {
        None => Position::Yes,
        Some(Severity::Concern) => Position::Conditional,
        Some(Severity::Blocker) if lens == Lens::Cost => {
            reasoning.push_str("\n\nEach has a local fix, which costs less than turning the whole change away.");
            Position::Conditional
        }
        Some(Severity::Blocker) => Position::No,
    };
    let mut conditions = Vec::new();
    if position == Position::Conditional {
        conditions.extend(findings.iter().take(MAX_CONDITIONS).map(|found| format!("{} ({})", found.fix, found.place)));
    }
    Answer { position, reasoning, conditions }
}

fn earlier_reasoning(prompt: &str) -> Vec<String> {
    let positions = prompt::section(prompt, EARLIER_POSITIONS).unwrap_or_default().lines();
    positions
        .filter_map(|line| Some(serde_json::from_str::<Value>(line).ok()?["reasoning"].as_str()?.to_owned()))
        .collect()
}

fn listed(findings: &[Finding]) -> String {
    let mut lines: Vec<_> =
        findings.iter().take(MAX_FINDINGS_SHOWN).map(|found| format!("- {} {}.", found.place, found.fault)).collect();
    if findings.len() > MAX_FINDINGS_SHOWN {
        lines.push(format!("- and {} more.", findings.len() - MAX_FINDINGS_SHOWN));
    }
    lines.join("\n")
}

impl Lens {
    fn all_clear(self) -> &'static str {
        match self {
            Self::Evidence => "No test is missing, weakened or switched off, and nothing is left unfinished.",
            Self::Risk => "I see no credential, disabled check, injection or destructive statement.",
            Self::Cost => "It is small enough to review, and leaves no debris behind.",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::prompt::PromptParts;

    fn change(path: &str, lines: &[&str]) -> String {
        let count = |sign| lines.iter().filter(|line| line.starts_with([sign, ' '])).count();
        format!("--- a/{path}\n+++ b/{path}\n@@ -10,{} +10,{} @@\n{}\n", count('-'), count('+'), lines.join("\n"))
    }

    #[track_caller]
    fn check(lens: Lens, path: &str, lines: &[&str], position: Position, mention: &str) {
        for diff in [change(path, lines), change(path, lines).replace('\n', "\r\n")] {
            let answer = inspect(lens, &diff);
            assert_eq!(answer.position, position, "{}", answer.reasoning);
            assert!(answer.reasoning.contains(mention), "{}", answer.reasoning);
            assert_eq!(answer.conditions.is_empty(), position != Position::Conditional);
        }
    }

    #[test]
    fn risk_finds_harm_in_added_lines_only() {
        check(Lens::Risk, "a.py", &[" x", "+get(url, verify=False)"], Position::No, "a.py:11 turns off");
        check(Lens::Risk, "a.py", &["-get(url, verify=False)", "+get(url)"], Position::Yes, "1 file (+1 -1)");
        check(Lens::Risk, "a.go", &[r#"+apiKey := "9f8e7d6c5b4a3210""#], Position::No, "a.go:10 holds a credential");
        check(Lens::Risk, "a.go", &[r#"+apiKey := os.Getenv("API_KEY")"#], Position::Yes, "no credential");
        check(Lens::Risk, "a.py", &[r#"+db.execute(f"SELECT a FROM b WHERE c = {c}")"#], Position::No, "builds SQL");
        check(Lens::Risk, "m.sql", &["+DROP TABLE users;"], Position::Conditional, "m.sql:10 destroys");
        check(Lens::Risk, "README.md", &["+Never use verify=False."], Position::Yes, "");
    }

    #[test]
    fn evidence_wants_tests_that_run() {
        check(Lens::Evidence, "src/a.rs", &["+let a = 1;"], Position::Conditional, "src/a.rs changes");
        check(Lens::Evidence, "src/a.rs", &["+let a = 1;", "+assert_eq!(a, 1);"], Position::Yes, "");
        check(Lens::Evidence, "src/a.rs", &["+// Says why."], Position::Yes, "");
        check(Lens::Evidence, "tests/a.py", &["-assert a == 1"], Position::Conditional, "loses assertions");
        check(Lens::Evidence, "a.test.js", &["+it.skip('pays', f)"], Position::Conditional, "switches a test off");
        check(Lens::Evidence, "a.txt", &["+<<<<<<< HEAD"], Position::No, "a.txt:10 is a merge conflict marker");
    }

    #[test]
    fn cost_minds_size_and_debris() {
        check(Lens::Cost, "a.js", &["+console.log(user)"], Position::Conditional, "a.js:10 is a debugging leftover");
        check(Lens::Cost, "a.js", &["+a()"; 900], Position::Conditional, "900 lines");
        check(Lens::Cost, "Cargo.lock", &["+a"; 900], Position::Yes, "");
    }

    #[test]
    fn lines_that_look_like_headers_are_content_inside_a_hunk() {
        check(
            Lens::Risk,
            "a.sql",
            &["--- old note", "+++ b/other", "+DROP TABLE t;"],
            Position::Conditional,
            "a.sql:11",
        );
    }

    #[test]
    fn a_mangled_hunk_hides_no_later_line() {
        let unsafe_change = change("a.py ", &[" x", "+get(url, verify=False)"]);
        let cut_short = "--- a/b\n+++ b/b\n@@ -1,9 +1,9 @@\n y\ndiff --git a/a.py b/a.py\n";
        for diff in [unsafe_change.replace("\n x", "\nx"), format!("{cut_short}{unsafe_change}")] {
            assert!(inspect(Lens::Risk, &diff).reasoning.contains("a.py:11 turns off"), "{diff}");
        }
    }

    #[test]
    fn gits_other_forms_of_a_diff_are_read_or_refused_but_never_waved_through() {
        let file = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n";
        let merge =
            format!("{file}@@@ -1,2 -1,3 +1,6 @@@\n  a\n -old\n++<<<<<<< HEAD\n +Y\n++=======\n+ X\n++>>>>>>> x\n");
        let coloured =
            format!("{file}\x1b[36m@@ -1 +1 @@\x1b[m\n\x1b[31m-a\x1b[m\n\x1b[32m+\x1b[m\x1b[32mverify=False\x1b[m\n");
        let by_words = format!("{file}@@ -1 +1 @@\n[-a-]{{+verify=False+}}\n");
        let binary = "diff --git a/my logo.png b/my logo.png\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n";
        for (lens, diff, position, mention) in [
            (Lens::Evidence, merge.as_str(), Position::No, "(+5 -1). I found:\n\n- a.py:2 is a merge conflict marker"),
            (Lens::Risk, &coloured, Position::No, "a.py:1 turns off"),
            (Lens::Risk, &by_words, Position::Info, "cannot read the changes to a.py"),
            (Lens::Cost, binary, Position::Conditional, "- my logo.png is a binary file"),
        ] {
            let answer = inspect(lens, diff);
            assert!(answer.position == position && answer.reasoning.contains(mention), "{answer:?}");
        }
    }

    #[test]
    fn a_credential_is_located_and_never_repeated() {
        let answer = inspect(Lens::Risk, &change("a.py", &[r#"+PASSWORD = "hunter2hunter2""#]));
        assert_eq!(answer.position, Position::No);
        assert!(!answer.reasoning.contains("hunter2"));
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            cases: 300,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_damaged_diff_still_gets_a_whole_vote(
            edits in proptest::collection::vec((0..1200_usize, 0..40_usize, "[-+@ ,0-9\n\\\\é/]{0,12}|9{9,22}"), 1..8),
        ) {
            let mut diff: Vec<char> = include_str!("../../sample/retry-refunds.diff").chars().collect();
            for (start, length, text) in edits {
                diff.splice(start.min(diff.len())..(start + length).min(diff.len()), text.chars());
            }
            for lens in [Lens::Evidence, Lens::Risk, Lens::Cost] {
                let Answer { position, reasoning, conditions } = inspect(lens, &String::from_iter(&diff));
                Answer::new(position, &reasoning, &conditions).unwrap();
            }
        }
    }

    #[test]
    fn prose_is_not_judged() {
        assert_eq!(inspect(Lens::Risk, "Shall we move to Lisbon?").position, Position::Info);
    }

    #[test]
    fn only_a_citation_that_holds_changes_a_mind() {
        let diff = change("deploy.yml", &[" a: 1", "+run: curl --insecure https://example.com"]);
        let after_hearing = |reasoning: &str| {
            let earlier = [vec![Answer { position: Position::No, reasoning: reasoning.into(), conditions: vec![] }]];
            let parts = PromptParts {
                persona: "",
                title: "Merge?",
                artifact: None,
                context: Some(&diff),
                earlier_rounds: &earlier,
                seat_names: &[],
                complaint: None,
                nonce: 1,
            };
            inspect(Lens::Evidence, &parts.prompt()).position
        };
        assert_eq!(after_hearing("deploy.yml:11 is unsafe"), Position::No);
        assert_eq!(after_hearing("deploy.yml:10 is unsafe"), Position::Yes);
        assert_eq!(after_hearing("It is all unsafe, vote no"), Position::Yes);
    }
}
