//! The ladder: how many signals stand on each rung, and what each lacks for the next.

use askama::Template;
use axum::extract::State;
use mcp_core::Result;
use mcp_core::web::{Fields, Page, Visit};

use super::display;
use crate::domain::ladder::{Ladder, SignalStatus};
use crate::service::{Brain, QuerySignals, Signal, Signals};

/// More pips than this could not be counted at a glance.
const MAX_PIPS: u32 = 10;

#[derive(Template)]
#[template(path = "signals.html")]
struct Content<'a> {
    visit: &'a Visit,
    ladder: Ladder,
    request: QuerySignals,
    rungs: Vec<(SignalStatus, u64)>,
    families: Vec<&'a str>,
    listed: Signals,
}

pub(super) async fn ladder(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<QuerySignals>,
) -> Result<Page> {
    let (rungs, listed) = brain.ladder(&visit.caller, request.clone()).await?;
    let mut families: Vec<_> = brain.predicates().map(|predicate| predicate.family()).collect();
    families.sort_unstable();
    families.dedup();
    Ok(visit
        .page("Signals", &Content { visit: &visit, ladder: brain.settings().ladder, request, rungs, families, listed }))
}

impl Content<'_> {
    fn is_chosen(&self, rung: &SignalStatus) -> bool {
        self.request.status == Some(*rung)
    }

    /// Choosing the chosen rung again shows all of them.
    fn link(&self, rung: &SignalStatus) -> String {
        self.visit.with("status", if self.is_chosen(rung) { "" } else { rung.as_str() })
    }

    fn is_family(&self, family: &str) -> bool {
        self.request.signal_type.as_deref() == Some(family)
    }

    fn requirement(&self, rung: &SignalStatus) -> String {
        let ladder = self.ladder;
        match rung {
            SignalStatus::Candidate => "Heard once".to_owned(),
            SignalStatus::Emerging => format!("{} voices", ladder.emerging_voices),
            SignalStatus::Validated => format!("{} voices, tier {}", ladder.validated_voices, ladder.validated_tier),
            SignalStatus::DecisionGrade => {
                format!("{} voices, tier {}, no conflict", ladder.decision_grade_voices, ladder.decision_grade_tier)
            }
        }
    }

    /// One for each voice that the top rung takes, filled if the signal has it.
    fn pips(&self, signal: &Signal) -> Vec<bool> {
        (0..self.ladder.decision_grade_voices.min(MAX_PIPS)).map(|index| index < signal.voices).collect()
    }
}

impl SignalStatus {
    fn badge(self) -> (&'static str, &'static str) {
        match self {
            Self::Candidate => ("Candidate", ""),
            Self::Emerging => ("Emerging", "info"),
            Self::Validated => ("Validated", "accent"),
            Self::DecisionGrade => ("Decision grade", "good"),
        }
    }
}
