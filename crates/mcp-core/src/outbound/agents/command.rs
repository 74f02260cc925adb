//! Reads the command that a user wrote for an agent program: which program it is, and what its flags ask for.

use std::path::Path;

use super::{Kind, Refusal, claude, codex, gemini};

/// Programs that only start the one that is named after them.
const LAUNCHERS: [&str; 16] = [
    "bun",
    "bunx",
    "caffeinate",
    "cmd",
    "env",
    "mise",
    "nice",
    "node",
    "nohup",
    "npm",
    "npx",
    "pnpm",
    "pnpx",
    "stdbuf",
    "timeout",
    "yarn",
];
const SHELLS: [&str; 7] = ["bash", "dash", "fish", "powershell", "pwsh", "sh", "zsh"];

/// A flag's spellings, the usual one first; how many values it takes; and what becomes of it.
pub(super) type Flag = (&'static [&'static str], Takes, Treatment);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Takes {
    Nothing,
    One,
    Many,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Treatment {
    /// It does not widen what the agent may do, and is passed on.
    Keep,
    /// It sets the input or output format, as `--output-format` does. It is dropped, since we set those.
    Replace,
    /// Its value is a part of the prompt.
    Prompt,
    /// It affects what the agent may do, as `--tools` does. For a confined agent its value is checked, and we write the
    /// flag ourselves.
    Inspect,
    /// It is passed on, but refused for a confined agent. So is every flag that is not listed.
    Unsafe,
}

pub(super) struct Command {
    pub(super) kind: Kind,
    /// The program, and whatever starts it.
    pub(super) program: Vec<String>,
    pub(super) flags: Vec<GivenFlag>,
    /// Words that the user put to the model in the command itself.
    pub(super) prompt: String,
}

pub(super) struct GivenFlag {
    /// The usual spelling.
    pub(super) name: String,
    pub(super) values: Vec<String>,
    pub(super) treatment: Treatment,
    /// Whether it stood after Codex's `exec`.
    pub(super) follows_subcommand: bool,
    as_written: Vec<String>,
}

/// The agent program that `words` start, directly or through a launcher such as `npx`.
pub(super) fn recognise(words: &[String]) -> Option<Kind> {
    let first = words.first()?;
    if LAUNCHERS.contains(&stem(first).as_str()) {
        // In `node my-agent.js --model gemini`, the last word is a value.
        words
            .windows(2)
            .filter(|pair| !["--model", "-m"].contains(&pair[0].as_str()))
            .find_map(|pair| kind_of(&pair[1]))
    } else {
        kind_of(first)
    }
}

/// Refuses `sh -c "claude -p"`, where the flags that confine it cannot be added.
pub(super) fn refuse_hidden(words: &[String]) -> Result<(), Refusal> {
    let script = words.iter().skip_while(|word| !SHELLS.contains(&stem(word).as_str())).skip(1);
    let inline = script.skip_while(|word| !(word.starts_with('-') && word.contains(['c', 'C']))).skip(1);
    let hidden = inline.flat_map(|script| script.split(['|', ';', '&', '\n', '(', '`'])).find_map(|line| {
        let words = line.split_whitespace().skip_while(|word| *word == "exec" || word.contains('='));
        recognise(&words.map(str::to_owned).collect::<Vec<_>>())
    });
    hidden.map_or(Ok(()), |kind| {
        let message = format!("`command` starts {} through a shell, where it cannot be confined.", kind.title());
        Err(Refusal::new("command", message, format!("Write it as [\"{}\"], with any flags after.", kind.program())))
    })
}

impl Command {
    pub(super) fn read(words: &[String], kind: Kind) -> Self {
        let known = match kind {
            Kind::Claude => claude::FLAGS,
            Kind::Codex => codex::FLAGS,
            Kind::Gemini => gemini::FLAGS,
        };
        let find = |name: &str| known.iter().find(|(spellings, ..)| spellings.contains(&name));
        // In `my-wrapper --profile-dir x --model y`, the wrapper's own arguments end at the agent's first long flag.
        let is_agents = |word: &String| word.starts_with("--") && word.split('=').next().and_then(find).is_some();
        // The agent's name can also be a flag's value: `my-wrapper --model gemini`, `npx -p @openai/codex codex`.
        let is_value = |before: &str, word: &str| match before {
            "-m" => true,
            "-p" | "--package" => word.starts_with('@'),
            flag => flag.starts_with("--") && find(flag).is_some_and(|(_, takes, _)| *takes != Takes::Nothing),
        };
        let is_name =
            |&at: &usize| kind_of(&words[at]) == Some(kind) && (at == 0 || !is_value(&words[at - 1], &words[at]));
        let named = (0..words.len()).find(is_name).map(|at| at + 1);
        let (program, rest) = words.split_at(named.or_else(|| words.iter().position(is_agents)).unwrap_or(words.len()));

        let (mut flags, mut prompt, mut follows_subcommand) = (Vec::new(), Vec::new(), false);
        let is_subcommand = |word: &str| kind == Kind::Codex && ["exec", "e"].contains(&word);
        let mut rest = rest.iter().peekable();
        while let Some(word) = rest.next() {
            let (name, attached) =
                word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            let flag = find(name);
            if flag.is_none() && !word.starts_with('-') {
                if is_subcommand(word) && !follows_subcommand {
                    follows_subcommand = true;
                } else {
                    prompt.push(word.clone());
                }
                continue;
            }
            let (name, takes, treatment) =
                flag.map_or((name, Takes::Many, Treatment::Unsafe), |(names, takes, how)| (names[0], *takes, *how));
            let (mut values, mut as_written) = (Vec::from_iter(attached.map(str::to_owned)), vec![word.clone()]);
            while attached.is_none() && (takes == Takes::Many || (takes == Takes::One && values.is_empty())) {
                let is_text = takes == Takes::One && treatment == Treatment::Keep;
                let Some(value) = rest.next_if(|next| is_text || !(next.starts_with('-') || is_subcommand(next)))
                else {
                    break;
                };
                values.push(value.clone());
                as_written.push(value.clone());
            }
            match treatment {
                Treatment::Prompt => prompt.extend(values),
                Treatment::Replace => {}
                _ => flags.push(GivenFlag { name: name.to_owned(), values, treatment, follows_subcommand, as_written }),
            }
        }
        Self { kind, program: program.to_vec(), flags, prompt: prompt.join(" ") }
    }

    pub(super) fn refuse_unknown(&self) -> Result<(), Refusal> {
        let Some(flag) = self.flags.iter().find(|flag| flag.treatment == Treatment::Unsafe) else { return Ok(()) };
        let message = format!("With `{}`, {} could do more than it is allowed here.", flag.name, self.kind.title());
        Err(Refusal::new("command", message, "Take it out of `command`; the flags that confine it are added for you."))
    }

    /// The values of every use of the flag, if there is any.
    pub(super) fn values(&self, name: &str) -> Option<Vec<&str>> {
        let mut uses = self.flags.iter().filter(|flag| flag.name == name).peekable();
        uses.peek()?;
        Some(uses.flat_map(|flag| &flag.values).map(String::as_str).collect())
    }

    pub(super) fn value(&self, name: &str) -> Option<&str> {
        self.values(name)?.pop()
    }

    /// The flags that `wanted` picks, as they were written, and then `ours`, which replace the user's flags of the same
    /// name.
    pub(super) fn flags_with(
        &self,
        ours: &[(&str, Option<String>)],
        wanted: impl Fn(&GivenFlag) -> bool,
    ) -> Vec<String> {
        let ours = || ours.iter().filter_map(|(name, value)| Some([*name, value.as_ref()?.as_str()]));
        let kept = self.flags.iter().filter(|flag| wanted(flag) && !ours().any(|[name, _]| name == flag.name));
        kept.flat_map(|flag| flag.as_written.clone()).chain(ours().flatten().map(str::to_owned)).collect()
    }
}

fn kind_of(word: &str) -> Option<Kind> {
    let is_package = |name: &str| word.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('@'));
    let packages = ["@anthropic-ai/claude-code", "@openai/codex", "@google/gemini-cli"];
    let mut known = Kind::ALL.into_iter().zip(packages);
    known.find(|(kind, package)| is_package(package) || stem(word) == kind.program()).map(|(kind, _)| kind)
}

/// A program's name without its folder, or the ending that Windows gives it.
fn stem(word: &str) -> String {
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    [".exe", ".cmd", ".ps1"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flags_value_is_not_taken_for_the_program() {
        for (line, kind, program, is_safe) in [
            ("wrapper --yolo --model gemini", Kind::Gemini, "wrapper", false),
            ("wrapper --add-dir /src/claude", Kind::Claude, "wrapper", true),
            ("npx -p @openai/codex codex exec", Kind::Codex, "npx -p @openai/codex codex", true),
            ("npx -y @google/gemini-cli -m gemini", Kind::Gemini, "npx -y @google/gemini-cli", true),
        ] {
            let command = Command::read(&Vec::from_iter(line.split(' ').map(String::from)), kind);
            assert_eq!(command.program.join(" "), program, "{line}");
            assert_eq!(command.refuse_unknown().is_ok(), is_safe, "{line}");
        }
    }
}
