//! Small stores that each version wrote, which every later version must still read.

use std::{fs, path::PathBuf};

use anyhow::Result;
use mcp_core::{cli::output, testing::TestStore};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    peer::Calls,
    servers::{self, Built},
    template,
    workspace::root,
};

const TEXT: &str = "Zoë says שלום 👋 \0 in 東京";

/// What a reply says of the day on which it is made, or of how to go on. It is not kept.
const PASSING: [&str; 6] = ["age", "stale", "lacks", "hint", "next_cursor", "read_more"];

/// Text that is not stored but composed at each reading, by tool and path. A later version must still give it, in any
/// words. The same sentence inside something stored, such as a decision's brief, must stay as it was.
const COMPOSED: [(&str, &[&str]); 3] = [
    ("get_contradictions", &["contradictions", "reason"]),
    ("query_sources", &["sources", "passage", "text"]),
    ("search_messages", &["messages", "excerpt"]),
];

/// Tools that tell of the settings and the working folder, and not of the store.
const OF_NO_STORE: [&str; 2] = ["list_seats", "pipeline_list"];

/// The files that one version of one server wrote.
pub struct KeptStore {
    folder: PathBuf,
    server: &'static str,
}

/// What the version that wrote a store read from it.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    /// An owner's token, which opens nothing but this store.
    pub token: String,
    /// Calls, and their replies.
    pub readings: Vec<Reading>,
}

/// One call, and its reply.
#[derive(Serialize, Deserialize)]
pub struct Reading {
    /// The tool.
    pub tool: String,
    /// Its arguments.
    pub arguments: Value,
    /// What it returned.
    pub reply: Value,
}

pub(crate) async fn write_all() -> Result<()> {
    for server in servers::ALL {
        output::line(KeptStore::write(&server.debug()?).await?.sqlite().display());
    }
    Ok(())
}

impl Reading {
    /// Whether `reply` says all that the kept one did. It may say more, and may word its composed text otherwise.
    pub fn is_upheld_by(&self, reply: &Value) -> bool {
        let [reply, kept] = [reply, &self.reply].map(|reply| {
            let mut reply = reply.clone();
            COMPOSED.iter().filter(|(tool, _)| *tool == self.tool).for_each(|(_, path)| blur(&mut reply, path));
            reply
        });
        template::matches(&reply, &kept)
    }
}

impl KeptStore {
    /// Those of every version.
    pub fn all_of(server: &Built) -> Result<Vec<Self>> {
        let versions = fs::read_dir(root().join("xtask/tests/stores"))?;
        versions.map(|version| Ok(Self { folder: version?.path(), server: server.name })).collect()
    }

    /// Writes this version's, in the place of any that it has.
    async fn write(server: &Built) -> Result<Self> {
        let folder = root().join("xtask/tests/stores").join(env!("CARGO_PKG_VERSION"));
        fs::create_dir_all(&folder)?;
        let (kept, store) = (Self { folder, server: server.name }, TestStore::sqlite());
        let story = server.tell_story(&store, TEXT).await?;
        let mut contents = Contents { token: store.token(server.binary(), "human", "owner"), readings: Vec::new() };
        let mut reader = server.over_stdio(&store).await?;
        for (tool, arguments) in server.all_readings(&story)?.into_iter().filter(|it| !OF_NO_STORE.contains(&it.0)) {
            let mut reply = reader.succeed(tool, &arguments).await?;
            template::remove(&mut reply, &|key, _| PASSING.contains(&key));
            contents.readings.push(Reading { tool: tool.into(), arguments, reply });
        }
        reader.close().await?;
        fs::write(kept.file("json"), serde_json::to_string_pretty(&contents)? + "\n")?;
        fs::write(kept.export(), server.run(&store, &["export"]).success().stdout)?;
        // The last connection to close folds the log into the file.
        store.sql("VACUUM").await;
        fs::write(kept.sqlite(), fs::read(store.location().to_argument())?)?;
        Ok(kept)
    }

    /// The SQLite file. Open a copy of it.
    pub fn sqlite(&self) -> PathBuf {
        self.file("sqlite")
    }

    /// What `export` made of it.
    pub fn export(&self) -> PathBuf {
        self.file("jsonl")
    }

    /// What it holds.
    pub fn contents(&self) -> Result<Contents> {
        Ok(serde_json::from_slice(&fs::read(self.file("json"))?)?)
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(self.server).with_extension(extension)
    }
}

/// Makes any text at `path` the same text, in every element of the lists on the way.
fn blur(value: &mut Value, path: &[&str]) {
    match (value, path) {
        (Value::Array(elements), _) => elements.iter_mut().for_each(|element| blur(element, path)),
        (Value::Object(entries), [key, rest @ ..]) if entries.contains_key(*key) => blur(&mut entries[*key], rest),
        (Value::String(text), []) if !text.is_empty() => *text = "…".into(),
        _ => {}
    }
}
