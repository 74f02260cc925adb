//! A person as a header, a speaker's label or a setting writes them, and which writings are the same person.

use super::{normal_form, words};
use crate::domain::key::key_of;

/// "Ann Lee", `ann@loom.example`, or both as in `Ann Lee <ann@loom.example>`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Person<'a> {
    /// Empty if there is only an address.
    pub name: &'a str,
    pub address: Option<&'a str>,
}

impl<'a> Person<'a> {
    pub(crate) fn of(written: &'a str) -> Self {
        let is_address = |piece: &&str| piece.find('@').is_some_and(|at| at > 0 && piece[at..].contains('.'));
        let address = written.split([' ', '<', '>', '(', ')', '[', ']', '"']).find(is_address);
        let name = written.split(['<', '[']).next().unwrap_or_default();
        let name = name.split(" (").next().unwrap_or_default().trim().trim_matches('"');
        Self { name: if address == Some(name) { "" } else { name }, address }
    }

    /// What it is known by, the name first. Beside an address, one word is too little to know someone by.
    pub(crate) fn keys(self) -> Vec<String> {
        let is_full = |name: &&str| words(name).len() > 1;
        let mailbox = self.address.and_then(|address| address.split('@').next()).filter(|_| self.name.is_empty());
        let name = if self.address.is_some() { mailbox.or(Some(self.name)).filter(is_full) } else { Some(self.name) };
        let name = name.map(normal_form).filter(|name| !name.is_empty());
        name.into_iter().chain(self.address.map(str::to_lowercase)).collect()
    }

    /// The key under which a person is asked about, once for all their writings that have one name.
    pub(crate) fn key(self) -> i64 {
        key_of(&["person", self.keys().first().map_or("", String::as_str)])
    }

    pub(crate) fn is(self, other: Self) -> bool {
        self.keys().iter().any(|key| other.keys().contains(key))
    }

    /// In normal form.
    pub(crate) fn first_name(self) -> String {
        let written = self.address.filter(|_| self.name.is_empty()).unwrap_or(self.name);
        words(written).into_iter().next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_person_is_known_by_a_full_name_or_an_address() {
        for (written, keys) in [
            ("Ann Lee <Ann@loom.example>", vec!["annlee", "ann@loom.example"]),
            ("Ann <ann@loom.example>", vec!["ann@loom.example"]),
            ("ann.lee@loom.example", vec!["annlee", "ann.lee@loom.example"]),
            ("Dr. Ann Lee (CFO)", vec!["annlee"]),
            ("Ann", vec!["ann"]),
            (" ", vec![]),
        ] {
            assert_eq!(Person::of(written).keys(), keys, "{written}");
        }
    }
}
