//! The image's final stage, built by buildah, and the compose files.
//!
//! The first stage needs a base image from a registry, so a directory stands in for it.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use planward_testkit::{GitHub, Outcome, Port, eventually, http};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use crate::cargo::{ROOT, cargo};
use crate::enterprise::Server;
use crate::project::{Project, succeeds};

/// Ends a container's processes.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

fn buildah(work: &Project, args: &[&str]) -> Command {
    let mut command = work.command("buildah");
    command
        .env("BUILDAH_ISOLATION", "chroot")
        .arg("--storage-driver=vfs");
    command.arg("--root").arg(work.path().join("storage"));
    command
        .arg("--runroot")
        .arg(work.path().join("run"))
        .args(args);
    command
}

/// Does the first stage's work with the Dockerfile's own command, in the debug profile.
fn build_first_stage(work: &Project) {
    let dockerfile = include_str!("../../Dockerfile");
    let line = dockerfile
        .lines()
        .find_map(|line| line.strip_prefix("RUN cargo "))
        .unwrap();
    let args: Vec<&str> = line.split(' ').filter(|arg| *arg != "--release").collect();
    succeeds(&mut cargo(work.path(), &args));
    let out = work.path().join("stage/out");
    fs::create_dir_all(out.join("data")).unwrap();
    fs::copy(work.path().join("debug/planward"), out.join("planward")).unwrap();
    fs::copy(
        "/etc/ssl/certs/ca-certificates.crt",
        out.join("ca-certificates.crt"),
    )
    .unwrap();
}

fn words(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|word| word.as_str().unwrap())
        .collect()
}

#[test]
fn the_image_serves_as_a_plain_user_and_checks_its_own_health() {
    let work = Project::new();
    build_first_stage(&work);
    let dockerfile = format!("--file={ROOT}/Dockerfile");
    let build = [
        "bud",
        "--pull-never",
        "--format=docker",
        "--build-context=build=stage",
        "--tag=planward",
    ];
    succeeds(buildah(&work, &build).args([&dockerfile, "stage"]));
    let image = succeeds(&mut buildah(
        &work,
        &["inspect", "--type=image", "planward"],
    ))
    .0;
    let config = serde_json::from_str::<Value>(&image).unwrap()["Docker"]["config"].take();
    assert_eq!(config["User"], "65532:65532");
    assert_eq!(config["Volumes"], json!({"/data": {}}));
    succeeds(&mut buildah(
        &work,
        &["from", "--pull-never", "--name=service", "planward"],
    ));

    let (github, port) = (GitHub::start(), Port::reserve());
    let run_with = |options: &[&str], command: &[&str]| {
        let settings = [
            format!("--env=PLANWARD_LISTEN={}", port.address()),
            format!("--env=PLANWARD_PUBLIC_URL={}", port.url()),
            // A name, since the image has no files to resolve one with.
            format!(
                "--env=PLANWARD_GITHUB_API_URL={}",
                github.url().replace("127.0.0.1", "localhost")
            ),
            format!("--env=PLANWARD_OIDC_ISSUER={}", github.oidc_issuer()),
        ];
        let mut run = buildah(&work, &["run"]);
        run.args(settings)
            .args(options)
            .args(["service", "--"])
            .args(command);
        run
    };
    let run = |command: &[&str]| run_with(&[], command);
    let check_health = || Outcome::of(&mut run(&words(&config["Healthcheck"]["Test"])[1..]));
    check_health().exits(1).says("does not answer");

    let log = work.path().join("log");
    let mut serve = run(&[words(&config["Entrypoint"]), words(&config["Cmd"])].concat());
    let _running = Running(
        serve
            .stderr(File::create(&log).unwrap())
            .process_group(0)
            .spawn()
            .unwrap(),
    );
    let logs = || fs::read_to_string(&log).unwrap();
    let answers = |path: &str| {
        http::get(port.url() + path)
            .try_send()
            .is_ok_and(|it| it.status == 200)
    };
    assert!(eventually(|| answers("/healthz")), "{}", logs());
    check_health().exits(0);

    // Registering and getting ready write the credentials and the database to the volume.
    assert!(eventually(|| logs().contains("\"code\"")));
    crate::registration::register(&port.url(), &logs());
    assert!(eventually(|| answers("/readyz")), "{}", logs());

    // A private authority is trusted once it is mounted beside the public ones.
    let server = Server::before(&github);
    let api = format!("--env=PLANWARD_GITHUB_API_URL={}", server.api());
    let mount = format!(
        "--volume={}:/etc/ssl/certs/private.pem:ro",
        server.authority()
    );
    let doctor = |options: &[&str]| Outcome::of(&mut run_with(options, &["planward", "doctor"]));
    doctor(&[&api]).says("UnknownIssuer");
    doctor(&[&api, &mount]).says("the App has the permissions");
}

#[test]
fn the_compose_files_are_valid_and_name_what_is_missing() {
    let work = Project::new();
    let compose = |store: &str, env: &[(&str, &str)]| {
        let file = format!("--file={ROOT}/deploy/compose.{store}.yml");
        let mut command = work.command("docker-compose");
        Outcome::of(
            command
                .args([&file, "config", "--format=json"])
                .envs(env.iter().copied()),
        )
    };
    let env = [
        ("PLANWARD_PUBLIC_URL", "https://planward.example"),
        ("POSTGRES_PASSWORD", "p@ss/word"),
    ];
    compose("sqlite", &[]).exits(1).says("PLANWARD_PUBLIC_URL");
    compose("postgres", &env[..1])
        .exits(1)
        .says("POSTGRES_PASSWORD");
    for (store, database) in [
        ("sqlite", Value::Null),
        ("postgres", json!("postgres://planward@postgres/planward")),
    ] {
        let config: Value = serde_json::from_str(&compose(store, &env).exits(0).stdout).unwrap();
        let service = &config["services"]["planward"];
        assert_eq!(service["build"]["context"], ROOT);
        assert_eq!(service["volumes"][0]["target"], "/data");
        assert_eq!(service["environment"]["PLANWARD_PUBLIC_URL"], env[0].1);
        assert_eq!(service["environment"]["PLANWARD_DATABASE_URL"], database);
    }
}
