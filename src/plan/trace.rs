//! Follows an expression's references through variables, module inputs and module outputs.

use std::cell::OnceCell;

use hashbrown::{HashMap, HashSet};

use super::address::{self, Part};
use super::{Configuration, Expression, Plan, Value};

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
pub struct Scope<'s, 'a> {
    /// The module instance; empty for the root.
    pub module: &'s str,
    /// The `for_each` that `each.value` comes from.
    pub repetition: Expression<'a>,
    /// The instance's key in that `for_each`.
    pub key: Option<&'s str>,
}

impl<'s> Scope<'s, '_> {
    pub fn of_module(module: &'s str) -> Self {
        let repetition = Expression(Value::absent());
        Self {
            module,
            repetition,
            key: None,
        }
    }
}

/// Something that an expression's value comes from.
pub struct Source<'a> {
    /// The reference, after the address of the module instance that makes it.
    pub name: String,
    /// Its value, when the plan holds it: a variable's, a literal's or a data source's.
    pub value: Value<'a>,
    /// The references that it is made from in turn, as written.
    pub references: Vec<&'a str>,
}

/// Follows references. Resources end a trail, and so do locals, which no plan holds.
pub struct Tracer<'a> {
    plan: &'a Plan,
    pub configuration: Configuration<'a>,
    data_sources: OnceCell<HashMap<&'a str, Value<'a>>>,
}

/// A reference that is still to be followed, and the scope that it was made in.
struct Lead<'a> {
    module: String,
    reference: &'a str,
    repetition: Expression<'a>,
    key: Option<String>,
}

