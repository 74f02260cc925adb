//! Joins a page's glyphs into words, and its words into phrases, wherever in the order of drawing they came.

use std::collections::BTreeMap;

use regex::regex;

use super::drawing::{Drawing, Glyph, Rule};
use super::line::{Kind, Line, Phrase, Reach};
use crate::files::text;

/// A gap this many font sizes wide parts two words.
const WORD_GAP: f32 = 0.15;
/// A gap this many font sizes wide parts two cells.
const CELL_GAP: f32 = 0.9;
/// A gap this many font sizes wide parts two figures. It is wider than the space in `1 200`.
const FIGURE_GAP: f32 = 0.4;

pub(super) fn of(Drawing { mut glyphs, rules }: Drawing) -> Vec<Phrase> {
    glyphs.sort_by_key(|glyph| glyph.turn);
    let (rules, mut phrases) = (Rules::of(rules), Vec::new());
    for glyphs in glyphs.chunk_by(|left, right| left.turn == right.turn) {
        for line in Line::all_of(pieces(&struck_once(glyphs))) {
            let ((y, size), reach) = (main_type(&line), line.reach());
            let mut words = whole_words(line.phrases);
            for word in words.iter_mut().filter(|word| rules.strike(word, reach)) {
                word.words = text::struck(&word.words);
            }
            phrases.extend(into_phrases(with_signs_joined(words), y, size));
        }
    }
    for phrase in &mut phrases {
        phrase.underline = rules.below(phrase);
    }
    phrases
}

/// The baseline and the size of most of a line's letters, beside which a footnote's mark is small and raised.
fn main_type(line: &Line) -> (f32, f32) {
    let mut by_size = BTreeMap::new();
    for piece in &line.phrases {
        let (letters, _) = by_size.entry(piece.size.round() as u32).or_insert((0, (piece.y, piece.size)));
        *letters += piece.words.chars().filter(|letter| letter.is_alphanumeric()).count();
    }
    by_size.into_values().max_by_key(|(letters, _)| *letters).map_or((line.y, line.size), |(_, main)| main)
}

/// Some programs make bold type, or a shadow, by drawing each glyph again a little to the side.
fn struck_once(glyphs: &[Glyph]) -> Vec<Glyph> {
    let mut sorted: Vec<_> = (0..glyphs.len()).collect();
    sorted.sort_unstable_by_key(|index| (glyphs[*index].letter, (glyphs[*index].left * 100.0) as i64));
    let mut is_repeat = vec![false; glyphs.len()];
    for (position, &index) in sorted.iter().enumerate() {
        let glyph = &glyphs[index];
        for &other in sorted[position + 1..].iter().take(200) {
            let twin = &glyphs[other];
            if twin.letter != glyph.letter || twin.left - glyph.left >= (glyph.right - glyph.left) * 0.45 {
                break;
            }
            is_repeat[index.max(other)] |= (twin.y - glyph.y).abs() < glyph.size * 0.15;
        }
    }
    glyphs.iter().zip(is_repeat).filter(|(_, is_repeat)| !is_repeat).map(|(glyph, _)| *glyph).collect()
}

/// The glyphs that were drawn one right after the other.
fn pieces(glyphs: &[Glyph]) -> Vec<Phrase> {
    let follows = |before: &Glyph, after: &Glyph| {
        !after.follows_space
            && (before.y - after.y).abs() < after.size * 0.1
            && (before.size - after.size).abs() < after.size * 0.1
            && (-0.3..WORD_GAP).contains(&((after.left - before.right) / after.size))
    };
    let piece = |(order, glyphs): (usize, &[Glyph])| {
        let Glyph { left, y, size, is_bold, follows_space, turn, .. } = glyphs[0];
        let (reach, words) =
            (Reach { left, right: glyphs[glyphs.len() - 1].right }, glyphs.iter().map(|glyph| glyph.letter).collect());
        Phrase { reach, y, size, words, kind: Kind::Words, is_bold, follows_space, turn, order, underline: None }
    };
    glyphs.chunk_by(follows).enumerate().map(piece).collect()
}

fn gap_between(before: &Phrase, after: &Phrase) -> f32 {
    (after.reach.left - before.reach.right) / before.size.max(after.size)
}

fn is_spaced(before: &Phrase, after: &Phrase) -> bool {
    gap_between(before, after) >= if after.follows_space { 0.05 } else { WORD_GAP }
}

impl Phrase {
    fn append(&mut self, space: &str, next: &Self) {
        // A bullet may be larger than its words.
        if !self.words.contains(char::is_alphanumeric) {
            (self.y, self.size, self.is_bold) = (next.y, next.size, next.is_bold);
        }
        self.words.extend([space, &next.words]);
        self.reach = self.reach.with(next.reach);
        self.is_bold &= next.is_bold || !next.words.contains(char::is_alphanumeric);
        self.kind = Kind::of(&self.words);
    }
}

/// A line's words, without the dots that lead to a figure and the rules that are typed as dashes.
fn whole_words(pieces: Vec<Phrase>) -> Vec<Phrase> {
    let mut words: Vec<Phrase> = Vec::new();
    for piece in pieces {
        let touches = |last: &&mut Phrase| {
            !is_spaced(last, &piece) && gap_between(last, &piece) > -0.3 && (last.y - piece.y).abs() < piece.size * 0.1
        };
        match words.last_mut().filter(touches) {
            Some(last) => last.append("", &piece),
            None => words.push(piece),
        }
    }
    let is_dot = |index: usize| words.get(index).is_some_and(|word| word.words == ".");
    let leads: Vec<_> =
        (0..words.len()).map(|at| is_dot(at) && (is_dot(at + 1) || is_dot(at.wrapping_sub(1)))).collect();
    let mut kept = Vec::new();
    for (word, _) in words.into_iter().zip(leads).filter(|(_, leads)| !leads) {
        let letters = word.words.chars().count() as f32;
        let at =
            |byte: usize| word.reach.left + word.reach.width() * word.words[..byte].chars().count() as f32 / letters;
        let (mut start, leader) = (0, regex!(r"\.{4,}|…{2,}\.*|^[-_=]{4,}$"));
        let leaders = leader.find_iter(&word.words).take(10).map(|found| found.range());
        for leader in leaders.chain(std::iter::once(word.words.len()..word.words.len())) {
            let (part, reach) = (&word.words[start..leader.start], Reach { left: at(start), right: at(leader.start) });
            if !part.is_empty() {
                kept.push(Phrase { reach, words: part.to_owned(), kind: Kind::of(part), ..word });
            }
            start = leader.end;
        }
    }
    kept
}

