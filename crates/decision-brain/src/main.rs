//! The `decision-brain` binary.

fn main() -> std::process::ExitCode {
    decision_brain::cli::main()
}
