//! The time, at the precision that the store keeps.

use chrono::{DateTime, SubsecRound, Utc};

/// The present moment in whole milliseconds, so that it reads back from the store as it was written.
pub fn now() -> DateTime<Utc> {
    Utc::now().trunc_subsecs(3)
}
