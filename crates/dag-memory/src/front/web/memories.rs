//! The pages of the memory bank: browse, search, add, correct and forget.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::{get, post};
use mcp_core::page::{self, Limit};
use mcp_core::search::Mode;
use mcp_core::web::{self, Fields, Page, Visit};
use mcp_core::wording::grouped;
use mcp_core::{IdempotencyKey, Result, search};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::DagMemory;
use crate::memory::{AddMemory, AddStatus, Category, ForgetMemory, Memory, MemoryPage, MemoryStats, SearchMemories};
use crate::roles::WRITE;

const ROWS_A_PAGE: u32 = 25;
/// More than the two lines that a row shows.
const EXCERPT_CHARS: usize = 500;

pub(super) fn routes() -> Router<DagMemory> {
    Router::new()
        .route("/memories", get(list).post(add))
        .route("/memories/{id}", get(show).post(correct))
        .route("/memories/{id}/forget", post(forget))
}

#[derive(Template)]
#[template(path = "memories.html")]
struct MemoriesTemplate<'a> {
    visit: &'a Visit,
    request: SearchMemories,
    /// The filters that the form has no control for: a parameter, its name for people, and its value.
    narrowed: Vec<(&'static str, &'static str, String)>,
    found: MemoryPage,
    stats: MemoryStats,
    may_write: bool,
}

#[derive(Template)]
#[template(path = "memory.html")]
struct MemoryTemplate {
    memory: Memory,
    successor: Option<Memory>,
    replaced: Vec<Memory>,
    related: Vec<Memory>,
    links_to_run: bool,
    reaches_prompts: bool,
    may_write: bool,
}

/// What a person types for a new memory.
#[derive(Deserialize, JsonSchema)]
struct MemoryForm {
    content: String,
    #[serde(default)]
    category: Category,
    /// With commas between them.
    #[serde(default)]
    tags: String,
    idempotency_key: Option<IdempotencyKey>,
}

async fn list(State(server): State<DagMemory>, visit: Visit, Fields(request): Fields<SearchMemories>) -> Result<Page> {
    let request = SearchMemories { limit: Limit::new(ROWS_A_PAGE), ..request };
    let found = server.bank().search(&visit.caller, request.clone()).await?;
    let stats = server.bank().stats(&visit.caller).await?;
    let mut narrowed = Vec::from_iter(request.tags.iter().map(|tag| ("tags[]", "Tag", tag.clone())));
    narrowed.extend(request.pipeline.clone().map(|name| ("pipeline", "Pipeline", name)));
    narrowed.extend(request.stage.clone().map(|name| ("stage", "Stage", name)));
    let may_write = visit.may(WRITE);
    Ok(visit.page("Memories", &MemoriesTemplate { visit: &visit, request, narrowed, found, stats, may_write }))
}

async fn show(State(server): State<DagMemory>, visit: Visit, Path(id): Path<String>) -> Result<Page> {
    let (bank, caller) = (server.bank(), &visit.caller);
    let memory = named(&server, &visit, &id).await?;
    let successor = bank.get(caller, memory.superseded_by.as_slice()).await?.pop();
    let replaced = bank.replaced_by(caller, memory.id).await?;
    let like_it = SearchMemories::for_text(String::from_iter(memory.content.chars().take(search::MAX_QUERY_CHARS)));
    let mut related = bank.search(caller, SearchMemories { limit: Limit::new(5), ..like_it }).await?.memories;
    related.retain(|other| other.id != memory.id && Some(other.id) != memory.superseded_by);
    let links_to_run = match &memory.run_id {
        Some(run_id) => server.runner().can_show(caller, run_id).await?,
        None => false,
    };
    let reaches_prompts = bank.reaches_prompts(caller, memory.id).await?;
    let title = format!("Memory {}", memory.id);
    Ok(visit.page(
        &title,
        &MemoryTemplate {
            memory,
            successor,
            replaced,
            related,
            links_to_run,
            reaches_prompts,
            may_write: visit.may(WRITE),
        },
    ))
}

