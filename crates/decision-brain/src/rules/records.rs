//! Tables of records: reading them into typed columns, querying those, and binding a question to such a query.

pub(crate) mod bind;
mod evaluate;
pub(crate) mod finding;
mod grouping;
pub(crate) mod query;
pub(crate) mod read;
mod select;
#[cfg(test)]
mod tests;
mod union;

pub(crate) use evaluate::{Line, Listed, Outcome, Tallied, evaluate, list};
pub(crate) use union::{Union, union};
