//! Checks the figures of a draft against the record.
//!
//! `draft` reads each figure into an `Assertion`. Its words are then bound to a stored `label`, whose `series`
//! gives the values for the times in question, and `verdict` compares the two. A word that nothing explains stops
//! the binding, so that "hardware revenue" is never supported by the revenue of the whole.

pub(crate) mod assertion;
pub(crate) mod cited;
pub(crate) mod draft;
pub(crate) mod echo;
pub(crate) mod label;
pub(crate) mod recorded;
pub(crate) mod series;
pub(crate) mod stated;
pub(crate) mod verdict;
