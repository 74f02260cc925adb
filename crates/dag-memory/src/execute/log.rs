//! A step's log on its way to the store: redacted, labelled and bounded.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::mpsc;

use crate::redaction::{Secrets, StreamRedactor};

/// What one step may log. Past it, only the end is kept, which is where a failure explains itself.
const MAX_BYTES: usize = 32 << 20;
const KEPT_END_BYTES: usize = 64 << 10;
/// A line that stays unfinished for this long, or at most twice as long, is shown as far as it has come.
const UNFINISHED_LINE_DELAY: Duration = Duration::from_millis(250);

/// The log of one step. A write waits while the store is behind, so a flood never piles up in memory.
pub struct StepLog {
    stage: usize,
    lines: Arc<Mutex<Lines>>,
    sender: mpsc::Sender<LogPiece>,
}

/// One of a program's two outputs. Their lines are kept apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pipe {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

#[derive(Debug)]
pub(crate) struct LogPiece {
    pub(crate) stage: usize,
    pub(crate) text: String,
}

struct Lines {
    /// Written before the first line, if there ever is one.
    heading: Option<String>,
    /// Tells apart the lines of items that run side by side.
    line_prefix: Option<String>,
    pipes: [Buffers; 2],
    hides_stdout: bool,
    /// The pipe that wrote the log's last line, if that line is unfinished.
    open: Option<Pipe>,
    written: usize,
    overflow: String,
}

struct Buffers {
    redactor: StreamRedactor,
    /// The first bytes of a character whose rest has not come yet.
    partial: Vec<u8>,
    /// Whether its unfinished line began after the last look for slow lines, and so is too young to show.
    is_fresh: bool,
}

impl StepLog {
    pub(crate) fn new(
        stage: usize,
        heading: Option<String>,
        item: Option<usize>,
        secrets: &Secrets,
        sender: mpsc::Sender<LogPiece>,
    ) -> Self {
        let buffers = || Buffers { redactor: StreamRedactor::new(secrets), partial: Vec::new(), is_fresh: true };
        let lines = Lines {
            heading,
            line_prefix: item.map(|item| format!("[{item}] ")),
            pipes: [buffers(), buffers()],
            hides_stdout: false,
            open: None,
            written: 0,
            overflow: String::new(),
        };
        Self { stage, lines: Arc::new(Mutex::new(lines)), sender }
    }

    /// Adds bytes that may end anywhere, even inside a character or a secret.
    pub async fn write(&mut self, pipe: Pipe, bytes: &[u8]) {
        self.send(&|lines| {
            if pipe == Pipe::Stdout && lines.hides_stdout {
                return String::new();
            }
            let buffers = &mut lines.pipes[pipe as usize];
            let safe = buffers.redactor.push(bytes);
            buffers.is_fresh |= !safe.is_empty();
            lines.add_bytes(pipe, safe)
        })
        .await;
    }

    /// Logs `notice` in place of all that comes on stdout.
    pub(crate) async fn hide_stdout(&self, notice: &str) {
        self.send(&|lines| {
            lines.hides_stdout = true;
            lines.add(Pipe::Stdout, &format!("--- {notice} ---\n"))
        })
        .await;
    }

    /// Runs beside the step, and shows lines such as `Compiling... ` before they end. Those of items wait, since they
    /// would run into each other.
    pub(crate) fn show_slow_lines(&self) -> impl Future<Output = Infallible> + use<> {
        let log = Self { stage: self.stage, lines: self.lines.clone(), sender: self.sender.clone() };
        let show = |lines: &mut Lines, pipe: Pipe| {
            let buffers = &mut lines.pipes[pipe as usize];
            if std::mem::take(&mut buffers.is_fresh) || lines.line_prefix.is_some() {
                return String::new();
            }
            let safe = buffers.redactor.show_unfinished();
            lines.add_bytes(pipe, safe)
        };
        async move {
            loop {
                tokio::time::sleep(UNFINISHED_LINE_DELAY).await;
                log.send(&|lines| show(lines, Pipe::Stdout) + &show(lines, Pipe::Stderr)).await;
            }
        }
    }

    /// Writes out what was held back, and leaves the log at the start of a line.
    pub(crate) async fn close(self) {
        self.send(&|lines| {
            let mut rest = String::new();
            for pipe in [Pipe::Stdout, Pipe::Stderr] {
                let Buffers { redactor, partial, .. } = &mut lines.pipes[pipe as usize];
                let held = [std::mem::take(partial), redactor.finish()].concat();
                rest += &lines.add(pipe, &String::from_utf8_lossy(&held));
            }
            rest.extend(lines.open.map(|pipe| lines.add(pipe, "\n")));
            if !lines.overflow.is_empty() {
                rest += &format!("\n--- the log is over 32 MiB; only its end follows ---\n{}", lines.overflow);
            }
            rest
        })
        .await;
    }

    /// Waits for room in the channel before calling `text`. Pieces then keep their order, and a future that is dropped
    /// while it waits loses no text.
    async fn send(&self, text: &(dyn Fn(&mut Lines) -> String + Sync)) {
        // This fails only if the driver has stopped, and then nobody is left to store the log.
        let Ok(room) = self.sender.reserve().await else { return };
        let mut lines = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        let text = text(&mut lines);
        if !text.is_empty() {
            room.send(LogPiece { stage: self.stage, text });
        }
    }
}

/// Leaves out what is held back, which may be a secret.
impl std::fmt::Debug for StepLog {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("StepLog").field("stage", &self.stage).finish_non_exhaustive()
    }
}

impl Lines {
    fn add_bytes(&mut self, pipe: Pipe, bytes: Vec<u8>) -> String {
        let partial = &mut self.pipes[pipe as usize].partial;
        let mut whole = [std::mem::take(partial), bytes].concat();
        let unfinished = whole.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        *partial = whole.split_off(whole.len() - unfinished);
        self.add(pipe, &String::from_utf8_lossy(&whole))
    }

    /// What to store for `text`.
    fn add(&mut self, pipe: Pipe, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        let mut piece = self.heading.take().map(|heading| format!("--- {heading} ---\n")).unwrap_or_default();
        piece.extend(self.open.take_if(|open| *open != pipe).map(|_| '\n'));
        for line in text.split_inclusive('\n') {
            piece.extend(self.line_prefix.as_deref().filter(|_| self.open.is_none()));
            piece.push_str(line);
            self.open = (!line.ends_with('\n')).then_some(pipe);
        }
        if self.written < MAX_BYTES {
            self.written += piece.len();
            return piece;
        }
        self.overflow.push_str(&piece);
        self.overflow.drain(..self.overflow.ceil_char_boundary(self.overflow.len().saturating_sub(KEPT_END_BYTES)));
        String::new()
    }
}
