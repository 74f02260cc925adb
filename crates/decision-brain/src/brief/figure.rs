//! Words the finding on one figure or category: the answer, its trend, its outlook and any disagreement.

use super::evidence::{Figure, Standing};
use super::footnotes::Footnotes;
use super::question::Question;
use super::wording::{
    age, capitalised, counted, date, escaped, is_or_are, joined, owned_label, quoted, value_with_condition,
};
use super::{NotedContradiction, NotedSide};
use crate::fact::{Modality, Quantity};
use crate::reconcile::conflict::Side;
use crate::reconcile::{Statement, WINDOW_DAYS, count_voices};

const MAX_SIDES: usize = 5;
const MAX_CITED_PER_SIDE: usize = 3;

/// The paragraphs on one figure.
pub(super) fn paragraphs(figure: &Figure, question: &Question, notes: &mut Footnotes) -> Vec<String> {
    let is_disputed = figure.standing != Standing::Agreed;
    let mut paragraphs = vec![if is_disputed { disputed(figure, notes) } else { agreed(figure, question, notes) }];
    paragraphs.extend(total(figure, question, notes).or_else(|| trend(figure, notes)));
    paragraphs.extend(figure.outlook.as_ref().map(|outlook| {
        let period = outlook.fact.period.map(|period| format!(" for {}", period.in_words())).unwrap_or_default();
        let (value, marker) = (escaped(&value_with_condition(&outlook.fact)), notes.cite(outlook));
        format!("**Outlook.** The expectation{period} is {value} {marker}, stated {}.", notes.when(outlook.date()))
    }));
    paragraphs.extend(disagreement(figure, notes));
    paragraphs.extend(cross_check(figure, notes));
    note_gaps(figure, question, notes);
    paragraphs
}

/// Sets the sides next to each other, and notes the contradiction.
pub(super) fn disagreement(figure: &Figure, notes: &mut Footnotes) -> Option<String> {
    let Standing::Disputed { id, reason } = &figure.standing else { return None };
    let lead = &figure.sides[0][0];
    let mut lines = vec![format!("**Disagreement.** {}\n", weighing(figure))];
    let mut sides = Vec::new();
    for side in figure.sides.iter().take(MAX_SIDES) {
        let cited = &side[..side.len().min(MAX_CITED_PER_SIDE)];
        let voices = match count_voices(side) {
            1 => String::new(),
            voices => format!(", from {voices} independent voices"),
        };
        lines.push(format!(
            "- **{}**{voices} {}. Stated {}: {}",
            escaped(&capitalised(&value_with_condition(&side[0].fact))),
            notes.cite_all(cited),
            notes.provenance(&side[0]),
            quoted(&side[0].fact.verbatim_quote),
        ));
        let markers = cited.iter().map(|statement| notes.marker(statement)).collect();
        sides.push(NotedSide { value: side[0].fact.value.clone(), markers });
    }
    if figure.sides.len() > MAX_SIDES {
        lines.push(format!("- And {}.", counted(figure.sides.len() - MAX_SIDES, "earlier value")));
    }
    notes.contradictions.push(NotedContradiction {
        id: *id,
        subject: lead.fact.subject.clone(),
        predicate: lead.fact.predicate.clone(),
        period: lead.fact.period,
        reason: reason.clone(),
        sides,
    });
    Some(lines.join("\n"))
}

/// What to do about a figure, as plain text.
pub(super) fn recommendation(figure: &Figure, question: &Question) -> String {
    let lead = &figure.sides[0][0];
    let value = |side: &Side| value_with_condition(&side[0].fact);
    if figure.standing == Standing::Agreed {
        return if is_stale(lead, question) {
            format!(
                "Get a current reading before you rely on {}: it was stated {}.",
                lead.fact.value,
                age(lead.date(), question.today)
            )
        } else if lead.fact.evidence_tier < 3 || lead.is_research() {
            format!("Treat {} as a lead, and confirm it at first hand before you act on it.", lead.fact.value)
        } else if lead.fact.modality != Modality::Actual {
            format!("Present {} as an expectation, not as a result.", value(&figure.sides[0]))
        } else {
            format!("Use {}, and give its date when you quote it.", lead.fact.value)
        };
    }
    let cautious = most_cautious(figure).filter(|_| question.wants_caution());
    match (split_by_condition(figure), cautious, best_supported(figure)) {
        (Some((plain, conditional)), Some(cautious), _) => format!(
            "Commit to no more than {}, which holds in either case. Say it in full: {} as things stand, and {}.",
            cautious[0].fact.value,
            value(plain),
            value(conditional),
        ),
        (Some((plain, conditional)), None, _) => {
            format!("Never quote one figure alone: it is {} as things stand, and {}.", value(plain), value(conditional))
        }
        (None, Some(cautious), _) => {
            format!("Until the sources are reconciled, commit only to the more cautious figure, {}.", value(cautious))
        }
        (None, None, Some(side)) if lead.fact.period.is_none() => {
            format!("Work on {}, which has the stronger evidence, and settle the disagreement openly.", value(side))
        }
        _ => format!(
            "Go by the later statement, {}, for now, and check it with its author before you pass it on.",
            lead.fact.value
        ),
    }
}

