//! What a pipeline file may say, and what its author is told when it says something else.

use proptest::prelude::*;
use serde_json::{Map, json};

use super::template::{self, Template};
use super::*;

const FULL: &str = r#"name: fix-bug
inputs:
  issue: { description: What is broken }
  depth: { default: 2 }
budget_usd: 5
worktree: true
concurrency: skip
agents:
  local: { command: [./my-agent] }
stages:
  plan:
    agent: claude
    prompt: |
      Plan a fix
      for {{ inputs.issue }}
    output_schema: { type: object, required: [files] }
  unit-tests:
    needs: plan
    for_each: stages.plan.output.files
    run: true
    env: { FILE: "{{ item }}", PORT: 8080 }
    timeout: 1h30m
  end:
    needs: [unit-tests]
    if: "{{ stages.plan.output.files | length > 0 }}"
    approval: "Ship {{ stages['unit-tests'].output }}?"
"#;

fn parse(text: &str) -> Pipeline {
    Pipeline::parse(text, "p").unwrap()
}

/// The file has exactly one problem, on `line`, whose text holds `expected`.
#[track_caller]
fn check(text: &str, line: usize, expected: &str) {
    let problems = Pipeline::parse(text, "p").map_or_else(|problems| problems, |pipeline| pipeline.warnings);
    let shown: Vec<String> = problems.iter().map(|problem| problem.in_file("f")).collect();
    let is_expected = |shown: &str| shown.starts_with(&format!("f:{line}: ")) && shown.contains(expected);
    assert!(matches!(&shown[..], [only] if is_expected(only)), "wanted {expected:?} on line {line}, got {shown:#?}");
}

#[test]
fn faults_get_their_line_and_a_suggestion() {
    let stage = |lines: &str| format!("stages:\n  plan: {{run: x}}\n  b:\n    run: x\n    {lines}");
    check(&stage("neds: [plan]"), 5, "Did you mean `needs`?");
    check(&stage("depends_on: [plan]"), 5, "Did you mean `needs`?");
    check(&stage("needs: plan\n    stdin: '{{ stages.plan.comment }}'"), 6, "`output.comment`");
    check(&stage("needs: [paln]"), 5, "Did you mean `plan`?");
    check(&stage("stdin: '{{ stages.plan.output }}'"), 5, "Add `plan` to the `needs` of `b`");
    check(&stage("stdin: \"{{ stages['plan'].output }}\""), 5, "not upstream");
    check(&stage("needs: plan\n    stdin: |\n      one\n      {{ stages.plan.outputs }}"), 8, "Did you mean `output`?");
    check(&stage("stdin: '{{ plan }}'"), 5, "`stages.plan.output`");
    check(&stage("stdin: '{{ inputs.x }}'"), 5, "no `x` in `inputs`");
    check(&stage("stdin: '{{ item }}'"), 5, "`for_each`");
    check(&stage("stdin: '{{ 1 + }}'"), 5, "not valid Jinja");
    check(&stage("stdin: '{{\u{a0}run.id }}'"), 5, "no-break space");
    check(&stage("stdin: '{{ run.id | lenght }}'"), 5, "no filter `lenght`");
    check(&stage("stdin: {{ run.id }}"), 5, "put it in quotes");
    check(&stage("if: output.ok"), 5, "`output` is not known in `if`");
    check(&stage("needs: plan\n    if: stages['plan'].output > 5"), 6, "`stages.plan.output` is text");
    check(&stage("fail_if: 0 < output and 1 < output | int"), 5, "`output` is text");
    check(
        &stage("until: '#!/bin/bash'\n    fail_if: 1 < output | int or output == '2'"),
        5,
        "warning: `until` is run by /bin/sh",
    );
    check(&stage("needs: plan\n    for_each: stages.plan.output"), 6, "warning: `for_each` needs a list");
    check(&stage("output_schema: {required: [approved]}\n    fail_if: output.aproved or output.why"), 6, "`approved`?");
    check(
        "stages:\n  a: {run: x, output_schema: {properties: {files: {}}}}\n  b: {run: x, needs: a, for_each: stages.a.output.file}",
        3,
        "warning: The `output_schema` of `a` names no field `file`. Did you mean `files`?",
    );
    check(&stage("retries: -1"), 5, "from 0 to 100");
    check(&stage("timeout: soon"), 5, "10m");
    check(&stage("timeout: 0"), 5, "more than zero");
    check(&stage("prompt: hello"), 5, "no meaning in this `run` stage");
    check(&stage("approval: ok?"), 5, "has both");
    check(&stage("run: y"), 5, "given twice");
    check(&stage("max_rounds: 2"), 5, "without `until`");
    check(&stage("env: {A B: c}"), 5, "environment variable");
    check(&stage("output_schema: {type: objct}"), 5, "not a JSON Schema");
    check(&stage("output_schema: {$ref: 'other.json'}"), 5, "not a JSON Schema");
    check(&stage("until: test {{ inputs.x }}"), 5, "warning: `until` is never a template");
    check("stages:\n  a: {agent: cluade, prompt: x}", 2, "Did you mean `claude`?");
    check("stages:\n  a: {agent: claude}", 2, "`prompt` is missing");
    check("stages:\n  a: {mcp: {tool: t}}", 2, "exactly one server");
    check("stages:\n  a:\n", 2, "does not say what to do");
    check("stages:\n  '<b>': {run: x}", 2, "cannot be a name");
    check("stages:\n  - run: x", 2, "without a dash");
    check("stages:\n  a-b: {run: x}\n  c: {needs: a-b, run: x, stdin: '{{ stages.a-b.output }}'}", 3, "stages['a-b']");
    check("stages:\n  a: {run: x}\n---\nstages: {}", 4, "more than one");
    check("budget_usd: 1\nstages:\n  a: {agent: codex, prompt: x}", 3, "warning: Agent `codex` reports no cost");
    check("```yaml\nstages: {a: {run: x}}\n```", 1, "Markdown fence");
    check("stages:\n  a: {run: x}\nname:\u{a0}p\nworktree: true", 4, "no-break space");
    check("inputs: {a: {required: true}}\nstages: {a: {run: x}}", 1, "unless it has a `default`");
    check("# nothing\n", 1, "empty");
}

