//! Knows what is secret. `docs/redaction.md` gives the rules.

mod assignments;
mod collect;
mod decode;
mod index;
mod layout;
mod looks;
mod named;
mod names;
mod nearby;
mod search;
mod secrets;
mod shapes;

use hashbrown::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use named::Named;
pub(crate) use names::{LABEL_KEYS, Suspicion};
pub(crate) use search::{Search, Span, blank, spans_in};
pub(crate) use secrets::{DigestStart, NESTING, Secrets};

use crate::config::AttributePattern;
use crate::plan::{Attribute, Kind, Plan, Tracer, Value, address};
use index::Reach;

/// What stands where a secret was.
pub const HIDDEN: &str = "(hidden)";

/// Why a value is hidden.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// The plan marks it as sensitive.
    Marked,
    /// It is a write-only argument.
    WriteOnly,
    /// It is a copy, an encoding or a digest of a secret.
    Copy,
    /// Its name says that it is a secret.
    Name,
    /// It has the shape of a secret.
    Shape,
    /// The settings or `PLANWARD_REDACT` name it.
    Settings,
    /// The review shows no values.
    NamesOnly,
    /// It is nested too deep to show, or the reason is from a later release.
    #[serde(other)]
    Other,
}

impl Reason {
    /// Whether Terraform's own output shows such a value although it is a secret.
    pub fn is_unmarked(self) -> bool {
        matches!(self, Self::Copy | Self::Name | Self::Shape)
    }
}

/// `has_value_wo` and its like are flags about a write-only argument.
pub(crate) fn is_write_only(key: &str, value: Value<'_>) -> bool {
    key.ends_with("_wo") && !value.is_null() && value.kind() != Kind::Bool
}

/// Short secrets by resource and key. They are too common to hide everywhere, but the same value
/// under the same key of the same resource is the provider's copy: `tags.Pin` in `tags_all.Pin`.
#[derive(Default)]
pub(crate) struct Twins(HashSet<[String; 3]>);

impl Twins {
    fn insert(&mut self, address: &str, (attribute, key): (&str, &str), text: &str) {
        // Top-level attributes share no key, and `true` or `1` in two of them is chance.
        if !key.is_empty() || attribute == "input" || !looks::like_switch(text) {
            self.0.insert([address, key, text].map(str::to_owned));
        }
    }
}

/// The secrets of one plan or review, ready to be searched for.
#[derive(Default)]
pub(crate) struct Redactor {
    secrets: Secrets,
    twins: Twins,
}

impl From<Secrets> for Redactor {
    fn from(secrets: Secrets) -> Self {
        Self {
            secrets,
            twins: Twins::default(),
        }
    }
}

impl Redactor {
    pub fn of_plan<'a>(
        plan: &'a Plan,
        tracer: &Tracer<'a>,
        patterns: &'a [AttributePattern],
        named: &[String],
    ) -> Self {
        let mut secrets = Secrets::default();
        named.iter().for_each(|secret| secrets.add_named(secret));
        let twins = collect::from_plan(plan, tracer, patterns, &mut secrets);
        Self { secrets, twins }
    }

    pub fn search(&self) -> Search<'_> {
        Search {
            secrets: &self.secrets,
            least: Reach::Word,
            digests: &[],
        }
    }

    /// Whether `text`, under `key` below an attribute of a resource, is the copy of a short secret.
    pub fn is_twin(&self, address: &str, key: &str, text: &str) -> bool {
        !self.twins.0.is_empty()
            && text.len() <= 16
            && self
                .twins
                .0
                .contains(&[address, key, text].map(str::to_owned))
    }

    /// The digests of a resource's attributes that hold a secret, if it has digests at all.
    pub fn digests_within(&self, values: Attribute<'_>) -> Vec<DigestStart> {
        let members = values.before.members().chain(values.after.members());
        let texts = members.filter_map(|(_, value)| value.as_str());
        let is_digest = |text: &str| {
            matches!(text.len(), 24 | 28 | 32 | 40 | 44 | 64 | 88 | 128) && looks::random(text)
        };
        if !texts.clone().any(is_digest) {
            return Vec::new();
        }
        let holders =
            texts.filter(|text| !is_digest(text) && !self.search().spans(text).is_empty());
        let contents = holders.flat_map(|text| [Some(text.to_owned()), decode::base64_text(text)]);
        contents
            .flatten()
            .take(64)
            .flat_map(|text| secrets::digests(text.as_bytes()))
            .collect()
    }

    /// An address or a reference with the secrets in its instance keys hidden. Its names come from
    /// source code and say what is changed, so only a secret that is surely one is hidden there.
    pub fn address(&self, address: &str) -> (String, Option<Reason>) {
        let kind = address::resource_type(address);
        let mut shown = String::with_capacity(address.len());
        let mut reason = None;
        for (at, part) in address::parts(address).enumerate() {
            shown.push_str(if at == 0 { "" } else { "." });
            let is_sure = |span: &Span| {
                let found = &part.name[span.range.clone()];
                span.reason == Reason::Settings
                    || (found.len() >= 12 && found.contains(|it: char| it.is_ascii_digit()))
            };
            let is_keyword = part.name == kind || matches!(part.name, "module" | "data");
            let in_name = (!is_keyword)
                .then(|| {
                    self.search()
                        .plain_copies(part.name)
                        .into_iter()
                        .find(is_sure)
                })
                .flatten();
            shown.push_str(if in_name.is_some() { HIDDEN } else { part.name });
            let (key, in_key) = self.instance_key(part.key);
            shown.push_str(&key);
            reason = reason.or(in_key).or(in_name.map(|span| span.reason));
        }
        (shown, reason)
    }

    fn instance_key(&self, key: &str) -> (String, Option<Reason>) {
        let Some(text) = key
            .strip_prefix("[\"")
            .and_then(|it| it.strip_suffix("\"]"))
        else {
            let is_index = key
                .bytes()
                .all(|it| it.is_ascii_digit() || matches!(it, b'[' | b']'));
            return if is_index {
                (key.to_owned(), None)
            } else {
                self.search().hide(key)
            };
        };
        // An address doubles the first character of `${` and `%{`.
        let plain = text
            .contains('{')
            .then(|| text.replace("$${", "${").replace("%%{", "%{"));
        let (shown, reason) = self.search().hide(text);
        let in_plain = plain.and_then(|plain| self.search().hide(&plain).1);
        // Hiding a part must not leave half an escape, which would end the key early.
        match in_plain.or(reason.filter(|_| text.contains('\\'))) {
            Some(reason) => (format!("[\"{HIDDEN}\"]"), Some(reason)),
            None => (format!("[\"{shown}\"]"), reason),
        }
    }
}
