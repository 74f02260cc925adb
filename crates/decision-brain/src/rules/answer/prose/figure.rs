//! Words the finding on one figure or category: the answer, its trend, its outlook and any disagreement.

use mcp_core::wording::{capitalised, counted, joined};

use super::dispute;
use super::expectation::{self, is_over, lacking_result};
use super::footnotes::Footnotes;
use crate::domain::fact::{Modality, Quantity};
use crate::domain::name::VENTURE;
use crate::domain::statement::{Statement, WINDOW_DAYS, count_voices};
use crate::rules::answer::evidence::{Agreement, StatedFigure};
use crate::rules::answer::question::{Premise, Question};
use crate::rules::wording::{owned_label, value_with_condition};
use crate::text::wording::{age, date, escaped, is_or_are};

pub(super) const MAX_SIDES: usize = 5;
pub(super) const MAX_CITED_PER_SIDE: usize = 3;

/// The paragraphs on one figure.
pub(super) fn paragraphs(figure: &StatedFigure, question: &Question, notes: &mut Footnotes) -> Vec<String> {
    let mut paragraphs = match figure.agreement {
        Agreement::Agreed => vec![agreed(figure, question, notes)],
        Agreement::Disputed { .. } => vec![dispute::verdict(figure, question, notes)],
    };
    paragraphs.splice(..0, expectation::warning(figure, question));
    paragraphs.extend(expectation::counterpart(figure, notes));
    paragraphs.extend(trend(figure, notes));
    paragraphs.extend(expectation::outlook(figure, question, notes));
    paragraphs.extend(dispute::disagreement(figure, notes));
    paragraphs.extend(dispute::in_cited_periods(figure, notes));
    paragraphs.extend(cross_check(figure, notes));
    note_gaps(figure, question, notes);
    paragraphs
}

/// What to do about a figure, as plain text.
pub(super) fn recommendation(figure: &StatedFigure, question: &Question) -> String {
    let (lead, fact) = (&figure.sides[0][0], &figure.sides[0][0].fact);
    if figure.agreement != Agreement::Agreed {
        dispute::recommendation(figure, question)
    } else if let Some(period) = lacking_result(figure, question).filter(|_| is_over(lead, question)) {
        format!("Get the result for {}: {} was only expected.", period.in_words(), value_with_condition(fact))
    } else if !lead.is_placed_in_time() {
        format!("Find out when {} was stated before you rely on it: its source has no date.", fact.value)
    } else if is_stale(lead, question) {
        format!(
            "Get a current reading before you rely on {}: it was stated {}.",
            fact.value,
            age(lead.date(), question.today)
        )
    } else if fact.evidence_tier < 3 || lead.is_research() {
        format!("Treat {} as a lead, and confirm it at first hand before you act on it.", fact.value)
    } else if fact.modality != Modality::Actual {
        format!("Present {} as an expectation, not as a result.", value_with_condition(fact))
    } else if fact.value.as_quantity().is_none() {
        "Take this as current: no source says otherwise.".to_owned()
    } else if let Some(other) = figure.sides.iter().skip(1).find(|side| side[0].is_actual()) {
        format!("Use {}, and say that {} is given too.", fact.value, other[0].fact.value)
    } else {
        format!("Use {}, and give its date when you quote it.", fact.value)
    }
}

fn agreed(figure: &StatedFigure, question: &Question, notes: &mut Footnotes) -> String {
    let (side, lead) = (&figure.sides[0], &figure.sides[0][0]);
    let claim = escaped(&capitalised(&claim(figure, lead, question)));
    let mut text = format!("**{claim}** {}, as stated {}.", notes.cite(lead), notes.provenance(lead));
    let mut heard = vec![lead.voice()];
    let mut others: Vec<&Statement> = Vec::new();
    for statement in side {
        if !heard.contains(&statement.voice()) {
            heard.push(statement.voice());
            others.push(statement);
        }
    }
    if !others.is_empty() {
        let verb = if others.len() == 1 { "agrees" } else { "agree" };
        let markers = notes.cite_all(others.iter().copied().take(MAX_CITED_PER_SIDE));
        text += &format!(" {} {verb} {markers}.", counted(others.len(), "other source"));
    }
    for other in figure.sides.iter().skip(1).take(MAX_SIDES) {
        let (value, marker) = (escaped(&value_with_condition(&other[0].fact)), notes.cite(&other[0]));
        let opening = if other[0].is_conditional() { "It would be" } else { "Also standing:" };
        text += &format!(" {opening} {value} {marker}, stated {}.", notes.provenance(&other[0]));
    }
    text
}

