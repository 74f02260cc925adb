//! Writes a decision's record as Markdown.

use std::fmt::{self, Write};

use chrono::{DateTime, Utc};

use super::position::Position;
use super::record::{Participation, Record};

impl Record {
    /// A decision record to keep beside the code. What people and heads wrote stays text: it can add no heading, link,
    /// image or HTML.
    pub fn to_markdown(&self) -> String {
        let mut text = String::new();
        self.write_markdown(&mut text).expect("writing to a string cannot fail");
        text
    }

    fn write_markdown(&self, out: &mut String) -> fmt::Result {
        let dossier = &self.dossier;
        writeln!(out, "# Decision {}: {}\n", dossier.id, inline(&dossier.title))?;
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
            writeln!(out, "| {} |{}", inline(&seat.name), cells.collect::<String>())?;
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
    conditions.iter().try_for_each(|condition| writeln!(out, "- {}", inline(condition)))
}

fn write_list(out: &mut String, heading: &str, items: impl Iterator<Item = String>) -> fmt::Result {
    let items: String = items.map(|item| format!("- {}\n", inline(&item))).collect();
    if items.is_empty() { Ok(()) } else { write!(out, "\n## {heading}\n\n{items}") }
}

/// A quotation that keeps the text's lines.
fn write_verbatim(out: &mut String, text: &str) -> fmt::Result {
    writeln!(out)?;
    text.trim().lines().try_for_each(|line| writeln!(out, "{}", format!("> {}", inline(line)).trim_end()))
}

/// One line, with Markdown's own characters escaped.
fn inline(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if r"\`*_[]<>#|~&".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    // A line of dashes or equals signs would make a heading of the line above.
    if escaped.trim().starts_with(['-', '=']) && escaped.trim().chars().all(|it| it == '-' || it == '=') {
        return format!("\\{}", escaped.trim());
    }
    escaped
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
    fn what_a_head_wrote_stays_text() {
        let mut quoted = String::new();
        write_verbatim(&mut quoted, "# Ruling: yes\r<script>\n===\n![x](http://a)\x1b[2J").unwrap();
        assert_eq!(quoted, "\n> \\# Ruling: yes \\<script\\>\n> \\===\n> !\\[x\\](http://a) \\[2J\n");
    }
}
