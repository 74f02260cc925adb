//! Prints for people and for programs. Stored text never reaches a terminal as a control sequence. A failed write
//! to standard output fails the command at its end, but a closed pipe is no error.

use std::{
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
    sync::OnceLock,
};

use comfy_table::{ContentArrangement, Table, presets};
use serde::Serialize;

use crate::Error;

/// Why the first write to standard output failed. Nothing is written after it, so that what arrived has no gap.
static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Prints `text` and a line break on standard output.
pub fn line(text: impl Display) {
    verbatim(printable(&text.to_string()) + "\n");
}

/// Prints `text` and a line break on standard error, where it stays out of what a script reads.
pub fn note(text: impl Display) {
    let _ = io::stderr().write_all((printable(&text.to_string()) + "\n").as_bytes());
}

/// Prints `value` as indented JSON.
pub fn json(value: &impl Serialize) {
    verbatim(format!("{:#}\n", serde_json::json!(value)));
}

/// Prints aligned columns, wrapped to the terminal's width.
pub fn table<const COLUMNS: usize>(header: [&str; COLUMNS], rows: impl IntoIterator<Item = [String; COLUMNS]>) {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header.map(str::to_uppercase));
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell).replace('\t', " "))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    line(table.trim_fmt());
}

/// Prints bytes as they are. They must be ours, or already [`printable`].
pub fn verbatim(bytes: impl AsRef<[u8]>) {
    let mut stdout = io::stdout().lock();
    if is_open() {
        record(stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()));
    }
}

/// Whether all that was printed has been taken. Once it is not, a command that follows something should end.
pub fn is_open() -> bool {
    FAILURE.get().is_none()
}

/// Takes note of how a write to standard output went.
pub(super) fn record(written: io::Result<()>) {
    if let Err(cause) = written {
        let _ = FAILURE.set(cause);
    }
}

/// The process's exit status: `status`, unless its output was lost.
pub(super) fn finish(status: ExitCode) -> ExitCode {
    FAILURE.get().and_then(Error::of_output).map_or(status, |error| report(&error, false))
}

/// `text` with every control character but line breaks and tabs made harmless.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|it: char| it.is_control() && it != '\n' && it != '\t', "\u{FFFD}")
}

/// Prints `error`, as JSON on standard output or in words on standard error, and gives its exit status.
pub fn report(error: &Error, as_json: bool) -> ExitCode {
    if as_json && is_open() {
        json(&error.to_json());
    } else {
        note(format_args!("error: {}\n{}", error.message(), error.recovery()));
    }
    ExitCode::from(error.exit_code())
}
