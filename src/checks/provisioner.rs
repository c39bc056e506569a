//! `provisioner`: something runs at apply that the diff does not show.

use std::collections::{BTreeSet, HashSet};

use super::context::{Context, Resource};
use super::{Check, Hit, words};
use crate::config::Level;
use crate::plan::Expression;
use crate::source::{Block, Expr};

pub const CHECK: Check = Check {
    id: "provisioner",
    level: Level::Warning,
    run,
};

fn run(context: &Context<'_>) -> Vec<Hit> {
    let blocks = context
        .configuration
        .blocks()
        .filter(|it| it.provisioners().next().is_some());
    let types: HashSet<&str> = blocks.map(|it| it.resource_type()).collect();
    let candidates = context
        .resources
        .iter()
        .filter(|it| it.action.creates() || it.action.destroys());
    candidates
        .filter(|it| types.contains(it.kind))
        .filter_map(|it| check(it, context))
        .collect()
}

/// A plan does not say when a provisioner runs. The source does.
fn check(resource: &Resource<'_>, context: &Context<'_>) -> Option<Hit> {
    let action = resource.action;
    let (kinds, when): (BTreeSet<&str>, _) =
        match context.head.and_then(|it| it.resource(resource.address)) {
            Some(block) => {
                let runs = |it: &&Block| {
                    if is_for_destroy(it) {
                        action.destroys()
                    } else {
                        action.creates()
                    }
                };
                (
                    block
                        .nested("provisioner")
                        .filter(runs)
                        .map(Block::label)
                        .collect(),
                    "at apply",
                )
            }
            None => {
                let when = match (action.creates(), action.destroys()) {
                    (true, true) => "at apply",
                    (true, false) => "at apply, unless it has `when = destroy`",
                    (false, _) => "at apply if it has `when = destroy`",
                };
                let provisioners = context
                    .configuration
                    .block(resource.address)?
                    .provisioners();
                let may_run = provisioners
                    .filter(|(_, arguments)| action.creates() || may_be_for_destroy(*arguments));
                (may_run.map(|(kind, _)| kind).collect(), when)
            }
        };
    let kinds = Some(words::code_list(kinds)).filter(|it| !it.is_empty())?;
    let message = format!(
        "A provisioner ({kinds}) runs {when}. The diff does not show what it does, and Terraform \
         cannot undo it. Read it in the source, or use a resource that does the same."
    );
    Some(Hit::new(resource.address, message))
}

/// A provisioner for destroy cannot refer to other resources, variables or modules.
fn may_be_for_destroy(arguments: Expression<'_>) -> bool {
    let is_own = |reference: &&str| {
        matches!(
            reference.split('.').next(),
            Some("self" | "count" | "each" | "path" | "terraform")
        )
    };
    arguments.references().iter().all(is_own)
}

fn is_for_destroy(provisioner: &Block) -> bool {
    match provisioner.get("when") {
        Some(Expr::Reference(names)) => names[..] == ["destroy"],
        other => other.and_then(Expr::as_text) == Some("destroy"),
    }
}