fn agreed(figure: &Figure, question: &Question, notes: &mut Footnotes) -> String {
    let (side, lead) = (&figure.sides[0], &figure.sides[0][0]);
    let claim = escaped(&capitalised(&claim(figure, lead)));
    let mut text = format!("**{claim}** {}, as stated {}.", notes.cite(lead), notes.provenance(lead));
    if lead.fact.period.is_some() && question.wants_highest() != question.wants_lowest() {
        let end = if question.wants_highest() { "highest" } else { "lowest" };
        text += &format!(" That is the {end} of the periods compared.");
    }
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
        text += &format!(" Also standing: {value} {marker}, stated {}.", notes.provenance(&other[0]));
    }
    text
}

fn claim(figure: &Figure, lead: &Statement) -> String {
    let fact = &lead.fact;
    let be = is_or_are(&figure.label);
    let verb = match (fact.modality, fact.value.as_quantity()) {
        (Modality::Forecast, _) => format!("{be} expected to be"),
        (Modality::Conditional, _) => "would be".to_owned(),
        (Modality::Actual, None) => be.to_owned(),
        (Modality::Actual, Some(_)) if figure.is_flow => "came to".to_owned(),
        (Modality::Actual, Some(_)) => "stood at".to_owned(),
    };
    let period = fact.period.map(|period| format!(" in {}", period.in_words())).unwrap_or_default();
    format!("{} {verb} {}{period}", owned_label(lead, &figure.label), value_with_condition(fact))
}

fn disputed(figure: &Figure, notes: &mut Footnotes) -> String {
    let lead = &figure.sides[0][0];
    let period = lead.fact.period.map(|period| format!(" for {}", period.in_words())).unwrap_or_default();
    let topic = escaped(&capitalised(&format!("{}{period}", owned_label(lead, &figure.label))));
    let mut stated = figure.sides.iter().take(MAX_SIDES).map(|side| {
        let (value, marker) = (escaped(&value_with_condition(&side[0].fact)), notes.cite(&side[0]));
        (value, format!("{marker} ({}, {})", date(side[0].date()), age(side[0].date(), notes.today)))
    });
    let (value, support) = stated.next().unwrap_or_default();
    let rest: Vec<_> = stated.map(|(value, support)| format!("{value} {support}")).collect();
    let be = is_or_are(&figure.label);
    format!("**{topic} {be} in dispute: {value}** {support}, against {}.", joined(&rest))
}

/// Which way the evidence leans.
fn weighing(figure: &Figure) -> String {
    let (first, second) = (&figure.sides[0][0], &figure.sides[1][0]);
    if split_by_condition(figure).is_some() {
        return "One figure describes things as they stand, and the other hangs on a condition.".to_owned();
    }
    if first.fact.period.is_some() && first.date() > second.date() {
        return "The later source restates the figure, so it is the likelier to be right.".to_owned();
    }
    match best_supported(figure) {
        Some(side) => {
            let has_most_voices =
                figure.sides.iter().filter(|other| count_voices(*other) >= count_voices(side)).count() == 1;
            let why = if has_most_voices { "more independent voices" } else { "the firmer statement" };
            format!("The evidence leans to {}, which has {why} behind it.", escaped(&side[0].fact.value.to_string()))
        }
        None => "The sides are equally well supported, and nobody has ruled on them.".to_owned(),
    }
}

fn best_supported(figure: &Figure) -> Option<&Side> {
    let weight = |side: &Side| {
        (!side[0].is_research(), count_voices(side), side.iter().map(|statement| statement.fact.evidence_tier).max())
    };
    let best = figure.sides.iter().max_by_key(|side| weight(side))?;
    (figure.sides.iter().filter(|side| weight(side) == weight(best)).count() == 1).then_some(best)
}

