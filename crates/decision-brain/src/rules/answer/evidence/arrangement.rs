//! Decides what leads a brief: a stated fact, a calculation, the sources' own words, or nothing.

use mcp_core::search::{Mode, words};
use mcp_core::wording::joined;

use super::binding::{misfit, sole_answer, unbound, unmet};
use super::calculation::calculate;
use super::rivalry::{Winner, is_in_doubt, winner};
use super::series::Series;
use super::{Evidence, Finding, FoundPassage};
use crate::domain::figure::Operation;
use crate::rules::answer::passages::sought::lacks_what_is_asked;
use crate::rules::answer::question::{Goal, Question, WordRole};
use crate::rules::answer::working::{Attempt, Part, Unplaced, Working};
use crate::vocabulary::KnownTerm;

const MAX_CONTEXT_PASSAGES: usize = 2;
/// With this chance of answering, a quote may take the lead from a fact.
const SURE_QUOTE: f64 = 0.6;
/// With this fit, a calculation is not set against those of the other kinds of evidence.
const SURE_FIT: f64 = 0.85;
/// A table that states the figure is preferred to a formula on facts.
const DERIVED_FIT: f64 = 0.8;
/// The least fit of a calculation whose result is given as the figure.
pub(crate) const FIGURE_FIT: f64 = 0.5;
/// The share of a question that must have found a match, for the brief to name the part that did not.
const WORTH_NAMING: f64 = 0.3;

/// What the facts, the cells and the records have made of a question so far.
#[derive(Debug)]
pub(crate) struct Candidates {
    pub findings: Vec<Finding>,
    /// The labels of the topics that have no facts.
    pub missing: Vec<String>,
    /// The part of the question that the first finding does not answer for.
    misfit: Option<Unplaced>,
    working: Option<Working>,
    unplaced: Option<Unplaced>,
}

impl Candidates {
    /// `computed` is what came of running the plan on the facts.
    pub(crate) fn of_facts(
        question: &Question,
        mut findings: Vec<Finding>,
        missing: Vec<String>,
        computed: Attempt,
    ) -> Self {
        if let Some(list @ Finding::List(_)) = findings.first().filter(|_| !question.is_decision())
            && matches!(computed, Attempt::Silent)
            && question.plan.operation != Operation::Count
            && list.leading_statements().iter().all(|entry| lacks_what_is_asked(question, &entry.fact.verbatim_quote))
        {
            findings.remove(0);
        }
        let mut misfit = findings.first().and_then(|finding| misfit(question, finding));
        let mut working = None;
        match computed {
            Attempt::Answered(computed) => {
                misfit = unbound_in(question, &computed);
                working = misfit.is_none().then_some(*computed);
            }
            Attempt::Unplaced(unplaced) if !question.is_decision() => {
                misfit = misfit.filter(|misfit| misfit.part != Part::Period).or(Some(*unplaced));
            }
            _ => {}
        }
        Self { findings, missing, unplaced: misfit.clone(), misfit, working }
    }

    /// Whether a figure that no fact states should be worked out from others.
    pub(crate) fn may_derive(&self, question: &Question) -> bool {
        self.working.is_none() && self.lacks_facts() && !question.plan.goal.wants_words()
    }

    /// Runs the plan on the series that a term's formula gives.
    pub(crate) fn derive(&mut self, question: &Question, term: &KnownTerm, series: Option<Series>) {
        let mut on_term = Question { targets: Vec::new(), ..question.clone() };
        on_term.explain(&words(&term.names.join(" ")), WordRole::Cue);
        if let Attempt::Answered(working) = calculate(&on_term, series.as_slice())
            && unbound_in(&on_term, &working).is_none()
        {
            self.working = Some(Working { fit: working.fit.min(DERIVED_FIT), ..*working });
        }
    }

    /// Whether tables may answer better than what has been found.
    pub(crate) fn needs_tables(&self, question: &Question) -> bool {
        let is_answered = match (&self.working, self.findings.first()) {
            (Some(working), _) => working.fit >= SURE_FIT,
            (None, Some(Finding::Ranking(_))) => self.open_words(question).is_empty(),
            (None, _) => self.misfit.is_none() && sole_answer(question, &self.findings).is_some(),
        };
        !is_answered && !matches!(question.plan.goal, Goal::Advice | Goal::Overview)
    }

