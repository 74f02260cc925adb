//! When a newer fact supersedes an older one, and the summary that lets a new fact be judged without reading its whole
//! group.

use serde::{Deserialize, Serialize};

use super::conflict::Position;
use crate::domain::fact::Modality;
use crate::domain::statement::{Statement, WINDOW_DAYS, rank};

/// All that decides whether one fact outdates another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct AgingKey {
    day: i64,
    value: i64,
    tier: u8,
    modality: Modality,
    is_research: bool,
    #[serde(default)]
    is_undated: bool,
}

/// What is remembered of a group between ingests. It stays small however many facts the group holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct GroupSummary {
    /// For each combination of tier, modality and rank, the latest two distinct values. If any fact of the group
    /// outdates a given one, then one of these does.
    frontier: Vec<AgingKey>,
    /// A few of the active values, such as the lowest and the highest, chosen so that if these agree, all do.
    extremes: Vec<Position>,
    /// The numbers of two standing facts that conflict, while there are any.
    #[serde(rename = "witnesses")]
    pub conflicting_pair: Option<[i64; 2]>,
}

/// Whether `newer` takes the place of `older`. Only facts with no period age; the store's `as_of` filter agrees.
pub(crate) fn outdates(newer: &Statement, older: &Statement) -> bool {
    older.fact.period.is_none() && AgingKey::of(newer).outdates(AgingKey::of(older))
}

impl GroupSummary {
    /// Records a fact as one that may outdate others, which it can do even if it is outdated itself.
    pub(crate) fn note_date(&mut self, statement: &Statement) {
        if statement.fact.period.is_some() {
            return;
        }
        let mark = AgingKey::of(statement);
        let (mut peers, others): (Vec<_>, Vec<_>) = self.frontier.iter().partition(|peer| peer.weighs_as(mark));
        peers.push(mark);
        peers.sort_by_key(|peer| (std::cmp::Reverse(peer.day), peer.value));
        let runner_up = peers.iter().find(|peer| peer.value != peers[0].value).copied();
        self.frontier = others.into_iter().chain([peers[0]]).chain(runner_up).collect();
    }

    /// Whether some recorded fact outdates this one.
    pub(crate) fn outdates(&self, statement: &Statement) -> bool {
        let older = AgingKey::of(statement);
        self.frontier.iter().any(|mark| mark.outdates(older))
    }

    /// Whether the group has ever held two values. Until then nothing in it can be outdated.
    pub(crate) fn has_changed(&self) -> bool {
        self.frontier.iter().any(|mark| mark.value != self.frontier[0].value)
    }

    /// Records an active fact's value.
    pub(crate) fn note_value(&mut self, statement: &Statement, tolerance: f64) {
        let position = match Position::of(statement) {
            // Without rounding, the lowest and highest values alone show whether any two differ. That can only raise a
            // false alarm, which reading the group then clears.
            Position::Figure { low, high, .. } if statement.fact.period.is_none() => {
                Position::Figure { low, high, rounding: 0.0 }
            }
            position => position,
        };
        if self.may_conflict(statement, tolerance) || self.extremes.contains(&position) {
            return;
        }
        self.extremes.push(position);
        if statement.fact.period.is_none() {
            self.keep_both_ends();
        }
    }

    /// False if the standing values are sure to agree. `sample` is any fact of the group.
    pub(crate) fn may_conflict(&self, sample: &Statement, tolerance: f64) -> bool {
        let tolerance = if sample.fact.period.is_some() { 0.0 } else { tolerance };
        self.extremes.iter().any(|left| self.extremes.iter().any(|right| left.differs(*right, tolerance)))
    }

    /// Starts the values afresh from the facts that stand now.
    pub(crate) fn reset_values(&mut self, standing: &[Statement], tolerance: f64) {
        self.extremes.clear();
        standing.iter().for_each(|statement| self.note_value(statement, tolerance));
    }

    fn keep_both_ends(&mut self) {
        let figures = self.extremes.iter().filter_map(|&position| match position {
            Position::Figure { low, high, .. } => Some((position, low, high)),
            Position::Category(_) => None,
        });
        let lowest = figures.clone().min_by(|left, right| left.2.total_cmp(&right.2));
        let highest = figures.max_by(|left, right| left.1.total_cmp(&right.1));
        if let (Some(lowest), Some(highest)) = (lowest, highest) {
            self.extremes = vec![lowest.0, highest.0];
        }
    }
}

impl AgingKey {
    fn of(statement: &Statement) -> Self {
        Self {
            day: statement.day(),
            value: statement.value_key(),
            tier: statement.fact.evidence_tier,
            modality: statement.fact.modality,
            is_research: statement.is_research(),
            is_undated: statement.fact.undated,
        }
    }

    fn rank(self) -> i32 {
        rank(self.is_research, self.is_undated)
    }

    fn weighs_as(self, other: Self) -> bool {
        (self.tier, self.modality, self.rank()) == (other.tier, other.modality, other.rank())
    }

    fn outdates(self, older: Self) -> bool {
        self.day - older.day > WINDOW_DAYS
            && self.value != older.value
            && self.tier >= older.tier
            && (self.modality == Modality::Actual || self.modality == older.modality)
            && self.rank() >= older.rank()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::domain::statement::statement;
    use crate::rules::reconcile::conflict::Comparison;

    #[test]
    fn beyond_the_window_a_newer_value_supersedes_unless_it_weighs_less() {
        for (older, newer, expected) in [
            ("18", "12 day=61", true),
            ("18", "12 day=60", false),
            ("18", "18 day=90", false),
            ("18 tier=4", "12 day=90", false),
            ("18", "12 day=90 if=hiring", false),
            ("9 if=hiring", "12 day=90", true),
            ("18", "12 day=90 type=research", false),
            ("18", "12 day=90 date=none", false),
            ("18 date=none", "12 day=90", true),
            ("18 period=2026", "12 day=90 period=2026", false),
        ] {
            assert_eq!(outdates(&statement(newer), &statement(older)), expected, "{older}, then {newer}");
        }
    }

    fn any_statement() -> impl Strategy<Value = Statement> {
        let extras = prop::sample::select(vec!["", "", "if=hiring", "type=research", "max=16", "date=none"]);
        (9..16, 0..200, 2..5, extras)
            .prop_map(|(value, day, tier, extra)| statement(&format!("{value} day={day} tier={tier} {extra}")))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

        #[test]
        fn the_summary_speaks_for_all_the_facts(facts in prop::collection::vec(any_statement(), 1..12)) {
            let mut summary = GroupSummary::default();
            facts.iter().for_each(|fact| summary.note_date(fact));
            summary.reset_values(&facts, 0.2);
            for fact in &facts {
                prop_assert_eq!(summary.outdates(fact), facts.iter().any(|other| outdates(other, fact)));
            }
            let comparison = Comparison { tolerance: 0.2, ..Comparison::default() };
            prop_assert_eq!(comparison.conflicting_pair(&facts).is_some(), !comparison.sides(&facts).is_empty());
            prop_assert!(summary.may_conflict(&facts[0], 0.2) || comparison.conflicting_pair(&facts).is_none());
        }
    }
}
