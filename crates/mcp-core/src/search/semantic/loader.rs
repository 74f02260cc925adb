//! Gets hold of the model on first need, and after a failure waits a while before it tries again.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::{
    default_model::DEFAULT_MODEL,
    encoder::{Encoder, FILES},
};
use crate::{
    Error, Health, Result, codes,
    neural::{download, threads::Threads},
    system::settings,
};

const FIRST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(3_600);

pub(super) struct Loader {
    folder: PathBuf,
    is_given: bool,
    model: OnceLock<Arc<Encoder>>,
    /// When the last attempt failed, and how long to leave it. Held for the length of an attempt.
    failure: tokio::sync::Mutex<Option<(Instant, Duration)>>,
}

impl Loader {
    /// Gives none if there is no folder to fetch the default model into.
    pub(super) fn new(given: Option<&Path>) -> Result<Option<Self>> {
        if let Some(folder) = given
            && let Some(missing) = FILES.iter().find(|file| !folder.join(file).is_file())
        {
            let message = format!("The model folder {} has no {missing}.", folder.display());
            let recovery = format!("Set model_dir to a folder with a BERT sentence model: {}.", FILES.join(", "));
            return Err(Error::new(codes::INVALID_SETTINGS, message, recovery).with_field("model_dir"));
        }
        let default = || Some(settings::cache_folder().ok()?.join("models").join(DEFAULT_MODEL.name));
        let loader = |folder| Self { folder, is_given: given.is_some(), model: OnceLock::new(), failure: None.into() };
        Ok(given.map(Path::to_owned).or_else(default).map(loader))
    }

    pub(super) fn loaded(&self) -> Option<Arc<Encoder>> {
        self.model.get().cloned()
    }

    pub(super) fn is_on_disk(&self) -> bool {
        self.is_given || download::is_fetched(&DEFAULT_MODEL, &self.folder)
    }

    /// The model, fetched and loaded if need be. None if that fails, or failed a short while ago.
    pub(super) async fn obtain(&self) -> Option<Arc<Encoder>> {
        let mut failure = self.failure.lock().await;
        if self.model.get().is_some() || failure.is_some_and(|(when, pause)| when.elapsed() < pause) {
            return self.loaded();
        }
        match self.fetch_and_load().await {
            Ok(model) => Some(self.model.get_or_init(|| Arc::new(model)).clone()),
            Err(cause) => {
                let message = format!("Search is by keyword for now, since there is no embedding model: {cause}");
                match cause.kind() {
                    io::ErrorKind::Unsupported => tracing::info!("{message}"),
                    _ => tracing::warn!("{message}"),
                }
                let pause = failure.map_or(FIRST_PAUSE, |(_, pause)| LONGEST_PAUSE.min(2 * pause));
                *failure = Some((Instant::now(), pause));
                None
            }
        }
    }

    pub(super) async fn check(&self) -> (Health, String) {
        let folder = self.folder.display();
        if !self.is_on_disk() {
            let detail = format!(
                "The model {} is not in {folder} yet, so search is by keyword. A running server fetches it (91 MB) on \
                 first need, and so does a search with --embeddings on.",
                DEFAULT_MODEL.name
            );
            return (Health::Warning, detail);
        }
        let remedy = if self.is_given { "Set model_dir to a BERT sentence model." } else { "Delete the folder." };
        match self.load().await {
            Ok(model) => (Health::Ok, format!("Search is hybrid, with the model {} in {folder}.", model.name)),
            Err(cause) => (Health::Failed, format!("The model in {folder} cannot be loaded: {cause}. {remedy}")),
        }
    }

    async fn fetch_and_load(&self) -> io::Result<Encoder> {
        if !self.is_on_disk() {
            download::fetch(&DEFAULT_MODEL, &self.folder).await?;
        }
        self.load().await
    }

    async fn load(&self) -> io::Result<Encoder> {
        let folder = self.folder.clone();
        Threads::Query.run(move || Encoder::load(&folder)).await
    }
}
