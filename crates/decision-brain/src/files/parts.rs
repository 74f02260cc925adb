//! Hands on a file's parts as they are read, so that a large export takes little memory.

use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use super::format::without_panic;
use super::{Cause, Entry, Part, ReadOptions, entry_of};

/// How far the reader may be ahead, in entries.
const MAX_AHEAD: usize = 8;
const MAX_BATCH: usize = 200;
const MAX_BATCH_BYTES: usize = 8 << 20;
/// Parsers call themselves for what is nested, and the caller's stack may be small.
const STACK_BYTES: usize = 32 << 20;

/// How long a reader may take over its next entry before the other files go on without it. No sound file comes near.
const PATIENCE: Duration = Duration::from_secs(60);
/// Each of these in a file adds a second.
const BYTES_PER_SECOND: u64 = 100_000;

/// Reads the file that has this name.
type Read = Box<dyn FnOnce(&str, &mut Parts) -> Result<(), Cause> + Send>;

/// Where a reader puts what it finds.
pub(super) struct Parts<'a> {
    pub options: &'a ReadOptions,
    /// Says whether more is wanted.
    hand_on: &'a mut dyn FnMut(Part) -> bool,
    count: usize,
}

/// One file's entries, which a thread of their own reads. Dropping them stops it at the next.
pub(crate) struct Entries {
    name: String,
    /// Nothing, once the reader is given up on.
    receiver: Option<Receiver<Entry>>,
    patience: Duration,
}

impl Parts<'_> {
    /// Fails once nobody waits for more.
    pub(super) fn add(&mut self, part: Part) -> Result<(), Cause> {
        self.count += 1;
        if (self.hand_on)(part) { Ok(()) } else { Err(Cause::Inaccessible("reading was stopped".into())) }
    }

    /// Runs one file's reader. A file is never passed over in silence, so it is a fault if that finds nothing.
    pub(super) fn of_one_file(&mut self, read: impl FnOnce(&mut Self) -> Result<(), Cause>) -> Result<(), Cause> {
        let before = self.count;
        without_panic(|| read(self))?;
        if self.count == before { Err(Cause::Empty) } else { Ok(()) }
    }
}

impl Entries {
    pub(super) fn of(name: String, size: u64, options: &ReadOptions, read: Read) -> Self {
        let (sender, receiver) = sync_channel(MAX_AHEAD);
        let (in_thread, name_in_thread, own_options) = (sender.clone(), name.clone(), options.clone());
        let read = move || {
            let (name, options) = (name_in_thread, &own_options);
            let hand_on = &mut |part| in_thread.send(entry_of(part, options)).is_ok();
            let mut parts = Parts { options, hand_on, count: 0 };
            if let Err(cause) = parts.of_one_file(|parts| read(&name, parts)) {
                let _ = parts.add(Part::new(name, Err(cause)));
            }
        };
        if let Err(error) = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(read) {
            let _ = sender.send(entry_of(Part::new(&name, Err(error.into())), options));
        }
        Self { name, receiver: Some(receiver), patience: PATIENCE + Duration::from_secs(size / BYTES_PER_SECOND) }
    }

    /// Waits for the next few entries, and gives the rest unless these were the last.
    pub(crate) fn split_batch(mut self) -> (Vec<Entry>, Option<Self>) {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < MAX_BATCH && bytes < MAX_BATCH_BYTES {
            let Some(entry) = self.next() else { return (batch, None) };
            bytes += entry.item.as_ref().ok().and_then(|item| item["body"].as_str()).map_or(0, str::len);
            bytes += if entry.attached.is_empty() { 0 } else { MAX_BATCH_BYTES };
            batch.push(entry);
        }
        (batch, Some(self))
    }
}

impl Iterator for Entries {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        match self.receiver.as_ref()?.recv_timeout(self.patience) {
            Err(RecvTimeoutError::Timeout) => {
                self.receiver = None;
                Some(entry_of(Part::new(&self.name, Err(Cause::TooSlow)), &ReadOptions::default()))
            }
            next => next.ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_that_does_not_end_is_given_up_on() {
        let (_never_sent, waiting) = sync_channel::<()>(0);
        let read: Read = Box::new(move |_, _| waiting.recv().map_err(Cause::damaged));
        let entries =
            Entries { patience: Duration::ZERO, ..Entries::of("a.pdf".into(), 0, &ReadOptions::default(), read) };
        assert_eq!(Vec::from_iter(entries.map(|entry| entry.item)), [Err(Cause::TooSlow)]);
    }
}
