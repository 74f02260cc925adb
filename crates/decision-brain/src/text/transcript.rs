//! Finds the turns of a transcript or a chat by their shape: a name beside a time, or on a line of its own.
//!
//! A plain `Name: words` line is not told from a label here, since that takes knowing who is who.

use std::collections::HashMap;
use std::ops::Range;

use regex::regex;

use super::language::{is_common_word, is_given_name};

const MAX_NAME_BYTES: usize = 60;
const MAX_NAME_WORDS: usize = 5;
/// A time stamp further into a line than this is one that somebody speaks of.
const MAX_HEAD_BYTES: usize = 160;
/// In a log, a diary or a report, lines of these shapes are few among the others.
const MAX_LINES_A_TURN: usize = 12;
const MAX_LINES_AN_UNTIMED_TURN: usize = 5;
const LOG_LEVELS: [&str; 8] = ["info", "warn", "warning", "error", "debug", "trace", "fatal", "notice"];

/// What opens a turn. All ranges are in bytes.
#[derive(Debug)]
pub(crate) struct Head {
    /// From the start of its first line to where the words start.
    pub range: Range<usize>,
    pub speaker: Range<usize>,
    /// The date in figures that a chat writes before each message.
    pub day: Option<Range<usize>>,
    #[cfg_attr(not(feature = "files"), allow(dead_code))]
    pub clock: Option<Range<usize>>,
}

/// The heads of a text's turns, in order. Empty if it is no transcript.
pub(crate) fn heads(text: &str) -> Vec<Head> {
    let lines = Vec::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty()));
    let reader = Lines { text, lines: &lines };
    let timed = reader.all(Lines::timed_head);
    if reader.is_conversation(&timed) {
        return timed;
    }
    let untimed = reader.all(Lines::untimed_head);
    let counts = reader.turns_by_speaker(&untimed);
    let takes_turns = counts.len() > 1 && counts.len() < untimed.len();
    if takes_turns && untimed.len() * MAX_LINES_AN_UNTIMED_TURN >= lines.len() { untimed } else { Vec::new() }
}

struct Lines<'a> {
    text: &'a str,
    /// Those that are not blank, each a slice of `text`.
    lines: &'a [&'a str],
}

/// A time stamp, with what stands around it on its line.
struct Stamp<'a> {
    before: &'a str,
    day: Option<&'a str>,
    clock: &'a str,
    after: &'a str,
}

impl<'a> Lines<'a> {
    fn all(&self, head_at: fn(&Self, usize) -> Option<Head>) -> Vec<Head> {
        let mut heads: Vec<Head> = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            if heads.last().is_none_or(|last| last.range.end <= self.place(line).start) {
                heads.extend(head_at(self, index));
            }
        }
        heads
    }

    fn timed_head(&self, index: usize) -> Option<Head> {
        let (line, next) = (self.lines[index], self.lines.get(index + 1).copied().unwrap_or_default());
        let (stamp, (speaker, words)) = match Stamp::in_line(line) {
            // A caption's times, and then its speaker.
            Some(stamp) if stamp.is_alone() => (stamp, name_and_words(next)?),
            Some(stamp) if stamp.before.is_empty() => {
                let turn = name_and_words(stamp.after)?;
                (stamp, turn)
            }
            Some(stamp) => {
                let words = stamp.after.strip_prefix(':').or(Some(stamp.after).filter(|after| after.is_empty()))?;
                let speaker = Some(stamp.before.trim_end_matches(':')).filter(|name| is_name(name, true))?;
                (stamp, (speaker, words.trim_start()))
            }
            None => {
                let stamp = Stamp::in_line(next).filter(|stamp| stamp.is_alone() && !next.contains("-->"))?;
                let speaker = Some(line.trim_matches(is_spacer)).filter(|name| is_name(name, false))?;
                (stamp, (speaker, &next[next.len()..]))
            }
        };
        Some(Head {
            range: self.place(line).start..self.place(words).start,
            speaker: self.place(speaker),
            day: stamp.day.map(|day| self.place(day)),
            clock: Some(self.place(stamp.clock)),
        })
    }

    /// A person's full name on a line of its own, above a sentence.
    fn untimed_head(&self, index: usize) -> Option<Head> {
        let line = self.lines[index];
        let name = line.split(" -").next().filter(|_| line.len() <= 2 * MAX_NAME_BYTES)?;
        let is_head = is_name(name, false) && is_full_name(name) && !line.ends_with('.');
        let place = self.place(line);
        (is_head && self.lines.get(index + 1)?.ends_with(['.', '?', '!'])).then(|| Head {
            range: place.clone(),
            speaker: self.place(name),
            day: None,
            clock: None,
        })
    }

    /// An agenda has times beside its lines too, but there the names are no people's, and few come twice.
    fn is_conversation(&self, heads: &[Head]) -> bool {
        let counts = self.turns_by_speaker(heads);
        let again: usize = counts.values().filter(|&&count| count > 1).sum();
        let is_person = |name: &&str| {
            let first = name.split(' ').next().unwrap_or_default().to_lowercase();
            is_given_name(&first) || !is_common_word(&first)
        };
        let is_recorded = |head: &Head| head.day.is_some() || self.text[head.range.clone()].contains("-->");
        let is_speaker = |name: &&str| is_full_name(name) || regex!(r"^(?:Unknown )?Speaker(?: \w+)?$").is_match(name);
        let are_people = counts.keys().all(is_speaker) || counts.keys().all(is_person) && heads.iter().all(is_recorded);
        // People who take turns may each speak for a page.
        let is_exchange = are_people && counts.len() > 1 && again == heads.len();
        let has_people = counts.len() > 1 || counts.keys().any(is_person);
        (heads.len() > 1 || heads.iter().any(|head| head.day.is_some()))
            && (is_exchange || heads.len() * MAX_LINES_A_TURN >= self.lines.len())
            && (are_people || has_people && again * 2 >= heads.len())
    }

    fn turns_by_speaker(&self, heads: &[Head]) -> HashMap<&'a str, usize> {
        let mut counts = HashMap::new();
        heads.iter().for_each(|head| *counts.entry(&self.text[head.speaker.clone()]).or_default() += 1);
        counts
    }

    /// Where a slice of the text lies in it.
    fn place(&self, slice: &str) -> Range<usize> {
        let start = slice.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + slice.len()
    }
}

