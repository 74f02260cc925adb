//! A progress bar on the terminal, for the length of one call.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use mcp_core::cli::output;
use mcp_core::{Caller, Error, Result};

use super::show::from_here;

/// Runs `call` for a caller whose progress is drawn on standard error, if that is a terminal.
pub(super) async fn shown<T>(caller: &Caller, call: impl AsyncFnOnce(&Caller) -> Result<T>) -> Result<T> {
    let style = ProgressStyle::with_template("{spinner} {pos}/{len} {elapsed} {wide_msg}").map_err(Error::internal)?;
    let bar = ProgressBar::new(0).with_style(style);
    let caller = caller.clone().reporting_to({
        let bar = bar.clone();
        move |progress| {
            // Nothing is drawn for a call that has nothing to do.
            if bar.length() == Some(0) {
                bar.enable_steady_tick(Duration::from_millis(200));
            }
            bar.set_length(progress.total.unwrap_or_default() as u64);
            bar.set_position(progress.done as u64);
            bar.set_message(output::printable(&from_here(&progress.message)));
        }
    });
    let outcome = call(&caller).await;
    bar.finish_and_clear();
    outcome
}
