//! Blanks out markup while every byte keeps its place, so that a range in the result is a range in the source.

use std::ops::Range;

use mcp_core::terminal::control_sequence;
use regex::{Captures, regex};

const ENTITIES: [(&str, &str); 9] = [
    ("&nbsp;", ""),
    ("&amp;", "&"),
    ("&mdash;", "—"),
    ("&ndash;", "-"),
    ("&minus;", "-"),
    ("&euro;", "€"),
    ("&pound;", "£"),
    ("&quot;", "\""),
    ("&#36;", "$"),
];

/// The text without tags, link targets, emphasis, code, colours, footnote marks and struck words, and where the struck words stood.
///
/// HTML tables and headings become their Markdown forms.
pub(super) fn blank_markup(text: &str) -> (String, Vec<Range<usize>>) {
    let text = &*control_sequence().replace_all(text, |code: &Captures| " ".repeat(code[0].len()));
    let mut blanker = Blanker { text, plain: text.as_bytes().to_vec(), struck: Vec::new(), is_in_row: false };
    let mut at = 0;
    while at < text.len() {
        at = blanker.step(at).unwrap_or(at + 1);
    }
    // Only whole characters are replaced, so the bytes are still UTF-8.
    (String::from_utf8(blanker.plain).unwrap_or_else(|_| text.to_owned()), blanker.struck)
}

struct Blanker<'a> {
    text: &'a str,
    plain: Vec<u8>,
    struck: Vec<Range<usize>>,
    is_in_row: bool,
}

