//! Where in its file a piece of a source's text stood: on a page or a slide, in a cell, or at a time.

use serde::{Deserialize, Serialize};

use super::Span;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    /// From 1.
    Page(u32),
    /// From 1.
    Slide(u32),
    /// In seconds.
    Time(u32),
    Sheet(String),
    /// A row and a column, from 0, of the sheet that the text lies in.
    Cell(u32, u32),
}

/// A place, and the text that stood there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Placed {
    pub span: Span,
    pub place: Place,
}

/// The page on which a span starts, and its other place in words. The places are in order.
pub(crate) fn locate(places: &[Placed], span: Span) -> (Option<u32>, Option<String>) {
    let met = places.iter().filter(|placed| placed.span.start < span.end && span.start < placed.span.end);
    let mut met = met.map(|placed| &placed.place);
    let location = match met.next() {
        Some(Place::Page(page)) => return (Some(*page), None),
        Some(Place::Slide(slide)) => format!("slide {slide}"),
        Some(Place::Time(seconds @ 3600..)) => {
            format!("at {}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Some(Place::Time(seconds)) => format!("at {}:{:02}", seconds / 60, seconds % 60),
        Some(Place::Sheet(name)) => {
            let cells =
                met.map_while(|place| if let Place::Cell(row, column) = *place { Some((row, column)) } else { None });
            let corners = cells.map(|cell| (cell, cell)).reduce(|(first, last), ((row, column), _)| {
                ((first.0.min(row), first.1.min(column)), (last.0.max(row), last.1.max(column)))
            });
            match corners {
                Some((first, last)) if first == last => format!("sheet {name}, cell {}", address(first)),
                Some((first, last)) => format!("sheet {name}, cells {}:{}", address(first), address(last)),
                None => format!("sheet {name}"),
            }
        }
        Some(Place::Cell(..)) | None => return (None, None),
    };
    (None, Some(location))
}

/// `C7` for the seventh row and the third column.
fn address((row, column): (u32, u32)) -> String {
    let rests = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    let letters: Vec<_> = rests.map(|rest| char::from(b'A' + (rest % 26) as u8)).collect();
    format!("{}{}", letters.into_iter().rev().collect::<String>(), u64::from(row) + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_located_by_the_places_that_it_meets() {
        let places = [
            (0, 10, Place::Page(3)),
            (12, 20, Place::Page(4)),
            (20, 30, Place::Time(75)),
            (30, 40, Place::Time(3723)),
            (40, 90, Place::Sheet("P&L".into())),
            (50, 55, Place::Cell(6, 2)),
            (58, 60, Place::Cell(7, 27)),
            (90, 95, Place::Slide(2)),
        ];
        let places = places.map(|(start, end, place)| Placed { span: Span { start, end }, place });
        for (start, end, page, location) in [
            (5, 15, Some(3), None),
            (10, 15, Some(4), None),
            (25, 35, None, Some("at 1:15")),
            (30, 35, None, Some("at 1:02:03")),
            (40, 45, None, Some("sheet P&L")),
            (48, 57, None, Some("sheet P&L, cell C7")),
            (48, 62, None, Some("sheet P&L, cells C7:AB8")),
            (91, 92, None, Some("slide 2")),
            (95, 99, None, None),
        ] {
            assert_eq!(locate(&places, Span { start, end }), (page, location.map(str::to_owned)));
        }
    }
}
