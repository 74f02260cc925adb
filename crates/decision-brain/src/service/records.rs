//! Finds the stored tables of records, joins those that are exports of one thing, and reads the columns that are needed.

mod intake;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use mcp_core::Result;
use mcp_core::store::Connection;

pub(super) use self::intake::SourceRecords;
use super::Brain;
use crate::domain::fact::NO_CURRENCY;
use crate::domain::passage::{Passage, Span};
use crate::domain::records::Frame;
use crate::domain::source::SourceType;
use crate::rules::compute::Quote;
use crate::rules::records::{Union, union};
use crate::store::records::{self, Extent, StoredRecords};
use crate::store::sources;
use crate::text::wording::short_name;

/// The current tables that have the same columns, the earliest source first. There is at least one.
#[derive(Debug, Clone)]
pub(crate) struct RecordSet {
    pub tables: Vec<StoredRecords>,
}

/// A set as one table, whose columns are read as they are needed.
#[derive(Debug)]
pub(crate) struct OpenRecords {
    pub set: RecordSet,
    pub frame: Frame,
    /// How many rows were left out because two exports have them.
    pub repeats: usize,
    /// For each row of several tables, its table and its row there.
    origins: Vec<(u32, u32)>,
}

impl RecordSet {
    /// Outside material is never added to the company's own. With `as_of`, a later source counts only if its rows have
    /// dates of their own.
    pub(super) fn of(mut tables: Vec<StoredRecords>, as_of: Option<DateTime<Utc>>) -> Vec<Self> {
        let has_begun = |table: &StoredRecords, as_of: DateTime<Utc>| {
            let mut days = table.shape.columns.iter().filter_map(|column| column.days());
            table.source.valid_at <= as_of || days.any(|(first, _)| first <= as_of.date_naive())
        };
        tables.retain(|table| as_of.is_none_or(|as_of| has_begun(table, as_of)));
        // A file often has no date, but a later export has later rows.
        let last_day = |table: &StoredRecords| table.shape.columns.iter().filter_map(|it| Some(it.days()?.1)).min();
        tables.sort_by_key(|table| (last_day(table), table.source.valid_at, table.number));
        let mut sets = BTreeMap::<_, Vec<_>>::new();
        for table in tables {
            sets.entry((table.source.source_type == SourceType::Research, table.shape.family()))
                .or_default()
                .push(table);
        }
        let mut sets: Vec<_> = sets.into_values().map(|tables| Self { tables }).collect();
        sets.sort_by_key(|set| std::cmp::Reverse((set.latest().source.valid_at, set.latest().number)));
        sets
    }

    pub(crate) fn latest(&self) -> &StoredRecords {
        &self.tables[self.tables.len() - 1]
    }

    /// It stays the same as exports are added and replaced.
    pub(crate) fn id(&self) -> String {
        let is_research = self.latest().source.source_type == SourceType::Research;
        format!("records-{:012x}", (self.latest().shape.family() >> 16) ^ i64::from(is_research))
    }

    /// "ledger.csv", "Deals in crm.xlsx" or "march.csv and 2 more like it".
    pub(crate) fn name(&self) -> String {
        match self.tables.len() - 1 {
            0 => name_of(self.latest()),
            others => format!("{} and {others} more like it", name_of(self.latest())),
        }
    }
}

