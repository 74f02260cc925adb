//! The pipeline files of a project.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mcp_core::page::{Cursor, Limit, Listing, Paging};
use mcp_core::store::Connection;
use mcp_core::{Caller, Error, Result, spelling};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Runner;
use super::store::{self, RunRow};
use crate::codes;
use crate::pipeline::{Input, MAX_FILE_BYTES, Pipeline, Problem};
use crate::roles::WATCH;
use crate::text::excerpt;

/// Where a project keeps its pipelines.
pub(crate) const FOLDER: &str = ".dag-memory/pipelines";
const LISTED_STAGES: usize = 100;
const LISTED_PROBLEMS: usize = 10;
const DESCRIPTION_BYTES: usize = 1000;

/// As much of the format as an agent that has only the tools needs for a first pipeline.
const EXAMPLE: &str = r#"inputs:
  branch: { description: What to review }
stages:
  diff:
    run: git diff "main...$BRANCH"
    env: { BRANCH: "{{ inputs.branch }}" }
  review:
    needs: [diff]
    agent: claude
    prompt: "Review this change: {{ stages.diff.output }}"
  accept:
    needs: [review]
    approval: "Accept it? {{ stages.review.output }}"
"#;

/// A pipeline that has been read from a file and checked.
#[derive(Clone, Debug)]
pub struct PipelineFile {
    pub(super) path: PathBuf,
    pub(super) pipeline: Arc<Pipeline>,
    /// The folder to run in, for a pipeline that was found by name.
    pub(super) project_folder: Option<PathBuf>,
}

/// Which of the project's pipelines to list.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ListPipelines {
    /// The most pipelines to return.
    #[serde(default)]
    pub limit: Limit,
    /// The `next_cursor` of the page before.
    pub cursor: Option<Cursor>,
}

/// A page of pipelines.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PipelineList {
    /// In the order of their files' names.
    pub pipelines: Vec<PipelineSummary>,
    /// Where the list goes on.
    #[serde(flatten)]
    pub paging: Paging,
}

/// One of a project's pipelines.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PipelineSummary {
    /// The name to start it by.
    pub name: String,
    /// What it is for.
    pub description: Option<String>,
    /// Its file's name, in `.dag-memory/pipelines`.
    pub file: String,
    /// The values that it takes.
    pub inputs: Vec<Input>,
    /// The names of its first 100 stages.
    pub stages: Vec<String>,
    /// Whether it can be run.
    pub valid: bool,
    /// Its first errors and warnings.
    pub problems: Vec<Problem>,
}

impl PipelineFile {
    /// Reads and checks the file at `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let pipeline = Self::check(path)?.map_err(|problems| invalid(path, &problems))?;
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Ok(Self { path, pipeline: Arc::new(pipeline), project_folder: None })
    }

    /// The pipeline called `name` of the project that `folder` is in. A name is only ever compared, never opened.
    pub(crate) fn named(folder: &Path, name: &str) -> Result<Self> {
        Ok(Self { project_folder: Some(project_folder(folder)), ..Self::read(Self::path_of(folder, name)?)? })
    }

    pub(crate) fn path_of(folder: &Path, name: &str) -> Result<PathBuf> {
        let files = pipeline_files(&project_folder(folder));
        let declared = |path: &PathBuf| Self::check(path).ok()?.ok().map(|pipeline| pipeline.name);
        let found = by_file_name(&files, name)
            .or_else(|| files.iter().find(|path| declared(path).is_some_and(|own| own == name)));
        found.cloned().ok_or_else(|| not_found(name, &files.iter().map(|path| stem(path)).collect::<Vec<_>>()))
    }

    /// The pipeline or its problems. The outer error is that the file cannot be read.
    pub(crate) fn check(path: &Path) -> Result<Result<Pipeline, Vec<Problem>>> {
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(
            |cause| {
                Error::new(
                    codes::PIPELINE_NOT_FOUND,
                    format!("{} cannot be read: {cause}.", path.display()),
                    "Give the path of a pipeline file.",
                )
            },
        )?;
        Ok(match str::from_utf8(&bytes) {
            Err(fault) if bytes.len() <= MAX_FILE_BYTES => {
                let line = 1 + bytes[..fault.valid_up_to()].iter().filter(|byte| **byte == b'\n').count();
                Err(vec![Problem::error(line, "The file is not UTF-8 text.", "Save it with the encoding UTF-8.")])
            }
            _ => Pipeline::parse(&String::from_utf8_lossy(&bytes), &stem(path)),
        })
    }

    /// Where it was read from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it says.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }
}

impl Runner {
    /// The project's pipelines, faulty ones too.
    pub async fn list_pipelines(&self, caller: &Caller, request: ListPipelines) -> Result<PipelineList> {
        caller.require(WATCH)?;
        let listing = Listing::new("pipeline_list", &self.project(caller)).if_empty(format!(
            "Put a YAML file such as the one below in {FOLDER}, and list again to have it checked. \
             `dag-memory init` writes three to start from, and their JSON Schema.\n\n{EXAMPLE}"
        ));
        let after: String = listing.position(request.cursor.as_ref())?.unwrap_or_default();
        let files =
            if self.has_folder_of(caller) { pipeline_files(&project_folder(&self.config.folder)) } else { Vec::new() };
        let mut taken: HashSet<String> = files.iter().flat_map(|path| [stem(path), file_name(path)]).collect();
        let secrets = self.own_secrets();
        let summaries = files.iter().map(|path| summary(path, &files, &mut taken)).map(|mut row| {
            for input in &mut row.inputs {
                input.default = input.default.take().map(|value| secrets.redact_input(&input.name, &value));
                shorten(input);
            }
            row
        });
        let rows = summaries.filter(|row| row.file > after).take(request.limit.get() + 1).collect();
        let (pipelines, paging) = listing.page(rows, request.limit.get(), files.len() as u64, |last| last.file.clone());
        Ok(PipelineList { pipelines, paging })
    }

