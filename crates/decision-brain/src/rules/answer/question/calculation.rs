//! A question as a tree of operations over terms and times, with a branch for each way in which it can be read.

use rust_decimal::Decimal;

use super::lexicon::Cue;
use super::parse::range;
use super::piece::{Piece, PieceKind};
use super::plan::Dating;
use crate::domain::time::Timeframe;
use crate::rules::compute::Function;
use crate::text::language::Unit;

/// What is to be worked out. Its words are not yet bound.
#[derive(Debug, Clone)]
pub(crate) enum Calculation {
    /// One figure, by the question's words for it.
    Term(String),
    Number(Decimal),
    /// Of several figures at one time.
    Of(Function, Vec<Calculation>),
    /// Of one figure at several times.
    Over(Function, Box<Calculation>),
    At(Times, Box<Calculation>),
    /// Whichever binds best. Each has the cost of reading the words that way.
    Either(Vec<(f64, Calculation)>),
}

/// What some words say of time.
#[derive(Debug, Clone, Default)]
pub(crate) struct Times {
    /// The earliest first.
    pub named: Vec<NamedTime>,
    /// The run of time that "from … to" or "since" makes of them.
    pub range: Option<Timeframe>,
    /// The 3 of "3-year average".
    pub count: Option<usize>,
    /// The months of each period, where "monthly" or "per quarter" gives them.
    pub grain: Option<u32>,
    /// The months between the periods that are compared, where "year over year" gives them.
    pub step: Option<u32>,
}

/// A time for which a figure is wanted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct NamedTime {
    pub frame: Timeframe,
    /// Whether it is the company's own year or quarter, whenever that falls.
    pub is_fiscal: bool,
    /// Whether it has a name, as 2024 has and "the last twelve months" have not.
    pub is_named: bool,
    /// "March", "the first quarter": of whichever year is on record.
    pub lacks_year: bool,
}

impl Calculation {
    /// The words of its terms, from left to right. Of several readings, only the first counts.
    pub(crate) fn terms(&self) -> Vec<&str> {
        match self {
            Self::Term(words) => vec![words],
            Self::Number(_) => Vec::new(),
            Self::Of(_, parts) => parts.iter().flat_map(Self::terms).collect(),
            Self::Over(_, inner) | Self::At(_, inner) => inner.terms(),
            Self::Either(readings) => readings.first().map(|(_, first)| first.terms()).unwrap_or_default(),
        }
    }

    pub(super) fn of_terms(function: Function, terms: Vec<String>) -> Self {
        Self::Of(function, terms.into_iter().map(Self::Term).collect())
    }

    pub(super) fn at(self, times: Times) -> Self {
        Self::At(times, Box::new(self))
    }

    pub(super) fn over(self, function: Function) -> Self {
        Self::Over(function, Box::new(self))
    }
}

impl Times {
    /// The times among some pieces, and the other pieces.
    pub(super) fn taken_from(pieces: &[Piece], dating: Dating) -> (Self, Vec<Piece>) {
        let mut times = Self { range: range(pieces, dating.today), ..Self::default() };
        let mut rest = Vec::new();
        for piece in pieces {
            match (&piece.kind, piece.written.as_str()) {
                (PieceKind::Time(time), written) => {
                    let is_counted_from_today = ["last", "this", "next", "prior", "previous", "current", "past"]
                        .iter()
                        .any(|word| written.contains(word));
                    times.named.push(NamedTime {
                        frame: time.frame,
                        is_fiscal: written.contains("fiscal") || written.contains("fy"),
                        is_named: time.period.is_some(),
                        lacks_year: time.is_relative && !is_counted_from_today && time.period.is_some(),
                    });
                }
                (PieceKind::Cue(Cue::EachPeriod(length)), _) => times.grain = Some(length.months()),
                (PieceKind::Cue(Cue::Step(length)), _) => times.step = Some(length.months()),
                (_, written) => {
                    let grains = [("quarterly", 3), ("annual", 12), ("yearly", 12)];
                    times.grain = grains.iter().find(|(word, _)| *word == written).map(|it| it.1).or(times.grain);
                    rest.push(piece.clone());
                }
            }
        }
        // In "For 2024, what was rent in May?" the year only places the month.
        let all = times.named.clone();
        let only_places = |year: &NamedTime| {
            year.frame.months() == 12 && all.iter().any(|part| part != year && year.frame.contains(part.frame))
        };
        times.named.retain(|time| times.range.is_some() || !only_places(time));
        times.named.sort_by_key(|time| time.frame.last);
        times.named.dedup_by_key(|time| time.frame);
        (times, rest)
    }

    /// Takes "3 year" out of the pieces of an average, as the number of its periods.
    pub(super) fn take_count(&mut self, pieces: &mut Vec<Piece>) {
        let counts = |index: &usize| {
            let is_label = index.checked_sub(1).is_some_and(|before| {
                let follows_number = before > 0 && matches!(pieces[before - 1].kind, PieceKind::Amount(_));
                let link = pieces[before].written.as_str();
                link.ends_with("than")
                    || matches!(link, "within" | "after")
                    || follows_number && matches!(link, "-" | "to")
            });
            !is_label && matches!(&pieces[*index].kind, PieceKind::Amount(amount) if amount.unit == Unit::Months)
        };
        if let Some(index) = (0..pieces.len()).find(counts)
            && let PieceKind::Amount(amount) = pieces.remove(index).kind
        {
            self.count = Some(amount.face as usize);
            self.grain = self.grain.or(Some((amount.number / amount.face) as u32));
        }
    }

    /// These times, with what they leave unsaid taken from those around them.
    pub(crate) fn within(&self, outer: &Self) -> Self {
        let dated = if self.named.is_empty() { outer } else { self };
        Self {
            named: dated.named.clone(),
            range: dated.range,
            count: self.count.or(outer.count),
            grain: self.grain.or(outer.grain),
            step: self.step.or(outer.step),
        }
    }
}

impl From<NamedTime> for Times {
    fn from(time: NamedTime) -> Self {
        Self { named: vec![time], ..Self::default() }
    }
}

impl From<Timeframe> for NamedTime {
    fn from(frame: Timeframe) -> Self {
        Self { frame, is_fiscal: false, is_named: true, lacks_year: false }
    }
}
