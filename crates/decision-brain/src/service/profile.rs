//! The settings that change the reading: the stored ones, under those of this process's file and flags.

use std::sync::{Arc, PoisonError, RwLock};

use mcp_core::arguments::validated;
use mcp_core::store::{Connection, Transaction};
use mcp_core::{Caller, Error, IdempotencyKey, Once, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use super::{Brain, CONFIGURE, READ};
use crate::codes::SETTING_FIXED;
use crate::domain::name::MAX_NAME_CHARACTERS;
use crate::domain::time::DateOrder;
use crate::settings::Profile;
use crate::store::{settings, sources};

/// The settings to change. Those that are left out stay as they are.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct UpdateSettings {
    /// The company's name: whom "we" means.
    #[schemars(length(max = 200))]
    pub venture: Option<String>,
    /// All who speak for the company, by name or mail address. It replaces the list.
    #[schemars(length(max = 1000), inner(length(max = MAX_NAME_CHARACTERS)))]
    pub team: Option<Vec<String>>,
    /// The code, such as `USD`, of the currency of sums in a source that names none.
    #[schemars(length(max = 20))]
    pub currency: Option<String>,
    /// Which comes first in a date such as 03/04/2026.
    pub date_order: Option<DateOrder>,
    /// The month in which the fiscal year starts: 7 is July.
    #[schemars(range(min = 1, max = 12))]
    pub fiscal_year_start: Option<u32>,
    /// Settings to go without.
    #[serde(default)]
    #[schemars(length(max = 5))]
    pub unset: Vec<Setting>,
    /// Show the settings as they would be, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Makes a retry safe: the same key and arguments give the first result.
    pub idempotency_key: Option<IdempotencyKey>,
}

/// A setting that changes how sources are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Setting {
    /// The company's name.
    Venture,
    /// Its people.
    Team,
    /// Its currency.
    Currency,
    /// The order of day and month.
    DateOrder,
    /// The first month of its fiscal year.
    FiscalYearStart,
}

/// The settings with which sources are read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CompanySettings {
    /// The company's name.
    pub venture: Option<String>,
    /// Who speaks for it.
    pub team: Vec<String>,
    /// The currency of sums in a source that names none.
    pub currency: Option<String>,
    /// Which comes first in a date such as 03/04/2026.
    pub date_order: Option<DateOrder>,
    /// The month in which the fiscal year starts.
    pub fiscal_year_start: u32,
    /// Those that this server has from its settings file or flags, and that can be changed only there.
    pub fixed: Vec<Setting>,
    /// How many sources these settings have to be applied to. That starts at once.
    pub sources_to_reread: u64,
    /// Whether this was only a dry run.
    pub dry_run: bool,
    /// Whether this is the stored result of an earlier call with the same key.
    pub replayed: bool,
}

/// One process's view of the settings.
#[derive(Debug)]
pub(super) struct Profiles {
    /// From its file and flags.
    fixed: Profile,
    /// Those over the stored ones, as last read.
    latest: RwLock<Arc<Profile>>,
    /// A process stores its own settings only once, or two that differ would undo each other's reading without end.
    stored_own: OnceCell<()>,
}

impl Profiles {
    pub(super) fn new(fixed: Profile) -> Self {
        Self { latest: RwLock::new(Arc::new(fixed.clone())), fixed, stored_own: OnceCell::new() }
    }
}

impl Brain {
    /// Changes the settings by which sources are read, and starts to read the stored ones again.
    pub async fn update_settings(&self, caller: &Caller, request: UpdateSettings) -> Result<CompanySettings> {
        caller.require(CONFIGURE)?;
        let request = validated(request)?;
        request.check()?;
        let once = Once::new(caller, "update_settings", &request);
        let mut transaction = self.write().await?;
        if let Some(first) = once.replay(&mut transaction).await? {
            return Ok(first);
        }
        let stored = self.change_profile(&mut transaction, |profile| request.apply_to(profile)).await?;
        let profile = stored.clone().under(&self.profiles.fixed);
        if let Some(fixed) = differences(&stored, &profile).next() {
            let message = format!("`{fixed}` is set by this server's settings file or flags, which win.");
            let recovery = "Change it there, or remove it there and try again.";
            return Err(Error::new(SETTING_FIXED, message, recovery).with_field(fixed.to_string()));
        }
        let reply = CompanySettings { dry_run: request.dry_run, ..self.shown(&mut transaction, &profile).await? };
        if request.dry_run {
            return Ok(reply);
        }
        let reply = once.commit(transaction, reply).await?;
        self.read_again_briefly().await;
        Ok(reply)
    }

