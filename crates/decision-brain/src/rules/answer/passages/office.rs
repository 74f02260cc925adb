//! Whether a sentence says who holds an office. "Who is our CFO?" is answered neither by the CTO nor by a mention
//! of the CFO.

use std::ops::Range;

use mcp_core::search::words;

use super::outline::Excerpt;
use crate::text::language::{Kind, Sentence, patterns};

/// How many tokens an office's name may have, and how many may stand between it and its holder.
const TITLE_TOKENS: usize = 5;
const OFFICE_REACH: usize = 10;

patterns! {
    OFFICE = "ceo|cfo|cto|coo|cmo|cpo|cio|ciso|cro|vp|officer|president|chair|chairman|chairwoman|chairperson|treasurer|secretary
        |director|manager|lead|head|founder|cofounder|counsel|lawyer|auditor|accountant|controller|assistant|facilitator";
    LESSER = "assistant (to)? (the)? | deputy | vice | former | ex | outgoing";
    /// What may stand between a person and the office that they hold, take or leave.
    HOLDS = "is|was|am|are|be|been|has|had|will|as|our|the|a|an|its|new|now|and|to|of|by|for|role|who|acting|interim|senior|vice|chief
        |became|becomes|remains|elected|appointed|named|hired|promoted|join*|serv*|take|takes|took|taken|over|succeed*|replac*
        |resign*|step*|down|left|start*|continu*|executive|financial|co|from|on|in";
    FIRST_PERSON = "i (am|will be|serve as|joined as|took over as)";
}

/// Where words stand whose initials are these letters, as "chief financial officer" for "cfo".
pub(super) fn spelled_out(said: &Sentence, letters: &str) -> Option<Range<usize>> {
    let is_small = |word: &str| matches!(word, "of" | "and" | "the" | "for" | "&" | ",");
    let initials: Vec<_> = said.all().filter(|at| !is_small(said.word(*at))).collect();
    let spells =
        |run: &&[usize]| run.iter().zip(letters.chars()).all(|(at, letter)| said.word(*at).starts_with(letter));
    let run = initials.windows(letters.chars().count().max(2)).find(spells).filter(|_| letters.len() > 1)?;
    Some(run[0]..run[run.len() - 1] + 1)
}

/// The stems of the office that a question asks about, from `start` on.
pub(super) fn office_in(question: &Sentence, start: usize, topic: &[String]) -> Option<Vec<String>> {
    let title =
        OFFICE.find_all(&question.tokens, start..question.tokens.len().min(start + TITLE_TOKENS)).next_back()?;
    let department = usize::from(
        question.word(title.end) == "of" && matches!(question.word(title.start), "head" | "vp" | "director"),
    );
    let mut stems = words(&question.text(start..question.tokens.len().min(title.end + 2 * department)));
    // "Lead investor" is no office.
    let goes_on = words(question.word(title.end)).iter().any(|stem| topic.contains(stem));
    stems.retain(|stem| topic.contains(stem) && stem != "new");
    (!goes_on && !stems.is_empty()).then_some(stems)
}

/// Whether the sentence ties a person to the office, and not to a lesser one.
pub(super) fn names_holder(said: &Sentence, excerpt: &Excerpt, office: &[String]) -> bool {
    let stems: Vec<_> = said.tokens.iter().map(|token| words(&token.word).concat()).collect();
    let initials: String = office.iter().filter_map(|stem| stem.chars().next()).collect();
    let has_it_all = |at: usize| {
        let near = &stems[at.saturating_sub(office.len() + 1)..stems.len().min(at + office.len() + 2)];
        office.iter().all(|stem| near.contains(stem))
    };
    let is_office =
        |at: &usize| office.contains(&stems[*at]) && has_it_all(*at) || office.len() > 1 && said.word(*at) == initials;
    let spelled =
        spelled_out(said, &office.concat()).filter(|run| OFFICE.find(&said.tokens, run.end - 1..run.end).is_some());
    let is_lesser = |run: &Range<usize>| {
        LESSER.match_before(&said.tokens, run.start).is_some_and(|start| !office.contains(&stems[start]))
    };
    let is_link = |at: usize| {
        let token = &said.tokens[at];
        token.kind == Kind::Mark && !matches!(&*token.word, "." | ";")
            || office.contains(&stems[at])
            || [&HOLDS, &OFFICE].iter().any(|link| link.match_at(&said.tokens, at).is_some())
            || said.times.iter().any(|time| time.range.contains(&at))
    };
    let is_person = |name: &Range<usize>| {
        !name.clone().all(is_link)
            && said.word_before(name.start) != "of"
            && said.word(name.end) != "'s"
            && !is_label(said, name, excerpt)
    };
    let speaker = FIRST_PERSON.find(&said.tokens, said.all()).filter(|_| !excerpt.label.is_empty());
    // A line such as "Ann Lee: treasurer" has no speaker.
    let is_entry = said.tokens.len() <= OFFICE_REACH && !excerpt.text.ends_with(['.', '!', '?']);
    let people: Vec<_> = said
        .names
        .iter()
        .filter(|name| is_person(name) || is_entry && name.start == 0 && !(0..name.end).all(is_link))
        .cloned()
        .chain(speaker)
        .collect();
    let mut mentions = said.all().filter(is_office).map(|at| at..at + 1).chain(spelled).filter(|run| !is_lesser(run));
    mentions.any(|run| {
        people.iter().any(|person| {
            let mut between = person.end.min(run.end)..person.start.max(run.start);
            // In "Treasurer Ann Lee" the capitals make one name of both.
            let is_titled = person.contains(&run.start) && !(run.end..person.end).all(is_link);
            is_titled || !person.contains(&run.start) && between.len() <= OFFICE_REACH && between.all(is_link)
        })
    })
}

/// Whether the name is only that of the speaker.
pub(super) fn is_label(said: &Sentence, name: &Range<usize>, excerpt: &Excerpt) -> bool {
    said.word(name.end) == ":" && said.text(name.clone()) == excerpt.label && excerpt.list.is_none()
}
