//! Names a state by its backend, to match a `terraform_remote_state` with the stack that writes it.

use std::collections::HashMap;

use crate::names::StackName;
use crate::source::paths;

/// A backend's setting: not given, given as something unknown before a run, or known.
pub type Setting = Option<Option<String>>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    backend: String,
    name: String,
    workspace: String,
}

#[derive(Clone)]
pub struct State {
    key: Key,
    /// The bucket, or the like. It is often left for `init -backend-config` to give.
    store: Option<String>,
}

impl State {
    /// `setting` looks up the backend's settings; `workspaces.name` is a nested one. `None` if they
    /// do not tell this state from others.
    pub fn of(
        backend: &str,
        dir: &str,
        workspace: &str,
        setting: impl Fn(&str) -> Setting,
    ) -> Option<Self> {
        let or = |name, default: &str| setting(name).unwrap_or(Some(default.into()));
        let known = |name| setting(name).flatten();
        let (mut backend, mut workspace) = (backend, workspace);
        let (name, store) = match backend {
            "local" => {
                let path = match workspace {
                    "default" => or("path", "terraform.tfstate")?,
                    _ => format!(
                        "{}/{workspace}/terraform.tfstate",
                        or("workspace_dir", "terraform.tfstate.d")?
                    ),
                };
                workspace = "";
                (
                    paths::join(dir, &path).unwrap_or_else(|| paths::child(dir, &path)),
                    None,
                )
            }
            "s3" => {
                let key = match workspace {
                    "default" => known("key")?,
                    _ => format!(
                        "{}/{workspace}/{}",
                        or("workspace_key_prefix", "env:")?,
                        known("key")?
                    ),
                };
                workspace = "";
                (key, known("bucket"))
            }
            "remote" | "cloud" => {
                let prefixed = || Some(or("workspaces.prefix", "")? + workspace);
                let name = setting("workspaces.name").unwrap_or_else(prefixed)?;
                (backend, workspace) = ("remote", "");
                (name, known("organization"))
            }
            "gcs" => (or("prefix", "")?.trim_matches('/').into(), known("bucket")),
            "oss" | "cos" => (
                format!("{}/{}", or("prefix", "")?, or("key", "terraform.tfstate")?),
                known("bucket"),
            ),
            "azurerm" => {
                let store = known("storage_account_name").zip(known("container_name"));
                (
                    known("key")?,
                    store.map(|(account, container)| format!("{account}/{container}")),
                )
            }
            "consul" => (known("path")?, known("address")),
            "http" => (known("address")?, None),
            "kubernetes" => (known("secret_suffix")?, known("namespace")),
            "pg" => (known("schema_name")?, None),
            _ => return None,
        };
        let (backend, workspace) = (backend.into(), workspace.into());
        Some(Self {
            key: Key {
                backend,
                name,
                workspace,
            },
            store,
        })
    }
}

/// Which stack writes each state.
#[derive(Default)]
pub struct Writers {
    known: HashMap<Key, HashMap<Option<String>, Vec<StackName>>>,
    /// The stacks whose state is named only at `init`, by `-backend-config` or the like.
    unknown: Vec<StackName>,
}

impl Writers {
    pub fn add(&mut self, state: Option<State>, stack: StackName) {
        let Some(state) = state else {
            return self.unknown.push(stack);
        };
        self.known
            .entry(state.key)
            .or_default()
            .entry(state.store)
            .or_default()
            .push(stack);
    }

    /// The stacks that may write `state`. A store that either side leaves open matches any.
    pub fn of(&self, state: &State) -> &[StackName] {
        let Some(by_store) = self.known.get(&state.key) else {
            return &[];
        };
        let found = match &state.store {
            None if by_store.len() == 1 => by_store.values().next(),
            store => by_store.get(store).or(by_store.get(&None)),
        };
        found.map_or(&[], Vec::as_slice)
    }

    /// Whether there is no telling which stack, if any, writes the `state` that `reader` reads.
    pub fn is_ambiguous(&self, state: &State, reader: &StackName) -> bool {
        if self.of(state).is_empty() && self.unknown.iter().any(|it| it != reader) {
            return true;
        }
        let stores = self.known.get(&state.key).map_or(0, HashMap::len);
        self.of(state).len() > 1 || (state.store.is_none() && stores > 1)
    }
}
