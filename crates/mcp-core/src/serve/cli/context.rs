//! The global flags, merged with the environment and the settings file.

use std::{path::PathBuf, sync::OnceLock, time::Duration};

use clap::{ArgMatches, Args, Command, builder::BoolishValueParser, parser::ValueSource};

use super::{App, prompt};
use crate::{
    Caller, Error, OWNER, Result, Server,
    access::token,
    codes,
    contract::directions::EntryPoint,
    store::Location,
    system::settings::{Common, SettingsFile, expand_home},
};

const LOG_LEVELS: [&str; 5] = ["off", "error", "warn", "info", "debug"];

/// What a command needs to know of how it was started.
pub struct Context<A: App> {
    /// The app's own global flags.
    pub flags: A::Flags,
    pub(super) given: Flags,
    pub(super) own_flags_as_given: Vec<String>,
    pub(super) common: Common,
    settings: SettingsFile,
    db: Option<Location>,
    role: Option<&'static str>,
    opened: OnceLock<A::Server>,
}

#[derive(Args)]
#[group(id = "global")]
pub(super) struct Flags {
    /// The store: a SQLite file or a postgres:// address [default: a file in the data folder]
    #[arg(long, value_name = "PATH|URL")]
    pub(super) db: Option<String>,
    /// The settings file [default: config.toml in the configuration folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Act under this name
    #[arg(long = "as", id = "as", value_name = "NAME")]
    pub(super) name: Option<String>,
    /// Act in this role [default: owner]
    #[arg(long)]
    pub(super) role: Option<String>,
    /// Print JSON instead of text for people
    #[arg(long, value_parser = BoolishValueParser::new())]
    pub(super) json: bool,
    /// How much to log on stderr [default: info over HTTP, else warn]
    #[arg(long, value_name = "LEVEL", value_parser = LOG_LEVELS)]
    pub(super) log: Option<String>,
}

impl<A: App> Context<A> {
    pub(super) fn new(given: Flags, matches: &ArgMatches) -> Result<Self> {
        let about = A::Server::ABOUT;
        let settings = match &given.config {
            Some(path) => SettingsFile::named(expand_home(path)),
            None => SettingsFile::default_for(about.name)?,
        };
        // A named file that is missing is reported when the server opens, so that a command can still create it.
        let mut common = if settings.path().exists() { settings.read_common()? } else { Common::default() };
        let db = match (&given.db, &common.db) {
            (Some(flag), _) => Some(match flag.parse()? {
                Location::Sqlite(path) => Location::Sqlite(expand_home(&path)),
                elsewhere => elsewhere,
            }),
            (None, Some(setting)) => Some(match setting.parse()? {
                Location::Sqlite(path) => Location::Sqlite(settings.resolve(&path)),
                elsewhere => elsewhere,
            }),
            (None, None) => None,
        };
        common.name = given.name.clone().or(common.name);
        common.log = given.log.clone().or(common.log);
        if let Some(level) = common.log.as_deref().filter(|level| !LOG_LEVELS.contains(level)) {
            let message = format!("{}: `log` cannot be {level:?}.", settings.path().display());
            return Err(Error::new(
                codes::INVALID_SETTINGS,
                message,
                format!("Use one of: {}.", LOG_LEVELS.join(", ")),
            ));
        }
        common.name.iter().try_for_each(|name| token::check_name(name, "as"))?;
        let role = given.role.as_ref().or(common.role.as_ref()).map(|role| about.role(role)).transpose()?;
        let (flags, own_flags_as_given) = (super::parsed(matches), as_given::<A::Flags>(matches));
        Ok(Self { flags, own_flags_as_given, given, common, settings, db, role, opened: OnceLock::new() })
    }

    /// Where the store is.
    pub fn db(&self) -> Result<Location> {
        self.db.clone().map_or_else(|| Location::default_for(A::Server::ABOUT.name), Ok)
    }

    /// The store that `--db` or its environment variable names.
    pub(super) fn db_flag(&self) -> Option<&Location> {
        self.db.as_ref().filter(|_| self.given.db.is_some())
    }

    /// The settings file.
    pub fn settings(&self) -> &SettingsFile {
        &self.settings
    }

    /// Whether `--json` was given.
    pub fn json(&self) -> bool {
        self.given.json
    }

