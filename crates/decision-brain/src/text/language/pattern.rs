//! The small pattern language in which cues are written.
//!
//! Words match in any letter case. `a|b` is a choice, `(…)` a group, `?` makes what precedes it optional and `pric*`
//! matches by prefix. `..` skips up to 4 words and `...` up to 10, but never a denial or the end of a clause. `@list`
//! stands for a named pattern; `<name>`, `<amount>` and `<time>` for one of those; `<start>` and `<end>` for the edges.

use std::collections::{BTreeMap, HashMap};
use std::iter::Peekable;
use std::ops::Range;
use std::sync::Arc;

use super::token::{Kind, Slot, Token, key_of, tokenize};

const MAX_NESTING: usize = 16;
const LAST_BIT: usize = 127;
const MAX_STEPS: usize = 20_000;

/// Patterns that others refer to as `@name`.
pub(crate) type WordLists = HashMap<String, Arc<Pattern>>;

/// A compiled pattern. Matching takes time bounded by its size, whatever the text.
#[derive(Debug)]
pub(crate) struct Pattern {
    choices: Vec<Vec<Step>>,
    /// The sorted keys of the words that a match can start with.
    openers: Vec<u32>,
    /// For each opener, the choices that it opens: a bit each, and the last bit for all further ones.
    opened: Vec<u128>,
    /// The choices that can start with a gap or be empty.
    always_open: u128,
    /// A bit for each opener's hash, which rules out most words without a search.
    sieve: [u64; 4],
    opens_freely: bool,
    may_be_empty: bool,
    size: usize,
}

#[derive(Debug)]
enum Step {
    Word(u32, String),
    Prefix(u32, String),
    Slot(Slot),
    Gap(usize),
    Start,
    End,
    Group { pattern: Arc<Pattern>, is_optional: bool },
}

