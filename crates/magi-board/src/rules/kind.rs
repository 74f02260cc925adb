//! The kinds of message, with the wire values that existing clients use and the English word for each.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// What a message is for. It is written with its wire value, and read from that or from its English word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// `analisis`: findings.
    Analysis,
    /// `critica`: an objection to another message.
    Critique,
    /// `respuesta`: an answer to another message.
    Reply,
    /// `veredicto`: the author's own conclusion. It is not a vote.
    Verdict,
    /// `contexto`: background.
    Context,
    /// `consulta`: a question.
    Question,
    /// `arbitraje`: an arbiter's word, which closes a split decision.
    Arbitration,
    /// `posicion`: a vote. Only the engine writes it.
    Position,
    /// `resultado`: the end of a round or of a decision, or an absence. Only the engine writes it.
    Result,
}

const NAMES: [(Kind, &str, &str); 9] = [
    (Kind::Analysis, "analisis", "analysis"),
    (Kind::Critique, "critica", "critique"),
    (Kind::Reply, "respuesta", "reply"),
    (Kind::Verdict, "veredicto", "verdict"),
    (Kind::Context, "contexto", "context"),
    (Kind::Question, "consulta", "question"),
    (Kind::Arbitration, "arbitraje", "arbitration"),
    (Kind::Position, "posicion", "position"),
    (Kind::Result, "resultado", "result"),
];

impl Kind {
    /// The wire value.
    pub fn as_str(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// The English word, which is also what `Display` shows.
    pub fn english(self) -> &'static str {
        NAMES[self as usize].2
    }

    /// The kind with this wire value or English word, in any letter case.
    pub fn from_name(word: &str) -> Option<Self> {
        let is_named = |name: &str| name.eq_ignore_ascii_case(word.trim());
        NAMES.iter().find(|(_, wire, english)| is_named(wire) || is_named(english)).map(|(kind, ..)| *kind)
    }

    /// Whether only the engine writes this kind.
    pub fn is_reserved(self) -> bool {
        matches!(self, Self::Position | Self::Result)
    }

    pub(crate) fn postable() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|(kind, ..)| *kind).filter(|kind| !kind.is_reserved())
    }

    pub(crate) fn postable_schema(_: &mut SchemaGenerator) -> Schema {
        let words: Vec<_> = Self::postable().map(Self::as_str).chain(Self::postable().map(Self::english)).collect();
        json_schema!({"type": "string", "enum": words})
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.english())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?;
        Self::from_name(&word).ok_or_else(|| de::Error::custom(format!("{word:?} is not a kind of message")))
    }
}

impl JsonSchema for Kind {
    fn schema_name() -> Cow<'static, str> {
        "Kind".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": NAMES.map(|(_, wire, _)| wire)})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_word_is_read_and_the_wire_value_is_written() {
        for (kind, wire, english) in NAMES {
            assert_eq!(serde_json::from_value::<Kind>(wire.into()).unwrap(), kind);
            assert_eq!(serde_json::from_value::<Kind>(english.to_uppercase().into()).unwrap(), kind);
            assert_eq!(serde_json::to_value(kind).unwrap(), wire);
        }
    }
}
