//! Levels, acceptances, protection tags and the team's own rules.

use crate::project::{Findings, Project};

fn findings(case: &str, settings: &str) -> Findings {
    let project = Project::new();
    project.settings(settings);
    project.findings(case, &[])
}

#[test]
fn the_settings_give_each_check_its_level() {
    let found = findings(
        "aws",
        "checks: {open-ingress: deny, stateful-destroy: 'off'}",
    );
    assert_eq!(
        found.get("open-ingress", "aws_security_group.ssh").severity,
        "deny"
    );
    assert_eq!(found.with_id("stateful-destroy").count(), 0);
}

#[test]
fn an_accepted_finding_stays_listed_until_it_expires() {
    let found = findings(
        "aws",
        "accept:
          - {check: open-ingress, address: aws_security_group.ssh, reason: A bastion}
          - {check: stateful-destroy, address: '*', reason: Old, expires: 2020-01-01}",
    );
    assert_eq!(
        found
            .get("open-ingress", "aws_security_group.ssh")
            .accepted
            .as_deref(),
        Some("A bastion")
    );
    assert_eq!(
        found
            .get("stateful-destroy", "aws_s3_bucket.forced")
            .accepted,
        None
    );
}

#[test]
fn protection_tags_can_be_the_teams_own() {
    let found = findings("aws", "protection_tags: {team: A}");
    assert_eq!(
        found.addresses("protection-removed"),
        [
            "aws_cloudwatch_log_group.retagged",
            "aws_cloudwatch_log_group.switched_off"
        ]
    );
}

#[test]
fn a_rule_fires_where_all_its_conditions_hold() {
    let rule = |case, conditions: &str| {
        let found = findings(
            case,
            &format!("rules: [{{id: ours, level: deny, message: Ask first., {conditions}}}]"),
        );
        assert!(
            found
                .with_id("ours")
                .all(|it| it.severity == "deny" && it.message == "Ask first.")
        );
        found.addresses("ours").join(" ")
    };
    assert_eq!(
        rule("aws", "types: [aws_sqs_*, aws_s3_*], actions: [replace]"),
        "aws_sqs_queue.replaced"
    );
    assert_eq!(
        rule("aws", "addresses: [module.zero]"),
        "module.zero.aws_rds_cluster.this"
    );
    assert_eq!(
        rule("aws", "actions: [update], attributes: [tags.Team]"),
        "aws_cloudwatch_log_group.retagged"
    );
    assert_eq!(
        rule(
            "aws",
            "addresses: [aws_security_group.bare], attributes: [ingress.*.to_port]"
        ),
        "aws_security_group.bare"
    );
    assert_eq!(
        rule(
            "local",
            "addresses: [terraform_data.moved_from], actions: [move]"
        ),
        "terraform_data.moved_to"
    );
    assert_eq!(
        rule("local", "addresses: [terraform_data.still_guarded]"),
        ""
    );
}
