//! A turn is one seat's vote in one round, for as long as it is missing. This is how a head's attempts at one stand.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

/// One seat's vote in one round.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Turn {
    pub(crate) decision_id: i64,
    pub(crate) round: u32,
    pub(crate) seat: String,
}

/// An attempt that gave no vote. Anyone may read it while the round is open.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct FailedAttempt {
    pub(crate) number: u32,
    pub(crate) at: DateTime<Utc>,
    pub(crate) cause: String,
    /// Whether only one request to an API failed, which the same attempt sends again.
    pub(crate) goes_on: bool,
}
