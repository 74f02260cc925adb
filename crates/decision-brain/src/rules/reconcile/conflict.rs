//! When two facts of one group conflict, and how the facts of one disagreement fall into sides.

use serde::{Deserialize, Serialize};

use crate::domain::fact::{Modality, Value};
use crate::domain::statement::{Statement, WINDOW_DAYS};
use crate::vocabulary::{Timing, Vocabulary};

/// A fact's value alone, in the form in which values are compared.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Position {
    Category(i64),
    Figure { low: f64, high: f64, rounding: f64 },
}

/// How the facts of one group are compared.
#[derive(Debug, Clone, Default)]
pub(crate) struct Comparison {
    /// The share by which figures with no period may differ. Figures for a period have only their rounding.
    pub tolerance: f64,
    /// What a person has ruled may stand side by side.
    pub accepted: Vec<Position>,
    /// The categories that a later one follows without conflict, as a deal's pilot is followed by its contract.
    pub passing: Vec<String>,
    /// Whether the figure stands at a level, which moves within a month.
    pub is_level: bool,
}

/// Some facts of one group, in order of precedence.
#[derive(Debug)]
pub(crate) struct GroupView {
    pub facts: Vec<Statement>,
    pub comparison: Comparison,
}

/// The facts that take one side of a disagreement, the leading one first.
pub(crate) type Side = Vec<Statement>;

impl GroupView {
    /// The view of a group that has an open contradiction, in which some of its facts are sure to conflict.
    ///
    /// The vocabulary may have been loosened since the contradiction was found. Any difference then makes a side.
    pub(crate) fn in_dispute(self) -> Self {
        match self.comparison.conflicting_pair(&self.facts) {
            Some(_) => self,
            None => Self { comparison: Comparison::default(), ..self },
        }
    }
}

impl Position {
    pub(crate) fn of(statement: &Statement) -> Self {
        match &statement.fact.value {
            Value::Text(_) => Self::Category(statement.value_key()),
            Value::Quantity(quantity) => Self::Figure {
                low: quantity.number,
                high: quantity.max.unwrap_or(quantity.number),
                rounding: statement.rounding,
            },
        }
    }

    /// Whether the two are further apart than both their rounding and `tolerance`, a share of the larger.
    pub(crate) fn differs(self, other: Self, tolerance: f64) -> bool {
        let (
            Self::Figure { low, high, rounding },
            Self::Figure { low: its_low, high: its_high, rounding: its_rounding },
        ) = (self, other)
        else {
            return self != other;
        };
        let (below, above) = if high < its_low { (high, its_low) } else { (its_high, low) };
        let allowed = rounding.max(its_rounding).max(tolerance * below.abs().max(above.abs()));
        // The margin keeps a gap of exactly the allowance from tipping over through binary fractions.
        above - below > allowed * (1.0 + 1e-9)
    }
}

impl Comparison {
    /// For the group of `sample`. `accepted` are facts, of any groups, that a person has let stand side by side.
    pub(crate) fn for_group(sample: &Statement, accepted: &[Statement], vocabulary: &Vocabulary) -> Self {
        let predicate = &sample.fact.predicate;
        Self {
            tolerance: vocabulary.definition_or_text(predicate).tolerance,
            passing: vocabulary.entry(predicate).map(|entry| entry.passing.clone()).unwrap_or_default(),
            is_level: vocabulary.entry(predicate).is_some_and(|entry| entry.timing == Timing::Level),
            accepted: accepted.iter().filter(|fact| fact.group == sample.group).map(Position::of).collect(),
        }
    }

    /// Whether two facts of one group cannot both be true.
    pub(crate) fn conflict(&self, left: &Statement, right: &Statement) -> bool {
        // A source with no date may be of any time before it was stored.
        let may_be_as_old =
            |one: &Statement, other: &Statement| one.fact.undated && !other.fact.undated && one.day() > other.day();
        let is_same_time = left.fact.period.is_some()
            || (left.day() - right.day()).abs() <= WINDOW_DAYS
            || may_be_as_old(left, right)
            || may_be_as_old(right, left);
        let both_stand = self.accepts(left) && self.accepts(right);
        is_same_time
            && !are_separate_scenarios(left, right)
            && !self.has_moved_on(left, right)
            && !self.are_of_different_days(left, right)
            && self.differ(left, right)
            && !both_stand
    }