impl Blanker<'_> {
    /// Blanks the markup that starts at `at`, if any does, and returns its end.
    fn step(&mut self, at: usize) -> Option<usize> {
        let bytes = &self.text.as_bytes()[at..];
        let (end, replacement) = match bytes {
            [b'`', b'`', b'`', ..] => (self.closed(at, "```", "```")?, ""),
            [b'~', b'~', ..] => {
                let end = self.closed(at, "~~", "~~").filter(|&end| !self.text[at..end].contains("\n\n"))?;
                self.struck.push(at..end);
                (end, "")
            }
            [b'{', b'{', ..] => (self.closed(at, "{{", "}}")?, ""),
            [b'<', b'!', b'-', b'-', ..] => (self.closed(at, "<!--", "-->")?, ""),
            [b'<', ..] => self.tag(at)?,
            [b']', b'(', ..] => (self.closed(at, "](", ")").filter(|&end| !self.text[at..end].contains('\n'))?, ""),
            [b'h', b't', b't', b'p', b's', b':', b'/', ..] | [b'h', b't', b't', b'p', b':', b'/', ..] => {
                let is_end = |letter: char| letter.is_whitespace() || matches!(letter, '|' | '<' | ')');
                (self.text[at..].find(is_end).map_or(self.text.len(), |length| at + length), "")
            }
            [b'&', ..] => {
                let (entity, character) = ENTITIES.iter().find(|(entity, _)| bytes.starts_with(entity.as_bytes()))?;
                (at + entity.len(), *character)
            }
            [b'*', b' ', ..] if at == 0 || self.text.as_bytes()[at - 1].is_ascii_whitespace() => (at + 1, "-"),
            [b'[', b'^', ..] => {
                let mark = regex!(r"^\[\^[[:word:]-]{1,40}\]").find(&self.text[at..]).map_or(1, |mark| mark.end());
                let opens_note = (at == 0 || self.plain[at - 1] == b'\n') && bytes.get(mark) == Some(&b':');
                (at + mark + usize::from(opens_note), "")
            }
            [0xc2, 0xb2 | 0xb3 | 0xb9, ..] | [0xe2, 0x81, 0xb0 | 0xb4..=0xb9 | 0xbd, ..] => {
                (self.raised_digits(at)?, "")
            }
            // A blank within `-\$8` or `2\.5` would cut the figure in two, so its start moves up instead.
            [b'\\', b'.' | b',' | b'%' | b'-' | b'$' | b')', ..] => {
                let is_of_figure = |byte: &&u8| byte.is_ascii_digit() || b"$.,-+(%".contains(byte);
                let start = at - self.plain[..at].iter().rev().take(40).take_while(is_of_figure).count();
                let is_in_figure = (matches!(bytes[1], b'%' | b')') || bytes.get(2).is_some_and(u8::is_ascii_digit))
                    && !self.plain[..start].last().is_some_and(u8::is_ascii_alphabetic);
                let start = if is_in_figure { start } else { at };
                self.plain[at] = b' ';
                self.plain[start..=at].rotate_right(1);
                return Some(at + 1);
            }
            [b'\\', b'|', ..] | [b'!', b'[', ..] => (at + 2, ""),
            [0xef, 0xbb, 0xbf, ..] => (at + 3, ""),
            [b'*' | b'_' | b'`' | b'[' | b']' | b'\\' | b'\r', ..] => (at + 1, ""),
            [b'\n', ..] if self.is_in_row => (at + 1, ""),
            _ => return None,
        };
        self.plain[at..end].fill(b' ');
        self.plain[at..at + replacement.len()].copy_from_slice(replacement.as_bytes());
        Some(end)
    }

    /// The end of a footnote's mark in raised digits. In "m²" they are part of a unit.
    fn raised_digits(&self, at: usize) -> Option<usize> {
        let is_power = regex!(r"(?:^|[^\p{L}0-9])(?:[kc]?m|ft)$")
            .is_match(&self.text[self.text.floor_char_boundary(at.saturating_sub(4))..at]);
        Some(at + regex!(r"^[⁽⁰¹²³⁴-⁹⁾]+").find(&self.text[at..]).filter(|_| !is_power)?.end())
    }

    /// The end of `closer`. The search stops at the next `opener`, so that unclosed markup costs linear time.
    fn closed(&self, at: usize, opener: &str, closer: &str) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let starts = |index: usize, with: &str| {
            bytes.get(index..index + with.len()).is_some_and(|found| found.eq_ignore_ascii_case(with.as_bytes()))
        };
        let stop = (at + opener.len()..bytes.len()).find(|&index| starts(index, closer) || starts(index, opener))?;
        starts(stop, closer).then_some(stop + closer.len())
    }

    fn tag(&mut self, at: usize) -> Option<(usize, &'static str)> {
        let end = self.closed(at, "<", ">")?;
        let inside = &self.text[at + 1..end - 1];
        let name = inside.split([' ', '\n', '\r', '\t']).next()?.trim_end_matches('/').to_ascii_lowercase();
        let bare = name.trim_start_matches('/');
        if !bare.starts_with(|letter: char| letter.is_ascii_alphabetic())
            || !bare.bytes().all(|byte| byte.is_ascii_alphanumeric())
        {
            return None;
        }
        match name.as_str() {
            "table" | "tr" => self.is_in_row = true,
            "/table" => self.is_in_row = false,
            _ => {}
        }
        Some(match name.as_str() {
            "script" | "style" => (self.closed(at, &format!("<{name}"), &format!("</{name}>")).unwrap_or(end), ""),
            "s" | "del" | "strike" => {
                let end = self.closed(at, &self.text[at..at + name.len() + 2], &format!("</{name}>")).unwrap_or(end);
                self.struck.push(at..end);
                (end, "")
            }
            "sup" => (
                regex!(r"^\s*[(\[]?[0-9a-h, ]{1,8}[)\]]?\s*</(?i:sup)>")
                    .find(&self.text[end..])
                    .map_or(end, |mark| end + mark.end()),
                "",
            ),
            "tr" | "/table" => (end, "\n"),
            "td" | "th" => (end, "|"),
            _ if self.is_in_row => (end, ""),
            "h1" => (end, "\n# "),
            "h2" | "h3" | "h4" => (end, "\n## "),
            "li" => (end, "\n- "),
            "p" | "/p" | "/h1" | "/h2" | "/h3" | "/h4" => (end, "\n\n"),
            _ => (end, ""),
        })
    }
}
