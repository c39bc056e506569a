//! Commits, comparisons, and the way from a commit to its pull requests.

use serde_json::{Value, json};

use super::Access::Read;
use super::{Answer, Call, Reply, Route};
use crate::github::json::fill;
use crate::github::model::{Commit, DEFAULT_BRANCH, FileDiff, State};

pub const ROUTES: &[Route] = &[
    Route("GET /commits", Read("contents"), list_commits),
    Route("GET /commits/{ref}", Read("contents"), get_commit),
    Route(
        "GET /commits/{commit_sha}/pulls",
        Read("pull_requests"),
        list_pulls,
    ),
    Route("GET /compare/{basehead}", Read("contents"), compare),
];

const MAX_FILES: usize = 300;
pub const MAX_COMMITS: usize = 250;

fn files_json(state: &State, call: &Call, files: &[FileDiff]) -> Value {
    files
        .iter()
        .take(MAX_FILES)
        .map(|file| state.file_json(call.repo, file))
        .collect()
}

/// The default branch's history, newest first. It follows first parents only.
fn list_commits(state: &mut State, call: &Call) -> Answer {
    let tip = state.tip(call.repo, DEFAULT_BRANCH);
    let history = std::iter::successors(Some(&tip), |sha| state.git.commits[*sha].parents.first());
    call.page(state, history, |sha| state.commit_json(call.repo, sha))
}

fn get_commit(state: &mut State, call: &Call) -> Answer {
    let sha = call.commit(state, call.param("ref"))?;
    let parent = state.git.commits[&sha].parents.first().map(String::as_str);
    let mut commit = state.commit_json(call.repo, &sha);
    commit["files"] = files_json(state, call, &state.git.diff(parent, &sha));
    Ok(Reply::ok(commit))
}

/// Merged pull requests that hold the commit; open ones too, unless it is on the default branch.
fn list_pulls(state: &mut State, call: &Call) -> Answer {
    let sha = call.commit(state, call.param("commit_sha"))?;
    let on_default = state
        .git
        .ancestors(&state.tip(call.repo, DEFAULT_BRANCH))
        .contains(sha.as_str());
    let holders = state.repos[&call.repo].issues.values().filter(|issue| {
        issue.pull.as_ref().is_some_and(|pull| {
            let own = || {
                state
                    .git
                    .between(&pull.base_sha, &pull.head_sha)
                    .iter()
                    .any(|commit| commit.sha == sha)
            };
            let listed = pull.merged.is_some() || (issue.is_open() && !on_default);
            listed && (pull.landed.contains(&sha) || own())
        })
    });
    call.page(state, holders, |issue| {
        state.pull_summary_json((call.repo, issue.number))
    })
}

/// A side of a comparison, which may be `owner:branch` in a fork.
fn side(state: &State, call: &Call, name: &str) -> Option<String> {
    let Some((owner, name)) = name.split_once(':') else {
        return state.resolve(call.repo, name);
    };
    let network = state.repos[&call.repo].network;
    let fork = state
        .repos
        .values()
        .find(|repo| repo.network == network && repo.owner.eq_ignore_ascii_case(owner))?;
    state.resolve(fork.id, name)
}

/// Without paging it lists the newest 250 commits. Only the first page has the files.
fn compare(state: &mut State, call: &Call) -> Answer {
    let (base, head) = call
        .param("basehead")
        .split_once("...")
        .and_then(|(base, head)| side(state, call, base).zip(side(state, call, head)))
        .ok_or_else(Reply::not_found)?;
    let (ahead, behind) = (
        state.git.between(&base, &head),
        state.git.between(&head, &base).len(),
    );
    let status = match (ahead.len(), behind) {
        (0, 0) => "identical",
        (_, 0) => "ahead",
        (0, _) => "behind",
        _ => "diverged",
    };
    let comparison = |commits: Vec<&Commit>, total: usize| {
        let mut json = json!({
            "status": status, "ahead_by": total, "behind_by": behind, "total_commits": total,
            "base_commit": state.commit_json(call.repo, &base),
            "merge_base_commit": state.commit_json(call.repo, &state.git.merge_base(&base, &head)),
            "commits": Value::from_iter(commits.iter().map(|commit| state.commit_json(call.repo, &commit.sha))),
        });
        if call.wants("page", "1") {
            json["files"] = files_json(state, call, &state.git.diff_since_fork(&base, &head));
        }
        fill(
            &mut json,
            "url html_url permalink_url diff_url patch_url",
            call.url.as_str(),
        );
        json
    };
    if call.query("page").or(call.query("per_page")).is_some() {
        return call.page_with(state, ahead, comparison);
    }
    Ok(Reply::ok(comparison(
        ahead[ahead.len().saturating_sub(MAX_COMMITS)..].to_vec(),
        ahead.len(),
    )))
}
