//! The order of stacks, from what the settings and the submitted plans say of it.

use std::collections::{BTreeMap, BTreeSet};

use crate::names::StackName;

/// Each stack's wave, from 1: one more than the last of those that come before it. A stack that is
/// in a cycle, or comes after one, has none. Names that are no key of `after` are passed over.
pub fn waves<'a>(
    after: &BTreeMap<&'a StackName, &'a BTreeSet<StackName>>,
) -> BTreeMap<&'a StackName, usize> {
    let mut followers: BTreeMap<&StackName, Vec<&StackName>> = BTreeMap::new();
    let mut waiting = BTreeMap::new();
    for (&stack, upstream) in after {
        let known = upstream.iter().filter(|it| after.contains_key(it));
        waiting.insert(stack, known.clone().count());
        known.for_each(|it| followers.entry(it).or_default().push(stack));
    }
    let mut wave: Vec<&StackName> = after
        .keys()
        .copied()
        .filter(|it| waiting[it] == 0)
        .collect();
    let (mut waves, mut number) = (BTreeMap::new(), 0);
    while !wave.is_empty() {
        number += 1;
        for stack in std::mem::take(&mut wave) {
            waves.insert(stack, number);
            for follower in followers.remove(stack).unwrap_or_default() {
                let left = waiting
                    .entry(follower)
                    .and_modify(|left| *left -= 1)
                    .or_default();
                wave.extend((*left == 0).then_some(follower));
            }
        }
    }
    waves
}
