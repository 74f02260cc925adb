//! The context of a sentence: who speaks, under which heading, and which time or business line is under discussion.

mod capitals;
pub(super) mod dateline;
mod header;
pub(super) mod outline;
pub(super) mod report;
pub(super) mod scenario;
pub(super) mod timeline;
pub(super) mod voice;

use std::collections::HashMap;
use std::ops::Range;

use chrono::NaiveDate;

use self::capitals::Capitals;
use self::outline::{Section, account_in};
use self::report::{Report, is_compared};
use self::scenario::Scenarios;
use self::timeline::{RECALL, opening_time};
use self::voice::{Participants, SpeakerSide, Voice};
use super::mood::{AHEAD, AIM};
use super::readers::likeness::Unheard;
use super::reading::{Party, Reading};
use crate::domain::fact::{Modality, Predicate, SubjectType, Value};
use crate::domain::source::{Document, SourceType};
use crate::domain::table::Table;
use crate::domain::time::{DateOrder, Period};
use crate::text::calendar::Calendar;
use crate::text::dates::order_in;
use crate::text::language::{Sentence, When, day_in_order, is_common_word, patterns, tokenize};
use crate::text::layout::{Layout, Prose};
use crate::vocabulary::{Vocabulary, word_list};

/// For how many sentences a time or a business line stays the topic without being named again.
const TIME_LASTS: usize = 6;
const PART_LASTS: usize = 3;
/// The time that opens a line, with what sets it off, lies within these.
const OPENING_BYTES: usize = 48;

patterns! {
    pub(crate) PART = word_list("scene", "part");
    TURNS_TO_PART = word_list("scene", "turns_to_part");
    WHOLE = "consolidated|total company|company wide|companywide|overall|in total|as a whole|balance sheet|cash flow|guidance|outlook|forecast";
    LEADS_IN = "(results|guidance|outlook|highlights|numbers|expectations) for (the|our)?";
    DEAL = word_list("scene", "deal");
    pub(crate) FIRST_PERSON = "we|our|us|i|my";
    OPENS_TOPIC = "(and|now|so|but|finally|overall)? ,? (for|in|during|(turning|moving|looking) (now|on|ahead)? (to|at)|regarding|as for|the|our) (the|our)?";
}

pub(crate) struct Scene<'a> {
    pub document: &'a Document<'a>,
    pub vocabulary: &'a Vocabulary,
    pub layout: &'a Layout,
    /// What the current line is read against.
    pub calendar: Calendar,
    /// What the source as a whole is read against.
    pub written: Calendar,
    pub date_order: Option<DateOrder>,
    /// The day of the current line or section, if it has one of its own.
    pub day: Option<NaiveDate>,
    /// The month, quarter or year that opens the paragraph, as in "March: …".
    pub opening_time: Option<When>,
    /// Whether the paragraph has turned to how things once were.
    pub is_recalling: bool,
    /// The currency of a sum that names none.
    pub currency: Option<&'static str>,
    /// The other company whose filing this is, and which is then its "we".
    pub filer: Option<Party>,
    pub participants: Participants,
    pub capitals: Capitals<'a>,
    pub voice: Voice,
    pub section: Section<'a>,
    pub scenarios: Scenarios,
    /// Whom the paragraph's label names, as in "Acme: wants a pilot".
    pub labelled_party: Option<Party>,
    /// Whether the source has spoken of business lines so far.
    pub speaks_of_parts: bool,
    /// Whether a speaker's name has opened a line.
    pub is_in_turn: bool,
    /// Whether the source has stated its revenue yet.
    pub has_given_figure: bool,
    /// The customers' sentences so far in which no reader found anything.
    pub unheard: Vec<Unheard<Reading>>,
    /// The bytes of the sentences so far in which another's speaker gives a figure of their own.
    pub foreign: Vec<(Predicate, Range<usize>)>,
    open_sections: Vec<Section<'a>>,
    speakers: HashMap<&'a str, Voice>,
    /// The voice to go back to at the next heading, after a speech in a text that is no conversation.
    narrator: Option<Voice>,
    /// The speaker to go back to after an aside, which is a quotation or a list's item in another's words.
    interrupted: Option<Voice>,
    /// The number of sentences read.
    position: usize,
    /// The time under discussion, whether it lies ahead, and the position at which it was named.
    topic_time: Option<(When, bool, usize)>,
    part_named_at: Option<usize>,
    /// The position of the paragraph's latest sentence on a deal, and the token at which it turned to that.
    deal_named_at: Option<(usize, usize)>,
    /// The scenarios that the paragraph has named in passing, each with its byte.
    named_scenarios: Vec<(usize, String)>,
}

