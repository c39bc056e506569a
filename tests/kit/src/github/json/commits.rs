//! Commits, their diffs, and pushes.

use serde_json::{Value, json};

use super::{fill, node_id, time};
use crate::github::model::{Commit, FileDiff, NO_COMMIT, Push, State, WEB_FLOW, tree_id};

fn signature(login: &str, at: i64) -> Value {
    match login {
        WEB_FLOW => json!({"name": "GitHub", "email": "noreply@github.com", "date": time(at)}),
        _ => {
            let email = format!("{}@example.com", login.trim_end_matches("[bot]"));
            json!({"name": login, "email": email, "date": time(at)})
        }
    }
}

/// One hunk that spans every changed line, and the numbers of lines added and deleted.
fn patch(before: &str, after: &str) -> (String, usize, usize) {
    const CONTEXT: usize = 3;
    let (old, new): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let same = |(left, right): &(&&str, &&str)| left == right;
    let head = old.iter().zip(&new).take_while(same).count();
    let tail = old[head..]
        .iter()
        .rev()
        .zip(new[head..].iter().rev())
        .take_while(same)
        .count();
    let (deleted, added) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
    let start = head.saturating_sub(CONTEXT);
    let (above, below) = (
        &old[start..head],
        &old[old.len() - tail..][..tail.min(CONTEXT)],
    );
    let range = |changed: usize| {
        let length = above.len() + changed + below.len();
        format!("{},{length}", start + usize::from(length > 0))
    };
    let mut text = format!("@@ -{} +{} @@", range(deleted.len()), range(added.len()));
    for (sign, lines) in [(' ', above), ('-', deleted), ('+', added), (' ', below)] {
        text.extend(lines.iter().map(|line| format!("\n{sign}{line}")));
    }
    (text, added.len(), deleted.len())
}

impl State {
    pub fn commit_json(&self, repo: u64, sha: &str) -> Value {
        let commit = &self.git.commits[sha];
        let url = |sha: &str| self.api_url(repo, format!("/commits/{sha}"));
        let (tree, signed) = (tree_id(&commit.tree), commit.committer == WEB_FLOW);
        json!({
            "sha": sha, "node_id": node_id(sha), "url": url(sha), "comments_url": url(sha) + "/comments",
            "html_url": self.web_url(repo, format!("/commit/{sha}")),
            "author": self.user_json(&commit.author), "committer": self.user_json(&commit.committer),
            "parents": Value::from_iter(commit.parents.iter().map(|sha| json!({"sha": sha, "url": url(sha)}))),
            "commit": {
                "url": url(sha), "message": commit.message, "comment_count": 0,
                "author": signature(&commit.author, commit.authored_at),
                "committer": signature(&commit.committer, commit.committed_at),
                "tree": {"sha": tree, "url": self.api_url(repo, format!("/git/trees/{tree}"))},
                "verification": {
                    "verified": signed, "reason": if signed { "valid" } else { "unsigned" },
                    "payload": null, "signature": null, "verified_at": null,
                },
            },
        })
    }

    /// A commit as pushes, runs and merge groups show it.
    pub fn commit_summary_json(&self, sha: &str) -> Value {
        let Commit {
            tree,
            message,
            author,
            committer,
            authored_at,
            committed_at,
            ..
        } = &self.git.commits[sha];
        json!({
            "id": sha, "tree_id": tree_id(tree), "message": message, "timestamp": time(*committed_at),
            "author": signature(author, *authored_at), "committer": signature(committer, *committed_at),
        })
    }

    pub fn file_json(&self, repo: u64, file: &FileDiff) -> Value {
        let status = match file {
            FileDiff {
                previous_path: Some(_),
                ..
            } => "renamed",
            FileDiff { before: None, .. } => "added",
            FileDiff { after: None, .. } => "removed",
            _ => "modified",
        };
        let mut json = json!({
            "filename": file.path, "status": status, "sha": file.after.as_ref().or(file.before.as_ref()),
            "additions": 0, "deletions": 0, "changes": 0,
        });
        fill(
            &mut json,
            "blob_url raw_url contents_url",
            self.api_url(repo, format!("/contents/{}", file.path)),
        );
        let text = |blob: &Option<String>| {
            str::from_utf8(blob.as_ref().map_or(&[], |sha| &self.git.blobs[sha]))
        };
        if let Some(previous) = &file.previous_path {
            json["previous_filename"] = json!(previous);
        } else if let (Ok(before), Ok(after)) = (text(&file.before), text(&file.after)) {
            let (patch, added, deleted) = patch(before, after);
            json["patch"] = patch.into();
            json["additions"] = added.into();
            json["deletions"] = deleted.into();
            json["changes"] = (added + deleted).into();
        }
        json
    }

    pub fn push_payload(&self, repo: u64, push: &Push) -> Value {
        let (created, deleted) = (push.before == NO_COMMIT, push.after == NO_COMMIT);
        let commits = if created || deleted {
            Vec::new()
        } else {
            self.git.between(&push.before, &push.after)
        };
        json!({
            "ref": format!("refs/heads/{}", push.branch), "before": push.before, "after": push.after,
            "created": created, "deleted": deleted, "forced": push.kind == "force_push", "base_ref": null,
            "compare": self.web_url(repo, format!("/compare/{}...{}", push.before, push.after)),
            "commits": Value::from_iter(commits.iter().map(|commit| self.pushed_commit_json(&commit.sha))),
            "head_commit": (!deleted).then(|| self.pushed_commit_json(&push.after)),
            "pusher": {"name": push.actor},
        })
    }

    fn pushed_commit_json(&self, sha: &str) -> Value {
        let mut json = self.commit_summary_json(sha);
        let (mut added, mut removed, mut modified) = (Vec::new(), Vec::new(), Vec::new());
        for file in self.git.diff(
            self.git.commits[sha].parents.first().map(String::as_str),
            sha,
        ) {
            match file {
                FileDiff { after: None, .. } => removed.push(file.path),
                FileDiff {
                    before: Some(_),
                    previous_path: None,
                    ..
                } => modified.push(file.path),
                _ => {
                    added.push(file.path);
                    removed.extend(file.previous_path);
                }
            }
        }
        (json["added"], json["removed"], json["modified"]) =
            (added.into(), removed.into(), modified.into());
        json
    }
}
