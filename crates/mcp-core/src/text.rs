//! Small pure functions on text, for messages and pages. They know nothing else of this crate.

#[doc(hidden)]
pub mod exact;
#[doc(hidden)]
pub mod spelling;
#[doc(hidden)]
pub mod terminal;
#[doc(hidden)]
pub mod wording;