fn claim(figure: &StatedFigure, lead: &Statement, question: &Question) -> String {
    let fact = &lead.fact;
    let is_tally = is_or_are(&figure.label) == "are" && fact.value.as_quantity().is_some_and(|it| it.unit == "count");
    let (label, be) = match (is_tally, lead.subject) {
        (false, _) => (figure.label.clone(), is_or_are(&figure.label)),
        (true, VENTURE) => (format!("the number of {}", figure.label), "is"),
        (true, _) => (format!("number of {}", figure.label), "is"),
    };
    let was = if be == "are" { "were" } else { "was" };
    let verb = match (fact.modality, fact.value.as_quantity()) {
        (Modality::Forecast, _) if is_over(lead, question) => format!("{was} expected to be"),
        (Modality::Forecast, _) => format!("{be} expected to be"),
        (Modality::Conditional, _) => "would be".to_owned(),
        (Modality::Actual, None) => be.to_owned(),
        (Modality::Actual, Some(_)) if figure.is_flow => "came to".to_owned(),
        (Modality::Actual, Some(_)) if fact.period.is_some() => was.to_owned(),
        (Modality::Actual, Some(_)) => "stood at".to_owned(),
    };
    let period = fact.period.map(|period| format!(" in {}", period.in_words())).unwrap_or_default();
    format!("{} {verb} {}{period}", owned_label(lead, &label), value_with_condition(fact))
}

fn trend(figure: &StatedFigure, notes: &mut Footnotes) -> Option<String> {
    // A scenario is measured against the result that stands beside it, and not against the one before that.
    let is_scenario =
        figure.agreement == Agreement::Agreed && figure.sides[0][0].is_conditional() && !figure.is_expectation();
    let (previous, earlier) = figure.trend.split_first().filter(|_| !is_scenario)?;
    let lead = &figure.sides[0][0].fact;
    let movement = match (lead.value.as_quantity(), previous.fact.value.as_quantity()) {
        (Some(now), Some(before)) if figure.agreement == Agreement::Agreed => {
            let be = if lead.modality == Modality::Actual { "is" } else { "would be" };
            let follows_others = figure.sides.len() > 1 || figure.counterpart.is_some();
            let subject = if follows_others { escaped(&lead.value.to_string()) } else { "That".to_owned() };
            format!("{subject} {be} {}", movement(now, before))
        }
        _ => "Earlier it was".to_owned(),
    };
    let mut text = format!("**Trend.** {movement} {}.", point(previous, notes));
    if !earlier.is_empty() && !figure.is_background {
        let points: Vec<_> = earlier.iter().map(|statement| point(statement, notes)).collect();
        text += &format!(" Before that: {}.", joined(&points));
    }
    Some(text)
}

fn movement(now: &Quantity, before: &Quantity) -> String {
    if now == before {
        return "unchanged from".to_owned();
    }
    let direction = if now.number > before.number { "up" } else { "down" };
    let share = ((now.number / before.number - 1.0) * 100.0).abs().round();
    let is_meaningful = now.unit != "percent" && now.number >= 0.0 && before.number > 0.0 && share >= 1.0;
    if is_meaningful && now.max.or(before.max).is_none() {
        format!("{direction} {share}% from")
    } else {
        format!("{direction} from")
    }
}

pub(super) fn point(statement: &Statement, notes: &mut Footnotes) -> String {
    let when = match statement.fact.period {
        Some(period) if !statement.is_actual() || period.last_day() <= statement.date() || period.months() > 1 => {
            format!("in {}", period.in_words())
        }
        _ => format!("on {}", date(statement.date())),
    };
    format!("{} {when} {}", escaped(&statement.fact.value.to_string()), notes.cite(statement))
}

