//! What whoever runs a server for a team relies on: tokens, limits, probes, logs, stopping, and `doctor`.

use std::{fs, time::Duration};

use mcp_core::{
    MAX_MESSAGE_BYTES, on_both_back_ends,
    store::{Location, Schema, Store},
    testing::{Cluster, HttpServer, TestStore, eventually, http_client, run, run_with_input},
};
use serde_json::{Value, json};
use xtask::{
    peer::{Calls, Http},
    servers::Built,
    template::Gaps,
};

use crate::servers;

on_both_back_ends!(
    a_revoked_token_fails_at_its_next_request_on_every_replica,
    logs_hold_no_token_password_or_stored_text
);

fn owner(server: &Built, store: &TestStore, served: &HttpServer) -> Http {
    Http::new(served, Some(&store.token(server.binary(), "human", "owner")))
}

async fn list(server: &Built, caller: &mut impl Calls) -> Result<Value, Value> {
    let (tool, arguments) = server.writes[0].list;
    caller.call_with_text(tool, arguments).await.unwrap()
}

async fn write(server: &Built, caller: &mut impl Calls, key: &str) -> anyhow::Result<Value> {
    let write = &server.writes[0];
    caller.succeed(write.call.0, &write.arguments(&Gaps::keyed(key))?).await
}

