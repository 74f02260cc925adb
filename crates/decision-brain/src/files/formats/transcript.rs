//! Reads captions, timed transcripts and chats into `Speaker: text` lines, one for each turn.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use regex::regex;

use crate::domain::source::SourceType;
use crate::domain::time::{DateOrder, NumericDay, plain_day};
use crate::files::{Cause, ParsedSource, Part, ReadOptions, dates, marks, text};
use crate::text::transcript::{self, Head};

/// Reads WebVTT or SubRip, which differ only in what may stand around a cue.
pub(in crate::files) fn read_captions(bytes: &[u8]) -> Result<ParsedSource, Cause> {
    let captions = text::decode(bytes)?;
    let lines: Vec<_> = captions.lines().map(str::trim).collect();
    let Some(first_cue) = lines.iter().position(|line| is_timing(line)) else {
        let is_blank = lines.iter().all(|line| line.is_empty() || line.starts_with("WEBVTT"));
        return Err(if is_blank { Cause::Empty } else { Cause::damaged("it has no timed captions") });
    };
    let cues = cue_texts(&lines);
    let turns = if cues.iter().any(|cue| cue.words.contains("<v ") || cue.words.contains("<v.")) {
        cues.iter().flat_map(voices).collect()
    } else {
        labelled_turns(&cues)
    };
    let date = dates::date_in(&lines[..first_cue].join("\n"));
    Ok(parsed_from(turns).dated(date.map(|date| date.to_string())))
}

/// Recognises the transcripts that Teams, Otter and the like save as documents, with a time beside each speaker's name.
pub(in crate::files) fn from_timed_text(body: &str) -> Option<ParsedSource> {
    let heads = transcript::heads(body);
    // A chat's dates would be lost, and a text with no times is clear as it stands.
    if heads.iter().any(|head| head.day.is_some() || head.clock.is_none()) {
        return None;
    }
    let before = &body[..heads.first()?.range.start];
    // Whatever follows the last speaker's paragraph may be the document's own.
    let last = body[heads.last()?.range.end..].trim_start();
    let after = last.split_once("\n\n").map_or("", |(_, after)| after);
    let parsed = parsed_from(turns_at(&body[..body.len() - after.len()], &heads).collect());
    Some(ParsedSource { body: text::tidy(&format!("{before}\n\n{}{}\n\n{after}", parsed.body, marks::END)), ..parsed })
}

/// A chat's export as one source for each day, so that each message is read against its own date.
///
/// None if it is no chat, or if nothing tells the order of day and month. It is then one source, as it was written.
pub(in crate::files) fn days_of_chat(name: &str, bytes: &[u8], options: &ReadOptions) -> Option<Vec<Part>> {
    let body = text::decode(bytes).ok()?;
    let heads = transcript::heads(&body);
    let written: Vec<_> = heads.iter().map(|head| Some(&body[head.day.clone()?])).collect::<Option<_>>()?;
    let in_order = |order| -> Option<Vec<NaiveDate>> {
        written.iter().map(|day| plain_day(day).or_else(|| NumericDay::parse(day)?.settled(order))).collect()
    };
    // Messages are in the order of time, which most wrong readings are not.
    let by_sequence = || match [DateOrder::DayFirst, DateOrder::MonthFirst]
        .map(|order| in_order(Some(order)).filter(|days| days.is_sorted()))
    {
        [Some(days), None] | [None, Some(days)] => Some(days),
        _ => None,
    };
    let proven = DateOrder::agreed(written.iter().filter_map(|day| NumericDay::parse(day)?.proven_order()));
    let days = in_order(proven.or(options.date_order)).or_else(by_sequence)?;
    let mut before = &body[..heads.first()?.range.start];
    let mut by_day: BTreeMap<NaiveDate, Vec<Turn>> = BTreeMap::new();
    for (day, turn) in days.into_iter().zip(turns_at(&body, &heads)) {
        by_day.entry(day).or_default().push(turn);
    }
    let part = |(day, turns): (NaiveDate, Vec<Turn>)| {
        let speakers = Vec::from_iter(turns.iter().filter_map(|turn| turn.speaker.clone()));
        let lines: String = turns.iter().map(Turn::line).collect();
        let body = text::tidy(&format!("{}\n\n{lines}", std::mem::take(&mut before)));
        let parsed = ParsedSource::probably(SourceType::Note, body).dated(Some(day.to_string()));
        Part::new(format!("{name}#{day}"), Ok(parsed.with("chat", Some(name)).with_participants(speakers)))
    };
    Some(by_day.into_iter().map(part).collect())
}

fn turns_at<'a>(body: &'a str, heads: &'a [Head]) -> impl Iterator<Item = Turn> + 'a {
    let ends = heads.iter().skip(1).map(|head| head.range.start).chain([body.len()]);
    heads.iter().zip(ends).map(|(head, end)| {
        let words = body[head.range.end.min(end)..end].trim_end();
        // Captions that were saved as text have each cue's number above its times.
        let numbered = words.rsplit_once("\n\n").filter(|(_, last)| last.parse::<u32>().is_ok());
        let words = text::one_line(numbered.map_or(words, |(words, _)| words));
        // A chat's clock is the time of day, and no place in a recording.
        let clock = head.clock.clone().filter(|_| head.day.is_none());
        let seconds = clock.and_then(|clock| seconds_at(&body[clock.start..]));
        Turn { speaker: Some(text::one_line(&body[head.speaker.clone()])), words, seconds }
    })
}

struct Turn {
    speaker: Option<String>,
    words: String,
    /// When in the recording it starts.
    seconds: Option<u32>,
}

