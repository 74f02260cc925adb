//! `init`: writes the settings file, with a seat for each agent program that is installed.

use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use mcp_core::agents::Kind;
use mcp_core::child::Program;
use mcp_core::cli::output;
use mcp_core::{Error, Result};
use serde_json::json;

use super::Invocation;
use crate::codes;
use crate::settings::{DEFAULT_SEATS, Settings};

/// The arguments of `init`.
#[derive(clap::Args)]
pub struct Init {
    /// Seat the three built-in diff inspectors, which need no model
    #[arg(long)]
    inspectors: bool,
    /// Print the settings instead of writing them
    #[arg(long)]
    print: bool,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

const PREAMBLE: &str = r#"# The settings of magi-board. Changes to the seats take effect without a restart.
# claude, codex and gemini are started with no shell, no writing tools, no hooks and none of your MCP servers.

arbiters = ["human"]               # the people who open and arbitrate decisions
"#;

const API_EXAMPLE: &str = r#"
# A seat can also be a model behind an API:
#
# [[seats]]
# name = "local"
# persona = "Weighs what the others overlook."
# type = "api"
# provider = "openai"              # or "anthropic"
# base_url = "http://127.0.0.1:11434/v1"
# model = "qwen3"
"#;

impl Init {
    pub(super) fn run(self, context: &Invocation) -> Result<ExitCode> {
        let is_installed = |program: &&str| !self.inspectors && Program::new(program).locate().is_some();
        let programs: Vec<_> = Kind::ALL.map(Kind::program).into_iter().filter(is_installed).collect();
        let text = if self.inspectors { inspectors()? } else { with_agents(&programs) };
        if self.print {
            output::verbatim(text);
            return Ok(ExitCode::SUCCESS);
        }
        let (path, settings) = (context.settings().path(), text.parse::<Settings>()?);
        write(path, &text, self.force)?;
        if context.json() {
            output::json(&json!({"path": path.to_string_lossy(), "programs": programs}));
        } else {
            output::line(format_args!("Wrote {}.\n", path.display()));
            self.explain(&settings, &programs);
        }
        Ok(ExitCode::SUCCESS)
    }

    fn explain(&self, settings: &Settings, programs: &[&str]) {
        let rows = settings.seats.iter().map(|seat| {
            let head = seat.head.as_ref().map_or_else(|| "external".to_owned(), |head| head.model.name());
            [seat.name.clone(), head, seat.persona.clone()]
        });
        output::table(["seat", "head", "persona"], rows);
        match programs {
            [] if !self.inspectors => {
                return output::line(
                    "\nNone of claude, codex and gemini was found, so the seats are external. Give them a program or an \
                     API in the file, or run `magi-board init --inspectors --force` for heads that need no model.",
                );
            }
            [only] => output::line(format_args!("\nAll three run {only}, so they may share its blind spots.")),
            _ => {}
        }
        output::line("\nTry: git diff | magi-board decide \"Safe to merge?\" --context -");
    }
}

/// The sample council, with this very program as its heads, wherever it is installed.
pub(super) fn inspectors() -> Result<String> {
    let program = toml::Value::from(env::current_exe().map_err(Error::internal)?.to_string_lossy().as_ref());
    Ok(include_str!("../../../sample/inspectors.toml").replace(r#"["magi-board","#, &format!("[{program},")))
}

/// The programs take the seats in turn, so that the council is as mixed as it can be.
fn with_agents(programs: &[&str]) -> String {
    let mut text = PREAMBLE.to_owned();
    let mut programs = programs.iter().cycle();
    for (name, persona) in DEFAULT_SEATS {
        let _ = write!(text, "\n[[seats]]\nname = \"{name}\"\npersona = \"{persona}\"\n");
        let _ = match programs.next() {
            Some(program) => writeln!(text, "type = \"command\"\ncommand = [{program:?}]\ntimeout_secs = 900"),
            None => {
                writeln!(text, "type = \"external\"                  # or \"command\", with command = [\"PROGRAM\"]")
            }
        };
    }
    text + API_EXAMPLE
}

fn write(path: &Path, text: &str, force: bool) -> Result<()> {
    if !force && path.metadata().is_ok_and(|existing| existing.len() > 0) {
        let message = format!("{} exists, and was left as it is.", path.display());
        return Err(Error::new(
            codes::INVALID_SETTINGS,
            message,
            "Give --force to replace it, or --print to see the seats.",
        ));
    }
    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text)).map_err(|cause| {
        let message = format!("{} cannot be written: {cause}.", path.display());
        Error::new(codes::INVALID_SETTINGS, message, "Give --config another path.")
    })
}