impl<'a> Stamp<'a> {
    fn in_line(line: &'a str) -> Option<Self> {
        let head = &line[..line.floor_char_boundary(MAX_HEAD_BYTES)];
        if !head.as_bytes().windows(2).any(|pair| matches!(pair, [b'0'..=b'9', b':' | b'.'])) {
            return None;
        }
        let found = regex!(
            r"(?x) (?: (?<day> [0-9]{1,4} [-./] [0-9]{1,2} [-./] [0-9]{1,4} ) \.? ,? \x20 (?<timed> [0-9]{1,2} (?:[:.][0-9]{2}){1,2} )
                     | (?<clock> [0-9]{1,3} (?::[0-9]{1,2}){1,2} ) (?: [.,][0-9]{1,3} )? )
                   (?: [\x20\u{a0}\u{202f}]? (?: [AP]M | [ap]m | [ap]\.\x20?m\. ) )?
                   (?: (?: \x20? (?:-->|-|–) \x20? | , ) [0-9]{1,2} : [0-9:.,]+ )?"
        )
        .captures(head)?;
        let whole = found.get(0)?;
        Some(Self {
            before: line[..whole.start()].trim_matches(|letter| is_spacer(letter) || letter == '('),
            day: found.name("day").map(|day| day.as_str()),
            clock: found.name("clock").or(found.name("timed"))?.as_str(),
            after: line[whole.end()..].trim_start_matches(|letter| is_spacer(letter) || letter == ')'),
        })
    }

    fn is_alone(&self) -> bool {
        self.before.is_empty() && self.after.is_empty()
    }
}

/// The two parts of "Ann Lee: words", of Zoom's "From Ann Lee to Everyone: words", and of a name alone.
fn name_and_words(text: &str) -> Option<(&str, &str)> {
    let colon = text.split_once(':').filter(|(_, words)| words.is_empty() || words.starts_with([' ', '\t', '*']));
    let (label, words) = colon.unwrap_or((text, &text[text.len()..]));
    let sender = label.strip_prefix("From ").and_then(|rest| rest.split(" to ").next()?.split(" To ").next());
    let name = sender.unwrap_or(label).trim_matches(is_spacer);
    is_name(name, colon.is_some()).then_some((name, words.trim_start_matches([' ', '\t', '*'])))
}

/// What programs put between a time, a name and the words, with WhatsApp's invisible marks.
fn is_spacer(letter: char) -> bool {
    letter.is_whitespace() || "[]*#@,|-–—~\u{200e}\u{200f}\u{202a}\u{202c}\u{feff}".contains(letter)
}

