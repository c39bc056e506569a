//! Fingerprints and reviews are stored on pull requests, so an upgrade must not change a verdict.
//!
//! `pinned/` holds copies of fixtures, and their reviews as release 0.1 wrote them. Never edit or
//! regenerate them: a failure here means that users' approved plans would turn stale.

use crate::support::*;

const PINS: [(&str, &str); 3] = [
    ("actions", "PIN_actions"),
    ("secrets-tofu", "PIN_secrets-tofu"),
    ("showpiece", "PIN_showpiece"),
];

fn path(name: &str, kind: &str) -> String {
    in_project(&format!("tests/plans/pinned/{name}.{kind}.json"))
        .to_str()
        .unwrap()
        .into()
}

#[test]
fn fingerprints_stay_as_they_were() {
    for (name, fingerprint) in PINS {
        assert_eq!(
            Shell::new()
                .run(&["fingerprint", &path(name, "plan")])
                .exits(0)
                .out
                .trim(),
            fingerprint
        );
    }
}

#[test]
fn a_keyed_fingerprint_with_an_ignore_list_stays_as_it_was() {
    let shell = Shell::new()
        .env("PLANWARD_KEY", "pinned")
        .settings("fingerprint:\n  ignore:\n    - attribute: input.image\n");
    assert_eq!(
        shell
            .run(&["fingerprint", &path("actions", "plan")])
            .exits(0)
            .out
            .trim(),
        "PIN_keyed"
    );
}

#[test]
fn stored_reviews_still_match_their_plans() {
    for (name, _) in PINS {
        Shell::new()
            .run(&[
                "verify",
                &path(name, "plan"),
                "--against",
                &path(name, "review"),
            ])
            .exits(0);
    }
}
