//! The `magi-board` binary.

fn main() -> std::process::ExitCode {
    mcp_core::cli::run::<magi_board::cli::BoardApp>()
}
