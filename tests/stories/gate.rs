//! The gate: what was reviewed is what is applied, and no refusal is a dead end.

use crate::stage::*;

#[test]
fn an_approved_plan_passes_after_a_merge_a_squash_or_a_rebase() {
    in_both_modes(|world| {
        for method in [MergeMethod::Merge, MergeMethod::Squash, MergeMethod::Rebase] {
            let pr = world.open_pr();
            pr.push(AUTHOR, [("second.tf", &*format!("# {method:?}"))]);
            pr.submit(STACK, destroys("cache"));
            pr.approve(MAINTAINER);
            pr.merge_by(MAINTAINER, method);
            world.repo.delete_branch(AUTHOR, &pr.branch());
            let step = pr.verify(STACK, destroys("cache")).exits(0);
            assert_eq!(step.outputs["verdict"], "cleared");
        }
    });
}

#[test]
fn merging_clears_a_harmless_plan() {
    in_both_modes(|world| {
        let pr = proposed(world, &creates("queue"));
        assert_eq!(pr.status(), Passed);
        pr.verify(STACK, creates("queue")).exits(NOT_CLEARED);
        pr.merge();
        pr.verify(STACK, creates("queue")).exits(0);
    });
}

#[test]
fn a_merge_in_the_same_second_as_a_harmless_plan_clears_it() {
    in_both_modes(|world| {
        world.github.freeze_clock();
        let pr = proposed(world, &creates("queue"));
        pr.merge_now(MAINTAINER, MergeMethod::Squash);
        pr.verify(STACK, creates("queue")).exits(0);
    });
}

#[test]
fn merging_does_not_clear_a_destroy_but_a_label_afterwards_does() {
    in_both_modes(|world| {
        let pr = proposed(world, &destroys("cache"));
        pr.merge();
        pr.verify(STACK, destroys("cache")).exits(NOT_CLEARED);
        pr.approve(MAINTAINER);
        pr.verify(STACK, destroys("cache")).exits(0);
    });
}

#[test]
fn a_stale_verdict_names_what_came_what_went_and_what_differs() {
    in_both_modes(|world| {
        let resizes = |size| {
            Plan::new().update(
                "aws_ebs_volume.disk",
                json!({"size": 1}),
                json!({"size": size}),
            )
        };
        let common = creates("constant");
        let pr = proposed(world, &resizes(222).and(&creates("went")).and(&common));
        pr.merge();
        let step = pr.verify(STACK, resizes(777).and(&creates("came")).and(&common));
        let step = step
            .exits(STALE)
            .says("aws_sns_topic.came")
            .says("aws_sns_topic.went");
        let step = step.says("aws_ebs_volume.disk").says("222").says("777");
        assert_eq!(step.outputs["verdict"], "stale");
    });
}

#[test]
fn a_stale_plan_is_published_and_a_new_label_clears_it() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache"));
        pr.merge();
        let fresh = destroys("cache").and(&destroys("database"));
        pr.verify(STACK, &fresh).exits(STALE).says(LABEL);
        assert!(pr.comment().contains("aws_sns_topic.database"));
        assert!(!pr.has_approval_label());
        pr.verify(STACK, &fresh).exits(NOT_CLEARED);

        pr.approve(AUTHOR);
        pr.verify(STACK, &fresh).exits(NOT_CLEARED);
        pr.approve(MAINTAINER);
        pr.verify(STACK, &fresh).exits(0);
    });
}

#[test]
fn the_author_may_confirm_a_harmless_plan_that_appeared_after_the_merge() {
    in_both_modes(|world| {
        let pr = proposed(world, &creates("queue"));
        pr.merge();
        pr.verify(STACK, creates("other")).exits(STALE);
        pr.verify(STACK, creates("other")).exits(NOT_CLEARED);
        pr.approve(AUTHOR);
        pr.verify(STACK, creates("other")).exits(0);
    });
}

#[test]
fn a_part_of_an_approved_plan_is_stale() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache").and(&creates("replacement")));
        pr.merge();
        pr.verify(STACK, destroys("cache")).exits(STALE);
    });
}

#[test]
fn a_plan_that_was_never_reviewed_is_published() {
    in_both_modes(|world| {
        let pr = world.open_pr();
        pr.merge();
        pr.verify(STACK, destroys("cache"))
            .exits(NOT_CLEARED)
            .says("Not reviewed");
        pr.shows("aws_sns_topic.cache");
        pr.approve(MAINTAINER);
        pr.verify(STACK, destroys("cache")).exits(0);
    });
}

