//! Small stores that each version wrote, which every later version must still read.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use mcp_core::{cli::output, digest, testing::TestStore};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    peer::Calls,
    servers::{self, Built},
    template,
    workspace::root,
};

/// Lists the digest of each file in a version's folder, as `sha256sum` does. A folder that has it is never written again.
const DIGESTS: &str = "SHA256SUMS";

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

/// The folder that holds a folder for each version.
pub fn folder_of_versions() -> PathBuf {
    root().join("xtask/tests/stores")
}

/// Writes this version's stores into `versions`, and freezes them.
pub async fn write_all(versions: &Path) -> Result<()> {
    let folder = versions.join(env!("CARGO_PKG_VERSION"));
    ensure!(!folder.join(DIGESTS).exists(), "{} is frozen. Raise the version in Cargo.toml first.", folder.display());
    fs::create_dir_all(&folder)?;
    for server in servers::ALL {
        KeptStore { folder: folder.clone(), server: server.name }.write(&server.debug()?).await?;
    }
    fs::write(folder.join(DIGESTS), digests_of(&folder)?)?;
    output::line(folder.display());
    Ok(())
}

/// The digest and name of each store's file in `folder`, a line each.
pub fn digests_of(folder: &Path) -> Result<String> {
    let mut names: Vec<_> = fs::read_dir(folder)?.map(|file| Ok(file?.file_name())).collect::<Result<_>>()?;
    names.retain(|name| name != DIGESTS);
    names.sort();
    let line =
        |name: &OsString| Ok(format!("{}  {}\n", digest::sha256_hex(fs::read(folder.join(name))?), name.display()));
    names.iter().map(line).collect()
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
    /// Those of every version in `versions`.
    pub fn all_of(server: &Built, versions: &Path) -> Result<Vec<Self>> {
        let versions = fs::read_dir(versions)?;
        versions.map(|version| Ok(Self { folder: version?.path(), server: server.name })).collect()
    }

    async fn write(&self, server: &Built) -> Result<()> {
        let store = TestStore::sqlite();
        let story = server.tell_story(&store, TEXT).await?;
        let mut contents = Contents { token: store.token(server.binary(), "human", "owner"), readings: Vec::new() };
        let mut reader = server.over_stdio(&store).await?;
        for (tool, arguments) in server.all_readings(&story)?.into_iter().filter(|it| !OF_NO_STORE.contains(&it.0)) {
            let mut reply = reader.succeed(tool, &arguments).await?;
            template::remove(&mut reply, &|key, _| PASSING.contains(&key));
            contents.readings.push(Reading { tool: tool.into(), arguments, reply });
        }
        reader.close().await?;
        fs::write(self.file("json"), serde_json::to_string_pretty(&contents)? + "\n")?;
        fs::write(self.export(), server.run(&store, &["export"]).success().stdout)?;
        // The last connection to close folds the log into the file.
        store.sql("VACUUM").await;
        fs::write(self.sqlite(), fs::read(store.location().to_argument())?)?;
        let copy = TestStore::postgres().await.context("a dump needs PostgreSQL's server programs")?;
        server.run(&copy, &["import", &self.export().to_string_lossy()]).success();
        Ok(fs::write(self.dump(), copy.dump(&[]))?)
    }

    /// The SQLite file. Open a copy of it.
    pub fn sqlite(&self) -> PathBuf {
        self.file("sqlite")
    }

    /// What `export` made of it.
    pub fn export(&self) -> PathBuf {
        self.file("jsonl")
    }

    /// What `pg_dump` made of the same store on PostgreSQL.
    pub fn dump(&self) -> PathBuf {
        self.file("sql")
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
