//! Collects what a brief cites, notes and lacks while it is being worded.

use chrono::{DateTime, NaiveDate, Utc};

use crate::domain::brief::{Citation, NotedContradiction};
use crate::domain::statement::Statement;
use crate::rules::answer::evidence::FoundPassage;
use crate::rules::compute::Quote;
use crate::text::wording::{age, date, escaped, short_name};

/// Citations are numbered as they are first used, so the answer's own evidence comes first.
#[derive(Debug)]
pub(super) struct Footnotes {
    pub today: NaiveDate,
    pub citations: Vec<Citation>,
    /// The cited facts, which a decision goes on watching.
    pub statements: Vec<Statement>,
    /// The number of every source drawn on.
    pub sources: Vec<i64>,
    pub contradictions: Vec<NotedContradiction>,
    pub gaps: Vec<String>,
    /// The date of the latest source that the brief quotes beside its facts.
    pub latest_quote: Option<DateTime<Utc>>,
}

impl Footnotes {
    pub(super) fn new(today: NaiveDate) -> Self {
        let (citations, statements, sources, contradictions, gaps) = Default::default();
        Self { today, citations, statements, sources, contradictions, gaps, latest_quote: None }
    }

    /// Cites a fact and gives its marker, such as `[1]`.
    pub(super) fn cite(&mut self, statement: &Statement) -> String {
        format!("[{}]", self.marker(statement))
    }

    pub(super) fn cite_all<'a>(&mut self, statements: impl IntoIterator<Item = &'a Statement>) -> String {
        statements.into_iter().map(|statement| self.cite(statement)).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn marker(&mut self, statement: &Statement) -> usize {
        let fact = &statement.fact;
        let is_same = |citation: &&Citation| citation.fact.as_ref().is_some_and(|cited| cited.id == fact.id);
        if let Some(citation) = self.citations.iter().find(is_same) {
            return citation.marker;
        }
        self.statements.push(statement.clone());
        self.sources.push(statement.source);
        self.citations.push(Citation {
            fact: Some(fact.clone()),
            ..Quote::of_fact(statement).citation(self.citations.len() + 1)
        });
        self.citations.len()
    }

    pub(super) fn cite_passage(&mut self, found: &FoundPassage) -> String {
        self.sources.push(found.source);
        let FoundPassage { source, source_id, source_type, valid_at, .. } = *found;
        let (passage, source_ref) = (found.passage.clone(), found.source_ref.clone());
        let quote = Quote { passage, source, source_id, source_ref, source_type, valid_at, location: None };
        self.citations.push(quote.citation(self.citations.len() + 1));
        format!("[{}]", self.citations.len())
    }

    pub(super) fn quote_marker(&mut self, quote: &Quote) -> usize {
        let is_same = |citation: &&Citation| {
            (citation.source_id, citation.span, &citation.location)
                == (quote.source_id, quote.passage.span, &quote.location)
        };
        if let Some(citation) = self.citations.iter().find(is_same) {
            return citation.marker;
        }
        self.sources.push(quote.source);
        self.citations.push(quote.citation(self.citations.len() + 1));
        self.citations.len()
    }

    /// "on 2 November 2026 (28 days ago)".
    pub(super) fn when(&self, day: NaiveDate) -> String {
        match age(day, self.today).as_str() {
            recent @ ("today" | "yesterday") => format!("{recent} ({})", date(day)),
            age => format!("on {} ({age})", date(day)),
        }
    }

    pub(super) fn when_stated(&self, statement: &Statement) -> String {
        if statement.fact.undated { "with no date".to_owned() } else { self.when(statement.date()) }
    }

    /// "by Maya Okafor in update.md on 2 November 2026 (28 days ago)".
    pub(super) fn provenance(&self, statement: &Statement) -> String {
        let fact = &statement.fact;
        let speaker = fact.corrected_by.as_deref().or(fact.speaker.as_deref());
        let speaker = speaker.map(|name| format!("by {} ", escaped(name))).unwrap_or_default();
        let kind = if statement.is_research() { "outside research, " } else { "" };
        format!("{speaker}in {kind}{} {}", escaped(short_name(&fact.source_ref)), self.when_stated(statement))
    }
}
