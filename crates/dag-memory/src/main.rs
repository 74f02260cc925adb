//! The `dag-memory` binary.

fn main() -> std::process::ExitCode {
    mcp_core::cli::run::<dag_memory::cli::DagApp>()
}
