//! Commit statuses, which can be added but never changed.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Access::{Read, Write};
use super::call::{optional, required};
use super::reply::ensure;
use super::{Answer, Call, Reply, Route};
use crate::github::model::{CommitStatus, State};

pub const ROUTES: &[Route] = &[
    Route("POST /statuses/{sha}", Write("statuses"), create),
    Route("GET /commits/{ref}/statuses", Read("statuses"), list),
    Route("GET /commits/{ref}/status", Read("statuses"), combined),
];

fn create(state: &mut State, call: &Call) -> Answer {
    let body = call.body()?;
    let status = CommitStatus {
        id: state.next_id(),
        creator: call.login().to_owned(),
        sha: call.commit(state, call.param("sha"))?,
        context: optional(&body, "context")?.unwrap_or_else(|| "default".to_owned()),
        state: required(&body, "state")?,
        description: optional(&body, "description")?,
        target_url: optional(&body, "target_url")?,
        created_at: state.now(),
    };
    let description = status.description.as_deref().unwrap_or_default();
    ensure(
        ["error", "failure", "pending", "success"].contains(&status.state.as_str()),
        "state",
        "is not valid",
    )?;
    ensure(
        description.chars().count() <= 140,
        "description",
        "is too long (maximum is 140 characters)",
    )?;
    ensure(
        description.chars().all(|c| c.len_utf8() < 4),
        "description",
        "doesn't accept 4-byte Unicode",
    )?;
    ensure(
        status.context.chars().count() <= 255,
        "context",
        "is too long (maximum is 255 characters)",
    )?;
    let is_web = |url: &String| url.starts_with("http://") || url.starts_with("https://");
    ensure(
        status.target_url.as_ref().is_none_or(is_web),
        "target_url",
        "must use http(s) scheme",
    )?;
    let earlier = state.repos[&call.repo].statuses.iter().filter(|other| {
        other.sha == status.sha && other.context.eq_ignore_ascii_case(&status.context)
    });
    ensure(
        earlier.count() < 1000,
        "context",
        "has reached the maximum number of statuses on this SHA",
    )?;
    let reply = Reply::json(201, state.status_json(call.repo, &status));
    state.repo_mut(call.repo).statuses.push(status);
    Ok(reply)
}

/// Newest first.
fn list(state: &mut State, call: &Call) -> Answer {
    let sha = state
        .resolve(call.repo, call.param("ref"))
        .ok_or_else(Reply::not_found)?;
    let statuses = state.repos[&call.repo]
        .statuses
        .iter()
        .rev()
        .filter(|status| status.sha == sha);
    call.page(state, statuses, |status| {
        state.status_json(call.repo, status)
    })
}

/// The newest status of each context, without its creator.
fn combined(state: &mut State, call: &Call) -> Answer {
    let sha = state
        .resolve(call.repo, call.param("ref"))
        .ok_or_else(Reply::not_found)?;
    let statuses = state.repos[&call.repo]
        .statuses
        .iter()
        .filter(|status| status.sha == sha);
    let newest: BTreeMap<_, _> = statuses
        .map(|status| (status.context.to_lowercase(), status))
        .collect();
    let any_is = |word: &str| newest.values().any(|status| status.state == word);
    let overall = match () {
        () if any_is("error") || any_is("failure") => "failure",
        () if any_is("pending") || newest.is_empty() => "pending",
        () => "success",
    };
    let simple = |status| {
        let mut json = state.status_json(call.repo, status);
        json.as_object_mut().unwrap().remove("creator");
        json
    };
    call.page_with(state, newest.values().copied(), |page, total| {
        json!({
            "state": overall, "sha": sha, "total_count": total, "url": call.url.as_str(),
            "statuses": Value::from_iter(page.into_iter().map(simple)),
            "repository": state.repo_json(call.repo),
            "commit_url": state.api_url(call.repo, format!("/commits/{sha}")),
        })
    })
}
