//! `unpinned-provider`: the next `init` may fetch other code than this plan was made with.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use super::{Check, Hit};
use crate::config::Level;
use crate::plan::{Module, Provider};
use crate::source::Tree;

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

fn identity(provider: Provider<'_>) -> &str {
    provider.full_name().map_or(provider.name(), without_host)
}

/// A constraint in any module binds the provider in all of them.
fn providers(context: &Context<'_>) -> Vec<Hit> {
    // Before Terraform 0.15, plans could leave out what `required_providers` says.
    let version = context
        .plan
        .field("terraform_version")
        .as_str()
        .unwrap_or_default();
    if context.head.is_none()
        && ["0.12.", "0.13.", "0.14."]
            .iter()
            .any(|it| version.starts_with(it))
    {
        return Vec::new();
    }
    let configuration = &context.configuration;
    let mut free: BTreeMap<&str, &str> = configuration
        .providers()
        .map(|it| (identity(it), it.name()))
        .collect();
    for provider in configuration
        .providers()
        .filter(|it| it.version_constraint().is_some_and(|it| !it.is_empty()))
    {
        free.remove(identity(provider));
    }
    let pinned = pinned_in_source(context);
    free.retain(|identity, name| {
        *name != "terraform" && !pinned.contains(identity) && !pinned.contains(name)
    });
    // A plan also leaves out the constraints of a module that inherits its provider.
    let is_unread = |it: &&Module<'_>| {
        !it.path.is_empty()
            && context
                .head
                .and_then(|tree| tree.module(&it.path))
                .is_none()
    };
    if !free.is_empty() {
        let blocks = configuration
            .modules()
            .filter(is_unread)
            .flat_map(Module::blocks);
        for provider in blocks.filter_map(|block| configuration.provider_of(block)) {
            free.remove(identity(provider));
        }
    }
    let hit = |(identity, name)| {
        let message = format!(
            "`{identity}` has no version constraint, and planward saw no committed lock file for it. \
             Without either, each `init` takes the newest release, which can plan differently. Set \
             `version` in `required_providers`, and commit `.terraform.lock.hcl`."
        );
        Hit::new(format!("provider.{name}"), message)
    };
    free.into_iter().map(hit).collect()
}

/// The providers that the lock file or a `required_providers` block pins, by source or by name.
fn pinned_in_source<'a>(context: &Context<'a>) -> BTreeSet<&'a str> {
    // A Terragrunt unit has a lock file and no source.
    let is_foreign = context.head.is_none() && context.evidence.head.is_some();
    let locked = context
        .evidence
        .locked_providers
        .iter()
        .filter(|_| !is_foreign);
    let locked = locked.flat_map(|it| [without_host(it), it.rsplit('/').next().unwrap_or(it)]);
    let settings = context
        .head
        .into_iter()
        .flat_map(Tree::modules)
        .flat_map(|module| &module.unnamed);
    let required = settings
        .flat_map(|it| it.nested("required_providers"))
        .flat_map(|it| &it.attributes);
    let constrained =
        required.filter(|(_, it)| it.member("version").is_some() || it.as_text().is_some());
    locked
        .chain(constrained.map(|(name, _)| name.as_str()))
        .collect()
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
