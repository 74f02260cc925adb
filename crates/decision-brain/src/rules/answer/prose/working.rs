//! Words a calculation: its result, its working, and the figures behind it.

use mcp_core::wording::counted;
use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;

use super::footnotes::Footnotes;
use crate::domain::figure::{Breakdown, Figure, Operation};
use crate::rules::answer::evidence::arrangement::FIGURE_FIT;
use crate::rules::answer::working::Working;
use crate::rules::compute::{Backing, Expression, Measure, Operand, Quote};
use crate::text::wording::{escaped, quoted, short_name, shortened};

/// Hosts cut long results, so a longer calculation cites only its first operands.
const MAX_OPERANDS_CITED: usize = 24;
const MAX_ROWS_WORDED: usize = 12;
const MAX_LABEL_CHARACTERS: usize = 100;

/// The paragraphs on a calculation, and its figure. A list cites its operands, and has no result.
pub(super) fn paragraphs(working: &Working, notes: &mut Footnotes) -> (Vec<String>, Option<Figure>) {
    let result = working.expression.as_ref().map(|expression| (expression, expression.evaluate()));
    let (mut opening, mut paragraphs, mut figure, mut markers) =
        (escaped(&working.opening), Vec::new(), None, Vec::new());
    if let Some((expression, result)) = &result {
        let cited = expression.operands().into_iter().take(MAX_OPERANDS_CITED).map(|operand| marker(operand, notes));
        let cited: Vec<_> = cited.collect();
        markers =
            cited.iter().enumerate().filter(|(at, marker)| !cited[..*at].contains(marker)).map(|(_, it)| *it).collect();
        match result {
            _ if working.operation == Operation::List => {}
            Ok(result) => {
                opening += &format!(" {}", escaped(&result.in_words()));
                if !matches!(expression, Expression::Operand(_)) {
                    let formula = formula(expression, &cited, &escaped);
                    paragraphs.push(format!("**Working.** {formula} = {}.", escaped(&result.in_words())));
                }
                figure = (working.fit >= FIGURE_FIT).then(|| Figure {
                    number: result.to_f64(),
                    unit: result.unit.clone(),
                    operation: working.operation,
                    formula: formula(expression, &cited, &str::to_owned),
                    operands: markers.clone(),
                });
            }
            Err(cause) => opening = format!("That cannot be worked out, since {}", escaped(&cause.to_string())),
        }
    }
    for quote in working.quotes.iter().take(MAX_OPERANDS_CITED) {
        let marker = notes.quote_marker(quote);
        markers.extend((!markers.contains(&marker)).then_some(marker));
    }
    let origin = origin(&markers, notes);
    let markers = String::from_iter(markers.iter().map(|marker| format!(" [{marker}]")));
    let remarks = String::from_iter(working.remarks.iter().map(|remark| format!(" {}", escaped(remark))));
    paragraphs.insert(0, format!("**{opening}**{markers}{origin}.{remarks}"));
    // A sum or a change over time has already named its periods.
    let is_told = |breakdown: &&Breakdown| breakdown.is_series && figure.is_some();
    paragraphs.extend(working.breakdown.iter().filter(|breakdown| !is_told(breakdown)).map(rows));
    notes.gaps.extend(working.gaps.iter().cloned());
    (paragraphs, figure)
}

/// The rows that come nearest to a question that no figure answers.
pub(super) fn near_cells(quotes: &[Quote], notes: &mut Footnotes) -> Option<String> {
    let line = |quote: &Quote| {
        let (marker, name) = (notes.quote_marker(quote), escaped(short_name(&quote.source_ref)));
        format!("- {} [{marker}], in {name}.", quoted(&quote.passage.text))
    };
    let lines: Vec<_> = quotes.iter().map(line).collect();
    (!lines.is_empty())
        .then(|| format!("**No one figure answers this, but these tables bear on it:**\n\n{}", lines.join("\n")))
}

fn marker(operand: &Operand, notes: &mut Footnotes) -> usize {
    match &operand.backing {
        Backing::Fact(statement) => notes.marker(statement),
        Backing::Quote(quote) => {
            let marker = notes.quote_marker(quote);
            operand.noted_on(&mut notes.citations[marker - 1])
        }
    }
}

fn formula(expression: &Expression, markers: &[usize], safe: &dyn Fn(&str) -> String) -> String {
    let mut markers = markers.iter();
    expression.formula(&mut |operand| {
        let label = shortened(&operand.label, MAX_LABEL_CHARACTERS);
        let label = if label.is_empty() { label } else { format!(" ({label})") };
        let marker = markers.next().map(|marker| format!(" [{marker}]")).unwrap_or_default();
        format!("{}{marker}", safe(&format!("{}{label}", operand.measure.in_words())))
    })
}

/// ", from report.pdf" or ", from 3 sources".
fn origin(markers: &[usize], notes: &Footnotes) -> String {
    let mut cited: Vec<_> = markers.iter().map(|marker| &notes.citations[marker - 1]).collect();
    cited.sort_by_key(|citation| citation.source_id);
    cited.dedup_by_key(|citation| citation.source_id);
    match cited[..] {
        [] => String::new(),
        [only] => format!(", from {}", escaped(short_name(&only.source_ref))),
        _ => format!(", from {}", counted(cited.len(), "source")),
    }
}

fn rows(breakdown: &Breakdown) -> String {
    let shown = &breakdown.rows[..breakdown.rows.len().min(MAX_ROWS_WORDED)];
    let mut lines: Vec<_> = (shown.iter())
        .map(|row| {
            let measure = Measure::new(Decimal::from_f64(row.number).unwrap_or_default(), &breakdown.unit);
            format!("- {}: {}", escaped(&shortened(&row.label, MAX_LABEL_CHARACTERS)), escaped(&measure.in_words()))
        })
        .collect();
    let more = breakdown.rows.len() - shown.len() + breakdown.left_out;
    lines.extend((more > 0).then(|| format!("- And {more} more.")));
    lines.join("\n")
}
