//! The commands in the README and the docs work, and their links lead somewhere.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use mcp_core::testing::{TestStore, run};
use xtask::workspace::{SERVERS, root};

use crate::binary;

/// `cargo run -p SERVER -- …` is that server, which has been built already.
const PRELUDE: &str = r#"cargo() { [ "$1 $2 $4" = "run -p --" ] && "$3" "${@:5}"; }"#;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = ["docs", "docs/tools"].map(|folder| root().join(folder).read_dir().unwrap());
    let paths = docs.into_iter().flatten().map(|entry| entry.unwrap().path()).chain([root().join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The page's text outside code blocks, and its `sh` blocks one after another.
fn prose_and_commands(page: &str) -> (String, String) {
    let (mut prose, mut commands, mut language) = (String::new(), String::new(), None);
    for line in page.split_inclusive('\n') {
        match (line.trim().strip_prefix("```"), language) {
            (Some(opened), None) => language = Some(opened),
            (Some(_), Some(_)) => language = None,
            (None, None) => prose += line,
            (None, Some("sh")) => commands += line,
            (None, Some(_)) => {}
        }
    }
    (prose, commands)
}

#[test]
fn each_pages_commands_succeed_in_an_empty_home_folder() {
    let folders = SERVERS.map(|server| binary(server).parent().unwrap().to_owned());
    let path = env::join_paths([&folders[..], &["/usr/bin".into(), "/bin".into()]].concat()).unwrap();
    let scripts = pages().into_iter().map(|(page, text)| (page, prose_and_commands(&text).1));
    let scripts: Vec<_> = scripts.filter(|(_, script)| !script.is_empty()).collect();
    assert!(scripts.len() > SERVERS.len(), "the README and each guide have commands");
    let mut failures = Vec::new();
    for (page, script) in scripts {
        let home = TestStore::sqlite();
        let mut bash = home.command_without_db("bash");
        let outcome = run(bash.env("PATH", &path).args(["-e", "-x", "-c", &format!("{PRELUDE}\n{script}")]));
        if outcome.code != 0 {
            failures.push(format!("{}:\n{}", page.display(), outcome.stderr));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn links_lead_to_files_and_headings_that_exist() {
    let mut broken = Vec::new();
    for (page, text) in pages() {
        let prose = prose_and_commands(&text).0;
        let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || has_heading(&target, anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let is_kept = |letter: &char| letter.is_alphanumeric() || " -_".contains(*letter);
    let slug = |heading: &str| String::from_iter(heading.chars().filter(is_kept)).trim().to_lowercase();
    let text = fs::read_to_string(page).unwrap();
    text.lines().any(|line| line.starts_with('#') && slug(line).replace(' ', "-") == anchor)
}
