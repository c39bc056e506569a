//! Finds the commit that a change started from.

use std::path::Path;
use std::{env, fs};

use serde_json::Value;

use crate::names::Sha;
use crate::source::git;

pub enum Base {
    At(Sha),
    /// The Actions event names a commit that the clone lacks.
    NotFetched,
    Unknown,
}

pub fn find(root: &Path) -> Base {
    if let Some(revision) = from_event(root) {
        return git::fork_point(root, &revision).map_or(Base::NotFetched, Base::At);
    }
    let default_branches = [
        "origin/HEAD",
        "origin/main",
        "origin/master",
        "main",
        "master",
    ];
    let found = default_branches
        .iter()
        .find_map(|branch| git::fork_point(root, branch));
    found.map_or(Base::Unknown, Base::At)
}

fn from_event(root: &Path) -> Option<String> {
    let event = fs::read(env::var_os("GITHUB_EVENT_PATH")?).ok()?;
    let event: Value = serde_json::from_slice(&event).ok()?;
    let commit = |pointer| event.pointer(pointer)?.as_str()?.parse::<Sha>().ok();
    // A pull request is checked out as a trial merge, whose first parent can be newer than the
    // base that the event names.
    let head = commit("/pull_request/head/sha");
    if head.is_some() && head == git::commit(root, "HEAD^2") {
        return Some("HEAD^1".into());
    }
    let named = ["/pull_request/base/sha", "/merge_group/base_sha", "/before"];
    let base = named.into_iter().find_map(commit)?.to_string();
    // The push that creates a branch has zeros for `before`.
    base.contains(|digit| digit != '0').then_some(base)
}
