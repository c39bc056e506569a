//! A merge queue: one group per pull request, each built on the one before.

use serde_json::{Value, json};

use super::{Event, Pull, Repo};
use crate::github::model::{IssueKey, MergeMethod, NO_COMMIT};

const QUEUE_LOGIN: &str = "github-merge-queue[bot]";

pub struct MergeQueue {
    repo: Repo,
    who: String,
    groups: Vec<Group>,
}

struct Group {
    pull: IssueKey,
    branch: String,
    sha: String,
    json: Value,
}

impl Repo {
    /// Queues pull requests that share a base, and asks for checks on each group.
    pub fn enqueue(&self, who: &str, pulls: &[&Pull], method: MergeMethod) -> MergeQueue {
        let base = pulls[0].state().base_ref;
        let mut state = self.github.lock();
        let mut parent = state.tip(self.id, &base);
        let mut groups = Vec::new();
        for pull in pulls {
            let sha = state.prepare_merge(pull.key(), who, method, &parent);
            let branch = format!("gh-readonly-queue/{base}/pr-{}-{parent}", pull.number);
            let json = json!({
                "head_sha": sha, "head_ref": format!("refs/heads/{branch}"),
                "base_sha": parent, "base_ref": format!("refs/heads/{base}"),
                "head_commit": state.commit_summary_json(&sha),
            });
            state.record(pull.key(), who, "added_to_merge_queue", None);
            state.announce(pull.key(), who, "enqueued", json!({}));
            state.push(self.id, &branch, QUEUE_LOGIN, &sha);
            state.emit(
                self.id,
                "merge_group",
                who,
                json!({"action": "checks_requested", "merge_group": json}),
            );
            parent.clone_from(&sha);
            groups.push(Group {
                pull: pull.key(),
                branch,
                sha,
                json,
            });
        }
        MergeQueue {
            repo: self.clone(),
            who: who.to_owned(),
            groups,
        }
    }
}

impl MergeQueue {
    /// The commit of the group at this place in the queue, counted from 0.
    pub fn sha(&self, place: usize) -> String {
        self.groups[place].sha.clone()
    }

    /// The event that starts that group's workflows.
    pub fn event(&self, place: usize) -> Event {
        let group = &self.groups[place];
        let payload = json!({"action": "checks_requested", "merge_group": group.json});
        self.repo
            .event("merge_group", &self.who, &group.branch, &group.sha, payload)
    }

    /// Lands every group in one push. Returns the base's new tip.
    pub fn land(&self) -> String {
        let merges: Vec<_> = self
            .groups
            .iter()
            .map(|group| (group.pull, group.sha.clone()))
            .collect();
        let mut state = self.repo.github.lock();
        state.land(&merges, &self.who, "merge_queue_merge");
        for group in &self.groups {
            state.move_branch(
                self.repo.id,
                &group.branch,
                QUEUE_LOGIN,
                NO_COMMIT,
                "branch_deletion",
            );
            let payload =
                json!({"action": "destroyed", "reason": "merged", "merge_group": group.json});
            state.emit(self.repo.id, "merge_group", &self.who, payload);
        }
        self.sha(self.groups.len() - 1)
    }
}
