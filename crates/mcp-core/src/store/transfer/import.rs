//! Loads an export into an empty store, all or nothing.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use super::export::{FORMAT, Header, Line, Transferred, VERSION};
use crate::{
    Error, Result, codes,
    store::{
        Param, Store, Transaction, migrate,
        table_info::{self, ColumnKind, Table},
    },
};

/// Above the largest row that any server writes, even if every character of it is escaped.
const MAX_LINE_BYTES: usize = 128 << 20;
const BATCH_BYTES: usize = 1 << 20;

struct Lines<R> {
    input: BufReader<R>,
    number: usize,
    line: Vec<u8>,
}

/// Rows of one table that have been read and not yet inserted.
#[derive(Default)]
struct Batch<'a> {
    table: Option<&'a Table>,
    cells: Vec<Param<'static>>,
    bytes: usize,
}

impl Store {
    /// Loads what [`Store::export`] wrote, on either back end and in this or an earlier version. The store must be
    /// empty but for the `replaceable` tables, and stays as it is if anything fails.
    pub async fn import(&self, input: impl AsyncRead + Unpin, replaceable: &[&str]) -> Result<Transferred> {
        let mut lines = Lines { input: BufReader::with_capacity(1 << 16, input), number: 0, line: Vec::new() };
        let header = self.read_header(&mut lines).await?;
        let mut transaction = self.write("migrations").await?;
        claim_empty(&mut transaction, replaceable).await?;
        // Rows of an earlier version go into that version's tables, and are then migrated as its store would be.
        if header.migrations != migrate::applied(&mut transaction).await? {
            for name in table_info::table_names(&mut transaction).await? {
                transaction.script(format!("DROP TABLE {name}")).await?;
            }
            migrate::apply(&mut transaction, Some(&header.migrations)).await?;
        }
        let imported = load(&mut transaction, &mut lines).await?;
        migrate::apply(&mut transaction, None).await?;
        transaction.commit().await?;
        Ok(imported)
    }

    async fn read_header(&self, lines: &mut Lines<impl AsyncRead + Unpin>) -> Result<Header> {
        let server = self.schema().server;
        let first = lines.next::<Value>().await?.filter(|first| first["format"] == FORMAT);
        let first = first.ok_or_else(|| unusable("The file does not begin as an export does"))?;
        let too_new = || {
            let message = format!("The export was made by a newer version of {server}. Nothing was imported.");
            Error::new(codes::STORE_TOO_NEW, message, format!("Upgrade {server}, then import it again."))
        };
        if first["version"].as_u64() > Some(VERSION.into()) {
            return Err(too_new());
        }
        let header: Header = serde_json::from_value(first).map_err(|fault| lines.fault(fault))?;
        if header.server != server {
            let message = format!("The export is of {}, not of {server}. Nothing was imported.", header.server);
            return Err(Error::invalid("file", message, "Import it with the server that made it."));
        }
        if self.schema().is_behind(&header.migrations) { Err(too_new()) } else { Ok(header) }
    }
}

async fn claim_empty(transaction: &mut Transaction, replaceable: &[&str]) -> Result<()> {
    for Table { name, .. } in table_info::data_tables(transaction).await? {
        if transaction.is_postgres() {
            transaction.script(format!("LOCK TABLE {name} IN EXCLUSIVE MODE")).await?;
        }
        if replaceable.contains(&name.as_str()) {
            transaction.script(format!("DELETE FROM {name}")).await?;
        } else if transaction.optional(&format!("SELECT 1 FROM {name} LIMIT 1"), &[]).await?.is_some() {
            let location = transaction.store().location();
            return Err(Error::new(
                codes::STORE_NOT_EMPTY,
                format!("The store {location} already holds data (in {name}), so nothing was imported."),
                "Give --db a new file or an empty database.",
            ));
        }
    }
    Ok(())
}