/// Declares patterns that are compiled on first use.
macro_rules! patterns {
    ($($(#[$meta:meta])* $visibility:vis $name:ident = $source:expr;)+) => {
        $($(#[$meta])* $visibility static $name: std::sync::LazyLock<$crate::text::language::Pattern> =
            std::sync::LazyLock::new(|| {
                $crate::text::language::Pattern::parse($source, &Default::default()).expect("a built-in pattern is valid")
            });)+

        #[test]
        fn the_patterns_compile() {
            $(std::sync::LazyLock::force(&$name);)+
        }
    };
}
pub(crate) use patterns;

impl Pattern {
    pub(crate) const SLOT_KEY: u32 = u32::MAX;

    /// Compiles a pattern, or says what is wrong with it.
    pub(crate) fn parse(source: &str, lists: &WordLists) -> Result<Self, String> {
        let spaced = source.replace('(', " ( ").replace(')', " ) ").replace('|', " | ").replace('?', " ? ");
        let mut pieces = spaced.split_whitespace().peekable();
        let pattern = parse_choices(&mut pieces, lists, 0)?;
        match pieces.next() {
            Some(_) => Err("it has a `)` without a `(`".into()),
            None if pattern.may_be_empty => Err("it needs at least one word that is not optional".into()),
            None => Ok(pattern),
        }
    }

    /// The keys under which to index it: those of its first words, and [`Self::SLOT_KEY`] if it can start with a slot.
    pub(crate) fn openers(&self) -> &[u32] {
        &self.openers
    }

    /// The end of the longest match that starts at `start`.
    pub(crate) fn match_at(&self, tokens: &[Token], start: usize) -> Option<usize> {
        let ends = self.ends(tokens, start);
        (ends > 1).then(|| start + ends.ilog2() as usize)
    }

    /// The start of the longest match that ends at `end` and is at most 12 tokens long.
    pub(crate) fn match_before(&self, tokens: &[Token], end: usize) -> Option<usize> {
        (end.saturating_sub(12)..end).find(|&start| self.ends(tokens, start) >> (end - start) & 1 == 1)
    }

    /// Whether it matches all of `range` and no more.
    pub(crate) fn matches_all(&self, tokens: &[Token], range: Range<usize>) -> bool {
        (1..64).contains(&range.len()) && self.ends(tokens, range.start) >> range.len() & 1 == 1
    }

    /// Every match that starts in `range`, leftmost first.
    pub(crate) fn find_all<'a>(
        &'a self,
        tokens: &'a [Token],
        range: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Range<usize>> + 'a {
        range.filter_map(|start| Some(start..self.match_at(tokens, start)?))
    }

    /// The first match that starts in `range`.
    pub(crate) fn find(&self, tokens: &[Token], range: Range<usize>) -> Option<Range<usize>> {
        self.find_all(tokens, range).next()
    }

    /// Whether it matches anywhere.
    pub(crate) fn is_in(&self, tokens: &[Token]) -> bool {
        self.find(tokens, 0..tokens.len()).is_some()
    }

    fn ends(&self, tokens: &[Token], start: usize) -> u64 {
        let open = self.always_open | self.opened_by(tokens.get(start));
        if open == 0 { 0 } else { self.follow(open, tokens, start, 1) }
    }

    fn opened_by(&self, token: Option<&Token>) -> u128 {
        let choices = |key: u32| {
            let (word, bit) = place_in_sieve(key);
            if self.sieve[word] & bit == 0 {
                return 0;
            }
            self.openers.binary_search(&key).map_or(0, |index| self.opened[index])
        };
        token.map_or(0, |token| choices(token.key) | if token.opens_slot() { choices(Self::SLOT_KEY) } else { 0 })
    }

    /// Bit `n` of `positions` stands for token `start + n`, so that all ways to match are followed at once.
    fn advance(&self, tokens: &[Token], start: usize, positions: u64) -> u64 {
        let open =
            offsets(positions).fold(self.always_open, |open, offset| open | self.opened_by(tokens.get(start + offset)));
        self.follow(open, tokens, start, positions)
    }

    fn follow(&self, mut open: u128, tokens: &[Token], start: usize, positions: u64) -> u64 {
        let next = |positions, step: &Step| Some(step.advance(tokens, start, positions)).filter(|&ends| ends != 0);
        let mut ends = 0;
        while open != 0 {
            let index = open.trailing_zeros() as usize;
            for steps in &self.choices[index..if index == LAST_BIT { self.choices.len() } else { index + 1 }] {
                ends |= steps.iter().try_fold(positions, next).unwrap_or(0);
            }
            open &= open - 1;
        }
        ends
    }
}

fn place_in_sieve(key: u32) -> (usize, u64) {
    let hash = key.wrapping_mul(0x9e37_79b1) >> 24;
    (hash as usize / 64, 1 << (hash % 64))
}

impl Step {
    fn advance(&self, tokens: &[Token], start: usize, positions: u64) -> u64 {
        if let Self::Group { pattern, is_optional } = self {
            return pattern.advance(tokens, start, positions) | if *is_optional { positions } else { 0 };
        }
        offsets(positions).fold(0, |ends, offset| ends | self.lengths(tokens, start + offset) << offset)
    }

    /// Bit `n` is set if the step can take `n` tokens at `index`.
    fn lengths(&self, tokens: &[Token], index: usize) -> u64 {
        let rest = tokens.get(index..).unwrap_or_default();
        match (self, rest.first()) {
            (Self::Word(key, word), Some(token)) if token.key == *key && token.word == **word => 0b10,
            (Self::Prefix(key, prefix), Some(token)) if token.key == *key && token.word.starts_with(prefix) => 0b10,
            (Self::Slot(slot), Some(token)) => 1u64.checked_shl(token.slot_length(*slot) as u32).unwrap_or(0) & !1,
            (Self::Gap(most), _) => (2 << rest.iter().take(*most).take_while(|token| can_skip(token)).count()) - 1,
            (Self::Start, _) => tokens.iter().take(index).rev().all(|token| token.kind == Kind::Mark).into(),
            (Self::End, _) => rest.iter().all(|token| token.kind == Kind::Mark).into(),
            _ => 0,
        }
    }
}

fn can_skip(token: &Token) -> bool {
    !matches!(&*token.word, "not" | "no" | "never" | "but" | "although" | "though" | ";" | "—" | "?")
}

fn offsets(mut positions: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let offset = (positions != 0).then(|| positions.trailing_zeros() as usize)?;
        positions &= positions - 1;
        Some(offset)
    })
}

fn parse_choices<'a>(
    pieces: &mut Peekable<impl Iterator<Item = &'a str>>,
    lists: &WordLists,
    depth: usize,
) -> Result<Pattern, String> {
    if depth > MAX_NESTING {
        return Err(format!("its groups nest more than {MAX_NESTING} deep"));
    }
    let (mut choices, mut steps) = (Vec::new(), Vec::new());
    while let Some(piece) = pieces.next_if(|&piece| piece != ")") {
        let parsed = match piece {
            "|" => {
                choices.push(std::mem::take(&mut steps));
                continue;
            }
            "(" => {
                let pattern = Arc::new(parse_choices(pieces, lists, depth + 1)?);
                pieces.next().ok_or("it has a `(` without a `)`")?;
                vec![Step::Group { pattern, is_optional: false }]
            }
            _ => parse_piece(piece, lists)?,
        };
        match pieces.next_if_eq(&"?") {
            Some(_) => steps.push(Step::Group { pattern: Arc::new(assemble(vec![parsed])?), is_optional: true }),
            None => steps.extend(parsed),
        }
    }
    choices.push(steps);
    assemble(choices)
}

