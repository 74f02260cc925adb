//! Matches a question's words with what the store knows: the names of entities, and the labels of stored figures.

use std::collections::BTreeSet;

use mcp_core::Result;
use mcp_core::store::Connection;

use crate::domain::fact::Predicate;
use crate::domain::name::{VENTURE, name_key};
use crate::rules::answer::question::{Named, Question, WordRole, is_framing};
use crate::service::Brain;
use crate::store::entities::{self, AliasMatch};
use crate::store::labels::{self, predicate_words};
use crate::text::language::is_common_word;

const MAX_NAME_WORDS: usize = 8;
const MAX_LABELS: usize = 3;
const MAX_STEMS: usize = 60;

impl Brain {
    /// Finds the entities that the question names, the longest name first.
    pub(super) async fn match_names(&self, connection: &mut Connection, question: &mut Question) -> Result<()> {
        let mut phrases = question.phrases(MAX_NAME_WORDS);
        phrases.retain(|&(start, length)| {
            let tokens = &question.tokens[start..start + length];
            let has_clean_ends =
                [&tokens[0], &tokens[length - 1]].iter().all(|end| !end.stems.is_empty() || end.is_capitalised());
            has_clean_ends && tokens.iter().any(|token| token.role == WordRole::Open)
        });
        if phrases.is_empty() {
            return Ok(());
        }
        let keys: Vec<_> = phrases.iter().map(|phrase| name_key(&question.phrase(*phrase))).collect();
        let may_be_short_name = |&(start, length): &(usize, usize)| {
            let token = &question.tokens[start];
            length == 1 && (token.is_possessive || !is_common_word(&token.written.to_lowercase()))
        };
        let first_words: Vec<_> =
            phrases.iter().zip(&keys).filter(|(phrase, _)| may_be_short_name(phrase)).map(|(_, key)| *key).collect();
        let aliases = entities::aliases_matching(connection, &keys, &first_words).await?;
        let venture = self.settings.venture().map(name_key);
        for ((start, length), key) in phrases.into_iter().zip(keys) {
            if question.tokens[start..start + length]
                .iter()
                .any(|token| matches!(token.role, WordRole::Name | WordRole::Venture))
            {
                continue;
            }
            let named = if venture == Some(key) {
                vec![VENTURE]
            } else {
                entities_under(&aliases, key, first_words.contains(&key))
            };
            let role = match named[..] {
                [] => continue,
                [VENTURE, ..] => WordRole::Venture,
                _ => WordRole::Name,
            };
            question.tokens[start..start + length].iter_mut().for_each(|token| token.role = role);
            if role == WordRole::Name {
                let (written, is_owner) = (question.phrase((start, length)), question.owns_figure(start, length));
                question.names.extend(named.into_iter().map(|entity| Named {
                    entity,
                    written: written.clone(),
                    is_owner,
                }));
            }
        }
        Ok(())
    }

    /// The stored figures whose labels the question has, beyond what the vocabulary heard, the closest first.
    pub(super) async fn match_labels(
        &self,
        connection: &mut Connection,
        question: &Question,
    ) -> Result<Vec<Predicate>> {
        let mut keywords = question.stems_of(&[WordRole::Open, WordRole::Cue]);
        keywords.truncate(MAX_STEMS);
        if keywords.is_empty() {
            return Ok(Vec::new());
        }
        let (open, framing) =
            (question.stems_of(&[WordRole::Open]), question.stems_of(&[WordRole::Framing, WordRole::Time]));
        let mut scored = Vec::new();
        for predicate in labels::predicates_with(connection, &keywords).await? {
            let words = predicate_words(&predicate);
            let count = |stems: &[String]| words.iter().filter(|word| stems.contains(word)).count();
            let (heard, framed) = (count(&keywords), count(&framing));
            let unheard = words
                .iter()
                .filter(|word| !keywords.contains(word) && !framing.contains(word) && !is_framing(word))
                .count();
            let says_more = count(&open) > 0 || heard + framed > 1;
            // "Visitors" may stand for "unique visitors", if the question asks for nothing else.
            let fits = if unheard == 0 {
                says_more || question.targets.is_empty()
            } else {
                question.targets.is_empty() && heard == keywords.len()
            };
            // The vocabulary knows better when "customers" asks for their number.
            let is_ruled_out = words.len() == 1 && self.vocabulary.entry(&predicate).is_some();
            if fits && !is_ruled_out && self.definition(&predicate).value_type.is_quantity() {
                scored.push(((std::cmp::Reverse((unheard == 0, heard, framed)), words.len()), predicate));
            }
        }
        scored.sort();
        Ok(scored.into_iter().map(|(_, predicate)| predicate).take(MAX_LABELS).collect())
    }

    /// A predicate, or a family such as `objection:`, in words.
    pub(super) fn target_label(&self, target: &str) -> String {
        target
            .parse()
            .map_or_else(|_| target.trim_end_matches(':').replace('_', " "), |predicate| self.full_label(&predicate))
    }
}

/// The entities with this name or, failing that, the one whose name starts with this word.
fn entities_under(aliases: &[AliasMatch], key: i64, may_be_short: bool) -> Vec<i64> {
    let those = |keep: &dyn Fn(&AliasMatch) -> bool| {
        Vec::from_iter(aliases.iter().filter(|alias| keep(alias)).map(|alias| alias.entity).collect::<BTreeSet<_>>())
    };
    match (those(&|alias| alias.name_key == key), those(&|alias| may_be_short && alias.first_word_key == key)) {
        (exact, short) if exact.is_empty() && short.len() <= 3 => short,
        (exact, _) => exact,
    }
}
