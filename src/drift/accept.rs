//! Which differences the settings accept.

use crate::checks::alike;
use crate::config::{Config, DriftAcceptance, Pattern};
use crate::names::StackName;
use crate::plan::{Attribute, Kind};

/// The acceptances for one address.
pub struct Accepted<'c>(Vec<&'c DriftAcceptance>);

impl<'c> Accepted<'c> {
    pub fn at(address: &str, stack: &StackName, config: &'c Config) -> Self {
        let applies = |it: &&DriftAcceptance| {
            it.address.covers(address) && it.stack.as_ref().is_none_or(|only| only == stack)
        };
        Self(config.drift.accept.iter().filter(applies).collect())
    }

    /// The reason, if any change to it is accepted.
    pub fn whole(&self) -> Option<&'c str> {
        let found = self.0.iter().find(|it| it.attributes.is_empty());
        found.map(|it| it.reason.as_str())
    }

    /// A reason, if all that changes at or under `path` is accepted.
    pub fn attribute(&self, path: &str, values: Attribute<'_>) -> Option<&'c str> {
        // The AWS provider repeats `tags` in `tags_all`.
        let twin = path
            .strip_prefix("tags_all")
            .map(|rest| format!("tags{rest}"));
        let covers =
            |it: &Pattern| it.covers(path) || twin.as_ref().is_some_and(|twin| it.covers(twin));
        if let Some(found) = self.0.iter().find(|it| it.attributes.iter().any(covers)) {
            return Some(&found.reason);
        }
        if self.0.is_empty() || values.is_unknown() {
            return None;
        }
        let length = values.before.items().len().max(values.after.items().len());
        let members = values
            .keys()
            .into_iter()
            .map(|key| (key.to_owned(), values.get(key)));
        let parts = members.chain((0..length).map(|at| (at.to_string(), values.at(at))));
        let changed = parts.filter(|(_, part)| differs(*part));
        let reasons = changed.map(|(step, part)| self.attribute(&format!("{path}.{step}"), part));
        reasons.collect::<Option<Vec<_>>>()?.first().copied()
    }
}

/// Whether it changes in more than a provider's way of writing it.
pub fn differs(values: Attribute<'_>) -> bool {
    let is_scalar = |kind| matches!(kind, Kind::Bool | Kind::Number | Kind::String);
    values.after_unknown.marks_any()
        || !alike(values.before, values.after)
        || (is_scalar(values.before.kind()) && is_scalar(values.after.kind()) && values.changes())
}
