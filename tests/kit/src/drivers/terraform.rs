//! Real Terraform or OpenTofu in a temporary directory, with local state.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{isolated, stdout_of, write_file};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Terraform,
    Tofu,
}

impl Tool {
    pub const BOTH: [Self; 2] = [Self::Terraform, Self::Tofu];

    pub fn program(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::Tofu => "tofu",
        }
    }
}

pub struct Terraform {
    tool: Tool,
    directory: PathBuf,
    home: TempDir,
}

impl Terraform {
    #[track_caller]
    pub fn new(tool: Tool) -> Self {
        // Without the mirror's settings, `init` would look for providers on the network.
        let mirrored = std::env::var_os("TF_CLI_CONFIG_FILE").is_some();
        assert!(
            mirrored,
            "TF_CLI_CONFIG_FILE is not set: source .ci/tools.sh"
        );
        let home = TempDir::new().unwrap();
        Self {
            tool,
            directory: home.path().to_owned(),
            home,
        }
    }

    /// Works in a directory that exists, such as one in a job's checkout.
    #[track_caller]
    pub fn at(tool: Tool, directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            ..Self::new(tool)
        }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn write(&self, path: &str, content: &str) -> &Self {
        write_file(&self.directory().join(path), content.as_bytes());
        self
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = isolated(self.tool.program());
        command
            .args(args)
            .current_dir(self.directory())
            .env("HOME", self.home.path());
        command.env("TF_IN_AUTOMATION", "1").env("TF_INPUT", "0");
        command
    }

    /// Runs a command that must succeed, and returns what it printed.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        stdout_of(&mut self.command(args))
    }

    #[track_caller]
    pub fn init(&self) -> &Self {
        self.run(&["init", "-no-color"]);
        self
    }

    #[track_caller]
    pub fn apply(&self) -> &Self {
        self.run(&["apply", "-no-color", "-auto-approve"]);
        self
    }

    /// Saves a binary plan under that name, and returns its path.
    #[track_caller]
    pub fn plan(&self, file: &str) -> PathBuf {
        self.run(&["plan", "-no-color", "-out", file]);
        self.directory().join(file)
    }

    #[track_caller]
    pub fn show_json(&self, plan: &Path) -> String {
        self.run(&["show", "-json", plan.to_str().unwrap()])
    }

    /// Plans, and returns the JSON.
    #[track_caller]
    pub fn plan_json(&self) -> String {
        self.show_json(&self.plan("latest.tfplan"))
    }
}
