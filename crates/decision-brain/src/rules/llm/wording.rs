//! The prompt that asks a language model to word a brief from the evidence that the rules chose.

use mcp_core::model::Question;
use serde::Deserialize;
use serde_json::json;

use super::fenced;
use super::grounding::{self, Fault};
use crate::domain::brief::{Author, Brief, Citation};
use crate::text::wording::escaped;

/// The reply.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Wording {
    pub answer: String,
    pub recommendation: String,
}

/// The question. With `refused`, it is the second one, and says what was wrong with the first reply.
pub(crate) fn question(brief: &Brief, proposal: Option<&str>, refused: Option<&str>) -> Question {
    let material = json!({
        "question": brief.question,
        "proposal": proposal,
        "evidence": brief.citations.iter().map(evidence).collect::<Vec<_>>(),
        "computed": brief.figure.as_ref().map(|figure| json!({ "figure": figure.in_words(), "working": figure.formula })),
        "disagreements": brief.contradictions_noted.iter().map(|noted| &noted.reason).collect::<Vec<_>>(),
        "gaps": brief.open_gaps,
        "first_draft": { "answer": brief.answer, "recommendation": brief.recommendation },
    });
    let mut prompt = fenced("material", &format!("{material:#}"));
    if let Some(why) = refused {
        prompt +=
            &format!("\n\nYour last reply was refused. Write it again without this fault:\n{}", fenced("fault", why));
    }
    let text = json!({ "type": "string" });
    let properties = json!({ "answer": text, "recommendation": text });
    let schema = json!({ "type": "object", "properties": properties, "required": ["answer", "recommendation"] });
    Question::new(prompt, schema).instructions(include_str!("wording.md"))
}

impl Wording {
    /// The brief in these words, if they keep to its evidence. All but the wording stays as the rules made it.
    pub(crate) fn applied_to(self, brief: &Brief, proposal: Option<&str>) -> Result<Brief, Fault> {
        let mut answer = grounding::with_single_markers(self.answer.trim());
        let recommendation = grounding::with_single_markers(self.recommendation.trim());
        grounding::check_answer(&answer, brief)?;
        grounding::check_recommendation(&recommendation, brief, proposal)?;
        // The working stays as the rules wrote it.
        answer.extend(
            brief
                .answer
                .split("\n\n")
                .filter(|it| it.starts_with("**Working.**"))
                .flat_map(|working| ["\n\n", working]),
        );
        if !brief.open_gaps.is_empty() {
            answer += &format!("\n\n**Gaps.** {}", escaped(&brief.open_gaps.join(" ")));
        }
        Ok(Brief { answer, recommendation, worded_by: Author::Model, ..brief.clone() })
    }
}

fn evidence(citation: &Citation) -> serde_json::Value {
    let fact = citation.fact.as_ref().map(|fact| {
        json!({
            "subject": fact.subject,
            "predicate": fact.predicate,
            "segment": fact.segment,
            "value": fact.value.to_string(),
            "modality": fact.modality,
            "condition": fact.condition,
            "period": fact.period.map(|period| period.in_words()),
            "speaker": fact.speaker,
            "account": fact.account,
        })
    });
    json!({
        "marker": format!("[{}]", citation.marker),
        "quote": citation.quote,
        "source_type": citation.source_type,
        "date": citation.valid_at.date_naive(),
        "fact": fact,
    })
}
