//! Cuts a question into mentions: runs of words that each refer to one thing in a table, or ask one thing of it.

use std::cmp::{Ordering, Reverse};
use std::ops::Range;

use mcp_core::search::words;

use super::Asked;
use super::books::Books;
use super::context::{mark_numbers, pass_over_lead_in, settle};
use super::labels::{Fit, Found, Probe, columns_named, in_long_columns, values_named};
use crate::domain::figure::Operation;
use crate::domain::records::{ColumnKind, Frame};
use crate::rules::answer::question::{AskedTime, Cue, Piece, PieceKind, Premise, Question};
use crate::rules::records::query::Filter;
use crate::text::language::Amount;
use crate::vocabulary::records::{Phrases, Sense, WORDS, plain, word_ranges};

const MAX_LABEL_WORDS: usize = 8;
/// No question about records is longer, and matching takes time.
const MAX_WORDS: usize = 60;

#[derive(Debug, Clone, Default)]
pub(super) struct Mention {
    /// As it was written, and where.
    pub text: String,
    pub bytes: Range<usize>,
    pub words: Vec<String>,
    pub target: Target,
    /// The kind of the column that it names.
    pub kind: Option<ColumnKind>,
    pub sense: Option<Sense>,
    /// The phrase of the question's lexicon that starts in it, unless that is part of a label, and its words.
    pub cue: Option<Cue>,
    pub cue_words: String,
    pub time: Option<AskedTime>,
    pub amount: Option<Amount>,
    /// The "over" or "at most" before its amount.
    pub threshold: Option<(Ordering, bool)>,
    /// Whether it only holds the sentence together.
    pub is_function: bool,
    /// Whether it says what a row is: "deals", "invoices".
    pub names_rows: bool,
    pub is_negated: bool,
    /// Whether another column fits its words as well.
    pub is_ambiguous: bool,
}

/// What in the table some words refer to.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) enum Target {
    #[default]
    Nothing,
    Column {
        place: usize,
        is_whole: bool,
    },
    Value {
        place: usize,
        filter: Filter,
        is_whole: bool,
    },
    /// One column in percent of another.
    Ratio(usize, usize),
    /// The table itself, by a word of its name.
    Table,
}

/// One word, with the piece of the parsed question that it lies in.
struct Word<'a> {
    bytes: Range<usize>,
    plain: String,
    piece: Option<&'a Piece>,
    /// The words of a time, or of a phrase such as "as a share of", if it is in one. A label can only take them all.
    fixed: Option<Range<usize>>,
    is_stop: bool,
    is_capitalised: bool,
    threshold: Option<(Ordering, bool)>,
}

impl Mention {
    pub(super) fn is(&self, sense: Sense) -> bool {
        self.sense == Some(sense)
    }

    pub(super) fn is_word(&self, any: &[&str]) -> bool {
        matches!(&self.words[..], [only] if any.contains(&only.as_str()))
    }

    /// Whether it is written as a name is.
    pub(super) fn is_name(&self) -> bool {
        self.bytes.start > 0 && !self.is_function && self.text.starts_with(char::is_uppercase) && self.sense.is_none()
    }

    pub(super) fn operation(&self) -> Option<Operation> {
        if let Some(Cue::Operation(operation)) = self.cue { Some(operation) } else { None }
    }

    /// The column that it names, if that is of this kind.
    pub(super) fn column(&self, kind: ColumnKind) -> Option<usize> {
        if let Target::Column { place, .. } = self.target {
            Some(place).filter(|_| self.kind == Some(kind))
        } else {
            None
        }
    }

    /// The column that it is a value of.
    pub(super) fn value_of(&self) -> Option<usize> {
        if let Target::Value { place, .. } = self.target { Some(place) } else { None }
    }

    /// Whether it says what is measured.
    pub(super) fn measures(&self) -> bool {
        self.column(ColumnKind::Number).is_some()
            || matches!(self.target, Target::Ratio(..))
            || self.sense.is_some_and(|sense| sense <= Sense::Duration)
    }

    pub(super) fn names_stage(&self) -> bool {
        matches!(self.sense, Some(Sense::Won | Sense::Lost | Sense::Closed | Sense::Open))
    }

    /// Whether it leaves some rows out.
    pub(super) fn narrows(&self) -> bool {
        self.value_of().is_some() || self.names_stage() || self.threshold.is_some() || self.is_negated
    }

    pub(super) fn is_about_table(&self) -> bool {
        self.target != Target::Nothing
            || self.sense.is_some_and(|sense| {
                sense <= Sense::Seller && !matches!(sense, Sense::Amount | Sense::Gross | Sense::Started)
            })
    }

