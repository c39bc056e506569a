//! A root module with the local modules that it calls, looked up by resource address.

use std::collections::BTreeMap;

use super::{Block, Files, Module};
use crate::plan::address;

pub struct Tree {
    root: String,
    by_dir: BTreeMap<String, Module>,
}

impl Tree {
    /// `None` if `dir` holds no Terraform files.
    pub fn load(files: &Files, dir: &str) -> Option<Self> {
        let mut by_dir = BTreeMap::new();
        let mut next = vec![dir.to_owned()];
        while let Some(dir) = next.pop() {
            by_dir.entry(dir).or_insert_with_key(|dir| {
                let module = Module::load(files, dir);
                next.extend(module.called_dirs());
                module
            });
        }
        let tree = Self {
            root: dir.into(),
            by_dir,
        };
        (!tree.root().files.is_empty()).then_some(tree)
    }

    pub fn root(&self) -> &Module {
        &self.by_dir[&self.root]
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.by_dir.values()
    }

    /// The module at an address such as `module.db[0]`, if it is a local one. The root's is empty.
    pub fn module(&self, address: &str) -> Option<&Module> {
        let mut names = address::parts(address).skip(1).step_by(2);
        names.try_fold(self.root(), |caller, part| {
            self.called(caller, caller.named.get(&format!("module.{}", part.name))?)
        })
    }

    fn called(&self, caller: &Module, call: &Block) -> Option<&Module> {
        self.by_dir.get(&caller.dir_of(call)?)
    }

    /// The block that declares `address`. For a resource in a remote module, this is the `module`
    /// block that brings it in.
    pub fn declaration(&self, address: &str) -> Option<&Block> {
        let address = address::without_keys(address);
        let (mut module, mut rest) = (self.root(), address.as_str());
        while let Some((name, inner)) = rest
            .strip_prefix("module.")
            .and_then(|it| it.split_once('.'))
        {
            let call = module.named.get(&format!("module.{name}"))?;
            let Some(called) = self.called(module, call) else {
                return Some(call);
            };
            (module, rest) = (called, inner);
        }
        module.named.get(rest)
    }

    /// The `resource` block that declares `address`.
    pub fn resource(&self, address: &str) -> Option<&Block> {
        self.declaration(address)
            .filter(|block| block.kind == "resource")
    }
}
