//! What is kept of a webhook: which work to do. The work asks GitHub for the facts.

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::github::User;
use crate::names::{RepoName, Sha};
use crate::render::comment::MARKER;
use crate::store::{RepoRow, Task};

/// GitHub lists no more of a push's commits than this.
const MAX_PUSHED_COMMITS: usize = 2048;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Signal {
    /// The repositories that it names, with the installation that they belong to now.
    pub repos: Vec<RepoRow>,
    pub task: Option<Task>,
    /// The pull request's comments need another look.
    pub comments_changed: bool,
    /// When someone else edited planward's comment.
    pub edited_at: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    action: String,
    installation: Option<Id>,
    repository: Option<Repository>,
    repositories: Vec<Repository>,
    repositories_added: Vec<Repository>,
    sender: User,
    pull_request: Option<Numbered>,
    issue: Option<Issue>,
    comment: Comment,
    changes: Changes,
    workflow_run: Option<Run>,
    check_run: Option<Check>,
    check_suite: Option<Check>,
    merge_group: Option<MergeGroup>,
    #[serde(rename = "ref")]
    git_ref: String,
    commits: Vec<Commit>,
}

#[derive(Deserialize)]
struct Id {
    id: i64,
}

#[derive(Deserialize)]
struct Numbered {
    number: i64,
}

#[derive(Deserialize)]
struct Repository {
    id: i64,
    full_name: RepoName,
    default_branch: Option<String>,
}

#[derive(Deserialize)]
struct Issue {
    number: i64,
    pull_request: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Comment {
    body: String,
    user: Option<User>,
    updated_at: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Changes {
    body: Option<Former>,
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Former {
    from: Option<String>,
}

#[derive(Deserialize)]
struct Run {
    id: i64,
    event: String,
    run_attempt: Option<u32>,
}

#[derive(Deserialize)]
struct Check {
    #[serde(default)]
    pull_requests: Vec<Numbered>,
}

#[derive(Deserialize)]
struct MergeGroup {
    head_sha: Sha,
    head_ref: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Commit {
    added: Vec<String>,
    modified: Vec<String>,
    removed: Vec<String>,
}

impl Signal {
    /// `None` if the body is not the JSON that GitHub sends for `event`.
    pub fn of(event: &str, body: &[u8]) -> Option<Self> {
        let is_used = matches!(
            event,
            "pull_request"
                | "issue_comment"
                | "workflow_run"
                | "check_run"
                | "check_suite"
                | "merge_group"
                | "push"
                | "repository"
                | "installation"
                | "installation_repositories"
        );
        if !is_used {
            return Some(Self::default());
        }
        let payload: Payload = serde_json::from_slice(body).ok()?;
        let Some(installation) = payload.installation.as_ref().map(|it| it.id) else {
            return Some(Self::default());
        };
        let named = payload
            .repository
            .iter()
            .chain(&payload.repositories)
            .chain(&payload.repositories_added);
        let row = |repo: &Repository| RepoRow {
            id: repo.id,
            name: repo.full_name.clone(),
            installation,
        };
        let task = match (event, &*payload.action) {
            // It must not displace a later installation.
            ("installation", "deleted") => return Some(Self::default()),
            ("installation", "created" | "unsuspend" | "new_permissions_accepted")
            | ("installation_repositories", "added") => {
                Some(Task::Installation { id: installation })
            }
            _ => payload.task(event),
        };
        let comments_changed = event == "issue_comment" && task.is_some();
        let is_edit = comments_changed && payload.action == "edited" && payload.meddles();
        Some(Self {
            repos: named.map(row).collect(),
            task,
            comments_changed,
            edited_at: payload.comment.updated_at.filter(|_| is_edit),
        })
    }
}

impl Payload {
    fn task(&self, event: &str) -> Option<Task> {
        let repository = self.repository.as_ref()?;
        let repo = repository.id;
        let pull = |number| Task::Pull { repo, number };
        match (event, &*self.action) {
            ("pull_request", "edited") if self.changes.base.is_none() => None,
            (
                "pull_request",
                "opened" | "reopened" | "synchronize" | "labeled" | "unlabeled" | "closed"
                | "edited",
            ) => Some(pull(self.pull_request.as_ref()?.number)),
            ("issue_comment", _) if self.meddles() || self.commands() => {
                let issue = self.issue.as_ref().filter(|it| it.pull_request.is_some())?;
                Some(pull(issue.number))
            }
            ("workflow_run", action) => {
                let run = self
                    .workflow_run
                    .as_ref()
                    .filter(|it| it.event == "pull_request")?;
                let is_rerun = action == "in_progress" && run.run_attempt > Some(1);
                (action == "completed" || is_rerun).then_some(Task::Run { repo, run: run.id })
            }
            ("check_run" | "check_suite", "rerequested") => {
                // The list is empty for a fork.
                match &self
                    .check_run
                    .as_ref()
                    .or(self.check_suite.as_ref())?
                    .pull_requests[..]
                {
                    [only] => Some(pull(only.number)),
                    _ => Some(Task::Repo { repo }),
                }
            }
            ("merge_group", "checks_requested") => {
                self.merge_group.as_ref().map(|group| Task::Queue {
                    repo,
                    commit: group.head_sha.clone(),
                    branch: group.head_ref.clone(),
                })
            }
            ("push", _) => {
                let on_default = self.git_ref.strip_prefix("refs/heads/")
                    == repository.default_branch.as_deref();
                (on_default && self.may_change_settings()).then_some(Task::Repo { repo })
            }
            ("repository", "renamed" | "transferred" | "unarchived") => Some(Task::Repo { repo }),
            _ => None,
        }
    }

    /// The comment's text now, and before an edit.
    fn texts(&self) -> impl Iterator<Item = &str> {
        let former = self.changes.body.iter().filter_map(|it| it.from.as_deref());
        former.chain([&*self.comment.body])
    }

    /// Whether someone else changed a comment that an App marked as planward's.
    fn meddles(&self) -> bool {
        let writer = self.comment.user.as_ref();
        writer.is_some_and(|writer| !writer.is_human() && writer.login != self.sender.login)
            && self.texts().any(|text| text.starts_with(MARKER))
    }

    fn commands(&self) -> bool {
        self.texts().any(|text| {
            text.trim_start()
                .get(..9)
                .is_some_and(|it| it.eq_ignore_ascii_case("/planward"))
        })
    }

    fn may_change_settings(&self) -> bool {
        let mut paths = self
            .commits
            .iter()
            .flat_map(|it| [&it.added, &it.modified, &it.removed])
            .flatten();
        self.commits.len() >= MAX_PUSHED_COMMITS || paths.any(|path| path == crate::config::PATH)
    }
}
