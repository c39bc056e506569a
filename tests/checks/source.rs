//! Links from findings to the source.

use serde_json::{Value, json};

use crate::project::{Project, fails, fixture, succeeds};

fn main_tf() -> String {
    std::fs::read_to_string(fixture("local/head/main.tf")).unwrap()
}

fn line_of(block: &str) -> usize {
    main_tf()
        .lines()
        .position(|it| it.starts_with(block))
        .unwrap()
        + 1
}

fn project() -> Project {
    let project = Project::new();
    project.copy("local/head", "envs/prod");
    project
}

fn provisioner_location(project: &Project) -> Value {
    let found = project.findings("local", &["--dir", "envs/prod"]);
    found
        .get("provisioner", "terraform_data.runs")
        .location
        .clone()
}

#[test]
fn a_finding_links_to_its_block_however_the_file_was_saved() {
    let expected = json!({"path": "envs/prod/main.tf", "line": line_of(r#"resource "terraform_data" "runs""#)});
    let windows = format!("\u{feff}{}", main_tf().replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [main_tf().into_bytes(), windows.into_bytes(), utf16] {
        let project = project();
        project.write("envs/prod/main.tf", content);
        assert_eq!(provisioner_location(&project), expected);
    }
}

#[test]
fn a_tofu_file_takes_the_place_of_its_tf_twin() {
    let project = project();
    project.write("envs/prod/main.tofu", main_tf());
    project.write("envs/prod/main.tf", r#"resource "only" "for_terraform" {}"#);
    assert_eq!(
        provisioner_location(&project)["path"],
        "envs/prod/main.tofu"
    );
}

#[test]
fn json_source_has_lines_too() {
    let project = project();
    std::fs::remove_file(project.path().join("envs/prod/modules/store/main.tf")).unwrap();
    let json = "{\"resource\": [{\"terraform_data\": {\n\"//\": \"a comment\",\n\"disk\": {},\n\"host\": {}}}]}";
    project.write("envs/prod/modules/store/main.tf.json", json);
    project.settings("rules: [{id: ours, level: note, message: m, addresses: [module.server]}]");
    let found = project.findings("local", &["--dir", "envs/prod"]);
    let location = &found
        .get("ours", "module.server.terraform_data.host")
        .location;
    assert_eq!(
        *location,
        json!({"path": "envs/prod/modules/store/main.tf.json", "line": 4})
    );
}

#[test]
fn another_stacks_source_is_not_used() {
    let project = project();
    project.write(
        "envs/prod/more.tf",
        r#"resource "terraform_data" "not_in_the_plan" {}"#,
    );
    assert_eq!(provisioner_location(&project), Value::Null);
}

#[test]
fn a_broken_file_is_named_and_not_quoted() {
    let project = project();
    project.write(
        "envs/prod/broken.tf",
        "\nlocals { password = \"made-up-4411\" oops }",
    );
    let (_, stderr) =
        succeeds(&mut project.review(&fixture("local/plan.json"), &["--dir", "envs/prod"]));
    assert!(
        stderr.contains("envs/prod/broken.tf, line 2") && !stderr.contains("4411"),
        "{stderr}"
    );
}

#[test]
fn a_wrong_directory_is_refused() {
    let error = fails(&mut project().review(&fixture("local/plan.json"), &["--dir", "envs/typo"]));
    assert!(error.contains("envs/typo is not a directory"), "{error}");
}

#[test]
fn a_provisioner_in_a_removed_block_is_found_in_the_source() {
    let project = Project::new();
    project.copy("local/head", ".");
    project.write(
        "removed.tf",
        r#"removed { from = local_file.old_name }
        removed {
          from = terraform_data.block_gone
          provisioner "local-exec" { when = destroy }
        }"#,
    );
    let found = project.findings("local", &[]);
    assert_eq!(
        found.addresses("provisioner"),
        [
            "terraform_data.block_gone",
            "terraform_data.cleanup[0]",
            "terraform_data.runs"
        ]
    );
    assert_eq!(
        found
            .get("provisioner", "terraform_data.block_gone")
            .location["line"],
        2
    );
}
