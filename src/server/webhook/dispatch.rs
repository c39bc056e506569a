//! Turns stored deliveries into jobs, a batch at a time, so that a burst asks for each job once.

use std::collections::BTreeMap;

use super::signal::Signal;
use crate::server::Service;
use crate::store::{Result, Task};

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
            !signal.repos.is_empty() || matches!(signal.tasks[..], [Task::Installation { .. }]);
        if !is_served {
            continue;
        }
        tasks.extend(signal.tasks.iter().map(|task| (task.clone(), id.as_str())));
        if let Some(pull) = signal.comments_changed {
            store.note_comment_event(pull, signal.edited_at).await?;
        }
        // GitHub may carry out a request long after planward gave up on it and sent another.
        if let Some(pull) = signal.commented
            && store.count_own_comment(pull).await? > 1
        {
            tasks.insert(pull.into(), id);
        }
    }
    for repo in repos.into_values() {
        let known = store.repo(repo.id).await?;
        if known.as_ref() != Some(repo) {
            store.save_repo(repo).await?;
        }
        // Deliveries come in any order, so this one may be the older word. The job asks GitHub.
        if known.is_some_and(|known| known != *repo) {
            service.request(&Task::CatchUp { repo: repo.id }).await?;
        }
    }
    let ids: Vec<&str> = deliveries.iter().map(|(id, _)| id.as_str()).collect();
    let delay = service.settings.debounce;
    store.dispatch(&ids, &tasks, delay).await?;
    service.new_job.notify_one();
    Ok(true)
}
