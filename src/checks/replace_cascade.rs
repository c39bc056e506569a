//! `replace-cascade`: one replacement forces others.

use std::collections::{BTreeSet, HashMap};

use super::context::{Context, Resource};
use super::{Check, Hit, words};
use crate::config::Level;
use crate::plan::{Step, Value, address};
use crate::source::Expr;

pub const CHECK: Check = Check {
    id: "replace-cascade",
    level: Level::Warning,
    run,
};

/// The attributes by which one resource names another.
const IDENTIFIERS: [&str; 3] = ["id", "arn", "self_link"];

/// How many links of a chain are shown.
const MAX_LINKS: usize = 6;

fn run(context: &Context<'_>) -> Vec<Hit> {
    let replaced: Vec<&Resource<'_>> = context
        .resources
        .iter()
        .filter(|it| it.action.is_replace())
        .collect();
    if !replaced.iter().any(|it| may_be_forced(it)) {
        return Vec::new();
    }
    let index = Replaced::of(&replaced);
    let causes: Vec<Option<usize>> = (0..replaced.len())
        .map(|at| index.cause_of(at, context))
        .collect();
    let mut forced = vec![Vec::new(); replaced.len()];
    for (at, cause) in causes.iter().enumerate() {
        if let Some(cause) = cause {
            forced[*cause].push(at);
        }
    }
    let roots = (0..replaced.len()).filter(|&at| causes[at].is_none() && !forced[at].is_empty());
    let report = |root: usize| {
        // Breadth first, so the last one found ends the longest chain.
        let mut all = vec![root];
        let mut done = 0;
        while let Some(&at) = all.get(done) {
            all.extend(&forced[at]);
            done += 1;
        }
        let chain: Vec<usize> =
            std::iter::successors(all.last().copied(), |&at| causes[at]).collect();
        let addresses = |list: &[usize]| {
            list.iter()
                .map(|&at| replaced[at].address)
                .collect::<Vec<_>>()
        };
        Hit::new(
            replaced[root].address,
            message(replaced[root], &addresses(&all[1..]), addresses(&chain)),
        )
    };
    roots.map(report).collect()
}

/// `chain` runs from the last effect back to the root.
fn message(root: &Resource<'_>, forced: &[&str], chain: Vec<&str>) -> String {
    let names = root
        .change
        .replace_paths()
        .filter_map(|path| match path.first()? {
            Step::Key(name) => Some(*name),
            Step::Index(_) => None,
        });
    let names: BTreeSet<&str> = names.collect();
    let cause = match root.change.reason() {
        _ if !names.is_empty() => {
            format!("The change to {} replaces this", words::code_list(names))
        }
        Some("replace_because_tainted") => "This is tainted, so it is replaced".into(),
        Some("replace_by_request") => "`-replace` replaces this".into(),
        _ => "This is replaced".into(),
    };
    let mut message = format!(
        "{cause}, and that forces the replacement of {}.",
        words::code_list(forced)
    );
    if chain.len() > 2 {
        let links: Vec<String> = chain
            .iter()
            .rev()
            .take(MAX_LINKS)
            .map(|it| format!("`{it}`"))
            .collect();
        let rest = if chain.len() > MAX_LINKS {
            " → …"
        } else {
            ""
        };
        message += &format!(" The chain: {}{rest}.", links.join(" → "));
    }
    message + " Avoid this one replacement and the others go with it."
}

/// Whether nothing but a trigger, or values that are not known yet, replaces it.
fn may_be_forced(resource: &Resource<'_>) -> bool {
    let values = resource.change.values();
    let mut paths = resource.change.replace_paths().peekable();
    resource.change.reason() == Some("replace_by_triggers")
        || (paths.peek().is_some()
            && paths.all(|path| values.path(&path).after_unknown.marks_any()))
}

/// The old values of the attributes that force a replacement.
fn old_values<'a>(resource: &Resource<'a>) -> Vec<&'a str> {
    let values = resource.change.values();
    let mut pending: Vec<Value<'a>> = resource
        .change
        .replace_paths()
        .map(|path| values.path(&path).before)
        .collect();
    let mut texts = Vec::new();
    while let Some(value) = pending.pop() {
        texts.extend(value.as_str());
        pending.extend(value.entries().map(|(_, inner)| inner));
    }
    texts
}

