//! The part of redaction that deals with processes: our own environment, and what another program printed.

use mcp_core::child::Output;

use super::{FILE_VARIABLE, Secrets, secrets_in_variable};

impl Secrets {
    /// Those in this process's environment, and those of the run that it works for.
    pub(crate) fn of_process() -> Self {
        let variables = std::env::vars_os();
        let own =
            variables.flat_map(|(name, value)| secrets_in_variable(&name.to_string_lossy(), &value.to_string_lossy()));
        let file = std::env::var_os(FILE_VARIABLE).and_then(|path| std::fs::read(path).ok());
        let handed_on: Vec<String> = file.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        Self::default().with(own.chain(handed_on).collect())
    }

    /// A program's last words, likewise redacted before they are cut.
    pub(crate) fn last_words(&self, output: &Output) -> String {
        let mut output = output.clone();
        for printed in [&mut output.stdout, &mut output.stderr] {
            *printed = self.redact_from(printed, 0).0;
        }
        output.last_words()
    }
}
