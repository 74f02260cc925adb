//! Removes the page numbers, and the lines that are repeated at the top or the bottom of the pages.

use std::collections::HashMap;

use regex::regex;

use super::line::Phrase;

/// What a phrase at a page's edge is known by on the other pages.
#[derive(PartialEq, Eq, Hash)]
enum Pattern {
    Same(String),
    /// The words around a number, and how far that number is from the page's.
    Numbered(String, String, i64),
}

pub(super) fn remove_running_lines(pages: &mut [Vec<Phrase>]) {
    let mut found: HashMap<Pattern, Vec<(usize, usize)>> = HashMap::new();
    for (page, phrases) in pages.iter().enumerate() {
        for (index, is_at_bottom) in at_edges(phrases) {
            let words = &phrases[index].words;
            found.entry(Pattern::Same(words.clone())).or_default().push((page, index));
            // At the top, "Week 3" may well be the title of page 3.
            let may_count = is_at_bottom || regex!(r"(?i)^[-– 0-9]+$|\bpage\b").is_match(words);
            for number in regex!(r"(?-u)\b[0-9]{1,3}\b").find_iter(words).take(if may_count { 4 } else { 0 }) {
                let offset = number.as_str().parse::<i64>().unwrap_or_default() - (page as i64 + 1);
                let pattern = Pattern::Numbered(words[..number.start()].into(), words[number.end()..].into(), offset);
                found.entry(pattern).or_default().push((page, index));
            }
        }
    }
    let mut running = Vec::new();
    for (pattern, places) in found {
        running.extend_from_slice(match pattern {
            // It may be the document's title, so the first stays.
            Pattern::Same(_) if places.len() >= 3 && places.len() * 3 >= pages.len() => &places[1..],
            Pattern::Numbered(..) if places.len() >= 3 => &places,
            Pattern::Numbered(before, _, 0) if regex!(r"(?i)^(?:page|[-–])? ?$").is_match(&before) => &places,
            _ => &[],
        });
    }
    running.sort_unstable();
    running.dedup();
    for (page, index) in running.into_iter().rev() {
        pages[page].remove(index);
    }
}

/// The phrases of the first and the last line, and whether each is at the bottom. A table's row or unit is none of them.
fn at_edges(phrases: &[Phrase]) -> Vec<(usize, bool)> {
    let level = || phrases.iter().enumerate().filter(|(_, phrase)| phrase.turn == 0);
    let (bottom, top) = level().fold((f32::MAX, f32::MIN), |(low, high), (_, it)| (low.min(it.y), high.max(it.y)));
    let mut edges = Vec::new();
    for (edge, is_at_bottom) in [(top, false), (bottom, true)] {
        let near: Vec<_> = level().filter(|(_, it)| (it.y - edge).abs() < it.size * 1.5).collect();
        let line: Vec<_> = near.iter().filter(|(_, it)| (it.y - edge).abs() < it.size * 0.5).collect();
        let figures = line.iter().filter(|(_, it)| it.is_figure()).count();
        let is_set_apart = near.len() == line.len() || line.len() == 1 && figures == 0;
        let is_short = line.len() <= if is_at_bottom { 3 } else { 2 };
        if is_set_apart && is_short && figures <= 1 && top > bottom {
            let is_running = |it: &Phrase| !it.is_unit_note() && (is_at_bottom || line.len() == 1 || figures == 1);
            edges.extend(line.iter().filter(|(_, it)| is_running(it)).map(|(index, _)| (*index, is_at_bottom)));
        }
    }
    edges
}
