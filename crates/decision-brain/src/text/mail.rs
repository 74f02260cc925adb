//! Tells a mail's own words from the messages that it quotes or forwards.

use std::ops::Range;

use regex::regex;

use super::language::{is_common_word, is_given_name};

/// What to make of lines that may or may not be an earlier message.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum InDoubt {
    /// They are the writer's. For a caller that deletes what is quoted, where a mistake would lose text.
    #[cfg(feature = "files")]
    Own,
    /// They are quoted. For a caller that keeps the text, where a mistake would credit words to the wrong person.
    Quoted,
}

/// The lines of a mail's body, which may hold earlier messages.
pub(crate) struct Thread<'a> {
    lines: &'a [&'a str],
    /// For each line, whether `>` marks it as quoted.
    is_marked: Vec<bool>,
    last_marked: Option<usize>,
    in_doubt: InDoubt,
}

/// One message of a thread.
pub(crate) struct Message {
    /// The numbers of the writer's own lines, with `None` in place of each quotation.
    pub own: Vec<Option<usize>>,
    /// The number of the line after its last.
    pub end: usize,
    /// The first line of the earlier message that it passes on, if it is a forward.
    pub forwarded: Option<usize>,
}

impl<'a> Thread<'a> {
    pub(crate) fn new(lines: &'a [&'a str], in_doubt: InDoubt) -> Self {
        let is_marked = marked_lines(lines);
        Self { lines, last_marked: is_marked.iter().rposition(|is_marked| *is_marked), is_marked, in_doubt }
    }

    /// The message whose body starts at this line. `is_forward` if its subject says so.
    pub(crate) fn message_at(&self, start: usize, is_forward: bool) -> Message {
        let mut own = Vec::new();
        for index in start..self.lines.len() {
            if self.starts_forward(index) {
                return Message { own, end: index, forwarded: Some(index + 1) };
            }
            if let Some(original) = self.start_of_original(index) {
                let is_rule =
                    |line: &Option<usize>| self.text(*line).trim().chars().all(|letter| "-_".contains(letter));
                while own.last().is_some_and(is_rule) {
                    own.pop();
                }
                return Message { own, end: index, forwarded: is_forward.then_some(original) };
            }
            if self.is_marked[index] {
                self.drop_attribution(&mut own);
            } else if self.starts_unmarked_quotation(index) {
                return Message { own, end: index, forwarded: None };
            } else {
                own.push(Some(index));
            }
        }
        Message { own, end: self.lines.len(), forwarded: None }
    }

    /// One of a message's `own` lines.
    pub(crate) fn text(&self, line: Option<usize>) -> &'a str {
        line.map_or("", |index| self.lines[index])
    }

    fn starts_forward(&self, index: usize) -> bool {
        let line = self.lines[index];
        let may_be = || !self.is_marked[index] && line.len() < 200 && line.to_lowercase().contains("forwarded message");
        announces_forward(line) || self.in_doubt == InDoubt::Quoted && may_be()
    }

    /// Outlook marks no line as quoted. It writes a rule or a block of header lines, and the older message follows.
    fn start_of_original(&self, index: usize) -> Option<usize> {
        if announces_original(self.lines[index]) {
            return Some(index + 1);
        }
        let block = HeaderBlock::at(&self.lines[index..]);
        if block.is_some_and(|block| block.is_certain || self.in_doubt == InDoubt::Quoted) {
            return Some(index);
        }
        header_line(self.lines[index]).filter(|(header, _)| *header == Header::From)?;
        let below = self.lines[index + 1..].iter().take(5);
        let headers: Vec<_> = below.filter_map(|line| header_line(line)).map(|(header, _)| header).collect();
        let is_certain = headers.contains(&Header::Date) && headers.contains(&Header::Subject);
        (is_certain || self.in_doubt == InDoubt::Quoted && !headers.is_empty()).then_some(index)
    }

    /// Some programs quote by indenting, or not at all, so that only "On …, Ann wrote:" shows it.
    fn starts_unmarked_quotation(&self, index: usize) -> bool {
        let line = self.lines[index];
        if !is_attribution(line) {
            return false;
        }
        let has_time_or_address = || regex!(r"[0-9]:[0-9]{2}|@").is_match(line);
        let is_certain = self.last_marked < Some(index)
            && (opens_with_date(line) && has_time_or_address() || has_date_and_time(line) && has_address(line));
        // A line as short as "wrote:" is the end of an attribution that was wrapped.
        let may_be = line.contains(|letter: char| letter.is_ascii_digit() || letter == '@') || line.len() < 8;
        let next = (index + 1..self.lines.len()).find(|next| !self.lines[*next].trim().is_empty());
        is_certain || self.in_doubt == InDoubt::Quoted && may_be && next.is_some_and(|next| !self.is_marked[next])
    }

    /// Removes the "On …, Ann wrote:" above a quotation, which may be wrapped over two lines.
    fn drop_attribution(&self, own: &mut Vec<Option<usize>>) {
        let end = own.iter().rposition(|line| !self.text(*line).trim().is_empty()).map_or(0, |last| last + 1);
        let line = |back: usize| end.checked_sub(back).map_or("", |place| self.text(own[place]));
        let (first, last) = (line(2), line(1));
        let is_wrapped = opens_with_date(first) && !opens_with_date(last) && is_attribution(&format!("{first} {last}"));
        own.truncate(end - if is_wrapped { 2 } else { usize::from(is_attribution(last)) });
        own.push(None);
    }
}