async fn add(State(server): State<DagMemory>, visit: Visit, Fields(form): Fields<MemoryForm>) -> Result<Response> {
    store(&server, &visit, form.into()).await
}

/// A new text supersedes the memory. With the same text, it is only filed anew.
async fn correct(
    State(server): State<DagMemory>,
    visit: Visit,
    Path(id): Path<String>,
    Fields(form): Fields<MemoryForm>,
) -> Result<Response> {
    let old = named(&server, &visit, &id).await?;
    if form.content.trim().lines().eq(old.content.trim().lines()) {
        server.bank().relabel(&visit.caller, old.id, form.into()).await?;
        return Ok(visit.redirect(&format!("memories/{}", old.id), "Its category and tags are saved."));
    }
    // The stage that recalled the old memory has to recall its correction.
    let (supersedes, pipeline, stage) = (Some(old.id), Some(old.pipeline), Some(old.source_stage));
    store(&server, &visit, AddMemory { supersedes, pipeline, stage, ..form.into() }).await
}

async fn forget(State(server): State<DagMemory>, visit: Visit, Path(id): Path<String>) -> Result<Response> {
    let id = id.parse().map_err(|_| web::not_found())?;
    let forgotten = server.bank().forget(&visit.caller, ForgetMemory::new(id)).await?;
    let restored = forgotten.restored.iter().map(|id| format!(" Memory {id} is active again."));
    Ok(visit.redirect("memories", &format!("Memory {id} is erased.{}", restored.collect::<String>())))
}

async fn named(server: &DagMemory, visit: &Visit, id: &str) -> Result<Memory> {
    let id = id.parse().map_err(|_| web::not_found())?;
    server.bank().get(&visit.caller, &[id]).await?.pop().ok_or_else(web::not_found)
}

async fn store(server: &DagMemory, visit: &Visit, request: AddMemory) -> Result<Response> {
    let added = server.bank().add(&visit.caller, request).await?;
    let outcome = if added.status == AddStatus::Added { "Remembered." } else { "This was already known." };
    Ok(visit.redirect(&format!("memories/{}", added.id), format!("{outcome} {}", added.warnings.join(" ")).trim()))
}

impl From<MemoryForm> for AddMemory {
    fn from(MemoryForm { content, category, tags, idempotency_key }: MemoryForm) -> Self {
        let tags = tags.split(',').map(str::trim).filter(|tag| !tag.is_empty()).map(str::to_owned).collect();
        Self { category, tags, idempotency_key, ..Self::new(content) }
    }
}

impl MemoriesTemplate<'_> {
    fn count_of(&self, category: &Category) -> u64 {
        self.stats.by_category.get(&category.to_string()).copied().unwrap_or(0)
    }

    fn order(&self) -> &'static str {
        match (&self.request.query, self.found.mode) {
            (None, _) => "Newest first",
            (Some(_), Mode::Keyword) => "Best first, by words",
            (Some(_), _) => "Best first, by words and meaning",
        }
    }
}

/// What the templates show of a memory.
impl Memory {
    pub(super) fn excerpt(&self) -> String {
        let lines = self.content.lines().map(str::trim).filter(|line| !line.is_empty());
        let mut excerpt = Vec::from_iter(lines).join(" · ").replace(": · ", ": ").replace(". · ", ". ");
        if page::cut(&mut excerpt, EXCERPT_CHARS) { excerpt + "…" } else { excerpt }
    }
}

impl Category {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Decision => "Decision",
            Self::Pattern => "Pattern",
            Self::Gotcha => "Gotcha",
            Self::ErrorFix => "Error fix",
            Self::Fact => "Fact",
        }
    }

    pub(super) fn tone(self) -> &'static str {
        match self {
            Self::Decision => "accent",
            Self::Pattern => "info",
            Self::Gotcha => "warn",
            Self::ErrorFix => "good",
            Self::Fact => "",
        }
    }
}
