//! The commands that need only pipeline files: `init`, `validate` and `graph`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mcp_core::cli::output;
use mcp_core::wording::counted;
use mcp_core::{Error, Result};
use serde_json::json;

use super::{Invocation, current_folder};
use crate::codes;
use crate::pipeline::Pipeline;
use crate::run::{FOLDER, PipelineFile, is_yaml, pipeline_files, project_folder};

const STARTERS: [(&str, &str); 3] = [
    ("check.yaml", include_str!("../../../starters/check.yaml")),
    ("fix-bug.yaml", include_str!("../../../starters/fix-bug.yaml")),
    ("review.yaml", include_str!("../../../starters/review.yaml")),
];

const FIRST_STEPS: &str = "
    dag-memory run check                                   # needs no agent program
    dag-memory run review                                  # these two use Claude Code
    dag-memory run fix-bug --input issue=\"What is broken\"";

pub(super) fn init(context: &Invocation) -> Result<ExitCode> {
    let folder = project_folder(&current_folder()?).join(FOLDER);
    let (written, kept) = write_starters(&folder).map_err(|cause| {
        let message = format!("{} cannot be written: {cause}.", folder.display());
        Error::new(codes::FOLDER_UNUSABLE, message, "Run this in a folder that you can write to.")
    })?;
    if context.json() {
        output::json(&json!({"folder": folder.to_string_lossy(), "written": written, "kept": kept}));
        return Ok(ExitCode::SUCCESS);
    }
    written.iter().for_each(|name| output::line(format_args!("Wrote {}", shown(&folder.join(name)).display())));
    kept.iter().for_each(|name| output::line(format_args!("Kept your {}", shown(&folder.join(name)).display())));
    output::line(format_args!("\nThey are yours to edit. To try them:\n{FIRST_STEPS}"));
    Ok(ExitCode::SUCCESS)
}

pub(super) fn validate(given: Vec<PathBuf>, context: &Invocation) -> Result<ExitCode> {
    let paths = if given.is_empty() { all_of_the_project()? } else { given };
    let mut reports = Vec::new();
    for path in paths {
        let path = locate(&path)?;
        let (stages, problems) = match PipelineFile::check(&path)? {
            Ok(pipeline) => (Some(pipeline.stages.len()), pipeline.warnings),
            Err(problems) => (None, problems),
        };
        let path = shown(&path);
        if !context.json() {
            problems.iter().for_each(|problem| output::note(problem.in_file(path.display())));
            stages.into_iter().for_each(|count| {
                output::line(format_args!("{} is valid: {}.", path.display(), counted(count, "stage")))
            });
        }
        reports.push(json!({"file": path.to_string_lossy(), "valid": stages.is_some(), "problems": problems}));
    }
    let is_valid = reports.iter().all(|report| report["valid"] == true);
    if context.json() {
        output::json(&json!({"valid": is_valid, "files": reports}));
    }
    Ok(ExitCode::from(if is_valid { 0 } else { 2 }))
}

pub(super) fn graph(file: &Path, context: &Invocation) -> Result<ExitCode> {
    let mermaid = open(file)?.pipeline().mermaid();
    if context.json() {
        output::json(&json!({"mermaid": mermaid}));
    } else {
        output::line(mermaid.trim_end());
    }
    Ok(ExitCode::SUCCESS)
}

/// The pipeline in a file, or else the project's pipeline of that name.
pub(super) fn open(file_or_name: &Path) -> Result<PipelineFile> {
    match as_name(file_or_name) {
        Some(name) => PipelineFile::named(&current_folder()?, name),
        None => PipelineFile::read(file_or_name),
    }
}

/// `path` without the working folder in front.
pub(super) fn shown(path: &Path) -> PathBuf {
    current_folder()
        .ok()
        .and_then(|here| path.strip_prefix(here).ok().map(Path::to_owned))
        .unwrap_or_else(|| path.to_owned())
}

fn locate(file_or_name: &Path) -> Result<PathBuf> {
    match as_name(file_or_name) {
        Some(name) => PipelineFile::path_of(&current_folder()?, name),
        None => Ok(file_or_name.to_owned()),
    }
}

/// A project often has a script or a folder called `check` too, so only a slash or an extension makes a path.
fn as_name(given: &Path) -> Option<&str> {
    let is_path = given.components().count() > 1 || is_yaml(given) || (given.extension().is_some() && given.is_file());
    given.to_str().filter(|_| !is_path)
}

fn all_of_the_project() -> Result<Vec<PathBuf>> {
    let files = pipeline_files(&project_folder(&current_folder()?));
    if files.is_empty() {
        let recovery = "Name a file, or run `dag-memory init` for three to start from.";
        return Err(Error::new(codes::PIPELINE_NOT_FOUND, format!("There are no pipelines in {FOLDER}."), recovery));
    }
    Ok(files)
}

/// The names of those written, and of those that were there already.
fn write_starters(folder: &Path) -> io::Result<(Vec<&'static str>, Vec<&'static str>)> {
    fs::create_dir_all(folder)?;
    fs::write(folder.with_file_name("pipeline.schema.json"), format!("{:#}\n", Pipeline::json_schema()))?;
    let (mut written, mut kept) = (Vec::new(), Vec::new());
    for (name, text) in STARTERS {
        match File::create_new(folder.join(name)) {
            Ok(mut file) => file.write_all(text.as_bytes()).map(|()| written.push(name))?,
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => kept.push(name),
            Err(cause) => return Err(cause),
        }
    }
    Ok((written, kept))
}
