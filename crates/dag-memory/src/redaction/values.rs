//! Finds known values in a text, in the forms in which programs print them, and the parts that a cut leaves of them.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::names::is_harmless;
use super::patterns::looks_random;

/// How much of each end of a form is searched for. No shorter part of a secret is recognised.
const END_BYTES: usize = 6;
/// A part of a secret that is this long gives too much away, even if it reads like words.
const TELLING_BYTES: usize = 12;
/// A shorter word or number counts only on its own: `1234` is not in `512345`.
const DISTINCT_BYTES: usize = 8;
/// What stands where a text was cut, by the end of a line or by whoever shortened it.
const CUTS: [&str; 4] = ["\n", "\r", "…", "..."];

#[derive(Default)]
pub(super) struct Values {
    pub(super) known: BTreeSet<String>,
    pub(super) longest: usize,
    forms: Vec<Vec<u8>>,
    /// The beginning and then the end of each form.
    ends: Option<AhoCorasick>,
}

impl Values {
    pub(super) fn new(known: BTreeSet<String>) -> Self {
        let forms: BTreeSet<String> = known.iter().flat_map(|value| forms_of(value.trim())).collect();
        let forms: Vec<Vec<u8>> = forms.into_iter().filter(|form| !form.is_empty()).map(String::into_bytes).collect();
        let ends = forms.iter().flat_map(|form| {
            let length = form.len().min(END_BYTES);
            [&form[..length], &form[form.len() - length..]]
        });
        let ends = AhoCorasick::new(ends).expect("a few bytes of each form are far below its limits");
        Self { known, longest: forms.iter().map(Vec::len).max().unwrap_or(0), forms, ends: Some(ends) }
    }

    /// Where known values, or telling parts of them, stand in `text`. The ranges may overlap.
    pub(super) fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let hits = self.ends.iter().flat_map(|ends| ends.find_overlapping_iter(text));
        let place = |hit: aho_corasick::Match| {
            let (form, is_beginning) =
                (&self.forms[hit.pattern().as_usize() / 2], hit.pattern().as_usize().is_multiple_of(2));
            let (place, is_at_cut) = if is_beginning {
                let end = hit.start() + text[hit.start()..].iter().zip(form).take_while(|(a, b)| a == b).count();
                (hit.start()..end, end == text.len() || CUTS.iter().any(|cut| text[end..].starts_with(cut.as_bytes())))
            } else {
                let backwards = text[..hit.end()].iter().rev().zip(form.iter().rev());
                let start = hit.end() - backwards.take_while(|(a, b)| a == b).count();
                (start..hit.end(), start == 0 || CUTS.iter().any(|cut| text[..start].ends_with(cut.as_bytes())))
            };
            let counts = match place.len() == form.len() {
                true => is_beginning && !is_inside_a_word(text, &place),
                false => is_at_cut && is_telling(&text[place.clone()]),
            };
            counts.then_some(place)
        };
        hits.filter_map(place).collect()
    }

    /// Where the end of `text` may be the beginning of a value. A letter or two at the end of a word give nothing away.
    pub(super) fn begun_in(&self, text: &[u8]) -> Option<usize> {
        let may_begin = |at: &usize| *at == 0 || !text[at - 1].is_ascii_alphanumeric() || text.len() - at > 2;
        let mut starts = (text.len().saturating_sub(self.longest)..text.len()).filter(may_begin);
        starts.find(|&at| {
            // The forms are in order, so those that begin with a text come straight after it.
            let next = self.forms.partition_point(|form| form[..] < text[at..]);
            self.forms.get(next).is_some_and(|form| form.starts_with(&text[at..]))
        })
    }
}

/// As it is, a line at a time, and as JSON, a URL, a shell's trace or Python's `repr` would have it.
fn forms_of(value: &str) -> Vec<String> {
    let json = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let escaped = json(value);
    let with_unicode_escapes = |is_escaped: fn(char) -> bool| {
        let written = |c: char| match is_escaped(c) {
            true => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
            false => c.to_string(),
        };
        escaped.chars().map(written).collect::<String>()
    };
    let in_url = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let in_url: String = value.bytes().map(in_url).collect();
    let mut forms = vec![
        value.to_owned(),
        json(&escaped),
        escaped.replace('/', "\\/"),
        with_unicode_escapes(|c| !c.is_ascii()),
        with_unicode_escapes(|c| "<>&".contains(c)),
        with_unicode_escapes(|c| "<>&'".contains(c)),
        in_url.replace("%20", "+"),
        value.replace('\'', r"'\''"),
        value.replace('\\', r"\\").replace('\'', r"\'"),
    ];
    forms.extend([escaped, in_url]);
    let lines = value.split(['\n', '\r']).map(str::trim);
    forms.extend(lines.filter(|line| !is_harmless(line) && !line.starts_with("-----")).map(str::to_owned));
    forms
}

/// A plain word that a secret happens to begin or end with is left alone.
fn is_telling(part: &[u8]) -> bool {
    let words = part.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).count();
    part.len() >= TELLING_BYTES || looks_random(part) || words > 1 && part.len() >= DISTINCT_BYTES
}

fn is_inside_a_word(text: &[u8], place: &Range<usize>) -> bool {
    let (before, found, after) = (&text[..place.start], &text[place.clone()], &text[place.end..]);
    let goes_on = |is_alike: fn(&u8) -> bool| {
        let is_after_escape = matches!(before, [.., b'\\', b'n' | b'r' | b't']);
        found.iter().all(is_alike)
            && (before.last().is_some_and(is_alike) && !is_after_escape || after.first().is_some_and(is_alike))
    };
    found.len() < DISTINCT_BYTES && (goes_on(u8::is_ascii_alphabetic) || goes_on(u8::is_ascii_digit))
}
