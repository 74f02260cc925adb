//! The brain inside a program of your own: `cargo run -p decision-brain --no-default-features --example embed_brain`.
#![expect(clippy::print_stdout, reason = "an example shows its result")]

use decision_brain::{
    Ask, Brain, Caller, Config, Embeddings, HumanDecision, IngestItems, Item, LogDecision, SourceType,
};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let mut config = Config::new(folder.path().join("brain.db"));
    config.settings.venture = Some("Loom".into());
    config.settings.embeddings = Embeddings::Off;
    let (brain, owner) = (Brain::open(config).await?, Caller::owner());

    let update = Item::new(SourceType::Doc, "update.md", "We have 18 months of runway.").dated("2026-03-02");
    brain.ingest_items(&owner, IngestItems::new([update])).await?;

    let asked = brain.ask(&owner, Ask::new("What is our runway?").proposing("Put off fundraising")).await?;
    println!("{}\n", asked.brief.answer);
    let id = asked.decision_id.ok_or("only a dry run has no decision")?;
    brain.log_decision(&owner, LogDecision::new(id, HumanDecision::Approved)).await?;

    let plan = Item::new(SourceType::Note, "plan.md", "Runway drops to 9 months once we hire.").dated("2026-03-20");
    brain.ingest_items(&owner, IngestItems::new([plan])).await?;
    for decision in brain.inbox(&owner).await?.needs_review.decisions {
        for change in decision.review_reasons {
            println!("Look again at decision {}. {}", decision.decision_id, change.reason);
        }
    }
    brain.close().await;
    Ok(())
}
