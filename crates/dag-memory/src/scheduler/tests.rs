//! The scheduler against a make-believe executor, in which a command's text says how it ends.

use std::collections::BTreeMap;

use chrono::DateTime;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::execute::step::{Answer, Cost, Ending, Job};

struct World {
    scheduler: Scheduler,
    running: Vec<Start>,
    /// Every step that finished, as `stage`, `stage[item]`, `stage?` for a check or `stage!` for a checkpoint.
    finished: Vec<String>,
    lessons: Vec<Lesson>,
    undone: Vec<Undo>,
    now: Millis,
}

fn parse(text: &str) -> Arc<Pipeline> {
    Arc::new(Pipeline::parse(text, "p").unwrap())
}

impl World {
    fn new(text: &str) -> Self {
        let pipeline = parse(text);
        let state = RunState::new(pipeline.fingerprints(&Map::new()));
        let scheduler = Scheduler::new(pipeline, Map::new(), json!({}), state, Secrets::default());
        Self { scheduler, running: Vec::new(), finished: Vec::new(), lessons: Vec::new(), undone: Vec::new(), now: 0 }
    }

    /// Loses all but what is stored, and goes on with the file as it now is.
    fn resume(&mut self, text: &str, from: Option<&str>, retry_failures: bool) {
        let (old, state, pipeline) = (self.scheduler.pipeline.clone(), self.scheduler.state.clone(), parse(text));
        let stored = old.stage_names().map(str::to_owned).zip(state.stages.into_iter().zip(state.tasks)).collect();
        let (fingerprints, from) = (pipeline.fingerprints(&Map::new()), from.and_then(|name| pipeline.position(name)));
        let (planned, undone) = Resumption { pipeline: &pipeline, fingerprints, stored, from, retry_failures }.plan();
        let state = RunState { spent_usd: state.spent_usd, steps_started: state.steps_started, ..planned };
        (self.scheduler, self.undone) =
            (Scheduler::new(pipeline, Map::new(), json!({}), state, Secrets::default()), undone);
        self.running.clear();
    }

    /// Finishes one of the running steps, or lets time pass. False once the run rests.
    fn step(&mut self, choice: usize) -> bool {
        self.running.extend(self.scheduler.advance(self.now));
        self.check_invariants();
        if self.running.is_empty() {
            return self.scheduler.next_wake().map(|at| self.now = at).is_some();
        }
        let start = self.running.remove(choice % self.running.len());
        let outcome = self.execute(&start);
        self.scheduler.finish(start.number, outcome, self.now);
        self.lessons.extend(self.scheduler.take_changes().lessons);
        true
    }

    fn run(&mut self) -> String {
        self.finished.clear();
        while self.step(0) {}
        let stages: Vec<_> = self.scheduler.state.stages.iter().map(|stage| stage.status.as_str()).collect();
        format!(
            "{} | {} | {}",
            self.finished.join(" "),
            stages.join(" "),
            self.scheduler.stop_status().unwrap().as_str()
        )
    }

    fn execute(&mut self, start: &Start) -> Outcome {
        let stage = &self.scheduler.pipeline.stages[start.task.stage];
        let item = stage.for_each.as_ref().map(|_| format!("[{}]", start.task.item)).unwrap_or_default();
        let (mark, script, commit) = match &start.operation {
            Operation::Checkpoint { reset_to } => {
                ("!", "ok", Some(reset_to.clone().unwrap_or(format!("before-{}", stage.name))))
            }
            Operation::Execute { step, then_commit } => match &step.job {
                Job::Check { script, .. } => ("?", script.as_str(), None),
                Job::Command { script, stdin, .. } => {
                    let script = if stdin.is_empty() { script.as_str() } else { stdin };
                    ("", script, then_commit.then(|| format!("after-{}", stage.name)))
                }
                Job::Agent { prompt, .. } => {
                    ("", prompt.lines().next().unwrap(), then_commit.then(|| format!("after-{}", stage.name)))
                }
                Job::Mcp { .. } => unreachable!(),
            },
        };
        self.finished.push(format!("{}{item}{mark}", stage.name));
        let ending = match script {
            "fail" => Ending::failed("it broke"),
            "flaky" if start.attempt < 3 => Ending::failed("it broke"),
            "round2" if start.round < 2 => Ending::failed("not yet"),
            "round5" if start.round < 5 => Ending::failed("not yet"),
            "stumble" if (start.attempt, start.round) == (1, 2) => Ending::failed("it broke"),
            "limit" if self.now < 60_000 => Ending::Limited(DateTime::from_timestamp(60, 0).unwrap()),
            text => Ending::Done(Answer::Text(text.to_owned())),
        };
        let cost = if stage.agent().is_some() && mark.is_empty() { Cost::Usd(0.1) } else { Cost::Free };
        Outcome { cost, commit, ..Outcome::new(ending) }
    }

