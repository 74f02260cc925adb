//! The style sheet, script and icon, which are built into the binary.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{Path, State},
    http::header,
    response::{IntoResponse, Response},
};

use super::{Shell, Site, not_found};
use crate::{Result, digest};

const STYLE: [&str; 2] = [include_str!("../../assets/shell.css"), include_str!("../../assets/components.css")];
const SCRIPT: &str = include_str!("../../assets/shell.js");

pub(super) struct Assets {
    style: Bytes,
    /// Part of each asset's address, so that browsers may keep it for good.
    pub(super) version: String,
}

impl Assets {
    pub(super) fn new(site: Site) -> Self {
        let style = STYLE.concat() + site.style;
        let version = digest::sha256_hex([&style, SCRIPT, site.icon].concat())[..12].to_owned();
        Self { style: style.into(), version }
    }
}

pub(super) async fn serve(State(shell): State<Arc<Shell>>, Path(name): Path<String>) -> Result<Response> {
    let (kind, body) = match name.as_str() {
        "site.css" => ("text/css; charset=utf-8", shell.assets.style.clone()),
        "shell.js" => ("text/javascript; charset=utf-8", SCRIPT.into()),
        "icon.svg" => ("image/svg+xml", shell.site.icon.into()),
        _ => return Err(not_found()),
    };
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=31536000, immutable")], body).into_response())
}
