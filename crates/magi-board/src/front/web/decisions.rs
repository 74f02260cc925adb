//! The list of decisions, with what waits for a person first, and the form for a new one.

use askama::Template;
use axum::extract::State;
use mcp_core::Result;
use mcp_core::web::{Fields, Page, Visit, exact, time};
use mcp_core::wording::counted;

use super::name_choice::NameChoice;
use crate::{Board, Council, Decisions, Limit, ListDecisions, Protocol, Status, roles};

const ROWS_IN_OVERVIEW: u32 = 10;
const HEADINGS: [(Status, &str); 4] = [
    (Status::Split, "Needs a ruling"),
    (Status::Open, "Voting"),
    (Status::Closed, "Decided"),
    (Status::Cancelled, "Cancelled"),
];

#[derive(Template)]
#[template(path = "decisions.html")]
struct DecisionsPage<'a> {
    visit: &'a Visit,
    tabs: Vec<Group>,
    /// The one list that the address asks for. Without it, the page shows the start of each tab's.
    chosen: Option<Group>,
    own_turns: Option<Group>,
}

struct Group {
    heading: String,
    link: String,
    listed: Decisions,
}

#[derive(Template)]
#[template(path = "new_decision.html")]
struct NewDecisionPage {
    council: Council,
    sealed: bool,
    opener: Option<NameChoice>,
}

pub(super) async fn list(
    State(board): State<Board>,
    visit: Visit,
    Fields(request): Fields<ListDecisions>,
) -> Result<Page> {
    let is_filtered = request.status.is_some() || request.awaiting.is_some();
    let start = ListDecisions { limit: Limit::new(ROWS_IN_OVERVIEW), ..ListDecisions::default() };
    let mut list = DecisionsPage { visit: &visit, tabs: Vec::new(), chosen: None, own_turns: None };
    for (status, _) in HEADINGS {
        list.tabs.push(Group::of(&board, &visit, ListDecisions { status: Some(status), ..start.clone() }).await?);
    }
    if is_filtered {
        list.chosen = Some(Group::of(&board, &visit, request).await?);
    } else if let Some(seat) = visit.caller.bound_name().filter(|_| visit.caller.role() == roles::SEAT) {
        let turns = Group::of(&board, &visit, ListDecisions { awaiting: Some(seat.to_owned()), ..start }).await?;
        list.own_turns = Some(Group { heading: "Needs your vote".to_owned(), ..turns });
    }
    let title = match list.tabs[0].listed.paging.total_count {
        0 => "Decisions".to_owned(),
        splits => format!("({splits}) Decisions"),
    };
    Ok(visit.page(&title, &list).in_section(""))
}

pub(super) async fn new(State(board): State<Board>, visit: Visit) -> Result<Page> {
    visit.caller.require(roles::PROPOSE)?;
    let form = NewDecisionPage {
        council: board.list_seats(&visit.caller).await?,
        sealed: board.seals_by_default(),
        opener: NameChoice::of(&board, &visit, roles::PROPOSE).map(|choice| choice.in_field("created_by")),
    };
    Ok(visit.page("New decision", &form).in_section("").still())
}

impl Group {
    async fn of(board: &Board, visit: &Visit, request: ListDecisions) -> Result<Self> {
        let (heading, link) = match (&request.awaiting, HEADINGS.iter().find(|(it, _)| Some(*it) == request.status)) {
            (Some(seat), _) => (format!("Waiting for {seat}"), format!("./?awaiting={}", Visit::encode(seat))),
            (None, Some((status, heading))) => ((*heading).to_owned(), format!("./?status={status}")),
            (None, None) => ("All".to_owned(), "./".to_owned()),
        };
        // What has just split or ended is news, however long ago it was opened.
        let listed = match request.status {
            None | Some(Status::Open) => board.list_decisions(&visit.caller, request).await?,
            Some(_) => board.list_decisions_by_change(&visit.caller, request).await?,
        };
        Ok(Self { heading, link, listed })
    }
}

impl DecisionsPage<'_> {
    fn groups(&self) -> Vec<&Group> {
        self.own_turns.iter().chain(&self.tabs).filter(|group| !group.listed.decisions.is_empty()).collect()
    }

    fn is_current(&self, tab: &Group) -> bool {
        self.chosen.as_ref().is_some_and(|chosen| chosen.link == tab.link)
    }
}
