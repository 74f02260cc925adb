//! The web page: the notes, with forms to add and erase them.

use askama::Template;
use axum::{
    Router,
    extract::State,
    response::Response,
    routing::{get, post},
};
use mcp_core::{
    Code, Result,
    web::{Fields, Page, Pages, Section, Site, Visit, markdown},
};

use super::notes::{ADD, AddNote, ERASE, EraseNote, ListNotes, NOTE_NOT_FOUND, NotePage, Notes, READ};

impl Pages for Notes {
    const SITE: Site = Site {
        sections: &[Section { label: "Notes", path: "", access: READ }],
        style: ":root { --hue: 160; }",
        icon: r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><rect width="8" height="8" rx="2" fill="#087"/></svg>"##,
    };

    const ADVICE: &[(Code, &str)] = &[(NOTE_NOT_FOUND, "Someone else has erased it.")];

    fn pages() -> Router<Self> {
        Router::new().route("/", get(list).post(add)).route("/erase", post(erase))
    }
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"
<header class="page-head"><div><h1>Notes</h1><p class="muted">What must not be forgotten.</p></div></header>
{% if may_add %}
<form class="card stack" method="post" action="./">
  <label>A new note <textarea name="text" required></textarea></label>
  <div class="actions"><button class="primary">Add</button></div>
</form>
{% endif %}
{% if page.notes.is_empty() %}
<div class="empty"><h2>No notes yet</h2><p>Add one here, or have an agent call <code>add_note</code>.</p></div>
{% else %}
<ul class="list">
  {% for note in page.notes %}
  <li id="note-{{ note.id }}">
    <span class="badge accent">{{ note.id }}</span>
    <div class="grow">{{ self::markdown(note.text) }}</div>
    {% if may_erase %}
    <form method="post" action="erase">
      <button class="small danger" name="id" value="{{ note.id }}" data-confirm="Erase this note?">Erase</button>
    </form>
    {% endif %}
  </li>
  {% endfor %}
</ul>
{{ visit.pager(page.paging) }}
{% endif %}"#
)]
struct List<'a> {
    visit: &'a Visit,
    page: NotePage,
    may_add: bool,
    may_erase: bool,
}

async fn list(State(notes): State<Notes>, visit: Visit, Fields(request): Fields<ListNotes>) -> Result<Page> {
    let page = notes.list(&visit.caller, request).await?;
    Ok(visit.page("Notes", &List { visit: &visit, page, may_add: visit.may(ADD), may_erase: visit.may(ERASE) }))
}

async fn add(State(notes): State<Notes>, visit: Visit, Fields(request): Fields<AddNote>) -> Result<Response> {
    notes.add(&visit.caller, request).await?;
    Ok(visit.redirect("", "Added."))
}

async fn erase(State(notes): State<Notes>, visit: Visit, Fields(request): Fields<EraseNote>) -> Result<Response> {
    notes.erase(&visit.caller, request).await?;
    Ok(visit.redirect("", "Erased."))
}
