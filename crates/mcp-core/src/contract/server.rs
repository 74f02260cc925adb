//! What a service provides in order to be served.

use crate::{Caller, Check, Error, Result, Tool, store::Store, text::spelling};

/// A service that can be served over MCP. A clone is another handle to the same service.
pub trait Server: Clone + Send + Sync + 'static {
    /// Its name, version and roles.
    const ABOUT: About;

    /// Tables that merely opening the server can fill. An import replaces their rows, where any other row stops it.
    const SELF_FILLED_TABLES: &'static [&'static str] = &[];

    /// Its tools.
    fn tools() -> Vec<Tool<Self>>;

    /// Its store, which also holds its tokens.
    fn store(&self) -> &Store;

    /// The role of a caller who gave a name and no role. With `None`, `--as` leaves them the owner and a token needs
    /// `--role`.
    fn role_for(&self, _name: &str) -> Option<&'static str> {
        None
    }

    /// The project that this process works in, if the server has projects. New tokens are confined to it.
    fn project(&self) -> Option<String> {
        None
    }

    /// Work that goes on beside serving, for `caller`, who started the process. It returns promptly once
    /// [`Caller::cancellation`] fires.
    fn background(&self, _caller: Caller) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// What `doctor` should say about settings, models and programs. It checks the store itself.
    fn checks(&self) -> impl Future<Output = Vec<Check>> + Send {
        async { Vec::new() }
    }
}

/// The fixed facts about a server.
#[derive(Clone, Copy, Debug)]
pub struct About {
    /// The name of its binary.
    pub name: &'static str,
    /// Its name for people.
    pub title: &'static str,
    /// One sentence on what it is.
    pub summary: &'static str,
    /// Its version.
    pub version: &'static str,
    /// What a model should know before it uses the tools, in under 2,000 bytes.
    pub instructions: &'static str,
    /// Its roles. The first can only read, and the last is the owner.
    pub roles: &'static [Role],
}

/// One of a server's roles.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    /// The name that `--role` takes.
    pub name: &'static str,
    /// One sentence on what it may do.
    pub summary: &'static str,
}

impl About {
    /// The role called `name`, in any letter case, or an error that lists the roles.
    pub fn role(&self, name: &str) -> Result<&'static str> {
        let names = || self.roles.iter().map(|role| role.name);
        names().find(|role| role.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let guess = spelling::suggestion(name, names());
            let recovery = format!("{guess}The roles are: {}.", Vec::from_iter(names()).join(", "));
            Error::invalid("role", format!("{} has no role called {name:?}.", self.name), recovery)
        })
    }

    /// The role that can only read.
    #[cfg(feature = "cli")]
    pub(crate) fn reading_role(&self) -> &'static str {
        self.roles.first().map_or(crate::OWNER, |role| role.name)
    }

    /// The environment variable for a flag: `db` gives `MAGI_BOARD_DB`.
    pub fn variable(&self, flag: &str) -> String {
        format!("{}_{flag}", self.name).to_uppercase().replace('-', "_")
    }
}
