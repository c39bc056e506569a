//! What a plan does to one resource, and to each of its attributes.

use super::value::{Kind, Step, Value};

/// What an entry's list of actions means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Also a plain move or import, and the opening of an ephemeral resource.
    NoOp,
    Create,
    Read,
    Update,
    Delete,
    Forget,
    DeleteThenCreate,
    CreateThenDelete,
    /// A replacement that leaves the old object in place, unmanaged.
    CreateAndForget,
    Unknown,
}

impl Action {
    fn of(actions: Value<'_>) -> Self {
        let word = |at| actions.at(at).as_str().unwrap_or_default();
        match (actions.items().len(), word(0), word(1)) {
            (1, "no-op", _) => Self::NoOp,
            (1, "create", _) => Self::Create,
            (1, "read", _) => Self::Read,
            (1, "update", _) => Self::Update,
            (1, "delete", _) => Self::Delete,
            (1, "forget", _) => Self::Forget,
            (2, "delete", "create") => Self::DeleteThenCreate,
            (2, "create", "delete") => Self::CreateThenDelete,
            (2, "create", "forget") | (2, "forget", "create") => Self::CreateAndForget,
            _ => Self::Unknown,
        }
    }

    pub fn is_replace(self) -> bool {
        matches!(
            self,
            Self::DeleteThenCreate | Self::CreateThenDelete | Self::CreateAndForget
        )
    }

    /// Whether the existing object is certain to be destroyed.
    pub fn destroys(self) -> bool {
        matches!(
            self,
            Self::Delete | Self::DeleteThenCreate | Self::CreateThenDelete
        )
    }

    /// Whether a new object is made.
    pub fn creates(self) -> bool {
        self == Self::Create || self.is_replace()
    }
}

/// An entry of `resource_changes`, `resource_drift` or `deferred_changes`.
#[derive(Clone, Copy)]
pub struct ResourceChange<'a> {
    entry: Value<'a>,
    change: Value<'a>,
}

impl<'a> ResourceChange<'a> {
    pub(super) fn new(entry: Value<'a>) -> Self {
        let change = entry.get("change");
        Self { entry, change }
    }

    fn text(self, field: &str) -> Option<&'a str> {
        self.entry.get(field).as_str().filter(|it| !it.is_empty())
    }

    pub fn address(self) -> &'a str {
        self.text("address").unwrap_or_default()
    }

    /// Where it was, when it moves.
    pub fn previous_address(self) -> Option<&'a str> {
        self.text("previous_address")
            .filter(|it| *it != self.address())
    }

    /// The instance of the module that holds it; empty in the root module.
    pub fn module_address(self) -> &'a str {
        self.text("module_address").unwrap_or_default()
    }

    pub fn resource_type(self) -> &'a str {
        self.text("type")
            .unwrap_or_else(|| super::address::resource_type(self.address()))
    }

    pub fn name(self) -> &'a str {
        self.text("name").unwrap_or_default()
    }

    /// Its `count` index or `for_each` key.
    pub fn index(self) -> Value<'a> {
        self.entry.get("index")
    }

    /// Whether it is a resource, not a data source or an ephemeral resource.
    pub fn is_managed(self) -> bool {
        self.text("mode").is_none_or(|mode| mode == "managed")
    }

    /// The key of an old object that a failed create-before-destroy left behind.
    pub fn deposed(self) -> Option<&'a str> {
        self.text("deposed")
    }

    /// The provider's source address, such as `registry.terraform.io/hashicorp/aws`.
    pub fn provider(self) -> &'a str {
        self.text("provider_name").unwrap_or_default()
    }

    /// The actions as the plan lists them.
    pub fn actions(self) -> Value<'a> {
        self.change.get("actions")
    }

    pub fn action(self) -> Action {
        match Action::of(self.actions()) {
            Action::Unknown if self.opens_ephemeral() => Action::NoOp,
            action => action,
        }
    }

    fn opens_ephemeral(self) -> bool {
        self.text("mode") == Some("ephemeral") && self.actions().strings().eq(["open"])
    }

    /// Whether nothing at all happens to it: no action, no move and no import.
    pub fn is_plain_no_op(self) -> bool {
        self.action() == Action::NoOp
            && self.previous_address().is_none()
            && self.importing().is_null()
    }

    /// `action_reason`, such as `replace_because_tainted`.
    pub fn reason(self) -> Option<&'a str> {
        self.text("action_reason")
    }

    /// `{id}` or `{identity}` when it is imported.
    pub fn importing(self) -> Value<'a> {
        self.change.get("importing")
    }

    /// The paths of the attributes that force a replacement.
    pub fn replace_paths(self) -> impl Iterator<Item = Vec<Step<'a>>> {
        let step = |step: Value<'a>| match step.as_str() {
            Some(key) => Some(Step::Key(key)),
            None => step.as_text()?.parse().ok().map(Step::Index),
        };
        let paths = self.change.get("replace_paths").items();
        paths.map(move |path| path.items().map_while(step).collect())
    }

    pub fn before(self) -> Value<'a> {
        self.change.get("before")
    }

    pub fn after(self) -> Value<'a> {
        self.change.get("after")
    }

    /// The whole object, before and after.
    pub fn values(self) -> Attribute<'a> {
        Attribute::of(self.change)
    }

    /// One top-level attribute, before and after.
    pub fn attribute(self, name: &str) -> Attribute<'a> {
        self.values().get(name)
    }
}

