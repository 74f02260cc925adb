//! Puts a question to a model that is a program.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{CommandSettings, ModelError, ModelErrorKind, Question};
use crate::{
    outbound::agents::{Ending, Request, Task, Transcript},
    system::child::{self, ChildError, Output, Program, Stream},
};

pub(super) fn check(settings: &CommandSettings) -> Result<(), ModelError> {
    Request { command: &settings.command, task: Task::Answer, ..Request::default() }.check()?;
    locate(settings, settings.cwd.as_deref()).map(drop)
}

/// The model's words.
pub(super) async fn ask(
    settings: &CommandSettings,
    time_limit: Duration,
    question: &Question,
) -> Result<String, ModelError> {
    let folder = settings.cwd.as_deref().or(question.folder.as_deref());
    let env = Vec::from_iter(settings.env.clone());
    let task = if question.folder.is_some() { Task::Read } else { Task::Answer };
    let request = Request { command: &settings.command, task, env: &env, ..Request::default() };
    let launch = request.launch(&question.as_one_text(), folder.unwrap_or(Path::new(".")))?;
    let name = settings.command.first().map_or("", String::as_str);
    // A launch may start in another folder than the one that a relative path is meant from.
    let executable = locate(settings, folder).ok().filter(|_| request.kind().is_some()).unwrap_or_else(|| name.into());
    let program = folder.into_iter().fold(Program::new(executable), Program::current_dir);
    let program = program.args(launch.command.iter().skip(1)).envs(&settings.env).envs(question.env.iter().cloned());
    let program = launch.apply(program).time_limit(time_limit).cancel_on(question.cancellation.clone());

    let mut transcript = Transcript::new(&request, Program::DEFAULT_MAX_STDOUT);
    let mut running = transcript.limit(program).start()?;
    while let Some(chunk) = running.next().await? {
        if chunk.stream == Stream::Stdout && transcript.read(&chunk.bytes, &mut running).is_none() {
            return Err(ModelError::new(ModelErrorKind::ProgramFailed, format!("`{name}` printed too much")));
        }
    }
    transcript.end_line();
    let mut output = running.finish().await?;
    let ending = transcript.conclude(&output, chrono::Local::now().fixed_offset()).ending;
    // An error is stored and shown to others. Secrets go before its words are cut, since half of one would not be found.
    let secrets = secrets(settings, question);
    for printed in [&mut output.stderr, &mut output.stdout] {
        let hide = |text: String, secret: &String| text.replace(secret, "[key]");
        *printed = secrets.iter().fold(String::from_utf8_lossy(printed).into_owned(), hide).into_bytes();
    }
    words(name, ending, &output).map_err(|error| secrets.iter().fold(error, |error, secret| error.hiding(Some(secret))))
}

/// What the program's environment holds that is secret by its name, and the passwords in its addresses. Longest first.
fn secrets(settings: &CommandSettings, question: &Question) -> Vec<String> {
    const SIGNS: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH"];
    let own = settings.env.iter().map(|(name, value)| (name.into(), value.into()));
    let mut secrets = Vec::new();
    for (name, value) in std::env::vars_os().chain(own).chain(question.env.iter().cloned()) {
        let (name, value) = (name.to_string_lossy().to_uppercase(), value.to_string_lossy());
        if let Ok(url) = url::Url::parse(&value) {
            let parameters = url.query().unwrap_or_default().split('&');
            secrets.extend(
                parameters.filter_map(|pair| pair.strip_prefix("password=")).chain(url.password()).map(String::from),
            );
        }
        secrets.extend(SIGNS.iter().any(|sign| name.contains(sign)).then(|| value.trim().to_owned()));
    }
    secrets.retain(|secret| secret.len() >= super::error::SHORTEST_SECRET);
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}

fn locate(settings: &CommandSettings, folder: Option<&Path>) -> Result<PathBuf, ModelError> {
    let program =
        folder.into_iter().fold(Program::from_words(&settings.command).envs(&settings.env), Program::current_dir);
    program.locate().ok_or_else(|| ChildError::NotFound { program: program.name() }.into())
}

fn words(name: &str, ending: Ending, output: &Output) -> Result<String, ModelError> {
    let failed = |message: String, words: &str| ModelError::new(ModelErrorKind::ProgramFailed, message).quoting(words);
    Err(match (ending, output.ending) {
        (Ending::Json(answer), _) => return Ok(answer.to_string()),
        (Ending::Text(answer), _) if !answer.trim().is_empty() => return Ok(answer),
        (_, child::Ending::Cancelled) => ModelError::cancelled(),
        (Ending::Limited { notice, resets_at }, _) => {
            ModelError::new(ModelErrorKind::Rejected, format!("`{name}` is at its usage limit"))
                .quoting(&notice)
                .with_retry_after(resets_at.and_then(|time| (time - chrono::Utc::now()).to_std().ok()))
        }
        (Ending::OutOfBudget, _) => failed(format!("`{name}` spent its budget"), ""),
        (Ending::OutOfTurns(words), _) => failed(format!("`{name}` used all its turns"), &words),
        (Ending::Failed { what, words }, _) => failed(what, &words),
        (Ending::Text(_), _) | (_, child::Ending::Exited(0)) => {
            ModelError::new(ModelErrorKind::Empty, format!("`{name}` printed no answer")).quoting(&output.last_words())
        }
        (_, how @ child::Ending::TimedOut(_)) => {
            ModelError::new(ModelErrorKind::TimedOut, format!("`{name}` {how}")).quoting(&output.last_words())
        }
        (Ending::Broke(printed), how) if output.last_words().is_empty() => failed(format!("`{name}` {how}"), &printed),
        (_, how) => failed(format!("`{name}` {how}"), &output.last_words()),
    })
}
