//! The integration tests of mcp-core.

mod child;
