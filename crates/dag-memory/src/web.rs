//! dag-memory's web pages.

mod memories;

use axum::Router;
use axum::response::Redirect;
use axum::routing::get;
use mcp_core::web::{Pages, Section, Site};

use crate::{DagMemory, memory};

impl Pages for DagMemory {
    const SITE: Site = Site {
        sections: &[Section { label: "Memories", path: "memories", access: memory::READ }],
        style: include_str!("../assets/memories.css"),
        icon: r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><rect width="8" height="8" rx="2" fill="#35c"/></svg>"##,
    };

    fn pages() -> Router<Self> {
        memories::routes().route("/", get(async || Redirect::to("memories")))
    }
}
