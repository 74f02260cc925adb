//! Asks a language model for JSON that fits a schema, through the Anthropic API, an OpenAI-compatible API or a program.
//! It holds no prompt of any server's.
//!
//! A reply that is cut off, refused, empty or of the wrong shape is an error, never an empty answer.
//!
//! Claude Code, Codex and Gemini CLI are known by name, and are started without a shell, writing tools, hooks or the
//! user's MCP servers.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use mcp_core::model::{Model, ModelSettings, Question};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Verdict {
//!     approved: bool,
//! }
//!
//! let settings: ModelSettings = toml::from_str("type = 'command'\ncommand = ['my-agent']")?;
//! let question = Question::new("Is this change safe?", schemars::schema_for!(Verdict));
//! let verdict: Verdict = Model::new(settings).ask(&question).await?;
//! # Ok(()) }
//! ```

mod answer;
mod anthropic;
mod api;
mod error;
mod openai;
mod program;
mod question;
mod settings;
mod strict_schema;

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;

pub use error::{ModelError, ModelErrorKind};
pub use question::Question;
pub use settings::{ApiSettings, CommandSettings, ModelSettings, Provider, Route};

/// A model to put questions to. Clones share their connections.
#[derive(Debug, Clone)]
pub struct Model {
    settings: ModelSettings,
    http: Arc<OnceLock<reqwest::Client>>,
}

impl Model {
    /// Nothing is started or contacted until the first question.
    pub fn new(settings: ModelSettings) -> Self {
        Self { settings, http: Arc::default() }
    }

    /// The model's or the program's name, for people.
    pub fn name(&self) -> String {
        match &self.settings.route {
            Route::Api(api) => api.model.clone(),
            Route::Command(command) => command.command.first().cloned().unwrap_or_default(),
        }
    }

    /// Checks what can be known without asking: that the program is installed, or that the key is set.
    pub fn check(&self) -> Result<(), ModelError> {
        match &self.settings.route {
            Route::Api(api) => api::key_for(api).map(drop),
            Route::Command(command) => program::check(command),
        }
    }

    /// Asks, and reads the answer as a `T`. A field that the model set to null is read as absent.
    ///
    /// An API's temporary failures are retried within the time limit. A program is run once.
    pub async fn ask<T: DeserializeOwned>(&self, question: &Question) -> Result<T, ModelError> {
        answer::read(&self.words(question).await?, question)
    }

    /// Boxed, so that it is compiled here and not in each crate that asks.
    fn words<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<String, ModelError>> {
        match &self.settings.route {
            Route::Command(command) => Box::pin(program::ask(command, self.settings.timeout, question)),
            Route::Api(api) => Box::pin(async move {
                let exchange = api::ask(api, &self.http, self.settings.timeout, question);
                question.cancellation.run_until_cancelled(exchange).await.ok_or_else(ModelError::cancelled)?
            }),
        }
    }
}
