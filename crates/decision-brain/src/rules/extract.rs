//! The rules extractor: reads facts from a source with no model, and puts each to the gate.
//!
//! It walks the source once. The [`Scene`] knows who speaks, under which heading and of which time; each reader looks
//! at one sentence, line or table in that scene. Where the words leave a doubt, a reader finds nothing, since the
//! passage can still be cited.

mod apposition;
#[cfg(test)]
mod cases;
mod mood;
mod readers;
mod reading;
mod scene;
mod totals;

use std::ops::Range;

pub(crate) use scene::dateline::stated_date;

use self::readers::{figure, label, relation, remark, table};
use self::reading::Reading;
use self::scene::{Scene, outline};
use super::gate::{Gate, one_per_identity};
use crate::domain::fact::Claim;
use crate::domain::source::Document;
use crate::domain::table::Table;
use crate::text::language::{Sentence, sentences};
use crate::text::layout::{Block, BlockKind, LEAD_IN_LEVEL, Prose};
use crate::vocabulary::{Mention, Vocabulary};

/// The facts that the rules find in a source, each passed by the gate, and each stated once; and its tables.
pub(crate) fn extract(document: &Document, vocabulary: &Vocabulary) -> (Vec<Claim>, Vec<Table>) {
    let gate = Gate::new(document, vocabulary);
    let layout = gate.layout();
    let mut scene = Scene::new(document, vocabulary, layout, gate.tables());
    let mut subjects = Vec::new();
    let mut found = Vec::new();
    let is_item = |block: &Block| matches!(&block.kind, BlockKind::Prose(prose) if prose.is_item);
    let mut is_in_list_of_aims = false;
    for (index, block) in layout.blocks.iter().enumerate() {
        let range = block.range.clone();
        scene.end_aside();
        if !is_item(block) && std::mem::take(&mut is_in_list_of_aims) {
            scene.close_section();
        }
        let leads_list = !is_item(block) && layout.blocks.get(index + 1).is_some_and(is_item);
        match &block.kind {
            BlockKind::Prose(_)
                if leads_list && outline::announces_aims(&Sentence::within(&layout.plain, range.clone())) =>
            {
                scene.open_section(LEAD_IN_LEVEL, range);
                is_in_list_of_aims = true;
            }
            BlockKind::Field { name } => scene.participants.note_field(name, &layout.plain[range], &mut scene.voice),
            BlockKind::Heading { level } => {
                let speaker = layout.plain[range.clone()].strip_suffix(':').filter(|_| *level == LEAD_IN_LEVEL);
                if !speaker.is_some_and(|name| scene.open_turn(range.start..range.start + name.len(), false)) {
                    scene.open_section(*level, range.clone());
                    read_sentences(&mut scene, range, None, &mut found);
                }
            }
            BlockKind::Table(cells) => {
                let is_list = label::read_list(&scene, cells, &mut found);
                let (tables, span) = (gate.tables(), gate.characters().span(document.text, range));
                if let Some(table) = tables.get(subjects.len()).filter(|table| table.span == span) {
                    subjects.push(scene.section.owner.as_ref().map(|owner| owner.name.clone()));
                    if !is_list {
                        table::read(&scene, table, tables.len(), gate.characters(), &mut found);
                    }
                }
            }
            BlockKind::Prose(prose) => read_prose(&mut scene, prose, range, &mut found),
        }
    }
    totals::drop_unlike_cells(&mut found);
    totals::drop_parts(&mut found, scene.speaks_of_parts);
    totals::drop_unplaced(&mut found, scene.calendar.reported);
    let claims = found.into_iter().filter_map(|reading| reading.judged(&gate, document.text)).collect();
    let tables = gate.into_tables().into_iter().zip(subjects).map(|(table, subject)| Table { subject, ..table });
    (one_per_identity(claims), tables.collect())
}

fn read_prose<'a>(scene: &mut Scene<'a>, prose: &Prose, mut range: Range<usize>, found: &mut Vec<Reading>) {
    // Nothing tells whose words a quotation holds, except in a source about one account.
    if prose.is_quotation && scene.voice.account.is_none() {
        return;
    }
    let mut label = prose.label.clone();
    if let Some(speaker) = label.take_if(|label| scene.open_turn(label.clone(), prose.is_item)) {
        range.start = speaker.end + 1;
    }
    scene.open_paragraph(label.clone(), prose.is_quotation);
    if scene.section.is_example {
        return;
    }
    match label::read(scene, prose, label, range.clone(), found) {
        label::Rest::Nothing => {}
        label::Rest::Sentences(named) => read_sentences(scene, range, named, found),
    }
}

/// `named` is a figure that the first sentence's label names.
fn read_sentences<'a>(
    scene: &mut Scene<'a>,
    range: Range<usize>,
    mut named: Option<Mention<'a>>,
    found: &mut Vec<Reading>,
) {
    for sentence in sentences(&scene.layout.plain, range) {
        let mut mentions = scene.vocabulary.mentions(&sentence);
        let is_new = |named: &Mention| !mentions.iter().any(|other| other.range.end == named.range.end);
        let named = named.take().filter(is_new);
        mentions.extend(named);
        read_sentence(scene, &sentence, &mentions, found);
    }
}

fn read_sentence(scene: &mut Scene, sentence: &Sentence, mentions: &[Mention], found: &mut Vec<Reading>) {
    scene.follow(sentence);
    if scene.section.is_example {
        return;
    }
    if !mentions.is_empty() {
        figure::read(scene, sentence, mentions, found);
    }
    remark::read(scene, sentence, mentions, found);
    relation::read(scene, sentence, mentions, found);
}
