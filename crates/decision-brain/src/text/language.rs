//! English as the rules see it: words, amounts, times, names and the patterns that match them.

mod amount;
mod name;
mod numeral;
mod pattern;
mod sentence;
mod time;
mod token;

pub(crate) use amount::{Amount, Unit, amounts, currency_of, scale_of};
pub(crate) use name::{is_common_word, is_given_name};
#[cfg_attr(not(feature = "files"), allow(unreachable_pub))]
pub use numeral::DecimalMark;
pub(crate) use pattern::{Pattern, WordLists, patterns};
pub(crate) use sentence::{Sentence, sentences, written_sentences};
pub(crate) use time::{Time, When, Year, day_at, day_in_order};
pub(crate) use token::{Kind, Token, tokenize};
