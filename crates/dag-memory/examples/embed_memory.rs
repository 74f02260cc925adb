//! The memory bank as a library: `cargo run -p dag-memory --example embed_memory --no-default-features`.

use dag_memory::memory::{AddMemory, Category, MemoryBank, SearchMemories};
use dag_memory::{Caller, Config, Embeddings, Project, roles};

#[tokio::main]
#[expect(clippy::print_stdout, reason = "an example prints")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let mut config = Config::new(folder.path().join("memory.db"));
    config.project = Project::named("shop")?;
    config.search.embeddings = Embeddings::Off;
    let bank = MemoryBank::open(config).await?;
    let agent = Caller::named("builder", roles::AGENT);

    bank.add(&agent, AddMemory::new("The test database listens on port 5432.")).await?;
    let mut correction = AddMemory::new("The test database listens on port 5433.");
    correction.category = Category::Gotcha;
    let added = bank.add(&agent, correction.clone()).await?;

    // The bank points out what is worded alike. Whether that is out of date is for the caller to say.
    correction.supersedes = added.similar.first().map(|similar| similar.id);
    bank.add(&agent, correction).await?;

    for memory in bank.search(&agent, SearchMemories::for_text("which port for tests?")).await?.memories {
        println!("#{} {}: {}", memory.id, memory.category, memory.content);
    }
    Ok(())
}