async fn load(transaction: &mut Transaction, lines: &mut Lines<impl AsyncRead + Unpin>) -> Result<Transferred> {
    let tables = table_info::data_tables(transaction).await?;
    let (mut imported, mut batch, mut last_ids) = (Transferred::default(), Batch::default(), HashMap::new());
    let total_rows = loop {
        let line: Line = lines.next().await?.ok_or_else(|| unusable("The export is cut short: it has no last line"))?;
        if let Some(total_rows) = line.total_rows {
            break total_rows;
        }
        let table = tables.iter().find(|table| Some(&table.name) == line.table.as_ref());
        let table = table.ok_or_else(|| lines.fault("it names none of this server's tables"))?;
        last_ids.extend(line.last_id.map(|last_id| (&table.name, last_id)));
        let Some(row) = line.row else { continue };
        if batch.bytes > BATCH_BYTES || batch.table.is_some_and(|open| open.name != table.name) {
            std::mem::take(&mut batch).insert(transaction).await?;
        }
        batch.table = Some(table);
        batch.bytes += lines.line.len();
        batch.cells.extend(cells(row, table).map_err(|fault| lines.fault(fault))?);
        imported.count(&table.name);
    };
    batch.insert(transaction).await?;
    if lines.next::<Value>().await?.is_some() {
        return Err(lines.fault("it follows the export's last line"));
    }
    if total_rows != imported.rows {
        return Err(unusable(&format!("The export should have {total_rows} rows, but has {}", imported.rows)));
    }
    for table in &tables {
        table.continue_ids(transaction, last_ids.get(&table.name).copied()).await?;
    }
    Ok(imported)
}

fn cells(mut row: Map<String, Value>, table: &Table) -> Result<Vec<Param<'static>>, String> {
    let cells = table.columns.iter().map(|column| {
        let value = row.swap_remove(&column.name).ok_or_else(|| format!("the row has no {}", column.name))?;
        cell(value, column.kind).ok_or_else(|| format!("{} has a value of the wrong type", column.name))
    });
    let cells = cells.collect::<Result<_, _>>()?;
    if row.is_empty() { Ok(cells) } else { Err(format!("the row has a column that {} does not", table.name)) }
}

fn cell(value: Value, kind: ColumnKind) -> Option<Param<'static>> {
    Some(match (kind, value) {
        (ColumnKind::Integer, Value::Null) => Param::Integer(None),
        (ColumnKind::Real, Value::Null) => Param::Real(None),
        (ColumnKind::Text, Value::Null) => Param::Text(None),
        (ColumnKind::Bytes, Value::Null) => Param::Bytes(None),
        (ColumnKind::Integer, number) => Param::Integer(Some(number.as_i64()?)),
        (ColumnKind::Real, number) => Param::Real(Some(number.as_f64()?)),
        (ColumnKind::Text, Value::String(text)) => Param::Text(Some(text.into())),
        (ColumnKind::Bytes, bytes) => {
            Param::Bytes(Some(BASE64_STANDARD.decode(bytes["base64"].as_str()?).ok()?.into()))
        }
        (ColumnKind::Text, _) => return None,
    })
}

impl Batch<'_> {
    async fn insert(self, transaction: &mut Transaction) -> Result<()> {
        let Some(table) = self.table else { return Ok(()) };
        let head = format!("INSERT INTO {} ({})", table.name, table.column_list());
        match transaction.insert_many(&head, table.columns.len(), &self.cells, "").await {
            // Elsewhere a broken constraint is our bug; here it is the file's.
            Err(error) if error.is(codes::INTERNAL) => {
                Err(unusable(&format!("The export's rows for {} repeat a key or lack a value", table.name)))
            }
            inserted => inserted.map(drop),
        }
    }
}

impl<R: AsyncRead + Unpin> Lines<R> {
    /// The next line that is not blank.
    async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        loop {
            self.line.clear();
            self.number += 1;
            let read = (&mut self.input).take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut self.line).await;
            match read.map_err(|cause| self.fault(cause))? {
                0 => return Ok(None),
                length if length > MAX_LINE_BYTES => {
                    let message = format!("Line {} is over {} MiB.", self.number, MAX_LINE_BYTES >> 20);
                    return Err(Error::new(codes::TOO_LARGE, message, "Import a file that `export` wrote."));
                }
                _ => {}
            }
            let text = str::from_utf8(&self.line).map_err(|_| self.fault("it is not UTF-8 text"))?;
            let text = text.trim_start_matches('\u{FEFF}').trim();
            if !text.is_empty() {
                let cut_or_altered = |_| self.fault("it is not a whole line of an export");
                return serde_json::from_str(text).map(Some).map_err(cut_or_altered);
            }
        }
    }

    fn fault(&self, cause: impl std::fmt::Display) -> Error {
        unusable(&format!("Line {} cannot be read: {cause}", self.number))
    }
}

fn unusable(problem: &str) -> Error {
    Error::invalid("file", format!("{problem}. Nothing was imported."), "Make the file again with `export FILE`.")
}
