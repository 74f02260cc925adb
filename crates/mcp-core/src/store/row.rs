//! A row of a result, the same from either back end.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use sqlx::{Column, Row as _, TypeInfo, ValueRef, postgres::PgRow, sqlite::SqliteRow};

use super::{FromValue, Json, Value, Word, value::reveal_nul};
use crate::{Error, Result, codes};

/// One row of a result.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    columns: Arc<[String]>,
    values: Vec<Value>,
}

impl Row {
    /// The value in `column`.
    pub fn get<T: FromValue>(&self, column: &str) -> Result<T> {
        let index = self.columns.iter().position(|name| name == column);
        self.at(index.ok_or_else(|| Error::internal(format!("the query has no column {column}")))?)
    }

    /// The value in the column at `index`, from 0.
    pub fn at<T: FromValue>(&self, index: usize) -> Result<T> {
        self.values.get(index).and_then(T::from_value).ok_or_else(|| {
            let column = self.columns.get(index).map_or("?", String::as_str);
            Error::new(
                codes::STORE_CORRUPT,
                format!("A value in the store's column {column} is not what this program writes there."),
                "If the store was edited by hand, undo that; otherwise restore it from a backup.",
            )
        })
    }

    /// The value that was stored in `column` as [`Json`].
    pub fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        self.get(column).map(|Json(value)| value)
    }

    /// The value that was stored in `column` as a [`Word`].
    pub fn word<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        self.get(column).map(|Word(value)| value)
    }

    /// Every cell, in the query's order.
    pub fn into_values(self) -> Vec<Value> {
        self.values
    }
}

/// Turns one query's rows into ours, which share their column names.
#[derive(Default)]
pub(super) struct Decoder {
    columns: Option<Arc<[String]>>,
}

impl Decoder {
    pub(super) fn sqlite(&mut self, row: &SqliteRow) -> sqlx::Result<Row> {
        self.decode(row, |index| {
            let cell = row.try_get_raw(index)?;
            Ok(match cell.type_info().name() {
                _ if cell.is_null() => Value::Null,
                "INTEGER" => Value::Integer(row.try_get_unchecked(index)?),
                "REAL" => Value::Real(row.try_get_unchecked(index)?),
                "BLOB" => Value::Bytes(row.try_get_unchecked(index)?),
                _ => Value::Text(reveal_nul(row.try_get_unchecked(index)?)),
            })
        })
    }

    pub(super) fn postgres(&mut self, row: &PgRow) -> sqlx::Result<Row> {
        self.decode(row, |index| {
            Ok(match row.column(index).type_info().name() {
                "VOID" => Value::Null,
                _ if row.try_get_raw(index)?.is_null() => Value::Null,
                "INT8" | "INT4" | "INT2" => Value::Integer(row.try_get_unchecked(index)?),
                "BOOL" => Value::Integer(row.try_get::<bool, _>(index)?.into()),
                "FLOAT8" => Value::Real(row.try_get(index)?),
                "BYTEA" => Value::Bytes(row.try_get(index)?),
                _ => Value::Text(reveal_nul(row.try_get(index)?)),
            })
        })
    }

    fn decode(&mut self, row: &impl sqlx::Row, cell: impl Fn(usize) -> sqlx::Result<Value>) -> sqlx::Result<Row> {
        let names = || row.columns().iter().map(|column| column.name().to_owned()).collect();
        let columns = self.columns.get_or_insert_with(names).clone();
        Ok(Row { values: (0..columns.len()).map(cell).collect::<sqlx::Result<_>>()?, columns })
    }
}
