//! Adds and removes documents. A new document is *fresh*: its text and its terms are one row each. Once a collection
//! has enough fresh documents, they are packed into a segment.

use std::collections::BTreeMap;

use super::{
    entry::{Analysed, Entry, measure_affinities},
    index_tables,
    segment::{Segment, segments_to_merge},
};
use crate::{Result, search::Document, store::Transaction};

/// A process reads all of a collection's fresh documents before its first search, so they are kept few.
const FRESH_LIMIT: usize = 96;
/// A large batch is indexed in parts, which bounds the size of a segment.
const LARGEST_RUN: usize = 2_048;
/// Whoever changes segments holds this. Adding a fresh document needs no lock, so writers seldom wait for each other.
pub(in crate::search) const SEGMENTS_LOCK: &str = "search segments";

pub(in crate::search) async fn put(
    transaction: &mut Transaction,
    collection: &str,
    documents: &[Document],
) -> Result<()> {
    let last_of_each: BTreeMap<_, _> = documents.iter().map(|document| (document.id, document)).collect();
    for run in Vec::from_iter(last_of_each.into_values()).chunks(LARGEST_RUN) {
        let analysed: Vec<_> = run.iter().copied().map(Analysed::of).collect();
        let stamped = run.iter().copied().zip(analysed.iter().map(|document| document.entry.stamp));
        store_texts(transaction, collection, stamped.collect()).await?;
        if analysed.len() + index_tables::count_fresh(transaction, collection).await? < FRESH_LIMIT {
            index_tables::insert_fresh(transaction, collection, &analysed).await?;
        } else {
            make_segment(transaction, collection, analysed).await?;
        }
    }
    Ok(())
}

pub(in crate::search) async fn remove(transaction: &mut Transaction, collection: &str, ids: &[i64]) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    transaction.lock(SEGMENTS_LOCK).await?;
    let settled = index_tables::delete_documents(transaction, collection, ids).await?;
    for info in index_tables::segment_infos(transaction, collection).await? {
        if !settled.iter().any(|id| info.ids.contains(id)) {
            continue;
        }
        let mut segment = index_tables::segment(transaction, &info).await?;
        let changed_pages = segment.remove(|id| settled.contains(&id));
        if segment.entries.iter().any(Entry::is_live) {
            index_tables::update_segment(transaction, &info, &segment, &changed_pages).await?;
        } else {
            index_tables::delete_segment(transaction, &info).await?;
        }
    }
    Ok(())
}

async fn store_texts(
    transaction: &mut Transaction,
    collection: &str,
    mut documents: Vec<(&Document, u32)>,
) -> Result<()> {
    let new = index_tables::insert_texts(transaction, collection, &documents).await?;
    documents.retain(|(document, _)| !new.contains(&document.id));
    let replaced: Vec<_> = documents.iter().map(|(document, _)| document.id).collect();
    remove(transaction, collection, &replaced).await?;
    index_tables::insert_texts(transaction, collection, &documents).await.map(drop)
}

/// Makes one segment of the fresh documents, of `documents`, and of the newest segments if they are small.
async fn make_segment(transaction: &mut Transaction, collection: &str, mut documents: Vec<Analysed>) -> Result<()> {
    transaction.lock(SEGMENTS_LOCK).await?;
    documents.extend(index_tables::take_fresh(transaction, collection).await?);
    documents.sort_unstable_by_key(|document| document.entry.id);
    measure_affinities(&mut documents);
    let newest = Segment::of(&documents);
    let segment_infos = index_tables::segment_infos(transaction, collection).await?;
    let sizes: Vec<_> = segment_infos.iter().map(|info| info.size).collect();
    let mut segments = Vec::new();
    for info in &segment_infos[segment_infos.len() - segments_to_merge(&sizes, newest.size_in_bytes())..] {
        segments.push(index_tables::segment(transaction, info).await?);
        index_tables::delete_segment(transaction, info).await?;
    }
    segments.push(newest);
    index_tables::insert_segment(transaction, collection, &Segment::merge(segments)).await
}
