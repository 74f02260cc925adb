//! Dates, ages, names and quotes as an analyst writes them.

use chrono::NaiveDate;
use regex::regex;

const MAX_QUOTED_CHARACTERS: usize = 280;

/// "6 April 2022".
pub(crate) fn date(day: NaiveDate) -> String {
    day.format("%-d %B %Y").to_string()
}

/// "today", "11 days ago", "3 months ago".
pub(crate) fn age(day: NaiveDate, today: NaiveDate) -> String {
    match (today - day).num_days() {
        ..0 => "a date still to come".to_owned(),
        0 => "today".to_owned(),
        1 => "yesterday".to_owned(),
        days @ 2..=60 => format!("{days} days ago"),
        days @ 61..730 => format!("{} months ago", (days as f64 / 30.44).round()),
        days => format!("{} years ago", days / 365),
    }
}

/// A file's name without its folders. Any other name stays whole.
pub(crate) fn short_name(source_ref: &str) -> &str {
    let is_path = source_ref.starts_with('/') || source_ref.get(1..3) == Some(":\\");
    let file = source_ref.split('#').next().unwrap_or_default();
    file.rfind(['/', '\\']).filter(|_| is_path).map_or(source_ref, |slash| &source_ref[slash + 1..])
}

pub(crate) fn is_or_are(label: &str) -> &'static str {
    let is_plural = label.ends_with('s') && !label.ends_with("ss") && !label.ends_with("us");
    if is_plural { "are" } else { "is" }
}

/// A source's words on one line, in quotation marks, cut short if long, and safe in Markdown.
pub(crate) fn quoted(text: &str) -> String {
    format!("“{}”", escaped(&shortened(&without_markup(text), MAX_QUOTED_CHARACTERS)))
}

/// Text without the links, tags and bold marks that would only clutter a quotation.
pub(crate) fn without_markup(text: &str) -> String {
    regex!(r"!?\[([^\]]*)\]\([^)]*\)|\*\*|</?(?:font|span|b|i|em|strong|sup|br)(?: [^<>]*)?/?>")
        .replace_all(text, "$1")
        .into_owned()
}

/// Text on one line, cut at a word if it has more than `limit` characters.
pub(crate) fn shortened(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let Some((cut, _)) = line.char_indices().nth(limit) else { return line };
    format!("{}…", &line[..line[..cut].rfind(' ').unwrap_or(cut)])
}

/// Users' text as Markdown that shows exactly that text, so that it can forge neither a link nor a marker.
pub(crate) fn escaped(text: &str) -> String {
    let mut markdown = String::with_capacity(text.len());
    let mut previous = ' ';
    for letter in text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }) {
        // Emphasis cannot open inside a word, which spares file names their backslashes.
        if "\\`*[]<>~".contains(letter) || letter == '_' && !previous.is_alphanumeric() {
            markdown.push('\\');
        }
        markdown.push(letter);
        previous = letter;
    }
    markdown
}

/// A brief's Markdown as plain text.
#[cfg(feature = "cli")]
pub(crate) fn unescaped(markdown: &str) -> String {
    let (mut letters, mut text) = (markdown.chars().peekable(), String::new());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => text.push(letters.next_if(char::is_ascii_punctuation).unwrap_or(letter)),
            '*' if letters.next_if_eq(&'*').is_some() => {}
            _ => text.push(letter),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_cannot_forge_markup_or_markers() {
        assert_eq!(escaped("see [1] and ![x](y) <b>"), r"see \[1\] and !\[x\](y) \<b\>");
        assert_eq!(escaped("q3_notes.md\n# _loud_"), r"q3_notes.md # \_loud_");
    }

    #[test]
    fn ages_are_rounded_as_people_round_them() {
        let today = NaiveDate::from_ymd_opt(2026, 12, 1).unwrap();
        for (days, expected) in
            [(0, "today"), (1, "yesterday"), (45, "45 days ago"), (91, "3 months ago"), (800, "2 years ago")]
        {
            assert_eq!(age(today - chrono::Days::new(days), today), expected);
        }
    }
}
