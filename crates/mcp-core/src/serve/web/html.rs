//! Pieces of HTML that are safe whatever text went into them.

use std::{borrow::Cow, fmt};

use chrono::{DateTime, SecondsFormat, Utc};
use comrak::{Arena, Node, Options, nodes::NodeValue};

use crate::{clock, now};

/// HTML that a template prints as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Html(pub(super) String);

impl fmt::Display for Html {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl askama::filters::HtmlSafe for Html {}

/// Renders stored text as Markdown. Raw HTML shows as text, an image becomes a link to it, and a link that is not to
/// the web or a mail address is only its text.
pub fn markdown(text: &str) -> Html {
    let mut options = Options::default();
    options.extension.table = true;
    options.extension.strikethrough = true;
    options.extension.autolink = true;
    options.render.escape = true;
    options.render.hardbreaks = true;

    let arena = Arena::new();
    let document = comrak::parse_document(&arena, text, &options);
    document.descendants().collect::<Vec<_>>().into_iter().for_each(disarm);
    let mut html = r#"<div class="prose" dir="auto">"#.to_owned();
    // Writing to a string cannot fail.
    let _ = comrak::format_html(document, &options, &mut html);
    Html(html + "</div>")
}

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
    Html(crate::exact::pieces(text).map(html).collect())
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

fn disarm(node: Node<'_>) {
    let is_inside_link = || node.ancestors().skip(1).any(|above| matches!(above.data().value, NodeValue::Link(_)));
    let value = node.data().value.clone();
    match value {
        NodeValue::Link(link) | NodeValue::Image(link) if leads_outside(&link.url) && !is_inside_link() => {
            if node.first_child().is_none() {
                node.data_mut().value = NodeValue::Text(link.url.into());
            } else {
                node.data_mut().value = NodeValue::Link(link);
            }
        }
        NodeValue::Link(_) | NodeValue::Image(_) => {
            node.children().collect::<Vec<_>>().into_iter().for_each(|child| node.insert_before(child));
            node.detach();
        }
        // The page's own headings are the first two levels.
        NodeValue::Heading(mut heading) => {
            heading.level = (heading.level + 2).min(6);
            node.data_mut().value = NodeValue::Heading(heading);
        }
        _ => {}
    }
}

fn leads_outside(address: &str) -> bool {
    url::Url::parse(address)
        .is_ok_and(|url| url.scheme() == "mailto" || (url.scheme().starts_with("http") && address.contains("://")))
}

#[cfg(test)]
mod tests {
    use super::{markdown, message};

    #[test]
    fn a_message_has_code_and_no_other_markup() {
        assert_eq!(message("Use `<b>`, not *this*.").to_string(), "Use <code>&#60;b&#62;</code>, not *this*.");
        assert_eq!(message("One ` alone").to_string(), "One ` alone");
    }

    #[test]
    fn stored_text_stays_text() {
        for (text, expected) in [
            ("**bold** <b onclick=x>", "<p><strong>bold</strong> &lt;b onclick=x&gt;</p>"),
            ("<script>alert(1)</script>", "&lt;script&gt;alert(1)&lt;/script&gt;"),
            ("[go](javascript:alert(1)) [home](/sign-out) [data](data:text/html,x)", "<p>go home data</p>"),
            ("![chart](https://example.com/a.png)", r#"<p><a href="https://example.com/a.png">chart</a></p>"#),
            ("![](https://example.com/a.png)", "<p>https://example.com/a.png</p>"),
            (
                "[![in](https://example.com/a.png)](https://example.com)",
                r#"<p><a href="https://example.com">in</a></p>"#,
            ),
            ("# Title", "<h3>Title</h3>"),
        ] {
            let html = markdown(text).to_string().replace('\n', "");
            assert_eq!(html, format!(r#"<div class="prose" dir="auto">{expected}</div>"#), "{text}");
        }
    }
}