    pub(super) fn is_unknown(&self) -> bool {
        let is_loose_number = self.amount.is_some() && self.threshold.is_none() && !self.is_function;
        self.target == Target::Nothing
            && self.sense.is_none()
            && self.time.is_none()
            && (is_loose_number || !self.is_function && self.amount.is_none())
    }
}

/// With `prefers_senses`, a word that has a sense of its own is never taken for a cell's text.
pub(super) fn mentions(question: &Question, table: &Asked, books: &Books, prefers_senses: bool) -> Vec<Mention> {
    let (frame, words) = (table.frame, words_of(question));
    let asked: Vec<_> = words.iter().map(|word| word.plain.clone()).collect();
    let sense_of = |span: &Range<usize>| {
        let mut senses =
            WORDS.senses.iter().filter(|(sense, phrases)| phrases.is(&asked[span.clone()]) && books.admits(**sense));
        senses.next().map(|(sense, _)| *sense)
    };
    let (mut probes, mut found) = (Vec::new(), Vec::new());
    let spans =
        (0..words.len().min(MAX_WORDS)).flat_map(|start| (1..=MAX_LABEL_WORDS).map(move |it| start..start + it));
    for span in spans.filter(|span| is_free(&words, span)) {
        let (sense, plain) = (sense_of(&span), &asked[span.clone()]);
        let mut add = |fit, target| found.push(Found { span: span.clone(), fit, rank: (0, 0), target });
        let ratio = WORDS.ratios.iter().filter(|ratio| ratio.names.is(plain));
        ratio
            .filter_map(|it| number_named(&it.above, frame, books).zip(number_named(&it.below, frame, books)))
            .for_each(|(above, below)| add(Fit::LikeValue, Target::Ratio(above, below)));
        if sense.is_some() {
            add(Fit::Sense, Target::Nothing);
        } else if WORDS.beyond.is(plain)
            || span.len() > 1 && WORDS.senses.range(Sense::Net..=Sense::OpeningBalance).any(|(_, it)| it.is(plain))
        {
            // Where there is no "bank balance", its words are not to be found one by one.
            add(Fit::InTitle, Target::Nothing);
        } else if span.len() == 1 && !words[span.start].is_stop && books.title.contains(&plain[0]) {
            add(Fit::InTitle, Target::Table);
        }
        let probe = probe_of(&words, span, &sense_of);
        let groups = WORDS.synonyms.iter().filter(|group| group.is(&probe.words) && probe.may_be_value);
        let synonyms = groups.flat_map(|group| &group.0).filter(|phrase| **phrase != probe.words);
        let like = |words: &Vec<String>| Probe {
            span: probe.span.clone(),
            words: words.clone(),
            is_synonym: true,
            may_be_in_value: probe.may_be_in_value && words.concat().len() > 2,
            ..probe
        };
        probes.extend(Vec::from_iter(synonyms.map(like)));
        probes.push(probe);
    }
    // "Closed" is a stage, though a column is named "Close value".
    let is_stage =
        |span: &Range<usize>| matches!(sense_of(span), Some(Sense::Won | Sense::Lost | Sense::Closed | Sense::Open));
    found.extend(columns_named(&probes, &asked, frame, books).into_iter().filter(|it| !is_stage(&it.span)));
    let values = values_named(&probes, &asked, frame, books).into_iter();
    // "Expenses" are not just the rows of the type "Expense", nor is revenue the one heading that sounds like it.
    found.extend(values.filter(|value| match sense_of(&value.span) {
        None => true,
        Some(_) if prefers_senses => false,
        Some(Sense::Revenue) => value.fit == Fit::Value,
        Some(sense) => words[value.span.start].is_capitalised || !sense.is_money() || sense == Sense::Pays,
    }));
    // "Engaged in 2025" is about the date of engaging, and not the stage "Engaging".
    let is_date = |it: &&Found| matches!(it.target, Target::Column { place, .. } if frame.shape.columns[place].kind == ColumnKind::Date);
    let dated: Vec<_> = found.iter().filter(is_date).map(|it| it.span.clone()).collect();
    let is_timed = !question.plan.times.is_empty() || WORDS.senses[&Sense::Duration].is_in(&asked);
    found.retain(|it| !(is_timed && it.fit == Fit::LikeValue && dated.contains(&it.span)));
    found.sort_by_key(|found| (Reverse(found.span.len()), found.fit, found.rank, found.span.start));
    let mut taken: Vec<Option<&Found>> = vec![None; words.len()];
    for candidate in &found {
        if taken[candidate.span.clone()].iter().all(Option::is_none) {
            taken[candidate.span.clone()].fill(Some(candidate));
        }
    }
    let (mut mentions, mut start) = (Vec::new(), 0);
    while let Some(word) = words.get(start) {
        let span =
            taken[start].map(|it| it.span.clone()).or(word.fixed.clone()).map_or(start..start + 1, |it| start..it.end);
        let mut mention =
            mention_of(question, &words[span.clone()], taken[start], taken[start].and_then(|_| sense_of(&span)));
        mention.is_ambiguous = taken[start].is_some_and(|it| {
            let is_rival = |other: &&Found| (&other.span, other.fit, other.rank) == (&it.span, it.fit, it.rank);
            it.fit >= Fit::InName && found.iter().filter(is_rival).any(|other| other.target != it.target)
        });
        mentions.push(mention);
        start = span.end;
    }
    pass_over_lead_in(&mut mentions, &question.text);
    mark_numbers(&mut mentions);
    search_long_columns(&mut mentions, question, frame, books);
    settle(&mut mentions, question, frame, books);
    mentions
}

