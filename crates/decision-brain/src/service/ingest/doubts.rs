//! Settles what one source alone leaves open: the order of day and month, which other sources may show, and the remarks
//! that only the sentence model can tell. Either may become known later, and the source is then read again, so the order
//! of ingestion plays no part.

use std::sync::Arc;

use mcp_core::store::Transaction;
use mcp_core::{Caller, Result};

use super::incoming::{IncomingItem, PreparedItem};
use crate::domain::source::SourceType;
use crate::domain::time::DateOrder;
use crate::service::Brain;
use crate::settings::Profile;
use crate::store::sources::doubts;
use crate::text::dates::order_in;

/// The settings with the order of day and month that some of these items show, if none is known yet. It saves reading
/// the others twice, and the store has the last word.
pub(super) fn with_order_shown_by(items: &mut [IncomingItem], profile: &Arc<Profile>) -> Arc<Profile> {
    if profile.order().is_some() || items.len() < 2 {
        return profile.clone();
    }
    let own = items.iter().filter(|item| matches!(item.sent.source_type, SourceType::Note | SourceType::Doc));
    let Some(shown) = DateOrder::agreed(own.filter_map(|item| order_in(&item.body))) else { return profile.clone() };
    let profile = Profile { shown_date_order: Some(shown), ..Profile::clone(profile) };
    for item in items.iter_mut().filter(|item| !item.sent.is_dated()) {
        item.sent = item.sent.clone().dated_by_text(&item.body, &profile);
        item.about = item.sent.clone();
    }
    Arc::new(profile)
}

impl Brain {
    /// Notes the order that the stored sources now show. Gives whether some have to be read again for that.
    pub(in crate::service) async fn settle_date_order(&self, transaction: &mut Transaction) -> Result<bool> {
        let shown = doubts::proven_order(transaction).await?;
        let mut profile = self.fresh_profile(transaction).await?;
        if profile.shown_date_order != shown {
            profile = self.note_profile(self.change_profile(transaction, |it| it.shown_date_order = shown).await?);
        }
        doubts::read_dates_in(transaction, profile.order()).await
    }

    /// Adds the remarks that the sentence model finds. Without the model, the items keep their note that it is due.
    pub(super) async fn hear(&self, caller: &Caller, items: &mut [PreparedItem], profile: &Profile) -> Result<()> {
        let examples = || Vec::from_iter(self.vocabulary.examples().map(|(_, text)| text.clone()));
        let unheard = items.iter().flat_map(|prepared| &prepared.item.unheard);
        let sentences = Vec::from_iter(unheard.map(|sentence| sentence.text.clone()));
        let mut likeness = Vec::new();
        // Each call's answer has a number for every example, and can be given up on between calls.
        for some in sentences.chunks(256) {
            match caller.unless_cancelled(self.index.likeness(some, &examples())).await?? {
                Some(rows) => likeness.extend(rows),
                None => return Ok(()),
            }
        }
        let mut likeness = likeness.into_iter();
        for prepared in items.iter_mut().filter(|prepared| !prepared.item.unheard.is_empty()) {
            let unheard = std::mem::take(&mut prepared.item.unheard).into_iter().zip(&mut likeness);
            let remarks = unheard.filter_map(|(sentence, likeness)| sentence.judged(&likeness, &self.vocabulary));
            prepared.add_remarks(remarks.collect(), profile);
        }
        Ok(())
    }

    /// Has the sources read again that were read before the sentence model was there, once it is.
    pub(super) async fn note_arrival_of_model(&self) -> Result<()> {
        if doubts::has_unheard(&mut self.store.read().await?).await? && self.index.likeness(&[], &[]).await?.is_some() {
            let mut transaction = self.write().await?;
            doubts::mark_unheard_unread(&mut transaction).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}
