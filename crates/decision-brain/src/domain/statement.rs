//! A stored fact, with the keys and the order by which it is weighed against others.

use std::cmp::Ordering;

use chrono::{DateTime, Datelike, NaiveDate, Utc};

use super::fact::{Claim, Fact, FactStatus, Modality, Proposer, SubjectType, Value, segment_key};
use super::key::key_of;
use super::name::{VENTURE, normal_form};
use super::source::SourceType;

/// Two facts with no period count as being about the same time if they are at most this many days apart.
pub(crate) const WINDOW_DAYS: i64 = 60;

/// A stored fact, with what is needed to weigh it against others.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Statement {
    pub fact: Fact,
    /// Its row's number, which rises with each fact stored.
    pub number: i64,
    /// The number under which this claim was first stored. A new version of the source that repeats the claim keeps it,
    /// so that decisions do not take the claim for a new fact.
    pub first_number: i64,
    /// The key of what it says, by which a person's ruling finds it again in a later version of its source.
    pub claim: i64,
    /// The number of its source's version.
    pub source: i64,
    /// The key that all versions of its source share.
    pub origin: i64,
    pub source_type: SourceType,
    /// The key that its source shares with its copies, or with its author's other mails.
    pub source_voice: i64,
    pub subject: i64,
    pub account: Option<i64>,
    pub rounding: f64,
    /// The key of the facts that it can outdate or contradict. None where many values can hold at once.
    pub group: Option<i64>,
    pub withdrawal: Option<Withdrawal>,
    /// None for a fact of the first release, until its source has been read again.
    pub proposer: Option<Proposer>,
}

/// Why a fact no longer counts, other than by age. It then neither outdates nor contradicts another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Withdrawal {
    /// Its source has a new version.
    Replaced,
    /// A person kept the other side of a contradiction, which was stated at this time.
    Overruled(DateTime<Utc>),
    /// A person put another in its place.
    Corrected,
    /// A person withdrew it.
    Retracted,
    /// Its source was read again, and does not say so.
    Misread,
    /// It was a correction, which a person took back.
    Undone,
}

impl Withdrawal {
    pub(crate) fn status(self) -> FactStatus {
        if matches!(self, Self::Retracted | Self::Undone) { FactStatus::Retracted } else { FactStatus::Superseded }
    }

    /// A fact's status, before it is known whether it has aged.
    pub(crate) fn status_under(withdrawal: Option<Self>) -> FactStatus {
        withdrawal.map_or(FactStatus::Active, Self::status)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Replaced => "replaced",
            Self::Overruled(_) => "overruled",
            Self::Corrected => "corrected",
            Self::Retracted => "retracted",
            Self::Misread => "misread",
            Self::Undone => "undone",
        }
    }

    pub(crate) fn since(self) -> Option<DateTime<Utc>> {
        if let Self::Overruled(since) = self { Some(since) } else { None }
    }

    pub(crate) fn from_parts(name: &str, since: Option<DateTime<Utc>>) -> Option<Self> {
        [Self::Replaced, Self::Corrected, Self::Retracted, Self::Misread, Self::Undone]
            .into_iter()
            .chain(since.map(Self::Overruled))
            .find(|withdrawal| withdrawal.name() == name)
    }
}

impl Statement {
    pub(crate) fn is_active(&self) -> bool {
        self.fact.status == FactStatus::Active
    }

    pub(crate) fn date(&self) -> NaiveDate {
        self.fact.valid_at.date_naive()
    }

    pub(crate) fn day(&self) -> i64 {
        self.date().num_days_from_ce().into()
    }

    /// The day that a result describes: the end of its period, or the day on which it was stated if that is earlier.
    pub(crate) fn described_day(&self) -> NaiveDate {
        self.fact.period.map_or(self.date(), |period| period.last_day().min(self.date()))
    }

    /// Whether its period or its source's date says which time it speaks of.
    pub(crate) fn is_placed_in_time(&self) -> bool {
        self.fact.period.is_some() || !self.fact.undated
    }

    pub(crate) fn unit(&self) -> &str {
        self.fact.value.as_quantity().map_or("text", |quantity| &quantity.unit)
    }

    pub(crate) fn is_actual(&self) -> bool {
        self.fact.modality == Modality::Actual
    }

    pub(crate) fn is_conditional(&self) -> bool {
        self.fact.modality == Modality::Conditional
    }

    pub(crate) fn is_research(&self) -> bool {
        self.source_type == SourceType::Research
    }