async fn get(served: &HttpServer, path: &str) -> (u16, String) {
    let response = http_client().get(format!("{}{path}", served.url())).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[cfg(unix)]
fn terminate(served: &HttpServer) {
    run(std::process::Command::new("sh").args(["-c", &format!("kill -TERM {}", served.pid())])).success();
}

async fn a_revoked_token_fails_at_its_next_request_on_every_replica(store: TestStore) {
    for server in servers() {
        let replicas = [server.over_http(&store, &[]), server.over_http(&store, &[])];
        let token = store.token(server.binary(), "ann", "owner");
        let mut ann = replicas.each_ref().map(|replica| Http::new(replica, Some(&token)));
        ann[0].open_session().await.unwrap();
        for caller in &mut ann {
            list(&server, caller).await.unwrap();
        }
        let mut other = owner(&server, &store, &replicas[0]);
        server.run(&store, &["token", "revoke", "ann"]).success();
        for caller in &mut ann {
            assert_eq!(list(&server, caller).await.unwrap_err()["code"], "unauthorized");
        }
        list(&server, &mut other).await.unwrap();
    }
}

async fn logs_hold_no_token_password_or_stored_text(store: TestStore) {
    const SECRET: &str = "xylophone";
    // The cluster trusts every password.
    let with_password = store.location().to_argument().replace("postgres@", &format!("postgres:{SECRET}@"));
    let store = store.at(with_password.parse::<Location>().unwrap());
    for server in servers() {
        server.furnish(&store).unwrap();
        let mut served = server.over_http(&store, &["--log", "debug", "--no-auth", "--role", "owner"]);
        let token = store.token(server.binary(), "human", "owner");
        let mut caller = Http::new(&served, Some(&token));
        let story = server.tell_story_to(&mut Http::new(&served, None), SECRET).await.unwrap();
        for (tool, arguments) in server.all_readings(&story).unwrap() {
            caller.succeed(tool, &arguments).await.unwrap();
        }
        list(&server, &mut Http::new(&served, Some(SECRET))).await.unwrap_err();
        caller.fail(server.writes[0].call.0, &json!({ SECRET: SECRET })).await.unwrap();
        served.await_log(r#""outcome":"invalid_argument""#);

        let log = served.log();
        assert!(!log.contains(SECRET) && !log.contains(&token), "{log}");
        // Two lines for a person say where the server is.
        let events: Vec<Value> = log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        assert_eq!(events.len() + 2, log.lines().count(), "{log}");
        assert!(
            events.iter().any(|event| event["tool"] == server.readings[0].0 && event["caller"] == "human"),
            "{log}"
        );
    }
}

#[tokio::test]
async fn a_token_past_its_rate_is_told_how_long_to_wait_and_others_go_on() {
    for server in servers() {
        let store = TestStore::sqlite();
        let served = server.over_http(&store, &["--rate-limit", "1"]);
        let (mut hasty, mut other) = (owner(&server, &store, &served), owner(&server, &store, &served));
        list(&server, &mut hasty).await.unwrap();
        let error = list(&server, &mut hasty).await.unwrap_err();
        assert_eq!([&error["code"], &error["category"]], ["rate_limited", "retryable"]);
        assert!((1..=60_000).contains(&error["retry_after_ms"].as_u64().unwrap()));
        assert_eq!(hasty.request("tools/list", None, "").await.unwrap().0, 429);
        list(&server, &mut other).await.unwrap();
    }
}

#[tokio::test]
async fn metrics_count_calls_by_tool_and_outcome() {
    for server in servers() {
        let store = TestStore::sqlite();
        let served = server.over_http(&store, &[]);
        let (mut caller, tool) = (owner(&server, &store, &served), server.writes[0].call.0);
        write(&server, &mut caller, "one").await.unwrap();
        write(&server, &mut caller, "two").await.unwrap();
        caller.fail(tool, &json!({})).await.unwrap();
        let (labels, (_, metrics)) =
            (format!(r#"server="{}",tool="{tool}""#, server.name), get(&served, "/metrics").await);
        for line in [
            format!(r#"mcp_tool_calls_total{{{labels},outcome="ok"}} 2"#),
            format!(r#"mcp_tool_calls_total{{{labels},outcome="invalid_argument"}} 1"#),
            format!("mcp_tool_call_seconds_count{{{labels}}} 3"),
        ] {
            assert!(metrics.lines().any(|it| it == line), "{line} is not in\n{metrics}");
        }
    }
}

#[tokio::test]
async fn in_the_mode_for_a_pooler_everything_works_without_named_statements() {
    let Some(direct) = TestStore::postgres().await else { return };
    let store = direct.at(Location::Postgres(direct.location().to_argument() + "?pgbouncer=true"));
    for server in servers() {
        // dag-memory's story waits for another process's commits.
        server.tell_story(&store, "a story").await.unwrap();
    }
    let schema = Schema { server: "probe", prefix: "probe", parts: &[] };
    let mut session = Store::open(store.location(), schema).await.unwrap().read().await.unwrap();
    assert_eq!(session.scalar::<i64>("SELECT count(*) FROM pg_prepared_statements", &[]).await.unwrap(), 0);
}

#[tokio::test]
async fn health_follows_the_database() {
    let Some(cluster) = Cluster::start() else { return };
    let store = TestStore::in_cluster(&cluster).await;
    let all = servers().map(|server| server.over_http(&store, &[]));
    let probe = async || futures_util::future::join_all(all.iter().map(|served| get(served, "/healthz"))).await;
    assert_eq!(probe().await, vec![(200, "ok\n".into()); 3]);
    cluster.stop();
    assert_eq!(probe().await, vec![(503, "store_unavailable\n".into()); 3]);
    cluster.resume();
    eventually("health", async || probe().await.iter().all(|(status, _)| *status == 200).then_some(())).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_that_is_told_to_stop_answers_the_calls_under_way_and_leaves_one_file() {
    for server in servers() {
        let store = TestStore::sqlite();
        let mut served = server.over_http(&store, &[]);
        let (mut caller, mut acknowledged) = (owner(&server, &store, &served), 0);
        let writing = async {
            while write(&server, &mut caller, &format!("key{acknowledged}")).await.is_ok() {
                acknowledged += 1;
            }
        };
        let stopping = async {
            eventually("a write", async || served.log().contains(r#""outcome":"ok""#).then_some(())).await;
            terminate(&served);
        };
        tokio::join!(writing, stopping);
        assert_eq!(served.wait(), Some(0));
        assert!(!store.folder().join("store.db-wal").exists(), "{}", server.name);
        let listed = list(&server, &mut server.over_stdio(&store).await.unwrap()).await.unwrap();
        assert_eq!(listed["total_count"], acknowledged);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_waiter_is_told_to_call_again_when_the_server_stops() {
    let ([_, board, _], store) = (servers(), TestStore::sqlite());
    // If the signal beats the call to the server, there is no answer to look at.
    let answer = eventually("a call that arrives in time", async || {
        let mut served = board.over_http(&store, &[]);
        let (mut waiter, arguments) =
            (owner(&board, &store, &served), json!({ "thread": "quiet", "timeout_secs": 300 }));
        let stopping = async {
            tokio::time::sleep(Duration::from_millis(500)).await;
            terminate(&served);
        };
        let (answer, ()) = tokio::join!(waiter.call("wait_messages", &arguments), stopping);
        assert_eq!(served.wait(), Some(0));
        answer.ok()
    });
    let error = answer.await.unwrap_err();
    assert_eq!([&error["code"], &error["category"]], ["cancelled", "retryable"]);
}

#[cfg(unix)]
#[tokio::test]
async fn only_its_owner_can_read_a_store_and_doctor_says_when_that_changes() {
    use std::os::unix::fs::PermissionsExt;
    for server in servers() {
        let home = TestStore::sqlite();
        let folder = home.folder().join("new");
        let store = home.at(folder.join("store.db"));
        let mut running = server.over_stdio(&store).await.unwrap();
        write(&server, &mut running, "one").await.unwrap();
        let mode = |name| fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o777;
        assert_eq!([".", "store.db", "store.db-wal", "store.db-shm"].map(mode), [0o700, 0o600, 0o600, 0o600]);

        let is_warned = || server.run(&store, &["doctor"]).success().stdout.contains("chmod 600");
        assert!(!is_warned());
        fs::set_permissions(folder.join("store.db"), fs::Permissions::from_mode(0o644)).unwrap();
        assert!(is_warned());
    }
}

#[test]
fn doctor_fails_for_bad_settings_and_for_a_file_that_is_no_store() {
    for server in servers() {
        let store = TestStore::sqlite();
        let failure = |flags: &[&str]| {
            let outcome = server.run(&store, &[flags, &["doctor", "--json"]].concat());
            assert_eq!(outcome.code, 1);
            outcome.json()["checks"][0].clone()
        };
        fs::write(store.folder().join("typo.toml"), "\nembedings = 'off'").unwrap();
        let check = failure(&["--config", "typo.toml"]);
        assert!(check["name"] == "settings" && check["detail"].to_string().contains("line 2"), "{check}");
        fs::write(store.folder().join("store.db"), "A letter. ".repeat(100)).unwrap();
        let check = failure(&[]);
        assert!(check["name"] == "store" && check["detail"].to_string().contains("left untouched"), "{check}");
    }
}

#[tokio::test]
async fn a_message_that_cannot_be_taken_is_answered_and_the_server_lives_on() {
    let ([_, board, _], store) = (servers(), TestStore::sqlite());
    let served = board.over_http(&store, &[]);
    let (mut stdio, mut http) = (board.over_stdio(&store).await.unwrap(), owner(&board, &store, &served));
    for excess in [format!("\"{}\"", "a".repeat(MAX_MESSAGE_BYTES)), "[".repeat(200) + &"]".repeat(200)] {
        let arguments = format!(r#"{{"cursor":{excess}}}"#);
        let answers = tokio::join!(
            stdio.call_with_text("list_threads", &arguments),
            http.call_with_text("list_threads", &arguments)
        );
        for answer in [answers.0, answers.1] {
            assert_eq!(answer.unwrap().unwrap_err()["code"], "too_large");
        }
    }
    // Half an emoji is what JavaScript's `slice` leaves.
    for unreadable in [r#"{"cursor":"\ud83d"}"#, r#"{"limit":1e999}"#] {
        let error = stdio.call_with_text("list_threads", unreadable).await.unwrap().unwrap_err();
        assert_eq!(error["code"], "invalid_argument");
    }
    assert_eq!(stdio.request("ping", r#""a":"\ud83d""#).await.unwrap()["error"]["code"], -32600);
    list(&board, &mut stdio).await.unwrap();
    list(&board, &mut http).await.unwrap();

    let deep = run_with_input(board.command(&store).args(["call", "list_threads", "-"]), "[".repeat(200));
    assert_eq!(deep.json()["error"]["code"], "too_large");
}
