//! The team's own short rules, from the settings.

use super::Hit;
use crate::config::{Pattern, Rule, RuleAction};
use crate::plan::{Action, Attribute, Plan, ResourceChange, Step, dotted};

pub fn run(rule: &Rule, plan: &Plan) -> Vec<Hit> {
    let selected = plan.changes().filter(|change| selects(rule, *change));
    selected
        .map(|change| Hit::new(change.address(), &rule.message))
        .collect()
}

fn selects(rule: &Rule, change: ResourceChange<'_>) -> bool {
    // A move must not take a resource out from under a rule.
    let is_at = |pattern: &Pattern| {
        pattern.covers(change.address())
            || change
                .previous_address()
                .is_some_and(|it| pattern.covers(it))
    };
    holds(&rule.types, |pattern| {
        pattern.matches(change.resource_type())
    }) && !change.is_plain_no_op()
        && holds(&rule.addresses, is_at)
        && holds(&rule.actions, |action| does(change, *action))
        && (rule.attributes.is_empty()
            || changes(&rule.attributes, change.values(), &mut Vec::new()))
}

/// An empty list is no condition.
fn holds<T>(choices: &[T], test: impl Fn(&T) -> bool) -> bool {
    choices.is_empty() || choices.iter().any(test)
}

/// An action that planward does not know may be any of them.
fn does(change: ResourceChange<'_>, wanted: RuleAction) -> bool {
    let action = change.action();
    action == Action::Unknown
        || match wanted {
            RuleAction::Create => action == Action::Create,
            RuleAction::Update => action == Action::Update,
            RuleAction::Replace => action.is_replace(),
            RuleAction::Delete => action == Action::Delete,
            RuleAction::Forget => action == Action::Forget,
            RuleAction::Read => action == Action::Read,
            RuleAction::Import => !change.importing().is_null(),
            RuleAction::Move => change.previous_address().is_some(),
        }
}

/// Whether something at or under `path` changes, or may, and a pattern names it.
fn changes<'a>(patterns: &[Pattern], attribute: Attribute<'a>, path: &mut Vec<Step<'a>>) -> bool {
    if !attribute.changes() {
        return false;
    }
    let name = dotted(path);
    let may_be_inside = |pattern: &Pattern| {
        let fixed = pattern.as_str().split('*').next().unwrap_or_default();
        let inside = format!("{name}.");
        fixed.starts_with(&inside)
            || (!fixed.is_empty() && fixed != pattern.as_str() && inside.starts_with(fixed))
    };
    if !path.is_empty()
        && patterns
            .iter()
            .any(|it| it.matches(&name) || (attribute.is_unknown() && may_be_inside(it)))
    {
        return true;
    }
    let length = attribute
        .before
        .items()
        .len()
        .max(attribute.after.items().len());
    let mut steps = attribute
        .keys()
        .into_iter()
        .map(Step::Key)
        .chain((0..length).map(Step::Index));
    steps.any(|step| {
        path.push(step);
        let found = changes(patterns, attribute.step(step), path);
        path.pop();
        found
    })
}
