//! Works out who is speaking, and whether their "we" is the venture or a customer.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde_json::Value as Json;

use super::header::{attendees, company_of, domain_of, shared_domain};
use crate::domain::name::normal_form;
use crate::domain::source::{Document, SourceType, UNNAMED_VENTURE};
use crate::text::language::{Kind, Sentence, is_common_word, is_given_name, patterns};
use crate::text::layout::{BlockKind, LEAD_IN_LEVEL, Layout};
use crate::vocabulary::word_list;

/// With more speakers than this and no account, a call is taken for the company's own meeting.
const MAX_SPEAKERS_IN_SALES_CALL: usize = 3;

patterns! {
    OUR_PART = "me|us|founder|(sales)? rep|ae|sdr|sales|seller|salesperson|account executive|interviewer|host|vendor|q";
    THEIR_PART = "customer|prospect|client|buyer|lead|user|interviewee|participant|respondent|investor|vc|them|champion|guest";
    NEUTRAL_PART = "speaker (<amount>|a|b|c|d)|operator|ceo|cfo|cto|coo|a";
    JOB = word_list("voice", "job");
}

/// Whose words these are.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Voice {
    pub speaker: Option<String>,
    pub side: SpeakerSide,
    /// The company on the other side of the conversation.
    pub account: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SpeakerSide {
    Ours,
    Theirs,
    /// One side of a conversation, with nothing to tell which.
    Either,
}

/// What is known of the people and companies in one source.
pub(crate) struct Participants {
    source_type: SourceType,
    /// The keys of the venture's names.
    venture: Vec<String>,
    is_venture_named: bool,
    /// The keys of the team's full names, first names and addresses.
    team: HashSet<String>,
    team_domains: HashSet<String>,
    /// The keys of the people that the metadata or a line such as "Present:" lists.
    listed: HashSet<String>,
    /// The keys of the labels that open more than one line.
    repeated_labels: HashSet<String>,
    pub account: Option<String>,
    /// Whether the source is the company's own report or meeting.
    is_internal: bool,
}

impl Participants {
    /// `own_name` is what an unnamed venture calls itself in this source.
    pub(crate) fn new(document: &Document, layout: &Layout, own_name: Option<&str>, is_report: bool) -> Self {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for block in &layout.blocks {
            let label = match &block.kind {
                BlockKind::Prose(prose) if !prose.is_item => prose.label.clone().map(|label| &layout.plain[label]),
                BlockKind::Heading { level: LEAD_IN_LEVEL } => layout.plain[block.range.clone()].strip_suffix(':'),
                _ => None,
            };
            label.into_iter().for_each(|label| *counts.entry(label.trim()).or_default() += 1);
        }
        counts.retain(|label, count| *count > 1 && label.len() <= 40);
        let account = ["account", "customer"].iter().find_map(|key| document.metadata.get(*key)?.as_str());
        let listed = document.metadata.get("participants").and_then(Json::as_array).into_iter().flatten();
        let listed = listed.filter_map(|person| person.as_str().or_else(|| person.get("name")?.as_str()));
        let mut participants = Self {
            source_type: document.source_type,
            venture: [document.venture].into_iter().chain(own_name).flat_map(spellings).collect(),
            is_venture_named: document.venture != UNNAMED_VENTURE,
            team: document.team.iter().flat_map(|member| keys_of(member)).collect(),
            team_domains: document.team.iter().filter_map(|member| domain_of(member)).collect(),
            listed: listed.chain(attendees(layout)).flat_map(keys_of).collect(),
            is_internal: is_report || counts.len() > MAX_SPEAKERS_IN_SALES_CALL,
            repeated_labels: counts.into_keys().map(normal_form).collect(),
            account: None,
        };
        participants.account =
            account.map(str::trim).filter(|name| !name.is_empty() && !participants.is_venture(name)).map(Into::into);
        if participants.account.is_none() && participants.team.is_empty() {
            participants.team_domains.extend(shared_domain(layout));
        }
        participants
    }

    /// Whose words a line is if it has no speaker's name: the author's, where that is known.
    pub(crate) fn narrator(&self, document: &Document) -> Voice {
        match document.metadata.get("author").and_then(Json::as_str) {
            Some(author) => self.author(author),
            None => Voice { speaker: None, side: self.unnamed_side(), account: self.account.clone() },
        }
    }

