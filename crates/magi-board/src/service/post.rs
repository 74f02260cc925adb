//! Posts a message, which from an arbiter in the thread of a split decision also closes it.

use mcp_core::arguments::{require_text, validated};
use mcp_core::{Caller, ConfirmedVia, Directions, Error, IdempotencyKey, Once, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Board;
use super::MAX_ARTIFACT_CHARS;
use super::authors::{Author, Names};
use crate::rules::answer::MAX_BODY_BYTES;
use crate::rules::decision::dossier::Arbitration;
use crate::rules::decision::{Decision, Entry};
use crate::rules::kind::Kind;
use crate::rules::position::{Position, Ruling, Status};
use crate::rules::thread_name;
use crate::store::{append, decisions, scope_of};
use crate::{codes, roles};

/// A message to add to a thread.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PostMessage {
    /// The thread's name. A new name begins a thread; `d7` is the journal of decision 7.
    #[schemars(length(min = 1, max = thread_name::MAX_CHARS))]
    pub thread: String,
    /// A seat or an arbiter, from list_seats. A caller who is bound to a name may leave it out.
    #[schemars(length(max = 200))]
    pub author: Option<String>,
    /// What the message is for. Each kind has a wire value and an English word, and either will do.
    #[schemars(schema_with = "Kind::postable_schema")]
    pub kind: Kind,
    /// The text, in Markdown or plain.
    #[schemars(length(min = 1), extend("x-max-bytes" = MAX_BODY_BYTES))]
    pub body: String,
    /// What it concerns: a reference such as `src/paper.rs:120`, never content.
    #[schemars(length(max = MAX_ARTIFACT_CHARS))]
    pub artifact: Option<String>,
    /// With the kind `arbitraje`, the ruling on the split; for `conditional`, the body states the condition. Without
    /// it the ruling is `arbitrated`.
    pub ruling: Option<Position>,
    /// Check everything and show the effect, but store nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments return the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// A message that was added.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Posted {
    /// The message's id; null in a dry run.
    pub id: Option<i64>,
    /// The id of the split decision that the message closed, or null.
    pub arbitrated_decision: Option<i64>,
    /// Why an arbitration closed nothing, if it did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Whether nothing was stored, because this was a dry run.
    pub dry_run: bool,
    /// Whether this is the result of an earlier call with the same key.
    pub replayed: bool,
}

impl PostMessage {
    /// A message under the caller's own name.
    pub fn new(thread: impl Into<String>, kind: Kind, body: impl Into<String>) -> Self {
        let (thread, body) = (thread.into(), body.into());
        Self { thread, author: None, kind, body, artifact: None, ruling: None, dry_run: false, idempotency_key: None }
    }

    /// An arbiter's ruling on a split decision.
    pub fn arbitration(decision_id: i64, ruling: Option<Position>, reasons: impl Into<String>) -> Self {
        Self { ruling, ..Self::new(thread_name::of_decision(decision_id), Kind::Arbitration, reasons) }
    }

    /// Names the author, which a caller who is bound to no name must do.
    #[must_use]
    pub fn by(self, author: impl Into<String>) -> Self {
        Self { author: Some(author.into()), ..self }
    }

    fn checked(self) -> Result<Self> {
        if self.kind.is_reserved() {
            let problem = format!("Only the engine writes messages of the kind {}.", self.kind.as_str());
            return Err(Error::invalid("kind", problem, "To vote, call cast_position. Otherwise choose another kind."));
        }
        let request = validated(self)?;
        require_text("body", &request.body)?;
        if request.ruling.is_some() && request.kind != Kind::Arbitration {
            let recovery = "Leave it out, or use the kind arbitraje. To vote, call cast_position.";
            return Err(Error::invalid("ruling", "Only an arbitration has a `ruling`.", recovery));
        }
        Ok(request)
    }

    fn arbitrates(&self, decision: &Decision) -> bool {
        self.kind == Kind::Arbitration && decision.status == Status::Split
    }

    fn ruling(&self) -> Ruling {
        self.ruling.map_or(Ruling::Arbitrated, Ruling::from)
    }

    fn entry(&self, author: &Author) -> Entry {
        Entry::new(&author.name, self.kind, self.body.clone(), self.artifact.clone())
    }
}

impl Posted {
    fn new(request: &PostMessage, id: Option<i64>, arbitrated_decision: Option<i64>) -> Self {
        let hint = (request.kind == Kind::Arbitration && arbitrated_decision.is_none()).then(|| {
            "No split waits in this thread, so this is only a message and changes no ruling. list_decisions with the \
             status split shows those that do."
                .to_owned()
        });
        Self { id, arbitrated_decision, hint, dry_run: id.is_none(), replayed: false }
    }
}

#[cfg(feature = "cli")]
impl crate::rules::decision::dossier::Dossier {
    /// For a front end that is about to ask a person for their ruling.
    pub(crate) fn require_split(&self) -> Result<()> {
        if self.status == Status::Split { Ok(()) } else { Err(not_a_split(self.id, self.status)) }
    }
}

/// What to do with an arbitration when the decision is not split: post it as a plain message, or refuse it.
#[derive(Clone, Copy, PartialEq)]
enum WithoutSplit {
    Post,
    Refuse,
}

impl Board {
    /// Adds a message to a thread. An arbiter's [`Kind::Arbitration`] in the thread of a split decision closes it,
    /// once a person has confirmed.
    pub async fn post_message(&self, caller: &Caller, request: PostMessage) -> Result<Posted> {
        self.post(caller, request, WithoutSplit::Post).await
    }

    /// Posts a [`PostMessage::arbitration`] only if it closes a split.
    #[cfg(feature = "web")]
    pub(crate) async fn arbitrate(&self, caller: &Caller, request: PostMessage) -> Result<Posted> {
        self.post(caller, request, WithoutSplit::Refuse).await
    }

