//! What probes and Prometheus ask for.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use axum::response::IntoResponse;
use http::header;

use super::Service;
use super::failure::Result;
use crate::store::promptly;

pub async fn alive() -> &'static str {
    "ok\n"
}

/// Anyone may ask, so those who ask together share one write, and never crowd out a webhook's.
pub async fn ready(State(service): State<Arc<Service>>) -> Result<&'static str> {
    let asked = Instant::now();
    let write = async {
        let mut last_write = service.last_probe.lock().await;
        if last_write.is_none_or(|begun| begun < asked) {
            let begun = Instant::now();
            service.store.ping().await?;
            *last_write = Some(begun);
        }
        Ok(())
    };
    promptly(write).await?;
    Ok("ready\n")
}

pub async fn metrics(State(service): State<Arc<Service>>) -> impl IntoResponse {
    const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    let page = service.metrics.encode(
        promptly(service.store.count_jobs(service.settings.debounce))
            .await
            .ok(),
    );
    ([(header::CONTENT_TYPE, FORMAT)], page.unwrap_or_default())
}