fn cross_check(figure: &StatedFigure, notes: &mut Footnotes) -> Option<String> {
    let [cash, burn] = figure.cash_and_burn.as_ref()?;
    let (held, spent) = (cash.fact.value.as_quantity()?, burn.fact.value.as_quantity()?);
    let months_of_burn = burn.fact.period.map_or(1, |period| period.months());
    if held.unit != spent.unit || spent.number <= 0.0 || held.number < 0.0 {
        return None;
    }
    let months = counted((held.number / spent.number * f64::from(months_of_burn)).round() as usize, "month");
    let (cash, burn) = (point(cash, notes), point(burn, notes));
    Some(format!("**Cross-check.** Cash of {cash} and burn of {burn} work out to about {months} at that rate."))
}

fn note_gaps(figure: &StatedFigure, question: &Question, notes: &mut Footnotes) {
    let lead = &figure.sides[0][0];
    let label = owned_label(lead, &figure.label);
    if let Some(period) = lacking_result(figure, question) {
        notes
            .gaps
            .push(format!("No source states the result for {label} in {}, only an expectation.", period.in_words()));
    } else if let Some(asked) = question.period.as_ref().filter(|asked| lead.fact.period != Some(asked.period)) {
        notes.gaps.push(format!("No source states {label} for {} itself.", asked.period.in_words()));
    } else if is_stale(lead, question) && notes.latest_quote.is_none_or(|later| later <= lead.fact.valid_at) {
        let mut others = figure.sides.iter().map(|side| &side[0]).chain(&figure.outlook);
        let nothing = match (lead.is_actual(), others.any(|other| other.date() > lead.date())) {
            (false, _) => "No expectation for",
            (true, true) => "No result for",
            (true, false) => "Nothing on",
        };
        notes.gaps.push(format!("{nothing} {label} is more recent than {}.", date(lead.date())));
    }
    let values = figure.sides.iter().filter(|side| side[0].is_actual()).map(|side| side[0].fact.value.to_string());
    let values: Vec<_> = values.take(MAX_SIDES).collect();
    if figure.agreement == Agreement::Agreed && values.len() > 1 {
        notes.gaps.push(format!("The sources differ on {label}, giving {}.", joined(&values)));
    }
    if question.plan.premise == Premise::Supposed
        && figure.sides.iter().all(|side| question.words_of_condition(&side[0]) == 0)
    {
        notes.gaps.push(format!("No fact gives {label} for the case that the question supposes."));
    }
    let conditions = figure.sides.iter().take(MAX_SIDES).filter_map(|side| side[0].fact.condition.as_deref());
    let conditions: Vec<_> = conditions.map(|condition| format!("“{condition}”")).collect();
    if !conditions.is_empty() {
        let which = if conditions.len() == 1 { "the" } else { "any" };
        notes
            .gaps
            .push(format!("The facts do not show whether {which} condition ({}) has been met.", conditions.join(", ")));
    } else if figure.sides.len() == 1
        && count_voices(&figure.sides[0]) == 1
        && lead.fact.period.is_none()
        && lead.subject == VENTURE
    {
        notes.gaps.push(format!("Only one source gives this value for {label}."));
    }
    if let Some(base) =
        question.against.filter(|base| figure.trend.iter().all(|point| point.fact.period != Some(*base)))
    {
        notes.gaps.push(format!("No source states {label} for {}.", base.in_words()));
    }
    if lead.fact.value.lacks_currency() {
        notes.gaps.push(format!("Its source names no currency, so {label} is not compared with sums that have one."));
    }
    if lead.is_research() {
        notes.gaps.push(format!("None of the company's own sources states {label}."));
    }
    notes.gaps.extend(figure.unsupported.iter().map(|category| format!("No standing fact supports “{category}”.")));
}

/// Whether a question about the present is answered with an old statement.
pub(super) fn is_stale(lead: &Statement, question: &Question) -> bool {
    let is_history =
        question.period.as_ref().is_some_and(|asked| !asked.is_relative || lead.fact.period == Some(asked.period));
    let is_record = question.wants_extreme();
    !is_history && !is_record && (question.today - lead.date()).num_days() > WINDOW_DAYS
}