/// The runs of lines that quote earlier mails, in order. A forwarded mail is news to the reader, so it is not among them.
///
/// A text that is not known to be a mail counts as one from the first line that only a mail would have.
pub(crate) fn quoted_replies(lines: &[&str], is_mail: bool) -> Vec<Range<usize>> {
    let shows_mail =
        |line: &&str| announces_original(line) || line.ends_with(':') && opens_with_date(line) && is_attribution(line);
    let Some(mut start) = (if is_mail { Some(0) } else { lines.iter().position(shows_mail) }) else {
        return Vec::new();
    };
    let (thread, mut quoted) = (Thread::new(lines, InDoubt::Quoted), Vec::new());
    let mut follows_forward = false;
    loop {
        let head = lines[start..].iter().take_while(|line| line.is_empty() || header_line(line).is_some());
        let headers: Vec<_> = head.clone().filter_map(|line| header_line(line)).collect();
        let says_forward = headers.iter().any(|(header, value)| *header == Header::Subject && is_forward(value));
        // After "see the forwarded message below", the header lines of that message are still to come.
        let awaits_forward = follows_forward && headers.is_empty();
        let mut next = start + head.count();
        let Message { own, end, forwarded } = thread.message_at(next, says_forward || awaits_forward);
        for line in own.into_iter().flatten() {
            quoted.extend((next < line).then_some(next..line));
            next = line + 1;
        }
        let end = if forwarded.is_some() { end } else { lines.len() };
        quoted.extend((next < end).then_some(next..end));
        let Some(forwarded) = forwarded else { return quoted };
        // Only a "From" line tells the readers whose words follow.
        let first =
            lines[forwarded..].iter().position(|line| !line.is_empty()).map_or(lines.len(), |at| forwarded + at);
        let is_foreign = |line: &&str| {
            !line.to_lowercase().starts_with("from:")
                && (header_line(line).is_some_and(|(header, _)| header == Header::From)
                    || HeaderBlock::at(&lines[first..]).is_some())
        };
        if lines.get(first).is_some_and(is_foreign) {
            quoted.push(first..lines.len());
            return quoted;
        }
        (start, follows_forward) = (forwarded, true);
    }
}

/// Whether a subject starts with "Fwd:" or the like.
pub(crate) fn is_forward(subject: &str) -> bool {
    regex!(r"(?i)^\s*(?:\[[^\]]*\]\s*)?(?:fwd?|wg|tr|rv|enc|vb|vl|pd|fs|i|doorst|ilt|továbbítás|пересл|转发|轉寄|転送|전달)\s*[:：]").is_match(subject)
}

/// The header lines that mail programs write into a body.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Header {
    From,
    To,
    Cc,
    Subject,
    Date,
    Other,
}

