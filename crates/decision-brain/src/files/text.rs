//! Turns bytes into text, and tidies the text that readers assemble.

use std::io::{BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use regex::regex;

use super::Cause;
use mcp_core::terminal::control_sequence;

/// UTF-8, or what a byte-order mark says, as [`plain`] text.
pub(super) fn decode(bytes: &[u8]) -> Result<String, Cause> {
    decode_as(UTF_8, bytes)
}

/// The same, for a file that declares its encoding.
pub(super) fn decode_as(declared: &'static Encoding, bytes: &[u8]) -> Result<String, Cause> {
    let (text, encoding, has_faults) = declared.decode(bytes);
    let encoding = encoding.name();
    if has_faults {
        let line = text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
        return Err(Cause::Undecodable(format!("line {line} is not in the encoding {encoding}")));
    }
    if text.contains('\0') {
        return Err(Cause::Undecodable(format!("it holds NUL bytes, so it is not text in the encoding {encoding}")));
    }
    Ok(plain(&text))
}

/// A stream as it is, unless an editor gave it a byte-order mark or line ends that no export has. Then it is decoded.
pub(super) fn as_exported<'a>(source: &'a mut dyn Read) -> Result<Box<dyn BufRead + 'a>, Cause> {
    const MAX_BYTES: u64 = 64 << 20;
    let mut source = BufReader::with_capacity(1 << 16, source);
    let start = source.fill_buf()?;
    if Encoding::for_bom(start).is_none() && (start.contains(&b'\n') || !start.contains(&b'\r')) {
        return Ok(Box::new(source));
    }
    let mut bytes = Vec::new();
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(Cause::TooLarge { what: "an export that was saved by an editor", limit: MAX_BYTES });
    }
    Ok(Box::new(Cursor::new(decode(&bytes)?)))
}

/// The text with `\n` line ends, and without the codes that would colour a terminal.
pub(super) fn plain(text: &str) -> String {
    control_sequence().replace_all(text, "").replace("\r\n", "\n").replace('\r', "\n")
}

/// The words of a text on one line.
pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A text without spaces at the ends of its lines, and with at most one blank line in a row.
pub(super) fn tidy(text: &str) -> String {
    let mut tidied = String::with_capacity(text.len());
    for line in text.lines().map(str::trim_end) {
        if !line.is_empty() || !(tidied.is_empty() || tidied.ends_with("\n\n")) {
            tidied.push_str(line);
            tidied.push('\n');
        }
    }
    tidied.trim_end().to_owned()
}

/// Marks each line of a text as struck through, leaving the white space outside the marks.
pub(super) fn struck(text: &str) -> String {
    let mark = |line: &str| match line.trim() {
        "" => line.to_owned(),
        words => line.replacen(words, &format!("~~{}~~", words.replace("~~", "")), 1),
    };
    text.split('\n').map(mark).collect::<Vec<_>>().join("\n")
}

/// Joins pieces of text, each of which is struck through or not, under as few marks as possible.
pub(super) fn join_runs(runs: &[(impl AsRef<str>, bool)]) -> String {
    let join = |run: &[(_, bool)]| {
        let text: String = run.iter().map(|(text, _)| AsRef::<str>::as_ref(text)).collect();
        if run[0].1 { struck(&text) } else { text }
    };
    runs.chunk_by(|left, right| left.1 == right.1).map(join).collect()
}

/// Keeps raised footnote marks, such as `1`, `2,3` and `(a)`, from running into the figure or the label before them.
pub(super) fn raised(text: &str) -> String {
    if !regex!(r"^(?:[(\[]?(?:[0-9]{1,3}|[a-h])[)\]]?(?:, ?| )?)+$").is_match(text.trim()) {
        return text.to_owned();
    }
    regex!(r"[0-9]+|[a-h]+").find_iter(text).map(|mark| format!("[^{}]", mark.as_str())).collect()
}

/// Undoes the few escapes that captions, Slack and X use.
pub(super) fn unescape(text: &str) -> String {
    const ESCAPES: [(&str, &str); 8] = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&#39;", "'"),
        ("&nbsp;", " "),
        ("&lrm;", ""),
        ("&rlm;", ""),
        ("&amp;", "&"),
    ];
    ESCAPES.iter().fold(text.to_owned(), |text, (escape, letter)| text.replace(escape, letter))
}
