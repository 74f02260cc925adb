//! Reads a figure: its sides, its trend and its outlook.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};
use mcp_core::Result;

use super::FactLookup;
use crate::domain::fact::{Modality, Predicate};
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::domain::time::{Moment, Period};
use crate::rules::answer::evidence::selection::{self, answering};
use crate::rules::answer::evidence::{Agreement, Figure, Finding};
use crate::rules::wording::dispute_reason;
use crate::store::{contradictions, facts, groups};

const PERIODS_READ: usize = 20;
/// For a record, a comparison or a sum, whose periods may lie far back.
const PERIODS_COMPARED: usize = 240;
/// Enough of the latest periods to reach a result behind some forecasts.
const PERIODS_FOR_CROSS_CHECK: usize = 6;
const GROUP_FACTS_READ: usize = 40;
const EARLIER_VALUES_READ: usize = 12;

/// The leading fact of each group as of some time, and the one of them that answers the question.
struct Leaders {
    lead: Statement,
    all: Vec<Statement>,
    as_of: Option<DateTime<Utc>>,
}

impl FactLookup<'_> {
    /// The figure of each entity that is named, or else the company's own.
    pub(super) async fn figures(&mut self, predicate: &Predicate, is_ours: bool) -> Result<Vec<Finding>> {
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

    async fn figure(&mut self, subject: i64, predicate: &Predicate) -> Result<Option<Figure>> {
        let question = self.question;
        let Some(Leaders { lead, all: leaders, as_of }) = self.leaders(subject, predicate).await? else {
            return Ok(None);
        };
        let (mut figure, mut earlier) = self.figure_led_by(&lead, as_of).await?;
        if let Agreement::Disputed { id, .. } = &mut figure.agreement {
            *id = contradictions::open_in(&mut self.connection, lead.group.as_slice()).await?.into_values().next();
        }
        if let (None, Some(group)) = (lead.fact.period, lead.group) {
            let history = self.brain.history_of_group(&mut self.connection, group, as_of, EARLIER_VALUES_READ).await?;
            let is_shown = |old: &Statement| figure.sides.iter().flatten().any(|shown| shown.number == old.number);
            earlier.extend(history.into_iter().filter(|old| !is_shown(old)));
        }
        if figure.agreement == Agreement::Agreed {
            self.add_scenarios(&mut figure, &leaders, as_of).await?;
        }
        let lead = &figure.sides[0][0];
        figure.counterpart = match lead.fact.period {
            Some(period) if figure.is_expectation() => self.result_for(lead, period).await?,
            _ => selection::plan_for(question, lead, &leaders),
        };
        figure.outlook = selection::outlook(lead, &leaders).filter(|_| question.fixed_period().is_none());
        earlier.extend(leaders.into_iter().filter(|leader| leader.group != lead.group));
        earlier.retain(|point| figure.sides.iter().flatten().all(|shown| shown.number != point.number));
        figure.trend = selection::trend(question, lead, &earlier);
        let periods = Vec::from_iter(figure.trend.iter().filter(|point| point.fact.period.is_some()));
        figure.disputed_in_trend = self.disputes_over(periods, as_of).await?;
        figure.unsupported = self.brain.vocabulary.categories_in(predicate, &question.text);
        figure
            .unsupported
            .retain(|offered| figure.sides.iter().all(|side| side[0].fact.value.as_text() != Some(offered)));
        if predicate.as_str() == "runway:months" && question.period.is_none() {
            figure.cash_and_burn = self.cash_and_burn(subject).await?;
        }
        Ok(Some(figure))
    }

    async fn leaders(&mut self, subject: i64, predicate: &Predicate) -> Result<Option<Leaders>> {
        let (question, is_flow) = (self.question, self.brain.definition(predicate).is_flow);
        let asked = question.period.as_ref().map(|asked| asked.period);
        let may_add_up = is_flow && asked.is_some_and(|period| period.months() > 1);
        let looks_far = may_add_up || question.wants_highest() || question.wants_lowest() || question.against.is_some();
        let (until, limit) = (question.fixed_period(), if looks_far { PERIODS_COMPARED } else { PERIODS_READ });
        let answered = |all: Vec<Statement>, as_of| {
            Some(Leaders { lead: answering(question, &all, is_flow)?.clone(), all, as_of })
        };
        let all = groups::leaders(&mut self.connection, (subject, predicate), until, self.as_of, limit).await?;
        let latest = answered(self.prefer_unconditional(all, self.as_of).await?, self.as_of);
        // A level with no period, asked of a past time, is what stood then.
        let came_later = |Leaders { lead, .. }: &Leaders, period: &Period| {
            lead.fact.period.is_none() && lead.date() > period.last_day()
        };
        let Some(period) = asked.filter(|period| latest.as_ref().is_none_or(|leaders| came_later(leaders, period)))
        else {
            return Ok(latest);
        };
        let then = Some(self.as_of_end_of(period));
        let earlier = groups::leaders(&mut self.connection, (subject, predicate), until, then, limit).await?;
        Ok(answered(self.prefer_unconditional(earlier, then).await?, then).or(latest))
    }

    /// Lets what is stand for its group, in place of a later word on what would be.
    async fn prefer_unconditional(
        &mut self,
        mut leaders: Vec<Statement>,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Vec<Statement>> {
        for leader in leaders.iter_mut().filter(|leader| leader.is_conditional()) {
            let group = leader.group.unwrap_or_default();
            let view = self.brain.view_group(&mut self.connection, group, as_of, GROUP_FACTS_READ).await?;
            if let Some(plain) = selection::plain_lead(&view.facts) {
                leader.clone_from(plain);
            }
        }
        Ok(leaders)
    }

    /// Adds the scenarios stated since the latest period's result, and puts first one that is asked for.
    async fn add_scenarios(
        &mut self,
        figure: &mut Figure,
        leaders: &[Statement],
        as_of: Option<DateTime<Utc>>,
    ) -> Result<()> {
        let (question, lead) = (self.question, &figure.sides[0][0]);
        let is_undated = |leader: &&Statement| {
            leader.fact.period.is_none() && !selection::is_ahead(leader) && leader.unit() == lead.unit()
        };
        let group =
            leaders.iter().find(is_undated).and_then(|leader| leader.group).filter(|group| Some(*group) != lead.group);
        if let Some(group) = group.filter(|_| lead.is_actual() && question.takes_as_current(lead)) {
            let mut view = self.brain.view_group(&mut self.connection, group, as_of, GROUP_FACTS_READ).await?;
            view.facts.retain(|fact| fact.is_conditional() && fact.date() >= lead.described_day());
            figure.sides.extend(selection::sides_by_condition(view.facts, &view.comparison));
        }
        figure.sides.sort_by_key(|side| Reverse(question.words_of_condition(&side[0])));
        Ok(())
    }

    async fn result_for(&mut self, expectation: &Statement, period: Period) -> Result<Option<Statement>> {
        let reported = Moment::on(selection::reported_by(period)).end();
        let until = self.as_of.map_or(reported, |as_of| as_of.min(reported));
        let mut results = facts::results(&mut self.connection, expectation, Some(until), GROUP_FACTS_READ).await?;
        // The period's own result may have been stated any time since.
        let series = (expectation.subject, &expectation.fact.predicate);
        results.extend(groups::leaders(&mut self.connection, series, Some(period), self.as_of, PERIODS_READ).await?);
        Ok(selection::result_for(expectation, &results))
    }

    /// The disagreements in the groups of these facts.
    pub(super) async fn disputes_over(
        &mut self,
        leads: Vec<&Statement>,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Vec<Figure>> {
        let groups = Vec::from_iter(leads.iter().filter_map(|lead| lead.group));
        let open = contradictions::open_in(&mut self.connection, &groups).await?;
        let mut disputes = Vec::new();
        for lead in leads {
            // What was in dispute at an earlier time is not stored, so then every group has to be weighed.
            let Some(group) = lead.group.filter(|group| as_of.is_some() || open.contains_key(group)) else { continue };
            let (mut figure, _) = self.figure_led_by(lead, as_of).await?;
            if let Agreement::Disputed { id, .. } = &mut figure.agreement {
                *id = open.get(&group).copied();
                disputes.push(figure);
            }
        }
        Ok(disputes)
    }

    /// The sides of a fact's group, and the earlier readings in it that are on none. A dispute has no id yet.
    async fn figure_led_by(
        &mut self,
        lead: &Statement,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<(Figure, Vec<Statement>)> {
        let (group, definition) = (lead.group.unwrap_or_default(), self.brain.definition(&lead.fact.predicate));
        let mut view = self.brain.view_group(&mut self.connection, group, as_of, GROUP_FACTS_READ).await?;
        if view.facts.is_empty() {
            view.facts.push(lead.clone());
        }
        let (sides, earlier, is_disputed) = selection::weigh(view.facts, &view.comparison);
        let agreement = if is_disputed {
            Agreement::Disputed { id: None, reason: dispute_reason(&definition.label, &sides) }
        } else {
            Agreement::Agreed
        };
        let (label, is_flow) = (definition.label, definition.is_flow);
        let figure = Figure {
            label,
            is_flow,
            is_background: false,
            sides,
            agreement,
            trend: Vec::new(),
            disputed_in_trend: Vec::new(),
            counterpart: None,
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
            let leaders =
                groups::leaders(&mut self.connection, (subject, &predicate), None, self.as_of, PERIODS_FOR_CROSS_CHECK)
                    .await?;
            let leaders = self.prefer_unconditional(leaders, self.as_of).await?;
            let results =
                leaders.into_iter().filter(|leader| leader.fact.modality == Modality::Actual && !leader.is_research());
            latest.extend(results.max_by_key(|leader| (leader.described_day(), leader.fact.period)));
        }
        Ok(latest.try_into().ok())
    }
}
