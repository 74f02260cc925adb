//! One decision: its outcome, the grid of seats by rounds, the dissent, and the forms that the visitor may use.

use askama::Template;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use mcp_core::Result;
use mcp_core::web::{Page, Visit, exact, time};
use strum::VariantArray;

use super::forms::LAST_SEAT;
use super::id_in;
use super::marks::thread_link;
use super::material::Material;
use super::name_choice::NameChoice;
use crate::service::{Activity, chooses_name};
use crate::{Board, Dissent, Dossier, GetMessage, Participation, Position, Record, SeatRecord, Status, roles};

/// How much of the context stands on the decision's own page, for a visitor who is not asked to judge it.
const CONTEXT_CHARS: usize = 12_000;
const CHARS_IN_GRID: usize = 240;

#[derive(Template)]
#[template(path = "decision.html")]
struct DecisionPage<'a> {
    visit: &'a Visit,
    dossier: &'a Dossier,
    seats: &'a [SeatRecord],
    context: Option<Material>,
    /// The awaited seats that the visitor may vote as.
    voters: Vec<&'a str>,
    /// The seat that the visitor last voted as.
    last_seat: String,
    /// The heads whose votes are missing.
    at_work: Vec<Activity>,
    /// Who arbitrates, if there is a split and the visitor may.
    arbiter: Option<NameChoice>,
    /// Who cancels, if the decision has not ended and the visitor may.
    canceller: Option<NameChoice>,
}

struct RoundSection<'a> {
    number: usize,
    heading: String,
    votes: Vec<VoteCard<'a>>,
}

struct VoteCard<'a> {
    anchor: String,
    seat: &'a str,
    position: Position,
    note: String,
    reasoning: &'a str,
    conditions: &'a [String],
}

pub(super) async fn show(State(board): State<Board>, visit: Visit, Path(id): Path<String>) -> Result<Page> {
    let caller = &visit.caller;
    let Record { dossier, seats } = &board.get_record(caller, id_in(&id)?).await?;
    let is_ours = |seat: &&str| visit.may(roles::VOTE) && (chooses_name(caller) || caller.name() == *seat);
    let voters: Vec<_> = dossier.awaiting.iter().map(String::as_str).filter(is_ours).collect();
    let arbiter = NameChoice::of(&board, &visit, roles::ARBITRATE).filter(|_| dossier.status == Status::Split);
    let mut context = None;
    if let Some(id) = dossier.context_message_id {
        let mut part = GetMessage::whole(id);
        if voters.is_empty() && arbiter.is_none() {
            part.length = Some(CONTEXT_CHARS);
        }
        context = Some(Material::of(board.get_message(caller, part).await?.message));
    }
    let is_opener = caller.role() != roles::PROPOSER || caller.name() == dossier.created_by;
    let content = DecisionPage {
        visit: &visit,
        dossier,
        seats,
        context,
        voters,
        last_seat: visit.remembered(LAST_SEAT).unwrap_or_default(),
        at_work: board.activity_in(caller, dossier.id).await?,
        arbiter,
        canceller: NameChoice::of(&board, &visit, roles::PROPOSE).filter(|_| dossier.closed_at.is_none() && is_opener),
    };
    Ok(visit.page(&dossier.title, &content).in_section(""))
}

pub(super) async fn record(State(board): State<Board>, visit: Visit, Path(id): Path<String>) -> Result<Response> {
    let id = id_in(&id)?;
    let headers = [
        (header::CONTENT_TYPE, "text/markdown; charset=utf-8".to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=decision-{id}.md")),
    ];
    Ok((headers, board.get_record(&visit.caller, id).await?.to_markdown()).into_response())
}

impl DecisionPage<'_> {
    fn activity_of(&self, seat: &str) -> Option<&Activity> {
        self.at_work.iter().find(|activity| activity.turn.seat == seat)
    }

    fn was_last_voter(&self, seat: &str) -> bool {
        self.last_seat == seat
    }

    /// The id to which the grid links a dissenter's last vote.
    fn anchor(&self, dissent: &Dissent) -> String {
        let place = self.seats.iter().position(|seat| seat.name == dissent.head).unwrap_or_default();
        format!("vote-{}-{}", dissent.round, place + 1)
    }

    /// The votes that the minority report does not show, the latest round first.
    fn other_votes(&self) -> Vec<RoundSection<'_>> {
        let reported: Vec<_> = self.dossier.minority_report.iter().map(|dissent| self.anchor(dissent)).collect();
        let round = |number| {
            let mut votes: Vec<_> =
                self.seats.iter().zip(1..).filter_map(|(seat, place)| VoteCard::of(seat, place, number)).collect();
            let n_votes = votes.len();
            votes.retain(|vote| !reported.contains(&vote.anchor));
            let heading =
                if votes.len() < n_votes { format!("The others in round {number}") } else { format!("Round {number}") };
            RoundSection { number, heading, votes }
        };
        (1..=self.dossier.round as usize).rev().map(round).filter(|round| !round.votes.is_empty()).collect()
    }
}

impl<'a> VoteCard<'a> {
    fn of(seat: &'a SeatRecord, place: usize, round: usize) -> Option<Self> {
        let Participation::Voted { position, conditions, reasoning, changed_from } = &seat.rounds[round - 1] else {
            return None;
        };
        Some(Self {
            anchor: format!("vote-{round}-{place}"),
            seat: &seat.name,
            position: *position,
            note: changed_from.map(|before| format!("changed from {before}")).unwrap_or_default(),
            reasoning,
            conditions,
        })
    }
}

/// The start of a seat's reasoning, for a cell of the grid.
fn start_of(reasoning: &str) -> String {
    let text = reasoning.trim();
    text.char_indices().nth(CHARS_IN_GRID).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
