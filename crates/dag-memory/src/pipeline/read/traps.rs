//! Notices, while YAML is parsed, what its author is unlikely to have meant.

use std::rc::Rc;

use saphyr_parser::{Marker, ScalarStyle, Tag};

/// Valid YAML that does not mean what it seems to.
pub(super) enum Trap {
    /// `if: !inputs.dry` is an empty value with a tag.
    Tag(String),
    /// `prompt: &mut is wrong here` loses its first word.
    UnusedAnchor,
    SecondMerge,
    /// `{ text: Hello, world }` has the key `world`.
    KeyWithoutColon(String),
    /// `"\bword"` begins with a backspace.
    Escape(char),
}

/// Moves forward through the source, to see what the parser skips.
pub(super) struct Cursor<'a> {
    pub(super) rest: &'a str,
    pub(super) line: usize,
    pub(super) column: usize,
}

impl<'a> Cursor<'a> {
    /// What follows `marker`, from the first character that is not a space.
    pub(super) fn after(&mut self, marker: Marker) -> &'a str {
        while (self.line, self.column) < (marker.line(), marker.col()) {
            let mut chars = self.rest.chars();
            match chars.next() {
                Some('\n' | '\r') => (self.line, self.column) = (self.line + 1, 0),
                Some(_) => self.column += 1,
                None => break,
            }
            self.rest = chars.as_str();
        }
        self.rest.trim_start_matches([' ', '\t'])
    }
}

/// Whether `rest` begins with something like `&>log`, which nobody would choose as an anchor's name.
pub(super) fn is_odd_anchor(rest: &str) -> bool {
    let name = rest.strip_prefix('&').and_then(|rest| rest.split_whitespace().next()).unwrap_or_default();
    name.contains(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
}

pub(super) fn comment_at(rest: &str) -> Option<Rc<str>> {
    Some(rest.trim_start_matches([' ', '\t'])).filter(|rest| rest.starts_with('#'))?.lines().next().map(Rc::from)
}

pub(super) fn trap_of_tag(tag: &Tag) -> Option<Trap> {
    let is_plain_type = ["str", "int", "float", "bool", "null", "seq", "map", "merge"].contains(&tag.suffix.as_str());
    match tag.is_yaml_core_schema() {
        true if is_plain_type => None,
        true => Some(Trap::Tag(format!("!!{}", tag.suffix))),
        false => Some(Trap::Tag(format!("{}{}", tag.handle, tag.suffix))),
    }
}

/// The escapes that nobody means, but that regular expressions and Windows paths are full of.
pub(super) fn trap_of_escape(text: &str, style: ScalarStyle) -> Option<Trap> {
    let escapes = [('\u{7}', 'a'), ('\u{8}', 'b'), ('\u{b}', 'v'), ('\u{c}', 'f'), ('\u{2029}', 'P')];
    let found = escapes.iter().find(|(control, _)| style == ScalarStyle::DoubleQuoted && text.contains(*control));
    found.map(|(_, letter)| Trap::Escape(*letter))
}
