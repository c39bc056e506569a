//! Three stacks that share a module, from discovery to an ordered apply.

use std::process::Command;

use planward_testkit::cast::{MAINTAINER, SECOND_MAINTAINER};
use planward_testkit::{Job, Mode, Outcome, Status, Tool, World};
use serde_json::Value;

use crate::cloud::{BINARY, Cloud};

const STACKS: [&str; 3] = ["network", "database", "app"];
const MODULE: &str = "modules/server/main.tf";

fn module(image: &str) -> String {
    format!(
        r#"
variable "name" {{}}

resource "terraform_data" "server" {{
  triggers_replace = "{image}"
  input            = var.name
}}

output "name" {{
  value = var.name
}}
"#
    )
}

fn root(cloud: &Cloud, stack: &str, upstream: Option<&str>) -> String {
    let mut name = format!("{stack:?}");
    let mut text = cloud.backend(stack);
    if let Some(upstream) = upstream {
        let path = cloud.state_path(upstream);
        text += &format!(
            "data \"terraform_remote_state\" \"upstream\" {{\n  backend = \"local\"\n  config  = {{ path = {path:?} }}\n}}\n"
        );
        name = format!("\"${{data.terraform_remote_state.upstream.outputs.name}}/{stack}\"");
    }
    text + &format!(
        "module \"server\" {{\n  source = \"../modules/server\"\n  name   = {name}\n}}\n\
         output \"name\" {{\n  value = module.server.name\n}}\n"
    )
}

/// Each stack that `planward stacks` finds in the job's checkout, in the order of its wave.
fn discover(job: &Job) -> Vec<String> {
    let listing = job.planward(&["stacks", "--format", "json"]).exits(0);
    let listing: Value = serde_json::from_str(&listing.stdout).unwrap();
    let stacks = listing["stacks"].as_array().unwrap().iter().zip(1..);
    let name = |(stack, wave): (&Value, u64)| {
        assert_eq!(stack["wave"], wave);
        stack["name"].as_str().unwrap().to_owned()
    };
    stacks.map(name).collect()
}

/// Runs `planward COMMAND` on a fresh plan, in the stack's directory.
fn run(cloud: &Cloud, job: &Job, command: &str, stack: &str) -> Outcome {
    cloud.terraform(job, stack).plan("tfplan");
    let mut step = job.command(&[command, "tfplan", "--stack", stack]);
    Outcome::of(step.current_dir(job.workspace().join(stack)))
}

#[test]
fn three_stacks_are_planned_approved_by_their_owners_and_applied_in_order() {
    // The order is in the source alone.
    let settings = "stacks:
      network: {dir: network, paths: [network, modules], users: [maintainer]}
      database: {dir: database, paths: [database, modules], users: [second-maintainer]}
      app: {dir: app, paths: [app, modules]}";
    for mode in Mode::BOTH {
        println!("{mode:?}");
        let cloud = Cloud::new(Tool::Terraform);
        let world = World::builder(BINARY, mode)
            .settings(settings)
            .file(MODULE, &module("bookworm"))
            .file("network/main.tf", &root(&cloud, "network", None))
            .file(
                "database/main.tf",
                &root(&cloud, "database", Some("network")),
            )
            .file("app/main.tf", &root(&cloud, "app", Some("database")))
            .start();
        STACKS
            .iter()
            .for_each(|stack| cloud.apply_by_hand(&world, stack));

        let pr = world.open_pr_with([(MODULE, &*module("trixie"))]);
        let first = pr.plan_job();
        assert_eq!(discover(&first), STACKS);
        for stack in STACKS {
            run(&cloud, &world.matrix_job(&first), "submit", stack).exits(0);
        }
        pr.finish(&first, "success");
        pr.approve(MAINTAINER);
        assert_eq!(pr.status(), Status::Failed);
        assert!(pr.status_text().starts_with("Needs approval: database"));
        pr.approve(SECOND_MAINTAINER);
        assert_eq!(pr.status(), Status::Passed);

        pr.merge();
        let job = pr.apply_job();
        for (position, stack) in STACKS.into_iter().enumerate() {
            for later in &STACKS[position + 1..] {
                run(&cloud, &job, "apply", later)
                    .exits(4)
                    .says("comes after");
                assert!(cloud.state(later).contains("bookworm"));
            }
            run(&cloud, &job, "apply", stack).exits(0);
            assert!(cloud.state(stack).contains("trixie"));
        }
        let comments = pr.comments().into_iter().map(|comment| comment.body);
        assert_eq!(
            comments.collect::<String>().matches("Applied at").count(),
            3
        );
    }
}

