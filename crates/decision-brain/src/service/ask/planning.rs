//! Lets the model choose the operands, where the rules could not place a question for a figure.

use mcp_core::arguments::validated;
use mcp_core::{Caller, Result};
use serde_json::json;

use crate::domain::time::Moment;
use crate::rules::answer::evidence::Evidence;
use crate::rules::answer::question::Question;
use crate::rules::answer::working::Working;
use crate::rules::llm::planning::{self, Proposal};
use crate::service::browse::paging::json_length;
use crate::service::{Brain, Calculate};

/// How many tables of records, how many reports, and how many rows of each report the model is shown.
const SHOWN: [usize; 3] = [2, 4, 40];
/// The most characters of JSON for the tables, which keeps the prompt within a local model's context.
const MAX_TABLES_CHARACTERS: usize = 16_000;
/// Nothing checks that the operands are those that were asked for.
const FIT: f64 = 0.6;
const CHOSEN_BY_MODEL: &str = "A language model chose the operands, and code found them and did the arithmetic. See that they are the ones that you meant.";

impl Brain {
    /// Makes the model's calculation the answer. If it proposes none, or one that does not run, nothing changes.
    pub(super) async fn add_planned(
        &self,
        caller: &Caller,
        question: &Question,
        as_of: Option<Moment>,
        evidence: &mut Evidence,
    ) -> Result<()> {
        let Some(llm) = self.llm.as_ref().filter(|_| planning::is_wanted(question, evidence)) else { return Ok(()) };
        let mut tables = self.nearest_tables(&question.search_text(), as_of.map(Moment::end), SHOWN).await?;
        while tables.len() > 1 && json_length(&tables) > MAX_TABLES_CHARACTERS {
            tables.pop();
        }
        if tables.is_empty() {
            return Ok(());
        }
        caller.progress(0.0, None, format!("{} is choosing the operands", llm.name()));
        let reply = caller.unless_cancelled(llm.ask::<Proposal>(&planning::question(question, &json!(tables)))).await?;
        let shown = Vec::from_iter(tables.iter().map(|table| table.table_id.as_str()));
        let Some(Proposal { operands, operation, formula }) =
            reply.ok().filter(|plan| plan.keeps_to(&question.text, &shown))
        else {
            return Ok(());
        };
        let Ok(plan) = validated(Calculate { operation, formula, ..Calculate::new(operands) }) else { return Ok(()) };
        let outcome = match Box::pin(self.run_plan(&plan, as_of, 0..0)).await {
            Ok(outcome) => outcome,
            Err(error) if error.category() == mcp_core::ErrorCategory::UserFixable => return Ok(()),
            Err(error) => return Err(error),
        };
        let Some(expression) = outcome.whole else { return Ok(()) };
        let mut working =
            Working::new("By the model's plan, that comes to".to_owned(), outcome.operation, expression, FIT);
        (working.remarks, working.gaps) = (outcome.remarks, vec![CHOSEN_BY_MODEL.to_owned()]);
        (evidence.working, evidence.unplaced, evidence.passages_lead) = (Some(working), None, false);
        evidence.passages.clear();
        evidence.gaps.clear();
        Ok(())
    }
}
