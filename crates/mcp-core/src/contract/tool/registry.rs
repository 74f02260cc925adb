//! Finds a tool by name and calls it, whichever front end the call came through.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Instant};

use futures_util::{FutureExt, future::BoxFuture};
use serde_json::{Value, json};

use super::{Tool, metrics::Metrics};
use crate::{About, Caller, Error, Result, Server, codes, store::Store, text::spelling};

/// A server together with its tools.
#[derive(Clone)]
pub struct Registry<S> {
    server: S,
    tools: Arc<[Tool<S>]>,
    metrics: Arc<Metrics>,
}

/// A [`Registry`] of any server. The transports take this, so that they are compiled once and not for each server.
pub(crate) trait AnyRegistry: Send + Sync {
    fn about(&self) -> About;
    fn store(&self) -> &Store;
    fn definitions_for(&self, caller: &Caller) -> Vec<&Value>;
    fn call<'a>(&'a self, caller: &'a Caller, name: &'a str, arguments: Value) -> BoxFuture<'a, Result<Value>>;
    #[cfg(feature = "http")]
    fn metrics(&self) -> String;
}

impl<S: Server> Registry<S> {
    /// Offers the tools of `server`.
    pub fn new(server: S) -> Self {
        Self { server, tools: S::tools().into(), metrics: Arc::new(Metrics::new(S::ABOUT.name)) }
    }

    /// Every tool's definition, as `{"tools": [...]}`. It needs no store.
    pub fn manifest() -> Value {
        json!({ "tools": S::tools().iter().map(Tool::definition).collect::<Vec<_>>() })
    }

    /// The server that the tools call.
    pub fn server(&self) -> &S {
        &self.server
    }

    /// The tools that `caller` may use.
    pub fn tools_for(&self, caller: &Caller) -> impl Iterator<Item = &Tool<S>> {
        self.tools.iter().filter(|tool| caller.may(tool.spec.access))
    }

    /// Calls the tool `name`. A panic in it becomes an `internal` error.
    pub async fn call(&self, caller: &Caller, name: &str, arguments: Value) -> Result<Value> {
        let tool = self.tools.iter().find(|tool| tool.spec.name == name).ok_or_else(|| self.unknown(caller, name))?;
        let started = Instant::now();
        let work = async {
            caller.require(tool.spec.access)?;
            (tool.run)(self.server.clone(), caller.clone(), arguments).await
        };
        let outcome = AssertUnwindSafe(work).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| Err(Error::internal(format!("{name} panicked."))));

        let (code, elapsed) = (outcome.as_ref().map_or_else(Error::code, |_| "ok"), started.elapsed());
        self.metrics.record(tool.spec.name, code, elapsed);
        tracing::info!(
            tool = name,
            caller = caller.name(),
            outcome = code,
            millis = elapsed.as_millis() as u64,
            "call"
        );
        outcome
    }

    /// Counts and times of the calls so far, in Prometheus's text format.
    pub fn metrics(&self) -> String {
        self.metrics.render()
    }

    fn unknown(&self, caller: &Caller, name: &str) -> Error {
        let names: Vec<_> = self.tools_for(caller).map(|tool| tool.spec.name).collect();
        let guess = spelling::suggestion(name, names.iter().copied());
        Error::new(
            codes::UNKNOWN_TOOL,
            format!("There is no tool called {}.", super::arguments::excerpt(&name.into())),
            format!("{guess}The tools are: {}.", names.join(", ")),
        )
    }
}

impl<S: Server> AnyRegistry for Registry<S> {
    fn about(&self) -> About {
        S::ABOUT
    }

    fn store(&self) -> &Store {
        self.server.store()
    }

    fn definitions_for(&self, caller: &Caller) -> Vec<&Value> {
        self.tools_for(caller).map(Tool::definition).collect()
    }

    fn call<'a>(&'a self, caller: &'a Caller, name: &'a str, arguments: Value) -> BoxFuture<'a, Result<Value>> {
        Box::pin(self.call(caller, name, arguments))
    }

    #[cfg(feature = "http")]
    fn metrics(&self) -> String {
        self.metrics()
    }
}
