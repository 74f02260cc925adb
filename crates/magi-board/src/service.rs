//! The board as a library: every tool, command and page goes through [`Board`], which checks permissions itself.

#[cfg(feature = "web")]
mod activity;
mod authors;
mod cancel;
mod decisions;
mod loading;
mod outbox;
mod post;
mod read;
#[cfg(feature = "relay")]
mod relay;
mod search;
mod seats;
mod start;
mod verify;
mod vote;
mod wait;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use mcp_core::Result;
use mcp_core::search::{self as index, Embeddings, Index};
use mcp_core::settings::SettingsFile;
use mcp_core::store::{Location, Store};

use crate::settings::Settings;
use crate::settings::live::LiveSettings;
use crate::store::SCHEMA;

pub use self::cancel::{CancelDecision, Cancelled};
pub use self::decisions::{Count, DecisionSummary, Decisions, GetDecision, ListDecisions};
pub use self::post::{PostMessage, Posted};
pub use self::read::{GetMessage, ListThreads, MessageRange, ReadThread, ThreadPage, Threads};
#[cfg(feature = "relay")]
pub use self::relay::RelayScope;
pub use self::search::{Found, Hit, SearchMessages};
pub use self::seats::{Council, SeatInfo};
pub use self::start::{StartDecision, Started};
pub use self::verify::{Audit, Fault, ThreadHead, Unvouched};
pub use self::vote::{Cast, CastPosition};
pub use self::wait::{WaitMessages, Waited};

// What the front ends need beyond the public API. They import nothing from further down.
#[cfg(feature = "cli")]
pub use crate::heads::inspectors::Lens;
#[cfg(feature = "web")]
pub(crate) use {
    self::activity::{Activity, AttemptState, SeatActivity},
    self::authors::chooses_name,
    crate::rules::decision::journal::{VoteText, read_vote},
    crate::rules::excerpt::QueryWords,
    crate::rules::thread_name,
};
#[cfg(feature = "cli")]
pub(crate) use {
    self::seats::Prospects,
    self::start::MAX_CONTEXT_BYTES,
    crate::heads::inspectors::inspect,
    crate::rules::answer::MAX_BODY_BYTES,
    crate::rules::decision::journal::{RULING, what_was_said},
};

const MAX_ARTIFACT_CHARS: usize = 1000;

/// A journal, and the decisions that are taken in it. A clone is another handle to the same board.
#[derive(Clone)]
pub struct Board {
    store: Store,
    index: Index,
    settings: Arc<LiveSettings>,
    outbox: Arc<outbox::Outbox>,
    folder: Option<Arc<str>>,
    /// In a process that a head started, the decision and round of that head's turn.
    head_turn: Option<(i64, u32)>,
}

/// How to open a [`Board`].
#[derive(Debug, Clone)]
#[must_use]
pub struct Config {
    location: Location,
    settings: Source,
    folder: PathBuf,
    embeddings: Option<Embeddings>,
    model_dir: Option<PathBuf>,
}

#[derive(Debug, Clone)]
enum Source {
    Fixed(Settings),
    File(SettingsFile),
}

impl Config {
    /// A board at `location`, with the default [`Settings`].
    pub fn new(location: impl Into<Location>) -> Self {
        let settings = Source::Fixed(Settings::default());
        Self { location: location.into(), settings, folder: ".".into(), embeddings: None, model_dir: None }
    }

    /// Uses these settings for as long as the board is open.
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings: Source::Fixed(settings), ..self }
    }

    /// Takes the settings from a file, and follows its changes.
    pub fn with_settings_file(self, file: SettingsFile) -> Self {
        Self { settings: Source::File(file), ..self }
    }

    /// Where the programs of the decisions that this board opens will run. The default is the current folder.
    pub fn with_working_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// Says whether search also goes by meaning, whatever the settings say.
    pub fn with_embeddings(self, embeddings: impl Into<Option<Embeddings>>) -> Self {
        Self { embeddings: embeddings.into(), ..self }
    }

    /// Searches with the sentence model in this folder, whatever the settings say.
    pub fn with_model_dir(self, folder: impl Into<Option<PathBuf>>) -> Self {
        Self { model_dir: folder.into(), ..self }
    }
}

impl Board {
    /// Opens the store, creating it if need be. No head runs until `relay` is called.
    pub async fn open(config: Config) -> Result<Self> {
        let settings = match config.settings {
            Source::Fixed(settings) => LiveSettings::fixed(settings.checked(None)?),
            Source::File(file) => LiveSettings::following(file)?,
        };
        let folder = std::path::absolute(config.folder).ok().and_then(|folder| folder.to_str().map(Arc::from));
        let search = index::Settings::new(config.embeddings.unwrap_or(settings.last_valid().embeddings))
            .with_model_dir(config.model_dir.or_else(|| settings.model_dir()));
        let store = Store::open(&config.location, SCHEMA).await?;
        Ok(Self {
            index: Index::open(&store, &search).await?,
            store,
            settings: Arc::new(settings),
            outbox: Arc::default(),
            folder,
            head_turn: None,
        })
    }

    /// Closes the store's connections, which leaves a SQLite store as one file. Cancel the callers that are waiting
    /// first, or they wait out their time.
    pub async fn close(&self) {
        self.store.close().await;
    }

    /// For what all servers share: tokens, sessions, export and import.
    pub(crate) fn shared_store(&self) -> &Store {
        &self.store
    }

    /// Counts this process's votes on that decision in that round alone.
    #[cfg(feature = "cli")]
    pub(crate) fn confined_to(self, head_turn: Option<(i64, u32)>) -> Self {
        Self { head_turn, ..self }
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Board").field("store", &self.store).finish_non_exhaustive()
    }
}
