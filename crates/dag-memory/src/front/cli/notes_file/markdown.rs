//! Reads notes that a person wrote in Markdown.

use comrak::nodes::{AstNode, NodeValue};
use mcp_core::search;

use super::Note;
use crate::memory::{AddMemory, Category, MAX_TAG_CHARS};

/// Each list item or paragraph is a memory, with the code, table or quotation that follows it. The heading above is
/// its tag, and the nearest heading that names a category gives it that.
pub(super) fn from_markdown(text: &str, usual_category: Category) -> Vec<Note> {
    // Text that was pasted from a page or a word processor has their spaces and bullets.
    let text = &format!("\n{text}").replace('\u{a0}', " ").replace("\n• ", "\n- ")[1..];
    let mut options = comrak::Options::default();
    options.extension.front_matter_delimiter = Some("---".to_owned());
    options.extension.table = true;
    let arena = comrak::Arena::new();
    let mut outline = Outline { lines: text.lines().collect(), usual_category, ..Outline::default() };
    for block in comrak::parse_document(&arena, text, &options).children() {
        match &block.data.borrow().value {
            NodeValue::Heading(heading) => outline.enter(heading.level, block),
            NodeValue::List(_) => outline.add_items(block),
            NodeValue::Paragraph => outline.add(block, outline.source_of(block)),
            NodeValue::FrontMatter(_) | NodeValue::ThematicBreak(_) => outline.is_open = false,
            NodeValue::HtmlBlock(html) if html.literal.trim_start().starts_with("<!--") => {}
            _ => outline.attach(block),
        }
    }
    outline.notes.into_iter().map(|(line, request)| Note { line, request: Ok(request) }).collect()
}

#[derive(Default)]
struct Outline<'a> {
    lines: Vec<&'a str>,
    usual_category: Category,
    headings: Vec<(u8, String)>,
    notes: Vec<(usize, AddMemory)>,
    /// Whether nothing stands between the last note and the next block.
    is_open: bool,
}

impl Outline<'_> {
    fn enter<'tree>(&mut self, level: u8, heading: &'tree AstNode<'tree>) {
        let words = heading.descendants().filter_map(|node| match &node.data.borrow().value {
            NodeValue::Text(text) => Some(text.to_string()),
            NodeValue::Code(code) => Some(code.literal.clone()),
            _ => None,
        });
        self.headings.retain(|(above, _)| *above < level);
        self.headings.push((level, words.collect::<String>().chars().take(MAX_TAG_CHARS).collect()));
        self.is_open = false;
    }

    fn add(&mut self, block: &AstNode<'_>, content: String) {
        let category = self.headings.iter().rev().find_map(|(_, heading)| category_named_in(heading));
        let tags = Vec::from_iter(self.headings.last().map(|(_, heading)| heading.clone()));
        // Without a heading such as "Never do this", a note would say the opposite of what was meant.
        let content = match self.headings.iter().rfind(|(_, heading)| is_warning(heading)) {
            Some((_, heading)) => format!("{}: {content}", heading.trim_end_matches(':')),
            None => content,
        };
        let request = AddMemory { category: category.unwrap_or(self.usual_category), tags, ..AddMemory::new(content) };
        self.notes.push((block.data.borrow().sourcepos.start.line, request));
        self.is_open = true;
    }

    /// A line such as "Before a release:" is repeated in each item, which would make no sense without it.
    fn add_items<'tree>(&mut self, list: &'tree AstNode<'tree>) {
        let lead = self.notes.pop_if(|(_, last)| self.is_open && last.content.ends_with(':'));
        let lead = lead.map(|(_, note)| note.content + " ").unwrap_or_default();
        for item in list.children().filter(|item| item.first_child().is_some()) {
            let NodeValue::Item(ref marker) = item.data.borrow().value else { continue };
            let (source, width) = (self.source_of(item), marker.padding);
            let body = source.split_once(char::is_whitespace).map_or("", |(_, body)| body.trim_start());
            let body = body.replace(&format!("\n{:1$}", "", marker.marker_offset + width), "\n");
            self.add(item, lead.clone() + &body);
        }
    }

    fn attach(&mut self, block: &AstNode<'_>) {
        let source = self.source_of(block);
        match self.notes.last_mut().filter(|_| self.is_open) {
            Some((_, last)) => last.content += &format!("\n\n{source}"),
            None => self.add(block, source),
        }
    }

    fn source_of(&self, block: &AstNode<'_>) -> String {
        let span = block.data.borrow().sourcepos;
        let lines = self.lines.get(span.start.line.saturating_sub(1)..span.end.line.min(self.lines.len()));
        lines.unwrap_or_default().join("\n").trim().to_owned()
    }
}

fn is_warning(heading: &str) -> bool {
    const NEGATIONS: &[&str] = &[
        "anti",
        "antipatterns",
        "avoid",
        "banned",
        "deprecated",
        "don't",
        "don'ts",
        "dont",
        "donts",
        "forbidden",
        "never",
        "no",
        "not",
        "rejected",
    ];
    let heading = heading.to_lowercase().replace('’', "'");
    heading
        .split(|character: char| !character.is_alphabetic() && character != '\'')
        .any(|word| NEGATIONS.contains(&word))
}

fn category_named_in(heading: &str) -> Option<Category> {
    search::words(heading).iter().find_map(|stem| match stem.as_str() {
        "decis" => Some(Category::Decision),
        "pattern" | "convent" => Some(Category::Pattern),
        "gotcha" | "pitfal" | "caveat" => Some(Category::Gotcha),
        "error" | "fix" | "troubleshoot" => Some(Category::ErrorFix),
        "fact" => Some(Category::Fact),
        _ => None,
    })
}
