//! Other tools' results.

use serde_json::json;

use crate::project::{Project, fails, fixture};

#[test]
fn only_the_rule_the_severity_and_the_place_are_taken() {
    let at = |uri| json!([{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": 7, "snippet": {"text": "made-up-4411"}}}}]);
    let tflint = json!({"runs": [{"tool": {"driver": {"name": "tflint"}}, "results": [
        {"ruleId": "terraform_unused_declarations", "level": "error", "message": {"text": "made-up-4411"}, "locations": at("my%20file.tf")},
        {"ruleId": "suppressed", "suppressions": [{"kind": "inSource"}]},
        {"ruleId": "passed", "kind": "pass"},
    ]}]});
    let rules = json!([{"id": "AVD `<b>", "defaultConfiguration": {"level": "note"}}]);
    let trivy = json!({"runs": [{"tool": {"driver": {"name": "Trivy", "rules": rules}}, "results": [
        {"ruleIndex": 0, "locations": at("../../outside.tf")},
    ]}]});
    let project = Project::with(&[
        ("envs/my file.tf", ""),
        ("a.sarif", &tflint.to_string()),
        ("b.sarif", &format!("\u{feff}{trivy}")),
    ]);

    let found = project.findings(
        "drift",
        &["--dir", "envs", "--sarif", "a.sarif", "--sarif", "b.sarif"],
    );
    assert_eq!(
        found
            .findings
            .iter()
            .filter(|it| it.id.contains('/'))
            .count(),
        2
    );
    let unused = found.get("tflint/terraform_unused_declarations", "");
    assert_eq!(
        (&*unused.severity, &unused.location),
        ("warning", &json!({"path": "envs/my file.tf", "line": 7}))
    );
    let note = found.get("trivy/AVD---b-", "");
    assert_eq!((&*note.severity, note.location.is_null()), ("note", true));
    assert!(!format!("{found:?}").contains("4411"));
}

#[test]
fn a_file_that_is_not_sarif_is_refused_and_not_quoted() {
    for text in ["", "made-up-4411", r#"{"runs": "made-up-4411"}"#] {
        let project = Project::with(&[("a.sarif", text)]);
        let error =
            fails(&mut project.review(&fixture("drift/plan.json"), &["--sarif", "a.sarif"]));
        assert!(
            error.contains("a.sarif") && !error.contains("4411"),
            "{error}"
        );
    }
}
