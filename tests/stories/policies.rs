//! Findings, the team's rules and Rego policies on a pull request and at the gate.

use crate::stage::*;

const USES_POLICIES: (&str, &str) = (SETTINGS, "policies: {paths: [policy]}");
const POLICY: &str = "policy/topics/names.rego";
const FORBIDS: &str = r#"package main

deny contains message if {
    some resource in input.resource_changes
    startswith(resource.change.after.name, "forbidden")
    message := sprintf("%s has a name that we do not use", [resource.change.after.name])
}
"#;
const ALLOWS: &str = "package main\n\ndeny contains \"never\" if false\n";

#[test]
fn no_approval_lifts_a_denial() {
    in_both_modes_with(&[USES_POLICIES, (POLICY, FORBIDS)], |world| {
        assert_eq!(proposed(world, &creates("fine")).status(), Passed);

        let pr = proposed(world, &creates("forbidden"));
        pr.shows("Denied by policy");
        pr.shows("has a name that we do not use");
        pr.approve(MAINTAINER);
        assert_eq!(pr.status(), Failed);
        pr.merge();
        pr.verify(STACK, creates("forbidden"))
            .exits(DENIED)
            .says("we do not use");
    });
}

#[test]
fn policies_come_from_the_default_branch() {
    in_both_modes_with(&[USES_POLICIES, (POLICY, FORBIDS)], |world| {
        let pr = world.open_pr_with([(POLICY, ALLOWS), ("main.tf", "")]);
        pr.submit(STACK, creates("forbidden"));
        pr.shows("Denied by policy");
        pr.shows("planward's own rules");
        pr.approve(MAINTAINER);
        pr.merge();
        pr.verify(STACK, creates("forbidden")).exits(DENIED);
    });
}

#[test]
fn a_policys_data_comes_from_the_default_branch_too() {
    let policy = "package main\n\ndeny contains \"It is listed.\" if input.resource_changes[_].name in data.blocked\n";
    let files = [
        (SETTINGS, "policies: {paths: [policy], data: [lists]}"),
        (POLICY, policy),
        ("lists/names.yml", "blocked: [forbidden]"),
    ];
    in_both_modes_with(&files, |world| {
        let pr = world.open_pr_with([("lists/names.yml", "blocked: []"), ("main.tf", "")]);
        pr.submit(STACK, creates("forbidden"));
        pr.shows("It is listed.");
        pr.shows("planward's own rules");
    });
}

#[test]
fn the_gate_runs_the_policies_again_on_the_fresh_plan() {
    in_both_modes_with(&[USES_POLICIES, (POLICY, ALLOWS)], |world| {
        let pr = proposed(world, &creates("forbidden"));
        assert_eq!(pr.status(), Passed);
        world.repo.push(MAINTAINER, "main", [(POLICY, FORBIDS)]);
        pr.merge();
        pr.verify(STACK, creates("forbidden")).exits(DENIED);
        pr.shows("Denied by policy");
    });
}

#[test]
fn a_review_that_skipped_the_policies_is_denied_at_the_gate() {
    in_both_modes_with(&[USES_POLICIES, (POLICY, FORBIDS)], |world| {
        let pr = world.open_pr();
        pr.submit(STACK, review_of(world, &creates("forbidden")));
        pr.merge();
        pr.verify(STACK, creates("forbidden")).exits(DENIED);
    });
}

#[test]
fn a_policy_that_cannot_run_or_is_missing_denies() {
    for files in [
        &[USES_POLICIES, (POLICY, "package main\ndeny contains")][..],
        &[USES_POLICIES],
    ] {
        in_both_modes_with(files, |world| {
            let pr = proposed(world, &creates("fine"));
            assert_eq!(pr.status(), Failed);
            pr.verify(STACK, creates("fine")).exits(DENIED);
        });
    }
}

#[test]
fn a_policys_message_is_redacted() {
    in_both_modes_with(&[USES_POLICIES, (POLICY, FORBIDS)], |world| {
        let secret = "forbidden-Zq81-marmalade";
        let plan = Plan::new()
            .create("aws_sns_topic.a", json!({"name": secret}))
            .sensitive("name");
        let pr = proposed(world, &plan);
        pr.shows("has a name that we do not use");
        assert!(!pr.verify(STACK, &plan).exits(DENIED).contains(secret));
        world.assert_never_saw(secret);
    });
}

