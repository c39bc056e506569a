//! The model as GitHub spells it, for API replies and webhook payloads alike.

mod accounts;
mod builds;
mod commits;
mod issues;

use serde_json::Value;

pub use accounts::{account_id, app_id};

/// `base` with the fields of `extra` laid over it.
pub fn with(mut base: Value, extra: Value) -> Value {
    let Value::Object(extra) = extra else {
        panic!("not an object")
    };
    base.as_object_mut().unwrap().extend(extra);
    base
}

/// Gives one value to each of the space-separated fields.
pub fn fill(object: &mut Value, fields: &str, value: impl Into<Value>) {
    let value = value.into();
    for field in fields.split_whitespace() {
        object[field] = value.clone();
    }
}

/// Adds `NAME_url` for each of the space-separated names, below the object's own `url`.
fn add_links(object: &mut Value, names: &str) {
    let url = object["url"].as_str().unwrap().to_owned();
    for name in names.split_whitespace() {
        object[format!("{name}_url")] = format!("{url}/{name}").into();
    }
}

pub fn time(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap().to_string()
}

pub fn node_id(id: impl std::fmt::Display) -> String {
    format!("N_{id}")
}
