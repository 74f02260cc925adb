//! Marks with which a reader says where in the file its text stood. They are taken out before the text becomes an item.
//!
//! A mark is a place as JSON between two NULs, which no text has.

use crate::domain::passage::Span;
use crate::domain::passage::place::{Place, Placed};

/// Says that what follows has no place.
pub(super) const END: &str = "\0null\0";

pub(super) fn page(number: u32) -> String {
    mark(&Place::Page(number))
}

pub(super) fn slide(number: u32) -> String {
    mark(&Place::Slide(number))
}

pub(super) fn time(seconds: u32) -> String {
    mark(&Place::Time(seconds))
}

pub(super) fn sheet(name: &str) -> String {
    mark(&Place::Sheet(name.to_owned()))
}

/// The words of the cell at this row and column, both from 0, of the last sheet.
pub(super) fn cell((row, column): (u32, u32), words: &str) -> String {
    format!("{}{words}\0\0", mark(&Place::Cell(row, column)))
}

fn mark(place: &Place) -> String {
    format!("\0{}\0", serde_json::to_string(place).unwrap_or_default())
}

/// The text without its marks, and the places in order. Each reaches up to the next, and a cell lies within its sheet.
pub(super) fn take_out(marked: String) -> (String, Vec<Placed>) {
    if !marked.contains('\0') {
        return (marked, Vec::new());
    }
    let (mut text, mut places) = (String::new(), Vec::<Placed>::new());
    let (mut length, mut outer, mut inner) = (0, None, None);
    for (index, piece) in marked.split('\0').enumerate() {
        let mark = match piece {
            _ if index % 2 == 0 => None,
            "" => {
                inner = None;
                continue;
            }
            _ => serde_json::from_str::<Option<Place>>(piece).ok(),
        };
        let Some(place) = mark else {
            let end = length + piece.trim_end().chars().count();
            for open in [outer, inner].into_iter().flatten().filter(|_| end > length) {
                let open: &mut Placed = &mut places[open];
                open.span.end = end;
            }
            text += piece;
            length += piece.chars().count();
            continue;
        };
        let open = if matches!(place, Some(Place::Cell(..))) { &mut inner } else { &mut outer };
        *open = place.is_some().then_some(places.len());
        places.extend(place.map(|place| Placed { span: Span { start: length, end: length }, place }));
    }
    places.retain(|placed| placed.span.start < placed.span.end);
    (text, places)
}
