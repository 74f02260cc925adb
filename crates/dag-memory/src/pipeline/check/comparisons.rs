//! Refuses comparisons that the file alone shows to be mistaken, such as that of a status with `'success'`.

use serde_json::Value;

use crate::pipeline::Stage;
use crate::pipeline::problem::Problems;
use crate::pipeline::read::stage::UnlinkedStage;
use crate::pipeline::template::conditions::Comparison;

/// A stage starts only after all upstream of it have ended, and not at all in a cancelled run.
const STATUSES: [&str; 3] = ["succeeded", "failed", "skipped"];

/// What is known of the name that is compared.
pub(super) enum Subject<'a> {
    Text,
    /// The status of `stage`, and whether the stage that reads it starts only if that one has succeeded.
    Status {
        stage: &'a str,
        has_succeeded: bool,
    },
    /// The part of this stage's output at a path of fields.
    Output(&'a Stage, &'a [String]),
}

pub(super) fn check(comparison: &Comparison, subject: Subject, line: usize, problems: &mut Problems) {
    let (name, literal) = (comparison.name.join("."), &comparison.literal);
    let (never, written) = (format!("`{name}` is never {literal}."), literal.as_str().unwrap_or_default());
    match subject {
        Subject::Text if !literal.is_string() => {
            let suggestion = match literal {
                _ if name.starts_with("inputs.") => "Give the input a `type`, or compare it with text in quotes.",
                Value::Bool(_) => "Add `| bool`, or compare it with text in quotes.",
                _ => "Add `| trim | int` or `| trim | float`, or compare it with text in quotes.",
            };
            problems.error(line, format!("`{name}` is text, but is compared with a number or a boolean."), suggestion);
        }
        Subject::Status { .. } if !STATUSES.contains(&written) => problems.unknown(line, never, written, STATUSES),
        Subject::Status { stage, has_succeeded: true } if written != STATUSES[0] => problems.error(
            line,
            format!("`{name}` is never {literal} here: this stage starts only if `{stage}` has succeeded."),
            "Give this stage `always: true`, or remove the comparison.",
        ),
        Subject::Output(stage, fields) if comparison.is_equality && literal.is_string() => {
            let choices = stage.output_schema.as_ref().and_then(|schema| schema.choices(fields));
            if let Some(choices) = choices.filter(|choices| !choices.contains(&written)) {
                problems.unknown(line, never, written, choices);
            }
        }
        _ => {}
    }
}

/// Whether `reader` can start only once `upstream` has succeeded: a chain of `needs` without `always` leads there.
pub(super) fn has_succeeded(
    upstream: usize,
    reader: usize,
    unlinked_stages: &[UnlinkedStage],
    needs: &[Vec<usize>],
) -> bool {
    let (mut seen, mut open) = (vec![false; needs.len()], vec![reader]);
    while let Some(stage) = open.pop().filter(|_| !seen[upstream]) {
        let needed = needs[stage].iter().filter(|_| !unlinked_stages[stage].stage.always);
        open.extend(needed.filter(|&&need| !std::mem::replace(&mut seen[need], true)));
    }
    seen[upstream]
}
