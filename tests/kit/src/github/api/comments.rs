//! Comments on issues, pull requests and commits.

use serde_json::json;

use super::Access::{Read, Thread};
use super::call::required;
use super::reply::ensure;
use super::{Answer, Call, Reply, Route};
use crate::github::json::{node_id, time};
use crate::github::model::{Level, State};

pub const ROUTES: &[Route] = &[
    Route(
        "GET /issues/{issue_number}/comments",
        Thread(Level::Read),
        list,
    ),
    Route(
        "POST /issues/{issue_number}/comments",
        Thread(Level::Write),
        create,
    ),
    Route(
        "GET /issues/comments/{comment_id}",
        Thread(Level::Read),
        get,
    ),
    Route(
        "PATCH /issues/comments/{comment_id}",
        Thread(Level::Write),
        update,
    ),
    Route(
        "DELETE /issues/comments/{comment_id}",
        Thread(Level::Write),
        delete,
    ),
    Route(
        "POST /commits/{commit_sha}/comments",
        Read("contents"),
        create_on_commit,
    ),
];

/// The limit as GitHub's error states it, which is stricter than the one measured there.
pub fn check_length(body: &str) -> Result<(), Reply> {
    ensure(
        body.chars().count() <= 65_536,
        "body",
        "is too long (maximum is 65536 characters)",
    )
}

fn text(call: &Call) -> Result<String, Reply> {
    let body = required(&call.body()?, "body")?;
    check_length(&body).map(|()| body)
}

fn list(state: &mut State, call: &Call) -> Answer {
    let key = call.issue(state)?;
    call.page(state, &state.issue(key).comments, |comment| {
        state.comment_json(key, comment)
    })
}

fn create(state: &mut State, call: &Call) -> Answer {
    let key = call.issue(state)?;
    let comment = state.add_comment(key, call.login(), &text(call)?);
    Ok(Reply::json(201, state.comment_json(key, &comment)))
}

fn get(state: &mut State, call: &Call) -> Answer {
    let (key, comment) = state
        .find_comment(call.repo, call.id("comment_id")?)
        .ok_or_else(Reply::not_found)?;
    Ok(Reply::ok(state.comment_json(key, comment)))
}

fn update(state: &mut State, call: &Call) -> Answer {
    let key = call.issue(state)?;
    let comment = state.edit_comment(key, call.login(), call.id("comment_id")?, &text(call)?);
    Ok(Reply::ok(state.comment_json(key, &comment)))
}

fn delete(state: &mut State, call: &Call) -> Answer {
    state.delete_comment(call.issue(state)?, call.login(), call.id("comment_id")?);
    Ok(Reply::empty(204))
}

fn create_on_commit(state: &mut State, call: &Call) -> Answer {
    let (sha, body) = (call.commit(state, call.param("commit_sha"))?, text(call)?);
    let (id, now) = (state.next_id(), time(state.now()));
    let comment = json!({
        "id": id, "node_id": node_id(id), "commit_id": sha, "body": body,
        "user": state.user_json(call.login()), "author_association": state.association(call.repo, call.login()),
        "path": null, "line": null, "position": null, "created_at": now, "updated_at": now,
        "url": state.api_url(call.repo, format!("/comments/{id}")),
        "html_url": state.web_url(call.repo, format!("/commit/{sha}#commitcomment-{id}")),
    });
    state.repo_mut(call.repo).commit_comments.push((sha, body));
    Ok(Reply::json(201, comment))
}
