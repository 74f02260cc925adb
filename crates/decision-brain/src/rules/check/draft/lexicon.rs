//! The words of a draft that say nothing of what is measured. Any other word must be explained by a stored label.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::rules::check::assertion::Direction;
use crate::text::language::{Token, patterns};
use crate::vocabulary::word_list;

patterns! {
    UP = "up|rose|rise|rises|risen|rising|grew|grow|grows|grown|growing|growth|increas*|jump*|climb*|surge|surged|surges|surging
        |soar*|spike|spiked|spikes|leap|leaps|leaped|leapt|gain|gains|gained|gaining|added|adding|expand|expands|expanded
        |expanding|widen*|deepen*|higher|more|greater|larger|bigger|uptick|upswing|uplift|bump|bumped|boost*|lift|lifted
        |rebound*|recovered|swell*|balloon*|advanced|rallied|skyrocket*|rocketed|exploded|bounced (back)?|upward|upwards|▲|↑";
    DOWN = "down|fell|fall|falls|fallen|falling|decreas*|declin*|drop|drops|dropped|dropping|dip|dips|dipped|dipping|slip|slips
        |slipped|slipping|slid|slide|slides|sliding|shrank|shrunk|shrink*|contracted|contraction|plung*|plummet*|tumbl*|slump*
        |sank|sunk|dive|dived|nosedive*|collaps*|crash|crashed|tanked|cratered|narrow*|lower|lowered|less|fewer|smaller|reduc*
        |cut|slashed|trimmed|eased|softened|retreated|dwindled|sagged|downturn|downtick|pullback|pulled back|shed|downward|▼|↓";
    BETTER = "improv*|better|strengthened";
    WORSE = "worse|worsen*|deteriorat*|weakened";
    EITHER = "change|changed|changes|moved|swung|swing|delta|Δ|difference|variance|→";
    /// After a figure, makes it a difference.
    pub(super) ABOVE = "above|ahead of";
    pub(super) BELOW = "below|behind|short of|off";
    /// Before "by", says which way.
    pub(super) OUTDID = "beat|beating|exceed*|surpass*|outpac*|topped";
    pub(super) TRAILED = "trail*|miss|missed|missing|lagged";
    /// Has a word of direction or of measure, and means neither.
    pub(super) IDIOM = "(end*|rack*|chalk*|wrap*|wound|made|make|makes|making|pick*|notch*|clock*|rang|ring*|sum|summed|add|adds|added|adding|round*|serv*|scoop*|totted) up
        |(came|comes|boil*|break*|broke) down|once more|what is more|more (importantly|precisely|specifically)|no (more|less)
        |not only|(on|for) the .. (side|front|hand|record)|on a .. note|in (other|good|bad|better|brighter|related) news
        |(good|bad|great|big|quick) (news|update|note|recap)|for (what it is worth|context|reference|comparison|perspective)
        |for the first time|all (told|in all)|in (terms of|short|summary|fact|addition|all|the end|the meantime|particular)
        |by (comparison|contrast|my count|our count|the numbers)|(as|so) far as|as for|as (high|low|much|many|few|little) as
        |when it comes to|according to .. (records|books|analytics|numbers|data|dashboard)|on the books|all time|the door
        |under our belt|to the tune of|of course|at the end of the day|per (our|the|my) (records|books)|(turning|moving|looking) (back|on)? (to|at)|a new (high|low)";
    /// Opens a part of the sentence that gives a reason or a circumstance.
    pub(super) ASIDE = "because|thanks to|due to|owing to|despite|in spite of|after|following|amid|unlike|which|who|that|when|where|as
        |so|since|if|once|unless|assuming|(mostly|mainly|largely|partly|primarily)? (driven|helped|led|fuelled|fueled|powered|boosted
        |hurt|lifted|buoyed|dragged (down)?|weighed (down)?) by|on the back of|reflecting|including|of which|even (with|though|as)
        |marking|making (it|this|for)";
    pub(super) CONTRAST = ";|but|while|whilst|whereas|although|though|yet|then";
    /// Opens a part of the sentence that narrows what is measured.
    pub(super) NARROWS = "in|for|at|on|among|across|within|excluding|excl|ex|without|net of|before|from|per|adjusted|outside|counting";
    pub(super) COMPARED = "than|versus|vs .?|against|compar* (to|with)|relative to";
    pub(super) DENIAL = "not|never|failed to|fail to|nowhere near|neither";
    pub(super) LOSS = "(net)? (loss|losses|deficit)|(in|into) the red";
    pub(super) PROFIT = "bottom line|(in|into) the black";
    pub(super) MEAN = "averag*|avg|mean";
    pub(super) HIGHEST = "peak*|(best|highest|biggest|strongest) month";
    pub(super) LOWEST = "bottomed|(worst|lowest|weakest) month";
    pub(super) CLOSING = "(end|close) of|(year|quarter|month) end|ended|finished|exited";
    pub(super) PLANNED = "target|targets|goal|goals|budget|budgeted|forecast|forecasts|guidance|outlook|projection|projections|projected";
    pub(super) PAST = word_list("mood", "past");
    pub(super) WITHDRAWN = word_list("mood", "withdrawn");
    pub(super) SUPPOSED = word_list("mood", "supposed");
    pub(super) AHEAD = word_list("mood", "ahead");
    pub(super) NO_FORECAST = word_list("mood", "measured_against");
    pub(super) CONDITION = word_list("mood", "condition");
    pub(super) NO_CONDITION = word_list("mood", "no_condition");
}

