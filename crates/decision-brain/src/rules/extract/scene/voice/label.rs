//! Takes a speaker's label apart: "Dana Wu (CFO, Acme)" has a name, a job and a company.

use regex::regex;

use crate::text::language::{Kind, Sentence, is_common_word, is_given_name, patterns};
use crate::vocabulary::word_list;

patterns! {
    SELLER = word_list("voice", "seller");
    BUYER = word_list("voice", "buyer");
    GUEST = word_list("voice", "guest");
    INVESTOR = word_list("voice", "investor");
    OFFICER = word_list("voice", "officer");
    ANYONE = word_list("voice", "anyone");
    JOB = word_list("voice", "job");
}

/// What a word such as "Prospect" says of a speaker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Seller,
    Buyer,
    /// Somebody from outside, who may or may not be a customer.
    Guest,
    Investor,
    /// "CFO", which does not say of which company.
    Officer,
    /// "Speaker 2".
    Anyone,
}

pub(super) struct Label {
    pub name: String,
    /// The role that stands in place of a name.
    pub named_role: Option<Role>,
    /// A role after the name.
    pub role: Option<Role>,
    /// The names after it, of which the last is its company.
    pub companies: Vec<String>,
}

impl Label {
    pub(super) fn of(written: &str) -> Self {
        let breaks = regex!(r"<[^>]*>|[()|/,]| (?:-+|–|—|@|from|at) ");
        let mut pieces = Vec::from_iter(breaks.split(written).map(str::trim).filter(|piece| !piece.is_empty()));
        let mut name = if pieces.is_empty() { written.trim() } else { pieces.remove(0) }.to_owned();
        // A directory writes "Wu, Dana".
        let is_turned = !name.contains(' ') && written.strip_prefix(&name).is_some_and(|rest| rest.starts_with(','));
        let is_given = |word: &str| is_given_name(&word.to_lowercase());
        let is_first_name = |next: &&str| is_given(next) || !is_given(&name) && is_rare_word(next);
        if is_turned && role_of(&name).is_none() && pieces.first().is_some_and(is_first_name) {
            name = format!("{} {name}", pieces.remove(0));
        }
        let role = pieces.iter().filter_map(|piece| role_of(piece)).find(|role| *role != Role::Officer);
        let companies = pieces.into_iter().filter(|piece| may_name_company(piece)).map(str::to_owned).collect();
        Self { named_role: role_of(&name), name, role, companies }
    }
}

fn role_of(words: &str) -> Option<Role> {
    let words = Sentence::of(words);
    let is_numbered = words.tokens.len() > 1 && words.tokens.last().is_some_and(|last| last.kind == Kind::Numeral);
    let end = words.tokens.len() - usize::from(is_numbered);
    let roles = [
        (&ANYONE, Role::Anyone),
        (&OFFICER, Role::Officer),
        (&SELLER, Role::Seller),
        (&BUYER, Role::Buyer),
        (&GUEST, Role::Guest),
        (&INVESTOR, Role::Investor),
    ];
    roles.into_iter().find(|(pattern, _)| pattern.matches_all(&words.tokens, 0..end)).map(|(_, role)| role)
}

/// One word that is written as a name is, and that is neither a job nor a plain word.
fn is_rare_word(piece: &str) -> bool {
    !piece.contains(' ') && piece.contains(char::is_lowercase) && may_name_company(piece)
}

fn may_name_company(piece: &str) -> bool {
    let words = Sentence::of(piece);
    piece.starts_with(char::is_uppercase)
        && !piece.contains('@')
        && role_of(piece).is_none()
        && !JOB.is_in(&words.tokens)
        && (words.tokens.len() > 1 || !is_common_word(words.word(0)))
}
