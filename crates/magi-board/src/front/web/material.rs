//! Shows the material that a decision is about exactly as the seats got it, with a diff's lines in colour.

use askama::Template;
use mcp_core::web::exact;

use crate::Message;

#[derive(Template)]
#[template(path = "material.html")]
pub(super) struct Material {
    message: Message,
}

impl Material {
    pub(super) fn of(message: Message) -> Self {
        Self { message }
    }

    /// Runs of lines, each with its class.
    fn runs(&self) -> Vec<(&'static str, String)> {
        let body = &self.message.body;
        let is_diff = body.lines().any(|line| line.starts_with("@@ -"));
        let lines: Vec<_> = body.lines().map(|line| (if is_diff { class_of(line) } else { "" }, line)).collect();
        let runs = lines.chunk_by(|(left, _), (right, _)| left == right);
        runs.map(|run| (run[0].0, run.iter().flat_map(|(_, line)| [line, "\n"]).collect())).collect()
    }
}

fn class_of(line: &str) -> &'static str {
    let starts = [
        ("diff ", "file"),
        ("index ", "muted"),
        ("--- ", "muted"),
        ("+++ ", "muted"),
        ("@@", "hunk"),
        ("+", "added"),
        ("-", "removed"),
    ];
    starts.iter().find(|(start, _)| line.starts_with(start)).map_or("", |(_, class)| class)
}
