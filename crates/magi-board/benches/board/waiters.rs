//! How soon a waiter hears of a post, alone and in a crowd.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use magi_board::Location;
use mcp_core::client::Connector;
use mcp_core::testing::{HttpServer, TestStore};
use serde_json::json;
use sqlx::{Connection, PgConnection};
use tokio::sync::Semaphore;
use tokio::time::sleep;

use crate::{BINARY, Figure, binary, call, client, percentile, post};

const POSTS: u64 = 1_000;
const WAITERS: usize = 1_000;

/// From just before one client sends its post until another client, of another process, has the message.
pub(crate) async fn wake(store: &TestStore) -> Vec<Figure> {
    let (poster, waiter) = (client(store).await, client(store).await);
    let (mut delays, mut since_id) = (Vec::new(), json!(0));
    for _ in 0..POSTS {
        let waiting = async {
            let woken = call(&waiter, "wait_messages", json!({"thread": "t", "since_id": since_id})).await;
            (woken, Instant::now())
        };
        let posting = async {
            // Long enough for the wait to begin, and out of step with any polling.
            sleep(Duration::from_micros(rand::random_range(5_000..12_000))).await;
            (Instant::now(), post(&poster, "t").await)
        };
        let ((woken, heard_at), (sent_at, id)) = tokio::join!(waiting, posting);
        assert_eq!(woken["messages"][0]["id"], id);
        delays.push(heard_at - sent_at);
        since_id = id;
    }
    let (median, p99) = (percentile(&mut delays, 50), percentile(&mut delays, 99));
    let found = format!("median {median:.1} ms, p99 {p99:.1} ms");
    vec![Figure { what: "post to a waiter in another process", found, target: Some(("p99 under 25 ms", p99 < 25.0)) }]
}

pub(crate) async fn crowd(store: &TestStore) -> Vec<Figure> {
    let token = store.token(BINARY, "crowd", "reader");
    let server = HttpServer::start(binary(store).env("PGAPPNAME", "crowded"), &[]);
    let (poster, waiting) = (client(store).await, Arc::new(Semaphore::new(0)));
    let connect = async |_| {
        let (waiting, first_report) = (waiting.clone(), std::sync::Once::new());
        let connector = Connector::url(server.mcp_url()).bearer_token(&token);
        let connector = connector.on_progress(move |_| first_report.call_once(|| waiting.add_permits(1)));
        connector.connect().await.expect("the server answers")
    };
    let mut clients = Vec::new();
    for number in 0..WAITERS {
        clients.push(connect(number).await);
    }

    let wait = async |client| call(client, "wait_messages", json!({"thread": "t", "timeout_secs": 120})).await;
    let everyone = async { (join_all(clients.iter().map(wait)).await, Instant::now()) };
    let posting = async {
        let _all = waiting.acquire_many(WAITERS as u32).await;
        sleep(Duration::from_millis(500)).await;
        (Instant::now(), post(&poster, "t").await)
    };
    let most = Cell::new(0);
    let ((replies, all_heard_at), (sent_at, id)) = tokio::select! {
        both = async { tokio::join!(everyone, posting) } => both,
        () = watch_connections(store, &server, &most) => unreachable!(),
    };
    let (woken, most) = (replies.iter().filter(|reply| reply["messages"][0]["id"] == id).count(), most.get());
    vec![Figure {
        what: "1,000 waiters on one HTTP server",
        found: format!("{woken} woken in {} ms, on {most} connections", (all_heard_at - sent_at).as_millis()),
        target: Some(("all, on at most 10", woken == WAITERS && (1..=10).contains(&most))),
    }]
}

/// Keeps the largest number of connections that the server has had to its database. It never returns.
async fn watch_connections(store: &TestStore, server: &HttpServer, most: &Cell<i64>) {
    let mut postgres = match store.location() {
        Location::Postgres(url) => Some(PgConnection::connect(url).await.expect("PostgreSQL answers")),
        _ => None,
    };
    loop {
        let count = match &mut postgres {
            Some(connection) => {
                let count =
                    sqlx::query_scalar("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'crowded'");
                count.fetch_one(connection).await.expect("a count")
            }
            None => {
                let open = std::fs::read_dir(format!("/proc/{}/fd", server.pid())).expect("this count needs Linux");
                let targets = open.flatten().filter_map(|file| file.path().read_link().ok());
                targets.filter(|target| target.ends_with("store.db")).count() as i64
            }
        };
        most.set(most.get().max(count));
        sleep(Duration::from_millis(50)).await;
    }
}
