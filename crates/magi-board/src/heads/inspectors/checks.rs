//! What the inspectors look for in a diff.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::Lens;
use super::diff::{Diff, File};

/// The gravest sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Severity {
    Blocker,
    Concern,
}

#[derive(Debug)]
pub(super) struct Finding {
    pub(super) lens: Lens,
    pub(super) severity: Severity,
    /// A path, with a line number where there is one.
    pub(super) place: String,
    /// Completes a sentence that begins with the place.
    pub(super) fault: String,
    pub(super) fix: &'static str,
}

/// Everything that any lens finds, gravest first.
pub(super) fn run(diff: &Diff<'_>) -> Vec<Finding> {
    let mut findings: Vec<_> =
        diff.files.iter().filter(|file| !GENERATED.is_match(file.path)).flat_map(in_lines).collect();
    findings.extend(diff.files.iter().filter_map(lost_assertions));
    findings.extend(diff.files.iter().filter_map(binary_file));
    findings.extend(untested_code(diff));
    findings.extend(too_large(diff));
    findings.sort_by_key(|found| found.severity);
    findings
}

const MAX_LINES_TO_REVIEW: usize = 800;

struct LineCheck {
    lens: Lens,
    severity: Severity,
    /// Prose may mention most of these faults without having them.
    also_in_prose: bool,
    pattern: &'static str,
    fault: &'static str,
    fix: &'static str,
}

const LINE_CHECKS: &[LineCheck] = &[
    LineCheck {
        lens: Lens::Evidence,
        severity: Severity::Blocker,
        also_in_prose: true,
        pattern: r"^(<{7}|>{7}) ",
        fault: "is a merge conflict marker",
        fix: "Resolve the conflict",
    },
    LineCheck {
        lens: Lens::Evidence,
        severity: Severity::Concern,
        also_in_prose: false,
        pattern: r"#\[ignore\b|@(pytest\.mark|unittest)\.skip\b|@Disabled\b|\b(it|test|describe)\.(skip|only)\(|\bt\.Skip\(",
        fault: "switches a test off",
        fix: "Run the test again, or remove it with a reason",
    },
    LineCheck {
        lens: Lens::Evidence,
        severity: Severity::Concern,
        also_in_prose: false,
        pattern: r"\b(todo|unimplemented)!\(",
        fault: "is a stub that fails when it runs",
        fix: "Finish the stub",
    },
    LineCheck {
        lens: Lens::Risk,
        severity: Severity::Blocker,
        also_in_prose: true,
        pattern: concat!(
            r"-----BEGIN [A-Z ]*PRIVATE KEY-----|\bAKIA[0-9A-Z]{16}\b|\bgh[pousr]_[0-9A-Za-z]{30,}|",
            r#"(?i-u:password|passwd|secret|token|api_?key|secret_?key)["']?\s*(:=|=|:)\s*["'][0-9A-Za-z_+/=!-]{12,}["']"#,
        ),
        fault: "holds a credential",
        fix: "Read the credential from the environment, and replace it",
    },
    LineCheck {
        lens: Lens::Risk,
        severity: Severity::Blocker,
        also_in_prose: false,
        pattern: concat!(
            r"\bverify\s*=\s*False\b|InsecureSkipVerify:\s*true|rejectUnauthorized:\s*false|",
            r"danger_accept_invalid_certs\(true\)|\bcurl\b.* (-k|--insecure)\b",
        ),
        fault: "turns off the check of TLS certificates",
        fix: "Check certificates again",
    },
    LineCheck {
        lens: Lens::Risk,
        severity: Severity::Blocker,
        also_in_prose: false,
        pattern: concat!(
            r#"(\bf["']|format!\("|`)(SELECT|INSERT|UPDATE|DELETE) .*(=|LIKE|VALUES) *[('%$]*\{|"#,
            r#""(SELECT|INSERT|UPDATE|DELETE) [^"]*(=|LIKE) *'?" *\+"#,
        ),
        fault: "builds SQL out of a value",
        fix: "Pass the value as a bound parameter",
    },
    LineCheck {
        lens: Lens::Risk,
        severity: Severity::Concern,
        also_in_prose: false,
        pattern: r"\bshell\s*=\s*True\b|\bos\.system\(|(^|[\s=(])eval\(|\bpickle\.loads?\(|\bcurl\b.*\|\s*(sudo )?(ba)?sh\b",
        fault: "runs text as code",
        fix: "Show that no outside input reaches it, or call it without a shell or an evaluator",
    },
    LineCheck {
        lens: Lens::Risk,
        severity: Severity::Concern,
        also_in_prose: false,
        pattern: r"\b(DROP (TABLE|DATABASE|COLUMN)|TRUNCATE)\b|\b(drop (table|database|column))\b|\bDELETE FROM \w+\s*;",
        fault: "destroys stored data",
        fix: "Take a backup first, and say how to roll back",
    },
    LineCheck {
        lens: Lens::Risk,
        severity: Severity::Concern,
        also_in_prose: false,
        pattern: r"\bchmod (-R )?0?777\b",
        fault: "lets every user write",
        fix: "Grant only the access that is needed",
    },
    LineCheck {
        lens: Lens::Cost,
        severity: Severity::Concern,
        also_in_prose: false,
        pattern: r"\bconsole\.log\(|\bdbg!\(|^\s*debugger;?\s*$|\bbreakpoint\(\)|\bpdb\.set_trace\(|\bbinding\.pry\b",
        fault: "is a debugging leftover",
        fix: "Remove the debugging code",
    },
    LineCheck {
        lens: Lens::Cost,
        severity: Severity::Concern,
        also_in_prose: false,
        pattern: r"(//|#|/\*|--)\s*(TODO|FIXME|HACK)\b",
        fault: "puts work off",
        fix: "Do the deferred work, or track it",
    },
];

