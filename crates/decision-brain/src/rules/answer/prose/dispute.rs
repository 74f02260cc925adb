//! Words a figure on which the sources disagree: the verdict, the sides, and what to do about it.

use mcp_core::wording::{capitalised, counted, joined};

use super::figure::{MAX_CITED_PER_SIDE, MAX_SIDES};
use super::footnotes::Footnotes;
use crate::domain::brief::{NotedContradiction, NotedSide};
use crate::domain::statement::{Statement, count_voices};
use crate::rules::answer::evidence::selection::states_the_same;
use crate::rules::answer::evidence::{Agreement, StatedFigure};
use crate::rules::answer::question::{Premise, Question};
use crate::rules::reconcile::conflict::{Side, turns_on_condition};
use crate::rules::wording::{for_period, owned_label, value_with_condition};
use crate::text::wording::{escaped, is_or_are, quoted};

/// The best answer that the disagreement allows, followed by every side, the later statement first.
pub(super) fn verdict(figure: &StatedFigure, question: &Question, notes: &mut Footnotes) -> String {
    let lead = &figure.sides[0][0];
    let period = for_period(&lead.fact);
    let (topic, be) = (format!("{}{period}", owned_label(lead, &figure.label)), is_or_are(&figure.label));
    let cautious = most_cautious(figure).filter(|_| question.plan.premise == Premise::Cautious);
    let verdict = match (cautious, split_by_condition(figure), best_supported(figure)) {
        (Some(side), ..) => format!(
            "The sources disagree on {topic}, and the figure that you can stand behind is {}",
            side[0].fact.value
        ),
        (_, Some((plain, _)), _) => {
            format!("{topic} {be} {} as things stand, but {}", plain[0].fact.value, scenarios(figure))
        }
        _ if is_restated(figure) => {
            format!("{topic} {be} now given as {}, which restates an earlier figure", lead.fact.value)
        }
        (_, _, Some(side)) => format!("{topic} {be} not settled, but the evidence leans to {}", shared_value(side)),
        _ => format!("{topic} {be} not settled"),
    };
    let verdict = escaped(&capitalised(&verdict));
    if cautious.is_none() && split_by_condition(figure).is_some() {
        // The citations keep the order of the sides, and their markers follow the sentence.
        notes.cite_all(figure.sides.iter().take(MAX_SIDES).map(|side| &side[0]));
        let leads = figure.sides.iter().map(|side| &side[0]);
        let (conditional, plain): (Vec<_>, Vec<_>) = leads.partition(|lead| lead.is_conditional());
        return format!("**{verdict}** {}.", notes.cite_all(plain.into_iter().chain(conditional).take(MAX_SIDES)));
    }
    let stated = cited_values(figure, notes);
    let first = if lead.date() > figure.sides[1][0].date() { "The latest statement" } else { "One statement" };
    format!("**{verdict}.** {first} says {}, against {}.", stated[0], joined(&stated[1..]))
}

/// Sets the sides next to each other, and notes the contradiction.
pub(super) fn disagreement(figure: &StatedFigure, notes: &mut Footnotes) -> Option<String> {
    if figure.agreement == Agreement::Agreed {
        return None;
    }
    let mut lines = vec![format!("**Disagreement.** {}\n", weighing(figure))];
    for side in figure.sides.iter().take(MAX_SIDES) {
        let cited = &side[..side.len().min(MAX_CITED_PER_SIDE)];
        let voices = match count_voices(side) {
            1 => String::new(),
            voices => format!(", from {voices} independent voices"),
        };
        let markers = if is_of_one_value(side) {
            format!(" {}", notes.cite_all(cited))
        } else {
            let each = |it: &Statement| format!("{} {}", escaped(&it.fact.value.to_string()), notes.cite(it));
            format!(", given as {}", joined(&Vec::from_iter(cited.iter().map(each))))
        };
        lines.push(format!(
            "- **{}**{voices}{markers}. Stated {}: {}",
            escaped(&capitalised(&shared_value(side))),
            notes.provenance(&side[0]),
            quoted(&side[0].fact.verbatim_quote),
        ));
    }
    if figure.sides.len() > MAX_SIDES {
        lines.push(format!("- And {}.", counted(figure.sides.len() - MAX_SIDES, "earlier value")));
    }
    note(figure, MAX_CITED_PER_SIDE, notes);
    Some(lines.join("\n"))
}

