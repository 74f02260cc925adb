//! Tells a person which command to run or page to open, when the caller has no way to ask them.

use serde_json::json;

use crate::{Error, codes};

/// A longer note is left for the person to type, so that the command stays one that they can read before running it.
const MAX_NOTE_BYTES: usize = 2000;

/// The command and the page with which a person does one act.
#[derive(Clone, Debug)]
pub struct Directions {
    arguments: Vec<String>,
    #[cfg_attr(not(feature = "http"), expect(dead_code))]
    page: String,
}

/// How a person reaches the server that a caller is talking to.
#[derive(Clone, Debug)]
pub(crate) enum EntryPoint {
    /// By its binary, with the flags that lead to the same store.
    Command { program: String, flags: Vec<String> },
    /// By its pages, whose root has this address.
    #[cfg(feature = "http")]
    Pages(String),
}

impl Directions {
    /// `arguments` follow the server's name, as in `["approve", "7"]`. `page` starts at the site's root: `decisions/7`.
    pub fn new(arguments: &[&str], page: String) -> Self {
        Self { arguments: arguments.iter().map(ToString::to_string).collect(), page }
    }

    /// Adds `flag=note` to the command, if there is a note and it can stand in one.
    #[must_use]
    pub fn with_note(mut self, flag: &str, note: Option<&str>) -> Self {
        let fits =
            |note: &&str| note.len() <= MAX_NOTE_BYTES && !note.contains(|it: char| it.is_control() && it != '\n');
        self.arguments.extend(note.filter(fits).map(|note| format!("{flag}={note}")));
        self
    }

    /// `refusal`, with what the person should do in the place of its general advice.
    pub(crate) fn explain(&self, refusal: &Error, entry_point: &EntryPoint) -> Error {
        let (recovery, details) = match entry_point {
            EntryPoint::Command { program, flags } => {
                let words = [program].into_iter().chain(&self.arguments).chain(flags).map(String::as_str);
                let command = shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default();
                let recovery = "This is for the person to do, not for an agent. Ask them to run, in a terminal:";
                (format!("{recovery} {command}"), json!({ "command": command }))
            }
            #[cfg(feature = "http")]
            EntryPoint::Pages(root) => {
                let page = format!("{root}{}", self.page);
                let recovery = "This is for the person to do, not for an agent. Ask them to open";
                (format!("{recovery} {page} and confirm there."), json!({ "page": page }))
            }
        };
        Error::new(codes::CONFIRMATION_REQUIRED, refusal.message(), recovery).with_details(details)
    }
}

impl EntryPoint {
    /// By the binary called `server`, on the store that it uses by default.
    pub(crate) fn by_name(server: &str) -> Self {
        Self::Command { program: server.to_owned(), flags: Vec::new() }
    }
}
