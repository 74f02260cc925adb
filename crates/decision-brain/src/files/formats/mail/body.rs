//! Takes the quotations out of a mail's body, and undoes its line wrapping.

use crate::text::mail::{InDoubt, Thread, is_quoted};

/// The writer's own words, and the message that they forward, with its header lines.
///
/// What a reply quotes is dropped, since it was said by someone else and is a source already.
pub(super) fn separate(body: &str, is_forward: bool) -> (String, Option<String>) {
    let lines: Vec<_> = body.lines().collect();
    let thread = Thread::new(&lines, InDoubt::Own);
    let message = thread.message_at(0, is_forward);
    let own: Vec<_> = message.own.into_iter().map(|line| thread.text(line)).collect();
    (own.join("\n"), message.forwarded.map(|start| unquote(&lines[start..])))
}

/// Joins the lines that `format=flowed` broke, each of which ends in a space.
pub(super) fn unflow(body: &str, deletes_space: bool) -> String {
    let mut joined = String::new();
    for line in body.lines() {
        let words = line.strip_prefix(' ').unwrap_or(line);
        match words.strip_suffix(' ').filter(|_| line != "-- " && !is_quoted(line)) {
            Some(broken) => joined.push_str(if deletes_space { broken } else { words }),
            None if is_quoted(line) && !joined.ends_with('\n') => joined.extend(["\n", line, "\n"]),
            None => joined.extend([words, "\n"]),
        }
    }
    joined
}

fn unquote(lines: &[&str]) -> String {
    let is_all_quoted = lines.iter().find(|line| !line.trim().is_empty()).is_some_and(|line| is_quoted(line));
    let unquoted = lines.iter().map(|line| match line.strip_prefix('>').filter(|_| is_all_quoted) {
        Some(rest) => rest.strip_prefix(' ').unwrap_or(rest),
        None => line,
    });
    unquoted.collect::<Vec<_>>().join("\n")
}
