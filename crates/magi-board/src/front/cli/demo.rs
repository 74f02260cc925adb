//! `demo`: three inspectors debate a sample diff.

use std::process::ExitCode;

use mcp_core::cli::{DemoStore, output};
use mcp_core::{Caller, Result};

use super::debate::Debate;
use super::quoting::indented;
use super::{Invocation, init, outcome, until_interrupted};
use crate::{Board, Config, Protocol, StartDecision};

const SAMPLE_DIFF: &str = include_str!("../../../sample/retry-refunds.diff");

const NEXT_STEPS: &str = "
The heads were `magi-board inspect`, which judges any diff by fixed checks. To judge your own changes:

    magi-board init        # seats the agent programs that you have; --inspectors seats these three
    git diff | magi-board decide \"Safe to merge?\" --context -";

pub(super) async fn run(context: &Invocation) -> Result<ExitCode> {
    let store = DemoStore::new(context)?;
    let board = Board::open(Config::new(store.location()).with_settings(init::inspectors()?.parse()?)).await?;
    let ended = debate_the_sample(&board, store.is_kept(), context.json()).await;
    board.close().await;
    ended.map(|()| ExitCode::SUCCESS)
}

async fn debate_the_sample(board: &Board, leave_a_split: bool, as_json: bool) -> Result<()> {
    let show: fn(String) = if as_json { drop } else { output::line };
    show(format!("A change to judge:\n\n{}", indented(SAMPLE_DIFF)));
    let request = StartDecision {
        context: Some(SAMPLE_DIFF.to_owned()),
        artifact: Some("branch retry-refunds".to_owned()),
        protocol: Protocol::Adaptive,
        ..StartDecision::new("Is the change that retries refunds safe to merge?")
    };
    let caller = until_interrupted(Caller::owner());
    let id = board.start_decision(&caller, request.clone()).await?.decision_id;
    let dossier = Debate { id, through_split: false, show }.follow(board, &caller).await?;
    outcome::conclude(&dossier, as_json);
    if leave_a_split {
        // With one round the same heads do not agree, which leaves the store with something to arbitrate.
        let title = "Can the refund retries ship today, without a second look?".to_owned();
        let id = board
            .start_decision(&caller, StartDecision { title, protocol: Protocol::Vote, ..request })
            .await?
            .decision_id;
        let summary = Debate::on_stderr(id, true).follow(board, &caller).await?.summary();
        show(format!(
            "\nDecision {id} put the same change to a single vote. {summary}\nRule on it with `arbitrate {id}`, or under `serve --http 8080`, with the same --db."
        ));
    }
    show(NEXT_STEPS.to_owned());
    Ok(())
}
