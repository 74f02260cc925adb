//! A store that is read-only, from a newer version or damaged gets an error with its cause and remedy, and no harm.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use mcp_core::{
    platform,
    testing::{self, Cluster, TestStore},
};
use rand::RngExt;
use serde_json::Value;

use super::{
    BackEnd, NO_POSTGRES, Trial,
    ledger::{self, Entry},
};

const SQLITE_PAGE: usize = 4096;

/// Checks that `error` has this code, and these words in its message and its recovery.
pub(super) fn names(error: &Value, code: &str, cause: &str, remedy: &str) -> Result<()> {
    let says = |field: &str, words| error[field].as_str().is_some_and(|text| text.contains(words));
    ensure!(error["code"] == code && says("message", cause) && says("recovery", remedy), "expected {code}: {error}");
    Ok(())
}

pub(super) async fn run(trial: &Trial) -> Result<String> {
    let cluster = (trial.back_end == BackEnd::Postgres).then(|| Cluster::start().context(NO_POSTGRES)).transpose()?;
    let store = match &cluster {
        Some(cluster) => TestStore::in_cluster(cluster).await,
        None => TestStore::sqlite(),
    };
    trial.server.furnish(&store)?;
    let (mut writer, mut random, mut entries) = (trial.server.over_stdio(&store).await?, trial.random(0), Vec::new());
    for _ in 0..trial.size(10, 200) {
        entries.push(Entry::common(&trial.server, &ledger::random_key(&mut random)).finish(&mut writer).await?);
    }
    writer.close().await?;

    newer(trial, &store).await.context("a store from a newer version")?;
    let damages = match &cluster {
        Some(cluster) => {
            read_only_database(trial, &store).await.context("a read-only database")?;
            damaged_table(trial, &store, cluster).await.context("a damaged table")?
        }
        None => {
            read_only_folder(trial, &store).context("a read-only folder")?;
            damaged_file(trial, &store).context("a damaged file")?
        }
    };
    ledger::audit(&trial.server, &store, &entries).await?;
    Ok(format!("store_too_new; store_denied; store_corrupt for {damages}"))
}

/// Tries a write, and gives its error, which is null if it succeeds.
fn try_write(trial: &Trial, mut command: Command) -> Result<Value> {
    let (tool, arguments) = Entry::common(&trial.server, "refused").call(0)?;
    Ok(testing::run(command.args(["call", tool, &arguments.to_string()])).json()["error"].take())
}

fn try_list(trial: &Trial, store: &TestStore) -> Value {
    let (tool, arguments) = trial.server.writes[0].list;
    trial.server.run(store, &["call", tool, arguments]).json()["error"].take()
}

async fn newer(trial: &Trial, store: &TestStore) -> Result<()> {
    let migrations = format!("{}_migrations", trial.server.prefix);
    store.sql(&format!("INSERT INTO {migrations} VALUES ('core', 999, 0)")).await;
    let file = || fs::read(store.location().to_argument()).ok();
    let before = file();
    names(&try_write(trial, trial.server.command(store))?, "store_too_new", "newer version", "Upgrade")?;
    ensure!(file() == before, "the file was changed");
    store.sql(&format!("DELETE FROM {migrations} WHERE version = 999")).await;
    Ok(())
}

/// Root would not notice, so the server runs as another user, from a place where that user can reach it.
fn read_only_folder(trial: &Trial, store: &TestStore) -> Result<()> {
    let home = TestStore::sqlite();
    let (binary, folder) = (home.folder().join(trial.server.name), home.folder().join("shelf"));
    fs::copy(trial.server.binary(), &binary)?;
    fs::create_dir(&folder)?;
    let (file, before) = (folder.join("store.db"), fs::read(store.location().to_argument())?);
    fs::write(&file, &before)?;
    let attempt = |path: &Path| {
        let mut command = home.at(path.to_owned()).command(&binary);
        [home.folder(), &folder, &file].into_iter().for_each(|own| platform::run_unprivileged(&mut command, own));
        names(&try_write(trial, command)?, "store_denied", "cannot be opened for writing", "writable")
    };
    let chmod = |mode: &str, path: &Path| testing::run(Command::new("chmod").arg(mode).arg(path)).success();
    chmod("500", &folder);
    let in_folder = attempt(&file).and_then(|()| attempt(&folder.join("new.db")));
    chmod("700", &folder);
    in_folder?;
    chmod("400", &file);
    attempt(&file).context("a read-only file")?;
    ensure!(fs::read(&file)? == before, "the file was changed");
    Ok(())
}

