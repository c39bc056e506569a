//! A provider's settings without its credentials: plan runs read-only, and apply read-write.
//!
//! The lists here are part of `pw1`. They are apart from redaction's, which may grow.

use std::collections::BTreeSet;

use super::canonical::{Digest, Writer};
use super::describe::Expressions;
use crate::plan::{Expression, Provider, Scope, Step, Value};

/// An argument with one of these words in its name says who is calling, not what is called.
const CREDENTIAL_WORDS: [&str; 25] = [
    "apikey",
    "assume",
    "auth",
    "credential",
    "credentials",
    "exec",
    "impersonate",
    "jwt",
    "key",
    "login",
    "msi",
    "oidc",
    "passphrase",
    "password",
    "pat",
    "pem",
    "profile",
    "role",
    "secret",
    "session",
    "token",
    "user",
    "username",
    "email",
    "identity",
];

const CREDENTIAL_NAMES: [&str; 9] = [
    "cert_material",
    "config_path",
    "config_paths",
    "config_file_profile",
    "external_id",
    "fingerprint",
    "shared_config_files",
    "use_cli",
    "clientcert",
];

/// Whether a provider's argument is part of the fingerprint.
pub fn is_setting(name: &str) -> bool {
    // These say which server is called, or what is done there.
    let is_target = name.ends_with("_url") && !name.starts_with("oidc")
        || matches!(name, "key_prefixes" | "key_vault" | "keys");
    let is_credential = name.split('_').any(|word| CREDENTIAL_WORDS.contains(&word))
        || name.starts_with("client_")
        || CREDENTIAL_NAMES.contains(&name);
    is_target || !is_credential
}

/// `None` for a provider with no settings, which comes and goes with the resources that use it.
pub fn settings<'a>(
    provider: Provider<'a>,
    expressions: &mut Expressions<'_, 'a>,
) -> Option<Digest> {
    let mut settings = Settings {
        scope: Scope::of_module(provider.module_address()),
        expressions,
        found: Vec::new(),
    };
    settings.block("", provider.arguments(), false);
    let mut out = Writer::default();
    for (path, digest) in &settings.found {
        out.text(path);
        out.digest(digest);
    }
    (!settings.found.is_empty()).then(|| out.finish())
}

struct Settings<'e, 't, 'a> {
    scope: Scope<'a, 'a>,
    expressions: &'e mut Expressions<'t, 'a>,
    found: Vec<(String, Digest)>,
}

impl<'a> Settings<'_, '_, 'a> {
    fn block(&mut self, path: &str, block: Expression<'a>, in_credentials: bool) {
        for (step, inner) in block.0.entries() {
            let inner = Expression(inner);
            let (name, path) = match step {
                Step::Key(name) => (name, format!("{path}.{name}")),
                Step::Index(index) => ("", format!("{path}.{index}")),
            };
            let is_credential = in_credentials || !is_setting(name);
            if name == "role_arn" {
                self.role(path, inner);
            } else if !inner.is_leaf() {
                self.block(&path, inner, is_credential);
            } else if !is_credential {
                // An object such as Helm's `kubernetes = { host = …, token = … }` is one
                // expression, so its credentials are told by the names that it refers to.
                let is_object = inner.whole_references().len() > 1;
                let digest = self
                    .expressions
                    .digest_without(self.scope, inner, |source| {
                        is_object && !is_setting(source.rsplit('.').next().unwrap_or_default())
                    });
                self.found.push((path, digest));
            }
        }
    }

    /// Only the account in a role's ARN counts.
    fn role(&mut self, path: String, arn: Expression<'a>) {
        let mut accounts = BTreeSet::new();
        accounts_in(arn.constant(), &mut accounts);
        let sources = self.expressions.tracer.sources(self.scope, arn);
        sources
            .iter()
            .for_each(|source| accounts_in(source.value, &mut accounts));
        let mut out = Writer::default();
        accounts.iter().for_each(|account| out.text(account));
        if !accounts.is_empty() {
            self.found.push((path, out.finish()));
        }
    }
}

fn accounts_in<'a>(value: Value<'a>, accounts: &mut BTreeSet<&'a str>) {
    let fields = value.as_text().unwrap_or_default().split(':');
    accounts.extend(fields.filter(|it| it.len() == 12 && it.bytes().all(|it| it.is_ascii_digit())));
    value
        .entries()
        .for_each(|(_, inner)| accounts_in(inner, accounts));
}
