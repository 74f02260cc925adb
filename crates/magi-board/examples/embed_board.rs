//! The board as a library, with seats that are plain functions:
//! `cargo run -p magi-board --example embed_board --no-default-features`.

#![expect(clippy::print_stdout, reason = "an example shows its result")]

use magi_board::{Board, Caller, CastPosition, Config, Position, StartDecision, roles};

const PLAN: &str = "Drop the old orders table on Friday evening. A backup is taken first.";

fn judge(seat: &str, plan: &str) -> (Position, &'static str) {
    match seat {
        "data" if !plan.contains("backup") => (Position::No, "Nothing could be restored."),
        "support" if plan.contains("Friday") => (Position::No, "Nobody is here at the weekend."),
        _ => (Position::Yes, "I see nothing against it."),
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let settings = "seats = [{ name = 'data' }, { name = 'support' }, { name = 'product' }]".parse()?;
    let board = Board::open(Config::new(folder.path().join("board.db")).with_settings(settings)).await?;

    let planner = Caller::named("planner", roles::PROPOSER);
    let mut question = StartDecision::new("Go ahead with the plan?");
    question.context = Some(PLAN.to_owned());
    let started = board.start_decision(&planner, question).await?;

    for seat in &started.seats {
        let (position, reasoning) = judge(seat, PLAN);
        let vote = CastPosition::new(started.decision_id, position, reasoning);
        board.cast_position(&Caller::named(seat, roles::SEAT), vote).await?;
    }
    println!("{}", board.get_record(&planner, started.decision_id).await?.to_markdown());
    board.close().await;
    Ok(())
}
