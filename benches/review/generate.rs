//! Makes a plan in which every resource changes, with what real plans have: wide objects, policies
//! in strings, scripts, digests, and each object three times over.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// How many instances each block has.
const INSTANCES: usize = 20;

const TYPES: [&str; 5] = [
    "aws_instance",
    "aws_iam_policy",
    "aws_lambda_function",
    "aws_security_group",
    "aws_db_instance",
];

/// A plan of `resources` changes. The first `secrets` of them each hold a marked secret, and a copy.
pub fn plan(resources: usize, secrets: usize) -> Vec<u8> {
    let mut rng = Rng::with_seed(1);
    let (mut changes, mut prior, mut planned, mut blocks) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for at in 0..resources {
        let (block, index) = (at / INSTANCES, at % INSTANCES);
        let (kind, name) = (TYPES[block % TYPES.len()], format!("service_{block}"));
        let entry = json!({
            "address": format!("{kind}.{name}[{index}]"), "mode": "managed", "type": kind, "name": name,
            "index": index, "provider_name": "registry.terraform.io/hashicorp/aws",
        });
        let secret =
            (at < secrets).then(|| (0..24).map(|_| rng.alphanumeric()).collect::<String>());
        let marks = if secret.is_some() {
            json!({"password": true, "tags": {}})
        } else {
            json!({"tags": {}})
        };
        let seed = rng.u64(..);
        let [old, mut new] = [1, 2].map(|release| {
            object(
                kind,
                at,
                release,
                secret.as_deref(),
                &mut Rng::with_seed(seed),
            )
        });
        let mut change =
            json!({"before_sensitive": marks, "after_sensitive": marks, "after_unknown": {}});
        let actions = match block / TYPES.len() % 10 {
            0..4 => json!(["update"]),
            4..7 => json!(["create"]),
            7..9 => json!(["delete"]),
            _ => json!(["delete", "create"]),
        };
        let [creates, deletes] =
            ["create", "delete"].map(|it| actions.as_array().unwrap().contains(&json!(it)));
        for name in ["id", "arn", "created_at", "owner_id"]
            .into_iter()
            .filter(|_| creates)
        {
            new.remove(name);
            change["after_unknown"][name] = json!(true);
        }
        if creates && deletes {
            change["replace_paths"] = json!([["description"]]);
        }
        let in_state = |values: &Map<String, Value>| {
            with(
                &entry,
                json!({"schema_version": 0, "values": values, "sensitive_values": marks}),
            )
        };
        let (old, new) = (
            (deletes || !creates).then_some(old),
            (creates || !deletes).then_some(new),
        );
        prior.extend(old.iter().map(in_state));
        planned.extend(new.iter().map(in_state));
        changes.push(with(&entry, json!({"change": with(&change, json!({"actions": actions, "before": old, "after": new}))})));
        if index == 0 && new.is_some() {
            blocks.push(json!({
                "address": format!("{kind}.{name}"), "mode": "managed", "type": kind, "name": name, "provider_config_key": "aws",
                "expressions": {"description": {"references": ["var.release", "count.index"]}, "tags": {"references": ["local.tags"]}},
                "count_expression": {"constant_value": INSTANCES},
            }));
        }
    }
    let provider = json!({"name": "aws", "version_constraint": "~> 6.0", "expressions": {"region": {"constant_value": "eu-west-1"}}});
    let plan = json!({
        "format_version": "1.2", "terraform_version": "1.15.5", "variables": {"release": {"value": 2}},
        "planned_values": {"root_module": {"resources": planned}},
        "resource_changes": changes,
        "prior_state": {"format_version": "1.0", "values": {"root_module": {"resources": prior}}},
        "configuration": {"provider_config": {"aws": provider}, "root_module": {"resources": blocks}},
        "applyable": true, "complete": true, "errored": false,
    });
    serde_json::to_vec(&plan).unwrap()
}

fn with(object: &Value, more: Value) -> Value {
    let members = [object, &more]
        .into_iter()
        .flat_map(|it| it.as_object().unwrap().clone());
    Value::Object(members.collect())
}

fn object(
    kind: &str,
    at: usize,
    release: u32,
    secret: Option<&str>,
    rng: &mut Rng,
) -> Map<String, Value> {
    let mut hex = |len: usize| (0..len).map(|_| rng.digit(16)).collect::<String>();
    let name = format!("shop-{at}");
    let tags = json!({"Name": name, "Team": "payments", "Environment": "production", "Release": format!("1.{release}")});
    let common = json!({
        "id": format!("id-{}", hex(17)), "arn": format!("arn:aws:shop:eu-west-1:123456789012:thing/{name}"), "name": name,
        "description": format!("Release {release} of service {at}"), "created_at": "2026-01-05T10:00:00Z", "owner_id": "123456789012",
        "region": "eu-west-1", "tags": tags, "tags_all": tags, "timeouts": null, "name_prefix": "", "skip_destroy": false,
        "password": secret, "endpoint": secret.map(|it| format!("{name}.example.com/join/{it}")),
    });
    let rule = |port: u32| {
        json!({
            "cidr_blocks": [format!("10.{}.0.0/16", at % 250)], "description": "", "from_port": port, "to_port": port,
            "ipv6_cidr_blocks": [], "prefix_list_ids": [], "protocol": "tcp", "security_groups": [], "self": false,
        })
    };
    let own = match kind {
        "aws_instance" => json!({
            "ami": format!("ami-{}", hex(17)), "instance_type": "t3.small", "subnet_id": format!("subnet-{}", hex(17)), "monitoring": true,
            "user_data": format!("#!/bin/bash\nset -eu\nhostnamectl set-hostname {name}\napt-get update\ninstall-shop --version 1.{release}\nsystemctl start shop\n"),
            "root_block_device": [{"delete_on_termination": true, "encrypted": true, "iops": 3000, "kms_key_id": "", "volume_size": 20, "volume_type": "gp3"}],
            "key_name": null, "host_id": null, "secondary_private_ips": [], "ebs_block_device": [], "tenancy": "default",
        }),
        "aws_iam_policy" => {
            let actions = &["s3:GetObject", "s3:ListBucket", "s3:PutObject"][..=release as usize];
            let statement = json!({"Sid": "Data", "Effect": "Allow", "Action": actions, "Resource": format!("arn:aws:s3:::{name}/*")});
            json!({"path": "/", "policy": json!({"Version": "2012-10-17", "Statement": [statement]}).to_string(), "attachment_count": 1})
        }
        "aws_lambda_function" => json!({
            "handler": "app.handler", "runtime": "python3.13", "memory_size": 256 * release, "timeout": 30, "layers": [], "publish": false,
            "code_sha256": hex(64), "environment": [{"variables": {"LOG_LEVEL": "info", "QUEUE": format!("https://queue.example.com/{name}")}}],
            "dead_letter_config": [], "image_uri": null, "kms_key_arn": null, "architectures": ["arm64"],
        }),
        "aws_security_group" => json!({
            "vpc_id": format!("vpc-{}", hex(17)), "egress": [], "ingress": (0..=release).map(|it| rule(8080 + it)).collect::<Vec<_>>(),
        }),
        _ => json!({
            "engine": "postgres", "engine_version": format!("17.{release}"), "instance_class": "db.t4g.small", "allocated_storage": 50,
            "username": "shop", "port": 5432, "multi_az": true, "deletion_protection": false, "backup_retention_period": 7,
            "domain": null, "replicas": [], "s3_import": [], "snapshot_identifier": null, "storage_encrypted": true,
        }),
    };
    with(&common, own).as_object().unwrap().clone()
}
