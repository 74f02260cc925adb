//! A source's tables of records on their way into the store.

use std::collections::BTreeSet;
use std::sync::Arc;

use mcp_core::Result;
use mcp_core::store::Transaction;

use crate::domain::passage::Span;
use crate::domain::records::{Records, Shape};
use crate::domain::source::{Document, SourceType};
use crate::domain::time::DateOrder;
use crate::rules::records::finding::words_of_table;
use crate::rules::records::read::{BodyRecords, records_in};
use crate::store::records;
use crate::text::characters::Characters;
use crate::text::layout::Layout;

#[derive(Debug, Default)]
pub(in crate::service) struct SourceRecords {
    /// Each with its header's place in the text, and the words that find it.
    tables: Vec<(Arc<Records>, Span, BTreeSet<String>)>,
    /// The runs of rows that are not to be indexed.
    pub unsearched: Vec<Span>,
}

impl SourceRecords {
    pub(in crate::service) fn in_text(document: &Document) -> Self {
        if !may_have_table(document.text) {
            return Self::default();
        }
        let layout = Layout::of(document.text, document.source_type == SourceType::Email);
        let BodyRecords { tables, unsearched } =
            records_in(document.text, &layout, document.date_order.map(|order| order == DateOrder::DayFirst));
        let table = |records: Records| {
            let (span, words) = (records.shape.span, words_of_table(&records, document.name));
            (Arc::new(records), span, words)
        };
        Self { tables: tables.into_iter().map(table).collect(), unsearched }
    }

    /// Adds the tables that were too long for the text, which has their headers in the same order.
    pub(in crate::service) fn attach(&mut self, attached: &[Arc<Records>], document: &Document) {
        let (text, mut from) = (document.text, 0);
        for records in attached {
            let header = &records.shape.header;
            let bytes = text[from..].find(header).map_or(0..0, |at| from + at..from + at + header.len());
            from = from.max(bytes.end);
            let span = Characters::of(text).span(text, bytes);
            self.tables.push((records.clone(), span, words_of_table(records, document.name)));
        }
    }

    pub(in crate::service) async fn store(&self, transaction: &mut Transaction, source: i64) -> Result<()> {
        for (table, span, words) in &self.tables {
            let shape = Shape { span: *span, ..table.shape.clone() };
            records::insert(transaction, source, &shape, &table.packed, words).await?;
        }
        Ok(())
    }
}

/// Whether a header and three rows may stand in the text. Most prose is spared the finding of its layout.
fn may_have_table(text: &str) -> bool {
    let lines: Vec<_> = text.lines().collect();
    let are_rows = |lines: &[&str], separator: char| {
        let width = lines[0].matches(separator).count();
        let is_header = matches!(separator, '|' | '\t') || !lines[0].trim_end().ends_with(['.', '?', '!']);
        width > 0 && is_header && lines.iter().all(|line| line.matches(separator).count() >= width)
    };
    lines.windows(4).any(|lines| ['|', '\t', ',', ';'].into_iter().any(|separator| are_rows(lines, separator)))
        || regex::regex!(r"(?i-u)<tr\b").is_match(text)
}
