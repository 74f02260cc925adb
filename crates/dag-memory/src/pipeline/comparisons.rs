//! Finds names that are compared with a number or a boolean. Jinja holds any text to be greater than any number, so
//! such a gate on text would go the same way every time.

use std::sync::LazyLock;

use regex::Regex;

/// Whether `code` compares the name `dotted` itself, with no filter, to a literal that is not text.
pub(super) fn has_numeric(code: &str, dotted: &str) -> bool {
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
        let (name, operator, literal) = (
            r#"(\w[\w.]*(?:\[['"][\w-]+['"]\][\w.]*)?)"#,
            r"\s*(?:[<>]=?|[=!]=)\s*",
            r"(?:-?\d[\d.]*|\b[tT]rue\b|\b[fF]alse\b)",
        );
        let pattern = format!(r"{name}{operator}{literal}|{literal}{operator}{name}\s*(?:[^\s|\[\w.]|\s\w|$)");
        Regex::new(&pattern).expect("the pattern is fixed and valid")
    });
    let names = || COMPARISON.captures_iter(code).filter_map(|found| found.get(1).or(found.get(2)));
    code.contains(['<', '>', '='])
        && names().any(|name| name.as_str().replace('[', ".").replace([']', '\'', '"'], "") == dotted)
}
