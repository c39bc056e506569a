//! How branches move, and what that does to pull requests.

use serde_json::json;

use super::{Git, IssueKey, NO_COMMIT, Push, State, WEB_FLOW};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeMethod {
    Merge,
    Squash,
    Rebase,
}

impl State {
    #[track_caller]
    pub fn tip(&self, repo: u64, branch: &str) -> String {
        self.resolve(repo, branch)
            .unwrap_or_else(|| panic!("no branch or commit {branch}"))
    }

    /// Moves a branch as `git push` does, with force if it must.
    pub fn push(&mut self, repo: u64, branch: &str, who: &str, sha: &str) {
        let kind = match self.repos[&repo].branches.get(branch) {
            None => "branch_creation",
            Some(before) if self.git.ancestors(sha).contains(before.as_str()) => "push",
            Some(_) => "force_push",
        };
        self.move_branch(repo, branch, who, sha, kind);
    }

    /// Moving it to `NO_COMMIT` deletes it.
    pub fn move_branch(
        &mut self,
        repo: u64,
        branch: &str,
        who: &str,
        sha: &str,
        kind: &'static str,
    ) {
        let branches = &mut self.repo_mut(repo).branches;
        let before = match sha {
            NO_COMMIT => branches.remove(branch),
            _ => branches.insert(branch.to_owned(), sha.to_owned()),
        };
        let push = Push {
            id: self.next_id(),
            branch: branch.to_owned(),
            before: before.unwrap_or_else(|| NO_COMMIT.to_owned()),
            after: sha.to_owned(),
            actor: who.to_owned(),
            kind,
            at: self.now(),
        };
        self.emit(repo, "push", who, self.push_payload(repo, &push));
        self.repo_mut(repo).pushes.push(push);
        for key in self.open_pulls_from(repo, branch) {
            if sha == NO_COMMIT {
                self.set_open(key, who, false);
            } else {
                self.synchronize(key, who, sha, kind == "force_push");
            }
        }
    }

    pub fn open_pulls_from(&self, head_repo: u64, branch: &str) -> Vec<IssueKey> {
        let mut keys = Vec::new();
        for repo in self.repos.values() {
            let from_branch = repo.issues.values().filter(|issue| {
                let pull = issue.pull.as_ref().filter(|_| issue.is_open());
                pull.is_some_and(|pull| pull.head_repo == head_repo && pull.head_ref == branch)
            });
            keys.extend(from_branch.map(|issue| (repo.id, issue.number)));
        }
        keys
    }

    fn synchronize(&mut self, key: IssueKey, who: &str, sha: &str, forced: bool) {
        let before = self.pull(key).head_sha.clone();
        self.set_head(key, sha);
        if forced {
            self.record(key, who, "head_ref_force_pushed", None);
        }
        self.announce(
            key,
            who,
            "synchronize",
            json!({"before": before, "after": sha}),
        );
    }

    /// Also notes the base's tip and makes a new test merge.
    pub fn set_head(&mut self, key: IssueKey, sha: &str) {
        let base = self.tip(key.0, &self.pull(key).base_ref);
        let message = format!("Merge {sha} into {base}");
        let draft = Git::draft(&self.issue(key).author, WEB_FLOW, &message, self.now());
        let merge_sha = self.git.merge(&base, sha, draft);
        let pull = self.touch(key).pull.as_mut().unwrap();
        (pull.head_sha, pull.base_sha, pull.merge_sha) = (sha.to_owned(), base, merge_sha);
    }

    /// Makes the commits that would land a pull request on `onto`, and returns the last.
    pub fn prepare_merge(
        &mut self,
        key: IssueKey,
        who: &str,
        method: MergeMethod,
        onto: &str,
    ) -> String {
        let (issue, pull, now) = (self.issue(key), self.pull(key), self.now());
        assert!(issue.is_open(), "pull request {} is not open", issue.number);
        let head = pull.head_sha.clone();
        match method {
            MergeMethod::Merge => {
                let message = format!(
                    "Merge pull request #{} from {}",
                    issue.number, pull.head_ref
                );
                self.git
                    .merge(onto, &head, Git::draft(who, WEB_FLOW, &message, now))
            }
            MergeMethod::Squash => {
                let message = format!("{} (#{})", issue.title, issue.number);
                let draft = Git::draft(&issue.author, WEB_FLOW, &message, now);
                self.git.squash(onto, &head, draft)
            }
            MergeMethod::Rebase => self.git.rebase(onto, &head, who, now),
        }
    }

    /// Lands prepared merges, each built on the one before, in a single push.
    pub fn land(&mut self, merges: &[(IssueKey, String)], who: &str, kind: &'static str) {
        let (repo, base) = (merges[0].0.0, self.pull(merges[0].0).base_ref.clone());
        let mut tip = self.tip(repo, &base);
        for (key, sha) in merges {
            assert!(
                self.git.ancestors(sha).contains(tip.as_str()),
                "{base} has moved"
            );
            let landed = self
                .git
                .between(&tip, sha)
                .iter()
                .map(|commit| commit.sha.clone())
                .collect();
            let merged = Some((who.to_owned(), self.now()));
            let pull = self.touch(*key).pull.as_mut().unwrap();
            (pull.merge_sha, pull.merged, pull.landed) = (sha.clone(), merged, landed);
            self.record(*key, who, "merged", None);
            self.set_open(*key, who, false);
            tip.clone_from(sha);
        }
        self.move_branch(repo, &base, who, &tip, kind);
    }
}