    fn check_invariants(&self) {
        let (pipeline, state) = (&self.scheduler.pipeline, &self.scheduler.state);
        assert!(self.running.len() <= pipeline.max_parallel);
        let stages = || self.running.iter().map(|start| &pipeline.stages[start.task.stage]);
        assert!(stages().filter(|stage| stage.lock.is_some()).count() <= 1);
        assert!(stages().filter(|stage| pipeline.writes_worktree(stage)).count() <= 1);
        let is_shared = stages().any(|stage| pipeline.shares_worktree(stage));
        assert!(!is_shared || stages().all(|stage| !pipeline.writes_worktree(stage)));
        for stage in stages() {
            let is_met = |status: StageStatus| status == StageStatus::Succeeded || stage.always && status.has_ended();
            assert!(stage.needs.iter().all(|&need| is_met(state.stages[need].status)));
        }
    }

    fn decide(&mut self, stage: usize, approved: bool) {
        let decision = Decision {
            approved,
            by: "ann".into(),
            comment: None,
            confirmed_via: mcp_core::ConfirmedVia::Caller,
            at: DateTime::default(),
        };
        self.scheduler.decide(stage, decision);
    }

    fn error(&self, stage: usize) -> &str {
        self.scheduler.state.stages[stage].error.as_deref().unwrap()
    }

    fn result(&self) -> Vec<(StageStatus, Option<Value>, Vec<u32>)> {
        let state = &self.scheduler.state;
        let attempts = |stage: usize| state.tasks[stage].values().map(|task| task.attempts).collect();
        (0..state.stages.len())
            .map(|stage| (state.stages[stage].status, state.output(stage), attempts(stage)))
            .collect()
    }
}

#[track_caller]
fn check(stages: &str, expected: &str) -> World {
    let mut world = World::new(&format!("stages: {{{stages}}}"));
    assert_eq!(world.run(), expected);
    world
}

#[test]
fn failures_and_skips_pass_down_unless_a_stage_says_always() {
    check("a: {run: fail}, b: {run: ok, needs: a}, c: {run: ok}", "a c | failed skipped succeeded | failed");
    check("a: {run: fail}, b: {run: ok, needs: a, always: true}", "a b | failed succeeded | failed");
    check("a: {run: ok, if: false}, b: {run: ok, needs: a}", " | skipped skipped | succeeded");
    check("a: {run: ok, fail_if: output == 'ok', retries: 2}", "a | failed | failed");
    let reads_skipped = "a: {run: ok, if: false}, b: {run: ok, needs: a, always: true, stdin: '{{ stages.a.output }}'}";
    assert!(check(reads_skipped, " | skipped failed | failed").error(1).contains("stages.a.output"));
}

#[test]
fn one_failed_item_fails_its_stage_after_the_others_have_run() {
    let world = check("a: {run: x, stdin: '{{ item }}', for_each: [p, fail, q]}", "a[0] a[1] a[2] | failed | failed");
    assert_eq!(world.error(0), "1 of 3 items failed.\nItem 1 (fail): it broke");
    assert_eq!(world.scheduler.state.output(0), Some(json!(["p", null, "q"])));
    assert_eq!(
        check("a: {run: x, for_each: []}", " | succeeded | succeeded").scheduler.state.output(0),
        Some(json!([]))
    );
    assert!(check("a: {run: x, for_each: range(10001)}", " | failed | failed").error(0).contains("10,000"));
    assert!(check("a: {run: x, for_each: \"'ab'\"}", " | failed | failed").error(0).contains("| lines"));
}

#[test]
fn retries_back_off_and_teach_nothing() {
    let world = check("a: {agent: claude, prompt: flaky, retries: 2, until: ok}", "a a a a? | succeeded | succeeded");
    assert_eq!((world.now, world.lessons.len()), (1000 + 2000, 0));
    check("a: {run: flaky, retries: 1}", "a a | failed | failed");
}

#[test]
fn only_an_agent_that_mends_a_check_leaves_a_lesson() {
    let world = check("a: {agent: claude, prompt: mended, until: round2}", "a a? a a? | succeeded | succeeded");
    assert_eq!(
        world.lessons,
        [Lesson { stage: 0, check: "round2".into(), failure: "not yet".into(), answer: "mended".into() }]
    );
    assert_eq!(check("a: {run: ok, until: round2}", "a a? a a? | succeeded | succeeded").lessons, []);
    assert_eq!(
        check("a: {agent: claude, prompt: ok, until: fail, max_rounds: 2}", "a a? a a? | failed | failed").lessons,
        []
    );
}

