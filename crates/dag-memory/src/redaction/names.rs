//! Tells from the name of a variable or an input, and from its value, whether that is a secret.

use serde_json::{Map, Value};

use super::patterns::looks_random;

/// Words that end the name of a password, which may be a few digits.
const PASSWORDS: &str = "password passwords passwd passphrase passcode pass pw pwd pin otp sshpass";
/// Words that end the name of another secret, also when run together with the word before: `NPMTOKEN`.
const TOKENS: &str = "secret secrets token credential credentials creds apikey accesskey secretkey privatekey jwt";
/// What a key is for, if it is a secret.
const SECRET_KEYS: &str = "api access secret private signing encryption master license licence deploy ssh auth account";
/// What a key is for, if it is none.
const OPEN_KEYS: &str = "public pub publishable cache sort primary foreign partition idempotency issue project config";
/// Words that have other meanings too, as in `CACHE_KEYS`. Under such a name, only a value that looks generated is a
/// secret.
const DOUBTFUL: &str = "key keys tokens auth authorization bearer pat cookie dsn webhook salt";
/// Words that end the name of something about a secret: `TOKEN_FILE`, `SECRET_NAME`.
const ABOUT: &str = "file path dir folder sock socket url uri endpoint host port domain region id ids arn name names \
    user username email type kind mode method provider helper command cmd env var prefix scope scopes count limit \
    budget length size ttl timeout expiry version algorithm";
/// Words that begin the name of a switch or a count (`USE_TOKEN`, `MIN_PASSWORD`), but also of some secrets
/// (`NO_REPLY_PASSWORD`). The value tells which, since that of a switch or a count is harmless.
const SWITCHES: &str = "use skip has is no enable disable require allow show max min num";
/// Words that say which of several it is, or how it is written: `PASSWORD_PROD`.
const VARIANTS: &str = "prod production staging dev test live old new value raw base b64 base64 pem json";
/// Settings, and the stand-ins that everybody knows. Hiding them would garble a log and protect nothing.
const WELL_KNOWN: &str = "true false none null unset auto default enabled disabled required optional always never \
    test testing example dummy placeholder changeme password secret token admin root user guest postgres mysql redis";
const SHORTEST_SECRET: usize = 4;
/// A shorter number is a count, unless it is a password.
const SHORTEST_NUMERIC_TOKEN: usize = 8;
const SHORTEST_GENERATED: usize = 8;

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Naming {
    NoSecret,
    Nothing,
    Doubtful,
    Token,
    Password,
}

/// Whether the name leaves no doubt.
pub(crate) fn is_secret_name(name: &str) -> bool {
    naming(name) > Naming::Doubtful && !may_be_switch(&words(name))
}

/// Whether some values would be secrets under this name.
pub(crate) fn may_be_secret_name(name: &str) -> bool {
    naming(name) >= Naming::Doubtful
}

/// The secrets in an environment variable: none, its value, or that and parts of it.
pub(crate) fn secrets_in_variable(name: &str, value: &str) -> Vec<String> {
    secrets_in_text(naming(name), value)
}

/// The secrets among inputs, at any depth.
pub(crate) fn secrets_in_fields(fields: &Map<String, Value>) -> Vec<String> {
    fields.iter().flat_map(|(name, value)| secrets_in(naming(name), value)).collect()
}

pub(super) fn is_harmless(value: &str) -> bool {
    value.len() < SHORTEST_SECRET || is_in(WELL_KNOWN, &value.to_ascii_lowercase())
}

fn secrets_in(said: Naming, value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => secrets_in_text(said, text),
        Value::Number(number) => secrets_in_text(said, &number.to_string()),
        Value::Array(items) => items.iter().flat_map(|item| secrets_in(said, item)).collect(),
        Value::Object(fields) => {
            // Not every field of `credentials: {user: …, value: …}` is secret, so one with a neutral name must look
            // generated.
            let of_field = |name: &str| match naming(name) {
                Naming::Nothing => said.min(Naming::Doubtful),
                own => own,
            };
            fields.iter().flat_map(|(name, value)| secrets_in(of_field(name), value)).collect()
        }
        _ => Vec::new(),
    }
}

fn secrets_in_text(said: Naming, text: &str) -> Vec<String> {
    let text = text.trim();
    if said < Naming::Doubtful || is_harmless(text) {
        return Vec::new();
    }
    let is_secret = match said {
        Naming::Password => !is_path(text),
        Naming::Token if text.parse::<f64>().is_ok() => text.len() >= SHORTEST_NUMERIC_TOKEN,
        Naming::Token => !is_path(text),
        _ => !is_path(text) && looks_generated(text),
    };
    let structure = text.starts_with(['{', '[']).then(|| serde_json::from_str(text).ok()).flatten();
    let mut secrets = structure.map(|json| secrets_in(said, &json)).unwrap_or_default();
    secrets.extend(is_secret.then(|| text.to_owned()));
    secrets
}

fn naming(name: &str) -> Naming {
    let mut words = words(name);
    while words.len() > 1 && words.pop_if(|word| is_in(VARIANTS, word) || word.parse::<u32>().is_ok()).is_some() {}
    let Some((last, others)) = words.split_last() else { return Naming::Nothing };
    let before = others.last().map_or("", String::as_str);
    let is_token = |word: &str| TOKENS.split(' ').any(|ending| word.ends_with(ending));
    let is_password = |word: &str| is_in(PASSWORDS, word) || word.ends_with("password") || word.ends_with("passwd");
    if before == "webhook" && last == "url" {
        Naming::Doubtful
    } else if is_in(ABOUT, last) || last == "key" && is_in(OPEN_KEYS, before) || name == "PWD" {
        Naming::NoSecret
    } else if is_password(last) && !may_be_switch(&words) {
        Naming::Password
    } else if is_password(last) || is_token(last) || last == "key" && is_in(SECRET_KEYS, before) {
        Naming::Token
    } else if words.iter().any(|word| is_in(DOUBTFUL, word) || is_token(word) || is_password(word)) {
        Naming::Doubtful
    } else {
        Naming::Nothing
    }
}

fn may_be_switch(words: &[String]) -> bool {
    words.first().is_some_and(|first| is_in(SWITCHES, first))
}

/// `dbPassword` and `DB_PASSWORD` are both `db` and `password`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        spaced.extend((previous.is_lowercase() && c.is_uppercase()).then_some(' '));
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// A key in Base64 can begin with a slash too, but it has capitals all through and no punctuation.
fn is_path(text: &str) -> bool {
    let is_absolute = text.starts_with('/') && text[1..].contains('/');
    let is_base64 = text.contains(char::is_uppercase) && !text.contains(['.', '-', '_', ' ']) && looks_generated(text);
    is_absolute && !is_base64
        || ["~/", "./", "../"].iter().any(|start| text.starts_with(start))
        || text.get(1..3) == Some(":\\")
}

fn looks_generated(text: &str) -> bool {
    let mut runs = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    runs.any(|run| run.len() >= SHORTEST_GENERATED && looks_random(run))
}