#[test]
fn a_review_counts_only_for_the_last_commit_and_for_its_own_stack() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache"));
        pr.verify("production", destroys("cache"))
            .exits(NOT_CLEARED);
        pr.push(AUTHOR, [("main.tf", "# Never planned")]);
        pr.merge();
        pr.verify(STACK, destroys("cache"))
            .exits(NOT_CLEARED)
            .says("Not reviewed");
    });
}

#[test]
fn a_direct_push_applies_nothing() {
    in_both_modes(|world| {
        // Not even the head of a pull request that is approved and still open.
        let pr = approved(world, &destroys("cache"));
        world.repo.set_branch(AUTHOR, "main", &pr.head_sha());
        let job = world.job(world.repo.on_push(&pr.head_sha()));
        job.verify(STACK, destroys("cache"))
            .exits(NOT_CLEARED)
            .says("pull request");
    });
}

#[test]
fn a_plan_that_changes_nothing_passes_without_a_pull_request() {
    in_both_modes(|world| {
        let job = world.job(world.repo.on_dispatch(AUTHOR, "main"));
        let plan = Plan::new().unchanged("aws_sns_topic.a", json!({"name": "a"}));
        let step = job.verify(STACK, plan).exits(0);
        assert_eq!(step.outputs["verdict"], "no-changes");
    });
}

#[test]
fn a_manual_run_applies_the_tip() {
    in_both_modes(|world| {
        approved(world, &destroys("cache")).merge();
        let job = world.job(world.repo.on_dispatch(AUTHOR, "main"));
        job.verify(STACK, destroys("cache")).exits(0);
    });
}

#[test]
fn a_merge_into_a_scratch_branch_clears_nothing() {
    in_both_modes(|world| {
        world.repo.set_branch(AUTHOR, "scratch", "main");
        let pr = world.follow(
            world
                .repo
                .open_pull_into(AUTHOR, "scratch", [("main.tf", "")]),
        );
        pr.submit(STACK, creates("backdoor"));
        pr.merge_by(AUTHOR, MergeMethod::Squash);
        pr.verify(STACK, creates("backdoor")).exits(NOT_CLEARED);
    });
}

#[test]
fn a_merge_into_the_stacks_own_branch_clears_its_plan() {
    let settings = "stacks: {staging: {dir: ., branch: staging}}";
    in_both_modes_with(&[(SETTINGS, settings)], |world| {
        world.repo.set_branch(MAINTAINER, "staging", "main");
        let pr = world.follow(
            world
                .repo
                .open_pull_into(AUTHOR, "staging", [("main.tf", "")]),
        );
        pr.submit("staging", creates("queue"));
        pr.merge();
        pr.verify("staging", creates("queue")).exits(0);
    });
}

#[test]
fn a_closed_pull_request_clears_nothing() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache"));
        let job = pr.plan_job();
        pr.close(MAINTAINER);
        job.verify(STACK, destroys("cache")).exits(NOT_CLEARED);
    });
}

#[test]
fn the_gate_waits_for_github_to_link_a_merge_to_its_pull_request() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache"));
        pr.merge();
        world
            .github
            .fail_once("GET", "/commits/{commit_sha}/pulls", Fault::EmptyList);
        pr.verify(STACK, destroys("cache")).exits(0);
    });
}

#[test]
fn with_github_down_the_gate_fails_closed() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache"));
        pr.merge();
        world.github.go_down();
        pr.apply_job()
            .verify(STACK, destroys("cache"))
            .exits(1)
            .says("GitHub");
        world.github.recover();
        pr.verify(STACK, destroys("cache")).exits(0);
    });
}

#[test]
fn with_the_service_down_the_gate_fails_closed() {
    let world = with_the_service();
    let pr = approved(&world, &destroys("cache"));
    pr.merge();
    world.service().stop();
    pr.verify(STACK, destroys("cache"))
        .exits(1)
        .says("the service did not answer");
    world.service().start();
    pr.verify(STACK, destroys("cache")).exits(0);
}

#[test]
fn a_workflow_may_apply_when_the_pull_request_closes() {
    in_both_modes(|world| {
        let pr = proposed(world, &creates("queue"));
        pr.merge();
        let job = world.job(pr.on("closed", MAINTAINER, json!({})));
        job.verify(STACK, creates("queue")).exits(0);
    });
}

#[test]
fn a_plan_job_that_is_run_again_after_the_merge_clears_no_new_plan() {
    in_both_modes(|world| {
        let pr = proposed(world, &creates("queue"));
        let job = pr.plan_job();
        pr.merge();
        job.submit(STACK, creates("backdoor")).exits(0);
        pr.verify(STACK, creates("backdoor")).exits(NOT_CLEARED);
    });
}