pub(crate) fn header_line(line: &str) -> Option<(Header, &str)> {
    let (label, value) = line.split_once(':')?;
    let header = match label.trim_matches(['*', ' ', '\u{a0}']).to_lowercase().as_str() {
        "from" | "von" | "de" | "van" | "da" => Header::From,
        "to" | "an" | "à" | "para" | "aan" | "a" => Header::To,
        "cc" => Header::Cc,
        "subject" | "betreff" | "objet" | "asunto" | "assunto" | "onderwerp" | "oggetto" => Header::Subject,
        "date" | "sent" | "datum" | "gesendet" | "envoyé" | "enviado" | "enviado el" | "fecha" | "verzonden"
        | "inviato" => Header::Date,
        "bcc" | "reply-to" | "importance" | "attachments" => Header::Other,
        _ => return None,
    };
    Some((header, value.trim_matches(['*', ' '])))
}

/// Header lines whose labels are in no language that is listed, known by their values: a sender, then a date with its
/// time, the readers and a subject.
pub(crate) struct HeaderBlock<'a> {
    #[cfg_attr(not(feature = "files"), expect(dead_code))]
    pub headers: Vec<(Header, &'a str)>,
    /// Whether nothing but a mail program would have written it.
    is_certain: bool,
}

impl<'a> HeaderBlock<'a> {
    const MAX_LINES: usize = 6;

    pub(crate) fn at(lines: &[&'a str]) -> Option<Self> {
        let (label, sender) = labelled(lines.first()?)?;
        let is_person = has_address(sender) || !sender.contains(|letter: char| letter.is_ascii_digit());
        // "Host:", "When:" and "Where:" are an invitation's lines.
        let is_known = |word: &str| word.len() > 2 && (is_common_word(word) || is_given_name(word));
        if !is_person || header_line(lines[0]).is_some() || label.to_lowercase().split(' ').any(is_known) {
            return None;
        }
        let mut headers = vec![(Header::From, sender)];
        for (_, value) in lines[1..].iter().take(Self::MAX_LINES - 1).map_while(|line| labelled(line)) {
            let lacks = |header| headers.iter().all(|(known, _)| *known != header);
            let header = match has_address(value) {
                false if has_date_and_time(value) && lacks(Header::Date) => Header::Date,
                true if lacks(Header::To) => Header::To,
                true => Header::Cc,
                false => Header::Subject,
            };
            headers.push((header, value));
        }
        let is_dated = headers.iter().take(4).any(|(header, _)| *header == Header::Date);
        let addresses = headers.iter().filter(|(_, value)| has_address(value)).count();
        let is_certain = headers.len() > 3 && has_address(sender) && (addresses > 1 || headers[1].0 == Header::Date);
        (is_dated && headers.len() > if addresses > 0 { 2 } else { 3 }).then_some(Self { headers, is_certain })
    }
}

fn labelled(line: &str) -> Option<(&str, &str)> {
    let head = &line[..line.floor_char_boundary(60)];
    let colon = head.find([':', '：'])?;
    let label = line[..colon].trim_matches(['*', ' ', '\u{a0}', '\u{3000}']);
    let value = line[colon..].trim_start_matches([':', '：']).trim_matches(['*', ' ', '\t']);
    let is_label = label.starts_with(char::is_alphabetic)
        && label.split(' ').count() <= 3
        && !label.contains(|letter: char| letter.is_ascii_digit());
    is_label.then_some((label, value))
}

fn has_address(text: &str) -> bool {
    text.contains('@') && regex!(r"[^\s@]@[^\s@]+\.[A-Za-z]").is_match(text)
}

fn has_date_and_time(text: &str) -> bool {
    let date = regex!(r"[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{2,4}|(?:19|20)[0-9]{2}").find(text);
    date.is_some_and(|date| regex!(r"[0-9][:.h][0-9]{2}").is_match(&text[date.end()..]))
}

/// `>50% of trials convert` is no quote.
pub(crate) fn is_quoted(line: &str) -> bool {
    line.trim_start().strip_prefix('>').is_some_and(|rest| !regex!(r"^(?:=|\p{Sc}?[0-9])").is_match(rest))
}

fn announces_forward(line: &str) -> bool {
    line.trim_end().ends_with(['-', ':']) && regex!(
        r"(?ix) ^ \s* (?: -{2,} \s* (?:forwarded\ message|weitergeleitete\ nachricht|message\ transféré|mensaje\ reenviado) \s* -{2,}
                       | (?:>\ )? begin\ forwarded\ message: ) \s* $"
    )
    .is_match(line)
}

