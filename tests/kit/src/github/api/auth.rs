//! Who is calling, and whether they may.

use jsonwebtoken::{Algorithm, Validation};
use serde_json::Value;

use super::{Call, Reply};
use crate::github::model::{APP_ID, CLIENT_ID, Holder, Level, Role, State, Token, real_now};
use crate::github::server::Request;
use crate::keys;

#[derive(Clone, Copy)]
pub enum Access {
    /// The handler checks whatever it needs.
    Open,
    /// The App's JWT.
    App,
    /// The App's JWT, on a repository's route.
    AppInRepo,
    /// Any token.
    AnyToken,
    /// This permission in the repository.
    Read(&'static str),
    Write(&'static str),
    /// `pull_requests` on a pull request, `issues` on an issue, and either where the path names neither.
    Thread(Level),
}

impl Access {
    pub fn is_to_repo(self) -> bool {
        !matches!(self, Self::Open | Self::App | Self::AnyToken)
    }
}

pub fn credential(request: &Request) -> Option<&str> {
    let (scheme, credential) = request.header("authorization")?.split_once(' ')?;
    ["bearer", "token"]
        .contains(&scheme.to_lowercase().as_str())
        .then_some(credential)
}

pub fn authenticate(
    state: &State,
    request: &Request,
    access: Access,
) -> Result<Option<Token>, Reply> {
    match (access, credential(request)) {
        (Access::Open, _) => Ok(None),
        (Access::App | Access::AppInRepo, jwt) => check_jwt(jwt.unwrap_or_default())
            .map(|()| None)
            .map_err(|why| Reply::error(401, why)),
        (_, Some(text)) => check_token(state, text).map(Some),
        (_, None) if access.is_to_repo() && !request.is_write() => Ok(None),
        (_, None) => Err(Reply::error(401, "Requires authentication")),
    }
}

fn check_jwt(jwt: &str) -> Result<(), &'static str> {
    let mut validation = Validation::new(Algorithm::RS256);
    validation.validate_exp = false;
    let decoded = jsonwebtoken::decode::<Value>(jwt, &keys::APP.public(), &validation);
    let claims = decoded
        .map_err(|_| "A JSON web token could not be decoded")?
        .claims;
    let (issuer, now) = (&claims["iss"], real_now());
    if *issuer != APP_ID && *issuer != APP_ID.to_string().as_str() && issuer != CLIENT_ID {
        return Err("'Issuer' claim ('iss') does not name this App");
    }
    match (claims["iat"].as_i64(), claims["exp"].as_i64()) {
        (Some(issued), _) if issued > now => Err("'Issued at' claim ('iat') is in the future"),
        (_, Some(expiry)) if expiry <= now => Err("'Expiration time' claim ('exp') is in the past"),
        (_, Some(expiry)) if expiry > now + 600 => {
            Err("'Expiration time' claim ('exp') is too far in the future")
        }
        (Some(_), Some(_)) => Ok(()),
        _ => Err("The claims 'iat' and 'exp' must be integers"),
    }
}

fn check_token(state: &State, text: &str) -> Result<Token, Reply> {
    let bad = || Reply::error(401, "Bad credentials");
    let token = state
        .tokens
        .get(text)
        .filter(|token| token.expires_at > real_now())
        .ok_or_else(bad)?;
    if let Holder::Installation(id) = token.holder
        && state
            .installations
            .get(&id)
            .ok_or_else(bad)?
            .suspended_at
            .is_some()
    {
        return Err(suspended());
    }
    Ok(token.clone())
}

pub fn suspended() -> Reply {
    Reply::error(403, "This installation has been suspended")
}

/// A private repository that the caller was not granted does not exist for them.
pub fn authorize(state: &State, call: &Call, access: Access) -> Result<(), Reply> {
    let (permissions, level) = match access {
        Access::Read(permission) => (vec![permission], Level::Read),
        Access::Write(permission) => (vec![permission], Level::Write),
        Access::Thread(level) => match call.issue(state) {
            Ok(key) if state.issue(key).pull.is_some() => (vec!["pull_requests"], level),
            Ok(_) => (vec!["issues"], level),
            Err(_) => (vec!["pull_requests", "issues"], level),
        },
        _ => return Ok(()),
    };
    let repo = &state.repos[&call.repo];
    if repo.public && !call.request.is_write() {
        return Ok(());
    }
    let Some(token) = call
        .token
        .as_ref()
        .filter(|token| state.reaches(token, call.repo))
    else {
        return Err(if repo.public {
            Reply::forbidden()
        } else {
            Reply::not_found()
        });
    };
    let role_suffices = match &token.holder {
        Holder::User(login) => level == Level::Read || repo.role(login) >= Some(Role::Write),
        _ => true,
    };
    let granted = permissions
        .iter()
        .any(|permission| token.allows(permission, level));
    if granted && role_suffices {
        Ok(())
    } else {
        Err(Reply::forbidden())
    }
}
