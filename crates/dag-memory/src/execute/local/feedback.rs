//! What a failing check printed, as the next round is shown it.

use crate::execute::Pipe;
use crate::redaction::{Secrets, StreamRedactor};
use crate::text::colours::without_colours;
use crate::text::excerpt;

const SHOWN_BYTES: usize = 16 << 10;

/// Each pipe is redacted by itself, and before anything is cut: half a secret fits no pattern.
pub(super) struct Feedback {
    pipes: [StreamRedactor; 2],
    printed: Vec<u8>,
}

impl Feedback {
    pub(super) fn new(secrets: &Secrets) -> Self {
        Self { pipes: [StreamRedactor::new(secrets), StreamRedactor::new(secrets)], printed: Vec::new() }
    }

    pub(super) fn push(&mut self, pipe: Pipe, bytes: &[u8]) {
        self.printed.extend(self.pipes[pipe as usize].push(bytes));
        if self.printed.len() > 4 * SHOWN_BYTES {
            self.printed.drain(SHOWN_BYTES..self.printed.len() - SHOWN_BYTES);
        }
    }

    /// The lines of both pipes, less the middle if that is long.
    pub(super) fn finish(mut self) -> String {
        for rest in self.pipes.iter_mut().map(StreamRedactor::finish).filter(|rest| !rest.is_empty()) {
            self.printed.extend(rest.into_iter().chain([b'\n']));
        }
        excerpt::both_ends(without_colours(&String::from_utf8_lossy(&self.printed)).trim(), SHOWN_BYTES).into_owned()
    }
}
