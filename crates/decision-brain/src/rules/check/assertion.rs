//! What one figure of a draft asserts: how much, of what, whose, when and compared with what.

use std::ops::Range;

use mcp_core::search::words;

use super::stated::{Stated, StatedUnit};
use crate::domain::fact::Predicate;
use crate::domain::time::{Length, Timeframe};
use crate::rules::compute::Function;
use crate::vocabulary::Vocabulary;

#[derive(Debug, Clone)]
pub(crate) struct Assertion {
    pub stated: Stated,
    /// Its sentence or its table's row, in bytes of the draft.
    pub sentence: Range<usize>,
    pub role: Role,
    pub topic: Topic,
    pub time: Timed,
    pub base: Base,
    /// The way that it says the measure moved.
    pub direction: Option<Direction>,
    pub manner: Manner,
    pub mood: Mood,
}

/// How a figure is taken over its time.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Manner {
    /// What is done with the months of its time: their mean, their highest or their lowest.
    pub summary: Option<Function>,
    /// The length of time that it is a rate for: "a month".
    pub per: Option<Length>,
    /// Whether it holds at the end of its time, so that nothing is added up.
    pub is_closing: bool,
}

/// What a figure is, of its measure.
#[derive(Debug, Clone)]
pub(crate) enum Role {
    /// Its value.
    Level,
    /// Its value at the time of comparison: "up from $52k".
    Baseline,
    /// How much it moved, in its own unit, in percent, or as a multiple.
    Change,
    /// Its share of this whole.
    Share(Topic),
}

/// The words that say what is measured.
#[derive(Debug, Clone, Default)]
pub(crate) struct Topic {
    /// The entities whose figure it may be, the likeliest first.
    pub subjects: Vec<i64>,
    /// A label must explain each of these.
    pub words: Vec<Word>,
    /// These may complete a label, and need not be explained: "total", a verb, a heading's words.
    pub spare: Vec<String>,
    /// The verbs that say what was done, by which records are filtered: "spent", "refunded".
    pub verbs: Vec<String>,
    /// Whether it is called a loss, so that its sign is the opposite of the record's.
    pub is_loss: bool,
    /// Whether the things that it counts are only some of all there are, as in "we met 5 customers".
    pub is_selection: bool,
    /// Whether the measure is only a guess, so that another value contradicts nothing.
    pub is_guess: bool,
}

/// One word of a measure's name.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Word {
    pub written: String,
    pub stem: String,
    /// The declared figure whose name it is part of.
    pub predicate: Option<Predicate>,
    /// The known entity whose name it is part of.
    pub entity: Option<i64>,
    /// Whether an "and" stands before it.
    pub follows_and: bool,
}

/// The time that a figure is for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Timed {
    /// The draft names none, so it stands for the latest.
    Latest,
    Stated(Timeframe),
    /// It comes from a heading or an earlier sentence.
    Implied(Timeframe),
    /// Words for a time that cannot be placed.
    Unplaced(String),
}

