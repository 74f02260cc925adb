//! How much memory a process takes. Only Linux tells.

use std::fs;

use anyhow::{Context, Result};

/// The most that it has held.
pub(crate) fn peak_kib(pid: u32) -> Result<u64> {
    status_line(pid, "VmHWM")
}

/// What it holds now, less the files that it has mapped.
pub(crate) fn own_kib(pid: u32) -> Result<u64> {
    status_line(pid, "RssAnon")
}

fn status_line(pid: u32, field: &str) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find(|line| line.starts_with(field)).context("the process has ended")?;
    Ok(line.split_whitespace().nth(1).unwrap_or_default().parse()?)
}
