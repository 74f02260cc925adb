//! Asks the database which tables a server has, so that copying a store needs no list of them.

use super::{Connection, Transaction};
use crate::{Result, params};

/// Tables about the processes on one store, which mean nothing on another.
const LOCAL: [&str; 5] = ["migrations", "search_lease", "secrets", "sessions", "signals"];

pub(super) struct Table {
    pub(super) name: String,
    /// By name, since the two back ends need not declare them in one order.
    pub(super) columns: Vec<Column>,
}

pub(super) struct Column {
    pub(super) name: String,
    pub(super) kind: ColumnKind,
    /// Its place in the primary key from 1, or 0.
    key_position: i64,
    /// Whether the database generates its values, and never the same one twice.
    is_serial: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ColumnKind {
    Integer,
    Real,
    Text,
    Bytes,
}

/// The tables that hold what users stored.
pub(super) async fn data_tables(connection: &mut Connection) -> Result<Vec<Table>> {
    let prefix = connection.prefixed("{prefix}_");
    let mut tables = Vec::new();
    for name in table_names(connection).await? {
        if !LOCAL.contains(&&name[prefix.len()..]) {
            tables.push(Table { columns: columns(connection, &name).await?, name });
        }
    }
    Ok(tables)
}

/// All of the server's tables, in order.
pub(super) async fn table_names(connection: &mut Connection) -> Result<Vec<String>> {
    let select = if connection.is_postgres() {
        "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()"
    } else {
        "SELECT name FROM sqlite_schema WHERE type = 'table'"
    };
    let prefix = connection.prefixed("{prefix}_");
    let mut names: Vec<String> = connection.column(select, &[]).await?;
    names.retain(|name| name.starts_with(&prefix));
    names.sort();
    Ok(names)
}

async fn columns(connection: &mut Connection, table: &str) -> Result<Vec<Column>> {
    let select = if connection.is_postgres() {
        "SELECT attname::text, format_type(atttypid, NULL), attidentity <> '',
                coalesce(array_position(conkey, attnum), 0)
         FROM pg_attribute LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'
         WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped"
    } else {
        "SELECT name, lower(type), pk = 1 AND (SELECT sql LIKE '%AUTOINCREMENT%' FROM sqlite_schema WHERE name = $1), pk
         FROM pragma_table_info($1)"
    };
    let mut columns = Vec::new();
    for row in connection.all(select, params![table]).await? {
        let kind = match row.at::<String>(1)?.as_str() {
            "integer" | "bigint" => ColumnKind::Integer,
            "real" | "double precision" => ColumnKind::Real,
            "blob" | "bytea" => ColumnKind::Bytes,
            _ => ColumnKind::Text,
        };
        columns.push(Column { name: row.at(0)?, kind, is_serial: row.at(2)?, key_position: row.at(3)? });
    }
    columns.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(columns)
}

impl Table {
    pub(super) fn column_list(&self) -> String {
        Vec::from_iter(self.columns.iter().map(|column| format!("\"{}\"", column.name))).join(", ")
    }

    /// A query for every row, in an order that is the same on both back ends.
    pub(super) fn select_all(&self, is_postgres: bool) -> String {
        let mut key: Vec<_> = self.columns.iter().filter(|column| column.key_position > 0).collect();
        key.sort_by_key(|column| column.key_position);
        let order = key.iter().map(|column| {
            let collation = if is_postgres && column.kind == ColumnKind::Text { " COLLATE \"C\"" } else { "" };
            format!("\"{}\"{collation}, ", column.name)
        });
        format!("SELECT {} FROM {} ORDER BY {}1", self.column_list(), self.name, String::from_iter(order))
    }

    /// The highest id that was ever generated, which a deleted row may have had.
    pub(super) async fn last_id(&self, connection: &mut Connection) -> Result<Option<i64>> {
        let Some(serial) = self.serial() else { return Ok(None) };
        let row = if connection.is_postgres() {
            let select = "SELECT pg_sequence_last_value(pg_get_serial_sequence($1, $2)::regclass)";
            connection.optional(select, params![self.name, serial]).await?
        } else {
            connection.optional("SELECT seq FROM sqlite_sequence WHERE name = $1", params![self.name]).await?
        };
        row.map_or(Ok(None), |row| row.at(0))
    }

    /// Makes the next id follow both `last_id` and every row that is there.
    pub(super) async fn continue_ids(&self, transaction: &mut Transaction, last_id: Option<i64>) -> Result<()> {
        let Some(serial) = self.serial() else { return Ok(()) };
        let highest = transaction.scalar(&format!("SELECT max(\"{serial}\") FROM {}", self.name), &[]).await?;
        let Some(last_id) = last_id.max(highest).filter(|id| *id > 0) else { return Ok(()) };
        if transaction.is_postgres() {
            let set = "SELECT setval(pg_get_serial_sequence($1, $2), $3)";
            return transaction.all(set, params![self.name, serial, last_id]).await.map(drop);
        }
        transaction.execute("DELETE FROM sqlite_sequence WHERE name = $1", params![self.name]).await?;
        let insert = "INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)";
        transaction.execute(insert, params![self.name, last_id]).await.map(drop)
    }

    fn serial(&self) -> Option<&str> {
        self.columns.iter().find(|column| column.is_serial).map(|column| column.name.as_str())
    }
}
