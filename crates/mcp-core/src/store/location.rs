//! Where a store is: a file, or a PostgreSQL database.

use std::{fmt, path::PathBuf, str::FromStr};

use super::backend::postgres::address;
use crate::{Error, Result, codes, system::settings};

/// Where a store is. It is shown without its password.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// A SQLite file.
    Sqlite(PathBuf),
    /// A `postgres://` address.
    Postgres(String),
}

impl Location {
    /// The SQLite file in the platform's data folder that `server` uses when nothing else is named.
    pub fn default_for(server: &str) -> Result<Self> {
        Ok(Self::Sqlite(settings::data_folder(server)?.join("store.db")))
    }

    /// The value of `--db` that leads another process here, from any folder. It may hold a password.
    pub fn to_argument(&self) -> String {
        match self {
            Self::Sqlite(path) => std::path::absolute(path).unwrap_or_else(|_| path.clone()).display().to_string(),
            Self::Postgres(url) => with_whole_paths(url),
        }
    }

    /// Whether this is a PostgreSQL database.
    pub fn is_postgres(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |message: String| {
            Error::new(codes::INVALID_SETTINGS, message, "Give the path of a SQLite file, or a postgres:// address.")
                .with_field("db")
        };
        match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(text.to_owned())),
            Some((scheme, _)) => Err(refuse(format!("A store cannot be at a {scheme}:// address."))),
            None if text.trim().is_empty() => Err(refuse("The store's location is empty.".into())),
            None if text == ":memory:" => Err(refuse("A store cannot be kept in memory.".into())),
            // Taken for a file's name, it would begin an empty store, and show its password.
            None if is_for_postgres(text) => Err(refuse("A PostgreSQL address must begin with postgres://.".into())),
            None => Ok(Self::Sqlite(text.into())),
        }
    }
}

/// Whether it is libpq's other form, `host=db dbname=team`, or an address with a slash missing.
fn is_for_postgres(text: &str) -> bool {
    let starts = ["host=", "hostaddr=", "dbname=", "user=", "password=", "service=", "postgres:", "postgresql:"];
    starts.iter().any(|start| text.starts_with(start))
}

/// The address with the paths of its certificates made absolute, and all else as it was written.
fn with_whole_paths(url: &str) -> String {
    let Some((base, query)) = url.split_once('?') else { return url.to_owned() };
    let whole = |parameter: &str| {
        let (name, path) = url::form_urlencoded::parse(parameter.as_bytes()).next()?;
        let is_file = address::FILES.contains(&address::usual_name(&name)) && path != "system";
        let path = std::path::absolute(&*path).ok().filter(|whole| is_file && whole.as_os_str() != &*path)?;
        let encoded: String = url::form_urlencoded::byte_serialize(path.to_str()?.as_bytes()).collect();
        Some(format!("{name}={}", encoded.replace("%2F", "/").replace('+', "%20")))
    };
    let parameters = query.split('&').map(|parameter| whole(parameter).unwrap_or_else(|| parameter.to_owned()));
    format!("{base}?{}", Vec::from_iter(parameters).join("&"))
}

impl From<PathBuf> for Location {
    fn from(path: PathBuf) -> Self {
        Self::Sqlite(path)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(formatter),
            // A password may stand before the host or among the parameters, so both are left out.
            Self::Postgres(url) => match url.parse::<url::Url>() {
                Ok(url) if !url[url::Position::BeforePath..].split('?').next().unwrap_or("").contains('@') => {
                    write!(formatter, "postgres://{}", &url[url::Position::BeforeHost..url::Position::AfterPath])
                }
                _ => formatter.write_str("postgres://…"),
            },
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::Location;

    #[test]
    fn a_password_is_never_shown() {
        for (given, shown) in [
            ("postgres://ann:hunter2@db.example:5433/team", "postgres://db.example:5433/team"),
            ("postgresql://db.example/team?user=a@b&password=hunter2", "postgres://db.example/team"),
            ("postgres://ann:hun/ter2@db.example/team", "postgres://…"),
            ("postgres://ann:22/hunter2@db.example/team", "postgres://…"),
        ] {
            assert_eq!(format!("{:?}", given.parse::<Location>().unwrap()), shown);
        }
    }

    #[test]
    fn what_is_neither_a_file_nor_postgres_is_refused() {
        for given in
            ["", "mysql://db.example/team", ":memory:", "host=db password=hunter2", "postgres:/db.example/team"]
        {
            assert_eq!(given.parse::<Location>().unwrap_err().code(), "invalid_settings");
        }
    }
}
