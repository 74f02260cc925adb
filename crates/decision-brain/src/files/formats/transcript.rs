//! Reads captions and timed transcripts into `Speaker: text` lines, one for each turn.

use regex::regex;

use crate::domain::source::SourceType;
use crate::files::{Cause, ParsedSource, dates, text};

/// Reads WebVTT or SubRip, which differ only in what may stand around a cue.
pub(in crate::files) fn read_captions(bytes: &[u8]) -> Result<ParsedSource, Cause> {
    let captions = text::decode(bytes)?;
    let lines: Vec<_> = captions.lines().map(str::trim).collect();
    let Some(first_cue) = lines.iter().position(|line| is_timing(line)) else {
        let is_blank = lines.iter().all(|line| line.is_empty() || line.starts_with("WEBVTT"));
        return Err(if is_blank { Cause::Empty } else { Cause::damaged("it has no timed captions") });
    };
    let cues = cue_texts(&lines);
    let turns = if cues.iter().any(|cue| cue.contains("<v ") || cue.contains("<v.")) {
        cues.iter().flat_map(|cue| voices(cue)).collect()
    } else {
        labelled_turns(&cues)
    };
    let date = dates::date_in(&lines[..first_cue].join("\n"));
    Ok(parsed_from(turns).dated(date.map(|date| date.to_string())))
}

/// Recognises the transcripts that Teams, Otter and the like save as documents, with a time beside each speaker's name.
pub(in crate::files) fn from_timed_text(body: &str) -> Option<ParsedSource> {
    let heads = regex!(
        r"(?mx) ^ [0-9:.]+ \x20 --> \x20 [0-9:.]+ \n (?<below>[^\n]{1,60}) \n
              | ^ (?<beside>\p{L}[^\n:|]{0,58}?) (?:\x20{2,}|\t|\x20\() [0-9]{1,2} (?::[0-9]{2}){1,2} \)? :? \x20* \n
              | ^ (?<before>\p{L}[^\n:|]{0,58}?) \x20 [(\[] [0-9]{1,2} (?::[0-9]{2}){1,2} [)\]] : \x20
              | ^ [(\[]? [0-9]{1,2} (?::[0-9]{2}){1,2} [)\]]? [\x20\t]+ (?<after>\p{Lu}[^\n:|]{0,40}) : \x20"
    );
    let found: Vec<_> = heads.captures_iter(body).collect();
    let speaker_of = |head: &regex::Captures| Some(head.iter().skip(1).flatten().next()?.as_str().trim().to_owned());
    let speakers: Vec<_> = found.iter().filter_map(speaker_of).collect();
    // An agenda has times beside its lines too, but there no name comes twice.
    let someone_speaks_again =
        speakers.iter().take(100).enumerate().any(|(index, name)| speakers[..index].contains(name));
    // In a log or a diary, such lines are few among the others.
    let is_inline = found.iter().any(|head| head.name("before").or(head.name("after")).is_some());
    let is_sparse = is_inline && found.len() * 2 < body.lines().filter(|line| !line.trim().is_empty()).count();
    if found.len() < 2 || is_sparse || !(someone_speaks_again || found[0].name("below").is_some()) {
        return None;
    }
    let mut pieces: Vec<_> = heads.split(body).collect();
    let before = pieces.remove(0);
    // Whatever follows the last speaker's paragraph is the document's own.
    let (last_words, after) = pieces.pop().map(|last| last.trim_start().split_once("\n\n").unwrap_or((last, "")))?;
    pieces.push(last_words);
    let turn = |(speaker, words)| Turn { speaker: Some(speaker), words: text::one_line(words) };
    let turns = speakers.into_iter().zip(pieces).map(turn).collect();
    let parsed = parsed_from(turns);
    Some(ParsedSource { body: text::tidy(&format!("{before}\n\n{}\n\n{after}", parsed.body)), ..parsed })
}

struct Turn {
    speaker: Option<String>,
    words: String,
}

fn is_timing(line: &str) -> bool {
    regex!(r"^[0-9]+:[0-9:.,]+\s*-->\s*[0-9]+:[0-9]").is_match(line)
}

