//! Pages of a ranked search, whose cursor carries what is left of the ranking.

use mcp_core::page::{Listing, Paging, fitting};
use mcp_core::search::RankedIds;
use serde::Serialize;

/// The ids that the next page may show.
pub(super) fn next_ids(ranked: &RankedIds, limit: usize) -> &[i64] {
    &ranked.ids()[..limit.min(ranked.ids().len())]
}

/// A page of those [`next_ids`] that still have a row, each given with its id.
pub(super) fn ranked_page<T: Serialize>(
    listing: &Listing,
    ranked: &RankedIds,
    limit: usize,
    rows: Vec<(i64, T)>,
) -> (Vec<T>, Paging) {
    let (ids, mut rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    rows.truncate(fitting(&rows, limit));
    let first_left = ids.get(rows.len()).and_then(|left| ranked.ids().iter().position(|id| id == left));
    let rest = ranked.after(first_left.unwrap_or(limit));
    let (rows, mut paging) = listing.page(rows, limit, ranked.total() as u64, |_| ());
    paging.next_cursor = rest.map(|rest| listing.cursor(&rest));
    paging.has_more = paging.next_cursor.is_some();
    (rows, paging)
}
