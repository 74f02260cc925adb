//! Reads the facts that tie a name to the company: rivals, roles, investors, deals, prices, rounds, segments and
//! promises.

use std::ops::Range;

use super::cell::{fits, quantity};
use super::customer::{self, account_in_view};
use super::remark::{gist, is_remark};
use crate::domain::fact::{Modality, SubjectType, Value};
use crate::domain::name::is_venture;
use crate::rules::extract::apposition;
use crate::rules::extract::mood::{Mood, PAST, Tense, condition, is_denied, is_hedged, is_supposed};
use crate::rules::extract::reading::{Party, Reading};
use crate::rules::extract::scene::voice::SpeakerSide;
use crate::rules::extract::scene::{Scene, scenario};
use crate::text::language::{Amount, Kind, Sentence, Unit, is_common_word, patterns};
use crate::vocabulary::{About, CueKind, Entry, Mention, ValueType, word_list};

/// The most tokens between a cue and the category that it goes with.
const MAX_CATEGORY_DISTANCE: usize = 8;

patterns! {
    SET_ASIDE = "(not|no longer|never|instead of|rather than|than|over|away from|from|beyond|stop*|drop*|leav*) (the|on|to|just|selling to|targeting)?";
    FUNDING = "round|rais*|term sheet|seed|series|invest*|check|cheque|fund|ventures|capital|partners|vc|angel|backed|diligence|safe|financing";
    ENDS_NAME = ",|and|or|&|/|;";
    DUE = "by|before|on|until|within|tomorrow|today|tonight|<time>";
    AFTER_ROLE = "and|at|of|for|in|on|from|to|as|with|since|who|will|is|has|was|but|so|now|today|starting|effective|this|last|next|until|while|here|too|after|<time>";
    ELSEWHERE = "(at|of|from|for|on|with) (the)? <name>";
    CAREER = word_list("relation", "career");
    LEGAL_FORM = "(inc|corp|co|ltd|llc|plc|ag|gmbh|sa|nv) .?";
}

pub(crate) fn read(scene: &Scene, sentence: &Sentence, mentions: &[Mention], found: &mut Vec<Reading>) {
    let mut taken: Vec<&Mention> = Vec::new();
    for mention in mentions {
        let entry = mention.entry;
        let is_taken = |other: &&Mention| {
            other.entry.predicate.family() == entry.predicate.family() && mention.range.start < other.range.end
        };
        if entry.definition.value_type.is_quantity()
            || is_remark(entry)
            || taken.iter().any(is_taken)
            || !is_claimed(sentence, mention)
            || is_boilerplate(scene, entry)
            || is_past(scene, sentence, entry)
        {
            continue;
        }
        let before = found.len();
        for subject in subjects(scene, sentence, mention) {
            found.extend(
                values(scene, sentence, mention)
                    .into_iter()
                    .filter_map(|value| reading(scene, sentence, mention, subject.clone(), value)),
            );
        }
        // Of two prices in one sentence, each is quoted with its own plan alone.
        let is_twin = |other: &Mention| {
            other.entry.rank == entry.rank && other.holds_amount && other.range.end != mention.range.end
        };
        if mention.holds_amount && entry.about == About::Venture && mentions.iter().any(is_twin) {
            let is_break = |index: &usize| matches!(sentence.word(*index), "," | ";" | "and");
            let start = (0..mention.range.start).rfind(is_break).map_or(0, |index| index + 1);
            let end = (mention.range.end..sentence.tokens.len()).find(is_break).unwrap_or(sentence.tokens.len());
            found[before..]
                .iter_mut()
                .filter(|reading| reading.condition.is_none())
                .for_each(|reading| reading.quote = sentence.bytes(start..end));
        }
        taken.extend((found.len() > before).then_some(mention));
    }
}

