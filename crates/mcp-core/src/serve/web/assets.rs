//! The style sheet, scripts and icon, which are built into the binary.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{Path, State},
    http::header,
    response::{IntoResponse, Response},
};

use super::{Shell, Site, not_found};
use crate::{Result, system::digest};

const STYLE: [&str; 2] = [include_str!("../../../assets/shell.css"), include_str!("../../../assets/components.css")];
const SCRIPTS: [(&str, &str); 6] = [
    ("shell.js", include_str!("../../../assets/shell.js")),
    ("dom.js", include_str!("../../../assets/dom.js")),
    ("forms.js", include_str!("../../../assets/forms.js")),
    ("live.js", include_str!("../../../assets/live.js")),
    ("morph.js", include_str!("../../../assets/morph.js")),
    ("reader.js", include_str!("../../../assets/reader.js")),
];

pub(super) struct Assets {
    style: Bytes,
    /// Part of each asset's address, so that browsers may keep it for good.
    pub(super) version: String,
}

impl Assets {
    pub(super) fn new(site: Site) -> Self {
        let style = STYLE.concat() + site.style;
        let version = digest::fingerprint(&(&style, SCRIPTS, site.icon))[..12].to_owned();
        Self { style: style.into(), version }
    }
}

pub(super) async fn serve(
    State(shell): State<Arc<Shell>>,
    Path((_, name)): Path<(String, String)>,
) -> Result<Response> {
    let (kind, body) = match name.as_str() {
        "site.css" => ("text/css; charset=utf-8", shell.assets.style.clone()),
        "icon.svg" => ("image/svg+xml", shell.site.icon.into()),
        name => {
            let (_, script) = SCRIPTS.into_iter().find(|(known, _)| *known == name).ok_or_else(not_found)?;
            ("text/javascript; charset=utf-8", script.into())
        }
    };
    Ok(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=31536000, immutable")], body).into_response())
}
