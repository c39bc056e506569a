//! The table and the Actions matrix.

use crate::project::{Project, fails, succeeds};

fn project() -> Project {
    let project = Project::with(&[("envs/net/main.tf", ""), ("app/main.tofu", "")]);
    project.settings("stacks: {envs/net: {}, app: {workspace: prod, after: [envs/net]}}");
    project
}

#[test]
fn the_table_lists_stacks_in_order() {
    assert_eq!(
        succeeds(&mut project().planward(&["stacks"])).0,
        "WAVE  STACK     DIRECTORY  TOOL       WORKSPACE  AFTER\n\
         1     envs/net  envs/net   terraform  -\n\
         2     app       app        tofu       prod       envs/net\n"
    );
    assert_eq!(
        succeeds(&mut Project::new().planward(&["stacks"])).0,
        "No stacks.\n"
    );
}

#[test]
fn the_matrix_has_a_line_for_each_wave_job() {
    let net = r#"{"name":"envs/net","dir":"envs/net","tool":"terraform","workspace":null,"var_files":[],"artifact":"planward-envs-net"}"#;
    let app = r#"{"name":"app","dir":"app","tool":"tofu","workspace":"prod","var_files":[],"artifact":"planward-app"}"#;
    let (lines, _) =
        succeeds(&mut project().planward(&["stacks", "--format", "matrix", "--waves", "3"]));
    assert_eq!(
        lines,
        format!("stacks=[{net},{app}]\ndeleted=[]\nwave1=[{net}]\nwave2=[{app}]\nwave3=[]\n")
    );
}

#[test]
fn too_few_wave_jobs_are_refused() {
    let error = fails(&mut project().planward(&["stacks", "--format", "matrix", "--waves", "1"]));
    assert!(error.contains("need 2 waves"), "{error}");
}

#[test]
fn a_wave_too_large_for_actions_is_split() {
    let project = Project::new();
    (0..257).for_each(|number| project.write(&format!("s{number}/main.tf"), ""));
    let (lines, _) = succeeds(&mut project.planward(&["stacks", "--format", "matrix"]));
    let sizes: Vec<usize> = lines
        .lines()
        .map(|line| line.matches("\"name\"").count())
        .collect();
    assert_eq!(sizes, [257, 0, 256, 1]);
}

#[test]
fn a_job_needs_a_directory() {
    let project = Project::new();
    project.settings("stacks: {prod: {}}");
    assert!(
        fails(&mut project.planward(&["stacks", "--format", "matrix"])).contains("give it a `dir`")
    );
}
