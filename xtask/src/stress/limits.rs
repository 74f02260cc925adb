//! Input past a limit of size, nesting, count or rate is refused quickly, by a server that may use 512 MiB.

use std::{
    fs,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use mcp_core::{
    MAX_MESSAGE_BYTES,
    testing::{HttpServer, TestStore},
};
use serde_json::{Value, json};

use super::{Trial, files};
use crate::{
    footprint::peak_kib,
    peer::{Calls, Http, Stdio, excerpt},
};

const CAP_BYTES: usize = 512 << 20;
const RATE_LIMIT: usize = 20;
/// Above the limit of any one argument, and below that of a message.
const ANY_TEXT_CHARS: usize = 3 << 20;
const ANY_LIST_ITEMS: usize = 50_000;

struct Refusals {
    allowed: Duration,
    count: usize,
    slowest: (Duration, String),
}

/// The server's command, with all the memory that it can write to capped.
pub(super) fn capped(trial: &Trial, store: &TestStore) -> Command {
    let mut command = store.command_without_db("prlimit");
    command.arg(format!("--data={CAP_BYTES}")).arg(trial.server.binary());
    // Each thread's stack counts, and there would be one for each core.
    command.arg("--db").arg(store.location().to_argument()).env("TOKIO_WORKER_THREADS", "4");
    command
}

pub(super) async fn run(trial: &Trial) -> Result<String> {
    let store = trial.store().await?;
    // A debug binary on a busy machine shows only that there is no hang.
    let allowed = Duration::from_secs(trial.size(30, 1));
    let mut refusals = Refusals { allowed, count: 0, slowest: Default::default() };

    let mut stdio = Stdio::start(capped(trial, &store)).await?;
    refusals.of_messages(trial, &mut stdio).await.context("over stdio")?;
    refusals.of_arguments(trial, &mut stdio).await?;

    let rate_limit = RATE_LIMIT.to_string();
    let server = HttpServer::start(&mut capped(trial, &store), &["--rate-limit", &rate_limit]);
    let mut http = Http::new(&server, Some(&store.token(trial.server.binary(), "human", "owner")));
    refusals.of_messages(trial, &mut http).await.context("over HTTP")?;
    refusals.of_rate(trial, &mut http).await?;
    refusals.of_files(trial, &store).await?;

    let peak = peak_kib(stdio.pid())?.max(peak_kib(server.pid())?) >> 10;
    let Refusals { count, slowest: (time, what), .. } = refusals;
    Ok(format!("{count} refusals; the slowest, {what}, took {} ms; the servers peaked at {peak} MiB", time.as_millis()))
}

impl Refusals {
    async fn of_messages(&mut self, trial: &Trial, server: &mut impl Calls) -> Result<()> {
        let (tool, arguments) = trial.server.writes[0].list;
        let required =
            if arguments == "{}" { String::new() } else { arguments.trim_matches(['{', '}']).to_owned() + "," };
        let zeros = format!("[{}0]", "0,".repeat(trial.size(300_000, MAX_MESSAGE_BYTES / 2 - 1000)));
        for (what, limit) in [
            ("a long message", format!("\"{}\"", "a".repeat(trial.size(1, 2) * MAX_MESSAGE_BYTES))),
            ("a deep message", "[".repeat(100_000) + &"]".repeat(100_000)),
            ("a message of many values", zeros.clone()),
            ("many values inside a string", format!("\"{zeros}\"")),
        ] {
            let (past_the_limit, started) = (format!(r#"{{{required}"limit":{limit}}}"#), Instant::now());
            let answer = server.call_with_text(tool, &past_the_limit).await.context(what)?;
            self.note(what, started)?;
            ensure!(answer.as_ref().is_err_and(|error| error["code"] == "too_large"), "{what} gave {answer:?}");
        }
        server.succeed(tool, &serde_json::from_str(arguments)?).await.map(drop)
    }

    async fn of_arguments(&mut self, trial: &Trial, server: &mut impl Calls) -> Result<()> {
        let story = trial.server.tell_story_to(server, "a story").await?;
        for tool in (trial.server.tools)() {
            // A call that names what does not exist might be refused for that alone.
            let told = trial.server.story.iter().find(|call| call.0 == tool.name);
            let mut good = told.and_then(|(_, arguments)| story.fill(arguments).ok()).unwrap_or(tool.example.clone());
            for (field, id) in good.as_object_mut().into_iter().flatten().filter(|(field, _)| field.ends_with("_id")) {
                if let Some(real) = story.replies.values().find_map(|reply| reply.get(field)) {
                    *id = real.clone();
                }
            }
            for (path, arguments) in excesses(tool.schema(), &good) {
                let (what, arguments, started) =
                    (format!("{}{path}", tool.name), arguments.to_string(), Instant::now());
                let answer = server.call_with_text(tool.name, &arguments).await.with_context(|| what.clone())?;
                self.note(&what, started)?;
                // An element of a list may be refused alone.
                let said = answer.unwrap_or_else(|error| error).to_string();
                let is_refused =
                    ["too_large", "invalid_argument", r#""facts_rejected":1"#].iter().any(|it| said.contains(it));
                ensure!(is_refused, "{what} has no limit: {}", excerpt(&said));
                ensure!(said.len() < 30_000, "the refusal of {what} is {} bytes long", said.len());
            }
        }
        Ok(())
    }

    async fn of_rate(&mut self, trial: &Trial, server: &mut impl Calls) -> Result<()> {
        let (tool, arguments) = trial.server.writes[0].list;
        for _ in 0..2 * RATE_LIMIT {
            let started = Instant::now();
            if let Err(error) = server.call_with_text(tool, arguments).await? {
                ensure!(error["code"] == "rate_limited" && error["retry_after_ms"].is_u64(), "a burst gave {error}");
                return self.note("a call past the rate", started);
            }
        }
        bail!("the rate is not limited")
    }

    /// Of each kind, a file of 4 GiB that takes no room, and one of endless nesting.
    async fn of_files(&mut self, trial: &Trial, store: &TestStore) -> Result<()> {
        let mut kinds = vec![(&files::IMPORT, "export.jsonl".to_owned())];
        for parser in trial.server.parsers {
            let samples = files::samples_of(&trial.server, parser)?.into_iter().take(trial.size(1, usize::MAX));
            kinds.extend(samples.map(|sample| (parser, sample.name)));
        }
        let empty = trial.store().await?;
        for (parser, name) in kinds {
            let store = if parser.command[0] == "import" { &empty } else { store };
            let nesting = match name.rsplit('.').next() {
                Some("toml") => Some("a = ".to_owned() + &"[".repeat(100_000)),
                Some("json" | "jsonl" | "yaml") => Some("[".repeat(100_000)),
                Some("html") => Some("<div>".repeat(100_000)),
                _ => None,
            };
            for (size, text) in [("huge", Some(String::new())), ("deep", nesting)] {
                let Some(text) = text else { continue };
                let paths = files::lay_out(store, [Ok((name.as_str(), text.into()))])?;
                if size == "huge" {
                    fs::File::options().write(true).open(&paths[0])?.set_len(4 << 30)?;
                }
                let (what, started) = (format!("a {size} {name}"), Instant::now());
                let output = files::read(trial, store, parser, &paths).await.with_context(|| what.clone())?;
                self.note(&what, started)?;
                let said = files::said_in(&output);
                let is_refused = output.status.code() == Some(2) && !said.contains("out of memory");
                ensure!(is_refused, "{what} ended with {}: {}", output.status, excerpt(&said));
            }
        }
        Ok(())
    }

    fn note(&mut self, what: &str, started: Instant) -> Result<()> {
        let time = started.elapsed();
        ensure!(time <= self.allowed, "refusing {what} took {time:?}");
        self.count += 1;
        if time > self.slowest.0 {
            self.slowest = (time, what.into());
        }
        Ok(())
    }
}

/// Each way to make one part of `example` too long, too many or too deep, with that part's path.
fn excesses(schema: &Value, example: &Value) -> Vec<(String, Value)> {
    let past = |limit: &str, otherwise| schema[limit].as_u64().map_or(otherwise, |most| most as usize + 1);
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        (Some("string"), _) if schema["enum"].is_null() => {
            vec![(String::new(), "a".repeat(past("maxLength", ANY_TEXT_CHARS)).into())]
        }
        (Some("array"), _) => {
            let plain = if schema["items"]["type"] == "object" { json!({}) } else { "a".into() };
            let element = example.get(0).cloned().unwrap_or(plain);
            let inner = excesses(&schema["items"], &element).into_iter();
            let inner = inner.map(|(path, excess)| (format!("[0]{path}"), json!([excess])));
            inner.chain([(String::new(), vec![element.clone(); past("maxItems", ANY_LIST_ITEMS)].into())]).collect()
        }
        (Some("object"), Some(fields)) => {
            let of_field = |(field, schema): (&String, &Value)| {
                let replace = |(path, excess)| {
                    let mut changed = example.clone();
                    changed[field] = excess;
                    (format!(".{field}{path}"), changed)
                };
                excesses(schema, &example[field]).into_iter().map(replace).collect::<Vec<_>>()
            };
            fields.iter().flat_map(of_field).collect()
        }
        (Some("object"), None) => {
            let deep = (0..40).fold(json!(1), |inner, _| json!([inner]));
            vec![
                (" (deep)".into(), json!({ "note": deep })),
                (" (long)".into(), json!({ "note": "a".repeat(3 * ANY_TEXT_CHARS) })),
            ]
        }
        _ => Vec::new(),
    }
}
