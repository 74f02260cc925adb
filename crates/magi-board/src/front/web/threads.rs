//! The list of threads, one thread as it grows, and one long message.

use std::collections::HashMap;

use askama::Template;
use axum::extract::{Path, State};
use mcp_core::web::{Fields, Page, Visit, exact, markdown, time};
use mcp_core::wording::counted;
use mcp_core::{Caller, Result, page};
use schemars::JsonSchema;
use serde::Deserialize;

use super::id_in;
use super::marks::{message_link, shown_name, thread_link};
use super::material::Material;
use super::name_choice::NameChoice;
use crate::service::thread_name::{self, decision_of};
use crate::service::{VoteText, read_vote};
use crate::{Board, GetMessage, Kind, Limit, ListThreads, Message, ReadThread, Threads, roles};

const MESSAGES_ON_A_PAGE: u32 = 50;
const CHARS_OF_A_MESSAGE: usize = 4_000;

/// Which part of a thread to show. With neither `from` nor `before`, it is the end.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ThreadRange {
    #[schemars(length(min = 1, max = thread_name::MAX_CHARS))]
    name: String,
    #[schemars(range(min = 1))]
    from: Option<i64>,
    #[schemars(range(min = 1))]
    before: Option<i64>,
}

#[derive(Template)]
#[template(path = "threads.html")]
struct ThreadsPage<'a> {
    visit: &'a Visit,
    listed: Threads,
    titles: HashMap<String, String>,
    author: Option<NameChoice>,
}

#[derive(Template)]
#[template(path = "thread.html")]
struct OneThreadPage {
    part: ThreadRange,
    /// The question, if this is a decision's journal.
    title: Option<String>,
    entries: Vec<MessageCard>,
    earlier: Option<i64>,
    later: Option<i64>,
    /// Who posts, if the visitor may post.
    author: Option<NameChoice>,
}

#[derive(Template)]
#[template(path = "entry.html")]
struct MessageCard {
    message: Message,
    is_sought: bool,
    /// Whether its Markdown is rendered. What belongs to a decision is always shown as it was written.
    is_rendered: bool,
}

#[derive(Template)]
#[template(path = "message.html")]
struct MessagePage {
    entry: MessageCard,
}

pub(super) async fn list(
    State(board): State<Board>,
    visit: Visit,
    Fields(request): Fields<ListThreads>,
) -> Result<Page> {
    let listed = board.list_threads(&visit.caller, request).await?;
    let titles = board.titles_of(&visit.caller, listed.threads.iter().map(|row| row.thread.as_str()).collect()).await?;
    Ok(visit.page(
        "Threads",
        &ThreadsPage { visit: &visit, listed, titles, author: NameChoice::of(&board, &visit, roles::POST) },
    ))
}

pub(super) async fn show(
    State(board): State<Board>,
    visit: Visit,
    Fields(mut part): Fields<ThreadRange>,
) -> Result<Page> {
    part.name = board.thread_called(&part.name).await?;
    let (caller, name) = (&visit.caller, part.name.as_str());
    let through = part.before.map_or(i64::MAX, |before| before - 1);
    let since_id = match part.from {
        Some(from) => board.since_id_for(caller, name, from - 1, 0).await?,
        None => board.since_id_for(caller, name, through, MESSAGES_ON_A_PAGE).await?,
    };
    let (mut messages, max_id) = a_page_after(&board, caller, name, since_id).await?;
    messages.retain(|message| message.id <= through);
    let thread = OneThreadPage {
        title: board.titles_of(caller, vec![name]).await?.remove(name),
        earlier: (since_id > 0).then_some(since_id + 1),
        later: messages.last().map(|last| last.id).filter(|last| Some(*last) < max_id).map(|last| last + 1),
        entries: messages.into_iter().map(|message| MessageCard::shortened(message, part.from)).collect(),
        author: NameChoice::of(&board, &visit, roles::POST),
        part,
    };
    Ok(visit.page(&shown_name(&thread.part.name), &thread))
}

pub(super) async fn message(State(board): State<Board>, visit: Visit, Path(id): Path<String>) -> Result<Page> {
    let message = board.get_message(&visit.caller, GetMessage::whole(id_in(&id)?)).await?.message;
    let title = format!("Message {}", message.id);
    Ok(visit
        .page(&title, &MessagePage { entry: MessageCard { message, is_sought: false, is_rendered: false } })
        .in_section("threads")
        .still())
}

/// A full page of messages, which may take several of the service's, and the thread's last id.
async fn a_page_after(
    board: &Board,
    caller: &Caller,
    name: &str,
    mut since_id: i64,
) -> Result<(Vec<Message>, Option<i64>)> {
    let mut messages = Vec::new();
    loop {
        let limit = Limit::new(MESSAGES_ON_A_PAGE - messages.len() as u32);
        let page = board.read_thread(caller, ReadThread { limit, ..ReadThread::since(name, since_id) }).await?;
        since_id = page.next_since_id;
        messages.extend(page.messages);
        if !page.paging.has_more || messages.len() >= MESSAGES_ON_A_PAGE as usize {
            return Ok((messages, page.max_id));
        }
    }
}

/// An arbitration has a form of its own, on its decision's page.
fn kinds() -> Vec<Kind> {
    Kind::postable().filter(|kind| *kind != Kind::Arbitration).collect()
}

impl MessageCard {
    fn shortened(mut message: Message, sought: Option<i64>) -> Self {
        message.truncated |= page::cut(&mut message.body, CHARS_OF_A_MESSAGE);
        Self { is_sought: Some(message.id) == sought, is_rendered: decision_of(&message.thread).is_none(), message }
    }

    fn vote(&self) -> Option<VoteText<'_>> {
        read_vote(&self.message.body).filter(|_| self.message.kind == Kind::Position)
    }

    fn context(&self) -> Option<Material> {
        (self.message.kind == Kind::Context).then(|| Material::of(self.message.clone()))
    }
}
