//! Shows a run's progress on standard error: a line for each stage that ends and, on a terminal, a spinner for each
//! that is running.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use mcp_core::cli::output;
use mcp_core::exact::visible;

use super::summary::mark;
use crate::front::wording;
use crate::run::{RunEvent, Runner, StageStatus};
use crate::text::colours::without_colours;
use crate::text::excerpt;

/// More would scroll the terminal.
const MOST_SPINNERS: usize = 12;

#[derive(Clone)]
pub(super) struct Live(Arc<Mutex<Terminal>>);

struct Terminal {
    is_verbose: bool,
    has_begun: bool,
    /// `None` unless standard error is a terminal.
    screen: Option<MultiProgress>,
    spinners: HashMap<String, ProgressBar>,
    last_said: HashMap<String, (StageStatus, Option<String>)>,
    lines: LabelledLines,
}

/// Puts each stage's name before its lines, and holds a line back until it is whole.
#[derive(Default)]
pub(super) struct LabelledLines(HashMap<String, String>);

impl Live {
    pub(super) fn new(is_verbose: bool) -> Self {
        let is_terminal = std::io::stderr().is_terminal() && !ProgressDrawTarget::stderr().is_hidden();
        Self(Arc::new(Mutex::new(Terminal {
            is_verbose,
            has_begun: false,
            screen: is_terminal.then(MultiProgress::new),
            spinners: HashMap::new(),
            last_said: HashMap::new(),
            lines: LabelledLines::default(),
        })))
    }

    /// A handle whose runs go on in the foreground, and are shown here.
    pub(super) fn watching(&self, runner: &Runner) -> Runner {
        let live = self.clone();
        runner.in_foreground(move |event| live.terminal().show(event))
    }

    /// Whether this process has executed a run, as against only waiting for another that does.
    pub(super) fn has_begun(&self) -> bool {
        self.terminal().has_begun
    }

    pub(super) fn clear(&self) {
        self.terminal().spinners.drain().for_each(|(_, spinner)| spinner.finish_and_clear());
    }

    fn terminal(&self) -> MutexGuard<'_, Terminal> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Terminal {
    fn show(&mut self, event: RunEvent<'_>) {
        match event {
            RunEvent::Began { run_id, pipeline } => {
                self.has_begun = true;
                self.last_said.clear();
                self.say(&format!("{pipeline}, run {run_id}"));
            }
            RunEvent::Stage { name, status, detail, took } => self.show_stage(name, status, detail, took),
            RunEvent::Printed { stage, text } => {
                if let Some((spinner, line)) =
                    self.spinners.get(stage).zip(text.lines().rfind(|line| !line.trim().is_empty()))
                {
                    spinner.set_message(output::printable(&excerpt::start(line.trim(), 200)).replace('\t', " "));
                }
                if let Some(lines) = self.is_verbose.then(|| self.lines.push(stage, text)).flatten() {
                    self.say(&lines);
                }
            }
        }
    }

    fn show_stage(&mut self, name: &str, status: StageStatus, detail: Option<&str>, took: Option<Duration>) {
        let detail = detail.map(|text| visible(&excerpt::start(wording::headline(text), 200)).into_owned());
        let before = self.last_said.insert(name.to_owned(), (status, detail.clone()));
        if status == StageStatus::Pending || before.as_ref() == Some(&(status, detail.clone())) {
            return;
        }
        if status != StageStatus::Running {
            self.spinners.remove(name).iter().for_each(ProgressBar::finish_and_clear);
        } else if self.spin(name) && detail.is_none() {
            return;
        }
        let words = if status == StageStatus::Succeeded { None } else { Some(status.as_str().to_owned()) };
        let remarks: Vec<String> = words.into_iter().chain(took.map(wording::duration)).collect();
        let detail = detail.map(|text| format!(": {text}")).unwrap_or_default();
        self.say(&format!("  {} {name}  {}{detail}", mark(status), remarks.join(" after ")));
    }

    /// Gives the stage a spinner, if there is room for one. False if there is no terminal, so that a line must be
    /// printed.
    fn spin(&mut self, name: &str) -> bool {
        let Some(screen) = &self.screen else { return false };
        if self.spinners.len() < MOST_SPINNERS && !self.spinners.contains_key(name) {
            let style = ProgressStyle::with_template("  {spinner:.cyan} {prefix}  {elapsed:.dim}  {wide_msg:.dim}");
            let spinner = screen.add(ProgressBar::new_spinner().with_prefix(name.to_owned()));
            spinner.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
            spinner.enable_steady_tick(Duration::from_millis(100));
            self.spinners.insert(name.to_owned(), spinner);
        }
        true
    }

    fn say(&self, text: &str) {
        match &self.screen {
            Some(screen) => screen.suspend(|| output::note(text)),
            None => output::note(text),
        }
    }
}

impl LabelledLines {
    /// The lines that `text` completes, if any.
    pub(super) fn push(&mut self, stage: &str, text: &str) -> Option<String> {
        let held = self.0.entry(stage.to_owned()).or_default();
        held.push_str(text);
        let end = held.len() - text.len() + text.rfind('\n')? + 1;
        let whole: String = held.drain(..end).collect();
        without_colours(&whole).lines().map(|line| format!("{stage} | {line}")).reduce(|all, line| all + "\n" + &line)
    }
}
