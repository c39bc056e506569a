//! What outlives a job: the stacks' states, and files through which a test steers a provisioner.

use std::path::PathBuf;

use planward_testkit::{Job, Mode, Outcome, Terraform, Tool, World, cast::MAINTAINER, eventually};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_planward");

pub struct Cloud {
    pub tool: Tool,
    directory: TempDir,
}

impl Cloud {
    pub fn new(tool: Tool) -> Self {
        let directory = TempDir::new().unwrap();
        Self { tool, directory }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn state_path(&self, stack: &str) -> PathBuf {
        self.path(&format!("{stack}.tfstate"))
    }

    pub fn state(&self, stack: &str) -> String {
        std::fs::read_to_string(self.state_path(stack)).unwrap()
    }

    pub fn backend(&self, stack: &str) -> String {
        let path = self.state_path(stack);
        format!("terraform {{\n  backend \"local\" {{\n    path = {path:?}\n  }}\n}}\n")
    }

    /// A world whose one stack, `default`, has this configuration on `main`, applied.
    pub fn world(&self, mode: Mode, main: &str) -> World {
        println!("{:?}, {mode:?}", self.tool);
        let world = World::builder(BINARY, mode)
            .file("backend.tf", &self.backend("default"))
            .file("main.tf", main)
            .start();
        self.apply_by_hand(&world, ".");
        world
    }

    pub fn apply_by_hand(&self, world: &World, directory: &str) {
        let job = world.job(world.repo.on_dispatch(MAINTAINER, "main"));
        self.terraform(&job, directory).apply();
    }

    /// The tool, initialised in a directory of the job's checkout.
    pub fn terraform(&self, job: &Job, directory: &str) -> Terraform {
        let terraform = Terraform::at(self.tool, job.workspace().join(directory));
        terraform.init();
        terraform
    }

    /// Plans the stack `default` into the file `tfplan`.
    pub fn plan(&self, job: Job) -> Job {
        self.terraform(&job, ".").plan("tfplan");
        job
    }

    /// Plans it, and runs `planward COMMAND tfplan`.
    pub fn run(&self, job: Job, command: &str) -> Outcome {
        self.plan(job).planward(&[command, "tfplan"])
    }

    pub fn touch(&self, name: &str) {
        std::fs::write(self.path(name), "").unwrap();
    }

    #[track_caller]
    pub fn wait_for(&self, name: &str) {
        assert!(eventually(|| self.path(name).exists()), "no {name}");
    }
}

/// A resource that is replaced when `version` changes.
pub fn resource(name: &str, version: u32) -> String {
    format!(
        "resource \"terraform_data\" \"{name}\" {{\n  triggers_replace = \"{name}-v{version}\"\n}}\n"
    )
}
