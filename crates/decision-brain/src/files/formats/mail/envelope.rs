//! A mail's sender, recipients, subject and date, from its headers or from the lines above a forwarded message.

use mail_parser::{Addr, Address, HeaderName, Message};

use crate::domain::source::SourceType;
use crate::files::{ParsedSource, dates, text};
use crate::text::mail::{self, Header};

/// Who wrote to whom, when and about what.
#[derive(Default)]
pub(super) struct Envelope {
    from: Option<String>,
    to: Vec<String>,
    cc: Vec<String>,
    subject: Option<String>,
    pub date: Option<String>,
}

impl Envelope {
    pub(super) fn of(message: &Message, received: Option<String>) -> Self {
        let people =
            |field: Option<&Address>| field.iter().flat_map(|it| it.iter()).filter_map(person).collect::<Vec<_>>();
        Self {
            from: people(message.from()).into_iter().next(),
            to: people(message.to()),
            cc: people(message.cc()),
            subject: message.subject().and_then(legible).map(text::one_line),
            date: (message.date().and_then(|date| dates::stamp_in(&date.to_rfc3339())))
                .or_else(|| dates::stamp_in(message.header_raw(HeaderName::Date)?))
                .or(received),
        }
    }

    /// Reads the header lines that a mail program writes above a forwarded message.
    pub(super) fn of_forward<'a>(forward: &'a str, forwarded_on: &Option<String>) -> (Self, &'a str) {
        let mut envelope = Self { date: forwarded_on.clone(), ..Self::default() };
        let mut rest = forward.trim_start();
        let lines = Vec::from_iter(rest.lines());
        let listed = || lines.iter().map_while(|line| mail::header_line(line)).collect();
        for (label, value) in mail::HeaderBlock::at(&lines).map_or_else(listed, |block| block.headers) {
            let value = value.replace("[mailto:", "<").replace(']', ">");
            let people = || value.split_inclusive(['>', ';']).map(|it| it.trim_matches([',', ';', ' ']).to_owned());
            match label {
                Header::From => envelope.from = Some(value),
                Header::To => envelope.to = people().filter(|name| !name.is_empty()).collect(),
                Header::Cc => envelope.cc = people().filter(|name| !name.is_empty()).collect(),
                Header::Subject => envelope.subject = Some(value),
                Header::Date => envelope.date = dates::stamp_in(&value).or(envelope.date),
                Header::Other => {}
            }
            rest = rest.split_once('\n').map_or("", |(_, rest)| rest);
        }
        (envelope, rest)
    }

    pub(super) fn is_forward(&self) -> bool {
        self.subject.as_deref().is_some_and(mail::is_forward)
    }

    /// The mail's text: its header lines, and then its words.
    pub(super) fn around(self, words: &str) -> ParsedSource {
        let lines = [
            ("From", self.from.clone().unwrap_or_default()),
            ("To", self.to.join(", ")),
            ("Cc", self.cc.join(", ")),
            ("Subject", self.subject.clone().unwrap_or_default()),
            ("Date", self.date.iter().flat_map(|date| date.chars().take("2026-03-01".len())).collect()),
        ];
        let lines = lines.iter().filter(|(_, value)| !value.is_empty());
        let head: String = lines.map(|(label, value)| format!("{label}: {value}\n")).collect();
        ParsedSource::new(SourceType::Email, text::tidy(&format!("{head}\n{words}")))
            .dated(self.date)
            .with("title", self.subject)
            .with("author", self.from.as_ref())
            .with_participants(self.from.into_iter().chain(self.to).chain(self.cc))
    }
}

fn person(address: &Addr) -> Option<String> {
    // "Lee, Ann" would read as two people in a list.
    let name = address.name().and_then(legible).map(|name| match name.split_once(", ") {
        Some((last, first)) if !last.contains(' ') && !first.contains([',', '.']) => format!("{first} {last}"),
        _ => text::one_line(name),
    });
    match (name, address.address().and_then(legible)) {
        (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
        (name, address) => name.or(address.map(str::to_owned)),
    }
}

/// A header that could not be decoded is left out, rather than garbled or made to cost the whole message.
pub(super) fn legible(header: &str) -> Option<&str> {
    (!header.contains('\u{fffd}')).then_some(header)
}
