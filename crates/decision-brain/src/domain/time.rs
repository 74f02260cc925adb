//! Periods, days and time stamps.

mod day;
mod moment;
mod period;
mod timeframe;

#[cfg(feature = "files")]
pub(crate) use day::{NumericDay, plain_day};
pub(crate) use moment::Moment;
pub(crate) use period::Length;
pub use period::{InvalidPeriod, Period};
pub(crate) use timeframe::Timeframe;
