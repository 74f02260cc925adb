//! Cuts a question into pieces: its times, its amounts, the phrases of the lexicon, and the words that are left.

use std::ops::Range;

use mcp_core::search::words;

use super::lexicon::{Cue, cue_at};
use super::plan::{AskedTime, Dating};
use super::times::times_in;
use crate::text::language::{Amount, Kind, Sentence};

/// One phrase or word of a question.
#[derive(Debug, Clone)]
pub(crate) struct Piece {
    pub kind: PieceKind,
    /// Where it stands in the question.
    pub bytes: Range<usize>,
    /// In lower case.
    pub written: String,
    /// Empty for a stop word or a mark.
    pub stems: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum PieceKind {
    Cue(Cue),
    Time(AskedTime),
    Amount(Amount),
    Word,
    Mark,
}

pub(super) fn pieces_of(text: &str, dating: Dating) -> Vec<Piece> {
    let sentence = Sentence::of(text);
    let times = times_in(&sentence, dating);
    let (mut pieces, mut start) = (Vec::new(), 0);
    while let Some(token) = sentence.tokens.get(start) {
        let time = times.iter().find(|(range, _)| range.start == start);
        let time = time.map(|(range, time)| (PieceKind::Time(*time), range.end));
        // A phrase ends before a time does begin: "over the last year" has no threshold.
        let free_until = times.iter().map(|(range, _)| range.start).find(|at| *at > start).unwrap_or(usize::MAX);
        let cue = || cue_at(&sentence.tokens, start, free_until).map(|(cue, end)| (PieceKind::Cue(cue), end));
        let amount = || sentence.amount_at(start).map(|amount| (PieceKind::Amount(amount.clone()), amount.range.end));
        let single = if token.kind == Kind::Mark { PieceKind::Mark } else { PieceKind::Word };
        let (kind, end) = time.or_else(cue).or_else(amount).unwrap_or((single, start + 1));
        let written = Vec::from_iter((start..end).map(|index| sentence.word(index))).join(" ");
        let stems = if written == "'s" { Vec::new() } else { words(&written) };
        pieces.push(Piece { kind, bytes: sentence.bytes(start..end), written, stems });
        start = end;
    }
    pieces
}

impl Piece {
    pub(crate) fn cue(&self) -> Option<Cue> {
        match self.kind {
            PieceKind::Cue(cue) => Some(cue),
            _ => None,
        }
    }

    pub(crate) fn time(&self) -> Option<AskedTime> {
        match self.kind {
            PieceKind::Time(time) => Some(time),
            _ => None,
        }
    }

    /// Whether it says what the question is about, and not what is to be done or for when.
    pub(crate) fn is_content(&self) -> bool {
        match self.kind {
            PieceKind::Word | PieceKind::Amount(_) => !self.stems.is_empty(),
            PieceKind::Cue(cue) => cue.is_also_content(),
            PieceKind::Time(_) | PieceKind::Mark => false,
        }
    }
}
