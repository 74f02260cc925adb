//! Tells where in its file a citation stands.

use mcp_core::Result;

use crate::domain::brief::Citation;
use crate::domain::passage::place;
use crate::domain::source::DatedBy;
use crate::service::Brain;
use crate::store::{places, sources};

impl Brain {
    /// Fills in each citation's `page` and `location`.
    pub(in crate::service) async fn locate(&self, citations: &mut [Citation]) -> Result<()> {
        let connection = &mut self.store.read().await?;
        for citation in citations.iter_mut().filter(|citation| citation.location.is_none()) {
            let places = places::around(connection, citation.source_id, citation.span).await?;
            (citation.page, citation.location) = place::locate(&places, citation.span);
        }
        Ok(())
    }

    /// The same for citations that are in no brief, which are also told whether their source has a date.
    pub(in crate::service) async fn locate_and_date(&self, citations: &mut [Citation]) -> Result<()> {
        self.locate(citations).await?;
        let connection = &mut self.store.read().await?;
        for citation in citations {
            let source = sources::by_id(connection, citation.source_id).await?;
            citation.undated = source.is_some_and(|source| source.dated_by == Some(DatedBy::Nothing));
        }
        Ok(())
    }
}
