//! `provisioner`: something runs at apply that the diff does not show.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::context::{Context, Resource};
use super::evidence::location_of;
use super::{Check, Hit, words};
use crate::config::Level;
use crate::plan::{Expression, address};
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
    let in_blocks = candidates
        .filter(|it| types.contains(it.kind))
        .filter_map(|it| check(it, context));
    in_blocks.chain(in_removed_blocks(context)).collect()
}

/// A plan holds nothing of a `removed` block, so only the source shows its provisioners.
fn in_removed_blocks(context: &Context<'_>) -> Vec<Hit> {
    let mut removed: HashMap<String, &Block> = HashMap::new();
    for module in context.configuration.modules() {
        let source = context.head.and_then(|tree| tree.module(&module.path));
        for block in source
            .into_iter()
            .flat_map(|it| &it.unnamed)
            .filter(|it| it.kind == "removed")
        {
            match block.get("from") {
                Some(Expr::Reference(names)) => {
                    removed.insert(module.qualify(&names.join(".")), block)
                }
                Some(Expr::Text(from)) => removed.insert(module.qualify(from), block),
                _ => None,
            };
        }
    }
    let check = |resource: &Resource<'_>| {
        let block = removed.get(&address::without_keys(resource.address))?;
        let kinds = block.nested("provisioner").map(Block::label).collect();
        Some(Hit {
            location: Some(location_of(block, false)),
            ..hit(resource, kinds, "at apply, from its `removed` block")?
        })
    };
    let destroyed = context.resources.iter().filter(|it| it.action.destroys());
    destroyed.filter_map(check).collect()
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
    hit(resource, kinds, when)
}

fn hit(resource: &Resource<'_>, kinds: BTreeSet<&str>, when: &str) -> Option<Hit> {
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
