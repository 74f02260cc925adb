//! The web pages. Each calls the same service as the tools do, as the visitor.

mod ask;
mod chart;
mod check;
mod conflicts;
mod decisions;
mod display;
mod facts;
mod figure;
mod inbox;
mod settings;
mod signals;
mod source_text;
mod sources;
mod upload;

use axum::Router;
use axum::extract::{DefaultBodyLimit, FromRequestParts, Path};
use axum::http::request::Parts;
use axum::routing::{get, post};
use mcp_core::web::{Pages, Section, Site, not_found};
use mcp_core::{Code, Error, Result};
use uuid::Uuid;

use crate::codes;
use crate::roles::{CONFIGURE, INGEST, READ};
use crate::service::Brain;

impl Pages for Brain {
    const SITE: Site = Site {
        sections: &[
            Section { label: "Inbox", path: "", access: READ },
            Section { label: "Ask", path: "ask", access: READ },
            Section { label: "Check", path: "check", access: READ },
            Section { label: "Facts", path: "charts", access: READ },
            Section { label: "Signals", path: "signals", access: READ },
            Section { label: "Conflicts", path: "conflicts", access: READ },
            Section { label: "Decisions", path: "decisions", access: READ },
            Section { label: "Sources", path: "sources", access: READ },
            Section { label: "Upload", path: "upload", access: INGEST },
            Section { label: "Settings", path: "settings", access: CONFIGURE },
        ],
        style: include_str!("../../assets/site.css"),
        icon: include_str!("../../assets/icon.svg"),
    };

    const ADVICE: &[(Code, &str)] = &[
        (codes::ALREADY_FINALIZED, "That record stays. You can reverse it, or note its outcome, on this page."),
        (codes::ALREADY_REVERSED, "To decide it anew, use Ask again."),
        (codes::NOT_FINALIZED, "Approve or reject it first."),
        (codes::ALREADY_RESOLVED, "To rule anew, first take that back, under Conflicts, Resolved."),
        (codes::NOTHING_TO_UNDO, "It may have been taken back already."),
        (codes::FACT_WITHDRAWN, "Facts lists those that stand now."),
        (codes::FACT_NOT_FOUND, "Its source may have been forgotten."),
        (codes::CONTRADICTION_NOT_FOUND, "Conflicts lists those that are still open."),
        (codes::SOURCE_NOT_FOUND, "It may have been forgotten already."),
    ];

    fn pages() -> Router<Self> {
        let upload = get(upload::form).post(upload::receive).layer(DefaultBodyLimit::max(upload::MAX_BYTES));
        Router::new()
            .route("/", get(inbox::show))
            .route("/team", post(inbox::set_team_member))
            .route("/ask", get(ask::form).post(ask::submit))
            .route("/check", get(check::form).post(check::submit))
            .route("/charts", get(facts::charts))
            .route("/facts", get(facts::list))
            .route("/facts/correct", post(facts::correct))
            .route("/facts/undo", post(facts::undo))
            .route("/signals", get(signals::ladder))
            .route("/conflicts", get(conflicts::list).post(conflicts::resolve))
            .route("/conflicts/undo", post(conflicts::reopen))
            .route("/conflicts/{id}", get(conflicts::show))
            .route("/decisions", get(decisions::list).post(decisions::decide))
            .route("/decisions/amend", post(decisions::amend))
            .route("/decisions/{id}", get(decisions::show))
            .route("/sources", get(sources::list))
            .route("/sources/forget", post(sources::forget))
            .route("/sources/date", post(sources::date))
            .route("/sources/{id}", get(sources::show))
            .route("/settings", get(settings::show).post(settings::save))
            .route("/settings/separate", post(settings::separate))
            .route("/upload", upload)
    }
}

/// The id in an address. What is no id leads to the same page as one that does not exist.
struct Id(Uuid);

impl FromRequestParts<Brain> for Id {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, brain: &Brain) -> Result<Self> {
        Path::from_request_parts(parts, brain).await.map(|Path(id)| Self(id)).map_err(|_| not_found())
    }
}
