//! A decision with every seat's reasoning, and the same as a Markdown decision record.

use std::fmt::{self, Write};

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::decision::dossier::Dossier;
use super::decision::{Decision, SeatType};
use super::position::{Position, Ruling, SplitReason, Status};

/// A decision with all that its seats said. Votes that are still sealed have no part in it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// Where the decision stands.
    pub dossier: Dossier,
    /// Each seat's part in it, in the order of `dossier.heads`.
    pub seats: Vec<SeatRecord>,
}

/// One seat's part in a decision.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SeatRecord {
    /// The seat's name.
    pub name: String,
    /// Its persona when the decision opened.
    pub persona: String,
    /// How it gets its vote.
    #[serde(rename = "type")]
    pub seat_type: SeatType,
    /// What it did in each round so far.
    pub rounds: Vec<Participation>,
}

/// What one seat did in one round.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Participation {
    /// Its vote is missing, and the round is open.
    Awaited,
    /// It has voted, and the vote is hidden until the round ends.
    Sealed,
    /// It had dropped out.
    Absent,
    /// The decision ended before it voted.
    Unheard,
    /// It voted.
    #[non_exhaustive]
    Voted {
        /// What it said.
        position: Position,
        /// The conditions that it attached.
        conditions: Vec<String>,
        /// Why it said so.
        reasoning: String,
        /// Its position in the round before, if that was another.
        changed_from: Option<Position>,
    },
}

impl Decision {
    pub(crate) fn record(&self) -> Record {
        let dossier = self.dossier();
        let seats = self.seats.iter().map(|seat| SeatRecord {
            name: seat.name.clone(),
            persona: seat.persona.clone(),
            seat_type: seat.seat_type,
            rounds: (1..=self.round).map(|round| self.participation(&dossier, &seat.name, round)).collect(),
        });
        Record { seats: seats.collect(), dossier }
    }

    fn participation(&self, dossier: &Dossier, seat: &str, round: u32) -> Participation {
        if let Some(vote) = self.shown_votes().find(|vote| vote.seat == seat && vote.round == round) {
            let change = dossier.mind_changes.iter().find(|change| change.head == seat && change.round == round);
            Participation::Voted {
                position: vote.answer.position,
                conditions: vote.answer.conditions.clone(),
                reasoning: vote.answer.reasoning.clone(),
                changed_from: change.map(|change| change.from),
            }
        } else if dossier.degraded.iter().any(|absent| absent == seat) {
            Participation::Absent
        } else if dossier.awaiting.iter().any(|awaited| awaited == seat) {
            Participation::Awaited
        } else if self.status == Status::Open {
            Participation::Sealed
        } else {
            Participation::Unheard
        }
    }
}

impl Participation {
    /// The position, or what stands in its place.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Awaited => "awaited",
            Self::Sealed => "sealed",
            Self::Absent => "absent",
            Self::Unheard => "no vote",
            Self::Voted { position, .. } => position.as_str(),
        }
    }
}

impl Dossier {
    /// One sentence on where the decision stands.
    pub fn summary(&self) -> String {
        let (seats, needed, round) = (self.heads.len(), self.votes_needed, self.round);
        let behind = (self.confidence.unwrap_or_default() * seats as f64).round();
        match (self.ruling, &self.arbitration, &self.cancellation) {
            (_, _, Some(cancellation)) => format!("Cancelled by {}.", cancellation.by),
            (Some(Ruling::Arbitrated), Some(arbitration), _) => format!("Closed by {}, with reasons.", arbitration.by),
            (Some(ruling), Some(arbitration), _) => format!("Ruling: {ruling}, by {} on a split.", arbitration.by),
            (Some(ruling), None, _) => format!("Ruling: {ruling}, by {behind} of {seats} seats."),
            _ if self.split_reason == Some(SplitReason::TooFewVotes) => {
                format!("Split: too few seats are left for the {needed} of {seats} that a ruling needs.")
            }
            _ if self.status == Status::Split => {
                format!("Split: no position has the {needed} of {seats} that it needs.")
            }
            _ => format!("Open: round {round} is waiting for {}.", self.awaiting.join(", ")),
        }
    }
}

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
