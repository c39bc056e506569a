//! The work that goes on between requests.

mod artifacts;
mod recovery;
mod retry;
mod tasks;
mod upkeep;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::{Service, Stop, webhook};
use crate::store::promptly;

/// How often to look for what another replica has stored.
const POLL: Duration = Duration::from_secs(1);

/// Starts the background loops. Each ends after `stop`, once what it holds is done.
pub fn start(service: &Arc<Service>, stop: &Stop) -> JoinSet<()> {
    let mut loops = JoinSet::new();
    loops.spawn(upkeep::schedule(service.clone(), stop.clone()));
    loops.spawn(dispatcher(service.clone(), stop.clone()));
    loops.spawn(worker::work(service.clone(), stop.clone()));
    loops
}

async fn dispatcher(service: Arc<Service>, stop: Stop) {
    let next_batch = async || match promptly(webhook::dispatch(&service)).await {
        Ok(true) => tokio::time::sleep(service.settings.debounce / 4).await,
        Ok(false) => drop(tokio::time::timeout(POLL, service.new_delivery.notified()).await),
        Err(error) => {
            tracing::error!(%error, "deliveries cannot be dispatched");
            tokio::time::sleep(POLL).await;
        }
    };
    loop {
        tokio::select! {
            () = stop.clone().wait() => return,
            () = next_batch() => {}
        }
    }
}
