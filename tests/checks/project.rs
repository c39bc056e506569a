//! A directory of Terraform source in which to run the binary. Also used by `stacks` and `live`.
#![allow(dead_code, reason = "each test binary uses a part of this")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures/checks")
        .join(path)
}

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::new();
        files
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn settings(&self, yaml: &str) {
        self.write(".github/planward.yml", yaml);
    }

    /// Copies a directory of `fixtures/checks` into `dir`.
    pub fn copy(&self, from: &str, dir: &str) {
        let from = fixture(from);
        let entries = walkdir::WalkDir::new(&from).into_iter().map(Result::unwrap);
        for file in entries.filter(|it| it.file_type().is_file()) {
            let to = Path::new(dir).join(file.path().strip_prefix(&from).unwrap());
            self.write(to.to_str().unwrap(), fs::read(file.path()).unwrap());
        }
    }

    /// A program that runs here, and sees nothing of the machine's settings or of a CI run.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path())
            .env_clear()
            .env("HOME", self.path())
            .envs(std::env::var_os("PATH").map(|it| ("PATH", it)));
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let mut command = self.command("git");
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        succeeds(command.args(args)).0.trim().into()
    }

    pub fn commit(&self) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", "Change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Commits what is there to `main`, and starts a branch.
    pub fn branch_off(&self) -> String {
        self.git(&["init", "--initial-branch", "main"]);
        let base = self.commit();
        self.git(&["switch", "--create", "change"]);
        base
    }

    pub fn planward(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_planward"));
        command.args(args);
        command
    }

    pub fn review(&self, plan: &Path, args: &[&str]) -> Command {
        let mut command = self.planward(&["review", "--format", "json"]);
        command.arg(plan).args(args);
        command
    }

    /// The findings on the plan of one of the cases in `fixtures/checks`.
    pub fn findings(&self, case: &str, args: &[&str]) -> Findings {
        Findings::of(&mut self.review(&fixture(case).join("plan.json"), args))
    }

    /// Each wave of `planward stacks`, as its names with spaces between.
    pub fn waves(&self, args: &[&str]) -> Vec<String> {
        let mut waves: Vec<Vec<&str>> = Vec::new();
        let listing = self.stacks(args);
        for stack in listing["stacks"].as_array().unwrap() {
            waves.resize(stack["wave"].as_u64().unwrap() as usize, Vec::new());
            waves
                .last_mut()
                .unwrap()
                .push(stack["name"].as_str().unwrap());
        }
        waves.iter().map(|wave| wave.join(" ")).collect()
    }

    pub fn stacks(&self, args: &[&str]) -> Value {
        let output = succeeds(self.planward(&["stacks", "--format", "json"]).args(args));
        serde_json::from_str(&output.0).unwrap()
    }
}

/// Standard output and standard error.
pub fn succeeds(command: &mut Command) -> (String, String) {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().expect("the program is installed");
    let [stdout, stderr] = [stdout, stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(status.success(), "{command:?}: {stderr}");
    (stdout, stderr)
}

/// Standard error, which must say what to do.
pub fn fails(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    assert!(stderr.contains("\nhelp: "), "{stderr}");
    stderr
}

#[derive(Debug, Deserialize)]
pub struct Finding {
    pub id: String,
    pub severity: String,
    #[serde(default)]
    pub address: String,
    pub message: String,
    pub snippet: Option<String>,
    #[serde(default)]
    pub location: Value,
    pub accepted: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Findings {
    pub findings: Vec<Finding>,
}

impl Findings {
    pub fn of(review: &mut Command) -> Self {
        serde_json::from_str(&succeeds(review).0).unwrap()
    }

    pub fn with_id<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Finding> {
        self.findings.iter().filter(move |it| it.id == id)
    }

    /// Where a check fired, in order.
    pub fn addresses<'a>(&'a self, id: &'a str) -> Vec<&'a str> {
        let mut addresses: Vec<&str> = self.with_id(id).map(|it| it.address.as_str()).collect();
        addresses.sort_unstable();
        addresses
    }

    pub fn get<'a>(&'a self, id: &'a str, address: &str) -> &'a Finding {
        let found = self.with_id(id).find(|it| it.address == address);
        found.unwrap_or_else(|| panic!("no {id} at {address:?} in {self:#?}"))
    }

    #[track_caller]
    pub fn assert_says(&self, id: &str, address: &str, words: &str) {
        let message = &self.get(id, address).message;
        assert!(message.contains(words), "{message}");
    }
}
