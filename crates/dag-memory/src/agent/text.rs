//! Any program as an agent: a prompt on stdin, and the answer on stdout.

use chrono::{DateTime, FixedOffset};

use super::{Transcript, usage_limit};
use crate::excerpt;
use crate::schedule::{Answer, Cost, Ending, Outcome};

#[derive(Default)]
pub(super) struct Printed(String);

impl Transcript for Printed {
    fn read(&mut self, line: &str) -> String {
        self.0.push_str(line);
        line.to_owned()
    }

    fn is_complete(&self) -> bool {
        false
    }

    fn conclude(self: Box<Self>, failure: Option<String>, now: DateTime<FixedOffset>) -> Outcome {
        let answer = excerpt::without_final_newline(&self.0).to_owned();
        let ending = match failure {
            _ if usage_limit::is_notice(&answer) => usage_limit::ending(&answer, None, now),
            Some(error) => Ending::failed_with_output(error, answer),
            None => Ending::Done(Answer::Text(answer)),
        };
        let is_silent = matches!(ending, Ending::Done(_)) && self.0.trim().is_empty();
        let warnings = Vec::from_iter(is_silent.then(|| "The agent printed no answer.".to_owned()));
        Outcome { cost: Cost::Unknown, warnings, ..Outcome::new(ending) }
    }
}
