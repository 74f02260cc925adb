//! Reads OpenDocument texts and presentations into Markdown, as they stand with every tracked change accepted.

use std::collections::HashMap;

use roxmltree::Node;

use super::office::{attribute, child, name, with_properties, with_xml};
use crate::domain::source::SourceType;
use crate::files::bundle::Bundle;
use crate::files::{Cause, ParsedSource, marks, table, text};

/// How often a table's cell or row is repeated at most. Editors pad tables so.
const MAX_REPEATS: usize = 50;

pub(in crate::files) fn read(bytes: &[u8]) -> Result<ParsedSource, Cause> {
    let mut bundle = Bundle::office(bytes)?;
    check_unlocked(&mut bundle)?;
    let mut renderer = Renderer::default();
    if bundle.has("styles.xml") {
        with_xml(&mut bundle, "styles.xml", |root| renderer.note_styles(root))?;
    }
    let body = with_xml(&mut bundle, "content.xml", |root| {
        renderer.note_styles(root);
        let body = child(root, "body").map(|body| renderer.blocks(body)).unwrap_or_default();
        let notes = root.descendants().filter_map(|node| renderer.note(node));
        text::tidy(&(body + &notes.collect::<String>()))
    })?;
    Ok(with_properties(ParsedSource::probably(SourceType::Doc, body), &mut bundle))
}

pub(super) fn check_unlocked(bundle: &mut Bundle) -> Result<(), Cause> {
    let is_locked = |root: Node| root.descendants().any(|node| name(node) == "encryption-data");
    if with_xml(bundle, "META-INF/manifest.xml", is_locked) == Ok(true) { Err(Cause::Locked) } else { Ok(()) }
}

/// What a style does to the meaning of its text.
#[derive(Clone, Copy, Default)]
pub(super) struct Look {
    pub is_hidden: bool,
    pub is_struck: bool,
    is_raised: bool,
}

impl Look {
    /// This look, changed by the attributes of one of a style's elements.
    pub(super) fn with(self, attribute: &dyn Fn(&str) -> Option<String>) -> Self {
        let is_raised = |position: String| {
            position.starts_with(|first| matches!(first, 's' | '1'..='9')) && !position.starts_with("sub")
        };
        let display = attribute("display").or_else(|| attribute("visibility"));
        Self {
            is_hidden: display.map_or(self.is_hidden, |display| matches!(&*display, "false" | "none" | "hidden")),
            is_struck: attribute("text-line-through-style").map_or(self.is_struck, |line| line != "none"),
            is_raised: attribute("text-position").map_or(self.is_raised, is_raised),
        }
    }

    pub(super) fn applied_to(self, words: &str) -> String {
        match self {
            Self { is_hidden: true, .. } => String::new(),
            Self { is_struck: true, .. } => text::struck(words),
            Self { is_raised: true, .. } => text::raised(words),
            _ => words.to_owned(),
        }
    }
}

#[derive(Default)]
struct Renderer {
    looks: HashMap<String, Look>,
}

impl Renderer {
    fn note_styles(&mut self, root: Node) {
        for style in root.descendants().filter(|node| name(*node) == "style") {
            let parent = attribute(style, "parent-style-name").and_then(|parent| self.looks.get(parent)).copied();
            let with = |look: Look, properties| look.with(&|key| attribute(properties, key).map(Into::into));
            let look = style.children().fold(parent.unwrap_or_default(), with);
            self.looks.insert(attribute(style, "name").unwrap_or_default().to_owned(), look);
        }
    }

    fn look(&self, node: Node) -> Look {
        attribute(node, "style-name").and_then(|style| self.looks.get(style)).copied().unwrap_or_default()
    }

    fn blocks(&self, parent: Node) -> String {
        let mut slides = 0;
        let block = |node: Node| {
            slides += u32::from(name(node) == "page");
            let line = |opening: &str, words: String| match words.trim() {
                "" => String::new(),
                words => format!("{opening}{words}\n\n"),
            };
            match (name(node), attribute(node, "class")) {
                _ if self.look(node).is_hidden || attribute(node, "display") == Some("none") => String::new(),
                ("tracked-changes" | "annotation" | "note" | "title" | "desc", _) => String::new(),
                (_, Some("page-number" | "date-time" | "footer")) => String::new(),
                ("page", _) => format!("{}{}\n\n", marks::slide(slides), self.blocks(node).trim()),
                ("frame", Some("title")) => line("## ", text::one_line(&self.blocks(node))),
                ("h", _) => {
                    let level =
                        attribute(node, "outline-level").and_then(|level| level.parse().ok()).unwrap_or(1_usize);
                    line(&("#".repeat(level.clamp(1, 6)) + " "), text::one_line(&self.words(node)))
                }
                ("p", _) => line(if name(parent) == "list-item" { "- " } else { "" }, self.words(node)),
                ("table", _) => line("", self.table(node).unwrap_or_else(|| self.blocks(node))),
                _ => self.blocks(node),
            }
        };
        parent.children().map(block).collect()
    }

    fn words(&self, parent: Node) -> String {
        let piece = |node: Node| match name(node) {
            "" if node.is_text() => node.text().unwrap_or_default().replace('\n', " "),
            "s" => " ".to_owned(),
            "tab" => "\t".to_owned(),
            "line-break" => "\n".to_owned(),
            "note" => format!("[^{}]", citation(node)),
            "annotation" => String::new(),
            "frame" | "custom-shape" => format!("\n\n{}", self.blocks(node)),
            _ => self.words(node),
        };
        self.look(parent).applied_to(&parent.children().map(piece).collect::<String>())
    }

    /// A footnote or a comment, as it is listed below the text.
    fn note(&self, node: Node) -> Option<String> {
        let opening = match name(node) {
            "note" => format!("[^{}]", citation(node)),
            "annotation" => {
                format!("Comment by {}", child(node, "creator").and_then(|it| it.text()).unwrap_or("a reader"))
            }
            _ => return None,
        };
        Some(format!("{opening}: {}\n\n", text::one_line(&self.blocks(node))))
    }

    fn table(&self, table: Node) -> Option<String> {
        if table.descendants().skip(1).any(|node| name(node) == "table") {
            return None;
        }
        let count = |node, key| attribute(node, key).and_then(|count| count.parse().ok()).unwrap_or(1_usize);
        let mut grid = table::SpannedGrid::default();
        for row in table.descendants().filter(|node| name(*node) == "table-row") {
            grid.start_row();
            for cell in row.children().filter(|node| name(*node) == "table-cell") {
                let words = self.blocks(cell);
                for _ in 0..count(cell, "number-columns-repeated").min(MAX_REPEATS) {
                    grid.add(&words, count(cell, "number-columns-spanned"), count(cell, "number-rows-spanned"));
                }
            }
        }
        grid.into_markdown()
    }
}

fn citation<'a>(note: Node<'a, '_>) -> &'a str {
    child(note, "note-citation").and_then(|citation| citation.text()).unwrap_or("0")
}
