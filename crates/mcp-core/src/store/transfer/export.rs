//! Writes a whole store as JSON Lines: a header, each table's rows, and a last line that counts them.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};
use tokio::io::{AsyncWrite, AsyncWriteExt, BufWriter};

use crate::{
    Error, Result, codes,
    store::{Store, Value, migrate, table_info},
};

pub(super) const FORMAT: &str = "cabinet-export";
pub(super) const VERSION: u32 = 1;

/// What an export or an import carried.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Transferred {
    /// The rows of all tables.
    pub rows: u64,
    /// The rows of each table that has any.
    pub tables: BTreeMap<String, u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) format: String,
    pub(super) version: u32,
    pub(super) server: String,
    pub(super) migrations: migrate::Versions,
}

/// Any line after the header.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Line {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) table: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) row: Option<Map<String, serde_json::Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) last_id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) total_rows: Option<u64>,
}

impl Transferred {
    pub(super) fn count(&mut self, table: &str) {
        self.rows += 1;
        *self.tables.entry(table.to_owned()).or_default() += 1;
    }
}

impl Store {
    /// Writes everything in the store, as it is at one moment, to `output`. Others may go on writing meanwhile.
    pub async fn export(&self, output: impl AsyncWrite + Unpin) -> Result<Transferred> {
        let mut output = BufWriter::with_capacity(1 << 16, output);
        let mut connection = self.snapshot().await?;
        let migrations = migrate::applied(&mut connection).await?;
        let header =
            Header { format: FORMAT.into(), version: VERSION, server: self.schema().server.into(), migrations };
        write_line(&mut output, &header).await?;

        let mut exported = Transferred::default();
        for table in table_info::data_tables(&mut connection).await? {
            let of_table = || Line { table: Some(table.name.clone()), ..Line::default() };
            if let Some(last_id) = table.last_id(&mut connection).await? {
                write_line(&mut output, &Line { last_id: Some(last_id), ..of_table() }).await?;
            }
            let mut rows = connection.stream(&table.select_all(self.location().is_postgres()), &[]);
            while let Some(row) = rows.try_next().await? {
                let names = table.columns.iter().map(|column| column.name.clone());
                let row = names.zip(row.into_values().into_iter().map(to_json)).collect();
                write_line(&mut output, &Line { row: Some(row), ..of_table() }).await?;
                exported.count(&table.name);
            }
        }
        write_line(&mut output, &Line { total_rows: Some(exported.rows), ..Line::default() }).await?;
        output.flush().await.map_err(unwritten)?;
        Ok(exported)
    }
}

fn to_json(value: Value) -> serde_json::Value {
    match value {
        Value::Null => serde_json::Value::Null,
        Value::Integer(number) => number.into(),
        Value::Real(number) => number.into(),
        Value::Text(text) => text.into(),
        Value::Bytes(bytes) => json!({ "base64": BASE64_STANDARD.encode(bytes) }),
    }
}

async fn write_line(output: &mut (impl AsyncWrite + Unpin), line: &impl Serialize) -> Result<()> {
    let mut bytes = serde_json::to_vec(line).map_err(Error::internal)?;
    bytes.push(b'\n');
    output.write_all(&bytes).await.map_err(unwritten)
}

fn unwritten(cause: std::io::Error) -> Error {
    let message = format!("The export could not be written to its end: {cause}.");
    Error::new(codes::OUTPUT_FAILED, message, "Export again, to a place with enough room. The store is unchanged.")
}
