//! Which project a process works in. A git repository is known by its first commit, which moving, cloning and adding
//! a remote all leave as it is.

mod repository;
mod store;

use std::path::{Path, PathBuf};

use mcp_core::{Error, Result, store::Store};

use self::repository::{Identity, Repository};

const LONGEST_NAME: usize = 100;

/// What memories and runs belong to. Projects in one store never see each other's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    id: String,
    root: Option<PathBuf>,
    identity: Option<Identity>,
}

impl Project {
    /// The git repository that `folder` is in, or else the project `default`.
    pub fn detect(folder: &Path) -> Self {
        let Some(repository) = Repository::around(folder) else { return Self::default() };
        let identity = repository.identity();
        Self { id: identity.id(), root: Some(repository.root), identity: Some(identity) }
    }

    /// The project called `name`. A detected project's [`id`](Self::id) is such a name.
    pub fn named(name: &str) -> Result<Self> {
        let name = name.trim();
        if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
            let message = format!("A project's name has 1 to {LONGEST_NAME} characters, and no control characters.");
            return Err(Error::invalid("project", message, "Give another name."));
        }
        Ok(Self { id: name.to_owned(), root: None, identity: None })
    }

    /// Gives the project the repository around `folder` as its [`root`](Self::root), and leaves its id.
    #[cfg(feature = "cli")]
    pub(crate) fn working_in(self, folder: &Path) -> Self {
        Self { root: Repository::around(folder).map(|repository| repository.root), ..self }
    }

    /// The name under which the store keeps its memories and runs.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The top folder of the worktree that it was found in.
    pub(crate) fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// Takes the id under which `store` already knows this repository, if it does. Two kinds of clone need that: a
    /// shallow one, which lacks the first commit, and one of a repository that got its id before it had any commit.
    pub(crate) async fn resolved_in(mut self, store: &Store) -> Result<Self> {
        let Some(identity) = self.identity.take() else { return Ok(self) };
        let own_id = self.id.clone();
        if let Some(known) = store::project_marked(store, &own_id).await? {
            self.id = known;
        }
        for mark in identity.all().filter(|mark| *mark != own_id) {
            store::mark(store, &mark, &self.id).await?;
        }
        Ok(self)
    }
}

impl Default for Project {
    fn default() -> Self {
        Self { id: "default".to_owned(), root: None, identity: None }
    }
}
