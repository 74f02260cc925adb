//! The words by which columns of records, and questions about them, are understood.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};
use unicode_normalization::UnicodeNormalization;

pub(crate) static WORDS: LazyLock<RecordWords> =
    LazyLock::new(|| toml::from_str(include_str!("records.toml")).expect("the built-in words are valid"));

/// `records.toml`, which says what each list is for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RecordWords {
    /// The labels of total rows, opening balances and closing balances.
    #[serde(deserialize_with = "whole_lines")]
    pub rows: [Regex; 3],
    pub beyond: Phrases,
    pub synonyms: Vec<Phrases>,
    pub columns: ColumnWords,
    pub values: ValueWords,
    pub senses: BTreeMap<Sense, Phrases>,
    pub ratios: Vec<Ratio>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ColumnWords {
    pub identifier: Phrases,
    pub numbered: Phrases,
    pub date: Phrases,
    pub calendar: Phrases,
    pub money: Phrases,
    pub counted: Phrases,
    pub currency: Phrases,
    pub metric: Phrases,
    pub thing: Phrases,
    pub amount: Phrases,
    pub debit: Phrases,
    pub credit: Phrases,
    pub revenue: Phrases,
    pub expense: Phrases,
    pub balance: Phrases,
    pub owed: Phrases,
    pub level: Phrases,
    pub rate: Phrases,
    pub usual: Phrases,
    pub main_date: Phrases,
    pub side_date: Phrases,
    pub start_date: Phrases,
    pub end_date: Phrases,
    pub category: Phrases,
    pub status: Phrases,
    pub account: Phrases,
    pub customer: Phrases,
    pub vendor: Phrases,
    pub seller: Phrases,
    pub description: Phrases,
    pub spending_table: Phrases,
    pub selling_table: Phrases,
    pub stage: Phrases,
    pub untelling: Phrases,
    pub deduction: Phrases,
    pub movement: Phrases,
    pub profit: Phrases,
    pub quantity: Phrases,
    pub location: Phrases,
    pub selling_title: Phrases,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ValueWords {
    pub debit: Phrases,
    pub credit: Phrases,
    pub won: Phrases,
    pub lost: Phrases,
    pub void: Phrases,
    pub refund: Phrases,
    pub own_transfer: Phrases,
    pub financing: Phrases,
    pub other_income: Phrases,
    pub paid: Phrases,
    pub countable: Phrases,
    pub occasion: Phrases,
    pub people: Phrases,
    pub card_payment: Phrases,
    pub expense_account: Phrases,
    pub income_account: Phrases,
    pub asset_account: Phrases,
    pub yes: Phrases,
    pub none: Phrases,
    pub noise: Phrases,
}

/// What a word of a question asks of any table. Of two that match the same words, the earlier wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sense {
    Spending,
    Spends,
    Outflow,
    Revenue,
    Earns,
    Inflow,
    Receives,
    Pays,
    Makes,
    Net,
    Burn,
    Balance,
    OpeningBalance,
    Duration,
    Amount,
    Gross,
    NetOfRefunds,
    Loss,
    Won,
    Lost,
    Closed,
    Open,
    WinRate,
    LossRate,
    Started,
    Deal,
    Row,
    Event,
    Paper,
    Customer,
    Vendor,
    Seller,
    Day,
    Week,
    Month,
    Quarter,
    Year,
    Weekday,
    YearOnYear,
    Change,
    Minus,
    Typical,
    Today,
    Count,
    Top,
    Bottom,
    Share,
    Ratio,
    Single,
    First,
    Last,
    Second,
    Third,
    Start,
    More,
    Less,
    Most,
    Rate,
    Per,
    Not,
    Filler,
}

impl Sense {
    pub(crate) fn is_money(self) -> bool {
        self <= Self::Burn
    }

    /// Whether it is what is done with money, which gives way to a column that the question names.
    pub(crate) fn is_verb(self) -> bool {
        matches!(self, Self::Spends | Self::Earns | Self::Receives | Self::Pays | Self::Makes)
    }
}

/// A figure that is one column in percent of another.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ratio {
    pub names: Phrases,
    pub above: Phrases,
    pub below: Phrases,
}

