//! Starting and stopping the service, and what it takes for a webhook.

use crate::stage::*;

#[test]
fn the_first_start_creates_a_database_in_the_working_directory() {
    let world = World::builder(BINARY, Mode::Service).store(None).build();
    world.service().unset_env("PLANWARD_DATABASE_URL");
    world.service().start();
    assert!(world.directory().join("planward.db").exists());
    assert_eq!(
        http::get(world.service().url() + "/healthz").send().status,
        200
    );
    assert_eq!(proposed(&world, &creates("queue")).status(), Passed);
}

#[test]
fn a_missing_or_wrong_setting_stops_it_with_a_message_that_names_the_setting() {
    let world = World::builder(BINARY, Mode::Service).build();
    std::fs::write(world.directory().join("notes.txt"), "This is no key").unwrap();
    let taken = world.github.url().replace("http://", "");
    for (name, value) in [
        ("APP_ID", None),
        ("APP_ID", Some("planward")),
        ("PRIVATE_KEY_FILE", None),
        ("PRIVATE_KEY_FILE", Some("absent.pem")),
        ("PRIVATE_KEY_FILE", Some("notes.txt")),
        ("WEBHOOK_SECRET", None),
        ("WEBHOOK_SECRET", Some("")),
        ("PUBLIC_URL", None),
        ("PUBLIC_URL", Some("not an address")),
        ("GITHUB_API_URL", Some("ftp://127.0.0.1")),
        ("OIDC_ISSUER", Some("not an address")),
        ("DATABASE_URL", Some("mysql://127.0.0.1/planward")),
        ("DATABASE_URL", Some("sqlite://notes.txt/planward.db")),
        ("LISTEN", Some("nowhere")),
        ("LISTEN", Some(&taken)),
    ] {
        let name = format!("PLANWARD_{name}");
        println!("{name}: {value:?}");
        let mut serve = world.service().command(&["serve"]);
        match value {
            Some(value) => serve.env(&name, value),
            None => serve.env_remove(&name),
        };
        let outcome = Step::start(serve).finish().says(&name);
        assert!([1, 2].contains(&outcome.code));
        assert!(!outcome.contains(&world.github.webhook_secret()));
    }
}

/// The webhook for a pull request of which the service has heard nothing.
fn unheard_of(world: &World) -> (PullRequest<'_>, Delivery) {
    world.settle();
    world.github.hold_webhooks();
    let pr = world.open_pr_with([("README.md", "Words")]);
    let opened = world.github.take_webhooks().pop().unwrap();
    (pr, opened)
}

fn post(world: &World, delivery: &Delivery, signature: Option<&str>, body: &[u8]) -> u16 {
    let request = http::post(world.service().url() + "/webhook")
        .header("x-github-event", &delivery.event)
        .header("x-github-delivery", &delivery.guid)
        .header("content-type", "application/json")
        .body(body.to_vec());
    match signature {
        Some(signature) => {
            request
                .header("x-hub-signature-256", signature)
                .send()
                .status
        }
        None => request.send().status,
    }
}

#[test]
fn a_webhook_counts_only_with_the_right_signature() {
    let world = with_the_service();
    let (pr, opened) = unheard_of(&world);
    let right = world.github.sign(&opened.body);
    let for_another_body = world.github.sign(b"{}");
    for wrong in [
        None,
        Some(""),
        Some("sha256="),
        Some(&right[..30]),
        Some(&*for_another_body),
    ] {
        assert_eq!(post(&world, &opened, wrong, &opened.body), 401, "{wrong:?}");
    }
    assert_eq!(pr.status(), Missing);

    // The refusals did not use up the delivery's id.
    assert!((200..300).contains(&post(&world, &opened, Some(&right), &opened.body)));
    assert_eq!(pr.status(), Passed);
}

#[test]
fn the_signature_is_checked_before_the_body_is_parsed() {
    let world = with_the_service();
    let (_, opened) = unheard_of(&world);
    let (body, other) = (b"{ not JSON", world.github.sign(b"{}"));
    assert_eq!(post(&world, &opened, Some(&other), body), 401);
    assert_eq!(
        post(&world, &opened, Some(&world.github.sign(body)), body),
        400
    );
}

#[test]
fn sigterm_stops_it_cleanly_and_it_remembers_everything() {
    let world = with_the_service();
    let pr = approved(&world, &destroys("cache"));
    assert!(world.service().stop().success());
    world.service().start();
    pr.merge();
    pr.verify(STACK, destroys("cache")).exits(0);
    assert_eq!(pr.comments().len(), 1);
}

#[test]
fn a_webhook_that_was_acknowledged_takes_effect_after_a_stop() {
    let world = with_the_service();
    let (pr, opened) = unheard_of(&world);
    world.github.go_down();
    world.github.deliver([opened]);
    world.github.flush_webhooks();
    assert!(world.service().stop().success());

    world.github.recover();
    world.service().start();
    assert_eq!(pr.status(), Passed);
}

#[test]
fn a_submission_under_way_is_answered_before_it_stops() {
    let world = with_the_service();
    let pr = world.open_pr();
    let job = pr.plan_job();
    world.settle();
    let write = world.github.pause("POST", "/comments");
    std::thread::scope(|scope| {
        scope.spawn(|| job.submit(STACK, destroys("cache")).exits(0));
        write.wait_until_reached();
        let stop = scope.spawn(|| world.service().stop());
        let is_ready = || http::get(world.service().url() + "/readyz").try_send();
        assert!(eventually(|| !is_ready().is_ok_and(|it| it.status == 200)));
        drop(write);
        assert!(stop.join().unwrap().success());
    });
    world.service().start();
    assert!(pr.comment().contains("aws_sns_topic.cache"));
}
