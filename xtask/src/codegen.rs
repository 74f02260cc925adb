//! `cargo xtask codegen`: writes the generated files, or checks that they are current.

mod tools;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use clap::Args;
use mcp_core::cli::output;

use crate::workspace::root;

#[derive(Args)]
pub(crate) struct Codegen {
    /// Change nothing, and fail if a generated file is stale
    #[arg(long)]
    check: bool,
}

/// What each file, by its path in the workspace, should hold. `None` if it should not be there.
type Files = BTreeMap<PathBuf, Option<String>>;

impl Codegen {
    pub(crate) fn run(self) -> Result<()> {
        let mut files = Files::new();
        add_migrations(&mut files)?;
        tools::add::<decision_brain::Brain>(&mut files)?;
        tools::add::<magi_board::Board>(&mut files)?;
        tools::add::<dag_memory::DagMemory>(&mut files)?;
        let pipeline_schema = dag_memory::pipeline::Pipeline::json_schema();
        files.insert("docs/pipeline.schema.json".into(), Some(format!("{pipeline_schema:#}\n")));

        files.retain(|path, wanted| fs::read_to_string(root().join(path)).ok() != *wanted);
        if self.check {
            let stale: Vec<_> = files.keys().collect();
            ensure!(stale.is_empty(), "These files are stale; run `cargo xtask codegen`: {stale:#?}");
            return Ok(());
        }
        for (path, contents) in files {
            output::line(path.display());
            write(&root().join(path), contents)?;
        }
        Ok(())
    }
}

/// A packaged crate holds only what is inside its folder, and a link does not survive a Windows checkout.
fn add_migrations(files: &mut Files) -> Result<()> {
    for owner in names_in(Path::new("migrations")) {
        let source = Path::new("migrations").join(&owner);
        let copy = Path::new("crates").join(&owner).join("migrations");
        files.extend(names_in(&copy).map(|name| (copy.join(name), None)));
        for name in names_in(&source) {
            files.insert(copy.join(&name), Some(fs::read_to_string(root().join(&source).join(&name))?));
        }
    }
    Ok(())
}

fn names_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    root().join(folder).read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name().into())
}

fn write(path: &Path, contents: Option<String>) -> std::io::Result<()> {
    let Some(contents) = contents else { return fs::remove_file(path) };
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, contents)
}