/// Phrases, the most telling first, each as its [`plain_words`].
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Phrases(pub Vec<Vec<String>>);

impl From<String> for Phrases {
    fn from(list: String) -> Self {
        Self(list.split('|').map(plain_words).collect())
    }
}

impl Phrases {
    pub(crate) fn is(&self, words: &[String]) -> bool {
        self.0.iter().any(|phrase| phrase == words)
    }

    pub(crate) fn is_in(&self, words: &[String]) -> bool {
        self.0.iter().any(|phrase| holds(words, phrase))
    }

    pub(crate) fn starts(&self, words: &[String]) -> bool {
        self.0.iter().any(|phrase| words.starts_with(phrase))
    }

    pub(crate) fn ends(&self, words: &[String]) -> bool {
        self.0.iter().any(|phrase| words.ends_with(phrase))
    }

    /// How well a name fits, the best being least: one that is a phrase comes before one that only holds one.
    pub(crate) fn rank(&self, words: &[String]) -> Option<(bool, usize, usize)> {
        let whole = self.0.iter().position(|phrase| phrase == words).map(|rank| (false, rank, 0));
        whole.or_else(|| Some((true, self.0.iter().position(|phrase| holds(words, phrase))?, words.len())))
    }
}

fn holds(words: &[String], phrase: &[String]) -> bool {
    words.windows(phrase.len().max(1)).any(|run| run == phrase)
}

/// A text's words in lower case, without accents and in the singular. `dealStage` and `deal_stage` are two each.
pub(crate) fn plain_words(text: &str) -> Vec<String> {
    word_ranges(text).into_iter().map(|bytes| plain(&text[bytes])).collect()
}

/// The bytes of each of those words.
pub(crate) fn word_ranges(text: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut previous): (Vec<Range<usize>>, _) = (Vec::new(), ' ');
    for (at, letter) in text.char_indices() {
        let goes_on = previous.is_alphanumeric()
            && letter.is_alphanumeric()
            && previous.is_numeric() == letter.is_numeric()
            && !starts_word(previous, &text[at..]);
        match ranges.last_mut() {
            Some(last) if goes_on => last.end = at + letter.len_utf8(),
            _ if letter.is_alphanumeric() || matches!(letter, '&' | '#') => ranges.push(at..at + letter.len_utf8()),
            _ => {}
        }
        previous = letter;
    }
    ranges
}

/// Whether a change of case starts a word after this letter, as in "dealStage" and "GTXPro", but not in "IDs".
pub(crate) fn starts_word(previous: char, rest: &str) -> bool {
    let mut letters = rest.chars();
    letters.next().is_some_and(char::is_uppercase)
        && (previous.is_lowercase() || letters.take(2).filter(|letter| letter.is_lowercase()).count() == 2)
}

pub(crate) fn plain(word: &str) -> String {
    let word: String = match word.is_ascii() {
        true => word.to_ascii_lowercase(),
        false => {
            word.nfd().filter(|letter| !matches!(letter, '\u{300}'..='\u{36f}')).flat_map(char::to_lowercase).collect()
        }
    };
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word.as_str() {
        "&" => "and".to_owned(),
        "#" => "no".to_owned(),
        _ if word.len() < 4 || !word.ends_with('s') || ends(&["ss", "us", "is", "does", "goes", "news"]) => word,
        _ if word.len() > 4 && ends(&["ies"]) => format!("{}y", &word[..word.len() - 3]),
        _ if ends(&["sses", "xes", "ches", "shes", "uses"]) && !ends(&["ouses", "auses"]) => {
            word[..word.len() - 2].to_owned()
        }
        _ => word[..word.len() - 1].to_owned(),
    }
}

fn whole_lines<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[Regex; 3], D::Error> {
    let compiled =
        |pattern: String| Regex::new(&format!("(?imx)^(?:{pattern})[:.]?$")).map_err(serde::de::Error::custom);
    let [totals, openings, closings] = <[String; 3]>::deserialize(deserializer)?.map(compiled);
    Ok([totals?, openings?, closings?])
}