/// Accounts set a currency sign at the edge of its column, far from its figure, and a closing bracket in a column of its
/// own. Each word comes with the gap that is before its digits.
fn with_signs_joined(words: Vec<Phrase>) -> Vec<(Phrase, f32)> {
    let is_currency = |word: &Phrase| word.words.len() < 6 && regex!(r"^(?:US|[ACR])?\p{Sc}$").is_match(&word.words);
    let signs_follow = words.last().is_some_and(|last| is_currency(last) && last.words != "$");
    let mut joined: Vec<(Phrase, f32)> = Vec::new();
    for word in words {
        let Some((last, gap_before)) = joined.last_mut() else {
            joined.push((word, 0.0));
            continue;
        };
        let gap = gap_between(last, &word);
        let opens =
            || !signs_follow && regex!(r"^[-(]?(?:US|[ACR])?\p{Sc}\(?$").is_match(&last.words) || last.words == "(";
        let closes = word.words.bytes().all(|byte| matches!(byte, b')' | b'%'));
        if (word.is_figure() || word.words == "(") && opens() {
            *gap_before += gap.max(FIGURE_GAP);
            last.append("", &word);
        } else if closes && last.is_amount() && gap < 3.0 && last.size > word.size * 0.85 {
            last.append("", &word);
        } else if signs_follow && last.is_figure() && is_currency(&word) {
            last.append(" ", &word);
        } else {
            joined.push((word, gap));
        }
    }
    joined
}

fn into_phrases(words: Vec<(Phrase, f32)>, y: f32, size: f32) -> Vec<Phrase> {
    let mut phrases: Vec<Phrase> = Vec::new();
    for (mut word, gap) in words {
        let is_raised = word.size < size * 0.85 && word.y > y + size * 0.15;
        let mark = is_raised.then(|| text::raised(&word.words)).filter(|mark| *mark != word.words);
        let is_mark = mark.is_some();
        word.words = mark.unwrap_or(word.words);
        if is_raised {
            (word.y, word.size, word.kind) = (y, size, Kind::of(&word.words));
        }
        let is_alone = phrases.len() == 1;
        let Some(last) = phrases.last_mut() else {
            phrases.push(word);
            continue;
        };
        let is_apart = !(-0.5..=CELL_GAP).contains(&gap) || gap > FIGURE_GAP && last.is_figure() && word.is_figure();
        if is_mark && gap < 2.0 {
            let reach = last.reach;
            last.append("", &word);
            last.reach = if last.is_figure() { reach } else { last.reach };
        } else if !is_apart || is_alone && !word.is_figure() && is_list_mark(&last.words) {
            let space = if is_apart || is_spaced(last, &word) { " " } else { "" };
            last.append(space, &word);
        } else {
            phrases.push(word);
        }
    }
    phrases
}

/// A bullet, or the number of an item, a section or a footnote.
fn is_list_mark(words: &str) -> bool {
    regex!(r"^(?:[-–•●○◦▪■‣·o*☐☒]|\(?\w{1,2}[.)]|\([ivx]+\)|\p{L}+ [0-9]{1,2}\p{Lu}?\.|(?:\[\^\w+\])+)$")
        .is_match(words)
}

/// A page's rules from the bottom, with those that touch made one.
struct Rules(Vec<Rule>);

impl Rules {
    fn of(mut rules: Vec<Rule>) -> Self {
        rules.sort_by(|a, b| a.y.round().total_cmp(&b.y.round()).then(a.left.total_cmp(&b.left)));
        rules.dedup_by(|next, last| {
            let touches = next.y.round() == last.y.round() && next.left < last.right + 1.0;
            last.right = if touches { last.right.max(next.right) } else { last.right };
            touches
        });
        Self(rules)
    }

    /// The rules across the middle of a phrase, between two heights above its baseline, in font sizes.
    fn across(&self, phrase: &Phrase, low: f32, high: f32) -> impl Iterator<Item = Reach> {
        let (middle, low, high) = (phrase.reach.middle(), phrase.y + phrase.size * low, phrase.y + phrase.size * high);
        let near = self.0[self.0.partition_point(|rule| rule.y.round() < low.floor())..].iter();
        let near = near.take_while(move |rule| rule.y < high + 1.0).take(if phrase.turn == 0 { 200 } else { 0 });
        near.filter(move |rule| (low..high).contains(&rule.y))
            .map(|rule| Reach { left: rule.left, right: rule.right })
            .filter(move |rule| rule.holds(middle))
    }

    /// Whether a rule runs through the word and ends with the line's text, as a chart's grid does not.
    fn strike(&self, word: &Phrase, line: Reach) -> bool {
        self.across(word, 0.15, 0.5)
            .any(|rule| rule.left > line.left - word.size && rule.right < line.right + word.size)
    }

    fn below(&self, phrase: &Phrase) -> Option<Reach> {
        self.across(phrase, -0.9, 0.0).last()
    }
}
