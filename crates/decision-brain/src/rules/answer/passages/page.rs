//! A passage that a search found, laid out among the text around it.

use std::ops::Range;

use mcp_core::search::words;
use regex::regex;

use super::outline::{Excerpt, Form, Outline, as_list, on_one_line, title};
use super::sought::Sought;
use super::timing::{self, Named, Setting, named_in};
use crate::domain::passage::{Passage, Span};
use crate::domain::source::SourceType;
use crate::rules::answer::evidence::FoundPassage;
use crate::text::language::Sentence;
use crate::text::layout::{BlockKind, Layout};
use crate::text::wording::{short_name, shortened, without_markup};

/// How much of the source is read before a passage, for its headings, and after it, for the end of a list.
const BEFORE: usize = 6_000;
const AFTER: usize = 1_500;
/// How much of a list a reranker is shown. One that is longer also competes with its own items.
const LIST_CHARACTERS: usize = 600;
const TITLE_CHARACTERS: usize = 120;

/// A passage as the search ranked it. A source's passages have consecutive numbers.
#[derive(Debug, Clone)]
pub(crate) struct Hit {
    pub number: i64,
    /// From 0 to 1, where the best has 1.
    pub rank: f32,
    /// The share of the question's words that it has, the rarer counting for more.
    pub coverage: f32,
    /// How near it is in meaning, from 0 to 1. Zero in a search by keyword.
    pub similarity: f32,
    pub found: FoundPassage,
}

/// What the store has around a passage.
#[derive(Debug)]
pub(crate) struct Surroundings {
    pub text: Passage,
    /// The start of the source, where its title is.
    pub opening: String,
    /// Its account, author and participants.
    pub parties: String,
}

#[derive(Debug)]
pub(super) struct Page {
    pub hit: Hit,
    pub outline: Outline,
    text: Passage,
    layout: Layout,
    /// Its source's title, and its name and parties if the question has a word of them.
    title: String,
    /// The times in the title and the name.
    times: Vec<Named>,
    /// The stems of all the text around, the title, the name and the parties.
    stems: Vec<String>,
}

impl Hit {
    /// The part of its source that is read with it.
    pub(crate) fn surroundings(&self) -> Span {
        let Span { start, end } = self.found.passage.span;
        Span { start: start.saturating_sub(BEFORE), end: end + AFTER }
    }
}

impl Page {
    pub(super) fn new(hit: Hit, Surroundings { text, opening, parties }: Surroundings, sought: &Sought) -> Self {
        let is_mail = hit.found.source_type == SourceType::Email;
        let (layout, opening) = (Layout::of(&text.text, is_mail), Layout::of(&opening, is_mail));
        let byte = |at: usize| {
            text.text.char_indices().nth(at.saturating_sub(text.span.start)).map_or(text.text.len(), |(byte, _)| byte)
        };
        let Span { start, end } = hit.found.passage.span;
        let outline = Outline::of(&text.text, &layout, byte(start)..byte(end));
        let senders =
            opening.blocks.iter().filter(|block| matches!(&block.kind, BlockKind::Field { name } if name == "from"));
        let senders: String = senders.map(|block| &opening.plain[block.range.clone()]).collect();
        let file = short_name(&hit.found.source_ref);
        let name = on_one_line(&format!("{} {parties} {senders}", file.replace(['/', '_', '-'], " ")));
        let mut title = shortened(&title(&opening), TITLE_CHARACTERS);
        let times = named_in(&Sentence::of(&title));
        let stems =
            if sought.names.is_empty() { Vec::new() } else { words(&format!("{title} {name} {}", layout.plain)) };
        let (in_name, in_title) = (words(&name), words(&title));
        if sought.topic.iter().any(|stem| in_name.contains(stem) && !in_title.contains(stem)) {
            title = on_one_line(&format!("{} {title}", shortened(&name, TITLE_CHARACTERS)));
        }
        if !title.is_empty() {
            title += ": ";
        }
        Self { hit, outline, text, layout, title, times, stems }
    }

    /// Whether it has every name that the question has. An acronym may be spelled out in too many ways to insist on it.
    pub(super) fn has_names(&self, sought: &Sought) -> bool {
        sought.names.iter().all(|name| name.is_acronym || name.is_in("", &self.stems))
    }

