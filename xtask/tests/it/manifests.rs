//! Every tool's definition is whole, and is one that every MCP host accepts.

use mcp_core::testing::{TestStore, run};
use serde_json::Value;
use xtask::workspace::SERVERS;

use crate::binary;

const MAX_DESCRIPTION_CHARS: usize = 1000;
const STANDARD_FORMATS: [&str; 6] = ["date", "date-time", "duration", "email", "uri", "uuid"];

fn tools() -> Vec<Value> {
    let home = TestStore::sqlite();
    let listed = |server| run(home.command(binary(server)).arg("tools")).success().json()["tools"].take();
    SERVERS.into_iter().flat_map(|server| serde_json::from_value::<Vec<Value>>(listed(server)).unwrap()).collect()
}

/// Collects what `check` finds in all tools, so that one run shows every fault.
fn assert_no_faults(check: impl Fn(&Value, &mut dyn FnMut(String))) {
    let mut faults = Vec::new();
    for tool in tools() {
        check(&tool, &mut |fault| faults.push(format!("{}: {fault}", tool["name"])));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn walk(schema: &Value, path: &str, visit: &mut dyn FnMut(&Value, &str)) {
    visit(schema, path);
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        walk(field, &format!("{path}.{name}"), visit);
    }
    let branches = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let others = schema.get("additionalProperties").filter(|others| **others != false);
    for inner in branches.chain(schema.get("items")).chain(others) {
        walk(inner, &format!("{path}[]"), visit);
    }
}

#[test]
fn schemas_are_portable() {
    assert_no_faults(|tool, report| {
        for side in ["inputSchema", "outputSchema"] {
            if tool[side]["type"] != "object" {
                report(format!("{side} is not an object"));
            }
            walk(&tool[side], side, &mut |schema, path| {
                let has_any = |keys: &[&str]| keys.iter().any(|key| schema.get(key).is_some());
                let is_standard = |format: &Value| STANDARD_FORMATS.iter().any(|standard| format == standard);
                let is_union = has_any(&["anyOf", "oneOf", "allOf", "not"]);
                if !schema.is_object()
                    || !(schema["type"].is_string() || is_union)
                    || has_any(&["$ref", "$defs", "$schema"])
                    || !schema.get("format").is_none_or(is_standard)
                    || (side == "inputSchema" && is_union)
                {
                    report(format!("{path} is not portable: {schema}"));
                }
            });
        }
    });
}

#[test]
fn every_tool_and_parameter_is_described() {
    assert_no_faults(|tool, report| {
        let length = tool["description"].as_str().unwrap_or_default().chars().count();
        if !(1..MAX_DESCRIPTION_CHARS).contains(&length) {
            report(format!("its description has {length} characters"));
        }
        for hint in ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] {
            if !tool["annotations"][hint].is_boolean() {
                report(format!("it has no {hint}"));
            }
        }
        walk(&tool["inputSchema"], "", &mut |schema, path| {
            if !path.is_empty() && !path.ends_with("[]") && !schema["description"].is_string() {
                report(format!("{path} has no description"));
            }
        });
    });
}

#[test]
fn every_input_has_a_stated_limit() {
    assert_no_faults(|tool, report| {
        walk(&tool["inputSchema"], "", &mut |schema, path| {
            let limits: &[&str] = match schema["type"].as_str() {
                Some("string") => &["maxLength", "enum", "format"],
                Some("array") => &["maxItems"],
                _ => return,
            };
            if limits.iter().all(|limit| schema.get(limit).is_none()) {
                report(format!("{path} has no limit"));
            }
        });
    });
}

#[test]
fn writes_take_a_key_final_ones_a_dry_run_and_lists_are_paged() {
    assert_no_faults(|tool, report| {
        let has = |side: &str, name: &str| tool[side]["properties"].get(name).is_some();
        let mut wanted = Vec::new();
        if tool["annotations"]["readOnlyHint"] == false {
            wanted.extend([("inputSchema", "idempotency_key"), ("outputSchema", "replayed")]);
        }
        if tool["annotations"]["destructiveHint"] == true {
            wanted.push(("inputSchema", "dry_run"));
        }
        if has("inputSchema", "cursor") {
            wanted.push(("inputSchema", "limit"));
            wanted.extend(["total_count", "has_more", "next_cursor"].map(|name| ("outputSchema", name)));
        }
        for (side, name) in wanted.into_iter().filter(|(side, name)| !has(side, name)) {
            report(format!("{side} has no {name}"));
        }
    });
}
