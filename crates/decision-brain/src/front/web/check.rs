//! The form for a draft, and that draft with a verdict marked on each figure.

use askama::Template;
use axum::extract::State;
use mcp_core::Result;
use mcp_core::web::{Fields, Page, Visit};

use super::display;
use crate::domain::figure::{CheckedClaim, Verdict};
use crate::service::{Brain, CheckText, CheckedText};

#[derive(Template)]
#[template(path = "check.html")]
struct Content {
    text: String,
    as_of: String,
    checked: Option<CheckedText>,
}

pub(super) async fn form(visit: Visit) -> Page {
    visit.page("Check", &Content { text: String::new(), as_of: String::new(), checked: None }).still()
}

pub(super) async fn submit(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<CheckText>,
) -> Result<Page> {
    let (text, as_of) = (request.text.clone(), request.as_of.clone().unwrap_or_default());
    let checked = Some(brain.check_whole_text(&visit.caller, request).await?);
    Ok(visit.page("Check", &Content { text, as_of, checked }).still())
}

impl Content {
    /// The draft in pieces: each claim with the text before it, and then the rest.
    fn pieces<'a>(&self, checked: &'a CheckedText) -> Vec<(String, Option<&'a CheckedClaim>)> {
        let (mut letters, mut place, mut pieces) = (self.text.chars(), 0, Vec::new());
        for claim in &checked.claims {
            pieces.push((letters.by_ref().take(claim.span.start.saturating_sub(place)).collect(), Some(claim)));
            letters.by_ref().take(claim.span.end - claim.span.start).for_each(drop);
            place = claim.span.end;
        }
        pieces.push((letters.collect(), None));
        pieces
    }
}

impl Verdict {
    fn tone(self) -> &'static str {
        match self {
            Self::Supported => "good",
            Self::Contradicted => "bad",
            Self::Outdated => "warn",
            Self::Unsupported => "",
        }
    }

    /// Tells the verdicts apart without their colours.
    fn sign(self) -> &'static str {
        match self {
            Self::Supported => "✓",
            Self::Contradicted => "✗",
            Self::Outdated => "!",
            Self::Unsupported => "?",
        }
    }
}
