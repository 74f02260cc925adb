//! Finds secrets by their form, or by the words beside them.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::{Found, MARK};

/// The secrets, in order of position. Where two rules match at one place, the earlier rule decides where it ends.
pub(super) fn find(text: &[u8]) -> Vec<Found> {
    let mut all: Vec<Found> = Vec::new();
    if text.is_empty() {
        return all;
    }
    for rule in RULES.iter() {
        let is_taken = |at: usize| {
            let before = all.partition_point(|found| found.place.start <= at);
            all[..before].last().is_some_and(|found| at < found.place.end)
        };
        let secrets = rule.pattern.captures_iter(text).filter(rule.is_secret).filter_map(|found| found.name("secret"));
        let new = secrets.filter(|secret| !is_taken(secret.start()));
        let new: Vec<Found> = new.map(|secret| Found { place: secret.range(), kind: rule.kind }).collect();
        all.extend(new);
        all.sort_by_key(|found| found.place.start);
    }
    all
}

struct Rule {
    kind: &'static str,
    /// Its group `secret` is what gets replaced.
    pattern: Regex,
    is_secret: fn(&Captures) -> bool,
}

/// A word's start, also just after an escaped line end in a JSON log.
const START: &str = r"(?:\b|\\[nrt])";
const KEY_LABEL: &str = "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";
/// A name that a secret may follow, with the sign between them.
const ASSIGNED: &str = concat!(
    r"(?<name>(?i:password|passwd|passphrase|pwd|secret|token|(?:api|access|secret|private|account|auth)[_ -]?key)",
    r#"|[?&](?i:sig|signature|x-amz-signature))(?:\\?["'])?(?<sign> *[:=] *| is | )"#,
);

/// What a secret follows, in each rule that needs more than the secret's own word. A new such rule goes here too.
pub(super) static LEAD_IN: LazyLock<Regex> =
    LazyLock::new(|| compiled(&format!(r"{ASSIGNED}|://|\bcurl\b|--pass|-----B|(?i:bearer|authorization)")));

pub(super) static KEY_EDGE: LazyLock<Regex> = LazyLock::new(|| compiled(&format!("-----(?:BEGIN|END) {KEY_LABEL}")));

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |kind, text: &str, is_secret| Rule { kind, pattern: compiled(text), is_secret };
    let issued = [
        r"sk-(?:ant|proj|or|svcacct|admin)-[\w-]{12,}|sk-[A-Za-z0-9]{20,}[\w-]*",
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|gl(?:pat|rt|dt)-[\w-]{20,}",
        r"xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{12,}|whsec_[A-Za-z0-9]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}",
        r"(?:npm|hf|gsk|dop_v1|shpat|lin_api)_[A-Za-z0-9]{30,}|(?:pypi-Ag|xai-|hvs\.|dckr_pat_)[\w-]{24,}",
        r"cab_[0-9a-f]{32,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    ];
    let in_quotes = |quote: char| {
        let text =
            format!(r"{ASSIGNED}(?<quote>\\?{quote})(?<secret>[^\s{quote}\\][^\r\n{quote}\\]{{0,199}})\\?{quote}");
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
            &format!(r#"{ASSIGNED}(?<quote>\\?["'`])?(?<secret>[^\s"'`\\,;&]*[^\s"'`\\,;&.)])"#),
            is_assigned_secret,
        ),
    ]
});

pub(super) fn compiled(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("the patterns are constants")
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
pub(super) fn looks_random(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let capitals = value.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
        || has(u8::is_ascii_lowercase) && capitals * 3 >= value.len()
}
