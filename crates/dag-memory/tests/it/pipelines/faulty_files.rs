//! A faulty file is refused with its line, and nothing runs.

use mcp_core::on_both_back_ends;
use mcp_core::testing::TestStore;
use serde_json::json;

use super::{FILE, Workshop, assert_holds, stage};

on_both_back_ends!(a_faulty_or_huge_file_runs_nothing, a_file_from_windows_runs_the_same);

async fn a_faulty_or_huge_file_runs_nothing(store: TestStore) {
    let shop = Workshop::new(store);
    let first = "stages:\n  first: { run: touch ran }\n";
    let levels: String = (1..30).map(|n| format!("x-{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))).collect();
    let stages: String = (0..10_000).map(|n| format!("  s{n}: {{run: x}}\n")).collect();
    for (rest, line, suggestion) in [
        ("  b:\n    run: x\n    neds: [first]", 5, "Did you mean `needs`?"),
        ("  b: { run: x, needs: c }\n  c: { run: x, needs: b }", 3, "b -> c -> b"),
        ("  b:\n    run: cat\n    stdin: '{{ stages.first.output }}'", 5, "Add `first` to the `needs`"),
        ("  b:\n\trun: x", 4, "spaces"),
        ("  b:\n    run: x\n    if: !inputs.dry", 5, "write `not …`"),
        ("  b:\n    run: x\n    if:", 5, "`if` has no value"),
        (
            "  b:\n    run: x\n    needs: first\n    if: stages.first.status == 'success'",
            6,
            "Did you mean `succeeded`?",
        ),
        ("  b:\n    agent: claude\n    prompt: Fix issue #12", 5, "start of a comment"),
        ("  b:\n    run: x\n    lock: '{{ run.id }}'", 5, "never a template"),
        ("  b:\n    run: echo {{ run.id }}", 4, "never a template"),
        ("  b:\n    mcp: { command: [s], tool: t, arguments: { version: 1.30 } }", 4, "would be sent as 1.3"),
        (&format!("x-0: &a0 [x]\n{levels}"), 9, "aliases"),
        (&stages, 10_002, "limit is 10,000"),
        (&format!("  b: {{ run: x, for_each: [{}] }}", "1,".repeat(10_001)), 3, "limit is 10,000"),
    ] {
        shop.write(FILE, &format!("{first}{rest}"));
        let refused = shop.dag(&["run", FILE]);
        assert_eq!(refused.code, 2);
        [&format!("{FILE}:{line}: error: "), suggestion].iter().for_each(|part| assert_holds(&refused.stderr, part));
    }
    assert_eq!(shop.json(&["validate"], 2)["files"][0]["problems"][0]["line"], 3);
    assert_eq!(shop.call("pipeline_run", json!({"pipeline": "job"}))["error"]["code"], "invalid_pipeline");
    assert!(!shop.path("ran").exists());
    assert_eq!(shop.json(&["runs"], 0)["runs"], json!([]));

    let run = shop.run("stages:\n  fan: { run: touch ran, for_each: range(10001) }", 1);
    assert_holds(&stage(&run, "fan")["error"], "more than 10,000 items");
    assert!(!shop.path("ran").exists());
}

async fn a_file_from_windows_runs_the_same(store: TestStore) {
    let pipeline =
        "stages:\n  a:\n    run: |\n      if true; then\n        cat\n      fi\n    stdin: |\n      one\n      two\n";
    let run = Workshop::new(store).run(&format!("\u{feff}{}", pipeline.replace('\n', "\r\n")), 0);
    assert_eq!(stage(&run, "a")["output"], "one\ntwo");
}