/// The one category that these tokens assert, leaving out any that is denied, as in "mid-market, not enterprise".
pub(crate) fn sole_category(entry: &Entry, sentence: &Sentence, range: Range<usize>) -> Option<Value> {
    let mut named = entry.categories_within(&sentence.tokens, range);
    named.retain(|(_, place)| SET_ASIDE.match_before(&sentence.tokens, place.start).is_none());
    let (first, place) = named.first()?;
    let is_alternative = |(name, other): &(&str, Range<usize>)| name != first && other.start <= place.end + 2;
    (!named.iter().any(is_alternative)).then(|| Value::text(*first))
}

/// The companies in a list that starts at `start`: "Acme, Globex and Initech".
pub(crate) fn listed_names(scene: &Scene, sentence: &Sentence, mut start: usize) -> impl Iterator<Item = String> {
    let mut names = Vec::new();
    loop {
        // In a list under a label, a capital shows a name even where the word is a common one.
        let capitals =
            (start..sentence.tokens.len()).take_while(|&index| sentence.tokens[index].is_capitalized).count();
        let stands_alone = |end: usize| {
            sentence
                .tokens
                .get(end)
                .is_none_or(|next| next.kind == Kind::Mark || ENDS_NAME.match_at(&sentence.tokens, end).is_some())
        };
        let plain =
            Some(start..start + capitals).filter(|name| (1..=3).contains(&name.len()) && stands_alone(name.end));
        let Some(name) = sentence.name_at(start).or(plain) else { break };
        // After a comma, a name with a verb of its own opens a new clause.
        if !names.is_empty() && matches!(sentence.word(name.end), "is" | "was" | "has" | "will" | "said" | "'s") {
            break;
        }
        names.push(sentence.text(name.clone()));
        let form = LEGAL_FORM.match_at(&sentence.tokens, name.end + 1).filter(|_| sentence.word(name.end) == ",");
        let name = name.start..form.unwrap_or(name.end);
        start = name.end;
        while let Some(end) = ENDS_NAME.match_at(&sentence.tokens, start) {
            start = end;
        }
        if start == name.end {
            break;
        }
    }
    names.retain(|name| !scene.participants.is_venture(name));
    names.into_iter()
}

fn is_claimed(sentence: &Sentence, mention: &Mention) -> bool {
    let (cue, clause) = (&mention.range, sentence.clause(mention.range.start));
    !(sentence.is_question() && !mention.entry.counts_in_questions
        || is_denied(sentence, cue)
        || is_supposed(sentence, cue)
        || mention.entry.unless.find(&sentence.tokens, clause).is_some())
}

/// A filing speaks of markets, promises and investments in words that are about none of the venture's own.
fn is_boilerplate(scene: &Scene, entry: &Entry) -> bool {
    let is_of_names = entry.about == About::Person || entry.definition.value_type == ValueType::Name;
    scene.filer.is_some() || scene.participants.form.is_formal && !is_of_names
}

/// Whether the sentence tells of a role, a price or a market that may long have changed.
fn is_past(scene: &Scene, sentence: &Sentence, entry: &Entry) -> bool {
    let is_state = entry.about == About::Person || matches!(entry.predicate.family(), "pricing" | "icp");
    let is_career = entry.about == About::Person && (sentence.times.len() > 1 || CAREER.is_in(&sentence.tokens));
    let is_told_as_past = PAST.is_in(&sentence.tokens);
    is_state && is_told_as_past && (scene.is_recalling || scene.section.is_recalled || is_career)
}

