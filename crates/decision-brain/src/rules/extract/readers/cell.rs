//! Reads the two halves of a table's row or a "Label: value" line: a label that names a figure, and a lone amount.

use super::figure::NEUTRAL;
use crate::domain::fact::{NO_CURRENCY, Predicate, Value};
use crate::rules::extract::scene::Scene;
use crate::rules::table::{Notation, lone_amount};
use crate::text::language::{Amount, DecimalMark, Kind, Sentence, Unit, When, patterns};
use crate::vocabulary::{CueKind, Entry, Mention, ValueType, word_list};

const MAX_LABEL_WORDS: usize = 8;
/// Labels that do not say what is counted.
const SAYS_NOTHING: [&str; 12] =
    ["total", "subtotal", "sum", "amount", "value", "number", "count", "id", "year", "change", "growth", "delta"];

patterns! {
    pub(crate) AIMED = "target|goal|plan|planned|budget|budgeted|forecast|forecasted|projected|projection|expected|estimate|estimated|est|guidance|outlook|fcst";
    NOTE = word_list("cell", "note");
}

/// What a label says.
pub(crate) struct Label<'a> {
    /// The declared predicate that it names.
    pub mention: Option<Mention<'a>>,
    /// Its words without time and notation, if they could name a metric.
    pub words: Option<String>,
    pub time: Option<When>,
    pub is_aim: bool,
    pub is_total: bool,
}

impl<'a> Label<'a> {
    pub(crate) fn of(scene: &Scene<'a>, label: &Sentence) -> Self {
        let tokens = &label.tokens;
        let (mut range, mut time, mut is_aim) = (label.all(), None, false);
        while !range.is_empty() {
            let bracketed = |end: usize| {
                label
                    .time_before(end - 1)
                    .filter(|time| label.word(end - 1) == ")" && label.word_before(time.range.start) == "(")
            };
            if let Some(found) = label.time_at(range.start).filter(|time| time.when != When::Other) {
                (time, range.start) = (Some(found.when), found.range.end);
            } else if let Some(found) =
                label.time_before(range.end).or_else(|| bracketed(range.end)).filter(|time| time.when != When::Other)
            {
                let is_joined = matches!(label.word_before(found.range.start), "(" | "in" | "for" | "," | "-");
                (time, range.end) = (Some(found.when), found.range.start - usize::from(is_joined));
            } else if let Some(start) = NOTE.match_before(tokens, range.end) {
                range.end = start;
            } else if range.len() > 1 && AIMED.match_at(tokens, range.end - 1).is_some() {
                (is_aim, range.end) = (true, range.end - 1);
            } else if tokens[range.start].kind == Kind::Mark {
                range.start += 1;
            } else {
                break;
            }
        }
        let range = range.start.min(range.end)..range.end;
        let mut core = range.clone();
        let mut mention = scene.vocabulary.labelled(label, core.clone());
        while let (None, Some(end)) = (&mention, NEUTRAL.match_at(tokens, core.start).filter(|&end| end < core.end)) {
            if matches!(label.word(core.start), "annual" | "yearly") {
                break;
            }
            is_aim |= AIMED.match_at(tokens, core.start).is_some();
            core.start = end;
            mention = scene.vocabulary.labelled(label, core.clone());
        }
        let word_count = tokens[range.clone()].iter().filter(|token| token.kind == Kind::Word).count();
        let words = (1..=MAX_LABEL_WORDS).contains(&word_count).then(|| label.text(range.clone()));
        Self { mention, words, time, is_aim, is_total: label.word(range.start) == "total" }
    }

    /// The declared figure that it names.
    pub(crate) fn figure(&self) -> Option<&'a Entry> {
        self.mention.as_ref().map(|mention| mention.entry).filter(|entry| entry.definition.value_type.is_quantity())
    }

    /// The metric that it makes by its own words.
    pub(crate) fn own_metric(&self, scene: &Scene) -> Option<Predicate> {
        let predicate = Predicate::new("metric", self.words.as_ref()?).ok()?;
        (scene.vocabulary.entry(&predicate).is_none() && !SAYS_NOTHING.contains(&predicate.topic()))
            .then_some(predicate)
    }

    pub(crate) fn is_loss(&self) -> bool {
        self.mention.as_ref().is_some_and(|mention| mention.kind == CueKind::NegativeCue)
    }
}

/// The amount or range that is all of a line's value, in the notation of its label.
pub(crate) fn noted_amount(text: &str, notation: Notation) -> Option<(Amount, Option<Amount>)> {
    let (low, high) = lone_amount(text, DecimalMark::Point).filter(|(low, _)| low.unit != Unit::Other)?;
    let noted = |mut amount: Amount| {
        if let Some(scale) =
            notation.scale.filter(|_| amount.scale == 1.0 && matches!(amount.unit, Unit::Bare | Unit::Currency(_)))
        {
            amount = amount.scaled(scale);
        }
        amount.unit = match (amount.unit, notation.unit) {
            (Unit::Bare, Some("percent")) => Unit::Percent,
            (Unit::Bare, Some("months")) => Unit::Months,
            (Unit::Bare, _) => notation.currency().map_or(Unit::Bare, Unit::Currency),
            (unit, _) => unit,
        };
        amount
    };
    Some((noted(low), high.map(noted)))
}

/// Whether an amount in a sentence can be this figure's value.
pub(crate) fn fits(entry: &Entry, amount: &Amount) -> bool {
    match (entry.definition.value_type, amount.unit) {
        // "MRR is 48k" leaves out the currency, whereas "sales were 12" counts something.
        (ValueType::Money | ValueType::MoneyOrText, Unit::Bare) => amount.scale > 1.0 || amount.number >= 3000.0,
        (ValueType::Money | ValueType::MoneyOrText, Unit::Currency(_)) => true,
        (ValueType::Count, Unit::Bare) | (ValueType::Percent, Unit::Percent) | (ValueType::Months, Unit::Months) => {
            true
        }
        (ValueType::Number, unit) => unit != Unit::Other,
        _ => false,
    }
}

/// The value of a declared figure, or of a metric that only its label names.
pub(crate) fn quantity(
    scene: &Scene,
    entry: Option<&Entry>,
    is_loss: bool,
    low: &Amount,
    high: Option<&Amount>,
) -> Option<Value> {
    let unit = match (entry.map(|entry| entry.definition.value_type), low.unit) {
        (Some(ValueType::Money | ValueType::MoneyOrText), Unit::Bare) => scene.currency.unwrap_or(NO_CURRENCY),
        (Some(ValueType::Months), Unit::Bare) => "months",
        (_, Unit::Other) => return None,
        (_, unit) => unit.name(),
    };
    let signed = |amount: &Amount| if is_loss { -amount.number.abs() } else { amount.number };
    Some(match high {
        Some(high) => Value::range(signed(low).min(signed(high)), signed(low).max(signed(high)), unit),
        None => Value::number(signed(low), unit),
    })
}
