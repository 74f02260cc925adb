//! Phrases and the lines that they stand on, and what their words say about their part in a table.

use std::collections::BTreeMap;

use regex::regex;

/// Words with no wide gap between them: a line of prose, or one line of a table's cell.
#[derive(Clone)]
pub(super) struct Phrase {
    pub reach: Reach,
    /// In points, going up.
    pub y: f32,
    pub size: f32,
    pub words: String,
    pub kind: Kind,
    pub is_bold: bool,
    pub follows_space: bool,
    /// Its direction, which is 0 for level text.
    pub turn: u8,
    /// Its place in the order of drawing.
    pub order: usize,
    /// The rule just below it.
    pub underline: Option<Reach>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Words,
    /// It may head a column, so it is no amount.
    Year,
    /// A figure, or the dash that stands for none.
    Amount,
}

/// From left to right, in points.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub left: f32,
    pub right: f32,
}

pub(super) struct Line {
    pub y: f32,
    pub size: f32,
    /// From left to right, and never empty.
    pub phrases: Vec<Phrase>,
}

impl Kind {
    pub(super) fn of(words: &str) -> Self {
        let figure = regex!(
            r"(?x) ^ ~* (?:
                [-+−–(~<>]* \x20? (?: [A-Z]{0,2} \p{Sc} | USD|EUR|GBP|CHF )? \x20? [-−–(]* \x20? \.? [0-9]+ (?: [.,'’\x20] [0-9]+ )*
                (?: %? \x20? (?:[-–]|to) \x20? \p{Sc}? [0-9] [0-9.,]* )?
                (?: [%)x*\p{Sc}\x20] | [kKmMB] | bn | [mb]illion | pts? | bps | pp | kr )*
              | \p{Sc}? \x20? [-–—−]{1,3} \x20? %? | (?i: n/?[am] | n\.[am]\. ) %? | \*+
            ) (?: \x20? \[\^\w+\] | \x20? \(\w\) )* ~* $"
        );
        let heading = regex!(
            r"(?x) ^ (?: (?:[0-9]{1,2}\.){0,2} (?:19|20)[0-9]{2} (?: \x20?[-–]\x20? [0-9]{2,4} )? | \p{Sc} ['’]? 000 )
                     (?: \x20? \(\w\) | \* | \x20? \[\^\w+\] | \x20 [\p{Sc}%] \x20? (?: [kmM] | bn | [mb]illion )? )* $"
        );
        match words {
            _ if words.len() > 50 || !figure.is_match(words) => Self::Words,
            _ if heading.is_match(words) => Self::Year,
            _ => Self::Amount,
        }
    }
}

impl Phrase {
    pub(super) fn is_figure(&self) -> bool {
        self.kind != Kind::Words
    }

    pub(super) fn is_amount(&self) -> bool {
        self.kind == Kind::Amount
    }

    pub(super) fn names_period(&self) -> bool {
        regex!(
            r"(?ix-u) \b (?: years? | months | weeks | quarters? | ended | ending | as \x20 (?:of|at) | fiscal | [qh][1-4]
                | (?:fy\x20?)? (?:19|20)[0-9]{2} | january | february | march | april | june | july | august
                | september | october | november | december ) \b"
        )
        .is_match(&self.words)
    }

    /// Whether it is a note such as "(In millions, except per share data)".
    pub(super) fn is_unit_note(&self) -> bool {
        regex!(r"(?i)^(?:\(.*(?:thousands|millions|billions|unaudited|000s).*\)|(?:\p{Sc}.{0,20} )?in (?:thousands|millions|billions)(?:, except[^.]*)?)$")
            .is_match(&self.words)
    }

    /// Whether the two are flush left, flush right or centred on each other.
    pub(super) fn is_aligned_with(&self, other: &Self, tolerance: f32) -> bool {
        let (ours, theirs) = (self.reach, other.reach);
        [ours.left - theirs.left, ours.right - theirs.right, ours.middle() - theirs.middle()]
            .iter()
            .any(|offset| offset.abs() < tolerance)
    }
}

impl Reach {
    pub(super) fn middle(self) -> f32 {
        self.left.midpoint(self.right)
    }

