//! A quote as the pages and the terminal show it beside a fact. The stored quote stays as it was written.

use super::wording::{shortened, without_markup};

/// The words on one line, without the marks of headings, links and emphasis, and with a table's cells set apart by
/// dots.
pub(crate) fn snippet(quote: &str, limit: usize) -> String {
    let line = |line: &str| match line.trim().strip_prefix('|') {
        Some(row) => {
            let cells = row.split('|').map(str::trim).filter(|cell| !is_rule(cell));
            cells.collect::<Vec<_>>().join(" · ")
        }
        None => without_hashes(line).to_owned(),
    };
    shortened(&without_markup(quote).lines().map(line).collect::<Vec<_>>().join(" "), limit)
}

/// A heading's words. Any other line stays whole.
pub(crate) fn without_hashes(line: &str) -> &str {
    line.trim_start_matches('#').strip_prefix(' ').unwrap_or(line)
}

fn is_rule(cell: &str) -> bool {
    cell.is_empty() || cell.len() > 1 && cell.chars().all(|letter| "-:".contains(letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_loses_its_marks_and_keeps_its_words() {
        for (quote, expected) in [
            ("| **Profit** | <font color=\"red\">-$3</font> | - |", "Profit · -$3 · -"),
            ("## Goals\n\nSee [the plan](https://a.test).", "Goals See the plan."),
            ("#1 in ~~Spain~~ France", "#1 in ~~Spain~~ France"),
        ] {
            assert_eq!(snippet(quote, 100), expected);
        }
    }
}
