//! Counts the votes: from the ballots so far, what happens to a decision next.

use strum::VariantArray;

use super::position::{Action, Position, Protocol, SplitReason};

/// What one seat has done in one round. A seat that is absent stays absent in later rounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ballot {
    Pending,
    Absent,
    Cast(Position),
}

/// A decision's ballots, by round and then by seat. The last round is the current one.
#[derive(Debug, Clone)]
pub(crate) struct Tally {
    pub(crate) protocol: Protocol,
    pub(crate) max_rounds: u32,
    pub(crate) rounds: Vec<Vec<Ballot>>,
    /// The deadline has passed, so nobody is left to vote in a further round.
    pub(crate) out_of_time: bool,
}

/// What happens next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Wait,
    NextRound,
    Close(Majority),
    Split(SplitReason),
}

/// A position that had a majority, and the round (from 1) in which it had it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Majority {
    pub(crate) position: Position,
    pub(crate) round: u32,
}

/// Two thirds of all the seats, rounded up. Absences never lower it.
pub(crate) fn votes_needed(seats: usize) -> usize {
    (2 * seats).div_ceil(3)
}

impl Tally {
    pub(crate) fn next_step(&self) -> Step {
        let Some(current) = self.rounds.last() else { return Step::Wait };
        let seats_left = current.iter().filter(|ballot| **ballot != Ballot::Absent).count();
        if seats_left < votes_needed(current.len()) {
            return self.without_further_votes(SplitReason::TooFewVotes);
        }
        if current.contains(&Ballot::Pending) {
            return Step::Wait;
        }
        match self.at_end_of_round(current) {
            Step::NextRound if self.out_of_time => self.without_further_votes(SplitReason::NoMajority),
            step => step,
        }
    }

    fn at_end_of_round(&self, ballots: &[Ballot]) -> Step {
        let round = self.rounds.len() as u32;
        let is_last = self.protocol == Protocol::Vote || round >= self.max_rounds;
        let Some(position) = majority_of(ballots) else {
            return if is_last { Step::Split(SplitReason::NoMajority) } else { Step::NextRound };
        };
        let has_dissent = ballots.iter().any(|ballot| ballot.is_against(position));
        if has_dissent && self.protocol == Protocol::Critique && !is_last {
            return Step::NextRound;
        }
        Step::Close(Majority { position, round })
    }

    /// No new majority can form: the latest one that still stands is the ruling.
    fn without_further_votes(&self, reason: SplitReason) -> Step {
        (0..self.rounds.len()).rev().find_map(|index| self.if_majority_stands(index)).unwrap_or(Step::Split(reason))
    }

    fn if_majority_stands(&self, index: usize) -> Option<Step> {
        let position = majority_of(&self.rounds[index])?;
        let is_member = |seat: usize| self.rounds[index][seat] == Ballot::Cast(position);
        let ballots_since: Vec<Ballot> = self.rounds[index + 1..]
            .iter()
            .flat_map(|round| round.iter().enumerate())
            .filter_map(|(seat, ballot)| is_member(seat).then_some(*ballot))
            .collect();
        if ballots_since.iter().any(|ballot| ballot.is_against(position)) {
            return None;
        }
        // A member that is still thinking may yet withdraw. Closing now would make the ruling depend on whether its
        // vote or another seat's failure arrived first.
        if ballots_since.contains(&Ballot::Pending) {
            return Some(Step::Wait);
        }
        Some(Step::Close(Majority { position, round: index as u32 + 1 }))
    }
}

impl Step {
    pub(crate) fn action(self) -> Action {
        match self {
            Self::Wait => Action::Wait,
            Self::NextRound => Action::NextRound,
            Self::Close(_) => Action::Close,
            Self::Split(_) => Action::Split,
        }
    }
}

impl Ballot {
    fn is_against(self, position: Position) -> bool {
        matches!(self, Self::Cast(other) if other != position)
    }
}

fn majority_of(ballots: &[Ballot]) -> Option<Position> {
    let votes_for = |position| ballots.iter().filter(|ballot| **ballot == Ballot::Cast(position)).count();
    Position::VARIANTS.iter().copied().find(|position| votes_for(*position) >= votes_needed(ballots.len()))
}

#[cfg(test)]
mod tests;
