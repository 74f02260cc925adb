//! Says where a server is and how to greet it, and connects.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use futures_util::future::BoxFuture;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};

use super::{Client, ClientError, Elicitation, ElicitationAnswer, Handler, ServerProcess};
use crate::{Progress, outbound::http_client, system::child::Program};

/// The way to a server.
#[must_use]
pub struct Connector {
    target: Target,
    headers: Vec<(String, String)>,
    era: Era,
    time_limit: Duration,
    handler: Handler,
}

/// Which generation of the protocol to speak.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Era {
    /// The stateless one if the server has it, and otherwise the older one.
    #[default]
    Either,
    /// Revision 2025-11-25 or older, which opens with `initialize`.
    Handshake,
    /// Revision 2026-07-28, in which each request stands alone.
    Stateless,
}

enum Target {
    Command(Program),
    Url(String),
}

impl Connector {
    /// A server to start as a child program, which speaks over stdio and dies with us.
    pub fn command(program: Program) -> Self {
        Self::to(Target::Command(program))
    }

    /// A server that speaks Streamable HTTP at this address.
    pub fn url(url: impl Into<String>) -> Self {
        Self::to(Target::Url(url.into()))
    }

    /// Sends this bearer token with every HTTP request.
    pub fn bearer_token(self, token: impl AsRef<str>) -> Self {
        self.header("authorization", format!("Bearer {}", token.as_ref()))
    }

    /// Sends this header with every HTTP request.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Insists on one generation of the protocol.
    pub fn era(mut self, era: Era) -> Self {
        self.era = era;
        self
    }

    /// Limits the time for starting and greeting the server; two minutes by default.
    pub fn connect_within(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    /// Listens to progress reports. They are delivered apart from results, so one may follow its call's result.
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.handler.on_progress = Some(Box::new(listener));
        self
    }

    /// Answers the server's questions for the person. Without this, the server is told that we cannot.
    pub fn on_elicitation(
        mut self,
        answerer: impl Fn(Elicitation) -> ElicitationAnswer + Send + Sync + 'static,
    ) -> Self {
        self.handler.on_elicitation = Some(Box::new(answerer));
        self
    }

    /// Starts or reaches the server, and agrees on a protocol revision with it.
    pub fn connect(self) -> BoxFuture<'static, Result<Client, ClientError>> {
        Box::pin(async move {
            let Self { target, headers, era, time_limit, handler } = self;
            match target {
                Target::Url(url) => {
                    let service = greet(handler, http_transport(&url, headers)?, era, time_limit).await?;
                    Ok(Client { service, process: None })
                }
                Target::Command(program) => {
                    let (process, pipes) = ServerProcess::start(program)?;
                    match greet(handler, pipes, era, time_limit).await {
                        Ok(service) => Ok(Client { service, process: Some(process) }),
                        Err(error) => Err(process.explain(error).await),
                    }
                }
            }
        })
    }

    fn to(target: Target) -> Self {
        let time_limit = Duration::from_secs(120);
        Self { target, headers: Vec::new(), era: Era::default(), time_limit, handler: Handler::default() }
    }
}

/// Addresses and headers may hold secrets.
impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connector").field("era", &self.era).finish_non_exhaustive()
    }
}

async fn greet<E: std::error::Error + Send + Sync + 'static, A>(
    handler: Handler,
    transport: impl IntoTransport<RoleClient, E, A>,
    era: Era,
    time_limit: Duration,
) -> Result<RunningService<RoleClient, Handler>, ClientError> {
    let preferred_versions = vec![ProtocolVersion::LATEST];
    let lifecycle = match era {
        Era::Either => ClientLifecycleMode::Auto { preferred_versions, legacy_version: None },
        Era::Handshake => ClientLifecycleMode::Initialize,
        Era::Stateless => ClientLifecycleMode::Discover { preferred_versions },
    };
    let greeting = tokio::time::timeout(time_limit, Box::pin(handler.serve_with_lifecycle(transport, lifecycle)));
    greeting.await.map_err(|_| ClientError::TimedOut(time_limit))?.map_err(ClientError::of_handshake)
}

fn http_transport(
    address: &str,
    headers: Vec<(String, String)>,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, ClientError> {
    let url = http_client::parse_url(address)
        .ok_or_else(|| ClientError::Invalid("An MCP server's address must start with http:// or https://.".into()))?;
    let mut parsed_headers = HashMap::new();
    for (name, value) in headers {
        let (Ok(parsed_name), Ok(mut value)) = (HeaderName::try_from(&name), HeaderValue::try_from(value.trim()))
        else {
            return Err(ClientError::Invalid(format!("The header {name:?} holds a character that HTTP forbids.")));
        };
        value.set_sensitive(true);
        parsed_headers.insert(parsed_name, value);
    }
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(parsed_headers);
    let http = http_client::without_redirects(&url).map_err(ClientError::Connection)?;
    Ok(StreamableHttpClientTransport::with_client(http, config))
}
