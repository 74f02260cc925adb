//! Decides which entity a name in a source means. It looks at one source at a time, so the order of ingestion plays no
//! part.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value as Json};

use crate::domain::fact::{Claim, SubjectType};
use crate::domain::name::{
    EntityName, MAX_NAME_CHARACTERS, VENTURE, is_venture, means_ourselves, name_key, normal_form, words,
};
use crate::domain::source::UNNAMED_VENTURE;
use crate::text::language::{is_common_word, is_given_name};

/// Resolves the names in one source, using the full names that its text, its metadata and the team give.
pub(crate) struct NameResolver<'a> {
    venture: Option<&'a str>,
    full_names: BTreeSet<&'a str>,
    text: &'a str,
    metadata: &'a Map<String, Json>,
    resolved: RefCell<HashMap<(String, SubjectType), EntityName>>,
}

impl<'a> NameResolver<'a> {
    pub(crate) fn new(
        venture: Option<&'a str>,
        team: &'a [String],
        text: &'a str,
        metadata: &'a Map<String, Json>,
        claims: &'a [Claim],
    ) -> Self {
        let subjects = claims.iter().filter(|claim| claim.subject_type == SubjectType::Person);
        let people = (team.iter().map(|member| person_in(member)))
            .chain(people_in(metadata))
            .chain(subjects.map(|claim| claim.subject.as_str()))
            .chain(claims.iter().filter_map(|claim| claim.speaker.as_deref()));
        let mut full_names: BTreeSet<_> = people.collect();
        full_names.retain(|name| is_name(name) && words(name).len() > 1);
        Self { venture, full_names, text, metadata, resolved: RefCell::default() }
    }

    /// The entity that a name stands for in this source.
    pub(crate) fn resolve(&self, name: &str, entity_type: SubjectType) -> EntityName {
        let mut resolved = self.resolved.borrow_mut();
        resolved.entry((name.to_owned(), entity_type)).or_insert_with(|| self.look_up(name.trim(), entity_type)).clone()
    }

    fn look_up(&self, name: &str, entity_type: SubjectType) -> EntityName {
        if is_venture(name, self.venture) || self.venture.is_none() && entity_type == SubjectType::Venture {
            let stated = if means_ourselves(name) { UNNAMED_VENTURE } else { name };
            let name = self.venture.unwrap_or(stated).to_owned();
            return EntityName { key: VENTURE, name, entity_type: SubjectType::Venture };
        }
        let full_name = (entity_type == SubjectType::Person).then(|| self.full_name_of(name)).flatten();
        let entity_type = if entity_type == SubjectType::Venture { SubjectType::Company } else { entity_type };
        let name = full_name.unwrap_or(name);
        EntityName { key: name_key(name), name: name.to_owned(), entity_type }
    }

    /// A claim's subject and its account.
    pub(crate) fn parties(&self, claim: &Claim) -> (EntityName, Option<EntityName>) {
        let account = claim.account.as_deref().map(|name| self.resolve(name, SubjectType::Company));
        (self.resolve(&claim.subject, claim.subject_type), account.filter(|account| account.key != VENTURE))
    }

    /// The others that a claim names: its speaker, and a competitor.
    pub(crate) fn others_named(&self, claim: &Claim) -> Vec<EntityName> {
        let speaker = claim.speaker.as_deref().map(|name| (name, SubjectType::Person));
        let competitor = claim.value.as_text().filter(|_| claim.predicate.family() == "competitor");
        self.resolve_all(speaker.into_iter().chain(competitor.map(|name| (name, SubjectType::Company))))
    }

    /// The account and the people that the metadata names.
    pub(crate) fn named_in_metadata(&self) -> Vec<EntityName> {
        let account = self.metadata.get("account").and_then(Json::as_str).map(|name| (name, SubjectType::Company));
        self.resolve_all(people_in(self.metadata).map(|name| (name, SubjectType::Person)).chain(account))
    }