    /// The project's pipeline called `name`.
    pub(crate) fn pipeline(&self, caller: &Caller, name: &str) -> Result<PipelineFile> {
        caller.require(WATCH)?;
        if self.has_folder_of(caller) {
            PipelineFile::named(&self.config.folder, name)
        } else {
            Err(not_found(name, &[]))
        }
    }

    /// A token for another project reaches that project's runs, but not the files of this one.
    fn has_folder_of(&self, caller: &Caller) -> bool {
        self.project(caller) == self.bank.project().id()
    }
}

/// The nearest folder at or above `folder` that has pipelines, or else the top of its repository, or else itself.
pub(crate) fn project_folder(folder: &Path) -> PathBuf {
    let is_top = |candidate: &&Path| candidate.join(FOLDER).is_dir() || candidate.join(".git").exists();
    folder.ancestors().find(is_top).unwrap_or(folder).to_owned()
}

fn invalid(path: &Path, problems: &[Problem]) -> Error {
    let lines: Vec<String> = problems.iter().map(|problem| problem.in_file(path.display())).collect();
    let message = format!("The pipeline is not valid.\n{}", lines.join("\n"));
    Error::new(codes::INVALID_PIPELINE, message, "Mend the file and try again. Nothing was run.")
        .with_details(json!({"file": path.to_string_lossy(), "problems": problems}))
}

pub(crate) fn pipeline_files(project_folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(project_folder.join(FOLDER)).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(|path| is_yaml(path) && path.is_file()).collect();
    files.sort_by_key(|path| file_name(path));
    files
}

/// The file whose name is `name`, with or without its extension. Of `a.yaml` and `a.yml`, `a` is the first.
fn by_file_name<'a>(files: &'a [PathBuf], name: &str) -> Option<&'a PathBuf> {
    let called = |name: &str| files.iter().find(|path| file_name(path) == name);
    called(name).or_else(|| called(&format!("{name}.yaml"))).or_else(|| files.iter().find(|path| stem(path) == name))
}

/// `taken` holds the names that [`PipelineFile::path_of`] gives to a file before this one's `name` is looked at.
fn summary(path: &Path, files: &[PathBuf], taken: &mut HashSet<String>) -> PipelineSummary {
    let unreadable = |error: Error| Err(vec![Problem::error(1, error.message(), "Check its permissions.")]);
    let has_twin = by_file_name(files, &stem(path)).is_some_and(|first| first != path);
    let mut summary = PipelineSummary {
        name: if has_twin { file_name(path) } else { stem(path) },
        file: file_name(path),
        description: None,
        inputs: Vec::new(),
        stages: Vec::new(),
        valid: false,
        problems: Vec::new(),
    };
    match PipelineFile::check(path).unwrap_or_else(unreadable) {
        Err(problems) => summary.problems = problems,
        Ok(pipeline) => {
            summary.stages = pipeline.stage_names().take(LISTED_STAGES).map(str::to_owned).collect();
            summary.description =
                pipeline.description.map(|text| excerpt::start(text.trim(), DESCRIPTION_BYTES).into_owned());
            summary.inputs = pipeline.inputs;
            (summary.problems, summary.valid) = (pipeline.warnings, true);
            if pipeline.name == summary.name || taken.insert(pipeline.name.clone()) {
                summary.name = pipeline.name;
            } else {
                let message = format!(
                    "The name `{}` starts another file, though this one's runs are filed under it.",
                    pipeline.name
                );
                summary.problems.insert(0, Problem::warning(1, message, "Give this one a `name` of its own."));
            }
        }
    }
    summary.problems.truncate(LISTED_PROBLEMS);
    summary
}

fn not_found(name: &str, known: &[String]) -> Error {
    let recovery = match spelling::nearest(name, known.iter().map(String::as_str)) {
        Some(near) => format!("Did you mean {near}?"),
        None if known.is_empty() => format!("Put its file in {FOLDER}; `dag-memory init` writes three to start from."),
        None => format!("Its pipelines are: {}.", excerpt::start(&known.join(", "), 600)),
    };
    let message = format!("This project has no pipeline called {:?}.", excerpt::start(name, 100));
    Error::new(codes::PIPELINE_NOT_FOUND, message, recovery).with_field("pipeline")
}

/// A default may be a whole prompt, of which a list shows the start.
fn shorten(input: &mut Input) {
    let default =
        input.default.iter_mut().filter_map(|value| if let Value::String(text) = value { Some(text) } else { None });
    for text in input.description.iter_mut().chain(default) {
        *text = excerpt::start(text, DESCRIPTION_BYTES).into_owned();
    }
}

pub(crate) fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("yaml") || it.eq_ignore_ascii_case("yml"))
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The pipeline and inputs as they stood when the run was last started or resumed.
pub(super) async fn stored_pipeline(
    connection: &mut Connection,
    run: &RunRow,
) -> Result<(Arc<Pipeline>, Map<String, Value>)> {
    let definition = store::definition(connection, &run.id).await?;
    let pipeline = Pipeline::parse_stored(&definition.source, &run.pipeline)
        .map_err(|problems| invalid(&run.workspace.file, &problems))?;
    Ok((Arc::new(pipeline), definition.inputs))
}
