//! Reads what follows a figure's amount: its rate and time, further values, and words that make it something else.

use super::{Link, RATE, before_hedges, line_at, rate_in};
use crate::rules::extract::readers::cell::{AIMED, fits};
use crate::rules::extract::readers::figure::noun::Holder;
use crate::rules::extract::scene::report::{is_compared, time_in_brackets_with};
use crate::text::language::{Kind, Sentence, When, patterns};
use crate::vocabulary::{Entry, Mention, ValueType, word_list};

patterns! {
    NOT_A_LEVEL = word_list("tail", "not_a_level");
    PART_OF = "(from|in|for|at|within|across|through|via|with|on|to|of|related to|attributable to|associated with|under) (the|our|a|an|its|my)?";
    STILL_WHOLE = word_list("tail", "still_whole");
    FURTHER_VALUE = "from|compar* (to|with)|versus|vs .?|against";
    ALTERNATIVE = "or|but|(dropping|falling|drops|falls|down|shrinks|shrinking|rising|goes|going) (down|up)? to|(be|becomes|is|have)";
    AT_TIME = "(in|for|during|at|as of|by) (the|our)? (end of)? (the)? | the | (the|before the)? end of (the)?";
}

/// A further amount of the same figure, with the time that it is given for.
pub(crate) struct Other {
    pub amount: usize,
    pub time: Option<When>,
    /// "$40k in February and $52k in March", as against a comparison.
    pub is_next_in_list: bool,
}

impl Link {
    /// The amounts beside this one that give the figure at another time or under a condition.
    pub(crate) fn others<'a>(
        &'a self,
        sentence: &'a Sentence,
        mention: &'a Mention,
    ) -> impl Iterator<Item = Other> + 'a {
        let (own, tokens) = (&sentence.amounts[self.amount], &sentence.tokens);
        let next = (self.high.unwrap_or(self.amount) + 1..sentence.amounts.len())
            .find(|&index| sentence.amounts[index].unit == own.unit);
        let previous =
            self.amount.checked_sub(1).filter(|&index| self.phrase.contains(&sentence.amounts[index].range.start));
        previous.into_iter().chain(next).filter_map(move |index| {
            let amount = &sentence.amounts[index];
            let lead = before_hedges(sentence, amount.range.start);
            let is_near = amount.range.start <= self.phrase.end + 12 && fits(mention.entry, amount);
            let is_plain = |at: usize| {
                tokens[at].kind != Kind::Word || !matches!(sentence.word(at), "and" | "with" | "while" | "of")
            };
            let time = sentence.time_at(time_start(sentence, amount.range.end)).map(|time| time.when);
            if let Some(bracketed) = time_in_brackets_with(sentence, amount) {
                let is_aim = AIMED.find(tokens, bracketed.range.end..amount.range.start).is_some();
                let is_result = is_near && !is_aim && matches!(sentence.word(amount.range.end), ")" | "," | ";");
                return is_result.then_some(Other {
                    amount: index,
                    time: Some(bracketed.when),
                    is_next_in_list: false,
                });
            }
            let is_next_in_list = matches!(sentence.word_before(lead), "and" | ",")
                && sentence.time_before(lead - 1).is_some_and(|time| time.range.start <= self.phrase.end + 2);
            if is_near && is_next_in_list {
                return Some(Other { amount: index, time: Some(time?), is_next_in_list });
            }
            if !is_near || !(self.phrase.end..lead).all(is_plain) {
                return None;
            }
            if FURTHER_VALUE.match_before(tokens, lead).is_none() {
                return ALTERNATIVE.match_before(tokens, lead).map(|_| Other {
                    amount: index,
                    time: None,
                    is_next_in_list,
                });
            }
            Some(Other { amount: index, time: Some(time?), is_next_in_list })
        })
    }

    /// Reads what follows the phrase: a rate, a time, or words that show the amount to be something else.
    pub(super) fn read_tail(&mut self, sentence: &Sentence, entry: &Entry) -> Option<()> {
        let tokens = &sentence.tokens;
        let mut at = self.phrase.end;
        for _ in 0..3 {
            if NOT_A_LEVEL.match_at(tokens, at).is_some() {
                return None;
            }
            let start = time_start(sentence, at + usize::from(matches!(sentence.word(at), "(" | "by" | "on")));
            if let Some(end) = RATE.match_at(tokens, at) {
                (self.rate, at) = (Some(rate_in(sentence, at..end)), end);
            } else if let Some(time) = sentence.time_at(start) {
                if sentence.word(at) == "(" && is_compared(sentence, time) {
                    break;
                }
                self.times.push(time.when);
                at = time.range.end;
            } else if sentence.word(at) == "from" && sentence.amount_at(at + 1).is_some_and(|other| !fits(entry, other))
            {
                return None;
            } else if entry.definition.value_type == ValueType::Months || STILL_WHOLE.match_at(tokens, at).is_some() {
                break;
            } else if let Some((name, _)) =
                line_at(sentence, at).filter(|_| self.holder == Holder::Unstated && sentence.word(at) != "from")
            {
                self.holder = Holder::Line(name);
                break;
            } else {
                return PART_OF.match_at(tokens, at).is_none().then_some(());
            }
        }
        Some(())
    }
}

/// Where a time would start after "in the" or "at the end of".
fn time_start(sentence: &Sentence, at: usize) -> usize {
    let end = AT_TIME.match_at(&sentence.tokens, at).unwrap_or(at);
    (at..end).find(|&index| sentence.time_at(index).is_some()).unwrap_or(end)
}
