//! English and markup, read and written. Nothing here knows of a company, a fact or the vocabulary.

pub(crate) mod calendar;
pub(crate) mod characters;
pub(crate) mod csv;
pub(crate) mod dates;
pub(crate) mod label;
pub(crate) mod language;
pub(crate) mod layout;
pub(crate) mod mail;
pub(crate) mod passage;
#[cfg(feature = "web")]
pub(crate) mod snippet;
pub(crate) mod transcript;
pub(crate) mod wording;
