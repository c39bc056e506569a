//! `rename-without-moved`: a delete and a create look like the same thing.

use std::collections::{HashMap, HashSet};

use super::context::{Context, Resource};
use super::likeness::{alike, is_blank};
use super::{Check, Hit};
use crate::config::Level;
use crate::plan::{Action, Kind, Value};

pub const CHECK: Check = Check {
    id: "rename-without-moved",
    level: Level::Warning,
    run,
};

/// These often follow the resource's name, and say nothing of what it is.
const COSMETIC: [&str; 8] = [
    "description",
    "effective_labels",
    "labels",
    "tags",
    "tags_all",
    "terraform_labels",
    "timeouts",
    "comment",
];

/// These name the real object.
const NAMES: [&str; 6] = [
    "bucket",
    "cluster_identifier",
    "filename",
    "function_name",
    "identifier",
    "name",
];

/// These say where an object is. Many share a place, and two in different places are not the same.
const PLACES: [&str; 7] = [
    "location",
    "namespace",
    "project",
    "region",
    "resource_group_name",
    "type",
    "zone",
];

/// A clue that fits more deletes than this tells nothing, and following it would not be linear.
const MAX_CANDIDATES: usize = 8;

/// Something that a delete and a create of one type can have in common.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'a> {
    /// The same name and key: its module was renamed.
    Name(&'a str, Option<&'a str>),
    /// The same module and key: its block was renamed.
    Module(&'a str, Option<&'a str>),
    Attribute(&'a str, &'a str),
}

fn clues<'a>(
    resource: &Resource<'a>,
    values: Value<'a>,
) -> impl Iterator<Item = (&'a str, Clue<'a>)> {
    let (change, kind) = (resource.change, resource.kind);
    let key = change.index().as_text();
    let attributes = values.members().filter_map(|(name, value)| {
        Some(Clue::Attribute(
            name,
            value.as_str().filter(|it| !it.is_empty())?,
        ))
    });
    let by_address = [
        Clue::Name(change.name(), key),
        Clue::Module(change.module_address(), key),
    ];
    by_address
        .into_iter()
        .chain(attributes)
        .map(move |clue| (kind, clue))
}

fn run(context: &Context<'_>) -> Vec<Hit> {
    let with_action = |action| {
        context
            .resources
            .iter()
            .filter(move |it| it.action == action && it.change.deposed().is_none())
    };
    let created_types: HashSet<&str> = with_action(Action::Create).map(|it| it.kind).collect();
    let deleted: Vec<_> = with_action(Action::Delete)
        .filter(|it| created_types.contains(it.kind))
        .collect();
    let deleted_types: HashSet<&str> = deleted.iter().map(|it| it.kind).collect();
    let mut by_clue: hashbrown::HashMap<_, Vec<&Resource<'_>>> = hashbrown::HashMap::new();
    for resource in deleted {
        for clue in clues(resource, resource.change.before()) {
            by_clue.entry(clue).or_default().push(resource);
        }
    }
    let mut pairs = Vec::new();
    let mut claims: HashMap<&str, usize> = HashMap::new();
    for new in with_action(Action::Create).filter(|it| deleted_types.contains(it.kind)) {
        let groups = clues(new, new.change.after()).filter_map(|clue| by_clue.get(&clue));
        let mut tried = groups
            .filter(|group| group.len() <= MAX_CANDIDATES)
            .take(MAX_CANDIDATES);
        let found = tried.find_map(|group| {
            let mut same = group.iter().filter(|old| is_same(old, new));
            same.next().filter(|_| same.next().is_none())
        });
        if let Some(old) = found {
            *claims.entry(old.address).or_default() += 1;
            pairs.push((old.address, new.address));
        }
    }
    // When several creates fit one delete, there is no telling which it became.
    pairs.retain(|(old, _)| claims[old] == 1);
    pairs
        .into_iter()
        .map(|(old, new)| hit(old, new, context))
        .collect()
}

fn hit(old: &str, new: &str, context: &Context<'_>) -> Hit {
    let message = format!(
        "This looks like a rename to `{new}`, but the plan destroys the object and creates another. To keep it, add:"
    );
    Hit {
        snippet: Some(format!("moved {{\n  from = {old}\n  to   = {new}\n}}")),
        location: context.locate(new),
        ..Hit::new(old, message)
    }
}

/// All that is known of the new object fits the old one; or it has the same name in the same place,
/// and one setting differs.
fn is_same(old: &Resource<'_>, new: &Resource<'_>) -> bool {
    let (before, values) = (old.change.before(), new.change.values());
    let (mut has_evidence, mut has_name, mut differences) = (false, false, 0);
    for (name, after) in values
        .after
        .members()
        .filter(|(name, _)| !COSMETIC.contains(name))
    {
        let is_place = PLACES.contains(&name);
        if fits(before.get(name), after, values.after_unknown.get(name)) {
            let is_telling = !is_place && after.kind() != Kind::Bool && !is_blank(after);
            has_evidence |= is_telling;
            has_name |= is_telling && NAMES.contains(&name);
        } else if is_place || NAMES.contains(&name) || name.ends_with("_id") || differences == 1 {
            return false;
        } else {
            differences += 1;
        }
    }
    has_name || (has_evidence && differences == 0)
}

/// Whether `after` can turn out to be `before`.
fn fits(before: Value<'_>, after: Value<'_>, unknown: Value<'_>) -> bool {
    if !unknown.marks_any() {
        return alike(before, after);
    }
    unknown.is_true()
        || (before.items().len() == after.items().len()
            && after
                .entries()
                .all(|(step, inner)| fits(before.step(step), inner, unknown.step(step))))
}
