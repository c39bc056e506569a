//! Compares values as a person would, past the ways in which providers tidy them.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::plan::{Json, Kind, Value};

/// The digest of everything that means "not set".
const BLANK: u64 = 0;

/// Whether a value means "not set": providers swap `null`, `""`, `false`, `0`, `[]` and `{}` freely.
pub fn is_blank(value: Value<'_>) -> bool {
    digest(value) == BLANK
}

pub fn alike(a: Value<'_>, b: Value<'_>) -> bool {
    a == b || digest(a) == digest(b)
}

/// Equal for values that differ only in blanks, in the order of lists, or in the layout of JSON
/// held in a string.
pub fn digest(value: Value<'_>) -> u64 {
    digest_of(value, true)
}

fn digest_of(value: Value<'_>, look_in_strings: bool) -> u64 {
    let unordered = |digests: &mut dyn Iterator<Item = u64>| digests.fold(BLANK, u64::wrapping_add);
    let keyed = |key: &str, inner| match digest_of(inner, look_in_strings) {
        BLANK => BLANK,
        digest => hash((key, digest)),
    };
    match (value.kind(), value.as_text()) {
        (Kind::Object, _) => unordered(&mut value.members().map(|(key, inner)| keyed(key, inner))),
        (Kind::Array, _) => unordered(&mut value.items().map(|inner| keyed("", inner))),
        (_, None | Some("")) | (Kind::Bool, Some("false")) | (Kind::Number, Some("0")) => BLANK,
        (_, Some(text)) if look_in_strings => {
            Json::embedded(text).map_or_else(|| hash(text), |json| digest_of(json.root(), false))
        }
        (_, Some(text)) => hash(text),
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
