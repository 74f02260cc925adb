//! Runs `cases.txt`. A case is one or more sources, the later after a line `~~~`; a line `=>`; and its questions, each
//! as `question -> figure`, `-> the words of a reply that has none`, or `-> no PART` for the part that is not placed.

use chrono::{DateTime, Days};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use uuid::Uuid;

use super::*;
use crate::domain::passage::{Passage, Span};
use crate::domain::source::SourceType;
use crate::domain::time::Period;
use crate::rules::answer::question::question;
use crate::rules::compute::Quote;
use crate::rules::table::of_text;

const CASES: &str = include_str!("cases.txt");

fn shelf<'a>(sources: &str, question: &Question, vocabulary: &'a Vocabulary) -> Shelf<'a> {
    let mut shelf = Shelf::new(Vec::new(), Some("Lumen"), vocabulary, question.today);
    for (number, text) in sources.split("\n~~~\n").enumerate() {
        let quote = Quote {
            passage: Passage { span: Span { start: 0, end: text.chars().count() }, text: text.to_owned() },
            source: number as i64,
            source_id: Uuid::nil(),
            source_ref: format!("{number}.md"),
            source_type: SourceType::Doc,
            valid_at: DateTime::UNIX_EPOCH + Days::new(number as u64),
            location: None,
        };
        shelf.add_sheets(of_text(text).into_iter().map(|table| Sheet::new(table, quote.clone())).collect());
        shelf.add_sheets(sheets_in(&quote, question.plan.dating, &|_| false));
        shelf.add_text(&quote);
        shelf.add_opening(quote.source, text);
    }
    shelf
}

fn ask(sources: &str, text: &str) -> Attempt {
    let (question, vocabulary) = (question(text), Vocabulary::built_in());
    attempt(&question, &question.readings(), &mut shelf(sources, &question, &vocabulary))
}

fn outcome(attempt: &Attempt) -> String {
    match attempt {
        Attempt::Answered(working) => match working.expression.as_ref().map(|value| value.evaluate().unwrap()) {
            Some(result) => format!("{} {}", result.number.round_dp(2).normalize(), result.unit),
            None => {
                let rows = working.breakdown.iter().flat_map(|breakdown| &breakdown.rows);
                Vec::from_iter(rows.map(|row| row.number.to_string())).join(", ")
            }
        },
        Attempt::Unplaced(unplaced) => format!("no {}", unplaced.part),
        Attempt::Silent => "no measure".to_owned(),
    }
}

fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    CASES.split("\n// ").map(|case| case.split_once('\n').unwrap().1.split_once("\n=>\n").unwrap())
}

#[test]
fn questions_get_the_right_figure_or_name_the_part_that_has_no_match() {
    let mut faults = Vec::new();
    for (sources, questions) in cases() {
        for (text, expected) in questions.lines().filter_map(|line| line.split_once(" -> ")) {
            let attempt = ask(sources, text);
            let told = match &attempt {
                Attempt::Answered(working) => working.opening.clone(),
                Attempt::Unplaced(unplaced) => format!("{} {:?}", unplaced.words, unplaced.near),
                Attempt::Silent => String::new(),
            };
            faults.extend(
                (outcome(&attempt) != expected)
                    .then(|| format!("{text} {}, not {expected}: {told}", outcome(&attempt))),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_restated_figure_says_what_it_was() {
    let sources = "| | 2024 |\n|--|--|\n| Rent | $10 |\n~~~\n| | 2024 |\n|--|--|\n| Rent | $12 |";
    let Attempt::Answered(working) = ask(sources, "What was rent in 2024?") else { panic!("it is answered") };
    assert_eq!(working.remarks, ["An earlier source, 0.md, gave $10."]);
}

#[test]
fn only_tables_that_bear_on_a_question_are_cited_without_a_figure() {
    let sources = "| | 2024 | 2023 |\n|--|--|--|\n| Revenue | $90 | $80 |\n| Gross profit | 45 | 30 |";
    for (text, rows) in [
        ("Is the gross margin good enough for a lender?", 2),
        ("Is Globex's gross margin good enough for a lender?", 0),
        ("What was revenue in 2019?", 0),
        ("What was hardware revenue in 2024?", 0),
    ] {
        let Attempt::Unplaced(unplaced) = ask(sources, text) else { panic!("{text} has a figure") };
        assert_eq!(unplaced.near_cells.len(), rows, "{text}");
    }
}

#[test]
fn a_word_binds_by_meaning_once_the_model_has_paired_it() {
    let (asked, vocabulary) = (question("What were attorney fees in 2024?"), Vocabulary::built_in());
    let mut shelf = shelf("| | 2024 |\n|--|--|\n| Lawyer fees | $7 |\n| Audit fees | $3 |", &asked, &vocabulary);
    assert_eq!(outcome(&attempt(&asked, &asked.readings(), &mut shelf)), "no qualifier");
    assert_eq!(shelf.open_words("attorney fees"), (vec!["attorney".into()], vec!["audit".into(), "lawyer".into()]));
    shelf.add_meaning("attorney", "lawyer");
    assert_eq!(outcome(&attempt(&asked, &asked.readings(), &mut shelf)), "7 USD");
}

#[test]
fn labels_find_a_cell_or_the_nearest_labels() {
    let vocabulary = Vocabulary::built_in();
    let shelf = shelf("| | 2024 |\n|--|--|\n| Rent | $7 |\n| Travel | $3 |", &question(""), &vocabulary);
    let year = Period::year(2024).map(Timeframe::from);
    assert_eq!(find("rent", year, Scenario::Actual, &shelf).unwrap().evaluate().unwrap().in_words(), "$7");
    assert_eq!(find("Travl", year, Scenario::Actual, &shelf).unwrap_err().near[0], "Travel");
    assert!(find("rent", year, Scenario::Budget, &shelf).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    /// The words of the cases' questions, in any order.
    #[test]
    fn any_question_gets_a_figure_that_can_be_worked_out_or_none(
        case in any::<prop::sample::Index>(),
        words in prop::collection::vec(any::<prop::sample::Index>(), 0..14),
    ) {
        let (sources, questions) = *case.get(&Vec::from_iter(cases()));
        let known = Vec::from_iter(questions.split_whitespace().chain(["(", ")", ",", "/", "and"]));
        let text = Vec::from_iter(words.iter().map(|word| *word.get(&known))).join(" ");
        if let Attempt::Answered(working) = ask(sources, &text) {
            prop_assert!(working.expression.is_none_or(|value| value.evaluate().is_ok()), "{text}");
        }
    }
}
