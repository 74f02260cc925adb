//! Counts and times tool calls, for Prometheus.

use std::time::Duration;

use prometheus_client::{
    encoding::prometheus_text,
    metrics::{counter::Counter, family::Family, histogram::Histogram},
    registry::Registry,
};

const BUCKET_SECONDS: [f64; 8] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0];

pub(crate) struct Metrics {
    registry: Registry,
    calls: Family<[(&'static str, String); 2], Counter>,
    seconds: Family<[(&'static str, &'static str); 1], Histogram>,
}

impl Metrics {
    pub(crate) fn new(server: &'static str) -> Self {
        let mut metrics = Self {
            registry: Registry::with_labels([("server".into(), server.into())].into_iter()),
            calls: Family::default(),
            seconds: Family::new_with_constructor(|| Histogram::new(BUCKET_SECONDS)),
        };
        let Self { registry, calls, seconds } = &mut metrics;
        registry.register("mcp_tool_calls", "Tool calls, by outcome: ok or an error code", calls.clone());
        registry.register("mcp_tool_call_seconds", "How long tool calls took", seconds.clone());
        metrics
    }

    pub(crate) fn record(&self, tool: &'static str, outcome: &str, elapsed: Duration) {
        self.calls.get_or_create(&[("tool", tool.to_owned()), ("outcome", outcome.to_owned())]).inc();
        self.seconds.get_or_create(&[("tool", tool)]).observe(elapsed.as_secs_f64());
    }

    pub(crate) fn render(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_text::encode(&mut text, &self.registry);
        text
    }
}
