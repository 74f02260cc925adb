//! What the headings above a line tell: whose figures follow, for which time, and whether they are targets.

use std::ops::Range;

use super::Scene;
use crate::domain::fact::SubjectType;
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
    ACCOUNT = word_list("outline", "account");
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
        let mut section = Self {
            level,
            time: time.filter(|_| is_short && level > 0 && heading.amounts.is_empty()).or(parent.time),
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
        if heading.names.iter().any(|name| scene.participants.is_venture(&heading.text(name.clone())))
            || scene.participants.is_venture(&heading.text(heading.all()))
        {
            (section.owner, section.owns_we) = (None, false);
        } else if let Some(name) = name_in(scene, heading, parent.lists.is_some())
            .filter(|_| label.is_none() && !has(&CREDIT) && !(level <= 1 && has(&OWN_PAPER)))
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

/// Whether a line with no markup, such as "Next month" or "Q3 goals", is the title of a list of aims.
pub(crate) fn announces_aims(line: &Sentence) -> bool {
    let is_title = line.tokens.len() <= 4 && line.tokens.iter().all(|token| token.kind != Kind::Mark);
    is_title && line.amounts.is_empty() && AIMS.is_in(&line.tokens)
}

/// The account in a title such as "Call with Dana at Acme".
pub(crate) fn account_in(title: &Sentence) -> Option<String> {
    let place = ACCOUNT.find(&title.tokens, title.all())?;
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
        token.kind == Kind::Word && !is_common_word(&token.word) && !scene.capitals.uses_in_lower_case(&token.word)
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
