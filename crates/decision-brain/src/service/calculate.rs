//! Runs a plan that the caller wrote. Each operand is found as `ask` would find it, and the rules do the arithmetic.

mod combination;
mod periods;
pub(super) mod records;
mod stated;

use chrono::{DateTime, Utc};
use mcp_core::arguments::validated;
use mcp_core::page::{Cursor, Limit, Listing, Paging};
use mcp_core::{Caller, Error, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::combination::Combination;
use super::browse::paging::json_length;
use super::check::Record;
use super::{Brain, READ};
use crate::domain::brief::Citation;
use crate::domain::figure::{Figure, GroupOrder, Operation, PlanOperand, PlanOperation};
use crate::domain::time::Moment;
use crate::rules::answer::question::Dating;
use crate::rules::check::cited::Cited;
use crate::rules::compute::Expression;

/// A page's groups and citations take no more characters of JSON than this, once it has its first group.
const PAGE_CHARACTERS: usize = 22_000;

/// A calculation to run.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Calculate {
    /// Called a, b, c… in order.
    #[schemars(length(min = 1, max = 12))]
    pub operands: Vec<PlanOperand>,
    /// difference is a-b, percent_change is from b to a, ratio is a/b, share is a in percent of b.
    pub operation: Option<PlanOperation>,
    /// In place of `operation`, such as (a - b) / c.
    #[schemars(length(max = 300))]
    pub formula: Option<String>,
    /// month, quarter or year; segment for facts; row for a report; day, week or columns for records.
    #[schemars(length(max = 3), inner(length(max = 300)))]
    pub group_by: Option<Vec<String>>,
    /// Defaults to natural for periods, else highest_first.
    pub order: Option<GroupOrder>,
    /// Use only sources dated up to then.
    #[schemars(length(max = 64))]
    pub as_of: Option<String>,
    /// The most groups to return.
    #[serde(default)]
    pub limit: Limit,
    /// The last `next_cursor`.
    pub cursor: Option<Cursor>,
}

/// The result of a calculation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Calculated {
    /// The result over all rows, or for the whole period. With `group_by` it is null where there is no such figure.
    pub figure: Option<Figure>,
    /// The result for each group, if `group_by` was given.
    pub groups: Vec<CalculatedGroup>,
    /// What the figures' markers point at. Each one's `fact` is null.
    pub citations: Vec<Citation>,
    /// How the operands were read, and where the sources disagree on them.
    pub remarks: Vec<String>,
    /// Where the page stands among the groups.
    #[serde(flatten)]
    pub paging: Paging,
}

/// The result for one group.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CalculatedGroup {
    /// One for each entry of `group_by`.
    pub labels: Vec<String>,
    /// Null if an operand is missing for this group, or the formula would divide by zero.
    pub figure: Option<Figure>,
}

/// What a plan comes to, before it is cited.
pub(super) struct Outcome {
    pub whole: Option<Expression>,
    pub operation: Operation,
    /// The groups from the page's first on.
    pub groups: Vec<(Vec<String>, Option<Expression>)>,
    pub groups_in_all: usize,
    pub remarks: Vec<String>,
}

/// One run of a plan.
struct Run<'a> {
    brain: &'a Brain,
    plan: &'a Calculate,
    combination: Combination,
    dating: Dating,
    as_of: Option<DateTime<Utc>>,
    /// The facts' labels, once an operand needs them.
    record: Option<Record<'a>>,
    remarks: Vec<String>,
}

impl Calculate {
    /// A plan with no operation, which gives the figure of its one operand.
    pub fn new(operands: impl IntoIterator<Item = PlanOperand>) -> Self {
        Self { operands: operands.into_iter().collect(), ..Self::default() }
    }

    fn keys(&self) -> &[String] {
        self.group_by.as_deref().unwrap_or_default()
    }
}

