//! Searches the journal.

use std::collections::HashMap;

use askama::Template;
use axum::extract::State;
use mcp_core::Result;
use mcp_core::web::{Fields, Page, Visit, time};
use mcp_core::wording::counted;
use schemars::JsonSchema;
use serde::Deserialize;

use super::marks::{message_link, shown_name};
use crate::service::QueryWords;
use crate::{Board, Cursor, Found, SearchMessages};

#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchForm {
    #[serde(default)]
    query: String,
    thread: Option<String>,
    cursor: Option<Cursor>,
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    visit: &'a Visit,
    form: &'a SearchForm,
    query_words: QueryWords,
    found: Option<Found>,
    titles: HashMap<String, String>,
}

pub(super) async fn show(State(board): State<Board>, visit: Visit, Fields(form): Fields<SearchForm>) -> Result<Page> {
    let SearchForm { query, thread, cursor } = &form;
    let (mut found, mut titles) = (None, HashMap::new());
    if !query.trim().is_empty() {
        let request = SearchMessages { thread: thread.clone(), cursor: cursor.clone(), ..SearchMessages::new(query) };
        let page = board.search_messages(&visit.caller, request).await?;
        let threads = page.messages.iter().map(|hit| hit.message.thread.as_str()).collect();
        titles = board.titles_of(&visit.caller, threads).await?;
        found = Some(page);
    }
    Ok(visit
        .page("Search", &SearchPage { visit: &visit, form: &form, query_words: QueryWords::of(query), found, titles })
        .still())
}
