//! What runs a script. The names, and what each stands for, are those of GitHub Actions.

use std::path::Path;

/// Stands for the script's file in a [`Shell::Program`].
pub(crate) const SCRIPT_FILE: &str = "{0}";

/// What runs a `run`, an `until` or a hook.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shell {
    /// `/bin/sh -e`, or `cmd.exe` on Windows. The script must stop at its first failing line.
    #[default]
    System,
    /// A program and its arguments, in which `{0}` stands for a file that holds the script.
    Program(Vec<String>),
}

/// A hook's script, with what runs it.
#[derive(Clone, Debug)]
pub(crate) struct Script {
    pub(crate) text: String,
    pub(crate) shell: Shell,
}

impl Shell {
    pub(super) const NAMES: &[&str] = &["bash", "sh", "python", "pwsh", "powershell", "cmd"];

    /// One of [`Self::NAMES`], or a command line with `{0}` in it.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let line = match text.trim() {
            "bash" => "bash --noprofile --norc -eo pipefail {0}",
            "sh" => "sh -e {0}",
            "python" if cfg!(windows) => "python {0}",
            "python" => "python3 {0}",
            "pwsh" => "pwsh -command \". '{0}'\"",
            "powershell" => "powershell -command \". '{0}'\"",
            "cmd" => "cmd /D /E:ON /V:OFF /C CALL {0}",
            line => line,
        };
        let words = words(line)?;
        words.iter().skip(1).any(|word| word.contains(SCRIPT_FILE)).then_some(Self::Program(words))
    }

    /// The program that the script's `#!` line names, if it has one, and otherwise this shell.
    pub(crate) fn for_script(&self, script: &str) -> Self {
        let line = script.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
        let mut words: Vec<&str> = line.split_whitespace().collect();
        let Some(program) = words.iter().map(|word| stem(word)).find(|word| *word != "env" && !word.starts_with('-'))
        else {
            return self.clone();
        };
        words.extend(match program {
            "bash" | "zsh" => &["-eo", "pipefail", SCRIPT_FILE][..],
            "sh" | "dash" | "ash" | "ksh" => &["-e", SCRIPT_FILE],
            _ => &[SCRIPT_FILE],
        });
        Self::Program(words.into_iter().map(str::to_owned).collect())
    }
}

/// The `pwsh` of `/usr/bin/pwsh` or `pwsh.exe`.
pub(crate) fn stem(program: &str) -> &str {
    Path::new(program).file_stem().and_then(|stem| stem.to_str()).unwrap_or(program)
}

/// Splits at spaces outside quotes. `None` if a quote is left open.
fn words(line: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for c in line.chars() {
        match quote {
            Some(open) if c == open => quote = None,
            None if c.is_whitespace() => words.extend(word.take()),
            None if matches!(c, '"' | '\'') => (quote, word) = (Some(c), Some(word.unwrap_or_default())),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}