/// What a figure is compared with.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Base {
    Unstated,
    /// The period before.
    Previous,
    MonthsBack(u32),
    At(Timeframe),
    /// What was planned for the same time.
    Plan,
    Unplaced(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Up,
    Down,
    /// Up for revenue, and down for a cost.
    Better,
    Worse,
    /// "Changed", "moved": the figure's own sign tells.
    Either,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Mood {
    Actual,
    Forecast,
    /// It holds under a condition with these stems.
    Conditional(Vec<String>),
    /// The draft says that it is not so, or only supposes it.
    Denied,
}

impl Assertion {
    /// What it may be compared with, if it is for `frame`. A quarter is compared with the year before as often as not.
    pub(crate) fn bases(&self, frame: Option<Timeframe>) -> Vec<Base> {
        let is_quarter = frame.is_some_and(|frame| (2..12).contains(&frame.months()));
        match (&self.role, &self.base) {
            (Role::Share(_), _) => Vec::new(),
            (Role::Level, _) if self.direction.is_none() => Vec::new(),
            (_, Base::Unstated) if is_quarter => vec![Base::Previous, Base::MonthsBack(12)],
            (_, Base::Unstated) => vec![Base::Previous],
            (_, base) => vec![base.clone()],
        }
    }

    /// The questions whose answer would be the value of `topic` in `frame`, the most exact first.
    pub(crate) fn questions(
        &self,
        topic: &Topic,
        owner: Option<&str>,
        frame: Option<Timeframe>,
        mood: &Mood,
    ) -> Vec<String> {
        let is_whole = self.stated.unit == StatedUnit::Bare && self.stated.rounding <= 0.5;
        let is_count = is_whole && topic.words.iter().all(|word| !word.written.eq_ignore_ascii_case("value"));
        let opening = match self.manner.summary {
            Some(Function::Highest) => "What was the highest",
            Some(Function::Lowest) => "What was the lowest",
            Some(_) => "What was the average",
            None if is_count && topic.words.last().is_some_and(|word| word.written.ends_with('s')) => "How many",
            None if topic.spare.iter().any(|stem| stem == "total") => "What was total",
            None => "How much was",
        };
        let time = match frame {
            Some(frame) if frame.period().is_some() || frame.months() == 0 => format!(" in {}", frame.in_words()),
            Some(frame) => format!(" from {}", frame.in_words()),
            None => String::new(),
        };
        let expected = if *mood == Mood::Forecast { " expected" } else { "" };
        let words = owner.map_or(topic.in_words(), |owner| format!("{owner}'s {}", topic.in_words()));
        let verbs =
            Vec::from_iter(topic.verbs.iter().filter(|verb| !words.contains(*verb)).map(String::as_str)).join(" ");
        let question = |verbs: &str| format!("{opening}{expected} {}{time}?", format!("{verbs} {words}").trim());
        // Without its verb, "we met 5 customers" would be asked as the number of all customers.
        let needs_verb = topic.is_selection && is_count;
        let without_verbs = (!verbs.is_empty() && !needs_verb).then(|| question(""));
        [question(&verbs)].into_iter().chain(without_verbs).collect()
    }
}

impl Word {
    pub(crate) fn new(written: &str) -> Self {
        Self { written: written.to_owned(), stem: stem_of(written), predicate: None, entity: None, follows_and: false }
    }
}

/// A word as search sees it. A stop word stays as it is.
pub(crate) fn stem_of(word: &str) -> String {
    let word = word.to_lowercase();
    let regular = match word.as_str() {
        "spent" => "spend",
        "sold" => "sale",
        other => other,
    };
    words(regular).into_iter().next().unwrap_or(word)
}

impl Topic {
    /// A measure that a caller names by its label, or by its predicate.
    pub(crate) fn named(label: &str, subject: i64, vocabulary: &Vocabulary) -> Self {
        let label =
            label.parse().map_or(label.to_owned(), |predicate| vocabulary.full_label(&vocabulary.canonical(predicate)));
        let (spare, words): (Vec<_>, Vec<_>) = Word::all_in(&label, vocabulary)
            .into_iter()
            .partition(|word| word.is_unrestrictive() && word.predicate.is_none());
        Self {
            subjects: vec![subject],
            words,
            spare: spare.into_iter().map(|word| word.stem).collect(),
            ..Self::default()
        }
    }

    /// Its words as the draft has them.
    pub(crate) fn in_words(&self) -> String {
        Vec::from_iter(self.words.iter().map(|word| word.written.as_str())).join(" ")
    }

    /// Whether it names a measure, and not only whose.
    pub(crate) fn has_measure(&self) -> bool {
        self.words.iter().any(|word| word.entity.is_none())
    }
}

impl Timed {
    pub(crate) fn frame(&self) -> Option<Timeframe> {
        match self {
            Self::Stated(frame) | Self::Implied(frame) => Some(*frame),
            Self::Latest | Self::Unplaced(_) => None,
        }
    }
}

/// The same run of time, so many months earlier.
pub(crate) fn months_before(frame: Timeframe, months: i32) -> Option<Timeframe> {
    let moved = |day: chrono::NaiveDate| match u32::try_from(months) {
        Ok(back) => day.checked_sub_months(chrono::Months::new(back)),
        Err(_) => day.checked_add_months(chrono::Months::new(months.unsigned_abs())),
    };
    let last = moved(frame.last.succ_opt()?)?.pred_opt()?;
    Some(Timeframe::between(moved(frame.first)?.min(last), last))
}
