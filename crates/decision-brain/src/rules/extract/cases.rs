//! Runs the cases in `cases/`. A line is `text => facts`, with `¶` for a line break and `;` between facts.
//!
//! A line that starts with `@` sets the source for the cases below it: its type, then any of `account`, `author`,
//! `no-team`, `undated`, `day-first`, `channel`, `formal`, a file name and `venture=A_Name`. The venture is otherwise
//! Lumen, and the date is 10 April 2026. Runa Velde is known as a colleague, and Pim Aldous as none. A fact that waits
//! is written `Speaker? fact`.

use serde_json::Map;

use super::{Extraction, extract};
use crate::domain::fact::{Claim, Modality, SubjectType};
use crate::domain::source::{Document, SourceType};
use crate::domain::time::DateOrder;
use crate::vocabulary::Vocabulary;

fn claims(setting: &str, text: &str, vocabulary: &Vocabulary) -> Vec<Claim> {
    extraction(setting, text, vocabulary).claims
}

fn extraction(setting: &str, text: &str, vocabulary: &Vocabulary) -> Extraction {
    let has = |word: &str| setting.split(' ').any(|own| own == word);
    let mut metadata = Map::new();
    metadata.extend(has("account").then(|| ("account".into(), "Acme".into())));
    metadata.extend(has("author").then(|| ("author".into(), "Dana Wu <dana@acme.example>".into())));
    metadata.extend(has("channel").then(|| ("channel".into(), "general".into())));
    let preamble = "It has forward-looking statements on each segment.\n\n".repeat(if has("formal") { 200 } else { 0 });
    let text = &format!("{preamble}{text}");
    let team = if has("no-team") { Vec::new() } else { vec!["Maya Okafor".to_owned(), "Tom Berg".to_owned()] };
    let venture =
        setting.split(' ').find_map(|word| word.strip_prefix("venture=")).unwrap_or("Lumen").replace('_', " ");
    let document = Document {
        text,
        name: setting.split(' ').find(|word| word.contains('.')).unwrap_or_default(),
        source_type: setting.split(' ').next().unwrap().parse().expect("a source type"),
        date: "2026-04-10".parse().unwrap(),
        date_is_stated: !has("undated"),
        venture: &venture,
        team: &team,
        colleagues: &["Runa Velde".to_owned()],
        outsiders: &["Pim Aldous".to_owned()],
        date_order: has("day-first").then_some(DateOrder::DayFirst),
        currency: None,
        fiscal_year_start: 1,
        metadata: &metadata,
    };
    extract(&document, vocabulary)
}

