//! Reads a question that looks over several figures: for the highest, the top few, a count or a list.

use super::calculation::{Calculation, Times};
use super::lexicon::Cue;
use super::piece::{Piece, PieceKind};
use super::plan::{Goal, Group, Plan, Threshold};
use super::reading::{Reader, is_among, says_something};
use crate::domain::figure::Operation;
use crate::rules::compute::Function;

const HIGHER: &str = "higher larger greater bigger more better fastest faster";
const LOWER: &str = "lower smaller less fewer worse slowest slower";
/// These rank the parts of a whole sooner than its months.
const RANKING_PARTS: &str = "biggest largest smallest main top";
const FILLERS: &str = "there list show each rank ranked perform performed performing";

/// Several figures, and what is wanted of them.
#[derive(Debug, Clone)]
pub(crate) struct Survey {
    pub across: Across,
    pub times: Times,
    /// Highest, Lowest, Top, List, Count, Mean or Median.
    pub operation: Operation,
    pub limit: Option<usize>,
    /// What is compared in place of the figures themselves: "grew most".
    pub change: Option<Function>,
    pub thresholds: Vec<Threshold>,
}

/// What a survey runs across.
#[derive(Debug, Clone)]
pub(crate) enum Across {
    /// The periods of one figure.
    Periods(Calculation),
    /// The parts of a figure. The noun, which may be empty, is what the question calls them: "region".
    Parts { measure: String, noun: String },
    /// Figures that the question lists.
    Terms(Vec<String>),
}

impl Reader<'_> {
    /// The surveys to try before the question is read as one figure, and those to try after.
    pub(super) fn surveys(&self, plan: &Plan) -> (Vec<Survey>, Vec<Survey>) {
        let (mut times, mut rest) = Times::taken_from(&plan.pieces, self.dating);
        let has = |words: &str| plan.pieces.iter().any(|piece| is_among(piece, words));
        let chooses = matches!(plan.goal, Goal::Choice | Goal::Party);
        let named = |operation| plan.operation == operation || plan.inner == Some(operation);
        let counts = named(Operation::Count);
        let operation = match () {
            () if named(Operation::Lowest) || chooses && has(LOWER) && plan.thresholds.is_empty() => Operation::Lowest,
            () if named(Operation::Top) => Operation::Top,
            () if named(Operation::Highest) || chooses && has(HIGHER) && plan.thresholds.is_empty() => {
                Operation::Highest
            }
            () if counts => Operation::Count,
            () if matches!(plan.operation, Operation::Mean | Operation::Median) => plan.operation,
            () => Operation::List,
        };
        let changes =
            [(Operation::PercentChange, Function::PercentChange), (Operation::Difference, Function::Difference)];
        let change = changes.into_iter().find(|(operation, _)| named(*operation)).map(|(_, function)| function);
        let noun = take_noun(&mut rest, plan);
        let grain = [("month", 1), ("quarter", 3), ("year", 12)].into_iter().find(|(word, _)| noun.contains(word));
        times.grain = grain.map(|(_, months)| months).or(times.grain);
        let rest = measured(&rest);

        let is_by_period = matches!(plan.group, Some(Group::Period(_)))
            && !has("monthly")
            && !plan.pieces.iter().any(|piece| matches!(piece.written.as_str(), "a month" | "per month"));
        let periods = Across::Periods(self.read(&rest, 1));
        let parts = Across::Parts { measure: self.words(&rest), noun: noun.clone() };
        let lists = self.lists(&rest).into_iter().map(Across::Terms);
        let is_plain = matches!(plan.operation, Operation::Lookup | Operation::List | Operation::Sum);
        let is_asked_for = chooses || is_plain && (is_by_period || !noun.is_empty() && !has("total per"));
        let ways = match operation {
            Operation::Mean | Operation::Median if times.grain.is_some() || plan.inner.is_some() => Vec::new(),
            Operation::Mean | Operation::Median => vec![parts],
            Operation::List | Operation::Count if grain.is_some() || is_by_period => vec![periods],
            Operation::Count if plan.thresholds.is_empty() && !rest.iter().any(says_something) => vec![parts],
            Operation::Count if plan.thresholds.is_empty() => Vec::new(),
            Operation::List if chooses && plan.thresholds.is_empty() && change.is_none() => Vec::new(),
            Operation::List if noun.is_empty() && plan.operation == Operation::List => vec![periods, parts],
            Operation::List if noun.is_empty() && plan.operation != Operation::Lookup => Vec::new(),
            Operation::List if noun.is_empty() && times.named.len() > 1 => vec![periods],
            Operation::List if noun.is_empty() => lists.collect(),
            _ if grain.is_some() => vec![periods],
            _ if has("or") => lists.chain([periods]).collect(),
            _ if !noun.is_empty() => vec![parts],
            _ if has(RANKING_PARTS) => vec![parts, periods],
            _ => vec![periods, parts],
        };
        let survey = |across| Survey {
            across,
            times: times.clone(),
            operation,
            limit: plan.limit,
            change,
            thresholds: plan.thresholds.clone(),
        };
        let surveys = ways.into_iter().map(survey).collect();
        if is_asked_for { (surveys, Vec::new()) } else { (Vec::new(), surveys) }
    }
}

