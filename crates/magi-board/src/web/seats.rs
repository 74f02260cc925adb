//! The council as the registry has it now.

use askama::Template;
use axum::extract::State;
use mcp_core::Result;
use mcp_core::web::{Page, Visit};

use crate::{Board, Council, SeatType};

#[derive(Template)]
#[template(path = "seats.html")]
struct Seats {
    council: Council,
}

pub(super) async fn show(State(board): State<Board>, visit: Visit) -> Result<Page> {
    Ok(visit.page("Seats", &Seats { council: board.list_seats(&visit.caller).await? }))
}

impl Seats {
    fn active(&self) -> usize {
        self.council.seats.iter().filter(|seat| seat.active).count()
    }

    fn has_no_heads(&self) -> bool {
        self.council.seats.iter().all(|seat| seat.seat_type == SeatType::External)
    }
}
