//! Turns stored deliveries into jobs, a batch at a time, so that a burst asks for each job once.

use std::collections::BTreeMap;

use super::signal::Signal;
use crate::server::Service;
use crate::store::{PullKey, Result, Task};

/// Returns whether there was anything to do. A batch that is cut short is dispatched again.
pub async fn dispatch(service: &Service) -> Result<bool> {
    let store = &service.store;
    let deliveries = store.waiting_deliveries::<Signal>().await?;
    if deliveries.is_empty() {
        return Ok(false);
    }
    let (mut repos, mut tasks) = (BTreeMap::new(), BTreeMap::new());
    for (id, signal) in &deliveries {
        let Some(signal) = signal else {
            tracing::warn!(delivery = id, "a stored delivery cannot be read");
            continue;
        };
        repos.extend(signal.repos.iter().map(|repo| (repo.id, repo)));
        // A delivery about an owner who is not served has lost its repositories.
        let is_served =
            !signal.repos.is_empty() || matches!(signal.task, Some(Task::Installation { .. }));
        let Some(task) = signal.task.as_ref().filter(|_| is_served) else {
            continue;
        };
        if let (&Task::Pull { repo, number }, true) = (task, signal.comments_changed) {
            store
                .note_comment_event(PullKey { repo, number }, signal.edited_at)
                .await?;
        }
        tasks.insert(task, id);
    }
    for repo in repos.into_values() {
        if !store
            .repo(repo.id)
            .await?
            .is_some_and(|known| known == *repo)
        {
            store.save_repo(repo).await?;
        }
    }
    for (task, delivery) in tasks {
        service.request(task, Some(delivery)).await?;
    }
    let ids: Vec<&str> = deliveries.iter().map(|(id, _)| id.as_str()).collect();
    store.mark_dispatched(&ids).await?;
    Ok(true)
}
