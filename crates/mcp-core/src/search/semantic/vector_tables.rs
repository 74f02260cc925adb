//! The SQL of embedding: what waits to be embedded, who may do it, and the vectors.

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;

use super::{models::SentenceModel, vectors::Vectors};
use crate::{
    Result, now, params,
    search::Coverage,
    store::{Connection, Row, Transaction},
};

/// A document that has no vectors from the model in use.
pub(super) struct Waiting {
    collection: String,
    id: i64,
    stamp: i64,
    pub(super) text: String,
}

/// Up to `limit` documents that no model has embedded or, failing that, that a model other than `replacing_all_but` has.
pub(super) async fn waiting(
    connection: &mut Connection,
    replacing_all_but: Option<&str>,
    limit: usize,
) -> Result<Vec<Waiting>> {
    // Unlike `<>`, each of these is one range of the index.
    let ranges =
        [Some(("=", "")), replacing_all_but.map(|model| ("<", model)), replacing_all_but.map(|model| (">", model))];
    let from_row =
        |row: &Row| Ok(Waiting { collection: row.at(0)?, id: row.at(1)?, stamp: row.at(2)?, text: row.at(3)? });
    for (operator, model) in ranges.into_iter().flatten() {
        let sql = connection.prefixed(&format!(
            "SELECT collection, id, stamp, body FROM {{prefix}}_search_documents WHERE model {operator} $1
             ORDER BY model, collection, batch LIMIT $2"
        ));
        let rows = connection.all(&sql, params![model, limit]).await?;
        if !rows.is_empty() {
            return rows.iter().map(from_row).collect();
        }
    }
    Ok(Vec::new())
}

/// How many documents, of one collection or of all, have vectors from `model`, or from any if none is named.
pub(super) async fn coverage(
    connection: &mut Connection,
    collection: Option<&str>,
    model: Option<&str>,
) -> Result<Coverage> {
    let sql = connection
        .prefixed("SELECT model, COUNT(*) FROM {prefix}_search_documents WHERE $1 IN ('', collection) GROUP BY model");
    let mut coverage = Coverage { embedded: 0, total: 0 };
    for row in connection.all(&sql, params![collection.unwrap_or_default()]).await? {
        let (name, count) = (row.at::<String>(0)?, row.at::<i64>(1)?.unsigned_abs());
        coverage.total += count;
        if model.map_or(!name.is_empty(), |model| model == name) {
            coverage.embedded += count;
        }
    }
    Ok(coverage)
}

/// Whether a process other than `holder` is embedding.
pub(super) async fn is_leased_to_another(connection: &mut Connection, holder: i64) -> Result<bool> {
    let sql = connection.prefixed("SELECT COUNT(*) FROM {prefix}_search_lease WHERE holder <> $1 AND expires_at > $2");
    connection.scalar(&sql, params![holder, now()]).await
}

/// Takes, renews or ends the lease, and draws a batch number. Gives none if another process holds the lease.
pub(super) async fn lease(transaction: &mut Transaction, holder: i64, until: DateTime<Utc>) -> Result<Option<i64>> {
    // An import brings vectors but no lease, and the numbers have to go on from theirs.
    let sql = transaction.prefixed(
        "INSERT INTO {prefix}_search_lease AS lease (id, holder, expires_at, batch) VALUES (1, $1, $2, 1 + COALESCE(
             (SELECT batch FROM {prefix}_search_lease), (SELECT MAX(batch) FROM {prefix}_search_documents), 0))
         ON CONFLICT (id) DO UPDATE SET holder = $1, expires_at = $2, batch = lease.batch + 1
         WHERE lease.holder = $1 OR lease.expires_at <= $3 RETURNING batch",
    );
    transaction.optional(&sql, params![holder, until, now()]).await?.map(|row| row.at(0)).transpose()
}

/// Stores a document's vectors, unless it has been changed or removed meanwhile.
pub(super) async fn store(
    transaction: &mut Transaction,
    document: &Waiting,
    model: &str,
    batch: i64,
    vectors: &[u8],
) -> Result<()> {
    let sql = transaction.prefixed(
        "UPDATE {prefix}_search_documents SET model = $1, batch = $2, vectors = $3
         WHERE collection = $4 AND id = $5 AND stamp = $6",
    );
    let Waiting { collection, id, stamp, .. } = document;
    transaction.execute(&sql, params![model, batch, vectors, collection, id, stamp]).await.map(drop)
}

/// Adds the vectors that have been stored since `vectors` was last brought up to date.
pub(super) async fn read_new(
    connection: &mut Connection,
    collection: &str,
    model: &SentenceModel,
    vectors: &mut Vectors,
) -> Result<()> {
    let sql = connection.prefixed(
        "SELECT id, stamp, batch, vectors FROM {prefix}_search_documents
         WHERE model = $1 AND collection = $2 AND batch > $3",
    );
    let mut last_batch = vectors.batch;
    let mut rows = connection.stream(&sql, params![model.name, collection, last_batch]);
    while let Some(row) = rows.try_next().await? {
        vectors.push(row.at(0)?, row.at(1)?, &row.at::<Vec<u8>>(3)?, model.encoder.width());
        last_batch = last_batch.max(row.at(2)?);
    }
    // Only now, so that a read that is cut short is made again.
    vectors.batch = last_batch;
    Ok(())
}
