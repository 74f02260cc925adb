//! Follows a running program: feeds it, drains it and ends it.

use std::future::pending;
use std::time::Duration;
use std::{fmt, io};

use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::time::{Instant, sleep_until};

use super::{ChildError, Chunk, Ending, Output, Program, Stream};
use crate::system::platform::ProcessGroup;

/// A started program. Dropping it kills the program's whole group.
///
/// Its input is written, and its limits are kept, while [`next`](Self::next) or [`finish`](Self::finish) is awaited.
#[must_use]
pub struct Running {
    program: Program,
    child: Child,
    /// Gone once the group has been killed.
    group: Option<ProcessGroup>,
    stdin: Option<ChildStdin>,
    stdin_written: usize,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    kept_stdout: Vec<u8>,
    kept_stderr: Vec<u8>,
    phase: Phase,
}

/// How long a program has between being asked to end and being killed.
const GRACE: Duration = Duration::from_secs(2);
/// How long the pipes may stay open after the program has exited, for a `tee` in the background to catch up.
const LINGER: Duration = Duration::from_millis(250);
/// The most that two pipes can hold. What the program itself wrote is always read, however late we come for it.
const PIPE_BACKLOG: usize = 2 << 20;
const CHUNK_BYTES: usize = 64 << 10;
const KEPT_STDERR_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
enum Phase {
    /// It may run until the deadline, and will then have ended in the way given.
    Working { deadline: Option<(Instant, Ending)> },
    /// It was asked to end, and is killed at the time given.
    Ending { ending: Ending, kill_at: Option<Instant> },
    /// It has exited, but the pipes are still open.
    Draining { ending: Ending, until: Instant, bytes_read: usize },
}

impl Running {
    pub(super) fn new(program: Program, mut child: Child, group: ProcessGroup) -> Self {
        let deadline =
            program.time_limit.and_then(|limit| Some((Instant::now().checked_add(limit)?, Ending::TimedOut(limit))));
        Self {
            program,
            group: Some(group),
            stdin: child.stdin.take(),
            stdin_written: 0,
            stdout: child.stdout.take(),
            stderr: child.stderr.take(),
            child,
            kept_stdout: Vec::new(),
            kept_stderr: Vec::new(),
            phase: Phase::Working { deadline },
        }
    }

    /// The program's process id, until it has exited.
    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// The next bytes from either pipe, or `None` once the program has ended. It is safe to use in `select!`.
    pub async fn next(&mut self) -> Result<Option<Chunk>, ChildError> {
        loop {
            if self.ending().is_some() {
                self.group = None;
                return Ok(None);
            }
            match self.step().await {
                Ok(None) => {}
                Ok(chunk) => return Ok(chunk),
                Err(cause) => return Err(ChildError::System { program: self.program.name(), cause }),
            }
        }
    }

    /// Gives the program this much longer to exit by itself, and then ends it as [`Ending::Stopped`].
    ///
    /// This is for a program that has given its result and may hang.
    pub fn stop_after(&mut self, patience: Duration) {
        if let (Phase::Working { deadline }, Some(at)) = (&mut self.phase, Instant::now().checked_add(patience)) {
            *deadline = Some((deadline.map_or(at, |(limit, _)| limit.min(at)), Ending::Stopped));
        }
    }

    /// Waits until the program has ended.
    pub async fn finish(mut self) -> Result<Output, ChildError> {
        loop {
            if let Some(ending) = self.ending() {
                return Ok(Output { ending, stdout: self.kept_stdout, stderr: self.kept_stderr });
            }
            self.next().await?;
        }
    }

    fn ending(&self) -> Option<Ending> {
        match self.phase {
            Phase::Draining { ending, .. } if self.stdout.is_none() && self.stderr.is_none() => Some(ending),
            _ => None,
        }
    }

