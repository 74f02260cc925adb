//! Checks the figures of a draft against the record.

mod evidence;

use mcp_core::arguments::{require_text, validated};
use mcp_core::codes::TOO_LARGE;
use mcp_core::page::{Cursor, Limit, Listing, Paging, fitting};
use mcp_core::wording::grouped;
use mcp_core::{Caller, Error, Result, now};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) use self::evidence::Record;
use super::{Brain, READ};
use crate::domain::figure::{CheckedClaim, Verdict};
use crate::domain::passage::Span;
use crate::domain::time::Moment;
use crate::rules::answer::question::Dating;
use crate::rules::check::draft::Draft;
use crate::rules::check::verdict::Judgement;
use crate::rules::extract::stated_date;
use crate::text::wording::{shortened, without_markup};

const MAX_CLAIMS: usize = 1000;
const SENTENCE_CHARACTERS: usize = 200;

/// A draft to check.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckText {
    /// The draft, as plain text or Markdown. Keep its headings, which often give the period.
    #[schemars(length(min = 1, max = 100_000))]
    pub text: String,
    /// Check against the sources dated up to this date (2026-03-31) or time stamp, and read "last month" from it.
    #[schemars(length(max = 64))]
    pub as_of: Option<String>,
    /// The most claims to return.
    #[serde(default)]
    pub limit: Limit<200>,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<Cursor>,
}

/// A draft's figures, checked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckedText {
    /// How many of its figures are supported, on all pages together.
    pub supported: usize,
    /// How many are contradicted.
    pub contradicted: usize,
    /// How many are outdated.
    pub outdated: usize,
    /// How many the record does not tell.
    pub unsupported: usize,
    /// One for each figure, in the order of the draft.
    pub claims: Vec<CheckedClaim>,
    /// Where the page stands in the list.
    #[serde(flatten)]
    pub paging: Paging,
}

impl CheckText {
    /// A draft, to be checked against all that is known now.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), as_of: None, limit: Limit::default(), cursor: None }
    }
}

impl Brain {
    /// Gives each figure of a draft a verdict, with what the record says in its place.
    pub async fn check_text(&self, caller: &Caller, request: CheckText) -> Result<CheckedText> {
        let listing =
            Listing::new("check_text", &(&request.text, &request.as_of)).if_empty("The text states no figure.");
        let (start, limit) = (listing.position(request.cursor.as_ref())?.unwrap_or(0), request.limit.get());
        let mut checked = self.check_whole_text(caller, request).await?;
        let rest = checked.claims.split_off(checked.claims.len().min(start));
        let end = start + fitting(&rest, limit);
        (checked.claims, checked.paging) = listing.page(rest, limit, checked.paging.total_count, |_| end);
        Ok(checked)
    }

    /// The same with every claim on one page, for a reader that has no limit.
    pub(crate) async fn check_whole_text(&self, caller: &Caller, request: CheckText) -> Result<CheckedText> {
        caller.require(READ)?;
        self.catch_up_at_first(caller).await;
        let CheckText { text, as_of, .. } = validated(request)?;
        require_text("text", &text)?;
        let as_of = Moment::argument("as_of", as_of.as_deref())?;
        let claims = caller.unless_cancelled(Box::pin(self.claims_in(&text, as_of))).await??;
        let count = |verdict| claims.iter().filter(|claim| claim.verdict == verdict).count();
        let mut paging = Paging::default();
        paging.total_count = claims.len() as u64;
        Ok(CheckedText {
            supported: count(Verdict::Supported),
            contradicted: count(Verdict::Contradicted),
            outdated: count(Verdict::Outdated),
            unsupported: count(Verdict::Unsupported),
            claims,
            paging,
        })
    }

    async fn claims_in(&self, text: &str, as_of: Option<Moment>) -> Result<Vec<CheckedClaim>> {
        let today =
            stated_date(text, self.profile().order()).or(as_of.map(|moment| moment.date)).unwrap_or(now().date_naive());
        let dating = Dating { today, fiscal_year_start: self.profile().fiscal_year_start() };
        let draft = Draft::new(text);
        let mut record = Record::open(self, &draft.name_keys(), dating, as_of.map(Moment::end)).await?;
        let assertions = draft.assertions(dating, record.horizon, &record.names, &self.vocabulary);
        if assertions.len() > MAX_CLAIMS {
            let message = format!(
                "The text has {} figures, and {} can be checked at once.",
                grouped(assertions.len()),
                grouped(MAX_CLAIMS)
            );
            return Err(Error::new(TOO_LARGE, message, "Check it a section at a time.").with_field("text"));
        }
        let mut claims = Vec::new();
        for assertion in assertions {
            let Judgement { verdict, record, figure, disagreement, mut citations } = record.judge(&assertion).await?;
            self.locate_and_date(&mut citations).await?;
            let (start, written) =
                (text[..assertion.stated.bytes.start].chars().count(), &text[assertion.stated.bytes]);
            claims.push(CheckedClaim {
                span: Span { start, end: start + written.chars().count() },
                text: written.to_owned(),
                sentence: shortened(&without_markup(&text[assertion.sentence]), SENTENCE_CHARACTERS),
                verdict,
                record,
                figure,
                disagreement,
                citations,
            });
        }
        Ok(claims)
    }
}
