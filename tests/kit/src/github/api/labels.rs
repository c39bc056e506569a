//! A repository's labels, and those on an issue.

use serde_json::Value;

use super::Access::Thread;
use super::call::{optional, required};
use super::reply::ensure;
use super::{Answer, Call, Reply, Route};
use crate::github::model::{Label, Level, State};

pub const ROUTES: &[Route] = &[
    Route("GET /labels/{name}", Thread(Level::Read), get),
    Route("POST /labels", Thread(Level::Write), create),
    Route(
        "POST /issues/{issue_number}/labels",
        Thread(Level::Write),
        add,
    ),
    Route(
        "DELETE /issues/{issue_number}/labels/{name}",
        Thread(Level::Write),
        remove,
    ),
];

fn check_name(name: &str) -> Result<(), Reply> {
    ensure(
        (1..=50).contains(&name.chars().count()),
        "name",
        "must have 1 to 50 characters",
    )
}

/// The names in a list, which may be missing.
pub fn names(list: &Value) -> Result<Vec<String>, Reply> {
    let name = |entry: &Value| {
        let name = entry
            .as_str()
            .or(entry["name"].as_str())
            .unwrap_or_default();
        check_name(name).map(|()| name.to_owned())
    };
    list.as_array().into_iter().flatten().map(name).collect()
}

fn get(state: &mut State, call: &Call) -> Answer {
    let label = state.repos[&call.repo]
        .label(call.param("name"))
        .ok_or_else(Reply::not_found)?;
    Ok(Reply::ok(state.label_json(call.repo, label)))
}

fn create(state: &mut State, call: &Call) -> Answer {
    let body = call.body()?;
    let (name, description) = (required(&body, "name")?, optional(&body, "description")?);
    let color = optional(&body, "color")?.unwrap_or_else(|| "ededed".to_owned());
    check_name(&name)?;
    ensure(
        hex::decode(&color).is_ok_and(|bytes| bytes.len() == 3),
        "color",
        "is invalid",
    )?;
    ensure(
        description
            .as_ref()
            .is_none_or(|text| text.chars().count() <= 100),
        "description",
        "is too long",
    )?;
    if state.repos[&call.repo].label(&name).is_some() {
        return Err(Reply::invalid("name", "already_exists", "is taken"));
    }
    let label = Label {
        id: state.next_id(),
        name,
        color,
        description,
    };
    let reply = Reply::json(201, state.label_json(call.repo, &label));
    state.repo_mut(call.repo).labels.push(label);
    Ok(reply)
}

fn add(state: &mut State, call: &Call) -> Answer {
    let (key, body) = (call.issue(state)?, call.body()?);
    for name in names(body.get("labels").unwrap_or(&body))? {
        state.set_label(key, call.login(), &name, true);
    }
    Ok(Reply::ok(state.labels_json(key).into()))
}

fn remove(state: &mut State, call: &Call) -> Answer {
    let key = call.issue(state)?;
    if !state.set_label(key, call.login(), call.param("name"), false) {
        return Err(Reply::error(404, "Label does not exist"));
    }
    Ok(Reply::ok(state.labels_json(key).into()))
}
