//! Names predicates in words, whether or not the vocabulary declares them.

use super::{DEFAULT_TOLERANCE, Definition, ValueType, Vocabulary};
use crate::domain::fact::Predicate;

impl Vocabulary {
    /// The definition of a stored fact's predicate. One that the vocabulary has since dropped counts as free text.
    pub(crate) fn definition_or_text(&self, predicate: &Predicate) -> Definition {
        self.definition(predicate).unwrap_or_else(|| Definition {
            label: predicate.topic().replace('_', " "),
            value_type: ValueType::Text,
            holds_many: true,
            tolerance: DEFAULT_TOLERANCE,
            is_flow: false,
            categories: Vec::new(),
        })
    }

    /// A predicate's name, with its family where the topic alone would be unclear: "objection (price)", "gross margin".
    pub(crate) fn full_label(&self, predicate: &Predicate) -> String {
        let Definition { label, holds_many, value_type, .. } = self.definition_or_text(predicate);
        let family = predicate.family().replace('_', " ");
        let is_topic = holds_many && value_type == ValueType::Text && !matches!(predicate.family(), "team" | "runway");
        match predicate.topic() {
            "other" if is_topic => family,
            _ if is_topic && !label.contains(&family) => format!("{family} ({label})"),
            _ => label,
        }
    }

    /// A predicate, or a family such as `objection:`, in words.
    pub(crate) fn target_label(&self, target: &str) -> String {
        let of_family = |_| target.trim_end_matches(':').replace('_', " ");
        target.parse().map_or_else(of_family, |predicate| self.full_label(&predicate))
    }
}
