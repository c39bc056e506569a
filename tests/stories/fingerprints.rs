//! `PLANWARD_KEY`, and attributes that differ on every plan.

use crate::stage::*;

const KEY: &str = "a key that only the team's jobs hold";

#[test]
fn a_keyed_plan_passes_with_the_same_key_and_the_key_stays_on_the_runner() {
    in_both_modes(|world| {
        let pr = world.open_pr();
        let job = pr.plan_job().env("PLANWARD_KEY", KEY);
        let step = job.submit(STACK, destroys("cache")).exits(0);
        let unkeyed = review_of(world, &destroys("cache"));
        assert_ne!(step.outputs["fingerprint"], unkeyed["fingerprint"]);

        pr.approve(MAINTAINER);
        pr.merge();
        let job = pr.apply_job().env("PLANWARD_KEY", KEY);
        job.verify(STACK, destroys("cache")).exits(0);
        world.assert_never_saw(KEY);
    });
}

#[test]
fn another_key_or_none_is_stale_with_its_own_message() {
    in_both_modes(|world| {
        for other in ["some other key of much the same length", ""] {
            let pr = world.open_pr();
            let job = pr.plan_job().env("PLANWARD_KEY", KEY);
            job.submit(STACK, destroys("cache")).exits(0);
            pr.approve(MAINTAINER);
            let job = job.env("PLANWARD_KEY", other);
            job.verify(STACK, destroys("cache"))
                .exits(STALE)
                .says("PLANWARD_KEY");
        }
    });
}

fn deploys(hash: &str, memory: u32) -> Plan {
    let before = json!({"source_code_hash": "c29tZSBvbGQgYnVpbGQ=", "memory_size": 128});
    let after = json!({"source_code_hash": hash, "memory_size": memory});
    Plan::new().update("aws_lambda_function.api", before, after)
}

const BUILDS: [&str; 2] = [
    "n4bQgYhMfWWaL+qgxVrQFaO/TxsrC4Is0V1sFbDwCgg=",
    "YDA64iuZiGG847KPM+7BvnWKITyGyTwHbb6fVYwRx1I=",
];

#[test]
fn a_build_hash_that_differs_is_stale_with_the_cause_the_cure_and_the_setting() {
    in_both_modes(|world| {
        let pr = proposed(world, &deploys(BUILDS[0], 256));
        pr.merge();
        let step = pr.verify(STACK, deploys(BUILDS[1], 256)).exits(STALE);
        step.says("source_code_hash")
            .says("reproducible")
            .says("ignore");
    });
}

#[test]
fn an_ignored_attribute_may_differ_and_nothing_else_may() {
    let settings = "fingerprint: {ignore: [{attribute: source_code_hash}]}";
    in_both_modes_with(&[(SETTINGS, settings)], |world| {
        let pr = proposed(world, &deploys(BUILDS[0], 256));
        assert!(pr.comment().to_lowercase().contains("ignore"));
        pr.merge();
        pr.verify(STACK, deploys(BUILDS[1], 256)).exits(0);
        pr.verify(STACK, deploys(BUILDS[1], 512)).exits(STALE);
    });
}

#[test]
fn a_pull_request_cannot_have_its_own_attributes_ignored() {
    in_both_modes(|world| {
        let settings = "fingerprint: {ignore: [{attribute: '*'}]}";
        let pr = world.open_pr_with([(SETTINGS, settings), ("main.tf", "")]);
        pr.submit(STACK, deploys(BUILDS[0], 256));
        pr.approve(MAINTAINER);
        pr.merge();
        pr.verify(STACK, deploys(BUILDS[0], 9999)).exits(STALE);
    });
}

#[test]
fn the_time_the_tools_version_order_no_ops_and_drift_make_no_plan_stale() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache").and(&creates("queue")));
        pr.merge();
        let mut later = creates("queue")
            .and(&destroys("cache"))
            .unchanged("aws_sns_topic.still", json!({"name": "still"}))
            .drift(
                "aws_sns_topic.still",
                json!({"name": "was"}),
                json!({"name": "still"}),
            )
            .json();
        later["timestamp"] = "2027-01-01T00:00:00Z".into();
        later["terraform_version"] = "1.16.0".into();
        pr.verify(STACK, later).exits(0);
    });
}

#[test]
fn a_review_from_another_release_still_clears_its_plan() {
    in_both_modes(|world| {
        let plan = Plan::new().delete("aws_s3_bucket.logs", json!({"bucket": "logs"}));
        let mut review = review_of(world, &plan);
        assert_ne!(review["findings"], json!([]));
        review["findings"] = json!([]);
        review["a_later_field"] = true.into();
        review["changes"][0]["a_later_field"] = true.into();
        let pr = world.open_pr();
        pr.submit(STACK, review);
        pr.approve(MAINTAINER);
        pr.merge();
        pr.verify(STACK, &plan).exits(0);
    });
}
