//! What the service counts, for Prometheus.

use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// Counts by one label, `outcome`, whose values are a fixed set of words.
#[derive(Default)]
pub struct Outcomes(Family<[(&'static str, String); 1], Counter>);

impl Outcomes {
    pub fn count(&self, outcome: &str) {
        self.0
            .get_or_create(&[("outcome", outcome.to_owned())])
            .inc();
    }
}

pub struct Metrics {
    registry: Registry,
    pub webhooks: Outcomes,
    pub acknowledgement: Histogram,
    pub jobs: Outcomes,
    pub plans: Outcomes,
    pub verdicts: Outcomes,
}

impl Metrics {
    pub fn new(github_calls: Counter) -> Self {
        let mut registry = Registry::with_prefix("planward");
        let mut outcomes = |name: &str, help: &str| {
            let outcomes = Outcomes::default();
            registry.register(name, help, outcomes.0.clone());
            outcomes
        };
        let webhooks = outcomes("webhooks", "Webhook deliveries");
        let jobs = outcomes("job_runs", "Attempts at jobs");
        let plans = outcomes("plans", "Plans and reviews that were sent");
        let verdicts = outcomes("verdicts", "Verdicts of the gate");
        let acknowledgement = Histogram::new(exponential_buckets(0.001, 2.0, 14));
        let help = "Time to store and acknowledge a delivery";
        registry.register("webhook_seconds", help, acknowledgement.clone());
        registry.register("github_calls", "Calls to GitHub's API", github_calls);
        Self {
            registry,
            webhooks,
            acknowledgement,
            jobs,
            plans,
            verdicts,
        }
    }

    /// `queue` is the number of jobs that are pending and set aside, if the database answered.
    pub fn encode(&self, queue: Option<(i64, i64)>) -> Result<String, std::fmt::Error> {
        let mut now = Registry::with_prefix("planward");
        let mut gauge =
            |name: &str, help: &str, value: i64| now.register(name, help, ConstGauge::new(value));
        gauge(
            "database_up",
            "Whether the database answers",
            queue.is_some().into(),
        );
        if let Some((pending, set_aside)) = queue {
            gauge(
                "jobs_pending",
                "Jobs and deliveries that wait or run, on all replicas",
                pending,
            );
            gauge("jobs_set_aside", "Jobs that keep failing", set_aside);
        }
        let mut page = String::new();
        text::encode_registry(&mut page, &self.registry)?;
        text::encode(&mut page, &now)?;
        Ok(page)
    }
}
