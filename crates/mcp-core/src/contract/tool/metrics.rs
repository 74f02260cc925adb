//! Counts and times tool calls, for Prometheus.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
    time::Duration,
};

const BUCKET_SECONDS: [f64; 8] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0];

#[derive(Default)]
pub(crate) struct Metrics(Mutex<BTreeMap<&'static str, Calls>>);

#[derive(Default)]
struct Calls {
    by_outcome: BTreeMap<String, u64>,
    within_bucket: [u64; BUCKET_SECONDS.len()],
    seconds: f64,
}

impl Metrics {
    pub(crate) fn record(&self, tool: &'static str, outcome: &str, elapsed: Duration) {
        let mut tools = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let calls = tools.entry(tool).or_default();
        *calls.by_outcome.entry(outcome.to_owned()).or_default() += 1;
        calls.seconds += elapsed.as_secs_f64();
        for (count, bound) in calls.within_bucket.iter_mut().zip(BUCKET_SECONDS) {
            *count += u64::from(elapsed.as_secs_f64() <= bound);
        }
    }

    pub(crate) fn render(&self, server: &str) -> String {
        let mut counts = "# HELP mcp_tool_calls_total Tool calls, by outcome: ok or an error code.\n\
                          # TYPE mcp_tool_calls_total counter\n"
            .to_owned();
        let mut times = "# HELP mcp_tool_call_seconds How long tool calls took.\n\
                         # TYPE mcp_tool_call_seconds histogram\n"
            .to_owned();
        for (tool, calls) in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            let labels = format!("server=\"{server}\",tool=\"{tool}\"");
            for (outcome, count) in &calls.by_outcome {
                counts += &format!("mcp_tool_calls_total{{{labels},outcome=\"{outcome}\"}} {count}\n");
            }
            for (count, bound) in calls.within_bucket.iter().zip(BUCKET_SECONDS) {
                times += &format!("mcp_tool_call_seconds_bucket{{{labels},le=\"{bound}\"}} {count}\n");
            }
            let total: u64 = calls.by_outcome.values().sum();
            times += &format!("mcp_tool_call_seconds_bucket{{{labels},le=\"+Inf\"}} {total}\n");
            times += &format!("mcp_tool_call_seconds_sum{{{labels}}} {}\n", calls.seconds);
            times += &format!("mcp_tool_call_seconds_count{{{labels}}} {total}\n");
        }
        counts + &times
    }
}
