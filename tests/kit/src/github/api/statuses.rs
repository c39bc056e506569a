//! Commit statuses, which can be added but never changed.

use super::Access::{Read, Write};
use super::call::{optional, required};
use super::reply::ensure;
use super::{Answer, Call, Reply, Route};
use crate::github::model::{CommitStatus, State};

pub const ROUTES: &[Route] = &[
    Route("POST /statuses/{sha}", Write("statuses"), create),
    Route("GET /commits/{ref}/statuses", Read("statuses"), list),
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
