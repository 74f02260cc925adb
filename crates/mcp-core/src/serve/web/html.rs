//! Pieces of HTML that are safe whatever text went into them.

use std::{borrow::Cow, fmt};

use chrono::{DateTime, SecondsFormat, Utc};

use crate::{now, system::clock};

/// HTML that a template prints as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Html(pub(super) String);

impl fmt::Display for Html {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl askama::filters::HtmlSafe for Html {}

/// A message of the product's own, with what it has between backticks set as code. Nothing else in it is markup.
pub fn message(text: &str) -> Html {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    let parts = text.split(|it| is_paired && it == '`').map(escaped);
    let tags = [("", ""), ("<code>", "</code>")].into_iter().cycle();
    Html(parts.zip(tags).flat_map(|(part, (open, close))| [open.to_owned(), part, close.to_owned()]).collect())
}

/// Text that a person approves or signs: nothing in it is markup, and a character that cannot be seen, or that moves
/// others, is written out and marked. Put it in a `pre`, or an element of the class `verbatim`.
pub fn exact(text: &str) -> Html {
    let html = |(piece, is_hidden): (Cow<'_, str>, bool)| match is_hidden {
        true => format!(r#"<mark class="hidden-character">{piece}</mark>"#),
        false => escaped(&piece),
    };
    Html(crate::text::exact::pieces(text).map(html).collect())
}

/// A moment, as "5 minutes ago", with the exact time on hover.
pub fn time(moment: &DateTime<Utc>) -> Html {
    let (machine, exact) = (moment.to_rfc3339_opts(SecondsFormat::Secs, true), moment.format("%Y-%m-%d %H:%M:%S UTC"));
    Html(format!(r#"<time datetime="{machine}" title="{exact}">{}</time>"#, clock::relative(*moment, now())))
}

fn escaped(text: &str) -> String {
    let Ok(escaped) = askama::filters::escape(text, askama::filters::Html);
    escaped.to_string()
}

#[cfg(test)]
mod tests {
    use super::message;

    #[test]
    fn a_message_has_code_and_no_other_markup() {
        assert_eq!(message("Use `<b>`, not *this*.").to_string(), "Use <code>&#60;b&#62;</code>, not *this*.");
        assert_eq!(message("One ` alone").to_string(), "One ` alone");
    }
}
