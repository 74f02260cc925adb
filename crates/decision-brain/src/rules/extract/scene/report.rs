//! Reads a source's defaults from its start: the period that it reports on, its year and its currency.

mod votes;

use chrono::Datelike;
use regex::regex;

use self::votes::Votes;
use crate::domain::name::first_word_key;
use crate::domain::source::{Document, UNNAMED_VENTURE};
use crate::domain::table::Table;
use crate::domain::time::{DateOrder, Length, Period};
use crate::rules::extract::readers::table::latest_period;
use crate::text::calendar::{Calendar, UNKNOWN_YEAR};
use crate::text::dates::ambiguous_in;
use crate::text::language::{Amount, Sentence, Time, Unit, When, Year, patterns, sentences};
use crate::text::layout::{Block, BlockKind, Layout};
use crate::text::wording::short_name;
use crate::vocabulary::{Entry, Timing, word_list};

const SKIMMED_BYTES: usize = 16 * 1024;
/// A report may name its year only in the outlook at its end, so it is looked for this far.
const SKIMMED_FOR_A_YEAR_BYTES: usize = 64 * 1024;
/// An undated text shorter than this is taken for a note of today.
const MAX_NOTE_BYTES: usize = 2000;
const MAX_TITLE_BYTES: usize = 100;

patterns! {
    pub(crate) COMPARED = word_list("report", "compared");
    OPENS_COMPARISON = "<open> (in|for|at|vs .?|versus)? (the)? (end of)?";
    BEFORE_ITS_AMOUNT = "(plan|budget|target|forecast|actual)? (:|=|-|—|(it)? was|at) (about|~)? | plan|budget|target|forecast|actual|~";
    REPORT = word_list("report", "title");
    PLANS = "plan|plans|planning|goals|okrs|budget|forecast|roadmap|targets|outlook|agenda|meeting|minutes|call with";
}

/// What a source's figures default to.
pub(crate) struct Report {
    pub calendar: Calendar,
    /// The first currency that it names, or else the company's.
    pub currency: Option<&'static str>,
    /// What it calls the venture, where no setting names that.
    pub own_name: Option<String>,
    /// The company whose filing it is, if that is not the venture.
    pub filer: Option<String>,
}

impl Report {
    pub(crate) fn of(document: &Document, layout: &Layout, tables: &[Table], date_order: Option<DateOrder>) -> Self {
        let blocks = || layout.blocks.iter().take_while(|block| block.range.start < SKIMMED_BYTES);
        let (mut votes, mut currency) = (Votes::default(), None);
        for block in blocks() {
            let end = layout.plain.floor_char_boundary(block.range.end.min(SKIMMED_BYTES));
            for sentence in sentences(&layout.plain, block.range.start..end) {
                votes.count(&sentence, document.venture == UNNAMED_VENTURE);
                let code = |amount: &Amount| {
                    if let Unit::Currency(code) = amount.unit { Some(code) } else { None }
                };
                currency = currency.or_else(|| sentence.amounts.iter().find_map(code));
            }
        }
        let rest = layout.blocks.iter().map(|block| block.range.clone()).filter(|range| {
            range.start >= SKIMMED_BYTES
                && range.end <= SKIMMED_FOR_A_YEAR_BYTES
                && layout.plain[range.clone()].contains(" 20")
        });
        if votes.quarter().is_some() {
            rest.flat_map(|range| sentences(&layout.plain, range)).for_each(|sentence| votes.count_years(&sentence));
        }
        // With no date of its own, a text that speaks only of years long past was not written on the day of import.
        let is_old =
            !document.date_is_stated && votes.likeliest_year().is_some_and(|year| year < document.date.year() - 1);
        // Nor was one that opens with a date, whichever of its two readings is meant.
        let opening = &document.text[..document.text.floor_char_boundary(MAX_TITLE_BYTES)];
        let is_in_doubt = !document.date_is_stated && date_order.is_none() && ambiguous_in(opening).next().is_some();
        let mut calendar = Calendar::on((!is_old && !is_in_doubt).then_some(document.date));
        let titled = || period_in_title(&title_of(layout)?, calendar);
        let named = || {
            let name = short_name(document.name).replace(['-', '_', '.'], " ").to_uppercase();
            let name = Sentence::of(&name);
            period_in_title(&name, calendar).filter(|period| period.months() == 1 && REPORT.is_in(&name.tokens))
        };
        let tabled = || {
            let mut skimmed = tables.iter().take_while(|table| table.span.start < SKIMMED_BYTES);
            skimmed.find_map(|table| latest_period(table, calendar))
        };
        let voted = || {
            let (number, year) = votes.quarter()?;
            // A wrongly guessed year is an earlier one that the text compares with, so the later guess wins.
            let year = year.max(year_in_name(document.name, number));
            let is_recent = votes.has_year(document.date.year()) || document.text.len() < MAX_NOTE_BYTES;
            let is_placed = document.date_is_stated || is_recent && !is_old;
            let year = year.or((!is_placed).then_some(UNKNOWN_YEAR)).map_or(Year::Unstated, Year::Stated);
            calendar.place(When::Named { length: Length::Quarter, number, year }, false)
        };
        calendar.reported = titled().or_else(tabled).or_else(voted).or_else(named);
        if !document.date_is_stated
            && calendar.reported.is_some_and(|period| period.last_day().year() < document.date.year() - 1)
        {
            calendar.today = None;
        }
        let is_ours = |name: &String| {
            document.venture == UNNAMED_VENTURE || first_word_key(name) == first_word_key(document.venture)
        };
        let (own_name, filer) = match filer_of(layout) {
            Some(name) if is_ours(&name) => (Some(name), None),
            filer => (votes.own_name(), filer),
        };
        Self { calendar, currency: currency.or(document.currency), own_name, filer }
    }
}

