//! The files that make up a stack's code, in a form that needs no checkout to apply.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Stack;
use crate::source::paths;

/// What Terraform, OpenTofu and Terragrunt read from a root module's directory unasked.
const ENDINGS: [&str; 5] = [".tf", ".tofu", ".hcl", ".auto.tfvars", "terraform.tfvars"];

/// It is narrower than what selects a stack, since a plan too many is harmless and blame is not.
#[derive(Debug, Serialize, Deserialize)]
pub struct Footprint {
    dir: String,
    paths: BTreeSet<String>,
}

impl Stack {
    pub fn footprint(&self) -> Option<Footprint> {
        Some(Footprint {
            dir: self.dir.clone()?,
            paths: self.paths.clone(),
        })
    }
}

impl Footprint {
    pub fn holds(&self, path: &str) -> bool {
        let (dir, name) = paths::split(path);
        let is_source = ENDINGS
            .iter()
            .any(|it| name.trim_end_matches(".json").ends_with(it));
        let is_in_used_dir = || paths::parents(path).any(|dir| self.paths.contains(dir));
        (dir == self.dir && is_source)
            || self.paths.contains(path)
            || (is_in_used_dir() && !name.ends_with(".md"))
    }
}
