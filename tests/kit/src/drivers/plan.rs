//! Plan JSON for stories, where the plan is not what is being tested.

use std::fmt;

use serde_json::{Map, Value, json};

/// Displays as `show -json` would print it.
///
/// An address is `type.name`, with any modules before it and any key after it. Values are objects.
#[derive(Clone, Default)]
pub struct Plan {
    changes: Vec<Value>,
    drift: Vec<Value>,
    outputs: Map<String, Value>,
    errored: bool,
}

/// The body of a change. Nothing is marked yet.
fn change(actions: &[&str], before: Value, after: Value) -> Value {
    let marks = |value: &Value| {
        if value.is_object() {
            json!({})
        } else {
            json!(false)
        }
    };
    json!({
        "actions": actions, "after_unknown": {},
        "before_sensitive": marks(&before), "after_sensitive": marks(&after), "before": before, "after": after,
    })
}

fn resource(address: &str, change: Value) -> Value {
    let (path, key) = match address
        .strip_suffix(']')
        .and_then(|rest| rest.rsplit_once('['))
    {
        Some((path, key)) => (path, serde_json::from_str::<Value>(key).ok()),
        None => (address, None),
    };
    let mut parts = path.rsplitn(3, '.');
    let (name, kind) = (
        parts.next().unwrap(),
        parts.next().expect("an address is type.name"),
    );
    let provider = match kind.split('_').next().unwrap() {
        "terraform" => "terraform.io/builtin/terraform".to_owned(),
        name => format!("registry.terraform.io/hashicorp/{name}"),
    };
    let mut resource = json!({
        "address": address, "mode": "managed", "type": kind, "name": name, "provider_name": provider, "change": change,
    });
    if let Some(module) = parts.next() {
        resource["module_address"] = module.into();
    }
    if let Some(key) = key {
        resource["index"] = key;
    }
    resource
}

impl Plan {
    /// A plan that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Any actions, also ones that Terraform does not have.
    pub fn change(mut self, address: &str, actions: &[&str], before: Value, after: Value) -> Self {
        self.changes
            .push(resource(address, change(actions, before, after)));
        self
    }

    pub fn create(self, address: &str, values: Value) -> Self {
        self.change(address, &["create"], Value::Null, values)
            .unknown("id")
    }

    pub fn update(self, address: &str, before: Value, after: Value) -> Self {
        self.change(address, &["update"], before, after)
    }

    /// Every attribute that differs forces the replacement.
    pub fn replace(self, address: &str, before: Value, after: Value) -> Self {
        let attributes = after.as_object().expect("values are an object").iter();
        let paths: Value = attributes
            .filter(|(name, value)| before[name] != **value)
            .map(|(name, _)| json!([name]))
            .collect();
        let mut plan = self
            .change(address, &["delete", "create"], before, after)
            .unknown("id");
        plan.last()["change"]["replace_paths"] = paths;
        plan.last()["action_reason"] = "replace_because_cannot_update".into();
        plan
    }

    pub fn delete(self, address: &str, values: Value) -> Self {
        let mut plan = self.change(address, &["delete"], values, Value::Null);
        plan.last()["action_reason"] = "delete_because_no_resource_config".into();
        plan
    }

    pub fn unchanged(self, address: &str, values: Value) -> Self {
        self.change(address, &["no-op"], values.clone(), values)
    }

    fn last(&mut self) -> &mut Value {
        self.changes.last_mut().expect("add a change first")
    }

    /// Marks an attribute of the change added last.
    pub fn sensitive(mut self, attribute: &str) -> Self {
        for side in ["before_sensitive", "after_sensitive"] {
            if let Some(marks) = self.last()["change"][side].as_object_mut() {
                marks.insert(attribute.to_owned(), true.into());
            }
        }
        self
    }

    /// Makes an attribute of the change added last known only after apply.
    pub fn unknown(mut self, attribute: &str) -> Self {
        let change = &mut self.last()["change"];
        change["after"]
            .as_object_mut()
            .expect("values are an object")
            .remove(attribute);
        change["after_unknown"][attribute] = true.into();
        self
    }

    /// An edit made outside Terraform.
    pub fn drift(mut self, address: &str, before: Value, after: Value) -> Self {
        let action = if after.is_null() { "delete" } else { "update" };
        self.drift
            .push(resource(address, change(&[action], before, after)));
        self
    }

    /// A new output.
    pub fn output(self, name: &str, value: Value) -> Self {
        self.add_output(name, value, false)
    }

    pub fn sensitive_output(self, name: &str, value: Value) -> Self {
        self.add_output(name, value, true)
    }

    fn add_output(mut self, name: &str, value: Value, sensitive: bool) -> Self {
        let output = json!({
            "actions": ["create"], "before": null, "after": value, "after_unknown": false,
            "before_sensitive": sensitive, "after_sensitive": sensitive,
        });
        self.outputs.insert(name.to_owned(), output);
        self
    }

    pub fn errored(self) -> Self {
        Self {
            errored: true,
            ..self
        }
    }

    /// Both plans' changes, as when two pull requests land together.
    pub fn and(mut self, other: &Self) -> Self {
        self.changes.extend_from_slice(&other.changes);
        self.drift.extend_from_slice(&other.drift);
        self.outputs.extend(other.outputs.clone());
        Self {
            errored: self.errored || other.errored,
            ..self
        }
    }

    pub fn json(&self) -> Value {
        let acts = !self.outputs.is_empty()
            || self
                .changes
                .iter()
                .any(|resource| resource["change"]["actions"][0] != "no-op");
        json!({
            "format_version": "1.2", "terraform_version": "1.15.5", "timestamp": "2026-01-01T00:00:00Z",
            "planned_values": {"root_module": {}}, "configuration": {"root_module": {}},
            "resource_changes": self.changes, "resource_drift": self.drift, "output_changes": self.outputs,
            "applyable": acts && !self.errored, "complete": !self.errored, "errored": self.errored,
        })
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.json().fmt(formatter)
    }
}
