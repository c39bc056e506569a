//! Users, Apps, installations and repositories.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{add_links, fill, node_id, time};
use crate::github::model::{
    ACTIONS_APP_ID, ACTIONS_LOGIN, APP_ID, APP_LOGIN, CLIENT_ID, DEFAULT_BRANCH, Installation,
    State,
};

pub fn account_id(login: &str) -> u64 {
    let hash = Sha256::digest(login.to_lowercase());
    u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]).into()
}

/// The id of the App behind a bot's login.
pub fn app_id(login: &str) -> u64 {
    match login {
        APP_LOGIN => APP_ID,
        ACTIONS_LOGIN => ACTIONS_APP_ID,
        _ => account_id(login),
    }
}

impl State {
    /// A deleted account shows as `ghost`.
    pub fn user_json(&self, login: &str) -> Value {
        let login = if self.deleted_users.contains(login) {
            "ghost"
        } else {
            login
        };
        let kind = match login {
            _ if login.ends_with("[bot]") => "Bot",
            _ if self.organizations.contains(login) => "Organization",
            _ => "User",
        };
        let (id, slug) = (account_id(login), login.replace("[bot]", "%5Bbot%5D"));
        let mut user = json!({
            "login": login, "id": id, "node_id": node_id(id), "type": kind,
            "site_admin": false, "gravatar_id": "",
            "url": format!("{}/users/{slug}", self.url), "html_url": format!("{}/{slug}", self.url),
        });
        add_links(
            &mut user,
            "avatar events followers following gists organizations received_events repos starred subscriptions",
        );
        user
    }

    /// The App behind a bot's login; null for a person.
    pub fn app_json(&self, login: &str) -> Value {
        let Some(slug) = login.strip_suffix("[bot]") else {
            return Value::Null;
        };
        let mut app = json!({
            "id": app_id(login), "node_id": node_id(app_id(login)), "slug": slug, "name": slug,
            "owner": self.user_json(&self.app.owner), "description": null, "permissions": {}, "events": [],
        });
        if login == APP_LOGIN {
            app["client_id"] = CLIENT_ID.into();
            app["permissions"] = json!(self.app.permissions);
            app["events"] = json!(self.app.events);
        }
        fill(
            &mut app,
            "external_url html_url",
            format!("{}/apps/{slug}", self.url),
        );
        fill(&mut app, "created_at updated_at", time(0));
        app
    }

    pub fn installation_json(&self, installation: &Installation) -> Value {
        let (id, account) = (installation.id, self.user_json(&installation.account));
        json!({
            "id": id, "app_id": APP_ID, "app_slug": "planward",
            "target_id": account["id"], "target_type": account["type"], "account": account,
            "repository_selection": "selected", "single_file_name": null,
            "permissions": self.app.permissions, "events": self.app.events,
            "access_tokens_url": format!("{}/app/installations/{id}/access_tokens", self.url),
            "repositories_url": format!("{}/installation/repositories", self.url),
            "html_url": format!("{}/settings/installations/{id}", self.url),
            "created_at": time(installation.created_at), "updated_at": time(installation.created_at),
            "suspended_at": installation.suspended_at.map(time),
            "suspended_by": installation.suspended_at.map(|_| &account),
        })
    }

    /// The API's address of something in a repository.
    pub fn api_url(&self, repo: u64, path: impl AsRef<str>) -> String {
        format!(
            "{}/repos/{}{}",
            self.url,
            self.repos[&repo].full_name(),
            path.as_ref()
        )
    }

    /// The address of a repository's page.
    pub fn web_url(&self, repo: u64, path: impl AsRef<str>) -> String {
        format!(
            "{}/{}{}",
            self.url,
            self.repos[&repo].full_name(),
            path.as_ref()
        )
    }

    pub fn repo_json(&self, id: u64) -> Value {
        let repo = &self.repos[&id];
        let mut json = json!({
            "id": id, "node_id": node_id(id), "name": repo.name, "full_name": repo.full_name(),
            "owner": self.user_json(&repo.owner), "private": !repo.public, "fork": repo.network != id,
            "visibility": if repo.public { "public" } else { "private" },
            "default_branch": DEFAULT_BRANCH, "has_issues": true,
            "url": self.api_url(id, ""), "html_url": self.web_url(id, ""),
        });
        add_links(
            &mut json,
            "archive assignees blobs branches clone collaborators comments commits compare contents
             contributors deployments downloads events forks git git_commits git_refs git_tags hooks
             issue_comment issue_events issues keys labels languages merges milestones notifications
             pulls releases ssh stargazers statuses subscribers subscription svn tags teams trees",
        );
        fill(
            &mut json,
            "description homepage language license mirror_url",
            Value::Null,
        );
        fill(
            &mut json,
            "archived disabled has_discussions has_downloads has_pages has_projects has_wiki",
            false,
        );
        fill(
            &mut json,
            "forks forks_count network_count open_issues open_issues_count size stargazers_count
             subscribers_count watchers watchers_count",
            0,
        );
        fill(
            &mut json,
            "created_at pushed_at updated_at",
            time(repo.created_at),
        );
        json
    }

    /// A repository as `installation` deliveries list it.
    pub fn repo_summary_json(&self, id: u64) -> Value {
        let repo = &self.repos[&id];
        json!({
            "id": id, "node_id": node_id(id), "name": repo.name,
            "full_name": repo.full_name(), "private": !repo.public,
        })
    }

    /// Adds what every event's payload has.
    pub fn event_payload(&self, repo: u64, sender: &str, mut payload: Value) -> Value {
        payload["repository"] = self.repo_json(repo);
        payload["sender"] = self.user_json(sender);
        payload
    }
}
