//! Reads what the text around a table says of it: its title, and perhaps its scale, time and scenario.

use std::cell::OnceCell;
use std::ops::Range;

use regex::regex;
use rust_decimal::prelude::ToPrimitive;

use super::grid::without_marks;
use super::notation::Notation;
use super::time::TimeWords;
use super::written::Written;
use crate::domain::source::Document;
use crate::domain::table::Scenario;
use crate::domain::time::DateOrder;
use crate::text::calendar::Calendar;
use crate::text::dates::order_in;
use crate::text::language::{Unit, sentences, written_sentences};
use crate::text::layout::{Block, BlockKind, LEAD_IN_LEVEL, Layout, Table};

/// A longer line is no title.
const MAX_TITLE_BYTES: usize = 160;
const MAX_LEAD_IN_BYTES: usize = 400;
/// How many blocks before and after a table may speak of it.
const REACH: usize = 30;
const MAX_CAPTIONS: usize = 6;
const TITLE_REACH: usize = 7;
const MAX_BLOCK_BYTES: usize = 4000;

/// What holds for a whole table.
pub(super) struct Context {
    pub title: Vec<String>,
    pub captions: Vec<String>,
    pub notation: Notation,
    pub time: TimeWords,
    pub scenario: Option<Scenario>,
    pub currency: Option<&'static str>,
    pub fiscal_year_start: u32,
    pub date_order: Option<DateOrder>,
    calendar: Calendar,
    /// The paragraphs around it that state sums, and those sums with their rounding.
    prose: Vec<String>,
    sums: OnceCell<Vec<(f64, f64)>>,
}

