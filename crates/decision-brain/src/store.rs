//! The only SQL. Each query is written once for both back ends.
//!
//! Some columns have other names than their fields: `lane` is a fact's `group`, `fate` its `withdrawal`, `lineage` its
//! `first_number`, `is_own` its `rank`, and `horizon` a decision's `known_up_to`.

pub(crate) mod citations;
pub(crate) mod contradictions;
pub(crate) mod decisions;
pub(crate) mod entities;
pub(crate) mod facts;
pub(crate) mod groups;
pub(crate) mod labels;
pub(crate) mod places;
pub(crate) mod records;
pub(crate) mod rulings;
pub(crate) mod settings;
pub(crate) mod signals;
pub(crate) mod sources;
pub(crate) mod tables;
#[cfg(feature = "files")]
pub(crate) mod watched;

use mcp_core::store::{Connection, Param, Schema, ToParam, Transaction};
use mcp_core::{Result, migrations, params};

/// The brain's tables.
pub(crate) const SCHEMA: Schema = Schema {
    server: "decision-brain",
    prefix: "brain",
    parts: &[
        migrations!(
            "brain",
            [
                "0001_brain",
                "0002_watch",
                "0003_settings",
                "0004_series",
                "0005_tables",
                "0006_segments",
                "0007_records",
                "0008_places",
                "0009_readings",
                "0010_uploads",
                "0011_doubts"
            ]
        ),
        mcp_core::search::MIGRATIONS,
    ],
};

/// Reserves `count` row numbers and gives the first. None is used again, even after its row is erased.
pub(crate) async fn draw_numbers(transaction: &mut Transaction, counter: &str, count: usize) -> Result<i64> {
    let sql = "INSERT INTO brain_counters (name, last) VALUES ($1, $2)
               ON CONFLICT (name) DO UPDATE SET last = brain_counters.last + excluded.last RETURNING last - $2 + 1";
    if count == 0 { Ok(0) } else { transaction.scalar(sql, params![counter, count]).await }
}

/// The number of the latest fact.
pub(crate) async fn last_fact_number(connection: &mut Connection) -> Result<i64> {
    connection.scalar("SELECT coalesce(max(last), 0) FROM brain_counters WHERE name = 'facts'", &[]).await
}

/// Numbers for `IN (…)`. They are written out, since a list of parameters has a limit and these cannot inject.
fn listed<'a>(numbers: impl IntoIterator<Item = &'a i64>) -> String {
    let numbers: Vec<_> = numbers.into_iter().map(i64::to_string).collect();
    if numbers.is_empty() { "NULL".to_owned() } else { numbers.join(",") }
}

/// The condition that a row is for the segment with this key, or with none for the whole.
fn is_of_segment(alias: &str, key: Option<i64>) -> String {
    key.map_or(format!("{alias}.segment_key IS NULL"), |key| format!("{alias}.segment_key = {key}"))
}

/// Adds one row's cells to those of an `insert_many`.
fn add_row(cells: &mut Vec<Param<'static>>, row: &[Param<'_>]) {
    cells.extend(row.iter().cloned().map(Param::into_owned));
}

/// A `WHERE` clause that is put together from optional parts.
#[derive(Debug, Default, Clone)]
struct Conditions {
    parts: Vec<String>,
    params: Vec<Param<'static>>,
}

impl Conditions {
    fn add(&mut self, condition: impl Into<String>) {
        self.parts.push(condition.into());
    }

    /// Adds a condition in which each `?` stands for `value`, if there is one.
    fn add_with(&mut self, condition: &str, value: Option<impl ToParam>) {
        if let Some(value) = value {
            self.params.push(value.to_param().into_owned());
            self.parts.push(condition.replace('?', &format!("${}", self.params.len())));
        }
    }

    /// Asks that `column` start with `prefix`, in a way that an index can serve.
    fn add_prefix(&mut self, column: &str, prefix: &str) {
        self.add_with(&format!("{column} >= ?"), Some(prefix));
        self.add_with(&format!("{column} < ?"), Some(format!("{prefix}{}", char::MAX)));
    }

    fn sql(&self) -> String {
        if self.parts.is_empty() { "1 = 1".to_owned() } else { format!("({})", self.parts.join(") AND (")) }
    }
}

/// Which predicates a query is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Predicates {
    Exactly(String),
    StartingWith(String),
    /// All but the metrics.
    #[cfg(feature = "web")]
    Spoken,
}

impl Predicates {
    /// Reads `objection:price` as that predicate, and `objection` or `objection:` as its family.
    pub(crate) fn named(name: &str) -> Self {
        match name.split_once(':') {
            None => Self::StartingWith(format!("{name}:")),
            Some((family, "" | "*")) => Self::StartingWith(format!("{family}:")),
            Some(_) => Self::Exactly(name.to_owned()),
        }
    }

    fn restrict(&self, conditions: &mut Conditions, column: &str) {
        match self {
            Self::Exactly(name) => conditions.add_with(&format!("{column} = ?"), Some(name)),
            Self::StartingWith(prefix) => conditions.add_prefix(column, prefix),
            #[cfg(feature = "web")]
            Self::Spoken => conditions.add(format!("substr({column}, 1, 7) <> 'metric:'")),
        }
    }
}
