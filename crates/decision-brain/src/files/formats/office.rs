//! What office files share: parts in XML, the links between them, and the properties among them.

use std::collections::HashMap;

use encoding_rs::UTF_8;
use quick_xml::events::Event;
use roxmltree::{Document, Node, ParsingOptions};

use super::xml::MAX_DEPTH;
use crate::files::bundle::Bundle;
use crate::files::{Cause, ParsedSource, dates};

/// This bounds the memory that one part's tree takes, counting its attributes too.
const MAX_NODES: usize = 3_000_000;

/// Adds the title, the author and the day of the last change.
pub(super) fn with_properties(parsed: ParsedSource, bundle: &mut Bundle) -> ParsedSource {
    let (part, keys) = match bundle.has("meta.xml") {
        true => ("meta.xml", ["title", "initial-creator", "date"]),
        false => ("docProps/core.xml", ["title", "creator", "modified"]),
    };
    let read =
        |root: Node| keys.map(|key| Some(root.descendants().find(|node| name(*node) == key)?.text()?.to_owned()));
    let [title, author, modified] = with_xml(bundle, part, read).unwrap_or_default();
    parsed
        .with_property("title", title)
        .with_property("author", author)
        .with("modified", modified.as_deref().and_then(dates::stamp_in))
}

/// The parts that one part links to: by the link's id, its kind and the part's name.
#[derive(Default)]
pub(super) struct Links(HashMap<String, (String, String)>);

impl Links {
    pub(super) fn by_id(&self, id: &str) -> Option<String> {
        self.0.get(id).map(|(_, part)| part.clone())
    }

    /// The part that an element's `r:id` names.
    pub(super) fn of(&self, node: Node) -> Option<String> {
        self.by_id(node.attributes().find(|it| it.name() == "id" && it.namespace().is_some())?.value())
    }

    pub(super) fn of_kind(&self, wanted: &str) -> Option<String> {
        self.0.values().filter(|(kind, _)| kind == wanted).map(|(_, part)| part).min().cloned()
    }
}

pub(super) fn links(bundle: &mut Bundle, part: &str) -> Result<Links, Cause> {
    let (folder, file_name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    let link = |link: Node| {
        let (target, kind) = (attribute(link, "Target")?, attribute(link, "Type")?.rsplit('/').next()?);
        let mut path = Vec::new();
        for step in folder.split('/').filter(|_| !target.starts_with('/')).chain(target.split('/')) {
            match step {
                "" | "." => {}
                ".." => drop(path.pop()),
                step => path.push(step),
            }
        }
        Some((attribute(link, "Id")?.to_owned(), (kind.to_owned(), path.join("/"))))
    };
    match format!("{folder}_rels/{file_name}.rels") {
        list if bundle.has(&list) => with_xml(bundle, &list, |root| Links(root.children().filter_map(link).collect())),
        _ => Ok(Links::default()),
    }
}

/// The name of the part that all the others hang on.
pub(super) fn main_part(bundle: &mut Bundle, usual: &str) -> String {
    links(bundle, "").ok().and_then(|links| links.of_kind("officeDocument")).unwrap_or_else(|| usual.to_owned())
}

pub(super) fn with_xml<T>(bundle: &mut Bundle, name: &str, read: impl FnOnce(Node) -> T) -> Result<T, Cause> {
    let bytes = bundle.read(name)?;
    let (xml, _, has_faults) = UTF_8.decode(&bytes);
    if has_faults {
        return Err(Cause::damaged(format_args!("{name} is not text")));
    }
    check_size(&xml)?;
    let options = ParsingOptions { nodes_limit: MAX_NODES as u32, ..ParsingOptions::default() };
    Ok(read(Document::parse_with_options(&xml, options).map_err(Cause::damaged)?.root_element()))
}

/// The tree's parser calls itself for each level, with no limit of its own.
fn check_size(xml: &str) -> Result<(), Cause> {
    let (mut reader, mut depth, mut nodes) = (quick_xml::Reader::from_str(xml), 0_usize, 0);
    reader.config_mut().expand_empty_elements = true;
    while depth <= MAX_DEPTH {
        match reader.read_event().map_err(Cause::damaged)? {
            _ if nodes > MAX_NODES => return Err(Cause::TOO_MUCH_TEXT),
            Event::Start(tag) => (depth, nodes) = (depth + 1, nodes + 1 + tag.matches('=').count()),
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return Ok(()),
            _ => nodes += 1,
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
