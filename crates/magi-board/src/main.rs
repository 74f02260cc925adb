//! The `magi-board` binary.

fn main() -> std::process::ExitCode {
    magi_board::cli::main()
}