    /// The settings by which sources are read.
    pub async fn company_settings(&self, caller: &Caller) -> Result<CompanySettings> {
        caller.require(READ)?;
        let connection = &mut self.store.read().await?;
        let profile = self.fresh_profile(connection).await?;
        self.shown(connection, &profile).await
    }

    /// The settings as this process last saw them.
    pub(crate) fn profile(&self) -> Arc<Profile> {
        self.profiles.latest.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The settings, with any change that another process has made.
    pub(super) async fn fresh_profile(&self, connection: &mut Connection) -> Result<Arc<Profile>> {
        Ok(self.note_profile(settings::profile(connection).await?))
    }

    /// Takes the stored settings as the latest, and gives them as this process reads with them.
    pub(super) fn note_profile(&self, stored: Profile) -> Arc<Profile> {
        let profile = Arc::new(stored.under(&self.profiles.fixed));
        *self.profiles.latest.write().unwrap_or_else(PoisonError::into_inner) = profile.clone();
        profile
    }

    /// Stores this process's own settings with a change, and gives what is stored then.
    pub(super) async fn change_profile(
        &self,
        transaction: &mut Transaction,
        change: impl FnOnce(&mut Profile) + Send,
    ) -> Result<Profile> {
        let stored: Profile = settings::profile(transaction).await?;
        let mut changed = self.with_own_settings(&stored);
        change(&mut changed);
        if changed != stored {
            settings::keep_profile(transaction, &changed).await?;
        }
        Ok(changed)
    }

    /// Lets later processes go on with the settings of this one's file and flags.
    pub(super) async fn store_own_settings(&self) -> Result<()> {
        let store = async || {
            if !self.has_own_settings().await? {
                return Ok(());
            }
            let mut transaction = self.write().await?;
            self.change_profile(&mut transaction, |_| ()).await?;
            transaction.commit().await
        };
        self.profiles.stored_own.get_or_try_init(store).await.map(drop)
    }

    /// Whether this process's file and flags differ from the stored settings.
    pub(super) async fn has_own_settings(&self) -> Result<bool> {
        let stored: Profile = settings::profile(&mut self.store.read().await?).await?;
        Ok(self.with_own_settings(&stored) != stored)
    }

    /// A command that was started without the vocabulary does not mean to do away with it.
    fn with_own_settings(&self, stored: &Profile) -> Profile {
        let mut profile = stored.clone().under(&self.profiles.fixed);
        profile.vocabulary = profile.vocabulary.or_else(|| stored.vocabulary.clone());
        profile
    }

    async fn shown(&self, connection: &mut Connection, profile: &Profile) -> Result<CompanySettings> {
        Ok(CompanySettings {
            venture: profile.venture.clone(),
            team: profile.team.clone(),
            currency: profile.currency().map(str::to_owned),
            date_order: profile.date_order,
            fiscal_year_start: profile.fiscal_year_start(),
            fixed: differences(&self.profiles.fixed, &Profile::default()).collect(),
            sources_to_reread: sources::count_read_otherwise(connection, profile.reading()).await?,
            dry_run: false,
            replayed: false,
        })
    }
}

impl UpdateSettings {
    fn check(&self) -> Result<()> {
        let mut given = Profile::default();
        self.apply_to(&mut given);
        if let Some(unknown) = given.currency.as_ref().filter(|_| given.currency().is_none()) {
            let message = format!("The currency {unknown:?} is not one that the rules read.");
            return Err(Error::invalid("currency", message, "Give a code such as USD, EUR or GBP."));
        }
        Ok(())
    }

    fn apply_to(&self, profile: &mut Profile) {
        for setting in &self.unset {
            match setting {
                Setting::Venture => profile.venture = None,
                Setting::Team => profile.team.clear(),
                Setting::Currency => profile.currency = None,
                Setting::DateOrder => profile.date_order = None,
                Setting::FiscalYearStart => profile.fiscal_year_start = None,
            }
        }
        let Self { venture, team, currency, date_order, fiscal_year_start, .. } = self.clone();
        let team = team.inspect(|_| profile.team.clear()).unwrap_or_default();
        let vocabulary = profile.vocabulary.clone();
        let given = Profile { venture, team, currency, date_order, fiscal_year_start, ..Profile::default() };
        *profile = std::mem::take(profile).under(&Profile { vocabulary, ..given.tidied() });
    }
}

fn differences(one: &Profile, other: &Profile) -> impl Iterator<Item = Setting> + use<> {
    let settings = [
        (Setting::Venture, one.venture != other.venture),
        (Setting::Team, one.team != other.team),
        (Setting::Currency, one.currency != other.currency),
        (Setting::DateOrder, one.date_order != other.date_order),
        (Setting::FiscalYearStart, one.fiscal_year_start != other.fiscal_year_start),
    ];
    settings.into_iter().filter_map(|(setting, differs)| differs.then_some(setting))
}
