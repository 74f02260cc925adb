//! Gathers a PDF's glyphs into lines, in the order in which they are drawn, and splits the lines at wide gaps.

use pdf_extract::{ColorSpace, MediaBox, OutputDev, OutputError, Path, PathOp, Transform};

use crate::files::{MAX_TEXT_BYTES, text};

/// A gap this many font sizes wide parts two words.
const WORD_GAP: f64 = 0.15;
/// A gap this many font sizes wide parts two cells.
const CELL_GAP: f64 = 1.0;

/// A line of text. Positions are in points, with `y` going up.
pub(super) struct Line {
    pub page: u32,
    pub y: f64,
    pub size: f64,
    /// Never empty.
    pub cells: Vec<Cell>,
}

/// A piece of a line with no wide gap in it.
pub(super) struct Cell {
    pub left: f64,
    pub right: f64,
    pub words: String,
}

#[derive(Default)]
pub(super) struct GlyphCollector {
    pub lines: Vec<Line>,
    pub glyph_count: usize,
    /// The glyphs whose font does not say which letters they stand for.
    pub unmapped_count: usize,
    page: u32,
    glyphs: Vec<Glyph>,
    /// The page's thin horizontal lines, as height, left and right.
    rules: Vec<[f64; 3]>,
    space_is_due: bool,
}

struct Glyph {
    left: f64,
    right: f64,
    y: f64,
    size: f64,
    letters: String,
    follows_space: bool,
}

impl OutputDev for GlyphCollector {
    fn begin_page(&mut self, page: u32, _: &MediaBox, _: Option<(f64, f64, f64, f64)>) -> Result<(), OutputError> {
        self.page = page;
        Ok(())
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        self.rules.sort_by(|lower, higher| lower[0].total_cmp(&higher[0]));
        let on_one_line = |before: &Glyph, after: &Glyph| {
            let size = before.size.max(after.size);
            (before.y - after.y).abs() < size * 0.6 && after.left > before.left - size
        };
        let lines: Vec<_> = self.glyphs.chunk_by(on_one_line).map(|glyphs| self.line(glyphs)).collect();
        self.lines.extend(lines);
        self.glyphs.clear();
        self.rules.clear();
        Ok(())
    }

    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        _: f64,
        size: f64,
        letters: &str,
    ) -> Result<(), OutputError> {
        if !letters.is_empty() && letters.trim().is_empty() {
            self.space_is_due = true;
            return Ok(());
        }
        self.glyph_count += 1;
        if self.glyph_count > MAX_TEXT_BYTES {
            return Err(std::fmt::Error.into());
        }
        let letters: String = letters.chars().map(spelled_out).collect();
        if letters.is_empty() {
            self.unmapped_count += 1;
            return Ok(());
        }
        // Measured along the text, so that a turned page reads like any other.
        let scale = at.m11.hypot(at.m12).max(f64::MIN_POSITIVE);
        let (cos, sin) = (at.m11 / scale, at.m12 / scale);
        let (left, y) = (at.m31 * cos + at.m32 * sin, at.m32 * cos - at.m31 * sin);
        let (right, size) = (left + width * size.abs() * scale, size.abs() * at.m21.hypot(at.m22));
        self.glyphs.push(Glyph {
            left,
            right,
            y,
            size,
            letters,
            follows_space: std::mem::take(&mut self.space_is_due),
        });
        Ok(())
    }

    fn stroke(&mut self, at: &Transform, _: &ColorSpace, _: &[f64], path: &Path) -> Result<(), OutputError> {
        self.note_rules(at, path);
        Ok(())
    }

    fn fill(&mut self, at: &Transform, _: &ColorSpace, _: &[f64], path: &Path) -> Result<(), OutputError> {
        self.note_rules(at, path);
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        Ok(())
    }
}

impl GlyphCollector {
    fn note_rules(&mut self, at: &Transform, path: &Path) {
        const MAX_THICKNESS: f64 = 2.0;
        let corners = path.ops.iter().flat_map(|step| match *step {
            PathOp::MoveTo(x, y) | PathOp::LineTo(x, y) | PathOp::CurveTo(.., x, y) => vec![(x, y)],
            PathOp::Rect(x, y, width, height) => vec![(x, y), (x + width, y + height)],
            PathOp::Close => vec![],
        });
        let (xs, ys): (Vec<_>, Vec<_>) =
            corners.map(|(x, y)| (x * at.m11 + y * at.m21 + at.m31, x * at.m12 + y * at.m22 + at.m32)).unzip();
        let bounds =
            |all: &[f64]| all.iter().fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(*it), high.max(*it)));
        let ((left, right), (bottom, top)) = (bounds(&xs), bounds(&ys));
        if left < right && top - bottom <= MAX_THICKNESS {
            self.rules.push([(bottom + top) / 2.0, left, right]);
        }
    }

    /// Whether a rule runs through the glyph and ends with the line's text, as a chart's grid does not.
    fn is_struck(&self, glyph: &Glyph, line: &[Glyph]) -> bool {
        let (start, end) = (line[0].left - glyph.size, line[line.len() - 1].right + glyph.size);
        let lowest = self.rules.partition_point(|[y, ..]| *y < glyph.y + glyph.size * 0.15);
        let middle = (glyph.left + glyph.right) / 2.0;
        let mut level = self.rules[lowest..].iter().take_while(|[y, ..]| *y < glyph.y + glyph.size * 0.5).take(100);
        level.any(|[_, left, right]| (start..middle).contains(left) && (middle..end).contains(right))
    }

    fn line(&self, glyphs: &[Glyph]) -> Line {
        let largest = glyphs.iter().fold(&glyphs[0], |largest, it| if it.size > largest.size { it } else { largest });
        let is_raised = |glyph: &Glyph| glyph.y > largest.y + largest.size * 0.2 && glyph.size < largest.size * 0.85;
        let cell = |members: &[Glyph]| {
            let (mut runs, mut last): (Vec<(String, bool)>, Option<&Glyph>) = (Vec::new(), None);
            for glyph in members {
                let is_struck = self.is_struck(glyph, glyphs);
                if last.is_some_and(|last| glyph.follows_space || glyph.left - last.right > glyph.size * WORD_GAP) {
                    runs.push((" ".into(), is_struck));
                }
                runs.push((
                    if is_raised(glyph) { text::raised(&glyph.letters) } else { glyph.letters.clone() },
                    is_struck,
                ));
                last = Some(glyph);
            }
            let words = text::join_runs(&runs).replace("][^", "");
            Cell { left: members[0].left, right: members[members.len() - 1].right, words }
        };
        let cells =
            glyphs.chunk_by(|before, after| after.left - before.right < largest.size * CELL_GAP).map(cell).collect();
        Line { page: self.page, y: largest.y, size: largest.size, cells }
    }
}

fn spelled_out(letter: char) -> String {
    match letter {
        'ﬀ' => "ff".into(),
        'ﬁ' => "fi".into(),
        'ﬂ' => "fl".into(),
        'ﬃ' => "ffi".into(),
        'ﬄ' => "ffl".into(),
        // Word's bullets, in its symbol fonts.
        '\u{f0b7}' | '\u{f0a7}' => "•".into(),
        '\u{fffd}' | '\u{e000}'..='\u{f8ff}' | '\u{f0000}'.. => String::new(),
        _ if letter.is_control() => String::new(),
        _ => letter.into(),
    }
}
