//! What a text's dates in figures show: which order of day and month they prove, and which could be two days.

use regex::regex;

use crate::domain::time::{DateOrder, NumericDay};

/// The one order that the text's own dates allow, as `13/03/2026` does. None if they allow both, or contradict.
pub(crate) fn order_in(text: &str) -> Option<DateOrder> {
    // "10/20/30" may be no date at all, and those who write dots may still put the month first with slashes.
    let telling = in_figures(text).filter(|date| !date.written.contains('.') && date.is_surely_a_date);
    DateOrder::agreed(telling.filter_map(|date| date.day.proven_order()))
}

/// The dates that could be two days, as they are written.
pub(crate) fn ambiguous_in(text: &str) -> impl Iterator<Item = &str> {
    in_figures(text).filter(|date| date.day.certain().is_none()).map(|date| date.written)
}

struct WrittenDate<'a> {
    written: &'a str,
    day: NumericDay,
    /// Whether it has a full year, or a time of day after it.
    is_surely_a_date: bool,
}

fn in_figures(text: &str) -> impl Iterator<Item = WrittenDate<'_>> {
    regex!(r"[0-9]+(?:[-./][0-9]+){2,}").find_iter(text).filter_map(|found| {
        let (written, after) = (found.as_str(), &text[found.end()..]);
        let is_in_word = |letter: char| letter.is_alphabetic() || letter == '/';
        if text[..found.start()].ends_with(is_in_word) || after.starts_with(is_in_word) {
            return None;
        }
        let has_full_year = written.rsplit(['-', '.', '/']).next().is_some_and(|year| year.len() == 4);
        let is_surely_a_date = has_full_year || regex!(r"^,? [0-9]{1,2}:[0-9]{2}").is_match(after);
        let day = NumericDay::parse(written).filter(|_| is_surely_a_date || written.contains('/'))?;
        Some(WrittenDate { written, day, is_surely_a_date })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_date_that_has_a_single_reading_settles_the_others() {
        for (text, order, ambiguous) in [
            ("On 13/03/2026 and 03/04/2026.", Some(DateOrder::DayFirst), vec!["03/04/2026"]),
            ("5/14/26, 3:30 PM", Some(DateOrder::MonthFirst), vec![]),
            ("13/03/2026, then 03/14/2026", None, vec![]),
            ("13.03.2026, 2026-03-13 and 03-04-2026", None, vec!["03-04-2026"]),
            ("A split of 10/20/30, version 1.2.10, at x.example/01/02/2026/", None, vec![]),
        ] {
            assert_eq!((order_in(text), Vec::from_iter(ambiguous_in(text))), (order, ambiguous), "{text}");
        }
    }
}
