//! Counts and lists, as a sentence gives them.

use std::borrow::Borrow;
use std::fmt::Display;

/// "1 fact", "1,200 facts". The noun must make its plural with an `s`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = grouped(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// A number with its thousands set apart: "100,000", "-1,234.5".
pub fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let first_digit = usize::from(text.starts_with('-'));
    let mut comma = text.find('.').unwrap_or(text.len());
    while comma > first_digit + 3 {
        comma -= 3;
        text.insert(comma, ',');
    }
    text
}

/// "a", "a and b", "a, b and c".
pub fn joined(parts: &[impl Borrow<str>]) -> String {
    match parts {
        [] => String::new(),
        [only] => only.borrow().to_owned(),
        [others @ .., last] => format!("{} and {}", others.join(", "), last.borrow()),
    }
}

/// The text with a capital for its first letter.
pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map_or_else(String::new, |first| first.to_uppercase().chain(characters).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_lists_read_as_a_person_writes_them() {
        assert_eq!([0, 1, 1200].map(|count| counted(count, "fact")), ["0 facts", "1 fact", "1,200 facts"]);
        assert_eq!([999.0, -100.0, -1234.5678, 1e6].map(grouped), ["999", "-100", "-1,234.5678", "1,000,000"]);
        assert_eq!([0, 1, 2, 3].map(|count| joined(&["a", "b", "c"][..count])), ["", "a", "a and b", "a, b and c"]);
        assert_eq!(["", "élan vital"].map(capitalised), ["", "Élan vital"]);
    }
}
