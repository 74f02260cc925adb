//! Asks a person before an action that needs their consent, such as an approval or an erasure.

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;

/// How a person's act was confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ConfirmedVia {
    /// The MCP client asked the person.
    Elicitation,
    /// The person pressed a button on the web pages.
    Web,
    /// The person answered a prompt on a terminal.
    Terminal,
    /// It was taken on the caller's word.
    Caller,
}

/// A way to put a yes-or-no question to a person.
pub trait Confirm: Send + Sync {
    /// How they said yes, or `None` if they did not.
    fn confirm<'a>(&'a self, question: &'a str) -> BoxFuture<'a, Result<Option<ConfirmedVia>>>;
}

/// A confirmation that has been given already, as when a form was sent.
impl Confirm for ConfirmedVia {
    fn confirm<'a>(&'a self, _question: &'a str) -> BoxFuture<'a, Result<Option<ConfirmedVia>>> {
        Box::pin(async { Ok(Some(*self)) })
    }
}

impl std::fmt::Display for ConfirmedVia {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Elicitation => "elicitation",
            Self::Web => "web",
            Self::Terminal => "terminal",
            Self::Caller => "caller",
        })
    }
}
