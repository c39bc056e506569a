//! A root module with the local modules that it calls, looked up by resource address.

use std::collections::BTreeMap;

use super::{Block, Files, Module};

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

    /// The module that `caller` loads under `name`, such as `module.db`, if it is a local one.
    pub fn called(&self, caller: &Module, name: &str) -> Option<&Module> {
        self.by_dir.get(&caller.dir_of(caller.named.get(name)?)?)
    }

    /// The block that declares `address`, and its module. For a resource in a remote module, this
    /// is the `module` block that brings it in.
    pub fn declaration(&self, address: &str) -> Option<(&Module, &Block)> {
        let mut module = self.root();
        let mut steps = address_steps(address).into_iter().peekable();
        loop {
            let step = steps.next()?;
            let block = module.named.get(&step)?;
            match steps.peek().and_then(|_| self.called(module, &step)) {
                Some(called) => module = called,
                None => return Some((module, block)),
            }
        }
    }
}

/// The names along an address, without instance keys: `module.db["a"].aws_vpc.main[0]` gives
/// `module.db` and `aws_vpc.main`.
pub fn address_steps(address: &str) -> Vec<String> {
    let mut plain = String::with_capacity(address.len());
    let (mut in_key, mut quoted, mut escaped) = (false, false, false);
    for c in address.chars() {
        match c {
            _ if escaped => escaped = false,
            '\\' if quoted => escaped = true,
            '"' if in_key => quoted = !quoted,
            '[' | ']' if !quoted => in_key = c == '[',
            _ if !in_key => plain.push(c),
            _ => {}
        }
    }
    let mut steps = Vec::new();
    let mut rest = plain.as_str();
    while let Some((name, inner)) = rest
        .strip_prefix("module.")
        .and_then(|it| it.split_once('.'))
    {
        steps.push(format!("module.{name}"));
        rest = inner;
    }
    steps.push(rest.to_owned());
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instance_key_can_hold_anything() {
        let steps = address_steps(r#"module.a["x\"].module.b["].data.t.n[0]"#);
        assert_eq!(steps, ["module.a", "data.t.n"]);
        assert_eq!(address_steps("module.a.module.b"), ["module.a", "module.b"]);
    }
}
