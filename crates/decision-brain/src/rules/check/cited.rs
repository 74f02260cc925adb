//! Numbers the citations of one result as they are first used, and makes a figure of a calculation.

use crate::domain::brief::Citation;
use crate::domain::figure::{Figure, Operation};
use crate::domain::statement::Statement;
use crate::rules::compute::{Backing, Expression, Operand, Quote};

/// Hosts cut long results, so a longer calculation cites only its first operands.
const MAX_OPERANDS_CITED: usize = 24;

#[derive(Debug, Default)]
pub(crate) struct Cited {
    pub citations: Vec<Citation>,
}

impl Cited {
    pub(crate) fn figure(&mut self, expression: &Expression, operation: Operation) -> Option<Figure> {
        let measure = expression.evaluate().ok()?;
        let mut operands = Vec::new();
        let formula = expression.formula(&mut |operand: &Operand| {
            if operands.len() == MAX_OPERANDS_CITED {
                return operand.measure.in_words();
            }
            let marker = self.operand(operand);
            if !operands.contains(&marker) {
                operands.push(marker);
            }
            format!("{} [{marker}]", operand.measure.in_words())
        });
        Some(Figure { number: measure.to_f64(), unit: measure.unit, operation, formula, operands })
    }

    pub(crate) fn operand(&mut self, operand: &Operand) -> usize {
        let marker = match &operand.backing {
            Backing::Fact(statement) => self.fact(statement),
            Backing::Quote(quote) => self.quote(quote),
        };
        operand.noted_on(&mut self.citations[marker - 1])
    }

    pub(crate) fn fact(&mut self, statement: &Statement) -> usize {
        self.add(Citation { undated: statement.fact.undated, ..Quote::of_fact(statement).citation(0) })
    }

    pub(crate) fn quote(&mut self, quote: &Quote) -> usize {
        self.add(quote.citation(0))
    }

    fn add(&mut self, new: Citation) -> usize {
        let is_same =
            |old: &&Citation| (old.source_id, old.span, &old.location) == (new.source_id, new.span, &new.location);
        if let Some(old) = self.citations.iter().find(is_same) {
            return old.marker;
        }
        self.citations.push(Citation { marker: self.citations.len() + 1, ..new });
        self.citations.len()
    }
}