/// Capitals are not asked of a name that is marked off, as by a colon.
fn is_name(label: &str, is_marked_off: bool) -> bool {
    let name = label.split('(').next().unwrap_or_default().trim_end();
    let words = || name.split_whitespace();
    let is_plain = |letter: char| letter.is_alphanumeric() || !letter.is_ascii() || " .,'-_+@&".contains(letter);
    let has_capitals = || words().all(|word| !word.starts_with(char::is_lowercase) || word.len() <= 3 && word != name);
    label.len() <= 2 * MAX_NAME_BYTES
        && name.len() <= MAX_NAME_BYTES
        && name.starts_with(|letter: char| letter.is_alphabetic() || letter == '+')
        && name.chars().all(is_plain)
        && words().count() <= MAX_NAME_WORDS
        && !LOG_LEVELS.contains(&&*name.to_lowercase())
        && (is_marked_off && words().count() <= 3 || has_capitals() && (is_marked_off || !name.ends_with('.')))
}

/// Whether it reads as two or three words of a person's name.
pub(crate) fn is_full_name(label: &str) -> bool {
    let name = label.split('(').next().unwrap_or_default();
    let words = Vec::from_iter(name.split([' ', ',']).filter(|word| !word.is_empty()).take(4));
    let is_proper = |word: &&str| {
        let lower = word.to_lowercase();
        word.starts_with(char::is_uppercase) && (is_given_name(&lower) || !is_common_word(&lower))
    };
    (2..=3).contains(&words.len()) && words.iter().all(is_proper)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turns(text: &str) -> Vec<String> {
        let found = heads(text);
        let ends = found.iter().skip(1).map(|head| head.range.start).chain([text.len()]);
        let turn = |(head, end): (&Head, usize)| {
            format!("{}: {}", &text[head.speaker.clone()], text[head.range.end..end].trim())
        };
        found.iter().zip(ends).map(turn).collect()
    }

    #[test]
    fn every_programs_shape_gives_the_same_turns() {
        let said = [("Runa Velde", "Hello there."), ("Pim Aldous", "It is 10:30 here."), ("Runa Velde", "Good.")];
        for shape in [
            "NAME  0:03\nWORDS\n\n",
            "NAME 0:03\nWORDS\n",
            "NAME (00:03):\nWORDS\n",
            "NAME [00:00:03]: WORDS\n",
            "NAME - 00:03\nWORDS\n",
            "NAME: 00:03\nWORDS\n",
            "NAME\n10:03 AM\nWORDS\n",
            "NAME\nWORDS\n\n",
            "NAME, [14.05.2026 15:30]\nWORDS\n",
            "[NAME] 10:00:03\nWORDS\n",
            "0:03 - NAME\n  WORDS\n\n",
            "@0:03 - **NAME**\nWORDS\n",
            "0:03 | NAME\nWORDS\n",
            "[10:03 AM] NAME\nWORDS\n",
            "00:00:03\tNAME:\tWORDS\n",
            "10:00:03 From NAME to Everyone:\n\tWORDS\n",
            "10:00:03\t From  NAME : WORDS\n",
            "0:0:3.0 --> 0:0:4.5\nNAME\nWORDS\n",
            "00:00:03.120,00:00:06.120\nNAME: WORDS\n\n",
            "\u{200e}[03/02/2026, 09:14:02] ~\u{202f}NAME: WORDS\n",
            "5/14/26, 3:30\u{202f}PM - NAME: WORDS\n",
            "14.5.2026 15.30 - NAME: WORDS\r\n",
        ] {
            let text = said.map(|(name, words)| shape.replace("NAME", name).replace("WORDS", words)).concat();
            assert_eq!(turns(&text), said.map(|(name, words)| format!("{name}: {words}")), "{shape:?}");
        }
    }

    #[test]
    fn people_who_each_speak_once_are_a_conversation_too() {
        let text = "Odo Brandt  0:03\nHello.\n\nUnknown Speaker  0:09\nHi.\n\nSpeaker 2  0:12\nGood.";
        assert_eq!(turns(text), ["Odo Brandt: Hello.", "Unknown Speaker: Hi.", "Speaker 2: Good."]);
    }

    #[test]
    fn an_agenda_a_log_and_a_list_of_people_are_no_transcripts() {
        for text in [
            "9:00 - Welcome\n9:30 - Budget\n10:30 - Break\n11:00 - Hiring\n12:00 - Plans\n15:00 - Break",
            "10:00:01 INFO: started\n10:00:02 INFO: ready\n10:00:09 ERROR: lost",
            "Runa Velde\nShe runs sales.\n\nPim Aldous\nHe runs support.",
            "We met at 10:30 and spoke.\nWe left at 11:45 or so.",
        ] {
            assert_eq!(turns(text), [""; 0], "{text}");
        }
    }
}
