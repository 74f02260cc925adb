//! A PDF's fonts: which letters their codes stand for, and how wide those are.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use hayro_font::hayro_cmap::BfString;
use hayro_font::hayro_syntax::object::{Dict, Name, Object, ObjectIdentifier};
use hayro_font::{CMapResolverFn, CharCode, FontCache, FontGlyph, FontQuery, FontResolverFn, GlyphId, UNITS_PER_EM};
use regex::regex;
use unicode_normalization::UnicodeNormalization;

use super::packing::Room;
use crate::files::Cause;

/// The most that the fonts of one file may unpack to. They all stay in memory.
const MAX_FONT_BYTES: usize = 96 << 20;
/// What a font takes in memory besides its streams.
const BYTES_PER_FONT: usize = 8 << 10;

pub(super) struct Fonts<'a> {
    programs: FontCache<'a>,
    /// By the text of their dictionaries.
    loaded: HashMap<&'a [u8], Option<Rc<Font<'a>>>>,
    measured: HashSet<ObjectIdentifier>,
    room: Room,
}

pub(super) struct Font<'a> {
    program: hayro_font::Font<'a>,
    pub is_bold: bool,
    /// How large its letters are at size 1. Only a font that the PDF draws itself has a measure of its own.
    pub scale: f64,
    characters: RefCell<HashMap<u32, Character>>,
}

#[derive(Clone)]
pub(super) struct Character {
    /// Empty, if the font does not say which letters it stands for.
    pub letters: Rc<[char]>,
    /// In font sizes.
    pub width: f64,
}

impl Default for Fonts<'_> {
    fn default() -> Self {
        let (programs, loaded, measured) = Default::default();
        Self { programs, loaded, measured, room: Room::of(MAX_FONT_BYTES) }
    }
}

impl<'a> Fonts<'a> {
    /// Nothing, if the font is broken.
    pub(super) fn get(&mut self, keys: &Dict<'a>) -> Result<Option<Rc<Font<'a>>>, Cause> {
        if let Some(font) = self.loaded.get(keys.data()) {
            return Ok(font.clone());
        }
        self.room.take(BYTES_PER_FONT)?;
        self.measure(Object::Dict(keys.clone()), 0)?;
        let substitute: FontResolverFn = Arc::new(|query| match query {
            FontQuery::Standard(font) => Some(font.get_font_data()),
            FontQuery::Fallback(wanted) => Some(wanted.pick_standard_font().get_font_data()),
        });
        let no_tables: CMapResolverFn = Arc::new(|_| None);
        let font = self.programs.font(keys, &substitute, &no_tables).map(|program| Rc::new(Font::new(program, keys)));
        self.loaded.insert(keys.data(), font.clone());
        Ok(font)
    }

    fn measure(&mut self, part: Object<'a>, depth: usize) -> Result<(), Cause> {
        const MAX_DEPTH: usize = 5;
        const PARTS: [&str; 9] = [
            "DescendantFonts",
            "FontDescriptor",
            "FontFile",
            "FontFile2",
            "FontFile3",
            "ToUnicode",
            "Encoding",
            "UseCMap",
            "CIDToGIDMap",
        ];
        let keys = match part {
            _ if depth > MAX_DEPTH => return Ok(()),
            Object::Stream(stream) if self.measured.insert(stream.obj_id()) => {
                self.room.take_for(&stream)?;
                Some(stream.dict().clone())
            }
            Object::Array(descendants) => descendants.iter::<Dict>().next(),
            Object::Dict(keys) => Some(keys),
            _ => None,
        };
        let mut parts = PARTS.iter().filter_map(|key| keys.as_ref()?.get::<Object>(key));
        parts.try_for_each(|part| self.measure(part, depth + 1))
    }
}

impl<'a> Font<'a> {
    fn new(program: hayro_font::Font<'a>, keys: &Dict<'a>) -> Self {
        let is_named_bold = |name: Name| regex!(r"(?i)bold|black|heavy|bx[0-9]").is_match(name.as_str());
        // A printer's driver names its fonts F1, F2 and so on.
        let weight = || match program.glyph(GlyphId::NOTDEF, CharCode::default()) {
            FontGlyph::Outline(glyph) => glyph.font_data()?.weight,
            FontGlyph::Type3(_) => keys.get::<Dict>("FontDescriptor")?.get("FontWeight"),
        };
        let is_bold = keys.get("BaseFont").is_some_and(is_named_bold) || weight().is_some_and(|weight| weight >= 600);
        let mut scale = 1.0;
        if keys.contains_key("CharProcs") {
            let width = |value| program.code_advance(CharCode { value, len: 1 }).x.abs() / f64::from(UNITS_PER_EM);
            let widest = (0..256).map(width).fold(0.0, f64::max);
            scale = if widest == 0.0 || (0.2..3.0).contains(&widest) { 1.0 } else { widest };
        }
        Self { program, is_bold, scale, characters: RefCell::default() }
    }

    /// The character that starts at `offset`, and its code.
    pub(super) fn character_at(&self, string: &[u8], offset: usize) -> (CharCode, Character) {
        let code = self.program.read_code(string, offset);
        let look_up = || {
            let letters = match self.program.glyph(self.program.map_code(code), code) {
                FontGlyph::Outline(glyph) => glyph.as_unicode(),
                FontGlyph::Type3(glyph) => glyph.as_unicode(),
            };
            let letters = match letters {
                Some(BfString::Char(letter)) => spelled_out(letter),
                Some(BfString::String(letters)) => letters.chars().take(16).flat_map(spelled_out).collect(),
                None => Vec::new(),
            };
            let width = self.program.code_advance(code).hypot() / f64::from(UNITS_PER_EM);
            Character { letters: letters.into(), width }
        };
        (code, self.characters.borrow_mut().entry(code.value).or_insert_with(look_up).clone())
    }
}

fn spelled_out(letter: char) -> Vec<char> {
    match letter {
        'ﬀ'..='ﬆ' => std::iter::once(letter).nfkc().collect(),
        // Word's bullets, in its symbol fonts.
        '\u{f0b7}' | '\u{f0a7}' | '\u{f0d8}' | '\u{f076}' => vec!['•'],
        '\u{f02d}' => vec!['−'],
        // A soft hyphen that is drawn can be seen.
        '\u{ad}' | '\u{2010}' | '\u{2011}' => vec!['-'],
        '\u{200b}' | '\u{feff}' => vec![' '],
        _ if letter.is_whitespace() => vec![' '],
        '\u{fffd}' | '\u{e000}'..='\u{f8ff}' | '\u{f0000}'.. => Vec::new(),
        _ if letter.is_control() => Vec::new(),
        _ => vec![letter],
    }
}
