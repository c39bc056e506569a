//! What probes and Prometheus ask for.

use std::sync::Arc;

use axum::extract::State;
use axum::response::IntoResponse;
use http::header;

use super::Service;
use super::failure::Result;
use crate::store::promptly;

pub async fn alive() -> &'static str {
    "ok\n"
}

pub async fn ready(State(service): State<Arc<Service>>) -> Result<&'static str> {
    promptly(service.store.ping()).await?;
    Ok("ready\n")
}

pub async fn metrics(State(service): State<Arc<Service>>) -> impl IntoResponse {
    const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    let page = service
        .metrics
        .encode(promptly(service.store.count_jobs()).await.ok());
    ([(header::CONTENT_TYPE, FORMAT)], page.unwrap_or_default())
}
