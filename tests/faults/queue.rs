//! Leases, and jobs that keep failing.

use crate::*;

const SET_ASIDE: &str = "planward_jobs_set_aside";

#[test]
fn a_job_that_keeps_failing_is_set_aside_visibly_and_blocks_nothing_else() {
    let world = service_with(&[("WORKERS", "1")]);
    let stuck = proposed(&world, &destroys("cache"));
    world
        .github
        .fail_always("GET", "/issues/1/events", Fault::Status(422));
    label(&stuck);
    world.settle();
    assert_eq!(world.service().metric(SET_ASIDE), Some(1.0));
    assert!(world.service().logs().contains("job set aside"));
    let listed = operator(&world, &["jobs"]).exits(0);
    listed
        .says(r#""number":1"#)
        .says("422")
        .says("Set aside: 1");
    approved(&world, &destroys("logs"));
    assert_eq!(stuck.status(), Failed);

    world.github.recover();
    operator(&world, &["jobs", "--retry"])
        .exits(0)
        .says("Queued again: 1");
    assert_eq!(stuck.status(), Passed);
    assert_eq!(world.service().metric(SET_ASIDE), Some(0.0));
}

#[test]
fn news_of_its_pull_request_revives_a_job_that_was_set_aside() {
    let world = with_the_service();
    world
        .github
        .fail_always("POST", "/check-runs", Fault::Status(403));
    let pr = world.open_pr_with([("README.md", "First")]);
    assert_eq!(pr.status(), Missing);
    world.github.recover();
    pr.push(AUTHOR, [("README.md", "Second")]);
    assert_eq!(pr.status(), Passed);
    assert_eq!(world.service().metric(SET_ASIDE), Some(0.0));
}

#[test]
fn a_job_during_which_the_service_always_dies_is_set_aside() {
    let world = with_the_service();
    let mut attempt = world.github.pause("GET", "/pulls/1");
    world.open_pr();
    for _ in 0..10 {
        attempt.wait_until_reached();
        world.service().kill();
        attempt = world.github.pause("GET", "/pulls/1");
        world.sql().run("UPDATE jobs SET leased_until = 0");
        world.service().start();
    }
    world.settle();
    operator(&world, &["jobs"])
        .says("the service died")
        .says("Set aside: 1");
}

#[test]
fn a_task_from_a_newer_release_is_set_aside_and_kept() {
    let world = with_the_service();
    world.sql().run(
        r#"INSERT INTO jobs VALUES ('{"kind":"unheard-of"}', NULL, 1, 0, 0, 0, NULL, 0, 0, NULL, 9000000000000)"#,
    );
    world.settle();
    operator(&world, &["jobs"]).says("unheard-of").says("newer");
}

#[test]
fn a_pull_request_has_one_worker_at_a_time_until_that_one_dies() {
    let world = service_with(&[("JOB_LEASE", "6"), ("GITHUB_TIMEOUT", "120")]);
    let pr = proposed(&world, &destroys("cache"));
    let held = world.github.pause("GET", "/pulls/1");
    label(&pr);
    held.wait_until_reached();

    let (other, mut database) = (world.add_replica(), world.sql());
    let lease = "SELECT CAST(leased_until AS TEXT) FROM jobs WHERE task LIKE '%\"number\":1}'";
    let first_end: i64 = database.texts(lease)[0].parse().unwrap();
    let calls = world.github.calls_during(|| {
        other.start();
        pr.add_label(TRIAGER, "urgent");
        comes_to(&world.open_pr_with([("README.md", "Another")]), Passed);
        let is_long_past = || jiff::Timestamp::now().as_millisecond() > first_end + 2000;
        assert!(eventually(is_long_past));
    });
    assert_eq!(count(&calls, "GET", "/pulls/1"), 0);

    world.service().kill();
    comes_to(&pr, Passed);
}
