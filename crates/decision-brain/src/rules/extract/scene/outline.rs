//! What the headings above a line tell: whose figures follow, for which time, and whether they are targets.

use std::ops::Range;

use chrono::NaiveDate;

use super::Scene;
use super::timeline::{RECALL, opening_time};
use crate::domain::fact::SubjectType;
use crate::domain::source::UNNAMED_VENTURE;
use crate::rules::extract::reading::Party;
use crate::text::language::{Kind, Sentence, When, is_common_word, patterns};
use crate::vocabulary::{Mention, word_list};

patterns! {
    AIMS = "goals|goal|targets|objectives|okrs|outlook|guidance|forecast|forecasts|projections|projected|budget|(plan|plans|priorities) for
        | looking (ahead|forward) | what is next | next (month|quarter|year)";
    ASSUMPTIONS = "<start> (key|our|planning|model)? assumptions";
    GRADES = "grades|review|recap|last (month|quarter|year)";
    OWN_PAPER = "board|meeting|minutes|update|report|letter|review|retrospective|plan|handbook|strategy|all hands|month|week|year|<time>";
    CREDIT = "<start> ((data)? (source|sources|author) : | (exported|downloaded|generated|prepared|created) (from|by|with))";
    EXAMPLES = "example|examples|hypothetical|illustrat*|template|sample|glossary";
    FIGURES = "stats|statistics|metrics|kpis|kpi|numbers|financials|finances|figures|traction|scorecard|dashboard|snapshot|results|p & l";
    OWN_LINES = "(other|side|legacy|inactive|our|my|old)? (projects|products|businesses|apps|brands|segments|divisions|business (units|lines)|regions) <end>
        | by (product|segment|region|business|brand)";
    OTHERS = "competitors|competition|competitive|portfolio|customers|accounts|deals|prospects|pipeline|peers|benchmarks|comparables|calls|interviews";
    CUSTOMERS = word_list("outline", "customers");
    ACCOUNT = word_list("outline", "account");
    SALES_MEETING = "call|demo|discovery|qbr|debrief|meeting|check in|sync";
    LEGAL_FORM = word_list("outline", "legal_form");
    REPORT_NAME = word_list("outline", "report_name");
    HEADLINE_VERB = word_list("outline", "headline_verb");
}

/// What holds under the current heading.
#[derive(Debug, Clone, Default)]
pub(crate) struct Section<'a> {
    level: usize,
    /// The product or company that it is about, if not the venture.
    pub owner: Option<Party>,
    /// Whether "we" is that owner too, as under the heading of one of the company's products.
    pub owns_we: bool,
    pub time: Option<When>,
    /// The day that a diary's heading gives it.
    pub day: Option<NaiveDate>,
    /// Whether it tells how things once were.
    pub is_recalled: bool,
    /// Whether the names in it are those of customers, as under "Pipeline" or "Customer calls".
    pub is_on_customers: bool,
    pub holds_aims: bool,
    /// Whether those targets were for the period that the source reports on, as under "Last month's goals".
    pub is_graded: bool,
    /// Whether its figures are a plan's assumptions.
    pub holds_assumptions: bool,
    pub holds_figures: bool,
    pub is_example: bool,
    /// The predicate that the heading itself names, and the heading's bytes.
    pub label: Option<(Mention<'a>, Range<usize>)>,
    /// What the headings one level down name, where this one announces a list of them.
    lists: Option<SubjectType>,
}

impl<'a> Section<'a> {
    /// The section that a heading opens inside the innermost of `open` that is above its level.
    pub(crate) fn under(scene: &Scene<'a>, open: &mut Vec<Self>, level: usize, heading: &Sentence) -> Self {
        open.retain(|section| section.level < level);
        let parent = open.last().cloned().unwrap_or_default();
        let has = |pattern: &crate::text::language::Pattern| pattern.is_in(&heading.tokens);
        let is_short = heading.tokens.len() <= 8;
        let time = heading.times.iter().map(|time| time.when).find(|when| !matches!(when, When::Day { .. }));
        let label = crate::rules::extract::readers::cell::Label::of(scene, heading).mention;
        let is_dated = level > 0 && (is_short && heading.amounts.is_empty() || opening_time(heading).is_some());
        let last_day =
            || scene.day_of(heading, heading.time_before(heading.tokens.len()).filter(|_| level > 1 && is_short)?);
        let mut section = Self {
            level,
            time: time.filter(|_| is_dated).or(parent.time),
            day: scene.opening_day(heading).or_else(last_day).filter(|_| level > 0).or(parent.day),
            is_recalled: has(&RECALL) || parent.is_recalled,
            is_on_customers: is_short && has(&CUSTOMERS) || parent.is_on_customers,
            holds_aims: is_short && has(&AIMS) && !has(&FIGURES)
                || parent.holds_aims && parent.level > 1 && !has(&FIGURES),
            is_graded: has(&GRADES) || parent.is_graded,
            holds_assumptions: has(&ASSUMPTIONS) || parent.holds_assumptions,
            holds_figures: has(&FIGURES) || parent.holds_figures,
            is_example: has(&EXAMPLES) && level > 1 || parent.is_example,
            lists: match (is_short && has(&OWN_LINES), is_short && has(&OTHERS)) {
                (true, _) => Some(SubjectType::Product),
                (_, true) => Some(SubjectType::Company),
                _ => None,
            },
            ..parent.clone()
        };
        let is_venture = |words: Range<usize>| scene.participants.is_venture(&heading.text(words));
        let actor = actor_in_headline(heading);
        // In a long title, the capital on the word after a name does not make that word part of it.
        let opens_with_venture = !is_short && (1..4).any(|end| is_venture(0..end))
            || heading.word(1).ends_with('s') && heading.tokens.len() > 3 && is_venture(0..1);
        if heading.names.iter().cloned().chain([heading.all()]).chain(actor.clone()).any(is_venture)
            || opens_with_venture
        {
            (section.owner, section.owns_we) = (None, false);
        } else if let Some(actor) = actor.filter(|actor| !scene.participants.is_person(&heading.text(actor.clone()))) {
            section.owner = Some(Party::new(heading.text(actor), SubjectType::Company));
            section.owns_we = parent.level == 0;
        } else if let Some(name) = name_in(scene, heading, parent.lists.is_some())
            .filter(|_| label.is_none() && !has(&CREDIT) && !(level <= 1 && has(&OWN_PAPER)))
            .filter(|_| !scene.participants.form.is_formal || names_other_company(scene, heading))
            .filter(|_| !scene.scenarios.has_title_at(heading.bytes(heading.all()).start))
        {
            let kind = parent.lists.unwrap_or(if level <= 1 || scene.is_outside() {
                SubjectType::Company
            } else {
                SubjectType::Product
            });
            section.owns_we = parent.lists == Some(SubjectType::Product);
            section.owner = Some(Party::new(name, kind));
        }
        section.label = label.map(|mention| (mention, heading.bytes(heading.all())));
        open.push(section.clone());
        section
    }
}

