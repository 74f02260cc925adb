//! A set of named files, in a zip archive or a folder, with a limit on how much is unpacked.

use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use super::Cause;
use super::boundary::Boundary;

/// The most that a member which is read whole may unpack to.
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
    /// The limit for a document or a deck.
    const OFFICE_LIMIT: u64 = 64 << 20;
    /// The limit for an archive, unless it is large itself.
    const ARCHIVE_LIMIT: u64 = 1 << 30;
    /// No text packs so well. It keeps the time that an archive takes in proportion to its size.
    const MAX_PACKING: u64 = 100;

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
        Ok(Self::zip(io::Cursor::new(bytes))?.limited_to(Self::OFFICE_LIMIT))
    }

    pub(super) fn limited_to(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    pub(super) fn zip(mut source: impl ReadSeek + 'a) -> Result<Self, Cause> {
        let limit = Self::ARCHIVE_LIMIT.max(source.seek(io::SeekFrom::End(0))?.saturating_mul(Self::MAX_PACKING));
        let archive = ZipArchive::new(Box::new(source) as Box<dyn ReadSeek>).map_err(Cause::damaged)?;
        let names = archive.file_names().filter_map(|name| Some(name.ok()?.into_owned())).collect();
        Ok(Self::of(Members::Zip(archive), names).limited_to(limit))
    }

    /// A folder's files, down to this depth.
    pub(super) fn folder(folder: &Path, depth: usize, boundary: &Boundary) -> Self {
        let name_of = |entry: walkdir::DirEntry| {
            let parts: Option<Vec<_>> =
                entry.path().strip_prefix(folder).ok()?.iter().map(|part| part.to_str()).collect();
            entry.path().is_file().then_some(parts?.join("/"))
        };
        let names = walkdir::WalkDir::new(folder).max_depth(depth).into_iter().flatten().filter_map(name_of).collect();
        Self::of(Members::Folder(folder.into(), boundary.clone()), names)
    }

    fn of(members: Members<'a>, mut names: Vec<String>) -> Self {
        names.retain(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/"));
        names.sort();
        Self { members, names, limit: u64::MAX, unpacked: 0 }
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

    /// A member as a stream, and its size.
    pub(super) fn open(&mut self, name: &str, max_bytes: u64) -> Result<(impl Read, u64), Cause> {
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
        if stated_size > max_bytes {
            return Err(too_large(max_bytes));
        }
        self.unpacked = self.unpacked.saturating_add(stated_size);
        if self.unpacked > self.limit {
            return Err(too_large(self.limit));
        }
        Ok((Member { content: member, left: stated_size }, stated_size))
    }

    pub(super) fn read(&mut self, name: &str) -> Result<Vec<u8>, Cause> {
        let (mut member, size) = self.open(name, MAX_MEMBER_BYTES)?;
        let mut bytes = Vec::with_capacity(size as usize);
        member.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Holds a member to the size that it was admitted with.
struct Member<'a> {
    content: Box<dyn Read + 'a>,
    left: u64,
}

impl Read for Member<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let invalid = |fault: String| io::Error::new(io::ErrorKind::InvalidData, fault);
        let length = self.content.read(buffer).map_err(|error| invalid(error.to_string()))?;
        let left = self.left.checked_sub(length as u64);
        self.left = left.ok_or_else(|| invalid("it unpacks to more than its stated size".into()))?;
        Ok(length)
    }
}
