//! Why a model gave no answer.

use std::time::Duration;

use crate::{outbound::agents::Refusal, system::child::ChildError};

/// Anything shorter is a switch or a placeholder such as "x", and hiding it would wreck the message.
pub(super) const SHORTEST_SECRET: usize = 6;

/// A model gave no usable answer. The message includes the provider's or the program's own words.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    kind: ModelErrorKind,
    message: String,
    retry_after: Option<Duration>,
}

/// The kinds of [`ModelError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelErrorKind {
    /// The program is missing or cannot start, or the key is not set.
    NotSetUp,
    /// The provider will not take the request: a wrong key or model, a spend cap or usage limit, too long a prompt.
    Rejected,
    /// The provider could not be reached, or stayed busy through every retry.
    Unavailable,
    /// No answer came within the time limit.
    TimedOut,
    /// The question's cancellation token fired.
    Cancelled,
    /// The program ended badly, or reported an error of its own.
    ProgramFailed,
    /// The reply was cut off, or the server read only a part of the prompt.
    Truncated,
    /// The model declined to answer.
    Refused,
    /// The reply held nothing.
    Empty,
    /// The reply was no JSON object of the shape asked for.
    Malformed,
}

impl ModelError {
    /// What kind of failure this is.
    pub fn kind(&self) -> ModelErrorKind {
        self.kind
    }

    /// Whether asking again might succeed, with no change to the settings.
    pub fn is_retryable(&self) -> bool {
        !matches!(self.kind, ModelErrorKind::NotSetUp | ModelErrorKind::Rejected | ModelErrorKind::Cancelled)
    }

    /// How long the provider asked us to wait, if it did.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    pub(super) fn new(kind: ModelErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None }
    }

    pub(super) fn cancelled() -> Self {
        Self::new(ModelErrorKind::Cancelled, "The question to the model was cancelled")
    }

    /// Appends the other side's own words, shortened and without the control characters that steer a terminal.
    pub(super) fn quoting(mut self, words: &str) -> Self {
        const MAX_CHARS: usize = 2100;
        let words = words.split(char::is_control).map(str::trim).filter(|part| !part.is_empty());
        let words = words.collect::<Vec<_>>().join(" ");
        if !words.is_empty() {
            self.message.push_str(": ");
            self.message.extend(words.chars().take(MAX_CHARS));
        }
        self
    }

    pub(super) fn hiding(mut self, secret: Option<&str>) -> Self {
        if let Some(secret) = secret.filter(|secret| secret.len() >= SHORTEST_SECRET) {
            self.message = self.message.replace(secret, "[key]");
        }
        self
    }

    pub(super) fn with_retry_after(self, retry_after: Option<Duration>) -> Self {
        Self { retry_after, ..self }
    }
}

impl From<ChildError> for ModelError {
    fn from(error: ChildError) -> Self {
        let is_passing = matches!(error, ChildError::System { .. });
        Self::new(if is_passing { ModelErrorKind::ProgramFailed } else { ModelErrorKind::NotSetUp }, error.to_string())
    }
}

impl From<Refusal> for ModelError {
    fn from(refusal: Refusal) -> Self {
        Self::new(ModelErrorKind::NotSetUp, refusal.to_string())
    }
}
