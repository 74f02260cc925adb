//! Where a `demo` command keeps its data.

use tempfile::TempDir;

use crate::{
    Error, Result, codes,
    serve::cli::{App, Context},
    store::Location,
};

/// The store that `--db` names, or else one that is deleted when this is dropped. The user's own is never touched.
#[derive(Debug)]
pub struct DemoStore {
    location: Location,
    throw_away: Option<TempDir>,
}

impl DemoStore {
    /// The store for this invocation.
    pub fn new<A: App>(context: &Context<A>) -> Result<Self> {
        if let Some(named) = context.db_flag() {
            return Ok(Self { location: named.clone(), throw_away: None });
        }
        let folder = tempfile::tempdir().map_err(|cause| {
            let message = format!("No temporary folder can be made: {cause}.");
            Error::new(codes::STORE_DENIED, message, "Set TMPDIR to a writable folder.")
        })?;
        Ok(Self { location: folder.path().join("demo.db").into(), throw_away: Some(folder) })
    }

    /// Where it is.
    pub fn location(&self) -> Location {
        self.location.clone()
    }

    /// Whether it outlasts the demonstration.
    pub fn is_kept(&self) -> bool {
        self.throw_away.is_none()
    }
}
