//! Reads what the facts say on one predicate or family: a figure, a ranking or a list.

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::store::Connection;

use super::Brain;
use super::signals::latest_voices;
use crate::brief::evidence::{Figure, Finding, List, Ranked, Ranking, Standing};
use crate::brief::question::{Question, Role};
use crate::brief::selection::{self, answering, list_entries};
use crate::brief::wording::{dispute_reason, shortened};
use crate::fact::{Modality, Predicate};
use crate::moment::Moment;
use crate::names::VENTURE;
use crate::reconcile::Statement;
use crate::store::facts::{self, FactFilter};
use crate::store::signals::{self, SignalFilter};
use crate::store::{Predicates, contradictions, lanes};
use crate::vocabulary::About;

const PERIODS_READ: usize = 20;
const PERIODS_COMPARED: usize = 240;
const LANE_FACTS_READ: usize = 40;
const LIST_FACTS_READ: usize = 120;
const MAX_RANKED: usize = 5;
const MAX_VOICES_CITED: usize = 4;
const MAX_LOST_DEALS: usize = 4;
const MAX_DISPUTES: usize = 3;

/// Looks things up for one question.
pub(super) struct Researcher<'a> {
    pub brain: &'a Brain,
    pub connection: Connection,
    pub question: &'a Question,
    pub as_of: Option<DateTime<Utc>>,
}

