//! What a review says about each kind of change.

use planward::review::Review;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn each_action_of_both_tools_reads_clearly() {
    for file in ["actions/plan.json", "actions/plan-tofu.json"] {
        let text = text_of(&fixture(file));
        has(
            &text,
            &[
                "2 to destroy, 3 to replace, 13 to update, 1 to create, 1 to import, 1 to move, 1 to forget, 1 to read, 1 output to change",
                "terraform_data.retired is destroyed because its block was removed",
                "terraform_data.zone[\"south\"] is destroyed because its key is gone from `for_each`",
                "terraform_data.cache is replaced because `triggers_replace` changes; the old one is destroyed first",
                "terraform_data.proxy is replaced because `triggers_replace` changes; the new one is created first",
                "terraform_data.tainted is replaced because it is tainted",
                "triggers_replace = \"gen-1\" → \"gen-2\"  # forces replacement",
                "terraform_data.kept_outside is forgotten",
                "terraform_data.new_name is moved from `terraform_data.old_name`",
                "terraform_data.adopted is imported from `ledger-production`",
                "data.local_file.report is read during the apply because its arguments are not known yet",
                "input = (known after apply)  # from terraform_data.cache.id",
                "terraform_data.worker × 12: each is updated",
                "`check.capacity` fails: One zone is not enough.",
                "value = \"v1.example.com\" → \"v2.example.com\"",
            ],
        );
        lacks(&text, &["terraform_data.unchanged"]);
        assert_eq!(text.matches("shop/worker:1.1").count(), 1);
        has(&text, &["instances: [0] [1] [2] [3]", "[9] [10] [11]"]);
    }
}

#[test]
fn the_diff_shows_only_what_changes() {
    let text = text_of(&fixture("actions/plan.json"));
    has(
        &text,
        &[
            "hosts[1] = \"b.example.com\"",
            "Action[1] = \"put\"",
            "Sid = \"Read\"",
        ],
    );
    lacks(&text, &["c.example.com", "Sid = \"List\""]);
    let sign_of = |content: &str| {
        text.lines()
            .find(|it| it.ends_with(content))
            .unwrap()
            .trim_start()
            .chars()
            .next()
    };
    assert_eq!(
        ["- invoices", "workers: 2", "workers: 4"].map(sign_of),
        ['│', '-', '+'].map(Some)
    );
}

#[test]
fn a_provider_s_tidying_does_not_pair_the_wrong_rules() {
    let rule = |port: u32, description: Value| json!({"from_port": port, "protocol": "tcp", "description": description});
    let before = json!({"ingress": [rule(1234, json!("")), rule(443, json!(""))]});
    let text = text_of(&plan([update(
        "shop_firewall.main",
        before,
        json!({"ingress": [rule(443, Value::Null)]}),
    )]));
    has(&text, &["- ingress[0] = { from_port = 1234"]);
    lacks(&text, &["443"]);
}

#[test]
fn numbers_stay_exact() {
    let shell = Shell::new();
    let written = plan([update(
        "shop_cursor.main",
        json!({"offset": 1}),
        json!({"offset": 2}),
    )])
    .to_string();
    shell.write(
        "plan.json",
        written.replace(":2}", ":123456789012345678901234567890}"),
    );
    has(
        &shell.run(&["review", "plan.json"]).exits(0).out,
        &["1 → 123456789012345678901234567890"],
    );
}

#[test]
fn json_that_is_only_reformatted_says_so() {
    let text = text_of(&plan([update(
        "shop_policy.main",
        json!({"policy": "{\"a\":1,\"b\":2}"}),
        json!({"policy": "{\n \"b\": 2, \"a\": 1}"}),
    )]));
    has(&text, &["only its formatting changes"]);
}

#[test]
fn a_deletion_shows_what_identifies_the_thing() {
    let text = text_of(&fixture("showpiece/plan.json"));
    has(
        &text,
        &[
            "name = \"/shop/legacy-checkout\"",
            "tags.Team = \"payments\"",
            "tags.Name = \"shop-web\"",
        ],
    );
    lacks(&text, &["log_group_class"]);
    assert!(text.matches("known after apply").count() <= 3, "{text}");
}

