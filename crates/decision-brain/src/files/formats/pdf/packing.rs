//! Measures what a PDF's stream unpacks to, before the extractor unpacks it without a limit.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::DeflateDecoder;
use pdf_extract::{Dictionary, Object, Stream};
use weezl::BitOrder;
use weezl::decode::Decoder;

/// Nothing, if it is over the limit. What each of its filters gives is counted, so that a long chain ends early.
///
/// What breaks off is measured as far as it goes, since the extractor keeps that much.
pub(super) fn unpacked_size(stream: &Stream, limit: u64) -> Option<u64> {
    let (mut content, mut in_all) = (Cow::from(&stream.content), 0);
    for filter in stream.filters().unwrap_or_default() {
        content = Cow::Owned(match filter {
            b"FlateDecode" => from_flate(&content, limit + 1),
            b"LZWDecode" => from_lzw(&content, limit + 1, &stream.dict),
            b"ASCII85Decode" => from_ascii85(content.into_owned()),
            _ => break,
        });
        in_all += content.len() as u64;
        if in_all > limit {
            return None;
        }
    }
    Some(content.len() as u64).filter(|size| *size <= limit)
}

/// The extractor forgives a wrong header, so those two bytes are passed over.
fn from_flate(packed: &[u8], most: u64) -> Vec<u8> {
    let mut unpacked = Vec::new();
    let _ = DeflateDecoder::new(packed.get(2..).unwrap_or_default()).take(most).read_to_end(&mut unpacked);
    unpacked
}

fn from_lzw(packed: &[u8], most: u64, keys: &Dictionary) -> Vec<u8> {
    let early_change = keys.get(b"DecodeParms").and_then(Object::as_dict).and_then(|it| it.get(b"EarlyChange"));
    let mut decoder = match early_change {
        Ok(Object::Integer(0)) => Decoder::new(BitOrder::Msb, 8),
        _ => Decoder::with_tiff_size_switch(BitOrder::Msb, 8),
    };
    let mut unpacked = vec![0; most as usize];
    let mut room = unpacked.as_mut_slice();
    let _ = decoder.into_stream(&mut room).decode_all(packed).status;
    let unused = room.len();
    unpacked.truncate(unpacked.len() - unused);
    unpacked
}

/// This grows fourfold at most, so the extractor's own decoder is safe.
fn from_ascii85(packed: Vec<u8>) -> Vec<u8> {
    let keys = Dictionary::from_iter([("Filter", Object::from("ASCII85Decode"))]);
    Stream::new(keys, packed).decompressed_content().unwrap_or_default()
}
