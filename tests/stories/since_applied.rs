//! `planward stacks --since-applied`: a run that was cancelled loses nothing.

use std::process::Command;

use crate::stage::*;

/// A job on `main` whose clone has these commits. The fake's ids are not git's, so git is told
/// which of its commits stands for each.
fn job_with_history(world: &World, commits: &[&str]) -> Job {
    let job = world.job(world.repo.on_push(&world.repo.tip("main")));
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.env_clear()
            .envs(std::env::var_os("PATH").map(|it| ("PATH", it)));
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        Outcome::of(git.args(args).current_dir(job.workspace())).exits(0);
    };
    git(&["init"]);
    for commit in commits {
        for (path, content) in world.repo.files(commit) {
            job.write(&path, content);
        }
        git(&["add", "--all"]);
        git(&["commit", "--message", commit]);
        git(&["update-ref", &format!("refs/replace/{commit}"), "HEAD"]);
        git(&["reset", "--soft", commit]);
    }
    job
}

fn selected(job: &Job) -> Vec<String> {
    let step = job
        .planward(&["stacks", "--since-applied", "--format", "json"])
        .exits(0);
    let listing: Value = serde_json::from_str(&step.stdout).unwrap();
    let stacks = listing["stacks"].as_array().unwrap().iter();
    stacks
        .map(|it| it["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn the_next_run_picks_up_the_stack_of_a_cancelled_one() {
    let world = world(Mode::Service, TWO_STACKS);
    let start = world.repo.tip("main");
    let job = job_with_history(&world, &[&start]);
    assert_eq!(selected(&job), ["app", "network"]);
    for stack in ["app", "network"] {
        job.verify(stack, Plan::new()).exits(0);
    }
    assert!(selected(&job).is_empty());

    let [cancelled, last] =
        [("network", "network/main.tf"), ("app", "app/main.tf")].map(|(stack, path)| {
            let pr = world.open_pr_with([(path, "# Changed\n")]);
            pr.submit(stack, creates(stack));
            pr.merge()
        });
    let job = job_with_history(&world, &[&start, &cancelled, &last]);
    assert_eq!(selected(&job), ["app", "network"]);
    job.verify("app", creates("app")).exits(0);
    assert_eq!(selected(&job), ["network"]);
    job.verify("network", creates("network")).exits(0);
    assert!(selected(&job).is_empty());
}

#[test]
fn a_revert_of_what_was_never_applied_is_selected_and_ends_its_approval() {
    let world = world(Mode::Service, TWO_STACKS);
    let start = world.repo.tip("main");
    for stack in ["app", "network"] {
        world
            .job(world.repo.on_push(&start))
            .verify(stack, Plan::new())
            .exits(0);
    }
    let mistake = world.open_pr_with([("app/main.tf", "# No cache\n")]);
    mistake.submit("app", destroys("cache"));
    mistake.approve(MAINTAINER);
    let merged = mistake.merge();
    let revert = world.open_pr_with([("app/main.tf", "# The app\n")]);
    revert.submit("app", Plan::new());
    let reverted = revert.merge();

    let job = job_with_history(&world, &[&start, &merged, &reverted]);
    assert_eq!(selected(&job), ["app"]);
    job.verify("app", Plan::new()).exits(0);
    mistake.verify("app", destroys("cache")).exits(STALE);
}

#[test]
fn it_needs_the_service() {
    let world = world(Mode::ActionAlone, TWO_STACKS);
    let job = world.job(world.repo.on_schedule());
    job.planward(&["stacks", "--since-applied"])
        .exits(1)
        .says("--changed-since");
}