    /// Takes in a mail's header or a line of front matter.
    pub(crate) fn note_field(&mut self, name: &str, value: &str, voice: &mut Voice) {
        let value = value.trim().trim_matches('"');
        match name {
            "from" | "author" if !value.is_empty() => *voice = self.author(value),
            "account" | "customer" | "client" | "prospect" => self.note_account(value, voice),
            "to" if voice.side == SpeakerSide::Either && self.is_ours(value) => {
                voice.side = SpeakerSide::Theirs;
            }
            "to" if voice.side == SpeakerSide::Ours && voice.account.is_none() && !self.is_ours(value) => {
                voice.account = company_of(value);
            }
            _ => {}
        }
    }

    /// Notes the account that a title or a line names, unless one is known.
    pub(crate) fn note_account(&mut self, name: &str, voice: &mut Voice) {
        if self.account.is_none() && !name.is_empty() && !self.is_venture(name) && !self.is_person(name) {
            self.account = Some(name.into());
            voice.account = self.account.clone();
        }
    }

    pub(crate) fn is_venture(&self, name: &str) -> bool {
        self.venture.contains(&normal_form(name))
    }

    pub(crate) fn is_on_team(&self, name: &str) -> bool {
        self.team.contains(&normal_form(name))
    }

    /// Whether the name is that of someone on the team or at the meeting.
    pub(crate) fn is_present(&self, name: &str) -> bool {
        self.is_on_team(name) || self.listed.contains(&normal_form(name))
    }

    pub(crate) fn is_person(&self, name: &str) -> bool {
        let words: Vec<_> = name.split_whitespace().map(str::to_lowercase).collect();
        let is_named_so = words.first().is_some_and(|first| is_given_name(first))
            && !words[1..].iter().any(|word| is_common_word(word));
        is_named_so || self.is_present(name)
    }

    /// The voice that a label such as "Dana Wu (Acme)" or "Prospect" opens, if it is a speaker's.
    pub(crate) fn speaker(&mut self, label: &Sentence) -> Option<Voice> {
        let is_break = |&index: &usize| matches!(label.word(index), "(" | "," | "-" | "—" | "@" | "|" | "from" | "at");
        let name = 0..label.all().find(is_break).unwrap_or(label.tokens.len());
        let written = label.text(name.clone());
        let part = part_in(label, name.clone());
        let is_known = self.is_present(&written);
        let is_repeated = self.repeated_labels.contains(&normal_form(&label.text(label.all())));
        let is_call = self.source_type == SourceType::Call;
        let is_plain_name = (1..=4).contains(&name.len())
            && label.tokens[name.clone()].iter().all(|token| token.kind != Kind::Numeral)
            && (label.tokens[0].is_capitalized || is_repeated)
            && !is_common_word(label.word(0));
        let is_speaker = is_known
            || part.is_some() && (is_call || is_repeated)
            || is_plain_name && (is_call || is_repeated)
            || name.len() <= 3 && self.is_person(&written);
        if !is_speaker {
            return None;
        }
        let (mut side, mut account) = (part.filter(|&side| side != SpeakerSide::Either), None);
        for detail in details(label, name.end) {
            match part_in(label, detail.clone()) {
                Some(SpeakerSide::Either) => {}
                Some(stated) => side = side.or(Some(stated)),
                None if JOB.find(&label.tokens, detail.clone()).is_some()
                    || !label.tokens[detail.start].is_capitalized => {}
                None if self.is_venture(&label.text(detail.clone())) => side = Some(SpeakerSide::Ours),
                None => account = Some(label.text(detail)),
            }
        }
        let is_the_account =
            |name: &str| self.account.as_deref().is_some_and(|account| normal_form(account) == normal_form(name));
        let side = match (side, &account) {
            _ if self.is_on_team(&written) || self.is_venture(&written) => SpeakerSide::Ours,
            (Some(side), _) => side,
            (None, Some(company)) if self.is_venture_named || is_the_account(company) => SpeakerSide::Theirs,
            (None, Some(_)) if self.account.is_none() => SpeakerSide::Either,
            (None, Some(_)) => SpeakerSide::Ours,
            _ if is_the_account(&written) => SpeakerSide::Theirs,
            _ => self.stranger_side(),
        };
        if side == SpeakerSide::Theirs && self.account.is_none() {
            self.account.clone_from(&account);
        }
        let account = account.filter(|_| side != SpeakerSide::Ours).or_else(|| self.account.clone());
        Some(Voice { speaker: part.is_none().then_some(written), side, account })
    }

