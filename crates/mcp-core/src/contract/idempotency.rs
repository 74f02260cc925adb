//! Makes a write safe to retry: the first reply is stored with the write, and given again for the same key.

use std::borrow::Cow;

use chrono::TimeDelta;
use futures_util::future::BoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    Caller, Error, Result, codes, now, params,
    store::{Connection, Json, Transaction},
    system::digest,
};

const KEPT_FOR: TimeDelta = TimeDelta::days(7);

/// Text of the caller's choosing that marks two calls as the same one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct IdempotencyKey(String);

/// One call of a tool that writes.
///
/// The request has a field `idempotency_key`, and the response a field `replayed`. Without a key, or with `dry_run`,
/// nothing is looked up or stored.
///
/// ```no_run
/// # use mcp_core::{Caller, Once, Result, store::Store};
/// # use serde_json::{Value, json};
/// async fn post(store: &Store, caller: &Caller, request: Value) -> Result<Value> {
///     let once = Once::new(caller, "post", &request);
///     let mut transaction = store.write("posts").await?;
///     if let Some(first) = once.replay(&mut transaction).await? {
///         return Ok(first);
///     }
///     once.commit(transaction, json!({ "id": 1, "replayed": false })).await
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Once {
    keyed: Option<Keyed>,
    labels: String,
}

#[derive(Clone, Debug)]
struct Keyed {
    id: String,
    arguments: String,
}

impl Once {
    /// The key is scoped to `caller` and `tool`.
    pub fn new(caller: &Caller, tool: &str, request: &impl Serialize) -> Self {
        Self::of(caller, tool, json!(request))
    }

    fn of(caller: &Caller, tool: &str, mut arguments: Value) -> Self {
        let key = arguments.as_object_mut().and_then(|arguments| {
            // A field that a later version adds is null in an older client's call, and must not change the hash.
            arguments.retain(|_, value| !value.is_null());
            arguments.remove("idempotency_key")
        });
        let keyed = key.filter(|_| arguments["dry_run"] != true).map(|key| Keyed {
            id: digest::fingerprint(&(caller.name(), caller.project(), tool, key)),
            arguments: digest::fingerprint(&arguments),
        });
        Self { keyed, labels: String::new() }
    }

    /// Records that the reply contains text from the thing called `label`, such as `source:7`, for [`Once::erase`].
    pub fn quotes(&mut self, label: &str) {
        self.labels.push_str(&delimited(label));
    }

    /// The first call's reply, if there was one. Inside a write, a second call with the key waits here for the first.
    pub async fn replay<T: DeserializeOwned>(&self, connection: &mut Connection) -> Result<Option<T>> {
        let Some(keyed) = &self.keyed else { return Ok(None) };
        keyed.first_reply(connection).await?.map(serde_json::from_value).transpose().map_err(Error::internal)
    }

    /// Stores `reply` with the write, commits, and hands `reply` back.
    pub async fn commit<T: Serialize>(self, mut transaction: Transaction, reply: T) -> Result<T> {
        if let Some(keyed) = &self.keyed {
            let stored = serde_json::to_value(&reply).map_err(Error::internal)?;
            keyed.keep(&mut transaction, stored, &self.labels).await?;
        }
        transaction.commit().await?;
        Ok(reply)
    }

    /// Erases every stored reply that quotes `label`, and counts them. Their keys then give `erased`.
    pub async fn erase(transaction: &mut Transaction, label: &str) -> Result<u64> {
        let sql = transaction.prefixed(
            "UPDATE {prefix}_replies SET reply = NULL WHERE reply IS NOT NULL AND replace(labels, $1, '') <> labels",
        );
        transaction.execute(&sql, params![delimited(label)]).await
    }
}

impl Keyed {
    fn first_reply<'a>(&'a self, connection: &'a mut Connection) -> BoxFuture<'a, Result<Option<Value>>> {
        Box::pin(async move {
            connection.lock(&self.id).await?;
            let sql =
                connection.prefixed("SELECT arguments, reply FROM {prefix}_replies WHERE id = $1 AND created_at > $2");
            let Some(row) = connection.optional(&sql, params![self.id, now() - KEPT_FOR]).await? else {
                return Ok(None);
            };
            if row.get::<String>("arguments")? != self.arguments {
                return Err(conflict());
            }
            let Json(mut reply) = row.get::<Option<Json<Value>>>("reply")?.ok_or_else(erased)?;
            reply["replayed"] = true.into();
            Ok(Some(reply))
        })
    }

    fn keep<'a>(
        &'a self,
        transaction: &'a mut Transaction,
        reply: Value,
        labels: &'a str,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let now = now();
            let expire = transaction.prefixed("DELETE FROM {prefix}_replies WHERE created_at <= $1");
            transaction.execute(&expire, params![now - KEPT_FOR]).await?;
            let insert = transaction.prefixed(
                "INSERT INTO {prefix}_replies (id, arguments, reply, labels, created_at) VALUES ($1, $2, $3, $4, $5)",
            );
            transaction.execute(&insert, params![self.id, self.arguments, Json(&reply), labels, now]).await.map(drop)
        })
    }
}

fn delimited(label: &str) -> String {
    format!("<{label}>")
}

fn conflict() -> Error {
    Error::new(
        codes::IDEMPOTENCY_CONFLICT,
        "This idempotency key was already used with other arguments.",
        "Send the same arguments to get the first result, or use a new key for a new write.",
    )
    .with_field("idempotency_key")
}

fn erased() -> Error {
    Error::new(
        codes::ERASED,
        "The call with this key succeeded, but what it returned has since been erased.",
        "Use a new key if the write should be made anew.",
    )
    .with_field("idempotency_key")
}

impl<T: Into<String>> From<T> for IdempotencyKey {
    fn from(key: T) -> Self {
        Self(key.into())
    }
}

impl JsonSchema for IdempotencyKey {
    fn schema_name() -> Cow<'static, str> {
        "IdempotencyKey".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "minLength": 1, "maxLength": 200 })
    }
}
