//! The words that say little in a label or in a question's term.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::domain::table::Scenario;
use crate::text::label::{Word, stems_of};

/// A label with one of these still names the whole figure.
const NEUTRAL: &str = "total subtotal sub grand overall consolidated amount number value balance ending end closing \
    year quarter month period less add plus actual reported company dollars percent";

/// A term binds without these, though a label that has them is preferred.
const LIGHT: &str = "total overall entire whole full consolidated amount value figure number level size balance \
    nominal absolute unadjusted reported actual respective respectively company group business firm data information \
    table profile year period fiscal financial annual quarterly monthly yearly end ended ending now today currently \
    latest recent much many roughly approximately exactly please tell show give list calculate compute find \
    make made get got generate earn incur arise come came bring brought stand stood hold held record recognize book \
    represent contribute account relate attribute base provide pay paid spend spent use done go went up out over under \
    compare positive dollars terms segment region category item line all across each express shown state present disclose \
    associate regard respect according constitute comprise consist equal worth achieve following point usd bill market";

/// These have the stem of a light word, and yet name something.
const NOT_LIGHT: &str = "earnings bookings billings billed associates contribution contributions accounts payments holdings \
    state states generation relations records marketing financing use";

/// A word of an operation that is found only in a title seldom belongs to the figure.
const OPERATIONS: &str = "average mean change increase decrease percent difference growth ratio proportion";

/// A year's figure with one of these in its label is neither the sum of its months nor the last of them.
const RATES: &str = "average price rate ratio margin score";

macro_rules! stem_test {
    ($name:ident, $words:expr) => {
        pub(super) fn $name(stem: &str) -> bool {
            static STEMS: LazyLock<HashSet<String>> = LazyLock::new(|| $words.split(' ').flat_map(stems_of).collect());
            STEMS.contains(stem)
        }
    };
}

stem_test!(is_neutral, NEUTRAL);
stem_test!(has_light_stem, LIGHT);
stem_test!(is_turning, "more over after before not no excluding greater above beyond");
stem_test!(is_operation, OPERATIONS);
stem_test!(is_rate, RATES);
stem_test!(is_outgoing, "spend spent pay paid");
stem_test!(is_incoming, "revenue sales income");
stem_test!(is_cost, "expense cost charge fee expenditure");

pub(super) fn is_light(word: &Word) -> bool {
    has_light_stem(&word.stem) && !NOT_LIGHT.split(' ').any(|named| named == word.written)
}

/// Whether a word asks for the figures of a scenario.
pub(super) fn asks_for(written: &str, scenario: Scenario) -> bool {
    let starts: &[&str] = match scenario {
        Scenario::Actual => &["actual"],
        Scenario::Budget => &["budget", "plan", "target", "goal"],
        Scenario::Forecast => &["forecast", "expect", "project", "estimat", "guid", "outlook", "will"],
    };
    starts.iter().any(|start| written.starts_with(start))
}
