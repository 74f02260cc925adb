//! Tells an open page that the store has changed, whichever process changed it.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    extract::State,
    response::sse::{Event, Sse},
};
use futures_util::{Stream, StreamExt, stream};

use super::{Shell, Visit};

/// However busy the store is, a page is told no more often than this.
const PAUSE: Duration = Duration::from_millis(250);

/// The events carry nothing. The page asks for itself again, so that it learns only what its visitor may see.
pub(super) async fn events(
    State(shell): State<Arc<Shell>>,
    visit: Visit,
) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    let changes = stream::unfold(shell.store.subscribe_to_all().relaxed(), |mut subscription| async {
        tokio::time::sleep(PAUSE).await;
        subscription.changed().await;
        Some(((), subscription))
    });
    // The first event covers what happened between rendering the page and subscribing.
    let events = stream::once(async {}).chain(changes).map(|()| Ok(Event::default().data("changed")));
    Sse::new(events.take_until(visit.caller.cancellation().clone().cancelled_owned()))
}
