//! Cuts lists into pages. The cursor of a ranked search carries what is left of its ranking.

use mcp_core::page::{Listing, MAX_TEXT_CHARS, Paging, fitting};
use mcp_core::search::RankedIds;
use serde::Serialize;

/// The most JSON for a row that is a whole reply, which then stays under the 30,000 characters that hosts pass on.
pub(super) const MAX_SINGLE_ROW_CHARS: usize = MAX_TEXT_CHARS + 8000;

/// How many rows are described between two looks at whether the page is full.
const ROWS_PER_LOOK: usize = 4;

/// A page whose rows do not hold their own position. `position_of` is given the index of the last one that fits.
pub(super) fn page_of<T: Serialize, P: Serialize>(
    listing: &Listing,
    rows: Vec<T>,
    limit: usize,
    total: u64,
    position_of: impl FnOnce(usize) -> P,
) -> (Vec<T>, Paging) {
    let kept = fitting(&rows, limit);
    listing.page(rows, limit, total, |_| position_of(kept - 1))
}

/// Whether the page is already full, so that no more queries are spent on further rows.
pub(super) fn is_overfull<T: Serialize>(rows: &[T], limit: usize) -> bool {
    rows.len().is_multiple_of(ROWS_PER_LOOK) && fitting(rows, limit) < rows.len()
}

/// How many characters a row takes on a page.
pub(in crate::service) fn json_length(row: &impl Serialize) -> usize {
    serde_json::to_string(row).map_or(0, |json| json.encode_utf16().count())
}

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
