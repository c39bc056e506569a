//! One story's world: a fake GitHub with a repository, and planward in one of its modes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use super::database::Database;
use super::{Job, Postgres, PullRequest, Service, Sql, eventually, isolated, write_file};
use crate::{Change, Event, GitHub, Pull, Repo, Run, cast, http};

const CHECK_NAME: &str = "planward";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Service,
    ActionAlone,
}

impl Mode {
    pub const BOTH: [Self; 2] = [Self::Service, Self::ActionAlone];
}

/// What the `planward` check run or commit status says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed,
    /// Queued, in progress, pending or `action_required`.
    Waiting,
    Failed,
    Missing,
}

pub struct WorldBuilder {
    binary: PathBuf,
    mode: Mode,
    postgres: Option<String>,
    sign_in: bool,
    files: Change,
    env: BTreeMap<String, String>,
}

impl WorldBuilder {
    /// A variable for the service.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    /// A file that is on `main` from the start.
    pub fn file(self, path: &str, content: &str) -> Self {
        Self {
            files: self.files.write(path, content),
            ..self
        }
    }

    pub fn settings(self, yaml: &str) -> Self {
        self.file(".github/planward.yml", yaml)
    }

    /// Gives the service the App's client id and secret, which its pages need.
    pub fn with_sign_in(self) -> Self {
        Self {
            sign_in: true,
            ..self
        }
    }

    /// Chooses a server or else SQLite, whatever `PLANWARD_TEST_STORE` says.
    pub fn store(self, server: Option<&Postgres>) -> Self {
        let postgres = server.map(|server| server.url.clone());
        Self { postgres, ..self }
    }

    #[track_caller]
    pub fn start(self) -> World {
        let world = self.build();
        if world.mode == Mode::Service {
            world.service().start();
        }
        world
    }

    /// Everything but starting the service.
    pub fn build(self) -> World {
        let (github, directory) = (GitHub::start(), TempDir::new().unwrap());
        let repo = github.create_repo("acme/infra");
        repo.push(cast::MAINTAINER, "main", self.files);
        let database = (self.mode == Mode::Service).then(|| match self.postgres {
            Some(server) => Database::postgres(server),
            None => Database::sqlite(directory.path()),
        });
        let world = World {
            github,
            repo,
            mode: self.mode,
            binary: self.binary,
            replicas: Mutex::default(),
            database,
            directory,
        };
        if world.mode == Mode::Service {
            world.repo.install_app();
            let mut env = world.service_settings();
            if self.sign_in {
                env.insert("PLANWARD_CLIENT_ID".into(), GitHub::CLIENT_ID.into());
                env.insert(
                    "PLANWARD_CLIENT_SECRET".into(),
                    world.github.client_secret(),
                );
            }
            env.extend(self.env);
            world.add_service(env);
        }
        world
    }
}

pub struct World {
    pub github: GitHub,
    /// `acme/infra`. In service mode the App is installed on it.
    pub repo: Repo,
    pub mode: Mode,
    binary: PathBuf,
    // Fields are dropped in order: the processes end before their files go.
    replicas: Mutex<Vec<Arc<Service>>>,
    database: Option<Database>,
    directory: TempDir,
}

impl World {
    /// `binary` is `env!("CARGO_BIN_EXE_planward")`.
    pub fn builder(binary: impl Into<PathBuf>, mode: Mode) -> WorldBuilder {
        WorldBuilder {
            binary: binary.into(),
            mode,
            postgres: Database::chosen_server(),
            sign_in: false,
            files: Change::new().write("README.md", "Infrastructure\n"),
            env: BTreeMap::new(),
        }
    }

    #[track_caller]
    pub fn start(binary: impl Into<PathBuf>, mode: Mode) -> Self {
        Self::builder(binary, mode).start()
    }

    fn service_settings(&self) -> BTreeMap<String, String> {
        let key = write_file(
            &self.directory().join("app.pem"),
            self.github.private_key_pem().as_bytes(),
        );
        let settings = [
            ("APP_ID", GitHub::APP_ID.to_string()),
            ("DATABASE_URL", self.database_url()),
            ("GITHUB_API_URL", self.github.url()),
            ("OIDC_ISSUER", self.github.oidc_issuer()),
            ("PRIVATE_KEY_FILE", key.display().to_string()),
            ("WEBHOOK_SECRET", self.github.webhook_secret()),
        ];
        settings
            .map(|(name, value)| (format!("PLANWARD_{name}"), value))
            .into()
    }

    fn add_service(&self, env: BTreeMap<String, String>) -> Arc<Service> {
        let service = Arc::new(Service::new(&self.binary, self.directory(), env));
        let mut replicas = self.replicas.lock().unwrap();
        replicas.push(service.clone());
        self.github
            .set_webhook_urls(replicas.iter().map(|replica| replica.url() + "/webhook"));
        service
    }

    fn replicas(&self) -> Vec<Arc<Service>> {
        self.replicas.lock().unwrap().clone()
    }

    /// The first replica, whose address is the public one.
    #[track_caller]
    pub fn service(&self) -> Arc<Service> {
        self.replicas()
            .first()
            .expect("this world has no service")
            .clone()
    }

    /// Another process on the same database, not yet started. Deliveries go to each in turn.
    pub fn add_replica(&self) -> Arc<Service> {
        self.add_service(self.service().env())
    }

    /// The service's working directory.
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    fn database(&self) -> &Database {
        self.database.as_ref().expect("this world has no database")
    }

    pub fn database_url(&self) -> String {
        self.database().url()
    }