impl<'a> Scene<'a> {
    pub(crate) fn new(
        document: &'a Document<'a>,
        vocabulary: &'a Vocabulary,
        layout: &'a Layout,
        tables: &[Table],
    ) -> Self {
        let date_order = order_in(document.text).or(document.date_order);
        let Report { calendar, currency, own_name, filer } = Report::of(document, layout, tables, date_order);
        let participants = Participants::new(document, layout, own_name.as_deref(), calendar.reported.is_some());
        Self {
            document,
            vocabulary,
            layout,
            calendar,
            written: calendar,
            date_order,
            day: None,
            opening_time: None,
            is_recalling: false,
            currency,
            filer: filer.map(|name| Party::new(name, SubjectType::Company)),
            voice: participants.narrator(document),
            participants,
            capitals: Capitals::of(&layout.plain),
            section: Section::default(),
            scenarios: Scenarios::of(layout),
            labelled_party: None,
            speaks_of_parts: false,
            is_in_turn: false,
            has_given_figure: false,
            unheard: Vec::new(),
            foreign: Vec::new(),
            open_sections: Vec::new(),
            speakers: HashMap::new(),
            narrator: None,
            interrupted: None,
            position: 0,
            topic_time: None,
            part_named_at: None,
            deal_named_at: None,
            named_scenarios: Vec::new(),
        }
    }

    /// Restores the earlier speaker after an aside.
    pub(crate) fn end_aside(&mut self) {
        if let Some(voice) = self.interrupted.take() {
            self.voice = voice;
        }
        self.turn_to_day(self.section.day);
    }

