//! What a runner reports of an apply. It proves itself with the secret that it started the apply
//! with, since an apply can outlast any OIDC token and must be recorded while GitHub is down.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use http::{HeaderMap, StatusCode};

use super::caller::{Caller, bearer};
use crate::api::{Applied, ReceiptRequest};
use crate::server::failure::{Failure, Result};
use crate::server::{Service, receipts};
use crate::store::ApplyId;

pub async fn applied(State(service): State<Arc<Service>>, caller: Caller) -> Result<Json<Applied>> {
    let stacks = service.store.settled_commits(caller.repo.row.id).await?;
    Ok(Json(Applied { stacks }))
}

pub async fn heartbeat(
    State(service): State<Arc<Service>>,
    headers: HeaderMap,
) -> Result<Json<()>> {
    match service
        .store
        .extend_claim(bearer(&headers)?, service.settings.apply_lease)
        .await?
    {
        true => Ok(Json(())),
        false => Err(Failure::new(
            StatusCode::CONFLICT,
            "this apply holds no claim on its stack",
            "check that no other apply is running",
        )),
    }
}

/// Sending a receipt again does no harm.
pub async fn receipt(
    State(service): State<Arc<Service>>,
    headers: HeaderMap,
    request: std::result::Result<Json<ReceiptRequest>, JsonRejection>,
) -> Result<Json<()>> {
    let id = ApplyId::of(bearer(&headers)?);
    let (apply, finished) = service.store.apply(&id).await?.ok_or_else(|| {
        Failure::new(
            StatusCode::UNAUTHORIZED,
            "no apply has this secret",
            "send the secret that the gate was given",
        )
    })?;
    let Json(ReceiptRequest::<String> { result, damage }) = request?;
    if !finished {
        receipts::record(&service, &id, &apply, result, damage.map(|it| it.receive())).await?;
    }
    receipts::announce(&service, &id, &apply, result).await?;
    Ok(Json(()))
}
