//! Takes secrets out of text before it is stored, whether it comes whole or as a stream.

use std::borrow::Cow;
use std::sync::LazyLock;

use mcp_core::child::Output;
use regex::bytes::{Captures, Regex};
use serde_json::{Map, Value};

use crate::excerpt;

/// What stands in the place of a secret.
pub(crate) const MARK: &str = "[REDACTED]";

/// Text without its secrets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Redacted {
    /// The text, with [`MARK`] for each secret.
    pub(crate) text: String,
    /// The kinds of secret that were found, such as "a private key". Empty if the text is unchanged.
    pub(crate) kinds: Vec<&'static str>,
}

/// Replaces API keys, tokens, private keys and passwords in `text`.
pub(crate) fn redact(text: &str) -> Redacted {
    let mut kinds = Vec::new();
    let text = String::from_utf8_lossy(&redact_bytes(text.as_bytes(), &mut kinds)).into_owned();
    Redacted { text, kinds }
}

/// Redacts every text in `value`.
pub(crate) fn redact_json(value: Value) -> Value {
    match value {
        Value::String(text) => redact(&text).text.into(),
        Value::Array(items) => items.into_iter().map(redact_json).collect(),
        Value::Object(fields) => redact_fields(fields).into(),
        other => other,
    }
}

/// Redacts every text in `fields`. Each is read beside its name, which may be all that shows it to be a password.
pub(crate) fn redact_fields(fields: Map<String, Value>) -> Map<String, Value> {
    let beside = |name: &str, text: &str| {
        let opening = format!("\"{name}\": \"");
        Some(redact(&format!("{opening}{text}\"")).text.strip_prefix(&opening)?.strip_suffix('"')?.to_owned())
    };
    let field = |(name, value): (String, Value)| {
        let text = value.as_str().and_then(|text| beside(&name, text));
        (name, text.map_or_else(|| redact_json(value), Value::String))
    };
    fields.into_iter().map(field).collect()
}

/// The first `bytes` of `text`, for a message. It is redacted before it is cut, since half a secret fits no pattern.
pub(crate) fn quoted(text: &str, bytes: usize) -> String {
    excerpt::start(&redact(text).text, bytes).into_owned()
}

/// A program's last words, likewise redacted before they are cut.
pub(crate) fn last_words(output: &Output) -> String {
    let mut output = output.clone();
    for printed in [&mut output.stdout, &mut output.stderr] {
        *printed = redact_bytes(printed, &mut Vec::new()).into_owned();
    }
    output.last_words()
}

/// Redacts a stream, however its secrets fall across the pieces. It holds back an unfinished line or private key.
#[derive(Debug, Default)]
pub(crate) struct StreamRedactor {
    held: Vec<u8>,
}

impl StreamRedactor {
    /// Takes the next piece, and returns what is now safe to show.
    pub(crate) fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(piece);
        let ready = self.ready_length();
        let safe = redact_bytes(&self.held[..ready], &mut Vec::new()).into_owned();
        self.held.drain(..ready);
        safe
    }

    /// Returns the rest, at the end of the stream.
    pub(crate) fn finish(&mut self) -> Vec<u8> {
        redact_bytes(&std::mem::take(&mut self.held), &mut Vec::new()).into_owned()
    }

    fn ready_length(&self) -> usize {
        let mut ready = self.held.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')).map_or(0, |at| at + 1);
        if self.held.len() - ready > 2 * LONGEST_SECRET {
            ready = self.held.len() - LONGEST_SECRET;
            let secrets = RULES.iter().flat_map(|rule| rule.pattern.find_iter(&self.held));
            ready = secrets
                .filter(|found| found.range().contains(&ready))
                .map(|found| found.start())
                .min()
                .unwrap_or(ready);
            return if ready == 0 { self.held.len() } else { ready };
        }
        if ready == 0 {
            return 0;
        }
        match KEY_EDGE.find_iter(&self.held[..ready]).last() {
            Some(edge) if edge.as_bytes().starts_with(b"-----BEGIN") && ready - edge.start() < LONGEST_SECRET => {
                self.held[..edge.start()].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
            }
            _ => ready,
        }
    }
}

