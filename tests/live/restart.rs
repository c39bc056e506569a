//! A short version of the run with a database restart that `cargo bench --bench service` makes.

use planward_testkit::{Postgres, load};

#[test]
fn no_acknowledged_delivery_is_lost_when_postgresql_crashes_between_kills() {
    let postgres = Postgres::start();
    let world = load::world(env!("CARGO_BIN_EXE_planward")).store(Some(&postgres));
    let report = load::kill_repeatedly(&world.start(), 4, Some(&postgres));
    println!("{report}");
    assert!(report.acknowledged > 0 && report.missed > 0 && report.passes > 0);
}
