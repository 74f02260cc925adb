//! Typed values out of a YAML map, with a problem reported for each that does not fit.

use std::time::Duration;

use super::keys::{self, Key, Range};
use super::misreadings;
use super::yaml::{Entry, Node};
use crate::pipeline::Shell;
use crate::pipeline::problem::Problems;
use crate::pipeline::template::truth;

const LONGEST_DURATION: Duration = Duration::from_secs(30 * 24 * 3600);
const MAX_NAME_CHARS: usize = 64;

/// A map whose keys have been checked. A getter gives `None` for a value that is absent or wrong.
pub(super) struct Fields<'a, 'p> {
    entries: &'a [Entry],
    pub(super) problems: &'p mut Problems,
}

impl<'a, 'p> Fields<'a, 'p> {
    /// `owner` names the map in messages, as in "stage `test`".
    pub(super) fn new(node: &'a Node, keys: &[Key], owner: &str, problems: &'p mut Problems) -> Self {
        if node.entries().is_none() && !node.is_null() {
            let names: Vec<_> = keys.iter().take(4).map(|key| key.name).collect();
            let message = format!("Expected keys and values for {owner}.");
            problems.error(
                node.line,
                message,
                format!("Write `key: value` lines, with keys such as {}.", names.join(", ")),
            );
        }
        misreadings::report_trap(node, problems);
        let entries = node.entries().unwrap_or_default();
        for entry in entries {
            if let Some(key) = keys.iter().find(|key| key.name == entry.key) {
                misreadings::check(key, entry, problems);
            }
        }
        let is_known = |name: &str| keys.iter().any(|key| key.name == name);
        for entry in entries.iter().filter(|entry| !is_known(&entry.key) && !entry.key.starts_with("x-")) {
            let meant = keys::our_key_for(&entry.key).filter(|ours| is_known(ours)).unwrap_or(&entry.key);
            let message = format!("Unknown key `{}` in {owner}.", entry.key);
            if entry.key == "required" && is_known("default") {
                problems.error(entry.line, message, "Remove it: an input is required unless it has a `default`.");
            } else {
                problems.unknown(entry.line, message, meant, keys.iter().map(|key| key.name));
            }
        }
        Self { entries, problems }
    }

    /// The entry, even if its value is empty.
    pub(super) fn entry(&self, key: &str) -> Option<&'a Entry> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    pub(super) fn node(&self, key: &str) -> Option<&'a Node> {
        self.entry(key).map(|entry| &entry.value).filter(|node| !node.is_null())
    }

    pub(super) fn text(&mut self, key: &str) -> Option<String> {
        let suggestion = "Put it in quotes, or after `|` on lines of its own.";
        self.read(key, "text", suggestion, |text| (!text.contains('\0')).then(|| text.to_owned()))
    }

    /// Text that must be there and not be blank.
    pub(super) fn required_text(&mut self, key: &str, line: usize, suggestion: &str) -> Option<String> {
        if self.node(key).is_none_or(|node| node.text().is_some_and(|text| text.trim().is_empty())) {
            let line = self.entry(key).map_or(line, |entry| entry.line);
            self.problems.error(line, format!("`{key}` is missing or empty."), suggestion);
            return None;
        }
        self.text(key)
    }

    pub(super) fn flag(&mut self, key: &str) -> Option<bool> {
        self.read(key, "true or false", "Write one of those.", truth::yes_or_no)
    }

    pub(super) fn count(&mut self, key: &str, (least, most): Range) -> Option<u32> {
        let expected = format!("a whole number from {least} to {most}");
        self.read(key, &expected, "Choose one in that range.", |text| {
            text.parse().ok().filter(|count| (least..=most).contains(count))
        })
    }

