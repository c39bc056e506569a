//! The flags and tags that mark a resource as not to be destroyed.

use super::context::Resource;
use crate::config::Config;
use crate::plan::Step::{self, Index, Key};
use crate::plan::Value;

const FLAGS: [&[Step<'_>]; 11] = [
    &[Key("deletion_protection")],
    &[Key("deletion_protection_enabled")],
    &[Key("deletion_protected")],
    &[Key("delete_protection")],
    &[Key("delete_protection_state")],
    &[Key("deletion_policy")],
    &[Key("enable_deletion_protection")],
    &[Key("termination_protection")],
    &[Key("termination_protection_enabled")],
    &[Key("disable_api_termination")],
    &[
        Key("settings"),
        Index(0),
        Key("deletion_protection_enabled"),
    ],
];

/// The ways in which providers spell "on".
const ON: [&str; 6] = [
    "true",
    "ACTIVE",
    "ENABLED",
    "PROTECTED",
    "PREVENT",
    "DELETE_PROTECTION_ENABLED",
];

/// Where providers keep tags and labels.
pub const TAG_SETS: [&[Step<'_>]; 8] = [
    &[Key("tags")],
    &[Key("tags_all")],
    &[Key("tag")],
    &[Key("labels")],
    &[Key("effective_labels")],
    &[Key("resource_labels")],
    &[Key("metadata"), Index(0), Key("labels")],
    &[Key("settings"), Index(0), Key("user_labels")],
];

pub fn at<'a>(values: Value<'a>, path: &[Step<'_>]) -> Value<'a> {
    path.iter().fold(values, |value, step| value.step(*step))
}

pub fn is_on(flag: Value<'_>) -> bool {
    flag.as_text()
        .is_some_and(|text| ON.iter().any(|on| on.eq_ignore_ascii_case(text)))
}

/// The paths of the protection flags that were on before the change.
pub fn flags_on(resource: &Resource<'_>) -> impl Iterator<Item = &'static [Step<'static>]> {
    let before = resource.change.before();
    // A template's flag is for the instances that are made from it.
    let is_template = resource.kind.ends_with("_template");
    FLAGS
        .into_iter()
        .filter(move |path| !is_template && is_on(at(before, path)))
}

/// The protection tags in `values`, by their names in the settings.
pub fn tags_in<'c>(values: Value<'_>, config: &'c Config) -> impl Iterator<Item = &'c str> {
    let has = move |name: &str, wanted: &str| {
        let is_it = |key: &str, value: Value<'_>| {
            key.eq_ignore_ascii_case(name)
                && value
                    .as_text()
                    .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
        };
        TAG_SETS.iter().map(|path| at(values, path)).any(|set| {
            set.members().any(|(key, value)| is_it(key, value))
                || set.items().any(|tag| {
                    is_it(
                        tag.get("key").as_str().unwrap_or_default(),
                        tag.get("value"),
                    )
                })
        })
    };
    let tags = config.protection_tags.iter();
    tags.filter(move |(name, wanted)| has(name, wanted))
        .map(|(name, _)| name.as_str())
}
