//! `token`: makes, lists and revokes bearer tokens.

use chrono::{DateTime, Utc};
use clap::Subcommand;
use serde_json::json;

use crate::{
    Access, Error, Result, Server,
    access::token,
    codes,
    serve::cli::{App, Context, output},
};

const MANAGE_TOKENS: Access = Access::new("manage tokens", &[]);

#[derive(Subcommand)]
pub(in crate::serve::cli) enum Command {
    /// Make a token with the role given by --role, and print it, this once
    Create {
        /// The name that its holder acts under
        #[arg(long = "name", value_name = "NAME")]
        holder: String,
    },
    /// List the tokens
    List,
    /// Revoke a token, at once and on every server of this store
    Revoke {
        /// Its id, or a name to revoke all of that name's
        #[arg(value_name = "ID|NAME", required_unless_present = "holder")]
        token: Option<String>,
        /// Revoke all of this name's
        #[arg(long = "name", value_name = "NAME", conflicts_with = "token")]
        holder: Option<String>,
    },
}

impl Command {
    pub(in crate::serve::cli) async fn run<A: App>(self, context: &Context<A>) -> Result<()> {
        let (server, caller) = context.open().await?;
        let tokens = match self {
            Self::Create { holder } => return create(&server, &holder, context).await,
            Self::List => {
                caller.require(MANAGE_TOKENS)?;
                token::list(server.store()).await?
            }
            Self::Revoke { token, holder } => {
                caller.require(MANAGE_TOKENS)?;
                token::revoke(server.store(), &token.or(holder).unwrap_or_default()).await?
            }
        };
        if context.json() {
            output::json(&json!({ "tokens": tokens }));
        } else if tokens.is_empty() {
            output::line("There are no tokens. `token create --name NAME --role ROLE` makes one.");
        } else {
            output::table(["id", "name", "role", "project", "created", "revoked"], tokens.into_iter().map(row));
        }
        Ok(())
    }
}

async fn create<A: App>(server: &A::Server, holder: &str, context: &Context<A>) -> Result<()> {
    // Here --role is the new token's role and not the caller's, so the caller's rights are checked by --as alone.
    if let Some(name) = &context.common.name {
        crate::Caller::named(name, server.role_for(name).unwrap_or(crate::OWNER)).require(MANAGE_TOKENS)?;
    }
    let role = context.given.role.as_deref().or_else(|| server.role_for(holder)).ok_or_else(|| {
        let roles: Vec<_> = A::Server::ABOUT.roles.iter().map(|role| role.name).collect();
        Error::invalid("role", "A token needs a role.", format!("Add --role with one of: {}.", roles.join(", ")))
    })?;
    let token = token::create(server, holder, role).await?;
    if context.json() {
        output::json(&json!({ "token": token, "name": holder, "role": role }));
    } else {
        output::line(&token);
    }
    if !output::is_open() {
        token::revoke(server.store(), &token::id_of(&token::hash(&token))).await?;
        let message = "The token could not be printed, so it has been revoked.";
        return Err(Error::new(codes::OUTPUT_FAILED, message, "Make another, and print it where it can be written."));
    }
    if !context.json() {
        output::note(format_args!("This token is for {holder}, as {role}. Keep it: it cannot be shown again."));
    }
    Ok(())
}

fn row(token: token::Token) -> [String; 6] {
    let minute = |time: DateTime<Utc>| time.format("%Y-%m-%d %H:%M").to_string();
    let revoked = token.revoked_at.map(minute).unwrap_or_default();
    [token.id, token.name, token.role, token.project.unwrap_or_default(), minute(token.created_at), revoked]
}
