//! Each kind of drift, caused for real.

use std::fs;

use planward_testkit::{Job, Mode, Tool, World};

use crate::cloud::Cloud;

const OUTSIDE: &str = "Edited outside Terraform";
const UNAPPLIED: &str = "Merged but never applied";
const INPUT: &str = "From a provider or an outside input";

/// `motd` can be edited by hand, and `watcher` waits for it. `server` follows the file `image`.
fn main_tf(cloud: &Cloud, size: &str) -> String {
    let (motd, image) = (cloud.path("motd"), cloud.path("image"));
    format!(
        r#"
resource "local_file" "motd" {{
  filename = {motd:?}
  content  = "Welcome"
}}

resource "terraform_data" "watcher" {{
  input = local_file.motd.id
}}

data "local_file" "image" {{
  filename = {image:?}
}}

resource "terraform_data" "server" {{
  input = data.local_file.image.content
}}

resource "terraform_data" "disk" {{
  input = "{size}"
}}
"#
    )
}

/// Checks for drift, and returns whether the issue is open, then each heading and address in it.
fn check(cloud: &Cloud, world: &World) -> (bool, Vec<String>) {
    cloud.run(scheduled(world), "drift").exits(0);
    let [issue] = &world.repo.issues()[..] else {
        panic!("not one issue");
    };
    let lines = issue.body.as_deref().unwrap().lines();
    let named = lines.filter_map(|line| {
        line.strip_prefix("### ")
            .or_else(|| line.strip_prefix("- `")?.split('`').next())
    });
    (issue.is_open(), named.map(String::from).collect())
}

fn scheduled(world: &World) -> Job {
    world.job(world.repo.on_schedule())
}

#[test]
fn each_cause_is_named_and_the_issue_is_closed_when_clean() {
    for (mode, tool) in [
        (Mode::Service, Tool::Terraform),
        (Mode::ActionAlone, Tool::Terraform),
        (Mode::ActionAlone, Tool::Tofu),
    ] {
        let cloud = Cloud::new(tool);
        fs::write(cloud.path("image"), "v1").unwrap();
        let world = cloud.world(mode, &main_tf(&cloud, "small"));
        let assert_open = |named: &[&str]| {
            assert_eq!(
                check(&cloud, &world),
                (true, named.iter().map(|it| it.to_string()).collect())
            )
        };
        let assert_closed = || assert_eq!(check(&cloud, &world), (false, Vec::new()));

        fs::write(cloud.path("motd"), "Edited").unwrap();
        assert_open(&[OUTSIDE, "local_file.motd", "terraform_data.watcher"]);
        cloud.apply_by_hand(&world, ".");
        assert_closed();

        let pr = world.open_pr_with([("main.tf", &*main_tf(&cloud, "large"))]);
        cloud.run(pr.plan_job(), "submit").exits(0);
        pr.merge();
        assert_open(&[UNAPPLIED, "terraform_data.disk"]);

        // No clean check comes between, so only the apply's record shows that the code is not to blame.
        cloud.run(pr.apply_job(), "apply").exits(0);
        fs::write(cloud.path("image"), "v2").unwrap();
        assert_open(&[INPUT, "terraform_data.server"]);

        let job = scheduled(&world);
        let terraform = cloud.terraform(&job, ".");
        for partial in ["-target=terraform_data.disk", "-refresh-only"] {
            terraform.run(&["plan", "-out=tfplan", partial]);
            job.planward(&["drift", "tfplan"])
                .exits(1)
                .says("leaves out some of the stack");
        }

        cloud.apply_by_hand(&world, ".");
        assert_closed();
    }
}
