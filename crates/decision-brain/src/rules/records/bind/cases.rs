//! Puts the questions in `cases.txt` to the tables above them.

use uuid::Uuid;

use super::{Asked, Progress, bind, may_answer};
use crate::domain::passage::Passage;
use crate::domain::source::SourceType;
use crate::rules::answer::question::question;
use crate::rules::answer::working::Attempt;
use crate::rules::compute::Quote;
use crate::rules::records::tests::frame_of;

/// The figure, then the opening, the remarks and the gaps; or the part that was not placed, and what is near.
fn outcome(name: &str, table: &str, text: &str) -> String {
    let (frame, question) = (frame_of(table), question(text));
    let header = Quote {
        passage: Passage { span: frame.shape.span, text: frame.shape.header.clone() },
        source: 1,
        source_id: Uuid::nil(),
        source_ref: name.to_owned(),
        source_type: SourceType::Doc,
        valid_at: Default::default(),
        location: None,
    };
    match bind(&question, &Asked { frame: &frame, name, headers: &[header], repeats: 0, cutoff: None }) {
        _ if !may_answer(&question) => "silent".to_owned(),
        Progress::Done(Attempt::Answered(working), _) => {
            let result =
                working.expression.map(|expression| expression.evaluate().unwrap().number.round_dp(2).normalize());
            let figure = result.map_or("told".to_owned(), |number| number.to_string());
            format!("{figure} {}. {} {}", working.opening, working.remarks.join(" "), working.gaps.join(" "))
        }
        Progress::Done(Attempt::Unplaced(it), _) => {
            format!("unplaced {} {}: {}", it.part, it.words, it.near.join(", "))
        }
        Progress::Done(Attempt::Silent, _) => "silent".to_owned(),
        needs => panic!("{needs:?} although every column is in memory"),
    }
}

#[test]
fn questions_get_the_figure_that_a_bookkeeper_would_give_or_none() {
    let mut faults = Vec::new();
    for section in include_str!("cases.txt").split("\n== ").skip(1) {
        let (name, section) = section.split_once('\n').unwrap();
        let (table, cases) = section.split_once("\n\n").unwrap();
        for (text, expected) in
            cases.lines().filter(|line| !line.is_empty()).map(|line| line.split_once(" => ").unwrap())
        {
            let (found, mut expected) = (outcome(name, table, text), expected.split(" | "));
            if found.split(' ').next() != expected.next() || !expected.all(|words| found.contains(words)) {
                faults.push(format!("{text}\n    {found}"));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
