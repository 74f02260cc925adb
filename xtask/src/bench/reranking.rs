//! How long an `ask` that reranks takes, beside what onnxruntime needs for the same pairs and nothing else.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use mcp_core::cli::output;
use serde_json::{Value, json};

use super::times::{median, millis};
use crate::session::Session;
use crate::workspace::{cache, python_for, release_binary, root};

const MODEL: &str = "ms-marco-MiniLM-L6-v2";
const ROUNDS: usize = 7;
const QUESTIONS: [&str; 5] = [
    "Why did the website redesign go badly?",
    "What did they say about supply chain delays?",
    "How long can a contract be extended?",
    "Who is helping us with product strategy?",
    "What is our policy on parental leave?",
];

pub(super) fn run(data: Option<&Path>) -> Result<()> {
    let (binary, data) = (&release_binary("decision-brain")?, data.context("the reranking benchmark needs --data")?);
    let folder = tempfile::tempdir()?;
    // The models are fetched into a folder that the peer can be told of.
    let home = cache("reranker")?;
    let mut ingest = crate::brain::command(binary, folder.path(), "on")?;
    ingest.env("XDG_CACHE_HOME", &home);
    let ingested = ingest.arg("ingest").args(["documents", "founder-updates"].map(|set| data.join(set))).output()?;
    ensure!(ingested.status.success(), "nothing was ingested: {}", String::from_utf8_lossy(&ingested.stderr));
    let log = folder.path().join("log");
    let mut server = crate::brain::server(binary, folder.path(), "on")?;
    let mut brain =
        Session::start(server.env("XDG_CACHE_HOME", &home).args(["--log", "debug"]).stderr(File::create(&log)?))?;
    crate::brain::ask(&mut brain, QUESTIONS[0])?;

    let mut peer = Command::new(python_for("reranker")?);
    let model = home.join("cabinet/models").join(MODEL);
    peer.arg(root().join("xtask/python/reranker.py")).arg(model).arg(&home);
    let mut peer = peer.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut replies = BufReader::new(peer.stdout.take().context("a pipe")?).lines();

    let (mut rows, mut totals) = (Vec::new(), [Duration::ZERO; 3]);
    for question in QUESTIONS {
        let (mut times, mut lengths) = (<[Vec<Duration>; 3]>::default(), Vec::new());
        // The two take turns, so that a busy moment on the machine falls on both.
        for _ in 0..ROUNDS {
            let logged = fs::read_to_string(&log)?.len();
            times[0].push(brain.call("ask", json!({"question": question, "dry_run": true}))?.1);
            lengths = pair_lengths(&fs::read_to_string(&log)?[logged..]);
            ensure!(!lengths.is_empty(), "nothing was reranked for {question:?}");
            writeln!(peer.stdin.as_mut().context("a pipe")?, "{}", json!({"lengths": lengths}))?;
            let reply: Value = serde_json::from_str(&replies.next().context("the peer ended")??)?;
            for (times, weights) in times[1..].iter_mut().zip(["float32", "int8"]) {
                times.push(Duration::from_secs_f64(reply[weights].as_f64().context("the peer gave no time")?));
            }
        }
        let times = times.map(median);
        totals = std::array::from_fn(|column| totals[column] + times[column]);
        rows.push(row(
            question,
            &format!("{} of {} tokens in all", lengths.len(), lengths.iter().sum::<usize>()),
            times,
        ));
    }
    drop(peer.stdin.take());
    peer.wait()?;
    rows.push(row("mean of these", "", totals.map(|total| total / QUESTIONS.len() as u32)));
    output::table(
        ["median over stdio", "pairs", "whole ask", "onnxruntime", "ratio", "with int8 weights", "ratio"],
        rows,
    );
    Ok(())
}

/// The tokens of each pair that the server logged.
fn pair_lengths(log: &str) -> Vec<usize> {
    let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let lengths = events.filter_map(|event| serde_json::from_str::<Vec<usize>>(event["tokens"].as_str()?).ok());
    lengths.flatten().collect()
}

fn row(measure: &str, pairs: &str, [ours, exact, small]: [Duration; 3]) -> [String; 7] {
    let ratio = |peer: Duration| format!("{:.2}", ours.div_duration_f64(peer));
    [measure.to_owned(), pairs.to_owned(), millis(ours), millis(exact), ratio(exact), millis(small), ratio(small)]
}
