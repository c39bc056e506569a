//! People, and what they may do.

use serde::Deserialize;

use super::error::found;
use super::{Repo, Result, escape};
use crate::config::Team;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct User {
    pub login: String,
    #[serde(rename = "type")]
    pub kind: String,
}

impl User {
    pub fn is_human(&self) -> bool {
        self.kind == "User"
    }

    /// Whether `user` is there and has this login.
    pub fn is(user: Option<&Self>, login: &str) -> bool {
        user.is_some_and(|user| user.login.eq_ignore_ascii_case(login))
    }
}

impl Repo {
    /// Whether `login` has write access or more. The triage role shows here as `read`.
    pub async fn can_write(&self, login: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Access {
            permission: String,
        }
        let path = self.path(format!("collaborators/{}/permission", escape(login)));
        let access: Option<Access> = found(self.client.get(&path).await)?;
        Ok(access.is_some_and(|it| matches!(&*it.permission, "write" | "maintain" | "admin")))
    }

    /// False also when the token may not read the team.
    pub async fn is_member(&self, team: &Team, login: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Membership {
            state: String,
        }
        let Team { organisation, slug } = team;
        let path = format!(
            "/orgs/{organisation}/teams/{slug}/memberships/{}",
            escape(login)
        );
        match found(self.client.get::<Membership>(&path).await) {
            Err(error) if error.has_status(403) => Ok(false),
            membership => Ok(membership?.is_some_and(|it| it.state == "active")),
        }
    }
}
