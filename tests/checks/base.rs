//! What the checks learn from `git`: the base commit's source, and what is committed.

use serde_json::json;

use crate::project::{Findings, Project, fails, fixture, succeeds};

fn pull_request(case: &str) -> Project {
    let project = Project::new();
    project.copy(&format!("{case}/base"), "infra");
    project.branch_off();
    project.copy(&format!("{case}/head"), "infra");
    project.commit();
    project
}

const UNGUARDED: [&str; 3] = [
    "module.server.terraform_data.disk",
    "terraform_data.block_gone",
    "terraform_data.unguarded",
];

/// Near misses: a block that keeps it, and one that takes it along in a move.
#[test]
fn a_removed_prevent_destroy_needs_approval() {
    let found = pull_request("local").findings("local", &["--dir", "infra"]);
    assert_eq!(found.addresses("protection-removed"), UNGUARDED);
    let gone = found.get("protection-removed", "terraform_data.block_gone");
    assert_eq!(
        (&*gone.severity, &gone.location["in_base"]),
        ("needs-approval", &json!(true))
    );
}

#[test]
fn a_stack_that_is_named_by_its_directory_needs_no_dir() {
    let found = pull_request("local").findings("local", &["--stack", "infra"]);
    assert_eq!(found.addresses("protection-removed"), UNGUARDED);
}

#[test]
fn neither_a_variable_nor_a_latin_1_comment_hides_a_removed_prevent_destroy() {
    let project = pull_request("local");
    let main = std::fs::read_to_string(fixture("local/head/main.tf")).unwrap();
    let block = "resource \"terraform_data\" \"unguarded\" {";
    assert!(main.contains(block));
    let main = main.replace(
        block,
        &format!("{block}\nlifecycle {{ prevent_destroy = var.guard }}\n"),
    );
    project.write("infra/main.tf", [b"# caf\xe9\n", main.as_bytes()].concat());
    let found = project.findings("local", &["--dir", "infra"]);
    assert_eq!(found.addresses("protection-removed"), UNGUARDED);
}

/// Near miss: an argument whose layout alone changes.
#[test]
fn a_new_source_for_a_write_only_value_needs_a_new_version() {
    let found = pull_request("aws").findings("aws", &["--dir", "infra"]);
    assert_eq!(
        found.addresses("write-only-rotation"),
        ["aws_ssm_parameter.not_bumped", "aws_ssm_parameter.rotated"]
    );
    found.assert_says(
        "write-only-rotation",
        "aws_ssm_parameter.not_bumped",
        "Raise the version",
    );
}

#[test]
fn in_actions_the_base_is_the_trial_merges_first_parent() {
    let origin = pull_request("local");
    let [base, head] = ["main", "change"].map(|it| origin.git(&["rev-parse", it]));
    origin.git(&["switch", "--create", "trial", "main"]);
    origin.commit();
    origin.git(&["merge", "--no-ff", "--no-edit", "change"]);
    let review_at_depth = |depth| {
        let clone = Project::new();
        clone.git(&[
            "clone",
            "--depth",
            depth,
            &format!("file://{}", origin.path().display()),
            ".",
        ]);
        clone.write(
            "event.json",
            json!({"pull_request": {"base": {"sha": base}, "head": {"sha": head}}}).to_string(),
        );
        succeeds(
            clone
                .review(&fixture("local/plan.json"), &["--dir", "infra"])
                .env("GITHUB_EVENT_PATH", "event.json"),
        )
    };
    let found: Findings = serde_json::from_str(&review_at_depth("2").0).unwrap();
    assert_eq!(found.addresses("protection-removed"), UNGUARDED);
    assert!(review_at_depth("1").1.contains("fetch-depth"));
}

#[test]
fn a_base_that_git_lacks_is_refused() {
    let project = pull_request("local");
    assert!(
        fails(&mut project.review(&fixture("local/plan.json"), &["--base=--output=x"]))
            .contains("no commit")
    );
    assert!(
        fails(&mut project.planward(&["stacks", "--changed-since", "nowhere"]))
            .contains("no commit")
    );
}

#[test]
fn a_lock_file_pins_only_once_it_is_committed() {
    let project = pull_request("local");
    project.write(
        "infra/.terraform.lock.hcl",
        "provider \"registry.opentofu.org/hashicorp/tls\" {}",
    );
    let count = || {
        project
            .findings("local", &["--dir", "infra"])
            .with_id("unpinned-provider")
            .count()
    };
    assert_eq!(count(), 2);
    project.commit();
    assert_eq!(count(), 1);
}
