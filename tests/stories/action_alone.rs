//! What is particular to the Action with no service.

use std::thread::scope;

use crate::stage::*;

#[test]
fn a_matrix_submits_at_once_and_each_stack_has_its_comment_and_status() {
    let world = with_the_action_alone();
    let pr = world.open_pr();
    let run = pr.on_pull_request().start();
    let stacks = ["a", "b", "c", "d", "e", "f"];
    scope(|scope| {
        for stack in stacks {
            let job = world.matrix_job(&run);
            scope.spawn(move || job.submit(stack, destroys(stack)).exits(0));
        }
    });
    pr.finish(&run, "success");
    assert_eq!(pr.status(), Failed);
    assert_eq!(pr.comments().len(), stacks.len());
    let statuses = world.repo.statuses(&pr.head_sha());
    for stack in stacks {
        pr.shows(&format!("aws_sns_topic.{stack}"));
        assert!(
            statuses
                .iter()
                .any(|it| it.context == format!("planward/{stack}"))
        );
    }

    pr.approve(MAINTAINER);
    assert_eq!(pr.status(), Passed);
    pr.verify("c", destroys("c")).exits(0);
}

#[test]
fn a_job_in_a_matrix_never_turns_the_pull_request_green() {
    let world = with_the_action_alone();
    let pr = world.open_pr();
    let run = pr.on_pull_request().start();
    world
        .matrix_job(&run)
        .submit("app", creates("queue"))
        .exits(0);
    assert_ne!(pr.status(), Passed);
    pr.finish(&run, "success");
    assert_eq!(pr.status(), Passed);
}

#[test]
fn a_label_does_not_turn_it_green_while_the_matrix_is_still_planning() {
    let world = with_the_action_alone();
    let pr = world.open_pr();
    let run = pr.on_pull_request().start();
    world
        .matrix_job(&run)
        .submit("app", destroys("cache"))
        .exits(0);
    pr.approve(MAINTAINER);
    assert_ne!(pr.status(), Passed);
    pr.finish(&run, "success");
    assert_eq!(pr.status(), Passed);
}

#[test]
fn a_late_harmless_job_does_not_release_a_waiting_pull_request() {
    let world = with_the_action_alone();
    let pr = world.open_pr();
    pr.submit("network", destroys("subnet"));
    pr.submit("app", creates("queue"));
    assert_eq!(pr.status(), Failed);
}

#[test]
fn a_green_status_that_is_overtaken_on_its_way_does_not_stand() {
    let world = with_the_action_alone();
    let pr = world.open_pr();
    let run = pr.on_pull_request().start();
    world
        .matrix_job(&run)
        .submit("app", creates("queue"))
        .exits(0);

    let write = world.github.pause("POST", "/statuses/{sha}");
    scope(|scope| {
        scope.spawn(|| pr.finish(&run, "success"));
        write.wait_until_reached();
        let late = world.matrix_job(&pr.on_pull_request().start());
        late.submit("network", destroys("subnet")).exits(0);
        drop(write);
    });
    assert_ne!(pr.status(), Passed);
}

#[test]
fn a_label_job_that_is_slow_does_not_approve_a_newer_plan() {
    let world = with_the_action_alone();
    let pr = proposed(&world, &destroys("cache"));
    world.github.advance(60);
    pr.add_label(MAINTAINER, LABEL);
    let look = world.github.pause_reply("GET", "/permission");
    scope(|scope| {
        scope.spawn(|| pr.react_to_label());
        look.wait_until_reached();
        pr.submit(STACK, destroys("database"));
        drop(look);
    });
    assert_ne!(pr.status(), Passed);
    assert!(pr.comment().contains("aws_sns_topic.database"));
    pr.verify(STACK, destroys("database")).exits(NOT_CLEARED);
}

