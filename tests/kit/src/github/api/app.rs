//! The App, its installations, their tokens, and its deliveries.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;

use super::Access::{AnyToken, App, AppInRepo};
use super::reply::ensure;
use super::{Answer, Call, Reply, Route, auth};
use crate::github::json::time;
use crate::github::model::{APP_LOGIN, Holder, Installation, Permissions, State, Token};
use crate::github::webhooks::Delivery;

pub const ROUTES: &[Route] = &[
    Route("GET /app", App, |state, _| {
        Ok(Reply::ok(state.app_json(APP_LOGIN)))
    }),
    Route("GET /app/installations", App, list_installations),
    Route(
        "GET /app/installations/{installation_id}",
        App,
        get_installation,
    ),
    Route(
        "POST /app/installations/{installation_id}/access_tokens",
        App,
        create_token,
    ),
    Route("GET /installation", AppInRepo, repo_installation),
    Route(
        "GET /installation/repositories",
        AnyToken,
        list_repositories,
    ),
    Route("GET /app/hook/config", App, hook_config),
    Route("GET /app/hook/deliveries", App, list_deliveries),
    Route(
        "POST /app/hook/deliveries/{delivery_id}/attempts",
        App,
        redeliver,
    ),
];

pub fn installation<'a>(state: &'a State, call: &Call) -> Result<&'a Installation, Reply> {
    state
        .installations
        .get(&call.id("installation_id")?)
        .ok_or_else(Reply::not_found)
}

fn list_installations(state: &mut State, call: &Call) -> Answer {
    call.page(state, state.installations.values(), |found| {
        state.installation_json(found)
    })
}

fn get_installation(state: &mut State, call: &Call) -> Answer {
    Ok(Reply::ok(
        state.installation_json(installation(state, call)?),
    ))
}

fn repo_installation(state: &mut State, call: &Call) -> Answer {
    let installation = state
        .installation_of(call.repo)
        .ok_or_else(Reply::not_found)?;
    Ok(Reply::ok(state.installation_json(installation)))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Narrowing {
    repositories: Vec<String>,
    repository_ids: BTreeSet<u64>,
    permissions: Option<Permissions>,
}

fn create_token(state: &mut State, call: &Call) -> Answer {
    let installation = installation(state, call)?;
    if installation.suspended_at.is_some() {
        return Err(auth::suspended());
    }
    let asked: Option<Narrowing> =
        serde_json::from_value(call.body()?).map_err(|_| Reply::error(422, "Invalid request"))?;
    let Narrowing {
        repositories,
        repository_ids: mut repos,
        permissions,
    } = asked.unwrap_or_default();
    for name in repositories {
        let named = installation
            .repos
            .iter()
            .find(|id| state.repos[id].name.eq_ignore_ascii_case(&name));
        repos.insert(named.copied().unwrap_or_default());
    }
    ensure(
        repos.is_subset(&installation.repos),
        "repositories",
        "are not accessible to the installation",
    )?;
    let mut token = Token::new(
        Holder::Installation(installation.id),
        state.app.permissions.clone(),
    );
    if let Some(permissions) = permissions {
        let granted = permissions
            .iter()
            .all(|(name, level)| token.allows(name, *level));
        ensure(
            granted,
            "permissions",
            "are not granted to this installation",
        )?;
        token.permissions.retain(|name, _| name == "metadata");
        token.permissions.extend(permissions);
    }
    token.repos = (!repos.is_empty()).then_some(repos);
    let mut body = json!({
        "expires_at": time(token.expires_at), "permissions": token.permissions, "repository_selection": "selected",
    });
    body["token"] = state.issue_token(token).into();
    Ok(Reply::json(201, body))
}

fn list_repositories(state: &mut State, call: &Call) -> Answer {
    let token = call
        .token
        .as_ref()
        .filter(|token| !matches!(token.holder, Holder::User(_)));
    let token = token.ok_or_else(Reply::forbidden)?;
    let repos = state.repos.keys().filter(|id| state.reaches(token, **id));
    call.counted_page(state, "repositories", repos, |id| state.repo_json(*id))
}

fn hook_config(state: &mut State, _: &Call) -> Answer {
    let url = state.webhooks.urls.first().map_or("", String::as_str);
    Ok(Reply::ok(
        json!({"url": url, "content_type": "json", "insecure_ssl": "0", "secret": "********"}),
    ))
}

/// Newest first. GitHub keeps them for three days.
fn recent_deliveries(state: &State) -> impl Iterator<Item = &Delivery> {
    let oldest = state.now() - 3 * 24 * 3600;
    state
        .webhooks
        .attempts
        .iter()
        .rev()
        .filter(move |delivery| delivery.attempted_at >= oldest)
}

fn list_deliveries(state: &mut State, call: &Call) -> Answer {
    let succeeded = |delivery: &Delivery| matches!(delivery.status, Some(200..300));
    let deliveries = recent_deliveries(state)
        .filter(|delivery| call.wants("status", if succeeded(delivery) { "success" } else { "failure" }))
        .map(|delivery| {
            let status = match delivery.status.unwrap_or(0) {
                0 => "failed to connect to host".to_owned(),
                200..300 => "OK".to_owned(),
                code => format!("Invalid HTTP Response: {code}"),
            };
            json!({
                "id": delivery.id, "guid": delivery.guid, "event": delivery.event, "action": delivery.action,
                "delivered_at": time(delivery.attempted_at), "redelivery": delivery.redelivery,
                "duration": 0.01, "status": status, "status_code": delivery.status,
                "installation_id": delivery.installation, "repository_id": delivery.repo,
            })
        });
    call.cursor_page(state, "cursor", deliveries)
}

fn redeliver(state: &mut State, call: &Call) -> Answer {
    let id = call.id("delivery_id")?;
    let delivery = recent_deliveries(state)
        .find(|delivery| delivery.id == id)
        .cloned();
    let delivery = delivery
        .ok_or_else(|| Reply::invalid("delivery_id", "invalid", "names no recent delivery"))?;
    state.webhooks.send(Delivery {
        redelivery: true,
        ..delivery
    });
    Ok(Reply::json(202, json!({})))
}
