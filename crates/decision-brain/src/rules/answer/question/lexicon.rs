//! The phrases by which English asks for an operation, a kind of reply or a scenario. They say nothing of any topic.

use std::cmp::Ordering;
use std::sync::LazyLock;

use super::plan::{Goal, Outcome, Premise};
use crate::domain::figure::Operation;
use crate::domain::table::Scenario;
use crate::domain::time::Length;
use crate::text::language::{Pattern, Token};

/// What a phrase of the lexicon does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cue {
    Goal(Goal),
    /// "How many", which is also a goal.
    HowMany,
    Operation(Operation),
    /// "Total", which may be a row's label as well as a sum.
    Total,
    /// Sets one thing against another: "versus", "compared with".
    Against,
    Or,
    Scenario(Scenario),
    Target,
    /// A verb that sets a result against its plan: "beat", "miss".
    Meets,
    /// "By", "per", "for each".
    Each,
    EachPeriod(Length),
    /// "Year over year".
    Step(Length),
    Threshold(Ordering, bool),
    Premise(Premise),
    Outcome(Outcome),
    Us,
}

/// Where several match, the longest wins, and of those the first.
const PHRASES: &[(Cue, &str)] = &[
    (Cue::Goal(Goal::Advice), "<start> (should|shall|can we|could we|is it (safe|wise|time))"),
    (
        Cue::Goal(Goal::Overview),
        "how (are we|is (the)? (business|company|it)|are things) (doing|going)? | overview | where do we stand | kpi | kpis
         | (key|main|headline) (metrics|numbers|figures) | state of (the|our) (business|company)",
    ),
    (
        Cue::Goal(Goal::Explanation),
        "why | reason | reasons | explain | define | defines | defined (as|in|by|<end>) | definition* | meant | means | mean <end> | cause | caused
         | causes | drove | drive | drives | driven | behind | led to | resulted in | attributable to what | how come
         | (calculated|computed) <end> | what (is|are|was|were) (included|excluded) | (comprise*|consist*|composed|made up) of <end>
         | (include|exclude|comprise|represent|cover|relate to|result from|rely on) <end>",
    ),
    (
        Cue::Goal(Goal::Narrative),
        "summar* | describe | say | says | said | think | thought | discuss* | talk* | opinion* | mention* | presentation*
         | decision | decisions | learn* | decid* | conclu* | propose | proposed | proposes | suggest* | recommend*
         | agree | agreed | agrees | disagree* | happened | how (do|does|did|can|could|should|would|to)",
    ),
    (Cue::HowMany, "how many"),
    (Cue::Goal(Goal::Amount), "(by)? how (much|big|large|high|far)"),
    (Cue::Goal(Goal::Party), "<start> (who|whom|whose)"),
    (Cue::Goal(Goal::Choice), "<start> ((in|for|on|from|to|with|at)? which|where (do|did|does|are|is)|when)"),
    (Cue::Goal(Goal::Truth), "<start> (did|do|does|is|are|was|were|has|have|had)"),
    (
        Cue::Operation(Operation::PercentChange),
        "(percent|percentage|per cent|%) (of)? (change|increase|decrease|growth|difference|decline|drop|rise|fall)
         | (change|increase|decrease) in (percent|percentage) terms | relative (change|increase|decrease) | rate of (change|growth|increase)
         | by what (percent|percentage) | (by)? how many percent | growth (rate)? | grow | grew | grown | how fast",
    ),
    (
        Cue::Operation(Operation::Difference),
        "(percentage point|absolute|nominal)? (change|difference) | changed | increase | increased | decrease | decreased
         | differ | how much (more|less|higher|lower|bigger|smaller) | how many (more|fewer) | (go|went|gone) (up|down)",
    ),
    (Cue::Step(Length::Year), "year (over|on) year | yoy | y / y"),
    (Cue::Step(Length::Quarter), "quarter (over|on) quarter | qoq | q / q"),
    (Cue::Step(Length::Month), "month (over|on) month | mom | m / m"),
    (Cue::Operation(Operation::Mean), "average | averaged | avg | mean | on average"),
    (Cue::Operation(Operation::Median), "median"),
    (
        Cue::Operation(Operation::Share),
        "(as)? (a)? (percentage|percent|per cent|%|proportion|fraction) of | as a share of | (what|which) (share|portion|part) (of)?
         | what (percentage|percent|proportion|fraction) (of)? | the share of",
    ),
    (Cue::Operation(Operation::Ratio), "ratio (of|between) | divided by | how many times"),
    (Cue::Operation(Operation::Sum), "sum | combined | altogether | in total | in all | added (up|together) | cumulative"),
    (Cue::Total, "total"),
    (Cue::Operation(Operation::Count), "count of"),
    (Cue::Operation(Operation::Top), "top | rank*"),
    (
        Cue::Operation(Operation::Highest),
        "highest | best | peak | peaked | largest | biggest | greatest | strongest | maximum | most | main | all time high
         | record high",
    ),
    (Cue::Operation(Operation::Lowest), "lowest | worst | smallest | weakest | minimum | least | fewest"),
    (
        Cue::Operation(Operation::List),
        "<start> list | break* down | breakdown | trend* | over time | history | developed | develop | evolv*",
    ),
    (Cue::Against, "versus | vs | against | compar* (to|with)? | relative to"),
    (Cue::Or, "or"),
    (Cue::Scenario(Scenario::Budget), "budget | budgeted | budgets | planned | (the|our|on|to) plan | plan to"),
    (
        Cue::Scenario(Scenario::Forecast),
        "will | expect* | forecast* | guidance | guided | guiding | outlook | projected | projection*",
    ),
    (Cue::Target, "target | targets | goal | goals | on track"),
    (Cue::Meets, "beat | hit | miss | missed | meet | met | exceed | exceeded | ahead of | actual | actuals"),
    (Cue::EachPeriod(Length::Month), "(by|per|each|every|for each|a) month | month by month | monthly"),
    (Cue::EachPeriod(Length::Quarter), "(by|per|each|every|for each) quarter | quarter by quarter"),
    (Cue::EachPeriod(Length::Year), "(by|per|each|every|for each) year | year by year"),
    (Cue::Each, "by | per | (for)? each"),
    (Cue::Threshold(Ordering::Greater, true), "at least | no less than"),
    (Cue::Threshold(Ordering::Less, true), "at most | no more than | up to"),
    (Cue::Threshold(Ordering::Greater, false), "over | above | exceeding | (more|greater|larger|bigger|higher) than"),
    (Cue::Threshold(Ordering::Less, false), "under | below | (less|fewer|smaller|lower) than"),
    (Cue::Premise(Premise::Supposed), "if | once | unless | assuming | scenario | when (we|i|they|our)"),
    (
        Cue::Premise(Premise::Cautious),
        "defend* | defensib* | safe | safely | conservative* | worst case | promise | rely | count on | afford",
    ),
    (Cue::Outcome(Outcome::Won), "win | wins | won | winning | sign | signed | close | closed"),
    (
        Cue::Outcome(Outcome::Lost),
        "lose | loses | lost | losing | (cost|costs|costing) us | kill* | block* | stall | stalls | stalling",
    ),
    (Cue::Us, "we | our | ours | us | i | my"),
];

static LEXICON: LazyLock<Vec<(Cue, Pattern)>> = LazyLock::new(|| {
    let compiled = |phrases| Pattern::parse(phrases, &Default::default()).expect("a built-in pattern is valid");
    PHRASES.iter().map(|(cue, phrases)| (*cue, compiled(phrases))).collect()
});

/// The phrase that starts at `start` and ends by `limit`, and its end.
pub(super) fn cue_at(tokens: &[Token], start: usize, limit: usize) -> Option<(Cue, usize)> {
    // A weighted average is a figure that a source states, and no plain mean gives it.
    if start > 0 && tokens[start - 1].word == "weighted" {
        return None;
    }
    let matches = LEXICON.iter().rev().filter_map(|(cue, phrases)| Some((*cue, phrases.match_at(tokens, start)?)));
    matches.filter(|(_, end)| *end <= limit).max_by_key(|(_, end)| *end)
}

impl Cue {
    /// Whether its words still tell what the question is about.
    pub(super) fn is_also_content(self) -> bool {
        matches!(self, Self::Outcome(_))
    }
}
