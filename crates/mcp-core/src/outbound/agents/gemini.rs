//! Starts Gemini CLI, and reads its report.

use std::path::Path;

use chrono::{DateTime, FixedOffset};
use serde_json::Value;

use super::{
    Launch, Refusal, Request, Task,
    command::{
        Command, Flag,
        Takes::{Many, Nothing, One},
        Treatment::{Inspect, Keep, Prompt, Replace, Unsafe},
    },
    transcript::{Ending, text_of},
    usage_limit,
};
use crate::system::child::{self, Output};

pub(super) const FLAGS: &[Flag] = &[
    (&["--output-format", "-o"], One, Replace),
    (&["--prompt", "-p"], One, Prompt),
    (&["--debug", "-d"], Nothing, Keep),
    (&["--model", "-m"], One, Keep),
    (&["--approval-mode"], One, Inspect),
    (&["--extensions", "-e"], Many, Inspect),
    (&["--skip-trust"], Nothing, Inspect),
    (&["--sandbox", "-s"], Nothing, Unsafe),
    (&["--yolo", "-y"], Nothing, Unsafe),
];

const MODES: [&str; 4] = ["default", "auto_edit", "yolo", "plan"];
/// It drops the rest of its input, with no more than a warning.
const MAX_PROMPT_BYTES: usize = 8 << 20;
const UNTRUSTED_FOLDER: i32 = 55;
const DENY_ALL: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 900\n";
const ALLOW_READING: &str = "[[rule]]\ntoolName = [\"read_file\", \"list_directory\", \"glob\", \"grep_search\"]\n\
                             decision = \"allow\"\npriority = 901\n";

pub(super) fn check(request: &Request, command: &Command) -> Result<(), Refusal> {
    match mode(request, command) {
        Some(mode) if !MODES.contains(&mode) => {
            let advice = format!("Use one of: {}.", MODES.join(", "));
            Err(Refusal::new("permission_mode", format!("Gemini CLI has no approval mode `{mode}`."), advice))
        }
        // Not even `plan`: without a terminal, it goes on to carry its plan out.
        Some(mode) if request.is_confined() && mode != "default" => Err(Refusal::of_mode(mode, "default")),
        _ if request.is_confined() && command.values("--extensions").is_some_and(|names| names != ["none"]) => {
            let message = "With `--extensions`, Gemini CLI could do more than it is allowed here.";
            Err(Refusal::new("command", message, "Take it out of `command`."))
        }
        _ => Ok(()),
    }
}

pub(super) fn launch(request: &Request, command: &Command, prompt: &str, folder: &Path) -> Result<Launch, Refusal> {
    let prompt = escaped(prompt);
    if prompt.len() > MAX_PROMPT_BYTES {
        return Err(Refusal::new("prompt", "Gemini CLI reads only the first 8 MiB of a prompt.", "Send less."));
    }
    let mut launch = Launch::new(&command.program, prompt);
    let usual_mode = request.is_confined().then_some("default");
    let ours = [
        ("--approval-mode", mode(request, command).or(usual_mode).map(str::to_owned)),
        ("--model", request.model.map(str::to_owned)),
    ];
    launch.add(command.flags_with(&ours, |flag| flag.treatment == Keep || !request.is_confined()));
    if request.is_confined() {
        let reads = request.task == Task::Read && request.tools.is_none();
        let policy = launch.write("policy.toml", &[DENY_ALL, if reads { ALLOW_READING } else { "" }].concat())?;
        // It runs only in a folder that it trusts, and then obeys that folder's settings and hooks. So it starts in an
        // empty one.
        launch.folder = policy.parent().map(Path::to_owned);
        let policy = policy.to_string_lossy();
        // The first outranks the user's own rules, but is ignored on a machine that has an administrator's.
        launch.add(["--skip-trust", "--admin-policy", &policy, "--policy", &policy]);
        // An empty list would allow every server.
        launch.add(["--extensions", "none", "--allowed-mcp-server-names", "no-server-at-all"]);
        if reads {
            let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned()).display().to_string();
            if folder.contains(',') {
                let message = format!("Gemini CLI would take {folder} for two folders.");
                return Err(Refusal::new("command", message, "Work in a folder whose path has no comma."));
            }
            launch.add(["--include-directories", &folder]);
        }
    }
    launch.add(["--output-format", "json", "--prompt", "Answer as asked above."]);
    Ok(launch)
}

/// What its report says, if it gave one. That of a failure goes to stderr, after any warnings.
pub(super) fn conclude(printed: &str, output: &Output, now: DateTime<FixedOffset>) -> Option<Ending> {
    let report = |text: &str| {
        let start = if text.starts_with('{') { 0 } else { text.rfind("\n{")? };
        serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>().next()?.ok()
    };
    let what = "Gemini CLI reported an error".to_owned();
    if output.ending == child::Ending::Exited(UNTRUSTED_FOLDER) {
        let words = "it does not trust this folder. If you do, add `--skip-trust` to the agent's `command`.".to_owned();
        return Some(Ending::Failed { what, words });
    }
    let report = report(printed).or_else(|| report(&String::from_utf8_lossy(&output.stderr)))?;
    match (text_of(&report["error"]["message"]), report["response"].as_str()) {
        ("", Some(answer)) if output.ending.is_success() => Some(Ending::of_answer(answer.to_owned(), now)),
        ("", _) => None,
        (words, _) if usage_limit::is_notice(words) => Some(usage_limit::ending(words, None, now)),
        (words, _) => Some(Ending::Failed { what, words: words.to_owned() }),
    }
}

fn mode<'a>(request: &Request<'a>, command: &'a Command) -> Option<&'a str> {
    request.permission_mode.or_else(|| command.value("--approval-mode"))
}

/// Keeps `@path` from loading a file, and a leading `/` from running a command. The model sees the backslashes.
fn escaped(prompt: &str) -> String {
    if prompt.contains('@') {
        let note = "Below, a backslash has been put before each at sign. Leave it out when you read or quote the text.";
        format!("{note}\n\n{}", prompt.replace('@', "\\@"))
    } else if prompt.trim_start().starts_with('/') {
        format!("The task:\n\n{prompt}")
    } else {
        prompt.to_owned()
    }
}
