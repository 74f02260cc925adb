//! Under which name a caller may write, and with which powers.

use mcp_core::{Access, Caller, Error, OWNER, Result};

use crate::codes;
use crate::roles::{ARBITER, PROPOSER, SEAT};
use crate::rules::decision::{Decision, ENGINE_NAME};
use crate::settings::Settings;
use mcp_core::spelling::suggestion;

/// A name that the caller may write under. The owner has only the powers of the name that it takes.
pub(super) struct Author {
    pub(super) name: String,
    pub(super) role: String,
}

/// Tells which names are seats and which are arbiters.
pub(super) struct Names<'a> {
    pub(super) settings: &'a Settings,
    /// The decision concerned, whose seats can still vote in it after the settings have dropped them.
    pub(super) decision: Option<&'a Decision>,
}

impl Names<'_> {
    /// The author of a post or a vote. `claimed` came in the argument `field`.
    pub(super) fn author(&self, caller: &Caller, claimed: Option<&str>, field: &str) -> Result<Author> {
        let is_own_name = caller.bound_name().is_some_and(|own| claimed.is_none_or(|name| name == own));
        if is_own_name || !chooses_name(caller) {
            return self.bound(caller, claimed, field);
        }
        let choices = || self.choices(caller.role()).join(", ");
        let Some(name) = claimed else {
            let message = format!("`{field}` is required, since this caller is bound to no name.");
            return Err(Error::invalid(field, message, format!("Give one of: {}.", choices())));
        };
        match self.role_of(name) {
            Some(role) if [OWNER, role].contains(&caller.role()) => {
                Ok(Author { name: name.to_owned(), role: role.to_owned() })
            }
            Some(_) => {
                let message = format!("The role {} may not write as {name}.", caller.role());
                Err(Error::new(codes::FORBIDDEN, message, format!("Write as one of: {}.", choices())).with_field(field))
            }
            None => {
                let guess = suggestion(name, self.choices(caller.role()));
                let recovery =
                    format!("{guess}Write as one of: {}. Further names are added in the settings.", choices());
                let message = format!("{name:?} is neither a seat nor an arbiter.");
                Err(Error::new(codes::UNKNOWN_AUTHOR, message, recovery).with_field(field))
            }
        }
    }

    /// Whoever opens a decision. A caller who gives no name and is bound to none is the first arbiter.
    pub(super) fn opener(&self, caller: &Caller, claimed: Option<&str>, field: &str) -> Result<Author> {
        let is_unbound = caller.bound_name().is_none() && caller.role() != PROPOSER;
        self.author(caller, claimed.or(self.settings.arbiter_names().next().filter(|_| is_unbound)), field)
    }

    /// Whoever cancels a decision. Among several arbiters, none is guessed to have done it.
    pub(super) fn canceller(&self, caller: &Caller, claimed: Option<&str>) -> Result<Author> {
        match claimed {
            None if self.settings.arbiter_names().count() > 1 => self.bound(caller, None, "author"),
            _ => self.opener(caller, claimed, "author"),
        }
    }

    /// The names that an unbound caller with this role may write under.
    pub(super) fn choices(&self, role: &str) -> Vec<&str> {
        let in_decision = self.decision.iter().flat_map(|decision| &decision.seats).map(|seat| seat.name.as_str());
        let retired = in_decision.filter(|name| self.settings.seat(name).is_none());
        let names = self.settings.arbiter_names().chain(self.settings.seat_names()).chain(retired);
        names.filter(|name| role == OWNER || self.role_of(name) == Some(role)).collect()
    }

    fn bound(&self, caller: &Caller, claimed: Option<&str>, field: &str) -> Result<Author> {
        let name = caller.name();
        if let Some(other) = claimed.filter(|claimed| *claimed != name) {
            let message = format!("This caller is bound to the name {name}, and may not write as {other}.");
            return Err(Error::new(codes::FORBIDDEN, message, format!("Leave `{field}` out.")).with_field(field));
        }
        if name.eq_ignore_ascii_case(ENGINE_NAME) {
            let message = format!("The name {name} is the engine's own.");
            return Err(Error::new(codes::FORBIDDEN, message, "Use another name in --as or in the token."));
        }
        let role = if caller.role() == OWNER { self.role_of(name).unwrap_or(ARBITER) } else { caller.role() };
        Ok(Author { name: name.to_owned(), role: role.to_owned() })
    }

    fn role_of(&self, name: &str) -> Option<&'static str> {
        let has_seat = self.decision.is_some_and(|decision| decision.seat(name).is_some());
        if has_seat { Some(SEAT) } else { self.settings.role_of(name) }
    }
}

#[cfg(feature = "web")]
impl super::Board {
    /// The names under which a caller can choose to do something; none for one who always writes under their own.
    pub(crate) fn names_for(&self, caller: &Caller, access: Access) -> Vec<String> {
        let settings = self.settings.last_valid();
        let names = Names { settings: &settings, decision: None };
        if !chooses_name(caller) {
            return Vec::new();
        }
        let others = names.choices(caller.role()).into_iter().filter(|name| Some(*name) != caller.bound_name());
        let may = |name: &&str| names.author(caller, Some(name), "author").is_ok_and(|it| access.allows(&it.role));
        caller.bound_name().into_iter().chain(others).filter(may).map(str::to_owned).collect()
    }
}

impl Author {
    pub(super) fn require(&self, access: Access) -> Result<()> {
        Caller::named(&self.name, &self.role).require(access)
    }
}

/// Whether the caller may take a name other than its own. An owner's token has a name too, which is only the default.
pub(crate) fn chooses_name(caller: &Caller) -> bool {
    caller.role() == OWNER || (caller.bound_name().is_none() && caller.role() != PROPOSER)
}