/// `Acme: revenue $5 million forecast 2026-Q2`. A value that only repeats the sentence is left out.
fn describe(claim: &Claim) -> String {
    let is_prose = matches!(claim.predicate.family(), "objection" | "pain" | "buying_signal" | "risk" | "commitment");
    let parts = [
        (claim.subject_type != SubjectType::Venture).then(|| format!("{}:", claim.subject)),
        Some(claim.predicate.as_str().trim_start_matches("metric:").to_owned()),
        claim.segment.as_ref().map(|segment| format!("[{segment}]")),
        (!is_prose).then(|| claim.value.to_string()),
        (claim.modality == Modality::Forecast && !is_prose).then(|| "forecast".to_owned()),
        claim.condition.as_ref().map(|condition| format!("({condition})")),
        claim.period.map(String::from),
        claim.day.map(|day| format!("on {day}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn cases(file: &str) -> impl Iterator<Item = (&str, String, &str)> {
    let mut setting = "";
    file.lines().filter(|line| !line.is_empty() && !line.starts_with("//")).filter_map(move |line| {
        if let Some(next) = line.strip_prefix('@') {
            setting = next;
            return None;
        }
        let (text, expected) = line.rsplit_once(" =>").expect("a case has `=>`");
        Some((setting, text.replace('¶', "\n"), expected.trim()))
    })
}

fn check(file: &str) {
    let mut faults = Vec::new();
    for (setting, text, expected) in cases(file) {
        let Extraction { claims, doubts, .. } = extraction(setting, &text, &Vocabulary::built_in());
        let waiting = doubts.waiting.iter().map(|(speaker, claim)| format!("{speaker}? {}", describe(claim)));
        let mut found: Vec<_> = claims.iter().map(describe).chain(waiting).collect();
        let mut expected: Vec<_> = expected.split("; ").filter(|fact| !fact.is_empty()).collect();
        found.sort();
        expected.sort_unstable();
        if found != expected {
            faults.push(format!("{text:?}\n     want {expected:?}, got {found:?}"));
        }
    }
    assert!(faults.is_empty(), "{} of {} cases failed:\n{}", faults.len(), cases(file).count(), faults.join("\n"));
}

const FIGURES: &str = include_str!("cases/figures.txt");
const LAYOUTS: &str = include_str!("cases/layouts.txt");
const UPDATES: &str = include_str!("cases/updates.txt");
const SCENARIOS: &str = include_str!("cases/scenarios.txt");
const REMARKS: &str = include_str!("cases/remarks.txt");
const HINTS: &str = include_str!("cases/hints.txt");
const SPEAKERS: &str = include_str!("cases/speakers.txt");
const TIMES: &str = include_str!("cases/times.txt");
const FILINGS: &str = include_str!("cases/filings.txt");
const RELATIONS: &str = include_str!("cases/relations.txt");

#[test]
fn figures_in_sentences_are_read() {
    check(FIGURES);
}

#[test]
fn tables_labels_transcripts_and_mails_are_read() {
    check(LAYOUTS);
}

#[test]
fn we_is_the_venture_only_in_our_own_words_and_a_voice_is_a_customers() {
    check(SPEAKERS);
}

#[test]
fn a_figure_takes_its_time_from_its_line_or_heading_and_its_value_from_a_correction() {
    check(TIMES);
}

#[test]
fn a_filing_and_a_headline_give_only_what_can_be_placed() {
    check(FILINGS);
}

#[test]
fn a_monthly_updates_figures_are_for_its_month() {
    check(UPDATES);
}

#[test]
fn what_stands_under_a_scenario_is_conditional_on_it() {
    check(SCENARIOS);
}

#[test]
fn objections_pains_and_buying_signals_are_read() {
    check(REMARKS);
}

#[test]
fn hints_find_remarks_that_no_cue_does_but_not_in_small_talk_or_a_pitch() {
    check(HINTS);
}

#[test]
fn rivals_roles_investors_deals_promises_and_risks_are_read() {
    check(RELATIONS);
}

#[test]
fn a_predicate_from_a_users_file_is_read_like_a_built_in_one() {
    let file = r#"
        [predicates."metric:fleet"]
        value = "count"
        cues = ["(active)? (vans|trucks)", "fleet size"]

        [predicates."objection:language"]
        cues = ["only (available)? in english"]
        topics = ["translation*"]
    "#;
    let vocabulary = Vocabulary::built_in().extended(file).unwrap();
    let text = "Tom: We now have 40 vans.\nDana: It is only available in English.";
    let found: Vec<_> = claims("call account", text, &vocabulary).iter().map(describe).collect();
    assert_eq!(found, ["fleet 40", "Acme: objection:language"]);
}

#[test]
fn a_terminals_colour_codes_are_not_read_as_words_or_figures() {
    let found = claims("note", "MRR is \x1b[1m$48k\x1b[0m.", &Vocabulary::built_in());
    assert_eq!(Vec::from_iter(found.iter().map(describe)), ["mrr $48,000"]);
}

#[test]
fn mutated_text_gives_only_quotes_that_stand_at_their_span() {
    const PIECES: [&str; 24] = [
        "$",
        "€",
        "-",
        "|",
        "\n",
        "\n\n",
        "# ",
        ": ",
        "(",
        ")",
        "~~",
        "**",
        "<td>",
        "<s>",
        "[",
        "](http://x",
        "é",
        "שלום",
        "🙂",
        "'s",
        "1,2",
        "Q3",
        " to ",
        "\u{a0}",
    ];
    let mut state = 7u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let mut quotes = 0;
    for (setting, mut text, _) in
        [FIGURES, LAYOUTS, LAYOUTS, UPDATES, SCENARIOS, REMARKS, RELATIONS, SPEAKERS, TIMES].into_iter().flat_map(cases)
    {
        for _ in 0..2 {
            let start = text.floor_char_boundary(below(text.len() + 1));
            let end = text.floor_char_boundary(start + below(8));
            text.replace_range(start..end, PIECES[below(PIECES.len())]);
            for claim in claims(setting, &text, &Vocabulary::built_in()) {
                let at_span: String = text.chars().take(claim.span.end).skip(claim.span.start).collect();
                assert_eq!(claim.verbatim_quote, at_span, "{text:?}");
                quotes += 1;
            }
        }
    }
    assert!(quotes > 200, "only {quotes} facts outlived the changes");
}

#[test]
fn last_month_in_an_old_mail_is_read_against_the_mails_own_date() {
    let text = "From: tom@lumen.example\nDate: Tue, 5 Mar 2024 09:00:00 +0000\n\nRevenue last month was $9k.";
    let metadata = Map::new();
    let document = Document {
        text,
        name: "",
        source_type: SourceType::Email,
        date: super::stated_date(text, None).unwrap(),
        date_is_stated: true,
        venture: "Lumen",
        team: &[],
        colleagues: &[],
        outsiders: &[],
        date_order: None,
        currency: None,
        fiscal_year_start: 1,
        metadata: &metadata,
    };
    let found: Vec<_> = extract(&document, &Vocabulary::built_in()).claims.iter().map(describe).collect();
    assert_eq!(found, ["revenue $9,000 2024-02"]);
}
