//! Reads a stage's long texts a range at a time.

use mcp_core::{Caller, Result, exact, page};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::roles::WATCH;
use crate::run::store::{history, logs, progress};
use crate::run::{Runner, stage_not_found};

/// Which of a stage's texts to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TextPart {
    /// What it printed, in all its attempts.
    #[default]
    Log,
    /// Its output; as JSON, unless it is text.
    Output,
    /// What its agent was last asked, or what its approval asks.
    Prompt,
}

/// A range of one of a stage's texts. Offsets count bytes of UTF-8.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StageText {
    /// The stage.
    pub stage: String,
    /// Which text this is.
    pub part: TextPart,
    /// The range itself.
    pub text: String,
    /// Where it begins.
    pub offset: u64,
    /// Where it ends. Pass this as `offset` to read on.
    pub next_offset: u64,
    /// The size of the whole text so far.
    pub total_bytes: u64,
}

impl Runner {
    /// Up to `max_bytes` of a stage's text, from `offset`; a negative one counts from the end.
    pub(crate) async fn text(
        &self,
        caller: &Caller,
        id: &str,
        stage: &str,
        part: TextPart,
        offset: i64,
        max_bytes: usize,
    ) -> Result<StageText> {
        caller.require(WATCH)?;
        let id = &self.find(caller, id).await?.id;
        let mut connection = self.store().snapshot().await?;
        let stages = progress::stages(&mut connection, id).await?;
        let unknown = || stage_not_found("stage", stage, stages.iter().map(|row| row.name.as_str()));
        let record = &stages.iter().find(|row| row.name == stage).ok_or_else(unknown)?.record;
        let whole = match part {
            TextPart::Log => None,
            TextPart::Prompt => Some(
                history::latest_prompt(&mut connection, id, stage)
                    .await?
                    .or(record.question.as_deref().map(|question| exact::visible(question).into_owned()))
                    .unwrap_or_default(),
            ),
            TextPart::Output => {
                let output = progress::shown_output(&mut connection, id, stage).await?;
                Some(
                    output
                        .map(|value| value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned))
                        .unwrap_or_default(),
                )
            }
        };
        let total_bytes = match &whole {
            Some(text) => text.len() as u64,
            None => logs::size(&mut connection, id, stage).await?,
        };
        let from = u64::try_from(offset).unwrap_or_else(|_| total_bytes.saturating_add_signed(offset)).min(total_bytes);
        // Room for one whole character, so that a reader always moves on.
        let length = max_bytes.min(total_bytes as usize).max(char::MAX_LEN_UTF8);
        let (start, loaded) = match whole {
            Some(text) => (0, text),
            None => {
                let pieces =
                    logs::covering(&mut connection, id, stage, from, from + (length + char::MAX_LEN_UTF8) as u64)
                        .await?;
                (
                    pieces.first().map_or(from, |piece| piece.start),
                    pieces.into_iter().map(|piece| piece.content).collect(),
                )
            }
        };
        let first = loaded.ceil_char_boundary(from.saturating_sub(start) as usize);
        let text = loaded[first..loaded.floor_char_boundary(first + length)].to_owned();
        let offset = start + first as u64;
        Ok(StageText {
            stage: stage.to_owned(),
            part,
            offset,
            next_offset: offset + text.len() as u64,
            text,
            total_bytes,
        })
    }
}

impl StageText {
    /// Escapes make text longer as JSON than it is.
    pub(in crate::run) fn fit(&mut self, max_chars: usize) {
        page::cut(&mut self.text, max_chars);
        self.next_offset = self.offset + self.text.len() as u64;
    }
}