fn split_by_condition(figure: &Figure) -> Option<(&Side, &Side)> {
    let is_conditional = |side: &&Side| side[0].fact.modality == Modality::Conditional;
    Some((figure.sides.iter().find(|side| !is_conditional(side))?, figure.sides.iter().find(is_conditional)?))
}

/// The side that promises least.
fn most_cautious(figure: &Figure) -> Option<&Side> {
    let topic = figure.sides[0][0].fact.predicate.topic();
    let is_cost = ["burn", "churn", "cost", "expense", "debt", "cac"].iter().any(|word| topic.contains(word));
    let sign = if is_cost { -1.0 } else { 1.0 };
    let measured = figure.sides.iter().filter_map(|side| Some((side, sign * side[0].fact.value.as_quantity()?.number)));
    measured.min_by(|left, right| left.1.total_cmp(&right.1)).map(|(side, _)| side)
}

fn trend(figure: &Figure, notes: &mut Footnotes) -> Option<String> {
    let (previous, earlier) = figure.trend.split_first()?;
    let lead = &figure.sides[0][0].fact;
    let movement = match (lead.value.as_quantity(), previous.fact.value.as_quantity()) {
        (Some(now), Some(before)) if figure.standing == Standing::Agreed => {
            format!("That is {}", movement(now, before))
        }
        _ => "Earlier it was".to_owned(),
    };
    let mut text = format!("**Trend.** {movement} {}.", point(previous, notes));
    if !earlier.is_empty() {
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

fn point(statement: &Statement, notes: &mut Footnotes) -> String {
    let when = match statement.fact.period {
        Some(period) => format!("in {}", period.in_words()),
        None => format!("on {}", date(statement.date())),
    };
    format!("{} {when} {}", escaped(&statement.fact.value.to_string()), notes.cite(statement))
}

/// Adds up the months or quarters of a year or quarter that has no figure of its own.
fn total(figure: &Figure, question: &Question, notes: &mut Footnotes) -> Option<String> {
    let (asked, lead) = (question.period.as_ref()?.period, &figure.sides[0][0]);
    let is_inside = |part: &&Statement| part.fact.period.is_some_and(|own| own != asked && asked.contains(own));
    let parts: Vec<_> = std::iter::once(lead).chain(&figure.trend).filter(is_inside).collect();
    let mut sum =
        lead.fact.value.as_quantity().filter(|quantity| quantity.unit != "percent" && quantity.max.is_none())?.clone();
    if !figure.is_flow || parts.len() < 2 || question.wants_highest() || question.wants_lowest() {
        return None;
    }
    sum.number = parts.iter().filter_map(|part| part.fact.value.as_quantity()).map(|part| part.number).sum();
    sum.number = (sum.number * 100.0).round() / 100.0;
    let whole = asked.months() / lead.fact.period?.months();
    let noun = if lead.fact.period?.months() == 1 { "months" } else { "quarters" };
    let points: Vec<_> = parts.iter().rev().map(|part| point(part, notes)).collect();
    let (count, asked) = (parts.len(), asked.in_words());
    Some(format!(
        "**In all.** {count} of the {whole} {noun} of {asked} are on record, and add up to {sum}: {}.",
        joined(&points)
    ))
}

fn cross_check(figure: &Figure, notes: &mut Footnotes) -> Option<String> {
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

fn note_gaps(figure: &Figure, question: &Question, notes: &mut Footnotes) {
    let lead = &figure.sides[0][0];
    let label = owned_label(lead, &figure.label);
    if let Some(asked) = question.period.as_ref().filter(|asked| lead.fact.period != Some(asked.period)) {
        notes.gaps.push(format!("No source states {label} for {} itself.", asked.period.in_words()));
    } else if is_stale(lead, question) {
        notes.gaps.push(format!("Nothing on {label} is more recent than {}.", date(lead.date())));
    }
    if let Some((_, conditional)) = split_by_condition(figure) {
        let condition = conditional[0].fact.condition.as_deref().unwrap_or_default();
        notes.gaps.push(format!("The facts do not show whether the condition (“{condition}”) has been met."));
    } else if figure.sides.len() == 1 && count_voices(&figure.sides[0]) == 1 && lead.fact.period.is_none() {
        notes.gaps.push(format!("Only one source speaks to {label}."));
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
    let is_record = question.wants_highest() || question.wants_lowest();
    !is_history && !is_record && (question.today - lead.date()).num_days() > WINDOW_DAYS
}