struct Cue {
    words: String,
    seconds: Option<u32>,
}

/// The time at the start of a text, as `1:05` or `01:02:03.500`. Nothing, for a time of day such as `9:18 PM`.
fn seconds_at(text: &str) -> Option<u32> {
    let found = regex!(r"^([0-9]{1,3}(?::[0-9]{1,2}){1,2})(\s?(?i:[ap]\.?m\b))?").captures(text)?;
    let parts = found[1].split(':').filter_map(|part| part.parse::<u32>().ok());
    parts.reduce(|sum, part| sum * 60 + part).filter(|_| found.get(2).is_none())
}

impl Turn {
    fn mark(&self) -> String {
        self.seconds.map(marks::time).unwrap_or_default()
    }

    fn line(&self) -> String {
        match &self.speaker {
            Some(speaker) => format!("{}{speaker}: {}\n", self.mark(), self.words),
            None => format!("\n{}{}\n\n", self.mark(), self.words),
        }
    }
}

fn is_timing(line: &str) -> bool {
    regex!(r"^[0-9]+:[0-9:.,]+\s*-->\s*[0-9]+:[0-9]").is_match(line)
}

/// Each cue's lines, without its number, and without the line that rolling captions repeat from the cue before.
fn cue_texts(lines: &[&str]) -> Vec<Cue> {
    let (mut cues, mut is_in_cue, mut last_line) = (Vec::<Cue>::new(), false, String::new());
    for (index, line) in lines.iter().enumerate() {
        let comes_before_timing = lines.get(index + 1).is_some_and(|next| is_timing(next));
        if is_timing(line) {
            cues.push(Cue { words: String::new(), seconds: seconds_at(line) });
            is_in_cue = true;
        } else if line.is_empty() {
            is_in_cue &= cues.last().is_some_and(|cue| cue.words.is_empty());
        } else if comes_before_timing && (line.parse::<u64>().is_ok() || lines[index.saturating_sub(1)].is_empty()) {
            continue;
        } else if let Some(cue) = cues.last_mut().filter(|_| is_in_cue) {
            let words = plain(line);
            if line.contains("<v") || words != last_line {
                cue.words.extend([line, "\n"]);
            }
            last_line = words;
        }
    }
    cues
}

fn plain(marked_up: &str) -> String {
    // "Churn <2% and margin >70%" holds no tag.
    let tags = regex!(r"(?i)</?(?:[bciuv]|font|lang|ruby|rt|span|br)(?:[\s./][^<>]*)?>|<[0-9:.]+>|\{\\[^}]*\}");
    text::one_line(&text::unescape(&tags.replace_all(marked_up, "")))
}

/// A cue with `<v Name>` tags. What stands outside them has no known speaker.
fn voices(Cue { words: cue, seconds }: &Cue) -> Vec<Turn> {
    let tags = regex!(r"<v(?:\.[^\s>]*)?\s+([^>]*)>");
    let speakers = std::iter::once(None).chain(tags.captures_iter(cue).map(|tag| Some(plain(&tag[1]))));
    speakers
        .zip(tags.split(cue))
        .map(|(speaker, words)| Turn { speaker, words: plain(words), seconds: *seconds })
        .collect()
}

/// Cues that start with `Name:` or `[Name]`, where a cue with no name goes on with the last speaker.
fn labelled_turns(cues: &[Cue]) -> Vec<Turn> {
    let label = regex!(r"^(?:>>|-)?\s*(?:\[(\p{Lu}[^\]:]{0,40})\]:?|(\p{L}[^:!?]{0,50}):)\s+(.+)$");
    let labelled_cues = cues.iter().filter(|cue| label.is_match(&plain(&cue.words))).count();
    // Where nearly every cue has a label, it is a name however it is spelled.
    let all_are_names = labelled_cues * 5 >= cues.len() * 4;
    let looks_like_name = |name: &str| {
        labelled_cues > 1
            && name.split(' ').count() <= 4
            && name.split(' ').all(|word| !word.starts_with(char::is_lowercase))
    };
    let (mut turns, mut speaker) = (Vec::new(), None);
    let lines = cues.iter().flat_map(|cue| cue.words.lines().map(plain).enumerate().map(|line| (line, cue.seconds)));
    for ((index, line), seconds) in lines {
        let mut words = line.clone();
        if let Some(found) = label.captures(&line) {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str().trim());
            if (all_are_names && index == 0) || looks_like_name(name) {
                (speaker, words) = (Some(name.to_owned()), found[3].to_owned());
            }
        }
        turns.push(Turn { speaker: speaker.clone(), words, seconds });
    }
    turns
}

fn parsed_from(pieces: Vec<Turn>) -> ParsedSource {
    let mut turns: Vec<Turn> = Vec::new();
    for piece in pieces.into_iter().filter(|piece| !piece.words.is_empty()) {
        let resumes =
            |turn: &Turn| !turn.words.ends_with(['.', '?', '!']) && !piece.words.starts_with(char::is_uppercase);
        match turns.as_mut_slice() {
            [.., last] if last.speaker == piece.speaker => last.words.extend([" ", &piece.mark(), &piece.words]),
            // Someone spoke into the middle of this sentence.
            [.., cut, _] if cut.speaker == piece.speaker && resumes(cut) => {
                cut.words.extend([" ", &piece.mark(), &piece.words])
            }
            _ => turns.push(piece),
        }
    }
    let body = text::tidy(&turns.iter().map(Turn::line).collect::<String>());
    ParsedSource::new(SourceType::Call, body).with_participants(turns.into_iter().filter_map(|turn| turn.speaker))
}
