//! Reads a query or a form into the request that a tool would take.

use axum::{
    Form,
    extract::{FromRequest, Request},
    http::StatusCode,
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::FORM_KEY;
use crate::{Error, Result, codes, contract::tool::arguments};

/// The query of a `GET` or the form of a `POST`, validated as a tool's arguments are. An empty field is absent, and a
/// name that ends in `[]` gathers a list. If `T` has an `idempotency_key`, it gets the form's.
#[derive(Clone, Debug)]
pub struct Fields<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + JsonSchema + 'static> FromRequest<S> for Fields<T> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let Form(pairs) = Form::<Vec<(String, String)>>::from_request(request, state).await.map_err(|rejection| {
            let is_too_large = rejection.status() == StatusCode::PAYLOAD_TOO_LARGE;
            let code = if is_too_large { codes::TOO_LARGE } else { codes::INVALID_ARGUMENT };
            Error::new(code, format!("The form cannot be read: {rejection}."), "Reload the page and send it again.")
        })?;
        let mut fields = Map::new();
        for (name, text) in pairs {
            // Browsers send a text area's line breaks as CRLF.
            let value = Value::from(text.replace("\r\n", "\n"));
            match name.strip_suffix("[]") {
                Some(list) => {
                    let list = fields.entry(list).or_insert(Value::Array(Vec::new())).as_array_mut();
                    list.into_iter().filter(|_| value != "").for_each(|list| list.push(value.clone()));
                }
                None => _ = fields.insert(name, value),
            }
        }
        if let Some(key) = fields.shift_remove(FORM_KEY).filter(|_| arguments::has_field::<T>("idempotency_key")) {
            fields.entry("idempotency_key").or_insert(key);
        }
        arguments::parse(fields.into()).map(Self)
    }
}
