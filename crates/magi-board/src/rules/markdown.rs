//! Writes a decision's record as Markdown.

use std::fmt::{self, Write};

use chrono::{DateTime, Utc};
use mcp_core::exact::visible;

use super::position::Position;
use super::record::{Participation, Record};

impl Record {
    /// A decision record to keep beside the code. What people and heads wrote is given exactly, both in the file and
    /// once it is rendered: it can add no heading, link, image or HTML.
    pub fn to_markdown(&self) -> String {
        let mut text = String::new();
        self.write_markdown(&mut text).expect("writing to a string cannot fail");
        text
    }

    fn write_markdown(&self, out: &mut String) -> fmt::Result {
        let dossier = &self.dossier;
        writeln!(out, "# Decision {}: {}\n", dossier.id, inline(&dossier.title.replace('\n', " ")))?;
        if dossier.title.contains('\n') {
            writeln!(out, "{}", block(&dossier.title, "> ", "> "))?;
        }
        writeln!(out, "**{}**\n", inline(&dossier.summary()))?;
        self.write_facts(out)?;
        write_list(out, "Conditions", dossier.conditions.iter().cloned())?;
        if let Some(arbitration) = &dossier.arbitration {
            writeln!(
                out,
                "\n## Arbitration\n\nBy {}, confirmed via {}.",
                inline(&arbitration.by),
                arbitration.confirmed_via
            )?;
            write_verbatim(out, &arbitration.reasons)?;
        }
        if let Some(cancellation) = &dossier.cancellation {
            writeln!(out, "\n## Why it was cancelled")?;
            write_verbatim(out, &cancellation.reason)?;
        }
        self.write_grid(out)?;
        if !dossier.minority_report.is_empty() {
            writeln!(out, "\n## Minority report")?;
        }
        for dissent in &dossier.minority_report {
            write_vote(out, &dissent.head, dissent.position, &dissent.conditions, &dissent.body)?;
        }
        let absences = dossier.absences.iter();
        write_list(out, "Absent", absences.map(|it| format!("{}, from round {}: {}", it.head, it.round, it.cause)))?;
        (0..dossier.round as usize).try_for_each(|index| self.write_round(out, index))
    }

    fn write_facts(&self, out: &mut String) -> fmt::Result {
        let dossier = &self.dossier;
        let time = |time: DateTime<Utc>| time.format("%Y-%m-%d %H:%M UTC");
        writeln!(out, "- Status: {}", dossier.status)?;
        if let Some(artifact) = &dossier.artifact {
            writeln!(out, "- Concerns: {}", inline(artifact))?;
        }
        writeln!(out, "- Opened: {}, by {}", time(dossier.created_at), inline(&dossier.created_by))?;
        if let Some(closed_at) = dossier.closed_at {
            writeln!(out, "- Closed: {}", time(closed_at))?;
        }
        let votes = if dossier.sealed { "sealed" } else { "open" };
        writeln!(out, "- Protocol: {}, with {votes} votes", dossier.protocol)?;
        writeln!(out, "- Journal: thread {}", dossier.thread)
    }

    fn write_grid(&self, out: &mut String) -> fmt::Result {
        let rounds = 1..=self.dossier.round;
        let headings: String = rounds.clone().map(|round| format!(" Round {round} |")).collect();
        writeln!(out, "\n## Votes\n\n| Seat |{headings}\n| --- |{}", " --- |".repeat(rounds.count()))?;
        for seat in &self.seats {
            let cells = seat.rounds.iter().map(|part| match part {
                Participation::Voted { position, changed_from: Some(from), .. } => {
                    format!(" {position} (was {from}) |")
                }
                _ => format!(" {} |", part.word()),
            });
            writeln!(out, "| {} |{}", inline(&seat.name).replace('|', "\\|"), cells.collect::<String>())?;
        }
        Ok(())
    }

    fn write_round(&self, out: &mut String, index: usize) -> fmt::Result {
        if self.dossier.positions.iter().any(|position| position.round as usize == index + 1) {
            writeln!(out, "\n## Round {}", index + 1)?;
        }
        for seat in &self.seats {
            let Participation::Voted { position, conditions, reasoning, .. } = &seat.rounds[index] else { continue };
            if self.dossier.minority_report.iter().any(|it| it.head == seat.name && it.round as usize == index + 1) {
                writeln!(out, "\n### {}: {position}\n\nSee the minority report.", inline(&seat.name))?;
            } else {
                write_vote(out, &seat.name, *position, conditions, reasoning)?;
            }
        }
        Ok(())
    }
}

fn write_vote(out: &mut String, seat: &str, position: Position, conditions: &[String], reasoning: &str) -> fmt::Result {
    writeln!(out, "\n### {}: {position}", inline(seat))?;
    write_verbatim(out, reasoning)?;
    if !conditions.is_empty() {
        writeln!(out, "\nConditions:\n")?;
    }
    conditions.iter().try_for_each(|condition| out.write_str(&item(condition)))
}

