//! `stateful-destroy`: something that holds data is deleted or replaced.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::context::{Context, Resource};
use super::{Check, Hit};
use crate::config::Level;
use crate::plan::{Kind, Value};

pub const CHECK: Check = Check {
    id: "stateful-destroy",
    level: Level::Warning,
    run,
};

/// For each type, what it is and what is lost with it.
static TYPES: LazyLock<HashMap<&str, (&str, &str)>> = LazyLock::new(|| {
    let sections = include_str!("stateful_types.txt")
        .split('[')
        .filter_map(|it| it.split_once(']'));
    let sections = sections.filter_map(|(heading, types)| Some((heading.split_once(": ")?, types)));
    sections
        .flat_map(|(about, types)| types.split_whitespace().map(move |kind| (kind, about)))
        .collect()
});

/// A view or a read replica has one of these, and its data lives elsewhere.
const COPY_OF: [&str; 5] = [
    "master_instance_name",
    "materialized_view",
    "replicate_source_db",
    "replication_source_identifier",
    "view",
];

/// Without one of these, a bucket or the like is destroyed only when it is empty.
const FORCE_FLAGS: [&str; 3] = [
    "delete_contents_on_destroy",
    "force_delete",
    "force_destroy",
];

fn run(context: &Context<'_>) -> Vec<Hit> {
    let destroyed = context.resources.iter().filter(|it| it.action.destroys());
    destroyed.filter_map(check).collect()
}

/// A destroy runs with the settings in state, so only `before` matters.
fn check(resource: &Resource<'_>) -> Option<Hit> {
    let &(noun, loss) = TYPES.get(resource.kind)?;
    let before = resource.change.before();
    let is_only_forgotten = before.get("skip_destroy").is_true()
        || before.get("deletion_policy").as_str() == Some("ABANDON");
    let is_copy = COPY_OF.iter().any(|name| !before.get(name).is_empty());
    if is_only_forgotten || is_copy {
        return None;
    }
    let (verb, fix) = if resource.action.is_replace() {
        (
            "replaced by a new one",
            "Undo the change that forces it, or take a backup first.",
        )
    } else {
        (
            "deleted",
            "To keep it, use a `moved` block, or a `removed` block with `destroy = false`; otherwise take a backup first.",
        )
    };
    let mut message = format!("This {noun} is {verb}, and you lose {loss}. ");
    if takes_no_snapshot(before) {
        message += "No final snapshot is taken. ";
    }
    for flag in FORCE_FLAGS {
        // An instance or a database has no empty state: there, it lifts a guard such as a backup.
        let is_about_contents = flag != "force_destroy" || !matches!(noun, "instance" | "database");
        message += &match (before.get(flag).as_bool(), is_about_contents) {
            (Some(true), true) => format!("`{flag}` is on, so it goes even if it is not empty. "),
            (Some(true), false) => {
                format!("`{flag}` is on, so the provider removes what would stop that. ")
            }
            (Some(false), true) => {
                format!("`{flag}` is off, so the apply fails unless it is empty. ")
            }
            _ => continue,
        };
    }
    Some(Hit::new(resource.address, message + fix))
}

fn takes_no_snapshot(before: Value<'_>) -> bool {
    let skips = ["skip_final_snapshot", "skip_final_backup"].map(|name| before.get(name));
    if let Some(skip) = skips.iter().find(|it| it.kind() == Kind::Bool) {
        return skip.is_true();
    }
    // Types without such a flag take a snapshot only when they are asked for one.
    let requests = [
        "final_snapshot",
        "final_snapshot_identifier",
        "final_snapshot_name",
    ]
    .map(|name| before.get(name));
    requests
        .iter()
        .any(|it| !it.is_absent() && (it.is_empty() || it.as_bool() == Some(false)))
}
