//! Renders stored text as Markdown that can neither run anything nor load anything.

use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream, html};

use super::Html;

/// Renders stored text as Markdown. Raw HTML shows as text, an image becomes a link to it, and a link that is not to
/// the web or a mail address is only its text.
pub fn markdown(text: &str) -> Html {
    let parser = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let mut safe = SafeEvents::default();
    TextMergeStream::new(parser).for_each(|event| safe.add(event));
    let mut html = r#"<div class="prose" dir="auto">"#.to_owned();
    html::push_html(&mut html, safe.events.into_iter());
    // The pages' security policy allows no `style` attribute.
    for cell in ["<th", "<td"] {
        html = html.replace(&format!(r#"{cell} style="text-align: "#), &format!(r#"{cell} align=""#));
    }
    Html(html + "</div>")
}

#[derive(Default)]
struct SafeEvents<'a> {
    events: Vec<Event<'a>>,
    /// For each link or image that is open, whether it is kept as a link.
    links: Vec<bool>,
    is_in_code: bool,
}

impl<'a> SafeEvents<'a> {
    fn add(&mut self, event: Event<'a>) {
        let safe = match event {
            Event::Start(
                Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
            ) => {
                let is_kept = !self.links.contains(&true) && (link_type == LinkType::Email || leads_outside(&dest_url));
                self.links.push(is_kept);
                return self.events.extend(is_kept.then_some(Event::Start(Tag::Link {
                    link_type,
                    dest_url,
                    title,
                    id,
                })));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => return self.end_link(),
            Event::Text(text) if self.links.is_empty() && !self.is_in_code => return self.add_with_links(&text),
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::SoftBreak => Event::HardBreak,
            Event::Start(Tag::Heading { level, id, classes, attrs }) => {
                Event::Start(Tag::Heading { level: below_the_pages_own(level), id, classes, attrs })
            }
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_the_pages_own(level))),
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                self.is_in_code = !self.is_in_code;
                event
            }
            other => other,
        };
        self.events.push(safe);
    }

    /// A link with no text could not be seen, so its address is shown instead.
    fn end_link(&mut self) {
        if self.links.pop() == Some(true) {
            match self.events.pop_if(|last| matches!(last, Event::Start(Tag::Link { .. }))) {
                Some(Event::Start(Tag::Link { dest_url, .. })) => self.events.push(Event::Text(dest_url)),
                _ => self.events.push(Event::End(TagEnd::Link)),
            }
        }
    }

    /// Makes links of the bare addresses in `text`.
    fn add_with_links(&mut self, text: &str) {
        for span in LinkFinder::new().url_must_have_scheme(false).spans(text) {
            let words = Event::Text(span.as_str().to_owned().into());
            let address = match (span.kind(), span.as_str()) {
                (Some(LinkKind::Email), address) => format!("mailto:{address}"),
                (Some(LinkKind::Url), address) if address.starts_with("www.") => format!("http://{address}"),
                (Some(LinkKind::Url), address) if leads_outside(address) => address.to_owned(),
                _ => {
                    self.events.push(words);
                    continue;
                }
            };
            let link =
                Tag::Link { link_type: LinkType::Inline, dest_url: address.into(), title: "".into(), id: "".into() };
            self.events.extend([Event::Start(link), words, Event::End(TagEnd::Link)]);
        }
    }
}

/// A page's own headings are the first two levels.
fn below_the_pages_own(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

fn leads_outside(address: &str) -> bool {
    url::Url::parse(address).is_ok_and(|url| match url.scheme() {
        "http" | "https" => address.contains("://"),
        scheme => scheme == "mailto",
    })
}

#[cfg(test)]
mod tests {
    use super::markdown;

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
            ("one\ntwo", "<p>one<br />two</p>"),
            (
                "See https://example.com/a_b, main.rs and `https://example.org`.",
                concat!(
                    r#"<p>See <a href="https://example.com/a_b">https://example.com/a_b</a>, "#,
                    "main.rs and <code>https://example.org</code>.</p>"
                ),
            ),
            (
                "www.example.com ann@example.com",
                concat!(
                    r#"<p><a href="http://www.example.com">www.example.com</a> "#,
                    r#"<a href="mailto:ann@example.com">ann@example.com</a></p>"#
                ),
            ),
            ("```\nhttps://example.com\n```", "<pre><code>https://example.com</code></pre>"),
            ("| a |\n| -: |", r#"<table><thead><tr><th align="right">a</th></tr></thead><tbody></tbody></table>"#),
        ] {
            let html = markdown(text).to_string().replace('\n', "");
            assert_eq!(html, format!(r#"<div class="prose" dir="auto">{expected}</div>"#), "{text}");
        }
    }
}
