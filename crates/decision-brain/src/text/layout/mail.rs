//! Tells a mail's own words from the earlier mails that it quotes.

use std::ops::Range;

use super::Line;

/// The name and the value of a header line such as `From: Dana <dana@acme.example>`.
pub(super) fn header(line: &str) -> Option<(String, &str)> {
    let (name, value) = line.split_once(':').filter(|(name, _)| name.len() <= 12)?;
    let name = name.trim().to_ascii_lowercase();
    ["from", "to", "cc", "bcc", "subject", "date", "sent", "reply-to"].contains(&&*name).then_some((name, value))
}

/// Where earlier mails are quoted. A forwarded mail is news to the reader, so it is not among them.
pub(super) fn quoted_replies(lines: &[Line], is_mail: bool) -> Vec<Range<usize>> {
    let end_of_text = lines.last().map_or(0, |line| line.range.end);
    let mut quoted = Vec::new();
    let (mut is_mail, mut has_body, mut is_forward) = (is_mail, false, false);
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.text.is_empty()) {
        let mut following = lines[index + 1..].iter().take(4).map(|line| line.text).filter(|text| !text.is_empty());
        let lower = line.text.get(..line.text.floor_char_boundary(80)).unwrap_or_default().to_lowercase();
        let starts_earlier_mail = if line.text.starts_with('>') {
            quoted.extend(is_mail.then(|| line.range.clone()));
            false
        } else if is_attribution(&lower, line.text, is_mail) {
            is_mail = true;
            quoted.push(line.range.clone());
            following.next().is_some_and(|next| !next.starts_with('>'))
        } else if lower.contains("forwarded message") || lower.starts_with("subject: fw") {
            is_forward = true;
            false
        } else if lower.starts_with("--") && lower.contains("original message") {
            !is_forward
        } else if let Some((name, _)) = header(line.text) {
            name == "from"
                && has_body
                && is_mail
                && !std::mem::take(&mut is_forward)
                && following.any(|next| header(next).is_some())
        } else {
            has_body = true;
            false
        };
        if starts_earlier_mail {
            quoted.push(line.range.start..end_of_text);
            break;
        }
    }
    quoted
}

/// "On Tue, 3 Mar 2026, Dana wrote:", or its last line where a mail program wrapped it.
fn is_attribution(lower_start: &str, line: &str, is_mail: bool) -> bool {
    let is_dated = lower_start.bytes().any(|byte| byte.is_ascii_digit());
    let ends_so = ["wrote:", "écrit :", "escribió:"].iter().any(|ending| line.ends_with(ending));
    ends_so
        && (is_dated && lower_start.starts_with("on ") || is_mail && (is_dated || line.contains('@') || line.len() < 8))
        || is_mail && lower_start.starts_with("am ") && lower_start.contains(" schrieb ") && line.ends_with(':')
}
