//! Reads a unified diff, or the combined diff of a merge, into the lines that each file gains and loses.

use mcp_core::wording::counted;
use regex::{Regex, regex};

#[derive(Debug, Default)]
pub(super) struct Diff<'a> {
    pub(super) files: Vec<File<'a>>,
}

#[derive(Debug, Default)]
pub(super) struct File<'a> {
    pub(super) path: &'a str,
    pub(super) is_binary: bool,
    /// Each with its line number in the new file.
    pub(super) added: Vec<(u64, &'a str)>,
    pub(super) removed: Vec<&'a str>,
}

fn hunk_header() -> &'static Regex {
    regex!(r"^@(@+) -\d+(?:,(\d+))?(?: -[\d,]+)* \+(\d+)(?:,(\d+))? @@")
}

impl<'a> Diff<'a> {
    /// Whatever is not part of a diff, such as a commit message, is passed over.
    pub(super) fn parse(text: &'a str) -> Self {
        let mut diff = Self::default();
        let mut old_path = "";
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if let Some(name) = line.strip_prefix("--- ") {
                old_path = path_of(name);
            } else if let Some(name) = line.strip_prefix("+++ ") {
                let path = Some(path_of(name)).filter(|path| *path != "/dev/null").unwrap_or(old_path);
                diff.files.push(File { path, ..File::default() });
            } else if let Some(names) = line.strip_prefix("diff --git ") {
                old_path = path_of(names.rsplit_once(" b/").map_or(names, |(_, name)| name));
            } else if let Some(path) = binary_path(line).or((line == "GIT binary patch").then_some(old_path)) {
                diff.files.push(File { path, is_binary: true, ..File::default() });
            } else if let (Some(header), Some(file)) = (hunk_header().captures(line), diff.files.last_mut()) {
                let number = |group| header.get(group).and_then(|digits| digits.as_str().parse::<u32>().ok());
                let [old_length, start, new_length] = [2, 3, 4].map(|group| u64::from(number(group).unwrap_or(1)));
                file.read_hunk(&mut lines, header[1].len(), old_length, start..start + new_length);
            }
        }
        diff
    }

    /// A file that is said to change, but in no line that can be read, as in a diff by words.
    pub(super) fn unreadable_file(&self) -> Option<&str> {
        let is_unread = |file: &&File<'_>| !file.is_binary && file.added.is_empty() && file.removed.is_empty();
        self.files.iter().find(is_unread).map(|file| file.path)
    }

    /// For example "2 files (+14 -3)".
    pub(super) fn summary(&self) -> String {
        let added: usize = self.files.iter().map(|file| file.added.len()).sum();
        let removed: usize = self.files.iter().map(|file| file.removed.len()).sum();
        format!("{} (+{added} -{removed})", counted(self.files.len(), "file"))
    }
}

impl<'a> File<'a> {
    /// Goes by the header's counts, since a removed line that starts with `-- ` looks like a file's header. Each line
    /// begins with one sign for each of its `parents`.
    fn read_hunk(
        &mut self,
        lines: &mut std::str::Lines<'a>,
        parents: usize,
        mut old_left: u64,
        mut new: std::ops::Range<u64>,
    ) {
        while old_left > 0 || !new.is_empty() {
            // A hunk that was edited by hand can be shorter than its header says.
            let is_content = |line: &&str| !line.starts_with("diff ") && !line.starts_with("@@");
            let Some(line) = lines.clone().next().filter(is_content) else { return };
            lines.next();
            // Editors and mail programs strip the space from a line of context, which must not hide what follows.
            let (signs, text) = line.split_at_checked(parents).unwrap_or_default();
            let is_in_first_parent = if signs.starts_with('\\') {
                false
            } else if signs.contains('-') {
                self.removed.push(text);
                signs.starts_with('-')
            } else {
                self.added.extend(new.next().filter(|_| signs.contains('+')).map(|number| (number, text)));
                !signs.starts_with('+')
            };
            old_left = old_left.saturating_sub(is_in_first_parent.into());
        }
    }
}

fn binary_path(line: &str) -> Option<&str> {
    let (_, name) = line.strip_prefix("Binary files ")?.strip_suffix(" differ")?.rsplit_once(" and ")?;
    Some(path_of(name)).filter(|path| *path != "/dev/null")
}

fn path_of(name: &str) -> &str {
    let name = name.split('\t').next().unwrap_or(name).trim().trim_matches('"');
    name.strip_prefix("a/").or_else(|| name.strip_prefix("b/")).unwrap_or(name)
}
