//! Where a store is: a file, or a PostgreSQL database.

use std::{fmt, path::PathBuf, str::FromStr};

use crate::{Error, Result, codes, settings};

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
            Self::Postgres(url) => url.clone(),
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
            None => Ok(Self::Sqlite(text.into())),
        }
    }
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
        for given in ["", "mysql://db.example/team", ":memory:"] {
            assert_eq!(given.parse::<Location>().unwrap_err().code(), "invalid_settings");
        }
    }
}
