//! Many stacks: their order, their removal, and one comment for them all.

use crate::stage::*;

const IN_ORDER: Files = &[
    (
        SETTINGS,
        "stacks: {network: {dir: network}, app: {dir: app, after: [network]}}",
    ),
    ("network/main.tf", "# The network\n"),
    ("app/main.tf", "# The app\n"),
];

#[test]
fn a_stack_waits_for_its_upstream_in_the_same_pull_request() {
    in_both_modes_with(IN_ORDER, |world| {
        let pr = world.open_pr_with(BOTH_STACKS);
        pr.submit_all(&[("network", &creates("subnet")), ("app", &creates("queue"))]);
        pr.merge();
        pr.verify("app", creates("queue"))
            .exits(NOT_CLEARED)
            .says("comes after `network`");

        // Passing the gate is not being applied. An empty plan shows that it is.
        pr.verify("network", creates("subnet")).exits(0);
        pr.verify("app", creates("queue")).exits(NOT_CLEARED);
        pr.verify("network", Plan::new()).exits(0);
        pr.verify("app", creates("queue")).exits(0);
    });
}

#[test]
fn an_upstream_that_does_not_change_holds_nothing_back() {
    in_both_modes_with(IN_ORDER, |world| {
        let pr = world.open_pr_with(BOTH_STACKS);
        pr.submit_all(&[("network", &Plan::new()), ("app", &creates("queue"))]);
        pr.merge();
        pr.verify("app", creates("queue")).exits(0);
    });
}

#[test]
fn an_order_in_the_source_holds_whether_the_plan_job_or_the_apply_job_reads_it() {
    let backend = r#"terraform {
        backend "s3" {
            bucket = "state"
            key    = "network"
        }
    }
    "#;
    let reading = r#"data "terraform_remote_state" "network" {
        backend = "s3"
        config  = { bucket = "state", key = "network" }
    }
    "#;
    let with_the_order = |job: &Job| job.write("app/network.tf", reading);
    for is_read_first in [true, false] {
        let files = [IN_ORDER[1], IN_ORDER[2], ("network/backend.tf", backend)];
        let world = world(Mode::Service, &files);
        let pr = world.open_pr_with(BOTH_STACKS);
        let job = pr.plan_job();
        if is_read_first {
            with_the_order(&job);
        }
        job.submit("network", creates("subnet")).exits(0);
        job.submit("app", creates("queue")).exits(0);
        pr.merge();
        let job = pr.apply_job();
        if !is_read_first {
            with_the_order(&job);
        }
        job.verify("app", creates("queue"))
            .exits(NOT_CLEARED)
            .says("comes after `network`");
        pr.apply("network", creates("subnet"));
        job.verify("app", creates("queue")).exits(0);
    }
}

fn submit_with_the_app_deferred(world: &World, pr: &PullRequest, network: &Plan) {
    let run = pr.on_pull_request().start();
    let defer = ["submit", "--deferred", "--stack", "app"];
    world.matrix_job(&run).planward(&defer).exits(0);
    world.matrix_job(&run).submit("network", network).exits(0);
    pr.finish(&run, "success");
}

#[test]
fn a_deferred_stack_lets_the_merge_go_ahead_and_is_approved_in_its_turn() {
    in_both_modes_with(IN_ORDER, |world| {
        let pr = world.open_pr_with(BOTH_STACKS);
        submit_with_the_app_deferred(world, &pr, &creates("subnet"));
        assert_eq!(pr.status(), Passed);
        pr.shows("Deferred");
        pr.approve(MAINTAINER);
        pr.merge();

        pr.verify("network", Plan::new()).exits(0);
        pr.verify("app", destroys("cache")).exits(NOT_CLEARED);
        pr.shows("aws_sns_topic.cache");
        pr.verify("app", destroys("cache")).exits(NOT_CLEARED);
        pr.approve(MAINTAINER);
        pr.verify("app", destroys("cache")).exits(0);
    });
}

#[test]
fn a_stack_cannot_be_deferred_behind_one_that_changes_nothing() {
    in_both_modes_with(IN_ORDER, |world| {
        let pr = world.open_pr_with(BOTH_STACKS);
        submit_with_the_app_deferred(world, &pr, &Plan::new());
        assert_eq!(pr.status(), Failed);
    });
}

#[test]
fn deleting_a_stacks_directory_needs_approval_and_warns_of_what_stays() {
    in_both_modes_with(TWO_STACKS, |world| {
        let pr = world.open_pr_with(Change::new().remove("app/main.tf"));
        pr.submit_all(&[]);
        assert_eq!(pr.status(), Failed);
        pr.shows("its resources stay behind");
        pr.approve(MAINTAINER);
        assert_eq!(pr.status(), Passed);
    });
}

#[test]
fn a_stack_that_is_renamed_is_not_awaited_under_its_old_name() {
    in_both_modes_with(TWO_STACKS, |world| {
        let renamed = "stacks: {network: {dir: network}, web: {dir: app}}";
        let pr = world.open_pr_with([(SETTINGS, renamed), ("app/main.tf", "# Changed")]);
        pr.submit_all(&[("web", &creates("queue"))]);
        assert_eq!(pr.status(), Failed);
        pr.approve(MAINTAINER);
        assert_eq!(pr.status(), Passed);
    });
}

