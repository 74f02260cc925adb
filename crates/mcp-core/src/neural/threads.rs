//! The threads on which the model runs. They are not tokio's, so a process can end without waiting for them.

use std::io;
use std::num::NonZero;
use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// Who the work is for. Each has threads of its own, so that a query never queues behind a batch.
#[derive(Clone, Copy)]
pub(crate) enum Threads {
    /// One thread: a query is too small to gain from more.
    Query,
    /// Half of the processor, for work that nobody waits for.
    Background,
    /// All of it, for documents that a search waits for, and for reranking.
    Awaited,
}

impl Threads {
    pub(crate) async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        type Pool = LazyLock<Result<ThreadPool, ThreadPoolBuildError>>;
        static QUERY: Pool = LazyLock::new(|| pool(1));
        static BACKGROUND: Pool = LazyLock::new(|| pool((cores() / 2).clamp(1, 4)));
        static AWAITED: Pool = LazyLock::new(|| pool(cores().min(8)));
        let pool = match self {
            Self::Query => &QUERY,
            Self::Background => &BACKGROUND,
            Self::Awaited => &AWAITED,
        };
        let (sender, outcome) = tokio::sync::oneshot::channel();
        pool.as_ref().map_err(io::Error::other)?.spawn(move || drop(sender.send(work())));
        outcome.await.map_err(|_| io::Error::other("the model panicked"))?
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

fn pool(threads: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
    // Without a handler a panic would abort the process. Its waiter learns of it from the dropped channel.
    ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "embedding".to_owned()).panic_handler(drop).build()
}
