//! The example server, served over HTTP inside the test's own process.

use mcp_core::{
    Caller, Registry, Server,
    http::Options,
    testing::{TestStore, http_client},
    token, web,
};
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use crate::notes::Notes;

pub(crate) struct Served {
    pub(crate) notes: Notes,
    /// The site's root, which is below a path so that every test also proves that it can be.
    pub(crate) url: String,
    pub(crate) origin: String,
    _store: TestStore,
}

impl Served {
    pub(crate) async fn start(store: &TestStore, options: &Options) -> Self {
        let notes = Notes::open(store.location()).await.unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let routes = axum::Router::new().nest_service("/notes", web::router(notes.clone(), options));
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { notes, url: format!("{origin}/notes/"), origin, _store: store.clone() }
    }

    pub(crate) async fn fresh() -> Self {
        Self::start(&TestStore::sqlite(), &Options::default()).await
    }

    pub(crate) async fn token(&self, role: &str) -> String {
        token::create(&self.notes, &format!("a {role}"), role).await.unwrap()
    }

    pub(crate) async fn sign_in_link(&self) -> String {
        self.url.clone() + &web::sign_in_path(self.notes.store(), &Caller::owner()).await.unwrap()
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        http_client().request(method, self.url.clone() + path)
    }

    pub(crate) async fn add(&self, text: &str) {
        Registry::new(self.notes.clone()).call(&Caller::owner(), "add_note", json!({ "text": text })).await.unwrap();
    }

    pub(crate) async fn count(&self) -> u64 {
        self.notes.list(&Caller::owner(), Default::default()).await.unwrap().paging.total_count
    }
}
