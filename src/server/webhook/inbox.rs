//! Stores deliveries in groups: those that arrive during one commit share the next, so the rate of
//! webhooks is not bound by the rate at which the disk can flush.

use tokio::sync::{mpsc, oneshot};

use crate::server::failure::{Failure, Result};
use crate::store::{NewDelivery, Store, promptly};

/// How many deliveries may wait for a commit before more are told to come back.
const CAPACITY: usize = 4096;

type Waiting = (NewDelivery, oneshot::Sender<()>);

pub struct Inbox(mpsc::Sender<Waiting>);

impl Inbox {
    pub fn open(store: Store) -> Self {
        let (sender, receiver) = mpsc::channel(CAPACITY);
        tokio::spawn(commit_in_groups(store, receiver));
        Self(sender)
    }

    /// Returns once the delivery is on disk.
    pub async fn store(&self, delivery: NewDelivery) -> Result<()> {
        let (tell, stored) = oneshot::channel();
        let queued = self.0.try_send((delivery, tell));
        queued.map_err(|_| Failure::overloaded())?;
        stored.await.map_err(|_| Failure::database())
    }
}

async fn commit_in_groups(store: Store, mut queue: mpsc::Receiver<Waiting>) {
    let mut group = Vec::new();
    while queue.recv_many(&mut group, CAPACITY).await > 0 {
        let (deliveries, waiting): (_, Vec<_>) = group.drain(..).unzip();
        match promptly(store.save_deliveries(deliveries)).await {
            Ok(()) => waiting.into_iter().for_each(|tell| _ = tell.send(())),
            Err(error) => tracing::error!(%error, "deliveries cannot be stored"),
        }
    }
}
