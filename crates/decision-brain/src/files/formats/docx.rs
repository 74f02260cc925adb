//! Reads Word documents into Markdown, as they stand with every tracked change accepted.

use std::collections::HashMap;

use regex::regex;
use roxmltree::Node;

use super::office::{attribute, child, name, setting, with_properties, with_xml};
use super::transcript;
use crate::domain::source::SourceType;
use crate::files::bundle::Bundle;
use crate::files::{Cause, ParsedSource, table, text};

pub(in crate::files) fn read(bytes: &[u8]) -> Result<ParsedSource, Cause> {
    let mut bundle = Bundle::office(bytes)?;
    let names = bundle.names().to_vec();
    let parts = |kind: &'static str| {
        let is_of_kind = move |name: &&String| {
            regex!(r"^word/([a-z]+)[0-9]*\.xml$").captures(name).is_some_and(|found| &found[1] == kind)
        };
        names.iter().filter(is_of_kind)
    };
    let main = parts("document").next().ok_or_else(|| Cause::damaged("it holds no Word document"))?;
    let mut renderer = Renderer::default();
    for name in parts("styles") {
        renderer.heading_levels = with_xml(&mut bundle, name, heading_levels)?;
    }
    let body = with_xml(&mut bundle, main, |root| renderer.blocks(root))?;
    let mut parsed =
        transcript::from_timed_text(&body).unwrap_or_else(|| ParsedSource::probably(SourceType::Doc, body));
    let mut margins = Vec::new();
    for name in ["footnotes", "endnotes", "comments", "header", "footer"].into_iter().flat_map(parts) {
        margins.push(with_xml(&mut bundle, name, |root| renderer.blocks(root))?);
    }
    margins.dedup();
    parsed.body = text::tidy(&format!("{}\n\n{}", parsed.body, margins.join("\n\n")));
    Ok(with_properties(parsed, &mut bundle))
}

/// Style ids are in the author's language, but their names are always in English.
fn heading_levels(styles: Node) -> HashMap<String, usize> {
    let level_of = |style| Some((attribute(style, "styleId")?.to_owned(), heading_level(setting(style, "name")?)?));
    styles.children().filter_map(level_of).collect()
}

fn heading_level(style: &str) -> Option<usize> {
    match style.to_lowercase().as_str() {
        "title" => Some(1),
        style => style.strip_prefix("heading")?.trim().parse().ok().map(|level: usize| level.clamp(1, 6)),
    }
}

#[derive(Default)]
struct Renderer {
    heading_levels: HashMap<String, usize>,
}

impl Renderer {
    fn blocks(&self, parent: Node) -> String {
        let block = |node: Node| {
            let inside = || self.blocks(node);
            let id = attribute(node, "id").unwrap_or_default();
            match name(node) {
                "p" => self.paragraph(node),
                "tbl" => format!("\n{}\n\n", self.table(node).unwrap_or_else(inside)),
                // One with a type is the rule above the notes.
                "footnote" | "endnote" if attribute(node, "type").is_some_and(|kind| kind != "normal") => String::new(),
                "footnote" => format!("[^{id}]: {}\n\n", text::one_line(&inside())),
                "endnote" => format!("[^e{id}]: {}\n\n", text::one_line(&inside())),
                "comment" => {
                    let author = attribute(node, "author").unwrap_or("a reader");
                    format!("Comment by {author}: {}\n\n", text::one_line(&inside()))
                }
                _ => inside(),
            }
        };
        visible_children(parent).map(block).collect()
    }

    fn paragraph(&self, paragraph: Node) -> String {
        let mut runs = Vec::new();
        self.collect_runs(paragraph, &mut runs);
        let words = text::join_runs(&runs);
        let properties = child(paragraph, "pPr");
        let style = properties.and_then(|properties| setting(properties, "pStyle")).unwrap_or_default();
        let is_listed = properties.and_then(|it| setting(child(it, "numPr")?, "numId")).is_some_and(|list| list != "0");
        match (words.trim(), self.heading_levels.get(style).copied().or_else(|| heading_level(style))) {
            ("", _) => String::new(),
            (words, Some(level)) => format!("{} {}\n\n", "#".repeat(level), text::one_line(words)),
            (words, None) if is_listed || style.starts_with("List") => format!("- {words}\n\n"),
            (words, None) => format!("{words}\n\n"),
        }
    }

    /// Gathers each run's text, and whether it is struck through.
    fn collect_runs(&self, parent: Node, runs: &mut Vec<(String, bool)>) {
        for node in visible_children(parent) {
            if name(node) != "r" {
                self.collect_runs(node, runs);
                continue;
            }
            let format = child(node, "rPr");
            let is_on = |switch| {
                let switch = format.and_then(|format| child(format, switch));
                switch.is_some_and(|switch| !matches!(attribute(switch, "val"), Some("0" | "false" | "off")))
            };
            let words: String = visible_children(node).map(|piece| self.piece(piece)).collect();
            let is_raised = format.and_then(|format| setting(format, "vertAlign")) == Some("superscript");
            if !is_on("vanish") && !words.is_empty() {
                runs.push((if is_raised { text::raised(&words) } else { words }, is_on("strike") || is_on("dstrike")));
            }
        }
    }

    fn piece(&self, piece: Node) -> String {
        let id = attribute(piece, "id").unwrap_or_default();
        match name(piece) {
            "t" => piece.text().unwrap_or_default().to_owned(),
            "tab" => "\t".into(),
            "br" | "cr" => "\n".into(),
            "noBreakHyphen" => "-".into(),
            "footnoteReference" => format!("[^{id}]"),
            "endnoteReference" => format!("[^e{id}]"),
            // A drawing may hold a text box.
            _ => match self.blocks(piece) {
                blocks if blocks.is_empty() => blocks,
                blocks => format!("\n\n{blocks}"),
            },
        }
    }

    fn table(&self, table: Node) -> Option<String> {
        if table.descendants().skip(1).any(|node| name(node) == "tbl") {
            return None;
        }
        let mut grid = table::SpannedGrid::default();
        for row in table.descendants().filter(|node| name(*node) == "tr") {
            let properties = child(row, "trPr");
            if properties.is_some_and(|properties| child(properties, "del").or(child(properties, "hidden")).is_some()) {
                continue;
            }
            grid.start_row();
            if let Some(skipped) =
                properties.and_then(|it| setting(it, "gridBefore")?.parse().ok()).filter(|it| *it > 0)
            {
                grid.add("", skipped, 1);
            }
            for cell in row.descendants().filter(|node| name(*node) == "tc") {
                let properties = child(cell, "tcPr");
                let span = properties.and_then(|properties| setting(properties, "gridSpan")?.parse().ok()).unwrap_or(1);
                let goes_on = |merge| {
                    properties.and_then(|it| child(it, merge)).is_some_and(|it| attribute(it, "val") != Some("restart"))
                };
                match self.blocks(cell) {
                    words if words.is_empty() && goes_on("vMerge") => grid.extend_down(span),
                    words if words.is_empty() && goes_on("hMerge") => grid.extend_right(),
                    words => grid.add(&words, span, 1),
                }
            }
        }
        grid.into_markdown()
    }
}

/// The elements inside a node, less deletions, formatting and the copies kept for older programs.
fn visible_children<'a, 'xml>(parent: Node<'a, 'xml>) -> impl Iterator<Item = Node<'a, 'xml>> {
    let is_visible = |node: &Node| !matches!(name(*node), "" | "del" | "moveFrom" | "Fallback" | "pPr" | "rPr");
    parent.children().filter(is_visible)
}
