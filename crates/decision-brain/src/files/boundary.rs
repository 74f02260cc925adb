//! How far links may lead.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::Cause;

#[derive(Debug, Clone, Default)]
pub(super) enum Boundary {
    /// A person named the paths, and may read whatever they link to.
    #[default]
    Anywhere,
    /// Whoever can write to this folder must not get the server's other files read. The path has no links in it.
    Within(PathBuf),
}

impl Boundary {
    /// The path to open for `path`, unless that lies outside.
    pub(super) fn admit(&self, path: &Path) -> Result<PathBuf, Cause> {
        let Self::Within(folder) = self else { return Ok(path.to_owned()) };
        let real = path.canonicalize()?;
        if real.starts_with(folder) { Ok(real) } else { Err(Cause::LinksOutside) }
    }

    /// Checks anew, since a file may have become a link after it was listed.
    pub(super) fn open(&self, path: &Path) -> Result<File, Cause> {
        Ok(File::open(self.admit(path)?)?)
    }
}
