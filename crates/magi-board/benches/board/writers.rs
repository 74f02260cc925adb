//! Posts from eight writers, beside the least that eight writers could do to the same database.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use magi_board::{Caller, Kind, Location, PostMessage};
use mcp_core::testing::TestStore;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use sqlx::{Connection, PgConnection, SqliteConnection};

use crate::scale::open;
use crate::{BODY, Figure, client, post};

const WRITERS: usize = 8;
const ROUNDS: usize = 7;
const STRETCH: Duration = Duration::from_secs(1);

/// A connection that commits one row at a time, as durably as the board does.
enum Bare {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

pub(crate) async fn compare(store: &TestStore) -> Vec<Figure> {
    let mut clients = join_all((0..WRITERS).map(async |number| (client(store).await, format!("t{number}")))).await;
    let mut bare = join_all((0..WRITERS).map(|_| Bare::connect(store.location()))).await;
    bare[0].run("CREATE TABLE bare (body TEXT)", None).await;

    let (board, human) = (open(store).await, Caller::named("human", "arbiter"));
    let post_here = async |thread: &str| {
        board.post_message(&human, PostMessage::new(thread, Kind::Analysis, BODY)).await.expect("a post");
    };

    // They take turns, so that whatever else the machine does weighs on all alike.
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push([
            rate(&mut bare, async |bare| bare.run("INSERT INTO bare (body) VALUES ($1)", Some(BODY)).await).await,
            rate(&mut clients, async |(_, thread)| post_here(thread).await).await,
            rate(&mut clients, async |_| post_here("shared").await).await,
            rate(&mut clients, async |(client, thread)| drop(post(client, thread).await)).await,
        ]);
    }
    let [bare, apart, together, over_mcp] =
        [0, 1, 2, 3].map(|at| rounds.iter().map(|round| round[at]).sum::<f64>() / ROUNDS as f64);
    let figure = |what, rate: f64| Figure {
        what,
        found: format!("{rate:.0} posts/s, {:.2} of {bare:.0} bare commits/s", rate / bare),
        target: Some(("a third", rate >= bare / 3.0)),
    };
    vec![
        figure("8 writers in one process, to 8 threads", apart),
        figure("8 writers in one process, to 1 thread", together),
        figure("8 processes over MCP, to 8 threads", over_mcp),
    ]
}

/// Writes a second, of all the writers together.
async fn rate<W>(writers: &mut [W], write: impl AsyncFn(&mut W)) -> f64 {
    let began = Instant::now();
    let keep_writing = async |writer| {
        let (writer, mut count): (&mut W, u32) = (writer, 0);
        while began.elapsed() < STRETCH {
            write(writer).await;
            count += 1;
        }
        count
    };
    let total: u32 = join_all(writers.iter_mut().map(keep_writing)).await.into_iter().sum();
    f64::from(total) / began.elapsed().as_secs_f64()
}

impl Bare {
    async fn connect(location: &Location) -> Self {
        let connected = match location {
            Location::Postgres(url) => PgConnection::connect(url).await.map(Self::Postgres),
            file => {
                let options = SqliteConnectOptions::new().filename(file.to_argument());
                let options = options.synchronous(SqliteSynchronous::Full).pragma("fullfsync", "ON");
                SqliteConnection::connect_with(&options.busy_timeout(Duration::from_secs(30))).await.map(Self::Sqlite)
            }
        };
        connected.expect("the database answers")
    }

    async fn run(&mut self, sql: &'static str, text: Option<&str>) {
        let ran = match self {
            Self::Sqlite(it) => {
                text.into_iter().fold(sqlx::query(sql), |query, text| query.bind(text)).execute(it).await.map(drop)
            }
            Self::Postgres(it) => {
                text.into_iter().fold(sqlx::query(sql), |query, text| query.bind(text)).execute(it).await.map(drop)
            }
        };
        ran.expect("a bare commit");
    }
}
