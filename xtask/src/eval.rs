//! `cargo xtask eval`: scores the chosen sets of public data, or all of them.

mod check_text;
mod documents;
mod extraction;
mod filings;
mod meetings;
mod records;
mod reports;
mod retrieval;
mod tally;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::data::Part;

/// Each value of `--embeddings`, and the mode that it must give.
const MODES: [(&str, &str); 2] = [("on", "hybrid"), ("off", "keyword")];

#[derive(Args)]
pub(crate) struct Eval {
    /// The sets to score [default: all]
    sets: Vec<Set>,
    /// The folder that holds the sets; docs/evaluation.md gives its layout
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// The part to score, of the sets that hold a third back
    #[arg(long, value_enum, default_value_t)]
    part: Part,
}

#[derive(Clone, Copy, ValueEnum)]
enum Set {
    /// decision-brain finds the revenue that a call reports and guides to
    EarningsCalls,
    /// decision-brain answers from a founder's monthly posts
    FounderUpdates,
    /// How many of decision-brain's facts are right
    Precision,
    /// decision-brain reads objections and pains in new wordings
    Remarks,
    /// decision-brain reads none in documents, filings and everyday mail
    FalseRemarks,
    /// decision-brain cites the part of a meeting that a question is about
    Meetings,
    /// decision-brain looks up, computes and quotes from financial reports
    Reports,
    /// decision-brain answers analysts' questions on companies' filings
    Filings,
    /// decision-brain tells true sentences from altered ones
    CheckText,
    /// decision-brain adds up a ledger, a CRM export and a sales workbook
    Records,
    /// decision-brain answers a chief's questions on minutes, updates and handbooks
    Documents,
    /// dag-memory finds stored texts again
    Retrieval,
    /// The same for mcp-memory-service, on locomo
    RetrievalPeer,
}

impl Eval {
    pub(crate) async fn run(self) -> Result<()> {
        for set in if self.sets.is_empty() { Set::value_variants() } else { &self.sets } {
            match *set {
                Set::EarningsCalls => extraction::earnings_calls::run(&self.data).await?,
                Set::FounderUpdates => extraction::founder_updates::run(&self.data).await?,
                Set::Precision => extraction::precision::run(&self.data, self.part).await?,
                Set::Remarks => extraction::remarks::run().await?,
                Set::FalseRemarks => extraction::false_remarks::run(&self.data, self.part).await?,
                Set::Meetings => meetings::run(&self.data, self.part)?,
                Set::Reports => reports::run(&self.data, self.part)?,
                Set::Filings => filings::run(&self.data, self.part)?,
                Set::CheckText => check_text::run(&self.data, self.part)?,
                Set::Records => records::run(&self.data, self.part)?,
                Set::Documents => documents::run(&self.data, self.part)?,
                Set::Retrieval => retrieval::run(&self.data).await?,
                Set::RetrievalPeer => retrieval::run_peer(&self.data)?,
            }
        }
        Ok(())
    }
}