/// How much of a stream is held back at most for the sake of one secret. An 8,192-bit RSA key is under 7 KiB.
const LONGEST_SECRET: usize = 16 * 1024;

struct Rule {
    kind: &'static str,
    /// Its group `secret` is what gets replaced.
    pattern: Regex,
    is_secret: fn(&Captures) -> bool,
}

/// A word's start, also just after an escaped line end in a JSON log.
const START: &str = r"(?:\b|\\[nrt])";
const KEY_LABEL: &str = "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";

static KEY_EDGE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("-----(?:BEGIN|END) {KEY_LABEL}")));

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |kind, text: &str, is_secret| Rule { kind, pattern: pattern(text), is_secret };
    let issued = [
        r"sk-(?:ant|proj|or|svcacct|admin)-[\w-]{12,}|sk-[A-Za-z0-9]{20,}[\w-]*",
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|gl(?:pat|rt|dt)-[\w-]{20,}",
        r"xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{12,}|whsec_[A-Za-z0-9]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}",
        r"(?:npm|hf|gsk|dop_v1|shpat|lin_api)_[A-Za-z0-9]{30,}|(?:pypi-Ag|xai-|hvs\.|dckr_pat_)[\w-]{24,}",
        r"cab_[0-9a-f]{32,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    ];
    let names = "password|passwd|passphrase|pwd|secret|token|(?:api|access|secret|private|account|auth)[_ -]?key";
    let assigned =
        format!(r#"(?<name>(?i:{names})|[?&](?i:sig|signature|x-amz-signature))(?:\\?["'])?(?<sign> *[:=] *| is | )"#);
    let in_quotes = |quote: char| {
        let text =
            format!(r"{assigned}(?<quote>\\?{quote})(?<secret>[^\s{quote}\\][^\r\n{quote}\\]{{0,199}})\\?{quote}");
        rule("a password or key", &text, is_assigned_secret)
    };
    vec![
        rule(
            "a private key",
            &format!(
                r"(?<secret>-----BEGIN {KEY_LABEL}(?:(?s:.)*?-----END {KEY_LABEL}|(?:(?:\s|\\[rn])+[A-Za-z0-9+/=]{{16,}})*))"
            ),
            |_| true,
        ),
        // A database's address has no `@` in its path, so there a password can hold a slash.
        rule(
            "a password in a URL",
            r#"(?i:postgres|mysql|mariadb|mssql|mongodb|redis|amqp)[\w+]*://[^\s:/"'\\]*:(?<secret>[^\s?"\\]+)@"#,
            |found| !is_placeholder(&found["secret"]),
        ),
        rule(
            "a password in a command",
            r#"\bcurl\b.*? (?:-u|--user)[ =]?["']?[^\s:"']+:(?<secret>[^\s"'\\]+)"#,
            |found| !is_placeholder(&found["secret"]),
        ),
        rule("a password in a command", r#"--pass(?:word|wd|phrase)? +(?<secret>[^\s"'\\-][^\s"'\\]{5,})"#, |found| {
            !is_placeholder(&found["secret"]) && looks_random(&found["secret"])
        }),
        rule("a password in a URL", r#"://[^\s:/"'\\]*:(?<secret>[^\s/"\\]+)@"#, |found| {
            !is_placeholder(&found["secret"])
        }),
        rule("an API key or token", &format!("{START}(?<secret>{})", issued.join("|")), |_| true),
        rule(
            "an authorization header",
            &format!(
                r#"(?i:{START}bearer|authorization[\\"']*[:=] *[\\"']*(?:basic|token)) +(?<secret>[\w.~+/-]{{8,}}=*)"#
            ),
            |found| looks_random(&found["secret"]),
        ),
        in_quotes('"'),
        in_quotes('\''),
        rule(
            "a password or key",
            &format!(r#"{assigned}(?<quote>\\?["'`])?(?<secret>[^\s"'`\\,;&]*[^\s"'`\\,;&.)])"#),
            is_assigned_secret,
        ),
    ]
});

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("the patterns are constants")
}