#[test]
fn a_rule_holds_a_change_unless_it_is_accepted_there() {
    let settings = "
rules:
  - {id: new-topic, types: [aws_sns_topic], actions: [create], level: needs-approval, message: Topics cost money}
accept:
  - {check: new-topic, address: aws_sns_topic.agreed, reason: It is in the budget}
  - {check: new-topic, address: aws_sns_topic.lapsed, reason: For a while, expires: 2020-01-01}";
    in_both_modes_with(&[(SETTINGS, settings)], |world| {
        let pr = proposed(world, &creates("agreed"));
        assert_eq!(pr.status(), Passed);
        pr.shows("It is in the budget");

        pr.submit(STACK, creates("lapsed"));
        assert_eq!(pr.status(), Failed);
        pr.shows("Topics cost money");
        pr.approve(MAINTAINER);
        pr.verify(STACK, creates("lapsed")).exits(0);
    });
}

#[test]
fn a_built_in_check_can_be_made_to_deny() {
    in_both_modes_with(&[(SETTINGS, "checks: {stateful-destroy: deny}")], |world| {
        let plan = Plan::new().delete("aws_s3_bucket.logs", json!({"bucket": "logs"}));
        let pr = proposed(world, &plan);
        pr.approve(MAINTAINER);
        pr.verify(STACK, &plan)
            .exits(DENIED)
            .says("stateful-destroy");
    });
}

#[test]
fn a_replacement_is_linked_and_annotated_at_its_line() {
    in_both_modes(|world| {
        let source = "# Logs\n\nresource \"aws_s3_bucket\" \"logs\" {\n  bucket = \"new\"\n}\n";
        let plan = Plan::new().replace(
            "aws_s3_bucket.logs",
            json!({"bucket": "old"}),
            json!({"bucket": "new"}),
        );
        let pr = world.open_pr_with([("main.tf", source)]);
        let job = pr.plan_job();
        let mut plan = plan.json();
        plan["configuration"]["root_module"]["resources"] = json!([
            {"address": "aws_s3_bucket.logs", "mode": "managed", "type": "aws_s3_bucket", "name": "logs"},
        ]);
        job.write("plan.json", plan.to_string());
        let step = job.planward(&["submit", "plan.json"]).exits(0);
        pr.shows(&format!("/blob/{}/main.tf#L3", pr.head_sha()));
        if world.mode == Mode::ActionAlone {
            step.says("::warning file=main.tf,line=3");
            return;
        }
        let check = world.repo.check_runs(&pr.head_sha()).pop().unwrap();
        let is_at_the_block = |it: &Value| it["path"] == "main.tf" && it["start_line"] == 3;
        assert!(check.annotations.iter().all(is_at_the_block));
        let titles: Vec<_> = check.annotations.iter().map(|it| &it["title"]).collect();
        assert_eq!(titles, ["Destroy", "stateful-destroy"]);
    });
}

#[test]
fn a_linters_results_join_the_comment_without_their_messages() {
    in_both_modes(|world| {
        let place = json!({"artifactLocation": {"uri": "main.tf"}, "region": {"startLine": 1}});
        let result = json!({
            "ruleId": "terraform_typed_variables", "level": "warning",
            "message": {"text": "It quotes quince jelly"}, "locations": [{"physicalLocation": place}],
        });
        let run = json!({"tool": {"driver": {"name": "tflint"}}, "results": [result]});
        let pr = world.open_pr();
        let job = pr.plan_job();
        job.write(
            "lint.sarif",
            json!({"version": "2.1.0", "runs": [run]}).to_string(),
        );
        job.write("plan.json", creates("queue").to_string());
        job.planward(&["submit", "plan.json", "--sarif", "lint.sarif"])
            .exits(0);
        assert!(pr.comment().contains("terraform_typed_variables"));
        world.assert_never_saw("quince jelly");
    });
}