fn subjects(scene: &Scene, sentence: &Sentence, mention: &Mention) -> Vec<Party> {
    let cue = &mention.range;
    let inside = || sentence.names.iter().filter(|name| name.start < cue.end && cue.start < name.end);
    let company =
        |name: &Range<usize>| scene.company(sentence, name.clone()).filter(|party| party.kind != SubjectType::Venture);
    let is_theirs = scene.voice.side == SpeakerSide::Theirs;
    let subject = match mention.entry.about {
        About::Venture if mention.kind == CueKind::CustomerCue => {
            customer::of(scene, sentence, cue).map(|_| scene.venture())
        }
        About::Venture => holder(scene, sentence, mention),
        About::Customer => customer::of(scene, sentence, cue).map(|heard| heard.customer),
        About::Person => person(scene, sentence, mention),
        About::Speaker => match sentence.name_at(cue.start) {
            Some(name) => Some(Party::new(sentence.text(name), SubjectType::Person))
                .filter(|party| scene.participants.is_person(&party.name)),
            None if scene.calendar.reported.is_some() && DUE.find(&sentence.tokens, cue.clone()).is_none() => None,
            None => {
                let speaker = scene.voice.speaker.as_ref().filter(|_| sentence.word(cue.start) == "i");
                speaker.map(|name| Party::new(name, SubjectType::Person)).or_else(|| scene.we())
            }
        },
        About::Deal => {
            // "We cancelled our subscription" ends a deal only if an account says it.
            let is_own_act = sentence.word(cue.start) == "we" && cue.clone().any(|index| sentence.word(index) == "our");
            if is_own_act && !(is_theirs && scene.participants.account.is_some()) {
                return Vec::new();
            }
            let speaks_for_itself = sentence.word(cue.start) == "we" && inside().next().is_none()
                || sentence.word(cue.start + 1) == "decided";
            let named = inside().next().filter(|_| !is_theirs && !speaks_for_itself);
            let party = named.map_or_else(|| account_in_view(scene), company);
            party.map(|party| Party { kind: SubjectType::Deal, ..party })
        }
        About::Investor => {
            let is_of_funding = FUNDING.is_in(&sentence.tokens);
            let names: Vec<String> = match inside().next() {
                _ if !is_of_funding => Vec::new(),
                Some(_) if is_theirs || scene.is_outside() => Vec::new(),
                Some(name) => listed_names(scene, sentence, name.start).collect(),
                None => scene
                    .voice
                    .account
                    .clone()
                    .filter(|_| scene.voice.side != SpeakerSide::Ours || sentence.word(cue.start) == "they")
                    .into_iter()
                    .collect(),
            };
            let is_other = |name: &String| !is_venture(name, None);
            return names.into_iter().filter(is_other).map(|name| Party::new(name, SubjectType::Investor)).collect();
        }
    };
    subject.into_iter().collect()
}

/// Whose price, round or segment it is: the speaker's, unless the sentence gives it to another.
fn holder(scene: &Scene, sentence: &Sentence, mention: &Mention) -> Option<Party> {
    let cue = &mention.range;
    let is_sum = mention.entry.definition.value_type == ValueType::MoneyOrText;
    for index in (sentence.clause(cue.start).start.max(scenario::after_name(sentence, cue.start))..=cue.start).rev() {
        if apposition::holds(sentence, index, cue.start) {
            continue;
        }
        match sentence.word(index) {
            "we" | "i" | "our" | "my" | "us" => return scene.we(),
            "they" | "their" | "he" | "she" | "his" | "her" | "its" | "competitor" | "competitors" | "you" | "your"
                if index < cue.start =>
            {
                return (matches!(sentence.word(index), "you" | "your") && scene.voice.side == SpeakerSide::Theirs)
                    .then(|| scene.venture());
            }
            _ => {}
        }
        let is_actor = |name: &Range<usize>| {
            let end = apposition::after(sentence, name.end).map_or(name.end, |it| it.end.min(cue.start));
            is_sum
                && name.end <= cue.start
                && (sentence.word(name.end) == "'s"
                    || end + 2 >= cue.start
                        && !matches!(sentence.word(cue.start), "plan" | "tier" | "package" | "edition"))
        };
        if let Some(name) = sentence.name_at(index).filter(is_actor) {
            // The actor in "Globex of Malmö raised" comes before the place, and "a firm in Malmö" has no name.
            if matches!(sentence.word_before(index), "in" | "of" | "from" | "near") {
                let actor = sentence.names.iter().find(|actor| actor.end + 1 == index)?;
                return scene.company(sentence, actor.clone());
            }
            return scene.company(sentence, name);
        }
    }
    if mention.entry.definition.value_type == ValueType::Name { scene.we() } else { scene.topic() }
}

