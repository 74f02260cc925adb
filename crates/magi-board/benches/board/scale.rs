//! Reading, browsing and searching large stores. They are filled by SQL, with hashes of the right length only.

use std::time::Instant;

use magi_board::{Board, Caller, CastPosition, Config, Embeddings, Position, StartDecision};
use mcp_core::Server;
use mcp_core::testing::{HttpServer, TestStore, http_client};
use serde_json::{Value, json};

use crate::{BINARY, BODY, Figure, binary, call, client, percentile};

const SAMPLES: usize = 300;
/// Keeps a server from spending the benchmark on indexing.
const ALL_INDEXED: &str = "INSERT INTO board_counters SELECT 'indexed', max(id) FROM board_messages";

type ArgumentsAtSize = fn(u32) -> Value;

pub(crate) async fn reads(stores: [&TestStore; 2]) -> Vec<Figure> {
    let mut clients = Vec::new();
    for (store, size) in stores.into_iter().zip([100_000, 1_000_000]) {
        fill(store, &[journal_of(size, size / 100), vec![ALL_INDEXED.to_owned()]].concat()).await;
        clients.push((client(store).await, size));
    }
    let reads: [(_, _, ArgumentsAtSize); 3] = [
        (
            "read_thread, any thread",
            "read_thread",
            |size| json!({"thread": format!("t{}", rand::random_range(1..size / 1000) * 10 + 1)}),
        ),
        (
            "read_thread, within a tenth of all messages",
            "read_thread",
            |size| json!({"thread": "long", "since_id": rand::random_range(0..size - 1000)}),
        ),
        ("list_threads", "list_threads", |_| json!({})),
    ];
    let mut figures = Vec::new();
    for (what, tool, arguments) in reads {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..SAMPLES {
            for ((client, size), times) in clients.iter().zip(&mut times) {
                let began = Instant::now();
                let page = call(client, tool, arguments(*size)).await;
                times.push(began.elapsed());
                assert_eq!(page["has_more"], true);
            }
        }
        let [small, large] = times.map(|mut times| percentile(&mut times, 50));
        let found = format!("{small:.2} ms at 100,000 messages, {large:.2} ms at 1,000,000");
        figures.push(Figure { what, found, target: Some(("within twice", large <= 2.0 * small)) });
    }
    figures
}

pub(crate) async fn pages(store: &TestStore) -> Vec<Figure> {
    fill(store, &journal_of(200_000, 110_000)).await;
    let (board, owner) = (open(store).await, Caller::owner());
    if store.location().is_postgres() {
        let next_id = "SELECT setval(pg_get_serial_sequence('board_messages', 'id'), 200000)";
        board.store().read().await.expect("a connection").one(next_id, &[]).await.expect("the next id");
    }
    board.start_decision(&owner, StartDecision::new("Ship it?")).await.expect("a decision");
    for seat in ["melchior", "balthasar", "casper"] {
        board.cast_position(&owner, CastPosition::new(1, Position::Yes, BODY).by(seat)).await.expect("a vote");
    }
    let columns =
        "title, protocol, sealed, max_rounds, created_by, created_at, status, round, ruling, updated_at, seats";
    let (numbers, of_votes) = (numbers_to(99_999), "round, seat, position, conditions, reasoning");
    let copies = [
        format!(
            "{numbers} INSERT INTO board_decisions (id, {columns}) SELECT n + 1, {columns} FROM numbers, board_decisions"
        ),
        format!(
            "{numbers} INSERT INTO board_votes (decision_id, {of_votes}) SELECT n + 1, {of_votes} FROM numbers, board_votes"
        ),
        ALL_INDEXED.to_owned(),
    ];
    fill(store, &copies).await;

    let (token, server, http) =
        (store.token(BINARY, "eve", "reader"), HttpServer::start(&mut binary(store), &[]), http_client());
    let mut figures = Vec::new();
    for (what, path) in [
        ("page: overview of 100,000 decisions", ""),
        ("page: the decided among them", "?status=closed"),
        ("page: 100,000 threads", "threads"),
        ("page: a thread of 20,000 messages", "threads/view?name=long"),
    ] {
        let mut times = Vec::new();
        for _ in 0..30 {
            let began = Instant::now();
            let response = http.get(format!("{}/{path}", server.url())).bearer_auth(&token).send().await;
            response.and_then(|it| it.error_for_status()).expect("a page").text().await.expect("its text");
            times.push(began.elapsed());
        }
        figures.push(Figure { what, found: format!("median {:.1} ms", percentile(&mut times, 50)), target: None });
    }
    figures
}

pub(crate) async fn search(store: &TestStore) -> Vec<Figure> {
    fill(store, &journal_of(100_000, 1_000)).await;
    let client = client(store).await;
    let mut times = Vec::new();
    for _ in 0..=50 {
        let (began, id) = (Instant::now(), rand::random_range(1_000..100_000));
        let found = call(&client, "search_messages", json!({"query": format!("replica lag {id}")})).await;
        times.push(began.elapsed());
        assert_eq!(found["messages"][0]["id"], id);
    }
    let (first, later) = (times[0].as_secs_f64(), percentile(&mut times[1..], 50));
    let found = format!("{first:.1} s to index them all, then median {later:.1} ms");
    vec![Figure { what: "search_messages, by keyword, in 100,000", found, target: None }]
}

fn numbers_to(last: u32) -> String {
    format!("WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {last})")
}

/// Every tenth message is in the thread `long`. The others are dealt out among nine tenths of `threads` in turn.
fn journal_of(messages: u32, threads: u32) -> Vec<String> {
    let (numbers, hash, body) = (numbers_to(messages), "0".repeat(64), BODY.replace('\'', "''"));
    vec![
        format!(
            "{numbers} INSERT INTO board_messages (id, thread, number, author, kind, created_at, hash, body)
            SELECT n, CASE WHEN n % 10 = 0 THEN 'long' ELSE 't' || (n % {threads}) END,
                CASE WHEN n % 10 = 0 THEN n / 10 ELSE n / {threads} + 1 END,
                'human', 'analisis', n, '{hash}', '{body} ' || n FROM numbers"
        ),
        format!(
            "INSERT INTO board_threads (thread, n_messages, last_id, last_at, last_hash)
            SELECT thread, count(*), max(id), max(created_at), '{hash}' FROM board_messages GROUP BY thread"
        ),
        "INSERT INTO board_counters SELECT 'threads', count(*) FROM board_threads".to_owned(),
    ]
}

pub(crate) async fn open(store: &TestStore) -> Board {
    Board::open(Config::new(store.location().clone()).with_embeddings(Embeddings::Off)).await.expect("the store opens")
}

async fn fill(store: &TestStore, statements: &[String]) {
    let board = open(store).await;
    let mut transaction = board.store().write("filling").await.expect("a write");
    for statement in statements {
        transaction.execute(statement, &[]).await.expect("the store is filled");
    }
    transaction.commit().await.expect("a commit");
    if store.location().is_postgres() {
        // What autovacuum would have done while so many rows came in.
        board.store().read().await.expect("a connection").all("VACUUM ANALYZE", &[]).await.expect("statistics");
    }
    board.close().await;
}
