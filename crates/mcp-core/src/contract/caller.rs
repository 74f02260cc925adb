//! Who is calling, what they may do, and how to reach them while the call runs.

use std::{fmt, sync::Arc};

use tokio_util::sync::CancellationToken;

use crate::{
    Error, Result, codes,
    contract::{
        confirmation::{Confirm, ConfirmedVia},
        directions::{Directions, EntryPoint},
    },
};

/// The role that every server has, and that may do everything.
pub const OWNER: &str = "owner";

/// Whoever a service is acting for.
#[derive(Clone)]
pub struct Caller {
    name: Option<String>,
    role: String,
    project: Option<String>,
    remote: bool,
    /// `None` means the default: required over MCP, and not elsewhere.
    require_confirmation: Option<bool>,
    entry_point: Option<Arc<EntryPoint>>,
    cancellation: CancellationToken,
    progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    confirmer: Option<Arc<dyn Confirm>>,
}

/// Something that only some roles may do. A service checks it, and the tool that leads there documents it.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    act: &'static str,
    roles: &'static [&'static str],
}

/// How far a long call has come.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Work done; it only grows.
    pub done: f64,
    /// Work in all, if known.
    pub total: Option<f64>,
    /// What is going on; it may be empty.
    pub message: String,
}

impl Access {
    /// `act` completes "may not …", as in "ingest items". The owner need not be among `roles`.
    pub const fn new(act: &'static str, roles: &'static [&'static str]) -> Self {
        Self { act, roles }
    }

    /// Whether a caller with this role may do it.
    pub fn allows(self, role: &str) -> bool {
        role == OWNER || self.roles.contains(&role)
    }

    /// Every role that may do it, the owner last.
    pub fn roles(self) -> Vec<&'static str> {
        self.roles.iter().copied().filter(|role| *role != OWNER).chain([OWNER]).collect()
    }
}

impl Caller {
    /// The person who started the process.
    pub fn owner() -> Self {
        Self::with_role(OWNER)
    }

    /// A caller who has a role, but is bound to no name.
    pub fn with_role(role: impl Into<String>) -> Self {
        Self {
            name: None,
            role: role.into(),
            project: None,
            remote: false,
            require_confirmation: None,
            entry_point: None,
            cancellation: CancellationToken::new(),
            progress: None,
            confirmer: None,
        }
    }

