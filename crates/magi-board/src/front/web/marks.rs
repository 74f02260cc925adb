//! The words, colours and signs that the pages give to positions and decisions, and their links to threads.

use mcp_core::web::Visit;

use crate::service::thread_name;
use crate::{DecisionSummary, Dossier, Position, Protocol, Ruling, SplitReason, Status};

/// A word in a colour, with a sign for those who cannot tell the colours apart.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub(super) word: &'static str,
    /// One of the shell's tone classes, or none.
    pub(super) tone: &'static str,
    pub(super) sign: &'static str,
}

impl Position {
    pub(super) fn mark(self) -> Mark {
        let (word, tone, sign) = match self {
            Self::Yes => ("Yes", "good", "✓"),
            Self::No => ("No", "bad", "✕"),
            Self::Conditional => ("Conditional", "warn", "!"),
            Self::Info => ("Needs information", "info", "?"),
        };
        Mark { word, tone, sign }
    }
}

impl Protocol {
    pub(super) fn explained(self) -> &'static str {
        match self {
            Self::Vote => "One round.",
            Self::Adaptive => "More rounds while there is no majority.",
            Self::Critique => "More rounds until the seats are unanimous.",
        }
    }
}

impl Dossier {
    pub(super) fn mark(&self) -> Mark {
        standing(self.status, self.ruling, self.split_reason)
    }
}

impl DecisionSummary {
    pub(super) fn mark(&self) -> Mark {
        standing(self.status, self.ruling, self.split_reason)
    }

    /// The tone of one dot for each seat.
    pub(super) fn pips(&self) -> Vec<&'static str> {
        let votes = self.tally.iter().flat_map(|count| vec![count.position.mark().tone; count.seats as usize]);
        votes.chain(std::iter::repeat("hollow")).take(self.heads.len()).collect()
    }

    /// The same in words: "2 yes, 1 no".
    pub(super) fn tally_in_words(&self) -> String {
        let counts: Vec<_> = self.tally.iter().map(|count| format!("{} {}", count.seats, count.position)).collect();
        if counts.is_empty() { "No votes are shown".to_owned() } else { counts.join(", ") }
    }
}

/// A thread's name, in quotes if it differs from another only by its spaces.
pub(super) fn shown_name(thread: &str) -> String {
    if thread_name::tidied(thread) == thread { thread.to_owned() } else { format!("{thread:?}") }
}

pub(super) fn thread_link(thread: &str) -> String {
    format!("threads/view?name={}", Visit::encode(thread))
}

/// The address of a message in its thread.
pub(super) fn message_link(thread: &str, id: &i64) -> String {
    format!("{}&from={id}", thread_link(thread))
}

fn standing(status: Status, ruling: Option<Ruling>, split_reason: Option<SplitReason>) -> Mark {
    let (word, tone, sign) = match (status, ruling.and_then(Ruling::position)) {
        (_, Some(position)) => return position.mark(),
        (Status::Open, _) => ("Voting", "", "…"),
        (Status::Split, _) if split_reason == Some(SplitReason::TooFewVotes) => ("Too few votes", "accent", "÷"),
        (Status::Split, _) => ("Split", "accent", "÷"),
        (Status::Closed, _) => ("Arbitrated", "", "§"),
        (Status::Cancelled, _) => ("Cancelled", "", "–"),
    };
    Mark { word, tone, sign }
}
