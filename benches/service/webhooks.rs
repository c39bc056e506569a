//! A minute of webhooks, and the work that they cause, beside bare inserts into the same kind of database.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::{Duration, Instant};

use planward_testkit::cast::{AUTHOR, TRIAGER};
use planward_testkit::{Delivery, Outcome, Plan, Postgres, PullRequest, Sql, Status, World};
use serde_json::json;

use crate::latency::{PER_SECOND, Times, at_a_steady_rate};
use crate::{memory, target};

const SECONDS: u32 = 60;
const CONNECTIONS: usize = 32;
const REPOSITORIES: usize = 10;
const PULLS_EACH: usize = 10;

const MAX_RATIO: f64 = 5.0;
const MAX_IDLE_MIB: f64 = 30.0;

pub fn measure(postgres: Option<&Postgres>) -> bool {
    let (world, empty) = (
        crate::world(postgres).start(),
        crate::world(postgres).build(),
    );
    let service = world.service();
    let first = world.open_pr();
    first.submit("default", destroys());
    world.settle();
    let idle = memory::resident_mib(&service);

    let (pulls, deliveries) = unheard_of_work(&world);
    let mut bare = Bare::open(&empty);
    // Or the kernel writes out the new databases, and the last build, in the middle of the minute.
    assert!(Command::new("sync").status().unwrap().success());
    let before = bare.inserts(SECONDS / 4);
    let calls = world.github.requests().len();
    let acknowledged = Times::from_iter(send(&world, &deliveries));
    let busy = memory::resident_mib(&service);
    let jobs = service.metric(r#"planward_job_runs_total{outcome="done"}"#);
    let calls = world.github.requests().len() - calls;

    // What was acknowledged must be in the database, and not only in the process.
    service.kill();
    let stored = world.sql().count("deliveries WHERE id LIKE 'load-%'");
    service.start();
    world.settle();
    for pr in &pulls {
        assert_eq!((pr.status_now(), pr.comments().len()), (Status::Failed, 1));
    }
    let bare = Times::from_iter(before.into_iter().chain(bare.inserts(SECONDS / 4)));

    let size = deliveries.iter().map(|it| it.body.len()).sum::<usize>() / deliveries.len();
    let ratio = (acknowledged.percentile(99)).div_duration_f64(bare.percentile(99));
    println!("acknowledgement  {acknowledged}\nbare insert      {bare}");
    println!(
        "{stored} deliveries of {size} bytes on average; meanwhile {} jobs and {calls} calls to GitHub",
        jobs.unwrap()
    );
    println!("memory: {idle:.1} MiB idle, {busy:.1} MiB at the end of the minute");
    target("none is lost", stored == i64::from(SECONDS * PER_SECOND))
        & target(
            &format!("p99 is {ratio:.1} times a bare insert's, of at most {MAX_RATIO}"),
            ratio <= MAX_RATIO,
        )
        & target(
            &format!("idle memory is under {MAX_IDLE_MIB} MiB"),
            idle < MAX_IDLE_MIB,
        )
}

fn destroys() -> Plan {
    Plan::new().delete("aws_sns_topic.cache", json!({"name": "cache"}))
}

/// Pull requests that were opened, labelled, discussed and planned, and the webhooks that say so.
fn unheard_of_work(world: &World) -> (Vec<PullRequest<'_>>, Vec<Delivery>) {
    std::fs::write(world.directory().join("plan.json"), destroys().to_string()).unwrap();
    let review = Outcome::of(&mut world.command(&["review", "plan.json", "--format", "json"]));
    let (mut pulls, review) = (Vec::new(), review.exits(0).stdout);
    let repos = (0..REPOSITORIES).map(|team| world.github.create_repo(&format!("t{team}/infra")));
    let repos: Vec<_> = repos.inspect(|repo| _ = repo.install_app()).collect();
    world.settle();
    world.github.hold_webhooks();
    for number in 0..PULLS_EACH {
        for repo in &repos {
            let pull = repo.open_pull(AUTHOR, [("main.tf", &*format!("# {number}\n"))]);
            pull.add_label(TRIAGER, "infrastructure");
            pull.add_comment(TRIAGER, "Is the cache still in use?");
            let run = pull.on_pull_request().start();
            run.upload("planward-default", &[("review.json", review.as_bytes())]);
            run.complete("success");
            pulls.push(world.follow(pull));
        }
    }
    (pulls, world.github.take_webhooks())
}

/// Sends the deliveries round and round under new ids. Time runs from when each was due.
fn send(world: &World, deliveries: &[Delivery]) -> Vec<Duration> {
    let address = world.service().url().replace("http://", "");
    let after_id = |it: &Delivery| {
        let head = format!(
            "host: {address}\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\
             x-github-event: {}\r\nx-hub-signature-256: {}\r\n\r\n",
            it.body.len(),
            it.event,
            world.github.sign(&it.body)
        );
        [head.as_bytes(), &it.body].concat()
    };
    let requests = &Vec::from_iter(deliveries.iter().map(after_id));
    // Plain sockets, since the kit's client shares its threads with the fake GitHub.
    let connection = |_| {
        let mut socket = BufReader::new(TcpStream::connect(&address).unwrap());
        socket.get_ref().set_nodelay(true).unwrap();
        move |turn: u32, due: Instant| {
            // Real ids are random, so they land all over the index.
            let id = format!("load-{:016x}-{turn:08}", fastrand::u64(..));
            let start = format!("POST /webhook HTTP/1.1\r\nx-github-delivery: {id}\r\n");
            let request = [start.as_bytes(), &requests[turn as usize % requests.len()]].concat();
            socket.get_mut().write_all(&request).unwrap();
            let mut reply = String::new();
            while !reply.ends_with("\r\n\r\n") {
                assert!(socket.read_line(&mut reply).unwrap() > 0, "no reply");
            }
            assert!(reply.starts_with("HTTP/1.1 202 "), "{reply}");
            due.elapsed()
        }
    };
    at_a_steady_rate(SECONDS, (0..CONNECTIONS).map(connection).collect())
}

/// One connection to a database that nothing else uses.
struct Bare(Sql);

impl Bare {
    fn open(world: &World) -> Self {
        let mut database = world.sql();
        if world.database_url().starts_with("sqlite") {
            database.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
        }
        database.run("CREATE TABLE bare (id TEXT PRIMARY KEY, body TEXT NOT NULL)");
        Self(database)
    }

    /// Commits rows of the size that the service keeps. A turn that starts late is not charged for that.
    fn inserts(&mut self, seconds: u32) -> Vec<Duration> {
        let insert = |_, _| {
            let (id, started) = (fastrand::u128(..), Instant::now());
            let row = format!("'{id:036x}', '{id:0200}'");
            self.0.run(&format!("INSERT INTO bare VALUES ({row})"));
            started.elapsed()
        };
        at_a_steady_rate(seconds, vec![insert])
    }
}
