//! Finds the date that a text gives itself.

use chrono::NaiveDate;

use crate::domain::time::DateOrder;
use crate::text::dates::order_in;
use crate::text::language::{Kind, Sentence, day_in_order, patterns, tokenize};
use crate::text::layout::{BlockKind, Layout};
use crate::text::transcript;

/// A date further down than this is one that the text speaks of, not its own.
const HEAD_BYTES: usize = 2000;
const HEAD_BLOCKS: usize = 3;

patterns! {
    DATE_LABEL = "(meeting|call|publication)? (date|dated)|sent|published (on)?|posted (on)?|recorded (on)?|held (on)?|when";
    NOT_OWN_DATE = "due|by|until|before|deadline|next|since|ended|ending|from|launch*|renew*|expire*";
}

/// The date that a text gives itself: in a mail's header, front matter, a "Date:" line, or its title.
///
/// `order` is for a date such as `03/04/2026`, where the text's other dates do not settle it.
pub(crate) fn stated_date(text: &str, order: Option<DateOrder>) -> Option<NaiveDate> {
    let layout = Layout::of(&text[..text.floor_char_boundary(HEAD_BYTES)], false);
    let order = order_in(text).or(order);
    // A chat is as new as its last message, and each earlier one keeps its own day.
    if layout.blocks.iter().any(|block| matches!(&block.kind, BlockKind::Prose(prose) if prose.turn.is_some()))
        && let Some(stamp) = transcript::heads(text).pop().and_then(|head| head.day)
    {
        return day_in_order(&tokenize(text, stamp), 0, order).map(|(day, _)| day);
    }
    let mut in_title = None;
    let lines = || layout.blocks.iter().map(|block| Sentence::within(&layout.plain, block.range.clone()));
    let is_timeline = lines().filter(|line| day_in_order(&line.tokens, 0, order).is_some()).count() > 1;
    for (index, (block, line)) in layout.blocks.iter().zip(lines()).enumerate() {
        let date_at = |start| Some((start, day_in_order(&line.tokens, start, order)?));
        let Some((start, (day, end))) = line.all().find_map(date_at) else { continue };
        let is_labelled = DATE_LABEL.match_at(&line.tokens, 0).is_some_and(|end| line.word(end) == ":" || end == start);
        let other_words =
            line.tokens[..start].iter().chain(&line.tokens[end..]).filter(|token| token.kind == Kind::Word);
        let is_title = match &block.kind {
            BlockKind::Field { name } if matches!(&**name, "date" | "sent" | "published" | "created") => {
                return Some(day);
            }
            BlockKind::Prose(_) if is_labelled => return Some(day),
            BlockKind::Heading { .. } => true,
            BlockKind::Prose(prose) => {
                !prose.is_item && other_words.count() <= 6 && line.word_before(line.tokens.len()) != "."
            }
            _ => false,
        };
        let is_entry = is_timeline && start == 0;
        if is_title && !is_entry && index < HEAD_BLOCKS && NOT_OWN_DATE.find(&line.tokens, 0..start).is_none() {
            in_title = in_title.or(Some(day));
        }
    }
    in_title.or_else(|| last_entry(text, order).filter(|_| is_timeline))
}

/// A diary with a heading for each day is as new as its latest one.
fn last_entry(text: &str, order: Option<DateOrder>) -> Option<NaiveDate> {
    let day_of = |line: &str| {
        let line = Some(line.trim_matches(['#', '*', ':', ' '])).filter(|title| title.len() <= 40)?;
        let tokens = tokenize(line, 0..line.len());
        day_in_order(&tokens, 0, order).filter(|(_, end)| *end == tokens.len()).map(|(day, _)| day)
    };
    text.lines().filter_map(day_of).max()
}
