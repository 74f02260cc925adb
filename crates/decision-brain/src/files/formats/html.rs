//! Reads web pages and HTML mail into Markdown: headings, lists, tables, quotes and struck text, and no links.

use std::collections::HashSet;

use encoding_rs::{Encoding, UTF_8};
use html5ever::tendril::TendrilSink;
use regex::regex;
use scraper::{ElementRef, Html, HtmlTreeSink, Node};

use crate::domain::source::SourceType;
use crate::files::{Cause, ParsedSource, dates, table, text};

/// Deeper elements give their words without their structure, which keeps the stack safe.
const MAX_DEPTH: usize = 100;
/// The parser's work on each tag grows with the depth, so a page that goes deeper than this is refused.
const MAX_NESTING: usize = 1000;
/// This bounds the memory that a page's tree takes.
const MAX_NODES: usize = 1_000_000;

pub(in crate::files) fn read(bytes: &[u8]) -> Result<ParsedSource, Cause> {
    let page = parse(&text::decode_as(declared_encoding(bytes), bytes)?)?;
    let elements = || page.root_element().descendent_elements();
    let meta = |names: &[&str]| {
        let is_named = |tag: &ElementRef| {
            let name = tag.attr("name").or(tag.attr("property")).or(tag.attr("itemprop")).unwrap_or_default();
            tag.value().name() == "meta" && names.iter().any(|wanted| name.eq_ignore_ascii_case(wanted))
        };
        elements().find(is_named).and_then(|tag| tag.attr("content"))
    };
    let times: Vec<_> =
        elements().filter(|tag| tag.value().name() == "time").filter_map(|tag| tag.attr("datetime")).collect();
    let only_time = times.first().copied().filter(|_| times.len() == 1);
    let date = meta(&["article:published_time", "datePublished", "date", "dc.date", "dcterms.date"]).or(only_time);
    let title = elements().find(|tag| tag.value().name() == "title").map(|tag| text::one_line(&words_of(tag)));
    let mut body = render(&page);
    if let Some(title) = title.as_ref().filter(|title| !title.is_empty() && !body.is_empty() && !body.starts_with('#'))
    {
        body = format!("# {title}\n\n{body}");
    }
    let parsed = ParsedSource::probably(SourceType::Doc, body).dated(date.and_then(dates::stamp_in));
    Ok(parsed.with("title", title).with("author", meta(&["author"])))
}

pub(in crate::files) fn to_markdown(html: &str) -> Result<String, Cause> {
    Ok(render(&parse(html)?))
}

fn parse(mut html: &str) -> Result<Html, Cause> {
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    while !html.is_empty() {
        let (piece, rest) = html.split_at(html.floor_char_boundary(4096));
        parser.process(piece.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        if page.tree.nodes().next_back().is_some_and(|newest| newest.ancestors().nth(MAX_NESTING).is_some()) {
            return Err(Cause::TooDeep { limit: MAX_NESTING });
        }
        if page.tree.nodes().len() > MAX_NODES {
            return Err(Cause::TOO_MUCH_TEXT);
        }
        html = rest;
    }
    Ok(parser.finish())
}

fn declared_encoding(bytes: &[u8]) -> &'static Encoding {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    let label = regex!(r#"(?i)<(?:meta[^>]*charset|\?xml[^>]*encoding)\s*=\s*["']?([\w-]+)"#).captures(&head);
    label.and_then(|label| Encoding::for_label(label[1].as_bytes())).map_or(UTF_8, Encoding::output_encoding)
}

fn render(page: &Html) -> String {
    let rules = page.root_element().descendent_elements().filter(|tag| tag.value().name() == "style").map(words_of);
    let mut struck_classes = HashSet::new();
    // Google Docs strikes text through a class.
    for rules in rules {
        let found = regex!(r"\.([\w-]+)\s*\{[^}]*line-through").captures_iter(&rules);
        struck_classes.extend(found.map(|rule| rule[1].to_owned()));
    }
    text::tidy(&Renderer { struck_classes }.inside(page.root_element(), 0).replace("~~~~", ""))
}

fn words_of(element: ElementRef) -> String {
    element.text().collect()
}

struct Renderer {
    struck_classes: HashSet<String>,
}

