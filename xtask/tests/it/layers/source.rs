//! Reads which paths each module of a crate names.

use std::{fs, path::Path};

/// One file, without its comments and tests.
pub(super) struct Module {
    /// Such as `rules::tally`; empty for `lib.rs`.
    pub(super) path: String,
    pub(super) code: String,
}

/// The modules below `folder`, whose own path is `path`.
pub(super) fn modules_in(folder: &Path, path: &str) -> Vec<Module> {
    let mut modules = Vec::new();
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let path = match file.file_stem().unwrap().to_str().unwrap() {
            "tests" | "cases" | "main" => continue,
            "lib" => String::new(),
            name => joined(path, name),
        };
        if file.is_dir() {
            modules.extend(modules_in(&file, &path));
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            modules.push(Module::new(&path, &fs::read_to_string(&file).unwrap()));
        }
    }
    modules
}

impl Module {
    pub(super) fn new(path: &str, text: &str) -> Self {
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        // `pub(in crate::run)` says who may import an item, and imports nothing itself.
        let code = code.replace("pub(in crate::", "pub(in ");
        Self { path: path.to_owned(), code }
    }

    /// Every path that begins with `first`, in a `use` or anywhere else. `a::{b, c::d}` gives `a::b` and `a::c::d`.
    pub(super) fn paths_from(&self, first: &str) -> Vec<String> {
        let starts_a_path = |at: &usize| !self.code[..*at].ends_with(|it: char| is_in_name(it) || it == ':');
        let starts = self.code.match_indices(&format!("{first}::")).map(|(at, _)| at).collect::<Vec<_>>();
        starts.into_iter().filter(starts_a_path).flat_map(|at| tree(&mut &self.code[at..])).collect()
    }

    /// The paths that it names in its own crate, from the crate's root.
    pub(super) fn imports(&self) -> Vec<String> {
        let absolute = self.paths_from("crate").into_iter().map(|path| path.replacen("crate::", "", 1));
        let relative = self.paths_from("super").into_iter().map(|path| {
            let (mut base, mut rest) = (self.path.as_str(), path.as_str());
            while let Some(below) = rest.strip_prefix("super::") {
                (base, rest) = (base.rsplit_once("::").map_or("", |(parent, _)| parent), below);
            }
            joined(base, rest)
        });
        absolute.chain(relative).collect()
    }

    /// For `lib.rs`: each name that it exports or imports at the crate's root, and the path that it stands for.
    pub(super) fn names(&self) -> Vec<(String, String)> {
        let trees = self.code.split("use ").skip(1).flat_map(|mut rest| tree(&mut rest));
        let name_and_path = |path: String| match path.split_once(" as ") {
            Some((path, name)) => (name.to_owned(), path.to_owned()),
            None => (path.rsplit("::").next().unwrap().to_owned(), path.trim_start_matches("crate::").to_owned()),
        };
        trees.map(name_and_path).collect()
    }
}

/// Takes one path or tree of paths off the start of `text`.
fn tree(text: &mut &str) -> Vec<String> {
    *text = text.trim_start();
    if let Some(rest) = text.strip_prefix('{') {
        *text = rest;
        let mut paths = tree(text);
        while let Some(rest) = text.trim_start().strip_prefix(',') {
            *text = rest;
            paths.extend(tree(text));
        }
        *text = text.trim_start().strip_prefix('}').unwrap_or(text);
        return paths;
    }
    let name = take_name(text);
    if let Some(rest) = text.strip_prefix("::") {
        *text = rest;
        let below = tree(text);
        let whole = |below: &String| if below == "self" { name.to_owned() } else { joined(name, below) };
        return if below.is_empty() { vec![name.to_owned()] } else { below.iter().map(whole).collect() };
    }
    match text.strip_prefix(" as ") {
        _ if name.is_empty() => Vec::new(),
        Some(rest) => {
            *text = rest;
            vec![format!("{name} as {}", take_name(text))]
        }
        None => vec![name.to_owned()],
    }
}

fn take_name<'a>(text: &mut &'a str) -> &'a str {
    let name;
    (name, *text) = text.split_at(text.find(|it| !is_in_name(it)).unwrap_or(text.len()));
    name
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn joined(base: &str, name: &str) -> String {
    if base.is_empty() { name.to_owned() } else { format!("{base}::{name}") }
}
