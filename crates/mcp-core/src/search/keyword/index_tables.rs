//! The SQL of the keyword index.

use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

use super::{
    entry::{Analysed, Entry, hash},
    segment::Segment,
};
use crate::{
    Error, Result, codes, params,
    search::Document,
    store::{Connection, Json, Param, Row, Transaction},
};

/// What the store says of a segment, without its entries and pages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::search) struct SegmentInfo {
    pub(in crate::search) pages: Range<i64>,
    pub(in crate::search) size: usize,
    pub(in crate::search) ids: RangeInclusive<i64>,
    /// Changes when a document is removed.
    stamp: i64,
}

/// A collection's segments, oldest first.
pub(in crate::search) async fn segment_infos(
    connection: &mut Connection,
    collection: &str,
) -> Result<Vec<SegmentInfo>> {
    let sql = connection.prefixed(
        "SELECT first_page, page_count, size, lowest_id, highest_id, stamp
         FROM {prefix}_search_segments WHERE collection = $1 ORDER BY first_page",
    );
    let info = |row: &Row| {
        let (first_page, page_count): (i64, i64) = (row.at(0)?, row.at(1)?);
        let (pages, ids) = (first_page..first_page + page_count, row.at(3)?..=row.at(4)?);
        Ok(SegmentInfo { pages, size: row.at(2)?, ids, stamp: row.at(5)? })
    };
    connection.all(&sql, params![collection]).await?.iter().map(info).collect()
}

pub(in crate::search) async fn entries(connection: &mut Connection, info: &SegmentInfo) -> Result<Vec<Entry>> {
    let sql = connection.prefixed("SELECT entries FROM {prefix}_search_segments WHERE first_page = $1");
    let bytes: Vec<u8> = connection.scalar(&sql, params![info.pages.start]).await?;
    Ok(bytes.as_chunks().0.iter().map(Entry::decode).collect())
}

/// All that a search reads, in one statement, which sees one moment and costs one round trip.
#[derive(Default)]
pub(in crate::search) struct Reading {
    pub(in crate::search) pages: HashMap<i64, Vec<u8>>,
    /// In order of their ids.
    pub(in crate::search) newer_fresh: Vec<Analysed>,
    pub(in crate::search) fresh_stamps: i64,
    /// The first page and the stamp of each segment, oldest first.
    segments: Vec<(i64, i64)>,
}

impl Reading {
    /// Reads the pages with these numbers, the fresh documents from `next_id` on, and enough to tell what has changed.
    pub(in crate::search) async fn at(
        connection: &mut Connection,
        collection: &str,
        pages: &[i64],
        next_id: i64,
    ) -> Result<Self> {
        let sql = connection.prefixed(&format!(
            "SELECT -1, number, postings FROM {{prefix}}_search_pages WHERE number IN {}
             UNION ALL SELECT -2, id, terms FROM {{prefix}}_search_fresh WHERE collection = $1 AND id >= $2
             UNION ALL SELECT -3, CAST(COALESCE(SUM(stamp), 0) AS BIGINT), NULL
             FROM {{prefix}}_search_fresh WHERE collection = $1
             UNION ALL SELECT first_page, stamp, NULL FROM {{prefix}}_search_segments WHERE collection = $1",
            connection.integers_in(3)
        ));
        let mut reading = Self::default();
        for row in connection.all(&sql, params![collection, next_id, Json(pages)]).await? {
            match row.at(0)? {
                -1 => drop(reading.pages.insert(row.at(1)?, row.at(2)?)),
                -2 => reading.newer_fresh.push(Analysed::decode(&row.at::<Vec<u8>>(2)?).ok_or_else(damaged)?),
                -3 => reading.fresh_stamps = row.at(1)?,
                first_page => reading.segments.push((first_page, row.at(1)?)),
            }
        }
        reading.newer_fresh.sort_unstable_by_key(|document| document.entry.id);
        reading.segments.sort_unstable();
        Ok(reading)
    }

    pub(in crate::search) fn shows<'a>(&self, segment_infos: impl Iterator<Item = &'a SegmentInfo>) -> bool {
        segment_infos.map(|info| (info.pages.start, info.stamp)).eq(self.segments.iter().copied())
    }
}

pub(in crate::search) async fn segment(connection: &mut Connection, info: &SegmentInfo) -> Result<Segment> {
    let sql = connection
        .prefixed("SELECT postings FROM {prefix}_search_pages WHERE number >= $1 AND number < $2 ORDER BY number");
    let pages = connection.column(&sql, params![info.pages.start, info.pages.end]).await?;
    Ok(Segment { entries: entries(connection, info).await?, pages })
}

/// Stores a segment as its collection's newest.
pub(in crate::search) async fn insert_segment(
    transaction: &mut Transaction,
    collection: &str,
    segment: &Segment,
) -> Result<()> {
    let next = transaction.prefixed("SELECT COALESCE(MAX(number), 0) + 1 FROM {prefix}_search_pages");
    let first_page: i64 = transaction.scalar(&next, &[]).await?;
    let pages = (first_page..).zip(&segment.pages);
    let cells: Vec<_> = pages.flat_map(|(number, page)| [integer(number), Param::Bytes(Some(page.into()))]).collect();
    let head = transaction.prefixed("INSERT INTO {prefix}_search_pages (number, postings)");
    transaction.insert_many(&head, 2, &cells, "").await?;
    let sql = transaction.prefixed(
        "INSERT INTO {prefix}_search_segments
         (first_page, collection, page_count, size, lowest_id, highest_id, stamp, entries)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
    );
    let ids = || segment.entries.iter().map(|entry| entry.id);
    let (lowest, highest, (stamp, entries)) = (ids().min(), ids().max(), encode_entries(segment));
    let (page_count, size) = (segment.pages.len(), segment.size_in_bytes());
    let row = params![first_page, collection, page_count, size, lowest, highest, stamp, entries];
    transaction.execute(&sql, row).await.map(drop)
}

