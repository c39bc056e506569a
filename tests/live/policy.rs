//! Policies give the same verdicts in planward as in conftest.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::project::{Project, fixture};

/// Whether each denies, and its message.
type Verdicts = BTreeSet<(bool, String)>;

fn by_conftest(project: &Project, case: &str, flags: &[&str]) -> Verdicts {
    let mut command = project.command("conftest");
    command
        .args(["test", "--output", "json", "--data", "policy/data"])
        .args(flags)
        .arg(fixture(case).join("plan.json"));
    let output = command.output().expect("conftest is installed");
    let results: Vec<Value> =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let mut verdicts = Verdicts::new();
    for (field, denies) in [("failures", true), ("warnings", false)] {
        let listed = results
            .iter()
            .filter_map(|it| it[field].as_array())
            .flatten();
        verdicts.extend(listed.map(|it| (denies, it["msg"].as_str().unwrap().to_owned())));
    }
    verdicts
}

fn by_planward(project: &Project, case: &str) -> Verdicts {
    let found = project.findings(case, &[]).findings.into_iter();
    found
        .filter(|it| it.id.starts_with("policy"))
        .map(|it| (it.severity == "deny", it.message))
        .collect()
}

#[test]
fn verdicts_and_messages_are_those_of_conftest() {
    let runs: [(&str, &str, &[&str]); 4] = [
        ("current", "main", &[]),
        ("current", "team.network", &["--namespace", "team.network"]),
        ("current", "*", &["--all-namespaces"]),
        ("old", "main", &["--rego-version", "v0"]),
    ];
    for (syntax, namespace, flags) in runs {
        let project = Project::new();
        project.copy(&format!("policy/{syntax}"), "policy");
        project.copy("policy/lib", "policy/lib");
        project.copy("policy/data", "policy/data");
        project.settings(&format!(
            "policies: {{paths: [policy], data: [policy/data], namespaces: ['{namespace}']}}"
        ));
        let mut seen = Verdicts::new();
        for case in ["aws", "local", "drift"] {
            let expected = by_conftest(&project, case, flags);
            assert_eq!(
                by_planward(&project, case),
                expected,
                "{syntax} {namespace} {case}"
            );
            seen.extend(expected);
        }
        assert!(seen.iter().any(|it| it.0) && seen.iter().any(|it| !it.0));
    }
}
