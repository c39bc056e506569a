//! An approval belongs to the plan that was on show when it was given.

use crate::stage::*;

#[test]
fn an_approval_does_not_carry_over_to_a_different_plan() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache"));
        let more = destroys("cache").and(&destroys("database"));
        pr.push(AUTHOR, [("main.tf", "# More")]);
        pr.submit(STACK, &more);
        assert_eq!(pr.status(), Failed);
        assert!(!pr.has_approval_label());
        pr.verify(STACK, &more).exits(NOT_CLEARED);
    });
}

#[test]
fn an_approval_is_kept_over_pushes_that_leave_the_plan_unchanged() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache"));
        pr.push(AUTHOR, [("main.tf", "# A better comment")]);
        assert_ne!(pr.status(), Passed);
        pr.submit(STACK, destroys("cache"));
        assert_eq!(pr.status(), Passed);

        pr.force_push(AUTHOR, [("main.tf", "# Squashed")]);
        pr.submit(STACK, destroys("cache"));
        assert!(pr.has_approval_label());
        pr.merge();
        pr.verify(STACK, destroys("cache")).exits(0);
    });
}

#[test]
fn going_back_to_an_approved_plan_does_not_bring_its_approval_back() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache"));
        let first = pr.head_sha();
        pr.push(AUTHOR, [("main.tf", "# Harmless")]);
        pr.submit(STACK, creates("queue"));

        world.repo.set_branch(AUTHOR, &pr.branch(), &first);
        pr.verify(STACK, destroys("cache")).exits(NOT_CLEARED);
        pr.submit(STACK, destroys("cache"));
        assert_eq!(pr.status(), Failed);
    });
}

#[test]
fn a_label_added_before_any_plan_approves_nothing() {
    in_both_modes(|world| {
        let pr = world.open_pr();
        pr.approve(MAINTAINER);
        pr.submit(STACK, destroys("cache"));
        assert_eq!(pr.status(), Failed);
        pr.shows("before this plan was shown");
    });
}

#[test]
fn a_label_added_just_before_a_new_plan_lands_is_not_for_that_plan() {
    in_both_modes(|world| {
        let pr = proposed(world, &destroys("cache"));
        world.github.advance(60);
        // The new plan is recorded, and the edit that shows it is on its way.
        let edit = world.github.pause("PATCH", "/comments/{comment_id}");
        let job = pr.plan_job();
        std::thread::scope(|scope| {
            scope.spawn(|| job.submit(STACK, destroys("database")).exits(0));
            edit.wait_until_reached();
            world.github.advance(60);
            pr.add_label(MAINTAINER, LABEL);
            world.github.advance(1);
            drop(edit);
        });
        pr.react_to_label();
        assert_eq!(pr.status(), Failed);
        pr.verify(STACK, destroys("database")).exits(NOT_CLEARED);
    });
}

#[test]
fn a_label_in_the_same_second_as_the_plan_does_not_count() {
    in_both_modes(|world| {
        world.github.freeze_clock();
        let pr = proposed(world, &destroys("cache"));
        pr.add_label(MAINTAINER, LABEL);
        pr.react_to_label();
        assert_eq!(pr.status(), Failed);

        world.github.advance(1);
        pr.add_label(MAINTAINER, LABEL);
        pr.react_to_label();
        assert_eq!(pr.status(), Passed);
    });
}

#[test]
fn a_plan_that_replaced_another_must_stand_for_a_while() {
    for (settings, seconds) in [("", 10), ("approval: {settle_seconds: 60}", 60)] {
        in_both_modes_with(&[(SETTINGS, settings)], |world| {
            world.github.freeze_clock();
            let pr = proposed(world, &destroys("cache"));
            pr.submit(STACK, destroys("database"));
            for (wait, status) in [(seconds - 1, Failed), (1, Passed)] {
                world.github.advance(wait);
                pr.add_label(MAINTAINER, LABEL);
                pr.react_to_label();
                assert_eq!(pr.status(), status);
            }
        });
    }
}

#[test]
fn an_old_runs_review_does_not_displace_that_of_a_newer_push() {
    in_both_modes(|world| {
        let pr = world.open_pr();
        let slow = pr.plan_job();
        pr.push(AUTHOR, [("main.tf", "# Newer")]);
        pr.submit(STACK, destroys("database"));

        slow.submit(STACK, creates("outdated")).exits(STALE);
        assert_eq!(pr.status(), Failed);
        pr.shows("aws_sns_topic.database");
        pr.does_not_show("aws_sns_topic.outdated");
    });
}

#[test]
fn an_old_runs_review_does_not_stand_in_for_a_newer_push() {
    in_both_modes(|world| {
        let pr = world.open_pr();
        let slow = pr.plan_job();
        pr.push(AUTHOR, [("main.tf", "# Newer")]);
        slow.submit(STACK, creates("outdated"));
        assert_ne!(pr.status(), Passed);
    });
}

#[test]
fn a_run_that_a_push_has_overtaken_cannot_pass_the_gate() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache"));
        let slow = pr.plan_job();
        pr.push(AUTHOR, [("main.tf", "# Newer")]);
        pr.submit(STACK, destroys("cache"));
        slow.verify(STACK, destroys("cache"))
            .exits(STALE)
            .says("has had a push");
    });
}

#[test]
fn webhooks_that_come_late_twice_and_backwards_do_no_harm() {
    let world = with_the_service();
    world.github.hold_webhooks();
    let pr = proposed(&world, &destroys("cache"));
    pr.approve(MAINTAINER);
    pr.withdraw(MAINTAINER);
    let held = world.github.take_webhooks();
    world
        .github
        .deliver(held.iter().rev().chain(&held).cloned());
    assert_eq!(pr.status(), Failed);
    assert_eq!(pr.comments().len(), 1);
}
