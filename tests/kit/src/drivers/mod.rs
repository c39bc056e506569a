//! Drivers for the real programs: planward's service and CLI, Terraform and OpenTofu.

mod browser;
mod database;
mod job;
mod plan;
mod postgres;
mod pull_request;
mod service;
mod sql;
mod step;
mod terraform;
mod world;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use browser::Browser;
pub use job::{Job, Outcome};
pub use plan::Plan;
pub use postgres::Postgres;
pub use pull_request::PullRequest;
pub use service::{Port, Service};
pub use sql::Sql;
pub use step::Step;
pub use terraform::{Terraform, Tool};
pub use world::{Mode, Status, World, WorldBuilder};

/// Polls until the condition holds. False if it has not after a minute.
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(60);
    let mut pause = Duration::from_millis(1);
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(25));
    }
    true
}

/// A command that inherits no credentials or proxies, and keeps Terraform off the network.
fn isolated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("CHECKPOINT_DISABLE", "1")
        .env("AWS_EC2_METADATA_DISABLED", "true");
    for name in ["PATH", "TF_CLI_CONFIG_FILE"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    command
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
fn stdout_of(command: &mut Command) -> String {
    let program = command.get_program().to_owned();
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program:?}: {error}"));
    assert!(
        output.status.success(),
        "{program:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Writes a file, and the directories above it.
fn write_file(path: &Path, content: &[u8]) -> PathBuf {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
    path.to_owned()
}