impl<'a> Tracer<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            configuration: plan.configuration(),
            data_sources: OnceCell::new(),
        }
    }

    /// Everything that `expression` is made from, each once, nearest first.
    pub fn sources(&self, scope: Scope<'_, 'a>, expression: Expression<'a>) -> Vec<Source<'a>> {
        let mut trail = Trail::default();
        trail.follow(scope, &expression.whole_references());
        while let Some(lead) = trail.leads.pop_front() {
            self.resolve(&lead, &mut trail);
        }
        trail.sources
    }

    /// The variables that `expression` may be made from through locals, and their sources: all that
    /// `wanted` picks in each module whose locals it uses, since no plan says which a local reads.
    pub fn behind_locals(
        &self,
        scope: Scope<'_, 'a>,
        expression: Expression<'a>,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<Source<'a>> {
        let (mut trail, mut modules) = (Trail::default(), HashSet::new());
        trail.follow(scope, &expression.whole_references());
        while let Some(lead) = trail.leads.pop_front() {
            self.resolve(&lead, &mut trail);
            if lead.reference.starts_with("local.") && modules.insert(lead.module.clone()) {
                let module = self.configuration.module(&lead.module);
                for (name, block) in module
                    .map_or(Value::absent(), |it| it.variables())
                    .members()
                {
                    if wanted(name) && !block.get("ephemeral").is_true() {
                        let reference = qualify(&lead.module, &format!("var.{name}"));
                        self.variable(
                            reference,
                            &lead.module,
                            &[Part { name, key: "" }],
                            &mut trail,
                        );
                    }
                }
            }
        }
        if modules.is_empty() {
            Vec::new()
        } else {
            trail.sources
        }
    }

    fn resolve(&self, lead: &Lead<'a>, trail: &mut Trail<'a>) {
        let parts: Vec<Part<'a>> = address::parts(lead.reference).collect();
        let name = qualify(&lead.module, lead.reference);
        match parts[..] {
            [Part { name: "var", .. }, ref path @ ..] => {
                self.variable(name, &lead.module, path, trail)
            }
            [Part { name: "each", .. }, Part { name: "value", .. }, ..] => {
                self.each_value(name, lead, trail)
            }
            [Part { name: "module", .. }, call, ref rest @ ..] => {
                let child = qualify(&lead.module, &format!("module.{}", call.name));
                let module = self.configuration.module(&child);
                let outputs = module.map_or(Value::absent(), |it| it.outputs()).members();
                let wanted = |output: &str| rest.first().is_none_or(|it| it.name == output);
                for (output, body) in outputs.filter(|(output, _)| wanted(output)) {
                    let expression = Expression(body.get("expression"));
                    trail.through(
                        format!("{child}.output.{output}"),
                        Scope::of_module(&child),
                        expression,
                    );
                }
            }
            [Part { name: "data", .. }, kind, block, ref path @ ..] if !path.is_empty() => {
                let local = format!("data.{}.{}{}", kind.name, block.name, block.key);
                let found = self
                    .data_sources()
                    .get(qualify(&lead.module, &local).as_str());
                trail.end(name, found.map_or(Value::absent(), |it| narrow(*it, path)));
            }
            _ => trail.end(name, Value::absent()),
        }
    }

    fn variable(&self, name: String, module: &str, path: &[Part<'_>], trail: &mut Trail<'a>) {
        let Some(variable) = path.first() else { return };
        let Some((caller, key)) = address::caller(module) else {
            let value = narrow_by_key(self.plan.variable(variable.name), variable.key);
            return trail.end(
                name,
                value.map_or_else(|whole| whole, |it| narrow(it, &path[1..])),
            );
        };
        let Some(called) = self.configuration.module(module) else {
            return;
        };
        let argument = called.arguments().get(variable.name);
        if argument.is_set() {
            let repetition = called.repetition();
            trail.through(
                name,
                Scope {
                    module: caller,
                    repetition,
                    key,
                },
                argument,
            );
        } else {
            trail.end(name, called.variables().get(variable.name).get("default"));
        }
    }

    /// An instance depends on its own entry of a map, not on the entries beside it.
    fn each_value(&self, name: String, lead: &Lead<'a>, trail: &mut Trail<'a>) {
        let map = self.known_map(&lead.module, lead.repetition);
        match lead.key.as_deref().map(|key| map.get(key)) {
            Some(entry) if !entry.is_absent() => trail.end(name, entry),
            _ => trail.through(name, Scope::of_module(&lead.module), lead.repetition),
        }
    }

    /// The value of a `for_each` that is a literal or a root variable.
    fn known_map(&self, module: &str, repetition: Expression<'a>) -> Value<'a> {
        match repetition.whole_references()[..] {
            [] => repetition.constant(),
            [only] if module.is_empty() => only
                .strip_prefix("var.")
                .map_or(Value::absent(), |it| self.plan.variable(it)),
            _ => Value::absent(),
        }
    }

    /// Whether the sources of an expression can differ between the instances of its block.
    pub fn varies_by_instance(&self, scope: Scope<'_, 'a>, expression: Expression<'a>) -> bool {
        self.known_map(scope.module, scope.repetition)
            .members()
            .len()
            > 0
            && expression
                .references()
                .iter()
                .any(|it| it.starts_with("each.value"))
    }

    fn data_sources(&self) -> &HashMap<&'a str, Value<'a>> {
        self.data_sources.get_or_init(|| {
            let read = self.plan.prior_resources().filter(|it| !it.is_managed);
            read.map(|it| (it.address, it.values)).collect()
        })
    }
}

#[derive(Default)]
struct Trail<'a> {
    leads: std::collections::VecDeque<Lead<'a>>,
    /// Modules can refer to each other in a circle.
    seen: HashSet<(String, &'a str, Option<String>)>,
    sources: Vec<Source<'a>>,
}

impl<'a> Trail<'a> {
    fn follow(&mut self, scope: Scope<'_, 'a>, references: &[&'a str]) {
        for &reference in references {
            let (module, key) = (scope.module.to_owned(), scope.key.map(str::to_owned));
            if self.seen.insert((module.clone(), reference, key.clone())) {
                let repetition = scope.repetition;
                self.leads.push_back(Lead {
                    module,
                    reference,
                    repetition,
                    key,
                });
            }
        }
    }

    fn through(&mut self, name: String, scope: Scope<'_, 'a>, expression: Expression<'a>) {
        let (value, references) = (expression.constant(), expression.whole_references());
        self.follow(scope, &references);
        self.sources.push(Source {
            name,
            value,
            references,
        });
    }

    fn end(&mut self, name: String, value: Value<'a>) {
        self.sources.push(Source {
            name,
            value,
            references: Vec::new(),
        });
    }
}

fn qualify(module: &str, local: &str) -> String {
    if module.is_empty() {
        local.to_owned()
    } else {
        format!("{module}.{local}")
    }
}

/// The part of a value that a reference's further steps select, or as near to it as can be told.
fn narrow<'a>(mut value: Value<'a>, path: &[Part<'_>]) -> Value<'a> {
    for part in path {
        let member = value.get(part.name);
        if member.is_absent() {
            break;
        }
        match narrow_by_key(member, part.key) {
            Ok(inner) => value = inner,
            Err(whole) => return whole,
        }
    }
    value
}

/// Hands the whole value back as the error when the key selects nothing.
fn narrow_by_key<'a>(value: Value<'a>, key: &str) -> Result<Value<'a>, Value<'a>> {
    let index = || key.strip_prefix('[')?.strip_suffix(']')?.parse().ok();
    let inner = match (address::string_key(key), index()) {
        _ if key.is_empty() => value,
        (Some(key), _) => value.get(key),
        (_, Some(index)) => value.at(index),
        _ => Value::absent(),
    };
    if inner.is_absent() {
        Err(value)
    } else {
        Ok(inner)
    }
}

impl<'a> Expression<'a> {
    /// Its references as written, without the prefixes that the plan lists after each.
    pub fn whole_references(self) -> Vec<&'a str> {
        let mut previous = "";
        let mut references = self.references();
        references.retain(|&reference| {
            let rest = std::mem::replace(&mut previous, reference).strip_prefix(reference);
            !rest.is_some_and(|rest| rest.starts_with(['.', '[']))
        });
        references
    }
}