#[test]
fn an_action_from_the_future_counts_as_destructive() {
    let plan = plan([change(
        "shop_db.main",
        "shred",
        json!({"id": "1"}),
        Value::Null,
    )]);
    has(
        &text_of(&plan),
        &["1 unknown action", "does not know, `shred`"],
    );
    assert!(build(&plan).changes[0].destructive);
}

#[test]
fn a_deposed_object_is_told_from_the_current_one() {
    let mut old = delete("shop_db.main", json!({"id": "old"}));
    old["deposed"] = json!("00aa11bb");
    let text = text_of(&plan([
        old,
        update("shop_db.main", json!({"size": 1}), json!({"size": 2})),
    ]));
    has(
        &text,
        &[
            "shop_db.main (deposed 00aa11bb) is destroyed",
            "shop_db.main is updated",
        ],
    );
}

#[test]
fn a_write_only_version_says_what_it_does() {
    let side = |version: u32| json!({"password_wo": null, "password_wo_version": version});
    has(
        &text_of(&plan([update("shop_db.main", side(1), side(2))])),
        &["password_wo_version = 1 → 2  # sends the write-only password_wo"],
    );
}

#[test]
fn a_change_that_undoes_drift_says_so() {
    let mut plan = plan([update(
        "shop_logs.main",
        json!({"days": 365}),
        json!({"days": 14}),
    )]);
    plan["resource_drift"] = json!([update(
        "shop_logs.main",
        json!({"days": 14}),
        json!({"days": 365})
    )]);
    has(
        &Shell::new().review(&plan, "markdown"),
        &["undoes an edit made outside Terraform"],
    );
    assert_eq!(build(&plan).drift[0].changed_attributes(), ["days"]);
}

#[test]
fn only_a_whole_plan_with_nothing_to_do_has_no_changes() {
    let with_field = |field: &str, value: Value| {
        let mut plan = plan([]);
        plan[field] = value;
        plan
    };
    let trigger = json!({"triggering_resource_address": "shop_db.main", "action_trigger_event": "AfterUpdate"});
    let invocation = json!({"address": "action.shop_restart.api", "config_values": {"force": true}, "lifecycle_action_trigger": trigger});
    let deferral = json!({"reason": "instance_count_unknown", "resource_change": create("shop_node.pool[*]", json!({}))});
    let cases = [
        (fixture("actions/targeted.json"), "This plan is incomplete"),
        (
            with_field("action_invocations", json!([invocation])),
            "action.shop_restart.api is run after `shop_db.main` is updated",
        ),
        (
            with_field("deferred_changes", json!([deferral])),
            "left for a later plan: its `count` or `for_each` is not known yet",
        ),
        (
            with_field(
                "resource_drift",
                json!([delete("shop_db.main", json!({"id": "1"}))]),
            ),
            "records in the state",
        ),
    ];
    for (plan, said) in cases {
        let text = text_of(&plan);
        has(&text, &[said]);
        lacks(&text, &["No changes"]);
        assert!(!build(&plan).changes_nothing());
    }
    has(&text_of(&plan([])), &["No changes"]);
    assert!(build(&plan([])).changes_nothing());
}

#[test]
fn the_published_schema_is_current_and_holds_for_real_reviews() {
    let path = in_project("schemas/review.schema.json");
    let schema = serde_json::to_string_pretty(&Review::schema()).unwrap() + "\n";
    if std::env::var_os("PLANWARD_TEST_UPDATE").is_some() {
        std::fs::write(&path, &schema).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == schema,
        "run this test with PLANWARD_TEST_UPDATE=1"
    );
    let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    for case in ["showpiece", "actions", "secrets", "text"] {
        let json = Shell::new().review(&fixture(&format!("{case}/plan.json")), "json");
        let mut review: Value = serde_json::from_str(&json).unwrap();
        validator
            .validate(&review)
            .unwrap_or_else(|error| panic!("{case}: {error}"));
        review["fingerprint"] = json!("pw1:short");
        assert!(!validator.is_valid(&review));
    }
}
