//! Two ways for a history's plans to reach planward.

use std::collections::BTreeMap;

use planward_testkit::{Job, Outcome, Plan, PullRequest, World, http};
use serde_json::{Value, json};

use crate::model::Kind;

pub trait Runner {
    /// A run starts at the pull request's present head.
    fn start_run(&mut self, pr: &PullRequest);

    /// `run` is counted from 0 on this pull request. These return the exit code.
    fn submit(&self, pr: &PullRequest, run: usize, stack: &str, plan: Kind) -> i32;

    /// With no `run`, from the merge commit.
    fn verify(&self, pr: &PullRequest, run: Option<usize>, stack: &str, plan: Kind) -> i32;

    /// Applies a plan that the gate has just cleared. False if this runner cannot.
    fn apply(&self, pr: &PullRequest, stack: &str, plan: Kind, succeeds: bool) -> bool;

    fn forget_runs(&mut self);
}

fn plan(kind: Kind) -> Plan {
    let named = |name| json!({ "name": name });
    match kind {
        Kind::DropCache => Plan::new().delete("aws_elasticache_cluster.main", named("cache")),
        Kind::DropDatabase => Plan::new().delete("aws_db_instance.main", named("orders")),
        Kind::AddQueue => Plan::new().create("aws_sqs_queue.main", named("jobs")),
        Kind::AddTopic => Plan::new().create("aws_sns_topic.main", named("news")),
        Kind::Empty => Plan::new(),
    }
}

/// The command line in Actions jobs.
#[derive(Default)]
pub struct Steps(Vec<Job>);

impl Runner for Steps {
    fn start_run(&mut self, pr: &PullRequest) {
        self.0.push(pr.plan_job());
    }

    fn submit(&self, _: &PullRequest, run: usize, stack: &str, kind: Kind) -> i32 {
        self.0[run].submit(stack, plan(kind)).code
    }

    fn verify(&self, pr: &PullRequest, run: Option<usize>, stack: &str, kind: Kind) -> i32 {
        match run {
            Some(run) => self.0[run].verify(stack, plan(kind)).code,
            None => pr.apply_job().verify(stack, plan(kind)).code,
        }
    }

    fn apply(&self, _: &PullRequest, _: &str, _: Kind, _: bool) -> bool {
        false
    }

    fn forget_runs(&mut self) {
        self.0.clear();
    }
}

/// The service's API, with reviews that the command line made once.
pub struct Api {
    url: String,
    submit_token: String,
    verify_token: String,
    reviews: BTreeMap<Kind, Value>,
    heads: Vec<String>,
}

impl Api {
    pub fn new(world: &World) -> Self {
        let service = world.service();
        let printed = |args: &[&str]| Outcome::of(&mut service.command(args)).exits(0).stdout;
        let token = |scope| {
            printed(&["token", "create", "--repo", "acme/infra", "--scope", scope])
                .trim()
                .to_owned()
        };
        let review = |kind| {
            std::fs::write(world.directory().join("plan.json"), plan(kind).to_string()).unwrap();
            (
                kind,
                serde_json::from_str(&printed(&["review", "plan.json", "--format", "json"]))
                    .unwrap(),
            )
        };
        Self {
            url: service.url() + "/api/v1",
            submit_token: token("submit"),
            verify_token: token("verify"),
            reviews: Kind::ALL.map(review).into(),
            heads: Vec::new(),
        }
    }

    fn ask(
        &self,
        pr: &PullRequest,
        run: Option<usize>,
        stack: &str,
        kind: Kind,
        apply: Option<&str>,
    ) -> i32 {
        let mut review = self.reviews[&kind].clone();
        review["stack"] = stack.into();
        let commit = run.map_or_else(|| pr.merged_as().unwrap(), |run| self.heads[run].clone());
        let body = json!({ "review": review, "pr": run.map(|_| pr.number), "commit": commit, "apply": apply });
        let reply = http::post(format!("{}/repos/acme/infra/verify", self.url))
            .bearer(&self.verify_token)
            .json(&body)
            .send();
        match reply.json()["verdict"].as_str() {
            Some("cleared" | "no-changes") => 0,
            Some("stale" | "superseded") => 3,
            Some("not-reviewed" | "not-approved" | "already-applied") => 4,
            _ => panic!("unexpected reply: {}", reply.text()),
        }
    }
}

impl Runner for Api {
    fn start_run(&mut self, pr: &PullRequest) {
        self.heads.push(pr.head_sha());
    }

    fn submit(&self, pr: &PullRequest, run: usize, stack: &str, kind: Kind) -> i32 {
        let url = format!(
            "{}/repos/acme/infra/pulls/{}/reviews?stack={stack}&commit={}",
            self.url, pr.number, self.heads[run]
        );
        let reply = http::post(url)
            .bearer(&self.submit_token)
            .json(&self.reviews[&kind])
            .send();
        match reply.status {
            200 => 0,
            409 => 3,
            _ => panic!("unexpected reply: {}", reply.text()),
        }
    }

    fn verify(&self, pr: &PullRequest, run: Option<usize>, stack: &str, kind: Kind) -> i32 {
        self.ask(pr, run, stack, kind, None)
    }

    fn apply(&self, pr: &PullRequest, stack: &str, kind: Kind, succeeds: bool) -> bool {
        let secret: String = std::iter::repeat_with(fastrand::alphanumeric)
            .take(32)
            .collect();
        let run = pr.merged_as().is_none().then(|| self.heads.len() - 1);
        assert_eq!(self.ask(pr, run, stack, kind, Some(&secret)), 0);
        let receipt = json!({ "result": if succeeds { "applied" } else { "failed" } });
        let reply = http::post(format!("{}/apply/receipt", self.url))
            .bearer(&secret)
            .json(&receipt)
            .send();
        assert_eq!(reply.status, 200, "{}", reply.text());
        true
    }

    fn forget_runs(&mut self) {
        self.heads.clear();
    }
}
