//! A server's tool manifest, and the reference page that is made from it.

use std::fmt::Write;

use anyhow::{Context, Result};
use mcp_core::{Effect, Registry, Server, Tool};
use serde_json::Value;

use super::Files;

pub(super) fn add<S: Server>(files: &mut Files) -> Result<()> {
    let name = S::ABOUT.name;
    files.insert(format!("docs/tools/{name}.json").into(), Some(format!("{:#}\n", Registry::<S>::manifest())));
    files.insert(format!("docs/tools/{name}.md").into(), Some(reference::<S>()?));
    Ok(())
}

fn reference<S: Server>() -> Result<String> {
    let (about, tools) = (S::ABOUT, S::tools());
    let name = about.name;
    let mut page = format!(
        "<!-- Written by `cargo xtask codegen` from the tools' definitions. -->\n\n# {name}: tools\n\n\
         [{name}.json]({name}.json) has the whole schemas, and [the guide](../{name}.md) shows the tools at work. \
         Beside the codes listed here, any tool can return [the common errors](../errors.md).\n\n## Roles\n\n"
    );
    for role in about.roles {
        writeln!(page, "- `{}`: {}", role.name, role.summary)?;
    }
    let roles: Vec<_> = about.roles.iter().map(|role| role.name).collect();
    writeln!(page, "\n| Tool | {} |\n| --- |{}", roles.join(" | "), " --- |".repeat(roles.len()))?;
    for spec in tools.iter().map(Tool::spec) {
        let cells: Vec<_> = roles.iter().map(|role| if spec.access.allows(role) { "yes" } else { "no" }).collect();
        writeln!(page, "| [`{0}`](#{0}) | {1} |", spec.name, cells.join(" | "))?;
    }
    for tool in &tools {
        describe(tool, &mut page).with_context(|| format!("{name}'s tool {}", tool.spec().name))?;
    }
    Ok(page)
}

fn describe<S: 'static>(tool: &Tool<S>, page: &mut String) -> Result<()> {
    let (spec, definition) = (tool.spec(), tool.definition());
    let example: Value = serde_json::from_str(spec.example).context("its example is not JSON")?;
    tool.check_arguments(example.clone()).context("its example does not fit its schema")?;
    let effect = match spec.effect {
        Effect::Reads => "Changes nothing.",
        Effect::Irreversible => "Cannot be undone.",
        Effect::AddsOnce => "Writes; the same call again adds nothing.",
        _ => "Writes.",
    };
    writeln!(page, "\n## {}\n\n**{}.** {effect}\n\n{}", spec.name, spec.title, text(spec.description))?;
    writeln!(page, "\n```json\n{example:#}\n```")?;
    for (heading, schema, is_input) in [("Argument", "inputSchema", true), ("Result", "outputSchema", false)] {
        let rows = rows(&definition[schema], "", is_input);
        if !rows.is_empty() {
            write!(page, "\n| {heading} | Type | Meaning |\n| --- | --- | --- |\n{rows}")?;
        }
    }
    let codes: Vec<_> = tool.error_codes().iter().map(|code| format!("`{}`", code.name())).collect();
    if !codes.is_empty() {
        writeln!(page, "\nErrors: {}.", codes.join(", "))?;
    }
    Ok(())
}

/// A row for each field: all the way down in an input, and one level down in a result, where the same types recur.
fn rows(schema: &Value, path: &str, is_input: bool) -> String {
    let mut table = String::new();
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
        let note = if is_input && is_required { ", required" } else { "" };
        let meaning = text(field["description"].as_str().unwrap_or_default()).replace('|', "\\|");
        table += &format!("| `{path}{name}` | {}{note} | {meaning} |\n", type_in_words(field));
        if is_input || path.is_empty() {
            let field = field["anyOf"].get(0).unwrap_or(field);
            table += &rows(field, &format!("{path}{name}."), is_input);
            table += &rows(&field["items"], &format!("{path}{name}[]."), is_input);
        }
    }
    table
}

fn type_in_words(schema: &Value) -> String {
    if let Some(values) = schema["enum"].as_array() {
        return Vec::from_iter(values.iter().map(|value| format!("`{}`", value.as_str().unwrap_or_default())))
            .join(" ");
    }
    if let Some(branches) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        let mut words: Vec<_> = branches.iter().map(type_in_words).collect();
        words.dedup();
        return words.join(" or ");
    }
    match schema["type"].as_str() {
        Some("array") => format!("list of {}", type_in_words(&schema["items"])),
        name => name.unwrap_or("any").to_owned(),
    }
}

/// Outside its code spans, a description's `<` and `*` are plain characters.
fn text(description: &str) -> String {
    let pieces = description.split('`').enumerate().map(|(index, piece)| match index % 2 {
        0 => piece.replace('<', "\\<").replace('*', "\\*"),
        _ => piece.to_owned(),
    });
    Vec::from_iter(pieces).join("`")
}
