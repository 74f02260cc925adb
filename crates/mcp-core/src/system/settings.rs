//! The settings file, and the folders where a user's files belong.

use std::{
    fs::File,
    io::{self, Read},
    mem::take,
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, Deserializer};

use crate::{Error, Result, codes};

/// The keys that every server reads for itself. The rest of the file is the server's own.
const COMMON_KEYS: [&str; 7] = ["db", "as", "role", "require_confirmation", "rate_limit", "allow_host", "log"];

const MAX_FILE_BYTES: usize = 1 << 20;

/// A TOML file of settings. It is read anew each time, so a server can follow its changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsFile {
    path: PathBuf,
    was_named: bool,
}

/// The settings that all servers have.
#[cfg(feature = "cli")]
#[derive(Clone, Default, serde::Deserialize)]
#[serde(default)]
pub(crate) struct Common {
    /// Where the store is.
    pub(crate) db: Option<String>,
    /// The name to act under.
    #[serde(rename = "as")]
    pub(crate) name: Option<String>,
    /// The role to act in.
    pub(crate) role: Option<String>,
    /// Whether a person's acts are refused rather than taken on the caller's word. By default, over MCP they are.
    pub(crate) require_confirmation: Option<bool>,
    /// Requests a minute for each token; 0 for no limit.
    pub(crate) rate_limit: Option<u32>,
    /// Host names under which a reverse proxy offers the server.
    pub(crate) allow_host: Vec<String>,
    /// How much to log.
    pub(crate) log: Option<String>,
}

impl SettingsFile {
    /// A file that the user named, and that therefore has to exist.
    pub fn named(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { path: std::path::absolute(&path).unwrap_or(path), was_named: true }
    }

    /// The file in the user's own configuration folder, which need not exist.
    pub fn default_for(server: &str) -> Result<Self> {
        Ok(Self { path: folders()?.config_dir().join(server).join("config.toml"), was_named: false })
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the user named the file.
    pub fn was_named(&self) -> bool {
        self.was_named
    }

    /// The server's own settings. Give `T` `#[serde(default, deny_unknown_fields)]`.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        self.read_keys(|key| !COMMON_KEYS.contains(&key))
    }

    /// The settings that all servers have.
    #[cfg(feature = "cli")]
    pub(crate) fn read_common(&self) -> Result<Common> {
        self.read_keys(|key| COMMON_KEYS.contains(&key))
    }

    /// A path from the file: `~` is the home folder, and a relative one starts at the file's folder.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(expand_home(path))
    }

    fn read_keys<T: DeserializeOwned>(&self, wanted: impl Fn(&str) -> bool) -> Result<T> {
        let text = match read_text(&self.path) {
            Ok(text) => text,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && !self.was_named => String::new(),
            Err(cause) => {
                let message = format!("The settings file {} cannot be read: {cause}.", self.path.display());
                return Err(Error::new(codes::INVALID_SETTINGS, message, "Give --config a TOML file, saved as UTF-8."));
            }
        };
        let parsed = DeTable::parse(&text).and_then(|mut table| {
            *table.get_mut() = take(table.get_mut()).into_iter().filter(|(key, _)| wanted(key.get_ref())).collect();
            T::deserialize(Deserializer::from(table))
        });
        // The line is named rather than quoted, since it may hold a password.
        parsed.map_err(|fault| {
            let before = fault.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            let message = format!("{}, line {line}: {}.", self.path.display(), fault.message().trim_end());
            Error::new(codes::INVALID_SETTINGS, message, "Correct the settings file.")
        })
    }
}

/// The text of a settings file, or of a file that one names. More than 1 MiB is an error.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text"))
}

/// Puts the home folder in the place of a leading `~`, as a shell would. An MCP client starts a server without one.
pub(crate) fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), etcetera::home_dir()) {
        (Ok(below_home), Ok(home)) => home.join(below_home),
        _ => path.to_owned(),
    }
}

/// The folder for what `server` stores.
pub fn data_folder(server: &str) -> Result<PathBuf> {
    Ok(folders()?.data_dir().join(server))
}

/// The folder for what all the servers share and can fetch again.
#[cfg(any(feature = "agents", feature = "embeddings"))]
pub(crate) fn cache_folder() -> Result<PathBuf> {
    Ok(folders()?.cache_dir().join("cabinet"))
}

fn folders() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().map_err(|_| {
        Error::new(codes::INVALID_SETTINGS, "This user has no home folder.", "Set HOME, or give --db and --config.")
    })
}
