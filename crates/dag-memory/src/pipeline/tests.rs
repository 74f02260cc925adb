//! What a pipeline file may say, and what its author is told when it says something else.

use proptest::prelude::*;
use serde_json::{Map, json};

use super::read::yaml;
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
    check(&stage("until: test {{ inputs.x }}"), 5, "error: `until` is never a template");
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
fn nothing_that_is_written_is_dropped_or_taken_for_something_else() {
    let stage = |lines: &str| format!("inputs: {{x: }}\nstages:\n  a: {{run: x}}\n  b:\n    needs: a\n    {lines}\n");
    let (run, agent) = (
        |lines: &str| stage(&format!("{lines}\n    run: x")),
        |lines: &str| stage(&format!("{lines}\n    agent: claude")),
    );
    let mcp = |keys: &str| stage(&format!("mcp: {{command: [s], tool: t, {keys}}}"));
    for (text, expected) in [
        (run("if: !inputs.x"), "`!inputs.x` as a tag"),
        (run("if: ! inputs.x"), "`!` as a tag"),
        (run("if: !(inputs.x)"), "not …"),
        (run("env: !vars {A: b}"), "as a tag"),
        (run("stdin: !!binary aGk="), "`!!binary` as a tag"),
        (stage("run: ! grep TODO file"), "as a tag"),
        (stage("run: &>log make"), "anchor"),
        (run("if:"), "`if` has no value"),
        (run("if: # inputs.x"), "`if` has no value"),
        (run("until: ' '"), "`until` has no value"),
        (run("fail_if: null"), "`fail_if` has no value"),
        (run("cwd: ~"), "not the home folder"),
        (run("env: {A: ~}"), "must be text"),
        (run("env: {1A: b}"), "no digit first"),
        (run("env: {A: b,c}"), "`c` as a key without a value"),
        (run("env:\n      COLOUR: #fff").replace("    needs: a\n", ""), "start of a comment"),
        (run("stdin: Café issue #12"), "start of a comment"),
        (stage("run: echo 'a # b'"), "start of a comment"),
        (stage("run: cd out\n      make"), "joins the lines"),
        (run("stdin: \"\\bword\""), "control character"),
        (run("for_each: [a, '{{ inputs.x }}']"), "An item of `for_each` is never a template"),
        (run("lock: 'deploy-{{ inputs.x }}'"), "`lock` is never a template"),
        (stage("run: echo ${{ 'v' ~ inputs.x }}"), "`run` is never a template"),
        (run("shell: fish"), "{0}"),
        (run("output_schema: {requierd: [ok]}"), "Did you mean `required`?"),
        (run("output_schema: {properties: {ok: {typ: boolean}}}"), "no keyword `typ`"),
        (run("if: inputs.x is emty"), "no test `emty`"),
        (run("if: stages.a.status == 'success'"), "Did you mean `succeeded`?"),
        (run("if: \"'failure' != stages['a']['status']\""), "Did you mean `failed`?"),
        (run("if: stages.a.status | lower in ('succeeded', 'ok')"), "never \"ok\""),
        (run("if: stages.a.status is eq('cancelled')"), "succeeded, failed, skipped"),
        (run("if: stages.a.status == true"), "never true"),
        (run("if: stages.a.status == 'failed'"), "`always: true`"),
        (run("stdin: \"{% if stages.a.status == 'done' %}x{% endif %}\""), "never \"done\""),
        (
            run("fail_if: output.v == 'reject'\n    output_schema: {properties: {v: {enum: [approved, rejected]}}}"),
            "`rejected`?",
        ),
        (agent("prompt: Fix issue #12"), "error: YAML reads the `#`"),
        (agent("prompt: Count the # of lines"), "warning: YAML reads the `#`"),
        (agent("prompt: &mut self is wrong"), "anchor"),
        (agent("allowed_tools:\n    prompt: x"), "`[]` for none"),
        (agent("allowed_tools: [Bash(git add, git commit)]\n    prompt: x"), "cut short"),
        (agent("model: '{{ inputs.y }}'\n    prompt: x"), "no `y` in `inputs`"),
        (agent("shell: bash\n    prompt: x"), "without `run` or `until`"),
        (mcp("arguments: {v: [1.30]}"), "would be sent as 1.3"),
        (mcp("arguments: {id: 123456789012345678901234}"), "Put it in quotes"),
        (mcp("arguments: {text: Hello, world}"), "`world` as a key"),
        (mcp("arguments: {'{{ inputs.x }}': 1}"), "not templates"),
        (mcp("token_env: TOKEN"), "without `url`"),
        (stage("cwd: sub\n    mcp: {url: 'http://localhost', tool: t}"), "does not reach"),
        (stage("mcp: {url: 'http://{{ host }}', tool: t}"), "`url` is never a template"),
        (stage("mcp: {command: [s, '{{ run.id }}'], tool: t}"), "`command` is never a template"),
    ] {
        check(&text, 6, expected);
    }
    let top = |line: &str| format!("{line}\nstages: {{a: {{run: x}}}}");
    check(&top("on_failure: notify {{ run.id }}"), 1, "JSON on stdin");
    check(&top("inputs: {a: {default: '{{ run.id }}'}}"), 1, "`default` is never a template");
    check(&top("inputs: {a: {type: number, default: 123456789012345678901234}}"), 1, "would change");
    check(&top("budget_usd:"), 1, "has no value");
    check("x-a: &a {run: x}\nx-b: &b {retries: 1}\nstages: {s: {<<: *a, <<: *b}}", 3, "`<<` is given twice");
}

