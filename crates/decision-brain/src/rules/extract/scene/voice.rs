//! Works out who is speaking, and whether their "we" is the venture or a customer.

mod form;
mod label;
mod roster;

use serde_json::Value as Json;

use self::form::{Form, Labels};
use self::label::{Label, Role};
use self::roster::{Roster, spellings};
use super::header::{attendees, company_of, domain_of, shared_domain};
use crate::domain::name::person::Person;
use crate::domain::name::{MAX_NAME_CHARACTERS, normal_form};
use crate::domain::source::{Document, SourceType};
use crate::text::language::{is_common_word, is_given_name};
use crate::text::layout::Layout;
use crate::text::transcript::is_full_name;
use crate::text::wording::short_name;

/// No meeting has more, and each speaker is looked for among them.
const MAX_LISTED: usize = 200;

/// Whose words these are.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Voice {
    pub speaker: Option<String>,
    pub side: SpeakerSide,
    /// The company on the other side of the conversation.
    pub account: Option<String>,
    /// The speaker as a person is asked about them: with their address, or with the source if they have no name.
    pub asked_as: Option<String>,
    /// Whether a label such as "Prospect" or "Investor" says that they are a customer, or that they are none.
    pub is_buyer: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SpeakerSide {
    Ours,
    Theirs,
    /// A speaker or a sender whom nothing places. What they say of "us" waits until a person does.
    Unknown,
    /// A call or a mail that does not say whose words it holds.
    Either,
}

/// What is known of the people and companies in one source.
pub(crate) struct Participants {
    source_type: SourceType,
    source_name: String,
    roster: Roster,
    /// The people that the metadata or a line such as "Present:" lists, and those who have spoken, as written.
    listed: Vec<String>,
    labels: Labels,
    pub form: Form,
    /// The account that the source says it is about.
    pub account: Option<String>,
    is_report: bool,
    /// Whether all who speak in it are ours, unless marked: the company's own chat, archive or call on its results.
    is_in_house: bool,
}

impl Voice {
    pub(crate) fn nameless(side: SpeakerSide, account: Option<String>) -> Self {
        Self { speaker: None, side, account, asked_as: None, is_buyer: None }
    }
}

impl Participants {
    /// `own_name` is what an unnamed venture calls itself in this source.
    pub(crate) fn new(document: &Document, layout: &Layout, own_name: Option<&str>, is_report: bool) -> Self {
        let (mut roster, labels, metadata) = (Roster::new(document, own_name), Labels::of(layout), document.metadata);
        let account = ["account", "customer"].iter().find_map(|key| metadata.get(*key)?.as_str());
        let account = account.map(str::trim).filter(|name| !name.is_empty() && !roster.is_venture(name));
        let listed = metadata.get("participants").and_then(Json::as_array).into_iter().flatten();
        let listed = listed.filter_map(|person| person.as_str().or_else(|| person.get("name")?.as_str()));
        let listed = Vec::from_iter(listed.chain(attendees(layout)).take(MAX_LISTED).map(str::to_owned));
        listed.iter().for_each(|person| roster.learn_domain(person));
        // A customer's own thread, passed on to us, stays inside one company too.
        let is_passed_on = ["#forwarded-", "#attached-"].iter().any(|mark| document.name.contains(mark));
        if account.is_none() && !roster.has_team() && !is_passed_on {
            roster.add_domain(shared_domain(layout));
        }
        let form = Form::of(document, layout, &labels, is_report);
        let is_own_export = ["channel", "archive"].iter().any(|key| metadata.contains_key(*key))
            && matches!(document.source_type, SourceType::Note | SourceType::Tweet);
        Self {
            source_type: document.source_type,
            source_name: short_name(document.name).to_owned(),
            is_in_house: account.is_none() && (is_own_export || form.is_results_call && !roster.has_team()),
            account: account.map(Into::into),
            roster,
            listed,
            labels,
            form,
            is_report,
        }
    }

    /// Whose words a line is if it has no speaker's name: the author's, where that is known.
    pub(crate) fn narrator(&self, document: &Document) -> Voice {
        match document.metadata.get("author").and_then(Json::as_str).filter(|author| !author.trim().is_empty()) {
            Some(author) => self.author(author, false),
            None => Voice::nameless(self.unnamed_side(), self.account.clone()),
        }
    }

