//! Times `planward stacks` on generated repositories of 200 and 2,000 roots.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use tempfile::TempDir;

const SIZES: [usize; 2] = [200, 2000];
const RUNS: usize = 9;

/// Ten times the roots may take this many times as long.
const MAX_RATIO: f64 = 12.0;

fn main() -> ExitCode {
    let repositories = SIZES.map(generate);
    let cases: [(&str, &[&str]); 2] = [
        ("all stacks", &[]),
        ("--changed-since", &["--changed-since", "HEAD~1"]),
    ];
    println!(
        "{:16} {:>10} {:>12} {:>6}   (best of {RUNS})",
        "", "200 roots", "2,000 roots", "ratio"
    );
    let mut is_linear = true;
    for (name, args) in cases {
        let mut best = [Duration::MAX; 2];
        // The sizes take turns, so that other load on the machine falls on both.
        for _ in 0..RUNS {
            for (at, repository) in repositories.iter().enumerate() {
                best[at] = best[at].min(time(repository.path(), args, SIZES[at]));
            }
        }
        let ratio = best[1].div_duration_f64(best[0]);
        println!(
            "{name:16} {:>10.1?} {:>12.1?} {ratio:>6.1}",
            best[0], best[1]
        );
        is_linear &= ratio <= MAX_RATIO;
    }
    if is_linear {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn time(repository: &Path, args: &[&str], roots: usize) -> Duration {
    let mut command = Command::new(env!("CARGO_BIN_EXE_planward"));
    command.current_dir(repository).arg("stacks").args(args);
    let started = Instant::now();
    let output = command.output().unwrap();
    let elapsed = started.elapsed();
    let rows = String::from_utf8(output.stdout).unwrap().lines().count();
    assert!(
        output.status.success() && rows > roots,
        "{rows} rows for {roots} roots"
    );
    elapsed
}

/// Each root has a backend, ten resources and a module that a tenth of them share, and reads the
/// state of an earlier one. The last commit edits a module that all use, and deletes a root.
fn generate(roots: usize) -> TempDir {
    let repository = TempDir::new().unwrap();
    let write = |path: &str, text: &str| {
        let path = repository.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let git = |args: &[&str]| {
        let mut command = Command::new("git");
        command.current_dir(repository.path());
        command.args([
            "-c",
            "user.name=bench",
            "-c",
            "user.email=bench@example.com",
            "-c",
            "gc.auto=0",
        ]);
        assert!(command.args(args).output().unwrap().status.success());
    };
    let resource = |number| {
        format!(
            "resource \"aws_sqs_queue\" \"q{number}\" {{\n  name = \"${{var.name}}-{number}\"\n  tags = {{ Team = \"a\" }}\n}}\n"
        )
    };
    let resources: String = (0..10).map(resource).collect();
    write("modules/base/main.tf", &resources);
    for module in 0..10 {
        write(
            &format!("modules/m{module}/main.tf"),
            "module \"base\" { source = \"../base\" }\n",
        );
    }
    for root in 0..=roots {
        let state = |number| format!("bucket = \"state\"\nkey = \"s{number}\"\n");
        let links = format!(
            "terraform {{\nbackend \"s3\" {{\n{}}}\n}}\n\
             data \"terraform_remote_state\" \"up\" {{\nbackend = \"s3\"\nconfig = {{\n{}}}\n}}\n\
             module \"m\" {{ source = \"../../modules/m{}\" }}\n",
            state(root),
            state(root / 2),
            root % 10
        );
        write(&format!("stacks/s{root}/main.tf"), &resources);
        write(&format!("stacks/s{root}/links.tf"), &links);
    }
    git(&["init"]);
    git(&["add", "."]);
    git(&["commit", "--message", "Add the stacks"]);
    write("modules/base/main.tf", "");
    git(&["rm", "-r", &format!("stacks/s{roots}")]);
    git(&["commit", "--all", "--message", "Change them all"]);
    repository
}
