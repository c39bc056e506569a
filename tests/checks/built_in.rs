//! Each check on real plans. The lists are exact, so the near misses in the same plans stay silent.

use crate::project::{Findings, Project};

fn plan(case: &str) -> Findings {
    Project::new().findings(case, &[])
}

fn with_source(case: &str) -> Findings {
    let project = Project::new();
    project.copy(&format!("{case}/head"), ".");
    project.findings(case, &[])
}

/// Near misses: topics hold no data, and the log group has `skip_destroy`.
#[test]
fn stateful_destroy() {
    let (id, found) = ("stateful-destroy", plan("aws"));
    assert_eq!(
        found.addresses(id),
        [
            "aws_db_instance.no_snapshot",
            "aws_db_instance.snapshot",
            "aws_instance.guarded",
            "aws_s3_bucket.forced",
            "aws_sqs_queue.replaced"
        ]
    );
    found.assert_says(id, "aws_db_instance.no_snapshot", "No final snapshot");
    found.assert_says(id, "aws_s3_bucket.forced", "`force_destroy` is on");
    found.assert_says(id, "aws_sqs_queue.replaced", "queue is replaced");
    assert!(
        !found
            .get(id, "aws_db_instance.snapshot")
            .message
            .contains("No final snapshot")
    );
}

/// Near miss: a topic with `Protection = "False"`.
#[test]
fn protected_destroy() {
    let (id, found) = ("protected-destroy", plan("aws"));
    assert_eq!(
        found.addresses(id),
        [
            "aws_db_instance.snapshot",
            "aws_instance.guarded",
            "aws_sns_topic.tagged"
        ]
    );
    found.assert_says(id, "aws_instance.guarded", "no guarantee");
}

/// Near misses: protection is switched on, and the tag only changes its letter case.
#[test]
fn protection_removed() {
    let (id, found) = ("protection-removed", plan("aws"));
    assert_eq!(
        found.addresses(id),
        [
            "aws_cloudwatch_log_group.switched_off",
            "aws_cloudwatch_log_group.untagged"
        ]
    );
    assert!(found.with_id(id).all(|it| it.severity == "needs-approval"));
}

/// Near miss: `alone` is replaced, and what refers to it is only updated.
#[test]
fn replace_cascade() {
    let (id, found) = ("replace-cascade", plan("local"));
    assert_eq!(
        found.addresses(id),
        ["terraform_data.name", "terraform_data.network"]
    );
    found.assert_says(id, "terraform_data.name", "`terraform_data.record`");
    found.assert_says(
        id,
        "terraform_data.network",
        "The change to `triggers_replace`",
    );
    let chain = "`terraform_data.network` → `terraform_data.subnet[1]` → `module.server.terraform_data.host`";
    found.assert_says(id, "terraform_data.network", chain);
    with_source("local").assert_says(id, "terraform_data.network", "`terraform_data.monitor`");
}

/// Near misses: a file with the same content under another name, and a resource that has `moved`.
#[test]
fn rename_without_moved() {
    let (id, found) = ("rename-without-moved", plan("local"));
    assert_eq!(
        found.addresses(id),
        [
            "local_file.listed[0]",
            "local_file.listed[1]",
            "local_file.old_name"
        ]
    );
    assert_eq!(
        found.get(id, "local_file.listed[1]").snippet.as_deref(),
        Some("moved {\n  from = local_file.listed[1]\n  to   = local_file.listed[\"b\"]\n}")
    );
}

/// Near misses: mode 0600, a public key, and `local_sensitive_file` with its own default.
#[test]
fn key_file_permissions() {
    let (id, found) = ("key-file-permissions", plan("local"));
    assert_eq!(
        found.addresses(id),
        [
            "local_file.default_mode",
            "local_sensitive_file.group_reads"
        ]
    );
    found.assert_says(id, "local_file.default_mode", "defaults to 0777");
    found.assert_says(id, "local_file.default_mode", "replaces the file");
}

/// Near misses: an egress rule on a group with inline ingress, and a group with only rule resources.
#[test]
fn mixed_security_group_rules() {
    let (id, found) = ("mixed-security-group-rules", plan("aws"));
    assert_eq!(
        found.addresses(id),
        [
            "aws_security_group.already_open",
            "aws_security_group.dynamic",
            "aws_security_group.ssh",
            "aws_vpc_security_group_ingress_rule.twice"
        ]
    );
    found.assert_says(
        id,
        "aws_vpc_security_group_ingress_rule.twice",
        "`aws_security_group_rule.twice`",
    );
}