static LINE_PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    // Unicode word boundaries are many times slower, and source code does not need them.
    RegexSet::new(LINE_CHECKS.iter().map(|check| check.pattern.replace(r"\b", r"(?-u:\b)"))).expect("valid patterns")
});
static PROSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.(md|rst|txt|adoc)$"));
static CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\.(rs|py|[jt]sx?|go|java|kt|rb|php|cs|swift|c|cc|cpp|exs?)$"));
static GENERATED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\.lock|-lock\.(json|yaml)|go\.sum|\.min\.js|\.snap)$"));
static TEST_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[/_.-])(tests?|specs?)[/_.-]|Tests?\.\w+$"));
static ASSERTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[\s.])assert|^\s*expect\(|\.should[.(]"));
static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*($|//|# |/\*|\* )"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

fn in_lines(file: &File<'_>) -> Vec<Finding> {
    let is_prose = PROSE.is_match(file.path);
    let mut findings = Vec::new();
    for (number, line) in &file.added {
        let failed = LINE_PATTERNS.matches(line).into_iter().map(|index| &LINE_CHECKS[index]);
        findings.extend(failed.filter(|check| check.also_in_prose || !is_prose).map(|check| Finding {
            lens: check.lens,
            severity: check.severity,
            place: format!("{}:{number}", file.path),
            fault: check.fault.to_owned(),
            fix: check.fix,
        }));
    }
    findings
}

fn concern(lens: Lens, file: &File<'_>, fault: impl Into<String>, fix: &'static str) -> Finding {
    Finding { lens, severity: Severity::Concern, place: file.path.to_owned(), fault: fault.into(), fix }
}

fn added_assertions(file: &File<'_>) -> usize {
    file.added.iter().filter(|(_, line)| ASSERTION.is_match(line)).count()
}

fn lost_assertions(file: &File<'_>) -> Option<Finding> {
    let (removed, added) =
        (file.removed.iter().filter(|line| ASSERTION.is_match(line)).count(), added_assertions(file));
    (CODE.is_match(file.path) && removed > added).then(|| {
        let fault = format!("loses assertions ({removed} removed, {added} added)");
        concern(Lens::Evidence, file, fault, "Restore the assertions, or say why they no longer hold")
    })
}

fn untested_code(diff: &Diff<'_>) -> Option<Finding> {
    let has_tests =
        |file: &File<'_>| (TEST_FILE.is_match(file.path) && !file.added.is_empty()) || added_assertions(file) > 0;
    if diff.files.iter().any(has_tests) {
        return None;
    }
    let lines_of_code = |file: &File<'_>| file.added.iter().filter(|(_, line)| !NOT_CODE.is_match(line)).count();
    let code = diff.files.iter().filter(|file| CODE.is_match(file.path) && lines_of_code(file) > 0);
    let most_changed = code.max_by_key(|file| lines_of_code(file))?;
    Some(concern(
        Lens::Evidence,
        most_changed,
        "changes, and no test changes with it",
        "Add a test of the new behaviour",
    ))
}

fn binary_file(file: &File<'_>) -> Option<Finding> {
    let fault = "is a binary file, which nobody can review";
    file.is_binary.then(|| concern(Lens::Cost, file, fault, "Say where the binary file comes from"))
}

fn too_large(diff: &Diff<'_>) -> Option<Finding> {
    let written = || diff.files.iter().filter(|file| !GENERATED.is_match(file.path));
    let lines: usize = written().map(|file| file.added.len()).sum();
    let largest = written().max_by_key(|file| file.added.len()).filter(|_| lines > MAX_LINES_TO_REVIEW)?;
    let fault = format!("is the largest part of a change of {lines} lines, more than one review can take in");
    Some(concern(Lens::Cost, largest, fault, "Split the change"))
}