#[test]
fn a_loop_goes_on_from_its_last_finished_round() {
    let rounds = |world: &World| {
        let task = &world.scheduler.state.tasks[0][&0];
        (task.attempts, task.round)
    };
    let stumbles = "a: {agent: claude, prompt: stumble, until: round2, retries: 1}";
    assert_eq!(rounds(&check(stumbles, "a a? a a a? | succeeded | succeeded")), (2, 2));
    let runs_out = "a: {run: ok, until: round5, retries: 1}";
    assert_eq!(rounds(&check(runs_out, "a a? a a? a a? a a? a a? | succeeded | succeeded")), (2, 5));

    let text = "worktree: true\nstages: {a: {agent: claude, prompt: ok, until: round5, max_rounds: 2}}";
    let mut world = World::new(text);
    for (round, status) in [(2, "failed"), (4, "failed")] {
        assert_eq!(world.run(), format!("a! a a? a a? | {status} | {status}"));
        assert_eq!(rounds(&world).1, round);
        world.resume(text, None, true);
        assert_eq!(world.undone, []);
    }
    assert_eq!(world.run(), "a! a a? | succeeded | succeeded");
    assert_eq!(rounds(&world), (3, 5));
    world.resume(text, Some("a"), true);
    assert_eq!(world.undone.len(), 3);
}

#[test]
fn a_usage_limit_is_slept_through_and_costs_no_retry() {
    let world = check("a: {agent: claude, prompt: limit}", "a a | succeeded | succeeded");
    assert_eq!((world.now, world.scheduler.state.tasks[0][&0].attempts), (60_000, 1));
}

#[test]
fn the_budget_lasts_across_resumes() {
    let text = |budget| {
        format!(
            "budget_usd: {budget}\nmax_parallel: 1\nstages: {{a: {{agent: claude, prompt: ok, for_each: range(4)}}}}"
        )
    };
    let mut world = World::new(&text(0.3));
    assert_eq!(world.run(), "a[0] a[1] a[2] | failed | failed");
    world.resume(&text(0.3), None, true);
    assert_eq!(world.run(), " | failed | failed");
    world.resume(&text(0.4), None, true);
    assert_eq!(world.run(), "a[3] | succeeded | succeeded");
}

#[test]
fn agents_that_start_together_divide_the_budget() {
    let mut world = World::new("budget_usd: 2\nstages: {a: {agent: claude, prompt: ok, for_each: range(9)}}");
    let share = |start: Start| match start.operation {
        Operation::Execute { step, .. } => match step.job {
            Job::Agent { budget_usd, .. } => budget_usd,
            _ => None,
        },
        Operation::Checkpoint { .. } => None,
    };
    assert_eq!(world.scheduler.advance(0).into_iter().map(share).collect::<Vec<_>>(), [Some(0.5); 4]);
}

#[test]
fn an_agents_json_is_found_in_prose_and_checked() {
    let stage = &parse("stages: {a: {agent: codex, prompt: x, output_schema: {required: [ok]}}}").stages[0];
    let read = |text: &str| output::read(Answer::Text(text.into()), stage, &Secrets::default());
    assert_eq!(read("Draft {\"ok\": 0}\n```json\n{\"ok\": {\"a\": 1}}\n```\nSee [1]."), Ok(json!({"ok": {"a": 1}})));
    assert!(read("{\"cut\": {\"ok\": 1}, \"sho").unwrap_err().contains("must be JSON"));
    assert_eq!(
        read("The form:\n{\"ok\": true}\nMy verdict: {\"ok\": false}\n[1] the README"),
        Ok(json!({"ok": false}))
    );
    for broken in
        ["{\"ok\": true}\nNo: {\"ok\": false, \"why\": \"an \"rm\"\", \"a\": {\"ok\": 1}}", "So {\"ok\": [1],}"]
    {
        assert!(read(broken).unwrap_err().contains("must be JSON"), "{broken}");
    }
    let lists = &parse("stages: {a: {agent: codex, prompt: x, output_schema: {type: array}}}").stages[0];
    assert_eq!(
        output::read(Answer::Text("Files: [\"a\"]\n[ ] see [1]".into()), lists, &Secrets::default()),
        Ok(json!(["a"]))
    );
    assert!(read("{}").unwrap_err().contains("\"ok\" is a required"));
}

