//! Asks whether a speaker is on the team, and applies the answer to all that is stored.

use mcp_core::arguments::{require_text, validated};
use mcp_core::page::Limit;
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::name::is_venture;
use crate::domain::name::person::Person;
use crate::domain::source::doubts::UnknownSpeaker;
use crate::rules::answer::evidence::FoundPassage;
use crate::rules::answer::prose::compose::Composed;
use crate::service::{Brain, CONFIGURE, NAMES_LABEL, READ};
use crate::settings::Profile;
use crate::store::Predicates;
use crate::store::sources::{self, doubts};
use crate::text::language::Sentence;
use crate::text::wording::shortened;

const MAX_ANSWERS: usize = 5000;
const MAX_QUOTED_CHARACTERS: usize = 200;

/// How many speakers to list.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QuerySpeakers {
    /// The most unknown speakers to return. Each answer makes room for another.
    #[serde(default)]
    pub limit: Limit,
}

/// The speakers whose side is in question, and the answers so far.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Speakers {
    /// Those whose words wait for an answer, the one with the most first.
    pub unknown: Vec<UnknownSpeaker>,
    /// How many of those there are in all.
    pub unknown_count: u64,
    /// The latest of whom a person has said that they are on the team.
    pub on_team: Vec<String>,
    /// The latest of whom a person has said that they are not.
    pub not_on_team: Vec<String>,
}

/// The answer to "Is this person on your team?".
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SetTeamMember {
    /// A name or a mail address, such as the `person` that `query_speakers` gives.
    #[schemars(length(min = 1, max = 300))]
    pub person: String,
    /// Whether they are on the team.
    pub answer: TeamAnswer,
    /// Show what would change, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// Whether someone is on the team.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TeamAnswer {
    /// Their "we" is the company.
    Yes,
    /// Their "we" is not.
    No,
    /// Takes an earlier answer back, so that their words wait again.
    Unknown,
}

/// What an answer changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TeamMemberSet {
    /// Whom it was about.
    pub person: String,
    /// The answer that now stands.
    pub answer: TeamAnswer,
    /// How many facts had waited for it.
    pub facts_waiting: u64,
    /// How many sources it has to be applied to. That starts at once.
    pub sources_to_reread: u64,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

impl SetTeamMember {
    /// This answer, about this person.
    pub fn new(person: impl Into<String>, answer: TeamAnswer) -> Self {
        Self { person: person.into(), answer, dry_run: false, idempotency_key: None }
    }

    fn apply_to(&self, profile: &mut Profile) {
        let person = self.person.trim();
        for people in [&mut profile.colleagues, &mut profile.outsiders] {
            people.retain(|other| !Person::of(other).is(Person::of(person)));
        }
        match self.answer {
            TeamAnswer::Yes => profile.colleagues.push(person.to_owned()),
            TeamAnswer::No => profile.outsiders.push(person.to_owned()),
            TeamAnswer::Unknown => {}
        }
    }
}

impl Brain {
    /// Lists the speakers of whom it is not known whether they are on the team, and whose figures wait for that.
    pub async fn query_speakers(&self, caller: &Caller, request: QuerySpeakers) -> Result<Speakers> {
        caller.require(READ)?;
        let (limit, connection) = (validated(request)?.limit.get(), &mut self.store.snapshot().await?);
        let profile = self.fresh_profile(connection).await?;
        let (mut unknown, unknown_count) = doubts::unknown_speakers(connection, limit).await?;
        unknown.iter_mut().for_each(|speaker| speaker.quote = shortened(&speaker.quote, MAX_QUOTED_CHARACTERS));
        let latest = |people: &[String]| people.iter().rev().take(limit).cloned().collect();
        Ok(Speakers {
            unknown,
            unknown_count,
            on_team: latest(&profile.colleagues),
            not_on_team: latest(&profile.outsiders),
        })
    }

