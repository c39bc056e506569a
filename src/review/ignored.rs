//! Takes out of two changes what the fingerprint ignores, so that the rest can be compared.

use std::borrow::Cow;

use super::document::Change;
use super::tree::{Body, Leaf, Node, Op};
use crate::config::Pattern;
use crate::plan::Step;
use crate::redact::Named;

/// The fresh change says what is ignored, since the reviewed one could claim anything.
pub fn without_ignored<'c>(reviewed: &'c Change, fresh: &'c Change) -> [Cow<'c, Change>; 2] {
    if fresh.ignored.is_empty() {
        return [reviewed, fresh].map(Cow::Borrowed);
    }
    let patterns: Vec<Pattern> = fresh.ignored.iter().map(Pattern::new).collect();
    let mut ignored = Named::of(patterns.iter().collect());
    // There is no telling whether a hidden attribute changes in more than its ignored part.
    let opaque: Vec<&str> = (reviewed.attributes.iter().chain(&fresh.attributes))
        .filter(|node| node.diff.leaves().any(|it| matches!(it, Leaf::Hidden(_))))
        .filter_map(|node| node.key.name())
        .filter(|name| ignored.reaches_into(name))
        .collect();
    [reviewed, fresh].map(|change| {
        let mut change = change.clone();
        change
            .attributes
            .retain(|it| it.key.name().is_none_or(|name| !opaque.contains(&name)));
        prune(&mut change.attributes, &mut ignored);
        change
            .computed
            .retain(|name| !ignored.names(Step::Key(name)));
        change
            .dependencies
            .retain(|it| !ignored.names(Step::Key(&it.name)));
        Cow::Owned(change)
    })
}

/// Whether anything was taken out. Like the fingerprint, it does not look inside a string.
fn prune(nodes: &mut Vec<Node>, ignored: &mut Named<'_>) -> bool {
    let mut is_pruned = false;
    nodes.retain_mut(|node| {
        let outer = ignored.push(node.key.step());
        let goes = match &mut node.diff {
            _ if ignored.is_named() => true,
            Body::Object(inner) | Body::List(inner) => {
                let has_lost = prune(inner, ignored);
                is_pruned |= has_lost;
                has_lost && node.op == Op::Change && inner.iter().all(|it| it.op == Op::Keep)
            }
            _ => false,
        };
        ignored.pop(outer);
        is_pruned |= goes;
        !goes
    });
    is_pruned
}
