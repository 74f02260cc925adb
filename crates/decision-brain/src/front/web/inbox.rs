//! The first page: all that waits for a person.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use mcp_core::Result;
use mcp_core::page::Limit;
use mcp_core::web::{Fields, Page, Visit, time};

use super::display;
use crate::roles::{CONFIGURE, INGEST};
use crate::service::{Brain, CompanySettings, Inbox, QuerySources, SetTeamMember, TeamAnswer};

/// The rest of each list is a click away.
const ROWS_SHOWN: usize = 8;

#[derive(Template)]
#[template(path = "inbox.html")]
struct Content<'a> {
    brain: &'a Brain,
    inbox: Inbox,
    /// How many things wait for someone with another role.
    for_others: u64,
    /// The settings to ask for, until the company has a name.
    first_use: Option<CompanySettings>,
    has_sources: bool,
    may_ingest: bool,
    may_configure: bool,
}

pub(super) async fn show(State(brain): State<Brain>, visit: Visit) -> Result<Page> {
    let mut inbox = brain.inbox_without_repeats(&visit.caller).await?;
    inbox.pending.decisions.truncate(ROWS_SHOWN);
    inbox.needs_review.decisions.truncate(ROWS_SHOWN);
    inbox.conflicts.contradictions.truncate(ROWS_SHOWN);
    inbox.speakers.unknown.truncate(ROWS_SHOWN);
    let lists = [&inbox.pending.paging, &inbox.needs_review.paging, &inbox.conflicts.paging];
    let in_all = lists.iter().map(|paging| paging.total_count).sum::<u64>()
        + inbox.unread_files.len() as u64
        + inbox.open_questions();
    let any_source = QuerySources { limit: Limit::new(1), ..QuerySources::default() };
    let has_sources = in_all > 0 || !brain.query_sources(&visit.caller, any_source).await?.sources.is_empty();
    let settings = Some(brain.company_settings(&visit.caller).await?);
    let first_use = settings.filter(|settings| settings.venture.is_none() && visit.may(CONFIGURE));
    let (waiting, for_others) = (inbox.waiting, in_all.saturating_sub(inbox.waiting));
    let title = if waiting > 0 { format!("Inbox ({waiting})") } else { "Inbox".to_owned() };
    Ok(visit.page(
        &title,
        &Content {
            brain: &brain,
            inbox,
            for_others,
            first_use,
            has_sources,
            may_ingest: visit.may(INGEST),
            may_configure: visit.may(CONFIGURE),
        },
    ))
}

/// Takes the answer to "Is this person on your team?".
pub(super) async fn set_team_member(
    State(brain): State<Brain>,
    visit: Visit,
    Fields(request): Fields<SetTeamMember>,
) -> Result<Response> {
    let set = brain.set_team_member(&visit.caller, request).await?;
    let standing = match set.answer {
        TeamAnswer::Yes => "on the team, so their figures count as the company's",
        TeamAnswer::No => "not on the team",
        TeamAnswer::Unknown => "in question again",
    };
    Ok(visit.redirect("", &format!("{} is {standing}.", set.person)))
}