impl Brain {
    /// Runs a calculation over facts, cells or records, and cites each operand.
    pub async fn calculate(&self, caller: &Caller, request: Calculate) -> Result<Calculated> {
        caller.require(READ)?;
        let plan = validated(request)?;
        let listing = Listing::new("calculate", &Calculate { limit: Limit::default(), cursor: None, ..plan.clone() });
        let (start, limit) = (listing.position(plan.cursor.as_ref())?.unwrap_or(0_usize), plan.limit.get());
        let as_of = Moment::argument("as_of", plan.as_of.as_deref())?;
        self.catch_up_at_first(caller).await;
        let page = start..start.saturating_add(limit);
        let outcome = caller.unless_cancelled(Box::pin(self.run_plan(&plan, as_of, page))).await??;
        let (mut cited, mut groups, mut used) = (Cited::default(), Vec::new(), 0);
        let figure = outcome.whole.and_then(|whole| cited.figure(&whole, outcome.operation));
        for (labels, expression) in outcome.groups.into_iter().take(limit) {
            let known = cited.citations.len();
            let figure = expression.and_then(|expression| cited.figure(&expression, outcome.operation));
            let group = CalculatedGroup { labels, figure };
            used += json_length(&group);
            if !groups.is_empty() && used + json_length(&cited.citations) > PAGE_CHARACTERS {
                cited.citations.truncate(known);
                break;
            }
            groups.push(group);
        }
        self.locate_and_date(&mut cited.citations).await?;
        let mut paging = Paging::default();
        paging.total_count = outcome.groups_in_all as u64;
        paging.has_more = start + groups.len() < outcome.groups_in_all;
        paging.next_cursor = paging.has_more.then(|| listing.cursor(&(start + groups.len())));
        Ok(Calculated { figure, groups, citations: cited.citations, remarks: outcome.remarks, paging })
    }

    /// `page` is the groups that are wanted.
    pub(super) async fn run_plan(
        &self,
        plan: &Calculate,
        as_of: Option<Moment>,
        page: std::ops::Range<usize>,
    ) -> Result<Outcome> {
        let today = as_of.map_or(now().date_naive(), |moment| moment.date);
        let mut run = Run {
            brain: self,
            plan,
            combination: Combination::of(plan)?,
            dating: Dating { today, fiscal_year_start: self.profile().fiscal_year_start() },
            as_of: as_of.map(Moment::end),
            record: None,
            remarks: Vec::new(),
        };
        let of_records = plan.operands.iter().filter(|operand| records::is_of_records(operand)).count();
        let mut outcome = match of_records {
            _ if plan.keys().is_empty() => run.whole().await?,
            0 => run.stated_groups(page).await?,
            all if all == plan.operands.len() => run.record_groups(page).await?,
            _ => {
                let message = "Records cannot be grouped together with facts or cells.";
                return Err(Error::invalid("group_by", message, "Make one call for each kind, or leave group_by out."));
            }
        };
        for remark in run.remarks {
            if !outcome.remarks.contains(&remark) && outcome.remarks.len() < plan.operands.len() + 8 {
                outcome.remarks.push(remark);
            }
        }
        Ok(outcome)
    }
}

impl Run<'_> {
    async fn whole(&mut self) -> Result<Outcome> {
        let mut parts = Vec::new();
        for (index, operand) in self.plan.operands.iter().enumerate() {
            parts.push(match records::is_of_records(operand) {
                true => self.aggregate_of_records(index).await?,
                false => self.stated(index, operand, self.period_of(index)?).await?,
            });
        }
        let operation = self.combination.operation(&self.plan.operands[0], &parts[0]);
        let whole = self.combination.apply(parts)?;
        if let Err(cause) = whole.evaluate() {
            let message = format!("That cannot be computed, since {cause}.");
            return Err(Error::invalid(
                "operands",
                message,
                "Calculate each operand alone, to see its value and unit.",
            ));
        }
        Ok(Outcome { whole: Some(whole), operation, groups: Vec::new(), groups_in_all: 0, remarks: Vec::new() })
    }

    /// Puts the groups in the order that the plan asks for, and keeps those of the page.
    fn paged(&self, mut outcome: Outcome, is_by_time: bool, page: std::ops::Range<usize>) -> Outcome {
        let order = self.plan.order.unwrap_or(if is_by_time { GroupOrder::Natural } else { GroupOrder::HighestFirst });
        if order != GroupOrder::Natural {
            outcome.groups.sort_by_cached_key(|(_, expression)| {
                let number =
                    expression.as_ref().and_then(|expression| expression.evaluate().ok()).map(|measure| measure.number);
                (
                    number.is_none(),
                    number.map(|number| if order == GroupOrder::HighestFirst { -number } else { number }),
                )
            });
        }
        outcome.groups_in_all = outcome.groups.len();
        outcome.groups = outcome.groups.into_iter().take(page.end).skip(page.start).collect();
        outcome
    }
}

/// "operands[0].label".
fn field_of(index: usize, name: &str) -> String {
    format!("operands[{index}].{name}")
}