    pub(super) fn amount(&mut self, key: &str) -> Option<f64> {
        self.read(key, "a number above 0", "Write dollars without a sign, as in 2.50.", |text| {
            text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount > 0.0)
        })
    }

    pub(super) fn duration(&mut self, key: &str) -> Option<Duration> {
        self.read(key, "a length of time up to 30 days", "Write it as in 500ms, 30s, 10m or 1h30m.", |text| {
            parse_duration(text).filter(|duration| *duration <= LONGEST_DURATION)
        })
    }

    pub(super) fn choice(&mut self, key: &str, choices: &[&'static str]) -> Option<&'static str> {
        let text = self.text(key)?;
        let found = choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(&text));
        if found.is_none() {
            let line = self.entry(key)?.line;
            self.problems.unknown(line, format!("`{key}` cannot be `{text}`."), &text, choices.iter().copied());
        }
        found
    }

    pub(super) fn shell(&mut self) -> Option<Shell> {
        let text = self.text("shell")?;
        let shell = Shell::parse(&text);
        if shell.is_none() {
            let suggestion = format!(
                "Use one of {}, or a command in which {{0}} stands for the script's file, such as `perl {{0}}`.",
                Shell::NAMES.join(", ")
            );
            self.problems.error(self.entry("shell")?.line, format!("`shell` cannot be `{text}`."), suggestion);
        }
        shell
    }

    /// A list of texts with their lines. A single text counts as a list of one.
    pub(super) fn words(&mut self, key: &str) -> Vec<(String, usize)> {
        let Some(node) = self.node(key) else { return Vec::new() };
        let mut words = Vec::new();
        for item in node.list().unwrap_or(std::slice::from_ref(node)) {
            match item.text() {
                Some(text) if key == "allowed_tools" && text.matches('(').count() > text.matches(')').count() => {
                    let message = format!("`{text}` is cut short: a comma ends an item.");
                    self.problems.error(item.line, message, "Put an item that holds a comma in quotes.");
                }
                Some(text) => words.push((text.to_owned(), item.line)),
                None => {
                    self.problems.error(item.line, format!("`{key}` must be a list of texts."), "Write it as [a, b].")
                }
            }
        }
        words
    }

    /// A program and its arguments.
    pub(super) fn command(&mut self, line: usize) -> Vec<String> {
        let words: Vec<String> = self.words("command").into_iter().map(|(word, _)| word).collect();
        let suggestion = "Write it as a list: [program, argument, …].";
        match self.node("command") {
            Some(node) if node.text().is_some_and(|text| text.contains(' ')) => {
                self.problems.error(node.line, "No shell splits `command` into words.", suggestion);
            }
            _ if words.is_empty() => self.problems.error(line, "`command` is missing or empty.", suggestion),
            _ => {}
        }
        words
    }

    /// The entries of a map whose keys are the user's own.
    pub(super) fn map(&mut self, key: &str) -> &'a [Entry] {
        let Some(node) = self.node(key) else { return &[] };
        node.entries().unwrap_or_else(|| {
            let suggestion = "Write each as `name: …` on its own line, without a dash in front.";
            self.problems.error(node.line, format!("`{key}` must be a map of names."), suggestion);
            &[]
        })
    }

    /// A map whose keys name stages, inputs or agents.
    pub(super) fn named(&mut self, key: &str) -> &'a [Entry] {
        let entries = self.map(key);
        for entry in entries.iter().filter(|entry| !is_name(&entry.key)) {
            let shown: String = entry.key.chars().take(MAX_NAME_CHARS).collect();
            let suggestion =
                format!("Use up to {MAX_NAME_CHARS} letters, digits, `_` and `-`, and do not begin with `-`.");
            self.problems.error(entry.line, format!("{shown:?} cannot be a name in `{key}`."), suggestion);
        }
        entries
    }

    fn read<T>(&mut self, key: &str, expected: &str, suggestion: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let node = self.node(key)?;
        let value = node.text().and_then(parse);
        if value.is_none() {
            self.problems.error(node.line, format!("`{key}` must be {expected}."), suggestion);
        }
        value
    }
}

fn is_name(text: &str) -> bool {
    (1..=MAX_NAME_CHARS).contains(&text.chars().count())
        && !text.starts_with('-')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

/// A bare number is seconds.
fn parse_duration(text: &str) -> Option<Duration> {
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    }
}
