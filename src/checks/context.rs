//! What every check is given, worked out once.

use std::cell::OnceCell;

use super::Evidence;
use super::origins::Tracer;
use super::write_only::{self, Pair};
use crate::config::Config;
use crate::plan::{Action, Configuration, Expression, Plan, ResourceChange, Value};
use crate::source::{Location, Tree};

/// A resource's entry in the plan, with the fields that every check asks for.
#[derive(Clone, Copy)]
pub struct Resource<'a> {
    pub address: &'a str,
    pub kind: &'a str,
    pub action: Action,
    pub change: ResourceChange<'a>,
}

impl<'a> Resource<'a> {
    pub fn of(change: ResourceChange<'a>) -> Self {
        Self {
            address: change.address(),
            kind: change.resource_type(),
            action: change.action(),
            change,
        }
    }

    /// Whether the apply gives it new settings.
    pub fn is_written(&self) -> bool {
        self.action.creates() || self.action == Action::Update
    }

    /// Whether it is still managed after the apply.
    pub fn remains(&self) -> bool {
        self.is_written() || self.action == Action::NoOp
    }

    /// Its address before any move.
    pub fn old_address(&self) -> &'a str {
        self.change.previous_address().unwrap_or(self.address)
    }
}

pub struct Context<'a> {
    pub plan: &'a Plan,
    pub config: &'a Config,
    pub evidence: &'a Evidence,
    pub configuration: Configuration<'a>,
    /// Every managed resource, no-ops included.
    pub resources: Vec<Resource<'a>>,
    /// The source, if it is this plan's.
    pub head: Option<&'a Tree>,
    /// The source in the base commit, if `head` is this plan's.
    pub base: Option<&'a Tree>,
    pub tracer: Tracer,
    write_only: OnceCell<Vec<Pair<'a>>>,
}

impl<'a> Context<'a> {
    pub fn new(plan: &'a Plan, config: &'a Config, evidence: &'a Evidence) -> Self {
        let managed = plan.changes().filter(|change| change.is_managed());
        let is_own = evidence.describes(plan);
        Self {
            plan,
            config,
            evidence,
            configuration: plan.configuration(),
            resources: managed.map(Resource::of).collect(),
            head: evidence.head.as_ref().filter(|_| is_own),
            base: evidence.base.as_ref().filter(|_| is_own),
            tracer: Tracer::default(),
            write_only: OnceCell::new(),
        }
    }

    pub fn locate(&self, address: &str) -> Option<Location> {
        self.head.and_then(|_| self.evidence.locate(address))
    }

    /// The arguments in a resource's block; none when the block is gone.
    pub fn arguments(&self, resource: &Resource<'_>) -> Expression<'a> {
        let block = self.configuration.block(resource.address);
        block.map_or(Expression(Value::absent()), |block| block.arguments())
    }

    /// The write-only arguments that the remaining resources have in their schemas.
    pub fn write_only(&self) -> &[Pair<'a>] {
        self.write_only.get_or_init(|| write_only::pairs(self))
    }
}
