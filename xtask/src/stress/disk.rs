//! Fills a small file system under the store. It is mounted where only this process and its children see it.

use std::{
    env, fs,
    io::{self, Read},
    path::Path,
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use mcp_core::{
    platform,
    store::Location,
    testing::{self, Cluster, TestStore},
};
use tempfile::TempDir;

use super::{
    BackEnd, NO_POSTGRES, Trial,
    broken_store::names,
    ledger::{self, Entry},
};
use crate::{peer::Calls, workspace};

const HAS_OWN_MOUNTS: &str = "CABINET_STRESS_HAS_OWN_MOUNTS";

/// The first is for root, and the second for anyone else.
const WAYS_TO_OWN_MOUNTS: [&[&str]; 2] = [&["--mount"], &["--mount", "--map-current-user", "--keep-caps"]];

struct SmallDisk(TempDir);

/// Runs this same command in a mount namespace and exits as it does. Returns if we are in one, or cannot have one.
pub(super) fn start_again_with_own_mounts() {
    let works =
        |flags: &&[&str]| Command::new("unshare").args(*flags).arg("true").output().is_ok_and(|it| it.status.success());
    if env::var_os(HAS_OWN_MOUNTS).is_none()
        && let Some(flags) = WAYS_TO_OWN_MOUNTS.into_iter().find(works)
        && let Ok(status) = Command::new("unshare").args(flags).args(env::args_os()).env(HAS_OWN_MOUNTS, "1").status()
    {
        std::process::exit(status.code().unwrap_or(1));
    }
}

pub(super) async fn run(trial: &Trial) -> Result<String> {
    if env::var_os(HAS_OWN_MOUNTS).is_none() {
        let reason = "`unshare --mount` is not allowed here";
        return if trial.is_short { Ok(format!("NOT TESTED: {reason}")) } else { bail!(reason) };
    }
    let disk = SmallDisk::mount()?;
    match trial.back_end {
        BackEnd::Sqlite => fill_under(trial, &TestStore::sqlite().at(disk.path().join("store.db")), &disk).await,
        BackEnd::Postgres => {
            let cluster = Cluster::start().context(NO_POSTGRES)?;
            fill_under(trial, &database_on(&disk, &cluster).await?, &disk).await
        }
    }
}

async fn database_on(disk: &SmallDisk, cluster: &Cluster) -> Result<TestStore> {
    let (admin, tables) = (TestStore::in_cluster(cluster).await, disk.path().join("tables"));
    fs::create_dir(&tables)?;
    platform::run_unprivileged(&mut Command::new("postgres"), &tables);
    admin.sql(&format!("CREATE TABLESPACE small LOCATION '{}'", tables.display())).await;
    admin.sql("CREATE DATABASE cramped TABLESPACE small").await;
    let url = admin.location().to_argument();
    Ok(admin.at(Location::Postgres(format!("{}/cramped", url.rsplit_once('/').context("no database")?.0))))
}

async fn fill_under(trial: &Trial, store: &TestStore, disk: &SmallDisk) -> Result<String> {
    let server = &trial.server;
    server.furnish(store)?;
    let mut writer = server.over_stdio(store).await?;
    let mut entries = vec![Entry::common(server, "first").finish(&mut writer).await?];
    let mut random = trial.random(0);
    disk.fill()?;
    let (refused, error) = loop {
        ensure!(entries.len() < 5000, "the full disk refuses nothing");
        let mut entry = Entry::common(server, &ledger::random_key(&mut random));
        match entry.advance(&mut writer).await? {
            Ok(_) => entries.push(entry),
            Err(error) => break (entry, error),
        }
    };
    names(&error, "store_full", "is full", "Free some space")?;
    let (list, arguments) = server.writes[0].list;
    let listed = writer.succeed(list, &serde_json::from_str(arguments)?).await.context("reading on a full disk")?;
    ensure!(listed["total_count"] == entries.len(), "the refused write left something behind");

    disk.free()?;
    entries.push(refused.finish(&mut writer).await.context("once there is room again")?);
    writer.close().await?;

    // A process that starts on a full disk may find room inside the store's files, or else must say that there is none.
    disk.fill()?;
    let late = Entry::common(server, "late");
    let (tool, arguments) = late.call(0)?;
    let outcome = store.call(server.binary(), tool, arguments);
    if outcome.code != 0 {
        names(&outcome.json()["error"], "store_full", "is full", "Free some space")
            .context("starting on a full disk")?;
    }
    disk.free()?;
    entries.push(late);
    ledger::audit(server, store, &entries).await?;
    Ok("store_full; reads go on, and the same process writes again once there is room".into())
}

impl SmallDisk {
    fn mount() -> Result<Self> {
        let folder = TempDir::new()?;
        workspace::run(Command::new("mount").args(["-t", "tmpfs", "-o", "size=24m", "tmpfs"]).arg(folder.path()))?;
        Ok(Self(folder))
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn fill(&self) -> Result<()> {
        let mut ballast = fs::File::create(self.path().join("ballast"))?;
        let filled = io::copy(&mut io::repeat(1).take(32 << 20), &mut ballast);
        ensure!(filled.is_err_and(|cause| cause.kind() == io::ErrorKind::StorageFull), "the disk does not fill");
        Ok(())
    }

    fn free(&self) -> Result<()> {
        Ok(fs::remove_file(self.path().join("ballast"))?)
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        testing::run(Command::new("umount").arg("--lazy").arg(self.path()));
    }
}
