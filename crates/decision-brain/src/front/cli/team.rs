//! `team`: answers "Is this person on your team?", or lists those of whom that is asked.

use std::process::ExitCode;

use mcp_core::Result;
use mcp_core::cli::output;
use mcp_core::wording::counted;

use super::show::from_here;
use super::{Invocation, progress, reread};
use crate::{QuerySpeakers, SetTeamMember, Speakers, TeamAnswer};

/// The arguments of `team`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Their name or mail address, as `review` gives it. Without one, lists the open questions and the answers
    #[arg(requires = "answer")]
    person: Option<String>,
    /// They are on the team, so their "we" is the company
    #[arg(long, group = "answer", requires = "person")]
    yes: bool,
    /// They are not
    #[arg(long, group = "answer", requires = "person")]
    no: bool,
    /// Take an earlier answer back
    #[arg(long, group = "answer", requires = "person")]
    undo: bool,
}

impl Arguments {
    pub(super) async fn run(self, context: &Invocation) -> Result<ExitCode> {
        let (brain, caller) = reread::open_caught_up(context).await?;
        let Some(person) = self.person else {
            let speakers = brain.query_speakers(&caller, QuerySpeakers::default()).await?;
            if context.json() {
                output::json(&speakers)
            } else {
                show_all(&speakers)
            }
            return Ok(ExitCode::SUCCESS);
        };
        let (answer, standing) = match (self.yes, self.no) {
            (true, _) => (TeamAnswer::Yes, "on the team"),
            (_, true) => (TeamAnswer::No, "not on the team"),
            _ => (TeamAnswer::Unknown, "in question again"),
        };
        let set = brain.set_team_member(&caller, SetTeamMember::new(person, answer)).await?;
        progress::shown(&caller, async |caller| Box::pin(brain.catch_up(caller)).await).await?;
        if context.json() {
            output::json(&set);
        } else if self.undo {
            output::line(format_args!("{} is {standing}.", set.person));
        } else {
            let waited = counted(set.facts_waiting, "fact");
            output::line(format_args!("{} is {standing}. {waited} had waited for that.", set.person));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The open questions, if there are any, and how to answer them.
pub(super) fn show_unknown(Speakers { unknown, unknown_count, .. }: &Speakers) {
    let Some(first) = unknown.first() else { return };
    output::line(format_args!("Is this person on your team? ({unknown_count})"));
    for speaker in unknown {
        let (waiting, source) = (counted(speaker.facts_waiting, "fact"), from_here(&speaker.source_ref));
        output::line(format_args!("  {}: {waiting} waiting, such as “{}” in {source}", speaker.person, speaker.quote));
    }
    let person = first.person.replace('\'', r"'\''");
    output::line(format_args!("  Answer with: decision-brain team '{person}' --yes (or --no)"));
}

fn show_all(speakers: &Speakers) {
    show_unknown(speakers);
    if speakers.unknown.is_empty() {
        output::line("Nobody's words wait for an answer.");
    }
    for (title, people) in [("On the team", &speakers.on_team), ("Not on the team", &speakers.not_on_team)] {
        if !people.is_empty() {
            output::line(format_args!("{title}: {}", people.join(", ")));
        }
    }
}
