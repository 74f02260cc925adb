//! Bearer tokens: made once, stored hashed, and looked up on every request so that revoking one works at once.

use chrono::{DateTime, Utc};
use futures_util::future::BoxFuture;
use serde::Serialize;

use crate::{
    Caller, Error, Result, Server, codes, now, params,
    store::{Row, Store},
    system::digest,
};

const ID_CHARS: usize = 8;
const MAX_NAME_CHARS: usize = 100;

/// What is known of a token. The token itself is not kept.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Token {
    /// The start of its hash, by which it can be revoked.
    pub id: String,
    /// The name that its holder acts under. Several tokens can share one, as while one replaces another.
    pub name: String,
    /// Its holder's role.
    pub role: String,
    /// The project that it is confined to.
    pub project: Option<String>,
    /// When it was made.
    pub created_at: DateTime<Utc>,
    /// When it was revoked.
    pub revoked_at: Option<DateTime<Utc>>,
}

/// Makes a token for `name` in `role`. This is the only time that it can be read.
pub async fn create<S: Server>(server: &S, name: &str, role: &str) -> Result<String> {
    insert(server.store(), name, S::ABOUT.role(role)?, server.project()).await
}

fn insert<'a>(
    store: &'a Store,
    name: &'a str,
    role: &'a str,
    project: Option<String>,
) -> BoxFuture<'a, Result<String>> {
    Box::pin(async move {
        check_name(name, "name")?;
        let token = format!("cab_{}", digest::random_secret());
        let mut transaction = store.write("tokens").await?;
        let sql = "INSERT INTO {prefix}_tokens (hash, name, role, project, created_at) VALUES ($1, $2, $3, $4, $5)";
        transaction.execute(&store.prefixed(sql), params![hash(&token), name, role, project, now()]).await?;
        transaction.commit().await?;
        Ok(token)
    })
}

/// Every token, oldest first.
pub async fn list(store: &Store) -> Result<Vec<Token>> {
    let sql = store.prefixed("SELECT * FROM {prefix}_tokens ORDER BY created_at, hash");
    store.read().await?.all(&sql, &[]).await?.iter().map(from_row).collect()
}

/// Revokes the token with this id, or all with this name, and gives them.
pub fn revoke<'a>(store: &'a Store, id_or_name: &'a str) -> BoxFuture<'a, Result<Vec<Token>>> {
    Box::pin(async move {
        let sql = store.prefixed(&format!(
            "UPDATE {{prefix}}_tokens SET revoked_at = coalesce(revoked_at, $2)
         WHERE name = $1 OR substr(hash, 1, {ID_CHARS}) = $1 RETURNING *"
        ));
        let mut transaction = store.write("tokens").await?;
        let revoked = transaction.all(&sql, params![id_or_name, now()]).await?;
        if revoked.is_empty() {
            let message = format!("No token has the id or name {id_or_name:?}.");
            return Err(Error::invalid("token", message, "Run `token list` to see the tokens."));
        }
        transaction.commit().await?;
        revoked.iter().map(from_row).collect()
    })
}

/// The caller who holds `token`, or `unauthorized`.
pub async fn authenticate(store: &Store, token: &str) -> Result<Caller> {
    holder(store, &hash(token)).await
}

pub(crate) async fn holder(store: &Store, hash: &str) -> Result<Caller> {
    let sql = store.prefixed("SELECT * FROM {prefix}_tokens WHERE hash = $1 AND revoked_at IS NULL");
    let row = store.read().await?.optional(&sql, params![hash]).await?;
    let token = from_row(&row.ok_or_else(|| unauthorized(store, "The token is unknown, or has been revoked."))?)?;
    let caller = Caller::named(token.name, token.role).remote();
    Ok(match token.project {
        Some(project) => caller.in_project(project),
        None => caller,
    })
}

pub(crate) fn unauthorized(store: &Store, message: &str) -> Error {
    let recovery = format!("Ask the owner for a token; `{} token create` makes one.", store.schema().server);
    Error::new(codes::UNAUTHORIZED, message, recovery)
}

pub(crate) fn hash(token: &str) -> String {
    digest::sha256_hex(token)
}

pub(crate) fn id_of(hash: &str) -> String {
    hash.chars().take(ID_CHARS).collect()
}

pub(crate) fn check_name(name: &str, field: &str) -> Result<()> {
    if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        let message = format!("A name has 1 to {MAX_NAME_CHARS} characters, and no control characters.");
        return Err(Error::invalid(field, message, "Choose another name."));
    }
    Ok(())
}

fn from_row(row: &Row) -> Result<Token> {
    Ok(Token {
        id: id_of(&row.get::<String>("hash")?),
        name: row.get("name")?,
        role: row.get("role")?,
        project: row.get("project")?,
        created_at: row.get("created_at")?,
        revoked_at: row.get("revoked_at")?,
    })
}
