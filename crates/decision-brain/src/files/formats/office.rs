//! What Word and Excel files share: parts in XML, and the properties among them.

use quick_xml::events::Event;
use roxmltree::{Document, Node, ParsingOptions};

use crate::files::bundle::Bundle;
use crate::files::{Cause, ParsedSource, dates, text};

/// Word itself nests far less; this keeps the stack safe.
const MAX_DEPTH: usize = 100;
/// This bounds the memory that one part's tree takes.
const MAX_NODES: u32 = 4_000_000;

/// Adds the title, the author and the day of the last change, which Word and Excel keep in the same place.
pub(super) fn with_properties(parsed: ParsedSource, bundle: &mut Bundle) -> ParsedSource {
    let read = |root: Node| ["title", "creator", "modified"].map(|name| Some(child(root, name)?.text()?.to_owned()));
    let [title, author, modified] = with_xml(bundle, "docProps/core.xml", read).unwrap_or_default();
    parsed
        .with_property("title", title)
        .with_property("author", author)
        .with("modified", modified.as_deref().and_then(dates::stamp_in))
}

pub(super) fn with_xml<T>(bundle: &mut Bundle, name: &str, read: impl FnOnce(Node) -> T) -> Result<T, Cause> {
    let xml = text::decode(&bundle.read(name)?).map_err(|_| Cause::damaged(format_args!("{name} is not text")))?;
    check_depth(&xml)?;
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&xml, options).map_err(Cause::damaged)?;
    Ok(read(document.root_element()))
}

/// The tree's parser calls itself for each level, with no limit of its own.
fn check_depth(xml: &str) -> Result<(), Cause> {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(xml), 0_usize);
    while depth <= MAX_DEPTH {
        match reader.read_event().map_err(Cause::damaged)? {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
    Err(Cause::TooDeep { limit: MAX_DEPTH })
}

/// Names are compared without their namespace, which differs between the two editions of the format.
pub(super) fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub(super) fn child<'a, 'xml>(parent: Node<'a, 'xml>, wanted: &str) -> Option<Node<'a, 'xml>> {
    parent.children().find(|node| name(*node) == wanted)
}

pub(super) fn attribute<'a>(node: Node<'a, '_>, wanted: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == wanted).map(|attribute| attribute.value())
}

pub(super) fn setting<'a>(parent: Node<'a, '_>, wanted: &str) -> Option<&'a str> {
    attribute(child(parent, wanted)?, "val")
}
