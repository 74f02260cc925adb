//! Reads a PostgreSQL address and the `PG*` variables as libpq does, and refuses what cannot be honoured.
//!
//! The driver would pass over much of it in silence, and connect less safely than it was asked to.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::{Error, Result, codes};

/// The parameters that name files.
pub(in crate::store) const FILES: [&str; 3] = ["sslrootcert", "sslcert", "sslkey"];
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// What the driver honours by itself.
const DRIVER_PARAMETERS: [&str; 9] = [
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "statement-cache-capacity",
    "user",
];
const OWN_PARAMETERS: [&str; 6] = ["connect_timeout", "sslcert", "sslkey", "sslmode", "sslrootcert", "ssl"];
/// Parameters, their variables, and the only values that can be honoured.
const LIMITED: [(&str, &str, &[&str]); 20] = [
    ("channel_binding", "PGCHANNELBINDING", &["disable", "prefer"]),
    ("client_encoding", "", &["UTF8", "UTF-8", "auto"]),
    ("gssencmode", "PGGSSENCMODE", &["disable", "prefer"]),
    ("keepalives", "", &["0"]),
    ("load_balance_hosts", "", &["disable"]),
    ("pgbouncer", "", &["true", "false"]),
    ("require_auth", "PGREQUIREAUTH", &[]),
    ("requirepeer", "PGREQUIREPEER", &[]),
    ("requiressl", "PGREQUIRESSL", &["0", "1"]),
    ("service", "PGSERVICE", &[]),
    ("ssl", "", &["true"]),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", &["TLSv1.3"]),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ("sslcertmode", "PGSSLCERTMODE", &["allow"]),
    ("sslcompression", "", &["0"]),
    ("sslcrl", "PGSSLCRL", &[]),
    ("sslcrldir", "PGSSLCRLDIR", &[]),
    ("sslnegotiation", "PGSSLNEGOTIATION", &["postgres"]),
    ("sslsni", "PGSSLSNI", &["1"]),
    ("target_session_attrs", "PGTARGETSESSIONATTRS", &["any", "read-write", "primary"]),
];

pub(super) struct Address {
    pub(super) options: PgConnectOptions,
    /// The file of certificate authorities to trust, in place of the system's.
    pub(super) authorities: Option<PathBuf>,
    /// The client's certificate and key.
    pub(super) identity: Option<(PathBuf, PathBuf)>,
    /// Where to connect, if the host's name is only for its certificate.
    pub(super) host_address: Option<IpAddr>,
    pub(super) connect_timeout: Duration,
    /// A query that is true on a server which `target_session_attrs` rules out.
    pub(super) is_unwanted: Option<&'static str>,
    pub(super) is_behind_pooler: bool,
}

/// The address's parameters, under libpq's names.
struct Parameters(Vec<(String, String)>);

struct Setting {
    /// The parameter or the variable that gave it.
    source: &'static str,
    value: String,
}

/// libpq's name for a parameter that the driver also knows by another.
pub(in crate::store) fn usual_name(name: &str) -> &str {
    match name {
        "ssl-mode" => "sslmode",
        "ssl-root-cert" | "ssl-ca" => "sslrootcert",
        "ssl-cert" => "sslcert",
        "ssl-key" => "sslkey",
        name => name,
    }
}

impl Address {
    pub(super) fn read(text: &str) -> Result<Self> {
        let unreadable = || {
            let form =
                "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.";
            refuse("The PostgreSQL address cannot be read.".to_owned(), form)
        };
        let mut url: Url = text.parse().ok().filter(|url: &Url| url.fragment().is_none()).ok_or_else(unreadable)?;
        let given =
            Parameters(url.query_pairs().map(|(name, value)| (usual_name(&name).into(), value.into())).collect());
        given.refuse_what_is_not_honoured()?;
        // The driver would log the others, with their values.
        url.query_pairs_mut().clear().extend_pairs(given.0.iter().filter(|(name, _)| is_for_driver(name)));
        let mut options: PgConnectOptions = url.as_str().parse().map_err(|_| unreadable())?;
        if url.port().is_none() {
            given.parsed::<u16>("port", "PGPORT")?;
        }

        // The driver also accepts a key's text where a path belongs, and an error about that "path" would print the
        // key.
        let mut files = FILES.into_iter().zip(["PGSSLROOTCERT", "PGSSLCERT", "PGSSLKEY"]);
        let inline =
            |(name, variable)| given.get(name, variable).filter(|setting| setting.value.contains("-----BEGIN"));
        if let Some(Setting { source, .. }) = files.find_map(inline) {
            return Err(refuse(
                format!("`{source}` takes the path of a file."),
                "Save the text in one, and give its path.",
            ));
        }
        let named = given.get("sslrootcert", "PGSSLROOTCERT").map(|setting| PathBuf::from(setting.value));
        let by_system = named.as_deref() == Some(Path::new("system"));
        let is_local_socket = options.get_socket().is_some() || options.get_host().starts_with('/');
        let mode = if is_local_socket { PgSslMode::Disable } else { given.ssl_mode(by_system)? };
        let usual = || std::env::home_dir().map(|home| home.join(".postgresql/root.crt")).filter(|file| file.exists());
        let authorities = match mode {
            _ if by_system => None,
            PgSslMode::Disable => None,
            PgSslMode::Prefer => named,
            _ => named.or_else(usual),
        };
        // Anyone can get a certificate for their own host from a public authority, so the host name has to be checked.
        if !is_local_socket
            && !matches!(mode, PgSslMode::VerifyFull)
            && (by_system || (matches!(mode, PgSslMode::VerifyCa) && authorities.is_none()))
        {
            let message = "With the system's authorities, only sslmode=verify-full tells the server from a stranger.";
            return Err(refuse(message.to_owned(), "Use that mode, or name your authority with sslrootcert=FILE."));
        }
        let identity = match (given.get("sslcert", "PGSSLCERT"), given.get("sslkey", "PGSSLKEY")) {
            (Some(certificate), Some(key)) => Some((PathBuf::from(certificate.value), PathBuf::from(key.value))),
            (None, None) => None,
            _ => {
                return Err(refuse(
                    "A client's certificate needs its key.".to_owned(),
                    "Give both sslcert and sslkey.",
                ));
            }
        };
        options = options.ssl_mode(mode).ssl_root_cert_from_pem(Vec::new());
        if let Some((certificate, key)) = &identity {
            options = options.ssl_client_cert(certificate).ssl_client_key(key);
        }

        let connect_timeout = match given.parsed::<i32>("connect_timeout", "PGCONNECT_TIMEOUT")? {
            None => DEFAULT_CONNECT_TIMEOUT,
            // Zero or less means no limit.
            Some(seconds) => Duration::from_secs(if seconds > 0 { seconds } else { i32::MAX }.unsigned_abs().into()),
        };
        let wanted = given.get("target_session_attrs", "PGTARGETSESSIONATTRS").map(|setting| setting.value);
        let is_unwanted = match wanted.map(|value| value.to_lowercase()).as_deref() {
            Some("read-write") => Some("SELECT current_setting('transaction_read_only') = 'on'"),
            Some("primary") => Some("SELECT pg_is_in_recovery()"),
            _ => None,
        };
        Ok(Self {
            options,
            authorities,
            identity,
            host_address: given.parsed("hostaddr", "PGHOSTADDR")?,
            connect_timeout,
            is_unwanted,
            is_behind_pooler: given.is("pgbouncer", "", "true"),
        })
    }
}

