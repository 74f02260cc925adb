//! The submodules of a run's worktree. Each is a clone of the project's own copy, which is also given every commit
//! that the run makes in it: so the run's branch can be merged, and the worktree can go.
//!
//! They are not worktrees of the project's copies, because a stage's `git submodule update` would then point those at
//! the run's folder.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::workspace::git::Git;

/// The worktree's top folder, or a submodule at any depth.
#[derive(Clone, Debug)]
pub(super) struct WorktreeRepository {
    pub(super) git: Git,
    /// From the top.
    pub(super) path: PathBuf,
    /// The same folder in the project's checkout.
    original: PathBuf,
    /// The git folder of the project's copy, if it has one.
    pub(super) source: Option<PathBuf>,
}

/// A commit of another repository, as the index has it.
pub(super) struct Link {
    pub(super) path: String,
    commit: String,
}

struct Submodule {
    name: String,
    link: Link,
    repository: WorktreeRepository,
}

impl WorktreeRepository {
    pub(super) fn top(folder: &Path, original: &Path, source: &Path) -> Self {
        Self { git: Git::at(folder), path: PathBuf::new(), original: original.into(), source: Some(source.into()) }
    }

    /// Gives a warning for each that the project lacks too, and that cannot be fetched.
    pub(super) async fn check_out_missing_submodules(&self) -> Result<Vec<String>, String> {
        let mut warnings = Vec::new();
        for submodule in self.submodules().await? {
            let inner = &submodule.repository;
            if is_empty(inner.git.folder())
                && let Err(why) = self.clone_submodule(&submodule).await
            {
                // A clone that is left at another commit than the recorded one would be committed as a change, so empty
                // it.
                let _ = fs::remove_dir_all(inner.git.folder()).and_then(|()| fs::create_dir(inner.git.folder()));
                let message = format!("The submodule {} could not be checked out. {why}", inner.path.display());
                if inner.source.is_some() {
                    return Err(message);
                }
                warnings.push(message);
            }
            if inner.is_checked_out() {
                inner.clear_stale_locks().await?;
                warnings.extend(Box::pin(inner.check_out_missing_submodules()).await?);
            }
        }
        Ok(warnings)
    }

    /// Brings each to the commit that the index has for it. Call it with all their changes committed.
    pub(super) async fn move_submodules(&self) -> Result<(), String> {
        self.check_out_missing_submodules().await?;
        for Submodule { link, repository, .. } in self.submodules().await? {
            if repository.is_checked_out() && repository.git.head().await? != link.commit {
                repository.git.run(["checkout", "--quiet", "--force", "--detach", &link.commit]).await?;
                Box::pin(repository.move_submodules()).await?;
            }
        }
        Ok(())
    }

    /// Commits in each, innermost first, and stages its new commit. The project's copy gets that as `branch`.
    pub(super) async fn commit_submodules(&self, message: &str, branch: &str) -> Result<(), String> {
        for Submodule { link, repository, .. } in self.submodules().await? {
            if !repository.is_checked_out() {
                continue;
            }
            Box::pin(repository.commit_submodules(message, branch)).await?;
            repository.git.clone().able_to_commit().await.commit_all(message).await?;
            if repository.git.head().await? == link.commit {
                continue;
            }
            if let Some(source) = &repository.source {
                let (from, to) = (repository.git.folder().as_os_str(), format!("+HEAD:refs/heads/{branch}"));
                fetch(&Git::at(source), from, &to).await?;
            }
            self.git.run(["update-index", "--", &link.path]).await?;
        }
        Ok(())
    }

    /// All the submodules below it that are checked out, outermost first.
    pub(super) async fn nested(&self) -> Result<Vec<WorktreeRepository>, String> {
        let mut all = Vec::new();
        for Submodule { repository, .. } in self.submodules().await? {
            if repository.is_checked_out() {
                let below = Box::pin(repository.nested()).await?;
                all.extend([repository].into_iter().chain(below));
            }
        }
        Ok(all)
    }