    /// Opens the service, and says who is calling it. On a terminal, that caller confirms at a prompt.
    pub async fn open(&self) -> Result<(A::Server, Caller)> {
        let server = self.open_with(&A::ServeFlags::default()).await?;
        let caller = prompt::where_possible(self.caller(&server));
        Ok((server, caller))
    }

    /// Whoever started the process: the owner, unless `--as` or `--role` narrows that.
    pub fn caller(&self, server: &A::Server) -> Caller {
        self.caller_by_default(server, OWNER)
    }

    pub(super) fn caller_by_default(&self, server: &A::Server, default_role: &'static str) -> Caller {
        let caller = match &self.common.name {
            Some(name) if default_role == OWNER => {
                Caller::named(name, self.role.or_else(|| server.role_for(name)).unwrap_or(OWNER))
            }
            Some(name) => Caller::named(name, self.role.unwrap_or(default_role)),
            None => Caller::with_role(self.role.unwrap_or(default_role)),
        }
        .reached_by(self.entry_point());
        match self.common.require_confirmation {
            Some(is_required) => caller.requiring_confirmation(is_required),
            None => caller,
        }
    }

    /// The command line that leads a person to this store, from any folder and with none of this process's variables.
    fn entry_point(&self) -> EntryPoint {
        let program = std::env::current_exe().map_or(A::Server::ABOUT.name.into(), |path| path.display().to_string());
        let db = self.db_flag().map(|db| ["--db".to_owned(), without_password(db)]);
        let settings =
            self.settings.was_named().then(|| ["--config".into(), self.settings.path().display().to_string()]);
        EntryPoint::Command { program, flags: db.into_iter().chain(settings).flatten().collect() }
    }

    pub(super) async fn open_with(&self, serve: &A::ServeFlags) -> Result<A::Server> {
        let server = A::open(self, serve).await?;
        let _ = self.opened.set(server.clone());
        Ok(server)
    }

    /// Closing folds SQLite's log into its file, so that the file alone is the whole store.
    pub(super) async fn close(&self) {
        if let Some(server) = self.opened.get() {
            let _ = tokio::time::timeout(Duration::from_secs(3), server.store().close()).await;
        }
    }
}

/// The value of `--db` for `db`, fit to be shown to a model.
fn without_password(db: &Location) -> String {
    let address = db.to_argument();
    if !db.is_postgres() {
        return address;
    }
    // A slash or a question mark in a password leaves the rest of it after what is read as the host.
    let is_well_formed = |url: &url::Url| !url[url::Position::BeforePath..].contains('@');
    let Some(mut url) = address.parse().ok().filter(is_well_formed) else { return db.to_string() };
    let parameters: Vec<_> = url.query_pairs().into_owned().filter(|(name, _)| !name.contains("password")).collect();
    let _ = url.set_password(None);
    url.set_query(None);
    if !parameters.is_empty() {
        url.query_pairs_mut().extend_pairs(parameters);
    }
    url.into()
}

/// The flags of `F` that the user set, as arguments for another process.
fn as_given<F: Args>(matches: &ArgMatches) -> Vec<String> {
    let mut arguments = Vec::new();
    for flag in F::augment_args(Command::new("flags")).get_arguments() {
        let (id, long) = (flag.get_id().as_str(), flag.get_long().unwrap_or_default());
        if matches.value_source(id).is_none_or(|source| source == ValueSource::DefaultValue) {
            continue;
        }
        // That process has a working folder of its own.
        let is_path = matches.try_get_many::<PathBuf>(id).is_ok();
        for value in matches.get_raw(id).into_iter().flatten() {
            let whole = std::path::absolute(expand_home(value.as_ref())).ok().filter(|_| is_path);
            let value = whole.as_ref().map_or(value, |path| path.as_os_str());
            arguments.push(format!("--{long}"));
            arguments.extend(flag.get_action().takes_values().then(|| value.to_string_lossy().into_owned()));
        }
    }
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_for_a_person_finds_its_certificate_from_any_folder() {
        let db = "postgres://ann:secret@db/team?sslrootcert=ca.pem".parse().unwrap();
        let url: url::Url = without_password(&db).parse().unwrap();
        let (_, file) = url.query_pairs().next().unwrap();
        assert_eq!(PathBuf::from(&*file), std::path::absolute("ca.pem").unwrap());
        assert_eq!(url.password(), None);
    }
}
