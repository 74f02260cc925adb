//! Follows what one run of an agent program prints, and says how it ended.

#[cfg(test)]
mod tests;

use std::time::Duration;

use chrono::{DateTime, FixedOffset, Utc};
use serde_json::Value;

use super::{Kind, Request, claude, codex, gemini, usage_limit};
use crate::system::child::{Output, Program, Running};

/// How long an agent may linger once it has given its result.
const PATIENCE_AFTER_RESULT: Duration = Duration::from_secs(3);
/// How many times longer than the answer's limit a line may be. An event can hold the answer twice, and escaped.
const LINE_TO_ANSWER: usize = 8;

/// What a program has printed so far.
pub struct Transcript {
    reader: Reader,
    /// Whether plain text is an answer. A program that is only known by its name may be a script that prints that.
    may_be_plain: bool,
    /// Every line that was no event.
    printed: String,
    line: Vec<u8>,
    max_answer_bytes: usize,
}

enum Reader {
    Claude(Box<claude::events::Events>),
    Codex(codex::events::Events),
    Gemini,
    Plain,
}

/// What a run gave.
#[derive(Debug)]
pub struct Reply {
    /// How it ended.
    pub ending: Ending,
    /// What it cost, if the program says.
    pub cost_usd: Option<f64>,
    /// The tools that it asked for and was denied.
    pub refused_tools: Vec<String>,
    /// The name and status of each MCP server, if the program says.
    pub servers: Option<Vec<(String, String)>>,
}

/// How a run ended.
#[derive(Debug, PartialEq)]
pub enum Ending {
    /// With an answer in words.
    Text(String),
    /// With an answer that the program held to a schema.
    Json(Value),
    /// At a usage limit.
    Limited {
        /// The program's own words.
        notice: String,
        /// When the limit is lifted, if that is known.
        resets_at: Option<DateTime<Utc>>,
    },
    /// It spent what it was allowed to.
    OutOfBudget,
    /// It used all its turns, and said this.
    OutOfTurns(String),
    /// With an error that the program reported.
    Failed {
        /// The start of a sentence that says so.
        what: String,
        /// The program's own words.
        words: String,
    },
    /// A program that prints plain text ended badly, having printed this.
    Broke(String),
    /// With no result.
    Unfinished,
}

impl Transcript {
    /// For a run of `request` whose answer may be as long as `max_answer_bytes`.
    pub fn new(request: &Request, max_answer_bytes: usize) -> Self {
        let reader = match request.kind() {
            Some(Kind::Claude) => Reader::Claude(Box::default()),
            Some(Kind::Codex) => Reader::Codex(codex::events::Events::default()),
            Some(Kind::Gemini) => Reader::Gemini,
            None => Reader::Plain,
        };
        let may_be_plain = request.declared.is_none() || matches!(reader, Reader::Gemini);
        Self { reader, may_be_plain, printed: String::new(), line: Vec::new(), max_answer_bytes }
    }

    /// Limits what `program` may print. Events are not kept, so there can be any number of them.
    pub fn limit(&self, program: Program) -> Program {
        match self.reader {
            Reader::Claude(_) | Reader::Codex(_) => program.discard_stdout(),
            Reader::Gemini | Reader::Plain => program.max_stdout(self.max_answer_bytes + "\r\n".len()),
        }
    }

    /// Takes bytes from stdout, and gives what a log should show for them, or `None` if it has printed too much.
    ///
    /// A program that has given its result is ended, should it linger.
    pub fn read(&mut self, bytes: &[u8], running: &mut Running) -> Option<String> {
        let mut shown = String::new();
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(part);
            if part.ends_with(b"\n") {
                shown += &self.end_line();
            }
        }
        if self.is_complete() {
            running.stop_after(PATIENCE_AFTER_RESULT);
        }
        (self.line.len() + self.printed.len() <= LINE_TO_ANSWER * self.max_answer_bytes).then_some(shown)
    }

    /// Reads the line under way as a whole one, and gives what a log should show for it. Call this when stdout ends.
    pub fn end_line(&mut self) -> String {
        let line = String::from_utf8_lossy(&std::mem::take(&mut self.line)).into_owned();
        let event = || serde_json::from_str::<Value>(&line).ok().filter(|event| event["type"].is_string());
        let shown = match &mut self.reader {
            Reader::Claude(events) => event().map(|event| events.read(event)),
            Reader::Codex(events) => event().map(|event| events.read(&event)),
            Reader::Gemini | Reader::Plain => None,
        };
        self.may_be_plain &= shown.is_none();
        if shown.is_none() && self.may_be_plain {
            self.printed.push_str(&line);
        }
        shown.unwrap_or(line)
    }

    /// Whether the agent has given its result.
    pub fn is_complete(&self) -> bool {
        match &self.reader {
            Reader::Claude(events) => events.is_complete(),
            Reader::Codex(events) => events.is_complete(),
            Reader::Gemini | Reader::Plain => false,
        }
    }

    /// What it all means. `now` is on this machine's clock.
    pub fn conclude(self, output: &Output, now: DateTime<FixedOffset>) -> Reply {
        let report = matches!(self.reader, Reader::Gemini).then(|| gemini::conclude(&self.printed, output, now));
        let ending = match (report.flatten(), self.reader) {
            (Some(ending), _) => ending,
            (None, Reader::Claude(events)) if !self.may_be_plain => return events.conclude(now),
            (None, Reader::Codex(events)) if !self.may_be_plain => events.conclude(now),
            _ if output.ending.is_success() || usage_limit::is_notice(&self.printed) => {
                Ending::of_answer(self.printed, now)
            }
            _ => match output.last_words() {
                words if usage_limit::is_notice(&words) => usage_limit::ending(&words, None, now),
                _ => Ending::Broke(self.printed),
            },
        };
        Reply { ending, cost_usd: None, refused_tools: Vec::new(), servers: None }
    }
}

impl Ending {
    /// A notice of a usage limit can come in the place of an answer.
    pub(super) fn of_answer(answer: String, now: DateTime<FixedOffset>) -> Self {
        if usage_limit::is_notice(&answer) { usage_limit::ending(&answer, None, now) } else { Self::Text(answer) }
    }
}

pub(super) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// How a log shows what a tool or a subagent said.
pub(super) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}\n")).collect()
}
