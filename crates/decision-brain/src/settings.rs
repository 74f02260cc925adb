//! What a brain is opened with.

mod profile;

use std::path::PathBuf;

use mcp_core::search::Embeddings;
use mcp_core::settings::SettingsFile;
use mcp_core::store::Location;
use mcp_core::{Error, Result, codes, digest};
use serde::Deserialize;

pub(crate) use self::profile::Profile;
use crate::domain::ladder::Ladder;
use crate::domain::time::DateOrder;
use crate::vocabulary::Vocabulary;

/// Where the store is, and the settings.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    /// The store.
    pub db: Location,
    /// The settings.
    pub settings: Settings,
}

/// The brain's own keys in the settings file.
///
/// Those from `venture` to `fiscal_year_start` are also stored, and one that is left out has its stored value.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The company's name: whom "we" means.
    pub venture: Option<String>,
    /// The company's people, by name or mail address.
    pub team: Vec<String>,
    /// The code, such as `USD`, of the currency of sums in a source that names none, as a bare spreadsheet does.
    pub currency: Option<String>,
    /// Which comes first in a date such as 03/04/2026, where nothing else settles it.
    pub date_order: Option<DateOrder>,
    /// The month, from 1 to 12, in which the fiscal year starts. Defaults to January.
    pub fiscal_year_start: Option<u32>,
    /// A TOML file of further predicates and cue words.
    pub vocabulary: Option<PathBuf>,
    /// What each rung of the signal ladder takes.
    pub ladder: Ladder,
    /// Whether search also goes by meaning.
    pub embeddings: Embeddings,
    /// A folder that holds the embedding model, in place of the download.
    pub model_dir: Option<PathBuf>,
    /// A folder that holds the cross-encoder that reads passages, in place of the download.
    pub reranker_dir: Option<PathBuf>,
    /// A folder that a running server keeps ingested.
    #[cfg(feature = "files")]
    pub watch: Option<PathBuf>,
    /// A model that proposes further facts and words the briefs.
    #[cfg(feature = "model")]
    pub model: Option<mcp_core::model::ModelSettings>,
}

impl Config {
    /// The store at `db`, with the default settings.
    pub fn new(db: impl Into<Location>) -> Self {
        Self { db: db.into(), settings: Settings::default() }
    }

    /// The same store, with these settings.
    #[must_use]
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }
}

impl Settings {
    /// Reads a settings file. Its paths start at the file's own folder.
    pub fn read(file: &SettingsFile) -> Result<Self> {
        let mut settings: Self = file.read()?;
        for path in
            [&mut settings.vocabulary, &mut settings.model_dir, &mut settings.reranker_dir].into_iter().flatten()
        {
            *path = file.resolve(path);
        }
        #[cfg(feature = "files")]
        if let Some(folder) = &mut settings.watch {
            *folder = file.resolve(folder);
        }
        Ok(settings)
    }

    /// The settings that change the reading, checked, and the vocabulary.
    pub(crate) fn for_reading(&self) -> Result<(Profile, Vocabulary)> {
        let (vocabulary, digest) = self.load_vocabulary()?;
        let Self { venture, team, currency, date_order, fiscal_year_start, .. } = self.clone();
        let profile = Profile {
            venture,
            team,
            currency,
            date_order,
            fiscal_year_start,
            vocabulary: digest,
            ..Profile::default()
        }
        .tidied();
        if !(1..=12).contains(&profile.fiscal_year_start()) {
            let message = format!("The `fiscal_year_start` {} is no month.", profile.fiscal_year_start());
            return Err(Error::new(codes::INVALID_SETTINGS, message, "Give a number from 1 to 12: 7 is July."));
        }
        if let Some(unknown) = self.currency.as_ref().filter(|_| profile.currency().is_none()) {
            let message = format!("The `currency` {unknown:?} is not one that the rules read.");
            let recovery = "Give a code such as USD, EUR or GBP, or remove the setting.";
            return Err(Error::new(codes::INVALID_SETTINGS, message, recovery));
        }
        Ok((profile, vocabulary))
    }

    /// The vocabulary, and the digest of its file.
    fn load_vocabulary(&self) -> Result<(Vocabulary, Option<String>)> {
        let Some(path) = &self.vocabulary else { return Ok((Vocabulary::built_in(), None)) };
        let refusal = |cause: &dyn std::fmt::Display| {
            let recovery = "Correct the file, or remove the `vocabulary` setting.";
            Error::new(codes::INVALID_SETTINGS, format!("{} cannot be used: {cause}.", path.display()), recovery)
        };
        let toml = mcp_core::settings::read_text(path).map_err(|cause| refusal(&cause))?;
        Ok((Vocabulary::built_in().extended(&toml).map_err(|cause| refusal(&cause))?, Some(digest::sha256_hex(toml))))
    }

    pub(crate) fn search(&self) -> mcp_core::search::Settings {
        mcp_core::search::Settings::new(self.embeddings)
            .with_model_dir(self.model_dir.clone())
            .with_reranker_dir(self.reranker_dir.clone())
    }
}
