//! What a seat says in a vote, and the one form in which a head may say it.

#[cfg(any(feature = "relay", test))]
use serde_json::Value;

use super::position::Position;

/// The most that a message or a vote's reasoning may hold, in bytes.
pub(crate) const MAX_BODY_BYTES: usize = 128 * 1024;
pub(crate) const MAX_CONDITIONS: usize = 20;
pub(crate) const MAX_CONDITION_CHARS: usize = 1000;

/// A position with its reasoning, known to be complete.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Answer {
    pub(crate) position: Position,
    pub(crate) reasoning: String,
    pub(crate) conditions: Vec<String>,
}

/// Why something is not a vote.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NotAVote {
    #[cfg(any(feature = "relay", test))]
    #[error("`position` must be exactly one of yes, no, conditional and info")]
    Position,
    #[error("the reasoning is missing or empty")]
    NoReasoning,
    #[error("the reasoning is longer than {MAX_BODY_BYTES} bytes")]
    LongReasoning,
    #[error("a conditional position needs at least one condition")]
    NoConditions,
    #[error("`conditions` must be at most {MAX_CONDITIONS} strings of at most {MAX_CONDITION_CHARS} characters")]
    Conditions,
}

impl Answer {
    pub(crate) fn new(position: Position, reasoning: &str, conditions: &[impl AsRef<str>]) -> Result<Self, NotAVote> {
        // One line each, so that the journal's list of conditions reads back without doubt.
        let conditions: Vec<String> = conditions
            .iter()
            .map(|condition| on_one_line(condition.as_ref()))
            .filter(|condition| !condition.is_empty())
            .collect();
        if reasoning.trim().is_empty() {
            return Err(NotAVote::NoReasoning);
        }
        if reasoning.len() > MAX_BODY_BYTES {
            return Err(NotAVote::LongReasoning);
        }
        if position == Position::Conditional && conditions.is_empty() {
            return Err(NotAVote::NoConditions);
        }
        if conditions.len() > MAX_CONDITIONS || conditions.iter().any(|it| it.chars().count() > MAX_CONDITION_CHARS) {
            return Err(NotAVote::Conditions);
        }
        Ok(Self { position, reasoning: reasoning.to_owned(), conditions })
    }

    /// Reads a head's reply. Nothing is guessed: a position is never looked for in prose.
    #[cfg(any(feature = "relay", test))]
    pub(crate) fn from_reply(reply: &Value) -> Result<Self, NotAVote> {
        let position =
            reply["position"].as_str().and_then(|word| word.trim().parse().ok()).ok_or(NotAVote::Position)?;
        let conditions: Option<Vec<&str>> = match &reply["conditions"] {
            Value::Null => Some(Vec::new()),
            Value::Array(conditions) => conditions.iter().map(Value::as_str).collect(),
            _ => None,
        };
        Self::new(position, reply["reasoning"].as_str().unwrap_or_default(), &conditions.ok_or(NotAVote::Conditions)?)
    }

    /// The form of a reply. Reasoning comes first, so that a model reasons before it commits.
    #[cfg(feature = "relay")]
    pub(crate) fn reply_schema() -> Value {
        serde_json::json!({
            "type": "object",
            "properties": {
                "reasoning": {"type": "string"},
                "position": {"type": "string", "enum": <Position as strum::VariantArray>::VARIANTS},
                "conditions": {"type": "array", "items": {"type": "string"}},
            },
            "required": ["reasoning", "position"],
            "additionalProperties": false,
        })
    }
}

fn on_one_line(text: &str) -> String {
    let lines = text.split(['\n', '\r', '\u{B}', '\u{C}', '\u{85}', '\u{2028}', '\u{2029}']);
    Vec::from_iter(lines.map(str::trim).filter(|line| !line.is_empty())).join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(reply: Value, expected: Result<(Position, &[&str]), NotAVote>) {
        let expected = expected.map(|(position, conditions)| (position, conditions.join("|")));
        assert_eq!(Answer::from_reply(&reply).map(|answer| (answer.position, answer.conditions.join("|"))), expected);
    }

    #[test]
    fn a_whole_reply_is_a_vote() {
        check(json!({"position": "no", "reasoning": "r", "conditions": []}), Ok((Position::No, &[])));
        check(json!({"position": " YES ", "reasoning": "r", "confidence": 1}), Ok((Position::Yes, &[])));
        check(
            json!({"position": "conditional", "reasoning": "r", "conditions": [" add\r\n a test of `a  b` ", ""]}),
            Ok((Position::Conditional, &["add a test of `a  b`"])),
        );
    }

    #[test]
    fn a_position_is_never_guessed() {
        for position in [json!("yes, but"), json!("not no"), json!(""), json!(true), json!(["yes"]), Value::Null] {
            check(json!({"position": position, "reasoning": "yes, clearly yes"}), Err(NotAVote::Position));
        }
        check(json!("yes"), Err(NotAVote::Position));
    }

    #[test]
    fn an_incomplete_or_oversized_reply_is_no_vote() {
        check(json!({"position": "yes"}), Err(NotAVote::NoReasoning));
        check(json!({"position": "yes", "reasoning": " \n"}), Err(NotAVote::NoReasoning));
        check(json!({"position": "yes", "reasoning": "x".repeat(MAX_BODY_BYTES + 1)}), Err(NotAVote::LongReasoning));
        check(json!({"position": "conditional", "reasoning": "r", "conditions": [" "]}), Err(NotAVote::NoConditions));
        check(json!({"position": "yes", "reasoning": "r", "conditions": [1]}), Err(NotAVote::Conditions));
        check(json!({"position": "yes", "reasoning": "r", "conditions": vec!["c"; 21]}), Err(NotAVote::Conditions));
    }
}