    /// Those of submodules, and of repositories that a stage has made or cloned.
    pub(super) async fn links(&self) -> Result<Vec<Link>, String> {
        let link = |entry: &str| {
            let (fields, path) = entry.strip_prefix("160000 ")?.split_once('\t')?;
            Some(Link { path: path.to_owned(), commit: fields.split(' ').next()?.to_owned() })
        };
        Ok(self.git.run(["ls-files", "--stage", "-z"]).await?.split('\0').filter_map(link).collect())
    }

    /// We own the run, so a lock in its worktree was left by a git that died with the last owner.
    pub(super) async fn clear_stale_locks(&self) -> Result<(), String> {
        let git_folder = PathBuf::from(self.git.run(["rev-parse", "--absolute-git-dir"]).await?);
        let entries = fs::read_dir(git_folder).into_iter().flatten().flatten().map(|entry| entry.path());
        entries
            .filter(|path| path.extension().is_some_and(|it| it == "lock"))
            .for_each(|lock| drop(fs::remove_file(lock)));
        Ok(())
    }

    fn is_checked_out(&self) -> bool {
        self.git.folder().join(".git").exists()
    }

    async fn submodules(&self) -> Result<Vec<Submodule>, String> {
        if !self.git.folder().join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        // It fails when there are none.
        let paths = ["config", "--file", ".gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$"];
        let paths = self.git.run(paths).await.unwrap_or_default();
        let name_of = |path: &str| {
            let (key, _) = paths.split('\0').filter_map(|entry| entry.split_once('\n')).find(|(_, at)| *at == path)?;
            Some(key.strip_prefix("submodule.")?.strip_suffix(".path")?.to_owned())
        };
        let mut submodules = Vec::new();
        for link in self.links().await? {
            let Some(name) = name_of(&link.path) else { continue };
            let original = self.original.join(&link.path);
            let source = match original.join(".git").exists() {
                true => Git::at(&original).common_folder().await.ok(),
                false => self.source.as_ref().map(|source| source.join("modules").join(&name)),
            };
            let repository = Self {
                git: Git::at(&self.git.folder().join(&link.path)),
                path: self.path.join(&link.path),
                original,
                source: source.filter(|source| source.join("HEAD").is_file()),
            };
            submodules.push(Submodule { name, link, repository });
        }
        Ok(submodules)
    }

    async fn clone_submodule(&self, Submodule { name, link, repository }: &Submodule) -> Result<(), String> {
        // `--init` would write to the configuration that the worktree shares with the project's checkout.
        let git = self.git.clone().with(format!("submodule.{name}.active=true"));
        let path = format!(":(literal){}", link.path);
        let update = ["submodule", "update", "--quiet", "--no-recommend-shallow", "--", &path];
        let Some(source) = &repository.source else { return git.run(update).await.map(drop) };
        let from_source = git.clone().with(format!("submodule.{name}.url={}", source.display()));
        let cloned = from_source.with("protocol.file.allow=always").run(update).await;
        if !repository.is_checked_out() {
            return cloned.map(drop);
        }
        // A stage that fetches or pushes must reach what the project's copy would.
        if let Ok(url) = Git::at(source).run(["config", "remote.origin.url"]).await {
            repository.git.run(["config", "remote.origin.url", &url]).await?;
            fetch(&repository.git, source.as_os_str(), "+refs/remotes/origin/*:refs/remotes/origin/*").await?;
        }
        match cloned {
            Ok(_) => Ok(()),
            // The project's copy is behind the link.
            Err(_) => git.run(update).await.map(drop),
        }
    }
}

/// Whether the folder holds nothing, or is not there.
pub(super) fn is_empty(folder: &Path) -> bool {
    match fs::read_dir(folder) {
        Ok(mut entries) => entries.next().is_none(),
        Err(_) => !folder.exists(),
    }
}

/// Between two repositories on this machine.
async fn fetch(into: &Git, from: &OsStr, references: &str) -> Result<(), String> {
    let options = ["fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
    let arguments = options.map(OsStr::new).into_iter().chain([from, references.as_ref()]).collect::<Vec<_>>();
    into.clone().with("protocol.file.allow=always").run(arguments).await.map(drop)
}