    fn author(&self, author: &str) -> Voice {
        let name = author.split('<').next().unwrap_or_default().trim().trim_matches('"');
        let speaker = Some(if name.is_empty() { author.trim_matches(['<', '>', ' ']) } else { name }.to_owned());
        let is_letter = matches!(self.source_type, SourceType::Email | SourceType::Tweet);
        let company = company_of(author).filter(|_| is_letter);
        let is_the_account = company.as_ref().zip(self.account.as_ref()).is_some_and(|(domain, account)| {
            let domain = normal_form(domain);
            spellings(account).iter().any(|account| account.starts_with(&domain) || domain.starts_with(account))
        });
        let side = match self.source_type {
            SourceType::Research => SpeakerSide::Theirs,
            _ if self.is_ours(author) => SpeakerSide::Ours,
            _ if !is_letter => self.unnamed_side(),
            _ if is_the_account || !self.team.is_empty() && (company.is_some() || self.account.is_some()) => {
                SpeakerSide::Theirs
            }
            _ => self.unnamed_side(),
        };
        let account = self.account.clone().or(company.filter(|_| side != SpeakerSide::Ours));
        Voice { speaker: speaker.filter(|name| name.len() <= 100), side, account }
    }

    fn is_ours(&self, person: &str) -> bool {
        let is_our_domain = |domain: String| {
            // A very short name could be part of any word, so it counts only as the whole domain.
            let mut names =
                self.venture.iter().filter(|name| name.len() > 3 || self.is_venture_named && **name == domain);
            self.team_domains.contains(&domain) || names.any(|name| is_named_after(&domain, name))
        };
        keys_of(person).iter().take(2).any(|key| self.team.contains(key))
            || self.is_venture(person)
            || domain_of(person).is_some_and(is_our_domain)
    }

    fn unnamed_side(&self) -> SpeakerSide {
        match self.source_type {
            SourceType::Research => SpeakerSide::Theirs,
            SourceType::Call | SourceType::Email | SourceType::Tweet if !self.is_internal || self.account.is_some() => {
                SpeakerSide::Either
            }
            _ => SpeakerSide::Ours,
        }
    }

    /// The side of a speaker who is not known to be on the team.
    fn stranger_side(&self) -> SpeakerSide {
        match (self.team.is_empty(), self.account.is_some()) {
            (false, true) => SpeakerSide::Theirs,
            (true, true) => SpeakerSide::Either,
            (false, false) if self.unnamed_side() == SpeakerSide::Either => SpeakerSide::Theirs,
            _ => self.unnamed_side(),
        }
    }
}

/// The side that a word such as "Prospect" or "Rep" stands for.
fn part_in(label: &Sentence, range: Range<usize>) -> Option<SpeakerSide> {
    let is_numbered = range.len() == 2 && label.tokens[range.end - 1].kind == Kind::Numeral;
    let parts =
        [(&NEUTRAL_PART, SpeakerSide::Either), (&OUR_PART, SpeakerSide::Ours), (&THEIR_PART, SpeakerSide::Theirs)];
    let is_whole = |end| end == range.end || is_numbered;
    parts
        .into_iter()
        .find(|(part, _)| part.match_at(&label.tokens, range.start).is_some_and(is_whole))
        .map(|(_, side)| side)
}

/// The pieces after a speaker's name: "CFO" and "Acme" in "Dana (CFO, Acme)".
fn details(label: &Sentence, start: usize) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    let mut from = start;
    for index in start..=label.tokens.len() {
        if matches!(label.word(index), "(" | ")" | "," | "-" | "—" | "@" | "|" | "/" | "from" | "at" | "") {
            pieces.extend((from < index).then_some(from..index));
            from = index + 1;
        }
    }
    pieces
}

/// The keys of a person's full name, address and first name, in that order.
fn keys_of(person: &str) -> Vec<String> {
    let (name, address) = person.split_once('<').unwrap_or((person, person));
    let name = name.split('(').next().unwrap_or_default();
    let first = name.split([' ', '@', '.']).next().unwrap_or_default();
    [name, address, first].into_iter().map(normal_form).filter(|key| !key.is_empty()).collect()
}

/// A company's name in normal form, and the same without its "&", as a domain may have it.
fn spellings(company: &str) -> [String; 2] {
    [normal_form(company), normal_form(&company.replace('&', " "))]
}

/// "loom", "getloom" and "loomhq" are named after Loom, but "bloomberg" is not.
fn is_named_after(domain: &str, name: &str) -> bool {
    const BEFORE: [&str; 12] = ["", "get", "go", "hello", "hey", "join", "meet", "my", "the", "try", "use", "with"];
    const AFTER: [&str; 12] = ["", "ai", "app", "co", "corp", "hq", "inc", "io", "labs", "software", "team", "tech"];
    let mut affixes = domain.match_indices(name).map(|(start, _)| (&domain[..start], &domain[start + name.len()..]));
    affixes.any(|(before, after)| BEFORE.contains(&before) && AFTER.contains(&after))
}
