//! Reads a figure: its sides, its trend and its outlook.

use chrono::{DateTime, Utc};
use mcp_core::Result;

use super::FactLookup;
use crate::domain::fact::Predicate;
use crate::domain::name::VENTURE;
use crate::domain::statement::Statement;
use crate::domain::time::{Moment, Period};
use crate::rules::answer::evidence::figure::{
    latest_result, period_to_look_back_to, wants_cross_check, wants_our_figure,
};
use crate::rules::answer::evidence::selection::{self, answering};
use crate::rules::answer::evidence::{Agreement, Finding, StatedFigure};
use crate::rules::answer::topics::segments_asked;
use crate::rules::reconcile::conflict::GroupView;
use crate::store::{contradictions, facts, groups};

const PERIODS_READ: usize = 20;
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
            figures.extend(self.figure(named.entity, predicate, None).await?);
        }
        if is_ours && wants_our_figure(question, !figures.is_empty()) {
            for segment in segments_asked(question, predicate).into_iter().rev() {
                figures.splice(..0, self.figure(VENTURE, predicate, segment).await?);
            }
        }
        Ok(figures.into_iter().map(|figure| Finding::Figure(Box::new(figure))).collect())
    }

    async fn figure(
        &mut self,
        subject: i64,
        predicate: &Predicate,
        segment: Option<&str>,
    ) -> Result<Option<StatedFigure>> {
        let question = self.question;
        let Some(Leaders { lead, all: leaders, as_of }) = self.leaders(subject, predicate, segment).await? else {
            return Ok(None);
        };
        let (mut figure, mut earlier) = self.figure_led_by(&lead, as_of).await?;
        if let (None, Some(group)) = (lead.fact.period, lead.group) {
            earlier.extend(self.brain.history_of_group(&mut self.connection, group, as_of, EARLIER_VALUES_READ).await?);
        }
        if let Agreement::Disputed { id, .. } = &mut figure.agreement {
            *id = contradictions::open_in(&mut self.connection, lead.group.as_slice()).await?.into_values().next();
        } else {
            let scenarios = match figure.scenario_group(question, &leaders) {
                Some(group) => Some(self.view(group, as_of).await?),
                None => None,
            };
            figure.add_scenarios(question, scenarios);
        }
        let lead = &figure.sides[0][0];
        figure.counterpart = match lead.fact.period {
            Some(period) if figure.is_expectation() => self.result_for(lead, period).await?,
            _ => selection::plan_for(question, lead, &leaders),
        };
        figure.add_trend(question, leaders, earlier);
        let periods = Vec::from_iter(figure.trend.iter().filter(|point| point.fact.period.is_some()));
        figure.disputed_in_trend = self.disputes_over(periods, as_of).await?;
        figure.note_unsupported(question, &self.brain.vocabulary);
        if wants_cross_check(question, predicate) {
            figure.cash_and_burn = self.cash_and_burn(subject).await?;
        }
        Ok(Some(figure))
    }

    async fn leaders(&mut self, subject: i64, predicate: &Predicate, segment: Option<&str>) -> Result<Option<Leaders>> {
        let (question, is_flow) = (self.question, self.brain.vocabulary.definition_or_text(predicate).is_flow);
        let until = question.fixed_period();
        let answered = |all: Vec<Statement>, as_of| {
            Some(Leaders { lead: answering(question, &all, is_flow)?.clone(), all, as_of })
        };
        let all =
            groups::leaders_of(&mut self.connection, (subject, predicate), segment, until, self.as_of, PERIODS_READ)
                .await?;
        let latest = answered(self.prefer_unconditional(all, self.as_of).await?, self.as_of);
        let Some(period) = period_to_look_back_to(question, latest.as_ref().map(|leaders| &leaders.lead)) else {
            return Ok(latest);
        };
        let then = Some(self.as_of_end_of(period));
        let earlier =
            groups::leaders_of(&mut self.connection, (subject, predicate), segment, until, then, PERIODS_READ).await?;
        Ok(answered(self.prefer_unconditional(earlier, then).await?, then).or(latest))
    }

    /// Prefers a group's plain figure ("18 months") to a newer conditional one ("9 months if we hire").
    pub(super) async fn prefer_unconditional(
        &mut self,
        mut leaders: Vec<Statement>,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Vec<Statement>> {
        for leader in leaders.iter_mut().filter(|leader| leader.is_conditional()) {
            let view = self.view(leader.group.unwrap_or_default(), as_of).await?;
            if let Some(plain) = selection::plain_lead(&view.facts) {
                leader.clone_from(plain);
            }
        }
        Ok(leaders)
    }

    async fn result_for(&mut self, expectation: &Statement, period: Period) -> Result<Option<Statement>> {
        let reported = Moment::on(selection::reported_by(period)).end();
        let until = self.as_of.map_or(reported, |as_of| as_of.min(reported));
        let mut results = facts::results(&mut self.connection, expectation, Some(until), GROUP_FACTS_READ).await?;
        // The period's own result may have been stated any time since.
        let series = (expectation.subject, &expectation.fact.predicate);
        results.extend(
            groups::leaders_of(
                &mut self.connection,
                series,
                expectation.fact.segment.as_deref(),
                Some(period),
                self.as_of,
                PERIODS_READ,
            )
            .await?,
        );
        Ok(selection::result_for(expectation, &results))
    }

    /// The disagreements in the groups of these facts.
    pub(super) async fn disputes_over(
        &mut self,
        leads: Vec<&Statement>,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Vec<StatedFigure>> {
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

    async fn figure_led_by(
        &mut self,
        lead: &Statement,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<(StatedFigure, Vec<Statement>)> {
        let view = self.view(lead.group.unwrap_or_default(), as_of).await?;
        Ok(StatedFigure::of_group(lead, view, &self.brain.vocabulary))
    }

    async fn view(&mut self, group: i64, as_of: Option<DateTime<Utc>>) -> Result<GroupView> {
        self.brain.view_group(&mut self.connection, group, as_of, GROUP_FACTS_READ).await
    }

    async fn cash_and_burn(&mut self, subject: i64) -> Result<Option<[Statement; 2]>> {
        let mut latest = Vec::new();
        for topic in ["cash", "burn"] {
            let predicate = Predicate::new("metric", topic).map_err(mcp_core::Error::internal)?;
            let leaders =
                groups::leaders(&mut self.connection, (subject, &predicate), None, self.as_of, PERIODS_FOR_CROSS_CHECK)
                    .await?;
            latest.extend(latest_result(self.prefer_unconditional(leaders, self.as_of).await?));
        }
        Ok(latest.try_into().ok())
    }
}
