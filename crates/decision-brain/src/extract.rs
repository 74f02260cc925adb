//! The rules extractor: reads facts from a source with no model, and puts each to the gate.

mod calendar;

pub(crate) use calendar::{AskedPeriod, period_in_question, stated_date};

use crate::document::Document;
use crate::fact::Claim;
use crate::vocabulary::Vocabulary;

/// The facts that the rules find in a source, each passed by the gate, and each stated once.
pub(crate) fn extract(_document: &Document, _vocabulary: &Vocabulary) -> Vec<Claim> {
    Vec::new()
}
