//! Finds the date that a text gives itself.

use chrono::NaiveDate;

use crate::text::language::{Kind, Sentence, day_at, patterns};
use crate::text::layout::{BlockKind, Layout};

/// A date further down than this is one that the text speaks of, not its own.
const HEAD_BYTES: usize = 2000;
const HEAD_BLOCKS: usize = 3;

patterns! {
    DATE_LABEL = "(meeting|call|publication)? (date|dated)|sent|published (on)?|posted (on)?|recorded (on)?|held (on)?|when";
    NOT_OWN_DATE = "due|by|until|before|deadline|next|since|ended|ending|from|launch*|renew*|expire*";
}

/// The date that a text gives itself: in a mail's header, front matter, a "Date:" line, or its title.
pub(crate) fn stated_date(text: &str) -> Option<NaiveDate> {
    let layout = Layout::of(&text[..text.floor_char_boundary(HEAD_BYTES)], false);
    let mut in_title = None;
    for (index, block) in layout.blocks.iter().enumerate() {
        let line = Sentence::within(&layout.plain, block.range.clone());
        let Some((start, (day, end))) = line.all().find_map(|start| Some((start, day_at(&line.tokens, start)?))) else {
            continue;
        };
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
        if is_title && index < HEAD_BLOCKS && NOT_OWN_DATE.find(&line.tokens, 0..start).is_none() {
            in_title = in_title.or(Some(day));
        }
    }
    in_title
}
