//! What the service does by the clock: recovers missed webhooks, deletes what is old, and looks for
//! overdue drift checks.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use crate::ledger::Result;
use crate::server::{Service, Stop};
use crate::store::{self, Task};

/// GitHub keeps deliveries for this long.
const REDELIVERY_WINDOW: SignedDuration = SignedDuration::from_hours(72);

/// Allows for deliveries that were under way, and for clocks that differ.
const OVERLAP: SignedDuration = SignedDuration::from_mins(5);

const TIDY_EVERY: Duration = Duration::from_secs(6 * 3600);

/// Asks for what was missed while the service was down. Returns the time from which deliveries are
/// still to be looked at.
pub async fn recover_downtime(service: &Service) -> Timestamp {
    let now = Timestamp::now();
    let last = service.store.last_delivery_at().await.ok().flatten();
    let since = last.unwrap_or(Timestamp::MIN).max(now - REDELIVERY_WINDOW);
    let requests = async {
        service.request(&Task::Tidy, None).await?;
        if last.is_some_and(|last| last < since) {
            for repo in service.store.repos().await? {
                service.request(&Task::Repo { repo: repo.id }, None).await?;
            }
        }
        request_recovery(service, since).await
    };
    if requests.await.is_ok() { now } else { since }
}

pub async fn schedule(service: Arc<Service>, mut since: Timestamp, stop: Stop) {
    let mut tidied = Instant::now();
    while tokio::time::timeout(service.settings.recovery_interval, stop.clone().wait())
        .await
        .is_err()
    {
        let now = Timestamp::now();
        // While the database is down no delivery is stored, and the window grows to match.
        if request_recovery(&service, since).await.is_ok() {
            since = now;
        }
        if tidied.elapsed() > TIDY_EVERY && service.request(&Task::Tidy, None).await.is_ok() {
            tidied = Instant::now();
        }
    }
}

/// The time is rounded down, so that replicas mostly ask for the same job.
async fn request_recovery(service: &Service, since: Timestamp) -> store::Result<()> {
    let since = (since - OVERLAP).as_second();
    let since = since - since % OVERLAP.as_secs();
    service
        .request(&Task::Recover { since }, None)
        .await
        .map(drop)
}

/// Has GitHub send again each delivery since `since` that never arrived.
pub async fn recover(service: &Service, since: i64) -> Result<()> {
    let since = Timestamp::from_second(since).unwrap_or_default();
    let attempts = service.app.deliveries(since).await?;
    let arrived = attempts
        .iter()
        .filter(|it| (200..300).contains(&it.status_code));
    let arrived: BTreeSet<&str> = arrived.map(|it| &*it.guid).collect();
    // Only first attempts count, or a delivery that is always refused would be asked for for ever.
    let missed = attempts
        .iter()
        .rev()
        .filter(|it| !it.redelivery && it.delivered_at >= since);
    for delivery in missed.filter(|it| !arrived.contains(&*it.guid)) {
        if !service.store.has_delivery(&delivery.guid).await? {
            tracing::info!(delivery = delivery.guid, "asking for a missed delivery");
            service.app.redeliver(delivery).await?;
        }
    }
    Ok(())
}

pub async fn tidy(service: &Service) -> Result<()> {
    let rows = service.store.tidy(service.settings.retention_days).await?;
    tracing::info!(rows, "deleted what is past its retention");
    for repo in service.store.repos_with_drift_checks().await? {
        service.request(&Task::Overdue { repo }, None).await?;
    }
    Ok(())
}
