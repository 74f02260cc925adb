//! The `dag-memory` binary.

fn main() -> std::process::ExitCode {
    dag_memory::cli::main()
}
