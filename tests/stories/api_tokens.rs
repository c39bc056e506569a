//! `planward token`, for CI systems other than Actions.

use crate::stage::*;

fn operator(world: &World, args: &[&str]) -> Outcome {
    Outcome::of(&mut world.service().command(args))
}

fn create(world: &World, repo: &str, scope: &str) -> String {
    let args = [
        "token", "create", "--repo", repo, "--scope", scope, "--name", "jenkins",
    ];
    operator(world, &args).exits(0).stdout.trim().to_owned()
}

/// A step in another CI system, which knows nothing but its flags and its token.
fn step(world: &World, token: &str, command: &str, place: &[&str]) -> Outcome {
    std::fs::write(
        world.directory().join("plan.json"),
        destroys("cache").to_string(),
    )
    .unwrap();
    let (server, repo) = (world.service().url(), world.repo.full_name());
    let mut step = world.command(&[command, "plan.json", "--server", &server, "--repo", &repo]);
    Outcome::of(step.args(place).env("PLANWARD_TOKEN", token))
}

fn on_pull(world: &World, token: &str, command: &str, pr: &PullRequest) -> Outcome {
    let place = ["--pr", &pr.number.to_string(), "--commit", &pr.head_sha()];
    step(world, token, command, &place)
}

#[test]
fn another_ci_system_submits_and_verifies_with_a_token_for_each() {
    let world = with_the_service();
    let [submit, verify] = ["submit", "verify"].map(|scope| create(&world, "acme/infra", scope));
    let pr = world.open_pr();
    on_pull(&world, &verify, "submit", &pr)
        .exits(1)
        .says("may not submit");
    on_pull(&world, &submit, "submit", &pr).exits(0);
    on_pull(&world, &verify, "verify", &pr).exits(NOT_CLEARED);

    pr.approve(MAINTAINER);
    let merged = ["--commit", &pr.merge()];
    step(&world, &submit, "verify", &merged)
        .exits(1)
        .says("may not verify");
    step(&world, &verify, "verify", &merged).exits(0);
    for token in [submit, verify] {
        world.assert_never_saw(&token[token.len() - 20..]);
    }
}

#[test]
fn a_token_is_good_for_its_own_repository_under_any_name() {
    let world = with_the_service();
    world.github.create_repo("acme/website").install_app();
    let pr = world.open_pr();
    let foreign = create(&world, "acme/website", "submit");
    on_pull(&world, &foreign, "submit", &pr)
        .exits(1)
        .says("not for acme/infra");

    let own = create(&world, "ACME/Infra", "submit");
    on_pull(&world, &own, "submit", &pr).exits(0);
    world.repo.rename("platform");
    world.settle();
    on_pull(&world, &own, "submit", &pr).exits(0);
}

#[test]
fn a_token_is_listed_without_its_secret_until_it_is_revoked() {
    let world = with_the_service();
    let pr = world.open_pr();
    let token = create(&world, "acme/infra", "submit");
    let list = operator(&world, &["token", "list"])
        .exits(0)
        .says("acme/infra")
        .says("submit");
    assert!(!list.contains(&token));

    let line = list.stdout.lines().find(|line| line.contains("jenkins"));
    let id = line
        .and_then(|line| line.split_whitespace().next())
        .unwrap();
    operator(&world, &["token", "revoke", id]).exits(0);
    on_pull(&world, &token, "submit", &pr)
        .exits(1)
        .says("revoked");
    assert!(!operator(&world, &["token", "list"]).contains("jenkins"));
    operator(&world, &["token", "revoke", id]).exits(1);
}

#[test]
fn a_token_made_in_a_new_database_comes_with_a_warning() {
    let elsewhere = tempfile::tempdir().unwrap();
    let mut create = std::process::Command::new(BINARY);
    create.args([
        "token",
        "create",
        "--repo",
        "acme/infra",
        "--scope",
        "submit",
    ]);
    create.env_clear().current_dir(&elsewhere);
    Outcome::of(&mut create).exits(0).says("a new one is made");
    assert!(!Outcome::of(&mut create).exits(0).contains("warning"));
}
