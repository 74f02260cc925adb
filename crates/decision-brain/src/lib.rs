//! A company's memory as typed, quoted facts, with cited answers and signed decisions.

mod document;
mod extract;
mod fact;
mod gate;
mod language;
mod layout;
mod vocabulary;

pub use document::SourceType;
pub use fact::{
    Fact, FactStatus, InvalidPeriod, InvalidPredicate, Modality, Period, Predicate, ProposedFact, Quantity, Span,
    SubjectType, Value,
};
pub use vocabulary::{Definition, ValueType, Vocabulary, VocabularyError};
#[cfg(feature = "files")]
pub mod files;
