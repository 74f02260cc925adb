//! Hands a script to its shell.

use std::io;
use std::path::Path;

use mcp_core::child::Program;
use tempfile::TempPath;

use super::program_from;
use crate::pipeline::Shell;
use crate::pipeline::shell::{SCRIPT_FILE, stem};
use crate::workspace::private_file;

/// The program that runs `script`, and the file in `scratch` that it reads, which lasts until it is dropped.
pub(crate) fn program(
    script: &str,
    shell: &Shell,
    origin: &Path,
    scratch: &Path,
) -> io::Result<(Program, Option<TempPath>)> {
    let Shell::Program(words) = shell else {
        // On the script's first line, so that the shell's messages have the right line numbers.
        let script = if cfg!(windows) { chained_for_cmd(script) } else { format!("set -e; {script}") };
        return Ok((Program::shell(script), None));
    };
    let (suffix, before, after) = match words.first().map(|program| stem(program)) {
        Some("pwsh" | "powershell") => (
            ".ps1",
            "$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true; ",
            "\nif (Test-Path variable:LASTEXITCODE) { exit $LASTEXITCODE }",
        ),
        Some("cmd") => (".cmd", "@echo off\n", ""),
        _ => ("", "", ""),
    };
    let path =
        private_file(scratch, "script-", suffix, format!("{before}{script}{after}\n").as_bytes())?.into_temp_path();
    let words: Vec<String> = words.iter().map(|word| word.replace(SCRIPT_FILE, &path.to_string_lossy())).collect();
    Ok((program_from(&words, origin), Some(path)))
}

/// `cmd.exe` reads only the first line of a command, and has no `-e`. So the lines become one, joined by `&&`.
fn chained_for_cmd(script: &str) -> String {
    let is_remark = |line: &str| line.starts_with("::") || line.to_lowercase().split(' ').next() == Some("rem");
    let script = script.replace("^\n", "");
    let lines: Vec<&str> = script.lines().map(str::trim).filter(|line| !line.is_empty() && !is_remark(line)).collect();
    if let [only] = lines[..] {
        return only.to_owned();
    }
    let mut chain = String::new();
    for line in lines {
        // Each command has brackets of its own, or an `if` would take in the lines after it.
        let (opens, closes) = (line.ends_with('('), line.starts_with(')'));
        if !closes {
            chain.push_str(if chain.is_empty() || chain.ends_with('(') { "(" } else { " && (" });
        }
        chain.push_str(line);
        chain.push_str(if opens { "" } else { ")" });
    }
    chain
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_line_for_cmd_depends_on_the_one_before() {
        for (script, expected) in [
            ("echo one\n", "echo one"),
            ("npm ci\n\nREM then\nnpm ^\ntest", "(npm ci) && (npm test)"),
            ("if exist a (\n  b\n  c\n) else (\n  d\n)\ne", "(if exist a ((b) && (c)) else ((d))) && (e)"),
        ] {
            assert_eq!(super::chained_for_cmd(script), expected);
        }
    }
}
