//! How fast decision-brain takes in a long ledger and adds up some of its rows, beside sqlite3.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::{Days, NaiveDate};
use mcp_core::cli::output;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::times::{median, millis};
use crate::footprint::peak_kib;
use crate::session::Session;
use crate::workspace::release_binary;

const ROWS: u64 = 500_000;
const INGESTS: usize = 3;
const SUMS: usize = 9;
const PAYEES: [(&str, &str); 8] = [
    ("Software", "GITHUB INC"),
    ("Software", "FIGMA MONTHLY"),
    ("Travel", "UBER *TRIP"),
    ("Travel", "LUFTHANSA"),
    ("Meals", "SQ *CORNER DELI"),
    ("Freight", "DHL EXPRESS"),
    ("Sales", "ACH CREDIT NORTHWIND"),
    ("Sales", "WIRE IN CONTOSO"),
];

/// Each question, and the rows that sqlite3 adds up for it. The second searches half a million descriptions.
const QUESTIONS: [(&str, &str); 2] = [
    ("How much did we spend on travel in 2024?", "Category = 'Travel' AND Date BETWEEN '2024-01-01' AND '2024-12-31'"),
    ("How much did we pay Lufthansa?", "Description LIKE '%Lufthansa%'"),
];

pub(super) fn run() -> Result<()> {
    let (binary, files) = (release_binary("decision-brain")?, tempfile::tempdir()?);
    let ledger = files.path().join("ledger.csv");
    write_ledger(&ledger)?;
    let (mut ours, mut theirs, mut peak, mut folder) = (Vec::new(), Vec::new(), 0, tempfile::tempdir()?);
    // The two take turns, so that a busy moment on the machine falls on both.
    for _ in 0..INGESTS {
        folder = tempfile::tempdir()?;
        let (time, kib) = timed(crate::brain::command(&binary, folder.path(), "off")?.arg("ingest").arg(&ledger))?;
        ours.push(time);
        peak = peak.max(kib);
        theirs.push(timed(sqlite(folder.path()).arg(format!(".import --csv '{}' ledger", ledger.display())))?.0);
    }
    let mut rows = vec![row("ingest", ours, theirs)];
    let mut brain = Session::start(&mut crate::brain::server(&binary, folder.path(), "off")?)?;
    for (question, condition) in QUESTIONS {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..SUMS {
            let (reply, time) = brain.call("ask", json!({"question": question, "dry_run": true}))?;
            ours.push(time);
            let began = Instant::now();
            let printed =
                sqlite(folder.path()).arg(format!("SELECT -sum(Amount) FROM ledger WHERE {condition}")).output()?;
            theirs.push(began.elapsed());
            let (sum, figure) = (String::from_utf8(printed.stdout)?.trim().parse::<f64>()?, &reply["brief"]["figure"]);
            ensure!(
                figure["number"].as_f64().is_some_and(|it| (it - sum).abs() < 0.01),
                "{question} gave {figure}, not {sum}"
            );
        }
        rows.push(row(question, ours, theirs));
    }
    drop(brain);
    output::table(["500,000 rows, median", "decision-brain", "sqlite3", "ratio"], rows);
    let mib = |path: &Path| anyhow::Ok(path.metadata()?.len() >> 20);
    let [file, store, database] =
        [&ledger, &folder.path().join("brain.db"), &folder.path().join("plain.db")].map(|it| mib(it));
    output::line(format_args!(
        "Ingesting took {} MiB at most. The file has {} MiB, the store {} MiB and sqlite3's {} MiB.",
        peak >> 10,
        file?,
        store?,
        database?
    ));
    Ok(())
}

/// Five years of a busy account, in which nearly every reference, description, amount and balance is another.
fn write_ledger(path: &Path) -> Result<()> {
    let (mut file, mut random) = (BufWriter::new(File::create(path)?), StdRng::seed_from_u64(1));
    let (first, mut balance) = (NaiveDate::from_ymd_opt(2021, 1, 1).context("a date")?, 0_i64);
    writeln!(file, "Date,Reference,Description,Category,Amount,Balance")?;
    for row in 0..ROWS {
        let (category, payee) = PAYEES[random.random_range(0..PAYEES.len())];
        let cents = random.random_range(100..500_000_i64) * if category == "Sales" { 3 } else { -1 };
        balance += cents;
        let (day, mark) = (first + Days::new(row * 1826 / ROWS), random.random_range(0..10_000_000));
        let [amount, balance] = [cents, balance].map(|cents| cents as f64 / 100.0);
        writeln!(file, "{day},TX{row:07},{payee} {mark:07},{category},{amount:.2},{balance:.2}")?;
    }
    Ok(file.flush()?)
}

fn sqlite(folder: &Path) -> Command {
    let mut command = Command::new("sqlite3");
    command.arg(folder.join("plain.db"));
    command
}

/// How long a program ran, and the most memory that it held, in KiB.
fn timed(command: &mut Command) -> Result<(Duration, u64)> {
    let (began, mut peak) = (Instant::now(), 0);
    let spawned = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let mut child = spawned.with_context(|| format!("{:?} does not start", command.get_program()))?;
    loop {
        peak = peak_kib(child.id()).unwrap_or(peak);
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{:?} failed", command.get_program());
            return Ok((began.elapsed(), peak));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn row(name: &str, ours: Vec<Duration>, theirs: Vec<Duration>) -> [String; 4] {
    let (ours, theirs) = (median(ours), median(theirs));
    [name.to_owned(), millis(ours), millis(theirs), format!("{:.2}", ours.div_duration_f64(theirs))]
}
