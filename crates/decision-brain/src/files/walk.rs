//! Finds the files under the paths that a person names.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Cause;
use super::boundary::Boundary;
use super::bundle::Bundle;
use super::format::Format;
use super::formats::{slack, x_archive};
use super::parts::Parts;

/// What lies under some paths.
#[derive(Debug, Default)]
pub(crate) struct FoundFiles {
    /// In the order of their names.
    pub found: Vec<Found>,
    /// Files in folders that are no documents, such as pictures.
    pub skipped: Vec<PathBuf>,
    boundary: Boundary,
}

/// A file to read, or a folder that is one Slack export.
#[derive(Debug, Clone)]
pub(crate) struct Found {
    /// Absolute, so that a file has one name from whichever folder it is ingested.
    pub path: PathBuf,
    kind: Kind,
    boundary: Boundary,
}

#[derive(Debug, Clone)]
enum Kind {
    File(Format),
    SlackExport,
    Unreadable(Cause),
}

pub(crate) fn list(paths: &[PathBuf]) -> FoundFiles {
    let mut listing = FoundFiles::default();
    for path in paths {
        match resolve(path) {
            Ok(path) if path.is_dir() => listing.add_folder(&path),
            Ok(path) if !path.is_file() => listing.refuse(path, Cause::Inaccessible("it is no ordinary file".into())),
            Ok(path) => match Format::of(&path.to_string_lossy()) {
                Some(format) => listing.add(path, Kind::File(format)),
                None => listing.refuse(path, Cause::UnknownFormat),
            },
            Err(error) => listing.refuse(path.clone(), error.into()),
        }
    }
    let mut seen = std::collections::HashSet::new();
    listing.found.retain(|found| seen.insert(found.path.clone()));
    listing
}

/// What lies in a folder that others may write to. A link that leads out of it is listed as unreadable.
pub(crate) fn list_within(folder: &Path) -> Vec<Found> {
    let Some(folder) = folder.canonicalize().ok().filter(|folder| folder.is_dir()) else { return Vec::new() };
    let mut listing = FoundFiles { boundary: Boundary::Within(folder.clone()), ..FoundFiles::default() };
    listing.add_folder(&folder);
    listing.found
}

/// Hidden files, Office's lock files and what tools leave behind.
pub(super) fn is_clutter(name: &str) -> bool {
    name.starts_with('.') || name.starts_with("~$") || matches!(name, "node_modules" | "__MACOSX")
}

/// A file keeps its own name even if it is a link, as it does when its folder is walked.
fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    match (absolute.metadata()?.is_dir(), absolute.parent(), absolute.file_name()) {
        (false, Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => absolute.canonicalize(),
    }
}

/// Whether a file is read with one of these Slack exports, or only explains an X archive.
fn belongs_to_export(file: &Path, slack_exports: &[PathBuf]) -> bool {
    let owns = |root: &PathBuf| file.strip_prefix(root).is_ok_and(|name| slack::owns(&name.to_string_lossy()));
    let file_name = file.file_name().unwrap_or_default().to_string_lossy();
    slack_exports.iter().any(owns) || x_archive::is_guide(&file_name, |other| file.with_file_name(other).is_file())
}

impl FoundFiles {
    fn add_folder(&mut self, folder: &Path) {
        let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        let mut walk =
            walk.filter_entry(|entry| entry.depth() == 0 || !is_clutter(&entry.file_name().to_string_lossy()));
        let mut slack_exports = Vec::new();
        while let Some(entry) = walk.next() {
            match entry {
                Ok(entry) if entry.path_is_symlink() && self.boundary.admit(entry.path()).is_err() => {
                    if entry.file_type().is_dir() {
                        walk.skip_current_dir();
                    }
                    self.refuse(entry.into_path(), Cause::LinksOutside);
                }
                Ok(entry) if entry.file_type().is_dir() => {
                    let is_in = |outer: &PathBuf| entry.path().parent() == Some(&outer.join("teams"));
                    if slack_exports.iter().any(is_in) {
                        slack_exports.push(entry.into_path());
                    } else if slack::is_export(|name| entry.path().join(name).is_file()) {
                        slack_exports.push(entry.path().to_owned());
                        self.add(entry.into_path(), Kind::SlackExport);
                    }
                }
                Ok(entry) if belongs_to_export(entry.path(), &slack_exports) => {}
                Ok(entry) => {
                    match Format::of(&entry.path().to_string_lossy()).filter(|_| entry.file_type().is_file()) {
                        Some(format) => self.add(entry.into_path(), Kind::File(format)),
                        None => self.skipped.push(entry.into_path()),
                    }
                }
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    let is_clutter = is_clutter(&path.file_name().unwrap_or_default().to_string_lossy());
                    // Without an I/O error it is a link to a folder that is being walked already.
                    if let Some(error) = error.into_io_error().filter(|_| !is_clutter) {
                        self.refuse(path, error.into());
                    }
                }
            }
        }
    }

    fn refuse(&mut self, path: PathBuf, cause: Cause) {
        self.add(path, Kind::Unreadable(cause));
    }

    fn add(&mut self, path: PathBuf, kind: Kind) {
        self.found.push(Found { path, kind, boundary: self.boundary.clone() });
    }
}

impl Found {
    /// The path as it stands in a `source_ref`.
    pub(crate) fn name(&self) -> String {
        let name = self.path.to_string_lossy();
        // Windows marks resolved paths so.
        name.strip_prefix(r"\\?\").unwrap_or(&name).to_owned()
    }

    /// How deep its files lie. An export is a folder, and an organisation's has a folder for each workspace.
    pub(crate) fn depth(&self) -> usize {
        match self.kind {
            Kind::SlackExport if self.path.join("teams").is_dir() => 4,
            Kind::SlackExport => 2,
            _ => 0,
        }
    }

    pub(super) fn read(&self, name: &str, parts: &mut Parts) -> Result<(), Cause> {
        match &self.kind {
            Kind::File(Format::Posts) => {
                let (folder, list) = (self.path.parent().unwrap_or(&self.path), self.path.file_name());
                let list = list.unwrap_or_default().to_string_lossy();
                x_archive::read_in(&mut Bundle::folder(folder, 1, &self.boundary), &list, parts)
            }
            Kind::File(format) => {
                let file = self.boundary.open(&self.path)?;
                let size = file.metadata()?.len();
                format.read(name, file, size, parts)
            }
            Kind::SlackExport => {
                slack::read_exports(&mut Bundle::folder(&self.path, self.depth(), &self.boundary), parts)
            }
            Kind::Unreadable(cause) => Err(cause.clone()),
        }
    }
}
