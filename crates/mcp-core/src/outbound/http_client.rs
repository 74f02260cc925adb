//! Builds the HTTP client that every outgoing request uses.

use std::error::Error;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use reqwest::{ClientBuilder, Url};
use rustls_platform_verifier::BuilderVerifierExt;

/// A client for `url` that trusts the system's certificates and, except on loopback, keeps to its proxy settings.
///
/// The cryptography is handed to this client alone, since the process-wide choice belongs to the application.
pub(crate) fn builder_for(url: &Url) -> Result<ClientBuilder, rustls::Error> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but sqlx links it already and it builds fast")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    // Reading the certificates is slow, and a local server must work on a machine that has none.
    let tls = if is_loopback(url) && url.scheme() == "http" {
        tls.with_root_certificates(rustls::RootCertStore::empty())
    } else {
        tls.with_platform_verifier()?
    };
    let builder = reqwest::Client::builder()
        .tls_backend_preconfigured(tls.with_no_client_auth())
        .user_agent(concat!("cabinet/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(30));
    Ok(if is_loopback(url) { builder.no_proxy() } else { builder })
}

/// A client for requests that carry a secret, which a redirect would hand to another host.
#[cfg(any(feature = "client", feature = "model"))]
pub(crate) fn without_redirects(url: &Url) -> Result<reqwest::Client, String> {
    let builder = builder_for(url).map_err(|error| error.to_string())?;
    builder.redirect(reqwest::redirect::Policy::none()).build().map_err(|error| root_cause(&error))
}

/// Parses an `http` or `https` address.
pub(crate) fn parse_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// An address without the password or query that it may carry, for messages.
#[cfg(any(feature = "embeddings", feature = "model"))]
pub(crate) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// What really went wrong, such as "Connection refused", which reqwest's own message leaves out.
pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