fn words_of(question: &Question) -> Vec<Word<'_>> {
    let (text, pieces) = (&question.text, &question.plan.pieces);
    let ranges = word_ranges(text);
    let word = |bytes: &Range<usize>| {
        let at = pieces.iter().position(|piece| piece.bytes.contains(&bytes.start));
        let cue_at = |at: Option<usize>| pieces.get(at?)?.cue();
        let is_amount = |at: Option<usize>| {
            at.and_then(|at| pieces.get(at)).is_some_and(|it| matches!(it.kind, PieceKind::Amount(_)))
        };
        let piece = at.map(|at| &pieces[at]);
        let is_fixed = match piece.map(|piece| &piece.kind) {
            Some(PieceKind::Time(_) | PieceKind::Amount(_)) => true,
            Some(PieceKind::Cue(Cue::Threshold(..))) => is_amount(at.map(|at| at + 1)),
            Some(PieceKind::Cue(Cue::Operation(it))) => {
                matches!(it, Operation::List | Operation::Share | Operation::PercentChange)
            }
            _ => false,
        };
        let index_of = |byte: usize| ranges.partition_point(|range| range.start < byte);
        let written = &text[bytes.clone()];
        Word {
            bytes: bytes.clone(),
            plain: plain(written),
            piece,
            fixed: piece.filter(|_| is_fixed).map(|piece| index_of(piece.bytes.start)..index_of(piece.bytes.end)),
            is_stop: words(written).is_empty(),
            is_capitalised: bytes.start > 0 && written != "I" && written.starts_with(char::is_uppercase),
            threshold: match cue_at(at.and_then(|at| at.checked_sub(1))) {
                Some(Cue::Threshold(side, is_inclusive)) if is_amount(at) => Some((side, is_inclusive)),
                _ => None,
            },
        }
    };
    ranges.iter().map(word).collect()
}

/// Whether these words could be one label. A time or a fixed phrase is never cut, and is no label by itself.
fn is_free(words: &[Word], span: &Range<usize>) -> bool {
    let fits = |word: &Word| {
        let is_number = word.threshold.is_none() && matches!(word.piece.map(|it| &it.kind), Some(PieceKind::Amount(_)));
        word.fixed.as_ref().is_none_or(|fixed| {
            span.start <= fixed.start
                && fixed.end <= span.end
                && (fixed != span
                    || is_number
                    || word.is_capitalised && word.piece.is_some_and(|it| it.cue().is_some()))
        })
    };
    words.get(span.clone()).is_some_and(|words| words.iter().all(fits))
}

fn probe_of(words: &[Word], span: Range<usize>, sense_of: &dyn Fn(&Range<usize>) -> Option<Sense>) -> Probe {
    let sense_at = |at: usize| sense_of(&(at..at + 1));
    let is_cue = |word: &Word| {
        word.piece
            .and_then(Piece::cue)
            .is_some_and(|cue| !matches!(cue, Cue::Outcome(_) | Cue::Scenario(_) | Cue::Target))
    };
    let is_telling = |at: &usize| words[*at].is_capitalised || !words[*at].is_stop && !is_cue(&words[*at]);
    let is_open = |at: &usize| is_telling(at) && (words[*at].is_capitalised || sense_at(*at).is_none());
    let is_edge = |at: &usize| is_open(at) || is_telling(at) && sense_at(*at) == Some(Sense::Filler);
    let edges = [span.start, span.end - 1];
    // The 3 of "top 3" is no month's number, and no word of a description.
    let is_small_number = span.len() == 1 && words[span.start].plain.len() < 3 && words[span.start].fixed.is_some();
    let may_be_value = span.clone().any(|at| is_telling(&at)) && !is_small_number;
    Probe {
        words: words[span.clone()].iter().map(|word| word.plain.clone()).collect(),
        is_synonym: false,
        may_be_value,
        may_be_in_name: may_be_value
            && span.clone().all(|at| is_telling(&at))
            && span.clone().any(|at| sense_at(at) != Some(Sense::Filler)),
        may_be_in_value: may_be_value && edges.iter().all(is_edge) && span.clone().any(|at| is_open(&at)),
        span,
    }
}

