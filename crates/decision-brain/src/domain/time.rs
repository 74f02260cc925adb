//! Periods, days and time stamps.

mod day;
mod moment;
mod period;
mod timeframe;

pub use day::DateOrder;
pub(crate) use day::NumericDay;
#[cfg(feature = "files")]
pub(crate) use day::plain_day;
pub(crate) use moment::Moment;
pub(crate) use period::Length;
pub use period::{InvalidPeriod, Period};
pub(crate) use timeframe::Timeframe;
