//! Keys that are hashes of content, so that equal things get the same key without a look-up.

use sha2::{Digest, Sha256};

/// A stable, positive number for a list of texts. None of their words can be read from it.
pub(crate) fn key_of(parts: &[&str]) -> i64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().take(8).fold(0, |key, &byte| key << 8 | i64::from(byte)) & i64::MAX
}