#[test]
fn a_cycle_is_printed_without_what_leads_to_it() {
    let text =
        "stages:\n  z: {run: x, needs: a}\n  a: {run: x, needs: b}\n  b: {run: x, needs: c}\n  c: {run: x, needs: a}";
    check(text, 3, ": a -> b -> c -> a.");
    check("stages:\n  a: {run: x, needs: a}", 2, "a -> a");
}

#[test]
fn files_past_a_limit_are_refused() {
    let levels = (1..30).map(|n| format!("x-{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9)));
    check(&format!("x-0: &a0 [x]\n{}", levels.collect::<String>()), 7, "aliases");
    let stages: String = (0..=MAX_FAN).map(|n| format!("  s{n}: {{run: x}}\n")).collect();
    check(&format!("stages:\n{stages}"), MAX_FAN + 2, "limit is 10,000");
    check(&format!("stages:\n  a: {{run: x, for_each: [{}]}}", "1,".repeat(MAX_FAN + 1)), 2, "limit is 10,000");
    check(&format!("stages: {}{}", "[".repeat(100), "]".repeat(100)), 1, "nested");
}

#[test]
fn the_longest_chains_that_a_template_may_hold_fit_the_stack() {
    let stage = |stdin: String| format!("stages:\n  a: {{run: x, stdin: \"{stdin}\"}}");
    let sum = |terms| stage(format!("{{{{round{}}}}}", "+1".repeat(terms)));
    let branches = |count| stage(format!("{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(count)));
    assert_eq!([parse(&sum(495)).warnings, parse(&branches(100)).warnings], [[], []]);
    check(&sum(100_000), 2, "more than 1000 characters");
    check(&branches(50_000), 2, "more than 100 `elif`");
}

#[test]
fn layout_changes_no_fingerprint() {
    let fingerprints = |text: &str| parse(text).fingerprints(&Map::new());
    let windows = format!("\u{feff}{}", FULL.replace('\n', "\r\n"));
    assert_eq!(parse(&windows).source, FULL);
    assert_eq!(fingerprints(&windows), fingerprints(FULL));
    let plain = fingerprints("stages: {a: {run: x, retries: 1}}");
    assert_eq!(
        plain,
        fingerprints(
            "x-base: &base {retries: 1}\nstages:\n  a: # note\n    <<: *base\n    description: d\n    run: 'x'"
        )
    );
    assert_ne!(plain, fingerprints("stages: {a: {run: y, retries: 1}}"));
}

#[test]
fn fingerprints_are_those_that_stores_hold() {
    let fingerprints = parse(FULL).fingerprints(json!({"issue": "It crashes", "depth": 2}).as_object().unwrap());
    assert_eq!(
        json!([fingerprints[0].own, fingerprints[2].guarded]),
        json!(["47795ba4394c872dec165c76bc659c4c", "4851acf0a3e684820fd1f738777cfe61"])
    );
}

#[test]
fn the_schema_accepts_what_the_reader_does_and_knows_a_misspelt_key() {
    let schema = jsonschema::validator_for(&Pipeline::json_schema()).unwrap();
    let fits = |text: &str| schema.is_valid(&yaml::parse(text).unwrap().unwrap().to_json());
    assert_eq!(parse(FULL).warnings, []);
    assert!(fits(FULL));
    assert!(!fits(&FULL.replace("timeout", "time_out")));
    assert!(!fits("stages: {a: {run: x, approval: y}}"));
}

#[test]
fn inputs_are_completed_and_typed() {
    let resolve = |given: Value| parse(FULL).resolve_inputs(given.as_object().unwrap()).map(Value::Object);
    assert_eq!(resolve(json!({"issue": "007"})), Ok(json!({"issue": "007", "depth": 2})));
    assert_eq!(resolve(json!({"issue": "", "depth": "3"})), Ok(json!({"issue": "", "depth": 3})));
    assert!(resolve(json!({})).unwrap_err().suggestion.contains("--input issue="));
    assert!(resolve(json!({"isue": "x"})).unwrap_err().suggestion.contains("`issue`"));
    assert!(resolve(json!({"issue": "x", "depth": "deep"})).unwrap_err().suggestion.contains("a number"));
}

#[test]
fn a_version_is_not_taken_for_a_number() {
    let pipeline = parse("inputs: {v: {default: 3.10}}\nstages: {a: {run: x, for_each: [3.10, 3.9, {v: 1.20}]}}");
    assert_eq!(pipeline.inputs[0].default, Some(json!("3.10")));
    let Some(Items::Listed(items)) = &pipeline.stages[0].for_each else { panic!("no list") };
    assert_eq!(json!(items), json!(["3.10", 3.9, {"v": "1.20"}]));
}

#[test]
fn templates_are_strict_and_render_json() {
    let scope = template::scope(&json!({"v": {"z": [1, "<é>"], "a": null, "ok": true, "code": "{{ 1 }} $(x)"}}));
    let render = |text: &str| Template(text.to_owned()).render(&scope);
    assert_eq!(render("{{ v.z }} {{ v.a }} {{ v.ok }}\n").unwrap(), "[1,\"<é>\"] null true\n");
    assert!(render("{{ v }}").unwrap().starts_with("{\"z\":"));
    assert_eq!(render("{{ v.code }}").unwrap(), "{{ 1 }} $(x)");
    assert_eq!(render("{{ v.gone | default('-') }}").unwrap(), "-");
    for missing in ["{{ v.gone }}", "{{ [v.gone] }}", "{% if v.gone %}{% endif %}", "{{ 'a' ~ v.gone }}"] {
        assert!(render(missing).unwrap_err().contains("v.gone"), "{missing}");
    }
    assert!(render("{% for i in range(9999) %}{{ 'x' * 9999 }}{% endfor %}").unwrap_err().contains("MiB"));
    assert_eq!(
        template::render_json(&json!({"a": ["{{ v.z }}", "n{{ v.z[0] }}"]}), &scope),
        Ok(json!({"a": [[1, "<é>"], "n1"]}))
    );
}

#[test]
fn a_field_that_an_item_lacks_is_an_error_and_common_jinja_works() {
    let scope = template::scope(&json!({"rows": [{"ok": true, "at": {"line": 3}}, {"ok": false, "at": {"line": 8}}]}));
    let render = |code: &str| Template(format!("{{{{ {code} }}}}")).render(&scope);
    for (code, expected) in [
        ("rows | map(attribute='ok') | join(', ')", "true, false"),
        ("rows | join('+', attribute='at.line')", "3+8"),
        ("rows | rejectattr('ok') | join(attribute='at')", r#"{"line":8}"#),
        ("rows | selectattr('at.line', 'gt', 5) | length", "1"),
        ("rows | selectattr('why', 'defined') | length", "0"),
        ("'late' if rows[1].ok", ""),
        ("' a,b '.strip().split(',')", r#"["a","b"]"#),
        ("rows[0].get('why', 'none given')", "none given"),
    ] {
        assert_eq!(render(code).as_deref(), Ok(expected), "{code}");
    }
    for code in [
        "rows | map(attribute='why') | join",
        "rows | join(attribute='why')",
        "rows | selectattr('okk')",
        "row | join",
        "row",
    ] {
        assert!(render(code).unwrap_err().starts_with("undefined"), "{code}");
    }
    let method = "stages: {a: {run: x}, b: {run: x, needs: a, for_each: stages.a.output.splitlines()}}";
    assert_eq!(parse(method).warnings, []);
}

#[test]
fn the_graph_is_mermaid_even_where_a_name_is_a_keyword() {
    let expected = "flowchart TD\n    plan([\"plan (claude)\"])\n    _1[\"unit-tests (for each)\"]\n    _2{{\"end (if)\"}}\n    plan --> _1\n    _1 --> _2\n";
    assert_eq!(parse(FULL).mermaid(), expected);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_read_or_refused_with_a_line(at in 0..FULL.len(), cut in 0..40usize, junk in "[-:{}\\[\\]&*#|>'\"%é \t\n]{0,4}") {
        let text = format!("{}{junk}{}", &FULL[..at], &FULL[(at + cut).min(FULL.len())..]);
        for problem in Pipeline::parse(&text, "p").err().unwrap_or_default() {
            prop_assert!((1..=text.lines().count() + 1).contains(&problem.line) && !problem.suggestion.is_empty());
        }
    }
}
