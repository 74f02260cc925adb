//! dag-memory's web pages.

mod drawing;
mod layout;
mod memories;
mod pipelines;
mod run;
mod runs;
mod stage;
mod timeline;

use axum::Router;
use mcp_core::web::{Pages, Section, Site};

use crate::DagMemory;
use crate::roles::{READ, WATCH};

impl Pages for DagMemory {
    const SITE: Site = Site {
        sections: &[
            Section { label: "Runs", path: "", access: WATCH },
            Section { label: "Pipelines", path: "pipelines", access: WATCH },
            Section { label: "Memories", path: "memories", access: READ },
        ],
        style: concat!(include_str!("../assets/runs.css"), include_str!("../assets/memories.css")),
        icon: include_str!("../assets/icon.svg"),
    };

    fn pages() -> Router<Self> {
        runs::routes().merge(run::routes()).merge(stage::routes()).merge(pipelines::routes()).merge(memories::routes())
    }
}
