//! How each agent program is started safely, and how its reply is read. It does not know what the agent is asked for.
//!
//! A prompt carries others' text, so no program may take a word in it for a file to load or a command to run. A
//! *confined* agent, which is one that only reads, only answers or has a list of tools, also gets nothing that its
//! user's or its folder's settings would add: no MCP servers, hooks or permission mode. A limit that the program cannot
//! enforce gives a [`Refusal`].

mod claude;
mod codex;
mod command;
mod gemini;
mod launch;
mod transcript;
mod usage_limit;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use launch::Launch;
pub use transcript::{Ending, Reply, Transcript};

use command::Command;

/// The agent programs that are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
}

/// What an agent is there to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Task {
    /// Whatever its tools allow.
    #[default]
    Work,
    /// Read its folder, and change nothing.
    Read,
    /// Answer from the prompt. It reads its folder only if its own command asks for that.
    Answer,
}

/// One run of an agent program.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// The program and its arguments, as the user wrote them.
    pub command: &'a [String],
    /// What the user says that the program is. Otherwise its name tells.
    pub declared: Option<Kind>,
    /// What it is there to do.
    pub task: Task,
    /// The only tools that it gets.
    pub tools: Option<&'a [String]>,
    /// The model to ask for.
    pub model: Option<&'a str>,
    /// Claude Code's permission mode, Codex's sandbox, or Gemini CLI's approval mode.
    pub permission_mode: Option<&'a str>,
    /// The most turns that it may take.
    pub max_turns: Option<u32>,
    /// What it may spend, for a program that can count that.
    pub budget_usd: Option<f64>,
    /// What the answer must fit, for a program that [takes it](Request::takes_schema).
    pub output_schema: Option<&'a Value>,
    /// A server of ours, whose tools it gets besides.
    pub server: Option<Server<'a>>,
    /// The variables that the caller sets for the program.
    pub env: &'a [(String, String)],
}

/// An MCP server that an agent starts for itself.
#[derive(Clone, Copy)]
pub struct Server<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its binary, which is run with `serve`.
    pub program: &'a Path,
    /// The variables that it needs. They are among [`Request::env`] too.
    pub env: &'a [(String, String)],
    /// The tools that the agent may call.
    pub tools: &'a [&'a str],
    /// A file that says the same in the `mcpServers` form.
    pub config_file: &'a Path,
}

/// Why a program is not started as it was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} {advice}")]
pub struct Refusal {
    /// The option at fault, as a file names it.
    pub key: &'static str,
    /// What cannot be done.
    pub message: String,
    /// What to change.
    pub advice: String,
}

impl Kind {
    /// In the order in which `magi-board init` chooses them.
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    /// The name that it is installed under.
    pub fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// Its name, for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }
}

impl Request<'_> {
    /// Which program this is. Any other gets its prompt on stdin and no further arguments, and cannot be confined.
    pub fn kind(&self) -> Option<Kind> {
        self.declared.or_else(|| command::recognise(self.command))
    }

    /// Whether the program is handed `output_schema`. If not, the prompt has to ask for it.
    pub fn takes_schema(&self) -> bool {
        self.kind() == Some(Kind::Claude) && self.output_schema.is_some_and(claude::takes_schema)
    }

    /// Finds what would be refused, without looking at any file.
    pub fn check(&self) -> Result<(), Refusal> {
        self.checked_command().map(drop)
    }

    /// Prepares to put `prompt` to the program, which is to work in `folder`.
    pub fn launch(&self, prompt: &str, folder: &Path) -> Result<Launch, Refusal> {
        let Some(command) = self.checked_command()? else { return Ok(Launch::new(self.command, prompt.to_owned())) };
        let prompt = [&command.prompt, prompt].join(if command.prompt.is_empty() { "" } else { "\n\n" });
        match command.kind {
            Kind::Claude => claude::launch(self, &command, &prompt),
            Kind::Codex => codex::launch(self, &command, prompt),
            Kind::Gemini => gemini::launch(self, &command, &prompt, folder),
        }
    }

    fn checked_command(&self) -> Result<Option<Command>, Refusal> {
        let kind = self.kind();
        let unsupported = [
            ("allowed_tools", self.tools.is_some_and(|tools| kind.is_none() || !tools.is_empty())),
            ("max_turns", self.max_turns.is_some()),
            ("model", self.model.is_some() && kind.is_none()),
            ("permission_mode", self.permission_mode.is_some() && kind.is_none()),
        ];
        if let Some((key, _)) = unsupported.into_iter().find(|(_, is_set)| *is_set && kind != Some(Kind::Claude)) {
            let program = kind.map_or("This program", Kind::title);
            let advice = match (key, kind) {
                ("allowed_tools", Some(_)) => "Remove it, or write `allowed_tools: []` for no tools at all.",
                (_, Some(_)) => "Remove it; `timeout` limits any agent.",
                (_, None) => {
                    "Remove it, and say the same in the agent's own `command`, or give the agent an `adapter`."
                }
            };
            return Err(Refusal::new(key, format!("{program} cannot be held to `{key}`."), advice));
        }
        let Some(kind) = kind else {
            return if self.is_confined() { command::refuse_hidden(self.command).map(|()| None) } else { Ok(None) };
        };
        let command = Command::read(self.command, kind);
        if self.is_confined() {
            command.refuse_unknown()?;
        }
        match kind {
            Kind::Claude => claude::check(self, &command),
            Kind::Codex => codex::check(self, &command),
            Kind::Gemini => gemini::check(self, &command),
        }?;
        Ok(Some(command))
    }

    fn is_confined(&self) -> bool {
        self.task != Task::Work || self.tools.is_some()
    }

    /// An empty list of tools leaves out the server's too.
    fn usable_server(&self) -> Option<Server<'_>> {
        self.server.filter(|_| !self.tools.is_some_and(<[String]>::is_empty))
    }

    /// Where the program will look for its user's settings: at `variable`, or else at `usual` in the home folder.
    fn settings_folder(&self, variable: &str, usual: &str) -> Option<PathBuf> {
        let given = |name: &str| self.env.iter().rfind(|(set, _)| set == name).map(|(_, value)| PathBuf::from(value));
        let named = given(variable).or_else(|| std::env::var_os(variable).map(PathBuf::from));
        named
            .filter(|path| path != Path::new(""))
            .or_else(|| Some(given("HOME").or_else(std::env::home_dir)?.join(usual)))
    }
}

impl Refusal {
    fn new(key: &'static str, message: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { key, message: message.into(), advice: advice.into() }
    }

    /// For a permission mode that would undo the confinement.
    fn of_mode(mode: &str, safe: &str) -> Self {
        let message = format!("The mode `{mode}` would let the agent do more than it is allowed here.");
        Self::new("permission_mode", message, format!("Leave the mode out, or make it `{safe}`."))
    }
}
