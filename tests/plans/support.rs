//! Runs the binary in a scratch directory, and writes small plans.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use planward::checks::Evidence;
use planward::config::Config;
use planward::names::StackName;
use planward::plan::Plan;
use planward::render::{markdown, text};
use planward::review::{self, Options, Review};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const FORMATS: [&str; 3] = ["text", "markdown", "json"];

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A plan that `fixtures/regenerate.sh` made.
pub fn fixture(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(in_project("fixtures").join(path)).unwrap()).unwrap()
}

/// A working directory and an environment.
pub struct Shell {
    dir: TempDir,
    env: Vec<(String, String)>,
}

pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Shell {
    pub fn new() -> Self {
        Self {
            dir: tempfile::tempdir().unwrap(),
            env: Vec::new(),
        }
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn settings(self, yaml: &str) -> Self {
        std::fs::create_dir_all(self.dir.path().join(".github")).unwrap();
        self.write(".github/planward.yml", yaml);
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.dir.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_planward"));
        command
            .args(args)
            .current_dir(&self.dir)
            .env_clear()
            .envs(self.env.iter().cloned())
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    pub fn review(&self, plan: &Value, format: &str) -> String {
        self.write("plan.json", plan.to_string());
        self.run(&["review", "plan.json", "--format", format])
            .exits(0)
            .out
    }

    pub fn verify(&self, plan: &Value, review: &str) -> Ran {
        self.write("plan.json", plan.to_string());
        self.write("review.json", review);
        self.run(&["verify", "plan.json", "--against", "review.json"])
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self {
            code: output.status.code(),
            out,
            err,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.out, self.err);
        self
    }
}

/// The text review of a plan, with no settings.
pub fn text_of(plan: &Value) -> String {
    Shell::new().review(plan, "text")
}

#[track_caller]
pub fn has(text: &str, wanted: &[&str]) {
    for it in wanted {
        assert!(text.contains(it), "no {it:?} in:\n{text}");
    }
}

#[track_caller]
pub fn lacks(text: &str, unwanted: &[&str]) {
    for it in unwanted {
        assert!(!text.contains(it), "{it:?} is in:\n{text}");
    }
}

pub fn plan(changes: impl IntoIterator<Item = Value>) -> Value {
    json!({"format_version": "1.2", "planned_values": {}, "resource_changes": changes.into_iter().collect::<Vec<_>>()})
}

/// An entry of `resource_changes`. `actions` has commas between them.
pub fn change(address: &str, actions: &str, before: Value, after: Value) -> Value {
    let actions: Vec<&str> = actions.split(',').collect();
    json!({
        "address": address, "mode": "managed", "provider_name": "example.com/acme/shop",
        "change": {
            "actions": actions, "before": before, "after": after,
            "after_unknown": {}, "before_sensitive": {}, "after_sensitive": {},
        },
    })
}

pub fn create(address: &str, after: Value) -> Value {
    change(address, "create", Value::Null, after)
}

pub fn update(address: &str, before: Value, after: Value) -> Value {
    change(address, "update", before, after)
}

pub fn delete(address: &str, before: Value) -> Value {
    change(address, "delete", before, Value::Null)
}

/// An entry with one field of its `change` set.
pub fn with(mut entry: Value, field: &str, value: Value) -> Value {
    entry["change"][field] = value;
    entry
}

pub fn config(yaml: &str) -> Config {
    Config::parse(yaml.as_bytes()).unwrap()
}

pub fn parse(plan: &Value) -> Plan {
    Plan::parse(plan.to_string().into_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

pub fn today() -> jiff::civil::Date {
    "2030-06-15".parse().unwrap()
}

pub fn with_options<T>(
    config: &Config,
    secrets: &[String],
    make: impl FnOnce(&Options<'_>) -> T,
) -> T {
    let (stack, evidence) = (&StackName::default(), &Evidence::default());
    make(&Options {
        stack,
        config,
        key: None,
        secrets,
        today: today(),
        evidence,
    })
}

/// A review made in this process, for tests that make many or go on to use the library.
pub fn build(plan: &Value) -> Review {
    with_options(&Config::default(), &[], |options| {
        review::build(&parse(plan), options)
    })
}

pub fn all_formats(review: &Review) -> String {
    let markdown = markdown::body(review, &markdown::BodyOptions::default());
    [
        text::review(review),
        markdown,
        serde_json::to_string(review).unwrap(),
    ]
    .join("\n")
}
