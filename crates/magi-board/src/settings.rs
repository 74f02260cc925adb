//! The board's settings: its seats, its arbiters and the relay's limits.

pub(crate) mod live;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use mcp_core::search::Embeddings;
use mcp_core::{Error, Result};
use serde::Deserialize;

use crate::heads::Head;
use crate::rules::decision::{ENGINE_NAME, SeatType};
use crate::{codes, roles};

/// The seat registry and the other settings.
///
/// The default has three external seats, `melchior`, `balthasar` and `casper`, and one arbiter, `human`. Others are
/// read from TOML:
///
/// ```
/// let settings: magi_board::Settings = "arbiters = ['ann']\n[[seats]]\nname = 'reviewer'".parse()?;
/// # Ok::<(), magi_board::Error>(())
/// ```
///
/// They can also be deserialised, as a part of your own settings. [`Board::open`](crate::Board::open) then checks them.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub(crate) arbiters: Vec<Name>,
    pub(crate) sealed: bool,
    pub(crate) proposers_choose_seats: bool,
    pub(crate) seats: Vec<SeatSettings>,
    pub(crate) relay: RelaySettings,
    pub(crate) embeddings: Embeddings,
    pub(crate) model_dir: Option<PathBuf>,
}

/// One seat of the registry.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "RawSeat")]
pub(crate) struct SeatSettings {
    pub(crate) name: String,
    pub(crate) persona: String,
    pub(crate) seat_type: SeatType,
    pub(crate) active: bool,
    pub(crate) max_context_chars: Option<usize>,
    /// An external seat has none.
    pub(crate) head: Option<Head>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RelaySettings {
    pub(crate) attempts: u32,
    pub(crate) lease_secs: u32,
    pub(crate) max_parallel_turns: u32,
}

/// The name of a seat or an arbiter.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Name(String);

pub(crate) const MAX_SEATS: usize = 25;
const MAX_NAME_CHARS: usize = 100;
const MAX_PERSONA_CHARS: usize = 10_000;

pub(crate) const DEFAULT_SEATS: [(&str, &str); 3] = [
    ("melchior", "Weighs evidence and correctness."),
    ("balthasar", "Weighs harm and risk."),
    ("casper", "Weighs real needs and cost."),
];

impl Settings {
    pub(crate) fn seat(&self, name: &str) -> Option<&SeatSettings> {
        self.seats.iter().find(|seat| seat.name == name)
    }

    pub(crate) fn active_seats(&self) -> impl Iterator<Item = &SeatSettings> {
        self.seats.iter().filter(|seat| seat.active)
    }

    pub(crate) fn seat_names(&self) -> impl Iterator<Item = &str> {
        self.seats.iter().map(|seat| seat.name.as_str())
    }

    pub(crate) fn arbiter_names(&self) -> impl Iterator<Item = &str> {
        self.arbiters.iter().map(|Name(name)| name.as_str())
    }

    /// Whether a name is a seat's or an arbiter's.
    pub(crate) fn role_of(&self, name: &str) -> Option<&'static str> {
        let is_arbiter = || self.arbiter_names().any(|arbiter| arbiter == name);
        self.seat(name).map(|_| roles::SEAT).or_else(|| is_arbiter().then_some(roles::ARBITER))
    }

    /// Checks what no single key can show. An error names the `file` that they came from.
    pub(crate) fn checked(self, file: Option<&Path>) -> Result<Self> {
        self.check().map(|()| self).map_err(|fault| invalid(file, &fault))
    }

    fn check(&self) -> Result<(), String> {
        let mut seen = HashSet::new();
        if let Some(name) = self.arbiter_names().chain(self.seat_names()).find(|name| !seen.insert(name.to_lowercase()))
        {
            return Err(format!("the name {name:?} is used twice; each seat and arbiter needs its own"));
        }
        if self.arbiters.is_empty() {
            return Err("`arbiters` is empty, so nobody could rule on a split".to_owned());
        }
        if self.seats.len() > MAX_SEATS {
            return Err(format!("there are {} seats, and the limit is {MAX_SEATS}", self.seats.len()));
        }
        let RelaySettings { attempts, lease_secs, max_parallel_turns } = self.relay;
        let limits = [
            ("attempts", attempts, 10),
            ("lease_secs", lease_secs, 3600),
            ("max_parallel_turns", max_parallel_turns, 256),
        ];
        match limits.into_iter().find(|(_, value, most)| !(1..=*most).contains(value)) {
            Some((key, _, most)) => Err(format!("`relay.{key}` must be from 1 to {most}")),
            None => Ok(()),
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        let external = |(name, persona): (&str, &str)| SeatSettings {
            name: name.to_owned(),
            persona: persona.to_owned(),
            seat_type: SeatType::External,
            active: true,
            max_context_chars: None,
            head: None,
        };
        Self {
            arbiters: vec![Name("human".to_owned())],
            sealed: true,
            proposers_choose_seats: false,
            seats: DEFAULT_SEATS.map(external).into(),
            relay: RelaySettings::default(),
            embeddings: Embeddings::default(),
            model_dir: None,
        }
    }
}

impl Default for RelaySettings {
    fn default() -> Self {
        Self { attempts: 3, lease_secs: 10, max_parallel_turns: 16 }
    }
}

impl FromStr for Settings {
    type Err = Error;

