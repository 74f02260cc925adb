//! Reads the records that bear on a question, and binds its plan to their columns.

use chrono::{DateTime, Utc};
use mcp_core::Result;

use crate::rules::answer::question::Question;
use crate::rules::answer::working::Attempt;
use crate::service::Brain;

impl Brain {
    pub(in crate::service) async fn try_records(&self, _: &Question, _: Option<DateTime<Utc>>) -> Result<Attempt> {
        Ok(Attempt::Silent)
    }
}
