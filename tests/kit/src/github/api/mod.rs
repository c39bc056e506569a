//! The route table, and the way from a request to its handler. Each API family has a file.

mod actions;
mod app;
mod auth;
mod call;
mod checks;
mod comments;
mod commits;
mod contents;
mod issues;
mod labels;
mod manifest;
mod oauth;
mod oidc;
mod pulls;
mod reply;
mod repos;
mod statuses;

use std::collections::BTreeMap;

pub use reply::Reply;

use super::model::State;
use super::server::Request;
use auth::Access;
use call::Call;

/// An error is a reply too, so that handlers can leave early with `?`.
type Answer = Result<Reply, Reply>;

/// Method and path, who may call it, and its handler. The path of a route with repository access
/// is relative to the repository.
struct Route(&'static str, Access, fn(&mut State, &Call) -> Answer);

const FAMILIES: &[&[Route]] = &[
    actions::ROUTES,
    app::ROUTES,
    checks::ROUTES,
    comments::ROUTES,
    commits::ROUTES,
    contents::ROUTES,
    issues::ROUTES,
    labels::ROUTES,
    manifest::ROUTES,
    oauth::ROUTES,
    oidc::ROUTES,
    pulls::ROUTES,
    repos::ROUTES,
    statuses::ROUTES,
];

/// Parameters whose values may hold slashes.
const SPANNING: [&str; 4] = ["path", "ref", "branch", "basehead"];

impl Route {
    fn method_and_path(&self) -> (&'static str, &'static str) {
        self.0.split_once(' ').unwrap_or((self.0, ""))
    }

    fn full_path(&self) -> String {
        let prefix = if self.1.is_to_repo() {
            "/repos/{owner}/{repo}"
        } else {
            ""
        };
        format!("{prefix}{}", self.method_and_path().1)
    }
}

/// The method and path of everything that the fake serves.
pub fn routes() -> Vec<(&'static str, String)> {
    FAMILIES
        .iter()
        .copied()
        .flatten()
        .map(|route| (route.method_and_path().0, route.full_path()))
        .collect()
}

/// Where a request points.
struct Target<'a> {
    route: &'static Route,
    params: BTreeMap<&'static str, String>,
    /// `/api/v3` or nothing.
    prefix: &'a str,
    /// `owner/name` or an id, on a repository's route.
    repo: Option<String>,
    /// The path after the prefix and the repository.
    rest: String,
}

fn target(request: &Request) -> Option<Target<'_>> {
    let path = request
        .path
        .strip_prefix("/api/v3")
        .unwrap_or(&request.path);
    let prefix = &request.path[..request.path.len() - path.len()];
    let segments: Vec<_> = path.split('/').skip(1).collect();
    let (repo, rest) = match segments.as_slice() {
        ["repos", owner, name, rest @ ..] => (Some(format!("{owner}/{name}")), rest),
        ["repositories", id, rest @ ..] => (Some(id.to_string()), rest),
        rest => (None, rest),
    };
    let candidates = FAMILIES.iter().copied().flatten().filter_map(|route| {
        let (method, template) = route.method_and_path();
        if method != request.method || route.1.is_to_repo() != repo.is_some() {
            return None;
        }
        let template: Vec<_> = template.split('/').skip(1).collect();
        let params = bind(&template, rest)?;
        Some((template.len() - params.len(), route, params))
    });
    let (_, route, params) =
        candidates.max_by_key(|(literals, _, params)| (*literals, params.is_empty()))?;
    let rest = rest.iter().map(|segment| format!("/{segment}")).collect();
    Some(Target {
        route,
        params,
        prefix,
        repo,
        rest,
    })
}

/// The values of a template's parameters, if the path fits it.
fn bind(template: &[&'static str], path: &[&str]) -> Option<BTreeMap<&'static str, String>> {
    let Some((first, template)) = template.split_first() else {
        return path.is_empty().then(BTreeMap::new);
    };
    let Some(name) = first
        .strip_prefix('{')
        .and_then(|name| name.strip_suffix('}'))
    else {
        return bind(template, path.strip_prefix(&[*first])?);
    };
    let taken = if SPANNING.contains(&name) {
        path.len().checked_sub(template.len())?
    } else {
        1
    };
    let (value, path) = path.split_at_checked(taken)?;
    let mut params = bind(template, path)?;
    params.insert(name, percent_decode(&value.join("/")));
    Some(params)
}

fn percent_decode(text: &str) -> String {
    // The form decoder gives these three a meaning that they do not have in a path.
    let text = text
        .replace('+', "%2B")
        .replace('&', "%26")
        .replace('=', "%3D");
    url::form_urlencoded::parse(text.as_bytes())
        .map(|(decoded, _)| decoded)
        .collect()
}

/// Fills in the route and the caller, for the log.
pub fn identify(state: &State, request: &mut Request) {
    request.route = target(request).map(|target| target.route.full_path());
    let token = auth::credential(request).and_then(|text| state.tokens.get(text));
    request.caller = token.map(|token| token.login().to_owned());
}

pub fn handle(state: &mut State, request: &Request) -> Reply {
    dispatch(state, request).unwrap_or_else(|refusal| refusal)
}

fn dispatch(state: &mut State, request: &Request) -> Answer {
    if request.header("user-agent").is_none() {
        return Err(Reply::error(
            403,
            "Please make sure your request has a User-Agent header",
        ));
    }
    if request
        .header("x-github-api-version")
        .is_some_and(|version| version != "2022-11-28")
    {
        return Err(Reply::error(
            400,
            "This fake speaks only API version 2022-11-28",
        ));
    }
    let Target {
        route,
        params,
        prefix,
        repo,
        rest,
    } = target(request).ok_or_else(Reply::not_found)?;
    let mut call = Call::new(
        request,
        params,
        auth::authenticate(state, request, route.1)?,
    );
    call.url = format!("{}{prefix}{rest}", state.url);
    if let Some(name) = repo {
        let moved;
        (call.repo, moved) = find_repo(state, &name).ok_or_else(Reply::not_found)?;
        // As on GitHub, redirects and page links name the repository by its id.
        call.url = format!("{}{prefix}/repositories/{}{rest}", state.url, call.repo);
        auth::authorize(state, &call, route.1)?;
        if moved {
            let location = format!("{}?{}", call.url, request.query);
            let status = if request.is_write() { 307 } else { 301 };
            return Ok(Reply::error(status, "Moved Permanently")
                .header("location", location.trim_end_matches('?')));
        }
    }
    (route.2)(state, &call)
}

/// The repository with that name or id, and whether the name is one that it has given up.
fn find_repo(state: &State, name: &str) -> Option<(u64, bool)> {
    let is_name = |candidate: &String| candidate.eq_ignore_ascii_case(name);
    let current = state
        .repos
        .values()
        .find(|repo| is_name(&repo.full_name()) || is_name(&repo.id.to_string()));
    let former = || {
        state
            .repos
            .values()
            .find(|repo| repo.former_names.iter().any(is_name))
    };
    Some((current.or_else(former)?.id, current.is_none()))
}
