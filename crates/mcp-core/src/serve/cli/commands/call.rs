//! `call`: one tool call from the command line.

use std::io::Read;

use clap::Args;
use serde_json::Value;

use crate::{
    Error, MAX_MESSAGE_BYTES, Registry, Result, codes,
    contract::message_limits,
    serve::{
        cli::{App, Context, output},
        mcp::incoming,
    },
};

#[derive(Args)]
pub(in crate::serve::cli) struct Call {
    /// The tool's name; `tools` lists them
    tool: String,
    /// Its arguments as a JSON object, or - to read them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
}

impl Call {
    pub(in crate::serve::cli) async fn run<A: App>(self, context: &Context<A>) -> Result<()> {
        let text = if self.arguments == "-" { read_input()? } else { self.arguments.into_bytes() };
        message_limits::check_size(&text)?;
        let arguments: Value = serde_json::from_slice(incoming::without_byte_order_mark(&text)).map_err(|fault| {
            let recovery = r#"Give one JSON object, such as '{"limit": 5}', or - to read it from standard input."#;
            Error::new(codes::INVALID_ARGUMENT, format!("The arguments are not valid JSON: {fault}."), recovery)
        })?;
        let (server, caller) = context.open().await?;
        output::json(&Registry::new(server).call(&caller, &self.tool, arguments).await?);
        Ok(())
    }
}

fn read_input() -> Result<Vec<u8>> {
    let mut text = Vec::new();
    std::io::stdin().take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut text).map_err(|cause| {
        Error::new(codes::INVALID_ARGUMENT, format!("Standard input cannot be read: {cause}."), "Pipe the JSON in.")
    })?;
    Ok(text)
}
