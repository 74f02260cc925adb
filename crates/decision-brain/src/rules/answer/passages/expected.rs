//! The kind of thing that an answer must have: a sum for "what does it cost", a name for "who is our treasurer".
//!
//! A reranker scores a sentence on the right topic highly whether or not it gives the answer, so this is checked apart.

use std::ops::Range;

use mcp_core::search::words;

use super::office::{is_label, names_holder, office_in};
use super::outline::{Excerpt, Form};
use crate::text::language::{Amount, Sentence, Unit, patterns};

/// What a sentence loses, in the reranker's log-odds, if it plainly lacks the kind of thing asked for, or seems to.
const LACKING: f32 = -12.0;
const DOUBTFUL: f32 = -3.0;
/// What it gains by having the very shape of an answer.
const SHAPED: f32 = 1.5;
/// How many tokens may stand between a number and what it counts.
const REACH: usize = 5;

patterns! {
    ASKS_HOLDER = "<start> who (is|was|'s|are|were|serves as|acts as) (our|the|my|their|its|<name> 's)";
    ASKS_PARTY = "<start> (who|whom|by whom|to whom) | name of | (which|what) (firm|company|companies|vendor|bank|agency|investor*)";
    /// These are answered by a description, not by a name.
    ASKS_CLASS = "who (is|are|was|were) .. (customer|customers|user|users|buyer|buyers|audience|market|icp) <end>";
    ASKS_COUNT = "how many";
    ASKS_DURATION = "how (long|often|frequently)";
    ASKS_PRICE = "how much ... (cost|costs|pay|paid|spend|spent|raise|raised|earn|earned|charge|worth|owe) | how much (money|cash)
        | how many (dollars|euros|pounds) | what (do|does|did|will|would) ... (cost|charge) | what (do|did|will) (we|i|they) (spend|earn)
        | what (salary|price|fee|stipend|commission) | <start> what (is|was|'s|are|were) (the|our|<name> 's) ..
            (price|cost|salary|fee|stipend|budget|balance|revenue|valuation) (<end>|of|for|in|at|per)";
    ASKS_AMOUNT = "how (much|big|large|high|fast) | what (percent|percentage|proportion|share|fraction)
        | <start> what (is|was|'s|are|were) (the|our) (total)? (amount|number|percentage|increase|decrease)";
    ASKS_TIME = "<start> (by|since|until)? when | (what|which) (date|day)";
    ASKS_PLACE = "<start> where";
    ASKS_REASON = "why | reason | reasons | cause | caused | drove | led to | how come";
    ASKS_MEANING = "<start> what (is|are|'s) (a|an)? <name> <end> | define* | definition | mean <end> | meant | stand for";

    SPEAKING = "i|we|my|our";
    PEOPLE = "people|persons|participants|employees|staff|members|workers|attendees|respondents|colleagues";
    CENTS = "cent|cents|pence|p|per";
    BODY = "council|board|team|committee|department|leadership|management|customers|users|staff|employees|founder|founders";
    NOTHING = "(is|are|for) free | free of | (was|were|is|are|had|have|has) no | <start> no (significant|material|amounts) | nil | zero | none
        | nothing | insignificant | immaterial | not (material|significant) | unchanged | flat | half | double* | triple*";
    SPAN = "second|seconds|minute*|hour*|day|days|daily|week*|month*|quarter*|year*|annual*|until|indefinite*|fortnight*";
    DAY = "monday*|tuesday*|wednesday*|thursday*|friday*|saturday*|sunday*|spring|summer|autumn|fall|winter|christmas|easter
        |today|tomorrow|tonight|end of|days|weeks|months|years|annually|immediately";
    OCCASION = "when|whenever|where|if|once|after|before|upon|until|as soon as|at the|during";
    PLACE = "(in|at|to|from|near|on|within|under) (the)? <name>";
    CAUSE = "because|due|driven|result*|attribut*|reflect*|caus*|reason*|thanks to|owing|so|since|as|to (avoid|prevent|ensure|allow)
        |in order|forced|led to|mean|means|why";
    DEFINING = "(is|are) (a|an|the|defined) | means | refers | stands for | represents";
    NAMING = "(called|named|known as)";
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Expected {
    /// Who holds the office that has these stems.
    Holder(Vec<String>),
    Party,
    /// A number of the things that have these stems.
    Count(Vec<String>),
    Money,
    Amount,
    Duration,
    Time,
    Place,
    Reason,
    Meaning,
    Anything,
}

impl Expected {
    /// `topic` are the stems of the question's keywords.
    pub(super) fn by(question: &Sentence, topic: &[String]) -> Self {
        let (tokens, all) = (&question.tokens, question.all());
        if let Some(opening) = ASKS_HOLDER.match_at(tokens, 0)
            && let Some(office) = office_in(question, opening, topic)
        {
            return Self::Holder(office);
        }
        if let Some(counted) = ASKS_COUNT.find(tokens, all).filter(|_| !ASKS_PRICE.is_in(tokens)) {
            let nouns =
                tokens[counted.end..].iter().map(|token| words(&token.word)).take_while(|stems| !stems.is_empty());
            return Self::Count(nouns.take(3).flatten().collect());
        }
        let kinds = [
            (&ASKS_REASON, Self::Reason),
            (&ASKS_MEANING, Self::Meaning),
            (&ASKS_CLASS, Self::Anything),
            (&ASKS_PARTY, Self::Party),
            (&ASKS_DURATION, Self::Duration),
            (&ASKS_PRICE, Self::Money),
            (&ASKS_AMOUNT, Self::Amount),
            (&ASKS_TIME, Self::Time),
            (&ASKS_PLACE, Self::Place),
        ];
        kinds.into_iter().find(|(asks, _)| asks.is_in(tokens)).map_or(Self::Anything, |(_, kind)| kind)
    }

    /// Whether a text plainly lacks the number or the time that is asked for.
    pub(super) fn is_lacking_in(&self, text: &str, question: &Sentence) -> bool {
        matches!(self, Self::Count(_) | Self::Money | Self::Amount | Self::Duration | Self::Time | Self::Place)
            && self.fit(&Excerpt { text: text.to_owned(), ..Excerpt::default() }, question, &[]) < Some(DOUBTFUL)
    }

    /// What the excerpt gains or loses by what it has. None if it cannot be the answer.
    pub(super) fn fit(&self, excerpt: &Excerpt, question: &Sentence, topic: &[String]) -> Option<f32> {
        let said = Sentence::of(&excerpt.text);
        let tokens = &said.tokens;
        let is_new = |range: &Range<usize>| {
            tokens[range.clone()].iter().any(|token| question.tokens.iter().all(|asked| asked.word != token.word))
        };
        let mut amounts = said.amounts.iter().filter(|amount| is_quantity(&said, amount) && is_new(&amount.range));
        let mut names = said.names.iter().filter(|name| is_new(name) && !is_label(&said, name, excerpt));
        let either = |has: bool, otherwise: f32| if has { 0.0 } else { otherwise };
        Some(match self {
            Self::Holder(office) => return names_holder(&said, excerpt, office).then_some(4.0 * SHAPED),
            Self::Party if names.any(|name| said.word(name.end) != "'s") => 0.0,
            Self::Party
                if !excerpt.label.is_empty() && SPEAKING.is_in(tokens) && !ASKS_HOLDER.is_in(&question.tokens)
                    || BODY.find_all(tokens, said.all()).any(|body| is_new(&body)) =>
            {
                DOUBTFUL / 2.0
            }
            Self::Party => LACKING,
            Self::Count(things) => {
                let counts = |amount: &&Amount| !matches!(amount.unit, Unit::Currency(_) | Unit::Percent);
                // "Devs" are developers.
                let is_thing = |stem: &String| {
                    things.iter().any(|thing| thing == stem || stem.len() > 2 && thing.starts_with(stem))
                };
                let counts_people = PEOPLE.is_in(&question.tokens);
                let is_of_them = |amount: &&Amount| {
                    let mut near = tokens[amount.range.start..].iter().take(amount.range.len() + REACH);
                    near.any(|token| {
                        words(&token.word).iter().any(is_thing)
                            || counts_people && PEOPLE.is_in(std::slice::from_ref(token))
                    })
                };
                let numbers: Vec<_> = amounts.filter(counts).collect();
                match numbers.iter().any(|number| number.unit == Unit::Bare) {
                    _ if numbers.iter().any(is_of_them) => SHAPED,
                    true => -SHAPED,
                    false => either(NOTHING.is_in(tokens), LACKING - DOUBTFUL) + DOUBTFUL,
                }
            }
            Self::Money => {
                let is_sum = |amount: &Amount| match amount.unit {
                    Unit::Currency(_) | Unit::Percent => true,
                    _ if CENTS.match_at(tokens, amount.range.end).is_some() => true,
                    // A bare number may be a sum whose currency goes unsaid, unless it counts something.
                    Unit::Bare => {
                        let is_large = amount.number.abs() >= 100.0 || amount.number.fract() != 0.0;
                        let counts = amount.opens_range || !words(said.word(amount.range.end)).is_empty();
                        (is_large || excerpt.form == Form::Row) && !counts
                    }
                    _ => false,
                };
                either(amounts.any(is_sum) || NOTHING.is_in(tokens), LACKING)
            }
            Self::Amount => either(amounts.next().is_some() || NOTHING.is_in(tokens), LACKING),
            Self::Duration => either(SPAN.is_in(tokens), LACKING),
            Self::Time if said.times.iter().any(|time| is_new(&time.range)) || DAY.is_in(tokens) => 0.0,
            Self::Time => either(OCCASION.is_in(tokens), 2.0 * DOUBTFUL) - SHAPED,
            Self::Place => {
                let is_named = |place: Range<usize>| names.clone().any(|name| name.end == place.end);
                either(PLACE.find_all(tokens, said.all()).any(is_named), DOUBTFUL - SHAPED)
            }
            Self::Reason if gives_cause(&excerpt.text) => SHAPED / 2.0,
            Self::Meaning if defines(&said, topic) => 2.0 * SHAPED,
            Self::Reason | Self::Meaning | Self::Anything => 0.0,
        })
    }
}

pub(super) fn gives_cause(text: &str) -> bool {
    CAUSE.is_in(&Sentence::of(text).tokens)
}

/// The 4 of "Module 4" and the "one" of "one of them" are no quantities.
fn is_quantity(said: &Sentence, amount: &Amount) -> bool {
    let ends_name = amount.face < 100.0 && said.names.iter().any(|name| name.end == amount.range.start);
    let is_pronoun = said.word(amount.range.start) == "one" && matches!(said.word(amount.range.end), "of" | "." | ",");
    amount.unit != Unit::Bare || !ends_name && !is_pronoun
}

/// "ARR is the…", "an app called Larch".
fn defines(said: &Sentence, topic: &[String]) -> bool {
    let is_topic = |at: usize| words(said.word(at)).iter().any(|stem| topic.contains(stem));
    let follows_topic = |verb: Range<usize>| (verb.start.saturating_sub(2)..verb.start).any(is_topic);
    DEFINING.find_all(&said.tokens, said.all()).any(follows_topic)
        || NAMING.find_all(&said.tokens, said.all()).any(|verb| is_topic(verb.end))
}

#[cfg(test)]
mod tests {
    use super::super::outline::Outline;
    use super::*;
    use crate::text::layout::Layout;

    fn fit(question: &str, text: &str) -> Option<f32> {
        let (asked, topic) = (Sentence::of(question), words(question));
        let excerpts = Outline::of(text, &Layout::of(text, false), 0..text.len()).excerpts;
        Expected::by(&asked, &topic).fit(&excerpts[0], &asked, &topic)
    }

    #[test]
    fn an_office_is_held_by_the_person_who_is_tied_to_it() {
        for (office, text, is_held) in [
            ("CFO", "Ines Kamara is our CFO.", true),
            ("CFO", "We heard from Ines Kamara, senior vice president and chief financial officer.", true),
            ("chief financial officer", "Our CFO, Ines Kamara, agreed.", true),
            ("treasurer", "The board elected Ines Kamara as treasurer.", true),
            ("treasurer", "Treasurer: Ines Kamara", true),
            ("treasurer", "- Ines Kamara (Treasurer)", true),
            ("head of sales", "Ines Kamara is our Head of Sales.", true),
            ("CFO", "Ines Kamara is our CTO.", false),
            ("CFO", "Ines Kamara: Our CFO has not seen it.", false),
            ("CFO", "Ines Kamara asked the CFO.", false),
            ("treasurer", "- Ines Kamara (Assistant to the Treasurer)", false),
            ("head of sales", "Ines Kamara is our Head of Finance.", false),
            ("VP of Sales", "It needs approval from the VP of Operations and the VP of Sales.", false),
        ] {
            assert_eq!(fit(&format!("Who is our {office}?"), text).is_some(), is_held, "{office}: {text}");
        }
    }

    #[test]
    fn a_sentence_on_the_topic_loses_if_it_lacks_the_kind_of_thing_asked_for() {
        for (question, has, lacks) in [
            ("What does the Team tier cost?", "The Team tier is $9 a seat.", "We have three tiers, such as Team."),
            ("What is our budget?", "Our budget is 40,000.", "Our budget covers 400 staff for five weeks."),
            ("How many devices did we ship?", "We shipped 40 devices.", "We shipped devices with Module 4."),
            ("When is the 2026 summit?", "The 2026 summit is in April.", "The 2026 summit is in Athens."),
            ("Where is the 2026 summit?", "The 2026 summit is in Athens.", "The 2026 summit is in April."),
            ("How often do we meet?", "We meet once a month.", "We had two meetings."),
            ("Who audits us?", "We are audited by Kamara & Lind.", "We are audited thoroughly."),
            ("What is Larch?", "We made a sharing app called Larch.", "Larch grew quickly."),
        ] {
            assert!(fit(question, has).unwrap() >= fit(question, lacks).unwrap() - DOUBTFUL, "{question}");
        }
    }
}