impl Brain {
    /// Every set, the latest first.
    pub(crate) async fn record_sets(
        &self,
        connection: &mut Connection,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Vec<RecordSet>> {
        Ok(RecordSet::of(records::all(connection).await?, as_of))
    }

    /// Of a single table nothing is read yet. Several are read whole, to find the rows that they share.
    pub(crate) async fn open_records(&self, connection: &mut Connection, set: RecordSet) -> Result<OpenRecords> {
        let Union { mut frame, origins, repeats } = match &set.tables[..] {
            [only] => Union { frame: Frame::unread(only.shape.clone()), origins: Vec::new(), repeats: 0 },
            several => {
                let mut tables = Vec::new();
                for table in several {
                    let places = Vec::from_iter(0..table.shape.columns.len());
                    let cells = records::columns(connection, table.number, &places, Extent::Whole).await?;
                    tables.push((
                        name_of(table),
                        Frame { shape: table.shape.clone(), cells: cells.into_values().collect() },
                    ));
                }
                tokio::task::spawn_blocking(move || union(&tables)).await.map_err(mcp_core::Error::internal)?
            }
        };
        if let Some(currency) =
            self.profile().currency().filter(|_| set.latest().source.source_type != SourceType::Research)
        {
            let unnamed = frame.shape.columns.iter_mut().filter(|column| column.unit.as_deref() == Some(NO_CURRENCY));
            unnamed.for_each(|column| column.unit = Some(currency.to_owned()));
        }
        Ok(OpenRecords { set, frame, repeats, origins })
    }
}

impl OpenRecords {
    /// Reads those of these columns that are not in memory yet.
    pub(crate) async fn read(&mut self, connection: &mut Connection, columns: &[usize]) -> Result<()> {
        self.read_texts(connection, columns).await?;
        self.read_part(connection, columns, Extent::Values).await
    }

    pub(crate) async fn read_all(&mut self, connection: &mut Connection) -> Result<()> {
        self.read(connection, &Vec::from_iter(0..self.frame.cells.len())).await
    }

    pub(super) async fn read_texts(&mut self, connection: &mut Connection, columns: &[usize]) -> Result<()> {
        self.read_part(connection, columns, Extent::Texts).await
    }

    async fn read_part(&mut self, connection: &mut Connection, columns: &[usize], extent: Extent) -> Result<()> {
        let has = if extent == Extent::Texts { Frame::has_texts } else { Frame::has_rows };
        let unread: Vec<_> = columns.iter().copied().filter(|place| !has(&self.frame, *place)).collect();
        if unread.is_empty() {
            return Ok(());
        }
        for (place, cells) in records::columns(connection, self.set.latest().number, &unread, extent).await? {
            match extent {
                Extent::Texts => self.frame.cells[place].texts = cells.texts,
                _ => self.frame.cells[place].values = cells.values,
            }
            if !has(&self.frame, place) {
                return Err(mcp_core::Error::internal(format!("a column of {} is cut short", self.set.name())));
            }
        }
        Ok(())
    }

    /// The header of each of its tables, the latest first, with the words that say which rows are meant.
    pub(crate) fn quotes(&self, location: &str) -> Vec<Quote> {
        let quote = |table: &StoredRecords| {
            let passage = Passage { span: table.shape.span, text: table.shape.header.clone() };
            Quote { location: Some(location.to_owned()), ..quote_of(table, passage) }
        };
        self.set.tables.iter().rev().map(quote).collect()
    }

    /// One row as its source has it. Nothing, if it is not in the source's text.
    pub(crate) async fn quote_row(&self, connection: &mut Connection, row: usize) -> Result<Option<Quote>> {
        let (table, row) = self.origins.get(row).map_or((0, row), |(table, row)| (*table as usize, *row as usize));
        let table = &self.set.tables[table];
        let width = table.shape.columns.len();
        let edges = records::columns(connection, table.number, &[width, width + 1], Extent::Whole).await?;
        let edge = |place| edges.get(&place).and_then(|cells| usize::try_from(*cells.values.get(row)?).ok());
        let Some((start, end)) = edge(width).zip(edge(width + 1)) else { return Ok(None) };
        let passages = sources::passages_in(connection, table.source.number, Span { start, end }).await?;
        let skipped = passages.first().map_or(0, |first| start - first.span.start);
        let text = passages.iter().flat_map(|passage| passage.text.chars()).skip(skipped).take(end - start).collect();
        Ok(Some(quote_of(table, Passage { span: Span { start, end }, text })))
    }
}

fn name_of(table: &StoredRecords) -> String {
    match (table.shape.title.as_str(), short_name(&table.source.source_ref)) {
        ("", file) => file.to_owned(),
        (title, file) => format!("{title} in {file}"),
    }
}

fn quote_of(StoredRecords { source, .. }: &StoredRecords, passage: Passage) -> Quote {
    Quote {
        passage,
        source: source.number,
        source_id: source.id,
        source_ref: source.source_ref.clone(),
        source_type: source.source_type,
        valid_at: source.valid_at,
        location: None,
    }
}
