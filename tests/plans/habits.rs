//! Unmarked secrets as scripts, charts and providers really write them, and what only looks like one.
//!
//! In each case `SECRET!` stands for a secret, and `seen` for something that must stay visible.

use serde_json::{Value, json};

use crate::support::*;

/// Each secret is another, so that none is hidden for being the copy of one that was found.
#[track_caller]
fn hides_only_the_secrets(cases: &[Value]) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut count = 0;
    let mut made_up = || {
        (0..8)
            .map(|_| format!("Zq{}{}", rng.digit(10), rng.alphabetic()))
            .collect::<String>()
    };
    let mut visible = Vec::new();
    let changes = cases.iter().enumerate().map(|(at, case)| {
        let mut case = case.to_string();
        while case.contains("SECRET!") {
            case = case.replacen("SECRET!", &made_up(), 1);
        }
        while case.contains("seen") {
            count += 1;
            visible.push(format!("shown{}", "x".repeat(count)));
            case = case.replacen("seen", &format!("{}z", visible[count - 1]), 1);
        }
        create(
            &format!("shop_case.n{at}"),
            serde_json::from_str(&case).unwrap(),
        )
    });
    let review = text_of(&plan(changes));
    lacks(&review, &["Zq"]);
    for word in visible {
        has(&review, &[&format!("{word}z")]);
    }
}

fn texts(texts: &[&str]) -> Vec<Value> {
    texts.iter().map(|it| json!({"content": it})).collect()
}

#[test]
fn helm_values() {
    let mut cases = texts(&[
        "auth: {username: seen, password: SECRET!}\n",
        "env:\n  - value: SECRET!\n    name: DB_PASSWORD\n  - name: LOG\n    value: seen\n",
        "env:\n- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: seen-1\n- name: MODE\n  value: seen\n",
        "args:\n  - --token\n  - SECRET!\n  - --api-key=SECRET!\n  - --port\n  - seen\n",
        "\"apiKeys\":\n- \"SECRET!\"\n- \"SECRET!\"\n\"mode\": \"seen-2\"\n",
        "password: &pw SECRET!\nsecret:\n  SECRET!\nmode: seen-3\n",
        "Your admin password is: SECRET!\nRun kubectl get secret seen-v2-tls\n",
    ]);
    cases.push(json!({"set": [
        {"name": "env[0].name", "value": "DB_PASSWORD"}, {"name": "env[0].value", "value": "SECRET!"},
        {"name": "env[1].name", "value": "MODE"}, {"name": "env[1].value", "value": "seen-4"},
    ]}));
    hides_only_the_secrets(&cases);
}

#[test]
fn kubernetes_manifests() {
    hides_only_the_secrets(&[
        json!({"manifest": {"kind": "Secret", "metadata": {"name": "seen"}, "data": {"key": "SECRET!", "username": "SECRET!"}}}),
        json!({"yaml_body": "kind: ConfigMap\ndata:\n  mode: seen-1\n---\ndata:\n  url: SECRET!\nkind: Secret\n---\ndata:\n  mode: seen-2\n"}),
    ]);
}

#[test]
fn commands() {
    let mut cases = texts(&[
        "echo 'SECRET!' | docker login -u seen --password-stdin",
        "echo SECRET! | passwd --stdin seen",
        "htpasswd -bc /etc/htpasswd seen SECRET!",
        "tailscale up --authkey SECRET! --hostname seen",
        "aws configure set aws_secret_access_key SECRET!",
        "vault login SECRET!",
        "rabbitmqctl add_user seen SECRET!",
        "net user seen SECRET! /add",
        "$p = ConvertTo-SecureString \"SECRET!\" -AsPlainText",
        "Install-Shop -Password SECRET! -Name seen",
        "redis-server --requirepass SECRET!",
        "DD_API_KEY=SECRET! DD_SITE=seen bash",
        "echo \"password=$seen_pass\"",
    ]);
    cases.push(json!({"command": ["CMD", "redis-cli", "-a", "SECRET!", "seen"]}));
    cases.push(json!({"command": ["mysql", "-u", "seen", "-pSECRET!"]}));
    hides_only_the_secrets(&cases);
}

#[test]
fn configuration_files() {
    hides_only_the_secrets(&texts(&[
        "requirepass SECRET!\nmasterauth SECRET!\nmaxmemory seen\n",
        "machine example.com login seen password SECRET!",
        "<property name=\"password\">SECRET!</property>\n<password><![CDATA[SECRET!]]></password>",
        "define('DB_PASSWORD', 'SECRET!');\ndefine('DB_NAME', 'seen');",
        "ENV API_TOKEN SECRET!",
    ]));
}

#[test]
fn connection_strings_and_addresses() {
    hides_only_the_secrets(&texts(&[
        "Server=tcp:seen,1433;User ID=shop;Password=SECRET!;Encrypt=True",
        "Driver={shop};Uid=seen;Pwd={SECRET!;SECRET!};",
        "jdbc:oracle:thin:shop/SECRET!@seen:1521/shop",
        "https://seen.example.com/api/run?code=SECRET!==",
        "https://events.pagerduty.com/integration/SECRET!/enqueue",
    ]));
}

