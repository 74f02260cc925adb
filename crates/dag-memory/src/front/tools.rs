//! The MCP tools. Each is a description beside one call to a service.

mod memory;
mod runs;

use mcp_core::Tool;

use crate::DagMemory;

pub(super) fn all() -> Vec<Tool<DagMemory>> {
    memory::tools().into_iter().chain(runs::tools()).collect()
}
