//! Fingerprints and reviews are stored on pull requests, so an upgrade must not change a verdict.
//!
//! `pinned/` holds copies of fixtures, and their reviews as release 0.1 wrote them. Never edit or
//! regenerate them: a failure here means that users' approved plans would turn stale.

use crate::support::*;

const PINS: [(&str, &str); 3] = [
    ("actions", "pw1:c4569e969e524254375cac18fcd0c27e81d4e322"),
    (
        "secrets-tofu",
        "pw1:14089c621071ab9ea626d067f4d03a68b19101d6",
    ),
    ("showpiece", "pw1:ee8f591dbacc37114d4b725b3938ee2bd31ee9f5"),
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
        "pw1:fff57700be99cc62d6d954535bf6d405deedacc8.23e756"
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