#[test]
fn an_edited_stage_runs_again_with_all_below_it() {
    let text = "stages: {a: {run: ok}, b: {run: old, needs: a}, c: {run: ok, needs: b}, d: {run: ok, needs: a}}";
    let mut world = World::new(text);
    world.run();
    for (text, from, expected) in
        [(text, None, " |"), (text, Some("b"), "b c |"), (&text.replace("old", "new"), None, "b c |")]
    {
        world.resume(text, from, true);
        assert!(world.run().starts_with(expected));
    }
}

#[test]
fn an_approval_is_asked_again_when_what_it_guards_changes() {
    let text = "stages: {gate: {approval: ok?}, a: {run: ok, needs: gate}, b: {run: fail, needs: a}}";
    let mut world = World::new(text);
    assert_eq!(world.run(), " | waiting pending pending | waiting");
    world.decide(0, false);
    assert_eq!(world.run(), " | failed skipped skipped | failed");
    world.resume(text, None, true);
    world.run();
    world.decide(0, true);
    assert_eq!(world.run(), "a b | succeeded succeeded failed | failed");
    world.resume(&text.replace("fail", "ok"), None, true);
    assert_eq!(world.run(), " | waiting pending pending | waiting");
    world.decide(0, true);
    assert_eq!(world.run(), "b | succeeded succeeded succeeded | succeeded");
}

#[test]
fn writers_take_turns_and_are_undone_before_they_run_again() {
    let text = "worktree: true\nstages: {a: {agent: claude, prompt: ok}, b: {agent: claude, prompt: ok, needs: a}, \
                c: {agent: claude, prompt: ok, read_only: true}}";
    let mut world = World::new(text);
    assert!(world.run().starts_with("a! c a b! b |"));
    world.resume(text, Some("a"), true);
    let undo = |name, turn| Undo {
        before: format!("before-{name}"),
        after: Some(format!("after-{name}")),
        turn,
        is_last: true,
        may_stay: false,
    };
    assert_eq!(world.undone, [undo("a", 2), undo("b", 4)]);
}

#[test]
fn a_cancelled_run_keeps_what_finished() {
    let text = "stages: {a: {run: ok}, b: {run: ok, needs: a}}";
    let mut world = World::new(text);
    world.step(0);
    world.scheduler.cancel();
    assert_eq!(world.run(), " | succeeded cancelled | cancelled");
    world.resume(text, None, true);
    assert_eq!(world.run(), "b | succeeded succeeded | succeeded");
}

fn any_pipeline() -> impl Strategy<Value = String> {
    let work = prop::sample::select(vec![
        "run: ok",
        "run: fail",
        "run: flaky, retries: 2",
        "run: ok, if: false",
        "run: x, stdin: '{{ item }}', for_each: [p, q, r]",
        "run: x, stdin: '{{ item }}', for_each: [p, fail]",
        "agent: claude, prompt: ok, until: round2",
        "agent: claude, prompt: flaky, retries: 2, for_each: [p, q]",
    ]);
    let stages = prop::collection::vec((work, any::<u8>(), any::<bool>(), any::<bool>()), 1..9);
    (stages, 1..4, any::<bool>()).prop_map(|(stages, parallel, worktree)| {
        let lines = stages.iter().enumerate().map(|(n, (work, mask, always, locked))| {
            let needs: Vec<_> = (0..n).filter(|need| mask >> need & 1 == 1).map(|need| format!("s{need}")).collect();
            format!(
                "  s{n}: {{{work}, needs: [{}], always: {always}{}}}\n",
                needs.join(","),
                if *locked { ", lock: l" } else { "" }
            )
        });
        format!("max_parallel: {parallel}\nworktree: {worktree}\nstages:\n{}", lines.collect::<String>())
    })
}

fn tally(finished: &[String]) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    finished.iter().filter(|step| !step.ends_with('!')).for_each(|step| *counts.entry(step.as_str()).or_default() += 1);
    counts
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_order_and_any_crashes_give_the_undisturbed_result(text in any_pipeline(), moves in prop::collection::vec(0..5usize, 0..60)) {
        let mut calm = World::new(&text);
        calm.run();
        prop_assert!(calm.scheduler.state.stages.iter().all(|stage| stage.status.has_ended()));

        let mut shaken = World::new(&text);
        for choice in moves {
            shaken.step(choice);
            if choice == 4 {
                shaken.resume(&text, None, false);
            }
        }
        while shaken.step(0) {}
        prop_assert_eq!(shaken.result(), calm.result());
        prop_assert_eq!(tally(&shaken.finished), tally(&calm.finished));
    }
}
