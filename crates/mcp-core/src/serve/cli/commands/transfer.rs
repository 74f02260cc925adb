//! `export` and `import`: a whole store to a file and back.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::{
    Access, Error, Result, Server,
    serve::cli::{App, Context, output},
    store::Transferred,
    system::platform,
};

/// An export holds what no other role may see: every project, sealed votes and the tokens' hashes.
const TRANSFER: Access = Access::new("export or import the store", &[]);

#[derive(Args)]
pub(in crate::serve::cli) struct Export {
    /// A new file to write, which only you can read [default: standard output]
    file: Option<PathBuf>,
}

#[derive(Args)]
pub(in crate::serve::cli) struct Import {
    /// What `export` wrote, or - for standard input
    file: PathBuf,
}

impl Export {
    pub(in crate::serve::cli) async fn run<A: App>(self, context: &Context<A>) -> Result<()> {
        let (server, caller) = context.open().await?;
        caller.require(TRANSFER)?;
        let Some(path) = self.file.filter(|path| path != "-") else {
            return server.store().export(tokio::io::stdout()).await.map(drop);
        };
        let unwritable = |cause| unusable(&path, "written", &cause, "Name a new file in a folder that exists.");
        let mut file = tokio::fs::File::from_std(platform::create_private_file(&path).map_err(unwritable)?);
        let written = async {
            let exported = server.store().export(&mut file).await?;
            file.sync_all().await.map_err(unwritable).map(|()| exported)
        };
        let exported = written.await.inspect_err(|_| _ = std::fs::remove_file(&path))?;
        report(&exported, &format!("Exported {} rows to {}.", exported.rows, path.display()), context);
        Ok(())
    }
}

impl Import {
    pub(in crate::serve::cli) async fn run<A: App>(self, context: &Context<A>) -> Result<()> {
        let input: Box<dyn tokio::io::AsyncRead + Unpin> = if self.file == Path::new("-") {
            Box::new(tokio::io::stdin())
        } else {
            let file = tokio::fs::File::open(&self.file).await;
            Box::new(file.map_err(|cause| unusable(&self.file, "read", &cause, "Name a file that `export` wrote."))?)
        };
        let (server, caller) = context.open().await?;
        caller.require(TRANSFER)?;
        let imported = server.store().import(input, A::Server::SELF_FILLED_TABLES).await?;
        report(&imported, &format!("Imported {} rows into {}.", imported.rows, server.store().location()), context);
        Ok(())
    }
}

fn report<A: App>(transferred: &Transferred, sentence: &str, context: &Context<A>) {
    if context.json() { output::json(transferred) } else { output::line(sentence) }
}

fn unusable(path: &Path, verb: &str, cause: &std::io::Error, recovery: &str) -> Error {
    Error::invalid("file", format!("{} cannot be {verb}: {cause}.", path.display()), recovery)
}
