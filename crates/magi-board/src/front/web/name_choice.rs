//! The field in which a visitor says under which name they act.

use askama::Template;
use axum::response::Response;
use mcp_core::Access;
use mcp_core::web::Visit;

use crate::{Board, roles};

const REMEMBERED_AS: &str = "as";

/// There is nothing to choose for a visitor who is bound to one name.
#[derive(Template)]
#[template(path = "name_choice.html")]
pub(super) struct NameChoice {
    field: &'static str,
    names: Vec<String>,
    /// The name that they used last, or else the only one that can be theirs. Among several arbiters none is guessed.
    chosen: Option<String>,
}

impl NameChoice {
    /// The names under which the visitor may do something, or none if they may not.
    pub(super) fn of(board: &Board, visit: &Visit, access: Access) -> Option<Self> {
        let names = visit.may(access).then(|| board.names_for(&visit.caller, access))?;
        let own = match (visit.caller.bound_name(), board.names_for(&visit.caller, roles::ARBITRATE).as_slice()) {
            (Some(name), _) => Some(name.to_owned()),
            (None, [only]) => Some(only.clone()),
            (None, _) => None,
        };
        let chosen = visit.remembered(REMEMBERED_AS).into_iter().chain(own).find(|name| names.contains(name));
        Some(Self { field: "author", names, chosen })
    }

    pub(super) fn in_field(self, field: &'static str) -> Self {
        Self { field, ..self }
    }

    /// Makes `name` the one that the visitor's next forms begin with.
    pub(super) fn remember(visit: &Visit, name: Option<&str>, response: Response) -> Response {
        name.into_iter().fold(response, |response, name| visit.remembering(response, REMEMBERED_AS, name))
    }

    fn is_chosen(&self, name: &str) -> bool {
        self.chosen.as_deref() == Some(name)
    }
}
