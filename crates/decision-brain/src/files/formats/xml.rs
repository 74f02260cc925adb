//! Follows XML that is too long to be held as a tree, one tag or text at a time.

use std::borrow::Cow;
use std::io::{BufReader, Read};

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::files::Cause;
use crate::files::bundle::Bundle;

/// No editor nests as deep, and the parsers keep something for each level.
pub(super) const MAX_DEPTH: usize = 100;
/// The most that one tag, or the text of one cell, may take.
pub(super) const MAX_PIECE_BYTES: usize = 4 << 20;

/// Names are without their namespace. An empty element is opened and closed like any other.
pub(super) enum Step<'a> {
    Open(Tag<'a>),
    Text(&'a str),
    Close(&'a str),
}

pub(super) struct Tag<'a>(&'a BytesStart<'a>);

impl Tag<'_> {
    pub(super) fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }

    pub(super) fn get(&self, key: &str) -> Option<Cow<'_, str>> {
        let mut attributes = self.0.attributes();
        match attributes
            .with_checks(false)
            .map_while(Result::ok)
            .find(|it| it.key.local_name().into_inner() == key)?
            .value
        {
            Cow::Borrowed(value) => unescape(value).ok(),
            Cow::Owned(value) => Some(unescape(&value).ok()?.into_owned().into()),
        }
    }

    pub(super) fn number(&self, key: &str) -> Option<u32> {
        self.get(key)?.parse().ok()
    }
}

pub(super) fn walk(
    bundle: &mut Bundle,
    name: &str,
    follow: &mut dyn FnMut(Step) -> Result<(), Cause>,
) -> Result<(), Cause> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(bundle.open(name, u64::MAX)?.0).take(0));
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut depth) = (Vec::new(), 0_usize);
    loop {
        buffer.clear();
        reader.get_mut().set_limit(MAX_PIECE_BYTES as u64);
        match reader.read_event_into(&mut buffer).map_err(Cause::damaged)? {
            Event::Start(_) if depth == MAX_DEPTH => return Err(Cause::TooDeep { limit: MAX_DEPTH }),
            Event::Start(tag) => {
                depth += 1;
                follow(Step::Open(Tag(&tag)))?;
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                follow(Step::Close(tag.local_name().into_inner()))?;
            }
            Event::Text(words) => follow(Step::Text(&words))?,
            Event::CData(words) => follow(Step::Text(&words))?,
            Event::GeneralRef(name) => {
                follow(Step::Text(&unescape(&format!("&{};", &*name)).map_err(Cause::damaged)?))?
            }
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => return Err(Cause::damaged(format_args!("{name} is cut short"))),
            _ => {}
        }
    }
}

/// Adds to the text of one cell.
pub(super) fn append(text: &mut String, more: &str) -> Result<(), Cause> {
    text.extend(more.split('\0'));
    if text.len() > MAX_PIECE_BYTES { Err(Cause::TOO_MUCH_TEXT) } else { Ok(()) }
}
