//! Follows an argument back, through variables, outputs and locals, to where its value comes from.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::context::{Context, Resource};
use crate::plan::{Expression, Module, Step, address, dotted};
use crate::source::Expr;

/// An argument that takes more references than this to trace is traced only in part.
const MAX_REFERENCES: usize = 256;

/// A block that an argument refers to.
pub struct Origin {
    /// Its full address, without instance keys.
    pub block: String,
    /// The instance key, with its brackets, when the reference spells one out.
    pub key: String,
    pub attribute: String,
}

#[derive(Default)]
pub struct Origins {
    pub blocks: Vec<Origin>,
    /// Whether anything leads to a value, as opposed to a variable that is left `null`.
    pub has_value: bool,
}

/// Remembers each answer, since all the instances of a block share it.
#[derive(Default)]
pub struct Tracer(RefCell<HashMap<(String, String), Rc<Origins>>>);

impl Context<'_> {
    /// Where the argument at `path` gets its value.
    pub fn origins(&self, resource: &Resource<'_>, path: &[Step<'_>]) -> Rc<Origins> {
        let key = (address::without_keys(resource.address), dotted(path));
        let trace = || {
            let Some(block) = self.configuration.block(resource.address) else {
                return Rc::default();
            };
            let mut walk = Walk {
                context: self,
                pending: Vec::new(),
                found: Origins::default(),
            };
            let argument = argument_at(block.arguments(), path);
            walk.push(block.module, argument, Some(block.repetition()));
            Rc::new(walk.finish())
        };
        self.tracer
            .0
            .borrow_mut()
            .entry(key)
            .or_insert_with(trace)
            .clone()
    }
}

/// The expression that sets the value at `path`, or the one that sets what holds it.
pub fn argument_at<'a>(arguments: Expression<'a>, path: &[Step<'_>]) -> Expression<'a> {
    path.iter().fold(arguments, |at, step| match step {
        _ if at.is_set() && at.is_leaf() && !at.0.is_empty() => at,
        Step::Key(name) => at.get(name),
        Step::Index(index) => at.at(*index),
    })
}

struct Walk<'c, 'a> {
    context: &'c Context<'a>,
    pending: Vec<(&'c Module<'a>, String)>,
    found: Origins,
}

impl<'c, 'a> Walk<'c, 'a> {
    /// `repetition` is the `for_each` that `each` stands for.
    fn push(
        &mut self,
        module: &'c Module<'a>,
        expression: Expression<'a>,
        repetition: Option<Expression<'a>>,
    ) {
        let references = expression.references();
        let is_null = !expression.constant().is_absent() && expression.constant().is_null();
        self.found.has_value |= expression.is_set() && references.is_empty() && !is_null;
        let mut previous = "";
        for reference in references.into_iter().take(MAX_REFERENCES) {
            // The plan follows each reference with its prefixes.
            let is_prefix = previous
                .strip_prefix(reference)
                .is_some_and(|it| it.starts_with(['.', '[']));
            match repetition {
                _ if is_prefix => {}
                Some(repetition) if reference.starts_with("each.value") => {
                    self.push(module, repetition, None)
                }
                _ => self.pending.push((module, reference.into())),
            }
            previous = reference;
        }
    }

    fn finish(mut self) -> Origins {
        let mut seen = HashSet::new();
        while let Some((module, reference)) =
            self.pending.pop().filter(|_| seen.len() < MAX_REFERENCES)
        {
            if seen.insert((&module.path, reference.clone())) {
                self.follow(module, &reference);
            }
        }
        self.found
    }

    fn follow(&mut self, module: &'c Module<'a>, reference: &str) {
        let parts: Vec<_> = address::parts(reference).take(4).collect();
        let name = |at: usize| parts.get(at).map_or("", |part| part.name);
        let configuration = &self.context.configuration;
        match name(0) {
            "var" => match (
                configuration.parent(module),
                module.arguments().get(name(1)),
            ) {
                (Some(caller), given) if given.is_set() => {
                    self.push(caller, given, Some(module.repetition()))
                }
                (caller, _) => {
                    let default = module.variables().get(name(1)).get("default");
                    let given = caller.is_none() && !self.context.plan.variable(name(1)).is_null();
                    // A plan does not hold what was given for an ephemeral variable.
                    self.found.has_value |= given || default.is_absent() || !default.is_null();
                }
            },
            "module" => {
                if let Some(called) =
                    configuration.module(&module.qualify(&format!("module.{}", name(1))))
                {
                    self.push(
                        called,
                        Expression(called.outputs().get(name(2)).get("expression")),
                        None,
                    );
                }
            }
            "local" => self.follow_local(module, name(1)),
            "count" | "each" | "path" | "self" | "terraform" => {}
            first => {
                let length = if matches!(first, "data" | "ephemeral") {
                    3
                } else {
                    2
                };
                let names: Vec<&str> = (0..length).map(name).collect();
                self.found.has_value = true;
                self.found.blocks.push(Origin {
                    block: module.qualify(&names.join(".")),
                    key: parts.get(length - 1).map_or("", |part| part.key).into(),
                    attribute: name(length).into(),
                });
            }
        }
    }

    /// A plan holds no locals, so only the source can say what is in one.
    fn follow_local(&mut self, module: &'c Module<'a>, name: &str) {
        self.found.has_value = true;
        let source = self.context.head.and_then(|tree| tree.module(&module.path));
        if let Some(local) = source.and_then(|source| source.locals.get(name)) {
            local.walk(&mut |expr| {
                if let Expr::Reference(names) = expr {
                    self.pending.push((module, names.join(".")));
                }
            });
        }
    }
}