fn number_named(names: &Phrases, frame: &Frame, books: &Books) -> Option<usize> {
    let numbers = (0..books.names.len()).filter(|place| frame.shape.columns[*place].kind == ColumnKind::Number);
    numbers.filter_map(|place| Some((names.rank(&books.names[place])?, place))).min().map(|(_, place)| place)
}

fn mention_of(question: &Question, words: &[Word], found: Option<&Found>, sense: Option<Sense>) -> Mention {
    let bytes = words[0].bytes.start..words[words.len() - 1].bytes.end;
    let target = found.map_or(Target::Nothing, |found| found.target.clone());
    let piece = words[0].piece.filter(|_| found.is_none());
    // "Most recent" is no superlative, and "Best Buy" none either.
    let hides_cue = !matches!(target, Target::Nothing | Target::Table)
        || matches!(
            sense,
            Some(
                Sense::Net
                    | Sense::Row
                    | Sense::Change
                    | Sense::YearOnYear
                    | Sense::Last
                    | Sense::WinRate
                    | Sense::Revenue
                    | Sense::Duration
            )
        );
    let starts_piece = |word: &&Word| {
        word.piece.is_some_and(|it| {
            it.cue().is_some() && !question.text[it.bytes.start..word.bytes.start].contains(char::is_alphanumeric)
        })
    };
    let cue = words.iter().filter(starts_piece).find_map(|word| word.piece).filter(|_| !hides_cue);
    // A word that is in no piece is part of an instruction on how to answer.
    let is_cue = |word: &Word| match word.piece.map(Piece::cue) {
        Some(cue) => {
            cue.is_some_and(|cue| !matches!(cue, Cue::Outcome(_) | Cue::Meets | Cue::Premise(Premise::Cautious)))
        }
        None => !word.is_capitalised,
    };
    Mention {
        text: question.text[bytes.clone()].to_owned(),
        bytes,
        words: words.iter().map(|word| word.plain.clone()).collect(),
        // A capital makes "Sales" a department's name, where the table has one.
        sense: sense.filter(|_| {
            !(matches!(target, Target::Value { .. }) && words[0].is_capitalised && sense != Some(Sense::Won))
        }),
        cue: cue.and_then(Piece::cue),
        cue_words: cue.map(|piece| piece.written.clone()).unwrap_or_default(),
        time: piece.and_then(Piece::time),
        amount: piece
            .and_then(|piece| if let PieceKind::Amount(amount) = &piece.kind { Some(amount.clone()) } else { None }),
        threshold: words[0].threshold.filter(|_| found.is_none()),
        is_function: target == Target::Nothing && words.iter().all(|word| word.is_stop || is_cue(word)),
        target,
        ..Mention::default()
    }
}

/// Looks for each run of unknown words, the longest first, in the columns that have too many texts to compare.
fn search_long_columns(mentions: &mut Vec<Mention>, question: &Question, frame: &Frame, books: &Books) {
    let mut start = 0;
    while start < mentions.len() {
        let length = mentions[start..].iter().take(MAX_LABEL_WORDS).take_while(|mention| mention.is_unknown()).count();
        let found = (start + 1..=start + length).rev().find_map(|end| {
            let bytes = mentions[start].bytes.start..mentions[end - 1].bytes.end;
            let (text, words) = (
                question.text[bytes.clone()].to_owned(),
                mentions[start..end].iter().flat_map(|it| it.words.clone()).collect::<Vec<_>>(),
            );
            let synonyms = WORDS.synonyms.iter().filter(|group| group.is(&words)).flat_map(|group| &group.0);
            let others = synonyms.filter(|phrase| **phrase != words).map(|phrase| phrase.join(" "));
            let target = in_long_columns(&Vec::from_iter([text.clone()].into_iter().chain(others)), frame, books)?;
            Some((end, Mention { text, bytes, words, target, ..Mention::default() }))
        });
        match found {
            Some((end, mention)) => drop(mentions.splice(start..end, [mention])),
            // One word that is nowhere decides the matter.
            None if length > 0 => return,
            None => {}
        }
        start += 1;
    }
}
