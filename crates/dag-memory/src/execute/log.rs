//! A step's log on its way to the store: redacted, labelled and bounded.

use tokio::sync::mpsc;

use crate::redaction::StreamRedactor;

/// What one step may log. Past it, only the end is kept, which is where a failure explains itself.
const MAX_BYTES: usize = 32 << 20;
const KEPT_END_BYTES: usize = 64 << 10;

/// The log of one step. A write waits while the store is behind, so a flood never piles up in memory.
#[derive(Debug)]
pub struct StepLog {
    stage: usize,
    /// Written before the first line, if there ever is one.
    heading: Option<String>,
    /// Tells apart the lines of items that run side by side.
    line_prefix: Option<String>,
    pipes: [Buffers; 2],
    is_mid_line: bool,
    written: usize,
    overflow: String,
    sender: mpsc::Sender<LogPiece>,
}

/// One of a program's two outputs. They are kept apart until a line is whole.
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

#[derive(Debug, Default)]
struct Buffers {
    redactor: StreamRedactor,
    /// The first bytes of a character whose rest has not come yet.
    partial: Vec<u8>,
}

impl StepLog {
    pub(crate) fn new(
        stage: usize,
        heading: Option<String>,
        item: Option<usize>,
        sender: mpsc::Sender<LogPiece>,
    ) -> Self {
        let line_prefix = item.map(|item| format!("[{item}] "));
        Self {
            stage,
            heading,
            line_prefix,
            pipes: Default::default(),
            is_mid_line: false,
            written: 0,
            overflow: String::new(),
            sender,
        }
    }

    /// Adds bytes that may end anywhere, even inside a character or a secret.
    pub async fn write(&mut self, pipe: Pipe, bytes: &[u8]) {
        let buffers = &mut self.pipes[pipe as usize];
        let mut safe = std::mem::take(&mut buffers.partial);
        safe.extend(buffers.redactor.push(bytes));
        let unfinished = safe.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        buffers.partial = safe.split_off(safe.len() - unfinished);
        self.add(&String::from_utf8_lossy(&safe)).await;
    }

    /// Writes out what was held back, and leaves the log at the start of a line.
    pub(crate) async fn close(mut self) {
        for Buffers { mut redactor, mut partial } in std::mem::take(&mut self.pipes) {
            partial.extend(redactor.finish());
            self.add(&String::from_utf8_lossy(&partial)).await;
            if self.is_mid_line {
                self.add("\n").await;
            }
        }
        if !self.overflow.is_empty() {
            self.send(format!("\n--- the log is over 32 MiB; only its end follows ---\n{}", self.overflow)).await;
        }
    }

    async fn add(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        let mut piece = self.heading.take().map(|heading| format!("--- {heading} ---\n")).unwrap_or_default();
        for line in text.split_inclusive('\n') {
            piece.extend(self.line_prefix.as_deref().filter(|_| !self.is_mid_line));
            piece.push_str(line);
            self.is_mid_line = !line.ends_with('\n');
        }
        if self.written < MAX_BYTES {
            self.written += piece.len();
            return self.send(piece).await;
        }
        self.overflow.push_str(&piece);
        self.overflow.drain(..self.overflow.ceil_char_boundary(self.overflow.len().saturating_sub(KEPT_END_BYTES)));
    }

    async fn send(&self, text: String) {
        // This fails only once the run has been given up, when nobody is left to store it.
        let _ = self.sender.send(LogPiece { stage: self.stage, text }).await;
    }
}
