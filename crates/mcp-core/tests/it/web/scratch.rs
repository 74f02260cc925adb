//! A site whose one page shows whatever a test puts there.

use std::sync::{Arc, Mutex};

use askama::Template;
use axum::{Form, Router, extract::State, routing::get};
use mcp_core::{
    About, Caller, Server, Tool,
    http::Options,
    store::Store,
    testing::{Browser, TestStore},
    web::{self, Pages, Site, Visit},
};

use crate::notes::Notes;

#[derive(Clone)]
pub(super) struct Scratch {
    notes: Notes,
    html: Arc<Mutex<String>>,
    /// The fields of each form that was sent.
    pub(super) received: Arc<Mutex<Vec<Pairs>>>,
    _store: TestStore,
}

type Pairs = Vec<(String, String)>;

#[derive(Template)]
#[template(ext = "html", source = "<h1>Scratch</h1>{{ self.0|safe }}")]
struct Content(String);

impl Scratch {
    pub(super) async fn open(browser: &Browser, html: &str) -> Self {
        let store = TestStore::sqlite();
        let notes = Notes::open(store.location()).await.unwrap();
        let site = Self { notes, html: Arc::default(), received: Arc::default(), _store: store };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let link = web::sign_in_path(site.store(), &Caller::owner()).await.unwrap();
        let link = format!("http://{}/{link}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, web::router(site.clone(), &Options::default())).into_future());
        *site.html.lock().unwrap() = html.to_owned();
        browser.open(&link).await;
        browser.see("h1", "Scratch").await;
        site
    }

    /// Changes the page, and waits until the browser has taken the change in.
    pub(super) async fn update(&self, browser: &Browser, html: &str) {
        let mark = uuid::Uuid::new_v4();
        *self.html.lock().unwrap() = format!(r#"{html}<hr id="{mark}">"#);
        let mut transaction = self.store().write("notes").await.unwrap();
        transaction.execute("INSERT INTO notes_notes (text) VALUES ('changed')", &[]).await.unwrap();
        transaction.notify("notes");
        transaction.commit().await.unwrap();
        browser.until(&format!("document.getElementById('{mark}')")).await;
    }
}

impl Server for Scratch {
    const ABOUT: About = Notes::ABOUT;

    fn tools() -> Vec<Tool<Self>> {
        Vec::new()
    }

    fn store(&self) -> &Store {
        self.notes.store()
    }
}

impl Pages for Scratch {
    const SITE: Site = Site { style: ".box { height: 100px; overflow: auto; }", ..Notes::SITE };

    fn pages() -> Router<Self> {
        let show = async |State(site): State<Self>, visit: Visit| {
            visit.page("Scratch", &Content(site.html.lock().unwrap().clone()))
        };
        let receive = async |State(site): State<Self>, visit: Visit, Form(fields): Form<Pairs>| {
            site.received.lock().unwrap().push(fields);
            visit.redirect("", "Taken.")
        };
        Router::new().route("/", get(show).post(receive))
    }
}
