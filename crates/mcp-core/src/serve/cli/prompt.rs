//! Asks the person at the terminal to confirm.

use std::{
    io::{self, IsTerminal, Write},
    sync::Arc,
};

use futures_util::future::BoxFuture;

use super::output;
use crate::{Caller, Confirm, ConfirmedVia, Error, Result};

struct Prompt;

/// Lets `caller` confirm at a prompt, if a real terminal is there.
pub(super) fn where_possible(caller: Caller) -> Caller {
    if io::stdin().is_terminal() && io::stderr().is_terminal() {
        caller.confirming_with(Arc::new(Prompt))
    } else {
        caller
    }
}

impl Confirm for Prompt {
    fn confirm<'a>(&'a self, question: &'a str) -> BoxFuture<'a, Result<Option<ConfirmedVia>>> {
        let question = output::printable(question);
        let ask = move || {
            let mut answer = String::new();
            let asked = write!(io::stderr(), "{question} [y/N] ").and_then(|()| io::stdin().read_line(&mut answer));
            let is_yes = asked.is_ok() && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
            is_yes.then_some(ConfirmedVia::Terminal)
        };
        Box::pin(async { tokio::task::spawn_blocking(ask).await.map_err(Error::internal) })
    }
}
