//! YAML as a tree with line numbers and each scalar's own spelling. Its size is limited, with aliases written out.
//!
//! This is built on the parser's events and not on serde, which would stop at a file's first error.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use saphyr_parser::{Event, Parser, ScalarStyle, ScanError};
use serde_json::{Number, Value};

use super::traps::{Cursor, Trap, comment_at, is_odd_anchor, trap_of_escape, trap_of_tag};
use crate::pipeline::{Problem, json};

const MAX_DEPTH: usize = 64;
/// The most bytes in a document with its aliases written out: its text, plus [`BYTES_PER_NODE`] a value.
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const BYTES_PER_NODE: usize = 16;

#[derive(Clone)]
pub(in crate::pipeline) struct Node {
    pub(in crate::pipeline) line: usize,
    pub(in crate::pipeline) last_line: usize,
    content: Rc<Content>,
    trap: Option<Rc<Trap>>,
    /// The comment that follows a value without quotes on its line, from the `#` on.
    comment: Option<Rc<str>>,
    expanded_bytes: usize,
    depth: usize,
}

#[derive(Clone)]
pub(in crate::pipeline) struct Entry {
    pub(in crate::pipeline) key: String,
    pub(in crate::pipeline) line: usize,
    pub(in crate::pipeline) value: Node,
    /// Whether it takes the place of an entry that `<<` would have brought in.
    pub(super) overrides_merge: bool,
}

enum Content {
    Scalar { text: String, plain: bool, has_colon_after: bool, has_unused_anchor: Cell<bool> },
    List(Vec<Node>),
    Map(Vec<Entry>),
}

/// A list or map whose end has not been read yet.
struct OpenCollection {
    line: usize,
    anchor: usize,
    trap: Option<Trap>,
    is_map: bool,
    children: Vec<Node>,
}

/// Reads the one document in `text`; `None` if there is none.
pub(in crate::pipeline) fn parse(text: &str) -> Result<Option<Node>, Problem> {
    let mut anchors: HashMap<usize, Node> = HashMap::new();
    let mut open: Vec<OpenCollection> = Vec::new();
    let mut root = None;
    let mut total_bytes = 0;
    let mut cursor = Cursor { rest: text, line: 1, column: 0 };
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| syntax_problem(&error, text))?;
        let (line, last_line) = (span.start.line(), span.end.line());
        let (node, anchor) = match event {
            Event::SequenceStart(anchor, ref tag) | Event::MappingStart(anchor, ref tag) => {
                let is_map = matches!(event, Event::MappingStart(..));
                open.push(OpenCollection {
                    line,
                    anchor,
                    trap: tag.as_deref().and_then(trap_of_tag),
                    is_map,
                    children: Vec::new(),
                });
                total_bytes += BYTES_PER_NODE;
                check_size(line, total_bytes, open.len())?;
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(ended) = open.pop() else { continue };
                let anchor = ended.anchor;
                (ended.close(last_line)?, anchor)
            }
            Event::Scalar(text, style, anchor, tag) => {
                let expanded_bytes = BYTES_PER_NODE + text.len();
                total_bytes += expanded_bytes;
                let trap = tag.as_deref().and_then(trap_of_tag).or_else(|| trap_of_escape(&text, style)).map(Rc::new);
                let plain = style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str");
                let has_odd_anchor = anchor != 0 && is_odd_anchor(cursor.after(span.start));
                // An omitted value has the position of the next token, so what follows that says nothing about it.
                let after = if text.is_empty() { "" } else { cursor.after(span.end) };
                let comment =
                    comment_at(after.strip_prefix(':').unwrap_or(after)).filter(|_| plain || after.starts_with(':'));
                let has_unused_anchor =
                    Cell::new(anchor != 0 && plain && (text.is_empty() || text.contains(' ') || has_odd_anchor));
                let (text, has_colon_after) = (text.into_owned(), after.starts_with(':'));
                let content = Rc::new(Content::Scalar { text, plain, has_colon_after, has_unused_anchor });
                (Node { line, last_line, content, trap, comment, expanded_bytes, depth: 0 }, anchor)
            }
            Event::Alias(anchor) => {
                let node = anchors.get(&anchor).cloned().ok_or_else(|| {
                    Problem::error(line, "This alias is inside the value that it names.", "Write the value out.")
                })?;
                if let Content::Scalar { has_unused_anchor, .. } = &*node.content {
                    has_unused_anchor.set(false);
                }
                total_bytes += node.expanded_bytes;
                (node, 0)
            }
            _ => continue,
        };
        check_size(line, total_bytes, open.len() + node.depth)?;
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if node.is_null() => {}
            None if root.is_none() => root = Some(node),
            None => {
                let message = "The file holds more than one YAML document.";
                return Err(Problem::error(node.line, message, "Put each pipeline in a file of its own."));
            }
        }
    }
    Ok(root)
}