async fn read_only_database(trial: &Trial, store: &TestStore) -> Result<()> {
    let (name, url) =
        (store.sql("SELECT current_database()::text").await.unwrap_or_default(), store.location().to_argument());
    let admin = store.at(url.replace(&name, "postgres").parse::<mcp_core::store::Location>()?);
    admin.sql(&format!("ALTER DATABASE {name} SET default_transaction_read_only = on")).await;
    names(&try_write(trial, trial.server.command(store))?, "store_denied", "read-only", "write")?;
    ensure!(try_list(trial, store).is_null(), "it cannot be read either");
    admin.sql(&format!("ALTER DATABASE {name} RESET ALL")).await;
    Ok(())
}

async fn damaged_table(trial: &Trial, store: &TestStore, cluster: &Cluster) -> Result<String> {
    let table = trial.server.main_table;
    let file = format!("SELECT current_setting('data_directory') || '/' || pg_relation_filepath('{table}')");
    let file = store.sql(&file).await.context("the table has no file")?;
    store.sql("CHECKPOINT").await;
    cluster.stop();
    let whole = fs::read(&file)?;
    let damaged = vec![0xAB; whole.len()];
    fs::write(&file, &damaged)?;
    cluster.resume();
    names(&try_list(trial, store), "store_corrupt", "is damaged", "backup")?;
    ensure!(trial.server.run(store, &["doctor"]).stdout.contains("is damaged"), "doctor does not notice");
    cluster.stop();
    ensure!(fs::read(&file)? == damaged, "the table's file was changed");
    fs::write(&file, whole)?;
    cluster.resume();
    Ok("an overwritten table".into())
}

/// Damage that a call does not touch may go unnoticed by it, but never by `doctor`.
fn damaged_file(trial: &Trial, store: &TestStore) -> Result<String> {
    let (whole, mut random) = (fs::read(store.location().to_argument())?, trial.random(1));
    let overwritten =
        |start: usize, length: usize| [&whole[..start], &vec![0xAB; length], &whole[start + length..]].concat();
    let mut copies = vec![overwritten(0, 100), whole[..whole.len() / 2].to_vec(), whole[..50].to_vec()];
    copies.push(overwritten(SQLITE_PAGE, whole.len() - SQLITE_PAGE));
    let pages = (0..trial.size(2, 60)).map(|_| random.random_range(1..whole.len() / SQLITE_PAGE));
    copies.extend(pages.map(|page| overwritten(page * SQLITE_PAGE, SQLITE_PAGE)));

    let mut noticed = 0;
    for (number, damaged) in copies.iter().enumerate() {
        let copy = TestStore::sqlite();
        let file = copy.location().to_argument();
        fs::write(&file, damaged)?;
        let (doctor, listing) = (trial.server.run(&copy, &["doctor"]), try_list(trial, &copy));
        ensure!(fs::read(&file)? == *damaged, "copy {number} was changed");
        let errors = [listing, try_write(trial, trial.server.command(&copy))?];
        for error in errors.iter().filter(|error| !error.is_null()) {
            names(error, "store_corrupt", "damaged", "backup").with_context(|| format!("copy {number}"))?;
        }
        if doctor.code == 0 {
            // A page that is not in use holds nothing.
            ensure!(number >= 4 && errors.iter().all(Value::is_null), "doctor passes copy {number}");
        } else {
            ensure!(doctor.stdout.contains("damaged"), "of copy {number}, doctor says: {}", doctor.stdout);
            noticed += 1;
        }
    }
    Ok(format!("{noticed} damaged files ({} more were hit in an unused page)", copies.len() - noticed))
}
