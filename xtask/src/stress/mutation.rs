//! Damages a good file at random.

use std::{
    fs,
    io::{Cursor, Write},
    path::Path,
};

use anyhow::Result;
use rand::{RngExt, rngs::StdRng};
use zip::{ZipWriter, write::SimpleFileOptions};

#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    "\n", "\r", "\n\n", "\t", " ", "\0", "é", "語", "\u{202E}", "😀", "\u{FEFF}", "\"", "'", "\\", ",", ";", ":", "=", "#", "-",
    "<", ">", "[", "]", "{", "}", "(", ")", "{{", "{%", "&a", "*a", "|", "..", "@", "null", "```", "---\n",
];

const NUMBERS: &[&str] =
    &["0", "-1", "13", "1e999", "0.5", "65536", "4294967296", "9223372036854775807", "99999999999999999999"];

/// A good file. A folder of parts stands for the ZIP archive that holds them, as a `.docx` is.
pub(super) struct Sample {
    pub(super) name: String,
    content: Content,
}

enum Content {
    Plain(Vec<u8>),
    Archive(Vec<(String, Vec<u8>)>),
}

impl Sample {
    pub(super) fn new(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), content: Content::Plain(bytes) }
    }

    pub(super) fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let read = |name: String| {
            let path = folder.join(&name);
            let content =
                if path.is_dir() { Content::Archive(parts(&path, "")?) } else { Content::Plain(fs::read(path)?) };
            Ok(Self { name, content })
        };
        names_in(folder)?.into_iter().map(read).collect()
    }

    pub(super) fn whole(&self) -> Result<Vec<u8>> {
        match &self.content {
            Content::Plain(bytes) => Ok(bytes.clone()),
            Content::Archive(parts) => pack(parts),
        }
    }

    /// An archive is mostly damaged inside, since its checksums stop damage from the outside at the door.
    pub(super) fn mutated(&self, random: &mut StdRng) -> Result<Vec<u8>> {
        match &self.content {
            Content::Archive(parts) if random.random_ratio(3, 4) => {
                let (mut parts, index) = (parts.clone(), random.random_range(0..parts.len()));
                parts[index].1 = mutate(parts[index].1.clone(), random);
                pack(&parts)
            }
            _ => Ok(mutate(self.whole()?, random)),
        }
    }
}

fn mutate(mut bytes: Vec<u8>, random: &mut StdRng) -> Vec<u8> {
    for _ in 0..random.random_range(1..4) {
        let start = random.random_range(0..=bytes.len());
        let stretch = start..bytes.len().min(start + random.random_range(1..40));
        let line_start = bytes[..start].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let line = line_start..end_of(&bytes, start, |byte| byte != b'\n').saturating_add(1).min(bytes.len());
        let (old, new) = match random.random_range(0..12) {
            0..3 => (start..start, SPLINTERS[random.random_range(0..SPLINTERS.len())].into()),
            3 => (start..start, SPLINTERS[random.random_range(0..SPLINTERS.len())].repeat(3000).into()),
            4 => (stretch, Vec::new()),
            5 => (start..start, bytes[stretch].repeat(random.random_range(1..100))),
            6 => (start..bytes.len().min(start + 1), vec![random.random()]),
            7 => (line, Vec::new()),
            8 => (line.clone(), bytes[line].repeat(2)),
            9 => (start..bytes.len(), Vec::new()),
            _ => {
                let digits = end_of(&bytes, start, |byte| !byte.is_ascii_digit());
                let number = NUMBERS[random.random_range(0..NUMBERS.len())];
                (digits..end_of(&bytes, digits, |byte| byte.is_ascii_digit()), number.into())
            }
        };
        bytes.splice(old, new);
    }
    bytes
}

fn end_of(bytes: &[u8], start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start + bytes[start..].iter().take_while(|byte| belongs(**byte)).count()
}

fn pack(parts: &[(String, Vec<u8>)]) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        archive.start_file(name, SimpleFileOptions::default().compression_level(Some(1)))?;
        archive.write_all(bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

fn parts(folder: &Path, prefix: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let mut all = Vec::new();
    for name in names_in(folder)? {
        let (path, name) = (folder.join(&name), format!("{prefix}{name}"));
        all.extend(if path.is_dir() { parts(&path, &format!("{name}/"))? } else { vec![(name, fs::read(path)?)] });
    }
    Ok(all)
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}