/// Near misses: HTTPS, ICMP, egress, SSH from a private range, and a port that was open before.
#[test]
fn open_ingress() {
    let (id, found) = ("open-ingress", plan("aws"));
    let [everything, range] =
        ["everything", "range"].map(|it| format!("aws_vpc_security_group_ingress_rule.{it}"));
    assert_eq!(
        found.addresses(id),
        ["aws_security_group.ssh", &everything, &range]
    );
    found.assert_says(id, &everything, "all ports");
    found.assert_says(id, &range, "port 5432");
}

/// Near misses: version 1, and a module whose write-only argument is left `null`.
#[test]
fn write_only_version_zero() {
    let (id, found) = ("write-only-version-zero", plan("aws"));
    assert_eq!(
        found.addresses(id),
        [
            "aws_db_instance.migrating",
            "module.zero.aws_rds_cluster.this"
        ]
    );
    found.assert_says(id, "aws_db_instance.migrating", "also drops `password`");
}

/// Near misses: a new resource, and an unchanged version.
#[test]
fn write_only_rotation() {
    assert_eq!(
        plan("aws").addresses("write-only-rotation"),
        ["aws_ssm_parameter.rotated"]
    );
}

/// Near misses: plain `String` parameters, and those that use `value_wo`.
#[test]
fn secret_in_state() {
    let id = "secret-in-state";
    assert_eq!(plan("aws").addresses(id), ["aws_ssm_parameter.in_state"]);
    assert_eq!(plan("local").addresses(id), ["tls_private_key.deploy"]);
    assert_eq!(
        plan("drift").addresses(id),
        ["data.aws_ssm_parameter.secret"]
    );
}

/// Near miss: the default provider's placeholder keys.
#[test]
fn static_credentials() {
    let found = with_source("aws");
    assert_eq!(found.addresses("static-credentials"), ["provider.aws.keys"]);
    assert_eq!(
        found
            .get("static-credentials", "provider.aws.keys")
            .location["path"],
        "main.tf"
    );
    assert!(!format!("{found:?}").contains("made-up"));
}

/// Near misses: a provider with a version, the built-in one, a local module and one with a `ref`.
#[test]
fn unpinned_provider() {
    let id = "unpinned-provider";
    assert_eq!(
        plan("local").addresses(id),
        ["module.floating", "provider.tls"]
    );
    for (path, text) in [
        (
            ".terraform.lock.hcl",
            "provider \"registry.terraform.io/hashicorp/tls\" {}",
        ),
        (
            "modules/store/versions.tf",
            "terraform {\n required_providers {\n tls = { version = \"4.3.0\" }\n }\n}",
        ),
    ] {
        let project = Project::with(&[(path, text)]);
        project.copy("local/head", ".");
        assert_eq!(
            project.findings("local", &[]).addresses(id),
            ["module.floating"],
            "{path}"
        );
    }
}

/// Near misses: an update, and a new resource whose provisioner is for destroy.
#[test]
fn provisioner() {
    let id = "provisioner";
    assert_eq!(
        with_source("local").addresses(id),
        ["terraform_data.cleanup[0]", "terraform_data.runs"]
    );
    plan("local").assert_says(
        id,
        "terraform_data.runs_later",
        "unless it has `when = destroy`",
    );
}

/// Near misses: an edit that the code adopts, and `tags` going from `null` to `{}`.
#[test]
fn drift() {
    let (id, found) = ("drift", plan("drift"));
    assert_eq!(
        found.addresses(id),
        [
            "aws_cloudwatch_log_group.deleted",
            "aws_cloudwatch_log_group.undone"
        ]
    );
    found.assert_says(
        id,
        "aws_cloudwatch_log_group.undone",
        "changed `retention_in_days`,",
    );
}

/// Near misses: a marked value, a name that only refers to a secret, and the copy of a plain name
/// that was marked with its whole map.
#[test]
fn unmarked_secret() {
    let (id, found) = ("unmarked-secret", plan("secrets"));
    assert_eq!(
        found.addresses(id),
        [
            "terraform_data.copy",
            "terraform_data.named",
            "terraform_data.new_name[\"(hidden)\"]",
            "terraform_data.old_name[\"(hidden)\"]"
        ]
    );
    found.assert_says(id, "terraform_data.copy", "copy of a secret");
    found.assert_says(id, "terraform_data.named", "looks like a secret");
}

#[test]
fn a_finding_hides_a_secret_in_another_resources_address() {
    let found = plan("secrets");
    assert_eq!(found.with_id("rename-without-moved").count(), 1);
    assert!(!format!("{found:?}").contains("made-up"), "{found:?}");
}
