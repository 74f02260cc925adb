//! Checks that what a decision's dossier says is what its hash-chained journal says.

use super::journal::{self, CANCELLED, ENGINE_NAME, Entry, RULING, SPLIT};
use super::{Decision, Vote};
use crate::rules::chain::{Break, Link};
use crate::rules::kind::Kind;
use crate::rules::position::Status;

impl Decision {
    /// Compares the decision with all the messages of its thread.
    pub(crate) fn agrees_with(&self, journal: &[Link<'_>]) -> Result<(), Break> {
        let differs = |message_id, what: &str| Break {
            message_id,
            problem: format!("decision {} differs from its journal in {what}", self.id),
        };
        let question = journal.first();
        if !question.is_some_and(|link| self.is_question(link)) {
            return Err(differs(question.map(|link| link.id), "its title, artifact, seats or terms"));
        }
        if let Some(id) = self.motion.context_message_id
            && !journal.get(1).is_some_and(|link| link.id == id && link.content.kind == Kind::Context.as_str())
        {
            return Err(differs(Some(id), "its context"));
        }
        if let Some(vote) = self.votes.iter().find(|vote| !self.is_recorded(vote, journal)) {
            return Err(differs(vote.message_id, &format!("the vote of {} in round {}", vote.seat, vote.round)));
        }
        let n_sealed = self.votes.iter().filter(|vote| vote.salt.is_some()).count();
        if of_kind(journal, Kind::Position).count() != n_sealed + self.shown_votes().count() {
            return Err(differs(None, "the number of votes"));
        }
        if let Some(arbitration) = &self.outcome.arbitration
            && !holds(journal, &journal::reasons(arbitration, None), Some(arbitration.message_id))
        {
            return Err(differs(Some(arbitration.message_id), "its arbitration"));
        }
        let last_result = of_kind(journal, Kind::Result).next_back();
        if !self.is_outcome(last_result.map_or("", |link| link.content.body)) {
            return Err(differs(last_result.map(|link| link.id), "its outcome"));
        }
        Ok(())
    }

    fn is_question(&self, link: &Link<'_>) -> bool {
        let (stored, asked) = (link.content, journal::question(self));
        stored.author == asked.author && stored.body == asked.body && stored.artifact == asked.artifact.as_deref()
    }

    fn is_recorded(&self, vote: &Vote, journal: &[Link<'_>]) -> bool {
        let has_its_seal = match journal::sealed_vote(self.id, vote) {
            Some(sealed) => self.motion.sealed && holds(journal, &sealed, None),
            None => !self.motion.sealed,
        };
        let is_shown_as_cast = match vote.message_id {
            Some(id) => holds(journal, &journal::vote(self.id, vote), Some(id)),
            None => !self.is_shown(vote),
        };
        has_its_seal && is_shown_as_cast
    }

    fn is_outcome(&self, last_result: &str) -> bool {
        match (self.status, self.outcome.ruling) {
            (Status::Closed, Some(ruling)) => match (self.outcome.ruling_round, &self.outcome.arbitration) {
                (Some(round), None) => last_result.starts_with(&journal::ruled_in(ruling, round)),
                (None, Some(arbitration)) => {
                    arbitration.ruling == ruling && last_result.starts_with(&journal::ruled_by(arbitration))
                }
                _ => false,
            },
            (Status::Split, None) => last_result.starts_with(SPLIT),
            (Status::Cancelled, None) => last_result.starts_with(CANCELLED),
            (Status::Open, None) => ![RULING, SPLIT, CANCELLED].iter().any(|end| last_result.starts_with(end)),
            _ => false,
        }
    }
}

fn of_kind<'a>(journal: &'a [Link<'a>], kind: Kind) -> impl DoubleEndedIterator<Item = &'a Link<'a>> {
    let is_right_author = move |author: &str| (author == ENGINE_NAME) == (kind == Kind::Result);
    journal.iter().filter(move |link| link.content.kind == kind.as_str() && is_right_author(link.content.author))
}

fn holds(journal: &[Link<'_>], entry: &Entry, id: Option<i64>) -> bool {
    of_kind(journal, entry.kind).any(|link| {
        id.is_none_or(|id| id == link.id) && link.content.author == entry.author && link.content.body == entry.body
    })
}
