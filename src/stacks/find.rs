//! Turns a repository's files and settings into named stacks, and links them.

use std::collections::{BTreeMap, BTreeSet};

use super::modules::Modules;
use super::state::{State, Writers};
use super::terragrunt::{self, Unit};
use super::{Stack, StacksError, Tool, terraform};
use crate::config::{self, Config};
use crate::names::StackName;
use crate::source::{Files, is_terraform_file, paths};

type Stacks = BTreeMap<StackName, Stack>;

/// The stacks, and warnings about what could not be worked out.
pub fn stacks(files: &Files, config: &Config) -> Result<(Stacks, Vec<String>), StacksError> {
    let mut survey = Survey::of(files, config);
    let mut stacks = survey.name_stacks(config)?;
    survey.link(&mut stacks, config);
    Ok((stacks, survey.warnings.into_iter().collect()))
}

struct Survey<'a> {
    files: &'a Files,
    modules: Modules,
    units: BTreeMap<String, Unit>,
    warnings: BTreeSet<String>,
}

impl<'a> Survey<'a> {
    fn of(files: &'a Files, config: &Config) -> Self {
        let all = files.all("");
        let named =
            |test: fn(&str) -> bool| all.iter().filter(move |path| test(paths::split(path).1));
        let modules = Modules::load(
            files,
            named(is_terraform_file)
                .map(|it| paths::split(it).0)
                .collect(),
        );
        let mut faults: Vec<_> = modules
            .all()
            .flat_map(|it| it.module.unreadable.clone())
            .collect();

        let reader = terragrunt::Reader::new(files);
        let mut units = Vec::new();
        for path in named(terragrunt::is_unit_file) {
            // A unit that cannot be read is still a unit: its plan will say what is wrong.
            let unit = reader.unit(path).unwrap_or_else(|fault| {
                faults.push(fault);
                Unit {
                    has_source: true,
                    ..Unit::default()
                }
            });
            units.push((path, unit));
        }
        let included: BTreeSet<String> = units
            .iter()
            .flat_map(|(_, it)| it.includes.clone())
            .collect();
        let units = units.into_iter().filter_map(|(path, unit)| {
            let dir = paths::split(path).0;
            let runs = modules.get(dir).is_some()
                || (!included.contains(path) && (unit.has_source || !unit.includes.is_empty()));
            runs.then(|| (dir.to_owned(), unit))
        });
        Self {
            files,
            units: units.collect(),
            modules,
            warnings: faults
                .iter()
                .filter(|it| config.may_be_stack(paths::split(it.path()).0))
                .map(|it| format!("{it}; what it refers to is not followed"))
                .collect(),
        }
    }

    fn roots(&self) -> BTreeSet<&str> {
        // A module that Terragrunt runs often has an empty backend block for it to fill in.
        let run: BTreeSet<&str> = self
            .units
            .values()
            .filter_map(|it| it.source.as_deref())
            .collect();
        let plain = self.modules.roots().filter(|dir| !run.contains(dir));
        plain.chain(self.units.keys().map(String::as_str)).collect()
    }

    fn has_source_in(&self, dir: &str) -> bool {
        self.units.contains_key(dir) || self.modules.get(dir).is_some()
    }

    fn stack(&self, name: StackName, dir: Option<&str>) -> Stack {
        let tool = match dir {
            Some(dir) if self.units.contains_key(dir) => Tool::Terragrunt,
            Some(dir) => terraform::tool(self.files, dir),
            None => Tool::Terraform,
        };
        Stack {
            name,
            dir: dir.map(String::from),
            tool,
            workspace: None,
            var_files: Vec::new(),
            paths: BTreeSet::new(),
            after: BTreeSet::new(),
        }
    }

    /// The settings name their stacks first. Each root that is left is named by its directory.
    fn name_stacks(&mut self, config: &Config) -> Result<Stacks, StacksError> {
        let mut roots = self.roots();
        roots.retain(|dir| config.may_be_stack(dir));
        let (mut stacks, mut warnings) = (Stacks::new(), Vec::new());
        for (name, settings) in &config.stacks {
            let given = settings.dir.as_ref().map(|dir| dir.as_str());
            if let Some(dir) = given.filter(|dir| !self.has_source_in(dir)) {
                let dir = paths::shown(dir);
                warnings.push(format!(
                    "the stack `{name}` is left out: its directory {dir:?} holds no Terraform files"
                ));
                continue;
            }
            let dir = given.or_else(|| self.implied_dir(name, settings, &roots));
            let stack = Stack {
                workspace: settings.workspace.clone(),
                var_files: settings.var_files.clone(),
                after: settings.after.iter().cloned().collect(),
                ..self.stack(name.clone(), dir)
            };
            stacks.insert(name.clone(), stack);
        }
        let claimed: BTreeSet<String> = stacks.values().filter_map(|it| it.dir.clone()).collect();
        for dir in roots.into_iter().filter(|dir| !claimed.contains(*dir)) {
            let refuse = |why: String| StacksError::Name {
                dir: paths::shown(dir).into(),
                why,
            };
            let name = name_of(dir).map_err(refuse)?;
            if let Some(other) = stacks.insert(name.clone(), self.stack(name, Some(dir))) {
                return Err(refuse(format!("another stack is named `{}`", other.name)));
            }
        }
        self.warnings.extend(warnings);
        Ok(stacks)
    }

