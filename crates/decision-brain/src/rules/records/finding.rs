//! The words by which a question finds the tables that may answer it.

use std::collections::BTreeSet;

use mcp_core::search::words;

use crate::domain::records::{ColumnKind, Records};
use crate::text::wording::short_name;
use crate::vocabulary::records::{Sense, WORDS, plain_words};

/// A column with more texts than this is searched only for words that nothing else explains.
pub(crate) const FEW_TEXTS: usize = 5000;
const MAX_WORDS_OF_TABLE: usize = 1000;
const MAX_WORDS_OF_QUESTION: usize = 200;
/// These stand for what a table has, whatever it calls it.
const HAS_MONEY: &str = "#money";
const HAS_ROWS: &str = "#rows";

/// The words of its names, and of its texts as far as there is room.
pub(crate) fn words_of_table(Records { shape, packed }: &Records, source_ref: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::from([HAS_ROWS.to_owned()]);
    found.extend(shape.columns.iter().any(|column| column.unit.is_some()).then(|| HAS_MONEY.to_owned()));
    let mut add = |text: &str| {
        let stems = words(&text.replace('_', " ")).into_iter().filter(|stem| !stem.contains(char::is_numeric));
        found.extend(stems.take(MAX_WORDS_OF_TABLE.saturating_sub(found.len())));
        found.len() < MAX_WORDS_OF_TABLE
    };
    let names = shape.columns.iter().map(|column| column.name.as_str());
    names.chain([&*shape.title, short_name(source_ref)]).for_each(|name| _ = add(name));
    let mut columns: Vec<_> = shape.columns.iter().zip(packed).collect();
    columns.retain(|(column, _)| column.kind == ColumnKind::Text && column.texts <= FEW_TEXTS);
    columns.sort_by_key(|(column, _)| column.texts);
    for chunk in columns.iter().flat_map(|(_, packed)| &packed.texts) {
        String::from_utf8_lossy(chunk).lines().all(&mut add);
    }
    found
}

/// Its own words, their synonyms, and what its verbs need a table to have.
pub(crate) fn words_of_question(question: &str) -> BTreeSet<String> {
    let plain = plain_words(question);
    let mut found: BTreeSet<_> = words(&question.replace('_', " ")).into_iter().take(MAX_WORDS_OF_QUESTION).collect();
    let groups = WORDS.synonyms.iter().filter(|group| group.is_in(&plain));
    let ratios = WORDS.ratios.iter().filter(|ratio| ratio.names.is_in(&plain)).map(|ratio| &ratio.above);
    found.extend(groups.chain(ratios).flat_map(|group| &group.0).flat_map(|phrase| words(&phrase.join(" "))));
    for (sense, _) in WORDS.senses.iter().filter(|(_, phrases)| phrases.is_in(&plain)) {
        match sense {
            _ if *sense <= Sense::OpeningBalance => found.insert(HAS_MONEY.to_owned()),
            _ if (Sense::Loss..=Sense::Seller).contains(sense) => found.insert(HAS_ROWS.to_owned()),
            _ => false,
        };
    }
    found
}
