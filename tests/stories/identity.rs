//! A job's OIDC token speaks for its own repository, pull request and commit, and for nothing else.

use crate::secrets::{PASSWORD, rotates_to};
use crate::stage::*;

fn token_of(world: &World, event: Event) -> OidcToken {
    event.start().oidc_token(&world.service().url())
}

fn post_plan(world: &World, pr: &PullRequest, token: &str, plan: impl ToString) -> http::Response {
    let route = format!("pulls/{}/reviews?stack={STACK}", pr.number);
    api(world, &route, token).body(plan.to_string()).send()
}

#[test]
fn a_raw_plan_posted_to_the_api_is_reviewed_and_kept_nowhere() {
    let world = World::builder(BINARY, Mode::Service)
        .env("PLANWARD_LOG", "trace")
        .start();
    let pr = world.open_pr();
    let token = token_of(&world, pr.on_pull_request()).sign();
    let plan = rotates_to(PASSWORD).to_string();

    let refusal = post_plan(&world, &pr, &token, &plan[..plan.len() - 9]);
    assert_eq!(refusal.status, 422);
    assert!(!refusal.text().contains(PASSWORD));

    let reply = post_plan(&world, &pr, &token, &plan);
    assert_eq!(reply.status, 200);
    pr.shows("aws_db_instance.main");
    pr.approve(MAINTAINER);
    let step = pr.verify(STACK, &plan).exits(0);
    assert_eq!(step.outputs["fingerprint"], reply.json()["fingerprint"]);
    world.assert_never_saw(PASSWORD);
    assert!(!world.service().logs().contains(&token));
}

#[test]
fn a_token_that_the_issuer_did_not_give_for_this_service_is_refused() {
    let world = with_the_service();
    let pr = world.open_pr();
    let token = || token_of(&world, pr.on_pull_request());
    let signed = token().sign();
    let claims = signed.split('.').nth(1).unwrap();
    for (what, wrong) in [
        ("expired", token().expired().sign()),
        ("another key", token().other_key().sign()),
        (
            "another audience",
            token().claim("aud", "sts.amazonaws.com").sign(),
        ),
        (
            "another issuer",
            token().claim("iss", world.github.url()).sign(),
        ),
        ("alg none", format!("eyJhbGciOiJub25lIn0.{claims}.")),
        ("GITHUB_TOKEN", world.repo.actions_token("contents:read")),
        ("an unknown key", token().key_id("unknown").sign()),
    ] {
        assert_eq!(
            post_plan(&world, &pr, &wrong, creates("queue")).status,
            401,
            "{what}"
        );
    }
    assert!(pr.comments().is_empty());
}

#[test]
fn the_issuer_can_rotate_its_key() {
    let world = with_the_service();
    let pr = proposed(&world, &creates("before"));
    world.github.rotate_oidc_key();
    pr.submit(STACK, creates("after"));
    pr.shows("aws_sns_topic.after");
}

#[test]
fn a_token_from_another_repository_can_neither_submit_nor_verify_nor_read() {
    let world = with_the_service();
    let pr = approved(&world, &destroys("cache"));
    for name in ["acme/website", "rival/infra"] {
        let other = world.github.create_repo(name);
        other.install_app();
        let twin = other.open_pull(AUTHOR, [("main.tf", "")]);
        assert_eq!(twin.number, pr.number);
        let token = token_of(&world, twin.on_pull_request()).sign();

        assert_eq!(
            post_plan(&world, &pr, &token, creates("intruder")).status,
            403
        );
        let question = json!({"review": review_of(&world, &destroys("cache")), "pr": pr.number});
        assert_eq!(
            api(&world, "verify", &token).json(&question).send().status,
            403
        );
        let settings = world.service().url() + "/api/v1/repos/acme/infra/settings";
        assert_eq!(http::get(settings).bearer(&token).send().status, 403);
    }
    pr.does_not_show("intruder");
}

