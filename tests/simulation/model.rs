//! The rules of approval and of the gate for one pull request, written apart from the product.

use std::collections::BTreeSet;

use planward_testkit::cast::{AUTHOR, MAINTAINER, SECOND_MAINTAINER};

/// How long a plan that replaced another must stand before a label counts.
const SETTLE_SECONDS: i64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    DropCache,
    DropDatabase,
    AddQueue,
    AddTopic,
    Empty,
}

impl Kind {
    pub const ALL: [Self; 5] = [
        Self::DropCache,
        Self::DropDatabase,
        Self::AddQueue,
        Self::AddTopic,
        Self::Empty,
    ];

    fn destroys(self) -> bool {
        matches!(self, Self::DropCache | Self::DropDatabase)
    }
}

#[derive(Clone, Copy)]
struct Shown {
    plan: Kind,
    head: usize,
    at: i64,
    replaced_another: bool,
    before_merge: bool,
    applied: bool,
}

#[derive(Default)]
pub struct Model {
    pub now: i64,
    /// Heads are numbered from 0.
    pub head: usize,
    pub merged: bool,
    pushers: BTreeSet<&'static str>,
    labels: Vec<(&'static str, i64)>,
    stacks: [Option<Shown>; 2],
}

impl Model {
    pub fn push(&mut self, who: &'static str) {
        self.head += 1;
        self.pushers.insert(who);
    }

    pub fn label(&mut self, who: &'static str) {
        self.labels.push((who, self.now));
    }

    pub fn unlabel(&mut self) {
        self.labels.clear();
    }

    /// Returns the exit code.
    pub fn submit(&mut self, stack: usize, plan: Kind, head: usize) -> i32 {
        if head != self.head {
            return 3;
        }
        self.stacks[stack] = Some(match self.stacks[stack] {
            Some(same) if same.plan == plan && !same.applied => Shown { head, ..same },
            other => Shown {
                plan,
                head,
                at: self.now,
                replaced_another: other.is_some(),
                before_merge: !self.merged,
                applied: false,
            },
        });
        0
    }

    /// Returns the exit code.
    pub fn verify(&mut self, stack: usize, plan: Kind, head: usize) -> i32 {
        let refusal = match self.stacks[stack].filter(|it| it.head == self.head && !it.applied) {
            _ if plan == Kind::Empty => return 0,
            _ if head != self.head => return 3,
            Some(shown) if shown.plan == plan => return if self.is_cleared(shown) { 0 } else { 4 },
            Some(_) => 3,
            None => 4,
        };
        self.submit(stack, plan, head);
        refusal
    }

    pub fn applied(&mut self, stack: usize) {
        self.stacks[stack].as_mut().unwrap().applied = true;
    }

    pub fn shown(&self, stack: usize) -> Option<Kind> {
        self.stacks[stack].map(|shown| shown.plan)
    }

    fn is_cleared(&self, shown: Shown) -> bool {
        let harmless_and_merged = self.merged && !shown.plan.destroys();
        let may_approve = |who| match who {
            AUTHOR => harmless_and_merged,
            MAINTAINER | SECOND_MAINTAINER => !self.pushers.contains(who),
            _ => false,
        };
        let earliest = shown.at
            + if shown.replaced_another {
                SETTLE_SECONDS
            } else {
                1
            };
        (harmless_and_merged && shown.before_merge)
            || self
                .labels
                .iter()
                .any(|&(who, at)| may_approve(who) && at >= earliest)
    }
}
