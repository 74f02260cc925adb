//! Tests that span the three servers, on their real binaries.

mod commands;
mod manifests;
mod manual;
#[cfg(unix)]
mod together;
mod tours;

use std::{collections::HashMap, path::PathBuf, sync::Mutex};

/// The path of a server's debug binary, which is built first if it is stale.
fn binary(server: &'static str) -> PathBuf {
    static BUILT: Mutex<Option<HashMap<&str, PathBuf>>> = Mutex::new(None);
    let mut built = BUILT.lock().unwrap();
    let build = || xtask::workspace::debug_binary(server).unwrap();
    built.get_or_insert_default().entry(server).or_insert_with(build).clone()
}
