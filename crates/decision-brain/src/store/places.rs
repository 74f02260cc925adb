//! Where in its file each piece of a source's text stood.

use mcp_core::store::{Connection, Transaction};
use mcp_core::{Error, Result, params};
use uuid::Uuid;

use super::add_row;
use crate::domain::passage::Span;
use crate::domain::passage::place::{Place, Placed};

/// A sheet has a place for each cell, which would be too many rows.
const PLACES_PER_ROW: usize = 200;

/// Stores a source's places, unless it has some.
pub(crate) async fn save(transaction: &mut Transaction, source: i64, places: &[Placed]) -> Result<()> {
    let count = "SELECT count(*) FROM brain_places WHERE source = $1";
    if places.is_empty() || transaction.scalar::<i64>(count, params![source]).await? > 0 {
        return Ok(());
    }
    let mut cells = Vec::new();
    for places in places.chunks(PLACES_PER_ROW) {
        let end = places.iter().map(|placed| placed.span.end).fold(0, usize::max);
        let listed: Vec<_> = places.iter().map(|Placed { span, place }| (span.start, span.end, place)).collect();
        let listed = serde_json::to_string(&listed).map_err(Error::internal)?;
        add_row(&mut cells, params![source, places[0].span.start, end, listed]);
    }
    let head = "INSERT INTO brain_places (source, span_start, span_end, places)";
    transaction.insert_many(head, 4, &cells, "").await.map(drop)
}

/// The places that a span of the source meets, and some around them, in order.
pub(crate) async fn around(connection: &mut Connection, source: Uuid, span: Span) -> Result<Vec<Placed>> {
    let sql = "SELECT p.places FROM brain_places p JOIN brain_sources s ON s.number = p.source
               WHERE s.id = $1 AND p.span_start < $2 AND p.span_end > $3 ORDER BY p.span_start";
    let mut places = Vec::new();
    for row in connection.all(sql, params![source, span.end, span.start]).await? {
        let listed: Vec<(usize, usize, Place)> =
            serde_json::from_str(&row.get::<String>("places")?).map_err(Error::internal)?;
        places.extend(listed.into_iter().map(|(start, end, place)| Placed { span: Span { start, end }, place }));
    }
    Ok(places)
}
