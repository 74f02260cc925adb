//! The memory bank: what agents and people have learned about a project. It can be used without any pipeline.

mod adding;
mod bank;
mod finding;
mod forgetting;
mod history;
mod origin;
mod recalling;
mod record;
#[cfg(feature = "web")]
mod relabelling;
mod similarity;
mod store;

use mcp_core::Error;

pub use adding::{AddMemory, AddStatus, Added};
pub use bank::{MemoryBank, MemoryStats};
pub use finding::{MemoryPage, SearchMemories};
pub use forgetting::{ForgetMemory, Forgotten};
pub(crate) use history::RunHistory;
pub use origin::{ContextSource, Origin};
pub use recalling::{RecallStage, Recalled, RecentRun};
pub use record::{Category, Memory, RunOutcome};
pub use similarity::Similar;

use crate::codes::MEMORY_NOT_FOUND;

const MAX_TAGS: usize = 20;
pub(crate) const MAX_TAG_CHARS: usize = 100;
/// The longest name of a pipeline or a stage.
const MAX_NAME_CHARS: usize = 200;

fn not_found(id: i64, field: &str) -> Error {
    let message = format!("No memory of this project has id {id}.");
    Error::new(MEMORY_NOT_FOUND, message, "Call memory_search to see the ids that exist.").with_field(field)
}

/// The label on a reply that is stored under an idempotency key and quotes this memory. Forgetting erases by it.
fn label(id: i64) -> String {
    format!("memory:{id}")
}