    /// Records whether a person is on the team, and starts to read the stored sources again.
    pub async fn set_team_member(&self, caller: &Caller, request: SetTeamMember) -> Result<TeamMemberSet> {
        caller.require(CONFIGURE)?;
        let request = validated(request)?;
        require_text("person", &request.person)?;
        let mut once = Once::new(caller, "set_team_member", &request);
        once.quotes(NAMES_LABEL);
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let before = self.fresh_profile(&mut transaction).await?;
        let profile = self.change_profile(&mut transaction, |profile| request.apply_to(profile)).await?;
        check_answer(&request, &profile)?;
        let is_news = request.answer != TeamAnswer::Unknown && profile.reading() != before.reading();
        let reply = TeamMemberSet {
            person: request.person.trim().to_owned(),
            answer: request.answer,
            facts_waiting: if is_news { doubts::stop_waiting(&mut transaction, &request.person).await? } else { 0 },
            sources_to_reread: sources::count_read_otherwise(&mut transaction, profile.reading()).await?,
            dry_run: request.dry_run,
            replayed: false,
        };
        if request.dry_run {
            return Ok(reply);
        }
        let reply = once.commit(transaction, reply).await?;
        self.read_again_briefly().await;
        Ok(reply)
    }

    /// Adds to a brief's gaps that somebody whom nothing places has given a figure that the question asks for.
    pub(in crate::service) async fn note_waiting_words(
        &self,
        Composed { brief, sources, .. }: &mut Composed,
    ) -> Result<()> {
        let Some(asked) = self.vocabulary.asked_about(&brief.question).into_iter().next() else { return Ok(()) };
        let speaker = doubts::waiting_speaker(&mut self.store.read().await?, &Predicates::named(&asked)).await?;
        // Forgetting that source must erase the name from this brief too.
        let source = speaker.as_ref().map(|(_, source)| *source).filter(|source| !sources.contains(source));
        sources.extend(source);
        brief.open_gaps.extend(speaker.map(|(speaker, _)| {
            format!(
                "What {speaker} said on this is not counted, since it is not known whether they are on the team. The \
                 inbox and `decision-brain review` ask that."
            )
        }));
        Ok(())
    }

    /// Drops the quotes in which somebody who is not known to be ours gives their own figure, if ours is asked for.
    pub(in crate::service) async fn keep_our_words(
        &self,
        question: &str,
        quotes: &mut Vec<FoundPassage>,
    ) -> Result<()> {
        let is_of_us = asks_of_us(question, self.profile().venture());
        let Some(asked) = self.vocabulary.asked_about(question).into_iter().next().filter(|_| is_of_us) else {
            return Ok(());
        };
        let sources = Vec::from_iter(quotes.iter().map(|quote| quote.source));
        let others = doubts::not_our_words(&mut self.store.read().await?, &sources, &Predicates::named(&asked)).await?;
        quotes.retain(|FoundPassage { source, passage, .. }| {
            !others
                .iter()
                .any(|(its, span)| its == source && span.start < passage.span.end && passage.span.start < span.end)
        });
        Ok(())
    }
}

/// Whether a question names nobody but the company.
fn asks_of_us(question: &str, venture: Option<&str>) -> bool {
    let question = Sentence::of(question);
    question.names.iter().all(|name| is_venture(&question.text(name.clone()), venture))
}

fn check_answer(request: &SetTeamMember, profile: &Profile) -> Result<()> {
    let person = Person::of(request.person.trim());
    if request.answer == TeamAnswer::No && profile.team.iter().any(|member| Person::of(member).is(person)) {
        let message = format!("{} is in the `team` setting.", request.person.trim());
        return Err(Error::invalid("person", message, "Take them out of that setting first."));
    }
    if profile.colleagues.len() + profile.outsiders.len() > MAX_ANSWERS {
        let recovery = "Put the team's mail addresses in the `team` setting, which settles all at their domains.";
        return Err(Error::invalid("person", format!("There are {MAX_ANSWERS} answers already."), recovery));
    }
    Ok(())
}