/// Gives the other values of each earlier period that the brief has cited one value for.
pub(super) fn in_cited_periods(figure: &StatedFigure, notes: &mut Footnotes) -> Option<String> {
    let mut periods = Vec::new();
    for dispute in &figure.disputed_in_trend {
        let lead = &dispute.sides[0][0];
        let Some(period) = lead.fact.period.filter(|_| notes.statements.iter().any(|cited| cited.group == lead.group))
        else {
            continue;
        };
        let values = cited_values(dispute, notes);
        periods.push(format!("{} is given as {}.", period.in_words(), values.join(" and as ")));
        note(dispute, 1, notes);
    }
    (!periods.is_empty()).then(|| format!("**In dispute.** {}", periods.join(" ")))
}

/// What a side says. Its voices may give figures that are only near each other.
fn shared_value(side: &Side) -> String {
    let value = value_with_condition(&side[0].fact);
    if is_of_one_value(side) { value } else { format!("about {value}") }
}

fn is_of_one_value(side: &Side) -> bool {
    side.iter().all(|statement| states_the_same(statement, &side[0]))
}

/// Each figure that hangs on a condition, with that condition.
fn scenarios(figure: &StatedFigure) -> String {
    let conditional = figure.sides.iter().filter(|side| side[0].is_conditional()).take(MAX_SIDES - 1);
    joined(&Vec::from_iter(conditional.map(|side| value_with_condition(&side[0].fact))))
}

fn cited_values(figure: &StatedFigure, notes: &mut Footnotes) -> Vec<String> {
    let cited = |side: &Side| format!("{} {}", escaped(&value_with_condition(&side[0].fact)), notes.cite(&side[0]));
    figure.sides.iter().take(MAX_SIDES).map(cited).collect()
}

fn note(figure: &StatedFigure, cited_per_side: usize, notes: &mut Footnotes) {
    let Agreement::Disputed { id, reason } = &figure.agreement else { return };
    let lead = &figure.sides[0][0];
    let noted = |side: &Side| {
        let markers = side.iter().take(cited_per_side).map(|statement| notes.marker(statement)).collect();
        NotedSide { value: side[0].fact.value.clone(), markers }
    };
    let sides = figure.sides.iter().take(MAX_SIDES).map(noted).collect();
    notes.contradictions.push(NotedContradiction {
        id: *id,
        subject: lead.fact.subject.clone(),
        predicate: lead.fact.predicate.clone(),
        period: lead.fact.period,
        reason: reason.clone(),
        sides,
    });
}

/// What to do about the disagreement, as plain text.
pub(super) fn recommendation(figure: &StatedFigure, question: &Question) -> String {
    let value = |side: &Side| value_with_condition(&side[0].fact);
    let cautious = most_cautious(figure).filter(|_| question.plan.premise == Premise::Cautious);
    match (split_by_condition(figure), cautious, best_supported(figure)) {
        (Some((plain, _)), Some(cautious), _) => format!(
            "Commit to no more than {}, which holds in either case. Say it in full: {} as things stand, and {}.",
            cautious[0].fact.value,
            value(plain),
            scenarios(figure),
        ),
        (Some((plain, _)), None, _) => {
            format!("Never quote one figure alone: it is {} as things stand, and {}.", value(plain), scenarios(figure))
        }
        (None, Some(cautious), _) => {
            format!("Until the sources are reconciled, commit only to the more cautious figure, {}.", value(cautious))
        }
        (None, None, Some(side)) if !is_restated(figure) => {
            format!(
                "Work on {}, which has the stronger evidence, and settle the disagreement openly.",
                shared_value(side)
            )
        }
        _ => match plain_sides(figure)[..] {
            [later, earlier, ..] if later[0].date() > earlier[0].date() => format!(
                "Go by the later statement, {}, for now, and check it with its author before you pass it on.",
                later[0].fact.value
            ),
            _ => "Check with the sources' authors before you quote either side.".to_owned(),
        },
    }
}

