//! Wakes waiters when any process commits on their topic.
//!
//! On PostgreSQL a commit is followed by a NOTIFY, as one inside the transaction would make all commits take turns. On
//! SQLite it adds a row to a table of the latest few hundred signals, which is polled while anyone waits. A wake-up is
//! only a hint to look again.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use sqlx::{AssertSqlSafe, SqlitePool, postgres::PgListener};
use tokio::{
    sync::{Notify, watch},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{Backend, Json, Transaction, backend::postgres};
use crate::{Result, params};

pub(super) const ANY_TOPIC: i64 = 0;

const EAGER_POLL: Duration = Duration::from_millis(3);
const RELAXED_POLL: Duration = Duration::from_millis(200);
/// A process can die between its commit and its NOTIFY, so waiters look again this often unprompted.
const UNPROMPTED: Duration = Duration::from_secs(5);
/// Where no NOTIFY can reach us, they look this often.
const WITHOUT_LISTEN: Duration = Duration::from_secs(1);
const RING_ROWS: i64 = 256;

/// Interest in one topic. It holds no database connection.
pub struct Subscription {
    hub: Arc<Hub>,
    topic: i64,
    receiver: watch::Receiver<()>,
    eager: bool,
}

pub(super) struct Signals {
    backend: Backend,
    prefix: &'static str,
    hub: Arc<Hub>,
    listening: std::sync::Once,
    stop: CancellationToken,
}

#[derive(Default)]
struct Hub {
    waiters: Mutex<Waiters>,
    subscribed: Notify,
}

#[derive(Default)]
struct Waiters {
    by_topic: HashMap<i64, watch::Sender<()>>,
    eager: usize,
}

impl Subscription {
    /// Returns when the topic may have changed since the last return, and every few seconds regardless.
    pub async fn changed(&mut self) {
        let _ = timeout(UNPROMPTED, self.receiver.changed()).await;
    }

    /// Accepts a delay of a fifth of a second, which makes a long wait on SQLite all but free.
    #[must_use]
    pub fn relaxed(mut self) -> Self {
        self.hub.waiters().eager -= usize::from(std::mem::take(&mut self.eager));
        self
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut waiters = self.hub.waiters();
        waiters.eager -= usize::from(self.eager);
        // The receiver is dropped under the lock. Otherwise two subscriptions that end together could each see the
        // other's, and neither would remove the topic.
        self.receiver = watch::channel(()).1;
        if waiters.by_topic.get(&self.topic).is_some_and(watch::Sender::is_closed) {
            waiters.by_topic.remove(&self.topic);
        }
    }
}

impl Signals {
    pub(super) fn new(backend: Backend, prefix: &'static str) -> Self {
        Self { backend, prefix, hub: Arc::default(), listening: std::sync::Once::new(), stop: CancellationToken::new() }
    }

    pub(super) fn subscribe(&self, topic: i64) -> Subscription {
        let mut waiters = self.hub.waiters();
        waiters.eager += 1;
        let receiver = waiters.by_topic.entry(topic).or_default().subscribe();
        drop(waiters);
        self.hub.subscribed.notify_one();
        self.listening.call_once(|| {
            let (backend, prefix, hub) = (self.backend.clone(), self.prefix, self.hub.clone());
            tokio::spawn(self.stop.clone().run_until_cancelled_owned(async move {
                match backend {
                    Backend::Sqlite(database) => poll(&database.readers, prefix, &hub).await,
                    Backend::Postgres(database) if database.is_behind_pooler => wake_regularly(&hub).await,
                    Backend::Postgres(database) => listen(&database, prefix, &hub).await,
                }
            }));
        });
        Subscription { hub: self.hub.clone(), topic, receiver, eager: true }
    }

    pub(super) async fn before_commit(&self, transaction: &mut Transaction, topics: &[i64]) -> Result<()> {
        if matches!(self.backend, Backend::Sqlite(_)) && !topics.is_empty() {
            // Old rows are deleted once in every `RING_ROWS` signals.
            let ring = channel(self.prefix);
            let add = format!(
                "INSERT INTO {ring} (topic) SELECT value FROM json_each($1);
                DELETE FROM {ring} WHERE id <= (SELECT max(id) FROM {ring}) / {RING_ROWS} * {RING_ROWS} - {RING_ROWS}"
            );
            transaction.execute(&add, params![Json(topics)]).await?;
        }
        Ok(())
    }

    /// PostgreSQL's statements that signal `topics`. As plain text they pass through any pooler.
    pub(super) fn notifying(&self, topics: &[i64]) -> String {
        topics.iter().map(|topic| format!("NOTIFY {}, '{topic}';", channel(self.prefix))).collect()
    }

    pub(super) fn wake_here(&self, topics: &[i64]) {
        self.hub.wake(topics.iter().copied());
    }

    pub(super) fn stop(&self) {
        self.stop.cancel();
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Hub {
    fn waiters(&self) -> MutexGuard<'_, Waiters> {
        self.waiters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wake(&self, topics: impl Iterator<Item = i64>) {
        let waiters = self.waiters();
        let senders = topics.flat_map(|topic| [topic, ANY_TOPIC]).filter_map(|topic| waiters.by_topic.get(&topic));
        senders.for_each(|sender| sender.send_replace(()));
    }

    fn wake_all(&self) {
        self.waiters().by_topic.values().for_each(|sender| sender.send_replace(()));
    }

    async fn until_next_poll(&self) {
        let pause = match &*self.waiters() {
            waiters if waiters.eager > 0 => EAGER_POLL,
            waiters if !waiters.by_topic.is_empty() => RELAXED_POLL,
            _ => Duration::MAX,
        };
        let _ = timeout(pause, self.subscribed.notified()).await;
    }
}

async fn poll(pool: &SqlitePool, prefix: &str, hub: &Hub) {
    let sql: Arc<str> = format!("SELECT id, topic FROM {prefix}_signals WHERE id > $1 ORDER BY id").into();
    let mut seen = 0;
    loop {
        let query = sqlx::query_as::<_, (i64, i64)>(AssertSqlSafe(sql.clone())).bind(seen);
        let signals = query.fetch_all(pool).await.unwrap_or_default();
        if signals.first().is_some_and(|(id, _)| *id > seen + 1) {
            hub.wake_all();
        }
        hub.wake(signals.iter().map(|(_, topic)| *topic));
        seen = signals.last().map_or(seen, |(id, _)| *id);
        hub.until_next_poll().await;
    }
}

async fn wake_regularly(hub: &Hub) {
    loop {
        sleep(WITHOUT_LISTEN).await;
        hub.wake_all();
    }
}

async fn listen(database: &postgres::Database, prefix: &str, hub: &Hub) {
    let pool = database.listener_pool();
    loop {
        if let Ok(mut listener) = PgListener::connect_with(&pool).await
            && listener.listen(&channel(prefix)).await.is_ok()
        {
            listener.eager_reconnect(false);
            // Whatever was sent while nobody listened is lost.
            hub.wake_all();
            while let Ok(Some(notification)) = listener.try_recv().await {
                hub.wake(notification.payload().parse().into_iter());
            }
        }
        sleep(Duration::from_millis(100)).await;
    }
}

fn channel(prefix: &str) -> String {
    format!("{prefix}_signals")
}