#[test]
fn a_new_repository_with_an_old_name_inherits_no_approval() {
    let world = with_the_service();
    let old = approved(&world, &destroys("cache"));
    world.repo.rename("archive");
    let successor = world.github.create_repo("acme/infra");
    successor.install_app();
    let pr = world.follow(successor.open_pull(AUTHOR, [("main.tf", "")]));
    assert_eq!(pr.number, old.number);
    pr.verify(STACK, destroys("cache"))
        .exits(NOT_CLEARED)
        .says("Not reviewed");
    old.verify(STACK, destroys("cache")).exits(0);
}

#[test]
fn a_token_from_another_pull_request_can_neither_submit_nor_borrow_its_approval() {
    let world = with_the_service();
    let pr = approved(&world, &destroys("cache"));
    let token = token_of(&world, world.open_pr().on_pull_request()).sign();
    assert_eq!(
        post_plan(&world, &pr, &token, creates("intruder")).status,
        403
    );

    let review = review_of(&world, &destroys("cache"));
    let question = json!({"review": review, "pr": pr.number, "commit": pr.head_sha()});
    assert_eq!(
        api(&world, "verify", &token).json(&question).send().status,
        403
    );
    pr.does_not_show("intruder");
}

#[test]
fn a_job_on_a_branch_cannot_speak_for_a_pull_request_or_for_another_commit() {
    let world = with_the_service();
    let pr = approved(&world, &destroys("cache"));
    let merged = pr.merge();
    let scratch = world.repo.push(AUTHOR, "scratch", [("main.tf", "# Mine")]);
    let token = token_of(&world, world.repo.on_push(&scratch)).sign();
    assert_eq!(
        post_plan(&world, &pr, &token, creates("intruder")).status,
        403
    );

    let question = json!({"review": review_of(&world, &destroys("cache")), "commit": merged});
    assert_eq!(
        api(&world, "verify", &token).json(&question).send().status,
        403
    );
}

#[test]
fn a_job_that_a_stranger_can_start_on_the_default_branch_proves_no_merge() {
    let world = with_the_service();
    approved(&world, &destroys("cache")).merge();
    let question = json!({"review": review_of(&world, &destroys("cache"))});
    for event in ["pull_request_target", "workflow_run", "issue_comment"] {
        let token = token_of(
            &world,
            world.repo.on_default_branch(event, STRANGER, json!({})),
        );
        let reply = api(&world, "verify", &token.sign()).json(&question).send();
        assert_eq!(reply.status, 403, "{event}");
    }
}

#[test]
fn an_old_run_cannot_claim_to_have_planned_the_newest_commit() {
    let world = with_the_service();
    let pr = world.open_pr();
    let token = token_of(&world, pr.on_pull_request()).sign();
    let newest = pr.push(AUTHOR, [("main.tf", "# Newer")]);
    world.settle();
    let route = format!("pulls/{}/reviews?commit={newest}", pr.number);
    let reply = api(&world, &route, &token)
        .body(creates("queue").to_string())
        .send();
    assert_eq!(reply.status, 409);
    assert_eq!(pr.status(), Waiting);
}

#[test]
fn a_job_that_may_not_ask_for_a_token_is_told_which_permission_it_lacks() {
    let world = with_the_service();
    let pr = world.open_pr();
    let job = world.job(pr.on_pull_request().permissions("contents:read"));
    job.submit(STACK, creates("queue"))
        .exits(1)
        .says("id-token: write");
    job.verify(STACK, creates("queue"))
        .exits(1)
        .says("id-token: write");
}

#[test]
fn a_repository_without_the_app_is_told_to_install_it() {
    let world = with_the_service();
    let other = world.github.create_repo("acme/website");
    let job = world.job(other.open_pull(AUTHOR, [("main.tf", "")]).on_pull_request());
    job.submit(STACK, creates("queue"))
        .exits(1)
        .says("not installed");
}