/// Stores a segment's entries again, and those of its pages that have changed.
pub(in crate::search) async fn update_segment(
    transaction: &mut Transaction,
    info: &SegmentInfo,
    segment: &Segment,
    changed_pages: &[usize],
) -> Result<()> {
    let sql = transaction.prefixed("UPDATE {prefix}_search_pages SET postings = $2 WHERE number = $1");
    for &page in changed_pages {
        transaction.execute(&sql, params![info.pages.start + page as i64, segment.pages[page]]).await?;
    }
    let sql = transaction
        .prefixed("UPDATE {prefix}_search_segments SET size = $2, stamp = $3, entries = $4 WHERE first_page = $1");
    let (stamp, entries) = encode_entries(segment);
    transaction.execute(&sql, params![info.pages.start, segment.size_in_bytes(), stamp, entries]).await.map(drop)
}

pub(in crate::search) async fn delete_segment(transaction: &mut Transaction, info: &SegmentInfo) -> Result<()> {
    let sql = transaction.prefixed("DELETE FROM {prefix}_search_pages WHERE number >= $1 AND number < $2");
    transaction.execute(&sql, params![info.pages.start, info.pages.end]).await?;
    let sql = transaction.prefixed("DELETE FROM {prefix}_search_segments WHERE first_page = $1");
    transaction.execute(&sql, params![info.pages.start]).await.map(drop)
}

pub(in crate::search) async fn count_fresh(connection: &mut Connection, collection: &str) -> Result<usize> {
    let sql = connection.prefixed("SELECT COUNT(*) FROM {prefix}_search_fresh WHERE collection = $1");
    connection.scalar(&sql, params![collection]).await
}

pub(in crate::search) async fn insert_fresh(
    transaction: &mut Transaction,
    collection: &str,
    documents: &[Analysed],
) -> Result<()> {
    let cells = documents.iter().flat_map(|document| {
        let Entry { id, stamp, .. } = document.entry;
        [text(collection), integer(id), integer(stamp.into()), Param::Bytes(Some(document.encode().into()))]
    });
    let cells: Vec<_> = cells.collect();
    let head = transaction.prefixed("INSERT INTO {prefix}_search_fresh (collection, id, stamp, terms)");
    transaction.insert_many(&head, 4, &cells, "").await.map(drop)
}

/// Deletes a collection's fresh documents, and returns them in no order.
pub(in crate::search) async fn take_fresh(transaction: &mut Transaction, collection: &str) -> Result<Vec<Analysed>> {
    let sql = transaction.prefixed("DELETE FROM {prefix}_search_fresh WHERE collection = $1 RETURNING terms");
    let rows: Vec<Vec<u8>> = transaction.column(&sql, params![collection]).await?;
    rows.iter().map(|bytes| Analysed::decode(bytes).ok_or_else(damaged)).collect()
}

/// Stores the texts of those documents whose ids are new, and returns those ids.
pub(in crate::search) async fn insert_texts(
    transaction: &mut Transaction,
    collection: &str,
    documents: &[(&Document, u32)],
) -> Result<HashSet<i64>> {
    let cells = documents.iter().flat_map(|&(document, stamp)| {
        [text(collection), integer(document.id), integer(stamp.into()), text(&document.text)]
    });
    let cells: Vec<_> = cells.collect();
    let head = transaction.prefixed("INSERT INTO {prefix}_search_documents (collection, id, stamp, body)");
    let rows = transaction.insert_many(&head, 4, &cells, "ON CONFLICT DO NOTHING RETURNING id").await?;
    rows.iter().map(|row| row.at(0)).collect()
}

/// Deletes the documents' texts, vectors and fresh terms. Returns the ids of those whose terms are in segments.
pub(in crate::search) async fn delete_documents(
    transaction: &mut Transaction,
    collection: &str,
    ids: &[i64],
) -> Result<HashSet<i64>> {
    let mut deleted = [HashSet::new(), HashSet::new()];
    for (table, deleted) in ["documents", "fresh"].into_iter().zip(&mut deleted) {
        let (table, list) = (transaction.prefixed("{prefix}_search_") + table, transaction.integers_in(2));
        let sql = format!("DELETE FROM {table} WHERE collection = $1 AND id IN {list} RETURNING id");
        deleted.extend(transaction.column::<i64>(&sql, params![collection, Json(ids)]).await?);
    }
    Ok(&deleted[0] - &deleted[1])
}

pub(in crate::search) fn damaged() -> Error {
    Error::new(codes::STORE_CORRUPT, "The search index in the store is damaged.", "Restore the store from a backup.")
}

fn encode_entries(segment: &Segment) -> (i64, Vec<u8>) {
    let mut bytes = Vec::with_capacity(segment.entries.len() * Entry::SIZE);
    segment.entries.iter().for_each(|entry| entry.encode(&mut bytes));
    (hash(&bytes).cast_signed(), bytes)
}

fn integer(number: i64) -> Param<'static> {
    Param::Integer(Some(number))
}

fn text(text: &str) -> Param<'_> {
    Param::Text(Some(text.into()))
}
