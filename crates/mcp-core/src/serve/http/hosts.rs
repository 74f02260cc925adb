//! Refuses foreign `Host` and `Origin` headers, which is how another site's page would reach a local server.

use std::{net::IpAddr, sync::Arc};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderName, header, uri::Authority},
    middleware::{self, Next},
    response::Response,
};

use super::{Options, refusal};
use crate::{Error, codes};

struct Hosts {
    listening_on: Option<IpAddr>,
    allowed: Vec<Authority>,
}

pub(crate) fn guard(routes: Router, options: &Options) -> Router {
    let hosts = Hosts {
        listening_on: options.address.map(|address| address.ip()),
        allowed: options.allow_hosts.iter().filter_map(|host| authority_of(host)).collect(),
    };
    routes.layer(middleware::from_fn_with_state(Arc::new(hosts), check))
}

async fn check(State(hosts): State<Arc<Hosts>>, request: Request, next: Next) -> Response {
    let foreign = {
        let named = |name: HeaderName| request.headers().get(name).map(|value| authority_of(value.to_str().ok()?));
        let host = named(header::HOST).unwrap_or_else(|| request.uri().authority().cloned());
        match (host.filter(|host| hosts.is_ours(host)), named(header::ORIGIN)) {
            (None, _) => Some("Host"),
            (Some(_), None) => None,
            (Some(host), Some(origin)) => {
                (!origin.is_some_and(|origin| hosts.is_same_site(&origin, &host))).then_some("Origin")
            }
        }
    };
    match foreign {
        None => next.run(request).await,
        Some(header) => refusal(&Error::new(
            codes::FORBIDDEN,
            format!("The request's {header} header names another site."),
            "If the server is meant to be reached under that name, start it with --allow-host NAME.",
        )),
    }
}

impl Hosts {
    fn is_ours(&self, host: &Authority) -> bool {
        // DNS rebinding needs a host name, so a server that listens on every interface accepts any IP address as its
        // host.
        let is_listened_on = |ip| self.listening_on.is_some_and(|ours| ours == ip || ours.is_unspecified());
        is_loopback(host) || self.is_allowed(host) || ip_of(host).is_some_and(is_listened_on)
    }

    fn is_same_site(&self, origin: &Authority, host: &Authority) -> bool {
        origin == host || self.is_allowed(origin) || (is_loopback(origin) && origin.port() == host.port())
    }

    fn is_allowed(&self, given: &Authority) -> bool {
        self.allowed.iter().any(|allowed| {
            allowed.host().eq_ignore_ascii_case(given.host())
                && (allowed.port().is_none() || allowed.port() == given.port())
        })
    }
}

/// The host and port of `example.com:8080` or `https://example.com/`.
fn authority_of(text: &str) -> Option<Authority> {
    let text = text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
    text.parse().ok().filter(|_| !text.contains('@'))
}

fn ip_of(authority: &Authority) -> Option<IpAddr> {
    authority.host().trim_matches(['[', ']']).parse().ok()
}

fn is_loopback(authority: &Authority) -> bool {
    authority.host().eq_ignore_ascii_case("localhost") || ip_of(authority).is_some_and(|ip| ip.is_loopback())
}
