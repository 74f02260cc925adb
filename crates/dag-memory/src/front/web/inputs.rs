//! A pipeline's inputs as the fields of a form, to start a run with or to resume one with.

use askama::Template;
use axum::Form;
use axum::extract::rejection::FormRejection;
use axum::extract::{FromRequest, Request};
use mcp_core::web::FORM_KEY;
use mcp_core::{Error, IdempotencyKey, Result, digest};
use serde_json::{Map, Value};

use crate::pipeline::{Input, InputType};
use crate::redaction::{MARK, Secrets};
use crate::text::as_text;

/// Before an input's name, for the hidden field that tells whether it was changed. No input has a colon in its name.
const AS_SHOWN: &str = "shown:";
const MOST_BYTES_SHOWN: usize = 64 << 10;

#[derive(Template)]
#[template(path = "inputs.html")]
pub(super) struct InputFields(Vec<Field>);

struct Field {
    input: Input,
    text: String,
    /// Why the value is not shown, if it is not.
    placeholder: &'static str,
    /// Whether the run has a value, or the input a secret default, which stays unless the field is changed.
    has_value: bool,
}

/// A form of [`InputFields`], as it was sent. Its names are the pipeline's own, so no fixed schema can read it.
pub(super) struct SentInputs(Vec<(String, String)>);

impl askama::filters::HtmlSafe for InputFields {}

impl InputFields {
    /// Each field holds its input's value in `values`, or else its default.
    pub(super) fn of(inputs: &[Input], values: &Map<String, Value>) -> Self {
        let secrets = Secrets::of_process();
        let field = |input: &Input| {
            let default = input.default.as_ref().map(|default| secrets.redact_input(&input.name, default));
            let secret_default = default.filter(|default| written(default).contains(MARK));
            let value = values.get(&input.name).or(secret_default.as_ref());
            let (text, placeholder) = match value.map(written) {
                None => (default_of(input), ""),
                Some(text) if text.contains(MARK) => (String::new(), "Holds a secret. Leave empty to keep it."),
                Some(text) if text.len() > MOST_BYTES_SHOWN => {
                    (String::new(), "Too long to show. Leave empty to keep it.")
                }
                Some(text) => (text, ""),
            };
            let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}");
            Field { input: input.clone(), text, placeholder, has_value: value.is_some() }
        };
        Self(inputs.iter().map(field).collect())
    }
}

impl Field {
    fn is_required(&self) -> bool {
        self.input.required && !(self.has_value && self.text.is_empty())
    }

    /// A task for an agent is usually a required text, and often a long one.
    fn wants_room(&self) -> bool {
        self.input.value_type != InputType::String || self.input.required || self.text.contains('\n')
    }
}

impl SentInputs {
    pub(super) fn key(&self) -> Option<IdempotencyKey> {
        self.get(FORM_KEY).map(Into::into)
    }

    /// The values that were entered. One that was emptied is null, which stands for its default, unless it is a text
    /// that has one: that was emptied on purpose.
    pub(super) fn values(&self, inputs: &[Input]) -> Map<String, Value> {
        let may_be_empty = |name: &str| {
            inputs.iter().any(|it| it.name == name && it.value_type == InputType::String && !default_of(it).is_empty())
        };
        let is_as_shown = |name, text| self.get(&format!("{AS_SHOWN}{name}")) == Some(&digest::sha256_hex(text));
        let entered = self.0.iter().filter(|(name, text)| !name.contains(':') && !is_as_shown(name, text));
        let value = |name, text: &str| if text.is_empty() && !may_be_empty(name) { Value::Null } else { text.into() };
        entered.map(|(name, text)| (name.clone(), value(name, text))).collect()
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(other, _)| other == name).map(|(_, text)| text.as_str())
    }
}

impl<S: Send + Sync> FromRequest<S> for SentInputs {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let Form(fields): Form<Vec<(String, String)>> = Form::from_request(request, state).await.map_err(unreadable)?;
        // Browsers send a text area's line breaks as CRLF.
        Ok(Self(fields.into_iter().map(|(name, text)| (name, text.replace("\r\n", "\n"))).collect()))
    }
}

fn unreadable(why: FormRejection) -> Error {
    Error::invalid("inputs", format!("The form cannot be read: {why}."), "Shorten it, and send it again.")
}

fn default_of(input: &Input) -> String {
    input.default.as_ref().map(written).unwrap_or_default()
}

fn written(value: &Value) -> String {
    if value.is_null() { String::new() } else { as_text(value) }
}
