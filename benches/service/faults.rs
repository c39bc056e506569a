//! A crowd of pull requests under each kind of fault, beside the same crowd with none.

use planward_testkit::load::{self, Report};
use planward_testkit::{Postgres, World};

use crate::{BINARY, target};

const KILLS: usize = 100;

/// Each of the crowd's roles, five times.
const STORIES: usize = 45;

pub fn kills(postgres: &Postgres) -> bool {
    let kill = |store| compare(store, |world| load::kill_repeatedly(world, KILLS, store));
    kill(None) & kill(Some(postgres))
}

pub fn github(postgres: &Postgres) -> bool {
    let fail = |store| compare(store, |world| load::fail_github(world, STORIES));
    fail(None) & fail(Some(postgres))
}

pub fn replicas(postgres: &Postgres) -> bool {
    compare(Some(postgres), |world| load::kill_a_replica(world, STORIES))
}

fn compare(store: Option<&Postgres>, run: impl FnOnce(&World) -> Report) -> bool {
    let world = || load::world(BINARY).store(store).start();
    let name = store.map_or("SQLite", |_| "PostgreSQL");
    println!(
        "{name}, with no fault:\n{}",
        load::work_on(&world(), STORIES)
    );
    let report = run(&world());
    println!("{name}:\n{report}");
    target("no second comment was ever made", report.repaired == 0)
}