    /// Takes in a mail's header or a line of front matter.
    pub(crate) fn note_field(&mut self, name: &str, value: &str, voice: &mut Voice) {
        let value = value.trim().trim_matches('"');
        let is_to_us = || value.split([',', ';']).any(|reader| self.roster.side_of(reader) == Some(SpeakerSide::Ours));
        match name {
            "from" | "author" if !value.is_empty() => *voice = self.author(value, name == "from"),
            "account" | "customer" | "client" | "prospect" => self.note_account(value, voice),
            "to" if voice.side == SpeakerSide::Unknown && voice.account.is_some() && is_to_us() => {
                let writes_from_firm = voice.asked_as.as_deref().and_then(domain_of).is_some();
                voice.side = if writes_from_firm { SpeakerSide::Theirs } else { voice.side };
            }
            "to" if voice.side == SpeakerSide::Ours && voice.account.is_none() && !is_to_us() => {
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

    pub(crate) fn has_team(&self) -> bool {
        self.roster.has_team()
    }

    pub(crate) fn is_venture(&self, name: &str) -> bool {
        self.roster.is_venture(name)
    }

    /// Whether the name is that of someone on the team or at the meeting.
    pub(crate) fn is_present(&self, name: &str) -> bool {
        let is_known = self.roster.side_of(name).is_some() && !self.is_venture(name);
        is_known || self.roster.has_first_name(name) || self.listed_as(name).next().is_some()
    }

    pub(crate) fn is_person(&self, name: &str) -> bool {
        let words: Vec<_> = name.split_whitespace().map(str::to_lowercase).collect();
        let is_named_so = words.first().is_some_and(|first| is_given_name(first))
            && !words[1..].iter().any(|word| is_common_word(word));
        is_named_so || self.is_present(name)
    }

    /// Whether a label such as "Dana Wu (Acme)" or "Prospect" is a speaker's, given the words after it.
    pub(crate) fn is_speaker(&self, written: &str, words: &str) -> bool {
        let Label { name, named_role, .. } = Label::of(written);
        let (first, length) = (name.split(' ').next().unwrap_or_default().to_lowercase(), name.split(' ').count());
        let (is_repeated, takes_turns) = (self.labels.is_repeated(written), self.form.is_conversation);
        let opening = words.trim_start().split([' ', '\'', '’']).next().unwrap_or_default();
        let speaks_of_self = matches!(opening, "We" | "Our" | "I" | "My");
        let is_plain_name = length <= 4
            && (name.starts_with(char::is_uppercase) || is_repeated || name.starts_with('+'))
            && (!name.contains(|letter: char| letter.is_ascii_digit()) || is_repeated)
            && !is_common_word(&first);
        match named_role {
            Some(Role::Officer | Role::Seller) => takes_turns,
            Some(_) => takes_turns || is_repeated || speaks_of_self,
            None if length > 4 => false,
            None if self.is_person(&name) => true,
            None if is_plain_name => {
                is_repeated || speaks_of_self || takes_turns && (self.is_call() || is_full_name(&name))
            }
            // "Project Manager".
            None => takes_turns && is_repeated && self.is_call() && name.starts_with(char::is_uppercase),
        }
    }

    /// The voice that a speaker's label opens.
    pub(crate) fn speaker(&mut self, written: &str) -> Voice {
        let own = Label::of(written);
        let says_more = own.role.is_some() || !own.companies.is_empty() || own.named_role.is_some();
        let fullest = if says_more { None } else { self.fullest(&own.name) }.unwrap_or(written).to_owned();
        let label = Label::of(&fullest);
        let address = Person::of(&fullest).address;
        let asked_as = match (label.named_role, address) {
            (Some(_), _) => format!("{} in {}", label.name, self.source_name),
            (None, Some(address)) if address != label.name => format!("{} <{address}>", label.name),
            (None, _) => label.name.clone(),
        };
        let role = label.named_role.filter(|role| !matches!(role, Role::Officer | Role::Anyone)).or(label.role);
        let company = label.companies.iter().rfind(|name| !self.is_venture(name)).cloned();
        let side = self.side_of_speaker(&label, &asked_as, role, company.as_deref());
        if side == SpeakerSide::Theirs && self.account.is_none() && role != Some(Role::Investor) {
            self.account.clone_from(&company);
        }
        if says_more && own.named_role.is_none() && self.listed.len() < MAX_LISTED {
            self.listed.push(written.to_owned());
        }
        let account = company.or_else(|| self.account.clone()).or_else(|| company_of(address?));
        Voice {
            speaker: own.named_role.is_none().then_some(own.name).filter(|name| is_short(name)),
            side,
            account: if side == SpeakerSide::Ours { self.account.clone() } else { account },
            asked_as: Some(asked_as).filter(|name| is_short(name)),
            is_buyer: role.filter(|role| matches!(role, Role::Buyer | Role::Investor)).map(|role| role == Role::Buyer),
        }
    }

    fn side_of_speaker(&self, label: &Label, person: &str, role: Option<Role>, company: Option<&str>) -> SpeakerSide {
        let is_the_account =
            |name: &str| self.account.as_deref().is_some_and(|account| normal_form(account) == normal_form(name));
        let is_from_elsewhere = company.is_some_and(|name| self.roster.is_venture_named || is_the_account(name));
        // "Tom (Acme)" is not the Tom on the team.
        let known = self.roster.side_of(person).filter(|_| !is_from_elsewhere || person.contains(' '));
        match (known, role) {
            (Some(side), _) => side,
            _ if label.companies.iter().any(|name| self.is_venture(name)) => SpeakerSide::Ours,
            _ if is_from_elsewhere || is_the_account(&label.name) => SpeakerSide::Theirs,
            (_, Some(Role::Seller)) => SpeakerSide::Ours,
            (_, Some(Role::Buyer | Role::Guest | Role::Investor)) => SpeakerSide::Theirs,
            _ if self.roster.has_first_name(person) => SpeakerSide::Ours,
            _ if self.source_type == SourceType::Research => SpeakerSide::Theirs,
            _ if self.is_in_house => SpeakerSide::Ours,
            _ if self.has_team() && label.named_role.is_none() && (self.account.is_some() || person.contains('@')) => {
                SpeakerSide::Theirs
            }
            _ => SpeakerSide::Unknown,
        }
    }

    /// A document's author writes for the company, whereas a sender may be anyone.
    fn author(&self, author: &str, is_sender: bool) -> Voice {
        let person = Person::of(author);
        let name = person.address.filter(|_| person.name.is_empty()).unwrap_or(person.name);
        let is_letter = is_sender || matches!(self.source_type, SourceType::Email | SourceType::Tweet);
        let company = company_of(author).filter(|_| is_letter);
        let is_the_account = company.as_ref().zip(self.account.as_ref()).is_some_and(|(domain, account)| {
            let domain = normal_form(domain);
            spellings(account).iter().any(|account| account.starts_with(&domain) || domain.starts_with(account))
        });
        let side = match self.roster.side_of(author) {
            _ if self.source_type == SourceType::Research => SpeakerSide::Theirs,
            Some(side) => side,
            None if person.address.is_none() && self.roster.has_first_name(name) => SpeakerSide::Ours,
            None if self.is_in_house || self.is_venture(name) => SpeakerSide::Ours,
            None if !is_letter => self.unnamed_side(),
            None if is_the_account || self.has_team() && (company.is_some() || self.account.is_some()) => {
                SpeakerSide::Theirs
            }
            None => SpeakerSide::Unknown,
        };
        let asked_as = person.address.filter(|address| *address != name).map(|address| format!("{name} <{address}>"));
        Voice {
            speaker: Some(name.to_owned()).filter(|name| is_short(name)),
            side,
            account: self.account.clone().or(company.filter(|_| side != SpeakerSide::Ours)),
            asked_as: asked_as.or_else(|| Some(name.to_owned())).filter(|name| is_short(name)),
            is_buyer: None,
        }
    }

    fn unnamed_side(&self) -> SpeakerSide {
        match self.source_type {
            SourceType::Research => SpeakerSide::Theirs,
            SourceType::Call | SourceType::Email | SourceType::Tweet if !self.is_report || self.account.is_some() => {
                SpeakerSide::Either
            }
            _ => SpeakerSide::Ours,
        }
    }

    fn is_call(&self) -> bool {
        self.source_type == SourceType::Call
    }

    /// The entries of the listed people who have this name, or this first name.
    fn listed_as(&self, name: &str) -> impl Iterator<Item = &str> {
        let key = normal_form(name);
        let has_name = move |entry: &&str| {
            let person = Person::of(entry);
            person.first_name() == key || normal_form(person.name.split(',').next().unwrap_or_default()) == key
        };
        self.listed.iter().map(String::as_str).filter(has_name)
    }

    /// The fullest entry of the one listed person who has this name: "Dana Wu (Acme)" for "Dana".
    fn fullest(&self, name: &str) -> Option<&str> {
        let fullest = self.listed_as(name).max_by_key(|entry| entry.len())?;
        let full_name = Label::of(fullest).name;
        self.listed_as(name).all(|other| full_name.starts_with(&Label::of(other).name)).then_some(fullest)
    }
}

fn is_short(name: &str) -> bool {
    !name.is_empty() && name.len() <= MAX_NAME_CHARACTERS
}
