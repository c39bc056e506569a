//! `review`, `fingerprint` and `verify --against` on binary plan files of both tools.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Output};

use planward_testkit::{Terraform, Tool};

const STACK: &str = r#"
resource "random_password" "db" {
  length  = 24
  special = false
  keepers = { generation = GENERATION }
}

resource "terraform_data" "app" {
  input = { phrase = random_password.db.result }
}

output "phrase" {
  value     = random_password.db.result
  sensitive = true
}
"#;

fn planward(directory: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_planward"));
    command.args(args).current_dir(directory);
    command
}

#[track_caller]
fn printed(command: &mut Command, code: i32) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert_eq!(status.code(), Some(code), "{printed}");
    printed
}

#[test]
fn a_plan_file_is_read_by_the_tool_that_made_it() {
    for tool in [Tool::Terraform, Tool::Tofu] {
        let stack = Terraform::new(tool);
        let here = stack.directory();
        stack
            .write("main.tf", &STACK.replace("GENERATION", "1"))
            .init()
            .apply();
        let password = stack.run(&["output", "-raw", "phrase"]);
        stack.write("main.tf", &STACK.replace("GENERATION", "2"));
        let file = stack.plan("tfplan");
        stack.write("plan.json", &stack.show_json(&file));

        let review = printed(
            &mut planward(here, &["review", "tfplan", "--format", "json"]),
            0,
        );
        assert_eq!(
            review,
            printed(
                &mut planward(here, &["review", "plan.json", "--format", "json"]),
                0
            )
        );
        assert!(
            review.contains("\"replace\":1") && !review.contains(password.trim()),
            "{review}"
        );

        let elsewhere = tempfile::tempdir().unwrap();
        let fingerprint = printed(
            &mut planward(elsewhere.path(), &["fingerprint", file.to_str().unwrap()]),
            0,
        );
        assert!(review.contains(fingerprint.trim()));
        assert_eq!(
            printed(
                planward(here, &["fingerprint", "-"]).stdin(File::open(&file).unwrap()),
                0
            ),
            fingerprint
        );

        stack.write("review.json", &review).plan("again");
        printed(
            &mut planward(here, &["verify", "again", "--against", "review.json"]),
            0,
        );
        stack
            .write("main.tf", &STACK.replace("GENERATION", "3"))
            .plan("edited");
        let said = printed(
            &mut planward(here, &["verify", "edited", "--against", "review.json"]),
            3,
        );
        assert!(said.contains("keepers.generation"), "{said}");
    }
}
