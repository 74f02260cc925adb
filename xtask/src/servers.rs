//! The table of the three servers: all that a check which treats them alike must know of each.

mod board;
mod brain;
mod memory;

use std::{
    fs,
    ops::Deref,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use mcp_core::{
    Role,
    testing::{self, HttpServer, TestStore},
};
use serde_json::Value;

use crate::{
    peer::{Calls, Stdio},
    template::Gaps,
    workspace,
};

/// The three servers.
pub const ALL: [&Server; 3] = [&brain::SERVER, &board::SERVER, &memory::SERVER];

/// A tool's name, and a [template](crate::template) of its arguments.
pub type Call = (&'static str, &'static str);

/// One row of the table.
pub struct Server {
    /// The name of its binary.
    pub name: &'static str,
    /// What its tables' names begin with.
    pub prefix: &'static str,
    /// A table that the first of its writes adds to.
    pub main_table: &'static str,
    /// Its roles.
    pub roles: &'static [Role],
    /// Its tools.
    pub tools: fn() -> Vec<Tool>,
    /// The flags with which `serve --http` offers all that it can.
    pub http_flags: &'static [&'static str],
    /// Files that its working folder needs, with their text.
    pub files: &'static [(&'static str, &'static str)],
    /// Calls that leave something of every kind in an empty store.
    pub story: &'static [Call],
    /// Calls that read the story back, beside those of the tools that need no argument.
    pub readings: &'static [Call],
    /// Writes that can be made any number of times. The first is the commonest.
    pub writes: &'static [Write],
    /// Commands that fail if the store is not whole.
    pub audits: &'static [&'static str],
    /// The files that it reads.
    pub parsers: &'static [Parser],
}

/// One tool.
pub struct Tool {
    /// Its name.
    pub name: &'static str,
    /// As `tools/list` gives it.
    pub definition: Value,
    /// The arguments of its documented example.
    pub example: Value,
}

/// A kind of write, and how to find it again. Arguments and patterns are [templates](crate::template).
pub struct Write {
    /// The call, less its idempotency key.
    pub call: Call,
    /// What the reply holds when the write was new.
    pub reply: &'static str,
    /// The call that lists such writes.
    pub list: Call,
    /// The field of a page that holds its rows.
    pub rows: &'static str,
    /// Where the id is in the reply, and in a row.
    pub id: (&'static str, &'static str),
    /// What its row holds when the write is whole.
    pub row: &'static str,
    /// A list that the same write adds to, and that must be as long.
    pub twin: Option<Call>,
    /// A search that finds this write alone.
    pub search: Option<Call>,
    /// A write that follows it and can be made only once, and what the row then holds.
    pub sequel: Option<(Call, &'static str)>,
}

/// A command that reads a file.
pub struct Parser {
    /// The folder under `xtask/samples/SERVER` that holds good files.
    pub samples: &'static str,
    /// The command. `FILE` is the file, `FILES` any number of them, and without either it is standard input.
    pub command: &'static [&'static str],
}

/// A server, and its binary.
#[derive(Clone)]
pub struct Built {
    server: &'static Server,
    binary: PathBuf,
}

impl Server {
    /// Builds it as the tests do.
    pub fn debug(&'static self) -> Result<Built> {
        Ok(self.at(workspace::debug_binary(self.name)?))
    }

    /// Builds it with optimisations.
    pub fn release(&'static self) -> Result<Built> {
        Ok(self.at(workspace::release_binary(self.name)?))
    }

    /// The server whose binary is `binary`.
    pub fn at(&'static self, binary: PathBuf) -> Built {
        Built { server: self, binary }
    }

    /// The calls that read back what the story, with these replies, has written.
    pub fn all_readings(&self, story: &Gaps) -> Result<Vec<(&'static str, Value)>> {
        let is_plain = |tool: &Tool| tool.only_reads() && tool.schema().get("required").is_none();
        let plain = (self.tools)().into_iter().filter(is_plain).map(|tool| (tool.name, "{}"));
        let calls = plain.chain(self.readings.iter().copied());
        calls.map(|(tool, arguments)| Ok((tool, story.fill(arguments)?))).collect()
    }
}

impl Tool {
    fn all_of<S: mcp_core::Server>() -> Vec<Self> {
        let describe = |tool: &mcp_core::Tool<S>| Self {
            name: tool.spec().name,
            definition: tool.definition().clone(),
            example: serde_json::from_str(tool.spec().example).unwrap_or_default(),
        };
        S::tools().iter().map(describe).collect()
    }

    /// Its input schema.
    pub fn schema(&self) -> &Value {
        &self.definition["inputSchema"]
    }

    /// Whether it changes nothing.
    pub fn only_reads(&self) -> bool {
        self.definition["annotations"]["readOnlyHint"] == true
    }
}

impl Write {
    /// The arguments of the write, with its idempotency key.
    pub fn arguments(&self, gaps: &Gaps) -> Result<Value> {
        let mut arguments = gaps.fill(self.call.1)?;
        arguments["idempotency_key"] = gaps.key.clone().into();
        Ok(arguments)
    }
}

impl Built {
    /// Where the binary is.
    pub fn binary(&self) -> &Path {
        &self.binary
    }

    /// Puts the files that the server needs into the store's folder, and settings that let a client with no form do a
    /// person's acts.
    pub fn furnish(&self, store: &TestStore) -> Result<()> {
        let settings = format!(".config/{}/config.toml", self.name);
        for (name, text) in self.files.iter().copied().chain([(settings.as_str(), "require_confirmation = false\n")]) {
            let path = store.folder().join(name);
            fs::create_dir_all(path.parent().unwrap_or(store.folder()))?;
            fs::write(path, text)?;
        }
        Ok(())
    }

    /// The binary on `store`, cut off from the user's settings, keys and network.
    pub fn command(&self, store: &TestStore) -> Command {
        store.command(&self.binary)
    }

    /// Runs a command to its end.
    pub fn run(&self, store: &TestStore, arguments: &[&str]) -> testing::Outcome {
        testing::run(self.command(store).args(arguments))
    }

    /// Starts `serve`, and greets it.
    pub async fn over_stdio(&self, store: &TestStore) -> Result<Stdio> {
        Stdio::start(self.command(store)).await
    }

    /// Starts `serve --http` on loopback.
    pub fn over_http(&self, store: &TestStore, flags: &[&str]) -> HttpServer {
        HttpServer::start(&mut self.command(store), &[self.http_flags, flags].concat())
    }

    /// Makes the story's calls on an empty store, with `text` in its gaps, and gives their replies.
    pub async fn tell_story(&self, store: &TestStore, text: &str) -> Result<Gaps> {
        self.furnish(store)?;
        let mut server = self.over_stdio(store).await?;
        let story = self.tell_story_to(&mut server, text).await?;
        server.close().await?;
        Ok(story)
    }

    /// The same through a server that is running in a [furnished](Self::furnish) folder.
    pub async fn tell_story_to(&self, server: &mut impl Calls, text: &str) -> Result<Gaps> {
        let mut story = Gaps { text: text.into(), ..Gaps::default() };
        for (tool, arguments) in self.story {
            let reply = server.succeed(tool, &story.fill(arguments)?).await?;
            story.replies.insert(tool, reply);
        }
        Ok(story)
    }
}

impl Deref for Built {
    type Target = Server;

    fn deref(&self) -> &Server {
        self.server
    }
}