/// Colours can stand inside a secret, or between it and its name. So text that holds one loses its colours too.
fn redact_bytes<'text>(text: &'text [u8], kinds: &mut Vec<&'static str>) -> Cow<'text, [u8]> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(mcp_core::terminal::control_sequence().as_str()));
    if let Cow::Owned(plain) = COLOUR.replace_all(text, b"")
        && let Cow::Owned(redacted) = apply_rules(&plain, kinds)
    {
        return Cow::Owned(redacted);
    }
    apply_rules(text, kinds)
}

/// Borrows `text` if it holds no secret.
fn apply_rules<'text>(text: &'text [u8], kinds: &mut Vec<&'static str>) -> Cow<'text, [u8]> {
    let mut text = Cow::Borrowed(text);
    if text.is_empty() {
        return text;
    }
    for rule in RULES.iter() {
        let (mut redacted, mut copied) = (Vec::new(), 0);
        for found in rule.pattern.captures_iter(&text).filter(rule.is_secret) {
            let Some(secret) = found.name("secret") else { continue };
            redacted.extend([&text[copied..secret.start()], MARK.as_bytes()].concat());
            copied = secret.end();
        }
        if copied > 0 {
            redacted.extend_from_slice(&text[copied..]);
            text = Cow::Owned(redacted);
            kinds.push(rule.kind);
        }
    }
    text
}

/// Tells `DB_PASSWORD=hunter2` from `token = next_token()` and from "the password is required".
fn is_assigned_secret(found: &Captures) -> bool {
    let (name, sign, value) = (&found["name"], &found["sign"], &found["secret"]);
    if is_placeholder(value) {
        return false;
    }
    let is_password = name.to_ascii_lowercase().starts_with(b"pass");
    let is_literal = found.name("quote").is_some() || sign == b"=" && !name.iter().any(u8::is_ascii_lowercase);
    let is_code = value.iter().any(|byte| b"([{<".contains(byte));
    // Parsers and compilers speak of tokens too: "unexpected token: 'identifier'".
    if name.eq_ignore_ascii_case(b"token") && (value.contains(&b' ') || sign.contains(&b':') && !looks_random(value)) {
        return false;
    }
    match sign {
        b" " => value.len() >= 20 && !is_code && !value.contains(&b'.') && looks_random(value),
        b" is " => !is_code && value.len() >= if is_password { 6 } else { 16 } && looks_random(value),
        _ if is_literal => value.len() >= if is_password { 4 } else { 8 },
        _ => !is_code && value.len() >= if is_password { 6 } else { 12 } && looks_random(value),
    }
}

/// Whether the value only says where the secret is: `$TOKEN`, `<password>`, `{{ key }}`, `****` or a path.
fn is_placeholder(value: &[u8]) -> bool {
    value.starts_with(MARK.as_bytes())
        || matches!(value, [b'$', b'{' | b'(', ..] | [b'<' | b'{' | b'*' | b'~', ..] | [b'.', b'/' | b'.', ..])
        || matches!(value, [b'$' | b'%', name @ ..] if name.iter().all(|byte| byte.is_ascii_uppercase() || b"0123456789_%".contains(byte)))
        || value.starts_with(b"/") && !value.iter().any(u8::is_ascii_digit)
}

/// Whether the value is unlike a word or a name in code.
fn looks_random(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let capitals = value.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
        || has(u8::is_ascii_lowercase) && capitals * 3 >= value.len()
}

#[cfg(test)]
mod tests;