#[test]
fn app_settings_and_references() {
    hides_only_the_secrets(&[
        json!({"app_settings": {"APPINSIGHTS_INSTRUMENTATIONKEY": "SECRET!", "DB_PASSWORD": "/seen/db/password"}}),
        json!({"parameter": [{"name": "DB_PASSWORD", "string_value": "SECRET!"}]}),
        json!({"custom_header": [{"name": "X-Origin-Verify", "value": "SECRET!"}]}),
        json!({"secret_key_ref": [{"secret": "seen-db", "version": "latest"}]}),
        json!({"environment_variable": [{"name": "GH_TOKEN", "type": "SECRETS_MANAGER", "value": "ci/seen:token"}]}),
        json!({"policy": json!({"StringLike": {"token.actions.githubusercontent.com:sub": "repo:acme/seen:*"}}).to_string()}),
    ]);
}

#[test]
fn a_public_name_in_a_map_of_secrets() {
    hides_only_the_secrets(&[
        json!({"passwords": {"report_user": "SECRET!", "host": "seen.example.com"}}),
        json!({"credentials": {"key": "SECRET!", "username": "seen", "client_id": "seen-1a2b3c4d5e6f7a8b9c0d1e2f"}}),
        json!({"api_keys": {"service": {"live": "SECRET!", "plan": "seen-2"}, "app": ["SECRET!"]}}),
        json!({"secrets": {"db": "Zq7RT4kW2x", "user": "seenAdmin1"}}),
        json!({"content": "secrets = { app = \"Zq5HN8bV3y\" }"}),
        json!({"content": "tokens:\n  team: SECRET!\n  region: seen-1\n"}),
    ]);
}

#[test]
fn a_value_that_is_not_on_its_name_s_line() {
    let cases = [
        "password: |+ # rotated\n  SECRET!\n  SECRET!\nmode: seen-1\n",
        "password: &db !!binary |\n  SECRET!\nmode: seen-1\n",
        "token: # live\n  # since May\n  two SECRET!\nmode: seen-1\n",
        "secrets: # live\n  db: SECRET!\n  host: seen\nmode: seen-1\n",
        "tokens:\n  - SECRET! # live\nmode: seen-1\n",
        "token: SECRET!\n  SECRET!\nmode: seen-1\n",
        "password: #SECRET!\nmode: seen-1\n",
        "secret = \"\"\"\nSECRET!\nSECRET!\n\"\"\"\nmode = seen-1\n",
        "secret = r'''a\nSECRET!'''\nmode = seen-1\n",
        "API_TOKEN=\\\n    SECRET!\necho seen\n",
        "api.token=SECRET!\\\n    SECRET!\nmode=seen-1\n",
        "shop --password \\\n  SECRET! \\\n  --name seen\n",
        "run -e TOKEN= \\\n  seen-1\nTOKEN=SECRET! \\\n  seen-2\n",
        "const apiToken =\n  'SECRET!';\nseen();\n",
        "password =\n    SECRET!\nmode = seen-1\n",
        "PASSWORD=\nMODE=seen-1\nTOKEN=\nseen-2\n",
    ];
    hides_only_the_secrets(&texts(&cases));
    let from_windows = cases.map(|it| json!({"content": it.replace('\n', "\r\n")}));
    hides_only_the_secrets(&from_windows);
}

#[test]
fn maps_and_lists_in_brackets() {
    hides_only_the_secrets(&texts(&[
        "tokens = { ci = \"}SECRET!\", cd = \"SECRET!\", host = \"seen\" }\nmode = \"seen-1\"",
        "secrets = {\n  mail = \"SECRET!\"\n  old = [\"SECRET!\", \"SECRET!\"]\n}\nmode = \"seen-1\"",
        "run({ secrets: { mail: 'SECRET!' }, mode: 'seen-1' })",
    ]));
}

#[test]
fn a_password_that_starts_like_a_port() {
    hides_only_the_secrets(&texts(&[
        "mysql://shop:80/SECRET!@seen/shop",
        "https://shop:443/SECRET!@seen.example.com",
        "curl -u shop:12/SECRET! seen",
        "http://registry:4873/seen/@acme/ui",
        "https://example.com:8443/seen/A1@acme",
        "postgres://db:5432/seen?user=shop@acme",
    ]));
}

#[test]
fn every_secret_of_a_long_command_line() {
    let padding = "-H 'Accept: text/plain' ".repeat(400);
    hides_only_the_secrets(&texts(&[
        &format!("curl {padding} -u shop:SECRET! seen"),
        "curl -H 'X-Shop: Bearer SECRET!' -u shop:SECRET! seen",
    ]));
}

#[test]
fn the_command_after_a_secret_variable() {
    hides_only_the_secrets(&texts(&[
        "TOKEN=SECRET!; rm -r seen",
        "export TOKEN=SECRET! && seen",
        "TOKEN=SECRET! || seen",
        "cd /;TOKEN=SECRET! | seen",
        "TOKEN=SECRET!;SECRET!\\; SECRET!'; SECRET!'; seen",
        "password = SECRET!; SECRET!\nmode = seen",
    ]));
}
