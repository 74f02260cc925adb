//! One attempt at one turn: claim it, ask the head, and record the vote or the failure.

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use futures_util::future::join;
use mcp_core::model::{ModelError, ModelErrorKind, Question};
use mcp_core::{Caller, CancellationToken, ErrorCategory, Result, now};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::heads::Head;
use crate::roles::SEAT;
use crate::rules::answer::Answer;
use crate::rules::decision::Decision;
use crate::rules::prompt::PromptParts;
use crate::rules::thread_name;
use crate::rules::turn::{FailedAttempt, Turn};
use crate::service::Board;
use crate::service::vote::CastPosition;
use crate::settings::RelaySettings;
use crate::store::claims::{self, Claim};
use crate::store::{decisions, messages, scope_of};

const FIRST_RETRY_AFTER: Duration = Duration::from_millis(500);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
/// A head that has voted over MCP is left this long to read the reply and end by itself.
const GRACE_AFTER_TURN: Duration = Duration::from_secs(2);
/// An answer has been paid for, so it is held this long for a store that is out of reach.
const HOLD_ANSWER_FOR: Duration = Duration::from_secs(60);

pub(super) struct Attempt {
    pub(super) board: Board,
    /// Whoever runs the relay: it is told what happens, and its cancellation stops the head.
    pub(super) caller: Caller,
    pub(super) turn: Turn,
    pub(super) head: Head,
    pub(super) limits: RelaySettings,
    pub(super) is_over: CancellationToken,
    /// Whether its reports must say which decision they are about.
    pub(super) names_decision: bool,
}

enum Failure {
    /// The head was stopped, which is no fault of its own.
    Interrupted,
    /// It replied, but not with a vote. The next prompt says why.
    NotAVote {
        complaint: String,
        cause: String,
    },
    Model(ModelError),
}

impl Failure {
    /// What to say instead of a cause that may quote the head's opinion, which other seats must not hear in a sealed
    /// round. A program's complaint about its set-up tells nothing of that, and is what a person needs to see.
    fn without_its_leaning(&self) -> Option<String> {
        let what = match self {
            Self::Interrupted => return None,
            Self::NotAVote { .. } => "Its reply did not end with a whole vote",
            Self::Model(error) => match error.kind() {
                ModelErrorKind::Truncated => "Its reply, or its prompt, was cut off",
                ModelErrorKind::Refused => "The model declined to answer",
                _ if !error.to_string().to_lowercase().contains("position") => return None,
                ModelErrorKind::TimedOut => "It timed out",
                _ => "It failed",
            },
        };
        Some(format!("{what}. What it said is not shown in a sealed round"))
    }
}

impl Attempt {
    /// Whether it ended in order. If the store failed instead, the lease runs out and the turn is taken again.
    pub(super) async fn run(self) -> bool {
        let Turn { decision_id, seat, .. } = &self.turn;
        let ended = self.claim_and_ask().await;
        ended
            .inspect_err(|error| tracing::warn!("{seat}'s turn in decision {decision_id}: {}", error.message()))
            .is_ok()
    }

    async fn claim_and_ask(&self) -> Result<()> {
        let mut transaction = self.board.store.write(&self.scope()).await?;
        let Some(claim) = claims::take(&mut transaction, &self.turn, now(), self.lease_end()).await? else {
            return Ok(());
        };
        transaction.commit().await?;

        let stop_head = self.caller.cancellation().child_token();
        let (report_retry, retries) = mpsc::unbounded_channel();
        let asking = async {
            let question = self.question(&claim).await?.cancel_on(stop_head.clone()).report_retries_to(report_retry);
            self.report("is thinking…", None);
            match self.ask(&question).await {
                Ok(answer) => self.vote(answer).await,
                Err(failure) => self.fail(claim.clone(), failure).await,
            }
        };
        let watching = async {
            tokio::select! {
                () = self.keep_lease(&claim) => {}
                () = self.is_over.cancelled() => {}
            }
            sleep(GRACE_AFTER_TURN).await;
            stop_head.cancel();
            std::future::pending().await
        };
        tokio::select! {
            ended = asking => ended,
            (never, ()) = join(watching, self.note_retries(&claim, retries)) => never,
        }
    }