    fn step(&mut self) -> BoxFuture<'_, io::Result<Option<Chunk>>> {
        Box::pin(async move {
            let (working, draining, alarm) = match self.phase {
                Phase::Working { deadline } => (true, false, deadline.map(|(at, _)| at)),
                Phase::Ending { kill_at, .. } => (false, false, kill_at),
                Phase::Draining { until, .. } => (false, true, Some(until)),
            };
            // The order matters: no flood of output may hide a deadline, but the last deadline must not cut off output.
            tokio::select! {
                biased;
                status = self.child.wait(), if !draining => self.on_exit(Ending::of(status?)),
                () = self.program.cancellation.cancelled(), if working => self.end(Ending::Cancelled),
                () = wait_until(alarm), if !draining => self.on_alarm(),
                written = write(&mut self.stdin, &self.program.stdin[self.stdin_written..]) => self.on_written(written),
                chunk = read_either(&mut self.stdout, &mut self.stderr) => return Ok(self.on_read(chunk?)),
                () = wait_until(alarm), if draining => self.on_alarm(),
            }
            Ok(None)
        })
    }

    fn on_exit(&mut self, own_ending: Ending) {
        let ending = if let Phase::Ending { ending, .. } = self.phase { ending } else { own_ending };
        self.stdin = None;
        self.phase = Phase::Draining { ending, until: Instant::now() + LINGER, bytes_read: 0 };
    }

    fn on_alarm(&mut self) {
        match self.phase {
            Phase::Working { deadline } => self.end(deadline.map_or(Ending::Stopped, |(_, ending)| ending)),
            Phase::Ending { ending, .. } => {
                self.group = None;
                // It may have left the group. This fails only if it has just exited.
                let _ = self.child.start_kill();
                self.phase = Phase::Ending { ending, kill_at: None };
            }
            Phase::Draining { .. } => (self.stdout, self.stderr) = (None, None),
        }
    }

    fn on_written(&mut self, written: io::Result<usize>) {
        // An error means that the program has closed its input, as it may.
        self.stdin_written = written.map_or(self.program.stdin.len(), |count| self.stdin_written + count);
        if self.stdin_written == self.program.stdin.len() {
            self.stdin = None;
        }
    }

    fn on_read(&mut self, chunk: Chunk) -> Option<Chunk> {
        match (chunk.stream, chunk.bytes.is_empty()) {
            (Stream::Stdout, true) => self.stdout = None,
            (Stream::Stderr, true) => self.stderr = None,
            (Stream::Stdout, false) => self.keep_stdout(&chunk.bytes),
            (Stream::Stderr, false) => {
                self.kept_stderr.extend(&chunk.bytes);
                self.kept_stderr.drain(..self.kept_stderr.len().saturating_sub(KEPT_STDERR_BYTES));
            }
        }
        if let Phase::Draining { bytes_read, until, .. } = &mut self.phase {
            *bytes_read += chunk.bytes.len();
            if *bytes_read > PIPE_BACKLOG && Instant::now() > *until {
                self.on_alarm();
            }
        }
        (!chunk.bytes.is_empty()).then_some(chunk)
    }

    fn keep_stdout(&mut self, bytes: &[u8]) {
        let Some(limit) = self.program.max_stdout else { return };
        let room = limit - self.kept_stdout.len();
        self.kept_stdout.extend(&bytes[..bytes.len().min(room)]);
        if bytes.len() > room {
            self.end(Ending::OutputTooLarge(limit));
        }
    }

    fn end(&mut self, reason: Ending) {
        match &mut self.phase {
            Phase::Working { .. } => {
                let asked = self.group.as_ref().is_some_and(ProcessGroup::ask_to_end);
                let kill_at = Instant::now() + if asked { GRACE } else { Duration::ZERO };
                self.phase = Phase::Ending { ending: reason, kill_at: Some(kill_at) };
            }
            Phase::Draining { ending: ending @ Ending::Exited(_), .. } => *ending = reason,
            _ => {}
        }
    }
}

impl fmt::Debug for Running {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Running").field("program", &self.program).field("id", &self.child.id()).finish_non_exhaustive()
    }
}

async fn wait_until(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => pending().await,
    }
}

async fn write(pipe: &mut Option<ChildStdin>, bytes: &[u8]) -> io::Result<usize> {
    match pipe {
        Some(pipe) => pipe.write(bytes).await,
        None => pending().await,
    }
}

/// Reads from whichever pipe has something, favouring neither. An empty chunk is that pipe's end.
async fn read_either(stdout: &mut Option<ChildStdout>, stderr: &mut Option<ChildStderr>) -> io::Result<Chunk> {
    tokio::select! {
        chunk = read(stdout, Stream::Stdout) => chunk,
        chunk = read(stderr, Stream::Stderr) => chunk,
    }
}

async fn read(pipe: &mut Option<impl AsyncRead + Unpin>, stream: Stream) -> io::Result<Chunk> {
    let Some(pipe) = pipe else { return pending().await };
    let mut bytes = Vec::with_capacity(CHUNK_BYTES);
    pipe.read_buf(&mut bytes).await?;
    bytes.shrink_to_fit();
    Ok(Chunk { stream, bytes })
}
