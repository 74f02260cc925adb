//! Lets the model word a brief, and falls back on the rules' wording.

use mcp_core::model::{Model, ModelErrorKind};
use mcp_core::{Caller, Result};

use crate::domain::brief::Brief;
use crate::rules::llm::wording::{self, Wording};
use crate::service::Brain;

impl Brain {
    /// The brief in the model's words, or as it was with the reason why not. Without evidence no model is asked.
    pub(super) async fn worded_by_llm(&self, caller: &Caller, brief: Brief, proposal: Option<&str>) -> Result<Brief> {
        let Some(llm) = self.llm.as_ref().filter(|_| brief.answerable) else { return Ok(brief) };
        caller.progress(0.0, None, format!("{} is wording the brief", llm.name()));
        let worded = caller.unless_cancelled(reword(llm, &brief, proposal)).await?;
        Ok(worded.unwrap_or_else(|failure| Brief { model_failure: Some(failure), ..brief }))
    }
}

/// Asks once more after a reply that cannot be used. A model that cannot be reached has been retried already.
async fn reword(llm: &Model, brief: &Brief, proposal: Option<&str>) -> Result<Brief, String> {
    let mut refused = None;
    loop {
        let why = match llm.ask::<Wording>(&wording::question(brief, proposal, refused.as_deref())).await {
            Ok(prose) => match prose.applied_to(brief, proposal) {
                Ok(worded) => return Ok(worded),
                Err(fault) => format!("The model's wording was refused: {fault}."),
            },
            Err(error) => match error.kind() {
                ModelErrorKind::Malformed | ModelErrorKind::Empty | ModelErrorKind::Truncated => error.to_string(),
                _ => return Err(error.to_string()),
            },
        };
        if refused.is_some() {
            return Err(why);
        }
        refused = Some(why);
    }
}