    /// Keeps the attempt if it fits better, or comes nearer, than those before it.
    pub(crate) fn weigh(&mut self, attempt: Attempt) {
        match attempt {
            Attempt::Answered(working) if self.working.as_ref().is_none_or(|best| working.fit > best.fit) => {
                self.working = Some(*working);
            }
            Attempt::Unplaced(unplaced) => {
                let rank = |unplaced: &Unplaced| (!unplaced.near_cells.is_empty(), unplaced.closeness);
                // The facts know the very measure, so what they lack says more than another table's labels do.
                let may_replace = self.misfit.is_none() || !unplaced.near_cells.is_empty();
                if may_replace && self.unplaced.as_ref().is_none_or(|best| rank(&unplaced) > rank(best)) {
                    self.unplaced = Some(*unplaced);
                }
            }
            _ => {}
        }
    }

    /// Whether some of the question is still open, so that the text has to be searched.
    pub(crate) fn needs_passages(&self, question: &Question) -> bool {
        match &self.working {
            Some(working) => {
                working.fit < FIGURE_FIT || question.plan.goal.wants_words() || is_in_doubt(working, question)
            }
            None => {
                self.lacks_facts() || question.plan.goal == Goal::Explanation || !self.open_words(question).is_empty()
            }
        }
    }

    pub(crate) fn into_working(self) -> Option<Working> {
        self.working.filter(|working| working.fit >= FIGURE_FIT)
    }

    /// Whether no fact is on what was asked.
    pub(crate) fn lacks_facts(&self) -> bool {
        self.findings.is_empty() || self.misfit.is_some()
    }

    /// The evidence in the order in which it answers.
    pub(crate) fn arrange(
        mut self,
        question: &Question,
        mut passages: Vec<FoundPassage>,
        mode: Option<Mode>,
    ) -> Evidence {
        passages.retain(|found| !self.restates_misfit(found));
        let owners = self.owners(question);
        let open = self.open_words(question);
        let wants_words = question.plan.goal.wants_words();
        let winner = self.working.as_ref().map_or(Winner::Table, |working| winner(working, passages.first(), question));
        if winner != Winner::Table {
            self.findings.clear();
        }
        let working = self
            .working
            .take()
            .filter(|_| winner != Winner::Sentence)
            .filter(|_| !wants_words || passages.is_empty() && question.plan.goal != Goal::Explanation);
        let passages_lead = !passages.is_empty()
            && (working.is_none() || winner == Winner::Both)
            && (self.lacks_facts()
                || is_only_background(&self.findings[0], question, &open)
                || !open.is_empty() && has_it_all(&passages[0], question, &open));
        // "Which events did we agree to fund?" is not answered by whatever else was promised.
        let is_off_topic = matches!(self.findings.first(), Some(Finding::List(_)))
            && wants_words
            && open.len() > 1
            && question.names.is_empty()
            && !question.is_decision();
        let is_no_reason =
            question.plan.goal == Goal::Explanation && matches!(self.findings.first(), Some(Finding::Figure(_)));
        if working.is_none() && (self.misfit.is_some() || is_off_topic || is_no_reason && !passages_lead) {
            self.findings.clear();
        }
        let is_unanswered = working.is_none() && self.findings.is_empty();
        let wants_figure = question.plan.goal == Goal::Amount || question.plan.operation != Operation::Lookup;
        let unplaced = self.unplaced.take().filter(|unplaced| {
            is_unanswered
                && unplaced.closeness >= WORTH_NAMING
                && (!passages_lead || !wants_words && (wants_figure || self.misfit.is_some()))
        });
        let mut gaps = Vec::from_iter(unplaced.as_ref().and_then(Unplaced::in_words));
        if !self.findings.is_empty() && working.is_none() {
            let mut named: Vec<_> = question.names.iter().map(|named| named.written.clone()).collect();
            named.dedup();
            gaps.extend(self.missing.iter().map(|label| absence(question, label, &named)));
            gaps.extend(self.passed_over(question).filter(|_| !passages_lead));
        } else if is_unanswered && unplaced.is_none() && !wants_words {
            gaps.extend(self.missing.first().map(|label| absence(question, label, &owners)));
        }
        if passages_lead {
            self.findings.truncate(1);
            if working.is_some() {
                passages.truncate(1);
            }
        } else {
            passages.retain(|found| {
                let stated = words(&format!("{} {}", found.passage.text, found.source_ref));
                open.iter().any(|stem| stated.contains(stem))
            });
            passages.truncate(MAX_CONTEXT_PASSAGES);
        }
        let findings = self.findings;
        Evidence { working, unplaced, findings, passages, passages_lead, gaps, precedents: Vec::new(), mode }
    }

