//! A pull request has one comment, whatever becomes of the calls that write it.

use std::thread::scope;

use crate::*;

const COMMENT: &str = "/comments/{comment_id}";

#[test]
fn a_comment_whose_reply_was_lost_is_not_made_twice() {
    let world = with_the_service();
    world
        .github
        .fail_once("POST", "/comments", Fault::LostReply);
    let pr = approved(&world, &destroys("cache"));
    assert_eq!(pr.comments().len(), 1);
    assert_eq!(count(&world.github.requests(), "POST", "/comments"), 1);
}

#[test]
fn an_edit_whose_reply_was_lost_is_not_taken_for_someone_elses() {
    let world = with_the_service();
    let pr = proposed(&world, &destroys("cache"));
    for _ in 0..4 {
        world.github.fail_once("PATCH", COMMENT, Fault::LostReply);
    }
    pr.approve(MAINTAINER);
    assert_eq!(pr.status(), Passed);
    pr.verify(STACK, destroys("cache")).exits(0);
}

#[test]
fn a_kill_between_a_comment_and_its_reply_makes_no_second_one() {
    let world = service_with(&[("JOB_LEASE", "3")]);
    let pr = world.open_pr();
    let reply = world.github.pause_reply("POST", "/comments");
    upload(&pr, &destroys("cache"));
    reply.wait_until_reached();
    world.service().kill();
    world.service().start();
    pr.shows("aws_sns_topic.cache");
    assert_eq!(count(&world.github.requests(), "POST", "/comments"), 1);
}

#[test]
fn a_comment_that_github_makes_long_after_it_was_given_up_is_deleted() {
    let world = with_the_service();
    let pr = proposed(&world, &destroys("cache"));
    let kept = pr.comments().remove(0);
    pr.add_comment(GitHub::APP_LOGIN, &kept.body);
    let left: Vec<_> = pr.comments().iter().map(|comment| comment.id).collect();
    assert_eq!(left, [kept.id]);
}

#[test]
fn a_deleted_comment_comes_back_even_if_no_webhook_says_so() {
    let world = with_the_service();
    let pr = proposed(&world, &destroys("cache"));
    pr.delete_comment(AUTHOR, pr.comments()[0].id);
    pr.shows("aws_sns_topic.cache");

    let id = pr.comments()[0].id;
    world.github.hold_webhooks();
    pr.delete_comment(AUTHOR, id);
    // The number of comments is as it was, so only the edit can find out.
    pr.add_comment(AUTHOR, "Tidied up");
    world.github.take_webhooks();
    pr.submit(STACK, destroys("logs"));
    assert!(pr.comment().contains("aws_sns_topic.logs"));
}

#[test]
fn a_comment_that_github_wrongly_says_is_gone_is_not_made_twice() {
    in_both_modes(|world| {
        let pr = proposed(world, &destroys("cache"));
        world.github.fail_once("PATCH", COMMENT, Fault::Status(404));
        pr.submit(STACK, destroys("logs"));
        pr.shows("aws_sns_topic.logs");
        assert_eq!(count(&world.github.requests(), "POST", "/comments"), 1);
    });
}

#[test]
fn a_burst_of_plans_is_folded_into_one_edit() {
    const STACKS: i64 = 8;
    let world = service_with(&[("GITHUB_TIMEOUT", "120")]);
    let pr = proposed(&world, &creates("first"));
    let run = pr.on_pull_request().start();
    let submit = |stack: String| {
        let job = world.matrix_job(&run);
        job.submit(&stack, creates(&stack)).exits(0);
    };
    let under_way = world.github.pause("PATCH", COMMENT);
    let calls = scope(|threads| {
        threads.spawn(|| submit("early".into()));
        under_way.wait_until_reached();
        for stack in 0..STACKS {
            threads.spawn(move || submit(format!("burst{stack}")));
        }
        let mut database = world.sql();
        assert!(eventually(|| database
            .count("entries WHERE name LIKE 'burst%'")
            == STACKS));
        world.github.calls_during(|| {
            drop(under_way);
            world.settle();
        })
    });
    assert_eq!(count(&calls, "PATCH", COMMENT), 1);
    (0..STACKS).for_each(|stack| pr.shows(&format!("aws_sns_topic.burst{stack}")));
}

#[test]
fn a_burst_of_webhooks_in_any_order_and_doubled_is_one_look_at_the_pull_request() {
    let world = service_with(&[("DEBOUNCE_MS", "3000")]);
    let pr = world.open_pr();
    world.settle();
    world.github.hold_webhooks();
    for label in 0..10 {
        pr.add_label(TRIAGER, &format!("area-{label}"));
    }
    let burst = world.github.take_webhooks();
    let calls = world.github.calls_during(|| {
        world
            .github
            .deliver(burst.iter().rev().chain(&burst).cloned());
        world.settle();
    });
    // A slow machine may stretch the burst over two waits.
    assert!((1..=2).contains(&count(&calls, "GET", "/pulls/{pull_number}")));
    assert!(!calls.iter().any(Request::is_write));
}
