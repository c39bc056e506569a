//! Signed deliveries to the App, and the ways in which they go wrong.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;
use tokio::sync::Notify;

use super::json::node_id;
use super::model::{APP_ID, State};
use super::{GitHub, Shared};
use crate::{http, keys};

#[derive(Clone, Debug)]
pub struct Delivery {
    /// The same for every attempt.
    pub guid: String,
    pub event: String,
    pub action: Option<String>,
    pub body: Bytes,
    /// Set once it has been attempted: the HTTP status, or 0 if nothing answered.
    pub status: Option<u16>,
    pub redelivery: bool,
    pub(super) id: u64,
    pub(super) installation: u64,
    pub(super) repo: Option<u64>,
    pub(super) attempted_at: i64,
}

#[derive(Default)]
pub struct Webhooks {
    /// Used in turn, as a load balancer would.
    pub urls: Vec<String>,
    pub attempts: Vec<Delivery>,
    /// The front one is being sent.
    outbox: VecDeque<Delivery>,
    held: Option<Vec<Delivery>>,
    wake: Arc<Notify>,
}

impl Webhooks {
    pub fn send(&mut self, delivery: Delivery) {
        self.outbox.push_back(delivery);
        self.wake.notify_one();
    }
}

impl State {
    /// Tells the App of an event in a repository, if it is installed there and subscribes.
    pub fn emit(&mut self, repo: u64, event: &str, sender: &str, payload: Value) {
        let active = self
            .installation_of(repo)
            .filter(|found| found.suspended_at.is_none());
        let Some(id) = active.map(|installation| installation.id) else {
            return;
        };
        if self.app.events.contains(event) || event == "check_run" {
            let mut payload = self.event_payload(repo, sender, payload);
            payload["installation"] = json!({"id": id, "node_id": node_id(id)});
            self.enqueue(event, &payload);
        }
    }

    /// Tells the App of a change to one of its installations.
    pub fn emit_installation(&mut self, id: u64, event: &str, mut payload: Value) {
        let installation = &self.installations[&id];
        payload["installation"] = self.installation_json(installation);
        payload["sender"] = self.user_json(&installation.account);
        self.enqueue(event, &payload);
    }

    fn enqueue(&mut self, event: &str, payload: &Value) {
        let hex = keys::random("");
        let delivery = Delivery {
            guid: [
                &hex[..8],
                &hex[8..12],
                &hex[12..16],
                &hex[16..20],
                &hex[20..],
            ]
            .join("-"),
            event: event.to_owned(),
            action: payload["action"].as_str().map(str::to_owned),
            body: payload.to_string().into(),
            status: None,
            redelivery: false,
            id: 0,
            installation: payload["installation"]["id"].as_u64().unwrap(),
            repo: payload["repository"]["id"].as_u64(),
            attempted_at: 0,
        };
        match &mut self.webhooks.held {
            Some(held) => held.push(delivery),
            None if self.webhooks.urls.is_empty() => {}
            None => self.webhooks.send(delivery),
        }
    }

    /// The request for the delivery at the front, unless there is nowhere on loopback to send it.
    fn next_request(&self, delivery: &Delivery) -> Option<http::Request> {
        let Webhooks { urls, attempts, .. } = &self.webhooks;
        let url = &urls[attempts.len().checked_rem(urls.len())?];
        http::is_loopback(url).then(|| {
            http::post(url)
                .header("content-type", "application/json")
                .header("x-github-event", &delivery.event)
                .header("x-github-delivery", &delivery.guid)
                .header("x-github-hook-installation-target-id", &APP_ID.to_string())
                .header(
                    "x-hub-signature-256",
                    &signature(&self.app.webhook_secret, &delivery.body),
                )
                .body(delivery.body.clone())
                .timeout(Duration::from_secs(10))
        })
    }
}

fn signature(secret: &str, body: &[u8]) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes())
        .unwrap()
        .chain_update(body);
    format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
}

/// Sends deliveries one at a time. As on GitHub, a failure is recorded and never retried.
pub(super) async fn send_forever(shared: Shared) {
    let wake = shared.lock().webhooks.wake.clone();
    loop {
        let next = {
            let state = shared.lock();
            state
                .webhooks
                .outbox
                .front()
                .map(|delivery| state.next_request(delivery))
        };
        let status = match next {
            Some(Some(request)) => request.fetch().await.map_or(0, |response| response.status),
            Some(None) => 0,
            None => {
                wake.notified().await;
                continue;
            }
        };
        let mut state = shared.lock();
        let (id, attempted_at) = (state.next_id(), state.now());
        let delivery = state.webhooks.outbox.pop_front().unwrap();
        state.webhooks.attempts.push(Delivery {
            id,
            attempted_at,
            status: Some(status),
            ..delivery
        });
    }
}

impl GitHub {
    /// Where deliveries go. With no address, none are made.
    pub fn set_webhook_urls(&self, urls: impl IntoIterator<Item = String>) {
        self.lock().webhooks.urls = urls.into_iter().collect();
    }

    pub fn webhook_secret(&self) -> String {
        self.lock().app.webhook_secret.clone()
    }

    pub fn set_webhook_secret(&self, secret: &str) {
        self.lock().app.webhook_secret = secret.to_owned();
    }

    /// The value of `X-Hub-Signature-256` for a body.
    pub fn sign(&self, body: &[u8]) -> String {
        signature(&self.webhook_secret(), body)
    }

    /// Keeps new deliveries back until `take_webhooks`.
    pub fn hold_webhooks(&self) {
        self.lock().webhooks.held.get_or_insert_default();
    }

    /// Stops holding. Reorder, double or drop what comes back, and pass it to `deliver`.
    pub fn take_webhooks(&self) -> Vec<Delivery> {
        self.lock().webhooks.held.take().unwrap_or_default()
    }

    pub fn deliver(&self, deliveries: impl IntoIterator<Item = Delivery>) {
        deliveries
            .into_iter()
            .for_each(|delivery| self.lock().webhooks.send(delivery));
    }

    /// Records deliveries as failed without sending them, so the App can ask for them again.
    pub fn fail_deliveries(&self, deliveries: impl IntoIterator<Item = Delivery>) {
        let mut state = self.lock();
        for delivery in deliveries {
            let (id, attempted_at) = (state.next_id(), state.now());
            state.webhooks.attempts.push(Delivery {
                id,
                attempted_at,
                status: Some(0),
                ..delivery
            });
        }
    }

    /// Every attempt so far, oldest first.
    pub fn deliveries(&self) -> Vec<Delivery> {
        self.lock().webhooks.attempts.clone()
    }

    /// The number of attempts so far, or nothing while some are still to be made.
    pub(crate) fn webhooks_sent(&self) -> Option<usize> {
        let webhooks = &self.lock().webhooks;
        webhooks
            .outbox
            .is_empty()
            .then_some(webhooks.attempts.len())
    }

    /// Waits until every delivery that is not held has been attempted.
    pub fn flush_webhooks(&self) {
        assert!(
            crate::drivers::eventually(|| self.webhooks_sent().is_some()),
            "deliveries are stuck"
        );
    }
}
