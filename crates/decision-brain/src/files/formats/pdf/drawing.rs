//! Follows a page's drawing instructions, one at a time, and keeps only its glyphs and its horizontal rules.

use std::collections::HashSet;
use std::rc::Rc;

use hayro_font::hayro_syntax::content::UntypedIter;
use hayro_font::hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_font::hayro_syntax::page::{Page, Resources};
use hayro_font::kurbo::{Affine, Point, Rect};

use super::fonts::{Font, Fonts};
use super::packing::Room;
use crate::files::{Cause, MAX_TEXT_BYTES};

/// The most that a page and the forms that it is drawing may unpack to. This bounds the memory.
const MAX_OPEN_BYTES: usize = 100 << 20;
/// The most instructions that are followed in one file, in bytes. This bounds the time.
const MAX_FOLLOWED_BYTES: usize = 256 << 20;
/// What opening a stream counts for, however short it is.
const BYTES_PER_STREAM: usize = 1 << 10;
const MAX_NESTING: usize = 32;
const MAX_SAVED_STATES: usize = 1000;
const MAX_GLYPHS_PER_PAGE: usize = 500_000;
/// A page with more is a drawing, whose lines say nothing about its text.
const MAX_RULES: usize = 20_000;
/// In points.
const MAX_RULE_THICKNESS: f64 = 2.0;
/// Text is sorted by its direction, in steps of this many degrees.
const DEGREES_PER_TURN: f64 = 15.0;

#[derive(Default)]
pub(super) struct Drawing {
    /// In the order in which they are drawn.
    pub glyphs: Vec<Glyph>,
    pub rules: Vec<Rule>,
}

/// A letter. Positions are in points, measured along the text, with `y` going up.
#[derive(Clone, Copy)]
pub(super) struct Glyph {
    pub left: f32,
    pub right: f32,
    pub y: f32,
    pub size: f32,
    pub letter: char,
    pub is_bold: bool,
    pub follows_space: bool,
    /// Its direction, which is 0 for level text.
    pub turn: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub y: f32,
    pub left: f32,
    pub right: f32,
}

pub(super) struct Interpreter<'a> {
    fonts: Fonts<'a>,
    open: Room,
    followed: Room,
    /// Forms that need not be drawn again, such as a logo or a map's symbols.
    wordless_forms: HashSet<ObjectIdentifier>,
    page: Drawing,
    space_is_due: bool,
    character_count: usize,
    /// The characters whose font does not say which letters they stand for.
    unmapped_count: usize,
    has_words: bool,
    has_broken_font: bool,
}

#[derive(Clone, Default)]
struct State<'a> {
    to_page: Affine,
    font: Option<Rc<Font<'a>>>,
    font_size: f64,
    letter_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    rise: f64,
    line_start: Affine,
    pen: Affine,
}

/// The path that is being built, of which only the flat parts are kept.
#[derive(Default)]
struct Path {
    rules: Vec<Rule>,
    part: Option<Rect>,
}

