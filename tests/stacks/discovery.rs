//! Which directories are stacks, and what they are called.

use serde_json::json;

use crate::project::{Project, fails, succeeds};

const BACKEND: &str = "terraform {\n  backend \"s3\" {}\n}\n";

#[test]
fn roots_are_told_from_modules_examples_and_caches() {
    let project = Project::with(&[
        ("main.tf", "module \"a\" { source = \"./lib/called\" }"),
        (
            "envs/json/main.tf.json",
            r#"{"module": {"a": {"source": "../../lib/from-json"}}}"#,
        ),
        (
            "envs/windows/main.tf",
            "\u{feff}module \"a\" {\r\n  source = \"..\\\\..\\\\lib\\\\from-windows\"\r\n}\r\n",
        ),
        ("envs/json/.terraform/modules/copy/main.tf", BACKEND),
        ("examples/basic/main.tf", ""),
        ("examples/deployed/main.tf", BACKEND),
        ("lib/called/main.tf", ""),
        ("lib/from-json/main.tf", ""),
        ("lib/from-windows/main.tf", ""),
        ("modules/unused/main.tf", ""),
        ("notes/.hidden.tf", ""),
        (".github/sample/main.tf", ""),
        ("lib/from-latin/main.tf", ""),
    ]);
    project.write(
        "latin.tf",
        b"# caf\xe9\nmodule \"b\" { source = \"./lib/from-latin\" }",
    );
    assert_eq!(
        project.waves(&[]),
        ["default envs/json envs/windows examples/deployed"]
    );
}

#[test]
fn opentofu_is_known_by_its_files_or_its_lock() {
    let lock = "provider \"registry.opentofu.org/hashicorp/aws\" {}";
    let project = Project::with(&[
        ("a/main.tofu", ""),
        ("b/main.tf", ""),
        ("b/.terraform.lock.hcl", lock),
        ("c/main.tf", ""),
    ]);
    let stacks = &project.stacks(&[])["stacks"];
    assert_eq!(
        [0, 1, 2].map(|at| &stacks[at]["tool"]),
        ["tofu", "tofu", "terraform"]
    );
}

#[test]
fn terragrunt_units_follow_their_includes() {
    let project = Project::new();
    project.copy("terragrunt", ".");
    assert_eq!(
        project.waves(&[]),
        ["live/net", "live/db", "live/app", "live/cache"]
    );
    let cache = &project.stacks(&[])["stacks"][3];
    assert_eq!(cache["after"], json!(["live/app", "live/db"]));
    assert_eq!(
        cache["paths"],
        json!(["catalog/cache", "common/cache.hcl", "live/env.hcl"])
    );
    let db = &project.stacks(&[])["stacks"][1];
    assert_eq!(db["tool"], "terragrunt");
    assert_eq!(
        db["paths"],
        json!([
            "common/service.hcl",
            "live/env.hcl",
            "modules/label",
            "modules/service",
            "root.hcl"
        ])
    );
}

#[test]
fn a_parent_terragrunt_file_is_no_unit() {
    let unit = "include {\n  path = find_in_parent_folders()\n}\n";
    let project = Project::with(&[
        ("terragrunt.hcl", "terraform { source = \"tfr:///a/b/c\" }"),
        ("a/terragrunt.hcl", unit),
    ]);
    assert_eq!(project.waves(&[]), ["a"]);
}

#[test]
fn the_settings_name_stacks_and_can_make_several_of_a_directory() {
    let project = Project::with(&[
        ("app/main.tf", ""),
        ("dns/main.tf", ""),
        ("infra/net/main.tf", ""),
    ]);
    project.settings(
        "stacks:
          dev: {dir: app, workspace: dev, var_files: [../vars/dev.tfvars], after: [network]}
          prod: {dir: ./app/, workspace: prod, after: [dev]}
          network: {paths: [infra/net/**]}",
    );
    assert_eq!(project.waves(&[]), ["dns network", "dev", "prod"]);
    let stacks = &project.stacks(&[])["stacks"];
    assert_eq!(
        (&stacks[1]["dir"], &stacks[2]["paths"]),
        (&json!("infra/net"), &json!(["vars/dev.tfvars"]))
    );
}

#[test]
fn a_directory_that_cannot_be_a_name_is_refused() {
    let error = fails(&mut Project::with(&[("my stack/main.tf", "")]).planward(&["stacks"]));
    assert!(error.contains("\"my stack\""), "{error}");
    let twins = Project::with(&[("main.tf", ""), ("Default/main.tf", "")]);
    assert!(fails(&mut twins.planward(&["stacks"])).contains("another stack is named"));
}

#[test]
fn a_broken_file_is_a_warning_and_its_stack_stays() {
    let project = Project::with(&[
        ("a/main.tf", "\nlocals { made-up-4411"),
        ("b/terragrunt.hcl", "{"),
    ]);
    let (stdout, stderr) = succeeds(&mut project.planward(&["stacks"]));
    assert_eq!(stdout.lines().count(), 3);
    assert!(
        stderr.contains("a/main.tf, line 2") && !stderr.contains("4411"),
        "{stderr}"
    );
}

#[test]
fn circles_in_modules_and_locals_end() {
    let looping = "module \"m\" { source = \"../b\" }\nlocals {\na = \"${local.a}${local.a}\"\nb = file(local.a)\n}\n";
    let unit = "include {\npath = \"${get_parent_terragrunt_dir()}/${path_relative_to_include()}\"\n}\nterraform { source = \"../b\" }";
    let project = Project::with(&[
        ("a/main.tf", looping),
        ("b/main.tf", looping),
        ("c/terragrunt.hcl", unit),
        (
            "d/terragrunt.hcl",
            "terraform { source = local.me.locals.a }\nlocals {\nme = read_terragrunt_config(\"terragrunt.hcl\")\na = local.me.locals.a\n}",
        ),
    ]);
    assert_eq!(project.waves(&[]), ["a c d"]);
}

#[test]
fn the_settings_can_say_what_is_no_stack() {
    let project = Project::with(&[
        ("app/main.tf", ""),
        ("templates/{{name}}/main.tf", "{{ header }}"),
        ("test/kept/main.tf", ""),
        ("test/setup/main.tf", BACKEND),
    ]);
    assert!(fails(&mut project.planward(&["stacks"])).contains("`not_stacks`"));
    project.settings("not_stacks: [templates, test/*]\nstacks: {kept: {dir: test/kept}}");
    assert_eq!(project.waves(&[]), ["app kept"]);
    assert_eq!(succeeds(&mut project.planward(&["stacks"])).1, "");
}

#[test]
fn a_units_source_that_takes_a_run_to_know_is_a_warning_unless_it_is_remote() {
    for (start, warns) in [
        ("", true),
        ("../lib/", true),
        ("git::https://example.com/a?ref=", false),
    ] {
        let unit = format!("terraform {{ source = \"{start}${{get_env(\"A\")}}\" }}");
        let project = Project::with(&[("a/terragrunt.hcl", &unit)]);
        let (_, stderr) = succeeds(&mut project.planward(&["stacks"]));
        assert_eq!(
            stderr.contains("cannot work out its `source`"),
            warns,
            "{start}"
        );
    }
}
