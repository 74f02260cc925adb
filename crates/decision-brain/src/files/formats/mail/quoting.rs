//! Tells a mail's own words from the messages that it quotes or forwards.

use regex::regex;

/// The writer's own words, and the message that they forward, with its header lines.
///
/// What a reply quotes is dropped, since it was said by someone else and is a source already.
pub(super) fn separate(body: &str, is_forward: bool) -> (String, Option<String>) {
    let lines: Vec<_> = body.lines().collect();
    let quoted = quoted_lines(&lines);
    let last_quoted = quoted.iter().rposition(|is_quoted| *is_quoted);
    let mut own: Vec<&str> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let rest = &lines[index..];
        if announces_forward(line) {
            return (own.join("\n"), Some(unquote(&rest[1..])));
        }
        if let Some(original) = start_of_original(rest) {
            while own.last().is_some_and(|line| line.trim().chars().all(|letter| "-_".contains(letter))) {
                own.pop();
            }
            return (own.join("\n"), is_forward.then(|| unquote(original)));
        }
        if quoted[index] {
            drop_attribution(&mut own);
        } else if last_quoted < Some(index) && is_full_attribution(line) {
            // Some programs quote by indenting, or not at all.
            break;
        } else {
            own.push(line);
        }
    }
    (own.join("\n"), None)
}

pub(super) fn is_forward(subject: &str) -> bool {
    regex!(r"(?i)^\s*(?:\[[^\]]*\]\s*)?(?:fwd?|wg|tr|rv|enc)\s*:").is_match(subject)
}

/// Joins the lines that `format=flowed` broke, each of which ends in a space.
pub(super) fn unflow(body: &str, deletes_space: bool) -> String {
    let mut joined = String::new();
    for line in body.lines() {
        let words = line.strip_prefix(' ').unwrap_or(line);
        match words.strip_suffix(' ').filter(|_| line != "-- " && !is_quoted(line)) {
            Some(broken) => joined.push_str(if deletes_space { broken } else { words }),
            None if is_quoted(line) && !joined.ends_with('\n') => joined.extend(["\n", line, "\n"]),
            None => joined.extend([words, "\n"]),
        }
    }
    joined
}

/// The header lines that mail programs write into a body.
#[derive(PartialEq)]
pub(super) enum Header {
    From,
    To,
    Cc,
    Subject,
    Date,
    Other,
}

pub(super) fn header_line(line: &str) -> Option<(Header, &str)> {
    let (label, value) = line.split_once(':')?;
    let header = match label.trim_matches(['*', ' ', '\u{a0}']).to_lowercase().as_str() {
        "from" | "von" | "de" | "van" | "da" => Header::From,
        "to" | "an" | "à" | "para" | "aan" | "a" => Header::To,
        "cc" => Header::Cc,
        "subject" | "betreff" | "objet" | "asunto" | "assunto" | "onderwerp" | "oggetto" => Header::Subject,
        "date" | "sent" | "datum" | "gesendet" | "envoyé" | "enviado" | "enviado el" | "fecha" | "verzonden"
        | "inviato" => Header::Date,
        "reply-to" | "importance" | "attachments" => Header::Other,
        _ => return None,
    };
    Some((header, value.trim_matches(['*', ' '])))
}

/// Inside a quotation, or right below its attribution, even `>50 customers` is quoted.
fn quoted_lines(lines: &[&str]) -> Vec<bool> {
    let is_marked = |line: &str| line.trim_start().starts_with('>');
    let (mut quoted, mut is_announced) = (Vec::new(), false);
    for run in lines.chunk_by(|above, below| is_marked(above) == is_marked(below)) {
        let is_quotation = is_marked(run[0]) && (is_announced || run.iter().any(|line| is_quoted(line)));
        quoted.extend(std::iter::repeat_n(is_quotation, run.len()));
        is_announced = run.iter().rfind(|line| !line.trim().is_empty()).is_some_and(|line| is_attribution(line));
    }
    quoted
}

/// `>50% of trials convert` is no quote.
fn is_quoted(line: &str) -> bool {
    line.trim_start().strip_prefix('>').is_some_and(|rest| !regex!(r"^(?:=|\p{Sc}?[0-9])").is_match(rest))
}

fn unquote(lines: &[&str]) -> String {
    let is_all_quoted = lines.iter().find(|line| !line.trim().is_empty()).is_some_and(|line| is_quoted(line));
    let unquoted = lines.iter().map(|line| match line.strip_prefix('>').filter(|_| is_all_quoted) {
        Some(rest) => rest.strip_prefix(' ').unwrap_or(rest),
        None => line,
    });
    unquoted.collect::<Vec<_>>().join("\n")
}

fn announces_forward(line: &str) -> bool {
    regex!(
        r"(?ix) ^ \s* (?: -{2,} \s* (?:forwarded\ message|weitergeleitete\ nachricht|message\ transféré|mensaje\ reenviado) \s* -{2,}
                       | (?:>\ )? begin\ forwarded\ message: ) \s* $"
    )
    .is_match(line)
}

/// Outlook marks no line as quoted. It writes a rule or a block of header lines, and the older message follows.
fn start_of_original<'a, 'b>(lines: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let rule = regex!(
        r"(?i)^\s*-{2,}\s*(?:original message|ursprüngliche nachricht|message d'origine|mensaje original)\s*-{2,}\s*$"
    );
    if rule.is_match(lines[0]) {
        return Some(&lines[1..]);
    }
    let headers = || lines.iter().take(6).filter_map(|line| header_line(line)).map(|(header, _)| header);
    let starts_block = header_line(lines[0]).is_some_and(|(header, _)| header == Header::From);
    let is_block = || headers().any(|it| it == Header::Date) && headers().any(|it| it == Header::Subject);
    (starts_block && is_block()).then_some(lines)
}

fn is_attribution(line: &str) -> bool {
    regex!(
        r"(?ix) (?: \b(?:wrote|writes|a\ écrit|escribió|escreveu|ha\ scritto) | \b(?:schrieb|schreef|skrev)\b.{0,120}
                  | 写道 | [0-9]{4}.{0,120}@[^\s>]+\s?> ) \s* [:：] \s* $"
    )
    .is_match(line)
}

fn opens_with_date(line: &str) -> bool {
    regex!(r"^\s*(?:On|Am|Le|El|Em|Op|Il|Den) .*[0-9]").is_match(line)
}

fn is_full_attribution(line: &str) -> bool {
    opens_with_date(line) && is_attribution(line) && regex!(r"[0-9]:[0-9]{2}|@").is_match(line)
}

/// Removes the "On …, Ann wrote:" above a quote, which may be wrapped over two lines.
fn drop_attribution(own: &mut Vec<&str>) {
    let end = own.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
    let start = match own[..end] {
        [.., first, last]
            if !opens_with_date(last) && opens_with_date(first) && is_attribution(&format!("{first} {last}")) =>
        {
            end - 2
        }
        [.., last] if is_attribution(last) => end - 1,
        _ => end,
    };
    own.truncate(start);
    own.push("");
}
