//! Answers from running text. Each test runs by keyword, and with the real reranker where `CI` is set.

use decision_brain::Embeddings;
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

use crate::company::{Company, column, note};

const TODAY: &str = "2026-06-15";

const HANDBOOK: &str = "---
title: Handbook
summary: How parental leave and the office work
---

# Handbook

We make software for weavers. The company was started in a shed, and it still has the shed.

## Time off

Everyone chooses their own holidays. Parental leave lasts **sixteen weeks** at full pay. Ask your manager early.

Tell the others before you go.

## Approved suppliers

- Marlow Paper
- Søren & Daughters
- Quill Couriers

## Shipping

Deliveries slipped in the spring. This was due to a strike at the port.

The office is in a converted mill. Dev Raman is our CTO.
";

async fn companies(items: &[Value]) -> Vec<Company> {
    let mut companies = vec![Company::open(TestStore::sqlite()).await];
    if std::env::var_os("CI").is_some() {
        companies.push(Company::with(TestStore::sqlite(), |settings| settings.embeddings = Embeddings::On).await);
    }
    for company in &companies {
        company.ingest(items.to_vec()).await;
    }
    companies
}

fn quotes(brief: &Value) -> Vec<String> {
    column(&brief["citations"], "/quote").iter().map(|quote| quote.as_str().unwrap().to_owned()).collect()
}

fn answer(brief: &Value) -> &str {
    brief["answer"].as_str().unwrap()
}

#[tokio::test]
async fn the_very_sentence_is_cited_at_its_span_and_opens_the_answer() {
    for company in companies(&[note("handbook.md", "2026-05-04", HANDBOOK)]).await {
        for (question, expected) in [
            ("How long is parental leave?", "Parental leave lasts **sixteen weeks** at full pay."),
            ("Why did deliveries slip?", "Deliveries slipped in the spring. This was due to a strike at the port."),
            (
                "Which suppliers are approved?",
                "Approved suppliers\n\n- Marlow Paper\n- Søren & Daughters\n- Quill Couriers",
            ),
        ] {
            let brief = company.brief(question, TODAY).await;
            assert_eq!(quotes(&brief).first().map(String::as_str), Some(expected), "{brief:#}");
            let [start, end] =
                ["start", "end"].map(|edge| brief["citations"][0]["span"][edge].as_u64().unwrap() as usize);
            assert_eq!(HANDBOOK.chars().take(end).skip(start).collect::<String>(), expected);
            assert!(answer(&brief).starts_with(&format!("“{}", &expected[..14])), "{}", answer(&brief));
            assert!(quotes(&brief).iter().all(|quote| !quote.contains("summary:")), "{brief:#}");
            assert!(brief["confidence"].as_f64() > Some(0.5), "{brief:#}");
        }
    }
}

#[tokio::test]
async fn a_text_on_the_topic_is_no_answer_without_the_name_the_office_the_year_or_the_sum() {
    for company in companies(&[note("handbook.md", "2026-05-04", HANDBOOK)]).await {
        assert_eq!(company.brief("Where is the office?", TODAY).await["answerable"], true);
        for question in [
            "Who is our CFO?",
            "Where is the Berlin office?",
            "How long is Globex's parental leave?",
            "Why did deliveries slip in 2023?",
            "How much does the office cost?",
            "What is our policy on patents?",
        ] {
            let brief = company.brief(question, TODAY).await;
            assert_eq!((&brief["answerable"], quotes(&brief).len()), (&json!(false), 0), "{brief:#}");
        }
    }
}

#[tokio::test]
async fn the_latest_word_comes_first_and_the_earlier_after_it() {
    let minutes = |day: &str, treasurer: &str, logo: &str, guest: &str| {
        let body =
            format!("# Board meeting\n\n## Officers\n\n{treasurer}\n\n## Brand\n\n{logo}\n\n## Guests\n\n- {guest}\n");
        note(&format!("minutes of {day}"), day, &body)
    };
    let mut items = vec![
        minutes(
            "2026-05-12",
            "The board elected Noor Haddad as treasurer.",
            "The logo will stay green after all.",
            "Ivo Brandt",
        ),
        minutes("2026-01-13", "Our treasurer is Piet Visser.", "We decided to make the logo blue.", "Ada Okoye"),
    ];
    items.push(json!({"source_type": "note", "source_ref": "scrap", "body": "Someone said the logo should be red."}));
    for company in companies(&items).await {
        let ask = async |question: &str| {
            company.call("ask", json!({"question": question, "dry_run": true})).await["brief"].take()
        };
        for (question, expected) in [
            ("Who is our treasurer?", &["Noor Haddad", "Piet Visser"][..]),
            ("What did we decide about the logo?", &["green", "blue"]),
            ("Who were the guests at the last meeting?", &["Ivo Brandt", "Ada Okoye"]),
            ("Who were the guests in January?", &["Ada Okoye"]),
        ] {
            let brief = ask(question).await;
            let cited = quotes(&brief);
            assert!(
                cited.len() >= expected.len() && cited.iter().zip(expected).all(|(quote, word)| quote.contains(word)),
                "{brief:#}"
            );
        }
        assert!(quotes(&company.brief("What did we decide about the logo?", "2026-02-01").await)[0].contains("blue"));
    }
}

