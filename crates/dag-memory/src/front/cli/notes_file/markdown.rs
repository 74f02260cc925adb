//! Reads notes that a person wrote in Markdown.

use std::ops::Range;

use mcp_core::search;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use super::Note;
use crate::memory::{AddMemory, Category, MAX_TAG_CHARS};

/// Each list item or paragraph is a memory, with the code, table or quotation that follows it. The heading above is
/// its tag, and the nearest heading that names a category gives it that.
pub(super) fn from_markdown(text: &str, usual_category: Category) -> Vec<Note> {
    // Text that was pasted from a page or a word processor has their spaces and bullets.
    let text = &format!("\n{text}").replace('\u{a0}', " ").replace("\n• ", "\n- ")[1..];
    let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut outline = Outline { text, line_starts, usual_category, ..Outline::default() };
    // Further down, two rules around some text are not front matter.
    let start = front_matter_length(text);
    let mut events = Parser::new_ext(&text[start..], Options::ENABLE_TABLES)
        .into_offset_iter()
        .map(|(event, span)| (event, span.start + start..span.end + start));
    while let Some((event, block)) = events.next() {
        let Event::Start(tag) = event else {
            outline.is_open = false;
            continue;
        };
        let inside = up_to_the_end(&mut events);
        match tag {
            Tag::Heading { level, .. } => outline.enter(level, &inside),
            Tag::List(_) => outline.add_items(inside),
            Tag::Paragraph => outline.add(&block, outline.source_of(&block)),
            Tag::HtmlBlock if text[block.clone()].trim_start().starts_with("<!--") => {
                // The block runs to the end of the line on which the comment ends.
                let rest = after_comments(&text[block.clone()]);
                if !rest.is_empty() {
                    outline.add(&block, rest.to_owned());
                }
            }
            _ => outline.attach(&block),
        }
    }
    outline.notes.into_iter().map(|(line, request)| Note { line, request: Ok(request) }).collect()
}

/// A piece of Markdown, and its bytes in the text.
type Placed<'a> = (Event<'a>, Range<usize>);

fn front_matter_length(text: &str) -> usize {
    let first = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter().next();
    first.filter(|(event, _)| matches!(event, Event::Start(Tag::MetadataBlock(_)))).map_or(0, |(_, span)| span.end)
}

fn after_comments(html: &str) -> &str {
    let mut rest = html.trim();
    while rest.starts_with("<!--") {
        rest = rest.split_once("-->").map_or("", |(_, after)| after.trim_start());
    }
    rest
}

/// Takes what is inside the element that has just begun, and its end.
fn up_to_the_end<'a>(events: &mut impl Iterator<Item = Placed<'a>>) -> Vec<Placed<'a>> {
    let mut depth = 1;
    let is_inside = |(event, _): &Placed<'_>| {
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        depth > 0
    };
    events.take_while(is_inside).collect()
}

#[derive(Default)]
struct Outline<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    usual_category: Category,
    headings: Vec<(HeadingLevel, String)>,
    notes: Vec<(usize, AddMemory)>,
    /// Whether nothing stands between the last note and the next block.
    is_open: bool,
}

impl Outline<'_> {
    fn enter(&mut self, level: HeadingLevel, heading: &[Placed<'_>]) {
        let words = heading.iter().filter_map(|(event, _)| match event {
            Event::Text(text) | Event::Code(text) => Some(&**text),
            _ => None,
        });
        self.headings.retain(|(above, _)| *above < level);
        self.headings.push((level, words.collect::<String>().chars().take(MAX_TAG_CHARS).collect()));
        self.is_open = false;
    }

    fn add(&mut self, block: &Range<usize>, content: String) {
        let category = self.headings.iter().rev().find_map(|(_, heading)| category_named_in(heading));
        let tags = Vec::from_iter(self.headings.last().map(|(_, heading)| heading.clone()));
        // Without a heading such as "Never do this", a note would say the opposite of what was meant.
        let content = match self.headings.iter().rfind(|(_, heading)| is_warning(heading)) {
            Some((_, heading)) => format!("{}: {content}", heading.trim_end_matches(':')),
            None => content,
        };
        let request = AddMemory { category: category.unwrap_or(self.usual_category), tags, ..AddMemory::new(content) };
        self.notes.push((self.line_of(block), request));
        self.is_open = true;
    }

    /// A line such as "Before a release:" is repeated in each item, which would make no sense without it.
    fn add_items(&mut self, list: Vec<Placed<'_>>) {
        let lead = self.notes.pop_if(|(_, last)| self.is_open && last.content.ends_with(':'));
        let lead = lead.map(|(_, note)| note.content + " ").unwrap_or_default();
        let mut events = list.into_iter();
        while let Some((_, item)) = events.next() {
            if up_to_the_end(&mut events).is_empty() {
                continue;
            }
            let lines = self.lines_of(&item);
            let body = lines.trim_start().split_once(char::is_whitespace).map_or("", |(_, body)| body.trim_start());
            // Later lines are indented as far as the first line's text, after its marker.
            let before = &lines[..lines.len() - body.len()];
            let indent = before.find('\n').map_or(before.len(), |end| before[..end].trim_end().len() + 1);
            let body = body.trim_end().replace(&format!("\n{:indent$}", ""), "\n");
            self.add(&item, lead.clone() + &body);
        }
    }

    fn attach(&mut self, block: &Range<usize>) {
        let source = self.source_of(block);
        match self.notes.last_mut().filter(|_| self.is_open) {
            Some((_, last)) => last.content += &format!("\n\n{source}"),
            None => self.add(block, source),
        }
    }

    fn source_of(&self, block: &Range<usize>) -> String {
        self.lines_of(block).trim().to_owned()
    }

    /// The block's text, from the start of its first line.
    fn lines_of(&self, block: &Range<usize>) -> String {
        self.text[self.line_starts[self.line_of(block) - 1]..block.end].replace("\r\n", "\n")
    }

    /// The number of the block's first line, from 1.
    fn line_of(&self, block: &Range<usize>) -> usize {
        let source = &self.text[block.clone()];
        let start = block.start + source.find(|it: char| !it.is_whitespace()).unwrap_or(0);
        self.line_starts.partition_point(|line_start| *line_start <= start)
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
