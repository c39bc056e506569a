//! The history that each example was recorded from. What people do in it must never change, since
//! the examples name its commits and times.

use crate::stage::*;

/// 1 January 2026.
const START: i64 = 1_767_225_600;

/// The secret of the apply that is under way at the end.
pub const RUNNER: &str = "0123456789012345678901234567890123456789";

/// Each pull request destroys the topic that is named after its field.
pub struct History<'w> {
    /// Approved, merged and applied to `app`.
    pub applied: PullRequest<'w>,
    /// Approved and merged for `dns`. With the service, its apply is under way.
    pub merged: PullRequest<'w>,
    /// Approved for `db`, then pushed to with the same plan.
    pub approved: PullRequest<'w>,
    /// Not approved, and planned for `app` before the apply.
    pub waiting: PullRequest<'w>,
}

/// It starts no service.
pub fn world(builder: WorldBuilder) -> World {
    let world = builder
        .with_sign_in()
        .env("PLANWARD_RETENTION_DAYS", "100000")
        .build();
    world.github.set_clock(START);
    world
}

pub fn drift_check(world: &World, plan: &Plan) {
    let permissions = "contents:read id-token:write issues:write statuses:write";
    let job = world.job(world.repo.on_schedule().permissions(permissions));
    job.with_plan("drift", "app", plan).exits(0);
    world.settle();
}

impl<'w> History<'w> {
    /// People act. planward takes its part only if it `is_recorded`; otherwise an example has that.
    pub fn play(world: &'w World, is_recorded: bool) -> Self {
        let step = |planward: &dyn Fn()| {
            if is_recorded {
                planward();
                world.settle();
            }
            world.github.advance(15);
        };
        let open = |name| world.open_pr_with([(&*format!("{name}.tf"), "# Going\n")]);
        let [applied, merged, approved, waiting] =
            ["applied", "merged", "approved", "waiting"].map(open);
        step(&|| {
            applied.submit("app", destroys("applied"));
            merged.submit("dns", destroys("merged"));
            approved.submit("db", destroys("approved"));
            waiting.submit("app", destroys("waiting"));
        });

        for pr in [&applied, &merged, &approved] {
            pr.add_label(MAINTAINER, LABEL);
            step(&|| pr.react_to_label());
        }
        approved.push(AUTHOR, [("approved.tf", "# Gone\n")]);
        step(&|| _ = approved.submit("db", destroys("approved")));

        applied.merge_now(MAINTAINER, MergeMethod::Squash);
        merged.merge_now(MAINTAINER, MergeMethod::Squash);
        step(&|| {
            applied.apply("app", destroys("applied"));
            drift_check(world, &creates("missing"));
        });
        Self {
            applied,
            merged,
            approved,
            waiting,
        }
    }
}
