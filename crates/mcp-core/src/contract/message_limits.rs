//! The limits on the length, depth and number of values of a JSON message, checked without parsing it.

use crate::{Error, Result, codes};

/// The largest message that either transport takes.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

pub(crate) const MAX_LEVELS: usize = 64;
/// Once parsed, a value of two bytes takes up a hundred or more.
pub(crate) const MAX_VALUES: usize = 200_000;
const MAX_OUTLINE_BYTES: usize = 4096;

#[derive(Default)]
pub(crate) struct Shape {
    pub(crate) length: usize,
    values: usize,
    level: usize,
    deepest: usize,
    in_string: bool,
    escaped: bool,
    /// The text with every inner object and array emptied, such as `{"params":{},"id":7}`. It lets a refusal carry the
    /// request's id, which some clients put last.
    pub(crate) outline: Vec<u8>,
}

/// Fails with `too_large` if `json` is past the limits of a message.
pub(crate) fn check_size(json: &[u8]) -> Result<()> {
    let mut shape = Shape::default();
    shape.measure(json);
    shape.check()
}

impl Shape {
    pub(crate) fn measure(&mut self, piece: &[u8]) {
        self.length += piece.len();
        for &byte in piece {
            let level_before = self.level;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => self.escaped = byte == b'\\',
                b',' => self.values += 1,
                b'[' | b'{' => {
                    self.values += 1;
                    self.level += 1;
                    self.deepest = self.deepest.max(self.level);
                }
                b']' | b'}' => self.level = self.level.saturating_sub(1),
                _ => {}
            }
            if (level_before <= 1 || self.level <= 1) && self.outline.len() < MAX_OUTLINE_BYTES {
                self.outline.push(byte);
            }
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (problem, recovery) = if self.length > MAX_MESSAGE_BYTES {
            (format!("is over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20), "Send it in several calls.")
        } else if self.deepest > MAX_LEVELS {
            (format!("is nested past the limit of {MAX_LEVELS} levels"), "Flatten it.")
        } else if self.values > MAX_VALUES {
            (format!("is over the limit of {MAX_VALUES} values"), "Send it in several calls.")
        } else {
            return Ok(());
        };
        Err(Error::new(codes::TOO_LARGE, format!("The JSON {problem}."), recovery))
    }
}