/// "Ann wrote:", by its verb, or in any language by a date and an address before the colon.
fn is_attribution(line: &str) -> bool {
    line.trim_end().ends_with([':', '：']) && regex!(
        r"(?ix) (?: \b(?:wrote|writes|a\ écrit|escribió|escreveu|ha\ scritto) | \b(?:schrieb|schreef|skrev)\b.{0,120}
                  | 写道 | [0-9]{4}.{0,120}@[^\s>]+\s?>
                  | [0-9]{2}.{0,40}[0-9][:.][0-9]{2}.{0,120}@[^\s>)]+\s?[>)].{0,40} ) \s* [:：] \s* $"
    )
    .is_match(line)
}

fn opens_with_date(line: &str) -> bool {
    regex!(r"^\s*(?:On|Am|Le|El|Em|Op|Il|Den) .*[0-9]").is_match(line)
}

fn announces_original(line: &str) -> bool {
    line.trim_start().starts_with("--")
        && regex!(
            r"(?i)^\s*-{2,}\s*(?:original message|ursprüngliche nachricht|message d'origine|mensaje original)\s*-{2,}\s*$"
        )
        .is_match(line)
}

/// Inside a quotation, or right below its attribution, even `>50 customers` is quoted.
fn marked_lines(lines: &[&str]) -> Vec<bool> {
    let has_mark = |line: &str| line.trim_start().starts_with('>');
    let (mut marked, mut is_announced) = (Vec::new(), false);
    for run in lines.chunk_by(|above, below| has_mark(above) == has_mark(below)) {
        let is_quotation = has_mark(run[0]) && (is_announced || run.iter().any(|line| is_quoted(line)));
        marked.extend(std::iter::repeat_n(is_quotation, run.len()));
        is_announced = run.iter().rfind(|line| !line.trim().is_empty()).is_some_and(|line| is_attribution(line));
    }
    marked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_reply_quotes_is_set_aside() {
        // A line that is to be set aside starts with `~`.
        for (is_mail, text) in [
            (true, "From: Ann|Subject: Re: Price||Too dear.|~On 1 Feb 2026, Bo wrote:|~> It is $5.|Sorry."),
            (true, "Too dear.|~On 1 Feb 2026, Bo wrote:|~It is $5."),
            (true, "Too dear.|~From: Bo|~To: Ann|~It is $5."),
            (true, "Zu teuer.|~Von: Bo|~Gesendet: Sonntag|~Es kostet 5 €."),
            (true, ">50% of trials convert.|As the auditor wrote:|all is well."),
            (true, "See this.|-- Forwarded message --|From: Cy|To: Ann||No budget.|~> Older|Bye."),
            (true, "See the forwarded message.|Thanks|From: Cy|To: Ann||No budget.|~From: Bo|~To: Cy|~Older"),
            (true, "Subject: FW: No||See this.|From: Cy|To: Ann||No budget."),
            (true, "Kiitos.|~Lähettäjä: Bo <bo@b.example>|~Lähetetty: 8.6.2026 16.40|~Aihe: Hinta|~It is $5."),
            (true, "Yes.|~差出人： Bo|~送信日時： 2026年6月8日 16:40|~宛先： Ann|~件名： Price|~It is $5."),
            (true, "Tak.|~W dniu 8.06.2026 o 16:40, Bo <bo@b.example> pisze:|~It is $5."),
            (true, "Subject: FW: No||See this.|~Od: Cy <cy@c.example>|~Wysłano: 8.6.2026 16:40|~Do: Ann|~No budget."),
            (true, "Host: Bo <bo@b.example>|When: 8 June 2026 16:40|Where: Zoom|Topic: Price|MRR is $5k."),
            (false, "> A motto|From: Berlin|To: Paris"),
            (false, "> A motto|~On 1 Feb 2026, Bo wrote:|~> It is $5.|Too dear.|~From: Cy|~To: Bo"),
        ] {
            let marked: Vec<_> = text.split('|').collect();
            let lines: Vec<_> = marked.iter().map(|line| line.trim_start_matches('~')).collect();
            let expected = (0..lines.len()).filter(|index| marked[*index].starts_with('~'));
            let found = quoted_replies(&lines, is_mail).into_iter().flatten();
            assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "{text}");
        }
    }
}
