//! Reads memories from a file: Markdown notes, or JSON Lines of `memory_add`'s arguments.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use comrak::nodes::{AstNode, NodeValue};
use mcp_core::{Error, Result, arguments, codes, search};
use serde_json::Value;

use crate::memory::{AddMemory, Category};

const LARGEST_FILE: u64 = 64 << 20;

/// One memory of a file, or why that part of the file is none.
#[derive(Clone)]
pub(super) struct Note {
    pub(super) line: usize,
    pub(super) request: Result<AddMemory>,
}

/// The notes in the file at `path`, or on standard input for `-`.
pub(super) fn read(path: &Path) -> Result<Vec<Note>> {
    let text = text_of(path)?;
    let is_json = match path.extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
        Some("json" | "jsonl" | "ndjson") => true,
        Some("md" | "markdown") => false,
        _ => text.trim_start().trim_start_matches('[').trim_start().starts_with('{'),
    };
    let notes = if is_json { from_json(&text) } else { from_markdown(&text) };
    if notes.is_empty() {
        let recovery = "Give Markdown with a list item or a paragraph for each memory, or JSON Lines.";
        return Err(Error::invalid("from", format!("There are no notes in {}.", path.display()), recovery));
    }
    Ok(notes)
}

/// The text of a file, or of standard input for `-`.
pub(super) fn text_of(path: &Path) -> Result<String> {
    let read = || {
        let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        source.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::invalid(
            "from",
            format!("{} cannot be read: {cause}.", path.display()),
            "Give a text file, saved as UTF-8.",
        )
    };
    let bytes = read().map_err(|cause| unreadable(&cause))?;
    if bytes.len() as u64 > LARGEST_FILE {
        let message = format!("{} is larger than {} MiB.", path.display(), LARGEST_FILE >> 20);
        return Err(Error::new(codes::TOO_LARGE, message, "Split the file.").field("from"));
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| unreadable(&"it is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// An object a line; or, since people save that too, indented objects or an array of them. A faulty one fails alone.
fn from_json(text: &str) -> Vec<Note> {
    let (mut notes, mut line, mut rest) = (Vec::new(), 1, text);
    loop {
        let start = rest.trim_start_matches(|it: char| it.is_whitespace() || "[,]".contains(it));
        line += rest[..rest.len() - start.len()].matches('\n').count();
        let mut values = serde_json::Deserializer::from_str(start).into_iter::<Value>();
        let (request, length) = match values.next() {
            None => return notes,
            Some(Ok(object @ Value::Object(_))) => (arguments::parse(object), values.byte_offset()),
            Some(_) => {
                let recovery = r#"Put one object on each line, such as {"content": "…"}."#;
                (Err(Error::invalid("from", "This is not a whole JSON object.", recovery)), faulty_length(start))
            }
        };
        notes.push(Note { line, request });
        line += start[..length].matches('\n').count();
        rest = &start[length..];
    }
}

/// The first line of `text`, and those below it that go on with the same object.
fn faulty_length(text: &str) -> usize {
    let goes_on = |line: &str| line.starts_with([' ', '\t', '}']) && !line.trim_start().starts_with('{');
    let lines = text.split_inclusive('\n').enumerate();
    lines.take_while(|(number, line)| *number == 0 || goes_on(line)).map(|(_, line)| line.len()).sum()
}

/// Each list item or paragraph is a memory, with the code, table or quotation that follows it. The heading above is
/// its tag, and the nearest heading that names a category gives it that.
fn from_markdown(text: &str) -> Vec<Note> {
    // Text that was pasted from a page or a word processor has their spaces and bullets.
    let text = &format!("\n{text}").replace('\u{a0}', " ").replace("\n• ", "\n- ")[1..];
    let mut options = comrak::Options::default();
    options.extension.front_matter_delimiter = Some("---".to_owned());
    options.extension.table = true;
    let arena = comrak::Arena::new();
    let mut outline = Outline { lines: text.lines().collect(), ..Outline::default() };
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
        self.headings.push((level, words.collect::<String>().chars().take(100).collect()));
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
        let request = AddMemory { category: category.unwrap_or_default(), tags, ..AddMemory::new(content) };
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NOTES: &str = "---\ntitle: x\n---\n# Notes\n\nWe deploy\non Fridays.\n\n<!-- hidden -->\n## Gotchas\n\n\
        * Docker must run\n  - also in CI\n*\n* Reset with\n  ```sh\n  make reset\n  ```\n\n### The `db` crate\n\n\
        Before a release:\n\n1. migrate\n2. vacuum\n\n## Other\n\nRun this\n\n```\n# not a heading\n- nor an item\n```\n";

    #[test]
    fn each_item_or_paragraph_is_a_memory_under_its_heading() {
        let notes = from_markdown(NOTES).into_iter().map(|note| (note.line, note.request.unwrap()));
        let notes = notes.map(|(line, note)| format!("{line} {} {:?} {}", note.category, note.tags, note.content));
        let expected = [
            "6 fact [\"Notes\"] We deploy\non Fridays.",
            "12 gotcha [\"Gotchas\"] Docker must run\n- also in CI",
            "15 gotcha [\"Gotchas\"] Reset with\n```sh\nmake reset\n```",
            "24 gotcha [\"The db crate\"] Before a release: migrate",
            "25 gotcha [\"The db crate\"] Before a release: vacuum",
            "29 fact [\"Other\"] Run this\n\n```\n# not a heading\n- nor an item\n```",
        ];
        assert_eq!(Vec::from_iter(notes), expected);
    }

    #[test]
    fn pasted_bullets_and_spaces_make_a_list_too() {
        let notes = from_markdown("• one\n-\u{a0}two\n").into_iter().map(|note| note.request.unwrap().content);
        assert_eq!(Vec::from_iter(notes), ["one", "two"]);
    }

    #[test]
    fn a_heading_that_forbids_is_part_of_its_notes() {
        let notes = from_markdown("## Never do this\n- Force-push\n## Notes\n- Rebase\n").into_iter();
        assert_eq!(
            Vec::from_iter(notes.map(|note| note.request.unwrap().content)),
            ["Never do this: Force-push", "Rebase"]
        );
    }

    #[test]
    fn a_faulty_line_of_json_fails_alone() {
        let outcomes =
            |text: &str| Vec::from_iter(from_json(text).iter().map(|note| (note.line, note.request.is_ok())));
        let lines = "{\"content\": \"a\"}\n\n{oops\n{\"contnet\": \"b\"}\n7 words\n{\"content\": \"c\"}";
        assert_eq!(outcomes(lines), [(1, true), (3, false), (4, false), (5, false), (6, true)]);
        let indented = "[\n {\n  \"content\": \"a\"\n },\n {\n  \"content\": b\n },\n {\"content\": \"c\"}\n]";
        assert_eq!(outcomes(indented), [(2, true), (5, false), (8, true)]);
        assert_eq!(outcomes("{\n  \"content\": \"a\"\n}\n{\n  \"content\": \"b\"\n}\n"), [(1, true), (4, true)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_mutated_file_gives_notes_within_it(at in 0..NOTES.len() - 9, cut in 0..9_usize, new in "[-*#>`|\\t\\n 1.é:]{0,8}") {
            let text = format!("{}{new}{}", &NOTES[..at], &NOTES[at + cut..]);
            for note in from_markdown(&text).into_iter().chain(from_json(&text)) {
                assert!((1..=text.lines().count()).contains(&note.line));
            }
        }
    }
}