/// The person in a cue such as "Dana Wu joined as our CFO".
fn person(scene: &Scene, sentence: &Sentence, mention: &Mention) -> Option<Party> {
    let (cue, tokens) = (&mention.range, &sentence.tokens);
    let role = mention.entry.values.find(tokens, cue.clone())?;
    let elsewhere = ELSEWHERE.match_at(tokens, role.end).is_some()
        && sentence.name_at(role.end + 1).or_else(|| sentence.name_at(role.end + 2)).is_some_and(|name| {
            let is_own = scene.participants.is_venture(&sentence.text(name.clone())) && sentence.word(name.end) != "'s";
            !is_own && !is_common_word(sentence.word(name.start))
        });
    // In "our developer platform" the word is no role.
    let is_modifier = tokens.get(role.end).is_some_and(|next| next.kind == Kind::Word && !next.is_capitalized)
        && AFTER_ROLE.match_at(tokens, role.end).is_none();
    if elsewhere || is_modifier || scene.voice.side == SpeakerSide::Theirs {
        return None;
    }
    let name = sentence
        .names
        .iter()
        .filter(|name| cue.contains(&name.start) || name.contains(&cue.start) || name.contains(&role.start));
    let name = name.map(|name| {
        if name.contains(&role.start) {
            if name.end > role.end { role.end..name.end } else { name.start..role.start }
        } else {
            name.clone()
        }
    });
    let name = name.filter(|name| !name.is_empty() && name.len() <= 4).map(|name| sentence.text(name)).find(|name| {
        scene.participants.is_person(name)
            || !scene.participants.is_venture(name) && !name.split(' ').any(|word| is_common_word(&word.to_lowercase()))
    });
    let speaker = scene.voice.speaker.clone().filter(|_| sentence.word(cue.start) == "i");
    name.or(speaker).map(|name| Party::new(name, SubjectType::Person))
}

fn values(scene: &Scene, sentence: &Sentence, mention: &Mention) -> Vec<Value> {
    let (entry, cue, tokens) = (mention.entry, &mention.range, &sentence.tokens);
    let matched = || entry.values.find(tokens, cue.clone()).map(|place| sentence.trimmed(place));
    match (entry.definition.value_type, mention.kind) {
        (_, CueKind::Category(index)) => vec![Value::text(&entry.definition.categories[index])],
        (ValueType::Category, _) => category_near(sentence, mention).into_iter().collect(),
        (ValueType::Name, _) => names_in_cue(scene, sentence, cue),
        (ValueType::MoneyOrText, _) if mention.holds_amount => {
            sum_in_cue(scene, sentence, mention).into_iter().collect()
        }
        (ValueType::MoneyOrText, _) if entry.values.is_empty() => {
            listed_names(scene, sentence, cue.end).map(Value::text).collect()
        }
        _ if entry.values.is_empty() => vec![Value::text(gist(sentence, cue))],
        _ if entry.about == About::Person => {
            let mut roles = Vec::new();
            let mut next = matched();
            while let Some(role) = next {
                next = entry
                    .values
                    .find(tokens, role.end + 1..role.end + 2)
                    .filter(|_| matches!(sentence.word(role.end), "and" | "&" | "/"));
                roles.push(Value::text(sentence.text(role)));
            }
            roles
        }
        _ => matched().map(|place| Value::text(sentence.text(place))).into_iter().collect(),
    }
}

/// The category after the cue, or before it as in "enterprise is our sweet spot".
fn category_near(sentence: &Sentence, mention: &Mention) -> Option<Value> {
    let (cue, clause) = (&mention.range, sentence.clause(mention.range.start));
    let after = cue.start..clause.end.min(cue.end + MAX_CATEGORY_DISTANCE);
    let before = clause.start.max(cue.start.saturating_sub(MAX_CATEGORY_DISTANCE))..cue.start;
    let is_complement = matches!(sentence.word(cue.start), "is" | "are")
        || matches!(sentence.word_before(cue.start), "our" | "the" | "is" | "are");
    sole_category(mention.entry, sentence, after)
        .or_else(|| sole_category(mention.entry, sentence, before).filter(|_| is_complement))
}

