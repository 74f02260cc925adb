//! An entity's name: which spellings are the same name, and which of them to show.

pub(crate) mod person;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::fact::SubjectType;
use super::key::key_of;
use super::source::UNNAMED_VENTURE;

/// The key of the user's own company, whatever it is called.
pub(crate) const VENTURE: i64 = 0;
/// The most that a subject, a speaker or an account may have.
pub(crate) const MAX_NAME_CHARACTERS: usize = 200;

const LEGAL_FORMS: &[&str] = &[
    "ab",
    "ag",
    "bv",
    "co",
    "com",
    "company",
    "corp",
    "corporation",
    "gmbh",
    "inc",
    "incorporated",
    "limited",
    "llc",
    "llp",
    "lp",
    "ltd",
    "nv",
    "oy",
    "plc",
    "pte",
    "pty",
    "sa",
    "sarl",
    "sas",
    "srl",
    "ug",
];
const TITLES: &[&str] = &["the", "dr", "mr", "mrs", "ms", "prof"];
const OURSELVES: &[&str] = &["we", "us", "i", "our", "company", "venture"];

/// One spelling of an entity's name, as a source gave it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EntityName {
    pub key: i64,
    pub name: String,
    pub entity_type: SubjectType,
}

/// A stored spelling of an entity's name, as the keys by which a question's words find it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct AliasMatch {
    pub entity: i64,
    pub name_key: i64,
    pub first_word_key: i64,
}

/// Equal for two spellings of one name: case, accents, punctuation, spacing, titles and legal forms aside.
pub(crate) fn normal_form(name: &str) -> String {
    let mut joined = String::new();
    for word in words(name) {
        if joined.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            joined.push('.');
        }
        joined.push_str(&word);
    }
    if joined.is_empty() { name.trim().to_owned() } else { joined }
}

/// The key under which a name's entity is stored, unless it is the venture or has been merged.
pub(crate) fn name_key(name: &str) -> i64 {
    key_of(&["name", &normal_form(name)])
}

/// The key of a name's first word, by which a question's "Brightwater" finds "Brightwater Foods".
pub(crate) fn first_word_key(name: &str) -> i64 {
    name_key(words(name).first().map_or(name, String::as_str))
}

/// Whether a name is the company's own, or a word such as "we".
pub(crate) fn is_venture(name: &str, venture: Option<&str>) -> bool {
    means_ourselves(name) || venture.is_some_and(|venture| normal_form(venture) == normal_form(name))
}

pub(crate) fn means_ourselves(name: &str) -> bool {
    OURSELVES.contains(&normal_form(name).as_str()) && name != "US"
}

/// Of two spellings, the one to show: a real name, in mixed case, and then the fuller.
pub(crate) fn better_spelling<'a>(left: &'a str, right: &'a str) -> &'a str {
    std::cmp::max_by_key(left, right, |name| {
        let is_mixed = name.contains(char::is_uppercase) && name.contains(char::is_lowercase);
        (*name != UNNAMED_VENTURE, is_mixed, name.len(), *name)
    })
}

/// Of two types given to one name, the one that says more: a company that invests is an investor.
pub(crate) fn better_type(left: SubjectType, right: SubjectType) -> SubjectType {
    use SubjectType::{Company, Deal, Investor, Person, Product, Venture};
    let order = [Deal, Person, Product, Company, Investor, Venture];
    std::cmp::max_by_key(left, right, |wanted| order.iter().position(|entity_type| entity_type == wanted))
}

/// The words that tell one name from another, in lower case and without accents.
pub(crate) fn words(name: &str) -> Vec<String> {
    let letters = name.nfkd().filter(|letter| !is_combining_mark(*letter)).flat_map(char::to_lowercase);
    let folded = letters.collect::<String>().replace('&', " and ");
    let mut words: Vec<String> = Vec::new();
    let mut follows_initial = false;
    for word in folded.split(|letter: char| !letter.is_alphanumeric() && !"+#".contains(letter)) {
        let is_initial = word.len() == 1 && word.starts_with(char::is_alphabetic);
        match words.last_mut() {
            Some(initials) if is_initial && follows_initial => initials.push_str(word),
            _ if word.is_empty() => continue,
            _ => words.push(word.to_owned()),
        }
        follows_initial = is_initial;
    }
    if words.len() > 1 && TITLES.contains(&words[0].as_str()) {
        words.remove(0);
    }
    while words.len() > 1 && words.last().is_some_and(|word| LEGAL_FORMS.contains(&word.as_str()) || word == "and") {
        words.pop();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stores hold keys made from these, so with other ones a name would never meet its stored entity.
    #[test]
    fn a_name_has_the_same_normal_form_in_every_version() {
        let forms = ["The Müller & Söhne GmbH", "Dr. Ann Lee", "acme.com", "Model 1.2"].map(normal_form);
        assert_eq!(forms, ["mullerandsohne", "annlee", "acme", "model1.2"]);
    }

    #[test]
    fn spellings_match_and_distinct_names_do_not() {
        for (left, right, is_same) in [
            ("Acme, Inc.", "ACME", true),
            ("The Acme Corporation", "acme.com", true),
            ("Müller & Söhne GmbH", "Muller and Sohne", true),
            ("Nordlicht S.A.", "Nordlicht", true),
            ("The Weft Company", "Weft Co.", true),
            ("Dr. Ann Lee", "ann lee", true),
            ("Tiny Pilot", "TinyPilot", true),
            ("Fund II", "Fund III", false),
            ("Studio 54", "Studio 55", false),
            ("Model 1.2", "Model 12", false),
            ("Alder Capital", "Elder Capital", false),
            ("Alder Capital", "Alder Ventures", false),
            ("C++", "C#", false),
            ("🦀", "🐍", false),
        ] {
            assert_eq!(name_key(left) == name_key(right), is_same, "{left} and {right}");
        }
    }
}
