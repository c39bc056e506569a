//! What planward has written in a repository, as JSON that can be put back in another run.

use serde::{Deserialize, Serialize};

use super::Repo;
use crate::GitHub;
use crate::github::model::{CheckRun, Comment, CommitStatus, Issue};

#[derive(Serialize, Deserialize)]
struct Writings {
    statuses: Vec<CommitStatus>,
    check_runs: Vec<CheckRun>,
    /// With the number of the pull request.
    comments: Vec<(u64, Comment)>,
    /// Author, title and body.
    issues: Vec<(String, String, Option<String>)>,
    last_id: u64,
}

impl Repo {
    pub fn writings(&self) -> String {
        let mut state = self.github.lock();
        let (last_id, repo) = (state.next_id(), &state.repos[&self.id]);
        let is_own = |login: &str| [GitHub::APP_LOGIN, GitHub::ACTIONS_LOGIN].contains(&login);
        let comments = repo.issues.values().flat_map(|issue| {
            let own = issue.comments.iter().filter(|it| is_own(&it.author));
            own.cloned().map(|mut comment| {
                comment.revisions.clear();
                (issue.number, comment)
            })
        });
        let issues = repo.issues.values().filter(|it| is_own(&it.author));
        let issues = issues.cloned().map(|it| (it.author, it.title, it.body));
        let writings = Writings {
            statuses: repo.statuses.clone(),
            check_runs: repo.check_runs.clone(),
            comments: comments.collect(),
            issues: issues.collect(),
            last_id,
        };
        serde_json::to_string_pretty(&writings).unwrap() + "\n"
    }

    /// The repository must have the same commits and pull requests as the one that they came from.
    pub fn restore_writings(&self, json: &str) {
        let writings: Writings = serde_json::from_str(json).unwrap();
        let mut state = self.github.lock();
        while state.next_id() < writings.last_id {}
        let repo = state.repo_mut(self.id);
        (repo.statuses, repo.check_runs) = (writings.statuses, writings.check_runs);
        for (number, comment) in writings.comments {
            repo.issues.get_mut(&number).unwrap().comments.push(comment);
        }
        for (author, title, body) in writings.issues {
            let issue = Issue {
                author,
                title,
                body,
                ..Issue::default()
            };
            state.open_issue(self.id, issue);
        }
    }
}