impl Researcher<'_> {
    /// What the facts say on a predicate, or on a family such as `objection:`.
    pub(super) async fn findings(&mut self, target: &str) -> Result<Vec<Finding>> {
        let predicate = target.parse::<Predicate>().ok();
        let is_single = |predicate: &&Predicate| !self.brain.definition(predicate).holds_many;
        if let Some(predicate) = predicate.as_ref().filter(is_single) {
            let is_ours = self.brain.vocabulary.entry(predicate).is_none_or(|entry| entry.about == About::Venture);
            if is_ours || !self.question.names.is_empty() {
                return self.figures(predicate, is_ours).await;
            }
        }
        let is_voiced =
            ["objection:", "pain:", "buying_signal:", "competitor:"].iter().any(|family| target.starts_with(family));
        let asks_who = self.question.asks_who() && !target.starts_with("competitor:");
        // "Is price why we lose?" is answered by ranking price among the others.
        let is_ranked = is_voiced && self.question.names.is_empty() && !asks_who;
        let target = if is_ranked && self.question.weighs_rivals() {
            target.split_inclusive(':').next().unwrap_or(target)
        } else {
            target
        };
        let filter = FactFilter { predicates: Some(Predicates::named(target)), ..FactFilter::standing(self.as_of) };
        let label = self.brain.target_label(target);
        Ok(Vec::from_iter(if is_ranked {
            self.ranking(target, filter).await?.map(Finding::Ranking)
        } else {
            self.list(label, filter).await?.map(Finding::List)
        }))
    }

    /// All that is on record about the entities that the question names.
    pub(super) async fn dossier(&mut self) -> Result<Option<Finding>> {
        Ok(self.list("fact".to_owned(), FactFilter::standing(self.as_of)).await?.map(Finding::List))
    }

    /// The figure of each entity that is named, or else the company's own.
    async fn figures(&mut self, predicate: &Predicate, is_ours: bool) -> Result<Vec<Finding>> {
        let (question, mut figures) = (self.question, Vec::new());
        for named in &question.names {
            figures.extend(self.figure(named.entity, predicate).await?);
        }
        // "What runway did we give Northgate?" is about ours, and "What is Northgate's runway?" is not.
        let is_about_others = !figures.is_empty() || question.names.iter().any(|named| named.is_owner);
        if is_ours && (!is_about_others || question.speaks_of_us() && question.joins_topics()) {
            figures.splice(..0, self.figure(VENTURE, predicate).await?);
        }
        Ok(figures.into_iter().map(|figure| Finding::Figure(Box::new(figure))).collect())
    }

    pub(super) async fn figure(&mut self, subject: i64, predicate: &Predicate) -> Result<Option<Figure>> {
        let (question, definition) = (self.question, self.brain.definition(predicate));
        let until = question.period.as_ref().filter(|asked| !asked.is_relative).map(|asked| asked.period);
        let may_add_up = definition.is_flow && question.period.as_ref().is_some_and(|asked| asked.period.months() > 1);
        let looks_far = may_add_up || question.wants_highest() || question.wants_lowest() || question.against.is_some();
        let limit = if looks_far { PERIODS_COMPARED } else { PERIODS_READ };
        let mut heads = lanes::heads(&mut self.connection, (subject, predicate), until, self.as_of, limit).await?;
        let mut as_of = self.as_of;
        let mut lead = answering(question, &heads, definition.is_flow).cloned();
        // A level with no period, asked of a past time, is what stood then.
        if let Some(end) = question.period.as_ref().map(|asked| Moment::on(asked.period.last_day()).end())
            && lead.as_ref().is_none_or(|lead| lead.fact.period.is_none() && lead.fact.valid_at > end)
        {
            let then = Some(as_of.map_or(end, |as_of| as_of.min(end)));
            let earlier = lanes::heads(&mut self.connection, (subject, predicate), until, then, limit).await?;
            if let Some(head) = answering(question, &earlier, definition.is_flow).cloned() {
                (lead, heads, as_of) = (Some(head), earlier, then);
            }
        }
        let Some(lead) = lead else { return Ok(None) };
        let (mut figure, mut earlier) = self.figure_led_by(&lead, as_of).await?;
        if let Standing::Disputed { id, .. } = &mut figure.standing {
            *id = contradictions::open_in(&mut self.connection, lead.lane.as_slice()).await?.into_values().next();
        }
        if lead.fact.period.is_none() {
            let history =
                self.brain.history_of_lane(&mut self.connection, lead.lane.unwrap_or_default(), as_of, 12).await?;
            earlier.extend(
                history
                    .into_iter()
                    .filter(|old| !figure.sides.iter().flatten().any(|shown| shown.number == old.number)),
            );
        }
        let lead = &figure.sides[0][0];
        figure.outlook = selection::outlook(lead, &heads).filter(|_| until.is_none());
        earlier.extend(heads.into_iter().filter(|head| head.lane != lead.lane));
        figure.trend = selection::trend(question, lead, &earlier);
        let periods = Vec::from_iter(figure.trend.iter().filter(|point| point.fact.period.is_some()));
        figure.disputed_in_trend = self.disputes_over(periods, as_of).await?;
        let is_supported =
            |category: &String| figure.sides.iter().any(|side| side[0].fact.value.as_text() == Some(category));
        figure.unsupported = self
            .brain
            .vocabulary
            .categories_in(predicate, &question.text)
            .into_iter()
            .filter(|it| !is_supported(it))
            .collect();
        if predicate.as_str() == "runway:months" && question.period.is_none() {
            figure.cash_and_burn = self.cash_and_burn(subject).await?;
        }
        Ok(Some(figure))
    }

    /// The disagreements in the lanes of these facts.
    async fn disputes_over(&mut self, leads: Vec<&Statement>, as_of: Option<DateTime<Utc>>) -> Result<Vec<Figure>> {
        let lanes = Vec::from_iter(leads.iter().filter_map(|lead| lead.lane));
        let open = contradictions::open_in(&mut self.connection, &lanes).await?;
        let mut disputes = Vec::new();
        for lead in leads {
            // What was in dispute at an earlier time is not stored, so then every lane has to be weighed.
            let Some(lane) = lead.lane.filter(|lane| as_of.is_some() || open.contains_key(lane)) else { continue };
            let (mut figure, _) = self.figure_led_by(lead, as_of).await?;
            if let Standing::Disputed { id, .. } = &mut figure.standing {
                *id = open.get(&lane).copied();
                disputes.push(figure);
            }
        }
        Ok(disputes)
    }

    /// The sides of a fact's lane, and the earlier readings in it that are on none. A dispute has no id yet.
    async fn figure_led_by(
        &mut self,
        lead: &Statement,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<(Figure, Vec<Statement>)> {
        let (lane, definition) = (lead.lane.unwrap_or_default(), self.brain.definition(&lead.fact.predicate));
        let mut view = self.brain.view_lane(&mut self.connection, lane, as_of, LANE_FACTS_READ).await?;
        if view.facts.is_empty() {
            view.facts.push(lead.clone());
        }
        let (sides, earlier, is_disputed) = selection::weigh(view.facts, &view.yardstick);
        let standing = if is_disputed {
            Standing::Disputed { id: None, reason: dispute_reason(&definition.label, &sides) }
        } else {
            Standing::Agreed
        };
        let (label, is_flow) = (definition.label, definition.is_flow);
        let figure = Figure {
            label,
            is_flow,
            is_background: false,
            sides,
            standing,
            trend: Vec::new(),
            disputed_in_trend: Vec::new(),
            outlook: None,
            cash_and_burn: None,
            unsupported: Vec::new(),
        };
        Ok((figure, earlier))
    }

    async fn cash_and_burn(&mut self, subject: i64) -> Result<Option<[Statement; 2]>> {
        let mut latest = Vec::new();
        for topic in ["cash", "burn"] {
            let predicate = Predicate::new("metric", topic).map_err(mcp_core::Error::internal)?;
            let heads = lanes::heads(&mut self.connection, (subject, &predicate), None, self.as_of, 6).await?;
            let results =
                heads.into_iter().filter(|head| head.fact.modality == Modality::Actual && !head.is_research());
            latest.extend(results.max_by_key(|head| (selection::speaks_of(head).min(head.date()), head.fact.period)));
        }
        Ok(latest.try_into().ok())
    }

    async fn ranking(&mut self, target: &str, filter: FactFilter) -> Result<Option<Ranking>> {
        let filter = self.within_asked_time(filter).await?;
        let stored = if filter.as_of.is_some() {
            signals::counted_afresh(&mut self.connection, &filter, MAX_RANKED).await?
        } else {
            let among = SignalFilter { predicates: filter.predicates.clone(), status: None };
            let keys = signals::strongest(&mut self.connection, &among, MAX_RANKED).await?;
            signals::by_keys(&mut self.connection, &among, &keys).await?
        };
        let (ladder, mut entries) = (&self.brain.settings.ladder, Vec::new());
        for signal in stored {
            let statements = latest_voices(&mut self.connection, signal.key, &filter).await?;
            let Some(Statement { fact, .. }) = statements.first() else { continue };
            let name = match fact.predicate.is_stated_by_topic() {
                true => self.brain.definition(&fact.predicate).label,
                false => shortened(&fact.value.to_string(), 80),
            };
            let (status, lacks) = (ladder.status(signal.support), ladder.lacks(signal.support));
            entries.push(Ranked { name, voices: signal.support.voices, status, lacks, statements });
        }
        let asks_cost = target.starts_with("objection:") && self.question.asks_why_we_lose();
        let lost_deals = if asks_cost { Some(self.lost_deals(&mut entries).await?) } else { None };
        entries.iter_mut().for_each(|entry| entry.statements.truncate(MAX_VOICES_CITED));
        let label = target.split(':').next().unwrap_or_default().replace('_', " ");
        Ok((!entries.is_empty()).then_some(Ranking { label, entries, lost_deals }))
    }

    /// The deals lost among the accounts heard. Their statements move up, so that they are among those cited.
    async fn lost_deals(&mut self, entries: &mut [Ranked]) -> Result<Vec<Statement>> {
        let heard =
            entries.iter().flat_map(|entry| &entry.statements).map(Statement::party).filter(|party| *party != VENTURE);
        let predicates = Some(Predicates::named("deal:status"));
        let filter = FactFilter { predicates, subjects: Some(heard.collect()), ..FactFilter::standing(self.as_of) };
        let mut deals = facts::recent(&mut self.connection, &filter, LIST_FACTS_READ).await?;
        deals.sort_by(Statement::precedence);
        let mut seen = std::collections::HashSet::new();
        deals.retain(|deal| {
            deal.fact.modality == Modality::Actual
                && seen.insert(deal.subject)
                && deal.fact.value.as_text() == Some("lost")
        });
        deals.truncate(MAX_LOST_DEALS);
        for entry in entries.iter_mut().filter(|entry| entry.statements.len() > MAX_VOICES_CITED) {
            entry.statements[1..].sort_by_key(|statement| deals.iter().all(|deal| deal.subject != statement.party()));
        }
        Ok(deals)
    }

    async fn list(&mut self, label: String, mut filter: FactFilter) -> Result<Option<List>> {
        let question = self.question;
        let is_mixed = !matches!(filter.predicates, Some(Predicates::Exactly(_)));
        filter.entities =
            Some(Vec::from_iter(question.names.iter().map(|named| named.entity))).filter(|named| !named.is_empty());
        let within = self.within_asked_time(filter.clone()).await?;
        let mut statements = facts::recent(&mut self.connection, &within, LIST_FACTS_READ).await?;
        if !question.names.is_empty() && (filter.predicates.is_some() || question.wants_account()) {
            // Also those that name the entity without being about it: "We lost to Acme", "I will send it to Acme".
            let others =
                facts::recent(&mut self.connection, &FactFilter { entities: None, ..within }, LIST_FACTS_READ).await?;
            let is_new = |other: &Statement| statements.iter().all(|known| known.number != other.number);
            statements.extend(Vec::from_iter(
                others.into_iter().filter(|other| question.is_named_in(other) && is_new(other)),
            ));
        } else if question.speaks_of_us() && question.names.is_empty() {
            statements.retain(|statement| statement.subject == VENTURE || !self.is_about_its_company(statement));
        }
        let mut telling = question.stems_of(&[Role::Open, Role::Cue]);
        telling.retain(|stem| !mcp_core::search::words(&label).contains(stem));
        if let Some(first) = statements.first().filter(|_| !is_mixed) {
            let offered = self.brain.vocabulary.categories_in(&first.fact.predicate, &question.text);
            telling.extend(mcp_core::search::words(&offered.join(" ")));
            telling.extend(question.outcome().map(str::to_owned));
        }
        let (entries, left_out) = list_entries(statements, &telling, filter.entities.as_deref().unwrap_or_default());
        let mut disputes = self.disputes_over(entries.iter().map(|entry| &entry[0]).collect(), self.as_of).await?;
        disputes.truncate(MAX_DISPUTES);
        let entry_label = |entry: &Vec<Statement>| match (&entry[0].fact.predicate, &filter.predicates) {
            (predicate, None) => Some(self.brain.full_label(predicate)),
            (predicate, Some(_)) => {
                (is_mixed && predicate.topic() != "other").then(|| self.brain.definition(predicate).label)
            }
        };
        let entry_labels = entries.iter().map(entry_label).collect();
        Ok((!entries.is_empty()).then_some(List { label, entries, entry_labels, left_out, disputes }))
    }

    /// Whether a fact is a company's own affair, as its prices and rounds are, so that another's is not ours.
    fn is_about_its_company(&self, statement: &Statement) -> bool {
        let is_company = matches!(statement.fact.subject_type, crate::fact::SubjectType::Company);
        is_company && matches!(statement.fact.predicate.family(), "pricing" | "funding" | "runway" | "risk" | "metric")
    }

    /// Narrows a filter to the sources of the time that is asked about, if there are any.
    async fn within_asked_time(&mut self, filter: FactFilter) -> Result<FactFilter> {
        let Some(asked) = &self.question.period else { return Ok(filter) };
        let (since, end) = (Moment::on(asked.period.first_day()).instant, Moment::on(asked.period.last_day()).end());
        let within = FactFilter {
            since: Some(since),
            as_of: Some(self.as_of.map_or(end, |as_of| as_of.min(end))),
            ..filter.clone()
        };
        Ok(if facts::recent(&mut self.connection, &within, 1).await?.is_empty() { filter } else { within })
    }
}
