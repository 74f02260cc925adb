//! The web pages. They call the service as the tools do, so a role can do the same through either.

mod activity;
mod decision;
mod decisions;
mod forms;
mod marks;
mod material;
mod name_choice;
mod search;
mod seats;
mod threads;

use axum::Router;
use axum::routing::{get, post};
use mcp_core::Code;
use mcp_core::web::{Pages, Section, Site};

use crate::{Board, codes, roles};

impl Pages for Board {
    const SITE: Site = Site {
        sections: &[
            Section { label: "Decisions", path: "", access: roles::READ },
            Section { label: "Threads", path: "threads", access: roles::READ },
            Section { label: "Search", path: "search", access: roles::READ },
            Section { label: "Seats", path: "seats", access: roles::READ },
        ],
        style: include_str!("../../assets/board.css"),
        icon: include_str!("../../assets/icon.svg"),
    };

    const ADVICE: &'static [(Code, &'static str)] = &[
        (codes::DECISION_NOT_FOUND, "The list of decisions shows those that exist."),
        (codes::DECISION_NOT_OPEN, "The top of the decision's page says where it stands."),
        (codes::WRONG_ROUND, "Read what has been said since, then vote in the form for the new round."),
        (codes::ALREADY_VOTED, "The grid shows the vote, once its round has ended."),
        (codes::SEAT_ABSENT, "It cannot vote there again, but it can post to the decision's journal."),
        (codes::UNKNOWN_SEAT, "Choose one of the seats that the page offers now."),
        (codes::UNKNOWN_AUTHOR, "Choose one of the names that the page offers now."),
    ];

    fn pages() -> Router<Self> {
        Router::new()
            .route("/", get(decisions::list))
            .route("/decisions", get(decisions::list).post(forms::start))
            .route("/decisions/new", get(decisions::new))
            .route("/decisions/{id}", get(decision::show))
            .route("/decisions/{id}/record.md", get(decision::record))
            .route("/vote", post(forms::vote))
            .route("/arbitrate", post(forms::arbitrate))
            .route("/cancel", post(forms::cancel))
            .route("/threads", get(threads::list).post(forms::post))
            .route("/threads/begin", post(forms::begin_thread))
            // A name is any text, such as `..`, so it cannot be a segment of a path.
            .route("/threads/view", get(threads::show))
            .route("/messages/{id}", get(threads::message))
            .route("/search", get(search::show))
            .route("/seats", get(seats::show))
    }
}

/// The id in an address.
fn id_in(segment: &str) -> mcp_core::Result<i64> {
    segment.parse().ok().filter(|id| *id > 0).ok_or_else(mcp_core::web::not_found)
}
