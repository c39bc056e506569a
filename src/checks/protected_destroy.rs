//! `protected-destroy`: something that is marked as protected is destroyed.

use super::context::{Context, Resource};
use super::{Check, Hit, protection, words};
use crate::config::{Config, Level};
use crate::plan::dotted;

pub const CHECK: Check = Check {
    id: "protected-destroy",
    level: Level::NeedsApproval,
    run,
};

fn run(context: &Context<'_>) -> Vec<Hit> {
    let destroyed = context.resources.iter().filter(|it| it.action.destroys());
    destroyed
        .filter_map(|it| check(it, context.config))
        .collect()
}

fn check(resource: &Resource<'_>, config: &Config) -> Option<Hit> {
    let flags: Vec<String> = protection::flags_on(resource).map(dotted).collect();
    let tags = protection::tags_in(resource.change.before(), config)
        .map(|name| format!("the tag `{name}`"));
    let marks = words::list(tags.chain(flags.iter().map(|name| format!("`{name}`"))));
    let consequence = match flags.first().map(String::as_str) {
        _ if marks.is_empty() => return None,
        None => "A tag does not stop Terraform.",
        Some("disable_api_termination") => {
            "`disable_api_termination` is no guarantee: many releases of the AWS provider switch it off and go on."
        }
        Some(_) => "The apply is likely to fail here, after it has destroyed what depends on this.",
    };
    let message = format!(
        "This is protected by {marks}, and the plan destroys it. {consequence} If it is meant to go, \
         remove the protection in a change of its own first."
    );
    Some(Hit::new(resource.address, message))
}
