//! The shell that every server's pages share: layout, style, signing in, live updates and protection for forms. It
//! knows no server's own pages.
//!
//! A server implements [`Pages`]. Its handlers take a [`Visit`] and call the same service as its tools do. Every link
//! in a page is relative to the site's root (`decisions/7`, never `/decisions/7`), so a site can be mounted anywhere.

mod advice;
mod assets;
mod fields;
mod form_key;
mod html;
mod live;
mod markdown;
mod page;
mod protection;
mod sign_in;
mod visit;

use std::sync::Arc;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware,
    routing::{get, post},
};

pub use fields::Fields;
pub use form_key::FORM_KEY;
pub use html::{Html, exact, message, time};
pub use markdown::markdown;
pub use page::Page;
pub use sign_in::sign_in_path;
pub use visit::Visit;

use crate::{
    Access, Code, Error, MAX_MESSAGE_BYTES, Server,
    access::sessions::Sessions,
    serve::http::{self, Gate, Options},
    store::Store,
};

/// There is nothing at the address that was asked for.
pub const PAGE_NOT_FOUND: Code = Code::user_fixable("page_not_found");

/// A server that has web pages.
pub trait Pages: Server {
    /// What its shell shows.
    const SITE: Site;

    /// What a person at a page can do about errors of these codes. For other codes, a page shows those sentences of
    /// the error's own recovery that name no tool, command or flag.
    const ADVICE: &'static [(Code, &'static str)] = &[];

    /// Its routes. Only a visitor who has signed in reaches them, and only from its own pages with a `POST`.
    fn pages() -> Router<Self>;
}

/// What is particular to one server's shell.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The links across the top.
    pub sections: &'static [Section],
    /// CSS that follows the shared style sheet. It can set `--hue`, from which the accent colour comes.
    pub style: &'static str,
    /// The site's icon, as SVG.
    pub icon: &'static str,
}

/// One link across the top.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    /// Its text.
    pub label: &'static str,
    /// Its address from the site's root, or `""` for the root. It is marked as current on all pages below that.
    pub path: &'static str,
    /// Who is shown it.
    pub access: Access,
}

/// What the shell's own handlers share.
struct Shell {
    about: crate::About,
    site: Site,
    store: Store,
    gate: Gate,
    sessions: Sessions,
    assets: assets::Assets,
    adviser: advice::Adviser,
}

/// The pages at `/`, beside all that [`http::router`] offers. To put them below a path, use `nest_service`.
pub fn router<S: Pages>(server: S, options: &Options) -> Router {
    let store = server.store().clone();
    let shell = Shell {
        about: S::ABOUT,
        site: S::SITE,
        gate: Gate::new(store.clone(), options.clone()),
        sessions: Sessions::new(store.clone()),
        assets: assets::Assets::new(S::SITE),
        adviser: advice::Adviser {
            program: S::ABOUT.name,
            tools: S::tools().iter().map(|tool| tool.spec().name).collect(),
            advice: S::ADVICE,
        },
        store,
    };
    routes(Arc::new(shell), S::pages().with_state(server.clone()), http::router(server, options), options)
}

/// The part of [`router`] that is the same for every server, and so is compiled once.
fn routes(shell: Arc<Shell>, own_pages: Router<Arc<Shell>>, mcp: Router, options: &Options) -> Router {
    let private = own_pages
        .route("/events", get(live::events))
        .route("/sign-out", post(sign_in::sign_out))
        .fallback(async || not_found())
        .layer(middleware::from_fn_with_state(shell.clone(), protection::require_sign_in));
    let pages = private
        .route("/sign-in", get(sign_in::show).post(sign_in::submit))
        .route("/assets/{version}/{name}", get(assets::serve))
        .layer(DefaultBodyLimit::max(MAX_MESSAGE_BYTES))
        .layer(middleware::from_fn_with_state(shell.clone(), protection::protect))
        .with_state(shell);
    mcp.layer(axum::Extension(http::HasPages)).merge(http::guard_hosts(pages, options))
}

/// The error for an address that leads nowhere.
pub fn not_found() -> Error {
    Error::new(PAGE_NOT_FOUND, "There is no page at this address.", "Check the link, or start from the top.")
}
