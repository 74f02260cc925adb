//! A company's memory as typed, quoted facts, with cited answers and signed decisions.

mod document;
mod fact;

pub use document::SourceType;
pub use fact::{
    Fact, FactStatus, InvalidPeriod, InvalidPredicate, Modality, Period, Predicate, ProposedFact, Quantity, Span,
    SubjectType, Value,
};
