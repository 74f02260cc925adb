//! How fast decision-brain ingests real text, and how ingesting and asking slow down as its facts grow tenfold.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::{Days, NaiveDate};
use mcp_core::cli::output;
use serde_json::{Value, json};

use super::times::{median, millis};
use crate::data::{paths_in, text_in};
use crate::session::Session;
use crate::workspace::{release_binary, root};

const SIZES: [u64; 2] = [10_000, 100_000];
const SETS: [(&str, &str); 4] =
    [("earnings-calls", "call"), ("founder-updates", "doc"), ("documents", "doc"), ("meetings", "call")];
const ITEMS_A_CALL: usize = 50;
const ACCOUNTS: usize = 500;
const ROUNDS: usize = 15;

/// Figures, rankings, lists, passages, and one question with no answer.
const QUESTIONS: [&str; 10] = [
    "What is our runway?",
    "What was revenue last quarter?",
    "What was total revenue in March 2022?",
    "How has profit changed over time?",
    "Which objection is costing us deals?",
    "Is our ICP mid-market or enterprise?",
    "Who are our competitors?",
    "What are the main risks?",
    "What did they say about supply chain delays?",
    "What is our policy on parental leave?",
];

struct Text {
    source_type: &'static str,
    body: String,
}

/// A brain, and how many items it has been sent.
struct Filled {
    session: Session,
    items: usize,
    facts: u64,
    _folder: tempfile::TempDir,
}

pub(super) fn run(data: Option<&Path>) -> Result<()> {
    let binary = release_binary("decision-brain")?;
    let texts = texts_in(data.context("the brain's benchmark needs --data")?)?;
    let megabytes = texts.iter().map(|text| text.body.len()).sum::<usize>() as f64 / 1e6;
    let mut times = Vec::new();
    let mut dense = Vec::new();
    for _ in 0..3 {
        let mut brain = Filled::start(&binary)?;
        times.push(texts.chunks(ITEMS_A_CALL).map(|batch| brain.ingest(batch)).sum::<Result<Duration>>()?);
        dense = brain.sentences_with_facts()?;
    }
    let rate = megabytes / median(times).as_secs_f64();
    output::line(format_args!("Ingesting {} documents, {megabytes:.1} MB: {rate:.1} MB a second.", texts.len()));

    let mut brains = Vec::new();
    for size in SIZES {
        let mut brain = Filled::start(&binary)?;
        let mut batches = dense.chunks(ITEMS_A_CALL).cycle();
        while brain.facts < size {
            brain.ingest(batches.next().context("the texts have no facts")?)?;
        }
        output::note(format_args!("{} facts from {} items", brain.facts, brain.items));
        brains.push(brain);
    }
    // The two stores take turns, so that a busy moment on the machine falls on both.
    let mut rows = Vec::new();
    let mut totals = [Duration::ZERO; 2];
    for question in QUESTIONS {
        let times = in_turns(&mut brains, 0..ROUNDS, |brain, _| {
            Ok(brain.session.call("ask", json!({"question": question}))?.1)
        })?;
        totals = [totals[0] + times[0], totals[1] + times[1]];
        rows.push(row(question, times));
    }
    rows.push(row("ask, mean of these", totals.map(|total| total / QUESTIONS.len() as u32)));
    for (name, items) in [("ingest one whole document", &texts), ("ingest one item that is all facts", &dense)] {
        let sample = items.iter().step_by(items.len().div_ceil(40));
        rows.push(row(name, in_turns(&mut brains, sample, |brain, text| brain.ingest(std::slice::from_ref(text)))?));
    }
    output::table(["median over stdio", "10,000 facts", "100,000 facts", "ratio"], rows);
    Ok(())
}

impl Filled {
    fn start(binary: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let session = Session::start(&mut crate::brain::server(binary, folder.path(), "off")?)?;
        Ok(Self { session, items: 0, facts: 0, _folder: folder })
    }

    /// Sends each text as a new source. Eight share a day, and a mail has one of a few hundred accounts.
    fn ingest(&mut self, texts: &[Text]) -> Result<Duration> {
        let item = |(number, text): (usize, &Text)| {
            let day = NaiveDate::from_ymd_opt(2022, 7, 1).unwrap_or_default() + Days::new(number as u64 / 8);
            let account = (text.source_type == "email").then(|| format!("Account {}", number % ACCOUNTS));
            json!({
                "source_type": text.source_type, "source_ref": format!("item {number}"), "body": text.body,
                "valid_at": day, "metadata": {"account": account},
            })
        };
        let (reply, time) =
            self.session.call("ingest_items", json!({"items": Vec::from_iter((self.items..).zip(texts).map(item))}))?;
        ensure!(reply["ingested"] == texts.len(), "not every item was ingested: {}", reply["results"]);
        self.items += texts.len();
        self.facts += reply["facts_added"].as_u64().unwrap_or_default();
        Ok(time)
    }

    /// Each source cut down to the passages that yielded facts, and the sample company's calls and mails. Repeating
    /// these piles facts onto the same predicates and periods, which is the hardest way for a store to grow.
    fn sentences_with_facts(&mut self) -> Result<Vec<Text>> {
        let (mut bodies, mut arguments) = (std::collections::BTreeMap::<String, String>::new(), json!({"limit": 200}));
        loop {
            let (page, _) = self.session.call("query_facts", arguments.clone())?;
            for fact in page["facts"].as_array().into_iter().flatten() {
                let (body, quote) =
                    (bodies.entry(text_of(&fact["source_ref"])).or_default(), text_of(&fact["verbatim_quote"]));
                if !body.contains(&quote) {
                    body.extend([&quote, "\n\n"]);
                }
            }
            if page["has_more"] != true {
                break;
            }
            arguments["cursor"] = page["next_cursor"].clone();
        }
        let sample: Value = toml::from_str(&text_in(&root().join("crates/decision-brain/sample/company.toml"))?)?;
        let of_sample = sample["items"].as_array().into_iter().flatten().map(|item| Text {
            source_type: if item["metadata"]["account"].is_null() { "note" } else { "email" },
            body: text_of(&item["body"]),
        });
        Ok(bodies.into_values().map(|body| Text { source_type: "doc", body }).chain(of_sample).collect())
    }
}

fn texts_in(data: &Path) -> Result<Vec<Text>> {
    let mut texts = Vec::new();
    for (set, source_type) in SETS {
        for path in paths_in(&data.join(set))? {
            texts.push(Text { source_type, body: text_in(&path)? });
        }
    }
    Ok(texts)
}

/// The median time of `work` on each of the two brains.
fn in_turns<T: Copy>(
    brains: &mut [Filled],
    inputs: impl Iterator<Item = T>,
    work: impl Fn(&mut Filled, T) -> Result<Duration>,
) -> Result<[Duration; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for input in inputs {
        for (brain, times) in brains.iter_mut().zip(&mut times) {
            times.push(work(brain, input)?);
        }
    }
    Ok(times.map(median))
}

fn row(measure: &str, [small, large]: [Duration; 2]) -> [String; 4] {
    [measure.to_owned(), millis(small), millis(large), format!("{:.2}", large.div_duration_f64(small))]
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
