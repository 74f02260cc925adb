//! Asks the person behind an MCP client to confirm.
//!
//! In a session the server sends the question and waits. Under the stateless revision the call ends with the question,
//! and the client repeats it with the answer and with state that we signed, which ties the answer to this caller, these
//! arguments and this question.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::future::BoxFuture;
use rmcp::{
    Peer, RoleServer,
    model::{
        CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, InputRequest,
        InputRequiredResult, ProtocolVersion, RequestStateCodec, SealOptions,
    },
    service::RequestContext,
};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::{Caller, Confirm, ConfirmedVia, Error, Result, codes, store::Store, system::digest};

const QUESTION_ID: &str = "confirm";
const TIME_TO_ANSWER: Duration = Duration::from_secs(30 * 60);

pub(super) enum ClientConfirmer {
    InSession { peer: Peer<RoleServer>, cancellation: CancellationToken },
    Stateless(Box<Stateless>),
}

pub(super) struct Stateless {
    store: Store,
    caller: String,
    request: CallToolRequestParams,
    unanswered: OnceLock<InputRequiredResult>,
}

impl ClientConfirmer {
    /// `None` if the client cannot show a form.
    pub(super) fn offered(
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
        caller: &Caller,
        store: &Store,
    ) -> Option<Arc<Self>> {
        context.client_capabilities()?.elicitation.filter(|modes| modes.supports_form())?;
        let is_stateless = context.protocol_version()?.as_str() >= ProtocolVersion::V_2026_07_28.as_str();
        Some(Arc::new(if is_stateless {
            let (store, caller, request) = (store.clone(), caller.name().to_owned(), request.clone());
            Self::Stateless(Box::new(Stateless { store, caller, request, unanswered: OnceLock::new() }))
        } else {
            Self::InSession { peer: context.peer.clone(), cancellation: context.ct.clone() }
        }))
    }

    /// The question that a stateless call has to end with, if the tool asked one.
    pub(super) fn unanswered(&self) -> Option<InputRequiredResult> {
        match self {
            Self::Stateless(stateless) => stateless.unanswered.get().cloned(),
            Self::InSession { .. } => None,
        }
    }

    async fn ask(&self, question: &str) -> Result<ElicitResult> {
        match self {
            Self::Stateless(stateless) => stateless.ask(question).await,
            Self::InSession { peer, cancellation } => {
                let asking = peer.create_elicitation_with_timeout(form(question)?, Some(TIME_TO_ANSWER));
                cancellation.run_until_cancelled(asking).await.and_then(Result::ok).ok_or_else(no_answer)
            }
        }
    }
}

impl Stateless {
    async fn ask(&self, question: &str) -> Result<ElicitResult> {
        let Self { store, caller, request, unanswered } = self;
        let codec = RequestStateCodec::try_new(store.secret("request_state").await?).map_err(Error::internal)?;
        let asked = digest::fingerprint(&(caller, &request.name, &request.arguments, question));
        let is_ours = |state: &str| codec.open(state).is_ok_and(|payload| payload == asked.as_bytes());
        let answer = request.input_responses.as_ref().and_then(|answers| answers.get(QUESTION_ID));
        if request.request_state.as_deref().is_some_and(is_ours)
            && let Some(Ok(answer)) = answer.map(ElicitResult::deserialize)
        {
            return Ok(answer);
        }
        let state = codec.seal_with(asked.as_bytes(), &SealOptions::new().ttl(TIME_TO_ANSWER));
        let questions = [(QUESTION_ID.to_owned(), InputRequest::Elicitation(ElicitRequest::new(form(question)?)))];
        let _ = unanswered.set(InputRequiredResult::new(Some(questions.into()), Some(state)));
        Err(no_answer())
    }
}

impl Confirm for ClientConfirmer {
    fn confirm<'a>(&'a self, question: &'a str) -> BoxFuture<'a, Result<Option<ConfirmedVia>>> {
        Box::pin(async move {
            let answer = self.ask(question).await?;
            let unticked = answer.content.is_some_and(|content| content[QUESTION_ID] == false);
            Ok((answer.action == ElicitationAction::Accept && !unticked).then_some(ConfirmedVia::Elicitation))
        })
    }
}

/// The form has a field, because a host may accept an empty one without showing it.
fn form(question: &str) -> Result<ElicitRequestParams> {
    let form = json!({
        "mode": "form",
        "message": question,
        "requestedSchema": {
            "type": "object",
            "properties": { QUESTION_ID: { "type": "boolean", "title": "Confirm", "default": true } },
            "required": [QUESTION_ID],
        },
    });
    serde_json::from_value(form).map_err(Error::internal)
}

fn no_answer() -> Error {
    Error::new(
        codes::CONFIRMATION_REQUIRED,
        "The person was asked to confirm, but no answer came. Nothing was changed.",
        "Make the call again when they are there, or have them do it on the web pages or in a terminal.",
    )
}
