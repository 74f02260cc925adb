//! What a stage's keys ask of its agent program. Checking a file and running it both go by this.

use std::path::Path;

use mcp_core::agents::{Kind, Refusal, Request, Server, Task};

use super::{Adapter, Agent};

/// The name under which an agent sees this server.
pub(crate) const SERVER_NAME: &str = "dag-memory";
const MEMORY_TOOLS: [&str; 4] = ["memory_add", "memory_search", "memory_recall_stage", "memory_stats"];

impl Agent {
    /// What the stage's own keys ask for.
    pub(crate) fn request(&self) -> Request<'_> {
        let has_list = self.restricts_tools || !self.allowed_tools.is_empty();
        Request {
            command: &self.command,
            declared: match self.adapter {
                Adapter::Text => None,
                Adapter::Claude => Some(Kind::Claude),
                Adapter::Codex => Some(Kind::Codex),
            },
            task: if self.read_only { Task::Read } else { Task::Work },
            tools: has_list.then_some(self.allowed_tools.as_slice()),
            model: self.model.as_deref(),
            permission_mode: self.permission_mode.as_deref(),
            max_turns: self.max_turns,
            ..Request::default()
        }
    }

    /// Why the agent program would not be started with these keys, if it would not.
    pub(crate) fn refusal(&self) -> Option<Refusal> {
        let server = self.memory.then(|| memory_server(Path::new(""), &[], Path::new("")));
        Request { server, ..self.request() }.check().err()
    }

    /// Whether it is meant to read its folder and cannot. Codex reads files only through its shell.
    pub(crate) fn is_blind(&self) -> bool {
        self.read_only && !self.restricts_tools && self.request().kind() == Some(Kind::Codex)
    }

    /// Whether it can be told how much it may spend, and so needs a share of the run's budget.
    pub(crate) fn takes_budget(&self) -> bool {
        self.adapter == Adapter::Claude
    }

    /// `allowed_tools: []` takes these away too.
    pub(crate) fn gets_memory_tools(&self) -> bool {
        self.memory && !self.request().tools.is_some_and(<[String]>::is_empty)
    }
}

/// How an agent starts this server for itself. `config_file` holds the same as JSON, for programs that read it there.
pub(crate) fn memory_server<'a>(program: &'a Path, env: &'a [(String, String)], config_file: &'a Path) -> Server<'a> {
    Server { name: SERVER_NAME, program, env, tools: &MEMORY_TOOLS, config_file }
}