    fn from_str(toml: &str) -> Result<Self> {
        toml::from_str::<Self>(toml).map_err(|fault| invalid(None, fault.message()))?.checked(None)
    }
}

fn invalid(file: Option<&Path>, fault: &str) -> Error {
    let place = file.map_or_else(|| "The settings".to_owned(), |file| file.display().to_string());
    Error::new(codes::INVALID_SETTINGS, format!("{place}: {}.", fault.trim_end()), "Correct the settings.")
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_plain = name.trim() == name && !name.contains(char::is_control);
        if !is_plain || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            return Err(format!("a name is one line of 1 to {MAX_NAME_CHARS} characters, with no space at either end"));
        }
        if name.eq_ignore_ascii_case(ENGINE_NAME) {
            return Err(format!("the name {name:?} is the engine's own; choose another"));
        }
        Ok(Self(name))
    }
}

#[derive(Deserialize)]
struct RawSeat {
    name: Name,
    #[serde(default)]
    persona: String,
    #[serde(default, rename = "type")]
    seat_type: SeatType,
    active: Option<bool>,
    max_context_chars: Option<usize>,
    #[serde(flatten)]
    head: toml::Table,
}

impl TryFrom<RawSeat> for SeatSettings {
    type Error = String;

    fn try_from(raw: RawSeat) -> Result<Self, String> {
        let RawSeat { name: Name(name), persona, seat_type, active, max_context_chars, head } = raw;
        if persona.chars().count() > MAX_PERSONA_CHARS {
            return Err(format!("seat {name}: `persona` is longer than {MAX_PERSONA_CHARS} characters"));
        }
        let head = match (seat_type, head.keys().find(|key| *key != "timeout_secs")) {
            (SeatType::External, None) => None,
            (SeatType::External, Some(key)) => {
                return Err(format!(
                    "seat {name}: an external seat has no `{key}`; correct the key, or set `type` to \"command\" or \"api\""
                ));
            }
            _ => Some(Head::new(seat_type, head).map_err(|fault| format!("seat {name}: {fault}"))?),
        };
        Ok(Self { name, persona, seat_type, active: active.unwrap_or(true), max_context_chars, head })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check_refused(toml: &str, mention: &str) {
        let error = toml.parse::<Settings>().unwrap_err();
        assert!(error.is(codes::INVALID_SETTINGS) && error.message().contains(mention), "{error}");
    }

    #[test]
    fn naming_an_arbiter_keeps_the_default_seats() {
        let settings: Settings = "arbiters = ['ann']\nsealed = false".parse().unwrap();
        assert_eq!(Vec::from_iter(settings.seat_names()), ["melchior", "balthasar", "casper"]);
        assert_eq!((Vec::from_iter(settings.arbiter_names()), settings.sealed), (vec!["ann"], false));
    }

    #[test]
    fn a_mistake_is_named() {
        check_refused("arbiter = 'ann'", "unknown field `arbiter`");
        check_refused("arbiters = []", "nobody could rule");
        check_refused("arbiters = ['Casper']", "\"casper\" is used twice");
        check_refused("[[seats]]\nname = 'magi'", "the engine's own");
        check_refused("[[seats]]\nname = ''", "1 to 100 characters");
        check_refused("[[seats]]\nname = 'a'\ncommand = ['x']", "set `type`");
        check_refused("[[seats]]\nname = 'a'\ntype = 'robot'", "unknown variant `robot`");
        check_refused("[relay]\nattempts = 0", "`relay.attempts` must be from 1 to 10");
    }

    #[tokio::test]
    async fn settings_that_were_deserialised_are_checked_too() {
        let (folder, settings) = (tempfile::tempdir().unwrap(), toml::from_str("relay.lease_secs = 0").unwrap());
        let config = crate::Config::new(folder.path().join("board.db")).with_settings(settings);
        assert!(crate::Board::open(config).await.unwrap_err().is(codes::INVALID_SETTINGS));
    }

    #[test]
    fn a_head_is_known_by_its_keys_in_any_order_and_not_by_its_secrets() {
        let fingerprint = |keys: &str| {
            let mut settings: Settings = format!("[[seats]]\nname = 'a'\ntype = 'command'\n{keys}").parse().unwrap();
            settings.seats.remove(0).head.unwrap().fingerprint
        };
        let stored = mcp_core::digest::sha256_hex(r#"{"command":["x"],"timeout_secs":9,"type":"command"}"#);
        assert_eq!(fingerprint("timeout_secs = 9\nenv.KEY = 'secret'\ncommand = ['x']"), stored);
        assert_ne!(fingerprint("timeout_secs = 9\ncommand = ['y']"), stored);
    }

    #[cfg(feature = "relay")]
    #[test]
    fn a_mistake_in_a_head_names_its_seat() {
        check_refused("[[seats]]\nname = 'a'\ntype = 'command'", "seat a: type = \"command\" needs `command`");
        check_refused("[[seats]]\nname = 'a'\ntype = 'command'\ncomand = ['x']", "seat a: unknown field `comand`");
    }
}
