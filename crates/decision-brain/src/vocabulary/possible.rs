//! The values that a predicate can have, against which a person's correction is checked.

use super::{About, Vocabulary};
use crate::domain::fact::{Predicate, Value};

impl Vocabulary {
    /// The categories of a deal or an investor, which unlike a market's segments are all that there are.
    pub(crate) fn stages(&self, predicate: &Predicate) -> Vec<String> {
        let entry = self.entry(predicate).filter(|entry| matches!(entry.about, About::Deal | About::Investor));
        entry.map(|entry| entry.definition.categories.clone()).unwrap_or_default()
    }

    /// Why a predicate cannot have a value, in words that follow its name.
    pub(crate) fn impossibility(&self, predicate: &Predicate, value: &Value) -> Option<String> {
        let Some(quantity) = value.as_quantity() else {
            let stages = self.stages(predicate);
            let is_known = stages.is_empty() || stages.iter().any(|stage| value.as_text() == Some(stage));
            return (!is_known).then(|| format!("is one of {}", stages.join(", ")));
        };
        let [least, most] = self.entry(predicate)?.declared.range?;
        if quantity.number < least {
            return Some(format!("cannot be below {least}"));
        }
        (quantity.max.unwrap_or(quantity.number) > most).then(|| format!("cannot be above {most}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_impossible_outside_its_range_or_its_stages() {
        for (predicate, value, is_possible) in [
            ("metric:revenue", Value::number(-5.0, "USD"), false),
            ("metric:profit", Value::number(-5.0, "USD"), true),
            ("metric:headcount", Value::number(-3.0, "count"), false),
            ("metric:gross_margin", Value::range(80.0, 120.0, "percent"), false),
            ("metric:net_retention", Value::number(120.0, "percent"), true),
            ("deal:status", Value::text("banana"), false),
            ("deal:status", Value::text("won"), true),
            ("icp:segment", Value::text("dental clinics"), true),
        ] {
            let fault = Vocabulary::built_in().impossibility(&predicate.parse().unwrap(), &value);
            assert_eq!(fault.is_none(), is_possible, "{predicate} {value}");
        }
    }
}