impl Calendar {
    /// The month that the text reports on, for a monthly rate, or for a level once the month is over.
    pub(crate) fn reported_month_of(self, entry: &Entry) -> Option<Period> {
        let month = self.reported.filter(|period| period.length() == Length::Month)?;
        (entry.timing == Timing::Level && (entry.is_rate || self.is_closing(month))).then_some(month)
    }

    /// The period of a labelled figure that names none.
    pub(crate) fn period_of(self, entry: &Entry) -> Option<Period> {
        if entry.timing == Timing::Flow { self.reported } else { self.reported_month_of(entry) }
    }
}

/// Whether the time is only what a figure is compared with.
pub(crate) fn is_compared(sentence: &Sentence, time: &Time) -> bool {
    COMPARED.match_before(&sentence.tokens, time.range.start).is_some()
        || sentence.amounts.iter().any(|amount| time_in_brackets_with(sentence, amount) == Some(time))
}

/// The time of an amount that brackets set beside another: "Dec" for the second amount in "$48k (Dec: $45k)".
pub(crate) fn time_in_brackets_with<'a>(sentence: &'a Sentence, amount: &Amount) -> Option<&'a Time> {
    let start = amount.range.start;
    let time = sentence.time_before(BEFORE_ITS_AMOUNT.match_before(&sentence.tokens, start).unwrap_or(start))?;
    let bracket = OPENS_COMPARISON.match_before(&sentence.tokens, time.range.start)?;
    sentence.amounts.iter().any(|main| (main.range.end..=main.range.end + 3).contains(&bracket)).then_some(time)
}

/// The name on a filing's cover, which stands above the words "Exact name of registrant".
fn filer_of(layout: &Layout) -> Option<String> {
    let cover = &layout.plain[..layout.plain.floor_char_boundary(SKIMMED_BYTES)];
    let caption = regex!(r"(?i)\(\s*(?:exact\s+)?name\s+of\s+(?:the\s+)?(?:registrant|issuer)").find(cover)?;
    let line = cover[..caption.start()].lines().rfind(|line| line.contains(char::is_alphabetic))?;
    // The file number before it may have been joined to its line.
    let name = regex!(r"^.*\d-\d+\b").replace(line, "");
    let name = name.trim_matches(|letter: char| !letter.is_alphanumeric());
    (!name.is_empty() && name.len() <= MAX_TITLE_BYTES).then(|| name.to_owned())
}

/// The year that a name such as `board-Q3-2025.pdf` or `2025q3.txt` gives to this quarter.
fn year_in_name(name: &str, quarter: u32) -> Option<i32> {
    let name = name.to_lowercase();
    let (before, after) = name.rsplit_once(&format!("q{quarter}"))?;
    let is_gap = |letter: char| " _-.".contains(letter);
    let is_other = |letter: char| !letter.is_ascii_digit();
    let numbers = [
        after.trim_start_matches(is_gap).split(is_other).next(),
        before.trim_end_matches(is_gap).rsplit(is_other).next(),
    ];
    numbers.into_iter().flatten().filter_map(|number| number.parse().ok()).find(|year| (1990..2100).contains(year))
}

/// A text's title: its top heading, or else a first line such as "March update", however that is marked.
fn title_of(layout: &Layout) -> Option<Sentence<'_>> {
    let words = |range| Sentence::within(&layout.plain, range);
    let level = |block: &Block| if let BlockKind::Heading { level } = block.kind { Some(level) } else { None };
    let opening = |block: &Block| {
        let label = if let BlockKind::Prose(prose) = &block.kind { prose.label.clone() } else { None };
        let is_short = |range: &std::ops::Range<usize>| range.len() <= MAX_TITLE_BYTES;
        let line = words(Some(label.unwrap_or(block.range.clone())).filter(is_short)?);
        let is_title = level(block).is_some() || line.tokens.len() <= 7 && line.amounts.is_empty();
        (is_title && !line.times.is_empty() && REPORT.is_in(&line.tokens)).then_some(line)
    };
    let top = layout.blocks.iter().take(12).find(|block| matches!(level(block), Some(0 | 1)));
    let top = top.map(|block| (block, words(block.range.clone()))).filter(|(_, title)| !title.times.is_empty());
    let text = || layout.blocks.iter().filter(|block| !matches!(block.kind, BlockKind::Field { .. }));
    let (block, title) = top.or_else(|| text().take(3).find_map(|block| Some((block, opening(block)?))))?;
    // One of several such lines heads only its own part.
    let is_peer = |other: &&Block| other.range.start > block.range.start && level(other) == level(block);
    let mut peers = text().filter(is_peer).take(200).filter_map(opening);
    peers.all(|peer| peer.times[0].when == title.times[0].when).then_some(title)
}

fn period_in_title(title: &Sentence, calendar: Calendar) -> Option<Period> {
    let time = title.times.iter().find(|time| matches!(time.when, When::Named { .. } | When::Ended { .. }))?;
    let period = calendar.place(time.when, false)?;
    let has_begun = calendar.today.is_none_or(|today| period.first_day() <= today);
    (has_begun && !PLANS.is_in(&title.tokens)).then_some(period)
}
