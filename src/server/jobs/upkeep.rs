//! What the service does by the clock: recovers missed webhooks, deletes what is old, and looks for
//! overdue drift checks.

use std::sync::Arc;
use std::time::Duration;

use super::POLL;
use crate::ledger::Result;
use crate::server::{Service, Stop};
use crate::store::{Task, promptly};

const TIDY_EVERY: Duration = Duration::from_secs(6 * 3600);

pub async fn schedule(service: Arc<Service>, stop: Stop) {
    tokio::select! {
        () = stop.wait() => {}
        () = repeat(&service, Task::Recover, service.settings.recovery_interval) => {}
        () = repeat(&service, Task::Tidy, TIDY_EVERY) => {}
    }
}

/// Asks for `task` now, and then every `interval`.
async fn repeat(service: &Service, task: Task, interval: Duration) {
    loop {
        let asked = promptly(service.request(&task)).await;
        tokio::time::sleep(if asked.is_ok() { interval } else { POLL }).await;
    }
}

pub async fn tidy(service: &Service) -> Result<()> {
    let rows = service.store.tidy(service.settings.retention_days).await?;
    tracing::info!(rows, "deleted what is past its retention");
    for repo in service.store.repos_with_drift_checks().await? {
        service.request(&Task::Overdue { repo }).await?;
    }
    Ok(())
}