    /// The whole passage, as a reranker reads it.
    pub(super) fn gist(&self) -> String {
        format!("{}{}", self.title, self.outline.gist)
    }

    /// One excerpt, as a reranker reads it.
    pub(super) fn in_context(&self, excerpt: &Excerpt) -> String {
        let limit = if matches!(excerpt.form, Form::List(_)) { LIST_CHARACTERS } else { usize::MAX };
        format!("{}{}{}", self.title, excerpt.context, shortened(&excerpt.text, limit))
    }

    /// The excerpts that could answer, by their places. A list and its items do not both stand for the same thing.
    pub(super) fn quotable(&self, sought: &Sought) -> Vec<usize> {
        let excerpts = &self.outline.excerpts;
        let share = |text: &str| sought.share_in(&words(text));
        let adds_keyword = |above: &str, own: &str| share(&format!("{above} {own}")) > share(above);
        let opening = |list: &Excerpt| {
            let Form::List(length) = list.form else { return None };
            Some(format!("{}{}", list.context, &list.text[..length]))
        };
        let is_quotable = |excerpt: &Excerpt| match (excerpt.form, excerpt.list) {
            (Form::Question, _) => false,
            (Form::Row, _) => share(&excerpt.text) > 0.0,
            (Form::List(_), _) => {
                opening(excerpt).is_some_and(|opening| share(&opening) > 0.0 || !adds_keyword(&opening, &excerpt.text))
            }
            (_, Some(start)) => {
                let list = excerpts.iter().find(|list| list.start == start && list.bytes.end >= excerpt.bytes.end);
                list.and_then(|list| Some((list, opening(list)?))).is_none_or(|(list, opening)| {
                    adds_keyword(&opening, &excerpt.text) || list.text.len() > LIST_CHARACTERS && share(&opening) < 0.5
                })
            }
            _ => true,
        };
        (0..excerpts.len()).filter(|place| excerpts[*place].is_in_passage && is_quotable(&excerpts[*place])).collect()
    }

    /// What an excerpt gains or loses by its time. None if it is of another time than the question's.
    pub(super) fn time_fit(&self, excerpt: &Excerpt, sought: &Sought) -> Option<f32> {
        if sought.times.is_empty() {
            return Some(0.0);
        }
        let own = named_in(&Sentence::of(&excerpt.text));
        if sought.wants_figure && timing::is_of_other_times(&sought.times, &own) {
            return None;
        }
        let above = [named_in(&Sentence::of(&excerpt.context)), self.times.clone()].concat();
        let written_on = self.hit.found.day();
        timing::fit(&sought.times, &Setting { own: &own, above: &above, around: &self.layout.plain, written_on })
    }

    /// The best that any of its excerpts does by its time.
    pub(super) fn best_time_fit(&self, sought: &Sought) -> Option<f32> {
        let inside = self.outline.excerpts.iter().filter(|excerpt| excerpt.is_in_passage);
        inside.filter_map(|excerpt| self.time_fit(excerpt, sought)).max_by(f32::total_cmp)
    }

    /// The passage narrowed to the excerpts from `first` to `last`.
    pub(super) fn quote(&self, first: &Excerpt, last: &Excerpt) -> FoundPassage {
        let bytes = first.bytes.start.min(last.bytes.start)..last.bytes.end;
        let shown = match &first.parts[..] {
            _ if first.form == Form::Row => first.text.clone(),
            [] => self.written(bytes.clone()),
            _ if first.start != last.start => self.written(bytes.clone()),
            parts => as_list(parts.iter().map(|part| self.written(part.clone()))),
        };
        FoundPassage {
            passage: self.text.part(self.layout.with_markup(&self.text.text, bytes)),
            shown,
            is_row: first.form == Form::Row,
            ..self.hit.found.clone()
        }
    }

    /// The source's own characters on one line, without the markup that would only clutter them.
    fn written(&self, bytes: Range<usize>) -> String {
        let words = without_markup(&self.text.text[self.layout.with_markup(&self.text.text, bytes)]);
        let words =
            regex!(r"(?s)</?(?:a|p|li|ul|ol|div|td)(?: [^<>]*)?>|\{\{.*?\}\}|<!--.*?-->").replace_all(&words, "");
        Vec::from_iter(words.replace("&mdash;", "—").replace("&amp;", "&").split_whitespace()).join(" ")
    }
}
