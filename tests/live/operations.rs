//! The commands in `docs/operations.md`, run as they are written.

use std::process::Command;

use planward_testkit::cast::MAINTAINER;
use planward_testkit::{Mode, Outcome, Plan, Postgres, World};
use serde_json::json;

const BINARY: &str = env!("CARGO_BIN_EXE_planward");

/// The manual's command that starts so, to run in the service's directory.
fn documented(world: &World, start: &str) -> Command {
    let mut lines = include_str!("../../docs/operations.md").lines();
    let mut shell = Command::new("bash");
    shell.args(["-c", lines.find(|line| line.starts_with(start)).unwrap()]);
    shell.current_dir(world.directory());
    shell.envs(world.service().env());
    shell
}

#[test]
fn a_backup_of_a_running_service_brings_back_what_was_approved_until_then() {
    let (postgres, plan) = (Postgres::start(), destroys());
    let sqlite = [
        "sqlite3 planward.db \".backup",
        "sqlite3 planward.db \".restore",
    ];
    for (server, [back_up, restore]) in
        [(None, sqlite), (Some(&postgres), ["pg_dump", "pg_restore"])]
    {
        let world = World::builder(BINARY, Mode::Service).store(server).start();
        let approved = || {
            let pr = world.open_pr();
            pr.submit("default", &plan);
            pr.approve(MAINTAINER);
            world.settle();
            pr
        };
        let earlier = approved();
        Outcome::of(&mut documented(&world, back_up)).exits(0);
        let later = approved();

        world.service().stop();
        if server.is_some() {
            world
                .sql()
                .run("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
        }
        Outcome::of(&mut documented(&world, restore)).exits(0);
        world.service().start();
        earlier.verify("default", &plan).exits(0);
        later.verify("default", &plan).exits(4);
        later.approve(MAINTAINER);
        later.verify("default", &plan).exits(0);
        assert_eq!(later.comments().len(), 1);
    }
}

#[test]
fn a_delivery_is_found_in_the_log() {
    let world = World::start(BINARY, Mode::Service);
    world.open_pr().submit("default", destroys());
    std::fs::write(
        world.directory().join("planward.log"),
        world.service().logs(),
    )
    .unwrap();
    let deliveries = world.github.deliveries();
    let opened = deliveries.iter().find(|it| it.event == "pull_request");
    let mut search = documented(&world, "jq ");
    let found = Outcome::of(search.env("DELIVERY", &opened.unwrap().guid));
    found.exits(0).says("delivery stored").says("job done");
}

fn destroys() -> Plan {
    Plan::new().delete("aws_sns_topic.cache", json!({"name": "cache"}))
}