    /// A heading or a short line, as one sentence.
    pub(crate) fn line(&self, range: Range<usize>) -> Sentence<'a> {
        Sentence::within(&self.layout.plain, range).in_order(self.date_order)
    }

    /// Switches to the speaker that a paragraph's label names, if it names one. Outside a conversation, that lasts for
    /// the one paragraph.
    pub(crate) fn open_turn(&mut self, label: Range<usize>, prose: &Prose) -> bool {
        let Some(voice) = self.voice_of(label, prose.turn.is_some()) else { return false };
        let is_aside = prose.is_item || !self.participants.form.is_conversation;
        self.interrupted = Some(std::mem::replace(&mut self.voice, voice)).filter(|_| is_aside);
        self.is_in_turn |= !is_aside;
        true
    }

    /// The same for a line that is only "Dana Wu:". Outside a conversation, that lasts until the next heading.
    pub(crate) fn open_speech(&mut self, label: Range<usize>) -> bool {
        let Some(voice) = self.voice_of(label, false) else { return false };
        let before = std::mem::replace(&mut self.voice, voice);
        if !self.participants.form.is_conversation {
            self.narrator.get_or_insert(before);
        }
        self.is_in_turn = true;
        true
    }

    fn voice_of(&mut self, label: Range<usize>, is_turn: bool) -> Option<Voice> {
        if self.scenarios.has_title_at(label.start) || self.participants.form.is_formal {
            return None;
        }
        let layout: &'a Layout = self.layout;
        let written = layout.plain[label.clone()].trim();
        if !self.speakers.contains_key(written) {
            let (line, words) = (self.line(label.clone()), layout.plain[label.end..].trim_start_matches(':'));
            let names_predicate =
                self.vocabulary.labelled(&line, line.all()).is_some() && !matches!(line.word(0), "sales" | "customer");
            let is_time = line.time_at(0).is_some_and(|time| time.range.end == line.tokens.len())
                && !self.participants.is_present(written);
            if names_predicate || !is_turn && (is_time || !self.participants.is_speaker(written, words)) {
                return None;
            }
            self.speakers.insert(written, self.participants.speaker(written));
        }
        let voice = self.speakers.get(written)?.clone();
        if voice.speaker != self.voice.speaker {
            self.part_named_at = None;
        }
        Some(Voice { account: voice.account.clone().or_else(|| self.participants.account.clone()), ..voice })
    }

    pub(crate) fn open_section(&mut self, level: usize, heading: Range<usize>) {
        let heading = self.line(heading);
        if let Some(narrator) = self.narrator.take() {
            (self.voice, self.is_in_turn) = (narrator, false);
        }
        let mut open = std::mem::take(&mut self.open_sections);
        self.section = Section::under(self, &mut open, level, &heading);
        self.open_sections = open;
        self.turn_to_day(self.section.day);
        (self.opening_time, self.is_recalling) = (None, false);
        (self.topic_time, self.part_named_at, self.labelled_party) = (None, None, None);
        (self.deal_named_at, self.named_scenarios) = (None, Vec::new());
    }

    pub(crate) fn close_section(&mut self) {
        self.open_sections.pop();
        self.section = self.open_sections.last().cloned().unwrap_or_default();
    }

    /// `words` are the paragraph's after any speaker's name.
    pub(crate) fn open_paragraph(&mut self, prose: &Prose, label: Option<Range<usize>>, words: Range<usize>) {
        self.note_opening_time(prose, words);
        if prose.is_quotation {
            let quoted = Voice::nameless(SpeakerSide::Theirs, self.voice.account.clone());
            let voice = std::mem::replace(&mut self.voice, quoted);
            self.interrupted.get_or_insert(voice);
        }
        (self.deal_named_at, self.named_scenarios) = (None, Vec::new());
        self.labelled_party = label.filter(|label| !self.scenarios.has_title_at(label.start)).and_then(|label| {
            let label = Sentence::within(&self.layout.plain, label);
            let name = label.name_at(0).filter(|name| matches!(label.word(name.end), "" | "("))?;
            self.company(&label, name)
        });
        // A report's every line may be a paragraph, so there the topic outlasts one.
        if self.calendar.reported.is_none_or(|period| period.months() != 3) {
            (self.topic_time, self.part_named_at) = (None, None);
        }
    }

    fn note_opening_time(&mut self, prose: &Prose, words: Range<usize>) {
        let plain = &self.layout.plain;
        let end = plain.floor_char_boundary(words.end.min(words.start + OPENING_BYTES));
        let line = self.line(words.start.min(end)..end);
        let day = match prose.turn.as_ref().and_then(|turn| turn.day.clone()) {
            Some(stamp) => day_in_order(&tokenize(plain, stamp), 0, self.date_order).map(|(day, _)| day),
            None => self.opening_day(&line),
        };
        self.turn_to_day(day.or(self.section.day));
        if day.is_none() && prose.turn.as_ref().is_some_and(|turn| turn.day.is_some()) {
            // The message's date could be two days, so its "last month" could be two months.
            self.calendar = Calendar::on(None);
        }
        self.opening_time = opening_time(&line).map(|time| time.when).filter(|when| matches!(when, When::Named { .. }));
        self.is_recalling = false;
    }

    /// Updates the context from a sentence that names an account, a scenario, a deal, a business line or a time.
    pub(crate) fn follow(&mut self, sentence: &Sentence) {
        self.position += 1;
        if self.position <= 2
            && let Some(account) = account_in(sentence, self.participants.form.is_jotting)
        {
            self.participants.note_account(&account, &mut self.voice);
        }
        self.is_recalling |= RECALL.is_in(&sentence.tokens);
        for name in scenario::names(sentence) {
            let start = sentence.bytes(name.clone()).start;
            if !self.scenarios.has_title_at(start) {
                self.named_scenarios.push((start, sentence.text(sentence.trimmed(name))));
            }
        }
        if let Some(deal) = DEAL.find(&sentence.tokens, sentence.all()) {
            self.deal_named_at = Some((self.position, deal.end));
        }
        let turn = TURNS_TO_PART.find(&sentence.tokens, 0..1).filter(|turn| {
            !sentence
                .names
                .iter()
                .any(|name| turn.contains(&name.start) && self.participants.is_venture(&sentence.text(name.clone())))
        });
        let part = PART.find(&sentence.tokens, sentence.all());
        self.speaks_of_parts |= part.is_some();
        let is_measured = |part: Range<usize>| sentence.amounts.first().is_some_and(|it| part.end <= it.range.start);
        // A report gives its total first, so a passing mention of segments before that does not change the topic.
        if turn.is_some() || part.is_some_and(|part| self.has_given_figure || is_measured(part)) {
            self.note_part();
        } else if self.part_named_at.is_some() && WHOLE.is_in(&sentence.tokens) {
            self.part_named_at = None;
        }
        let leads_in = |start| sentence.amounts.is_empty() && LEADS_IN.match_before(&sentence.tokens, start).is_some();
        let opens_topic = |start| start == 0 || OPENS_TOPIC.matches_all(&sentence.tokens, 0..start) || leads_in(start);
        if let Some(time) =
            sentence.times.iter().find(|time| opens_topic(time.range.start) && !is_compared(sentence, time))
        {
            self.note_time(time.when, AHEAD.is_in(&sentence.tokens) || AIM.is_in(&sentence.tokens));
        }
    }

    pub(crate) fn note_part(&mut self) {
        (self.speaks_of_parts, self.part_named_at) = (true, Some(self.position));
    }

    /// A sentence's first time is its topic. A later one is what that is compared with, unless it turns to the future.
    pub(crate) fn note_time(&mut self, when: When, is_ahead: bool) {
        if self.topic_time.is_none_or(|(_, ahead, named)| (ahead, named) != (is_ahead, self.position)) {
            self.topic_time = Some((when, is_ahead, self.position));
        }
    }

    /// Whether the last few sentences were about one business line.
    pub(crate) fn is_on_part(&self) -> bool {
        self.part_named_at.is_some_and(|named| self.position - named <= PART_LASTS)
    }

    /// The token from which this sentence speaks of one deal, if it or the sentence before it names one.
    pub(crate) fn on_deal_from(&self) -> Option<usize> {
        let (named, token) = self.deal_named_at?;
        match self.position - named {
            0 => Some(token),
            1 => Some(0),
            _ => None,
        }
    }

    /// The scenario that these tokens stand under.
    pub(crate) fn scenario_of(&self, sentence: &Sentence, phrase: &Range<usize>) -> Option<&str> {
        let byte = sentence.bytes(phrase.clone()).start;
        let named = self.named_scenarios.iter().rfind(|(start, _)| *start <= byte);
        named.map(|(_, name)| &**name).or_else(|| self.scenarios.condition_at(byte))
    }

    /// The time that the last few sentences, or else the heading, are about.
    pub(crate) fn topic_time(&self, is_ahead: bool) -> Option<When> {
        let is_current =
            |&(_, ahead, named): &(When, bool, usize)| ahead == is_ahead && self.position - named <= TIME_LASTS;
        // What a report on March expects is not expected of March.
        let heading = self.section.time.filter(|when| !is_ahead || self.section.holds_aims || !self.is_over(*when));
        self.topic_time.filter(is_current).map(|(when, ..)| when).or(heading)
    }

    fn is_over(&self, when: When) -> bool {
        let Calendar { today, reported, .. } = self.calendar;
        let has_ended = |period: Period| today.is_some_and(|today| period.last_day() <= today);
        let is_reported = |period: Period| Some(period) == reported && (today.is_none() || has_ended(period));
        self.calendar.place(when, true).is_some_and(has_ended)
            || self.calendar.place(when, false).is_some_and(is_reported)
    }

    /// Whether the text is now on plans or forecasts.
    pub(crate) fn is_on_outlook(&self) -> bool {
        self.section.holds_aims
            || self.section.holds_assumptions
            || self.topic_time.is_some_and(|(_, ahead, named)| ahead && self.position - named <= 2)
    }

    /// Whether the speaker was named for this paragraph alone.
    pub(crate) fn is_aside(&self) -> bool {
        self.interrupted.is_some()
    }

    pub(crate) fn is_outside(&self) -> bool {
        self.document.source_type == SourceType::Research
    }

    pub(crate) fn venture(&self) -> Party {
        Party::new(self.document.venture, SubjectType::Venture)
    }

    pub(crate) fn account(&self) -> Option<Party> {
        self.voice.account.as_ref().map(|name| Party::new(name, SubjectType::Company))
    }

    /// Who "we" is.
    pub(crate) fn we(&self) -> Option<Party> {
        match self.voice.side {
            SpeakerSide::Theirs => self.account(),
            _ => {
                let owner = self.section.owner.as_ref().filter(|_| self.section.owns_we);
                Some(owner.or(self.filer.as_ref()).cloned().unwrap_or_else(|| self.venture()))
            }
        }
    }

    /// Whom a statement with no subject is about.
    pub(crate) fn topic(&self) -> Option<Party> {
        self.labelled_party.clone().or_else(|| self.section.owner.clone()).or_else(|| self.we())
    }

    /// The venture or the other company that these tokens name, unless they are a person's name or a plain word.
    pub(crate) fn company(&self, sentence: &Sentence, name: Range<usize>) -> Option<Party> {
        let name = self.capitals.whole_name(sentence, name);
        let written = sentence.text(name.clone());
        if self.participants.is_venture(&written) {
            return Some(self.venture());
        }
        let first = sentence.word(name.start);
        let is_plain_word =
            name.len() == 1 && name.start == 0 && (is_common_word(first) || self.capitals.uses_in_lower_case(first));
        (!is_plain_word && !self.participants.is_person(&written)).then(|| Party::new(written, SubjectType::Company))
    }

    /// Whether a fact would be wrong if the speaker, whom nothing places, were not on the team.
    fn hangs_on_side(&self, subject: &Party, predicate: &Predicate, quote: &Range<usize>) -> bool {
        self.voice.side == SpeakerSide::Unknown
            && match subject.kind {
                SubjectType::Venture => {
                    let words = Sentence::within(&self.layout.plain, quote.clone());
                    FIRST_PERSON.is_in(&words.tokens)
                        || !words.names.iter().any(|name| self.participants.is_venture(&words.text(name.clone())))
                }
                SubjectType::Person => predicate.family() == "team",
                SubjectType::Deal | SubjectType::Investor => self.voice.account.as_ref() != Some(&subject.name),
                SubjectType::Product => true,
                _ => false,
            }
    }

    /// A direct claim by the current speaker, which the reader then refines.
    pub(crate) fn reading(&self, subject: Party, predicate: &Predicate, value: Value, quote: Range<usize>) -> Reading {
        Reading {
            waits_for: self.voice.asked_as.clone().filter(|_| self.hangs_on_side(&subject, predicate, &quote)),
            subject,
            predicate: predicate.clone(),
            segment: None,
            value,
            modality: Modality::Actual,
            condition: None,
            period: None,
            day: self.day,
            is_of_today: false,
            tier: 3,
            confidence: 0.8,
            quote,
            cell: None,
            speaker: self.voice.speaker.clone(),
            account: self.voice.account.clone().filter(|_| self.voice.side == SpeakerSide::Theirs),
            basis: None,
        }
    }
}