/// Follows a source from block to block.
pub(super) struct Surroundings<'a> {
    document: &'a Document<'a>,
    layout: &'a Layout,
    /// The open headings, with their levels.
    headings: Vec<(usize, Range<usize>)>,
    /// From a sentence such as "All amounts are in thousands", which holds for the rest of the source.
    standing: Notation,
    tables: usize,
    date_order: OnceCell<Option<DateOrder>>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(document: &'a Document<'a>, layout: &'a Layout) -> Self {
        let tables = layout.blocks.iter().filter(|block| matches!(block.kind, BlockKind::Table(_))).count();
        Self {
            document,
            layout,
            headings: Vec::new(),
            standing: Notation::default(),
            tables,
            date_order: OnceCell::new(),
        }
    }

    /// Takes note of a block that is no table.
    pub(super) fn pass(&mut self, index: usize) {
        let block = &self.layout.blocks[index];
        if self.tables == 0 {
            return;
        }
        if let BlockKind::Heading { level: level @ ..LEAD_IN_LEVEL } = block.kind {
            self.headings.retain(|(open, _)| *open < level);
            // A point of a list may be set in type as large as a heading's.
            let is_title = block.range.len() <= MAX_LEAD_IN_BYTES && !self.text(block).starts_with(['-', '•']);
            self.headings.extend(is_title.then(|| (level, block.range.clone())));
        }
        let text = self.text(block);
        let notation = Notation::in_prose(text);
        let is_general = regex!(
            r"(?ix) tabular|\btables\b|\ball\x20(?:\w+\x20)?(?:amounts|figures|numbers)|unless\x20otherwise
            |notes\x20to\x20.{0,30}statements"
        );
        if notation.scale.is_some() && is_general.is_match(text) {
            self.standing = notation;
        }
    }

    pub(super) fn of_table(&self, index: usize, table: &Table) -> Context {
        let blocks = &self.layout.blocks;
        let before: Vec<_> = blocks[..index].iter().rev().take(REACH).take_while(|block| is_text(block)).collect();
        let mut after: Vec<_> = blocks[index + 1..].iter().take(REACH).take_while(|block| is_text(block)).collect();
        // What stands between two tables introduces the second, but for a note right under the first.
        if blocks.get(index + 1 + after.len()).is_some_and(|block| matches!(block.kind, BlockKind::Table(_))) {
            let is_note = after.len() > 2 && regex!(r"^(?:\(|Note|Amounts|All )").is_match(self.text(after[0]));
            after.truncate(usize::from(is_note));
        }
        let headings: Vec<_> = self.headings.iter().map(|(_, range)| &self.layout.plain[range.clone()]).collect();
        let mut lines = self.lines_above(&before);
        if !lines.iter().any(|line| leads_in(line)) {
            lines.extend(self.late_lead_in(&after));
        }
        let inside = table.titles.iter().map(|title| &self.layout.plain[title.clone()]);
        let title = headings.iter().copied().chain(lines).chain(inside).map(without_marks);
        let title: Vec<_> =
            title.map(|line| line.trim_end_matches([':', ' ']).to_owned()).filter(|line| !line.is_empty()).collect();
        let near = before.iter().map(|block| self.text(block)).chain(headings.last().copied());
        let texts = near.chain(after.iter().map(|block| self.text(block))).chain(headings.iter().rev().copied());
        let mut notation = texts.fold(Notation::default(), |notation, text| notation.or(Notation::in_prose(text)));
        for line in title.iter().rev().filter(|line| line.len() <= MAX_TITLE_BYTES) {
            let stated = super::label::Label::of(line).notation;
            notation = notation.or(Notation { unit: stated.currency(), ..stated });
        }
        if title
            .last()
            .is_some_and(|line| regex!(r"(?i)as an? (?:percent|percentage|%) of|\(in (?:percent|%)").is_match(line))
            && notation.scale.is_none()
        {
            notation.unit = Some("percent");
        }
        let times: Vec<_> = title.iter().map(|line| TimeWords::take(line).0.in_title()).collect();
        let Document { date, date_is_stated, currency, name, .. } = *self.document;
        let mut calendar = times.iter().fold(Calendar::on(Some(date)), |calendar, time| time.set_in(calendar));
        // The day of import says nothing of a report on a time long past.
        let is_old = |year: i32| !date_is_stated && year < chrono::Datelike::year(&date) - 1;
        calendar.today = calendar.today.filter(|_| !times.iter().filter_map(|time| time.year()).any(is_old));
        let is_heading = |line: &&String| line.split(' ').count() <= 8;
        let file = name.rsplit(['/', '\\']).next().unwrap_or_default().replace(['_', '-', '.'], " ");
        let scenario = title.iter().rev().filter(is_heading).chain([&file]).find_map(|line| scenario_in(line));
        let prose = before.iter().chain(&after).map(|block| self.text(block));
        Context {
            notation: notation.or(self.standing),
            time: times.iter().rev().copied().find(|time| *time != TimeWords::default()).unwrap_or_default(),
            scenario: scenario.flatten(),
            currency,
            fiscal_year_start: self.document.fiscal_year_start,
            date_order: *self.date_order.get_or_init(|| order_in(self.document.text).or(self.document.date_order)),
            calendar,
            prose: prose.filter(|text| text.contains("illion")).map(str::to_owned).collect(),
            sums: OnceCell::new(),
            captions: self.captions(&title, before.iter().rev().chain(&after).copied()),
            title,
        }
    }

    /// Where a source has one table, every line around it that could be a caption is that table's.
    fn captions<'b>(&self, title: &[String], around: impl Iterator<Item = &'b Block>) -> Vec<String> {
        let is_caption = |line: &&str| {
            leads_in(line)
                || line.split(' ').count() <= 8
                    && !line.ends_with(['.', ',', ';'])
                    && line.starts_with(char::is_uppercase)
        };
        let lines = around
            .filter(|block| self.tables == 1 && !is_item(block))
            .flat_map(|block| written_sentences(self.text(block)));
        let captions =
            lines.filter(is_caption).map(|line| without_marks(&line[..line.floor_char_boundary(MAX_LEAD_IN_BYTES)]));
        let captions = captions.map(|line| line.trim_end_matches([':', ' ']).to_owned());
        captions.filter(|line| !title.iter().any(|own| own.contains(line))).take(MAX_CAPTIONS).collect()
    }

    /// The titles and the sentence that lead to a table, from the top down. `before` has the nearest block first.
    fn lines_above(&self, before: &[&Block]) -> Vec<&'a str> {
        let (mut lines, mut has_passed_prose) = (Vec::new(), false);
        for (distance, block) in before.iter().take(TITLE_REACH).enumerate() {
            let text = self.text(block);
            let is_point = is_item(block) && !text.starts_with(char::is_uppercase);
            if !text.contains(char::is_alphabetic) || is_point || text.eq_ignore_ascii_case("table of contents") {
                continue;
            }
            let is_sentence = text.ends_with(['.', '!', '?']) && text.split(' ').count() > 6;
            if text.len() <= MAX_TITLE_BYTES && !is_sentence && !(has_passed_prose && leads_in(text)) {
                lines.push(text);
                if has_passed_prose {
                    break;
                }
                continue;
            }
            if !has_passed_prose {
                let written = written_sentences(text);
                let lead_in = written.iter().rev().find(|sentence| leads_in(sentence) && distance <= 2);
                lines.extend(lead_in.map(|sentence| &sentence[..sentence.floor_char_boundary(MAX_LEAD_IN_BYTES)]));
            }
            has_passed_prose = true;
            // A heading may run in to its paragraph.
            if let BlockKind::Prose(prose) = &block.kind
                && let Some(label) = prose.label.clone().filter(|label| label.len() <= 50)
            {
                lines.push(&self.layout.plain[label]);
                break;
            }
        }
        lines.reverse();
        lines
    }

    /// A sentence after the table that presents it, as where a page's layout has moved the table up.
    fn late_lead_in(&self, after: &[&Block]) -> Option<&'a str> {
        let blocks = after.iter().enumerate().filter(|(at, _)| !after.get(at + 1).is_some_and(|next| is_item(next)));
        let mut written = blocks.flat_map(|(_, block)| written_sentences(self.text(block)));
        let presents = regex!(
            r"(?ix) following\x20tables?|tables?\x20(?:below|above)|^the\x20following|(?:follow(?:s|ing)
            |below|\(\x20?in\x20\w+)[^.]{0,90}:$"
        );
        written.find(|sentence| presents.is_match(sentence)).map(|it| &it[..it.floor_char_boundary(MAX_LEAD_IN_BYTES)])
    }

    fn text(&self, block: &Block) -> &'a str {
        let text = &self.layout.plain[block.range.clone()];
        &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_BLOCK_BYTES))..]
    }
}

