//! `unpinned-provider`: the next `init` may fetch other code than this plan was made with.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use super::{Check, Hit};
use crate::config::Level;
use crate::plan::{Module, Provider};

pub const CHECK: Check = Check {
    id: "unpinned-provider",
    level: Level::Note,
    run,
};

fn run(context: &Context<'_>) -> Vec<Hit> {
    let mut hits = providers(context);
    hits.extend(context.configuration.modules().filter_map(module));
    hits
}

/// `hashicorp/aws`. Terraform and OpenTofu put different hosts before it.
fn without_host(source: &str) -> &str {
    source
        .rmatch_indices('/')
        .nth(1)
        .map_or(source, |(slash, _)| &source[slash + 1..])
}

/// A constraint in any module binds the provider in all of them.
fn providers(context: &Context<'_>) -> Vec<Hit> {
    // A Terragrunt unit has a lock file and no source.
    let is_foreign = context.head.is_none() && context.evidence.head.is_some();
    let locked = context
        .evidence
        .locked_providers
        .iter()
        .filter(|_| !is_foreign);
    let locked = locked
        .map(|it| without_host(it))
        .flat_map(|it| [it, it.rsplit('/').next().unwrap_or(it)]);
    let identity = |it: Provider<'_>| it.full_name().map_or(it.name(), without_host).to_owned();
    let (constrained, free): (Vec<_>, Vec<_>) = context
        .configuration
        .providers()
        .partition(|it| it.version_constraint().is_some_and(|it| !it.is_empty()));
    let pinned: BTreeSet<String> = locked
        .map(String::from)
        .chain(constrained.into_iter().map(identity))
        .collect();
    let free: BTreeMap<String, &str> = free
        .into_iter()
        .map(|it| (identity(it), it.name()))
        .collect();
    let unpinned = free
        .into_iter()
        .filter(|(identity, name)| *name != "terraform" && !pinned.contains(identity));
    let hit = |(identity, name)| {
        let message = format!(
            "`{identity}` has no version constraint, and planward saw no committed lock file for it. \
             Without either, each `init` takes the newest release, which can plan differently. Set \
             `version` in `required_providers`, and commit `.terraform.lock.hcl`."
        );
        Hit::new(format!("provider.{name}"), message)
    };
    unpinned.map(hit).collect()
}

/// The source is never quoted: a URL can hold a credential.
fn module(module: &Module<'_>) -> Option<Hit> {
    let source = module.call.get("source").as_str()?;
    let (location, query) = source.split_once('?').unwrap_or((source, ""));
    let is_repository = ["git::", "git@", "hg::", "github.com/", "bitbucket.org/"]
        .iter()
        .any(|it| source.starts_with(it));
    let package = location.split("//").next().unwrap_or_default();
    let is_registry = !source.starts_with(['.', '/'])
        && !source.contains("://")
        && !source.contains("::")
        && !package.contains("amazonaws.com")
        && matches!(package.split('/').count(), 3 | 4);
    let fix = if is_repository {
        let revision = query
            .split('&')
            .find_map(|it| it.strip_prefix("ref=").or(it.strip_prefix("rev=")));
        matches!(revision, None | Some("main" | "master" | "HEAD"))
            .then_some("Give `ref` a tag or a commit in its `source`.")?
    } else {
        (is_registry && module.call.get("version_constraint").is_empty())
            .then_some("Set its `version`.")?
    };
    let message = format!(
        "This module is not pinned, and lock files do not cover modules, so each fresh `init` takes its newest code. {fix}"
    );
    Some(Hit::new(&module.path, message))
}
