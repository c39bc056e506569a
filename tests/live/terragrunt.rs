//! `planward stacks` finds what Terragrunt itself finds.

use std::collections::BTreeMap;

use crate::project::{Project, succeeds};

#[test]
fn terragrunt_lists_the_same_units_and_dependencies() {
    let project = Project::new();
    project.copy("terragrunt", ".");
    project.branch_off();
    let (listed, _) =
        succeeds(
            project
                .command("terragrunt")
                .args(["find", "--dependencies", "--json"]),
        );
    let graph =
        |units: &serde_json::Value, name: &str, after: &str| -> BTreeMap<String, Vec<String>> {
            let entry = |unit: &serde_json::Value| {
                let mut after: Vec<String> =
                    serde_json::from_value(unit[after].clone()).unwrap_or_default();
                after.sort();
                (unit[name].as_str().unwrap().to_owned(), after)
            };
            units.as_array().unwrap().iter().map(entry).collect()
        };
    let theirs = graph(
        &serde_json::from_str(&listed).unwrap(),
        "path",
        "dependencies",
    );
    assert_eq!(theirs.len(), 4);
    assert_eq!(
        graph(&project.stacks(&[])["stacks"], "dir", "after"),
        theirs
    );
}
