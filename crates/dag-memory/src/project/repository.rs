//! Finds a git repository and what identifies it. That is kept in its `.git` folder, since finding the first commit of
//! a long history takes seconds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mcp_core::digest::sha256_hex;
use serde::{Deserialize, Serialize};

const IDENTITY_FILE: &str = "dag-memory-project.json";

pub(super) struct Repository {
    pub(super) root: PathBuf,
    /// The `.git` folder that all its worktrees share.
    common: PathBuf,
}

/// What a repository is known by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Identity {
    /// The id that it was first given.
    id: String,
    first_commit: Option<String>,
    /// A hash of its origin's address, which may hold a password.
    origin: Option<String>,
}

impl Identity {
    pub(super) fn id(&self) -> String {
        self.id.clone()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = String> {
        self.first_commit.iter().chain(&self.origin).cloned()
    }
}

impl Repository {
    pub(super) fn around(folder: &Path) -> Option<Self> {
        std::path::absolute(folder).ok()?.ancestors().find_map(Self::at)
    }

    pub(super) fn identity(&self) -> Identity {
        let file = self.common.join(IDENTITY_FILE);
        let kept: Option<Identity> = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let changed = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        let is_shallow = self.common.join("shallow").exists();
        let is_current = changed(&self.common.join("config")) < changed(&file);
        if let Some(kept) = kept.clone().filter(|kept| is_current && (kept.first_commit.is_some() || is_shallow)) {
            return kept;
        }
        let identity = self.find_identity(kept.unwrap_or_default(), is_shallow);
        // A repository that cannot be written to is looked at anew each time.
        let draft = file.with_extension(uuid::Uuid::new_v4().to_string());
        let _ = fs::write(&draft, serde_json::json!(identity).to_string()).and_then(|()| fs::rename(&draft, &file));
        identity
    }

    fn at(root: &Path) -> Option<Self> {
        let mut folder = root.join(".git");
        if let Ok(pointer) = fs::read_to_string(&folder) {
            folder = root.join(pointer.strip_prefix("gitdir:")?.trim());
        }
        let common =
            fs::read_to_string(folder.join("commondir")).map_or(folder.clone(), |path| folder.join(path.trim()));
        common.join("HEAD").is_file().then(|| Self { root: root.to_owned(), common })
    }

    fn find_identity(&self, kept: Identity, is_shallow: bool) -> Identity {
        let address = self.git(&["config", "--get", "remote.origin.url"]);
        let origin = address.as_deref().map(|address| id_from(&sha256_hex(normalised_address(address))));
        let first_commit = kept.first_commit.or_else(|| if is_shallow { None } else { self.first_commit() });
        let of_local_origin = || {
            let path = Path::new(address.as_deref()?.strip_prefix("file://").filter(|_| is_shallow)?);
            Self::at(path).filter(|source| !source.common.join("shallow").exists())?.first_commit()
        };
        let id = Some(kept.id).filter(|id| !id.is_empty()).or_else(|| first_commit.clone()).or_else(of_local_origin);
        let id = id.or_else(|| origin.clone().filter(|_| is_shallow)).unwrap_or_else(|| self.id_before_any_commit());
        Identity { id, first_commit, origin }
    }

    fn first_commit(&self) -> Option<String> {
        let tips = ["--branches", "--remotes=origin", "--ignore-missing", "HEAD", "--"];
        let roots = self.git(&[&["rev-list", "--max-parents=0", "--first-parent"], &tips[..]].concat())?;
        roots.lines().last().map(id_from)
    }

    /// Not random, so that processes that start at the same moment agree.
    fn id_before_any_commit(&self) -> String {
        let made = fs::metadata(&self.common).and_then(|folder| folder.created()).ok();
        id_from(&sha256_hex(format!("{:?} {made:?}", self.common.canonicalize().ok())))
    }

    fn git(&self, arguments: &[&str]) -> Option<String> {
        let mut git = Command::new("git");
        let output = git.arg("--git-dir").arg(&self.common).args(arguments).stdin(Stdio::null()).output().ok()?;
        let text = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        (output.status.success() && !text.is_empty()).then_some(text)
    }
}

fn id_from(hash: &str) -> String {
    format!("git-{hash:.16}")
}

/// The same text for the SSH and the HTTPS address of one repository.
fn normalised_address(address: &str) -> String {
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let address = address.rsplit_once('@').map_or(address, |(_, rest)| rest);
    address.trim_end_matches('/').trim_end_matches(".git").replace(':', "/").to_lowercase()
}
