//! Arguments are forgiven what models really send, and refused with the field and the remedy.

use mcp_core::{Checked, arguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Request {
    /// A name.
    #[schemars(length(min = 1, max = 5))]
    name: String,
    #[schemars(range(min = 1, max = 9))]
    count: Option<u32>,
    flag: Option<bool>,
    /// From `list_parts`.
    part_id: Option<uuid::Uuid>,
    colour: Option<Colour>,
    #[schemars(length(max = 2))]
    tags: Option<Vec<String>>,
    #[schemars(extend("x-max-bytes" = 4))]
    body: Option<String>,
    free: Option<serde_json::Map<String, Value>>,
    parts: Option<Vec<Checked<Part>>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Colour {
    Red,
    DarkBlue,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Part {
    size: i64,
}

fn parse(field: &str, value: Value) -> mcp_core::Result<Request> {
    let mut given = json!({ "name": "Ann" });
    given[field] = value;
    arguments::parse(given)
}

#[test]
fn what_models_really_send_is_understood() {
    let cases = [
        ("count", json!(null), json!(null)),
        ("count", json!(""), json!(null)),
        ("colour", json!("null"), json!(null)),
        ("count", json!("3"), json!(3)),
        ("count", json!(3.0), json!(3)),
        ("flag", json!("True"), json!(true)),
        ("colour", json!("DARK_BLUE"), json!("dark_blue")),
        ("tags", json!(r#"["a", "b"]"#), json!(["a", "b"])),
        ("free", json!(r#"{"a": 1}"#), json!({ "a": 1 })),
        ("name", json!("null"), json!("null")),
        ("name", json!("ééééé"), json!("ééééé")),
        ("wait_for_previous", json!(true), json!(null)),
    ];
    for (field, given, understood) in cases {
        assert_eq!(json!(parse(field, given.clone()).unwrap())[field], understood, "{field}: {given}");
    }
}

#[test]
fn a_refusal_names_the_field_and_the_remedy() {
    let deep = (0..40).fold(json!(1), |inner, _| json!({ "a": inner }));
    let cases = [
        ("name", json!(null), "invalid_argument", "is required"),
        ("name", json!(""), "invalid_argument", "is empty"),
        ("name", json!("Annabel"), "too_large", "the limit is 5"),
        ("count", json!(0), "invalid_argument", "from 1 to 9"),
        ("count", json!(1.5), "invalid_argument", "must be an integer"),
        ("flag", json!("perhaps"), "invalid_argument", "must be a boolean"),
        ("colour", json!("dark_blu"), "invalid_argument", "Did you mean dark_blue?"),
        ("part_id", json!("IBM"), "invalid_argument", "as a tool gave it. From `list_parts`."),
        ("color", json!("red"), "invalid_argument", "Did you mean colour?"),
        ("tags", json!(["a", "b", "c"]), "too_large", "has 3 items"),
        ("body", json!("ééé"), "too_large", "6 bytes"),
        ("free", deep, "too_large", "nested too deeply"),
    ];
    for (field, given, code, words) in cases {
        let refusal = parse(field, given).err().unwrap();
        assert_eq!(refusal.code(), code, "{refusal}");
        assert!(refusal.field().unwrap().starts_with(field), "{refusal:?}");
        assert!(refusal.to_string().contains(words), "{refusal} does not say {words:?}");
    }
}

#[test]
fn a_checked_element_fails_alone() {
    let parts = parse("parts", json!([{ "size": "1" }, { "size": "big" }, 7, { "size": 2 }])).unwrap().parts.unwrap();
    let outcomes: Vec<_> =
        parts.iter().map(|part| part.0.as_ref().map(|part| part.size).map_err(|it| it.field().unwrap())).collect();
    assert_eq!(outcomes, [Ok(1), Err("parts[1].size"), Err("parts[2]"), Ok(2)]);
}