/// A filing's headings are full of capitals and abbreviations, so there only a legal form marks a company's name.
fn names_other_company(scene: &Scene, heading: &Sentence) -> bool {
    scene.document.venture != UNNAMED_VENTURE && scene.filer.is_none() && LEGAL_FORM.is_in(&heading.tokens)
}

/// Whether a line with no markup, such as "Next month" or "Q3 goals", is the title of a list of aims.
pub(crate) fn announces_aims(line: &Sentence) -> bool {
    let is_title = line.tokens.len() <= 4 && line.tokens.iter().all(|token| token.kind != Kind::Mark);
    is_title && line.amounts.is_empty() && AIMS.is_in(&line.tokens)
}

/// The name before a headline's verb: "Acme" in "Acme Announces Second Quarter Results".
pub(crate) fn actor_in_headline(heading: &Sentence) -> Option<Range<usize>> {
    let verb = HEADLINE_VERB.find(&heading.tokens, 1..heading.tokens.len().saturating_sub(1).min(7))?;
    let is_name = heading.tokens[..verb.start].iter().all(|token| token.is_capitalized || token.kind != Kind::Word);
    let is_telling =
        heading.names.iter().any(|name| name.start < verb.start) || heading.tokens[0].kind == Kind::Numeral;
    let is_timeless = heading.times.iter().all(|time| time.range.start >= verb.start);
    (is_name && is_telling && is_timeless).then(|| heading.trimmed(0..verb.start))
}

/// The account in a title such as "Call with Dana at Acme". Of a long text, "Notes from Lisbon" names none.
pub(crate) fn account_in(title: &Sentence, is_jotting: bool) -> Option<String> {
    let place =
        ACCOUNT.find(&title.tokens, title.all()).filter(|_| is_jotting || SALES_MEETING.is_in(&title.tokens))?;
    let name = title.names.iter().rfind(|name| place.contains(&name.start))?;
    Some(title.text(name.clone()))
}

/// The product or company that a heading names.
fn name_in(scene: &Scene, heading: &Sentence, is_listed: bool) -> Option<String> {
    let bytes = heading.bytes(heading.all());
    let source = scene.document.text;
    let link = source[..bytes.start]
        .ends_with('[')
        .then(|| source[bytes.start..].get(..300.min(source.len() - bytes.start)))
        .flatten();
    if let Some((name, _)) = link.and_then(|link| link.split_once("](http")).filter(|(name, _)| !name.contains('\n')) {
        return Some(name.trim_matches(['*', '_']).to_owned());
    }
    let is_telling = |index: usize| {
        let token = &heading.tokens[index];
        token.kind == Kind::Word
            && !is_common_word(&token.word)
            && !scene.capitals.uses_in_lower_case(&token.word)
            && !REPORT_NAME.find_all(&heading.tokens, heading.all()).any(|words| words.contains(&index))
    };
    let is_title_case = heading.tokens.iter().all(|token| token.is_capitalized || token.word.len() <= 3);
    if is_listed
        && is_title_case
        && heading.tokens.len() <= 8
        && heading.times.is_empty()
        && !FIGURES.is_in(&heading.tokens)
    {
        let end = heading
            .all()
            .find(|&index| matches!(heading.word(index), ":" | "(" | "-" | "—"))
            .unwrap_or(heading.tokens.len());
        return (end > 1 || is_telling(0)).then(|| heading.text(0..end)).filter(|name| !name.is_empty());
    }
    let mut name = heading.names.iter().find(|name| Range::clone(name).any(is_telling))?.clone();
    while name.start > 1
        && (heading.tokens[name.start - 1].is_capitalized && !is_title_case
            || matches!(heading.word(name.start - 1), "of" | "the")
                && name.start > 2
                && heading.tokens[name.start - 2].is_capitalized)
    {
        name.start -= 1;
    }
    // In "Zorbly Stats" the capital on "Stats" is only the heading's style.
    while name.len() > 1
        && (FIGURES.match_at(&heading.tokens, name.end - 1).is_some()
            || matches!(heading.word(name.end - 1), "update" | "revenue" | "notes" | "call"))
    {
        name.end -= 1;
    }
    Some(heading.text(name)).filter(|name| !scene.participants.is_person(name) && !scene.participants.is_venture(name))
}
