//! Finds the name that someone probably meant.

/// The candidate nearest to `given`, if one is near enough to be worth suggesting.
pub fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = plain(&given.chars().take(100).collect::<String>());
    candidates
        .into_iter()
        .map(|candidate| (likeness(&given, &plain(candidate)), candidate))
        .filter(|(likeness, _)| *likeness >= 0.55)
        .min_by(|left, right| right.0.total_cmp(&left.0))
        .map(|(_, candidate)| candidate)
}

/// "Did you mean limit? ", to go before further advice, or nothing if no candidate is [near](nearest).
pub fn suggestion<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(given, candidates).map(|near| format!("Did you mean {near}? ")).unwrap_or_default()
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', ' '], "")
}

fn likeness(given: &str, candidate: &str) -> f64 {
    let by_edits = strsim::normalized_damerau_levenshtein(given, candidate);
    let one_holds_the_other =
        given.len().min(candidate.len()) >= 2 && (candidate.contains(given) || given.contains(candidate));
    if one_holds_the_other { by_edits.max(0.55 + by_edits / 10.0) } else { by_edits }
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_only_what_is_near() {
        let names = ["decision_id", "limit", "cursor", "timeout_secs"];
        for (given, expected) in [
            ("decisionId", Some("decision_id")),
            ("limt", Some("limit")),
            ("timeout", Some("timeout_secs")),
            ("id", Some("decision_id")),
            ("banana", None),
            ("", None),
        ] {
            assert_eq!(nearest(given, names), expected, "{given}");
        }
    }
}