    async fn post(&self, caller: &Caller, request: PostMessage, without_split: WithoutSplit) -> Result<Posted> {
        caller.require(roles::POST)?;
        let mut request = request.checked()?;
        request.thread = self.thread_called(&request.thread).await?;
        require_text("thread", &request.thread)?;
        let Some(id) = thread_name::decision_of(&request.thread) else {
            return self.post_to_thread(caller, &request).await;
        };
        self.post_to_decision(caller, id, &request, without_split).await.map_err(|error| as_reserved(error, id))
    }

    async fn post_to_thread(&self, caller: &Caller, request: &PostMessage) -> Result<Posted> {
        let author = self.poster(caller, request, None)?;
        if request.dry_run {
            return Ok(Posted::new(request, None, None));
        }
        // A keyed post can be refused inside its write, so it cannot share one.
        if request.idempotency_key.is_none() {
            let id = self.outbox.post(&self.store, &request.thread, request.entry(&author)).await?;
            return Ok(Posted::new(request, Some(id), None));
        }
        let once = Once::new(caller, "post_message", request);
        let mut transaction = self.store.write(&scope_of(&request.thread)).await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let ids = append::to_thread(&mut transaction, &request.thread, &[request.entry(&author)], now()).await?;
        once.commit(transaction, Posted::new(request, ids.first().copied(), None)).await
    }

    async fn post_to_decision(
        &self,
        caller: &Caller,
        id: i64,
        request: &PostMessage,
        without_split: WithoutSplit,
    ) -> Result<Posted> {
        let once = Once::new(caller, "post_message", request);
        let mut confirmed_via = None;
        loop {
            let (mut transaction, mut decision) = self.begin_change(id).await?;
            if let Some(first) = once.replay(&mut transaction).await? {
                return Ok(first);
            }
            let author = self.poster(caller, request, Some(&decision))?;
            let arbitrated = request.arbitrates(&decision).then_some(id);
            let ids = match (arbitrated, confirmed_via) {
                (None, _) if without_split == WithoutSplit::Refuse => return Err(not_a_split(id, decision.status)),
                _ if request.dry_run => return Ok(Posted::new(request, None, arbitrated)),
                (None, _) => {
                    append::to_thread(&mut transaction, &request.thread, &[request.entry(&author)], now()).await?
                }
                (Some(_), Some(confirmed_via)) => {
                    decision.arbitrate(arbitration(request, author, confirmed_via), request.artifact.clone());
                    decisions::save(&mut transaction, &mut decision).await?
                }
                (Some(_), None) => {
                    // Nothing stays locked while a person thinks, so the decision is read again afterwards.
                    drop(transaction);
                    let question = question(&decision, &author, request);
                    confirmed_via = Some(caller.confirm_or_direct(&question, directions(id, &author, request)).await?);
                    continue;
                }
            };
            return once.commit(transaction, Posted::new(request, ids.first().copied(), arbitrated)).await;
        }
    }

    fn poster(&self, caller: &Caller, request: &PostMessage, decision: Option<&Decision>) -> Result<Author> {
        let names = Names { settings: &self.settings.last_valid(), decision };
        let author = names.author(caller, request.author.as_deref(), "author")?;
        if let Some(Decision { id, .. }) = decision.filter(|decision| request.arbitrates(decision)) {
            author.require(roles::ARBITRATE).map_err(|refusal| {
                let recovery =
                    format!("Tell the user. An arbiter rules with `magi-board arbitrate {id}`, or on the pages.");
                Error::new(codes::FORBIDDEN, refusal.message(), recovery)
            })?;
        }
        Ok(author)
    }
}

fn arbitration(request: &PostMessage, author: Author, confirmed_via: ConfirmedVia) -> Arbitration {
    let (ruling, reasons) = (request.ruling(), request.body.clone());
    Arbitration { by: author.name, ruling, reasons, truncated: false, message_id: 0, confirmed_via, at: now() }
}

fn directions(id: i64, author: &Author, request: &PostMessage) -> Directions {
    Directions::new(&["arbitrate", &id.to_string()], format!("decisions/{id}"))
        .with_note("--as", Some(&author.name))
        .with_note("--ruling", request.ruling.map(Position::as_str))
        .with_note("--reason", Some(&request.body))
}

/// All that the person is about to sign, exactly and whole.
fn question(decision: &Decision, author: &Author, request: &PostMessage) -> String {
    let (id, title, ruling, name) = (decision.id, &decision.terms.title, request.ruling(), &author.name);
    let mut question = format!(
        "Close decision {id} with the ruling \"{ruling}\" in the name of {name}?\n\nThe question: {title}\n\nThe reasons: {}",
        request.body
    );
    let attached = decision.conditions_behind(request.ruling);
    if !attached.is_empty() {
        question += &format!("\n\nThe seats' conditions go with it: {}", attached.join("\n"));
    }
    mcp_core::exact::visible(&question).into_owned()
}

fn not_a_split(id: i64, status: Status) -> Error {
    let message = format!("Decision {id} is {status}, and only a split can be arbitrated.");
    Error::new(codes::DECISION_NOT_OPEN, message, format!("`magi-board report {id}` shows where it stands."))
}

fn as_reserved(error: Error, id: i64) -> Error {
    if !error.is(codes::DECISION_NOT_FOUND) {
        return error;
    }
    let message =
        format!("The thread d{id} is reserved for the journal of decision {id}, and there is no such decision.");
    let recovery = "Choose another name for the thread, or call list_decisions to see the ids that exist.";
    Error::new(codes::DECISION_NOT_FOUND, message, recovery).with_field("thread")
}
