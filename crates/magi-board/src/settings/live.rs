//! The settings in force, which follow their file without a restart.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use mcp_core::Result;
use mcp_core::settings::SettingsFile;

use crate::settings::Settings;

/// A file system may give two writes this close together the same time.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

pub(crate) struct LiveSettings {
    file: Option<SettingsFile>,
    state: Mutex<State>,
}

struct State {
    /// The file as it was at the last reading, if a later change is sure to show in it.
    read_at: Option<Stamp>,
    latest: Result<Arc<Settings>>,
    last_valid: Arc<Settings>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stamp {
    Missing,
    Written(SystemTime, u64),
}

impl LiveSettings {
    pub(crate) fn fixed(settings: Settings) -> Self {
        let settings = Arc::new(settings);
        Self {
            file: None,
            state: Mutex::new(State { read_at: None, latest: Ok(settings.clone()), last_valid: settings }),
        }
    }

    pub(crate) fn following(file: SettingsFile) -> Result<Self> {
        Ok(Self { file: Some(file.clone()), ..Self::fixed(read(&file)?) })
    }

    #[cfg(feature = "relay")]
    pub(crate) fn file(&self) -> Option<&SettingsFile> {
        self.file.as_ref()
    }

    /// The folder of the sentence model, if the settings name one.
    pub(crate) fn model_dir(&self) -> Option<PathBuf> {
        let folder = self.last_valid().model_dir.clone()?;
        Some(self.file.as_ref().map(|file| file.resolve(&folder)).unwrap_or(folder))
    }

    /// The settings as they are now, or what is wrong with them.
    pub(crate) fn latest(&self) -> Result<Arc<Settings>> {
        self.refreshed(|state| state.latest.clone())
    }

    /// The last settings that were valid, so that a slip in the file does not stop work that is under way.
    pub(crate) fn last_valid(&self) -> Arc<Settings> {
        self.refreshed(|state| state.last_valid.clone())
    }

    fn refreshed<T>(&self, pick: impl FnOnce(&State) -> T) -> T {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = &self.file {
            let stamp = Stamp::settled(file);
            if stamp.is_none() || stamp != state.read_at {
                state.read_at = stamp;
                state.latest = read(file).map(Arc::new);
                state.last_valid = state.latest.clone().unwrap_or_else(|_| state.last_valid.clone());
            }
        }
        pick(&state)
    }
}

impl Stamp {
    fn settled(file: &SettingsFile) -> Option<Self> {
        let Ok(metadata) = file.path().metadata() else { return Some(Self::Missing) };
        let modified = metadata.modified().ok()?;
        (modified.elapsed().ok()? > CLOCK_GRAIN).then_some(Self::Written(modified, metadata.len()))
    }
}

fn read(file: &SettingsFile) -> Result<Settings> {
    file.read::<Settings>()?.checked(Some(file.path()))
}