    /// An API's passing failures are retried within one attempt, which would otherwise only seem slow.
    async fn note_retries(&self, claim: &Claim, mut errors: mpsc::UnboundedReceiver<ModelError>) {
        while let Some(cause) = errors.recv().await.map(|error| error.to_string()) {
            self.report("is asking again", Some(&cause));
            let noted = async {
                let mut transaction = self.board.store.write(&self.scope()).await?;
                let failed = FailedAttempt { number: claim.failures + 1, at: now(), cause, goes_on: true };
                claims::note(&mut transaction, claim, failed).await?;
                transaction.commit().await
            };
            if let Err(error) = noted.await {
                tracing::debug!("a head's retry was not recorded: {}", error.message());
            }
        }
    }

    /// Returns once the claim no longer stands.
    async fn keep_lease(&self, claim: &Claim) {
        loop {
            sleep(Duration::from_secs(self.limits.lease_secs.into()) / 4).await;
            let renewed = async {
                let mut transaction = self.board.store.write(&self.scope()).await?;
                let stands = claims::renew(&mut transaction, claim, self.lease_end()).await?;
                transaction.commit().await.map(|()| stands)
            };
            if renewed.await == Ok(false) {
                return;
            }
        }
    }

    async fn question(&self, claim: &Claim) -> Result<Question> {
        let Turn { decision_id, round, seat } = &self.turn;
        let decision = self.board.load(*decision_id).await?;
        let context = match decision.terms.context_message_id {
            Some(id) => messages::find(&mut self.board.store.read().await?, id).await?.map(|message| message.body),
            None => None,
        };
        let mut question = Question::new(prompt(&decision, claim, context.as_deref()), Answer::reply_schema())
            .answer_is_last_word()
            .env("MAGI_SEAT", seat)
            .env("MAGI_DECISION_ID", decision_id.to_string())
            .env("MAGI_ROUND", round.to_string())
            .env("MAGI_BOARD_AS", seat)
            .env("MAGI_BOARD_ROLE", SEAT)
            .env("MAGI_BOARD_DB", self.board.store.location().to_argument());
        if let Some(file) = self.board.settings.file().filter(|file| file.was_named()) {
            question = question.env("MAGI_BOARD_CONFIG", file.path());
        }
        Ok(decision.terms.folder.into_iter().fold(question, Question::current_dir))
    }

    async fn ask(&self, question: &Question) -> Result<Answer, Failure> {
        let reply: Value = self.head.model.ask(question).await.map_err(|error| match error.kind() {
            ModelErrorKind::Cancelled => Failure::Interrupted,
            ModelErrorKind::Malformed => {
                let complaint = "it did not end with a JSON object of the form below, outside any tag or block of \
                    reasoning and with nothing after it, not even a closing remark. If you mention a tag, put it in \
                    backticks"
                    .to_owned();
                Failure::NotAVote { complaint, cause: error.to_string() }
            }
            _ => Failure::Model(error),
        })?;
        Answer::from_reply(&reply).map_err(|fault| Failure::NotAVote {
            complaint: fault.to_string(),
            cause: format!("its reply is not a vote: {fault}"),
        })
    }

    async fn vote(&self, Answer { position, reasoning, conditions }: Answer) -> Result<()> {
        let Turn { decision_id, round, seat } = &self.turn;
        let vote =
            CastPosition { conditions, round: Some(*round), ..CastPosition::new(*decision_id, position, reasoning) };
        let give_up_at = Instant::now() + HOLD_ANSWER_FOR;
        loop {
            let Err(error) = self.board.cast_position(&Caller::named(seat, SEAT), vote.clone()).await else {
                return Ok(());
            };
            match error.category() {
                // The turn ended meanwhile: by the head's own vote over MCP, a deadline or a cancellation.
                ErrorCategory::UserFixable => return Ok(()),
                ErrorCategory::Retryable if Instant::now() < give_up_at => {
                    self.caller.unless_cancelled(sleep(FIRST_RETRY_AFTER)).await?
                }
                _ => return Err(error),
            }
        }
    }