impl Parameters {
    /// The address beats the variable, and an empty value is none.
    fn get(&self, name: &'static str, variable: &'static str) -> Option<Setting> {
        let own = self.0.iter().rfind(|(given, _)| given == name).map(|(_, value)| (name, value.clone()));
        let (source, value) = own.or_else(|| Some((variable, std::env::var(variable).ok()?)))?;
        (!value.is_empty()).then_some(Setting { source, value })
    }

    fn is(&self, name: &'static str, variable: &'static str, value: &str) -> bool {
        self.get(name, variable).is_some_and(|setting| setting.value.eq_ignore_ascii_case(value))
    }

    fn parsed<T: std::str::FromStr>(&self, name: &'static str, variable: &'static str) -> Result<Option<T>> {
        let parse = |Setting { source, value }| {
            value.parse().map_err(|_| refuse(format!("`{source}` cannot be {value:?}."), "Correct it, or remove it."))
        };
        self.get(name, variable).map(parse).transpose()
    }

    fn ssl_mode(&self, by_system: bool) -> Result<PgSslMode> {
        let is_named = self.0.iter().any(|(name, _)| name == "sslmode");
        let demands_tls = self.is("ssl", "", "true") || self.is("requiressl", "", "1");
        Ok(match self.parsed("sslmode", "PGSSLMODE")? {
            Some(PgSslMode::Disable | PgSslMode::Allow | PgSslMode::Prefer) if demands_tls && !is_named => {
                PgSslMode::Require
            }
            // The driver takes this for `disable`, where libpq would go on to try TLS.
            Some(PgSslMode::Allow) => PgSslMode::Prefer,
            Some(mode) => mode,
            None if by_system => PgSslMode::VerifyFull,
            None if demands_tls || self.is("requiressl", "PGREQUIRESSL", "1") => PgSslMode::Require,
            None => PgSslMode::Prefer,
        })
    }

    fn refuse_what_is_not_honoured(&self) -> Result<()> {
        let is_known = |name: &str| {
            is_for_driver(name) || OWN_PARAMETERS.contains(&name) || LIMITED.iter().any(|(known, ..)| *known == name)
        };
        if let Some((name, _)) = self.0.iter().find(|(name, _)| !is_known(name)) {
            let message = format!("The PostgreSQL address has the parameter `{name}`, which cannot be honoured.");
            return Err(refuse(message, "Correct its name, or remove it."));
        }
        for (name, variable, honoured) in LIMITED {
            let is_honoured =
                |setting: &Setting| honoured.iter().any(|value| setting.value.eq_ignore_ascii_case(value));
            if let Some(Setting { source, value }) = self.get(name, variable).filter(|setting| !is_honoured(setting)) {
                let recovery = match honoured {
                    _ if name == "channel_binding" => {
                        "Remove it, and check the server with sslmode=verify-full.".to_owned()
                    }
                    [] => "Remove it.".to_owned(),
                    values => format!("Remove it, or make it one of: {}.", values.join(", ")),
                };
                return Err(refuse(format!("`{source}={value}` cannot be honoured."), &recovery));
            }
        }
        Ok(())
    }
}

fn is_for_driver(name: &str) -> bool {
    DRIVER_PARAMETERS.contains(&name) || name.starts_with("options[")
}

fn refuse(message: String, recovery: &str) -> Error {
    Error::new(codes::INVALID_SETTINGS, message, recovery).with_field("db")
}