    /// How its source ranks, whatever its date.
    pub(crate) fn rank(&self) -> i32 {
        rank(self.is_research(), self.fact.undated)
    }

    /// Who says it, for counting independent voices: the account where known, else its source's author or text.
    pub(crate) fn voice(&self) -> i64 {
        self.account.unwrap_or(self.source_voice)
    }

    /// Whether the two would count alike in every group, signal and decision.
    pub(crate) fn weighs_as(&self, other: &Self) -> bool {
        let keys = |it: &Self| (it.group, it.subject, it.signal_key(), it.voice(), it.rank(), it.withdrawal);
        let terms =
            |it: &Self| (it.fact.valid_at, it.fact.evidence_tier, it.fact.modality, it.fact.period, it.rounding);
        terms(self) == terms(other) && self.fact.condition == other.fact.condition && keys(self) == keys(other)
    }

    /// What it says, as it passed the gate.
    pub(crate) fn as_claim(&self) -> Claim {
        let fact = self.fact.clone();
        Claim {
            subject: fact.subject,
            subject_type: fact.subject_type,
            predicate: fact.predicate,
            segment: fact.segment,
            value: fact.value,
            rounding: self.rounding,
            modality: fact.modality,
            condition: fact.condition,
            period: fact.period,
            day: None,
            evidence_tier: fact.evidence_tier,
            confidence: fact.confidence,
            verbatim_quote: fact.verbatim_quote,
            span: fact.span,
            speaker: fact.speaker,
            account: fact.account,
            proposer: self.proposer.unwrap_or(Proposer::Unknown),
        }
    }

    /// The other party that it concerns: its account where known, else its subject.
    pub(crate) fn party(&self) -> i64 {
        self.account.unwrap_or(self.subject)
    }

    /// Replaces its subject and account with the entities that they were merged into.
    pub(crate) fn follow_merges(&mut self, merged: impl Fn(i64) -> i64) {
        self.subject = merged(self.subject);
        // The company is not an account of its own.
        self.account = self.account.map(merged).filter(|account| *account != VENTURE);
        if self.subject == VENTURE {
            self.fact.subject_type = SubjectType::Venture;
        }
    }

    pub(crate) fn value_key(&self) -> i64 {
        match &self.fact.value {
            Value::Text(name) if self.fact.predicate.topic() == "name" => key_of(&[&normal_form(name)]),
            value => key_of(&[&value.normal_form()]),
        }
    }

    /// The group that the fact belongs in, if its predicate holds one value at a time.
    pub(crate) fn group_key(&self) -> i64 {
        let fact = &self.fact;
        let looks_ahead = match fact.modality {
            Modality::Actual => false,
            Modality::Forecast => true,
            // "9 months once we hire" disputes today's figure; "$2M in Q4 if we close" awaits a result.
            Modality::Conditional => fact.period.is_some_and(|period| period.last_day() >= self.date()),
        };
        let tense = if looks_ahead { "ahead" } else { "now" };
        self.key(&[&self.subject.to_string(), fact.predicate.as_str(), &self.period_name(), self.unit(), tense])
    }

    pub(crate) fn series_key(&self) -> i64 {
        self.key(&[&self.subject.to_string(), self.fact.predicate.as_str()])
    }

    pub(crate) fn signal_key(&self) -> i64 {
        let predicate = self.fact.predicate.as_str();
        let value = self.value_key().to_string();
        match self.fact.value {
            Value::Text(_) if self.fact.predicate.is_stated_by_topic() => key_of(&[predicate]),
            Value::Text(_) => key_of(&[predicate, &value]),
            // Two companies, or two months, with the same figure do not confirm each other.
            Value::Quantity(_) => self.key(&[predicate, &value, &self.subject.to_string(), &self.period_name()]),
        }
    }

    /// Orders facts: the company's own before research, the dated before the undated, then the newer, then the more
    /// confident. The order of ingestion plays no part.
    pub(crate) fn precedence(&self, other: &Self) -> Ordering {
        let (ours, theirs) = (&self.fact, &other.fact);
        (other.rank().cmp(&self.rank()))
            .then(theirs.valid_at.cmp(&ours.valid_at))
            .then(theirs.confidence.total_cmp(&ours.confidence))
            .then(theirs.evidence_tier.cmp(&ours.evidence_tier))
            .then_with(|| {
                (&ours.source_ref, ours.span, self.claim).cmp(&(&theirs.source_ref, theirs.span, other.claim))
            })
    }

