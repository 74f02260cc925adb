//! What the gate passes and what it turns away.

use super::*;
use crate::domain::fact::Value;

const BODY: &str = "Café 🙂 notes\n\nWe have “eighteen   months” of runway. ARR is $1.2M.\nBurn was ~~$90k~~ $80k.\n\n\
    | $000s | 2025 |\n|-|-|\n| Revenue | 1,350 |\n\nmonth,burn,customers\n2026-02,88000,45\n\n\
    On Tue, 3 Mar 2026, Tom wrote:\n> MRR is $50k.\n";

fn judge(predicate: &str, value: Value, quote: &str) -> Result<Claim, Rejection> {
    let metadata = serde_json::Map::new();
    let document = Document {
        text: BODY,
        name: "",
        source_type: SourceType::Email,
        date: "2026-04-10".parse().unwrap(),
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
    let proposed = ProposedFact::new("we", SubjectType::Company, predicate, value, quote);
    Gate::new(&document, &Vocabulary::built_in()).judge(&proposed)
}

#[test]
fn a_true_fact_keeps_the_sources_own_text_at_its_span() {
    let claim = judge("runway:months", Value::number(18.0, ""), "We have \"eighteen months\" of runway").unwrap();
    let at_span: String = BODY.chars().take(claim.span.end).skip(claim.span.start).collect();
    assert_eq!(claim.verbatim_quote, "We have “eighteen   months” of runway");
    assert_eq!(at_span, claim.verbatim_quote);
    assert_eq!((&*claim.subject, claim.value), ("Lumen", Value::number(18.0, "months")));
}

#[test]
fn a_tables_header_gives_its_cells_their_scale() {
    assert!(judge("metric:revenue", Value::number(1_350_000.0, "USD"), "Revenue | 1,350").is_ok());
}

#[test]
fn a_comma_between_cells_parts_their_numbers() {
    for quote in ["2026-02,88000,45", "88000"] {
        assert!(judge("metric:burn", Value::number(88_000.0, "USD"), quote).is_ok(), "{quote}");
    }
    assert_eq!(judge("metric:burn", Value::number(8000.0, "USD"), "8000"), Err(Rejection::QuoteNotFound));
}

#[test]
fn a_quote_that_does_not_stand_in_the_source_is_rejected() {
    for (number, quote, expected) in [
        (5e6, "ARR is $5M.", Rejection::QuoteNotFound),
        (1.0, "ARR is $1", Rejection::QuoteNotFound),
        (9e4, "$90k", Rejection::QuoteStruck),
        (5e4, "MRR is $50k.", Rejection::QuoteInReply),
    ] {
        assert_eq!(judge("metric:arr", Value::number(number, "USD"), quote), Err(expected), "{quote}");
    }
}

#[test]
fn a_true_quote_with_an_invented_number_is_rejected() {
    for (value, quote) in [
        (Value::number(1.3e6, "USD"), "ARR is $1.2M."),
        (Value::number(1.2, "USD"), "ARR is $1.2M."),
        (Value::number(-1.2e6, "USD"), "ARR is $1.2M."),
        (Value::range(1.2e6, 2e6, "USD"), "ARR is $1.2M."),
        (Value::number(9e4, "USD"), "Burn was ~~$90k~~ $80k."),
    ] {
        let verdict = judge("metric:arr", value, quote);
        assert!(matches!(verdict, Err(Rejection::NumberNotStated { .. })), "{verdict:?}");
    }
    let verdict = judge("risk:cash", Value::text("ARR is only $300k"), "ARR is $1.2M.");
    assert!(matches!(verdict, Err(Rejection::NumberNotStated { .. })), "{verdict:?}");
}

#[test]
fn a_value_must_fit_its_predicate_and_its_quote() {
    let quote = "ARR is $1.2M.";
    assert!(matches!(judge("metric:arr", Value::number(1.2e6, "EUR"), quote), Err(Rejection::WrongUnit { .. })));
    assert!(matches!(judge("runway:months", Value::number(1.2e6, "USD"), quote), Err(Rejection::WrongValue { .. })));
    assert!(matches!(judge("competitor:name", Value::text("Globex"), quote), Err(Rejection::NameNotStated(_))));
    assert!(matches!(judge("mood:today", Value::text("fine"), quote), Err(Rejection::UnknownPredicate(_))));
}
