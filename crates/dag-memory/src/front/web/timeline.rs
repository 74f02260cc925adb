//! Puts a run's steps on one axis. Long pauses are shortened, or a night's wait for an approval would hide all else.

use chrono::{DateTime, Utc};

use crate::front::wording;
use crate::run::{Histories, StageReport, StepKind, StepReport};

/// A pause takes at most this share of the time in which something ran.
const LONGEST_PAUSE: f64 = 0.12;
const THINNEST_BAR: f64 = 0.5;
const MOST_BARS_A_ROW: usize = 200;

pub(super) struct Axis {
    /// Moments in order, each with its distance from the start.
    marks: Vec<(i64, f64)>,
    now: DateTime<Utc>,
    pub(super) has_shortened_pauses: bool,
}

/// In per cent of the axis.
pub(super) struct Bar {
    pub(super) start: f64,
    pub(super) length: f64,
    pub(super) status: &'static str,
    pub(super) is_faint: bool,
    pub(super) title: String,
}

impl Axis {
    pub(super) fn new(histories: &Histories, from: DateTime<Utc>, to: DateTime<Utc>) -> Self {
        let work = histories.values().flatten().filter(|step| step.kind != StepKind::Approval);
        let mut spans: Vec<(i64, i64)> =
            work.map(|step| (step.started_at.timestamp_millis(), end_of(step, to).timestamp_millis())).collect();
        spans.extend([from, to].map(|moment| (moment.timestamp_millis(), moment.timestamp_millis())));
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let overlaps = next.0 <= kept.1;
            kept.1 = if overlaps { kept.1.max(next.1) } else { kept.1 };
            overlaps
        });
        let longest_pause = (spans.iter().map(|(start, end)| end - start).sum::<i64>() as f64 * LONGEST_PAUSE).max(1.0);
        let mut axis = Self { marks: Vec::new(), now: to, has_shortened_pauses: false };
        for (start, end) in spans {
            let (before, distance) = axis.marks.last().copied().unwrap_or((start, 0.0));
            let pause = (start - before) as f64;
            axis.has_shortened_pauses |= pause > longest_pause;
            let distance = distance + pause.min(longest_pause);
            axis.marks.extend([(start, distance), (end, distance + (end - start).max(0) as f64)]);
        }
        axis
    }

    pub(super) fn bars(&self, stage: &StageReport, steps: &[StepReport]) -> Vec<Bar> {
        let whole = || {
            let (from, to) = (stage.started_at?, stage.finished_at.unwrap_or(self.now));
            Some(self.bar(from, to, stage.status.as_str(), stage.awaits_decision(), stage.status.as_str()))
        };
        if stage.awaits_decision() || steps.len() > MOST_BARS_A_ROW {
            return Vec::from_iter(whole());
        }
        let of_step = |step: &StepReport| {
            let is_faint = matches!(step.kind, StepKind::Checkpoint | StepKind::Approval);
            self.bar(step.started_at, end_of(step, self.now), step.status.as_str(), is_faint, &step.title())
        };
        steps.iter().map(of_step).collect()
    }

    fn bar(&self, from: DateTime<Utc>, to: DateTime<Utc>, status: &'static str, is_faint: bool, what: &str) -> Bar {
        let start = self.share(from).min(100.0 - THINNEST_BAR);
        let title = format!("{what}: {}", wording::took(Some(from), Some(to)).unwrap_or_default());
        Bar { start, length: (self.share(to) - start).max(THINNEST_BAR), status, is_faint, title }
    }

    fn share(&self, moment: DateTime<Utc>) -> f64 {
        let moment = moment.timestamp_millis();
        let next = self.marks.partition_point(|(at, _)| *at < moment).clamp(1, self.marks.len() - 1);
        let ((from, near), (to, far)) = (self.marks[next - 1], self.marks[next]);
        let distance = near + (far - near) * ((moment - from) as f64 / (to - from).max(1) as f64).clamp(0.0, 1.0);
        100.0 * distance / self.marks[self.marks.len() - 1].1.max(1.0)
    }
}

/// Nobody knows when a step that was cut off ended.
fn end_of(step: &StepReport, now: DateTime<Utc>) -> DateTime<Utc> {
    step.finished_at.unwrap_or(if step.status.has_ended() { step.started_at } else { now })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_pause_leaves_the_work_most_of_the_axis() {
        let at = |seconds| DateTime::from_timestamp(seconds, 0).unwrap();
        let step = |from, to| StepReport {
            kind: StepKind::Command,
            item: None,
            attempt: 1,
            round: 1,
            status: crate::run::StageStatus::Succeeded,
            started_at: at(from),
            finished_at: Some(at(to)),
            cost_usd: None,
            error: None,
            warnings: Vec::new(),
            commit: None,
            decision: None,
        };
        let histories = Histories::from([("a".to_owned(), vec![step(0, 30), step(10, 50), step(90_000, 90_050)])]);
        let axis = Axis::new(&histories, at(0), at(90_050));
        assert_eq!([0, 50, 90_000, 90_050].map(|seconds| axis.share(at(seconds)).round()), [0.0, 45.0, 55.0, 100.0]);
        assert!(axis.has_shortened_pauses);
    }
}