    /// SQLite's files, or what `pg_dump` prints.
    pub fn database_dump(&self) -> Vec<u8> {
        self.database().dump()
    }

    /// Fills a database that nothing has opened yet from a [`World::database_dump`].
    pub fn restore_database(&self, dump: &[u8]) {
        self.database().restore(dump);
    }

    pub fn sql(&self) -> Sql {
        Sql::open(&self.database_url())
    }

    /// A signed delivery to the service, of which GitHub keeps no record.
    pub fn webhook(&self, event: &str, id: &str, body: impl Into<bytes::Bytes>) -> http::Request {
        let body = body.into();
        http::post(self.service().url() + "/webhook")
            .header("x-github-event", event)
            .header("x-github-delivery", id)
            .header("x-hub-signature-256", &self.github.sign(&body))
            .body(body)
    }

    /// Waits until GitHub has sent its deliveries and no running replica has a job pending.
    #[track_caller]
    pub fn settle(&self) {
        let replicas = self.replicas();
        let idle = |replica: &Arc<Service>| {
            assert!(!replica.has_crashed(), "the service exited");
            !replica.is_running() || replica.metric("planward_jobs_pending") == Some(0.0)
        };
        // A job's own writes cause deliveries, so none may have been made while the queue was read.
        let settled = eventually(|| {
            let sent = self.github.webhooks_sent();
            sent.is_some() && replicas.iter().all(idle) && self.github.webhooks_sent() == sent
        });
        assert!(settled, "the service still has jobs pending");
    }

    /// Makes the jobs that wait for their time due, as if it had come.
    pub fn hurry(&self) {
        self.sql().run("UPDATE jobs SET run_at = 0");
    }

    /// Starts a workflow run for the event, with one job.
    pub fn job(&self, event: Event) -> Job {
        self.job_in(&event.start())
    }

    /// Another job in a run, as in a matrix.
    pub fn job_in(&self, run: &Run) -> Job {
        let job = Job::new(&self.binary, run.clone());
        match self.mode {
            Mode::Service => job.env("PLANWARD_SERVER", &self.service().url()),
            Mode::ActionAlone => job,
        }
    }

    /// A job that submits one stack of many.
    pub fn matrix_job(&self, run: &Run) -> Job {
        self.job_in(run).env("PLANWARD_MATRIX", "true")
    }

    /// planward outside Actions. Its only settings point GitHub at the fake.
    pub fn command(&self, args: &[&str]) -> std::process::Command {
        let mut command = isolated(&self.binary);
        command.args(args).current_dir(self.directory());
        command.envs(
            ["GITHUB_API_URL", "PLANWARD_GITHUB_API_URL"].map(|name| (name, self.github.url())),
        );
        command
    }

    /// The author proposes a change to a Terraform file in the root directory.
    pub fn open_pr(&self) -> PullRequest<'_> {
        self.open_pr_with([(
            "main.tf",
            format!("# {}\n", crate::keys::random("")).as_str(),
        )])
    }

    pub fn open_pr_with(&self, change: impl Into<Change>) -> PullRequest<'_> {
        self.follow(self.repo.open_pull(cast::AUTHOR, change))
    }

    /// Gives any pull request the verbs of a story.
    pub fn follow(&self, pull: Pull) -> PullRequest<'_> {
        PullRequest { world: self, pull }
    }

    /// Settles, then reads the verdict on a commit of `repo`.
    #[track_caller]
    pub fn status_of(&self, sha: &str) -> Status {
        self.settle();
        self.verdict(&self.repo, sha).0
    }

    /// The verdict and its words: the App's check run, or Actions' commit status when it works alone.
    #[track_caller]
    pub(super) fn verdict(&self, repo: &Repo, sha: &str) -> (Status, String) {
        let newest = match self.mode {
            Mode::Service => repo
                .check_runs(sha)
                .into_iter()
                .rfind(|run| run.name == CHECK_NAME && run.creator == GitHub::APP_LOGIN)
                .map(|run| {
                    (
                        run.conclusion.unwrap_or(run.status),
                        vec![run.title, run.summary, run.text],
                    )
                }),
            Mode::ActionAlone => repo
                .statuses(sha)
                .into_iter()
                .rfind(|status| {
                    status.context == CHECK_NAME && status.creator == GitHub::ACTIONS_LOGIN
                })
                .map(|status| (status.state, vec![status.description])),
        };
        let Some((state, words)) = newest else {
            return (Status::Missing, String::new());
        };
        let status = match state.as_str() {
            "success" => Status::Passed,
            "queued" | "in_progress" | "pending" | "action_required" => Status::Waiting,
            "neutral" | "skipped" => panic!("the check is {state}, which GitHub counts as a pass"),
            _ => Status::Failed,
        };
        (
            status,
            words.into_iter().flatten().collect::<Vec<_>>().join("\n"),
        )
    }

    /// Asserts that the text is in no request to GitHub, no log and no database.
    #[track_caller]
    pub fn assert_never_saw(&self, secret: &str) {
        self.settle();
        assert!(!self.github.received(secret), "it was sent to GitHub");
        self.assert_never_kept(secret);
    }

    /// Asserts that the text is in no log and no database.
    #[track_caller]
    pub fn assert_never_kept(&self, secret: &str) {
        assert!(
            !self
                .replicas()
                .iter()
                .any(|replica| replica.logs().contains(secret)),
            "it was logged"
        );
        assert!(
            !self
                .database
                .as_ref()
                .is_some_and(|database| database.contains(secret)),
            "it was stored"
        );
    }
}
