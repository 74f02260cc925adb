//! Refuses values that would be taken for something other than what their author sees: YAML has read part of one as
//! syntax, or it holds a template where none is filled in.

use super::keys::{Key, Shape};
use super::traps::Trap;
use super::yaml::{Entry, Node};
use crate::pipeline::problem::Problems;
use crate::pipeline::template::tokens;

const IN_QUOTES: &str = "Put the whole value in quotes, or after `|` on lines of its own.";

/// Checks the value of one of our keys, and all within it.
pub(super) fn check(key: &Key, entry: &Entry, problems: &mut Problems) {
    let node = &entry.value;
    let is_blank =
        matches!(key.shape, Shape::Text | Shape::Script) && node.text().is_some_and(|it| it.trim().is_empty());
    let is_missing = is_blank || (node.is_null() && !entry.overrides_merge);
    if is_missing && key.needs_value() && node.trap().is_none() {
        let suggestion = match key.name {
            "allowed_tools" => "List the tools, or write `[]` for none.",
            "cwd" => "Give a path from the run's folder, or a whole one; `~` is not the home folder.",
            _ => "Give it one, in quotes if it begins with `#`, or remove the key.",
        };
        return problems.error(entry.line, format!("`{}` has no value.", key.name), suggestion);
    }
    match key.shape {
        // What is inside has keys of its own, and is checked when those are read.
        Shape::Keys(..) => {}
        Shape::Named(_) => report_trap(node, problems),
        Shape::TextOrList if node.list().is_none() => {
            check_within(&Key { shape: Shape::Expression, ..*key }, node, problems);
        }
        _ => check_within(key, node, problems),
    }
}

pub(super) fn report_trap(node: &Node, problems: &mut Problems) {
    let (message, suggestion) = match node.trap() {
        None => return,
        Some(Trap::Tag(tag)) => (
            format!("YAML reads `{tag}` as a tag, and not as part of the value."),
            "In a condition, write `not …`. Put anything else in quotes.",
        ),
        Some(Trap::UnusedAnchor) => (
            "YAML reads the word that begins with `&` as an anchor, and no alias uses it.".to_owned(),
            "Remove it, or put the whole value in quotes.",
        ),
        Some(Trap::SecondMerge) => ("`<<` is given twice.".to_owned(), "Give it one list, as in `<<: [*a, *b]`."),
        Some(Trap::KeyWithoutColon(key)) => (
            format!("YAML reads `{key}` as a key without a value, since a comma ends the value before it."),
            "Put a value that holds a comma in quotes.",
        ),
        Some(Trap::Escape(letter)) => (
            format!("Between double quotes, YAML reads `\\{letter}` as a control character."),
            "Use single quotes, or double the backslash.",
        ),
    };
    problems.error(node.line, message, suggestion);
}

fn check_within(key: &Key, node: &Node, problems: &mut Problems) {
    report_trap(node, problems);
    check_comment(key, node, problems);
    if let Some(text) = node.text() {
        check_template(key, text, node.line, problems);
    }
    if matches!(key.shape, Shape::Script) && node.is_implicitly_folded() {
        let message = format!("YAML joins the lines of this `{}` into one command.", key.name);
        problems.error(node.line, message, "Begin it with `|` to keep the lines apart, or with `>-` to join them.");
    }
    if let Some(number) = node.respelt_number().filter(|_| matches!(key.shape, Shape::Arguments)) {
        let written = node.text().unwrap_or_default();
        let suggestion = format!("Put it in quotes to send it as text, or write {number}.");
        problems.error(node.line, format!("As a number, {written} would be sent as {number}."), suggestion);
    }
    for item in node.list().unwrap_or_default() {
        if item.is_omitted() && item.trap().is_none() {
            let suggestion = "Remove it, or put it in quotes if it begins with `#`.";
            problems.error(item.line, format!("An item in `{}` is empty.", key.name), suggestion);
        }
        check_within(key, item, problems);
    }
    for entry in node.entries().unwrap_or_default() {
        if names_our_values(&entry.key) {
            let message = format!("The names in `{}` are not templates.", key.name);
            problems.error(entry.line, message, "Write the name out.");
        }
        check_within(key, &entry.value, problems);
    }
}

/// `# A remark` is taken for a comment, and `#12` or `#general` for part of the value.
fn check_comment(key: &Key, node: &Node, problems: &mut Problems) {
    let Some(comment) = node.comment().filter(|_| key.shape.holds_text()) else { return };
    let (text, remark) = (node.text().unwrap_or_default(), comment.trim_start_matches('#'));
    let has_no_space = remark.starts_with(|c: char| !c.is_whitespace());
    let is_in_quotes = |quote: char| text.matches(quote).count() % 2 == 1 && remark.contains(quote);
    let message = || format!("YAML reads the `#` in `{}` as the start of a comment, and drops the rest.", key.name);
    let suggestion = || format!("{IN_QUOTES} For a comment, put a space after the `#`.");
    if is_in_quotes('"') || (matches!(key.shape, Shape::Script | Shape::Expression) && is_in_quotes('\'')) {
        problems.error(node.line, message(), IN_QUOTES);
    } else if has_no_space && (node.is_null() || node.to_json().is_string()) {
        problems.error(node.line, message(), suggestion());
    } else if matches!(key.name, "prompt" | "approval") {
        problems.warning(node.line, message(), IN_QUOTES);
    }
}

fn check_template(key: &Key, text: &str, line: usize, problems: &mut Problems) {
    let suggestion = match key.shape {
        Shape::Script if key.name.starts_with("on_") => "Read the value from the run's JSON on stdin.",
        Shape::Script => "Set `env: { VALUE: \"{{ … }}\" }` and write \"$VALUE\" in the command.",
        Shape::TextOrList => "Write the whole list as one expression, as in \"[inputs.first, 'second']\".",
        Shape::Text | Shape::Words | Shape::Object | Shape::Any => "Write the value out.",
        _ => return,
    };
    if names_our_values(text) || (matches!(key.shape, Shape::Text) && text.contains("{{")) {
        let what = if matches!(key.shape, Shape::TextOrList) { "An item of " } else { "" };
        problems.error(
            line,
            format!("{what}`{}` is never a template, so its braces would stay.", key.name),
            suggestion,
        );
    }
}

/// Other tools' braces, such as those of `docker inspect -f '{{.Id}}'`, are left in peace.
fn names_our_values(text: &str) -> bool {
    let is_ours = |code: &str| {
        let tokens = tokens::of_expression(code.trim_start_matches(['-', '+']));
        let word = |at: usize| tokens.get(at).map_or("", |token| token.text);
        let is_group = |at: usize| {
            matches!((word(at), word(at + 1)), ("inputs" | "stages", "." | "[") | ("run", "."))
                && (at == 0 || word(at - 1) != ".")
        };
        (0..tokens.len()).any(is_group)
            || matches!(
                (word(0), word(1)),
                ("item" | "output", "." | "[" | "~")
                    | ("inputs" | "stages" | "item" | "output" | "index" | "round", "" | "|" | "+" | "-")
            )
    };
    [("{{", "}}"), ("{%", "%}")].iter().any(|(opener, closer)| {
        text.split(opener).skip(1).filter_map(|rest| rest.split_once(closer)).any(|(code, _)| is_ours(code))
    })
}
