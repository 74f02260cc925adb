//! Reads Markdown and plain text, which stay as they were written.

use std::collections::BTreeMap;

use regex::regex;
use saphyr_parser::{Event, Parser};

use super::transcript;
use crate::domain::source::SourceType;
use crate::files::dates::{self, NumericDate};
use crate::files::{Cause, ParsedSource, ReadOptions, text};

pub(in crate::files) fn read_markdown(bytes: &[u8], options: &ReadOptions) -> Result<ParsedSource, Cause> {
    let body = text::decode(bytes)?;
    let matter = FrontMatter::of(&body);
    let date = matter.first(&["valid_at", "date", "created", "published"]).map(|date| stamp_of(date, &body, options));
    let date = date.transpose()?.flatten();
    let parsed = match matter.first(&["source_type", "type"]).and_then(source_type_named) {
        Some(source_type) => ParsedSource::new(source_type, body),
        None => ParsedSource::probably(SourceType::Note, body),
    };
    Ok(parsed
        .dated(date)
        .with("title", matter.first(&["title"]))
        .with("author", matter.first(&["author", "authors", "from"]))
        .with("account", matter.first(&["account", "customer", "client"]))
        .with_participants(matter.names(&["participants", "attendees"])))
}

pub(in crate::files) fn read_text(bytes: &[u8], options: &ReadOptions) -> Result<ParsedSource, Cause> {
    let parsed = read_markdown(bytes, options)?;
    Ok(match transcript::from_timed_text(&parsed.body).filter(|_| parsed.metadata.is_empty()) {
        Some(turns) if parsed.type_is_guessed => turns.dated(parsed.date),
        Some(turns) => ParsedSource { source_type: parsed.source_type, ..turns.dated(parsed.date) },
        None => parsed,
    })
}

/// A date of the front matter. One that could be two days is refused, since "last month" is read against it.
fn stamp_of(date: &str, body: &str, options: &ReadOptions) -> Result<Option<String>, Cause> {
    let Some(figures) = NumericDate::in_cell(date) else { return Ok(dates::stamp_in(date)) };
    let day = figures.settled(options.date_order).ok_or_else(|| {
        let row = body.lines().position(|line| line.contains(date)).unwrap_or_default() + 1;
        Cause::AmbiguousDate { row, value: date.to_owned() }
    })?;
    Ok(Some(day.to_string()))
}

/// The kind of source that a word stands for, in front matter or as a folder's name.
pub(in crate::files) fn source_type_named(word: &str) -> Option<SourceType> {
    match word.trim().to_lowercase().trim_end_matches('s') {
        "call" | "meeting" | "interview" | "transcript" => Some(SourceType::Call),
        "email" | "mail" => Some(SourceType::Email),
        "note" => Some(SourceType::Note),
        "tweet" => Some(SourceType::Tweet),
        "doc" => Some(SourceType::Doc),
        "research" => Some(SourceType::Research),
        _ => None,
    }
}

/// The top-level keys of a YAML or TOML header, in lower case. What cannot be parsed is still part of the text.
#[derive(Default)]
struct FrontMatter(BTreeMap<String, Vec<String>>);

impl FrontMatter {
    fn of(body: &str) -> Self {
        let mut lines = body.trim_start().lines();
        let Some(fence @ ("---" | "+++")) = lines.next().map(str::trim_end) else { return Self::default() };
        let header = lines.take_while(|line| line.trim_end() != fence).take(200).collect::<Vec<_>>().join("\n");
        if fence == "+++" {
            return Self::of_toml(&header);
        }
        // People write `title: Call: Acme`, which is no YAML, so each key is parsed alone.
        let mut entries: Vec<String> = Vec::new();
        for line in header.lines() {
            match entries.last_mut().filter(|_| !line.starts_with(char::is_alphabetic)) {
                Some(entry) => entry.extend(["\n", line]),
                None => entries.push(line.to_owned()),
            }
        }
        Self(entries.iter().filter_map(|entry| yaml_entry(entry)).collect())
    }

    fn of_toml(header: &str) -> Self {
        let word = |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let words = |value: &toml::Value| match value {
            toml::Value::Array(values) => values.iter().map(word).collect(),
            value => vec![word(value)],
        };
        let table: toml::Table = header.parse().unwrap_or_default();
        Self(table.iter().map(|(key, value)| (key.to_lowercase(), words(value))).collect())
    }

    fn first(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.0.get(*key)?.first()).map(String::as_str)
    }

    /// A list, or one value with commas between its names.
    fn names(&self, keys: &[&str]) -> Vec<String> {
        match keys.iter().find_map(|key| self.0.get(*key)).map_or(&[][..], Vec::as_slice) {
            [line] => regex!(r"(?:\([^)]*\)|[^,;])+").find_iter(line).map(|it| it.as_str().trim().into()).collect(),
            names => names.to_vec(),
        }
    }
}

/// One key with its scalar, or with the scalars of its list.
fn yaml_entry(entry: &str) -> Option<(String, Vec<String>)> {
    let (mut scalars, mut mappings) = (Vec::new(), 0);
    for event in Parser::new_from_str(entry) {
        match event.ok()?.0 {
            Event::MappingStart(..) => mappings += 1,
            Event::Scalar(value, ..) if !matches!(&*value, "" | "~" | "null") => scalars.push(value.into_owned()),
            _ => {}
        }
    }
    let (key, values) = scalars.split_first().filter(|_| mappings == 1)?;
    Some((key.to_lowercase(), values.to_vec()))
}