    /// A caller who is bound to a name.
    pub fn named(name: impl Into<String>, role: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::with_role(role) }
    }

    /// Confines the caller to one project, on a server that [has projects](crate::Server::project). Of Cabinet's only
    /// dag-memory has: the others show such a caller their whole store.
    #[must_use]
    pub fn in_project(self, project: impl Into<String>) -> Self {
        Self { project: Some(project.into()), ..self }
    }

    /// Marks the caller as one who came over the network.
    #[must_use]
    pub fn remote(self) -> Self {
        Self { remote: true, ..self }
    }

    /// With `true`, an action that needs a person's consent, such as an approval, is refused if no person can be asked.
    /// Unless this says otherwise, that is so over MCP, where the caller is a model, and not in a direct call of the
    /// service.
    #[must_use]
    pub fn requiring_confirmation(self, require_confirmation: bool) -> Self {
        Self { require_confirmation: Some(require_confirmation), ..self }
    }

    /// Says how a person reaches the same server.
    #[cfg(feature = "http")]
    pub(crate) fn reached_by(self, entry_point: EntryPoint) -> Self {
        Self { entry_point: Some(Arc::new(entry_point)), ..self }
    }

    /// The same caller, as an MCP client of `server`.
    pub(crate) fn over_mcp(self, server: &str) -> Self {
        let entry_point = self.entry_point.or_else(|| Some(Arc::new(EntryPoint::by_name(server))));
        Self { require_confirmation: self.require_confirmation.or(Some(true)), entry_point, ..self }
    }

    /// Lets `cancellation` end the caller's waits.
    #[must_use]
    pub fn cancelled_by(self, cancellation: CancellationToken) -> Self {
        Self { cancellation, ..self }
    }

    /// Sends the progress of long calls to `listener`.
    #[must_use]
    pub fn reporting_to(self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(listener)), ..self }
    }

    /// Puts questions to a person through `confirmer`.
    #[must_use]
    pub fn confirming_with(self, confirmer: Arc<dyn Confirm>) -> Self {
        Self { confirmer: Some(confirmer), ..self }
    }

    /// The name to record: the bound one, or else the role.
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.role)
    }

    /// The name that `--as` or a token bound the caller to.
    pub fn bound_name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// One of the server's roles.
    pub fn role(&self) -> &str {
        &self.role
    }

    /// The project that the caller is confined to. Without one, the server's own applies.
    pub fn project(&self) -> Option<&str> {
        self.project.as_deref()
    }

    /// Whether the caller came over HTTP.
    pub fn is_remote(&self) -> bool {
        self.remote
    }

    /// Whether the caller's role allows this.
    pub fn may(&self, access: Access) -> bool {
        access.allows(&self.role)
    }

    /// Fails with `forbidden` unless the caller's role allows this.
    pub fn require(&self, access: Access) -> Result<()> {
        if self.may(access) {
            return Ok(());
        }
        Err(Error::new(
            codes::FORBIDDEN,
            format!("The role {} may not {}.", self.role, access.act),
            format!("Ask someone with the role {} to do it.", access.roles().join(" or ")),
        ))
    }

    /// Fires when the caller no longer wants an answer, or the server is stopping.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancellation
    }

    /// Waits for `work`, or fails with `cancelled` if the caller gives up first.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.cancellation.run_until_cancelled(work).await.ok_or_else(|| {
            Error::new(codes::CANCELLED, "The call was cancelled, or the server is stopping.", "Make the call again.")
        })
    }

    /// Tells the caller how far the call has come, if they are listening.
    pub fn progress(&self, done: f64, total: Option<f64>, message: impl Into<String>) {
        if let Some(listener) = &self.progress {
            listener(Progress { done, total, message: message.into() });
        }
    }

    /// Asks a person to confirm an action that needs their consent, and says how it was confirmed. Characters of
    /// `question` that cannot be seen are written out.
    ///
    /// Call it before opening a transaction, and pass its error on unchanged: under the stateless protocol the call
    /// ends here, and is made again from the start once the person has answered the same `question`.
    pub async fn confirm(&self, question: &str) -> Result<ConfirmedVia> {
        match &self.confirmer {
            Some(confirmer) => confirmer.confirm(&crate::text::exact::visible(question)).await?.ok_or_else(|| {
                Error::new(
                    codes::CONFIRMATION_DECLINED,
                    "The person did not confirm, so nothing was changed.",
                    "Ask them what they want instead.",
                )
            }),
            None if self.require_confirmation == Some(true) => Err(Error::new(
                codes::CONFIRMATION_REQUIRED,
                "A person has to confirm this, and this client has no way to ask one. Nothing was changed.",
                "Have them do it on the web pages, in a terminal, or in an MCP client that supports elicitation.",
            )),
            None => Ok(ConfirmedVia::Caller),
        }
    }

    /// As [`confirm`](Self::confirm). If nobody can be asked, the error gives the very command or page to use instead.
    pub async fn confirm_or_direct(&self, question: &str, directions: Directions) -> Result<ConfirmedVia> {
        self.confirm(question).await.map_err(|refusal| match &self.entry_point {
            Some(entry_point) if refusal.is(codes::CONFIRMATION_REQUIRED) => directions.explain(&refusal, entry_point),
            _ => refusal,
        })
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, role, project, .. } = self;
        let mut fields = formatter.debug_struct("Caller");
        fields.field("name", name).field("role", role).field("project", project).finish_non_exhaustive()
    }
}