    pub(crate) fn segment_key(&self) -> Option<i64> {
        self.fact.segment.as_deref().map(segment_key)
    }

    /// A key that sets its segment apart. That of the whole is the key of the parts alone, as stores hold it.
    fn key(&self, parts: &[&str]) -> i64 {
        let segment = self.segment_key().map(|key| key.to_string());
        key_of(&[parts, segment.as_deref().as_slice()].concat())
    }

    fn period_name(&self) -> String {
        self.fact.period.map(String::from).unwrap_or_default()
    }
}

/// The company's own word ranks above research, and within each a dated source above one that may be of any age.
pub(crate) fn rank(is_research: bool, is_undated: bool) -> i32 {
    1 - 2 * i32::from(is_research) - i32::from(is_undated)
}

/// The key of what a claim says, with names as the entities that they stand for before any merge.
pub(crate) fn claim_key(claim: &Claim, subject: i64, account: Option<i64>) -> i64 {
    let (subject, account) = (subject.to_string(), account.map(|account| account.to_string()));
    key_of(&[&Claim { subject, account, ..claim.clone() }.identity()])
}

/// How many independent voices stand behind some statements.
pub(crate) fn count_voices<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> usize {
    statements.into_iter().map(Statement::voice).collect::<std::collections::HashSet<_>>().len()
}

/// Reads a statement such as `18 day=3 tier=4 period=2026-03 if=hiring` for the tests of the pure rules.
#[cfg(test)]
pub(crate) fn statement(description: &str) -> Statement {
    use crate::domain::passage::Span;

    let value = description.split(' ').next().unwrap();
    let option = |name: &str| description.split(' ').find_map(|part| part.strip_prefix(name)?.strip_prefix('='));
    let number = |name, default: f64| option(name).map_or(default, |text| text.parse().unwrap());
    let valid_at = DateTime::from_timestamp(1_767_225_600 + number("day", 0.0) as i64 * 86_400, 0).unwrap();
    let key = key_of(&[description]);
    let fact = Fact {
        id: uuid::Uuid::from_u128(key as u128),
        subject: "Loom".into(),
        subject_type: SubjectType::Venture,
        predicate: "runway:months".parse().unwrap(),
        value: match (value.parse(), option("max")) {
            (Ok(low), Some(max)) => Value::range(low, max.parse().unwrap(), "months"),
            (Ok(number), None) => Value::number(number, "months"),
            _ => Value::text(value),
        },
        modality: match option("if") {
            Some(_) => Modality::Conditional,
            None => option("modality").unwrap_or("actual").parse().unwrap(),
        },
        condition: option("if").map(|condition| format!("if {condition}")),
        period: option("period").map(|period| period.parse().unwrap()),
        segment: option("segment").map(String::from),
        evidence_tier: number("tier", 3.0) as u8,
        confidence: 0.9,
        verbatim_quote: description.into(),
        span: Span { start: 0, end: description.len() },
        source_id: uuid::Uuid::nil(),
        source_ref: description.into(),
        valid_at,
        undated: option("date") == Some("none"),
        learned_at: valid_at,
        status: FactStatus::Active,
        speaker: None,
        account: None,
        corrected_by: None,
    };
    Statement {
        fact,
        number: key,
        first_number: key,
        claim: key,
        source: key,
        origin: key,
        source_type: option("type").unwrap_or("note").parse().unwrap(),
        source_voice: key,
        subject: VENTURE,
        account: None,
        rounding: number("rounding", 0.5),
        group: None,
        withdrawal: None,
        proposer: Some(Proposer::Rules),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stores hold these keys, so with other ones a new fact would never meet the stored facts that it bears on.
    #[test]
    fn a_fact_has_the_same_keys_in_every_version() {
        let fact = statement("18 period=2026-03");
        assert_eq!(
            [fact.value_key(), fact.group_key(), fact.signal_key()],
            [2221749323119666964, 5154568045927773206, 4709447354404402851]
        );
        assert_eq!(fact.series_key(), 9019765432171683588);
    }

    #[test]
    fn a_segment_has_keys_of_its_own_however_it_is_spelled() {
        let keys = |text| {
            let fact = statement(text);
            [fact.group_key(), fact.series_key(), fact.signal_key()]
        };
        assert_eq!(keys("18 segment=Services"), keys("18 segment=service"));
        for other in ["18", "18 segment=Europe"] {
            assert!(keys("18 segment=Services").iter().all(|key| !keys(other).contains(key)));
        }
    }
}
