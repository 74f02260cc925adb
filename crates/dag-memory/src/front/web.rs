//! dag-memory's web pages.

mod drawing;
mod inputs;
mod layout;
mod memories;
mod pipelines;
mod run;
mod runs;
mod stage;
mod timeline;

use axum::Router;
use mcp_core::Code;
use mcp_core::web::{Pages, Section, Site};

use crate::roles::{READ, WATCH};
use crate::{DagMemory, codes};

impl Pages for DagMemory {
    const SITE: Site = Site {
        sections: &[
            Section { label: "Runs", path: "", access: WATCH },
            Section { label: "Pipelines", path: "pipelines", access: WATCH },
            Section { label: "Memories", path: "memories", access: READ },
        ],
        style: concat!(include_str!("../../assets/runs.css"), include_str!("../../assets/memories.css")),
        icon: include_str!("../../assets/icon.svg"),
    };

    const ADVICE: &[(Code, &str)] = &[
        (codes::ALREADY_SUPERSEDED, "Open the newer memory, and correct that one if it is wrong."),
        (codes::MEMORY_NOT_FOUND, "It may have been erased since the page was opened."),
        (codes::RUN_NOT_FOUND, "It may have been pruned. Runs lists those that are left."),
        (codes::PIPELINE_NOT_FOUND, "Pipelines lists the files that are there now."),
        (codes::NOT_WAITING, "The page shows how the run stands now, and any question that is open."),
        (codes::RUN_ACTIVE, "Follow it on this page, or cancel it first."),
        (codes::OTHER_MACHINE, "Resume it on that machine, or start a new run here."),
        (codes::OTHER_EXECUTOR, "Resume it from the program that started it, or start a new run here."),
        (codes::FOLDER_UNUSABLE, "Whoever runs this server has to mend that."),
    ];

    fn pages() -> Router<Self> {
        runs::routes().merge(run::routes()).merge(stage::routes()).merge(pipelines::routes()).merge(memories::routes())
    }
}
