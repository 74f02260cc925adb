//! The ladder that a signal climbs as independent voices repeat it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// How far a signal has climbed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum SignalStatus {
    /// One voice.
    Candidate,
    /// Heard from more than one voice.
    Emerging,
    /// Heard often, and stated outright at least once.
    Validated,
    /// Heard widely, strongly and with no open conflict.
    DecisionGrade,
}

impl SignalStatus {
    /// Its name in JSON and in the store.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// What each rung takes: the `[ladder]` settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Ladder {
    /// Voices for `emerging`.
    pub emerging_voices: u32,
    /// Voices for `validated`.
    pub validated_voices: u32,
    /// The evidence tier that one fact must reach for `validated`.
    pub validated_tier: u8,
    /// Voices for `decision_grade`.
    pub decision_grade_voices: u32,
    /// The evidence tier that one fact must reach for `decision_grade`.
    pub decision_grade_tier: u8,
    /// Quiet days after which a signal is stale.
    pub stale_after_days: u32,
}

/// The evidence for a signal, which decides its rung.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Support {
    pub voices: u32,
    pub best_tier: u8,
    pub has_open_conflict: bool,
}

impl Default for Ladder {
    fn default() -> Self {
        Self {
            emerging_voices: 2,
            validated_voices: 3,
            validated_tier: 3,
            decision_grade_voices: 5,
            decision_grade_tier: 4,
            stale_after_days: 60,
        }
    }
}

impl Ladder {
    /// The highest rung whose demands are met.
    pub(crate) fn status(&self, support: Support) -> SignalStatus {
        let mut rungs = SignalStatus::VARIANTS.iter().rev().copied();
        rungs.find(|&rung| self.shortfalls(rung, support).is_empty()).unwrap_or(SignalStatus::Candidate)
    }

    /// The next rung and what it still takes, in words. None at the top.
    pub(crate) fn lacks(&self, support: Support) -> Option<(SignalStatus, String)> {
        let next = SignalStatus::VARIANTS.iter().copied().find(|&rung| rung > self.status(support))?;
        Some((next, self.shortfalls(next, support).join(" and ")))
    }

    fn shortfalls(&self, rung: SignalStatus, support: Support) -> Vec<String> {
        let (voices, tier) = match rung {
            SignalStatus::Candidate => (0, 0),
            SignalStatus::Emerging => (self.emerging_voices, 0),
            SignalStatus::Validated => (self.validated_voices, self.validated_tier),
            SignalStatus::DecisionGrade => (self.decision_grade_voices, self.decision_grade_tier),
        };
        let mut shortfalls = Vec::new();
        match voices.saturating_sub(support.voices) {
            0 => {}
            1 => shortfalls.push("1 more independent voice".to_owned()),
            missing => shortfalls.push(format!("{missing} more independent voices")),
        }
        if support.best_tier < tier {
            shortfalls.push(format!("a statement of tier {tier} or higher"));
        }
        if rung == SignalStatus::DecisionGrade && support.has_open_conflict {
            shortfalls.push("its open conflict resolved".to_owned());
        }
        shortfalls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_stands_on_the_highest_rung_that_it_has_earned() {
        for (voices, best_tier, has_open_conflict, status, lacks) in [
            (1, 5, false, "candidate", Some("1 more independent voice")),
            (2, 2, false, "emerging", Some("1 more independent voice and a statement of tier 3 or higher")),
            (9, 2, false, "emerging", Some("a statement of tier 3 or higher")),
            (3, 4, false, "validated", Some("2 more independent voices")),
            (5, 3, false, "validated", Some("a statement of tier 4 or higher")),
            (5, 4, true, "validated", Some("its open conflict resolved")),
            (5, 4, false, "decision_grade", None),
        ] {
            let (ladder, support) = (Ladder::default(), Support { voices, best_tier, has_open_conflict });
            assert_eq!(ladder.status(support).as_str(), status);
            assert_eq!(ladder.lacks(support).map(|(_, lacks)| lacks).as_deref(), lacks);
        }
    }
}
