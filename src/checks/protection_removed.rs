//! `protection-removed`: it destroys nothing today, and lets a later plan do so.

use std::collections::HashSet;

use super::context::{Context, Resource};
use super::protection::{self, TAG_SETS};
use super::{Check, Hit, words};
use crate::config::{Config, Level};
use crate::plan::{Action, dotted};
use crate::source::{Block, Tree};

pub const CHECK: Check = Check {
    id: "protection-removed",
    level: Level::NeedsApproval,
    run,
};

fn run(context: &Context<'_>) -> Vec<Hit> {
    let updated = context
        .resources
        .iter()
        .filter(|it| it.action == Action::Update);
    let mut hits: Vec<Hit> = updated
        .filter_map(|it| in_plan(it, context.config))
        .collect();
    if let Some((base, head)) = context.base.zip(context.head) {
        let blocks = base.modules().flat_map(|module| module.blocks("resource"));
        let guarded_types: HashSet<&str> = blocks
            .filter(|(_, it)| is_guarded(it))
            .map(|(_, it)| it.label())
            .collect();
        // A block may only seem to be gone when a file could not be read.
        let is_whole = head.modules().all(|module| module.unreadable.is_empty());
        let candidates = context
            .resources
            .iter()
            .filter(|it| guarded_types.contains(it.kind));
        hits.extend(candidates.filter_map(|it| in_source(it, base, head, is_whole)));
    }
    hits
}

/// A value that is known only after apply counts too: it may turn out to be off.
fn in_plan(resource: &Resource<'_>, config: &Config) -> Option<Hit> {
    let values = resource.change.values();
    let flags =
        protection::flags_on(resource).filter(|path| !protection::is_on(values.path(path).after));
    let flags = flags.map(|path| {
        let verb = if values.path(path).is_unknown() {
            "may switch"
        } else {
            "switches"
        };
        format!("{verb} off `{}`", dotted(path))
    });
    let is_dropped =
        |name: &&str| protection::tags_in(values.after, config).all(|kept| kept != *name);
    let tags = protection::tags_in(values.before, config)
        .filter(is_dropped)
        .map(|name| {
            let is_unknown = TAG_SETS
                .iter()
                .any(|path| values.path(path).after_unknown.marks_any());
            format!(
                "{} the protection tag `{name}`",
                if is_unknown { "may drop" } else { "drops" }
            )
        });
    let losses = Some(words::list(flags.chain(tags))).filter(|it| !it.is_empty())?;
    let message = format!(
        "The plan {losses}, which clears the way for a later destroy. Keep the protection unless this is meant to go."
    );
    Some(Hit::new(resource.address, message))
}

/// OpenTofu also takes an expression, which guards nothing for certain.
fn is_guarded(block: &Block) -> bool {
    block
        .nested("lifecycle")
        .any(|it| it.text("prevent_destroy") == Some("true"))
}

fn in_source(resource: &Resource<'_>, base: &Tree, head: &Tree, is_whole: bool) -> Option<Hit> {
    base.resource(resource.old_address())
        .filter(|it| is_guarded(it))?;
    let destroys = resource.action.destroys() && resource.change.deposed().is_none();
    let stays = matches!(resource.action, Action::NoOp | Action::Update);
    let message = match head.resource(resource.address) {
        None if destroys => {
            "Its block had `prevent_destroy`, which Terraform forgets once the block is gone, so the plan destroys it. Restore the block, or use a `removed` block with `destroy = false` to keep the object."
        }
        Some(block) if destroys && !is_guarded(block) => {
            "`prevent_destroy = true` is removed, and the same plan destroys what it guarded. Restore it unless this is meant to go."
        }
        Some(block) if stays && is_whole && !is_guarded(block) => {
            "`prevent_destroy = true` is removed, which clears the way for a later destroy. Restore it unless this is meant to go."
        }
        _ => return None,
    };
    Some(Hit::new(resource.address, message))
}
