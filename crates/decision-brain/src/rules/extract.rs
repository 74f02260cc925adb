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

pub(crate) use readers::likeness::Unheard;
pub(crate) use scene::dateline::stated_date;

use self::readers::{correction, figure, label, likeness, relation, remark, table};
use self::reading::{Party, Reading};
use self::scene::voice::SpeakerSide;
use self::scene::{Scene, outline, timeline};
use super::gate::{Gate, one_per_identity};
use crate::domain::fact::Claim;
use crate::domain::source::Document;
use crate::domain::source::doubts::Doubts;
use crate::domain::table::Table;
use crate::text::dates::{ambiguous_in, order_in};
use crate::text::language::{Sentence, sentences};
use crate::text::layout::{Block, BlockKind, LEAD_IN_LEVEL, Prose};
use crate::vocabulary::{Mention, Vocabulary};

const MAX_DATE_LINE_BYTES: usize = 40;
/// A customer says about this many sentences in two hours.
const MAX_UNHEARD: usize = 600;

/// What the rules find in a source. Each claim has passed the gate.
#[derive(Debug, Default)]
pub(crate) struct Extraction {
    /// Each is stated once.
    pub claims: Vec<Claim>,
    pub doubts: Doubts,
    /// The customers' sentences that only the sentence model could tell a remark in.
    pub unheard: Vec<Unheard>,
    pub tables: Vec<Table>,
}

pub(crate) fn extract(document: &Document, vocabulary: &Vocabulary) -> Extraction {
    let gate = Gate::new(document, vocabulary);
    let layout = gate.layout();
    let mut scene = Scene::new(document, vocabulary, layout, gate.tables());
    let mut owners: Vec<Option<Party>> = Vec::new();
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
            BlockKind::Prose(prose) if !prose.is_item && is_only_time(&scene, range.clone()) => {
                scene.open_section(LEAD_IN_LEVEL, range);
            }
            BlockKind::Field { name } => scene.participants.note_field(name, &layout.plain[range], &mut scene.voice),
            BlockKind::Heading { level } => {
                let speaker = layout.plain[range.clone()].strip_suffix(':').filter(|_| *level == LEAD_IN_LEVEL);
                if !speaker.is_some_and(|name| scene.open_speech(range.start..range.start + name.len())) {
                    scene.open_section(*level, range.clone());
                    for sentence in sentences(&layout.plain, range) {
                        let sentence = sentence.in_order(scene.date_order).into_headline();
                        read_sentence(&mut scene, &sentence, &vocabulary.mentions(&sentence), &mut found);
                    }
                }
            }
            BlockKind::Table(cells) => {
                let is_list = label::read_list(&scene, cells, &mut found);
                let (tables, span) = (gate.tables(), gate.characters().span(document.text, range));
                if let Some(table) = tables.get(owners.len()).filter(|table| table.span == span) {
                    let owner = table::owner_of(&scene, table, owners.last().and_then(Option::as_ref));
                    if !is_list {
                        table::read(&scene, table, owner.as_ref(), &gate, &mut found);
                    }
                    owners.push(owner);
                }
            }
            BlockKind::Prose(prose) => read_prose(&mut scene, prose, range, &mut found),
        }
    }
    totals::drop_unlike_cells(&mut found);
    totals::drop_parts(&mut found, scene.speaks_of_parts);
    totals::drop_unplaced(&mut found, scene.written.reported);
    figure::part_from_month(&mut found);
    let mut extraction = Extraction { doubts: doubts_of_dates(document, &scene), ..Extraction::default() };
    for mut reading in found {
        match (reading.waits_for.take(), reading.judged(&gate, document.text)) {
            (Some(speaker), Some(claim)) => {
                // A stranger's "we will be in touch" is not worth a question.
                let is_worth_asking = claim.predicate.family() != "commitment";
                extraction.doubts.waiting.extend(is_worth_asking.then_some((speaker, claim)));
            }
            (_, claim) => extraction.claims.extend(claim),
        }
    }
    let foreign = scene.foreign.into_iter().map(|(name, bytes)| (name, gate.characters().span(document.text, bytes)));
    extraction.doubts.foreign = foreign.collect();
    for Unheard { text, fact, possible, has_grievance } in scene.unheard {
        let unheard = fact.judged(&gate, document.text).map(|fact| Unheard { text, fact, possible, has_grievance });
        extraction.unheard.extend(unheard);
    }
    let subjects = owners.into_iter().map(|owner| owner.map(|owner| owner.name));
    let tables = gate.into_tables().into_iter().zip(subjects).map(|(table, subject)| Table { subject, ..table });
    Extraction { claims: one_per_identity(extraction.claims), tables: tables.collect(), ..extraction }
}

fn doubts_of_dates(document: &Document, scene: &Scene) -> Doubts {
    let proven = order_in(document.text);
    let is_own = matches!(scene.participants.narrator(document).side, SpeakerSide::Ours | SpeakerSide::Either);
    let ambiguous_date = ambiguous_in(document.text).next().filter(|_| proven.is_none()).map(str::to_owned);
    Doubts { proven_order: proven.filter(|_| is_own), ambiguous_date, read_in: scene.date_order, ..Doubts::default() }
}

fn is_only_time(scene: &Scene, line: Range<usize>) -> bool {
    line.len() <= MAX_DATE_LINE_BYTES && !scene.participants.form.is_formal && timeline::is_only_time(&scene.line(line))
}

fn read_prose<'a>(scene: &mut Scene<'a>, prose: &Prose, mut range: Range<usize>, found: &mut Vec<Reading>) {
    // Nothing tells whose words a quotation holds, except in a source about one account.
    if prose.is_quotation && scene.voice.account.is_none() {
        return;
    }
    let mut label = prose.label.clone();
    if let Some(speaker) = label.take_if(|label| scene.open_turn(label.clone(), prose)) {
        range.start = prose.turn.as_ref().map_or(speaker.end + 1, |turn| turn.words);
    }
    scene.open_paragraph(prose, label.clone(), range.clone());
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
        let sentence = sentence.in_order(scene.date_order);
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
    let first = found.len();
    if !mentions.is_empty() {
        figure::read(scene, sentence, mentions, found);
    }
    correction::read(scene, sentence, first, found);
    remark::read(scene, sentence, mentions, found);
    relation::read(scene, sentence, mentions, found);
    if found.len() == first && scene.unheard.len() < MAX_UNHEARD {
        let unheard = likeness::unheard(scene, sentence, mentions);
        scene.unheard.extend(unheard);
    }
}
