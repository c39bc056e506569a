//! People who keep working on pull requests while things go wrong, and the reckoning afterwards.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use super::roles::{Ending, ROLES, Story};
use super::{Report, wait_until};
use crate::{PullRequest, Status, World};

/// Each has an installation of their own, and works on one pull request at a time.
const TEAMS: usize = 5;

/// How many pull requests without Terraform may be waiting for their check.
const BYSTANDERS: usize = 10;

pub struct Crowd<'w> {
    world: &'w World,
    begun: AtomicUsize,
    ended: AtomicUsize,
    is_over: AtomicBool,
    endings: Mutex<Vec<(PullRequest<'w>, Ending)>>,
    report: Mutex<Report>,
}

/// However one thread ends, the others begin no new story.
struct EndOnDrop<'a>(&'a AtomicBool);

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

impl<'w> Crowd<'w> {
    /// Works for as long as `trouble` runs, and until every role has been played.
    pub fn work_through(world: &'w World, trouble: impl FnOnce(&Self)) -> Report {
        let started = Instant::now();
        let crowd = &Self {
            world,
            begun: AtomicUsize::default(),
            ended: AtomicUsize::default(),
            is_over: AtomicBool::default(),
            endings: Mutex::default(),
            report: Mutex::default(),
        };
        scope(|threads| {
            let _end = EndOnDrop(&crowd.is_over);
            for team in 0..TEAMS {
                threads.spawn(move || crowd.work(team));
            }
            threads.spawn(|| crowd.stand_by());
            trouble(crowd);
        });
        Report {
            elapsed: started.elapsed(),
            ..crowd.reckon()
        }
    }

    /// Waits until this many more stories have ended.
    pub fn wait_for_more(&self, stories: usize) {
        let before = self.ended.load(SeqCst);
        for ended in before..before + stories {
            let has_moved = || self.ended.load(SeqCst) > ended || self.is_over.load(SeqCst);
            wait_until("a story to end", has_moved);
        }
    }

    fn work(&self, team: usize) {
        let _end = EndOnDrop(&self.is_over);
        let repo = self.world.github.create_repo(&format!("team-{team}/infra"));
        repo.install_app();
        loop {
            let number = self.begun.fetch_add(1, SeqCst);
            if number >= ROLES.len() && self.is_over.load(SeqCst) {
                return;
            }
            let story = Story::begin(self.world, &repo, number, &self.report);
            let ending = story.play(ROLES[number % ROLES.len()]);
            self.endings.lock().unwrap().push(ending);
            self.ended.fetch_add(1, SeqCst);
        }
    }

    /// Each of these pull requests causes one delivery, and gets its check from that alone.
    fn stand_by(&self) {
        let _end = EndOnDrop(&self.is_over);
        let mut waiting = Vec::new();
        while !self.is_over.load(SeqCst) {
            waiting.retain(|pr: &PullRequest| pr.status_now() != Status::Passed);
            if waiting.len() < BYSTANDERS {
                let text = crate::keys::random("");
                let pr = self.world.open_pr_with([("README.md", &*text)]);
                waiting.push(self.world.follow((*pr).clone()));
                self.endings.lock().unwrap().push((pr, Ending::NoPlan));
            }
            sleep(Duration::from_millis(100));
        }
    }

    fn reckon(&self) -> Report {
        let (world, endings) = (self.world, self.endings.lock().unwrap());
        for (pr, ending) in endings.iter() {
            ending.wait_on(pr);
        }
        let calls = world.github.requests();
        let calls = calls.iter().filter(|call| !call.is_to_issuer());
        world.github.recover();
        let mut database = world.sql();
        wait_until("the queue to empty", || {
            world.github.flush_webhooks();
            database.count("deliveries WHERE dispatched = 0") == 0
                && database.count(r#"jobs WHERE task <> '{"kind":"recover"}'"#) == 0
        });
        // Whatever was still in the queue must have spoiled nothing.
        for (pr, ending) in endings.iter() {
            ending.assert_on(pr);
        }

        let attempts = world.github.deliveries();
        let stored = BTreeSet::from_iter(database.texts("SELECT id FROM deliveries"));
        let firsts = attempts.iter().filter(|it| !it.redelivery);
        let (acknowledged, missed): (Vec<_>, Vec<_>) =
            firsts.partition(|it| it.status == Some(202));
        // The service asks again for whatever it lacks, which would cover up a loss.
        let again = attempts.iter().filter(|it| it.redelivery);
        let again: BTreeSet<_> = again.map(|it| &it.guid).collect();
        for delivery in &acknowledged {
            let is_kept = stored.contains(&delivery.guid) && !again.contains(&delivery.guid);
            assert!(is_kept, "delivery {} was lost", delivery.guid);
        }
        let has_failed =
            |call: &&crate::Request| matches!(call.status, None | Some(403 | 429 | 500..));
        let by_app = |it: &&crate::Request| {
            it.is("DELETE", "/comments/{comment_id}") && it.status == Some(204)
        };
        Report {
            pulls: endings.len(),
            acknowledged: acknowledged.len(),
            missed: missed.len(),
            github_calls: calls.clone().count(),
            failed_calls: calls.clone().filter(has_failed).count(),
            repaired: calls.filter(by_app).count(),
            ..*self.report.lock().unwrap()
        }
    }
}
