//! Applies as the service sees them, through its API. `tests/live/apply.rs` has the real tools.

use crate::stage::*;

/// A runner that would apply a plan from a merged pull request.
struct Runner<'w> {
    world: &'w World,
    token: String,
    question: Value,
}

impl<'w> Runner<'w> {
    fn new(world: &'w World, pr: &PullRequest, plan: &Plan) -> Self {
        let job = pr.apply_job();
        Self {
            world,
            token: job.oidc_token(&world.service().url()).sign(),
            question: json!({"review": review_of(world, plan), "apply": format!("{:040}", job.id)}),
        }
    }

    /// The verdict, or the status of a reply that has none.
    fn claim(&self) -> Result<String, u16> {
        let reply = api(self.world, "verify", &self.token)
            .json(&self.question)
            .send();
        reply.json()["verdict"]
            .as_str()
            .map(str::to_owned)
            .ok_or(reply.status)
    }

    fn is_cleared(&self) -> bool {
        self.claim().as_deref() == Ok("cleared")
    }

    fn report(&self, route: &str, body: Value) -> u16 {
        let url = format!("{}/api/v1/apply/{route}", self.world.service().url());
        let secret = self.question["apply"].as_str().unwrap();
        http::post(url).bearer(secret).json(&body).send().status
    }

    fn finish(&self, result: &str) -> u16 {
        self.report("receipt", json!({"result": result}))
    }
}

#[test]
fn of_several_applies_at_once_one_proceeds_and_its_success_spends_the_approval() {
    let (world, plan) = (with_the_service(), destroys("cache"));
    let pr = approved(&world, &plan);
    pr.merge();
    let runners = [(); 6].map(|()| Runner::new(&world, &pr, &plan));
    let cleared = std::thread::scope(|scope| {
        let asking = runners.each_ref().map(|it| scope.spawn(|| it.is_cleared()));
        asking.map(|thread| thread.join().unwrap())
    });
    assert_eq!(cleared.iter().filter(|it| **it).count(), 1);
    let [winner, loser] =
        [true, false].map(|won| &runners[cleared.iter().position(|it| *it == won).unwrap()]);
    assert_eq!(loser.claim(), Err(409));
    assert_eq!(loser.finish("applied"), 401);

    assert_eq!(winner.finish("applied"), 200);
    pr.shows("Applied at");
    assert_eq!(loser.claim().as_deref(), Ok("already-applied"));
    assert_eq!(loser.claim().as_deref(), Ok("not-approved"));
    pr.approve(MAINTAINER);
    assert!(loser.is_cleared());
}

#[test]
fn a_failure_frees_the_stack_and_spends_nothing() {
    let (world, plan) = (with_the_service(), destroys("cache"));
    let pr = approved(&world, &plan);
    pr.merge();
    let first = Runner::new(&world, &pr, &plan);
    assert!(first.is_cleared());
    assert_eq!(first.finish("failed"), 200);
    pr.shows("The apply failed");
    assert!(Runner::new(&world, &pr, &plan).is_cleared());
}

#[test]
fn the_claim_of_a_silent_runner_expires() {
    let world = World::builder(BINARY, Mode::Service)
        .env("PLANWARD_APPLY_LEASE", "1")
        .start();
    let plan = destroys("cache");
    let pr = approved(&world, &plan);
    pr.merge();
    let [silent, next] = [(); 2].map(|()| Runner::new(&world, &pr, &plan));
    assert!(silent.is_cleared());
    assert_eq!(silent.report("heartbeat", json!({})), 200);
    assert!(eventually(|| next.is_cleared()));
    assert_eq!(silent.report("heartbeat", json!({})), 409);
}

#[test]
fn a_receipt_is_taken_after_a_restart_and_with_github_down() {
    let (world, plan) = (with_the_service(), destroys("cache"));
    let pr = approved(&world, &plan);
    pr.merge();
    let runner = Runner::new(&world, &pr, &plan);
    assert!(runner.is_cleared());
    world.service().restart();
    world.github.go_down();
    assert_eq!(runner.finish("applied"), 200);
    world.github.recover();
    pr.shows("Applied at");
}
