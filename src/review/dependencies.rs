//! Names the configuration that a fingerprint covers and a diff does not show, so that a stale
//! plan can say where to look. Commands and variables' values stay out of it.

use hashbrown::HashMap;

use super::document::Dependency;
use super::tree::Leaf;
use crate::fingerprint;
use crate::plan::{Expression, OutputChange, ResourceChange, Scope, Step, Tracer};
use crate::redact::Redactor;

/// How many references are listed for one expression.
const MAX_REFERENCES: usize = 8;

pub struct Dependencies<'d, 'a> {
    tracer: &'d Tracer<'a>,
    redactor: &'d Redactor,
    /// By the expression's place in the plan: the instances of a block share them.
    references: HashMap<u64, Vec<String>>,
}

impl<'d, 'a> Dependencies<'d, 'a> {
    pub fn new(tracer: &'d Tracer<'a>, redactor: &'d Redactor) -> Self {
        Self {
            tracer,
            redactor,
            references: HashMap::new(),
        }
    }

    pub fn of(&mut self, change: ResourceChange<'a>) -> Vec<Dependency> {
        let Some(block) = self.tracer.configuration.block(change.address()) else {
            return Vec::new();
        };
        let unknown = change.values().after_unknown;
        let arguments = block
            .arguments()
            .0
            .members()
            .filter(|(name, _)| unknown.mask(Step::Key(name)).marks_any());
        let mut found: Vec<_> = arguments
            .map(|(name, it)| self.dependency(name.into(), Expression(it)))
            .collect();
        if change.action().creates() || change.action().destroys() {
            found.extend(
                block
                    .provisioners()
                    .map(|(kind, it)| self.dependency(format!("provisioner \"{kind}\""), it)),
            );
        }
        found
    }

    pub fn of_output(&mut self, output: OutputChange<'a>) -> Vec<Dependency> {
        let expression = Expression(
            self.tracer
                .configuration
                .root()
                .outputs()
                .get(output.name)
                .get("expression"),
        );
        let is_unknown = output.values().after_unknown.marks_any();
        is_unknown
            .then(|| self.dependency("value".into(), expression))
            .into_iter()
            .collect()
    }

    fn dependency(&mut self, name: String, expression: Expression<'a>) -> Dependency {
        let references = self
            .references
            .entry(expression.0.place())
            .or_insert_with(|| references(expression, self.redactor));
        Dependency {
            name,
            references: references.clone(),
            value: None,
        }
    }
}

fn references(expression: Expression<'_>, redactor: &Redactor) -> Vec<String> {
    let mut references = expression.whole_references();
    references.dedup();
    references
        .into_iter()
        .take(MAX_REFERENCES)
        .map(|it| redactor.address(it).0)
        .collect()
}

pub fn provider_settings(tracer: &Tracer<'_>, redactor: &Redactor) -> Vec<Dependency> {
    let mut found = Vec::new();
    for provider in tracer.configuration.providers() {
        for (name, argument) in provider
            .arguments()
            .0
            .members()
            .filter(|(name, _)| fingerprint::is_setting(name))
        {
            let argument = Expression(argument);
            let variable = || match &tracer
                .sources(Scope::of_module(provider.module_address()), argument)[..]
            {
                [only] => only.value.as_str(),
                _ => None,
            };
            let is_place = matches!(name, "region" | "zone" | "project");
            let value = is_place
                .then(|| argument.constant().as_str().or_else(variable))
                .flatten();
            found.push(Dependency {
                name: format!("provider.{}.{name}", provider.key),
                references: references(argument, redactor),
                value: value.map(|it| Leaf::redacted(redactor.search().thorough().hide(it))),
            });
        }
    }
    found
}
