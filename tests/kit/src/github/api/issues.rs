//! Issues and their events. As on GitHub, every pull request is an issue too.

use serde_json::Value;

use super::Access::{Read, Thread, Write};
use super::call::{optional, required};
use super::reply::ensure;
use super::{Answer, Call, Reply, Route, comments, labels};
use crate::github::model::{Issue, IssueKey, Level, State};

pub const ROUTES: &[Route] = &[
    Route("GET /issues", Read("issues"), list),
    Route("POST /issues", Write("issues"), create),
    Route("GET /issues/{issue_number}", Thread(Level::Read), get),
    Route("PATCH /issues/{issue_number}", Thread(Level::Write), update),
    Route(
        "GET /issues/{issue_number}/events",
        Thread(Level::Read),
        list_events,
    ),
];

/// Those in the state that the query asks for, in its order. By default: open ones, newest first.
pub fn listed<'a>(state: &'a State, call: &Call) -> Vec<&'a Issue> {
    let wanted = call.query("state").unwrap_or("open");
    let mut issues: Vec<_> = state.repos[&call.repo]
        .issues
        .values()
        .filter(|issue| wanted == "all" || issue.is_open() == (wanted == "open"))
        .collect();
    if call.query("sort") == Some("updated") {
        issues.sort_by_key(|issue| issue.updated_at);
    }
    if call.wants("direction", "desc") {
        issues.reverse();
    }
    issues
}

fn list(state: &mut State, call: &Call) -> Answer {
    let labels = call
        .query("labels")
        .into_iter()
        .flat_map(|labels| labels.split(','));
    let issues = listed(state, call).into_iter().filter(|issue| {
        let has = |name: &str| {
            issue
                .labels
                .iter()
                .any(|held| held.eq_ignore_ascii_case(name))
        };
        call.wants("creator", &issue.author) && labels.clone().all(has)
    });
    call.page(state, issues, |issue| {
        state.issue_json((call.repo, issue.number))
    })
}

/// The title and the body, where they are given.
fn texts(body: &Value) -> Result<(Option<String>, Option<String>), Reply> {
    let (title, text) = (optional(body, "title")?, optional(body, "body")?);
    ensure(
        title
            .as_ref()
            .is_none_or(|title| title.chars().count() <= 256),
        "title",
        "is too long",
    )?;
    comments::check_length(text.as_deref().unwrap_or_default())?;
    Ok((title, text))
}

fn create(state: &mut State, call: &Call) -> Answer {
    let fields = call.body()?;
    let (title, (_, body)) = (required(&fields, "title")?, texts(&fields)?);
    let labels = labels::names(&fields["labels"])?;
    let key = state.open_issue(
        call.repo,
        Issue {
            author: call.login().to_owned(),
            title,
            body,
            ..Issue::default()
        },
    );
    replace_labels(state, key, call.login(), &labels);
    Ok(Reply::json(201, state.issue_json(key)))
}

fn get(state: &mut State, call: &Call) -> Answer {
    Ok(Reply::ok(state.issue_json(call.issue(state)?)))
}

fn update(state: &mut State, call: &Call) -> Answer {
    let (key, fields) = (call.issue(state)?, call.body()?);
    let ((title, body), labels) = (texts(&fields)?, labels::names(&fields["labels"])?);
    if let Some(wanted) = optional(&fields, "state")? {
        ensure(
            wanted == "open" || wanted == "closed",
            "state",
            "is not open or closed",
        )?;
        state.set_open(key, call.login(), wanted == "open");
    }
    if !fields["labels"].is_null() {
        replace_labels(state, key, call.login(), &labels);
    }
    let issue = state.touch(key);
    issue.title = title.unwrap_or(issue.title.clone());
    issue.body = body.or(issue.body.take());
    Ok(Reply::ok(state.issue_json(key)))
}

fn replace_labels(state: &mut State, key: IssueKey, who: &str, wanted: &[String]) {
    for name in [&state.issue(key).labels, wanted].concat() {
        state.set_label(
            key,
            who,
            &name,
            wanted
                .iter()
                .any(|wanted| wanted.eq_ignore_ascii_case(&name)),
        );
    }
}

fn list_events(state: &mut State, call: &Call) -> Answer {
    call.page(state, &state.issue(call.issue(state)?).events, |event| {
        state.issue_event_json(call.repo, event)
    })
}