    /// Whether two facts state different values, whenever they were stated.
    pub(crate) fn differ(&self, left: &Statement, right: &Statement) -> bool {
        Position::of(left).differs(Position::of(right), self.tolerance_for(left))
    }

    /// The numbers of the latest two facts that conflict. While both stand, the group is known to be in dispute.
    pub(crate) fn conflicting_pair(&self, facts: &[Statement]) -> Option<[i64; 2]> {
        let mut distinct: Vec<_> = facts.iter().map(|fact| (fact, fact.value_key())).collect();
        distinct.sort_by_key(|&(fact, value)| (std::cmp::Reverse(fact.day()), value, fact.fact.modality));
        distinct.dedup_by_key(|(fact, value)| {
            (fact.day(), *value, fact.rank(), fact.rounding, fact.fact.condition.clone())
        });
        distinct.iter().enumerate().find_map(|(index, (earlier, _))| {
            let (later, _) = distinct[..index].iter().find(|(later, _)| self.conflict(later, earlier))?;
            Some([later.number, earlier.number])
        })
    }

    /// The sides of a group's disagreement, the later statement first. Empty if there is none.
    pub(crate) fn sides(&self, facts: &[Statement]) -> Vec<Side> {
        self.sort_into_sides(
            facts.iter().filter(|fact| facts.iter().any(|other| self.conflict(fact, other))).cloned().collect(),
        )
    }

    /// Sorts facts into sides, each of facts that agree. The side with the latest statement comes first.
    pub(crate) fn sort_into_sides(&self, mut facts: Vec<Statement>) -> Vec<Side> {
        facts.sort_by(Statement::precedence);
        let mut sides: Vec<Side> = Vec::new();
        for fact in facts {
            match sides.iter_mut().find(|side| side.iter().all(|member| !self.differ(member, &fact))) {
                Some(side) => side.push(fact),
                None => sides.push(vec![fact]),
            }
        }
        // "$69k" said later does not displace the $69,232.40 that it rounds.
        for side in sides.iter_mut().filter(|side| side[0].fact.period.is_some()) {
            side.sort_by(|left, right| right.rank().cmp(&left.rank()).then(left.rounding.total_cmp(&right.rounding)));
        }
        sides
    }

    /// Whether the earlier of two facts is a stage that the later one follows, as "pilot" is followed by "won".
    pub(crate) fn has_moved_on(&self, left: &Statement, right: &Statement) -> bool {
        let gives_way = |earlier: &Statement, later: &Statement| {
            (earlier.day() <= later.day() || earlier.fact.undated) && self.is_passing(earlier)
        };
        gives_way(left, right) || gives_way(right, left)
    }

    /// Whether two facts are points of a timeline: one source gives each for its own day, or one is a level in the
    /// middle of its month.
    pub(crate) fn are_of_different_days(&self, left: &Statement, right: &Statement) -> bool {
        let is_midway = |statement: &Statement| {
            let month = statement.fact.period.filter(|period| self.is_level && period.months() == 1);
            month.is_some_and(|month| month.first_day() <= statement.date() && !month.is_closing_on(statement.date()))
        };
        let is_timeline = left.source == right.source && left.fact.period.is_none();
        left.day() != right.day()
            && left.is_actual()
            && right.is_actual()
            && (is_timeline || is_midway(left) || is_midway(right))
    }

    pub(super) fn is_passing(&self, statement: &Statement) -> bool {
        self.passing.iter().any(|stage| statement.fact.value.as_text() == Some(stage))
    }

