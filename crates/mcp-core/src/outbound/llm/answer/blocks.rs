//! Follows the blocks that a model marks in its reply, such as `<think>…</think>`, to tell its reasoning from its answer.
//!
//! Each family of models has its own markers, so a marker is known by its shape and judged by the words in its name.

use std::ops::Range;

use regex::{Captures, Regex, regex};

use super::courtesy;

const REASONING: [&str; 9] =
    ["think", "thought", "reason", "analy", "reflect", "scratch", "draft", "monolog", "deliberat"];
const ANSWER: [&str; 7] = ["answer", "final", "output", "response", "result", "solution", "json"];
const FENCE: &str = "```";

/// The blocks that are open at one place in a reply.
pub(super) struct Blocks<'a> {
    reply: &'a str,
    open: Vec<Block>,
    reasoning_until: usize,
}

struct Block {
    name: String,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Reasoning,
    /// It holds the answer, or is only a code fence or a token of the chat's format.
    Harmless,
    Unknown,
}

/// A code fence, a change of channel (`<|channel|>analysis`), or a tag in any brackets: `<think>`, `[/THINK]`,
/// `◁think▷`, `<|end_of_thought|>`.
fn marker() -> &'static Regex {
    regex!(
        r"(?mx)
        ^[\ \t]* (?:`{3,}|~{3,}) [\ \t]* (?<fence>[A-Za-z_-]*)
        | < \|? channel \|? > (?<channel>[a-z]*)
        | (?<bracket>[<\[◁]) (?<bar>[|｜])? (?<slash>/)? (?<name>[A-Za-z][A-Za-z0-9_:▁-]*)
          (?<attributes>\ [^<>\[\]\n]*)? [|｜]? [>\]▷]"
    )
}

impl<'a> Blocks<'a> {
    pub(super) fn new(reply: &'a str) -> Self {
        Self { reply, open: Vec::new(), reasoning_until: 0 }
    }

    /// Moves past a stretch of prose. Markers inside JSON strings are only quoted, so the caller leaves objects out.
    pub(super) fn read(&mut self, prose: Range<usize>) {
        let (text, mut at) = (&self.reply[..prose.end], prose.start);
        while let Some(found) = marker().captures_at(text, at) {
            let place = found.get_match().range();
            at = place.end;
            if let Some(language) = found.name("fence") {
                self.pass_fence(language.as_str());
            } else if text[..place.start].ends_with('`') && text[place.end..].starts_with('`') {
                // A marker between backticks is only being mentioned.
            } else if let Some(channel) = found.name("channel") {
                self.close("channel");
                self.open.push(Block { name: "channel".to_owned(), purpose: purpose_or_harmless(channel.as_str()) });
            } else {
                self.pass_tag(&found, place);
            }
        }
    }

    pub(super) fn is_in_reasoning(&self) -> bool {
        self.is_in(Purpose::Reasoning)
    }

    pub(super) fn is_in_unknown(&self) -> bool {
        self.is_in(Purpose::Unknown)
    }

    /// Where reasoning that had no opening marker ended. A chat template may put the `<think>` in the prompt.
    pub(super) fn reasoning_until(&self) -> usize {
        self.reasoning_until
    }

    fn is_in(&self, purpose: Purpose) -> bool {
        self.open.iter().any(|block| block.purpose == purpose)
    }

    fn pass_fence(&mut self, language: &str) {
        if language.is_empty() && self.is_in_fence() {
            self.open.pop();
        } else {
            self.open.push(Block { name: FENCE.to_owned(), purpose: purpose_or_harmless(language) });
        }
    }

    fn is_in_fence(&self) -> bool {
        self.open.last().is_some_and(|block| block.name == FENCE)
    }

    fn pass_tag(&mut self, tag: &Captures<'_>, place: Range<usize>) {
        let (name, is_closing) = name_of(tag);
        let attributes = tag.name("attributes").map_or("", |attributes| attributes.as_str());
        let before = &self.reply[..place.start];
        let leads_line = before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| last == '\n');
        let purpose = purpose_of(&format!("{name}{}", if leads_line { attributes } else { "" }));
        if is_closing {
            if !self.close(&name) && purpose == Purpose::Reasoning {
                self.reasoning_until = place.end;
            }
            return;
        }
        let is_square = &tag["bracket"] == "[";
        let opens = match purpose {
            _ if attributes.ends_with('/') => false,
            // Not a link such as `[analysis](…)`.
            Purpose::Reasoning if is_square => leads_line && !self.reply[place.end..].starts_with('('),
            // Not a type such as `Vec<Reason>`.
            Purpose::Reasoning => !(before.ends_with(char::is_alphanumeric) && is_capitalised(&tag["name"])),
            Purpose::Unknown => leads_line && !is_square && tag.name("bar").is_none() && !self.is_in_fence(),
            Purpose::Harmless => false,
        };
        if opens {
            self.open.push(Block { name, purpose });
        }
    }

    /// Closes the innermost block of that name with all that is inside it, and says whether there was one.
    fn close(&mut self, name: &str) -> bool {
        let place = self.open.iter().rposition(|block| block.name == name);
        place.inspect(|place| self.open.truncate(*place)).is_some()
    }
}

/// Whether what follows an answer only closes it: the end of a code fence, `</answer>`, a token that ends a turn, or
/// a courtesy.
pub(super) fn says_nothing(after: &str) -> bool {
    let rest = marker().replace_all(after, |found: &Captures<'_>| {
        let only_closes = found.name("name").is_some() && found.name("attributes").is_none() && {
            let (name, is_closing) = name_of(found);
            match purpose_of(&name) {
                Purpose::Reasoning => false,
                Purpose::Harmless => is_closing,
                Purpose::Unknown => found.name("bar").is_some() || &found[0] == "</s>",
            }
        };
        if only_closes || found.name("fence").is_some_and(|language| language.is_empty()) { "" } else { "words" }
    });
    courtesy::is_all(&rest)
}

/// What a tag's opening and closing forms share, and whether this is the closing one. `<|begin_of_thought|>` and
/// `<|end_of_thought|>` both give `thought`.
fn name_of(tag: &Captures<'_>) -> (String, bool) {
    let name = tag["name"].to_lowercase();
    let mut words: Vec<_> = name.split(['_', '-', '▁']).collect();
    let is_closing = tag.name("slash").is_some() || words.contains(&"end");
    words.retain(|word| !["begin", "start", "end", "of"].contains(word));
    (words.join("_"), is_closing)
}

fn purpose_of(name: &str) -> Purpose {
    let name = name.to_lowercase();
    let has_any = |stems: &[&str]| stems.iter().any(|stem| name.contains(stem));
    if has_any(&REASONING) {
        Purpose::Reasoning
    } else if has_any(&ANSWER) {
        Purpose::Harmless
    } else {
        Purpose::Unknown
    }
}

fn purpose_or_harmless(name: &str) -> Purpose {
    if purpose_of(name) == Purpose::Reasoning { Purpose::Reasoning } else { Purpose::Harmless }
}

fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}