    /// Where a stack is when its settings have no `dir`: in the directory of its name, or in the
    /// only root that its `paths` cover.
    fn implied_dir<'s>(
        &self,
        name: &'s StackName,
        settings: &config::Stack,
        roots: &BTreeSet<&'s str>,
    ) -> Option<&'s str> {
        let by_name = if *name == StackName::default() {
            ""
        } else {
            name.as_str()
        };
        if self.has_source_in(by_name) {
            return Some(by_name);
        }
        let mut covered = roots
            .iter()
            .filter(|dir| settings.is_touched_by(&paths::child(dir, "main.tf")));
        covered.next().filter(|_| covered.next().is_none()).copied()
    }

    /// Fills in each stack's `paths` and `after`.
    fn link(&mut self, stacks: &mut Stacks, config: &Config) {
        let mut writers = Writers::default();
        let mut reads = Vec::new();
        let mut by_dir: BTreeMap<String, Vec<StackName>> = BTreeMap::new();
        for stack in stacks.values_mut() {
            let Some(dir) = stack.dir.clone() else {
                continue;
            };
            let needs = self.needs(stack, &dir);
            let var_files = stack
                .var_files
                .iter()
                .filter_map(|file| paths::join(&dir, file));
            stack.paths = needs
                .paths
                .into_iter()
                .chain(var_files)
                .filter(|it| *it != dir)
                .collect();
            writers.add(needs.own_state, stack.name.clone());
            let has_paths = config
                .stacks
                .get(&stack.name)
                .is_some_and(|it| !it.paths.is_empty());
            if !has_paths && self.units.get(&dir).is_some_and(|it| it.has_unknown_source) {
                self.warnings.insert(format!(
                    "a change to the module of `{}` may not select it: planward cannot work out its `source`\n\
                     help: list the module under the stack's `paths`, and under `not_stacks`, in {}",
                    stack.name,
                    config::PATH
                ));
            }
            reads.push((stack.name.clone(), needs.remote_states));
            by_dir.entry(dir).or_default().push(stack.name.clone());
        }
        let names: BTreeSet<StackName> = stacks.keys().cloned().collect();
        for (name, remote_states) in reads {
            let Some(stack) = stacks.get_mut(&name) else {
                continue;
            };
            let mut unknown = after_states(stack, remote_states, &writers);
            let unit = stack.dir.as_ref().and_then(|dir| self.units.get(dir));
            for dependency in unit.iter().flat_map(|unit| &unit.dependencies) {
                match dependency.as_ref().and_then(|dir| by_dir.get(dir)) {
                    Some(upstreams) => stack.after.extend(upstreams.iter().cloned()),
                    None => unknown.push("one of its Terragrunt dependencies".into()),
                }
            }
            // Whoever wrote `after` has taken the order in hand.
            if config
                .stacks
                .get(&name)
                .is_none_or(|it| it.after.is_empty())
            {
                self.warnings.extend(unknown.iter().map(|what| {
                    format!("`{name}` may be out of order: planward cannot tell which stack is meant by {what}\nhelp: list it under the stack's `after` in {}", config::PATH)
                }));
            }
        }
        for stack in stacks.values_mut() {
            stack.after.retain(|upstream| names.contains(upstream));
        }
    }

    fn needs(&self, stack: &Stack, dir: &str) -> terraform::Needs {
        let workspace = stack.workspace.as_deref().unwrap_or("default");
        let inputs = terraform::inputs(self.files, dir, stack);
        let Some(unit) = self.units.get(dir) else {
            return terraform::needs(&self.modules, dir, workspace, &inputs);
        };
        let module = unit.source.as_deref().unwrap_or(dir);
        let mut needs = terraform::needs(&self.modules, module, workspace, &inputs);
        needs.paths.extend(unit.paths.iter().cloned());
        if unit.has_source || unit.state.is_some() {
            needs.own_state = unit.state.clone();
        }
        needs
    }
}

fn name_of(dir: &str) -> Result<StackName, String> {
    match dir {
        "" => Ok(StackName::default()),
        _ => dir.parse().map_err(|why| format!("{why}")),
    }
}

/// Puts `stack` after the writers of the states that it reads, and returns the reads that lead to
/// no one stack. A state that no stack can be writing belongs to another repository.
fn after_states(
    stack: &mut Stack,
    reads: Vec<(String, Option<State>)>,
    writers: &Writers,
) -> Vec<String> {
    let mut unknown = Vec::new();
    for (place, state) in reads {
        match state.filter(|state| !writers.is_ambiguous(state, &stack.name)) {
            // A stack may read its own outputs from the last apply.
            Some(state) => stack.after.extend(
                writers
                    .of(&state)
                    .iter()
                    .filter(|it| **it != stack.name)
                    .cloned(),
            ),
            None => unknown.push(format!("the `terraform_remote_state` at {place}")),
        }
    }
    unknown
}
