//! What the forms do.

use axum::extract::State;
use axum::response::Response;
use mcp_core::web::{Fields, Visit};
use mcp_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::look::thread_link;
use crate::{Action, Board, CancelDecision, CastPosition, GetDecision, Position, PostMessage, StartDecision};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arbitrate {
    decision_id: i64,
    author: Option<String>,
    ruling: Option<Position>,
    reasons: String,
}

pub(super) async fn start(
    State(board): State<Board>,
    visit: Visit,
    Fields(request): Fields<StartDecision>,
) -> Result<Response> {
    // With no box ticked the form names no seats, which for a tool means all of them.
    if request.seats.is_none() {
        return Err(Error::invalid("seats", "No seat is chosen.", "Tick the seats to ask."));
    }
    let id = board.start_decision(&visit.caller, request).await?.decision_id;
    Ok(visit.redirect(&format!("decisions/{id}"), ""))
}

pub(super) async fn vote(
    State(board): State<Board>,
    visit: Visit,
    Fields(mut request): Fields<CastPosition>,
) -> Result<Response> {
    request.conditions = request.conditions.iter().flat_map(|text| text.lines()).map(str::to_owned).collect();
    let id = request.decision_id;
    let notice = match board.cast_position(&visit.caller, request).await?.action {
        Some(Action::Close) => "Your vote is counted, and the decision has its ruling.",
        Some(Action::NextRound) => "Your vote is counted, and another round has begun.",
        Some(Action::Split) => "Your vote is counted. There is no majority, so an arbiter must rule.",
        Some(Action::Wait) | None => "Your vote is counted.",
    };
    Ok(to_decision(&visit, id, notice))
}

pub(super) async fn arbitrate(
    State(board): State<Board>,
    visit: Visit,
    Fields(Arbitrate { decision_id, author, ruling, reasons }): Fields<Arbitrate>,
) -> Result<Response> {
    board.get_decision(&visit.caller, GetDecision::new(decision_id)).await?.require_split()?;
    let request = PostMessage { author, ..PostMessage::arbitration(decision_id, ruling, reasons) };
    let notice = match board.post_message(&visit.caller, request).await?.arbitrated_decision {
        Some(_) => "Your ruling is on record.",
        None => "The decision had just ended, so your ruling is only a message in its journal.",
    };
    Ok(to_decision(&visit, decision_id, notice))
}

pub(super) async fn cancel(
    State(board): State<Board>,
    visit: Visit,
    Fields(request): Fields<CancelDecision>,
) -> Result<Response> {
    let id = board.cancel_decision(&visit.caller, request).await?.dossier.id;
    Ok(to_decision(&visit, id, "The decision is cancelled."))
}

pub(super) async fn post(
    State(board): State<Board>,
    visit: Visit,
    Fields(request): Fields<PostMessage>,
) -> Result<Response> {
    let link = thread_link(&request.thread);
    board.post_message(&visit.caller, request).await?;
    Ok(visit.redirect(&link, ""))
}

fn to_decision(visit: &Visit, id: i64, notice: &str) -> Response {
    visit.redirect(&format!("decisions/{id}#outcome"), notice)
}
