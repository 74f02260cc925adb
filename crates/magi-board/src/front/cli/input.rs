//! Reads what commands are given: files, ids and lengths of time.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mcp_core::{Error, Result};

use crate::codes;

/// The text of a file, or of standard input for `-`. `what` names it in errors.
pub(super) fn text(path: &Path, max_bytes: usize, what: &str) -> Result<String> {
    let is_stdin = path == Path::new("-");
    let source = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
    let read = || {
        let reader: Box<dyn Read> = if is_stdin { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        reader.take(max_bytes as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = read().map_err(|cause| {
        Error::invalid(
            what,
            format!("The {what} cannot be read from {source}: {cause}."),
            "Give a file, or - for standard input.",
        )
    })?;
    if bytes.len() > max_bytes {
        let message = format!("The {what} in {source} is longer than the limit of {} KiB.", max_bytes / 1024);
        return Err(Error::new(codes::TOO_LARGE, message, "Give only the part that matters.").with_field(what));
    }
    // A diff of files in several encodings is valid in none, so stray bytes are replaced rather than refused.
    let text = String::from_utf8_lossy(&bytes).into_owned();
    if text.contains('\0') {
        let message = format!("The {what} in {source} is not text: it is binary, or saved as UTF-16.");
        return Err(Error::invalid(what, message, "Save it as UTF-8."));
    }
    Ok(text)
}

/// Watches standard input for text that nobody asked for. A pipe that a parent leaves open and silent has none.
pub(super) struct StrayInput(mpsc::Receiver<bool>);

impl StrayInput {
    pub(super) fn watch() -> Self {
        let (report, has_data) = mpsc::channel();
        if !io::stdin().is_terminal() {
            thread::spawn(move || report.send(io::stdin().read(&mut [0]).is_ok_and(|count| count > 0)));
        }
        Self(has_data)
    }

    pub(super) fn arrives_within(&self, time: Duration) -> bool {
        self.0.recv_timeout(time).unwrap_or(false)
    }
}

/// `7`, or the name of its thread, `d7`.
pub(super) fn decision_id(text: &str) -> Result<i64, &'static str> {
    text.trim_start_matches(['d', '#']).parse().ok().filter(|id| *id > 0).ok_or("give a decision's number, such as 7")
}

/// `90`, `90s`, `15m`, `2h` or `1d`.
pub(super) fn seconds(text: &str) -> Result<u32, &'static str> {
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)];
    let (number, unit) =
        units.iter().find_map(|(suffix, unit)| Some((text.strip_suffix(*suffix)?, *unit))).unwrap_or((text, 1));
    let seconds = number.parse::<u32>().ok().and_then(|number| number.checked_mul(unit));
    seconds.ok_or("give seconds, or a whole number with s, m, h or d, such as 15m")
}

/// Parses one of `values` by its word, and lets the help list them.
pub(super) fn one_of<T>(values: &'static [T], word: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(values.iter().copied().map(word)).try_map(move |given| {
        values
            .iter()
            .copied()
            .find(|value| word(*value).eq_ignore_ascii_case(&given))
            .ok_or("not one of the possible values")
    })
}