#[test]
fn a_failed_job_of_a_stack_that_nobody_named_fails_the_pull_request() {
    let world = with_the_action_alone();
    let pr = world.open_pr();
    let run = pr.on_pull_request().start();
    world
        .matrix_job(&run)
        .submit("app", creates("queue"))
        .exits(0);
    pr.finish(&run, "failure");
    assert_eq!(pr.status(), Failed);
    pr.approve(MAINTAINER);
    assert_eq!(pr.status(), Failed);
}

#[test]
fn a_read_only_token_gets_the_summary_and_a_clear_message() {
    let world = with_the_action_alone();
    let pr = world.open_pr();
    let job = world.job(pr.on_pull_request().read_only());
    let step = job
        .submit(STACK, destroys("cache"))
        .exits(1)
        .says("read-only");
    assert_eq!(step.outputs["verdict"], "not-recorded");
    assert!(step.summary.contains("aws_sns_topic.cache"));
    assert!(pr.comments().is_empty());
    assert_eq!(pr.status(), Missing);
}

#[test]
fn a_record_that_github_has_expired_refuses_the_apply() {
    let world = with_the_action_alone();
    let pr = approved(&world, &destroys("cache"));
    pr.merge();
    world.repo.expire_checks();
    pr.verify(STACK, destroys("cache"))
        .exits(NOT_CLEARED)
        .says("Not reviewed");
    pr.approve(MAINTAINER);
    pr.verify(STACK, destroys("cache")).exits(0);
}

#[test]
fn two_pull_requests_from_one_commit_do_not_share_an_approval() {
    let world = with_the_action_alone();
    let first = approved(&world, &destroys("cache"));
    world.repo.set_branch(AUTHOR, "copy", &first.head_sha());
    let second = world.follow(world.repo.propose(AUTHOR, &world.repo, "copy", "main"));
    second.verify(STACK, destroys("cache")).exits(NOT_CLEARED);
}

#[test]
fn a_token_that_writes_under_another_login_is_told_what_to_set() {
    let world = with_the_action_alone();
    world
        .github
        .set_app_permissions("contents:read pull_requests:write statuses:write");
    world.repo.install_app();
    let pr = world.open_pr();
    let job = pr
        .plan_job()
        .env("GITHUB_TOKEN", &world.repo.installation_token());
    job.submit(STACK, creates("queue"))
        .exits(1)
        .says("PLANWARD_LOGIN");

    let job = job.env("PLANWARD_LOGIN", GitHub::APP_LOGIN);
    job.submit(STACK, creates("queue")).exits(0);
    pr.shows("aws_sns_topic.queue");
}

#[test]
fn teams_that_the_token_cannot_read_approve_nothing() {
    let world = world(
        Mode::ActionAlone,
        &[(SETTINGS, "approval: {teams: [acme/dba]}")],
    );
    world.github.add_to_team("acme/dba", MAINTAINER);
    let pr = proposed(&world, &destroys("database"));
    pr.approve(MAINTAINER);
    assert_eq!(pr.status(), Failed);
}

#[test]
fn a_token_that_may_not_create_the_label_still_records_the_plan() {
    let world = with_the_action_alone();
    world
        .github
        .fail_always("POST", "/labels", Fault::Status(403));
    let pr = world.open_pr();
    pr.submit(STACK, destroys("cache"))
        .says("lacks the label `approve-destroy`");
    assert_eq!(pr.status(), Failed);
    pr.shows("aws_sns_topic.cache");
}

#[test]
fn a_slow_job_does_not_leave_green_an_approval_that_was_withdrawn_meanwhile() {
    let world = with_the_action_alone();
    let pr = proposed(&world, &destroys("cache"));
    world.github.advance(60);
    pr.add_label(MAINTAINER, LABEL);
    let look = world.github.pause_reply("GET", "/permission");
    scope(|scope| {
        scope.spawn(|| pr.react_to_label());
        look.wait_until_reached();
        pr.withdraw(MAINTAINER);
        drop(look);
    });
    assert_eq!(pr.status(), Failed);
}
