//! Words an error for a person at a page. Services word theirs for programs: "Call list_notes", "Give --db a path".

use regex::regex;

use crate::{Code, Error, ErrorCategory, codes, text::wording::capitalised};

const OPERATOR: &str = "Tell whoever runs this server. Its log says what to do.";

/// The shared codes whose message, too, would mean nothing on a page.
const RETOLD: [(Code, &str, &str); 4] = [
    (
        codes::IDEMPOTENCY_CONFLICT,
        "This form was already taken once, with other entries.",
        "Look at what that did. If you want this done as well, send the form again.",
    ),
    (
        codes::ERASED,
        "This form was already taken once, and what it made has since been erased.",
        "If you want it made anew, send the form again.",
    ),
    (codes::INVALID_CURSOR, "This link does not lead to a page of this list.", "Start again from its first page."),
    (codes::CANCELLED, "The server is stopping.", "Try again once it is back."),
];

/// Rewords the errors of one server.
pub(super) struct Adviser {
    pub(super) program: &'static str,
    pub(super) tools: Vec<&'static str>,
    pub(super) advice: &'static [(Code, &'static str)],
}

impl Adviser {
    /// `error` as a page tells it. Its code, field and details stay.
    pub(super) fn reword(&self, error: &Error, is_form: bool) -> Error {
        if let Some((_, message, recovery)) = RETOLD.iter().find(|(code, ..)| error.is(*code)) {
            return error.clone().reworded(*message, *recovery);
        }
        let about_field = error.field().and_then(|field| error.message().strip_prefix(&format!("`{field}`")));
        let message = match (error.field(), about_field) {
            (Some(field), Some(fault)) => format!("“{}”{fault}", in_words(field)),
            _ => error.message().to_owned(),
        };
        let own = self.advice.iter().find(|(code, _)| error.is(*code)).map(|(_, advice)| *advice);
        let advice = own.or(match error.category() {
            _ if is_for_operator(error) => Some(OPERATOR),
            ErrorCategory::Retryable => Some("Try again in a moment."),
            _ if error.is(codes::UNAUTHORIZED) => Some("Sign in again in another tab, then send this again."),
            _ if about_field.is_none() => None,
            _ if !is_form => Some("Check the address, or what you searched for."),
            _ if error.is(codes::TOO_LARGE) => Some("Shorten it, and send it again."),
            _ => Some("Correct it, and send it again."),
        });
        error.clone().reworded(message, advice.map_or_else(|| self.for_people(error), str::to_owned))
    }

    /// The sentences of the error's own advice that a person at a page can follow.
    fn for_people(&self, error: &Error) -> String {
        let sentences = regex!(r"(?s).+?(?:[.?] |$)").find_iter(error.recovery()).map(|sentence| sentence.as_str());
        let kept: String = sentences.filter(|sentence| !self.is_for_programs(sentence, error.field())).collect();
        match kept.trim() {
            "" if error.is(codes::INVALID_ARGUMENT) => "Correct it, and try again.".to_owned(),
            "" if error.is(codes::FORBIDDEN) => "Ask whoever runs this server.".to_owned(),
            "" => "Look at how things stand now, then try again.".to_owned(),
            kept => kept.to_owned(),
        }
    }

    fn is_for_programs(&self, sentence: &str, field: Option<&str>) -> bool {
        // A name without an underscore, such as the tool `ask`, may be a plain word unless it is quoted.
        let names =
            |name: &str| sentence.contains(&format!("`{name}")) || name.contains('_') && sentence.contains(name);
        regex!(r"(?i)\b(?:call|tool|argument)s?\b|(?:^|[ `])--[a-z]").is_match(sentence)
            || self.tools.iter().copied().chain([self.program]).chain(field).any(names)
    }
}

/// Whether only the server's log can say what to do about `error`.
pub(super) fn is_for_operator(error: &Error) -> bool {
    error.category() == ErrorCategory::Fatal || error.is(codes::INVALID_SETTINGS)
}

/// "Max rounds" for `max_rounds`, and "Tags" for `tags[3]`.
fn in_words(field: &str) -> String {
    capitalised(&field.split('[').next().unwrap_or(field).replace(['_', '.'], " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_for_programs_is_replaced_or_left_out() {
        const CLOSED: Code = Code::user_fixable("closed");
        const OTHER: Code = Code::user_fixable("other");
        let adviser = Adviser { program: "notes", tools: vec!["ask", "list_notes"], advice: &[(CLOSED, "Reopen it.")] };
        let nothing_left = "No. Look at how things stand now, then try again.";
        for (error, expected) in [
            (Error::new(CLOSED, "No.", "Call reopen."), "No. Reopen it."),
            (Error::new(OTHER, "No.", "Stage sign_off waits. See list_notes."), "No. Stage sign_off waits."),
            (Error::new(OTHER, "No.", "Give --db a path. Or ask the owner."), "No. Or ask the owner."),
            (Error::new(OTHER, "No.", "Run `notes show 1`."), nothing_left),
            (Error::new(OTHER, "No.", "Leave `author` out.").with_field("author"), nothing_left),
            (Error::new(codes::STORE_FULL, "Full.", "Make the call again."), &format!("Full. {OPERATOR}")),
            (
                Error::invalid("max_rounds", "`max_rounds` is required.", "Add it. As `ask` gave it."),
                "“Max rounds” is required. Correct it, and send it again.",
            ),
        ] {
            assert_eq!(adviser.reword(&error, true).to_string(), expected);
        }
    }
}
