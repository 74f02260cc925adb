//! Every tool with every role, and with no token, does as the table in its reference page says.

use std::collections::{BTreeMap, BTreeSet};

use mcp_core::{OWNER, on_both_back_ends, testing::TestStore};
use serde_json::Value;
use xtask::{
    peer::{Calls, Http, Stdio},
    servers::Built,
    workspace::root,
};

on_both_back_ends!(a_token_may_do_what_its_role_is_documented_to);

/// For each role, the tools that the page says yes to.
fn documented(server: &Built) -> BTreeMap<String, BTreeSet<String>> {
    let page = std::fs::read_to_string(root().join(format!("docs/tools/{}.md", server.name))).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Tool |")).take_while(|line| line.starts_with('|'));
    let rows: Vec<Vec<_>> = table.map(|line| line.trim_matches('|').split('|').map(str::trim).collect()).collect();
    assert_eq!(rows[0][1..], Vec::from_iter(server.roles.iter().map(|role| role.name)));
    assert_eq!(rows.len() - 2, (server.tools)().len());
    let allowed_in = |column: usize| {
        let allowed = rows[2..].iter().filter(|row| row[column] == "yes");
        (rows[0][column].to_owned(), allowed.map(|row| row[0].split('`').nth(1).unwrap().to_owned()).collect())
    };
    (1..rows[0].len()).map(allowed_in).collect()
}

/// The board lets only its own seats and arbiters act as such.
fn name_for(role: &str) -> &str {
    match role {
        "seat" => "balthasar",
        "arbiter" | OWNER => "human",
        other => other,
    }
}

/// Calls each tool with its example, and gives those that do not answer with `refusal`.
async fn let_in(server: &Built, caller: &mut impl Calls, refusal: &str) -> BTreeSet<String> {
    let mut tools = BTreeSet::new();
    for mut tool in (server.tools)() {
        // A named caller writes under its own name, and nobody need wait.
        let is_wanted = |field: &str| !field.ends_with("_secs") && field != "author";
        tool.example.as_object_mut().unwrap().retain(|field, _| is_wanted(field));
        if tool.name == "wait_messages" {
            tool.example["timeout_secs"] = 0.into();
        }
        match caller.call(tool.name, &tool.example).await.unwrap() {
            Err(error) if error["code"] == refusal => continue,
            Err(error) => assert!(error["category"] == "user_fixable" && error["code"] != "unauthorized", "{error}"),
            Ok(_) => {}
        }
        tools.insert(tool.name.to_owned());
    }
    tools
}

fn listed(response: &Value) -> BTreeSet<String> {
    let tools = response["result"]["tools"].as_array().unwrap_or_else(|| panic!("{response}"));
    tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

async fn a_token_may_do_what_its_role_is_documented_to(store: TestStore) {
    for server in crate::servers() {
        let served = server.over_http(&store, &[]);
        // The proposer goes before the others who open decisions, so that the example's decision is its own.
        let table = documented(&server);
        for role in server.roles.iter().map(|role| role.name) {
            let mut caller = Http::new(&served, Some(&store.token(server.binary(), name_for(role), role)));
            assert_eq!(listed(&caller.request("tools/list", None, "").await.unwrap().1), table[role], "{role}");
            assert_eq!(let_in(&server, &mut caller, "forbidden").await, table[role], "{} {role}", server.name);
        }
        for token in [None, Some("cab_unknown")] {
            let mut stranger = Http::new(&served, token);
            assert_eq!(stranger.request("tools/list", None, "").await.unwrap().0, 401);
            assert_eq!(let_in(&server, &mut stranger, "unauthorized").await, BTreeSet::new());
        }
    }
}

#[tokio::test]
async fn the_role_flag_narrows_a_process_in_the_same_way() {
    for server in crate::servers() {
        for (role, allowed) in documented(&server) {
            let store = TestStore::sqlite();
            let mut command = server.command(&store);
            command.args(["--role", &role, "--as", name_for(&role)]);
            let mut caller = Stdio::start(command).await.unwrap();
            assert_eq!(listed(&caller.request("tools/list", "").await.unwrap()), allowed, "{role}");
            assert_eq!(let_in(&server, &mut caller, "forbidden").await, allowed, "{} {role}", server.name);
        }
    }
}

#[tokio::test]
async fn without_authentication_a_caller_has_the_first_role() {
    for server in crate::servers() {
        let (store, role) = (TestStore::sqlite(), server.roles[0].name);
        let served = server.over_http(&store, &["--no-auth"]);
        assert_eq!(let_in(&server, &mut Http::new(&served, None), "forbidden").await, documented(&server)[role]);
    }
}
