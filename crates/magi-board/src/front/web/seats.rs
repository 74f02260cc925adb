//! The council as the settings have it now, and what each head is doing.

use askama::Template;
use axum::extract::State;
use mcp_core::Result;
use mcp_core::web::{Page, Visit, message};

use crate::service::SeatActivity;
use crate::{Board, Council, SeatType};

#[derive(Template)]
#[template(path = "seats.html")]
struct SeatsPage {
    council: Council,
    /// In the order of the seats.
    activity: Vec<SeatActivity>,
}

pub(super) async fn show(State(board): State<Board>, visit: Visit) -> Result<Page> {
    let council = board.list_seats(&visit.caller).await?;
    let names: Vec<_> = council.seats.iter().map(|seat| seat.name.as_str()).collect();
    let activity = board.activity_of(&visit.caller, &names).await?;
    Ok(visit.page("Seats", &SeatsPage { council, activity }))
}

impl SeatsPage {
    fn active(&self) -> usize {
        self.council.seats.iter().filter(|seat| seat.active).count()
    }

    fn has_no_heads(&self) -> bool {
        self.council.seats.iter().all(|seat| seat.seat_type == SeatType::External)
    }
}
