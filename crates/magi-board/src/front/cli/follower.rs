//! Follows a thread for a command that prints it.

use mcp_core::{Caller, Result};

use crate::{Board, GetMessage, Message, ReadThread, ThreadPage, WaitMessages};

/// Hands over each message of a thread once, whole and in order.
pub(super) struct Follower<'a> {
    pub(super) board: &'a Board,
    pub(super) caller: &'a Caller,
    pub(super) thread: String,
    pub(super) since_id: i64,
}

impl Follower<'_> {
    /// Hands over all that there is now.
    pub(super) async fn catch_up(&mut self, each: impl Fn(&Message)) -> Result<()> {
        loop {
            let page = self.board.read_thread(self.caller, ReadThread::since(&self.thread, self.since_id)).await?;
            let has_more = page.paging.has_more;
            self.hand_over(page, &each).await?;
            if !has_more {
                return Ok(());
            }
        }
    }

    /// Hands over the next messages, or none if a while passes without any.
    pub(super) async fn wait(&mut self, each: impl Fn(&Message)) -> Result<()> {
        let waited = self.board.wait_messages(self.caller, WaitMessages::new(&self.thread, self.since_id)).await?;
        self.hand_over(waited.page, &each).await
    }

    async fn hand_over(&mut self, page: ThreadPage, each: &impl Fn(&Message)) -> Result<()> {
        for message in page.messages {
            match message.truncated {
                true => each(&self.board.get_message(self.caller, GetMessage::whole(message.id)).await?.message),
                false => each(&message),
            }
        }
        self.since_id = page.next_since_id;
        Ok(())
    }
}
