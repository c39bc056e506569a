//! The main job from end to end, with a real plan that holds a password.

use planward_testkit::cast::{AUTHOR, MAINTAINER, TRIAGER};
use planward_testkit::{Job, Mode, Status, Tool, World};

use crate::cloud::{BINARY, Cloud};

const PASSWORDS: [&str; 3] = [
    "first-Hq4-marmalade-Zr8",
    "second-Wm2-porridge-Kt5",
    "third-Lc7-kedgeree-Pv3",
];

/// `output` is a copy of `input` that the state does not mark.
fn database(engine: &str) -> String {
    format!(
        r#"
variable "password" {{
  sensitive = true
}}

resource "terraform_data" "database" {{
  triggers_replace = "{engine}"
  input            = {{ address = "db.internal", login = var.password }}
}}
"#
    )
}

fn with_password(job: Job, password: &str) -> Job {
    job.write("secret.auto.tfvars", format!("password = {password:?}\n"));
    job
}

#[test]
fn a_replacement_is_shown_without_its_password_held_approved_and_refused_once_stale() {
    for mode in Mode::BOTH {
        let cloud = Cloud::new(Tool::Terraform);
        let world = World::builder(BINARY, mode)
            .file("backend.tf", &cloud.backend("default"))
            .file("main.tf", &database("mysql"))
            .start();
        let by_hand = with_password(world.job(world.repo.on_schedule()), PASSWORDS[0]);
        cloud.terraform(&by_hand, ".").apply();
        let run = |job, command| {
            let step = cloud.run(with_password(job, PASSWORDS[1]), command);
            assert!(!PASSWORDS.iter().any(|password| step.contains(password)));
            step
        };

        let pr = world.open_pr_with([("main.tf", &*database("postgres"))]);
        run(pr.plan_job(), "submit").exits(0);
        let comment = pr.comment();
        assert!(comment.contains("terraform_data.database") && comment.contains("postgres"));
        assert_eq!(pr.status(), Status::Failed);
        run(pr.plan_job(), "verify").exits(4);
        for who in [AUTHOR, TRIAGER] {
            pr.approve(who);
            assert_eq!(pr.status(), Status::Failed);
            run(pr.plan_job(), "verify").exits(4);
        }

        pr.approve(MAINTAINER);
        assert_eq!(pr.status(), Status::Passed);
        pr.merge();
        run(pr.apply_job(), "verify").exits(0);

        let by_hand = with_password(by_hand, PASSWORDS[2]);
        cloud.terraform(&by_hand, ".").apply();
        run(pr.apply_job(), "verify")
            .exits(3)
            .says("terraform_data.database");
        for password in PASSWORDS {
            world.assert_never_saw(password);
        }
    }
}
