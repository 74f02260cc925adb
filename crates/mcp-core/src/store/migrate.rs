//! Brings a store's tables up to this version, and refuses a store that is past it.

use std::collections::BTreeMap;

use super::{
    Connection, Store, Transaction,
    backend::{dialect, sqlite},
};
use crate::{Error, Result, codes, now, params};

/// The [`Migrations`] called `$part`, from the named files in the crate's `migrations/` folder.
#[macro_export]
macro_rules! migrations {
    ($part:literal, [$($file:literal),+ $(,)?]) => {
        $crate::store::Migrations {
            part: $part,
            steps: &[$($crate::store::Migration::new(
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/migrations/", $file, ".sql")),
            )),+],
        }
    };
}

/// The tables of one server.
#[derive(Clone, Copy, Debug)]
pub struct Schema {
    /// The server's name.
    pub server: &'static str,
    /// What each of its tables' names begins with, before an underscore, so that servers can share a database.
    pub prefix: &'static str,
    /// Its migrations, and those of the components that it uses.
    pub parts: &'static [Migrations],
}

/// The history of one part of a schema. Steps are only ever added at the end.
#[derive(Clone, Copy, Debug)]
pub struct Migrations {
    /// The name under which the store records how many steps it has had.
    pub part: &'static str,
    /// The steps, oldest first.
    pub steps: &'static [Migration],
}

/// One step. Placeholders let one text serve both back ends:
///
/// | Placeholder | Is |
/// | --- | --- |
/// | `{prefix}` | The server's table prefix |
/// | `{serial}` | A primary key that the database draws, and never twice |
/// | `{integer}` | A 64-bit integer, in the spelling that SQLite needs for a row id or a `STRICT` table |
/// | `{bytes}` | Bytes |
/// | `{ordered_text}` | Text that sorts by its bytes, for a column that is ordered or compared by range |
/// | `{sqlite: …}`, `{postgres: …}` | What is inside on that back end, and nothing on the other |
#[derive(Clone, Copy, Debug)]
pub struct Migration {
    /// The statements for SQLite.
    pub sqlite: &'static str,
    /// The statements for PostgreSQL.
    pub postgres: &'static str,
}

/// How many steps of each part have been applied.
pub(super) type Versions = BTreeMap<String, usize>;

const CORE: Migrations = migrations!("core", ["0001_core"]);

impl Migration {
    /// A step that has one text for both back ends.
    pub const fn new(text: &'static str) -> Self {
        Self { sqlite: text, postgres: text }
    }
}

impl Schema {
    pub(super) fn all_parts(self) -> impl Iterator<Item = &'static Migrations> {
        [&CORE].into_iter().chain(self.parts)
    }

    /// Whether something at `versions` was written by a later release than this.
    pub(super) fn is_behind(self, versions: &Versions) -> bool {
        let known = |name: &str| self.all_parts().find(|part| part.part == name).map_or(0, |part| part.steps.len());
        versions.iter().any(|(name, version)| *version > known(name))
    }
}

pub(super) async fn run(store: &Store) -> Result<()> {
    if pending(&mut store.read().await?).await?.is_empty() {
        return Ok(());
    }
    let mut transaction = store.write("migrations").await?;
    // `apply` reads the versions again, as another process may have done the work while this one waited.
    apply(&mut transaction, None).await?;
    transaction.commit().await
}

/// Runs the steps that the store has not had: all of them, or those `up_to` some versions.
pub(super) async fn apply(transaction: &mut Transaction, up_to: Option<&Versions>) -> Result<()> {
    let store = transaction.store().clone();
    let is_postgres = store.location().is_postgres();
    let mut steps = pending(transaction).await?;
    steps.retain(|(part, version, _)| up_to.is_none_or(|versions| versions.get(*part) >= Some(version)));
    if !is_postgres {
        transaction.script(format!("PRAGMA application_id = {}", sqlite::APPLICATION_ID)).await?;
    }
    let ledger = "CREATE TABLE IF NOT EXISTS {prefix}_migrations
        (part TEXT NOT NULL, version BIGINT NOT NULL, applied_at BIGINT NOT NULL, PRIMARY KEY (part, version))";
    transaction.script(store.prefixed(ledger)).await?;
    let record = store.prefixed("INSERT INTO {prefix}_migrations (part, version, applied_at) VALUES ($1, $2, $3)");
    for (part, version, step) in steps {
        let sql = dialect::translate(if is_postgres { step.postgres } else { step.sqlite }, is_postgres);
        transaction.script(store.prefixed(&sql)).await?;
        transaction.execute(&record, params![part, version, now()]).await?;
    }
    Ok(())
}

async fn pending(connection: &mut Connection) -> Result<Vec<(&'static str, usize, Migration)>> {
    let applied = applied(connection).await?;
    let store = connection.store();
    if store.schema().is_behind(&applied) {
        let server = store.schema().server;
        return Err(Error::new(
            codes::STORE_TOO_NEW,
            format!(
                "The store {} was written by a newer version of {server}. It was left untouched.",
                store.location()
            ),
            format!("Upgrade {server}, or give --db another store."),
        ));
    }
    let steps = store.schema().all_parts().flat_map(|part| {
        let done = applied.get(part.part).copied().unwrap_or(0);
        part.steps.iter().enumerate().skip(done).map(|(index, step)| (part.part, index + 1, *step))
    });
    Ok(steps.collect())
}

pub(super) async fn applied(connection: &mut Connection) -> Result<Versions> {
    let exists = if connection.is_postgres() {
        "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1"
    } else {
        "SELECT count(*) FROM sqlite_schema WHERE name = $1"
    };
    let ledger = connection.prefixed("{prefix}_migrations");
    if !connection.scalar::<bool>(exists, params![ledger]).await? {
        return Ok(Versions::new());
    }
    let rows = connection.all(&format!("SELECT part, max(version) FROM {ledger} GROUP BY part"), &[]).await?;
    rows.iter().map(|row| Ok((row.at(0)?, row.at(1)?))).collect()
}