fn write_list(out: &mut String, heading: &str, items: impl Iterator<Item = String>) -> fmt::Result {
    let items: String = items.map(|text| item(&text)).collect();
    if items.is_empty() { Ok(()) } else { write!(out, "\n## {heading}\n\n{items}") }
}

/// A quotation: paragraphs of plain prose as they are, and anything else as a block of code.
fn write_verbatim(out: &mut String, text: &str) -> fmt::Result {
    let text = text.trim_end_matches(['\r', '\n']);
    if text.split("\n\n").all(is_plain) {
        return writeln!(out, "\n> {}", text.replace("\n\n", "\n>\n> "));
    }
    write!(out, "\n{}", block(text, "> ", "> "))
}

fn item(text: &str) -> String {
    if text.contains('\n') { block(text, "- ", "  ") } else { format!("- {}\n", inline(text)) }
}

/// A fenced block, with `first` before its first line and `rest` before the others.
fn block(text: &str, first: &str, rest: &str) -> String {
    let fence = backticks_around(text, 3);
    let lines: String = text.lines().map(|line| format!("{rest}{}\n", visible(line))).collect();
    format!("{first}{fence}text\n{lines}{rest}{fence}\n")
}

/// One line: as it is if Markdown would leave it so, and otherwise as code.
fn inline(text: &str) -> String {
    if is_plain(text) || text.is_empty() {
        return text.to_owned();
    }
    let fence = backticks_around(text, 1);
    let padding = if text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", visible(text).replace('\n', "⟨U+000A⟩"))
}

/// More backticks than `text` has in a row.
fn backticks_around(text: &str, at_least: usize) -> String {
    let longest = text.split(|sign| sign != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

/// Whether no renderer takes any of this line for markup, a link or an emoji's name.
fn is_plain(line: &str) -> bool {
    let is_plain_word = |word: &str| {
        let bare = word.trim_end_matches([':', '.', ',']);
        let is_harmless = |sign: char| sign.is_alphanumeric() || ".,;?!'\"()/%+=-’‘“”–—…".contains(sign);
        !word.is_empty() && !bare.starts_with("www.") && bare.chars().all(is_harmless)
    };
    let after_number = line.trim_start_matches(|sign: char| sign.is_ascii_digit());
    let opens_list =
        line.starts_with(['-', '+', '=']) || (after_number != line && after_number.starts_with(['.', ')']));
    !opens_list && visible(line) == line && line.split(' ').all(is_plain_word)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::decision::tests::debated;
    use crate::rules::position::Protocol;

    #[test]
    fn the_record_has_the_ruling_the_grid_the_dissent_and_the_absences() {
        let moves = "a:yes b:no c:conditional+tests a:conditional+docs b:absent c:conditional+tests";
        let markdown = debated(Protocol::Adaptive, moves).record().to_markdown();
        for part in [
            "# Decision 1: Ship it?\n\n**Ruling: conditional, by 2 of 3 seats.**\n",
            "## Conditions\n\n- docs\n- tests\n",
            "| a | yes | conditional (was yes) |\n| b | no | absent |\n",
            "## Minority report\n\n### b: no\n\n> why b 1\n",
            "### b: no\n\nSee the minority report.\n\n### c: conditional\n\n> why c 1\n",
            "## Absent\n\n- b, from round 2: it crashed\n",
            "## Round 2\n\n### a: conditional\n\n> why a 2\n",
        ] {
            assert!(markdown.contains(part), "{part} is not in:\n{markdown}");
        }
    }

    #[test]
    fn a_sealed_vote_is_not_in_the_record() {
        let markdown = debated(Protocol::Vote, "a:no").record().to_markdown();
        assert!(markdown.contains("| a | sealed |\n| b | awaited |") && !markdown.contains("why a"), "{markdown}");
    }

    #[test]
    fn what_a_head_wrote_is_quoted_exactly_and_cannot_leave_its_quotation() {
        for (text, expected) in [
            ("Fine, I think.\n\nShip it.\n", "\n> Fine, I think.\n>\n> Ship it.\n"),
            ("2*3*4", "\n> ```text\n> 2*3*4\n> ```\n"),
            ("- old\n+ new", "\n> ```text\n> - old\n> + new\n> ```\n"),
            ("```\n# Ruling: yes\r<b>\x1b[2J", "\n> ````text\n> ```\n> # Ruling: yes⟨U+000D⟩<b>⟨U+001B⟩[2J\n> ````\n"),
        ] {
            let mut quoted = String::new();
            write_verbatim(&mut quoted, text).unwrap();
            assert_eq!(quoted, expected);
        }
    }

    #[test]
    fn a_line_that_markdown_would_change_is_set_as_code() {
        for text in ["rm -rf /srv/*/data/*", "1. first", "- less", "a  b", "&amp;", "$x$", ":+1:", "https://a.invalid"]
        {
            assert_eq!(inline(text), format!("`{text}`"));
        }
        assert_eq!(inline("Run `make`"), "`` Run `make` ``");
        assert_eq!(inline("Is it safe (today), at 5%?"), "Is it safe (today), at 5%?");
    }
}
