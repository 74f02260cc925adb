//! The words of a decision: what a seat may say, how votes are counted, and where a decision stands.

use mcp_core::named_enum;

named_enum! {
    /// What a seat says to the question. The four are counted apart.
    #[schemars(transform = names_only)]
    pub enum Position {
        /// In favour.
        Yes = "yes",
        /// Against.
        No = "no",
        /// In favour only if the attached conditions are met.
        Conditional = "conditional",
        /// Cannot decide without more information.
        Info = "info",
    }
}

named_enum! {
    /// How a closed decision came out.
    #[schemars(transform = names_only)]
    pub enum Ruling {
        /// In favour.
        Yes = "yes",
        /// Against.
        No = "no",
        /// In favour only if the conditions are met.
        Conditional = "conditional",
        /// More information is needed.
        Info = "info",
        /// An arbiter closed it with reasons, and named no position.
        Arbitrated = "arbitrated",
    }
}

named_enum! {
    /// When a decision goes to another round.
    #[derive(Default)]
    #[non_exhaustive]
    #[schemars(transform = names_only)]
    pub enum Protocol {
        /// One round: a majority closes it, and anything else is a split.
        #[default]
        Vote = "vote",
        /// Another round until the seats are unanimous or the rounds run out.
        Critique = "critique",
        /// Another round only while there is no majority.
        Adaptive = "adaptive",
    }
}

named_enum! {
    /// Where a decision stands.
    #[non_exhaustive]
    #[schemars(transform = names_only)]
    pub enum Status {
        /// Seats are voting.
        Open = "open",
        /// There is no majority, and an arbiter must rule.
        Split = "split",
        /// It has a ruling.
        Closed = "closed",
        /// It was withdrawn without a ruling.
        Cancelled = "cancelled",
    }
}

named_enum! {
    /// Why a decision went to an arbiter.
    #[non_exhaustive]
    #[schemars(transform = names_only)]
    pub enum SplitReason {
        /// Enough seats voted, and they disagree.
        NoMajority = "no_majority",
        /// So many seats are absent that the rest could not be a majority.
        TooFewVotes = "too_few_votes",
    }
}

named_enum! {
    /// What a vote set off.
    #[non_exhaustive]
    #[schemars(transform = names_only)]
    pub enum Action {
        /// Other seats have yet to vote in this round.
        Wait = "wait",
        /// The decision has its ruling.
        Close = "close",
        /// The round is over and another has begun.
        NextRound = "next_round",
        /// There is no majority, and an arbiter must rule.
        Split = "split",
    }
}

impl Ruling {
    /// The position that this ruling takes, if it takes one.
    pub fn position(self) -> Option<Position> {
        Position::from_name(self.as_str())
    }
}

impl From<Position> for Ruling {
    fn from(position: Position) -> Self {
        match position {
            Position::Yes => Self::Yes,
            Position::No => Self::No,
            Position::Conditional => Self::Conditional,
            Position::Info => Self::Info,
        }
    }
}

/// Keeps the meanings of an enum's values out of its schema. They recur in a dozen fields, and the arguments that take
/// them say what they mean.
pub(super) fn names_only(schema: &mut schemars::Schema) {
    let branches = schema.get_mut("oneOf").and_then(serde_json::Value::as_array_mut).into_iter().flatten();
    branches.filter_map(serde_json::Value::as_object_mut).for_each(|branch| _ = branch.shift_remove("description"));
}
