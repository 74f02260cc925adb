//! Periods, days and time stamps.

mod day;
mod moment;
mod period;

#[cfg(feature = "files")]
pub(crate) use day::{NumericDay, plain_day};
pub(crate) use moment::Moment;
pub(crate) use period::Length;
pub use period::{InvalidPeriod, Period};
