//! What the forms do.

use axum::extract::State;
use axum::response::Response;
use mcp_core::web::{Fields, Visit};
use mcp_core::{Error, IdempotencyKey, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::marks::thread_link;
use super::name_choice::NameChoice;
use crate::service::thread_name::decision_of;
use crate::{Action, Board, CancelDecision, CastPosition, Position, PostMessage, ReadThread, StartDecision};

/// The choice in which the browser keeps the seat that its owner last voted as.
pub(super) const LAST_SEAT: &str = "seat";

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arbitrate {
    decision_id: i64,
    author: Option<String>,
    ruling: Option<Position>,
    reasons: String,
    idempotency_key: Option<IdempotencyKey>,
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
    let name = request.created_by.clone();
    let id = board.start_decision(&visit.caller, request).await?.decision_id;
    Ok(NameChoice::remember(&visit, name.as_deref(), visit.redirect(&format!("decisions/{id}"), "")))
}

pub(super) async fn vote(
    State(board): State<Board>,
    visit: Visit,
    Fields(mut request): Fields<CastPosition>,
) -> Result<Response> {
    // With any other position the field is hidden, and what is left in it is no part of the vote.
    let typed = request.conditions.iter().filter(|_| request.position == Position::Conditional);
    request.conditions = typed.flat_map(|text| text.lines()).map(str::to_owned).collect();
    let (id, seat) = (request.decision_id, request.author.clone().unwrap_or_default());
    let notice = match board.cast_position(&visit.caller, request).await?.action {
        Some(Action::Close) => "Your vote is counted, and the decision has its ruling.",
        Some(Action::NextRound) => "Your vote is counted, and another round has begun.",
        Some(Action::Split) => "Your vote is counted. There is no majority, so an arbiter must rule.",
        Some(Action::Wait) | None => "Your vote is counted.",
    };
    Ok(visit.remembering(to_decision(&visit, id, notice), LAST_SEAT, &seat))
}

pub(super) async fn arbitrate(
    State(board): State<Board>,
    visit: Visit,
    Fields(Arbitrate { decision_id, author, ruling, reasons, idempotency_key }): Fields<Arbitrate>,
) -> Result<Response> {
    let request = PostMessage::arbitration(decision_id, ruling, reasons);
    // The service would name the argument of its tool.
    mcp_core::arguments::require_text("reasons", &request.body)?;
    board.arbitrate(&visit.caller, PostMessage { author: author.clone(), idempotency_key, ..request }).await?;
    Ok(NameChoice::remember(&visit, author.as_deref(), to_decision(&visit, decision_id, "Your ruling is on record.")))
}

pub(super) async fn cancel(
    State(board): State<Board>,
    visit: Visit,
    Fields(request): Fields<CancelDecision>,
) -> Result<Response> {
    let name = request.author.clone();
    let id = board.cancel_decision(&visit.caller, request).await?.dossier.id;
    Ok(NameChoice::remember(&visit, name.as_deref(), to_decision(&visit, id, "The decision is cancelled.")))
}

pub(super) async fn post(
    State(board): State<Board>,
    visit: Visit,
    Fields(request): Fields<PostMessage>,
) -> Result<Response> {
    let (name, link) = (request.author.clone(), thread_link(&board.thread_called(&request.thread).await?));
    board.post_message(&visit.caller, request).await?;
    Ok(NameChoice::remember(&visit, name.as_deref(), visit.redirect(&link, "")))
}

pub(super) async fn begin_thread(
    State(board): State<Board>,
    visit: Visit,
    Fields(request): Fields<PostMessage>,
) -> Result<Response> {
    let (name, thread) = (request.author.clone(), board.thread_called(&request.thread).await?);
    if let Some(id) = decision_of(&thread) {
        let message = format!("The name {thread} is kept for the journal of decision {id}.");
        return Err(Error::invalid("thread", message, "Choose another name."));
    }
    let last_id = board.read_thread(&visit.caller, ReadThread::since(&request.thread, i64::MAX)).await?.max_id;
    let was_there = !board.post_message(&visit.caller, request).await?.replayed && last_id.is_some();
    let notice =
        if was_there { "A thread of that name was there already, so your message was added to it." } else { "" };
    Ok(NameChoice::remember(&visit, name.as_deref(), visit.redirect(&thread_link(&thread), notice)))
}

fn to_decision(visit: &Visit, id: i64, notice: &str) -> Response {
    visit.redirect(&format!("decisions/{id}#outcome"), notice)
}
