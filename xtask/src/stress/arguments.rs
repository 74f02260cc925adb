//! Makes arguments from a tool's schema: ones that fit it, and ones that are off in one place.

use std::collections::BTreeMap;

use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Map, Value, json};

use super::awkward_text;
use crate::servers::Tool;

/// Text that some argument gives a meaning to.
#[rustfmt::skip]
const TELLING: &[&str] = &[
    "", " ", "null", "0", "-1", "d1", "d0", "d99999999999999999999", "%", "_", "*", ":", "metric:", "metric:*", "runway",
    "2026-02-30", "0000-01-01", "9999-12-31", "+262142-12-31", "2026-Q5", "2026-03", "2026-03-02T10:00:00+23:59",
    "What was revenue last year?", "Revenue was $99999999999999999999999999 billion in Q4 9999.", "| a |\n|-|\n| 1e999 |",
    "00000000-0000-0000-0000-000000000000", "{{ 1 / 0 }}", "{}", "[[]]", "e30", "AND OR NOT (", "a.b/c\\d",
];

const INTEGERS: [i64; 9] = [0, 1, 2, 3, -1, 1 << 31, 1 << 32, i64::MAX, i64::MIN];
const REALS: [f64; 7] = [0.0, -0.0, 0.5, 5e-324, 1e19, f64::MAX, f64::MIN];
const KEPT_OF_EACH_FIELD: usize = 30;

pub(super) struct Generator {
    random: StdRng,
    /// Values that calls and replies have held, by field, so that ids and cursors are often real ones.
    seen: BTreeMap<String, Vec<Value>>,
}

impl Generator {
    pub(super) fn new(random: StdRng) -> Self {
        Self { random, seen: BTreeMap::new() }
    }

    pub(super) fn arguments(&mut self, tool: &Tool) -> Value {
        let mut arguments = self.object(tool.schema(), &tool.example);
        if self.random.random_ratio(1, 4) {
            self.spoil_a_part(&mut arguments);
        }
        // A wait that is asked for would look like a hang.
        for wait in ["timeout_secs", "wait_secs"].into_iter().filter(|it| tool.schema()["properties"][it].is_object()) {
            arguments[wait] = json!(self.pick(&[0, 0, 0, -1]));
        }
        arguments
    }

    pub(super) fn learn(&mut self, field: &str, value: &Value) {
        match value {
            Value::Array(elements) => elements.iter().for_each(|element| self.learn(field, element)),
            Value::Object(entries) => {
                for (key, entry) in entries {
                    // The `id` in a list of `facts` is a `fact_id`.
                    let field = if key == "id" { &format!("{}_id", field.trim_end_matches('s')) } else { key };
                    self.learn(field.trim_start_matches("next_"), entry);
                }
            }
            Value::Null => {}
            _ => {
                let seen = self.seen.entry(field.into()).or_default();
                if !seen.contains(value) {
                    seen.insert(0, value.clone());
                    seen.truncate(KEPT_OF_EACH_FIELD);
                }
            }
        }
    }

    fn value(&mut self, field: &str, schema: &Value, example: &Value) -> Value {
        let is_plain = !matches!(schema["type"].as_str(), Some("object" | "array"));
        match self.random.random_range(0..4) {
            0 if is_plain && !example.is_null() => return example.clone(),
            0..=2 if is_plain && let Some(seen) = self.recall(field) => return seen,
            _ => {}
        }
        if let Some(choices) = schema["enum"].as_array() {
            return self.pick(choices);
        }
        match schema["type"].as_str() {
            Some("object") if schema["properties"].is_object() => self.object(schema, example),
            Some("object") => {
                json!({ self.pick(&["note", "account", "author", "participants", "\0"]): self.anything() })
            }
            Some("array") => {
                let count = schema["minItems"].as_u64().unwrap_or(0) + self.random.random_range(0..3);
                (0..count).map(|_| self.value(field, &schema["items"], &example[0])).collect()
            }
            Some("string") => self.text(schema["maxLength"].as_u64().unwrap_or(1000) as usize).into(),
            Some("boolean") => self.random.random_ratio(1, 4).into(),
            Some("integer" | "number") if !schema["maximum"].is_null() => {
                schema[self.pick(&["minimum", "maximum"])].clone()
            }
            Some("integer") => self.pick(&INTEGERS).into(),
            Some("number") => self.pick(&REALS).into(),
            _ => self.anything(),
        }
    }

    fn object(&mut self, schema: &Value, example: &Value) -> Value {
        let mut object = Map::new();
        for (field, inner) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = schema["required"].as_array().is_some_and(|all| all.contains(&field.as_str().into()));
            if is_required || self.random.random_ratio(if example[field].is_null() { 1 } else { 4 }, 5) {
                object.insert(field.clone(), self.value(field, inner, &example[field]));
            }
        }
        object.into()
    }

    /// [`Self::learn`] makes a singular by dropping the `s`, hence `entitie_id` and `memorie_id`.
    fn recall(&mut self, field: &str) -> Option<Value> {
        let source = match field {
            "keep_id" | "merge_id" => "entitie_id",
            "keep" => "fact_id",
            "id" | "supersedes" => self.pick(&["memorie_id", "message_id"]),
            "seats" | "created_by" => "author",
            "stage" => self.pick(&["stage", "name"]),
            other => other,
        };
        self.seen.get(source)?.choose(&mut self.random).cloned()
    }

    /// Now and then as long as it may be, and hard to compress, which is what an index minds.
    fn text(&mut self, most_chars: usize) -> String {
        match self.random.random_range(0..8) {
            0 => (0..most_chars.min(4000)).map(|_| self.random.random_range('\u{20000}'..'\u{2A6DF}')).collect(),
            1 => self.pick(&awkward_text::ALL).chars().cycle().take(most_chars.min(20_000)).collect(),
            2..5 => self.pick(&awkward_text::ALL).into(),
            _ => self.pick(TELLING).into(),
        }
    }

    fn anything(&mut self) -> Value {
        match self.random.random_range(0..8) {
            0 => Value::Null,
            1 => self.pick(&INTEGERS).into(),
            2 => self.pick(&REALS).into(),
            3 => self.pick(&[json!(true), json!(u64::MAX), json!({ "$fault": 1 }), json!([]), json!({})]),
            4 => json!([self.anything(), self.anything()]),
            5 => json!({ self.text(50): self.anything() }),
            _ => self.text(3000).into(),
        }
    }

    fn spoil_a_part(&mut self, value: &mut Value) {
        let part = match value {
            Value::Object(entries) if entries.is_empty() || self.random.random_ratio(1, 6) => {
                return drop(entries.insert(self.text(200), self.anything()));
            }
            Value::Object(entries) => {
                let index = self.random.random_range(0..entries.len());
                entries.values_mut().nth(index)
            }
            Value::Array(elements) => elements.last_mut(),
            _ => None,
        };
        match (part, self.random.random_range(0..4)) {
            (Some(part), 0 | 1) if part.is_object() || part.is_array() => self.spoil_a_part(part),
            (Some(Value::String(text)), 0) => drop(text.pop()),
            (Some(part), 1) => *part = part.to_string().into(),
            (Some(part), _) => *part = self.anything(),
            (None, _) => *value = self.anything(),
        }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())].clone()
    }
}
