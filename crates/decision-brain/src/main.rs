//! The `decision-brain` binary.

fn main() -> std::process::ExitCode {
    mcp_core::cli::run::<decision_brain::cli::BrainApp>()
}
