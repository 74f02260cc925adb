//! How many durable posts a second eight writers get through.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use magi_board::{Caller, Kind, PostMessage};
use mcp_core::testing::TestStore;

use crate::scale::open;
use crate::{BODY, Figure, client, post};

const WRITERS: usize = 8;
const ROUNDS: usize = 7;
const STRETCH: Duration = Duration::from_secs(1);
const AIM: f64 = 1000.0;

pub(crate) async fn throughput(store: &TestStore) -> Vec<Figure> {
    let mut clients = join_all((0..WRITERS).map(async |number| (client(store).await, format!("t{number}")))).await;
    let (board, human) = (open(store).await, Caller::named("human", "arbiter"));
    let post_here = async |thread: &str| {
        board.post_message(&human, PostMessage::new(thread, Kind::Analysis, BODY)).await.expect("a post");
    };

    // They take turns, so that whatever else the machine does weighs on all alike.
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push([
            rate(&mut clients, async |(_, thread)| post_here(thread).await).await,
            rate(&mut clients, async |_| post_here("shared").await).await,
            rate(&mut clients, async |(client, thread)| drop(post(client, thread).await)).await,
        ]);
    }
    let [apart, together, over_mcp] =
        [0, 1, 2].map(|at| rounds.iter().map(|round| round[at]).sum::<f64>() / ROUNDS as f64);
    let figure =
        |what, rate: f64| Figure { what, found: format!("{rate:.0} posts/s"), target: Some(("1,000", rate >= AIM)) };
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
