//! When a later result overtakes an earlier one, as November's cash does October's: both are true, but only one is
//! current.

use chrono::{DateTime, NaiveDate, Utc};

use super::conflict::{Comparison, Position};
use crate::domain::statement::{Statement, WINDOW_DAYS};
use crate::domain::time::Period;
use crate::vocabulary::Vocabulary;

/// How the results of one subject and predicate are compared over time.
#[derive(Debug)]
pub(crate) struct SeriesComparison {
    comparison: Comparison,
    measure: Measure,
}

/// Whether a figure depends on the length of its period.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Measure {
    /// It does not: cash at the end of a quarter is cash at the end of a month.
    Level,
    /// It does: a quarter's revenue is more than a month's.
    Flow,
    /// A flow that is monthly where no period is stated.
    Rate,
}

impl SeriesComparison {
    /// For the series of `sample`.
    pub(crate) fn of(sample: &Statement, vocabulary: &Vocabulary) -> Self {
        let predicate = &sample.fact.predicate;
        let measure = match vocabulary.entry(predicate) {
            Some(entry) if entry.is_rate => Measure::Rate,
            _ if vocabulary.definition_or_text(predicate).is_flow => Measure::Flow,
            _ => Measure::Level,
        };
        Self { comparison: Comparison::for_group(sample, &[], vocabulary), measure }
    }

    /// The latest of the `results` that overtakes `cited`, and was stored after the fact numbered `known_up_to`.
    pub(crate) fn overtaking_result<'a>(
        &self,
        cited: &Statement,
        results: &'a [Statement],
        known_up_to: i64,
    ) -> Option<&'a Statement> {
        let later = || results.iter().filter(|result| self.follows(result, cited));
        let by_time = |left: &&Statement, right: &&Statement| time(left).cmp(&time(right)).then(right.precedence(left));
        // Once a person has reviewed a drop, later months at the same low figure do not flag the decision again.
        let seen = later().filter(|result| result.first_number <= known_up_to).max_by(by_time).unwrap_or(cited);
        let is_news = |result: &&Statement| {
            result.first_number > known_up_to
                && time(result) >= time(seen)
                && self.differ(result, cited)
                && self.differ(result, seen)
        };
        later().filter(is_news).max_by(by_time)
    }

    /// Whether `result` measures the same thing at a later time. Two results for the same time conflict instead.
    fn follows(&self, result: &Statement, earlier: &Statement) -> bool {
        let is_later = if result.group_key() == earlier.group_key() {
            let is_next_stage = self.comparison.is_passing(earlier) && result.fact.valid_at >= earlier.fact.valid_at;
            earlier.fact.period.is_none() && (is_next_stage || result.day() - earlier.day() > WINDOW_DAYS)
        } else {
            result.described_day() > earlier.described_day()
        };
        is_later
            && result.unit() == earlier.unit()
            && self.months(result) == self.months(earlier)
            && (earlier.is_research() || !result.is_research())
            && (result.is_placed_in_time() || !earlier.is_placed_in_time())
    }

    fn months(&self, statement: &Statement) -> Option<u32> {
        let months = statement.fact.period.map(Period::months);
        match self.measure {
            Measure::Level => None,
            Measure::Flow => months.filter(|_| statement.unit() != "percent"),
            Measure::Rate => months.or(Some(1)),
        }
    }

    fn differ(&self, left: &Statement, right: &Statement) -> bool {
        Position::of(left).differs(Position::of(right), self.comparison.tolerance)
    }
}

fn time(statement: &Statement) -> (NaiveDate, DateTime<Utc>) {
    (statement.described_day(), statement.fact.valid_at)
}

#[cfg(test)]
mod tests {
    use super::Measure::{Flow, Level, Rate};
    use super::*;
    use crate::domain::statement::statement;

    fn series(measure: Measure) -> SeriesComparison {
        SeriesComparison {
            comparison: Comparison { tolerance: 0.2, passing: vec!["pilot".into()], ..Comparison::default() },
            measure,
        }
    }

    #[test]
    fn only_a_later_comparable_result_beyond_the_tolerance_overtakes() {
        const FEBRUARY: &str = "100 period=2026-02 day=62";
        for (measure, cited, result, expected) in [
            (Level, FEBRUARY, "50 period=2026-03 day=95", true),
            (Level, FEBRUARY, "85 period=2026-03 day=95", false),
            (Level, FEBRUARY, "50 period=2026-01 day=95", false),
            (Level, FEBRUARY, "50 period=2026-02 day=200", false),
            (Level, FEBRUARY, "50 period=2026-03 day=95 type=research", false),
            (Level, FEBRUARY, "50 period=2026-Q1 day=95", true),
            (Flow, FEBRUARY, "300 period=2026-Q1 day=95", false),
            (Flow, FEBRUARY, "50 day=95", false),
            (Rate, FEBRUARY, "50 day=95", true),
            (Level, "100 day=62", "50 period=2026-02 day=95", false),
            (Level, "100", "50 day=30", false),
            (Level, "100 tier=4", "50 day=90", true),
            (Level, "pilot day=5", "lost day=9", true),
            (Level, "pilot day=5", "lost day=2", false),
        ] {
            let results = [statement(result)];
            let found = series(measure).overtaking_result(&statement(cited), &results, i64::MIN);
            assert_eq!(found.is_some(), expected, "{cited}, then {result}");
        }
    }
}
