//! One question to a model, with the shape that its answer must have.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use super::ModelError;

/// What a model is asked.
#[derive(Debug, Clone)]
#[must_use]
pub struct Question {
    pub(super) prompt: String,
    pub(super) schema: Value,
    pub(super) instructions: String,
    pub(super) env: Vec<(OsString, OsString)>,
    pub(super) folder: Option<PathBuf>,
    pub(super) cancellation: CancellationToken,
    pub(super) answer_is_last_word: bool,
    pub(super) retries: Option<UnboundedSender<ModelError>>,
}

impl Question {
    /// A prompt, and the JSON Schema of the object that answers it.
    ///
    /// The schema is narrowed to what each API accepts, so bounds such as `maxLength` are the caller's to check.
    pub fn new(prompt: impl Into<String>, schema: impl Into<Value>) -> Self {
        Self {
            prompt: prompt.into(),
            schema: schema.into(),
            instructions: String::new(),
            env: Vec::new(),
            folder: None,
            cancellation: CancellationToken::new(),
            answer_is_last_word: false,
            retries: None,
        }
    }

    /// Sets the system prompt. A program gets it ahead of the prompt.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.instructions = instructions.into();
        self
    }

    /// Sets an environment variable, should the model be a program.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().into(), value.as_ref().into()));
        self
    }

    /// Sets the working folder, should the model be a program whose settings name none. An agent program may read it.
    pub fn current_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// Gives up when the token fires.
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.cancellation = token;
        self
    }

    /// Takes no answer that is followed by more than a closing courtesy, or that stands in a tag of unknown purpose: it
    /// may have been taken back, or be a draft. Ask for this where nothing checks the answer afterwards, as with a vote.
    pub fn answer_is_last_word(mut self) -> Self {
        self.answer_is_last_word = true;
        self
    }

    /// Sends each temporary failure of an API here, before the request is made again.
    pub fn report_retries_to(mut self, retries: UnboundedSender<ModelError>) -> Self {
        self.retries = Some(retries);
        self
    }

    /// The instructions and the schema, for servers that enforce a schema without showing it to the model.
    pub(super) fn instructions_with_schema(&self) -> String {
        format!("{}\n\n{}", self.instructions, self.schema_request()).trim_start().to_owned()
    }

    pub(super) fn as_one_text(&self) -> String {
        format!("{}\n\n{}\n\n{}\n", self.instructions, self.prompt, self.schema_request()).trim_start().to_owned()
    }

    fn schema_request(&self) -> String {
        format!("Answer with one JSON object that fits this JSON Schema, and nothing after it:\n{}", self.schema)
    }
}
