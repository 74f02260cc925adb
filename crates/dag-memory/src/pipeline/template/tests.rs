//! What templates and conditions give.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Expression, Template};
use crate::pipeline::{MAX_OUTPUT_BYTES, template};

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
}

#[test]
fn text_in_a_condition_is_read_as_it_is_meant_or_refused() {
    let is_true = |code: &str, value: Value| {
        let scope = template::scope(&json!({"v": value, "o": {"v": value, "in": value}}));
        let in_tag = Template(format!("{{%- if {code} -%}} true {{%- else -%}} false {{%- endif %}}")).render(&scope);
        let direct = Expression::new(code).is_true(&scope);
        assert_eq!(in_tag.ok(), direct.clone().ok().map(|truth| truth.to_string()), "{code}");
        direct
    };
    let positive = [
        "v",
        "o.in",
        "(o['v'])",
        "not not v",
        "v and true",
        "false or v | trim",
        "(v or false) and (1 or v)",
        "(true if v else false)",
        "(v if true else 0)",
        "v | bool",
        "v == true",
        "false != v",
        "v is true",
        "v is not false",
        "v in [true]",
        "[v] | select | list | length == 1",
        "[o] | rejectattr('v') | list | length < 1",
        "[o] | selectattr('v', 'eq', true) | list | length",
        "{'k': [1 if v else 0]}.k[0]",
    ];
    for code in positive {
        for text in ["false", "false\n", "False", " NO ", "No.", "0", "0.0", "off", "", "\n", "null", "\"false\""] {
            assert_eq!(is_true(code, text.into()), Ok(false), "{code} on {text:?}");
        }
        for text in ["true", "TRUE\r\n", "yes", "**Yes**", "1", "12", "on"] {
            assert_eq!(is_true(code, text.into()), Ok(true), "{code} on {text:?}");
        }
        for text in ["maybe", "No, the tests fail", "false\nfalse", "nan"] {
            assert!(is_true(code, text.into()).unwrap_err().contains("neither true nor false"), "{code} on {text:?}");
        }
    }
    for (code, value, expected) in [
        ("v > 3", json!("10\n"), Some(true)),
        ("v > 30", json!("4"), Some(false)),
        ("0 < v <= 80.5", json!("80.50"), Some(true)),
        ("v > '9'", json!("10"), Some(true)),
        ("v * 100 > 60", json!("0.50"), Some(false)),
        ("v == 0", json!("0"), Some(true)),
        ("v not in [1, 2]", json!("2"), Some(false)),
        ("v == 3", json!("latest"), Some(false)),
        ("v != 'false'", json!(false), Some(false)),
        ("v >= 'v1.9.0'", json!("v1.10.0"), Some(true)),
        ("v < '2026-10-01'", json!("2026-09-30"), Some(true)),
        ("v | max == 10", json!(["9", "10"]), Some(true)),
        ("'a == b' in v", json!("if a == b"), Some(true)),
        ("v is not empty", json!("false"), Some(true)),
        ("v is empty", json!(null), Some(true)),
        ("v", json!(["a.rs"]), Some(true)),
        ("v is not empty and v != 'x'", json!("x".repeat(MAX_OUTPUT_BYTES)), Some(true)),
        ("v > 3", json!("many"), None),
        ("v < 3", json!(null), None),
        ("v > 0", json!([]), None),
        ("v > '1.9'", json!("1.10"), None),
        ("v", json!({"approved": false}), None),
        ("v", json!(["true", "false"]), None),
        ("o.gone == 1", json!(1), None),
    ] {
        assert_eq!(is_true(code, value).ok(), expected, "{code}");
    }
}

#[test]
fn text_that_is_printed_if_there_is_any_needs_no_test() {
    let scope = template::scope(
        &json!({"note": "Take care", "ruling": "no", "none_": "", "stages": {"a": {"error": "It broke"}}}),
    );
    for (text, expected) in [
        ("{{ ruling or 'split' }} {{ none_ or note }}", Some("no Take care")),
        ("{% if note %}Note: {{ note | upper }}{% endif %}", Some("Note: TAKE CARE")),
        ("{% if not note %}-{% elif ruling %}?{% else %}{{ note }}{% endif %}", Some("Take care")),
        ("{{ note if note else '-' }}{{ none_ and '--tag ' ~ none_ }}", Some("Take care")),
        ("{% for line in [note, ''] if line %}[{{ line }}]{% endfor %}", Some("[Take care]")),
        ("{{ 'failed' if stages.a.error }}", Some("failed")),
        ("{{ ruling or 1 == 2 }} {{ '}}' if ruling else '%}' }} {{ 'ab' * 2 }}", Some("false %} abab")),
        ("{% set go = not ruling %}{{ go }}", Some("true")),
        ("{% if note %}--force{% endif %} {{ note }}", None),
        ("{{ note and '--force' }}", None),
    ] {
        assert_eq!(Template(text.to_owned()).render(&scope).ok().as_deref(), expected, "{text}");
    }
}

/// Logic over numbers, with and without brackets.
fn expression() -> impl Strategy<Value = String> {
    let term = "(n|z|0|1|-n|n ?\\* ?3|\\[n,z\\]\\[1\\]|\\(n\\)|z ?\\| ?abs)";
    let leaf = format!("{term}(( ?(==|!=|<|>=) ?{term}){{1,2}}| (not )?in \\[0, n\\]| is (not )?eq\\(2\\))?");
    proptest::string::string_regex(&leaf).unwrap().prop_recursive(4, 24, 3, |inner| {
        (0..6, inner.clone(), inner.clone(), inner).prop_map(|(form, a, b, c)| match form {
            0 => format!("not {a}"),
            1 => format!("({a})"),
            2 => format!("{a} and {b}"),
            3 => format!("{a} or\n{b}"),
            4 => format!("[{a}, {b}] | last"),
            _ => format!("({a}) if ({b}) else {c}"),
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn rewriting_changes_no_result_where_there_is_no_text(code in expression()) {
        let scope = template::scope(&json!({"n": 2, "z": 0}));
        let engine = minijinja::Environment::new();
        let expected = engine.compile_expression(&code).unwrap().eval(scope.clone()).unwrap().is_true();
        prop_assert_eq!(Expression::new(&code).is_true(&scope), Ok(expected));
    }
}