/// Takes out what the things looked over are called: the words after "which", "how many", "by" or "top 3".
fn take_noun(pieces: &mut Vec<Piece>, plan: &Plan) -> String {
    let is_noun = |piece: &Piece| piece.kind == PieceKind::Word && piece.is_content() && !is_among(piece, FILLERS);
    let run_after = |index: usize| {
        let piece = &pieces[index];
        let leads = match piece.cue() {
            Some(Cue::Goal(Goal::Choice)) => piece.written.ends_with("which"),
            Some(Cue::Each) => matches!(plan.group, Some(Group::Label(_))),
            Some(Cue::HowMany) => true,
            _ => index == 0 && piece.written == "what" && pieces.iter().any(ranks) || ranks_few(pieces, index),
        };
        let length = pieces[index + 1..].iter().take_while(|piece| is_noun(piece)).count();
        (leads && length > 0).then_some(index + 1..index + 1 + length)
    };
    let Some(run) = (0..pieces.len()).find_map(run_after) else { return String::new() };
    Vec::from_iter(pieces.drain(run).map(|piece| piece.written)).join(" ")
}

/// Whether this is the last piece of "top 3" or "three biggest".
fn ranks_few(pieces: &[Piece], index: usize) -> bool {
    let pair = &pieces[index.saturating_sub(1)..=index];
    pair.iter().any(ranks) && pair.iter().any(|piece| matches!(piece.kind, PieceKind::Amount(_)))
}

fn ranks(piece: &Piece) -> bool {
    matches!(piece.cue(), Some(Cue::Operation(Operation::Top | Operation::Highest | Operation::Lowest)))
}

/// The pieces that say what is measured.
fn measured(pieces: &[Piece]) -> Vec<Piece> {
    let is_how = |index: usize| {
        let piece = &pieces[index];
        let beside = || [index.wrapping_sub(1), index + 1].into_iter().filter_map(|index| pieces.get(index));
        match (&piece.kind, piece.cue()) {
            (PieceKind::Amount(_), _) => {
                beside().any(|other| ranks(other) || matches!(other.cue(), Some(Cue::Threshold(..))))
            }
            (_, Some(Cue::Operation(operation))) => !matches!(operation, Operation::Share | Operation::Ratio),
            (_, Some(Cue::Threshold(..))) => true,
            _ => [HIGHER, LOWER, FILLERS].iter().any(|words| is_among(piece, words)),
        }
    };
    (0..pieces.len()).filter(|index| !is_how(*index)).map(|index| pieces[index].clone()).collect()
}