/// The same place in `before`, `after` and their three masks.
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub before: Value<'a>,
    pub after: Value<'a>,
    pub after_unknown: Value<'a>,
    pub before_sensitive: Value<'a>,
    pub after_sensitive: Value<'a>,
}

impl<'a> Attribute<'a> {
    fn of(change: Value<'a>) -> Self {
        Self {
            before: change.get("before"),
            after: change.get("after"),
            after_unknown: change.get("after_unknown"),
            before_sensitive: change.get("before_sensitive"),
            after_sensitive: change.get("after_sensitive"),
        }
    }

    /// Two values that no mask describes.
    pub fn unmarked(before: Value<'a>, after: Value<'a>) -> Self {
        Self {
            before,
            after,
            ..Self::of(Value::absent())
        }
    }

    pub fn step(self, step: Step<'_>) -> Self {
        Self {
            before: self.before.step(step),
            after: self.after.step(step),
            after_unknown: self.after_unknown.mask(step),
            before_sensitive: self.before_sensitive.mask(step),
            after_sensitive: self.after_sensitive.mask(step),
        }
    }

    pub fn get(self, key: &str) -> Self {
        self.step(Step::Key(key))
    }

    pub fn at(self, index: usize) -> Self {
        self.step(Step::Index(index))
    }

    pub fn path(self, path: &[Step<'_>]) -> Self {
        path.iter().fold(self, |at, step| at.step(*step))
    }

    /// Whether the whole of it is known only after apply.
    pub fn is_unknown(self) -> bool {
        self.after_unknown.is_true()
    }

    /// Whether either side marks the whole of it as sensitive.
    pub fn is_sensitive(self) -> bool {
        self.before_sensitive.is_true() || self.after_sensitive.is_true()
    }

    /// Whether it differs, or may turn out to. Absent and `null` are the same.
    pub fn changes(self) -> bool {
        let both_null = self.before.is_null() && self.after.is_null();
        self.after_unknown.marks_any() || !(both_null || self.before == self.after)
    }

    /// Whether it differs by more than a provider's own tidying, such as `null` to `{}` or `false`.
    pub fn drifted(self) -> bool {
        fn differs(before: Value<'_>, after: Value<'_>) -> bool {
            match (before.kind(), after.kind()) {
                _ if before.is_blank() && after.is_blank() => false,
                (Kind::Object, Kind::Object) => {
                    before.paired_with(after).any(|(_, a, b)| differs(a, b))
                }
                (Kind::Array, Kind::Array) if before.items().len() == after.items().len() => before
                    .items()
                    .zip(after.items())
                    .any(|(a, b)| differs(a, b)),
                _ => before != after,
            }
        }
        differs(self.before, self.after)
    }

    /// The keys that either side has or will have, sorted.
    pub fn keys(self) -> Vec<&'a str> {
        let known = self.before.paired_with(self.after).map(|(key, ..)| key);
        let unknown = self
            .after_unknown
            .members()
            .filter(|(_, mask)| mask.is_true());
        let mut keys = Vec::with_capacity(self.before.members().len() + self.after.members().len());
        keys.extend(known);
        let sorted = keys.len();
        keys.extend(unknown.map(|(key, _)| key));
        if keys.len() > sorted {
            keys.sort();
            keys.dedup();
        }
        keys
    }
}

/// An entry of `output_changes`.
#[derive(Clone, Copy)]
pub struct OutputChange<'a> {
    pub name: &'a str,
    pub(super) change: Value<'a>,
}

impl<'a> OutputChange<'a> {
    pub fn actions(self) -> Value<'a> {
        self.change.get("actions")
    }

    pub fn action(self) -> Action {
        Action::of(self.actions())
    }

    pub fn values(self) -> Attribute<'a> {
        Attribute::of(self.change)
    }
}

/// A resource in `prior_state` or `planned_values`.
#[derive(Clone, Copy)]
pub struct StateResource<'a> {
    /// Before Terraform 0.13 it lacks the module and the instance key.
    pub address: &'a str,
    pub resource_type: &'a str,
    /// Its `count` index or `for_each` key.
    pub index: Value<'a>,
    pub provider: &'a str,
    pub is_managed: bool,
    pub values: Value<'a>,
    /// The mask of its sensitive values.
    pub sensitive: Value<'a>,
}

impl<'a> StateResource<'a> {
    /// Every resource in a module and in the modules below it.
    pub(super) fn all_in(root_module: Value<'a>) -> impl Iterator<Item = Self> {
        let mut pending = vec![root_module];
        let modules = std::iter::from_fn(move || {
            let module = pending.pop()?;
            pending.extend(module.get("child_modules").items().rev());
            Some(module)
        });
        let entries = modules.flat_map(|module| module.get("resources").items());
        entries.map(|entry| Self {
            address: entry.get("address").as_str().unwrap_or_default(),
            resource_type: entry.get("type").as_str().unwrap_or_default(),
            is_managed: entry.get("mode").as_str().is_none_or(|it| it == "managed"),
            provider: entry.get("provider_name").as_str().unwrap_or_default(),
            index: entry.get("index"),
            values: entry.get("values"),
            sensitive: entry.get("sensitive_values"),
        })
    }
}

/// Whether `change` has the list of actions that every change must have.
pub(super) fn lists_actions(change: Value<'_>) -> bool {
    let actions = change.get("actions");
    actions.kind() == Kind::Array && actions.items().all(|it| it.kind() == Kind::String)
}