/// Verbs that only say that a figure is, or was reached.
static HOLDING: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    set("am is are was were be been being have has had having will would should shall could can did do does doing
         reach reaches reached reaching hit hits hitting came come comes coming stood stand stands standing sat sit sits
         sitting totaled totalled totals totaling totalling amounted amounts amounting ended ends ending finished finishes
         finishing landed lands landing settled remained remains remain stayed stays held hold holds holding ran runs running
         reported reporting posted posting recorded recording logged logging booked booking showed shows show showing saw see
         sees seeing got get gets getting serve serves serving employ employs employed counted counts numbered averaged
         averages averaging equals equaled equalled represents represented representing accounted accounts means meant
         marks marked puts put leaves leaving left went gone go goes going clocked clocks works worked weighed achieved
         achieving delivered delivering registered notched managed hovered hovering peaked bottomed expect expects expecting
         expected anticipate project aim aiming hope plan planning planned exited started began boast boasts said says
         ticked edged inched crept shot looks turned contributed contributing")
});

/// Other verbs that do not end in "-ed".
static ACTING: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    set("made make makes making took take takes taking brought bring brings bringing drew draws drawing spent sold paid lost
         won met kept sent bought built gave drove generate generates generating earn earns attract attracts attracting
         pulling pushing rang cost think know found flew threw broke began became left led felt told heard
         thought knew caught chose fed shook struck swept wrote stuck")
});

/// Words that neither name a measure nor narrow one.
static FILLERS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    set("a an the our my its their his her we i us it they this that these those there here you 's of in on at to for from by
         with as and or but so than over under into out off during through throughout across within between since until about
         around versus vs against compared relative comparison above below ahead behind back past then also again still already
         just only even ever yet too very quite well all both what which when while however meanwhile overall altogether
         together combined total sum grand whole entire full alone respectively last end close start beginning mark milestone
         figure figures number numbers count tally amount level levels value result results actual actuals metric metrics
         stat stats line course time period month months quarter year day company business firm startup site website
         record records high low best worst new healthy solid strong weak modest mere whopping impressive respectable decent
         nice good great big huge small slight sharp steep steady flat tidy cool hefty robust slow quiet tough rough
         disappointing painful welcome massive dramatic significant substantial notable marginal remarkable staggering
         meagre meager paltry measly tiny final exact precise official unchanged same further another worth rate pace
         happy pleased glad proud excited thrilled sorry report share announce note say books data analytics k m bn usd eur gbp
         thousands millions average avg mean peak though although whereas plus much many such some any own recap update
         summary reference context news came way around short somewhere dashboard spreadsheet retrospective please indeed
         now today actually basically perhaps maybe thus hence therefore instead anyway apparently")
});

/// Words that name no measure alone, and that a label may leave unexplained: "royalty income".
pub(crate) const GENERIC: [&str; 16] = [
    "income", "earnings", "payments", "fees", "proceeds", "receipts", "takings", "money", "traffic", "audience",
    "people", "volume", "spend", "spending", "value", "rate",
];

/// Verbs that make a sum another measure than the one that is named: "we refunded $3k of revenue".
pub(super) const TRANSACTING: [&str; 8] =
    ["refunded", "owed", "owe", "wrote", "forfeited", "deferred", "invoiced", "churned"];

fn set(words: &'static str) -> HashSet<&'static str> {
    words.split_whitespace().collect()
}

pub(super) fn is_holding_verb(word: &str) -> bool {
    HOLDING.contains(word)
}

pub(super) fn may_be_verb(word: &str) -> bool {
    HOLDING.contains(word) || ACTING.contains(word) || word.len() > 4 && word.ends_with("ed") && !word.ends_with("eed")
}

pub(super) fn is_filler(word: &str) -> bool {
    let is_adverb =
        word.len() > 5 && word.ends_with("ly") && !matches!(word, "supply" | "family" | "assembly" | "weekly");
    FILLERS.contains(word) || is_adverb
}

/// Whether what a verb counts is all that came, as in "we drew 5,000 visitors", and not a selection from it.
pub(super) fn is_receiving(verb: &str) -> bool {
    const VERBS: &str = "drew draws drawing attracted attracts attracting welcomed received brought bringing pulled pulling \
                         generated generating got closed wrapped racked served visited hosted enjoyed experienced garnered \
                         tallied amassed captured registered took made sold";
    VERBS.split_whitespace().any(|known| known == verb)
}

/// Whether a verb may speak of revenue as well as of profit.
pub(super) fn is_vague(verb: &str) -> bool {
    matches!(verb, "made" | "making" | "earned" | "did" | "cleared" | "pocketed")
}

/// The figure that a verb speaks of where no noun does, and whether as a loss: "we brought in $69k".
pub(super) fn implied_by(verb: &str) -> Option<(&'static str, bool)> {
    Some(match verb {
        "made" | "making" | "earned" | "brought" | "bringing" | "took" | "pulled" | "grossed" | "generated"
        | "sold" | "raked" | "did" | "booked" | "billed" => ("metric:revenue", false),
        "netted" | "cleared" | "pocketed" | "profited" => ("metric:profit", false),
        "lost" | "losing" => ("metric:profit", true),
        "spent" => ("metric:expenses", false),
        _ => return None,
    })
}

/// The direction that the words at `start` give, and their end.
pub(super) fn direction_at(tokens: &[Token], start: usize) -> Option<(Direction, usize)> {
    let ways = [
        (&UP, Direction::Up),
        (&DOWN, Direction::Down),
        (&BETTER, Direction::Better),
        (&WORSE, Direction::Worse),
        (&EITHER, Direction::Either),
    ];
    ways.into_iter().find_map(|(words, direction)| Some((direction, words.match_at(tokens, start)?)))
}

/// Whether the words speak of a fall or a loss.
#[cfg(feature = "model")]
pub(crate) fn says_less(tokens: &[Token]) -> bool {
    DOWN.is_in(tokens) || LOSS.is_in(tokens) || BELOW.is_in(tokens)
}