fn unit(cloud: &Cloud, stack: &str, upstream: Option<&str>) -> String {
    let path = cloud.state_path(stack);
    let mut text = format!(
        r#"
terraform {{
  source = "../modules/server"
}}

remote_state {{
  backend  = "local"
  generate = {{ path = "backend.tf", if_exists = "overwrite" }}
  config   = {{ path = {path:?} }}
}}
"#
    );
    let Some(upstream) = upstream else {
        return text + &format!("inputs = {{ name = {stack:?} }}\n");
    };
    text += &format!("dependency \"upstream\" {{\n  config_path = \"../{upstream}\"\n}}\n");
    text + &format!("inputs = {{ name = \"${{dependency.upstream.outputs.name}}/{stack}\" }}\n")
}

/// Runs Terragrunt in the job's checkout, with the job's environment.
#[track_caller]
fn terragrunt(job: &Job, args: &[&str]) {
    let step = job.command(&[]);
    let mut command = Command::new("terragrunt");
    command.env_clear().envs(
        step.get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    Outcome::of(command.args(args).current_dir(job.workspace())).exits(0);
}

#[test]
fn terragrunts_units_are_discovered_submitted_as_a_directory_and_applied() {
    let cloud = Cloud::new(Tool::Tofu);
    let world = World::builder(BINARY, Mode::Service)
        .file(MODULE, &module("bookworm"))
        .file("network/terragrunt.hcl", &unit(&cloud, "network", None))
        .file(
            "database/terragrunt.hcl",
            &unit(&cloud, "database", Some("network")),
        )
        .file("app/terragrunt.hcl", &unit(&cloud, "app", Some("database")))
        .start();
    let unattended = |job: Job| job.env("TG_NON_INTERACTIVE", "true");
    let by_hand = unattended(world.job(world.repo.on_schedule()));
    terragrunt(&by_hand, &["run", "--all", "apply"]);

    let pr = world.open_pr_with([(MODULE, &*module("trixie"))]);
    let job = unattended(pr.plan_job());
    assert_eq!(discover(&job), STACKS);
    terragrunt(
        &job,
        &[
            "run",
            "--all",
            "--out-dir",
            "binary",
            "--json-out-dir",
            "plans",
            "plan",
        ],
    );
    job.planward(&["submit", "plans"]).exits(0);
    let comment = pr.comment();
    for stack in STACKS {
        let is_its_row = |line: &str| line.starts_with('|') && line.contains(&format!("`{stack}`"));
        let row = comment.lines().find(|line| is_its_row(line));
        assert!(
            row.is_some_and(|row| row.contains("Needs approval")),
            "{comment}"
        );
    }

    pr.approve(MAINTAINER);
    pr.merge();
    let job = unattended(pr.apply_job());
    terragrunt(&job, &["run", "--all", "--out-dir", "binary", "plan"]);
    let apply = |stack: &str| {
        let plan = format!("../binary/{stack}/tfplan.tfplan");
        let mut step = job.command(&["apply", &plan, "--stack", stack, "--tool", "terragrunt"]);
        Outcome::of(step.current_dir(job.workspace().join(stack)))
    };
    apply("database").exits(4).says("comes after `network`");
    apply("network").exits(0);
    apply("database").exits(0);
    assert!(cloud.state("database").contains("trixie"));
}