    async fn fail(&self, mut claim: Claim, failure: Failure) -> Result<()> {
        let discreet_cause = failure.without_its_leaning();
        let (cause, may_retry, asked_to_wait) = match failure {
            Failure::Interrupted => return self.give_back(&claim).await,
            Failure::Model(error) => (error.to_string(), error.is_retryable(), error.retry_after()),
            Failure::NotAVote { complaint, cause } => {
                claim.complaint = Some(complaint);
                (cause, true, None)
            }
        };
        let pause =
            asked_to_wait.unwrap_or(FIRST_RETRY_AFTER * 2_u32.saturating_pow(claim.failures)).min(LONGEST_RETRY_AFTER);
        claim.failures += 1;
        let (mut transaction, mut decision) = self.board.begin_change(self.turn.decision_id).await?;
        let shown = discreet_cause.filter(|_| decision.terms.sealed).unwrap_or_else(|| cause.clone());
        let failed = FailedAttempt { number: claim.failures, at: now(), cause: shown, goes_on: false };
        claims::note(&mut transaction, &claim, failed).await?;
        if !claims::release(&mut transaction, &claim, now() + pause).await? {
            return Ok(());
        }
        if may_retry && claim.failures < self.limits.attempts {
            self.report(&format!("failed attempt {} of {}", claim.failures, self.limits.attempts), Some(&cause));
        } else {
            let cause = if claim.failures > 1 { format!("after {} attempts, {cause}", claim.failures) } else { cause };
            decision.give_up_on(&self.turn.seat, self.turn.round, &cause, now());
            decisions::save(&mut transaction, &mut decision).await?;
        }
        transaction.commit().await
    }

    async fn give_back(&self, claim: &Claim) -> Result<()> {
        let mut transaction = self.board.store.write(&self.scope()).await?;
        claims::release(&mut transaction, claim, now()).await?;
        transaction.commit().await
    }

    /// The cause may quote the head, so it stays out of the log.
    fn report(&self, what: &str, cause: Option<&str>) {
        let Turn { decision_id, round, seat } = &self.turn;
        tracing::info!("decision {decision_id}, round {round}: {seat} {what}");
        let what = cause.map_or_else(|| what.to_owned(), |cause| format!("{what}: {cause}"));
        let line = if self.names_decision {
            format!("Decision {decision_id}: {seat} {what}")
        } else {
            format!("{seat} {what}")
        };
        // MCP wants a progress figure that only rises. A relay has nothing to count, so it reports the time.
        self.caller.progress(now().timestamp_millis() as f64, None, line);
    }

    fn lease_end(&self) -> DateTime<Utc> {
        now() + TimeDelta::seconds(self.limits.lease_secs.into())
    }

    fn scope(&self) -> String {
        scope_of(&thread_name::of_decision(self.turn.decision_id))
    }
}

fn prompt(decision: &Decision, claim: &Claim, context: Option<&str>) -> String {
    // Rounds that have ended only: even with open votes, heads of one round must not hear each other.
    let answers_in =
        |round| decision.votes_in_order().filter(|vote| vote.round == round).map(|vote| vote.answer.clone()).collect();
    let parts = PromptParts {
        persona: decision.seat(&claim.turn.seat).map_or("", |seat| &seat.persona),
        title: &decision.terms.title,
        artifact: decision.terms.artifact.as_deref(),
        context,
        earlier_rounds: &Vec::from_iter((1..claim.turn.round).map(answers_in)),
        seat_names: &Vec::from_iter(decision.seats.iter().map(|seat| seat.name.as_str())),
        complaint: claim.complaint.as_deref(),
        nonce: rand::random(),
    };
    parts.prompt()
}
