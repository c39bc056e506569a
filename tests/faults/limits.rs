//! Input that is too large, and more of it than the service can take at once.

use std::thread::scope;

use crate::*;

#[test]
fn oversized_bodies_archives_and_nesting_are_refused_and_the_service_carries_on() {
    let world = service_with(&[("MAX_PLAN_SIZE", "16MiB")]);
    load::oversize::refusals(&world, 16 << 20);
    approved(&world, &destroys("cache"));
}

#[test]
fn a_plan_may_be_as_large_as_the_limit_and_no_larger() {
    let world = service_with(&[("MAX_PLAN_SIZE", "64KiB")]);
    let pr = world.open_pr();
    let (route, token) = reviews_of(&world, &pr);
    let send = |size: usize| {
        let plan = creates("queue").to_string();
        let padded = " ".repeat(size - plan.len()) + &plan;
        api(&world, &route, &token).body(padded).send()
    };
    let refusal = send((64 << 10) + 1);
    assert_eq!(refusal.status, 413);
    assert!(refusal.text().contains("PLANWARD_MAX_PLAN_SIZE"));
    assert_eq!(send(64 << 10).status, 200);
    assert_eq!(pr.status(), Passed);
}

#[test]
fn gzip_that_is_cut_short_is_refused_as_damaged() {
    let world = with_the_service();
    let (route, token) = reviews_of(&world, &world.open_pr());
    let request = api(&world, &route, &token).header("content-encoding", "gzip");
    let reply = request
        .body(&b"\x1f\x8b\x08\0\0\0\0\0\0\xff\xab"[..])
        .send();
    assert!(reply.status == 400 && reply.text().contains("damaged"));
}

#[test]
fn a_busy_service_says_when_to_come_back_and_the_command_line_does() {
    let world = service_with(&[("MAX_PLANS", "1"), ("GITHUB_TIMEOUT", "120")]);
    let (slow, patient, bystander) = (world.open_pr(), world.open_pr(), world.open_pr());
    let (slow_route, slow_token) = reviews_of(&world, &slow);
    let (route, token) = reviews_of(&world, &bystander);
    let job = patient.plan_job();
    world.settle();

    // A raw plan stays in memory while its settings are fetched.
    let settings = world.github.pause("GET", "/planward.yml");
    scope(|threads| {
        let request = api(&world, &slow_route, &slow_token).body(creates("slow").to_string());
        let first = threads.spawn(|| request.send());
        settings.wait_until_reached();
        let retrying = threads.spawn(|| job.submit(STACK, creates("patient")));

        // It is larger than any socket's buffer, and its sender still hears the answer.
        let busy = api(&world, &route, &token)
            .body(vec![b' '; 32 << 20])
            .send();
        assert_eq!((busy.status, busy.header("retry-after")), (429, Some("1")));
        let overloaded = r#"planward_plans_total{outcome="overloaded"}"#;
        assert!(eventually(
            || world.service().metric(overloaded) >= Some(2.0)
        ));
        comes_to(
            &world.open_pr_with([("README.md", "Webhooks go on")]),
            Passed,
        );

        drop(settings);
        assert_eq!(first.join().unwrap().status, 200);
        retrying.join().unwrap().exits(0);
    });
    patient.shows("aws_sns_topic.patient");
}

/// The route for a pull request's plans, and a token that may use it.
fn reviews_of(world: &World, pr: &PullRequest) -> (String, String) {
    let run = pr.on_pull_request().start();
    let token = run.oidc_token(&world.service().url()).sign();
    (format!("pulls/{}/reviews", pr.number), token)
}
