//! Gets hold of a model on first need, and after a failure waits a while before it tries again.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use cabinet_bert::FILES;

use crate::{
    Error, Health, Result, codes,
    neural::{
        download::{self, Published},
        threads::Threads,
    },
    system::settings,
};

const FIRST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(3_600);

/// A kind of model, and the words in which a user hears of it.
pub(super) trait Model: Sized + Send + Sync + 'static {
    /// The one that is fetched unless the settings name a folder.
    const DEFAULT: Published;
    /// The setting that names a folder.
    const SETTING: &str;
    const KIND: &str;
    /// How things are with the model, and without it.
    const WITH: &str;
    const WITHOUT: &str;

    fn read(folder: &Path) -> io::Result<Self>;
}

pub(super) struct Loader<M> {
    folder: PathBuf,
    is_given: bool,
    model: OnceLock<Arc<M>>,
    /// When the last attempt failed, and how long to leave it. Held for the length of an attempt.
    failure: tokio::sync::Mutex<Option<(Instant, Duration)>>,
}

impl<M: Model> Loader<M> {
    /// Gives none if there is no folder to fetch the default model into.
    pub(super) fn new(given: Option<&Path>) -> Result<Option<Self>> {
        if let Some(folder) = given
            && let Some(missing) = FILES.iter().find(|file| !folder.join(file).is_file())
        {
            let message = format!("The model folder {} has no {missing}.", folder.display());
            let recovery = format!("Set {} to a folder with a BERT {}: {}.", M::SETTING, M::KIND, FILES.join(", "));
            return Err(Error::new(codes::INVALID_SETTINGS, message, recovery).with_field(M::SETTING));
        }
        let default = || Some(settings::cache_folder().ok()?.join("models").join(M::DEFAULT.name));
        let loader = |folder| Self { folder, is_given: given.is_some(), model: OnceLock::new(), failure: None.into() };
        Ok(given.map(Path::to_owned).or_else(default).map(loader))
    }

    pub(super) fn loaded(&self) -> Option<Arc<M>> {
        self.model.get().cloned()
    }

    pub(super) fn is_on_disk(&self) -> bool {
        self.is_given || download::is_fetched(&M::DEFAULT, &self.folder)
    }

    /// It grows while any process fetches the model.
    pub(super) fn bytes_on_disk(&self) -> u64 {
        let files = self.folder.read_dir().into_iter().flatten().flatten();
        files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Fetches the model, if need be, and does not load it.
    pub(super) async fn fetch(&self) {
        self.attempt(self.download()).await;
    }

    /// The model, fetched and loaded if need be. None if that fails, or failed a short while ago.
    pub(super) async fn obtain(&self) -> Option<Arc<M>> {
        self.attempt(async {
            self.download().await?;
            let model = self.load().await?;
            self.model.get_or_init(|| Arc::new(model));
            Ok(())
        })
        .await;
        self.loaded()
    }

    pub(super) async fn check(&self) -> (Health, String) {
        let folder = self.folder.display();
        if !self.is_on_disk() {
            let Published { name, files, .. } = M::DEFAULT;
            let megabytes = files.iter().map(|file| file.size).sum::<u64>() / 1_000_000;
            let detail = format!(
                "{}, since the model {name} is not in {folder} yet. A running server fetches it ({megabytes} MB) on \
                 first need, and so does a search with --embeddings on.",
                M::WITHOUT
            );
            return (Health::Warning, detail);
        }
        let remedy = if self.is_given {
            format!("Set {} to a BERT {}", M::SETTING, M::KIND)
        } else {
            "Delete the folder".into()
        };
        match self.load().await {
            Ok(_) => (Health::Ok, format!("{}, with the model in {folder}.", M::WITH)),
            Err(cause) => (Health::Failed, format!("The model in {folder} cannot be loaded: {cause}. {remedy}.")),
        }
    }

    async fn attempt(&self, work: impl Future<Output = io::Result<()>>) {
        let mut failure = self.failure.lock().await;
        if self.model.get().is_some() || failure.is_some_and(|(when, pause)| when.elapsed() < pause) {
            return;
        }
        let Err(cause) = work.await else { return };
        let message = format!("{} for now, since there is no {}: {cause}", M::WITHOUT, M::KIND);
        match cause.kind() {
            io::ErrorKind::Unsupported => tracing::info!("{message}"),
            _ => tracing::warn!("{message}"),
        }
        let pause = failure.map_or(FIRST_PAUSE, |(_, pause)| LONGEST_PAUSE.min(2 * pause));
        *failure = Some((Instant::now(), pause));
    }

    async fn download(&self) -> io::Result<()> {
        if self.is_on_disk() { Ok(()) } else { download::fetch(&M::DEFAULT, &self.folder).await }
    }

    async fn load(&self) -> io::Result<M> {
        let folder = self.folder.clone();
        Threads::Query.run(move || M::read(&folder)).await
    }
}
