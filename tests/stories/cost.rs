//! How many calls to GitHub the service's work takes.

use crate::stage::*;

fn describe(calls: &[Request]) -> Vec<String> {
    calls
        .iter()
        .map(|call| format!("{} {}", call.method, call.path))
        .collect()
}

#[test]
fn a_new_plan_on_a_known_pull_request_costs_at_most_six_calls_and_two_writes() {
    for files in [&[], TWO_STACKS] {
        let world = world(Mode::Service, files);
        let pr = world.open_pr_with([("app/main.tf", "# First")]);
        pr.submit("app", creates("queue"));
        pr.push(AUTHOR, [("app/main.tf", "# Second")]);
        let job = pr.plan_job();
        world.settle();

        // This takes in what the webhooks for planward's own writes cause.
        let calls = world.github.calls_during(|| {
            job.submit("app", destroys("cache")).exits(0);
            world.settle();
        });
        pr.shows("aws_sns_topic.cache");
        assert_eq!(pr.status(), Failed);
        let writes = calls.iter().filter(|call| call.is_write()).count();
        assert!(calls.len() <= 6 && writes <= 2, "{:#?}", describe(&calls));
    }
}

#[test]
fn a_raw_plan_costs_no_more() {
    let world = with_the_service();
    let pr = proposed(&world, &creates("queue"));
    let token = pr
        .on_pull_request()
        .start()
        .oidc_token(&world.service().url())
        .sign();
    world.settle();
    let calls = world.github.calls_during(|| {
        let request = api(&world, &format!("pulls/{}/reviews", pr.number), &token);
        assert_eq!(
            request.body(destroys("cache").to_string()).send().status,
            200
        );
        world.settle();
    });
    let writes = calls.iter().filter(|call| call.is_write()).count();
    assert!(calls.len() <= 6 && writes <= 2, "{:#?}", describe(&calls));
}

#[test]
fn the_same_plan_again_writes_nothing() {
    let world = with_the_service();
    let pr = world.open_pr();
    let job = pr.plan_job();
    let submit = || {
        job.submit(STACK, destroys("cache")).exits(0);
        world.settle();
    };
    submit();
    let calls = world.github.calls_during(submit);
    assert!(
        !calls.iter().any(Request::is_write),
        "{:#?}",
        describe(&calls)
    );
}

#[test]
fn one_installation_token_serves_many_pull_requests() {
    let world = with_the_service();
    proposed(&world, &creates("first"));
    let calls = world.github.calls_during(|| {
        approved(&world, &destroys("second")).merge();
    });
    assert!(!calls.iter().any(|call| call.is("POST", "/access_tokens")));
}
