//! The program or API behind a seat.

#[cfg(feature = "cli")]
pub(crate) mod inspectors;

use mcp_core::digest::fingerprint;
#[cfg(feature = "relay")]
use mcp_core::model::Model;

use crate::rules::decision::SeatType;

#[derive(Debug, Clone)]
pub(crate) struct Head {
    /// The same for the same settings, in any process and any version.
    pub(crate) fingerprint: String,
    #[cfg(feature = "relay")]
    pub(crate) seat_type: SeatType,
    #[cfg(feature = "relay")]
    pub(crate) model: Model,
}

impl Head {
    /// `keys` are those of the seat's table that describe its head.
    pub(crate) fn new(seat_type: SeatType, mut keys: toml::Table) -> Result<Self, String> {
        keys.insert("type".to_owned(), seat_type.as_str().into());
        // The fingerprint is stored, and `env` may hold secrets, so that is left out.
        let mut public = keys.clone();
        public.remove("env");
        Ok(Self {
            fingerprint: fingerprint(&public),
            #[cfg(feature = "relay")]
            seat_type,
            #[cfg(feature = "relay")]
            model: Model::new(keys.try_into().map_err(|fault| fault.message().to_owned())?),
        })
    }

    /// Why this process cannot run it: its program is missing, or its key is not set.
    #[cfg(feature = "relay")]
    pub(crate) fn obstacle(&self) -> Option<String> {
        self.model.check().err().map(|error| error.to_string())
    }

    /// This build runs no heads, so it cannot tell what another process will find.
    #[cfg(not(feature = "relay"))]
    pub(crate) fn obstacle(&self) -> Option<String> {
        None
    }
}
