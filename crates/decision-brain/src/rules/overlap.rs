//! Merges the claims that two extractors read in the same words, so that they count as one fact.

use serde_json::{Map, Value as Json};

use crate::domain::fact::{Claim, NO_CURRENCY, ProposedFact, SubjectType, Value, segment_key};
use crate::domain::name::{MAX_NAME_CHARACTERS, normal_form};
use crate::text::language::Sentence;

/// Whether `new` states the same as `known`, from the same place in the source.
pub(crate) fn repeats(new: &Claim, known: &Claim) -> bool {
    reads_the_same(new, known) && (new.period.is_none() || known.period.is_none() || new.period == known.period)
}

/// Whether the two take the same value from the same place, for whichever period.
fn reads_the_same(new: &Claim, known: &Claim) -> bool {
    let is_same_value = match (&new.value, &known.value) {
        (Value::Quantity(new), Value::Quantity(known)) => {
            (new.number, new.max) == (known.number, known.max) && (new.unit == known.unit || known.unit == NO_CURRENCY)
        }
        _ => new.predicate.is_worded_freely() || new.value.normal_form() == known.value.normal_form(),
    };
    let is_same_part = new.segment.is_none()
        || known.segment.is_none()
        || new.segment.as_deref().map(segment_key) == known.segment.as_deref().map(segment_key);
    new.predicate == known.predicate && is_same_part && spans_overlap(new, known) && is_same_value
}

/// Lets a caller's own topic, such as `pain:slow_export`, replace the one topic of that family that the rules gave
/// the same words.
pub(crate) fn drop_renamed(claim: &Claim, from_rules: &mut Vec<Claim>) {
    let is_renamed =
        |known: &Claim| known.predicate.family() == claim.predicate.family() && spans_overlap(claim, known);
    if claim.predicate.is_worded_freely() && from_rules.iter().filter(|known| is_renamed(known)).count() == 1 {
        from_rules.retain(|known| !is_renamed(known));
    }
}

/// Replaces the rules' reading of the same words with the caller's claim, even if their periods differ. What the
/// caller left out, such as the speaker, is taken from the rules' claim.
pub(crate) fn merge_with_rules(mut claim: Claim, proposed: &ProposedFact, from_rules: &mut Vec<Claim>) -> Claim {
    let Some(known) = take_repeated(&claim, from_rules) else { return claim };
    if proposed.modality.is_none() && claim.condition.is_none() {
        (claim.modality, claim.condition) = (known.modality, known.condition);
    }
    Claim {
        period: claim.period.or(known.period),
        segment: claim.segment.or(known.segment),
        day: known.day,
        evidence_tier: proposed.evidence_tier.unwrap_or(known.evidence_tier),
        confidence: proposed.confidence.unwrap_or(known.confidence.max(claim.confidence)),
        speaker: claim.speaker.or(known.speaker),
        account: claim.account.or(known.account),
        ..claim
    }
}

/// Takes out what the rules read in the words of a stored claim of a caller's or a model's.
pub(crate) fn drop_covered(claim: &Claim, has_own_topic: bool, from_rules: &mut Vec<Claim>) {
    if has_own_topic {
        drop_renamed(claim, from_rules);
    }
    take_repeated(claim, from_rules);
}

fn take_repeated(claim: &Claim, from_rules: &mut Vec<Claim>) -> Option<Claim> {
    let is_other_voice = |known: &Claim| {
        let company = Some(&claim.subject).filter(|_| claim.subject_type == SubjectType::Company);
        let voice = claim.account.as_ref().or(company.filter(|_| claim.predicate.is_stated_by_topic()));
        voice.zip(known.account.as_ref()).is_some_and(|(one, other)| normal_form(one) != normal_form(other))
    };
    let repeated = from_rules.iter().enumerate().filter(|(_, known)| repeats(claim, known) && !is_other_voice(known));
    let closest = repeated.min_by_key(|(_, known)| normal_form(&known.subject) != normal_form(&claim.subject));
    let replaced = closest.map(|(index, _)| index).or_else(|| misdated(claim, from_rules));
    replaced.map(|index| from_rules.remove(index))
}

/// Gives the item's account to a claim that names none, if the claim is a customer's remark or is about that account.
pub(crate) fn with_items_account(claim: Claim, metadata: &Map<String, Json>) -> Claim {
    let is_voiced =
        matches!(claim.predicate.family(), "objection" | "pain" | "buying_signal" | "competitor" | "commitment");
    let account = metadata
        .get("account")
        .and_then(Json::as_str)
        .map(str::trim)
        .filter(|name| (1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()));
    let account = account.filter(|account| is_voiced || normal_form(account) == normal_form(&claim.subject));
    Claim { account: claim.account.or(account.map(str::to_owned)), ..claim }
}

/// The one claim in `from_rules` that gives the same figure another period. A number that is written twice may have
/// two.
fn misdated(claim: &Claim, from_rules: &[Claim]) -> Option<usize> {
    let number = claim.value.as_quantity()?.number.abs();
    let mut alike =
        from_rules.iter().enumerate().filter(|(_, known)| reads_the_same(claim, known) && known.period.is_some());
    let (index, known) = alike.next()?;
    let is_written_twice = |claim: &Claim| {
        Sentence::of(&claim.verbatim_quote).amounts.iter().filter(|amount| amount.number.abs() == number).count() > 1
    };
    let is_misdated = claim.period.is_some_and(|period| Some(period) != known.period);
    (is_misdated && alike.next().is_none() && !is_written_twice(known) && !is_written_twice(claim)).then_some(index)
}

fn spans_overlap(one: &Claim, other: &Claim) -> bool {
    one.span.start < other.span.end && other.span.start < one.span.end
}
