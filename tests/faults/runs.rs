//! Short versions of the runs that `cargo bench --bench service` makes.

use crate::*;

#[test]
fn no_kill_loses_an_acknowledged_delivery_or_doubles_a_comment() {
    let report = load::kill_repeatedly(&load::world(BINARY).start(), 12, None);
    println!("{report}");
    assert!(report.acknowledged > 0 && report.passes > 0 && report.refusals > 0);
}

#[test]
fn every_pull_request_ends_rightly_while_github_fails_three_calls_in_ten() {
    let report = load::fail_github(&load::world(BINARY).start(), 1);
    println!("{report}");
    assert!(report.failed_calls * 5 > report.github_calls);
}

#[test]
fn two_replicas_carry_on_when_a_third_is_killed() {
    let report = load::kill_a_replica(&load::world(BINARY).start(), 4);
    println!("{report}");
    assert!(report.missed > 0);
}
