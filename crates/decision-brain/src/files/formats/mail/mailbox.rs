//! Streams a mailbox one message at a time, and leaves out spam, trash and drafts.

use std::io::{BufRead, Read};

use chrono::DateTime;
use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{Message, MessageParser};
use mcp_core::digest::sha256_hex;
use regex::regex;

use super::envelope::legible;
use super::{parse, parts_of};
use crate::files::parts::Parts;
use crate::files::{Cause, Part, text};

const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// A longer line is read in pieces.
const MAX_LINE_BYTES: u64 = 1 << 20;

pub(in crate::files) fn read(name: &str, source: &mut dyn Read, parts: &mut Parts) -> Result<(), Cause> {
    let mut mailbox = text::as_exported(source)?;
    if !mailbox.fill_buf()?.trim_ascii_start().starts_with(b"From ") {
        return Err(Cause::damaged("it does not start with a \"From \" line"));
    }
    // Apple Mail exports a folder that has the mailbox's name.
    let folder = name.rsplit(['/', '\\']).find(|part| *part != "mbox").unwrap_or_default().trim_end_matches(".mbox");
    if is_discarding(folder) {
        return Err(Cause::Discarded);
    }
    let is_inbox = folder.eq_ignore_ascii_case("inbox");
    let (mut message, mut line, mut is_at_start, mut has_kept) = (Vec::new(), Vec::new(), true, false);
    loop {
        line.clear();
        let is_over = mailbox.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0;
        if (is_over || is_at_start && line.starts_with(b"From ")) && !message.trim_ascii().is_empty() {
            has_kept |= add_message(name, &std::mem::take(&mut message), is_inbox, parts)?;
        }
        if is_over {
            return if has_kept { Ok(()) } else { Err(Cause::Discarded) };
        }
        if message.len() <= MAX_MESSAGE_BYTES {
            message.extend(&line);
        }
        is_at_start = line.ends_with(b"\n");
    }
}

/// Takes a message below its "From " line, and says whether it was kept.
fn add_message(name: &str, written: &[u8], is_inbox: bool, parts: &mut Parts) -> Result<bool, Cause> {
    let Some(entry) = MessageIterator::new(written.trim_ascii_start()).next().transpose()? else { return Ok(true) };
    let head = MessageParser::default().parse_headers(entry.contents());
    // A filter's flag stays on a message that a person has moved back, so what says where it is now counts for more.
    let is_flagged = |head: &Message| {
        !is_inbox
            && head.header_raw("X-Gmail-Labels").is_none()
            && head.header_raw("X-Spam-Flag").is_some_and(|flag| flag.trim().eq_ignore_ascii_case("yes"))
    };
    if head.as_ref().is_some_and(|head| is_discarded(head) || is_flagged(head)) {
        return Ok(false);
    }
    // A message's position changes whenever an earlier one is deleted, so it is no part of the name.
    let id = head.as_ref().and_then(|head| legible(head.message_id()?)).filter(|id| id.len() <= 200);
    let name = format!("{name}#{}", id.map_or_else(|| digest(entry.contents()), str::to_owned));
    let received =
        DateTime::from_timestamp(entry.internal_date().cast_signed(), 0).filter(|_| entry.internal_date() > 0);
    let message = match written.len() {
        0..=MAX_MESSAGE_BYTES => parse(entry.contents()),
        _ => Err(Cause::TooLarge { what: "the message", limit: MAX_MESSAGE_BYTES as u64 }),
    };
    let found = match message {
        Ok(message) => parts_of(&name, &message, received.map(|it| it.to_rfc3339()), parts.options, 0),
        Err(cause) => vec![Part::new(name, Err(cause))],
    };
    found.into_iter().try_for_each(|part| parts.add(part)).map(|()| true)
}

/// Whether the headers that mail programs add say that it is spam, was deleted or was never sent.
pub(super) fn is_discarded(message: &Message) -> bool {
    const EXPUNGED: u32 = 0x8;
    let header = |name: &'static str| message.header_raw(name).map(str::trim);
    // Gmail encodes labels that are not ASCII, as a subject is encoded.
    let decoded = |labels: &str| {
        let header = format!("Subject: {labels}\n\n");
        Some(MessageParser::default().parse(&header)?.subject()?.to_owned())
    };
    let mut labels = ["X-Gmail-Labels", "X-Folder"].into_iter().filter_map(header).filter_map(decoded);
    labels.any(|labels| labels.split(',').any(is_discarding))
        || header("X-Mozilla-Status")
            .and_then(|it| u32::from_str_radix(it, 16).ok())
            .is_some_and(|it| it & EXPUNGED != 0)
        || header("X-Mozilla-Draft-Info").is_some()
        || header("X-Unsent") == Some("1")
        || header("X-Status").is_some_and(|flags| flags.len() <= 5 && flags.contains(['D', 'T']))
}

/// Whether it is what mail programs call their folder of spam, trash or drafts.
fn is_discarding(folder: &str) -> bool {
    let folder = folder.rsplit(['/', '\\']).next().unwrap_or_default().trim().to_lowercase();
    regex!(
        r"(?x) ^ (?: spam | junk (?:[-\x20]e?-?mail)? | bulk\x20mail | trash | bin | deleted (?:\x20(?:items|messages))? | drafts?
          | papierkorb | entwürfe | entwurf | gelöschte\x20elemente | corbeille | brouillons? | (?:courrier\x20)?indésirables?
          | papelera | borrador(?:es)? | correo\x20no\x20deseado | cestino | bozze | bozza | lixeira | rascunhos?
          | prullenbak | concepten | papperskorg(?:en)? | skräppost | utkast | kosz | wersje\x20robocze | корзина | спам | черновики
          | ゴミ箱 | 迷惑メール | 下書き | 垃圾邮件 | 已删除邮件 | 草稿 ) $"
    )
    .is_match(&folder)
}

fn digest(contents: &[u8]) -> String {
    let without_returns: Vec<_> = contents.trim_ascii().iter().copied().filter(|byte| *byte != b'\r').collect();
    sha256_hex(without_returns)[..16].to_owned()
}
