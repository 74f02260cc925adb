//! A set of named files, in a zip archive or a folder, with a limit on how much is unpacked.

use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use super::Cause;
use super::boundary::Boundary;

/// The most that one member may unpack to.
const MAX_MEMBER_BYTES: u64 = 64 << 20;

pub(super) trait ReadSeek: Read + Seek {}
impl<T: Read + Seek> ReadSeek for T {}

pub(super) struct Bundle<'a> {
    members: Members<'a>,
    /// Paths inside the bundle, with `/` between their parts, in order.
    names: Vec<String>,
    limit: u64,
    unpacked: u64,
}

enum Members<'a> {
    Zip(ZipArchive<Box<dyn ReadSeek + 'a>>),
    Folder(PathBuf, Boundary),
}

impl<'a> Bundle<'a> {
    /// The limit for a Word or Excel file.
    const OFFICE_LIMIT: u64 = 64 << 20;
    /// The limit for an export or another archive.
    const EXPORT_LIMIT: u64 = 1 << 30;

    pub(super) fn office(bytes: &'a [u8]) -> Result<Self, Cause> {
        // Office wraps a file that has a password in its older container format.
        if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            let mark: Vec<_> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
            return Err(if bytes.windows(mark.len()).any(|it| it == mark) {
                Cause::Locked
            } else {
                Cause::UnknownFormat
            });
        }
        Ok(Self { limit: Self::OFFICE_LIMIT, ..Self::zip(io::Cursor::new(bytes))? })
    }

    pub(super) fn zip(source: impl ReadSeek + 'a) -> Result<Self, Cause> {
        let archive = ZipArchive::new(Box::new(source) as Box<dyn ReadSeek>).map_err(Cause::damaged)?;
        let names = archive.file_names().filter_map(|name| Some(name.ok()?.into_owned())).collect();
        Ok(Self::of(Members::Zip(archive), names))
    }

    /// A folder's files and those of its subfolders, which is as deep as an export goes.
    pub(super) fn folder(folder: &Path, boundary: &Boundary) -> Self {
        let name_of = |entry: walkdir::DirEntry| {
            let parts: Option<Vec<_>> =
                entry.path().strip_prefix(folder).ok()?.iter().map(|part| part.to_str()).collect();
            entry.path().is_file().then_some(parts?.join("/"))
        };
        let names = walkdir::WalkDir::new(folder).max_depth(2).into_iter().flatten().filter_map(name_of).collect();
        Self::of(Members::Folder(folder.into(), boundary.clone()), names)
    }

    fn of(members: Members<'a>, mut names: Vec<String>) -> Self {
        names.retain(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/"));
        names.sort();
        Self { members, names, limit: Self::EXPORT_LIMIT, unpacked: 0 }
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.binary_search_by(|other| other.as_str().cmp(name)).is_ok()
    }

    /// Whether so much has been unpacked that nothing more will be.
    pub(super) fn is_exhausted(&self) -> bool {
        self.unpacked > self.limit
    }

    pub(super) fn read(&mut self, name: &str) -> Result<Vec<u8>, Cause> {
        let (stated_size, member): (u64, Box<dyn Read + '_>) = match &mut self.members {
            Members::Zip(archive) => {
                let member = archive.by_name(name).map_err(|error| match error {
                    ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Cause::Locked,
                    error => Cause::damaged(format_args!("{name}: {error}")),
                })?;
                (member.size(), Box::new(member))
            }
            Members::Folder(folder, boundary) => {
                let file = boundary.open(&folder.join(name))?;
                (file.metadata()?.len(), Box::new(file))
            }
        };
        let too_large = |limit| Cause::TooLarge { what: "its unpacked size", limit };
        if stated_size > MAX_MEMBER_BYTES {
            return Err(too_large(MAX_MEMBER_BYTES));
        }
        self.unpacked += stated_size;
        if self.unpacked > self.limit {
            return Err(too_large(self.limit));
        }
        let mut bytes = Vec::new();
        member.take(stated_size + 1).read_to_end(&mut bytes).map_err(Cause::damaged)?;
        if bytes.len() as u64 > stated_size {
            return Err(Cause::damaged(format_args!("{name} unpacks to more than its stated size")));
        }
        Ok(bytes)
    }
}
