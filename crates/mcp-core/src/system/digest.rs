//! Hashes that are the same in every process and version.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`, in lower-case hexadecimal.
pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The SHA-256 of a value's JSON, whatever the order of its keys.
pub fn fingerprint(value: &impl Serialize) -> String {
    let mut json = serde_json::json!(value);
    json.sort_all_objects();
    sha256_hex(json.to_string())
}

/// 256 random bits, in hexadecimal.
pub(crate) fn random_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

/// A 64-bit stand-in for a name of any length.
pub(crate) fn short_hash(name: &str) -> i64 {
    let digest = Sha256::digest(name);
    i64::from_be_bytes(std::array::from_fn(|index| digest[index]))
}
