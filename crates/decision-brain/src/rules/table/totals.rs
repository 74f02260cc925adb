//! Finds the rows that add up others, by adding.

use rust_decimal::Decimal;

use super::written::Written;

/// How many rows a total is tried against, if it is called one and if it is not.
const MAX_PARTS: usize = 80;
const MAX_PARTS_UNCALLED: usize = 20;

/// A row's numbers, and whether its label, or the lack of one, leads a reader to expect a total.
pub(super) struct Figures<'a> {
    pub cells: Vec<Option<&'a Written>>,
    pub is_expected: bool,
}

/// For each row, the rows that it is the sum of. A subtotal stands for its parts in the totals that follow.
pub(super) fn parts(rows: &[Figures]) -> Vec<Vec<usize>> {
    let mut open: Vec<usize> = Vec::new();
    let mut found = Vec::with_capacity(rows.len());
    for (index, row) in rows.iter().enumerate() {
        let parts = parts_of(row, rows, &open);
        if let Some(first) = parts.first() {
            open.truncate(open.partition_point(|other| other < first));
        }
        open.push(index);
        found.push(parts);
    }
    found
}

fn parts_of(total: &Figures, rows: &[Figures], open: &[usize]) -> Vec<usize> {
    let has_amounts = |row: &Figures| row.cells.iter().flatten().any(|cell| !cell.is_percent() && !cell.is_nil);
    let is_of_amounts = has_amounts(total);
    let counts = |cell: &&Written| !(cell.number.is_zero() && total.is_expected || is_of_amounts && cell.is_percent());
    let mut sums: Vec<_> = (total.cells.iter().enumerate())
        .filter_map(|(column, cell)| Some((column, cell.filter(counts)?, Decimal::ZERO)))
        .collect();
    let is_share = |row: &Figures| !has_amounts(row) && row.cells.iter().flatten().any(|cell| cell.is_percent());
    let candidates = open.iter().rev().take(if total.is_expected { MAX_PARTS } else { MAX_PARTS_UNCALLED });
    let mut parts = Vec::new();
    for &part in candidates.filter(|part| !(is_of_amounts && is_share(&rows[**part]))) {
        parts.push(part);
        for (column, _, sum) in &mut sums {
            *sum += rows[part].cells[*column].map_or(Decimal::ZERO, |cell| cell.number);
        }
        let is_met = match total.is_expected {
            // Each part was rounded by itself, and a column of averages or changes does not add up at all.
            true => {
                let slack = |cell: &Written| {
                    (cell.rounding() * Decimal::from(parts.len())).min(cell.number.abs() / Decimal::from(50))
                };
                let met = sums.iter().filter(|(_, cell, sum)| (cell.number - sum).abs() <= slack(cell)).count();
                met > 0 && met * 2 >= sums.len()
            }
            // Small numbers add up by chance.
            false => {
                let digits: u32 = sums
                    .iter()
                    .map(|(_, cell, _)| {
                        cell.number.mantissa().unsigned_abs().checked_ilog10().map_or(0, |digits| digits + 1)
                    })
                    .sum();
                digits >= 4 && sums.iter().all(|(_, cell, sum)| cell.number == *sum)
            }
        };
        if is_met && parts.len() > 1 {
            parts.reverse();
            return parts;
        }
    }
    Vec::new()
}
