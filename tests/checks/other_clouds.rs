//! Cases that the providers at hand cannot plan offline, as plans that hold just what matters.

use serde_json::{Value, json};

use crate::project::{Findings, Project};

/// The action follows from which sides there are.
fn change(address: &str, before: Value, after: Value) -> Value {
    let action = match (&before, &after) {
        (Value::Null, _) => "create",
        (_, Value::Null) => "delete",
        _ => "update",
    };
    let (kind, name) = address.split_once('.').unwrap();
    let change = json!({"actions": [action], "before": before, "after": after, "before_sensitive": {}, "after_sensitive": {}});
    json!({"address": address, "mode": "managed", "type": kind, "name": name, "change": change})
}

fn findings(mut plan: Value) -> Findings {
    plan["format_version"] = "1.2".into();
    plan["planned_values"] = json!({});
    let project = Project::with(&[("plan.json", &plan.to_string())]);
    Findings::of(&mut project.review("plan.json".as_ref(), &[]))
}

#[test]
fn google_and_azure_firewalls() {
    let create = |address, after| change(address, Value::Null, after);
    let google = |ports: Value, disabled| json!({"source_ranges": ["0.0.0.0/0"], "disabled": disabled, "allow": [{"protocol": "tcp", "ports": ports}]});
    let azure = |access| json!({"direction": "Inbound", "access": access, "protocol": "*", "source_address_prefix": "Internet", "destination_port_ranges": ["80", "3380-3390"]});
    let range = |end| json!({"start_ip_address": "0.0.0.0", "end_ip_address": end});
    let found = findings(json!({"resource_changes": [
        create("google_compute_firewall.all", google(json!([]), false)),
        create("google_compute_firewall.web", google(json!(["80", "443"]), false)),
        create("google_compute_firewall.disabled", google(json!(["22"]), true)),
        create("azurerm_network_security_rule.rdp", azure("Allow")),
        create("azurerm_network_security_rule.denied", azure("Deny")),
        create("azurerm_mssql_firewall_rule.world", range("255.255.255.255")),
        create("azurerm_mssql_firewall_rule.azure_only", range("0.0.0.0")),
    ]}));
    assert_eq!(
        found.addresses("open-ingress"),
        [
            "azurerm_mssql_firewall_rule.world",
            "azurerm_network_security_rule.rdp",
            "google_compute_firewall.all"
        ]
    );
}

#[test]
fn google_azure_and_kubernetes_data_and_protection() {
    let delete = |address, before| change(address, before, Value::Null);
    let settings = |on| json!({"settings": [{"deletion_protection_enabled": on}]});
    let mut unknown = change(
        "google_compute_instance.unknown",
        json!({"deletion_protection": true}),
        json!({}),
    );
    unknown["change"]["after_unknown"] = json!({"deletion_protection": true});
    let found = findings(json!({"resource_changes": [
        delete("azurerm_storage_account.a", json!({})),
        delete("aws_db_instance.replica", json!({"replicate_source_db": "main"})),
        delete("aws_rds_cluster.replica", json!({"replication_source_identifier": "main"})),
        delete("aws_dynamodb_global_table.link", json!({})),
        delete("google_sql_database.abandoned", json!({"deletion_policy": "ABANDON"})),
        delete("google_bigquery_table.view", json!({"view": [{"query": "select 1"}]})),
        delete("kubernetes_namespace_v1.a", json!({"metadata": [{"labels": {"protection": "true"}}]})),
        change("google_sql_database_instance.a", settings(true), settings(false)),
        unknown,
    ]}));
    assert_eq!(
        found.addresses("stateful-destroy"),
        ["azurerm_storage_account.a", "kubernetes_namespace_v1.a"]
    );
    assert_eq!(
        found.addresses("protected-destroy"),
        ["kubernetes_namespace_v1.a"]
    );
    found.assert_says(
        "protection-removed",
        "google_sql_database_instance.a",
        "switches off",
    );
    found.assert_says(
        "protection-removed",
        "google_compute_instance.unknown",
        "may switch off",
    );
}

