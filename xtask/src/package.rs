//! `cargo xtask package`: installs each binary as a stranger would, outside the checkout, and runs its main job.

use std::{fs, path::Path, process::Command};

use anyhow::{Result, ensure};
use clap::Args;
use mcp_core::{
    cli::output,
    testing::{self, TestStore},
};

use crate::workspace::{SERVERS, cache, cargo, root, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LIBRARIES: [&str; 2] = ["mcp-core", "cabinet-bert"];

#[derive(Args)]
pub(crate) struct Package {
    /// Build without optimisations, which is several times quicker
    #[arg(long)]
    debug: bool,
}

impl Package {
    /// What is installed from git is the last commit.
    pub(crate) fn run(self) -> Result<()> {
        let outside = tempfile::tempdir()?;
        self.forget_earlier_builds()?;
        let url = format!("file://{}", root().display());
        for server in SERVERS {
            self.install_and_try(server, "git", &["--locked", "--git", &url, server], outside.path())?;
        }
        unpack_crates(outside.path())?;
        // Until they are published, the packaged libraries stand in for the registry's.
        let [core, bert] = LIBRARIES
            .map(|name| format!("patch.crates-io.{name}.path='{}/{name}-{VERSION}'", outside.path().display()));
        for server in SERVERS {
            let folder = format!("{server}-{VERSION}");
            let arguments = ["--path", &folder, "--config", &core, "--config", &bert];
            self.install_and_try(server, "its crate", &arguments, outside.path())?;
        }
        Ok(())
    }

    /// Cargo takes a build from git for fresh even when it was of another commit. The dependencies' builds are kept.
    fn forget_earlier_builds(&self) -> Result<()> {
        let mut clean = cargo();
        clean.args(["clean", "--profile", if self.debug { "dev" } else { "release" }]);
        clean.args(crates().flat_map(|name| ["--package", name]));
        run(clean.arg("--target-dir").arg(cache("install")?))
    }

    fn install_and_try(&self, server: &str, source: &str, arguments: &[&str], outside: &Path) -> Result<()> {
        let home = TestStore::sqlite();
        let mut install = cargo();
        install.arg("install").args(arguments).args(self.debug.then_some("--debug")).current_dir(outside);
        run(install.arg("--root").arg(home.folder()).arg("--target-dir").arg(cache("install")?))?;
        let demo = testing::run(home.command_without_db(home.folder().join("bin").join(server)).arg("demo"));
        ensure!(demo.code == 0, "{server}'s demo fails when it is installed from {source}: {}", demo.stderr);
        output::line(format_args!("ok  {server}, from {source}"));
        Ok(())
    }
}

fn crates() -> impl Iterator<Item = &'static str> {
    SERVERS.into_iter().chain(LIBRARIES)
}

fn unpack_crates(folder: &Path) -> Result<()> {
    let target = cache("package")?;
    let package = ["package", "--workspace", "--exclude", "xtask", "--no-verify", "--allow-dirty", "--target-dir"];
    run(cargo().args(package).arg(&target).current_dir(root()))?;
    for name in crates() {
        let archive = target.join(format!("package/{name}-{VERSION}.crate"));
        output::line(format_args!("{name}: {} KiB", fs::metadata(&archive)?.len() >> 10));
        // With fresh times on the files, cargo cannot take them for those of an earlier run.
        run(Command::new("tar").arg("-xzmf").arg(&archive).current_dir(folder))?;
    }
    Ok(())
}
