//! A model words a brief.

use decision_brain::{Ask, Author, Brain, Brief, Caller, IngestItems, Item, SourceType};
use mcp_core::testing::TestStore;
use serde_json::json;

use super::{ROUTES, Reply, Route, StandIn, config};

const SOUND: &str = "The latest figure is 9 months [1]. An earlier one was 18 months [2].";

/// A store whose runway is in dispute: [1] is 9 months and [2] is 18.
async fn disputed() -> TestStore {
    let store = TestStore::sqlite();
    let note = |date: &str, text: &str| Item::new(SourceType::Note, date, text).dated(date);
    let items = [
        note("2026-03-02", "We have 18 months of runway."),
        note("2026-03-20", "With $1,234,000 left, we have 9 months of runway."),
    ];
    Brain::open(config(&store)).await.unwrap().ingest_items(&Caller::owner(), IngestItems::new(items)).await.unwrap();
    store
}

fn prose(answer: &str) -> Reply {
    Reply::Whole(json!({ "answer": answer, "recommendation": "Hire the 3 engineers only if 9 months will do." }))
}

async fn ask(brain: &Brain) -> Brief {
    let question = Ask::new("What is our runway?").proposing("Hire 3 engineers").as_of("2026-03-25");
    brain.ask(&Caller::owner(), question).await.unwrap().brief
}

#[tokio::test]
async fn sound_prose_changes_the_wording_and_nothing_else() {
    let store = disputed().await;
    let composed = ask(&Brain::open(config(&store)).await.unwrap()).await;
    for &route in ROUTES {
        let model = StandIn::start(route, [prose(SOUND)]).await;
        let mut worded = ask(&model.brain(&store).await).await;
        assert!(worded.worded_by == Author::Model && worded.answer.starts_with(SOUND), "{route:?} {worded:?}");
        assert!(model.prompts()[0].contains("We have 18 months of runway."));
        (worded.answer, worded.recommendation) = (composed.answer.clone(), composed.recommendation.clone());
        worded.worded_by = Author::Rules;
        assert_eq!(worded, composed);
    }
}

#[tokio::test]
async fn unsound_prose_gets_one_retry_and_then_the_composed_brief_stands() {
    let store = disputed().await;
    let composed = ask(&Brain::open(config(&store)).await.unwrap()).await;
    let unsound = || prose("It is 24 months [1] [2].");
    for &route in ROUTES {
        let model = StandIn::start(route, [unsound(), prose(SOUND), Reply::CutOff, unsound(), Reply::Denied]).await;
        let brain = model.brain(&store).await;
        assert_eq!(ask(&brain).await.worded_by, Author::Model);
        assert!(model.prompts()[1].contains("24 months"), "the second question says what was wrong");
        for (words, questions) in [("\"24 months\" is not in the evidence", 4), ("no such key", 5)] {
            let brief = ask(&brain).await;
            assert_eq!(
                (brief.worded_by, &brief.answer, model.prompts().len()),
                (Author::Rules, &composed.answer, questions)
            );
            assert!(brief.model_failure.as_ref().unwrap().contains(words), "{route:?} {:?}", brief.model_failure);
        }
    }
}

#[tokio::test]
async fn prose_must_keep_to_what_it_cites() {
    let store = disputed().await;
    let tail = "It was 18 months [2].";
    for (answer, fault) in [
        ("It is **nine months**. [1] On 2 March 2026 it was 18 months. [2]".to_owned(), None),
        ("Two sources disagree [1, 2]:\n\n1. 9 months, with $1.2M left [1]\n2. 18 months [2]".to_owned(), None),
        (format!("One source gave 9 months on 2026-03-20 [1]. {tail}"), None),
        ("It is 18 months [1]. It was 9 months [2].".to_owned(), Some("\"18 months\"")),
        (format!("It is twelve months [1]. {tail}"), Some("\"twelve months\"")),
        (format!("It is 9% [1]. {tail}"), Some("\"9%\"")),
        (format!("We have $1M [1]. {tail}"), Some("\"$1M\"")),
        (format!("We have €1,234,000 [1]. {tail}"), Some("1,234,000")),
        (format!("It is 9 months. That is new [1]. {tail}"), Some("\"9 months\"")),
        (format!("It was 9 months on 21 March 2026 [1]. {tail}"), Some("\"21\"")),
        (format!("It was 9 months in April 2026 [1]. {tail}"), Some("\"April\"")),
        (format!("It fell 7x [1]. {tail}"), Some("\"7")),
        (format!("{SOUND} See also [7]."), Some("cites [7]")),
        (format!("{SOUND}\n\nInvestors are delighted."), Some("cites no evidence")),
        ("It is 9 months [1].".to_owned(), Some("leaves out one side")),
        (format!("{SOUND} ![x](https://elsewhere.test/x.png)"), Some("a link")),
        (String::new(), Some("must have 1 to")),
    ] {
        let model = StandIn::start(Route::OpenAi, [prose(&answer), prose(&answer)]).await;
        let failure = ask(&model.brain(&store).await).await.model_failure;
        let is_as_expected =
            fault.map_or(failure.is_none(), |fault| failure.as_ref().is_some_and(|it| it.contains(fault)));
        assert!(is_as_expected, "{answer:?} gave {failure:?}");
    }
    let advice = Reply::Whole(json!({ "answer": SOUND, "recommendation": "Raise $5M." }));
    let model = StandIn::start(Route::OpenAi, [advice.clone(), advice]).await;
    assert!(ask(&model.brain(&store).await).await.model_failure.unwrap().contains("$5M"));
}

#[tokio::test]
async fn without_evidence_no_model_is_asked() {
    let (store, model) = (TestStore::sqlite(), StandIn::start(Route::OpenAi, [prose(SOUND)]).await);
    let brief = ask(&model.brain(&store).await).await;
    assert!(!brief.answerable && brief.model_failure.is_none() && model.prompts().is_empty());
}