/// The companies in the list that holds the cue's last name.
fn names_in_cue(scene: &Scene, sentence: &Sentence, cue: &Range<usize>) -> Vec<Value> {
    let names = &sentence.names;
    let Some(mut first) = names.iter().rposition(|name| cue.contains(&name.start)) else { return Vec::new() };
    let joins = |index| ENDS_NAME.match_at(&sentence.tokens, index).is_some();
    while first > 0 && (names[first - 1].end..names[first].start).all(joins) {
        first -= 1;
    }
    let is_other = |name: &String| !scene.participants.is_person(name) && scene.voice.account.as_ref() != Some(name);
    listed_names(scene, sentence, names[first].start).filter(is_other).map(Value::text).collect()
}

/// The cue's last sum. A number with neither currency nor scale may count anything.
fn sum_in_cue(scene: &Scene, sentence: &Sentence, mention: &Mention) -> Option<Value> {
    let is_in_cue = |amount: &Amount| mention.range.contains(&amount.range.start);
    sentence.amounts.iter().find(|amount| is_in_cue(amount) && (amount.unit != Unit::Bare || amount.scale > 1.0))?;
    let index = sentence.amounts.iter().rposition(|amount| is_in_cue(amount) && fits(mention.entry, amount))?;
    let low = &sentence.amounts[index];
    let high = sentence.amounts.get(index + 1).filter(|high| low.opens_range && high.number > low.number);
    quantity(scene, Some(mention.entry), false, low, high)
}

fn reading(scene: &Scene, sentence: &Sentence, mention: &Mention, subject: Party, value: Value) -> Option<Reading> {
    let (entry, cue) = (mention.entry, &mention.range);
    let is_settled = matches!(value.as_text(), Some("won" | "lost" | "invested" | "committed" | "term_sheet"));
    let mut reading = scene.reading(subject, &entry.predicate, value, sentence.bytes(sentence.all()));
    match entry.about {
        About::Speaker => {
            reading.condition = condition(sentence, cue);
            reading.modality = if reading.condition.is_some() { Modality::Conditional } else { Modality::Forecast };
            reading.tier = if DUE.find(&sentence.tokens, cue.start..sentence.tokens.len()).is_some() { 5 } else { 4 };
            reading.account.clone_from(&scene.voice.account);
        }
        About::Deal | About::Investor => {
            let is_expected = Mood::under(scene.scenario_of(sentence, cue), sentence, &(cue.start..cue.start + 1))
                .is_none_or(|mood| mood.tense == Tense::Ahead && is_settled);
            reading.tier = if is_settled { 5 } else { 3 };
            reading.account = Some(reading.subject.name.clone());
            return (!is_expected).then_some(reading);
        }
        About::Venture if entry.definition.value_type == ValueType::MoneyOrText => {
            let mut mood = Mood::under(scene.scenario_of(sentence, cue), sentence, cue)?;
            if cue.clone().any(|index| matches!(sentence.word(index), "raising" | "closing"))
                || scene.section.holds_aims
            {
                mood.tense = Tense::Ahead;
            }
            reading = reading.in_mood(&mood);
        }
        _ if mention.kind == CueKind::CustomerCue => {
            let heard = customer::of(scene, sentence, cue)?;
            reading.waits_for = scene.voice.asked_as.clone().filter(|_| heard.waits);
            reading.account = (heard.customer.kind == SubjectType::Company).then_some(heard.customer.name);
        }
        About::Venture
            if entry.definition.value_type == ValueType::Category && scene.scenario_of(sentence, cue).is_some() =>
        {
            reading = reading.under(scene.scenario_of(sentence, cue));
        }
        _ if is_hedged(sentence, cue) => reading.tier = 2,
        _ => {}
    }
    Some(reading)
}
