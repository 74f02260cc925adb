//! Finds the time that a heading or a line of a timeline gives to what stands under it.

use chrono::{Datelike, NaiveDate};

use super::Scene;
use crate::domain::time::NumericDay;
use crate::text::calendar::lacks_year;
use crate::text::language::{Kind, Sentence, Time, When, patterns};
use crate::vocabulary::word_list;

patterns! {
    BEFORE_DATE = word_list("timeline", "before_date");
    pub(super) RECALL = word_list("timeline", "recall");
}

/// The time that opens a line and is set off from its words, as in "March: …" or "2 March - …".
pub(super) fn opening_time<'a>(line: &'a Sentence) -> Option<&'a Time> {
    let time = line.time_at(0).or_else(|| line.time_at(BEFORE_DATE.match_at(&line.tokens, 0)?))?;
    let is_set_off = matches!(line.word(time.range.end), ":" | "-" | "—" | "|" | "(" | ")" | "");
    let is_log_entry = matches!(time.when, When::Day { .. })
        && line.tokens[time.range.clone()].iter().all(|token| token.kind != Kind::Word);
    (is_set_off && line.time_at(time.range.end + 1).is_none() || is_log_entry).then_some(time)
}

/// Whether a line with no markup is only a day, a month or a quarter, and so heads the lines below it.
pub(crate) fn is_only_time(line: &Sentence) -> bool {
    let is_year = |time: &Time| line.tokens.len() == 1 && line.tokens[time.range.start].kind == Kind::Numeral;
    opening_time(line).is_some_and(|time| {
        time.range.end == line.tokens.len()
            && !is_year(time)
            && matches!(time.when, When::Day { .. } | When::Named { .. })
    })
}

impl Scene<'_> {
    /// The day that a date names, unless that is still to come.
    pub(crate) fn day_of(&self, sentence: &Sentence, date: &Time) -> Option<NaiveDate> {
        let month = self.written.place(date.when, false).filter(|month| !lacks_year(*month))?;
        let day = month.first_day().with_day(sentence.day_of_month(date, self.date_order)?)?;
        (matches!(date.when, When::Day { .. }) && self.written.today.is_none_or(|today| day <= today)).then_some(day)
    }

    /// The day of a line such as "2 March: …" or "13/03: …".
    pub(super) fn opening_day(&self, line: &Sentence) -> Option<NaiveDate> {
        if let Some(time) = opening_time(line) {
            return self.day_of(line, time);
        }
        let today = self.written.today.filter(|_| line.word(1) == "/" && line.word(3) == ":")?;
        let in_year = |year: i32| {
            NumericDay::parse(&format!("{}/{}/{year}", line.word(0), line.word(2)))?.settled(self.date_order)
        };
        in_year(today.year()).filter(|day| *day <= today).or_else(|| in_year(today.year() - 1))
    }

    /// Reads what follows against this day, or else against the source's own date.
    pub(super) fn turn_to_day(&mut self, day: Option<NaiveDate>) {
        self.day = day.filter(|day| !self.participants.form.is_formal && Some(*day) != self.stated_day());
        self.calendar = self.written;
        if self.day.is_some() {
            (self.calendar.today, self.calendar.reported) = (self.day, None);
        }
    }

    fn stated_day(&self) -> Option<NaiveDate> {
        self.document.date_is_stated.then_some(self.document.date)
    }
}