impl Default for Interpreter<'_> {
    fn default() -> Self {
        Self {
            fonts: Fonts::default(),
            open: Room::of(MAX_OPEN_BYTES),
            followed: Room::of(MAX_FOLLOWED_BYTES),
            wordless_forms: HashSet::new(),
            page: Drawing::default(),
            space_is_due: false,
            character_count: 0,
            unmapped_count: 0,
            has_words: false,
            has_broken_font: false,
        }
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn draw(&mut self, page: &Page<'a>) -> Result<Drawing, Cause> {
        let streams: Vec<Stream> = match page.raw().get::<Array>("Contents") {
            Some(streams) => streams.filter_iter().take(MAX_FOLLOWED_BYTES / BYTES_PER_STREAM + 1).collect(),
            None => page.raw().get("Contents").into_iter().collect(),
        };
        let to_page = Affine::new(page.initial_transform(false).as_coeffs());
        self.follow(&streams, page.resources(), State { to_page, stretch: 1.0, ..State::default() }, 0)?;
        Ok(std::mem::take(&mut self.page))
    }

    /// Refuses a file whose text, on the pages drawn so far, is pictures or mostly unknown glyphs.
    pub(super) fn check_legible(&self) -> Result<(), Cause> {
        match self.has_words && self.unmapped_count * 10 <= self.character_count {
            true => Ok(()),
            false if self.has_broken_font => Err(Cause::damaged("its fonts cannot be read")),
            false => Err(Cause::Scanned),
        }
    }

    fn follow(
        &mut self,
        streams: &[Stream<'a>],
        resources: &Resources<'a>,
        state: State<'a>,
        depth: usize,
    ) -> Result<(), Cause> {
        let (mut content, mut taken) = (Vec::new(), 0);
        for stream in streams {
            let size = self.open.take_for(stream)?;
            self.followed.take(size + BYTES_PER_STREAM)?;
            taken += size;
            let unpacked = stream.decoded_data().map_err(|_| Cause::damaged("a page cannot be unpacked"))?;
            if content.is_empty() {
                content = unpacked.into_owned();
            } else {
                content.push(b'\n');
                content.extend_from_slice(&unpacked);
            }
        }
        self.follow_instructions(&content, resources, state, depth)?;
        self.open.give_back(taken);
        Ok(())
    }

    fn follow_instructions(
        &mut self,
        content: &[u8],
        resources: &Resources<'a>,
        mut state: State<'a>,
        depth: usize,
    ) -> Result<(), Cause> {
        let (mut instructions, mut saved, mut path) = (UntypedIter::new(content), Vec::new(), Path::default());
        let mut numbers = Vec::new();
        while let Some(instruction) = instructions.next() {
            let (mut name, mut last) = (None, None);
            numbers.clear();
            for operand in instruction.operands() {
                match operand {
                    Object::Number(number) => numbers.push(number.as_f64()),
                    Object::Name(operand) => name = Some(operand),
                    _ => last = Some(operand),
                }
            }
            let operator: &[u8] = instruction.operator;
            match (operator, numbers.as_slice()) {
                (b"m", &[x, y]) => path.start_at(state.to_page * Point::new(x, y)),
                (b"l" | b"c" | b"v" | b"y", &[.., x, y]) => path.reach(state.to_page * Point::new(x, y)),
                (b"re", &[x, y, width, height]) => {
                    path.start_at(state.to_page * Point::new(x, y));
                    path.reach(state.to_page * Point::new(x + width, y + height));
                }
                (b"S" | b"s" | b"f" | b"F" | b"f*" | b"B" | b"B*" | b"b" | b"b*", _) => {
                    path.end_part();
                    let room = MAX_RULES - self.page.rules.len();
                    self.page.rules.extend(path.rules.drain(..).take(room));
                }
                (b"n", _) => path = Path::default(),
                (b"q", _) if saved.len() < MAX_SAVED_STATES => saved.push(state.clone()),
                (b"Q", _) => state = saved.pop().unwrap_or(state),
                (b"cm", &[a, b, c, d, e, f]) => state.to_page *= Affine::new([a, b, c, d, e, f]),
                (b"Do", _) => {
                    if let Some(form) = name.and_then(|name| resources.get_x_object(name)) {
                        self.draw_form(form, resources, &state, depth)?;
                    }
                }
                (b"Tf", &[size]) => {
                    let keys = name.and_then(|name| resources.get_font(name));
                    (state.font, state.font_size) = (keys.map_or(Ok(None), |keys| self.fonts.get(&keys))?, size);
                }
                _ => state.set_text(operator, &numbers),
            }
            match last.filter(|_| matches!(operator, b"Tj" | b"TJ" | b"'" | b"\"")) {
                Some(Object::String(string)) => self.show(string.as_bytes(), &mut state)?,
                Some(Object::Array(pieces)) => {
                    for piece in pieces.iter::<Object>() {
                        match piece {
                            Object::String(string) => self.show(string.as_bytes(), &mut state)?,
                            Object::Number(back) => state.advance(-back.as_f64() / 1000.0 * state.font_size),
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn draw_form(
        &mut self,
        form: Stream<'a>,
        outer: &Resources<'a>,
        state: &State<'a>,
        depth: usize,
    ) -> Result<(), Cause> {
        let (keys, id) = (form.dict().clone(), form.obj_id());
        if keys.get::<Name>("Subtype").as_deref() != Some(&b"Form"[..]) || self.wordless_forms.contains(&id) {
            return Ok(());
        }
        if depth > MAX_NESTING {
            return Err(Cause::damaged("its drawings repeat without end"));
        }
        let own = keys.get::<Dict>("Resources").map(Resources::new);
        let to_page = state.to_page * keys.get::<[f64; 6]>("Matrix").map_or(Affine::IDENTITY, Affine::new);
        let before = self.character_count;
        self.follow(&[form], own.as_ref().unwrap_or(outer), State { to_page, ..state.clone() }, depth + 1)?;
        if self.character_count == before {
            self.wordless_forms.insert(id);
        }
        Ok(())
    }

    fn show(&mut self, string: &[u8], state: &mut State<'a>) -> Result<(), Cause> {
        let Some(font) = state.font.clone() else {
            self.has_broken_font = true;
            self.character_count += string.len();
            self.unmapped_count += string.len();
            return Ok(());
        };
        let [a, b, c, d, x, y] = (state.to_page * state.pen * Affine::translate((0.0, state.rise))).as_coeffs();
        let forward = (state.font_size * state.stretch).signum();
        let turn = ((b * forward).atan2(a * forward).to_degrees() / DEGREES_PER_TURN).round();
        let (sin, cos) = (turn * DEGREES_PER_TURN).to_radians().sin_cos();
        let (start, step) = (x * cos + y * sin, (a * cos + b * sin) * state.stretch);
        let size = (state.font_size * (d * cos - c * sin) * font.scale).abs();
        // Spaced-out letters are still one word, but a pair of letters may be set apart to leave a space out.
        let is_spaced_out = string.len() > 4 && state.letter_spacing.abs() < state.font_size.abs() * 0.5;
        let (mut offset, mut advance) = (0, 0.0);
        while offset < string.len() {
            let (code, character) = font.character_at(string, offset);
            offset += usize::from(code.len).max(1);
            let (left, width) = (start + advance * step, character.width * state.font_size);
            let word_spacing = if code.len == 1 && code.value == 32 { state.word_spacing } else { 0.0 };
            advance += width + state.letter_spacing + word_spacing;
            if *character.letters == [' '] {
                self.space_is_due = true;
                continue;
            }
            self.character_count += character.letters.len().max(1);
            self.unmapped_count += usize::from(character.letters.is_empty());
            if self.character_count > MAX_TEXT_BYTES || self.page.glyphs.len() > MAX_GLYPHS_PER_PAGE {
                return Err(Cause::TOO_MUCH_TEXT);
            }
            let width = width + if is_spaced_out { state.letter_spacing } else { 0.0 };
            let share = width * step / character.letters.len() as f64;
            for (letter, index) in character.letters.iter().zip(0_u8..) {
                let glyph = Glyph {
                    left: (left + share * f64::from(index)) as f32,
                    right: (left + share * f64::from(index + 1)) as f32,
                    y: (y * cos - x * sin) as f32,
                    size: size as f32,
                    letter: *letter,
                    is_bold: font.is_bold,
                    follows_space: std::mem::take(&mut self.space_is_due),
                    turn: turn.rem_euclid(360.0 / DEGREES_PER_TURN) as u8,
                };
                if glyph.size > 0.0 && (glyph.left + glyph.right + glyph.y + glyph.size).is_finite() {
                    self.has_words |= letter.is_alphabetic();
                    self.page.glyphs.push(glyph);
                }
            }
        }
        state.advance(advance);
        Ok(())
    }
}

impl State<'_> {
    fn set_text(&mut self, operator: &[u8], numbers: &[f64]) {
        match (operator, numbers) {
            (b"BT", _) => self.start_line(Affine::IDENTITY),
            (b"Tm", &[a, b, c, d, e, f]) => self.start_line(Affine::new([a, b, c, d, e, f])),
            (b"Td", &[x, y]) => self.move_line(x, y),
            (b"TD", &[x, y]) => {
                self.leading = -y;
                self.move_line(x, y);
            }
            (b"T*" | b"'", _) => self.move_line(0.0, -self.leading),
            (b"\"", &[words, letters]) => {
                (self.word_spacing, self.letter_spacing) = (words, letters);
                self.move_line(0.0, -self.leading);
            }
            (b"Tc", &[spacing]) => self.letter_spacing = spacing,
            (b"Tw", &[spacing]) => self.word_spacing = spacing,
            (b"Tz", &[percent]) => self.stretch = percent / 100.0,
            (b"TL", &[leading]) => self.leading = leading,
            (b"Ts", &[rise]) => self.rise = rise,
            _ => {}
        }
    }

    fn start_line(&mut self, at: Affine) {
        (self.line_start, self.pen) = (at, at);
    }

    fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line_start * Affine::translate((x, y)));
    }

    fn advance(&mut self, distance: f64) {
        self.pen *= Affine::translate((distance * self.stretch, 0.0));
    }
}

impl Path {
    fn start_at(&mut self, point: Point) {
        self.end_part();
        self.part = Some(Rect::from_points(point, point));
    }

    fn reach(&mut self, point: Point) {
        self.part = self.part.map(|part| part.union_pt(point));
    }

    fn end_part(&mut self) {
        let is_rule = |part: &Rect| part.height() <= MAX_RULE_THICKNESS && part.width() > part.height();
        if let Some(part) = self.part.take().filter(|part| is_rule(part) && self.rules.len() < MAX_RULES) {
            self.rules.push(Rule { y: part.center().y as f32, left: part.x0 as f32, right: part.x1 as f32 });
        }
    }
}
