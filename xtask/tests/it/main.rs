//! Tests that span the three servers, on their real binaries.

mod commands;
mod kept_stores;
mod layers;
#[cfg(target_os = "linux")]
mod lost_output;
mod manifests;
mod manual;
mod operations;
#[cfg(unix)]
mod persons_acts;
mod roles;
mod shared_build;
mod tls;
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

/// The three servers, with their debug binaries.
fn servers() -> [xtask::servers::Built; 3] {
    xtask::servers::ALL.map(|server| server.at(binary(server.name)))
}
