//! Migrations, retention, and a database that takes no writes.

use std::thread::scope;

use crate::*;

#[test]
fn replicas_that_start_together_on_an_empty_database_all_come_up() {
    for _ in 0..3 {
        let world = World::builder(BINARY, Mode::Service).build();
        let mut replicas = vec![world.service()];
        replicas.extend((0..4).map(|_| world.add_replica()));
        replicas.iter().for_each(|replica| replica.spawn());
        replicas
            .iter()
            .for_each(|replica| replica.wait_for("/readyz"));
        assert_eq!(proposed(&world, &destroys("cache")).comments().len(), 1);
    }
}

#[test]
fn a_database_from_a_newer_release_is_refused_and_left_as_it_is() {
    let world = with_the_service();
    proposed(&world, &creates("queue"));
    world.service().stop();
    // A migration of this release is missing too, and must not be made.
    // The connection stays open, since closing the last one moves SQLite's log into its file.
    let mut database = world.sql();
    database.run(
        "UPDATE _sqlx_migrations SET version = 9999
         WHERE version = (SELECT MAX(version) FROM _sqlx_migrations)",
    );
    let before = world.database_dump();
    for command in [&["serve"][..], &["jobs", "--retry"], &["token", "list"]] {
        let refusal = operator(&world, command).exits(1);
        refusal.says("newer planward (schema 9999)").says("help:");
    }
    assert!(world.database_dump() == before);
}

#[test]
fn while_the_database_takes_no_writes_it_is_not_ready_and_acknowledges_nothing() {
    let world = service_with(&[("RECOVERY_INTERVAL", "1")]);
    let pr = proposed(&world, &destroys("cache"));
    let status = |path| http::get(world.service().url() + path).send().status;
    let mut intruder = world.sql();
    intruder.run(match world.database_url().starts_with("sqlite") {
        true => "BEGIN IMMEDIATE",
        false => "BEGIN; LOCK marks, deliveries IN EXCLUSIVE MODE",
    });
    label(&pr);
    assert_eq!((status("/readyz"), status("/healthz")), (503, 200));
    world.github.flush_webhooks();
    assert_eq!(world.github.deliveries().last().unwrap().status, Some(503));

    intruder.run("ROLLBACK");
    world.service().wait_for("/readyz");
    comes_to(&pr, Passed);
}

/// Were they two commits, a crash of PostgreSQL could keep the second alone.
#[test]
fn a_delivery_is_marked_in_the_commit_that_queues_its_jobs() {
    let world = with_the_service();
    let pr = proposed(&world, &destroys("cache"));
    world.settle();
    let (refuse_marks, allow_marks) = match world.database_url().starts_with("sqlite") {
        true => (
            "CREATE TRIGGER fault BEFORE UPDATE ON deliveries BEGIN SELECT RAISE(ABORT, 'no'); END",
            "DROP TRIGGER fault",
        ),
        false => (
            "ALTER TABLE deliveries ADD CONSTRAINT fault CHECK (dispatched = 0) NOT VALID",
            "ALTER TABLE deliveries DROP CONSTRAINT fault",
        ),
    };
    let mut database = world.sql();
    database.run(refuse_marks);
    label(&pr);
    let has_failed = || world.service().logs().contains("cannot be dispatched");
    assert!(eventually(has_failed));
    assert_eq!(database.count("jobs WHERE delivery IS NOT NULL"), 0);
    assert_eq!(pr.status_now(), Failed);

    database.run(allow_marks);
    comes_to(&pr, Passed);
}

#[test]
fn deliveries_that_arrive_together_are_each_stored_once() {
    let world = with_the_service();
    scope(|threads| {
        for sender in 0..16 {
            let world = &world;
            threads.spawn(move || {
                // Two senders share each id, and its quotes and backslash are only text.
                for number in 0..25 {
                    let id = format!(r#"it's "{}" \{number}"#, sender / 2);
                    assert_eq!(world.webhook("ping", &id, "{}").send().status, 202);
                }
            });
        }
    });
    world.settle();
    let stored = world
        .sql()
        .texts("SELECT id FROM deliveries WHERE dispatched = 1");
    assert_eq!(stored.len(), 200);
    assert!(stored.contains(&r#"it's "7" \24"#.to_owned()));
}

#[test]
fn retention_deletes_the_reviews_of_long_closed_pull_requests_and_spares_the_audit_log() {
    let world = service_with(&[("RETENTION_DAYS", "30")]);
    let [old, recent, open] =
        ["old", "recent", "open"].map(|name| approved(&world, &destroys(name)));
    old.merge();
    recent.merge();
    world.service().stop();
    let mut database = world.sql();
    let (audited, delivered) = (database.count("audit"), database.count("deliveries"));
    database.run(&format!(
        "UPDATE pulls SET updated_at = updated_at - 86400000 * CAST(CASE number WHEN {} THEN 29 ELSE 31 END AS BIGINT);
         WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1200)
         INSERT INTO deliveries SELECT 'old-' || i, 'ping', '{{}}', 0, 1 FROM n",
        recent.number
    ));

    world.service().start();
    assert!(eventually(|| database.count("deliveries") == delivered));
    for (table, column) in [
        ("entries", "pull"),
        ("showings", "pull"),
        ("pulls", "number"),
    ] {
        assert_eq!(
            database.count(&format!("{table} WHERE {column} = {}", old.number)),
            0
        );
    }
    assert!(audited >= 6 && database.count("audit") == audited);
    old.verify(STACK, destroys("old")).exits(NOT_CLEARED);
    recent.verify(STACK, destroys("recent")).exits(0);
    open.verify(STACK, destroys("open")).exits(0);
}
