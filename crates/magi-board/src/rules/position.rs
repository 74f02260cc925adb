//! The words of a decision: what a seat may say, how votes are counted, and where a decision stands.

use super::words::words;

words! {
    /// What a seat says to the question. The four are counted apart.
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

words! {
    /// How a closed decision came out.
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

words! {
    /// When a decision goes to another round.
    #[derive(Default)]
    #[non_exhaustive]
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

words! {
    /// Where a decision stands.
    #[non_exhaustive]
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

words! {
    /// Why a decision went to an arbiter.
    #[non_exhaustive]
    pub enum SplitReason {
        /// Enough seats voted, and they disagree.
        NoMajority = "no_majority",
        /// So many seats are absent that the rest could not be a majority.
        TooFewVotes = "too_few_votes",
    }
}

words! {
    /// What a vote set off.
    #[non_exhaustive]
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
        Position::from_word(self.as_str())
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
