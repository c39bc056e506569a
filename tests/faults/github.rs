//! Pages, hangs, rate limits and tokens.

use std::time::{Duration, Instant};

use crate::*;

const PULL: &str = "/pulls/{pull_number}";
const RATE_LIMITED: &str = r#"planward_job_runs_total{outcome="rate-limited"}"#;

#[test]
fn what_matters_is_found_on_the_last_page_of_each_list() {
    let world = world(Mode::Service, TWO_STACKS);
    world.github.cap_pages(1);
    let pr = world.open_pr_with([("a.md", "First"), BOTH_STACKS[0], BOTH_STACKS[1]]);
    pr.push(AUTHOR, [("b.md", "Second")]);
    pr.push(SECOND_MAINTAINER, [("c.md", "Third")]);
    for name in ["bug", "urgent"] {
        pr.add_label(TRIAGER, name);
        pr.add_comment(TRIAGER, name);
    }
    pr.submit("app", creates("queue"));
    assert_eq!(pr.status(), Waiting, "the last file is the network's");

    let (run, plan) = (pr.on_pull_request().start(), destroys("cache").to_string());
    run.upload("logs", &[("log.txt", b"")]);
    run.upload("planward-network", &[("plan.json", plan.as_bytes())]);
    run.upload("coverage", &[("report.txt", b"")]);
    world
        .github
        .fail_once("PATCH", "/{comment_id}", Fault::Status(404));
    run.complete("success");
    assert!(
        eventually(|| pr.comments().len() == 1),
        "the comment is the last"
    );
    pr.shows("aws_sns_topic.cache");

    pr.approve(SECOND_MAINTAINER);
    pr.verify("network", &plan).exits(NOT_CLEARED);
    pr.approve(MAINTAINER);
    pr.verify("network", &plan).exits(0);
}

#[test]
fn a_call_that_hangs_is_given_up_and_made_again() {
    let world = service_with(&[("GITHUB_TIMEOUT", "1")]);
    for (method, path) in [
        ("POST", "/access_tokens"),
        ("GET", PULL),
        ("POST", "/comments"),
        ("POST", "/check-runs"),
    ] {
        world.github.fail_once(method, path, Fault::Hang);
    }
    let pr = approved(&world, &destroys("cache"));
    assert_eq!(pr.comments().len(), 1);
    let calls = world.github.requests();
    assert!(calls.iter().filter(|call| call.status.is_none()).count() >= 4);
}

#[test]
fn the_gate_fails_closed_while_github_is_down_and_everything_catches_up_after() {
    let world = with_the_service();
    let (passing, waiting) = (
        approved(&world, &destroys("cache")),
        proposed(&world, &destroys("logs")),
    );
    let job = passing.plan_job();
    world.github.go_down();
    label(&waiting);
    job.verify(STACK, destroys("cache")).exits(1).says("GitHub");
    world.github.recover();
    comes_to(&waiting, Passed);
    job.verify(STACK, destroys("cache")).exits(0);
}

#[test]
fn each_rate_limit_is_waited_out() {
    let seconds = 4;
    for limit in [
        Fault::PrimaryLimit { seconds },
        Fault::SecondaryLimit { seconds },
    ] {
        let world = with_the_service();
        let pr = proposed(&world, &destroys("cache"));
        world.github.fail_once("GET", PULL, limit);
        let started = Instant::now();
        label(&pr);
        comes_to(&pr, Passed);
        // The primary limit ends at a whole second.
        assert!(started.elapsed() >= Duration::from_secs(3), "{limit:?}");
    }
}

#[test]
fn a_rate_limit_stops_one_installation_and_no_other() {
    let seconds = 3000;
    for limit in [
        Fault::PrimaryLimit { seconds },
        Fault::SecondaryLimit { seconds },
    ] {
        let world = service_with(&[("WORKERS", "1")]);
        let other = world.github.create_repo("other/infra");
        other.install_app();
        let pr = approved(&world, &destroys("cache"));
        let job = pr.plan_job();
        let limited = || world.service().metric(RATE_LIMITED).unwrap_or_default();

        let calls = world.github.calls_during(|| {
            world.github.fail_once("GET", PULL, limit);
            world.open_pr();
            assert!(eventually(|| limited() >= 1.0));
            world.open_pr();
            assert!(eventually(|| limited() >= 2.0));
            job.verify(STACK, destroys("cache"))
                .exits(1)
                .says("rate limit");
            let elsewhere = other.open_pull(AUTHOR, [("README.md", "New")]);
            comes_to(&world.follow(elsewhere), Passed);
        });
        let to_acme = calls.iter().filter(|call| call.path.contains("/acme/"));
        assert_eq!(to_acme.count(), 1, "{limit:?}");
        assert_eq!(world.service().metric("planward_jobs_set_aside"), Some(0.0));
    }
}

#[test]
fn a_token_that_has_expired_is_replaced_without_failing_anything() {
    let world = with_the_service();
    let pr = proposed(&world, &destroys("cache"));
    let calls = world.github.calls_during(|| {
        world.github.expire_installation_tokens();
        world.github.fail_once("GET", PULL, Fault::Status(502));
        pr.approve(MAINTAINER);
        assert_eq!(pr.status(), Passed);
        world.github.expire_installation_tokens();
        pr.verify(STACK, destroys("cache")).exits(0);
    });
    assert_eq!(count(&calls, "POST", "/access_tokens"), 2);
    assert!(!world.service().logs().contains("failed"));
}