#[test]
fn what_only_looks_like_a_trap_is_left_in_peace() {
    let text = r#"x-base: &base { run: x, until: check, timeout: &limit 5m }
inputs:
  a: { default: !!str 010 } # A remark
  b:
    default: 3 #tries
stages:
  a:
    <<: *base
    until: null
    retries: 2 #flaky
    env: { EMPTY: , COLOUR: '#fff', URL: http://host/page#part }
  b:
    needs: a
    always: true
    if: stages.a.status in ['failed', 'skipped'] or 'fail' in stages.a.status # It isn't 'succeeded'
    run: &inspect docker inspect -f '{{.Id}} {{index .Config "item"}}' # Go's braces
    stdin: "{% raw %}{{ a if }}{% endraw %}{# {{ b | nothing }} #}"
  c:
    needs: b
    if: stages.a.status != 'failed'
    until: *inspect
    run: >-
      make
      all
"#;
    assert_eq!(parse(text).warnings, []);
}

#[test]
fn an_input_arrives_unchanged_or_is_refused() {
    let inputs =
        "{text: , guessed: {default: 1.29}, number: {type: number}, flag: {type: boolean}, list: {type: array}}";
    let pipeline = parse(&format!("inputs: {inputs}\nstages: {{a: {{run: x}}}}"));
    let earlier = json!({"text": "", "number": 1e30, "flag": true, "list": []});
    for (name, given, expected) in [
        ("text", json!("1.30"), Some(json!("1.30"))),
        ("text", json!(12), Some(json!("12"))),
        ("text", json!(1.3), None),
        ("guessed", json!("1.31\n"), Some(json!(1.31))),
        ("guessed", json!("1.30"), None),
        ("guessed", json!("1e3"), None),
        ("number", json!("2.50"), Some(json!(2.5))),
        ("number", json!("010"), None),
        ("number", json!("0x10"), None),
        ("number", json!("123456789012345678901234"), None),
        ("number", json!(1.2e23), None),
        ("flag", json!("No"), Some(json!(false))),
        ("flag", json!(""), None),
        ("list", json!(r#"["3.10", "a\":", {"k": 3.9}]"#), Some(json!(["3.10", "a\":", {"k": 3.9}]))),
        ("list", json!("[3.9, 3.10]"), None),
        ("list", json!(r#"[{"k": 1, "k": 2}]"#), None),
    ] {
        let given = json!({name: given});
        let resolved = pipeline.resolve_inputs_over(earlier.as_object().unwrap(), given.as_object().unwrap());
        assert_eq!(resolved.ok().map(|inputs| inputs[name].clone()), expected, "{given}");
    }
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
fn the_shell_and_an_input_in_the_model_are_part_of_a_stage() {
    let own = |top: &str, model: &str| {
        let text = format!(
            "{top}inputs: {{m: }}\nstages: {{a: {{run: x}}, b: {{agent: claude, prompt: x, model: '{{{{ inputs.m }}}}'}}}}"
        );
        parse(&text).fingerprints(json!({"m": model}).as_object().unwrap())
    };
    let is_same = |other: Vec<Fingerprint>| [0, 1].map(|stage| own("", "small")[stage] == other[stage]);
    assert_eq!(is_same(own("shell: bash\n", "small")), [false, true]);
    assert_eq!(is_same(own("", "large")), [true, false]);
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
fn a_method_of_an_output_is_not_taken_for_a_field() {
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
