//! Text to the numbers of its word pieces.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

use rten_text::models::{Model as _, WordPiece, WordPieceOptions};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};

pub(crate) struct Tokenizer {
    pub(crate) first: u32,
    pub(crate) separator: u32,
    unknown: u32,
    normalizer: normalizers::Bert,
    pieces: WordPiece,
    /// An English model can spell out Russian or Chinese, but finds all such texts alike.
    reads_only_latin: bool,
}

impl Tokenizer {
    /// Reads a `vocab.txt`, for a model that has `size` tokens.
    pub(crate) fn load(path: &Path, size: usize) -> io::Result<Self> {
        let vocabulary: HashMap<_, _> = fs::read_to_string(path)?.lines().map(String::from).zip(0..).collect();
        let [Some(&first), Some(&separator), Some(&unknown)] =
            ["[CLS]", "[SEP]", "[UNK]"].map(|token| vocabulary.get(token))
        else {
            return Err(io::Error::other("vocab.txt is not a BERT vocabulary"));
        };
        if vocabulary.values().any(|&token| token as usize >= size) {
            return Err(io::Error::other("vocab.txt and config.json do not belong together"));
        }
        let is_uncased = !vocabulary.contains_key("The");
        Ok(Self {
            first,
            separator,
            unknown,
            normalizer: normalizers::Bert::new(BertOptions { lowercase: is_uncased, strip_accents: is_uncased }),
            reads_only_latin: 5 * vocabulary.keys().filter(|piece| !piece.is_ascii()).count() < vocabulary.len(),
            pieces: WordPiece::from_vocab(vocabulary, WordPieceOptions::default()),
        })
    }

    pub(crate) fn can_read(&self, text: &str) -> bool {
        let letters = text.chars().filter(|character| character.is_alphanumeric());
        let balance = |letter: char| if self.knows(letter) { 1 } else { -(letter.len_utf8() as i64) };
        letters.map(balance).sum::<i64>() > 0
    }

    /// What the model does not know is left out: it would make unrelated texts seem alike.
    pub(crate) fn tokens(&self, text: &str) -> io::Result<Vec<u32>> {
        let mut known = String::with_capacity(text.len());
        for character in text.chars() {
            match character {
                _ if !self.knows(character) => known.push(' '),
                // BERT takes each Chinese character for a word.
                '\u{3400}'..='\u{9fff}' => known.extend([' ', character, ' ']),
                _ => known.push(character),
            }
        }
        let (text, _) = self.normalizer.normalize(&known).map_err(io::Error::other)?;
        let mut tokens = Vec::new();
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text).map_err(io::Error::other)? {
            self.pieces.encode_with_offsets(word, &mut |_, token| tokens.push(token)).map_err(io::Error::other)?;
        }
        tokens.retain(|&token| token != self.unknown);
        Ok(tokens)
    }

    fn knows(&self, character: char) -> bool {
        !self.reads_only_latin
            || !character.is_alphabetic()
            || matches!(character, ..'\u{250}' | '\u{1e00}'..'\u{1f00}')
    }
}