impl Context {
    pub(super) fn calendar(&self, corner: TimeWords) -> Calendar {
        corner.set_in(self.calendar)
    }

    /// The scale that the text around shows by quoting cells in full, as "$14.7 million" does for "14,694".
    pub(super) fn scale_shown_by<'a>(&self, cells: impl Iterator<Item = &'a Written>) -> Option<f64> {
        let sums = self.sums.get_or_init(|| {
            let amounts = self.prose.iter().flat_map(|text| sentences(text, 0..text.len())).flat_map(|it| it.amounts);
            let sums = amounts.filter(|amount| matches!(amount.unit, Unit::Currency(_)) && amount.scale >= 1e6);
            sums.map(|sum| (sum.number.abs(), sum.rounding)).take(100).collect()
        });
        let numbers: Vec<_> = cells.take(500).filter_map(|cell| cell.number.abs().to_f64()).collect();
        // A sum of few digits meets some cell by chance.
        let evidence = |scale: f64| -> u32 {
            let is_met =
                |(sum, rounding): &&(f64, f64)| numbers.iter().any(|number| (number * scale - sum).abs() <= *rounding);
            sums.iter().filter(is_met).map(|(sum, rounding)| (sum / rounding / 2.0).log10() as u32).sum()
        };
        let (best, scale) =
            [1e6, 1e3, 1.0].map(|scale| (evidence(scale), scale)).into_iter().max_by_key(|(it, _)| *it)?;
        (best >= 2 && scale > 1.0).then_some(scale)
    }
}

fn is_text(block: &Block) -> bool {
    matches!(block.kind, BlockKind::Prose(_) | BlockKind::Heading { level: LEAD_IN_LEVEL.. })
}

fn is_item(block: &Block) -> bool {
    matches!(&block.kind, BlockKind::Prose(prose) if prose.is_item)
}

fn leads_in(sentence: &str) -> bool {
    sentence.ends_with(':') || regex!(r"(?i)\b(?:tables?|follow(?:s|ing)|below)\b").is_match(sentence)
}

/// What a heading says of the figures under it. One that sets two scenarios side by side says that there is no telling.
fn scenario_in(heading: &str) -> Option<Option<Scenario>> {
    let lower = heading.to_lowercase();
    if regex!(
        r"(?x) \b(?:actuals?|vs|versus|variance|against|results|review|recap|grades|meeting|minutes
            |notes|call|stats|metrics)\b"
    )
    .is_match(&lower)
    {
        return Some(None);
    }
    let found = regex!(
        r"(?x) \b(?:(budget|targets|goals|(?:operating|financial|annual|(?:fy)?[0-9]{2,4})\x20plan$)
            |forecasts?|projections?|projected|guidance|outlook)\b"
    )
    .captures(&lower)?;
    Some(Some(if found.get(1).is_some() { Scenario::Budget } else { Scenario::Forecast }))
}
