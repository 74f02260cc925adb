//! The calls that tell how runs stand.

mod doctor;
#[cfg(feature = "cli")]
mod follow;
pub(super) mod get;
pub(super) mod inspect;
pub(super) mod list;
pub(super) mod read_text;