impl Node {
    /// A scalar as it was written, so that `run: true` and `VERSION: 1.10` stay what they look like.
    pub(in crate::pipeline) fn text(&self) -> Option<&str> {
        match &*self.content {
            Content::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    pub(in crate::pipeline) fn list(&self) -> Option<&[Node]> {
        match &*self.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

    pub(in crate::pipeline) fn entries(&self) -> Option<&[Entry]> {
        match &*self.content {
            Content::Map(entries) => Some(entries),
            _ => None,
        }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(&*self.content, Content::Scalar { text, plain: true, .. } if matches!(&**text, "" | "~" | "null" | "Null" | "NULL"))
    }

    /// Whether nothing stands there at all, not even `null`.
    pub(super) fn is_omitted(&self) -> bool {
        matches!(&*self.content, Content::Scalar { text, plain: true, .. } if text.is_empty())
    }

    /// Whether its lines are joined by spaces though it has neither quotes nor `>`.
    pub(super) fn is_implicitly_folded(&self) -> bool {
        matches!(&*self.content, Content::Scalar { plain: true, .. }) && !self.is_null() && self.last_line > self.line
    }

    pub(super) fn trap(&self) -> Option<&Trap> {
        match &*self.content {
            Content::Scalar { has_unused_anchor, .. } if has_unused_anchor.get() => Some(&Trap::UnusedAnchor),
            _ => self.trap.as_deref(),
        }
    }

    pub(super) fn comment(&self) -> Option<&str> {
        self.comment.as_deref()
    }

    /// The number that it is, if that prints differently from how it was written.
    pub(super) fn respelt_number(&self) -> Option<Number> {
        match &*self.content {
            Content::Scalar { text, plain: true, .. } => json::respelt(text),
            _ => None,
        }
    }

    pub(in crate::pipeline) fn to_json(&self) -> Value {
        match &*self.content {
            _ if self.is_null() => Value::Null,
            Content::Scalar { text, plain: false, .. } => text.as_str().into(),
            Content::Scalar { text, plain: true, .. } => match text.as_str() {
                "true" | "True" | "TRUE" => true.into(),
                "false" | "False" | "FALSE" => false.into(),
                other => other.parse().map_or_else(|_| other.into(), Value::Number),
            },
            Content::List(items) => items.iter().map(Node::to_json).collect(),
            Content::Map(entries) => entries.iter().map(|entry| (entry.key.clone(), entry.value.to_json())).collect(),
        }
    }

    /// Like [`Self::to_json`], but a number that would not read back as it was written, such as the version `3.10`, stays text.
    pub(super) fn to_json_as_written(&self) -> Value {
        match &*self.content {
            Content::List(items) => items.iter().map(Node::to_json_as_written).collect(),
            Content::Map(entries) => {
                entries.iter().map(|entry| (entry.key.clone(), entry.value.to_json_as_written())).collect()
            }
            _ if self.respelt_number().is_some() => self.text().into(),
            _ => self.to_json(),
        }
    }

    /// The value with its keys sorted and its scalars as written: the same for any layout of the same content.
    pub(in crate::pipeline) fn canonical(&self) -> Value {
        match &*self.content {
            Content::Scalar { .. } => self.text().into(),
            Content::List(items) => items.iter().map(Node::canonical).collect(),
            Content::Map(entries) => {
                let mut sorted: Vec<&Entry> = entries.iter().collect();
                sorted.sort_by_key(|entry| &entry.key);
                sorted.into_iter().map(|entry| (entry.key.clone(), entry.value.canonical())).collect()
            }
        }
    }
}

impl OpenCollection {
    fn close(self, last_line: usize) -> Result<Node, Problem> {
        let expanded_bytes = BYTES_PER_NODE + self.children.iter().map(|child| child.expanded_bytes).sum::<usize>();
        let depth = 1 + self.children.iter().map(|child| child.depth).max().unwrap_or(0);
        let mut trap = self.trap.map(Rc::new);
        let content =
            if self.is_map { Content::Map(entries(&self.children, &mut trap)?) } else { Content::List(self.children) };
        Ok(Node { line: self.line, last_line, content: Rc::new(content), trap, comment: None, expanded_bytes, depth })
    }
}

/// Pairs keys with values, and fills in what `<<` merges. A trap in a key or a merged map becomes the map's own.
fn entries(children: &[Node], trap: &mut Option<Rc<Trap>>) -> Result<Vec<Entry>, Problem> {
    let mut entries = Vec::with_capacity(children.len() / 2);
    let mut seen = HashSet::new();
    let (mut merged, mut has_merged) = (Vec::new(), false);
    let mut note = |found: Option<Rc<Trap>>| *trap = trap.take().or(found);
    for [key, value] in children.as_chunks().0 {
        let Content::Scalar { text, plain, has_colon_after, .. } = &*key.content else {
            let suggestion = "If this is a template, put it in quotes: \"{{ … }}\".";
            return Err(Problem::error(key.line, "YAML reads `{{` without quotes as a map inside a map.", suggestion));
        };
        note(key.trap.clone());
        if text == "<<" && *plain {
            note(std::mem::replace(&mut has_merged, true).then(|| Rc::new(Trap::SecondMerge)));
            for source in value.list().unwrap_or(std::slice::from_ref(value)) {
                let wrong = || Problem::error(key.line, "`<<` merges only maps.", "Give it an alias of a map.");
                merged.extend(source.entries().ok_or_else(wrong)?);
                note(source.trap.clone());
            }
        } else if seen.insert(text.as_str()) {
            let mut value = value.clone();
            if value.is_omitted() {
                let without_colon = (!has_colon_after).then(|| Rc::new(Trap::KeyWithoutColon(text.clone())));
                (value.line, value.comment, value.trap) = (key.line, key.comment.clone(), value.trap.or(without_colon));
            }
            entries.push(Entry { key: text.clone(), line: key.line, value, overrides_merge: false });
        } else {
            return Err(Problem::error(key.line, format!("`{text}` is given twice."), "Rename or remove one of them."));
        }
    }
    let merged_keys: HashSet<&str> = merged.iter().map(|entry| entry.key.as_str()).collect();
    entries.iter_mut().for_each(|entry| entry.overrides_merge = merged_keys.contains(entry.key.as_str()));
    entries.extend(merged.into_iter().filter(|entry| seen.insert(&entry.key)).cloned());
    Ok(entries)
}

fn check_size(line: usize, expanded_bytes: usize, depth: usize) -> Result<(), Problem> {
    if expanded_bytes > MAX_EXPANDED_BYTES {
        let message = "The file is too large once its aliases are written out (over 16 MiB).";
        return Err(Problem::error(line, message, "Use fewer aliases of aliases, or split the pipeline."));
    }
    if depth > MAX_DEPTH {
        return Err(Problem::error(line, format!("Values are nested more than {MAX_DEPTH} deep."), "Flatten them."));
    }
    Ok(())
}

fn syntax_problem(error: &ScanError, text: &str) -> Problem {
    let line = error.marker().line().clamp(1, text.lines().count().max(1));
    let written = text.lines().nth(line - 1).unwrap_or_default();
    let suggestion = if written.trim_start_matches(' ').starts_with('\t') {
        "Indent with spaces, not tabs."
    } else if written.starts_with("```") {
        "Remove the Markdown fence around the pipeline."
    } else if text.lines().take(line).skip(line.saturating_sub(2)).any(|near| near.contains('\u{a0}')) {
        "This line or the one above has a no-break space, as text from a web page does. Type a plain one."
    } else if written.contains(": !") {
        "YAML reads a value that begins with `!` as a tag. In a condition, write `not …`; put anything else in quotes."
    } else if written.contains("{{") {
        "Put a value that holds a template in quotes: \"{{ … }}\"."
    } else {
        "Check the indentation, brackets and quotes here and just above; put a value that holds `: ` in quotes."
    };
    Problem::error(line, format!("This is not valid YAML: {}.", error.info()), suggestion)
}
