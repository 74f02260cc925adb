//! The stored predicates, and the words by which a question finds them.

use std::collections::BTreeSet;

use mcp_core::store::{Connection, Param, Transaction, placeholders};
use mcp_core::{Result, params};

use super::{Conditions, Predicates, add_row};
use crate::domain::fact::Predicate;
use crate::domain::statement::Statement;

pub(super) const MAX_PREDICATES_LISTED: usize = 40;

/// Lists the predicates of some new facts under their words.
pub(super) async fn record(transaction: &mut Transaction, statements: &[Statement]) -> Result<()> {
    let mut labels = Vec::new();
    for predicate in statements.iter().map(|statement| &statement.fact.predicate).collect::<BTreeSet<_>>() {
        // The empty word lists every predicate, also one whose topic is all stop words.
        for word in predicate.topic_stems().into_iter().chain([String::new()]) {
            add_row(&mut labels, params![word, predicate.as_str()]);
        }
    }
    transaction
        .insert_many("INSERT INTO brain_labels (word, predicate)", 2, &labels, "ON CONFLICT DO NOTHING")
        .await
        .map(drop)
}

/// The stored predicates whose topics have any of these stems.
pub(crate) async fn predicates_with(connection: &mut Connection, stems: &[String]) -> Result<Vec<Predicate>> {
    let sql = format!(
        "SELECT predicate FROM brain_labels WHERE word IN ({}) GROUP BY predicate
         ORDER BY count(*) DESC, length(predicate), predicate LIMIT 300",
        placeholders(1, stems.len())
    );
    let stems: Vec<_> = stems.iter().map(|stem| Param::Text(Some(stem.into()))).collect();
    connection.all(&sql, &stems).await?.iter().map(|row| row.word("predicate")).collect()
}

/// The stored predicates of a family, or the one that is named.
pub(crate) async fn stored_predicates(connection: &mut Connection, predicates: &Predicates) -> Result<Vec<String>> {
    let mut conditions = Conditions::default();
    predicates.restrict(&mut conditions, "predicate");
    let sql = format!(
        "SELECT predicate FROM brain_labels WHERE word = '' AND {} ORDER BY predicate LIMIT {MAX_PREDICATES_LISTED}",
        conditions.sql()
    );
    connection.column(&sql, &conditions.params).await
}
