//! Runs workflows with act, on this machine, against the fake GitHub.
//!
//! planward's Action is the real one. Other people's are the stand-ins in `stand_ins`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use planward_testkit::{Outcome, Run, World};
use regex::Regex;

use crate::cargo::ROOT;
use crate::project::Project;
use crate::repository::{ACTION, Repository};

/// A machine that outlasts its runs, as the state's backend and the store of artifacts do.
pub struct Runner {
    home: Project,
    pub secrets: Vec<(&'static str, &'static str)>,
}

impl Runner {
    pub fn new() -> Self {
        let home = Project::new();
        fs::create_dir(home.path().join("artifacts")).unwrap();
        for path in [
            "action.yml",
            "action/common.sh",
            "action/install.sh",
            "action/run.sh",
            "Cargo.toml",
        ] {
            home.write(
                &format!("planward/{path}"),
                fs::read(Path::new(ROOT).join(path)).unwrap(),
            );
        }
        Self {
            home,
            secrets: Vec::new(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Runs one file in `.github/workflows`, as the run's commit has it.
    pub fn run(&self, world: &World, run: &Run, workflow: &str) -> Outcome {
        let mut variables = run.env();
        let (repository, before) = checkout(run);
        let mut payload = run.payload();
        if payload.get("before").is_some() {
            payload["before"] = before.into();
        }
        self.home.write("event.json", payload.to_string());
        let file = format!(".github/workflows/{workflow}.yml");

        let mut act = self.home.command("act");
        act.arg(&variables["GITHUB_EVENT_NAME"])
            .args(["--workflows", &file]);
        act.arg("--directory")
            .arg(repository.path())
            .arg("--eventpath")
            .arg(self.path("event.json"));
        act.args([
            "--platform=ubuntu-24.04=-self-hosted",
            "--no-cache-server",
            "--no-skip-checkout",
        ]);
        act.args([
            "--action-offline-mode",
            "--container-daemon-socket=-",
            "--concurrent-jobs=1",
        ]);
        // Whatever else act would fetch, it would ask the fake for.
        act.arg("--github-instance")
            .arg(world.github.url().trim_start_matches("http://"));
        act.env("ACT_DISABLE_VERSION_CHECK", "1");
        act.env(
            "DOCKER_HOST",
            format!("unix://{}", self.path("no-docker").display()),
        );
        let binaries = Path::new(env!("CARGO_BIN_EXE_planward"))
            .parent()
            .unwrap()
            .display();
        act.env("PATH", format!("{binaries}:{}", env::var("PATH").unwrap()));

        let token = variables.remove("GITHUB_TOKEN").unwrap();
        for (name, value) in self
            .secrets
            .iter()
            .copied()
            .chain([("GITHUB_TOKEN", &*token)])
        {
            act.arg(format!("--secret={name}={value}"));
        }
        let of_terraform = [
            "TF_CLI_CONFIG_FILE",
            "CHECKPOINT_DISABLE",
            "AWS_EC2_METADATA_DISABLED",
        ];
        variables.extend(of_terraform.map(|name| (name.into(), env::var(name).unwrap())));
        variables.extend([
            ("SHA_REF".into(), run.sha()),
            (
                "TEST_REPOSITORY".into(),
                repository.path().display().to_string(),
            ),
            (
                "TEST_ARTIFACTS".into(),
                self.path("artifacts").display().to_string(),
            ),
        ]);
        act.args(
            variables
                .iter()
                .map(|(name, value)| format!("--env={name}={value}")),
        );

        act.arg(format!(
            "--local-repository={ACTION}={}",
            self.path("planward").display()
        ));
        for action in others_actions(&repository) {
            let name = action.split(['/', '@']).nth(1).unwrap();
            act.arg(format!(
                "--local-repository={action}={ROOT}/tests/live/stand_ins/{name}"
            ));
        }
        let outcome = Outcome::of(&mut act);
        run.complete(if outcome.code == 0 {
            "success"
        } else {
            "failure"
        });
        world.settle();
        outcome
    }
}

/// A real repository with the run's files, on top of those that came before. The fake's commits
/// have no Git objects, so this also returns the id of that first commit.
fn checkout(run: &Run) -> (Repository, String) {
    let (repository, payload) = (Repository::with(&[]), run.payload());
    let before = payload["pull_request"]["base"]["sha"]
        .as_str()
        .or(payload["before"].as_str());
    let mut commits = [before.map_or(run.sha(), String::from), run.sha()].map(|at| {
        repository.git(&["rm", "-r", "--quiet", "--ignore-unmatch", "."]);
        for (path, content) in run.repo.files(&at) {
            repository.write(&path, content);
        }
        repository.commit()
    });
    (repository, std::mem::take(&mut commits[0]))
}

fn others_actions(repository: &Repository) -> BTreeSet<String> {
    let files = repository.git(&["ls-files", ".github"]);
    let texts = files.lines().map(|path| repository.read(path));
    let text: String = texts
        .chain([include_str!("../../action.yml").into()])
        .collect();
    let uses = Regex::new(r"uses: (\S+@\S+)").unwrap();
    let actions = uses.captures_iter(&text).map(|found| found[1].to_owned());
    actions.filter(|action| action != ACTION).collect()
}
