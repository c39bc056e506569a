//! `static-credentials`: a provider block holds a long-lived credential.

use super::context::Context;
use super::evidence::location_of;
use super::{Check, Hit, words};
use crate::config::Level;
use crate::plan::{Expression, Provider};
use crate::source::Location;

pub const CHECK: Check = Check {
    id: "static-credentials",
    level: Level::Warning,
    run,
};

const SECRET_ARGUMENTS: [&str; 13] = [
    "access_token",
    "api_key",
    "api_token",
    "app_key",
    "client_certificate_password",
    "client_key",
    "client_secret",
    "credentials",
    "password",
    "personal_access_token",
    "private_key",
    "secret_key",
    "token",
];

/// Emulators and offline plans need some value, and people give them one with such a word in it.
const PLACEHOLDERS: [&str; 8] = [
    "changeme",
    "dummy",
    "example",
    "fake",
    "mock",
    "placeholder",
    "test",
    "xxxx",
];

/// Nothing shorter is issued as a credential.
const MIN_LENGTH: usize = 8;

fn run(context: &Context<'_>) -> Vec<Hit> {
    let providers = context.configuration.providers();
    providers
        .filter_map(|provider| check(provider, context))
        .collect()
}

fn check(provider: Provider<'_>, context: &Context<'_>) -> Option<Hit> {
    let arguments = provider.arguments();
    let in_code = SECRET_ARGUMENTS.into_iter().filter(|name| {
        let argument = arguments.get(name);
        let default = || {
            let module = context.configuration.module(provider.module_address())?;
            module
                .variables()
                .get(variable(argument)?)
                .get("default")
                .as_str()
        };
        argument
            .constant()
            .as_str()
            .or_else(default)
            .is_some_and(|text| is_credential(name, text))
    });
    let in_code = words::code_list(in_code);
    let message = if !in_code.is_empty() {
        format!(
            "The provider's {in_code} is written in the code, so it is in the repository's history \
             and in every plan file. Revoke it, and sign in through OIDC or the environment."
        )
    } else if has_permanent_aws_key(provider, context) {
        "The provider is given an access key that does not expire, and the plan file holds it. Sign \
         in through OIDC or the environment."
            .into()
    } else {
        return None;
    };
    Some(Hit {
        location: locate(provider, context),
        ..Hit::new(address(provider), message)
    })
}

/// The variable that an argument is set from, if that is all it refers to.
fn variable(argument: Expression<'_>) -> Option<&str> {
    match argument.references()[..] {
        [only] => only.strip_prefix("var."),
        _ => None,
    }
}

fn is_credential(name: &str, text: &str) -> bool {
    // These also take the path of a file.
    if matches!(name, "credentials" | "private_key" | "client_key") {
        return text.contains("PRIVATE KEY-----");
    }
    let lower = text.to_ascii_lowercase();
    text.len() >= MIN_LENGTH && !PLACEHOLDERS.iter().any(|word| lower.contains(word))
}

/// The id of an IAM user's key starts with `AKIA`; that of a temporary one with `ASIA`.
fn has_permanent_aws_key(provider: Provider<'_>, context: &Context<'_>) -> bool {
    let name = variable(provider.arguments().get("access_key"))
        .filter(|_| provider.module_address().is_empty());
    let id = name.and_then(|name| context.plan.variable(name).as_str());
    id.is_some_and(|id| id.starts_with("AKIA") && is_credential("access_key", id))
}

/// Its name with any alias: `aws.west`.
fn local_name(provider: Provider<'_>) -> &str {
    provider.key.rsplit(':').next().unwrap_or_default()
}

/// `provider.aws.west`, after its module if it has one.
fn address(provider: Provider<'_>) -> String {
    let address = format!(
        "{}.provider.{}",
        provider.module_address(),
        local_name(provider)
    );
    address.trim_start_matches('.').into()
}

fn locate(provider: Provider<'_>, context: &Context<'_>) -> Option<Location> {
    let alias = local_name(provider).split_once('.').map(|(_, alias)| alias);
    let mut blocks = context
        .head?
        .module(provider.module_address())?
        .unnamed
        .iter();
    let block = blocks.find(|it| {
        it.kind == "provider" && it.label() == provider.name() && it.text("alias") == alias
    })?;
    Some(location_of(block, false))
}