#[test]
fn a_directory_of_plans_makes_one_comment_with_the_most_dangerous_stack_on_top() {
    in_both_modes(|world| {
        let pr = world.open_pr();
        let job = pr.plan_job();
        let plans = [
            ("live/app", creates("queue")),
            ("live/dns", Plan::new()),
            ("live/storage", destroys("archive")),
        ];
        for (stack, plan) in &plans {
            job.write(&format!("plans/{stack}/tfplan.json"), plan.to_string());
        }
        job.planward(&["submit", "plans"]).exits(0);

        let comment = pr.comment();
        let rows: Vec<_> = comment
            .lines()
            .filter(|line| line.starts_with("| "))
            .collect();
        for (row, stack) in rows
            .iter()
            .zip(["Stack", "live/storage", "live/app", "live/dns"])
        {
            assert!(row.contains(stack), "{comment}");
        }
        assert!(comment.find("| Stack") < comment.find("aws_sns_topic"));
        assert_eq!(pr.status(), Failed);

        pr.approve(MAINTAINER);
        assert_eq!((pr.status(), pr.comments().len()), (Passed, 1));
        pr.shows("aws_sns_topic.archive");
        pr.verify("live/storage", destroys("archive")).exits(0);
    });
}

#[test]
fn a_bad_plan_in_a_directory_is_named_and_never_leaves_the_check_green() {
    in_both_modes(|world| {
        let pr = world.open_pr();
        let job = pr.plan_job();
        job.write("plans/app/tfplan.json", creates("queue").to_string());
        job.write("plans/storage/tfplan.json", "{\"format_version\":");
        job.planward(&["submit", "plans"]).exits(1).says("storage");
        assert_ne!(pr.status(), Passed);
    });
}

/// Fifty stacks whose plans are together far too long for a comment. The last one destroys.
fn fifty_stacks() -> Vec<(String, Plan)> {
    let stack = |number: usize| {
        let add = |plan: Plan, index| plan.and(&creates(&format!("topic_{number}_{index}")));
        let first = if number == 49 {
            destroys("archive")
        } else {
            Plan::new()
        };
        (format!("stack-{number:02}"), (0..30).fold(first, add))
    };
    (0..50).map(stack).collect()
}

#[track_caller]
fn assert_shows_fifty(pr: &PullRequest) {
    let comment = pr.comment();
    assert!(comment.len() <= 65_535);
    let rows: Vec<_> = comment
        .lines()
        .filter(|it| it.starts_with("| ") && it.contains("`stack-"))
        .collect();
    assert_eq!(rows.len(), 50);
    assert!(rows[0].contains("stack-49") && rows[0].contains("Needs approval"));
    assert!(
        rows[1..]
            .iter()
            .all(|row| row.contains("No approval needed") && row.contains("30"))
    );
    assert!(comment.contains("aws_sns_topic.archive"));
    assert_eq!(pr.status(), Failed);
    pr.approve(MAINTAINER);
    assert_eq!(pr.status(), Passed);
}

#[test]
fn fifty_jobs_at_once_give_one_comment() {
    let world = with_the_service();
    let pr = world.open_pr();
    let run = pr.on_pull_request().start();
    std::thread::scope(|scope| {
        for (stack, plan) in fifty_stacks() {
            let job = world.matrix_job(&run);
            scope.spawn(move || job.submit(&stack, plan).exits(0));
        }
    });
    assert_shows_fifty(&pr);
}

#[test]
fn fifty_stacks_from_one_job_give_one_comment_with_no_service() {
    let world = with_the_action_alone();
    let pr = world.open_pr();
    let job = pr.plan_job();
    for (stack, plan) in fifty_stacks() {
        job.write(&format!("plans/{stack}/tfplan.json"), plan.to_string());
    }
    job.planward(&["submit", "plans"]).exits(0);
    assert_shows_fifty(&pr);
}

#[test]
fn the_applies_of_over_sixty_stacks_are_shown_together_but_a_failure_at_once() {
    let world = with_the_service();
    let pr = world.open_pr();
    let (job, name) = (pr.plan_job(), |number: usize| format!("stack-{number:02}"));
    for stack in (0..61).map(name) {
        job.write(
            &format!("plans/{stack}/tfplan.json"),
            creates("topic").to_string(),
        );
    }
    job.planward(&["submit", "plans"]).exits(0);
    pr.merge();

    let calls = world.github.calls_during(|| {
        pr.apply(&name(0), creates("topic"));
        pr.apply(&name(1), creates("topic"));
    });
    assert!(!calls.iter().any(|it| it.is_write()));
    pr.does_not_show("Applied");
    world.hurry();
    pr.shows("Applied");

    pr.apply_job().apply(&name(2), creates("topic"), 1).exits(1);
    assert!(pr.comment().contains("The apply failed"));
    assert_eq!(pr.status(), Failed);
}

#[test]
fn a_deferred_stack_with_nothing_to_do_lets_those_after_it_go_ahead() {
    let settings = "stacks:
      network: {dir: network}
      app: {dir: app, after: [network]}
      dns: {dir: dns, after: [app]}";
    in_both_modes_with(&[(SETTINGS, settings)], |world| {
        let pr = world.open_pr_with(BOTH_STACKS);
        pr.submit("dns", creates("record"));
        submit_with_the_app_deferred(world, &pr, &creates("subnet"));
        pr.merge();
        pr.verify("network", Plan::new()).exits(0);
        pr.verify("dns", creates("record"))
            .exits(NOT_CLEARED)
            .says("comes after `app`");
        pr.verify("app", Plan::new()).exits(0);
        pr.verify("dns", creates("record")).exits(0);
    });
}
