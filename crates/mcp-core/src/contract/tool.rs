//! A tool, defined once: the MCP listing, the `call` command, the manifest and the reference page all come from here.
//! It does not know which transport a call came by.

pub mod arguments;
mod checked;
mod metrics;
mod registry;
mod schema;

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

pub use checked::Checked;
pub(crate) use registry::AnyRegistry;
pub use registry::Registry;

use crate::{Access, Caller, Code, Error, Result, codes};

/// What a tool is, apart from its types and its work.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// The name that clients call.
    pub name: &'static str,
    /// A few words for people.
    pub title: &'static str,
    /// What it is for, when to use it, what comes back and what to do about likely errors, in under 1,000 characters.
    pub description: &'static str,
    /// What it does to the store.
    pub effect: Effect,
    /// Who may call it. The service checks the same value.
    pub access: Access,
    /// The codes that it returns, beside those that any tool of its shape can.
    pub errors: &'static [Code],
    /// The arguments of a typical call, as JSON.
    pub example: &'static str,
}

/// What a tool does to the store, which decides its annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// It changes nothing.
    Reads,
    /// It adds something each time it is called.
    Adds,
    /// It adds something, and the same call again adds nothing.
    AddsOnce,
    /// It cannot be undone, and the same call again changes nothing.
    Irreversible,
}

/// One tool of the server `S`.
pub struct Tool<S> {
    spec: Spec,
    open_world: bool,
    asks_a_person: bool,
    input_schema: fn() -> Arc<Value>,
    output_schema: fn() -> Value,
    definition: OnceLock<Value>,
    run: Run<S>,
}

type Run<S> = Box<dyn Fn(S, Caller, Value) -> BoxFuture<'static, Result<Value>> + Send + Sync>;

impl<S: 'static> Tool<S> {
    /// A tool that `handler` carries out. Doc comments on the fields of `I` and `O` become their descriptions.
    pub fn new<I, O, F>(spec: Spec, handler: impl Fn(S, Caller, I) -> F + Send + Sync + 'static) -> Self
    where
        I: DeserializeOwned + JsonSchema + 'static,
        O: Serialize + JsonSchema,
        F: Future<Output = Result<O>> + Send + 'static,
    {
        let run: Run<S> = Box::new(move |server, caller, given| {
            let work = arguments::parse(given).map(|input| handler(server, caller, input));
            Box::pin(async move { serde_json::to_value(work?.await?).map_err(Error::internal) })
        });
        Self {
            spec,
            open_world: false,
            asks_a_person: false,
            input_schema: schema::input::<I>,
            output_schema: schema::output::<O>,
            definition: OnceLock::new(),
            run,
        }
    }

    /// Marks a tool that can start programs or call models.
    #[must_use]
    pub fn open_world(self) -> Self {
        Self { open_world: true, ..self }
    }

    /// Marks a tool that calls [`Caller::confirm`], at least sometimes.
    #[must_use]
    pub fn asks_a_person(self) -> Self {
        Self { asks_a_person: true, ..self }
    }

    /// The tool's name, description and the like.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The tool as `tools/list` gives it.
    pub fn definition(&self) -> &Value {
        self.definition.get_or_init(|| {
            let Spec { name, title, description, effect, .. } = self.spec;
            json!({
                "name": name,
                "title": title,
                "description": description,
                "inputSchema": schema::published(&(self.input_schema)()),
                "outputSchema": (self.output_schema)(),
                "annotations": {
                    "title": title,
                    "readOnlyHint": effect == Effect::Reads,
                    "destructiveHint": effect == Effect::Irreversible,
                    "idempotentHint": effect != Effect::Adds,
                    "openWorldHint": self.open_world,
                },
            })
        })
    }

    /// The codes particular to this tool: its own, and those that come with its cursor, key or confirmation.
    pub fn error_codes(&self) -> Vec<Code> {
        let schema = (self.input_schema)();
        let takes = |name| schema["properties"].get(name).is_some();
        let by_shape = [
            (takes("cursor"), codes::INVALID_CURSOR),
            (takes("idempotency_key"), codes::IDEMPOTENCY_CONFLICT),
            (self.asks_a_person, codes::CONFIRMATION_REQUIRED),
            (self.asks_a_person, codes::CONFIRMATION_DECLINED),
        ];
        let by_shape = by_shape.into_iter().filter(|(applies, code)| *applies && !self.spec.errors.contains(code));
        self.spec.errors.iter().copied().chain(by_shape.map(|(_, code)| code)).collect()
    }

    /// Checks `given` against the input schema, without calling the tool.
    pub fn check_arguments(&self, given: Value) -> Result<()> {
        arguments::conform(given, &(self.input_schema)()).map(drop)
    }
}