#[tokio::test]
async fn a_figure_that_a_retrospective_recalls_is_not_todays() {
    let items = [
        note("workshop", "2026-02-03", "The workshop has 14 looms."),
        note("looking back", "2026-06-01", "Back in 2021 the workshop had 3 looms."),
    ];
    for company in companies(&items).await {
        assert_eq!(
            quotes(&company.brief("How many looms does the workshop have?", TODAY).await)[0],
            "The workshop has 14 looms."
        );
        assert!(
            quotes(&company.brief("How many looms did the workshop have in 2021?", TODAY).await)[0].contains("3 looms")
        );
    }
}

#[tokio::test]
async fn a_quote_says_that_its_figure_was_retracted() {
    for company in
        companies(&[note("update", "2026-06-01", "We have 18 months of runway because the grant came in.")]).await
    {
        let question = "Why do we have so much runway?";
        let before = company.brief(question, TODAY).await;
        assert!(!answer(&before).contains("retracted"), "{before:#}");
        let fact = company.list("query_facts", json!({})).await[0]["id"].take();
        company.call("correct_fact", json!({"fact_id": fact, "reason": "The grant fell through."})).await;
        let after = company.brief(question, TODAY).await;
        assert!(answer(&after).contains("What it states as 18 months has since been retracted."), "{after:#}");
        assert!(after["confidence"].as_f64() < before["confidence"].as_f64());
        assert_eq!(company.brief("What is our runway?", TODAY).await["answerable"], false);
    }
}

#[tokio::test]
async fn an_old_figure_is_not_called_the_latest_while_a_later_text_has_one() {
    let company = Company::open(TestStore::sqlite()).await;
    company.ingest([note("autumn", "2025-10-01", "We have 18 months of runway.")]).await;
    assert!(answer(&company.brief("What is our runway?", TODAY).await).contains("is more recent than"));
    let later = "Asked about the runway over lunch, Ann held up her fingers for 7 months.";
    company.ingest([note("spring", "2026-05-20", &format!("The canteen reopened. {later}"))]).await;
    let brief = company.brief("What is our runway?", TODAY).await;
    assert!(!answer(&brief).contains("is more recent than") && quotes(&brief).contains(&later.to_owned()), "{brief:#}");
}

#[tokio::test]
async fn a_broad_question_on_a_transcript_gets_the_discussion_and_not_the_agenda() {
    let filler = |from: usize| {
        (from..from + 45)
            .map(|turn| {
                format!("Ann Lee: Um, so, slide {turn} is next, I suppose.\nBo Chen: Yeah, okay, carry on then.\n")
            })
            .collect::<String>()
    };
    let talk = "Bo Chen: The packaging should be cardboard, I mean.\nAnn Lee: Plastic packaging is cheaper though.\nBo Chen: People hate plastic packaging.\n";
    let body =
        format!("Ann Lee: Today we cover packaging, and then lunch.\n{}{}{}", filler(0), filler(45) + talk, filler(90));
    for company in
        companies(&[json!({"source_type": "call", "source_ref": "meeting", "valid_at": "2026-06-01", "body": body})])
            .await
    {
        let brief = company.brief("Summarize the discussion about packaging.", TODAY).await;
        assert!(quotes(&brief)[0].contains("cardboard") && quotes(&brief)[0].len() <= 700, "{brief:#}");
        assert_eq!(company.brief("Summarize the discussion about volcanoes.", TODAY).await["answerable"], false);
    }
}

#[cfg(feature = "cli")]
#[test]
fn a_command_uses_the_reranker_by_default_and_doctor_reports_it() {
    use mcp_core::testing::run;

    let store = TestStore::sqlite();
    let binary = env!("CARGO_BIN_EXE_decision-brain");
    let doctor = run(store.command(binary).arg("doctor"));
    assert!(doctor.stdout.contains("Texts are not reranked"), "{}", doctor.stdout);
    if std::env::var_os("CI").is_none() {
        return;
    }
    let body = "Visitors sign in at the desk. Staff may bring their dogs to work on Fridays.";
    store.call(binary, "ingest_items", json!({"items": [note("rules", "2026-05-04", body)]})).success();
    // The home folder is empty, so the one command has to fetch the model too.
    let mut ask = store.command(binary);
    ask.envs(std::env::vars().filter(|(name, _)| name.starts_with("SSL_") || name.to_lowercase().ends_with("_proxy")));
    let asked = run(ask.env_remove("HF_HUB_OFFLINE").args(["ask", "Can employees take pets to work?"]));
    assert!(asked.stdout.contains("dogs"), "{}{}", asked.stdout, asked.stderr);
    assert!(run(store.command(binary).arg("doctor")).stdout.contains("Texts are reranked"));
}
