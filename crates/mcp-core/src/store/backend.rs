//! What is particular to SQLite or to PostgreSQL: connecting, locking, column types and error codes. It knows no
//! server's tables.

pub(super) mod dialect;
pub(super) mod failure;
pub(super) mod postgres;
pub(super) mod sqlite;
