//! Stores plain posts. Those that reach one process together share a commit, and so one wait for the disk.

use std::sync::{Arc, Mutex, PoisonError};

use mcp_core::store::Store;
use mcp_core::{Error, Result, now};
use tokio::sync::oneshot;

use crate::rules::decision::Entry;
use crate::store::{append, scope_of};

const LARGEST_BATCH: usize = 32;

#[derive(Default)]
pub(super) struct Outbox {
    waiting: Mutex<Vec<Post>>,
    writing: tokio::sync::Mutex<()>,
}

struct Post {
    thread: String,
    entry: Entry,
    stored: oneshot::Sender<Result<i64>>,
}

impl Outbox {
    /// Gives the message's id once it is durable. A post that finds no write under way waits for nothing.
    pub(super) async fn post(self: &Arc<Self>, store: &Store, thread: &str, entry: Entry) -> Result<i64> {
        let (stored, outcome) = oneshot::channel();
        let post = Post { thread: thread.to_owned(), entry, stored };
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).push(post);
        // A task of its own, so that a caller who gives up does not take the others' posts with it.
        tokio::spawn(self.clone().write_what_waits(store.clone()));
        outcome.await.map_err(Error::internal)?
    }

    async fn write_what_waits(self: Arc<Self>, store: Store) {
        let _writing = self.writing.lock().await;
        let batch = self.next_batch();
        if batch.is_empty() {
            return;
        }
        let ids = write(&store, &batch).await;
        for (place, post) in batch.into_iter().enumerate() {
            let _ = post.stored.send(ids.as_ref().map(|ids| ids[place]).map_err(Error::clone));
        }
    }

    fn next_batch(&self) -> Vec<Post> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let size = waiting.len().min(LARGEST_BATCH);
        waiting.drain(..size).collect()
    }
}

async fn write(store: &Store, batch: &[Post]) -> Result<Vec<i64>> {
    let posts: Vec<_> = batch.iter().map(|post| (post.thread.as_str(), &post.entry)).collect();
    // In one order everywhere, so that two processes never wait for each other.
    let mut scopes: Vec<_> = batch.iter().map(|post| scope_of(&post.thread)).collect();
    scopes.sort();
    scopes.dedup();
    let mut transaction = store.write_in_all(&scopes).await?;
    let ids = append::to_threads(&mut transaction, &posts, now()).await?;
    transaction.commit().await.map(|()| ids)
}