fn parse_piece(piece: &str, lists: &WordLists) -> Result<Vec<Step>, String> {
    let step = match piece {
        ".." => Step::Gap(4),
        "..." => Step::Gap(10),
        "<name>" => Step::Slot(Slot::Name),
        "<amount>" => Step::Slot(Slot::Amount),
        "<time>" => Step::Slot(Slot::Time),
        "<start>" => Step::Start,
        "<end>" => Step::End,
        "<open>" => Step::Word(key_of("("), "(".into()),
        "<close>" => Step::Word(key_of(")"), ")".into()),
        "'s" => Step::Word(key_of(piece), piece.into()),
        "?" => return Err("it has a `?` that follows nothing".into()),
        _ if piece.len() > 2 && piece.starts_with('<') => return Err(format!("`{piece}` is not a slot")),
        _ => match (piece.strip_prefix('@').filter(|name| !name.is_empty()), piece.strip_suffix('*')) {
            (Some(name), _) => {
                let pattern = lists.get(name).ok_or_else(|| format!("there is no `{name}` under [words] above it"))?;
                Step::Group { pattern: pattern.clone(), is_optional: false }
            }
            (_, Some(prefix)) if prefix.len() < 3 => return Err(format!("`{piece}` needs 3 letters before its `*`")),
            (_, Some(prefix)) => Step::Prefix(key_of(&prefix.to_lowercase()), prefix.to_lowercase()),
            _ => {
                let words = tokenize(piece, 0..piece.len()).into_iter();
                return Ok(words.map(|token| Step::Word(token.key, token.word.into_owned())).collect());
            }
        },
    };
    Ok(vec![step])
}

fn assemble(choices: Vec<Vec<Step>>) -> Result<Pattern, String> {
    let mut opened: BTreeMap<u32, u128> = BTreeMap::new();
    let (mut always_open, mut opens_freely, mut may_be_empty) = (0, false, false);
    for (index, steps) in choices.iter().enumerate() {
        let (mut keys, mut is_free) = (Vec::new(), false);
        let is_empty = steps.iter().all(|step| match step {
            Step::Word(key, _) | Step::Prefix(key, _) => {
                keys.push(*key);
                false
            }
            Step::Group { pattern, is_optional } => {
                keys.extend(&pattern.openers);
                is_free |= pattern.opens_freely;
                *is_optional || pattern.may_be_empty
            }
            Step::Start | Step::End => true,
            Step::Slot(_) => {
                keys.push(Pattern::SLOT_KEY);
                false
            }
            Step::Gap(_) => {
                is_free = true;
                true
            }
        });
        let bit = 1 << index.min(LAST_BIT);
        keys.into_iter().for_each(|key| *opened.entry(key).or_default() |= bit);
        always_open |= if is_free || is_empty { bit } else { 0 };
        opens_freely |= is_free;
        may_be_empty |= is_empty;
    }
    let mut sieve = [0; 4];
    opened.keys().map(|&key| place_in_sieve(key)).for_each(|(word, bit)| sieve[word] |= bit);
    let (openers, opened) = opened.into_iter().unzip();
    let size_of = |step: &Step| if let Step::Group { pattern, .. } = step { pattern.size + 1 } else { 1 };
    let size = choices.iter().flatten().map(size_of).sum();
    if size > MAX_STEPS {
        return Err(format!("it has more than {MAX_STEPS} words once its lists are filled in"));
    }
    Ok(Pattern { choices, openers, opened, always_open, sieve, opens_freely, may_be_empty, size })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::language::Sentence;

    #[test]
    fn patterns_match_the_longest_phrase() {
        for (source, text, expected) in [
            ("too (expensive|pricey)", "It is TOO pricey.", Some("TOO pricey")),
            ("pric* .. high", "Pricing is far too high", Some("Pricing is far too high")),
            ("pric* .. high", "Pricing isn't too high", None),
            ("can't (really)? sign", "we cannot sign", Some("cannot sign")),
            ("lost to <name>", "We lost to Blue Harbor again", Some("lost to Blue Harbor")),
            ("team of <amount>", "a team of twenty-four", Some("team of twenty-four")),
            ("<start> done", "not done", None),
        ] {
            let sentence = Sentence::of(text);
            let found = Pattern::parse(source, &WordLists::new()).unwrap().find(&sentence.tokens, sentence.all());
            assert_eq!(found.map(|range| sentence.text(range)).as_deref(), expected, "{source} in {text}");
        }
    }

    #[test]
    fn faulty_patterns_are_refused() {
        for source in ["", "a|", "(a", "a)", "a?", "? a", "ab*", "@missing", "<number>", &"(".repeat(100)] {
            assert!(Pattern::parse(source, &WordLists::new()).is_err(), "{source}");
        }
    }
}
