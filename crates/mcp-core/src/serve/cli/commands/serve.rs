//! `serve`: runs a transport and the server's background work until told to stop.

use std::{net::SocketAddr, time::Duration};

use axum::serve::ListenerExt;
use clap::Args;
use futures_util::future::BoxFuture;
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Result, Server, codes,
    serve::{
        cli::{App, Context, output},
        http, web,
    },
    serve_stdio,
    system::platform,
};

/// How long calls and background work get to finish when the server stops.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Args, Default)]
#[group(id = "transport")]
pub(in crate::serve::cli) struct Flags {
    /// Listen on this address, such as 127.0.0.1:8080; a port alone means loopback
    #[arg(long, value_name = "ADDR")]
    pub(in crate::serve::cli) http: Option<String>,
    /// Serve requests that have no token; loopback only, and read-only unless --role says more
    #[arg(long, requires = "http")]
    no_auth: bool,
    /// Also answer under this host name, such as a reverse proxy's; can be repeated
    #[arg(long, value_name = "NAME", requires = "http")]
    allow_host: Vec<String>,
    /// Requests a minute for each token, or 0 for no limit [default: 60000]
    #[arg(long, value_name = "N", requires = "http")]
    rate_limit: Option<u32>,
}

pub(in crate::serve::cli) async fn run<A: App>(flags: Flags, own: &A::ServeFlags, context: &Context<A>) -> Result<()> {
    let stop = crate::serve::cli::interruption();
    let listener = match &flags.http {
        Some(address) => Some(listen(address, flags.no_auth).await?),
        None => None,
    };
    let server = context.open_with(own).await?;
    let caller = context.caller(&server).cancelled_by(stop.clone());
    let background = tokio::spawn({
        let (server, caller) = (server.clone(), caller.clone());
        async move { server.background(caller).await }
    });
    let served = match listener {
        Some(listener) => serve_http(server, listener, flags, context, &stop).await,
        None => serve_stdio(server, caller).await,
    };
    stop.cancel();
    let _ = timeout(GRACE, background).await;
    served
}

fn listen(address: &str, no_auth: bool) -> BoxFuture<'_, Result<(TcpListener, SocketAddr)>> {
    Box::pin(async move {
        let address = match address.trim_start_matches(':').parse::<u16>() {
            Ok(port) => format!("127.0.0.1:{port}"),
            Err(_) => address.to_owned(),
        };
        let unusable = |cause: std::io::Error| {
            let message = format!("The server cannot listen on {address}: {cause}.");
            Error::new(codes::INVALID_SETTINGS, message, "Give --http a free address, such as 127.0.0.1:8080.")
        };
        let candidates: Vec<_> = tokio::net::lookup_host(&address).await.map_err(unusable)?.collect();
        if no_auth && !candidates.iter().all(|candidate| candidate.ip().is_loopback()) {
            return Err(Error::new(
                codes::INVALID_SETTINGS,
                format!("--no-auth is accepted on a loopback address only, and {address} is not one."),
                "Listen on 127.0.0.1, or leave --no-auth out and give each client a token.",
            ));
        }
        let listener = TcpListener::bind(candidates.as_slice()).await.map_err(unusable)?;
        let bound = listener.local_addr().map_err(unusable)?;
        Ok((listener, bound))
    })
}

async fn serve_http<A: App>(
    server: A::Server,
    (listener, address): (TcpListener, SocketAddr),
    flags: Flags,
    context: &Context<A>,
    stop: &CancellationToken,
) -> Result<()> {
    let about = A::Server::ABOUT;
    let common = &context.common;
    let options = http::Options {
        anonymous: flags.no_auth.then(|| context.caller_by_default(&server, about.reading_role())),
        address: Some(address),
        allow_hosts: [flags.allow_host, common.allow_host.clone()].concat(),
        rate_limit: flags.rate_limit.or(common.rate_limit).unwrap_or(http::DEFAULT_RATE_LIMIT),
        require_confirmation: common.require_confirmation.unwrap_or(true),
        shutdown: stop.clone(),
    };
    // Each waiting client holds a socket, and the usual soft limit is about a thousand.
    platform::allow_many_open_files();
    let sign_in = web::sign_in_path(server.store(), &context.caller(&server)).await?;
    let host =
        if address.ip().is_unspecified() { format!("localhost:{}", address.port()) } else { address.to_string() };
    output::note(format_args!("{} is serving MCP at http://{host}/mcp", about.name));
    output::note(format_args!("Sign in to its web pages; this link works once: http://{host}/{sign_in}"));

    accept(listener, A::router(server, &options), stop.clone()).await
}

fn accept(listener: TcpListener, router: axum::Router, stop: CancellationToken) -> BoxFuture<'static, Result<()>> {
    Box::pin(async move {
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        let serving = axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned());
        let grace_is_over = async {
            stop.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            served = serving => served.map_err(Error::internal),
            () = grace_is_over => Ok(()),
        }
    })
}
