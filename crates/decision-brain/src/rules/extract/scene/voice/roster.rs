//! Who is known to be on the team, and who is known not to be.

use std::collections::HashSet;

use super::SpeakerSide;
use crate::domain::name::normal_form;
use crate::domain::name::person::Person;
use crate::domain::source::{Document, UNNAMED_VENTURE};
use crate::rules::extract::scene::header::domain_of;

pub(super) struct Roster {
    /// The keys of the venture's names.
    venture: Vec<String>,
    pub is_venture_named: bool,
    team: HashSet<String>,
    first_names: HashSet<String>,
    domains: HashSet<String>,
    /// An answer holds for the one person that it names, and says nothing of their first name or their domain.
    colleagues: HashSet<String>,
    outsiders: HashSet<String>,
}

impl Roster {
    /// `own_name` is what an unnamed venture calls itself in this source.
    pub(super) fn new(document: &Document, own_name: Option<&str>) -> Self {
        let keys = |people: &[String]| people.iter().flat_map(|person| Person::of(person).keys()).collect();
        Self {
            venture: [document.venture].into_iter().chain(own_name).flat_map(spellings).collect(),
            is_venture_named: document.venture != UNNAMED_VENTURE,
            team: keys(document.team),
            first_names: document.team.iter().map(|member| Person::of(member).first_name()).collect(),
            domains: document.team.iter().filter_map(|member| domain_of(member)).collect(),
            colleagues: keys(document.colleagues),
            outsiders: keys(document.outsiders),
        }
    }

    pub(super) fn has_team(&self) -> bool {
        !self.team.is_empty()
    }

    /// Takes the domain of an address for the company's, if it is that of someone who is named in the team.
    pub(super) fn learn_domain(&mut self, person: &str) {
        if Person::of(person).keys().iter().any(|key| self.team.contains(key)) {
            self.domains.extend(domain_of(person));
        }
    }

    pub(super) fn add_domain(&mut self, domain: Option<String>) {
        self.domains.extend(domain);
    }

    pub(super) fn is_venture(&self, name: &str) -> bool {
        self.venture.contains(&normal_form(name))
    }

    /// The side that the settings or a person's answer put someone on.
    pub(super) fn side_of(&self, person: &str) -> Option<SpeakerSide> {
        let keys = Person::of(person).keys();
        let is_in = |people: &HashSet<String>| keys.iter().any(|key| people.contains(key));
        if is_in(&self.outsiders) && !is_in(&self.team) {
            return Some(SpeakerSide::Theirs);
        }
        let is_ours = is_in(&self.team)
            || is_in(&self.colleagues)
            || self.is_venture(person)
            || domain_of(person).is_some_and(|domain| self.is_our_domain(&domain));
        is_ours.then_some(SpeakerSide::Ours)
    }

    /// Whether it is only a first name, and that of someone on the team.
    pub(super) fn has_first_name(&self, name: &str) -> bool {
        self.first_names.contains(&normal_form(name))
    }

    fn is_our_domain(&self, domain: &str) -> bool {
        // A very short name could be part of any word, so it counts only as the whole domain.
        let mut names = self.venture.iter().filter(|name| name.len() > 3 || self.is_venture_named && *name == domain);
        self.domains.contains(domain) || names.any(|name| is_named_after(domain, name))
    }
}

/// A company's name in normal form, and the same without its "&", as a domain may have it.
pub(super) fn spellings(company: &str) -> [String; 2] {
    [normal_form(company), normal_form(&company.replace('&', " "))]
}

/// "loom", "getloom" and "loomhq" are named after Loom, but "bloomberg" is not.
fn is_named_after(domain: &str, name: &str) -> bool {
    const BEFORE: [&str; 12] = ["", "get", "go", "hello", "hey", "join", "meet", "my", "the", "try", "use", "with"];
    const AFTER: [&str; 12] = ["", "ai", "app", "co", "corp", "hq", "inc", "io", "labs", "software", "team", "tech"];
    let mut affixes = domain.match_indices(name).map(|(start, _)| (&domain[..start], &domain[start + name.len()..]));
    affixes.any(|(before, after)| BEFORE.contains(&before) && AFTER.contains(&after))
}
