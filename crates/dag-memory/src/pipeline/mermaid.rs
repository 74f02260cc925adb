//! A pipeline's graph as a Mermaid flowchart.

use super::{Action, Pipeline, Stage};

pub(super) fn flowchart(pipeline: &Pipeline) -> String {
    let mut lines = vec!["flowchart TD".to_owned()];
    let ids: Vec<String> = pipeline.stages.iter().enumerate().map(|(position, stage)| id(position, stage)).collect();
    for (stage, id) in pipeline.stages.iter().zip(&ids) {
        let (open, close) = match stage.action {
            Action::Run { .. } => ("[", "]"),
            Action::Agent { .. } => ("([", "])"),
            Action::Approval { .. } => ("{{", "}}"),
            Action::Mcp { .. } => ("[[", "]]"),
        };
        lines.push(format!("    {id}{open}\"{}\"{close}", label(stage)));
    }
    for (stage, id) in pipeline.stages.iter().zip(&ids) {
        let arrow = if stage.always { "-.->" } else { "-->" };
        lines.extend(stage.needs.iter().map(|&need| format!("    {} {arrow} {id}", ids[need])));
    }
    lines.join("\n") + "\n"
}

/// The stage's own name, unless Mermaid would read that as syntax.
fn id(position: usize, stage: &Stage) -> String {
    const KEYWORDS: &[&str] = &[
        "call",
        "class",
        "classDef",
        "click",
        "default",
        "direction",
        "end",
        "flowchart",
        "graph",
        "href",
        "interpolate",
        "linkStyle",
        "style",
        "subgraph",
    ];
    let name = &stage.name;
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !KEYWORDS.contains(&name.as_str());
    if is_plain { name.clone() } else { format!("_{position}") }
}

fn label(stage: &Stage) -> String {
    let marks = [
        stage.agent().map(|agent| agent.name.as_str()),
        stage.condition.as_ref().map(|_| "if"),
        stage.for_each.as_ref().map(|_| "for each"),
        stage.until.as_ref().map(|_| "until"),
    ];
    let marks: Vec<&str> = marks.into_iter().flatten().collect();
    if marks.is_empty() { stage.name.clone() } else { format!("{} ({})", stage.name, marks.join(", ")) }
}
