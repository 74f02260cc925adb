//! All that is known of a source besides its text: its name, type, date and metadata, and the keys made from these.

use chrono::{DateTime, NaiveDate, Utc};
use serde_json::{Map, Value};

use crate::domain::key::key_of;
use crate::domain::name::normal_form;
use crate::domain::source::{DatedBy, SourceType};
use crate::domain::time::{DateOrder, Moment};
use crate::rules::extract::stated_date;
use crate::settings::Profile;
use crate::store::sources::StoredSource;

/// The key in an item's metadata that says how its dates read.
pub(super) const DATE_ORDER: &str = "date_order";

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Description {
    pub source_type: SourceType,
    pub source_ref: String,
    /// The key of its name and the date that it came with, by which it is known when it is sent again.
    pub name_key: i64,
    pub metadata: Map<String, Value>,
    /// If it has no date, when it was first seen.
    pub valid_at: DateTime<Utc>,
    /// The day on the writer's own calendar.
    pub day: NaiveDate,
    pub dated_by: DatedBy,
}

impl Description {
    /// A source with no date, first seen at `now`.
    pub(super) fn undated(
        source_type: SourceType,
        source_ref: String,
        metadata: Map<String, Value>,
        now: DateTime<Utc>,
    ) -> Self {
        let (name_key, day) = (name_key(&source_ref, None), now.date_naive());
        Self { source_type, source_ref, name_key, metadata, valid_at: now, day, dated_by: DatedBy::Nothing }
    }

    pub(in crate::service) fn of(source: &StoredSource) -> Self {
        // The first release recorded neither, but its key shows whether there was a date.
        let was_dated = source.name_key != name_key(&source.source_ref, None);
        Self {
            source_type: source.source_type,
            source_ref: source.source_ref.clone(),
            name_key: source.name_key,
            metadata: source.metadata.clone(),
            valid_at: source.valid_at,
            day: source.own_day.unwrap_or(source.valid_at.date_naive()),
            dated_by: source.dated_by.unwrap_or(if was_dated { DatedBy::Item } else { DatedBy::Nothing }),
        }
    }

    /// A stored source as it would be described now: its text may give another date under other rules or settings.
    pub(in crate::service) fn afresh(source: &StoredSource, text: &str, profile: &Profile) -> Self {
        let mut stored = Self::of(source);
        if matches!(stored.dated_by, DatedBy::Text | DatedBy::Nothing) {
            let seen = if stored.is_dated() { source.learned_at } else { source.valid_at };
            let undated = Self::undated(stored.source_type, stored.source_ref, stored.metadata, seen);
            return undated.dated_by_text(text, profile);
        }
        if source.own_day.is_none() {
            let sent = stored.metadata.get("date").and_then(Value::as_str).and_then(Moment::parse);
            let written = sent.or_else(|| stored.own_date(text, profile)).map(|moment| moment.date);
            // A day's start in UTC was given as a date, and has no zone.
            let is_stamp = stored.valid_at != Moment::on(stored.day).instant;
            stored.day =
                written.filter(|day| is_stamp && (*day - stored.day).num_days().abs() <= 1).unwrap_or(stored.day);
        }
        stored
    }

    /// With the date that it came with, which is part of what it is known by.
    pub(super) fn dated(self, moment: Moment, dated_by: DatedBy) -> Self {
        let name_key = name_key(&self.source_ref, Some(moment.instant));
        Self { name_key, valid_at: moment.instant, day: moment.date, dated_by, ..self }
    }

    pub(super) fn dated_by_text(self, text: &str, profile: &Profile) -> Self {
        match self.own_date(text, profile) {
            Some(moment) => self.dated(moment, DatedBy::Text),
            None => self,
        }
    }

    /// With another's date, and still known by its own key.
    pub(in crate::service) fn with_date_of(self, other: &Self) -> Self {
        Self { valid_at: other.valid_at, day: other.day, dated_by: other.dated_by, ..self }
    }

    pub(crate) fn is_dated(&self) -> bool {
        self.dated_by != DatedBy::Nothing
    }

    /// The key that it had before it was given a date.
    pub(super) fn undated_key(&self) -> i64 {
        name_key(&self.source_ref, None)
    }

    /// The order of day and month that it was sent with.
    pub(super) fn given_order(&self) -> Option<DateOrder> {
        serde_json::from_value(self.metadata.get(DATE_ORDER)?.clone()).ok()
    }

    /// The date that its text gives itself, or else the one in its name.
    fn own_date(&self, text: &str, profile: &Profile) -> Option<Moment> {
        let order = self.given_order().or(profile.order());
        stated_date(text, order).map(Moment::on).or_else(|| Moment::within(&self.source_ref))
    }

    pub(super) fn text_field(&self, key: &str) -> Option<&str> {
        self.metadata.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    /// Equal for two copies of a text, whatever they are called and however their lines end.
    pub(in crate::service) fn text_key(&self, text: &str) -> i64 {
        let lines = text.trim_start_matches('\u{feff}').trim().replace('\r', "");
        key_of(&[&lines, self.text_field("message_id").unwrap_or_default()])
    }

    /// The one voice of all that a person mails or posts, or of all the days of a chat.
    pub(super) fn authors_voice(&self) -> Option<i64> {
        if let Some(chat) = self.text_field("chat") {
            return Some(key_of(&["chat", chat]));
        }
        let is_personal = matches!(self.source_type, SourceType::Email | SourceType::Tweet);
        let author = self.text_field("author").filter(|_| is_personal)?;
        let address = author.split(['<', '>', ' ']).find(|part| part.contains('@'));
        Some(key_of(&["author", &address.map_or_else(|| normal_form(author), str::to_lowercase)]))
    }

    /// The one voice of a text and its copies. Said again on another day, it is said twice.
    pub(super) fn texts_voice(&self, text_key: i64) -> i64 {
        let day = if self.is_dated() { self.day.to_string() } else { String::new() };
        key_of(&["text", &text_key.to_string(), &day])
    }
}

fn name_key(name: &str, date: Option<DateTime<Utc>>) -> i64 {
    key_of(&[name, &date.map(|date| date.timestamp_millis().to_string()).unwrap_or_default()])
}