impl Renderer {
    fn inside(&self, element: ElementRef, depth: usize) -> String {
        if depth > MAX_DEPTH {
            return text::one_line(&element.text().collect::<Vec<_>>().join(" "));
        }
        let mut markdown = String::new();
        for child in element.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(words), _) => append(&mut markdown, &regex!(r"\s+").replace_all(words, " ")),
                (_, Some(child)) if !is_hidden(child) => self.add(&mut markdown, child, depth + 1),
                _ => {}
            }
        }
        markdown
    }

    fn add(&self, markdown: &mut String, element: ElementRef, depth: usize) {
        let inside = || match self.inside(element, depth) {
            inside if self.is_struck(element) => text::struck(&inside),
            inside => inside,
        };
        let paragraph = |text: &str| format!("\n\n{}\n\n", text.trim());
        let piece = match element.value().name() {
            "br" => "\n".to_owned(),
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                paragraph(&format!("{} {}", "#".repeat(name[1..].parse().unwrap_or(1)), text::one_line(&inside())))
            }
            "pre" => paragraph(&words_of(element)),
            "blockquote" => paragraph(&format!("> {}", text::tidy(inside().trim()).replace('\n', "\n> "))),
            "table" => paragraph(&self.table(element, depth).unwrap_or_else(inside)),
            "p" | "ul" | "ol" | "dl" | "hr" | "section" | "article" | "header" | "footer" | "aside" | "figure" => {
                paragraph(&inside())
            }
            "li" => return append_line(markdown, &format!("- {}", inside().trim())),
            "div" | "tr" | "dt" | "dd" | "caption" | "figcaption" | "summary" | "address" => {
                return append_line(markdown, inside().trim_matches(' '));
            }
            "td" | "th" => format!(" {} ", inside()),
            "sup" => text::raised(&inside()),
            _ if element.attr("style").is_some_and(|style| regex!(r"vertical-align\s*:\s*super").is_match(style)) => {
                text::raised(&inside())
            }
            _ => inside(),
        };
        append(markdown, &piece);
    }

    /// A pipe table, unless the table only lays out a page.
    fn table(&self, table: ElementRef, depth: usize) -> Option<String> {
        let named = |names: &'static [&str]| move |tag: &ElementRef| names.contains(&tag.value().name());
        if table.attr("role") == Some("presentation")
            || table.descendent_elements().skip(1).any(|tag| named(&["table"])(&tag))
        {
            return None;
        }
        let mut grid = table::SpannedGrid::default();
        for row in table.descendent_elements().filter(named(&["tr"])).filter(|row| !is_hidden(*row)) {
            grid.start_row();
            for cell in row.child_elements().filter(named(&["td", "th"])) {
                let span = |name| cell.attr(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1);
                let words = self.inside(cell, depth + 1);
                let words = if self.is_struck(row) || self.is_struck(cell) { text::struck(&words) } else { words };
                grid.add(&words, span("colspan"), span("rowspan"));
            }
        }
        let caption = table.child_elements().find(named(&["caption"])).map(words_of).unwrap_or_default();
        Some(format!("{}\n\n{}", text::one_line(&caption), grid.into_markdown()?))
    }

    fn is_struck(&self, element: ElementRef) -> bool {
        matches!(element.value().name(), "s" | "del" | "strike")
            || element.attr("style").is_some_and(|style| style.contains("line-through"))
            || element.value().classes().any(|class| self.struck_classes.contains(class))
    }
}

fn is_hidden(element: ElementRef) -> bool {
    const UNSEEN: [&str; 10] =
        ["head", "script", "style", "template", "noscript", "svg", "nav", "iframe", "select", "button"];
    UNSEEN.contains(&element.value().name())
        || element.attr("hidden").is_some()
        || element.attr("style").is_some_and(|style| regex!(r"(?i)display\s*:\s*none").is_match(style))
}

fn append(markdown: &mut String, piece: &str) {
    markdown.push_str(if markdown.ends_with([' ', '\n']) { piece.trim_start_matches(' ') } else { piece });
}

fn append_line(markdown: &mut String, line: &str) {
    if !markdown.ends_with('\n') {
        markdown.push('\n');
    }
    // A line that holds only a break is a blank line; one that holds a block needs no break of its own.
    markdown.push_str(line.strip_prefix('\n').unwrap_or(line));
    if !line.is_empty() && (line == "\n" || !line.ends_with('\n')) {
        markdown.push('\n');
    }
}
