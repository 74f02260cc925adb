//! Redacts what comes from one pipe, however its secrets fall across the pieces.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::patterns::{KEY_EDGE, LEAD_IN, compiled};
use super::{Secrets, without_colours};

/// How much is held back at most for the sake of one secret of unknown length. An 8,192-bit RSA key is under 7 KiB.
pub(super) const LONGEST_SECRET: usize = 16 * 1024;

/// A last word that may grow into a key: unlike a plain word or number, it mixes kinds of characters.
static BEGUN_KEY: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"[\w.-]*(?:[a-zA-Z][-_0-9]|[0-9][a-zA-Z]|[A-Z]\w*[A-Z]|eyJ|hvs\.|hooks\.)\S*\z"));

/// Holds back an unfinished line or private key.
pub(crate) struct StreamRedactor {
    secrets: Secrets,
    pub(super) held: Vec<u8>,
    /// How much of `held` has been shown already. It stays, since it may be what marks the rest as a secret.
    shown: usize,
}

impl StreamRedactor {
    pub(crate) fn new(secrets: &Secrets) -> Self {
        Self { secrets: secrets.clone(), held: Vec::new(), shown: 0 }
    }

    /// Takes the next piece, and returns the lines that are now safe to show.
    pub(crate) fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(piece);
        self.release(self.ready_length())
    }

    /// Returns more of the unfinished line: all up to where a secret may have begun.
    pub(crate) fn show_unfinished(&mut self) -> Vec<u8> {
        if self.shown == self.held.len() {
            return Vec::new();
        }
        let plain = without_colours(&self.held);
        let doubts = [
            self.secrets.find(&plain).first().map(|found| found.place.start),
            self.secrets.0.begun_in(&plain),
            LEAD_IN.find(&plain).map(|words| words.end()),
            BEGUN_KEY.find(&plain).map(|word| word.start()),
            plain.iter().position(|&byte| byte == 0x1b),
        ];
        let safe = doubts.into_iter().flatten().min().unwrap_or(plain.len());
        // Positions in the plain text hold for the line itself only as far as its first colour.
        let alike = plain.iter().zip(&self.held).take_while(|(a, b)| a == b).count();
        let end = if safe == plain.len() { self.held.len() } else { safe.min(alike) }.max(self.shown);
        self.held[std::mem::replace(&mut self.shown, end)..end].to_vec()
    }

    /// Returns the rest, at the end of the stream.
    pub(crate) fn finish(&mut self) -> Vec<u8> {
        self.release(self.held.len())
    }

    fn release(&mut self, length: usize) -> Vec<u8> {
        if length == 0 {
            return Vec::new();
        }
        let (safe, _) = self.secrets.redact_from(&self.held[..length], self.shown.min(length));
        self.held.drain(..length);
        self.shown = self.shown.saturating_sub(length);
        safe
    }

    fn ready_length(&self) -> usize {
        let longest = LONGEST_SECRET.max(self.secrets.0.longest);
        let ready = self.held.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')).map_or(0, |at| at + 1);
        if self.held.len() - ready > 2 * longest {
            let cut = self.held.len() - longest;
            let across = self.secrets.find(&self.held).into_iter().find(|found| found.place.contains(&cut));
            return across
                .map_or(cut, |found| if found.place.start == 0 { found.place.end } else { found.place.start });
        }
        if ready == 0 {
            return 0;
        }
        match KEY_EDGE.find_iter(&self.held[..ready]).last() {
            Some(edge) if edge.as_bytes().starts_with(b"-----BEGIN") && ready - edge.start() < LONGEST_SECRET => {
                self.held[..edge.start()].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
            }
            _ => ready,
        }
    }
}
