//! `export` and `import`: a whole store to a file and back.

use std::path::{Path, PathBuf};

use clap::Args;
use futures_util::future::LocalBoxFuture;

use crate::{
    Access, Error, Result, Server,
    serve::cli::{App, Context, output},
    store::{Store, Transferred},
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
        export(server.store(), self.file, context.json()).await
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
        import(server.store(), input, A::Server::SELF_FILLED_TABLES, context.json()).await
    }
}

/// This and [`import`] are boxed, so that the store's part is compiled here and not in each server.
fn export(store: &Store, file: Option<PathBuf>, as_json: bool) -> LocalBoxFuture<'_, Result<()>> {
    Box::pin(async move {
        let Some(path) = file.filter(|path| path != "-") else {
            return store.export(tokio::io::stdout()).await.map(drop);
        };
        let unwritable = |cause| unusable(&path, "written", &cause, "Name a new file in a folder that exists.");
        let mut file = tokio::fs::File::from_std(platform::create_private_file(&path).map_err(unwritable)?);
        let written = async {
            let exported = store.export(&mut file).await?;
            file.sync_all().await.map_err(unwritable).map(|()| exported)
        };
        let exported = written.await.inspect_err(|_| _ = std::fs::remove_file(&path))?;
        report(&exported, &format!("Exported {} rows to {}.", exported.rows, path.display()), as_json);
        Ok(())
    })
}

fn import<'a>(
    store: &'a Store,
    input: Box<dyn tokio::io::AsyncRead + Unpin>,
    replaceable: &'a [&'a str],
    as_json: bool,
) -> LocalBoxFuture<'a, Result<()>> {
    Box::pin(async move {
        let imported = store.import(input, replaceable).await?;
        report(&imported, &format!("Imported {} rows into {}.", imported.rows, store.location()), as_json);
        Ok(())
    })
}

fn report(transferred: &Transferred, sentence: &str, as_json: bool) {
    if as_json { output::json(transferred) } else { output::line(sentence) }
}

fn unusable(path: &Path, verb: &str, cause: &std::io::Error, recovery: &str) -> Error {
    Error::invalid("file", format!("{} cannot be {verb}: {cause}.", path.display()), recovery)
}
