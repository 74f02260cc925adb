//! Splits comma-separated values, or those with another separator, into rows and cells that keep their place in the text.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

thread_local! {
    /// One for each separator. Building a reader takes far longer than splitting a line.
    static READERS: RefCell<BTreeMap<u8, Reader>> = const { RefCell::new(BTreeMap::new()) };
}

/// One cell of a row.
pub(crate) struct Field<'a> {
    /// Its bytes in the text, with any quotation marks.
    pub range: Range<usize>,
    /// What it holds, with those marks undone.
    #[cfg_attr(not(feature = "files"), allow(dead_code))]
    pub value: Cow<'a, str>,
    #[cfg_attr(not(feature = "files"), allow(dead_code))]
    pub ends_row: bool,
}

/// Hands over each cell in turn. Lines end in `\n`, and an empty one is a row of one empty cell.
pub(crate) fn for_each_field(text: &str, separator: u8, visit: &mut dyn FnMut(Field)) {
    READERS.with_borrow_mut(|readers| {
        let build = || ReaderBuilder::new().delimiter(separator).terminator(Terminator::Any(b'\n')).build();
        let reader = readers.entry(separator).or_insert_with(build);
        reader.reset();
        let (mut at, mut ends_row, mut value) = (0, true, vec![0; text.len() + 1]);
        while at < text.len() || !ends_row {
            // A quotation mark counts only at the start of a cell, where people often put a space first.
            let start = text.len() - text[at..].trim_start_matches(' ').len();
            let rest = &text.as_bytes()[start..];
            let (result, read, written) = match rest {
                // The reader would pass over an empty line, which sets a title apart from its table.
                [b'\n', ..] if ends_row => (ReadFieldResult::Field { record_end: true }, 1, 0),
                _ => reader.read_field(rest, &mut value),
            };
            at = start + read;
            let end = if matches!(result, ReadFieldResult::Field { .. }) && read > 0 { at - 1 } else { at };
            ends_row = result != ReadFieldResult::Field { record_end: false };
            visit(Field { range: start..end, value: String::from_utf8_lossy(&value[..written]), ends_row });
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_have_their_value_and_their_place() {
        for (text, values, written) in [
            ("a,b\n\n1,2\n", "a|b¶¶1|2¶", "a|b¶¶1|2¶"),
            ("é, \"1,200\",", "é|1,200|¶", "é|\"1,200\"|¶"),
            ("\"a\"\"b\nc\",5\" pipe,3", "a\"b\nc|5\" pipe|3¶", "\"a\"\"b\nc\"|5\" pipe|3¶"),
            ("\"open,1", "open,1¶", "\"open,1¶"),
            (",\n ", "|¶¶", "|¶¶"),
        ] {
            let mut found = (String::new(), String::new());
            for_each_field(text, b',', &mut |field| {
                let end = if field.ends_row { "¶" } else { "|" };
                found.0.extend([&*field.value, end]);
                found.1.extend([&text[field.range], end]);
            });
            assert_eq!(found, (values.to_owned(), written.to_owned()));
        }
    }
}