    /// Whether a quote is only the sentence of a figure that was turned down for lacking a qualifier.
    fn restates_misfit(&self, found: &FoundPassage) -> bool {
        let (Some(misfit), Some(finding @ Finding::Figure(_))) = (&self.misfit, self.findings.first()) else {
            return false;
        };
        let (lead, stated) = (finding.lead(), words(&found.shown));
        misfit.part == Part::Qualifier
            && (found.source, found.passage.span) == (lead.source, lead.fact.span)
            && !words(&misfit.words).iter().all(|stem| stated.contains(stem))
    }

    /// The stems of the question that the findings do not have.
    fn open_words(&self, question: &Question) -> Vec<String> {
        let statements: Vec<_> = self.findings.iter().flat_map(Finding::leading_statements).collect();
        unbound(question, &statements).into_iter().flat_map(|at| question.tokens[at].stems.clone()).collect()
    }

    /// Those whose own figure is asked for, and is not among the facts.
    fn owners(&self, question: &Question) -> Vec<String> {
        if question.plan.goal.wants_words() || question.stems_of(&[WordRole::Cue]).is_empty() {
            return Vec::new();
        }
        let known = question.names.iter().filter(|named| named.is_owner && self.findings.is_empty());
        let unknown = self.misfit.iter().filter(|misfit| misfit.part == Part::Subject);
        known.map(|named| named.written.clone()).chain(unknown.map(|misfit| misfit.words.clone())).collect()
    }

    /// Names the words of the question that a metric's figure takes no account of.
    fn passed_over(&self, question: &Question) -> Option<String> {
        let finding = self.findings.first().filter(|finding| finding.lead().fact.predicate.family() == "metric")?;
        let is_plain = !question.is_decision() && !question.has_several_topics() && !question.plan.goal.wants_words();
        let places = unbound(question, &finding.leading_statements());
        let written: Vec<_> = places.iter().map(|at| format!("“{}”", question.tokens[*at].written)).collect();
        (is_plain && !written.is_empty()).then(|| format!("The figure given takes no account of {}.", joined(&written)))
    }
}

/// A word of the question that a calculation on facts has no match for. It cannot be passed over as in a look-up.
fn unbound_in(question: &Question, working: &Working) -> Option<Unplaced> {
    working.expression.as_ref()?.facts().into_iter().find_map(|statement| {
        let label = statement.fact.predicate.topic().replace('_', " ");
        unmet(question, &label, &[statement], true).or_else(|| {
            let written = unbound(question, &[statement]).into_iter().map(|at| question.tokens[at].written.as_str());
            let words = written.collect::<Vec<_>>().join(" ");
            let (near, sources) = (vec![format!("{label} as a whole")], vec![statement.source]);
            let unplaced =
                Unplaced { part: Part::Qualifier, words, near, near_cells: Vec::new(), sources, closeness: 0.6 };
            (!unplaced.words.is_empty() && !question.is_decision()).then_some(unplaced)
        })
    })
}

/// Whether a quote surely answers, and has the words that the facts leave `open` as well as those that they have.
fn has_it_all(found: &FoundPassage, question: &Question, open: &[String]) -> bool {
    let stated = words(&found.shown);
    let mut asked = question.stems_of(&[WordRole::Cue]).into_iter().chain(open.iter().cloned());
    !question.is_decision() && found.score >= SURE_QUOTE && asked.all(|stem| stated.contains(&stem))
}

/// Whether the question wants what a finding cannot give, given the words that it leaves `open`.
fn is_only_background(finding: &Finding, question: &Question, open: &[String]) -> bool {
    let goal = question.plan.goal;
    match finding {
        Finding::Ranking(_) => goal.wants_words() && open.len() > 1,
        _ if question.is_decision() => false,
        Finding::List(_) => goal == Goal::Explanation || goal.wants_words() && !open.is_empty() || open.len() > 2,
        Finding::Figure(figure) => {
            let is_number = figure.sides[0][0].fact.value.as_quantity().is_some();
            let wants_words =
                goal.wants_words() || is_number && matches!(goal, Goal::Party | Goal::Choice) || open.len() > 1;
            goal == Goal::Explanation || wants_words && !open.is_empty()
        }
    }
}

fn absence(question: &Question, label: &str, owners: &[String]) -> String {
    let whose = if owners.is_empty() { String::new() } else { format!(" for {}", joined(owners)) };
    let when = question.period.as_ref().map(|asked| format!(" in {}", asked.period.in_words())).unwrap_or_default();
    format!("No fact on {label}{whose}{when} is on record.")
}