/// Each cue's lines, without its number, and without the line that rolling captions repeat from the cue before.
fn cue_texts(lines: &[&str]) -> Vec<String> {
    let (mut cues, mut is_in_cue, mut last_line) = (Vec::<String>::new(), false, String::new());
    for (index, line) in lines.iter().enumerate() {
        let comes_before_timing = lines.get(index + 1).is_some_and(|next| is_timing(next));
        if is_timing(line) {
            cues.push(String::new());
            is_in_cue = true;
        } else if line.is_empty() {
            is_in_cue &= cues.last().is_some_and(String::is_empty);
        } else if comes_before_timing && (line.parse::<u64>().is_ok() || lines[index.saturating_sub(1)].is_empty()) {
            continue;
        } else if let Some(cue) = cues.last_mut().filter(|_| is_in_cue) {
            let words = plain(line);
            if line.contains("<v") || words != last_line {
                cue.extend([line, "\n"]);
            }
            last_line = words;
        }
    }
    cues
}

fn plain(marked_up: &str) -> String {
    text::one_line(&text::unescape(&regex!(r"</?[A-Za-z0-9][^<>]*>|\{\\[^}]*\}").replace_all(marked_up, "")))
}

/// A cue with `<v Name>` tags. What stands outside them has no known speaker.
fn voices(cue: &str) -> Vec<Turn> {
    let tags = regex!(r"<v(?:\.[^\s>]*)?\s+([^>]*)>");
    let speakers = std::iter::once(None).chain(tags.captures_iter(cue).map(|tag| Some(plain(&tag[1]))));
    speakers.zip(tags.split(cue)).map(|(speaker, words)| Turn { speaker, words: plain(words) }).collect()
}

/// Cues that start with `Name:` or `[Name]`, where a cue with no name goes on with the last speaker.
fn labelled_turns(cues: &[String]) -> Vec<Turn> {
    let label = regex!(r"^(?:>>|-)?\s*(?:\[(\p{Lu}[^\]:]{0,40})\]:?|(\p{L}[^:!?]{0,50}):)\s+(.+)$");
    let labelled_cues = cues.iter().filter(|cue| label.is_match(&plain(cue))).count();
    // Where nearly every cue has a label, it is a name however it is spelled.
    let all_are_names = labelled_cues * 5 >= cues.len() * 4;
    let looks_like_name = |name: &str| {
        labelled_cues > 1
            && name.split(' ').count() <= 4
            && name.split(' ').all(|word| !word.starts_with(char::is_lowercase))
    };
    let (mut turns, mut speaker) = (Vec::new(), None);
    for (index, line) in cues.iter().flat_map(|cue| cue.lines().map(plain).enumerate()) {
        let mut words = line.clone();
        if let Some(found) = label.captures(&line) {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str().trim());
            if (all_are_names && index == 0) || looks_like_name(name) {
                (speaker, words) = (Some(name.to_owned()), found[3].to_owned());
            }
        }
        turns.push(Turn { speaker: speaker.clone(), words });
    }
    turns
}

fn parsed_from(pieces: Vec<Turn>) -> ParsedSource {
    let mut turns: Vec<Turn> = Vec::new();
    for piece in pieces.into_iter().filter(|piece| !piece.words.is_empty()) {
        let resumes =
            |turn: &Turn| !turn.words.ends_with(['.', '?', '!']) && !piece.words.starts_with(char::is_uppercase);
        match turns.as_mut_slice() {
            [.., last] if last.speaker == piece.speaker => last.words.extend([" ", &piece.words]),
            // Someone spoke into the middle of this sentence.
            [.., cut, _] if cut.speaker == piece.speaker && resumes(cut) => cut.words.extend([" ", &piece.words]),
            _ => turns.push(piece),
        }
    }
    let line = |turn: &Turn| match &turn.speaker {
        Some(speaker) => format!("{speaker}: {}\n", turn.words),
        None => format!("\n{}\n\n", turn.words),
    };
    let body = text::tidy(&turns.iter().map(line).collect::<String>());
    ParsedSource::new(SourceType::Call, body).with_participants(turns.into_iter().filter_map(|turn| turn.speaker))
}
