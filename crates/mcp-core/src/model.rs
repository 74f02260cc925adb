//! Asks a model for JSON that fits a schema, through the Anthropic API, an OpenAI-compatible API or a program.
//!
//! A reply that is cut off, refused, empty or of the wrong shape is an error, never an empty answer.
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
mod question;
mod settings;
mod strict_schema;

use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;

pub use error::{ModelError, ModelErrorKind};
pub use question::Question;
pub use settings::{ApiSettings, CommandSettings, ModelSettings, Provider, Route};

use crate::child::{ChildError, Ending, Program};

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
            Route::Command(command) => program_for(command).name(),
        }
    }

    /// Checks what can be known without asking: that the program is installed, or that the key is set.
    pub fn check(&self) -> Result<(), ModelError> {
        match &self.settings.route {
            Route::Api(api) => api::key_for(api).map(drop),
            Route::Command(command) => match program_for(command).locate() {
                Some(_) => Ok(()),
                None => Err(ChildError::NotFound { program: self.name() }.into()),
            },
        }
    }

    /// Asks, and reads the answer as a `T`. A field that the model set to null is read as absent.
    ///
    /// An API's passing failures are retried within the time limit. A program is run once.
    pub async fn ask<T: DeserializeOwned>(&self, question: &Question) -> Result<T, ModelError> {
        let reply = match &self.settings.route {
            Route::Command(command) => self.run_program(command, question).await?,
            Route::Api(api) => {
                let exchange = api::ask(api, &self.http, self.settings.timeout, question);
                question.cancellation.run_until_cancelled(exchange).await.ok_or_else(ModelError::cancelled)??
            }
        };
        answer::read(&reply, &question.schema)
    }

    async fn run_program(&self, command: &CommandSettings, question: &Question) -> Result<String, ModelError> {
        let mut program = program_for(command)
            .envs(question.env.iter().cloned())
            .stdin(question.as_one_text())
            .time_limit(self.settings.timeout)
            .cancel_on(question.cancellation.clone());
        if let (None, Some(folder)) = (&command.cwd, &question.folder) {
            program = program.current_dir(folder);
        }
        let output = program.run().await?;
        let kind = match output.ending {
            Ending::Exited(0) if !output.stdout.trim_ascii().is_empty() => {
                return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
            }
            Ending::Exited(0) => {
                let error = ModelError::new(ModelErrorKind::Empty, format!("`{}` printed no answer", self.name()));
                return Err(error.quoting(&output.last_words()));
            }
            Ending::Cancelled => return Err(ModelError::cancelled()),
            Ending::TimedOut(_) => ModelErrorKind::TimedOut,
            _ => ModelErrorKind::ProgramFailed,
        };
        Err(ModelError::new(kind, format!("`{}` {}", self.name(), output.ending)).quoting(&output.last_words()))
    }
}

fn program_for(command: &CommandSettings) -> Program {
    // Claude Code refuses to start while this says that it is inside another session.
    let program = Program::from_words(&command.command).env_remove("CLAUDECODE").envs(&command.env);
    match &command.cwd {
        Some(folder) => program.current_dir(folder),
        None => program,
    }
}