    pub(super) fn width(self) -> f32 {
        self.right - self.left
    }

    /// Negative, if there is a gap between them.
    pub(super) fn overlap(self, other: Self) -> f32 {
        self.right.min(other.right) - self.left.max(other.left)
    }

    pub(super) fn holds(self, x: f32) -> bool {
        self.left < x && x < self.right
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self { left: self.left.min(other.left), right: self.right.max(other.right) }
    }
}

impl Line {
    /// Sorts phrases of one direction into lines, from the top. A raised or lowered phrase joins the larger type beside it.
    pub(super) fn all_of(mut phrases: Vec<Phrase>) -> Vec<Self> {
        phrases.sort_by_key(|phrase| std::cmp::Reverse(phrase.size.round() as u32));
        let mut lines: BTreeMap<i64, Self> = BTreeMap::new();
        for phrase in phrases {
            let key = (phrase.y * -100.0) as i64;
            let around = lines.range(..=key).next_back().into_iter().chain(lines.range(key..).next());
            let nearest = around.min_by_key(|(other, _)| other.abs_diff(key)).filter(|(_, line)| {
                let is_small = phrase.size < line.size * 0.85;
                let tolerance = if is_small { (line.size * 0.6).min(phrase.size * 0.9) } else { line.size * 0.35 };
                (line.y - phrase.y).abs() < tolerance
            });
            let key = nearest.map_or(key, |(key, _)| *key);
            let (y, size) = (phrase.y, phrase.size);
            lines.entry(key).or_insert_with(|| Self { y, size, phrases: Vec::new() }).phrases.push(phrase);
        }
        let mut lines: Vec<_> = lines.into_values().collect();
        lines.iter_mut().for_each(|line| line.phrases.sort_by(|a, b| a.reach.left.total_cmp(&b.reach.left)));
        lines
    }

    pub(super) fn first(&self) -> &Phrase {
        &self.phrases[0]
    }

    pub(super) fn reach(&self) -> Reach {
        self.first().reach.with(self.phrases[self.phrases.len() - 1].reach)
    }

    pub(super) fn words(&self) -> String {
        self.phrases.iter().map(|phrase| phrase.words.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn is_bold(&self) -> bool {
        self.phrases.iter().all(|phrase| phrase.is_bold)
    }

    /// Whether it has several cells. A line with a great many is scattered over a map or a drawing.
    pub(super) fn is_row(&self) -> bool {
        (2..=100).contains(&self.phrases.len())
    }

    /// Whether it is a row with an amount after its first cell.
    pub(super) fn is_data(&self) -> bool {
        let cells = || self.phrases[1..].iter();
        // Among bold words, "(2)" is the mark of a heading's footnote.
        let is_mark = |cell: &Phrase| {
            regex!(r"^\([0-9]\)$").is_match(&cell.words) && self.is_bold() && cells().any(|other| !other.is_figure())
        };
        self.is_row() && cells().any(|cell| cell.is_amount() && !is_mark(cell))
    }

    /// How far below this line the other is, in font sizes.
    pub(super) fn gap_to(&self, below: &Self) -> f32 {
        (self.y - below.y) / self.size.max(below.size)
    }
}

/// Whether the words go on from a line before them, by their first letter.
pub(super) fn starts_in_lower_case(words: &str) -> bool {
    words.trim_start_matches('(').starts_with(char::is_lowercase)
}

/// Whether a label cannot be whole, by how it ends.
pub(super) fn breaks_off(label: &str) -> bool {
    regex!(r"(?:[,;&–—-]|\b(?:and|or|of|to|for|in|on|from|by|the|with|at))$").is_match(label)
        || label.matches('(').count() > label.matches(')').count()
}

/// Adds the next line of a cell to it.
pub(super) fn join_lines(above: &str, below: &str) -> String {
    let is_hyphenated = above.strip_suffix('-').is_some_and(|word| word.ends_with(char::is_alphabetic));
    let space = if is_hyphenated || above.is_empty() || below.is_empty() { "" } else { " " };
    format!("{above}{space}{below}")
}
