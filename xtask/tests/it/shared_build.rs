//! Installing the three binaries one after another builds what they share only once.

use std::{collections::BTreeMap, process::Command};

use mcp_core::testing::run;
use xtask::workspace::{SERVERS, root};

#[test]
fn the_binaries_ask_for_the_same_features_of_every_crate_that_they_share() {
    let mut first_seen = BTreeMap::new();
    for server in SERVERS {
        let tree =
            ["tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", "--format={p}|{f}|", "-p", server];
        for line in run(Command::new(env!("CARGO")).args(tree).current_dir(root())).success().stdout.lines() {
            let [name, features, ..] = line.split('|').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let others = first_seen.entry(name.to_owned()).or_insert_with(|| features.to_owned());
            assert_eq!(others, features, "{server} builds its own {name}; name the feature in mcp-core's Cargo.toml");
        }
    }
    assert!(first_seen.keys().any(|name| name.starts_with("rmcp ")));
}
