//! Compares the stored facts of a source with a new reading of it, or of its next version.

pub(crate) mod first_release;

use std::collections::HashMap;

use crate::domain::fact::{NO_CURRENCY, Proposer, Value};
use crate::domain::name::{VENTURE, normal_form};
use crate::domain::statement::{Statement, Withdrawal};

/// What becomes of the facts of one source.
#[derive(Debug, Default)]
pub(crate) struct Revision {
    /// Each stored fact that carries on, and what it is now, under the same id.
    pub kept: Vec<(Statement, Statement)>,
    /// The facts that are new.
    pub added: Vec<Statement>,
    /// The stored facts that are not read any more, each with the place in `added` of the one read from its words.
    pub dropped: Vec<(Statement, Option<usize>)>,
}

impl Revision {
    /// For an edited text, in which only the very same claim carries on.
    pub(crate) fn of_new_version(stored: Vec<Statement>, fresh: Vec<Statement>) -> Self {
        let mut revision = Self::default();
        let mut stored: HashMap<_, _> = stored.into_iter().map(|old| (old.claim, old)).collect();
        for new in fresh {
            match stored.remove(&new.claim) {
                Some(old) => revision.keep(old, new),
                None => revision.added.push(new),
            }
        }
        let rest = stored.into_values().filter(|old| old.withdrawal != Some(Withdrawal::Misread));
        revision.dropped = rest.map(|old| (old, None)).collect();
        revision.dropped.sort_by_key(|(old, _)| old.number);
        revision
    }

    /// For the same text. A fact carries on if it means what it did, and a person's ruling stays with its words.
    pub(crate) fn of_new_reading(stored: Vec<Statement>, fresh: Vec<Statement>) -> Self {
        let Self { kept, added, dropped } = Self::of_new_version(stored, fresh);
        let mut revision = Self { kept, ..Self::default() };
        let mut dropped: Vec<_> = dropped.into_iter().map(|(old, _)| Some(old)).collect();
        let mut added: Vec<_> = added.into_iter().map(Some).collect();
        let mut shifted = Vec::new();
        for (likeness, old, new) in likenesses(&dropped, &added) {
            if dropped[old].is_none() {
                continue;
            }
            let Some((new, old)) = added[new].take().and_then(|new| Some((new, dropped[old].take()?))) else {
                continue;
            };
            match likeness == Likeness::Meaning || old.withdrawal.is_some() {
                true => {
                    let withdrawal = new.withdrawal.or(old.withdrawal);
                    revision.keep(old, Statement { withdrawal, ..new });
                }
                false => shifted.push((old, new)),
            }
        }
        for (old, new) in shifted {
            revision.dropped.push((old, Some(revision.added.len())));
            revision.added.push(new);
        }
        revision.added.extend(added.into_iter().flatten());
        revision.dropped.extend(dropped.into_iter().flatten().map(|old| (old, None)));
        revision
    }

    /// For facts that a caller or a model adds to a stored text. One that repeats the rules' makes it theirs, so that
    /// it stays when the rules change.
    pub(crate) fn of_additions(stored: Vec<Statement>, fresh: Vec<Statement>) -> Self {
        let mut revision = Self::default();
        for new in fresh {
            let is_misread = |old: &Statement| old.withdrawal == Some(Withdrawal::Misread);
            let is_same = |old: &&Statement| old.claim == new.claim || !is_misread(old) && repeats(&new, old);
            match stored.iter().filter(is_same).min_by_key(|old| old.claim != new.claim) {
                None => revision.added.push(new),
                Some(old) if revision.kept.iter().any(|(other, _)| other.number == old.number) => {}
                Some(old) if is_misread(old) => revision.keep(old.clone(), new),
                Some(old) if old.proposer.is_none_or(|proposer| proposer == Proposer::Rules) => {
                    revision.keep(old.clone(), Statement { proposer: new.proposer, ..old.clone() });
                }
                Some(_) => {}
            }
        }
        revision
    }

    fn keep(&mut self, old: Statement, mut new: Statement) {
        (new.number, new.first_number) = (old.number, old.first_number);
        (new.fact.id, new.fact.learned_at) = (old.fact.id, old.fact.learned_at);
        // A stored fact shows its entities' names, in whichever spelling its text has them.
        if (new.subject, new.account) == (old.subject, old.account) {
            (new.fact.subject, new.fact.account) = (old.fact.subject.clone(), old.fact.account.clone());
        }
        new.fact.status = match new.weighs_as(&old) {
            true => old.fact.status,
            false => Withdrawal::status_under(new.withdrawal),
        };
        self.kept.push((old, new));
    }
}

/// Whether a fact that is sent later repeats a stored one from the same words, apart from a missing period, segment or
/// account.
pub(crate) fn repeats(new: &Statement, stored: &Statement) -> bool {
    let (ours, theirs) = (&new.fact, &stored.fact);
    ours.predicate == theirs.predicate
        && (new.subject, ours.modality) == (stored.subject, theirs.modality)
        && ours.span.start < theirs.span.end
        && theirs.span.start < ours.span.end
        && (ours.period.is_none() || ours.period == theirs.period)
        && (ours.segment.is_none() || ours.segment == theirs.segment)
        && (ours.predicate.is_worded_freely() || new.value_key() == stored.value_key())
}

