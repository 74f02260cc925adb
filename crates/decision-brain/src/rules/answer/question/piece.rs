//! Cuts a question into pieces: its times, its amounts, the phrases of the lexicon, and the words that are left.

use std::ops::Range;

use mcp_core::search::words;
use regex::regex;

use super::instructions::Instructions;
use super::lexicon::{Cue, cue_at};
use super::plan::{AskedTime, Dating};
use super::times::times_in;
use crate::domain::figure::Operation;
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

/// The pieces of what is asked, without those of the instructions in and around it.
pub(super) fn pieces_of(text: &str, instructions: &Instructions, dating: Dating) -> Vec<Piece> {
    // "2023,2024" is two years, and no number.
    let text = regex!(r"(?-u)\b((?:19|20)[0-9]{2}),((?:19|20)[0-9]{2})\b").replace_all(text, "$1 $2");
    let asked = instructions.asking.iter().flat_map(|range| pieces_in(&Sentence::within(&text, range.clone()), dating));
    let is_instruction = |piece: &Piece| instructions.phrases.iter().any(|phrase| phrase.contains(&piece.bytes.start));
    asked.filter(|piece| !is_instruction(piece) || piece.time().is_some()).collect()
}

fn pieces_in(sentence: &Sentence, dating: Dating) -> Vec<Piece> {
    let times = times_in(sentence, dating);
    let (mut pieces, mut start) = (Vec::<Piece>::new(), 0);
    while let Some(token) = sentence.tokens.get(start) {
        let time = times.iter().find(|(range, _)| range.start == start);
        let time = time.map(|(range, time)| (PieceKind::Time(*time), range.end));
        // A phrase ends before a time does begin: "over the last year" has no threshold.
        let free_until = times.iter().map(|(range, _)| range.start).find(|at| *at > start).unwrap_or(usize::MAX);
        // The "Best" of "Best Buy" ranks nothing.
        let opens_name =
            start > 0 && token.is_capitalized && sentence.tokens.get(start + 1).is_some_and(|next| next.is_capitalized);
        let is_name = |cue: Cue| opens_name && matches!(cue, Cue::Operation(Operation::Highest | Operation::Top));
        let cue = || {
            let (cue, end) = cue_at(&sentence.tokens, start, free_until).filter(|(cue, _)| !is_name(*cue))?;
            Some((PieceKind::Cue(cue), end))
        };
        // In "the top 3 months" the months are what is ranked.
        let is_limit = pieces.last().is_some_and(|last| last.cue() == Some(Cue::Operation(Operation::Top)));
        let amount = || {
            let amount = sentence.amount_at(start)?;
            Some((PieceKind::Amount(amount.clone()), if is_limit { start + 1 } else { amount.range.end }))
        };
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
