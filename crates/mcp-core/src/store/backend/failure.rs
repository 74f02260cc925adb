//! Turns a database's complaint into an error that names the cause and the remedy.

use std::io;

use super::postgres::tunnel;
use crate::{Error, codes, store::Location, system::platform};

const SQLITE_BUSY: u32 = 5;

pub(in crate::store) fn explain(cause: &sqlx::Error, location: &Location) -> Error {
    match cause {
        sqlx::Error::Database(complaint) if location.is_postgres() => {
            explain_postgres(&complaint.code().unwrap_or_default(), complaint.message(), location)
        }
        sqlx::Error::Database(complaint) => explain_sqlite(sqlite_code(cause), complaint.message(), location),
        sqlx::Error::Io(cause) if cause.kind() == io::ErrorKind::InvalidData => insecure(cause, location),
        sqlx::Error::Io(cause) => unavailable(cause, location),
        sqlx::Error::Tls(cause) => insecure(cause, location),
        sqlx::Error::PoolTimedOut => unavailable("it did not answer in time", location),
        sqlx::Error::PoolClosed => Error::new(
            codes::STORE_UNAVAILABLE,
            format!("The store {location} has been closed, as happens when a server stops."),
            "Make the call on a server that is running, or open the store again.",
        ),
        sqlx::Error::WorkerCrashed | sqlx::Error::Protocol(_) | sqlx::Error::BeginFailed => {
            unavailable("the connection was lost", location)
        }
        sqlx::Error::ColumnDecode { .. } if !location.is_postgres() => damaged("some text is not UTF-8", location),
        other => Error::internal(other),
    }
}

/// For a failure to make or find a SQLite file.
pub(in crate::store) fn explain_io(cause: &io::Error, location: &Location) -> Error {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => full(location),
        io::ErrorKind::IsADirectory => Error::new(
            codes::INVALID_SETTINGS,
            format!("{location} is a folder, not a store."),
            "Give --db the path of a file.",
        ),
        _ => unwritable(cause, location),
    }
}

pub(in crate::store) fn not_a_store(location: &Location) -> Error {
    Error::new(
        codes::STORE_CORRUPT,
        format!("{location} is not one of this program's stores, or its header is damaged. It was left untouched."),
        "Give --db another path, or restore the store from a backup.",
    )
}

pub(in crate::store) fn is_busy(cause: &sqlx::Error) -> bool {
    sqlite_code(cause) == Some(SQLITE_BUSY)
}

/// SQLite's primary result code, which is the low byte of the extended one.
fn sqlite_code(cause: &sqlx::Error) -> Option<u32> {
    Some(cause.as_database_error()?.code()?.parse::<u32>().ok()? & 0xFF)
}

/// The codes are those of <https://sqlite.org/rescode.html>.
fn explain_sqlite(code: Option<u32>, message: &str, location: &Location) -> Error {
    match code {
        Some(SQLITE_BUSY | 6 | 15) => unavailable("another process has kept it locked", location),
        // SQLite has these for a side file that there is no room to make or to grow.
        Some(10 | 14) if matches!(location, Location::Sqlite(path) if platform::has_no_room(path)) => full(location),
        Some(1) if message.starts_with("no such table") || message.starts_with("no such column") => {
            damaged(message, location)
        }
        Some(3 | 8 | 14) => unwritable(message, location),
        Some(10) => Error::new(
            codes::STORE_UNAVAILABLE,
            format!("The disk under the store {location} failed to read or write. Nothing was half written."),
            "Check that the disk is neither full nor failing, then try again.",
        ),
        Some(11) => damaged(message, location),
        Some(13) => full(location),
        Some(18) => too_large(),
        Some(26) => not_a_store(location),
        _ => Error::internal(message),
    }
}

/// The codes are those of <https://www.postgresql.org/docs/current/errcodes-appendix.html>.
fn explain_postgres(code: &str, message: &str, location: &Location) -> Error {
    match (code, code.get(..2).unwrap_or_default()) {
        (tunnel::INSECURE, _) => insecure(message, location),
        ("53100", _) => full(location),
        ("XX001" | "XX002" | "42P01" | "42703", _) => damaged(message, location),
        ("3D000" | "3F000" | "42501" | "25006", _) | (_, "28") => Error::new(
            codes::STORE_DENIED,
            format!("PostgreSQL at {location} refused: {message}."),
            "Check the user, password and database in --db. The database must exist, and the user must be able to \
             create tables and write in it.",
        ),
        ("42P05" | "26000", _) => Error::new(
            codes::INVALID_SETTINGS,
            format!("A connection pooler in front of {location} mixes up prepared statements: {message}."),
            "Add ?pgbouncer=true to the address in --db, or put the pooler in session mode.",
        ),
        ("55P03", _) | (_, "08" | "40" | "53" | "57" | "58") => unavailable(message, location),
        (_, "54") => too_large(),
        _ => Error::internal(message),
    }
}

fn unavailable(cause: impl std::fmt::Display, location: &Location) -> Error {
    Error::new(
        codes::STORE_UNAVAILABLE,
        format!("The store {location} is not available: {cause}."),
        "Try again shortly; a write is safe to repeat with the same idempotency_key. If this lasts, check the database.",
    )
}

pub(in crate::store) fn insecure(cause: impl std::fmt::Display, location: &Location) -> Error {
    Error::new(
        codes::STORE_DENIED,
        format!("No TLS connection could be made to {location}: {cause}."),
        "Check sslmode and sslrootcert in --db (or else PGSSLROOTCERT and ~/.postgresql/root.crt), and the server's certificate.",
    )
}

fn unwritable(cause: impl std::fmt::Display, location: &Location) -> Error {
    Error::new(
        codes::STORE_DENIED,
        format!("The store {location} cannot be opened for writing: {cause}."),
        "Make the file and its folder writable for this user, or give --db another path.",
    )
}

fn full(location: &Location) -> Error {
    Error::new(
        codes::STORE_FULL,
        format!("The disk under the store {location} is full. Nothing was half written."),
        "Free some space, then make the call again.",
    )
}

pub(in crate::store) fn damaged(message: &str, location: &Location) -> Error {
    Error::new(
        codes::STORE_CORRUPT,
        format!("The store {location} is damaged: {message}."),
        "Keep a copy of it, then restore a backup, or import an export into a new store.",
    )
}

fn too_large() -> Error {
    Error::new(codes::TOO_LARGE, "A value is too large for the database.", "Send less at once.")
}