/// What two readings of the same words have in common, the most first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// They differ only in what one left open, such as the currency.
    Meaning,
    ValueAndPeriod,
    PredicateAndValue,
    Value,
    PredicateAndPeriod,
}

/// Each pair of an old and a new fact that are alike, by their places, the most alike first.
fn likenesses(dropped: &[Option<Statement>], added: &[Option<Statement>]) -> Vec<(Likeness, usize, usize)> {
    let mut by_start: Vec<_> = added.iter().enumerate().filter_map(|(at, new)| Some((at, new.as_ref()?))).collect();
    by_start.sort_by_key(|(_, new)| new.fact.span);
    let longest = by_start.iter().map(|(_, new)| new.fact.span.end - new.fact.span.start).max().unwrap_or_default();
    let mut pairs = Vec::new();
    for (index, old) in dropped.iter().enumerate().filter_map(|(at, old)| Some((at, old.as_ref()?))) {
        let span = old.fact.span;
        let near = &by_start[by_start.partition_point(|(_, new)| new.fact.span.start + longest <= span.start)..];
        let near = near.iter().take_while(|(_, new)| new.fact.span.start < span.end);
        let overlapping = near.filter(|(_, new)| span.start < new.fact.span.end);
        pairs.extend(overlapping.filter_map(|(at, new)| Some((likeness(old, new)?, index, *at))));
    }
    pairs.sort_unstable();
    pairs
}

fn likeness(old: &Statement, new: &Statement) -> Option<Likeness> {
    let (before, now) = (&old.fact, &new.fact);
    let has_predicate = before.predicate == now.predicate;
    let has_period = before.period == now.period;
    let has_value = match (&before.value, &now.value) {
        (Value::Quantity(before), Value::Quantity(now)) => (before.number, before.max) == (now.number, now.max),
        (Value::Text(_), Value::Text(_)) => {
            let is_one_family = before.predicate.family() == now.predicate.family();
            is_one_family && (now.predicate.is_worded_freely() || old.value_key() == new.value_key())
        }
        _ => false,
    };
    let is_one_unit = old.unit() == new.unit() || [old.unit(), new.unit()].contains(&NO_CURRENCY);
    // What was said of the company by name, before it was known to be ours.
    let is_one_subject = old.subject == new.subject
        || new.subject == VENTURE && normal_form(&before.subject) == normal_form(&now.subject);
    let is_one_subject = is_one_subject && old.segment_key() == new.segment_key();
    let is_one_claim = is_one_unit && is_one_subject && before.modality == now.modality;
    Some(match (has_predicate, has_value, has_period) {
        (true, true, true) if is_one_claim => Likeness::Meaning,
        (_, true, true) => Likeness::ValueAndPeriod,
        (true, true, _) => Likeness::PredicateAndValue,
        (_, true, _) => Likeness::Value,
        (true, _, true) if is_one_subject && now.value.as_quantity().is_some() => Likeness::PredicateAndPeriod,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::statement::statement;

    fn outcome(revision: &Revision) -> String {
        let quote = |statement: &Statement| statement.fact.verbatim_quote.clone();
        let kept = revision.kept.iter().map(|(old, new)| format!("{} is {}", quote(old), quote(new)));
        let dropped = revision.dropped.iter().map(|(old, successor)| match successor {
            Some(at) => format!("{} gives way to {}", quote(old), quote(&revision.added[*at])),
            None => format!("{} goes", quote(old)),
        });
        kept.chain(dropped).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn a_fact_keeps_its_id_while_it_means_the_same_or_is_ruled_on() {
        for (stored, ruling, fresh, expected) in [
            ("18", None, vec!["18 tier=4"], "18 is 18 tier=4"),
            ("18", None, vec!["18 period=2026-03"], "18 gives way to 18 period=2026-03"),
            ("18", None, vec!["9", "18 period=2026-03"], "18 gives way to 18 period=2026-03"),
            ("18000", None, vec!["18"], "18000 gives way to 18"),
            ("18", None, vec!["9 period=2026-03"], "18 goes"),
            ("18", Some(Withdrawal::Retracted), vec!["18 period=2026-03"], "18 is 18 period=2026-03"),
        ] {
            let stored = Statement { withdrawal: ruling, ..statement(stored) };
            let revision = Revision::of_new_reading(vec![stored.clone()], fresh.into_iter().map(statement).collect());
            assert_eq!(outcome(&revision), expected);
            for (_, new) in revision.kept {
                assert_eq!((new.fact.id, new.withdrawal), (stored.fact.id, ruling));
            }
        }
    }

    #[test]
    fn a_ruling_does_not_follow_a_figure_that_the_writer_has_changed() {
        let stored = Statement { withdrawal: Some(Withdrawal::Retracted), ..statement("18") };
        let revision = Revision::of_new_version(vec![stored], vec![statement("9")]);
        assert_eq!((outcome(&revision).as_str(), revision.added[0].withdrawal), ("18 goes", None));
    }
}