    fn accepts(&self, statement: &Statement) -> bool {
        let tolerance = self.tolerance_for(statement);
        self.accepted.iter().any(|accepted| !accepted.differs(Position::of(statement), tolerance))
    }

    fn tolerance_for(&self, statement: &Statement) -> f64 {
        if statement.fact.period.is_some() { 0.0 } else { self.tolerance }
    }
}

/// Whether only conditional figures disagree, as with "18 months" and "9 months if we hire".
pub(crate) fn turns_on_condition(sides: &[Side]) -> bool {
    let plain = sides.iter().filter(|side| side.iter().all(|fact| fact.fact.modality != Modality::Conditional));
    let plain = plain.count();
    plain < sides.len() && plain <= 1
}

/// "9 months if we hire" and "24 months if we cut" can both be true.
fn are_separate_scenarios(left: &Statement, right: &Statement) -> bool {
    let condition = |statement: &Statement| statement.fact.condition.as_deref().map(str::to_lowercase);
    [left, right].iter().all(|statement| statement.fact.modality == Modality::Conditional)
        && condition(left) != condition(right)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::statement::statement;

    fn comparison() -> Comparison {
        Comparison { tolerance: 0.2, accepted: Vec::new(), passing: vec!["pilot".into()], is_level: false }
    }

    #[test]
    fn facts_conflict_only_over_the_same_time_and_beyond_their_leeway() {
        for (left, right, expected) in [
            ("18", "9 day=60", true),
            ("18", "9 day=61", false),
            ("18", "9 day=200 date=none", true),
            ("18 date=none", "9 day=200", false),
            ("18", "15", false),
            ("100", "80", false),
            ("100", "79", true),
            ("18", "9 if=hiring", true),
            ("24 if=cutting", "9 if=hiring", false),
            ("24 if=hiring", "9 if=hiring", true),
            ("18", "9 modality=forecast", false),
            ("12 max=18", "17", false),
            ("12 max=18", "30", true),
            ("-100", "100", true),
            ("smb", "enterprise", true),
            ("pilot", "won day=5", false),
            ("won", "pilot day=5", true),
            ("Mid-Market", "mid-market", false),
            ("100 period=2026-01", "102 period=2026-01 day=300", true),
            ("100 period=2026-01", "200 period=2026-02", false),
            ("69000 rounding=500 period=2026-01", "69232.4 rounding=0.005 period=2026-01", false),
            ("1200 rounding=50 period=2026", "1300 rounding=50 period=2026", true),
            ("100 period=2026-Q1 if=closing", "50 period=2026-Q1 day=100", false),
        ] {
            let (left, right) = (statement(left), statement(right));
            let is_one_group = left.group_key() == right.group_key();
            let found = [comparison().conflict(&left, &right), comparison().conflict(&right, &left)];
            assert_eq!(found.map(|found| found && is_one_group), [expected; 2], "{}", right.fact.verbatim_quote);
        }
    }

    #[test]
    fn many_sources_make_two_sides_with_the_later_first_and_research_last() {
        let facts = ["18", "9 day=5", "17 day=2", "9 day=1", "40 day=9 type=research"].map(statement);
        let quotes = |side: &Side| side.iter().map(|fact| fact.fact.verbatim_quote.clone()).collect::<Vec<_>>();
        let sides: Vec<_> = comparison().sides(&facts).iter().map(quotes).collect();
        assert_eq!(sides, [vec!["9 day=5", "9 day=1"], vec!["17 day=2", "18"], vec!["40 day=9 type=research"]]);
    }

    #[test]
    fn sides_that_may_stand_conflict_only_with_a_new_value() {
        let mut facts = vec![statement("18"), statement("9")];
        let comparison = Comparison { accepted: facts.iter().map(Position::of).collect(), ..comparison() };
        facts.push(statement("9 day=3"));
        assert_eq!(comparison.conflicting_pair(&facts), None);
        facts.push(statement("3 day=4"));
        assert!(comparison.conflicting_pair(&facts).is_some());
    }
}
