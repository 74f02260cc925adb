//! Gives each command that reads a file mutated ones. It must take each or refuse it, and no pipeline is ever run.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

use anyhow::{Context, Result, bail, ensure};
use mcp_core::testing::TestStore;
use tokio::time::timeout;

use super::{Trial, limits::capped, mutation::Sample};
use crate::{
    peer::{Calls, HANG, excerpt},
    servers::{Parser, Server},
    workspace,
};

pub(super) const IMPORT: Parser = Parser { samples: "", command: &["import", "FILE"] };

#[derive(Default)]
struct Tally {
    files: usize,
    kinds: usize,
    /// Panics inside a library that reads PDFs or workbooks, which the server caught and reported as a damaged file.
    caught: usize,
}

pub(super) async fn run(trial: &Trial) -> Result<String> {
    let (store, mut random, mut tally) = (trial.store().await?, trial.random(0), Tally::default());
    for parser in trial.server.parsers {
        let samples = samples_of(&trial.server, parser)?;
        let takes_many = parser.command.contains(&"FILES");
        let (runs, copies) = if takes_many { trial.size((1, 4), (15, 10)) } else { trial.size((4, 1), (150, 1)) };
        for group in samples.chunks(if takes_many { samples.len() } else { 1 }) {
            let whole = group.iter().map(|sample| Ok((sample.name.as_str(), sample.whole()?)));
            let files = lay_out(&store, whole)?;
            let output = read(trial, &store, parser, &files).await?;
            ensure!(
                output.status.success(),
                "{:?} refuses its good samples: {}",
                parser.command,
                excerpt(&said_in(&output))
            );
            for _ in 0..runs {
                let copies = group.iter().cycle().take(copies * group.len());
                let files = lay_out(&store, copies.map(|it| Ok((it.name.as_str(), it.mutated(&mut random)?))))?;
                tally.feed(trial, &store, parser, &files).await?;
                tally.files += files.len();
            }
        }
        tally.kinds += samples.len();
    }
    let imported = import(trial, &mut tally).await.context("import")?;
    let Tally { files, kinds, caught } = tally;
    Ok(format!(
        "{files} files from {kinds} samples; {imported} exports still imported; {caught} panics of a library caught"
    ))
}

pub(super) fn samples_of(server: &Server, parser: &Parser) -> Result<Vec<Sample>> {
    Sample::all_in(&workspace::root().join("xtask/samples").join(server.name).join(parser.samples))
}

/// Writes the files as `inputs/0/NAME`, `inputs/1/NAME` and so on.
pub(super) fn lay_out<'a>(
    store: &TestStore,
    files: impl IntoIterator<Item = Result<(&'a str, Vec<u8>)>>,
) -> Result<Vec<PathBuf>> {
    let write = |(number, file): (usize, Result<(&str, Vec<u8>)>)| {
        let ((name, bytes), folder) = (file?, store.folder().join(format!("inputs/{number}")));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(name), bytes)?;
        Ok(folder.join(name))
    };
    files.into_iter().enumerate().map(write).collect()
}

/// Runs the parser's command on `files`, under the memory cap.
pub(super) async fn read(trial: &Trial, store: &TestStore, parser: &Parser, files: &[PathBuf]) -> Result<Output> {
    let mut command = capped(trial, store);
    for word in parser.command {
        if word.starts_with("FILE") {
            command.args(files)
        } else {
            command.arg(word)
        };
    }
    command.stdin(fs::File::open(&files[0])?);
    Ok(timeout(HANG, tokio::process::Command::from(command).kill_on_drop(true).output())
        .await
        .context("it hangs")??)
}

/// A refused export leaves the store empty, or the next would be refused for that. One that is taken can be read.
async fn import(trial: &Trial, tally: &mut Tally) -> Result<usize> {
    let (source, mut random, mut imported) = (TestStore::sqlite(), trial.random(1), 0);
    let story = trial.server.tell_story(&source, "a story").await?;
    let export = Sample::new("export.jsonl", trial.server.run(&source, &["export"]).success().stdout.into());
    let (mut store, runs) = (trial.store().await?, trial.size(5, 150));
    for _ in 0..runs {
        let files = lay_out(&store, [Ok((export.name.as_str(), export.mutated(&mut random)?))])?;
        if !tally.feed(trial, &store, &IMPORT, &files).await? {
            continue;
        }
        let mut reader = trial.server.over_stdio(&store).await?;
        for (tool, arguments) in trial.server.all_readings(&story)?.into_iter().filter(|it| it.0 != "wait_messages") {
            if let Err(error) = reader.call(tool, &arguments).await?
                && error["code"] == "internal"
            {
                bail!("{tool} gave {error} on what is kept in {}", keep(&store)?.display());
            }
        }
        (store, imported) = (trial.store().await?, imported + 1);
    }
    let files = lay_out(&store, [Ok((export.name.as_str(), export.whole()?))])?;
    ensure!(tally.feed(trial, &store, &IMPORT, &files).await?, "the whole export is refused");
    (tally.files, tally.kinds) = (tally.files + runs, tally.kinds + 1);
    Ok(imported)
}

impl Tally {
    /// Whether the command took all the files.
    async fn feed(&mut self, trial: &Trial, store: &TestStore, parser: &Parser, files: &[PathBuf]) -> Result<bool> {
        let judged = read(trial, store, parser, files).await.and_then(|output| self.judge(&output));
        judged.or_else(|error| {
            Err(error.context(format!("{:?} on the files in {}", parser.command, keep(store)?.display())))
        })
    }

    fn judge(&mut self, output: &Output) -> Result<bool> {
        let said = said_in(output);
        for line in said.lines() {
            let is_panic = line.contains("panicked at") || line.contains("caused a panic");
            let is_a_librarys = ["hayro", "skrifa", "read-fonts", "calamine"].iter().any(|it| line.contains(it))
                && line.contains("registry");
            let is_fault =
                (is_panic && !is_a_librarys) || line.contains("ran into a bug") || line.contains("already holds data");
            ensure!(!is_fault, "{}", excerpt(&line));
            self.caught += usize::from(is_panic);
        }
        match output.status.code() {
            Some(0) => Ok(true),
            Some(2) => Ok(false),
            Some(1) if said.contains("newer version") => Ok(false),
            _ => bail!("it ended with {}: {}", output.status, excerpt(&said)),
        }
    }
}

pub(super) fn said_in(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()).into_owned()
}

/// Saves the inputs of a failure from the clearing up.
fn keep(store: &TestStore) -> Result<PathBuf> {
    let kept = tempfile::tempdir_in(workspace::cache("stress")?)?.keep();
    workspace::run(Command::new("cp").arg("-r").arg(store.folder().join("inputs")).arg(&kept))?;
    Ok(kept)
}
