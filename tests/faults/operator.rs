//! Metrics, logs, and changing the webhook's secret.

use crate::*;

#[test]
fn the_metrics_count_what_happened_and_the_manual_lists_each() {
    let world = with_the_service();
    let pr = approved(&world, &destroys("cache"));
    pr.verify(STACK, destroys("cache")).exits(0);
    let unsigned = http::post(world.service().url() + "/webhook").body("{}");
    assert_eq!(unsigned.send().status, 401);

    let metric = |name: &str| world.service().metric(&format!("planward_{name}"));
    let delivered = world.github.deliveries().len() as f64;
    for (name, value) in [
        (r#"webhooks_total{outcome="stored"}"#, delivered),
        (r#"webhooks_total{outcome="refused"}"#, 1.0),
        ("webhook_seconds_count", delivered),
        (r#"plans_total{outcome="taken"}"#, 1.0),
        (r#"verdicts_total{outcome="cleared"}"#, 1.0),
        ("database_up", 1.0),
        ("jobs_pending", 0.0),
        ("jobs_set_aside", 0.0),
    ] {
        assert_eq!(metric(name), Some(value), "{name}");
    }
    assert!(metric(r#"job_runs_total{outcome="done"}"#) >= Some(3.0));
    assert!(metric("github_calls_total") >= Some(10.0));

    let page = http::get(world.service().url() + "/metrics").send().text();
    assert!(page.ends_with("# EOF\n") && !page.contains("acme"));
    for line in page.lines().filter(|line| line.starts_with("# TYPE ")) {
        let name = line.split(' ').nth(2).unwrap();
        assert!(
            MANUAL.contains(&format!("`{name}")),
            "{name} is not in the manual"
        );
    }
}

const MANUAL: &str = include_str!("../../docs/operations.md");

#[test]
fn the_manual_lists_every_setting() {
    let world = World::builder(BINARY, Mode::Service).build();
    let help = operator(&world, &["serve", "--help"]).exits(0).stdout;
    let words = help.split(|it: char| !it.is_ascii_uppercase() && it != '_');
    let names: Vec<_> = words.filter(|word| word.starts_with("PLANWARD_")).collect();
    assert!(names.len() > 10);
    let table = MANUAL.split("\n## ").nth(1).unwrap();
    for name in names {
        assert!(
            table.contains(&format!("`{name}`")),
            "{name} is not in the manual"
        );
    }
}

#[test]
fn each_log_line_is_json_and_a_delivery_is_followed_through_its_job() {
    let world = with_the_service();
    let pr = proposed(&world, &destroys("cache"));
    world
        .github
        .fail_once("GET", "/pulls/1", Fault::Status(422));
    pr.approve(MAINTAINER);
    assert_eq!(
        world.webhook("push", "bad-one", "not JSON").send().status,
        400
    );
    world.service().stop();

    let logs = world.service().logs();
    let lines: Vec<Value> = logs.lines().map(|line| line.parse().unwrap()).collect();
    let messages_about = |id: &str| -> Vec<&str> {
        let about = lines
            .iter()
            .filter(|it| it["delivery"] == id || it["span"]["delivery"] == id);
        let mut messages: Vec<_> = about.map(|it| it["message"].as_str().unwrap()).collect();
        messages.sort();
        messages
    };
    let deliveries = world.github.deliveries();
    let labeled = deliveries
        .iter()
        .find(|it| it.action.as_deref() == Some("labeled"));
    assert_eq!(
        messages_about(&labeled.unwrap().guid),
        ["delivery stored", "job done", "job failed"]
    );
    assert_eq!(messages_about("bad-one"), ["delivery refused"]);
    assert!(!logs.contains(&world.github.webhook_secret()) && !logs.contains("ghs_"));
}

#[test]
fn the_webhook_secret_is_changed_with_no_delivery_refused() {
    let world = with_the_service();
    let (service, old) = (world.service(), world.github.webhook_secret());
    let is_served = || {
        let pr = world.open_pr_with([("README.md", &*world.github.deliveries().len().to_string())]);
        assert_eq!(pr.status(), Passed);
    };
    service.set_env("PLANWARD_WEBHOOK_SECRET", "the new secret");
    service.set_env("PLANWARD_PREVIOUS_WEBHOOK_SECRET", &old);
    service.restart();
    is_served();
    world.github.set_webhook_secret("the new secret");
    is_served();
    service.unset_env("PLANWARD_PREVIOUS_WEBHOOK_SECRET");
    service.restart();
    is_served();
    assert!(
        world
            .github
            .deliveries()
            .iter()
            .all(|it| it.status == Some(202))
    );

    world.github.set_webhook_secret(&old);
    assert_eq!(world.webhook("ping", "late", "{}").send().status, 401);
}
