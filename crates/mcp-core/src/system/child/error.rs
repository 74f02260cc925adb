//! Why a program could not be started or followed.

use std::io;
use std::path::PathBuf;

/// A program could not be run. One that ran and failed is no error: see [`Ending`](super::Ending).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ChildError {
    /// No such program.
    #[error("The program `{program}` was not found. Install it, put it on PATH or give its full path.")]
    #[non_exhaustive]
    NotFound {
        /// The program, as it was named.
        program: String,
    },
    /// The file exists, but the system will not run it.
    #[error("`{program}` cannot be run: {cause}. Make it executable; a script also needs a valid `#!` line.")]
    #[non_exhaustive]
    NotExecutable {
        /// The program, as it was named.
        program: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The working folder does not exist.
    #[error("The working folder {} does not exist.", folder.display())]
    #[non_exhaustive]
    NoFolder {
        /// The folder that was asked for.
        folder: PathBuf,
    },
    /// The arguments and the environment are more than the system takes.
    #[error("`{program}` cannot start, as {what} is too large ({bytes} bytes). Pass large values through `stdin`.")]
    #[non_exhaustive]
    TooLarge {
        /// The program, as it was named.
        program: String,
        /// The largest value, in words: "argument 2" or "the environment variable PLAN".
        what: String,
        /// That value's size.
        bytes: usize,
    },
    /// An argument or an environment value holds a NUL byte.
    #[error("`{program}` cannot start, as {what} holds a NUL byte. Pass such values through `stdin`.")]
    #[non_exhaustive]
    NulByte {
        /// The program, as it was named.
        program: String,
        /// The value, in words.
        what: String,
    },
    /// The system failed, for example for want of memory or file handles.
    #[error("Running `{program}` failed: {cause}.")]
    #[non_exhaustive]
    System {
        /// The program, as it was named.
        program: String,
        /// What the system said.
        cause: io::Error,
    },
}
