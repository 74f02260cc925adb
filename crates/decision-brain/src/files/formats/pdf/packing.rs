//! Measures what a PDF's stream unpacks to, before the parser unpacks it without a limit.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::DeflateDecoder;
use hayro_font::hayro_syntax::Filter;
use hayro_font::hayro_syntax::object::{Dict, Stream};
use regex::bytes::regex;
use weezl::BitOrder;
use weezl::decode::Decoder;

use crate::files::Cause;

/// How much more may be unpacked.
pub(super) struct Room {
    left: usize,
    limit: usize,
}

impl Room {
    pub(super) fn of(limit: usize) -> Self {
        Self { left: limit, limit }
    }

    pub(super) fn take(&mut self, bytes: usize) -> Result<(), Cause> {
        let too_large = Cause::TooLarge { what: "its unpacked size", limit: self.limit as u64 };
        self.left = self.left.checked_sub(bytes).ok_or(too_large)?;
        Ok(())
    }

    pub(super) fn give_back(&mut self, bytes: usize) {
        self.left += bytes;
    }

    /// Takes what each of the stream's filters gives, so that a long chain ends early, and says how much that was.
    ///
    /// What breaks off is measured as far as it goes, since the parser keeps that much.
    pub(super) fn take_for(&mut self, stream: &Stream) -> Result<usize, Cause> {
        let (mut content, before) = (stream.raw_data(), self.left);
        self.take(content.len())?;
        for filter in stream.filters() {
            let most = self.left + 1;
            content = Cow::Owned(match filter {
                Filter::FlateDecode => from_flate(&content, most),
                Filter::LzwDecode => from_lzw(&content, most, stream.dict()),
                Filter::Ascii85Decode => from_ascii85(&content),
                Filter::AsciiHexDecode => from_hex(&content),
                Filter::RunLengthDecode => from_runs(&content, most),
                _ => continue,
            });
            self.take(content.len())?;
        }
        Ok(before - self.left)
    }
}

/// Measures the streams that list the file's objects or hold them, which are unpacked before anything else can look.
pub(super) fn check_indexes(file: &[u8]) -> Result<(), Cause> {
    let (mut room, mut read_up_to) = (Room::of(64 << 20), 0);
    for key in regex!(r"(?-u)/(?:XRef\b|ObjStm\b)").find_iter(file) {
        if key.start() < read_up_to {
            continue;
        }
        let Some(start) = regex!(r"stream\r?\n?").find_at(file, key.end()) else { break };
        read_up_to = start.end();
        let mut content = Cow::Borrowed(&file[start.end()..]);
        while has_zlib_header(&content) {
            content = Cow::Owned(from_flate(&content, room.left + 1));
            room.take(content.len())?;
        }
    }
    Ok(())
}

fn has_zlib_header(packed: &[u8]) -> bool {
    matches!(*packed, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31))
}

fn from_flate(packed: &[u8], most: usize) -> Vec<u8> {
    let (body, mut unpacked) = (if has_zlib_header(packed) { &packed[2..] } else { packed }, Vec::new());
    let _ = DeflateDecoder::new(body).take(most as u64).read_to_end(&mut unpacked);
    unpacked
}

fn from_lzw(packed: &[u8], most: usize, keys: &Dict) -> Vec<u8> {
    let mut decoder = match keys.get::<Dict>("DecodeParms").and_then(|keys| keys.get::<u8>("EarlyChange")) {
        Some(0) => Decoder::new(BitOrder::Msb, 8),
        _ => Decoder::with_tiff_size_switch(BitOrder::Msb, 8),
    };
    let mut unpacked = vec![0; most];
    let mut room = unpacked.as_mut_slice();
    let _ = decoder.into_stream(&mut room).decode_all(packed).status;
    let unused = room.len();
    unpacked.truncate(most - unused);
    unpacked
}

fn from_ascii85(packed: &[u8]) -> Vec<u8> {
    let mut digits = Vec::new();
    for letter in packed.iter().take_while(|letter| **letter != b'~') {
        match letter {
            b'z' => digits.extend([0; 5]),
            b'!'..=b'u' => digits.push(letter - b'!'),
            _ => {}
        }
    }
    let bytes = |group: &[u8]| {
        let number = (0..5).fold(0_u64, |number, at| number * 85 + u64::from(*group.get(at).unwrap_or(&84)));
        (number as u32).to_be_bytes().into_iter().take(group.len() - 1)
    };
    digits.chunks(5).flat_map(bytes).collect()
}

fn from_hex(packed: &[u8]) -> Vec<u8> {
    let digits: Vec<_> = packed.iter().filter_map(|letter| Some(char::from(*letter).to_digit(16)? as u8)).collect();
    digits.chunks(2).map(|pair| pair[0] << 4 | pair.get(1).unwrap_or(&0)).collect()
}

fn from_runs(mut packed: &[u8], most: usize) -> Vec<u8> {
    let mut unpacked = Vec::new();
    while unpacked.len() < most {
        packed = match packed {
            [length @ 0..=127, rest @ ..] => {
                let (run, rest) = rest.split_at(rest.len().min(usize::from(*length) + 1));
                unpacked.extend(run);
                rest
            }
            [length @ 129..=255, byte, rest @ ..] => {
                unpacked.extend(std::iter::repeat_n(*byte, 257 - usize::from(*length)));
                rest
            }
            _ => break,
        };
    }
    unpacked
}