/// Why the evidence leans as it does.
fn weighing(figure: &StatedFigure) -> String {
    if split_by_condition(figure).is_some() {
        return if figure.sides.len() == 2 {
            "One figure describes things as they stand, and the other hangs on a condition.".to_owned()
        } else {
            "One figure describes things as they stand, and the others hang on conditions.".to_owned()
        };
    }
    if is_restated(figure) {
        return "The later source restates the figure, so it is the likelier to be right.".to_owned();
    }
    let Some(side) = best_supported(figure) else {
        return "No side is clearly the better supported, and nobody has ruled on them.".to_owned();
    };
    let others = || plain_sides(figure).into_iter().filter(|other| other[0].number != side[0].number);
    let why = if others().all(|other| other[0].is_research()) {
        "is the company's own word"
    } else if others().all(|other| other[0].rank() < side[0].rank()) {
        "comes from a source with a date"
    } else if others().all(|other| count_voices(other) < count_voices(side)) {
        "has more independent voices"
    } else {
        "is stated more firmly"
    };
    format!("{} {why}.", escaped(&capitalised(&shared_value(side))))
}

fn is_restated(figure: &StatedFigure) -> bool {
    let (first, second) = (&figure.sides[0][0], &figure.sides[1][0]);
    first.fact.period.is_some() && !first.is_conditional() && !first.fact.undated && first.date() > second.date()
}

/// The sides that hang on no condition. Evidence can lean only to one of these.
fn plain_sides(figure: &StatedFigure) -> Vec<&Side> {
    figure.sides.iter().filter(|side| !side[0].is_conditional()).collect()
}

fn best_supported(figure: &StatedFigure) -> Option<&Side> {
    let weight = |side: &Side| {
        (side[0].rank(), count_voices(side), side.iter().map(|statement| statement.fact.evidence_tier).max())
    };
    let sides = plain_sides(figure);
    let best = *sides.iter().max_by_key(|side| weight(side))?;
    // However often an earlier reading was repeated, a figure with no period may simply have moved since.
    let (latest, has_no_period) = (&sides[0][0], best[0].fact.period.is_none());
    let may_have_moved = has_no_period
        && latest.fact.value.as_quantity().is_some()
        && latest.date() > best[0].date()
        && latest.fact.evidence_tier >= best[0].fact.evidence_tier;
    (!may_have_moved && sides.iter().filter(|side| weight(side) == weight(best)).count() == 1).then_some(best)
}

/// The figure as things stand and the one under a condition, if that is all the disagreement there is.
fn split_by_condition(figure: &StatedFigure) -> Option<(&Side, &Side)> {
    plain_and_conditional(figure).filter(|_| turns_on_condition(&figure.sides))
}

fn plain_and_conditional(figure: &StatedFigure) -> Option<(&Side, &Side)> {
    let is_conditional = |side: &&Side| side[0].is_conditional();
    Some((figure.sides.iter().find(|side| !is_conditional(side))?, figure.sides.iter().find(is_conditional)?))
}

/// The side that promises least.
fn most_cautious(figure: &StatedFigure) -> Option<&Side> {
    let topic = figure.sides[0][0].fact.predicate.topic();
    let is_cost = ["burn", "churn", "cost", "expense", "debt", "cac"].iter().any(|word| topic.contains(word));
    let sign = if is_cost { -1.0 } else { 1.0 };
    let measured = figure.sides.iter().filter_map(|side| Some((side, sign * side[0].fact.value.as_quantity()?.number)));
    measured.min_by(|left, right| left.1.total_cmp(&right.1)).map(|(side, _)| side)
}