#[test]
fn drift_is_only_an_outside_edit_that_the_plan_loses() {
    // What state recorded, what is really there, and what the plan makes of it.
    let cases = [
        (
            "t.layout",
            [
                json!(r#"{"a":1,"b":2}"#),
                json!(r#"{ "b": 2, "a": 1 }"#),
                json!(r#"{"a":3}"#),
            ],
        ),
        (
            "t.order",
            [json!(["a", "b"]), json!(["b", "a"]), json!(["a", "c"])],
        ),
        (
            "t.other_key",
            [
                json!({"a": "1"}),
                json!({"a": "1", "b": "2"}),
                json!({"a": "9", "b": "2"}),
            ],
        ),
        (
            "t.key_lost",
            [
                json!({"a": "1"}),
                json!({"a": "1", "b": "2"}),
                json!({"a": "1"}),
            ],
        ),
        (
            "t.element_back",
            [json!(["a", "b"]), json!(["a"]), json!(["a", "b"])],
        ),
        ("t.switched_off", [json!(true), json!(false), json!(true)]),
    ];
    let side = |from: usize| -> Vec<Value> {
        let entry = |(address, values): &(&str, [Value; 3])| {
            change(
                address,
                json!({"x": values[from]}),
                json!({"x": values[from + 1]}),
            )
        };
        cases.iter().map(entry).collect()
    };
    let found = findings(json!({"resource_drift": side(0), "resource_changes": side(1)}));
    assert_eq!(
        found.addresses("drift"),
        ["t.element_back", "t.key_lost", "t.switched_off"]
    );
}

#[test]
fn a_rule_resource_is_not_its_groups_drift() {
    let group = |ports: &[u16]| json!({"id": "sg-1", "ingress": ports.iter().map(|it| json!({"to_port": it})).collect::<Vec<_>>()});
    let rule = json!({"security_group_id": "sg-1", "type": "ingress"});
    let found = findings(json!({
        "resource_drift": [change("aws_security_group.a", group(&[443]), group(&[443, 80]))],
        "resource_changes": [
            change("aws_security_group.a", group(&[443, 80]), group(&[443])),
            change("aws_security_group_rule.a", rule.clone(), rule),
        ],
    }));
    assert_eq!(
        found.addresses("mixed-security-group-rules"),
        ["aws_security_group.a"]
    );
    assert_eq!(found.with_id("drift").count(), 0);
}

#[test]
fn a_constraint_that_the_plan_may_omit_is_not_called_missing() {
    let providers = json!({"aws": {"name": "aws"}});
    let count = |version, root| {
        let configuration = json!({"provider_config": providers, "root_module": root});
        findings(json!({"terraform_version": version, "configuration": configuration}))
            .with_id("unpinned-provider")
            .count()
    };
    let module = json!({"resources": [{"address": "aws_vpc.a", "mode": "managed", "provider_config_key": "aws"}]});
    assert_eq!(count("1.9.0", module.clone()), 1);
    assert_eq!(count("0.13.5", module.clone()), 0);
    assert_eq!(
        count(
            "1.9.0",
            json!({"module_calls": {"a": {"source": "./a", "module": module}}})
        ),
        0
    );
}

#[test]
fn a_registry_module_needs_a_version() {
    let found = findings(json!({"configuration": {"root_module": {"module_calls": {
        "free": {"source": "acme/vpc/aws//modules/subnet"},
        "pinned": {"source": "acme/vpc/aws", "version_constraint": "~> 5.0"},
        "branch": {"source": "github.com/acme/vpc?ref=main"},
        "archive": {"source": "https://example.com/vpc-1.2.zip"},
    }}}}));
    assert_eq!(
        found.addresses("unpinned-provider"),
        ["module.branch", "module.free"]
    );
}

#[test]
fn a_plan_without_marks_does_not_show_that_a_secret_is_unmarked() {
    let count = |version| {
        let database = change(
            "aws_rds_cluster.a",
            Value::Null,
            json!({"master_password": "made-up-4411"}),
        );
        let found = findings(json!({"terraform_version": version, "resource_changes": [database]}));
        found.with_id("unmarked-secret").count()
    };
    assert_eq!((count("1.9.0"), count("0.15.1")), (1, 0));
}

#[test]
fn a_force_flag_is_explained_by_what_it_does_for_that_type() {
    let cases = [
        (
            "google_storage_bucket.on",
            "force_destroy",
            true,
            "even if it is not empty",
        ),
        (
            "google_storage_bucket.off",
            "force_destroy",
            false,
            "fails unless it is empty",
        ),
        (
            "google_bigquery_dataset.off",
            "delete_contents_on_destroy",
            false,
            "fails unless it is empty",
        ),
        (
            "google_spanner_instance.on",
            "force_destroy",
            true,
            "removes what would stop that",
        ),
        (
            "google_spanner_instance.off",
            "force_destroy",
            false,
            "its data. To keep it",
        ),
    ];
    let deletes =
        cases.map(|(address, flag, on, _)| change(address, json!({flag: on}), Value::Null));
    let found = findings(json!({"resource_changes": deletes}));
    for (address, .., words) in cases {
        found.assert_says("stateful-destroy", address, words);
    }
}

#[test]
fn a_kubernetes_secret_rotates_by_its_revision() {
    let secret =
        |revision: u8, kind| json!({"data_wo": null, "data_wo_revision": revision, "type": kind});
    let found = findings(json!({"resource_changes": [
        change("kubernetes_secret_v1.rotated", secret(1, "a"), secret(2, "a")),
        change("kubernetes_secret_v1.kept", secret(1, "a"), secret(1, "b")),
    ]}));
    let id = "write-only-rotation";
    assert_eq!(found.addresses(id), ["kubernetes_secret_v1.rotated"]);
    found.assert_says(
        id,
        "kubernetes_secret_v1.rotated",
        "`data_wo_revision` changes",
    );
}

#[test]
fn a_long_word_is_no_secret_for_being_in_a_marked_map_of_tags() {
    let count = |owner: &str, marks: Value| {
        let values = json!({"bucket": format!("{owner}-logs"), "tags": {"Owner": owner}});
        let mut bucket = change("aws_s3_bucket.a", Value::Null, values);
        bucket["change"]["after_sensitive"] = json!({"tags": marks});
        findings(json!({"resource_changes": [bucket]}))
            .with_id("unmarked-secret")
            .count()
    };
    assert_eq!(count("accountsreceivable", json!(true)), 0);
    assert_eq!(count("accountsreceivable", json!({"Owner": true})), 1);
    assert_eq!(count("made-up-4411-Xq", json!(true)), 1);
}
