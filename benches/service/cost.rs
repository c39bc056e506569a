//! The calls to GitHub that a plan costs, with whatever the webhooks for planward's writes cause.

use planward_testkit::Plan;
use planward_testkit::cast::AUTHOR;
use serde_json::json;

use crate::target;

pub fn measure() -> bool {
    let world = crate::world(None).start();
    let pr = world.open_pr();
    let cost_of = |what: &str, name: &str| {
        let address = format!("aws_sns_topic.{name}");
        let plan = Plan::new().delete(&address, json!({"name": name}));
        let job = pr.plan_job();
        world.settle();
        let calls = world.github.calls_during(|| {
            job.submit("default", &plan).exits(0);
            world.settle();
        });
        pr.shows(&address);
        let writes = calls.iter().filter(|call| call.is_write()).count();
        println!("{what:24} {} calls, {writes} of them writes", calls.len());
        (calls.len(), writes)
    };
    cost_of("baseline: the first plan", "cache");
    pr.push(AUTHOR, [("main.tf", "# Second\n")]);
    let (calls, writes) = cost_of("a new plan", "logs");
    target("at most 6 calls and 2 writes", calls <= 6 && writes <= 2)
}
