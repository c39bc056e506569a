//! `POST /webhook`: a delivery is verified, stored, and only then acknowledged.

mod dispatch;
mod signal;
mod signed;

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use http::StatusCode;

pub use dispatch::dispatch;

use super::Service;
use super::failure::Result;
use signed::Signed;

pub async fn receive(
    State(service): State<Arc<Service>>,
    signed: Result<Signed>,
) -> Result<StatusCode> {
    let started = Instant::now();
    let Signed {
        id,
        event,
        mut signal,
    } = signed.inspect_err(|failure| {
        service.metrics.webhooks.count("refused");
        tracing::warn!(error = failure.message, "delivery refused");
    })?;
    signal
        .repos
        .retain(|repo| service.settings.serves(&repo.name));
    let stored = service.store.save_delivery(&id, &event, &signal).await;
    stored.inspect_err(|_| service.metrics.webhooks.count("not-stored"))?;
    service.new_delivery.notify_one();
    service.metrics.webhooks.count("stored");
    service
        .metrics
        .acknowledgement
        .observe(started.elapsed().as_secs_f64());
    tracing::info!(delivery = id, event, "delivery stored");
    Ok(StatusCode::ACCEPTED)
}
