//! What a program printed, and how it ended.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

use crate::system::platform;

/// What is left of a program once its whole group has ended.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Output {
    /// How it ended.
    pub ending: Ending,
    /// What it printed on stdout, up to the limit; nothing after [`discard_stdout`](super::Program::discard_stdout).
    pub stdout: Vec<u8>,
    /// The last 64 KiB that it printed on stderr.
    pub stderr: Vec<u8>,
}

impl Output {
    /// What the program printed last, for an error message: the end of stderr or, if that is blank, of stdout.
    pub fn last_words(&self) -> String {
        const MAX_BYTES: usize = 2000;
        let printed = [&self.stderr, &self.stdout].map(|bytes| bytes.trim_ascii());
        let bytes = printed.into_iter().find(|bytes| !bytes.is_empty()).unwrap_or_default();
        match bytes.len().saturating_sub(MAX_BYTES) {
            0 => String::from_utf8_lossy(bytes).into_owned(),
            cut => format!("…{}", String::from_utf8_lossy(&bytes[cut..]).trim_start_matches('\u{fffd}')),
        }
    }
}

/// How a program ended. It displays as the rest of a sentence that starts with the program's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It exited with this code.
    Exited(i32),
    /// This signal, which was not ours, ended it.
    Signalled(i32),
    /// It passed this time limit.
    TimedOut(Duration),
    /// Its cancellation token fired.
    Cancelled,
    /// The caller had what it needed: see [`Running::stop_after`](super::Running::stop_after).
    Stopped,
    /// It printed more than this many bytes on stdout.
    OutputTooLarge(usize),
}

impl Ending {
    /// Whether it exited with code 0.
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }

    pub(super) fn of(status: ExitStatus) -> Self {
        platform::signal_of(status).map_or(Self::Exited(status.code().unwrap_or(-1)), Self::Signalled)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::Signalled(signal) => write!(f, "was ended by signal {signal}"),
            Self::TimedOut(limit) => write!(f, "timed out after {limit:?}"),
            Self::Cancelled => f.write_str("was cancelled"),
            Self::Stopped => f.write_str("was stopped"),
            Self::OutputTooLarge(limit) => write!(f, "printed more than the limit of {limit} bytes"),
        }
    }
}

/// Some bytes that a program printed. A chunk may end inside a line or a character.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chunk {
    /// The pipe that they came from.
    pub stream: Stream,
    /// The bytes; never none.
    pub bytes: Vec<u8>,
}

/// One of a program's two output pipes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}
