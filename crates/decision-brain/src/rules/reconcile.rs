//! How facts affect each other: which outdate, which conflict and which add up. The order of arrival plays no part.
//!
//! Facts that could outdate or contradict each other share a *group*: one subject, predicate, period and unit, with
//! forecasts apart from results. The groups of one subject and predicate make a *series*. Facts that add up share a
//! *signal*. An ingest looks only at those it touched.

pub(crate) mod conflict;
pub(crate) mod group;
pub(crate) mod series;
