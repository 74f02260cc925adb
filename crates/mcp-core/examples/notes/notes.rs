//! The service and its tools: add, list and erase notes.

use mcp_core::{
    About, Access, Caller, Code, ConfirmedVia, Effect, Error, IdempotencyKey, OWNER, Once, Result, Role, Server, Spec,
    Tool, arguments,
    page::{Cursor, Limit, Listing, Paging},
    params,
    store::{Location, Migration, Migrations, Row, Schema, Store},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const TABLES: Migration = Migration::new("CREATE TABLE notes_notes (id {serial}, text TEXT NOT NULL)");
const SCHEMA: Schema =
    Schema { server: "notes", prefix: "notes", parts: &[Migrations { part: "notes", steps: &[TABLES] }] };

pub(crate) const READ: Access = Access::new("read notes", &["reader", "writer"]);
pub(crate) const ADD: Access = Access::new("add notes", &["writer"]);
pub(crate) const ERASE: Access = Access::new("erase notes", &[]);

pub(crate) const NOTE_NOT_FOUND: Code = Code::user_fixable("note_not_found");

#[derive(Clone)]
pub(crate) struct Notes {
    store: Store,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct AddNote {
    /// What to note.
    #[schemars(length(min = 1), extend("x-max-bytes" = 1024))]
    text: String,
    /// Makes the call safe to repeat.
    idempotency_key: Option<IdempotencyKey>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Added {
    note: Note,
    replayed: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Note {
    pub(crate) id: i64,
    pub(crate) text: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ListNotes {
    /// The most notes to return.
    #[serde(default)]
    limit: Limit,
    /// The `next_cursor` of the page before.
    cursor: Option<Cursor>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct NotePage {
    pub(crate) notes: Vec<Note>,
    #[serde(flatten)]
    pub(crate) paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct EraseNote {
    /// The note's id.
    id: i64,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Erased {
    confirmed_via: ConfirmedVia,
}

impl Notes {
    pub(crate) async fn open(location: &Location) -> Result<Self> {
        Ok(Self { store: Store::open(location, SCHEMA).await? })
    }

    pub(crate) async fn add(&self, caller: &Caller, request: AddNote) -> Result<Added> {
        caller.require(ADD)?;
        let request = arguments::validated(request)?;
        let mut once = Once::new(caller, "add_note", &request);
        let mut transaction = self.store.write("notes").await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let insert = "INSERT INTO notes_notes (text) VALUES ($1) RETURNING *";
        let note = note(&transaction.one(insert, params![request.text]).await?)?;
        transaction.notify("notes");
        once.quotes(&format!("note:{}", note.id));
        once.commit(transaction, Added { note, replayed: false }).await
    }

    pub(crate) async fn list(&self, caller: &Caller, request: ListNotes) -> Result<NotePage> {
        caller.require(READ)?;
        let listing = Listing::new("list_notes", &()).if_empty("Add one with add_note.");
        let after: i64 = listing.position(request.cursor.as_ref())?.unwrap_or(0);
        let limit = request.limit.get();
        let mut connection = self.store.snapshot().await?;
        let total = connection.scalar("SELECT count(*) FROM notes_notes", &[]).await?;
        let select = "SELECT * FROM notes_notes WHERE id > $1 ORDER BY id LIMIT $2";
        let rows = connection.all(select, params![after, limit + 1]).await?;
        let (notes, paging) = listing.page(rows.iter().map(note).collect::<Result<_>>()?, limit, total, |last| last.id);
        Ok(NotePage { notes, paging })
    }

    pub(crate) async fn erase(&self, caller: &Caller, EraseNote { id }: EraseNote) -> Result<Erased> {
        caller.require(ERASE)?;
        let confirmed_via = caller.confirm(&format!("Erase note {id}?")).await?;
        let mut transaction = self.store.write("notes").await?;
        if transaction.execute("DELETE FROM notes_notes WHERE id = $1", params![id]).await? == 0 {
            return Err(
                Error::new(NOTE_NOT_FOUND, format!("No note has id {id}."), "Call list_notes.").with_field("id")
            );
        }
        Once::erase(&mut transaction, &format!("note:{id}")).await?;
        transaction.commit().await?;
        self.store.scrub().await?;
        Ok(Erased { confirmed_via })
    }
}

impl Server for Notes {
    const ABOUT: About = About {
        name: "notes",
        title: "Notes",
        summary: "Keeps notes.",
        version: "1.0.0",
        instructions: "Keep what you must not forget with add_note.",
        roles: &[
            Role { name: "reader", summary: "Reads." },
            Role { name: "writer", summary: "Also adds." },
            Role { name: OWNER, summary: "Also erases." },
        ],
    };

    fn tools() -> Vec<Tool<Self>> {
        let add = Spec {
            name: "add_note",
            title: "Add a note",
            description: "Keeps a note, and returns it with its id.",
            effect: Effect::Adds,
            access: ADD,
            errors: &[mcp_core::codes::ERASED],
            example: r#"{"text": "Buy milk."}"#,
        };
        let list = Spec {
            name: "list_notes",
            title: "List the notes",
            description: "Returns a page of notes, oldest first.",
            effect: Effect::Reads,
            access: READ,
            errors: &[],
            example: "{}",
        };
        let erase = Spec {
            name: "erase_note",
            title: "Erase a note",
            description: "Erases a note for good, once a person confirms. On note_not_found, call list_notes.",
            effect: Effect::Irreversible,
            access: ERASE,
            errors: &[NOTE_NOT_FOUND],
            example: r#"{"id": 1}"#,
        };
        vec![
            Tool::new(add, async |notes: Self, caller, request| notes.add(&caller, request).await),
            Tool::new(list, async |notes: Self, caller, request| notes.list(&caller, request).await),
            Tool::new(erase, async |notes: Self, caller, request| notes.erase(&caller, request).await).asks_a_person(),
        ]
    }

    fn store(&self) -> &Store {
        &self.store
    }
}

fn note(row: &Row) -> Result<Note> {
    Ok(Note { id: row.get("id")?, text: row.get("text")? })
}
