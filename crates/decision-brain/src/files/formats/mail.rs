//! Reads mails and mailboxes: each message as From, To, Subject and Date lines, its own words, and its attachments.

mod body;
mod envelope;
mod mailbox;

use std::io::Read;

use mail_parser::{Message, MessageParser, MessagePart, MimeHeaders, PartType};
use regex::regex;

use self::body::{separate, unflow};
use self::envelope::{Envelope, legible};
use self::mailbox::is_discarded;
pub(in crate::files) use self::mailbox::read as read_mailbox;
use super::html;
use crate::files::format::Format;
use crate::files::{Cause, MAX_TEXT_BYTES, ParsedSource, Part, ReadOptions, marks, text};

/// How many forwards inside forwards are followed.
const MAX_FORWARDS: usize = 8;
/// The parser nests attached mails without limit, and thousands would overflow the stack.
const MAX_ATTACHED_MAILS: usize = 500;

pub(in crate::files) fn read_message(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Vec<Part>, Cause> {
    let mut unwrapped = Vec::new();
    text::as_exported(&mut &*bytes)?.read_to_end(&mut unwrapped)?;
    let bytes = unwrapped.trim_ascii_start();
    let message = parse(bytes)?;
    if message.from().is_none() && message.subject().is_none() && message.date().is_none() {
        return Err(Cause::damaged("it has no From, Subject or Date header"));
    }
    if is_discarded(&message) {
        return Err(Cause::Discarded);
    }
    Ok(parts_of(name, &message, None, options, 0))
}

fn parse(contents: &[u8]) -> Result<Message<'_>, Cause> {
    if regex!(r"(?i)content-type:\s*(?:message/|multipart/digest)")
        .find_iter(&String::from_utf8_lossy(contents))
        .nth(MAX_ATTACHED_MAILS)
        .is_some()
    {
        return Err(Cause::TooDeep { limit: MAX_ATTACHED_MAILS });
    }
    let message = MessageParser::default().parse(contents).or_else(|| {
        // The parser wants at least one header.
        let with_header = [b"MIME-Version: 1.0\n", contents].concat();
        MessageParser::default().parse(&with_header).map(Message::into_owned)
    });
    message.ok_or(Cause::Empty)
}

/// The message itself, then each message that it forwards, then each attachment that could not be read.
fn parts_of(name: &str, message: &Message, received: Option<String>, options: &ReadOptions, depth: usize) -> Vec<Part> {
    let envelope = Envelope::of(message, received);
    let (date, is_forward) = (envelope.date.clone(), envelope.is_forward());
    let (mut words, mut forwarded) = match body_of(message) {
        Ok(body) => separate(&body, is_forward),
        Err(cause) => return vec![Part::new(name, Err(cause))],
    };
    let mut others = Vec::new();
    // A forwarded message has another author and another day, so it is a source of its own.
    while let Some(forward) = forwarded.take().filter(|_| others.len() < MAX_FORWARDS) {
        let (envelope, body) = Envelope::of_forward(&forward, &date);
        let (words, next) = separate(body, envelope.is_forward());
        others.push(Part::new(format!("{name}#forwarded-{}", others.len() + 1), Ok(envelope.around(&words))));
        forwarded = next;
    }
    for (attachment, number) in message.attachments().zip(1..) {
        if let (PartType::Message(inner), true) = (&attachment.body, depth < MAX_FORWARDS) {
            others.extend(parts_of(&format!("{name}#attached-{number}"), inner, date.clone(), options, depth + 1));
        } else if let Some(file_name) = attachment.attachment_name().map(text::one_line) {
            match read_attachment(&file_name, attachment, options) {
                None | Some(Err(Cause::Empty)) => {}
                Some(Ok(parsed))
                    if parsed.attached.is_empty() && words.len() + parsed.body.len() < MAX_TEXT_BYTES / 2 =>
                {
                    words += &format!("\n\nAttached is {file_name}.\n\n{}{}", parsed.body, marks::END);
                }
                Some(read) => {
                    others.push(Part::new(format!("{name}#{file_name}"), read.map(|it| it.dated(date.clone()))))
                }
            }
        }
    }
    let parsed = envelope.around(&words).with("message_id", message.message_id().and_then(legible));
    others.insert(0, Part::new(name, Ok(parsed)));
    others
}

/// The plain text, unless only the HTML shows a table or that something was struck through.
fn body_of(message: &Message) -> Result<String, Cause> {
    let join = |parts: &mut dyn Iterator<Item = &MessagePart>| {
        parts.filter_map(words_of).collect::<Result<Vec<_>, _>>().map(|parts| parts.join("\n\n"))
    };
    let (plain, rich) = (join(&mut message.text_bodies())?, join(&mut message.html_bodies())?);
    let rich_words = separate(&rich, true).0;
    let body =
        if plain.trim().is_empty() || rich_words.contains("~~") || rich.contains("\n| --- |") { rich } else { plain };
    let was_sent_so =
        || regex!("\u{fffd}|=EF=BF=BD").is_match(std::str::from_utf8(message.raw_message()).unwrap_or_default());
    if body.contains('\0') || (body.contains('\u{fffd}') && !was_sent_so()) {
        return Err(Cause::Undecodable("its text is not in the character encoding that it declares".into()));
    }
    Ok(body)
}

fn words_of(part: &MessagePart) -> Option<Result<String, Cause>> {
    let has = |name, value: &str| {
        part.content_type().and_then(|kind| kind.attribute(name)).is_some_and(|it| it.eq_ignore_ascii_case(value))
    };
    match &part.body {
        PartType::Html(page) => Some(html::to_markdown(page)),
        PartType::Text(words) if has("format", "flowed") => Some(Ok(unflow(&text::plain(words), has("delsp", "yes")))),
        PartType::Text(words) => Some(Ok(text::plain(words))),
        _ => None,
    }
}

/// Nothing, if the attachment is not a document.
fn read_attachment(name: &str, attachment: &MessagePart, options: &ReadOptions) -> Option<Result<ParsedSource, Cause>> {
    let read = Format::of(name)?.read_document(attachment.contents(), options)?;
    let is_garbled = attachment.text_contents().is_some_and(|words| words.contains('\u{fffd}'));
    Some(if is_garbled {
        Err(Cause::Undecodable("it is not in the encoding that the mail declares".into()))
    } else {
        read
    })
}