/// The replaced resources, by each thing that can lead to one. The values are positions in `all`.
struct Replaced<'r, 'a> {
    all: &'r [&'r Resource<'a>],
    by_identifier: HashMap<&'a str, Vec<usize>>,
    by_block: HashMap<String, Vec<usize>>,
    by_address: HashMap<&'a str, usize>,
}

impl<'r, 'a> Replaced<'r, 'a> {
    fn of(all: &'r [&'r Resource<'a>]) -> Self {
        let mut index = Self {
            all,
            by_identifier: HashMap::new(),
            by_block: HashMap::new(),
            by_address: HashMap::new(),
        };
        for (at, resource) in all.iter().enumerate() {
            let own: BTreeSet<&str> = IDENTIFIERS
                .iter()
                .filter_map(|it| resource.change.before().get(it).as_str())
                .collect();
            // A bucket's policy has the bucket's id as its own.
            let borrowed = if may_be_forced(resource) {
                old_values(resource)
            } else {
                Vec::new()
            };
            for identifier in own
                .into_iter()
                .filter(|it| !it.is_empty() && !borrowed.contains(it))
            {
                index.by_identifier.entry(identifier).or_default().push(at);
            }
            index
                .by_block
                .entry(address::without_keys(resource.address))
                .or_default()
                .push(at);
            index.by_address.insert(resource.address, at);
        }
        index
    }

    /// An old id tells the very instance, even through locals. References serve for the rest.
    fn cause_of(&self, at: usize, context: &Context<'a>) -> Option<usize> {
        let resource = self.all[at];
        if !may_be_forced(resource) {
            return None;
        }
        let by_value = old_values(resource)
            .into_iter()
            .find_map(|it| only(self.by_identifier.get(it)?));
        let by_reference = || {
            resource.change.replace_paths().find_map(|path| {
                let origins = context.origins(resource, &path);
                origins
                    .blocks
                    .iter()
                    .find_map(|it| self.instance(&it.block, &it.key, resource))
            })
        };
        by_value
            .or_else(by_reference)
            .or_else(|| self.trigger_of(resource, context))
            .filter(|cause| *cause != at)
    }

    /// The instance of `block` that `user` most likely refers to.
    fn instance(&self, block: &str, key: &str, user: &Resource<'_>) -> Option<usize> {
        let instances = self.by_block.get(block)?;
        let first = self.all[*instances.first()?].change;
        let module = user.change.module_address();
        let is_neighbour =
            address::without_keys(module) == address::without_keys(first.module_address());
        let module = if is_neighbour {
            module
        } else {
            first.module_address()
        };
        let with_key = |key: &str| {
            let address = format!("{module}.{}.{}{key}", first.resource_type(), first.name());
            self.by_address
                .get(address.trim_start_matches('.'))
                .copied()
        };
        let own_key = address::parts(user.address)
            .last()
            .map_or("", |part| part.key);
        match key {
            "" => with_key(own_key)
                .or_else(|| with_key(""))
                .or_else(|| only(instances)),
            key => with_key(key),
        }
    }

    /// A plan does not hold `replace_triggered_by`, so this needs the source.
    fn trigger_of(&self, resource: &Resource<'_>, context: &Context<'_>) -> Option<usize> {
        let lifecycle = context
            .head?
            .resource(resource.address)?
            .nested("lifecycle")
            .next()?;
        let module = context
            .configuration
            .module(resource.change.module_address())?;
        let mut found = None;
        lifecycle.get("replace_triggered_by")?.walk(&mut |expr| {
            if let Expr::Reference(names) = expr
                && let [kind, name, ..] = &names[..]
            {
                found = found.or_else(|| {
                    self.instance(&module.qualify(&format!("{kind}.{name}")), "", resource)
                });
            }
        });
        found
    }
}

fn only(positions: &[usize]) -> Option<usize> {
    positions.first().copied().filter(|_| positions.len() == 1)
}
