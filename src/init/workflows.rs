//! The workflows, and the composite action that they share.

use std::collections::BTreeSet;

use askama::Template;

use super::{ActionRef, Cloud, Tools, quoted};
use crate::names::StackName;

const STATUS: &str = ".github/workflows/planward-status.yml";
const FORK: &str = ".github/workflows/planward-fork.yml";

/// The workflows whose work the service does by itself.
pub const ALONE_ONLY: [&str; 2] = [STATUS, FORK];

/// What differs from one repository's workflows to another's.
pub struct Workflows {
    pub action: ActionRef,
    pub server: Option<String>,
    /// The branch that stacks are applied from.
    pub branch: String,
    pub clouds: BTreeSet<Cloud>,
    pub tools: Tools,
    /// How many apply jobs run one after another.
    pub waves: usize,
    /// The stacks to build from empty.
    pub scratch: Vec<StackName>,
}

macro_rules! render {
    ($path:literal, $workflows:expr) => {{
        #[derive(Template)]
        #[template(path = $path, syntax = "workflow")]
        struct File<'a> {
            it: &'a Workflows,
        }
        File { it: $workflows }.render()? + "\n"
    }};
}

impl Workflows {
    /// Each file's path in the repository, and its text.
    pub fn files(&self) -> askama::Result<Vec<(&'static str, String)>> {
        let mut files = vec![
            (
                ".github/actions/prepare-stack/action.yml",
                render!("prepare.yml", self),
            ),
            (
                ".github/workflows/planward-plan.yml",
                render!("plan.yml", self),
            ),
            (
                ".github/workflows/planward-apply.yml",
                render!("apply.yml", self),
            ),
            (
                ".github/workflows/planward-drift.yml",
                render!("drift.yml", self),
            ),
        ];
        if self.server.is_none() {
            files.push((STATUS, render!("status.yml", self)));
            files.push((FORK, render!("fork.yml", self)));
        }
        if !self.scratch.is_empty() {
            files.push((
                ".github/workflows/planward-scratch.yml",
                render!("scratch.yml", self),
            ));
        }
        Ok(files)
    }

    /// The repository variables that the workflows read.
    pub fn variables(&self) -> Vec<String> {
        let scratch = (!self.scratch.is_empty()).then_some("SCRATCH");
        let mut variables = Vec::new();
        for cloud in &self.clouds {
            let roles = ["PLAN", "APPLY"].into_iter().chain(scratch);
            variables.extend(roles.map(|role| cloud.variable(role)));
            variables.extend(cloud.settings().iter().map(ToString::to_string));
        }
        variables
    }

    fn scratch_names(&self) -> String {
        let names: Vec<&str> = self.scratch.iter().map(StackName::as_str).collect();
        names.join(" ")
    }
}