    fn resolve_all<'b>(&self, names: impl Iterator<Item = (&'b str, SubjectType)>) -> Vec<EntityName> {
        names.filter(|(name, _)| is_name(name)).map(|(name, entity_type)| self.resolve(name, entity_type)).collect()
    }

    /// The one full name with this first name. Two Sarahs leave "Sarah" alone.
    fn full_name_of(&self, name: &str) -> Option<&'a str> {
        let [first_name] = &words(name)[..] else { return None };
        let mut matches: Vec<&str> =
            self.full_names.iter().copied().filter(|full| words(full).first() == Some(first_name)).collect();
        if matches.is_empty() {
            matches = full_names_in(self.text, name);
        }
        let first = *matches.first()?;
        matches.iter().all(|other| normal_form(other) == normal_form(first)).then_some(first)
    }
}

/// Whether text from a free field is fit to name an entity.
fn is_name(text: &str) -> bool {
    text.contains(char::is_alphanumeric) && !text.contains('@') && text.chars().count() <= MAX_NAME_CHARACTERS
}

fn people_in(metadata: &Map<String, Json>) -> impl Iterator<Item = &str> {
    let fields = ["author", "participants"].into_iter().filter_map(|field| metadata.get(field));
    let entries = fields.flat_map(|field| field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice));
    entries.filter_map(|entry| entry.as_str().or_else(|| entry.get("name")?.as_str())).map(person_in)
}

/// "Ann Lee" of "Ann Lee <ann@acme.example>" or "Ann Lee (Acme)".
fn person_in(entry: &str) -> &str {
    entry.split(['<', '(']).next().unwrap_or(entry).trim().trim_matches('"')
}

/// Each place where the text follows a first name with a capitalised word.
fn full_names_in<'a>(text: &'a str, first_name: &str) -> Vec<&'a str> {
    let full_name_at = |(start, _)| {
        let (before, after): (&str, &str) = (&text[..start], text[start + first_name.len()..].strip_prefix(' ')?);
        let surname = after.split(|letter: char| !letter.is_alphabetic() && letter != '-').next()?;
        let is_surname = surname.starts_with(char::is_uppercase) && surname.contains(char::is_lowercase);
        // After a surname, the next line of a signature or a list may have been joined to it.
        let lower = surname.to_lowercase();
        let is_next_line =
            !is_given_name(&first_name.to_lowercase()) && (is_common_word(&lower) || is_given_name(&lower));
        (is_surname && !is_next_line && !before.ends_with(char::is_alphanumeric))
            .then(|| &text[start..start + first_name.len() + 1 + surname.len()])
    };
    text.match_indices(first_name).filter_map(full_name_at).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_first_name_joins_a_person_only_through_one_full_name_at_hand() {
        for (team, text, metadata, expected) in [
            (vec![], "Sarah called.", json!({}), "Sarah"),
            (vec!["Sarah Chen".to_owned()], "Sarah called.", json!({}), "Sarah Chen"),
            (vec![], "Sarah called.", json!({"author": "Sarah Chen <s@acme.example>"}), "Sarah Chen"),
            (vec![], "I met Sarah Chen. Sarah is keen.", json!({}), "Sarah Chen"),
            (vec![], "Sarah called.", json!({"participants": ["Sarah Chen", "Sarah Novak"]}), "Sarah"),
            (vec![], "Sarah Chen and Sarah Novak came.", json!({}), "Sarah"),
        ] {
            let resolver = NameResolver::new(None, &team, text, metadata.as_object().unwrap(), &[]);
            assert_eq!(resolver.resolve("Sarah", SubjectType::Person).name, expected, "{text} {metadata}");
        }
    }

    #[test]
    fn a_surname_is_not_joined_to_the_title_after_it() {
        let metadata = Map::new();
        let resolver = NameResolver::new(None, &[], "Odo Brandtner Director. Mr. Brandtner joined.", &metadata, &[]);
        assert_eq!(resolver.resolve("Brandtner", SubjectType::Person).name, "Brandtner");
    }

    #[test]
    fn we_and_the_ventures_name_are_one_entity() {
        let metadata = Map::new();
        let resolver = NameResolver::new(Some("Loom"), &[], "", &metadata, &[]);
        assert_eq!(resolver.resolve("we", SubjectType::Venture), resolver.resolve("LOOM Inc.", SubjectType::Company));
        assert_ne!(resolver.resolve("Weft", SubjectType::Venture).key, VENTURE);
    }
}
