//! Plays one random history on planward and on the model, and holds them to the same answers.

use std::collections::BTreeMap;

use fastrand::Rng;
use planward_testkit::cast::{AUTHOR, BOT, MAINTAINER, SECOND_MAINTAINER, TRIAGER};
use planward_testkit::{Delivery, MergeMethod, PullRequest, World};

use crate::model::{Kind, Model};
use crate::runner::Runner;

const LABEL: &str = "approve-destroy";

/// How often the gate gave each exit code for a plan that changes something.
pub type Verdicts = BTreeMap<i32, usize>;

struct History<'a, R> {
    seed: u64,
    random: Rng,
    world: &'a World,
    pr: PullRequest<'a>,
    runner: &'a mut R,
    model: Model,
    /// Webhooks that are still on their way.
    late: Vec<Delivery>,
    story: Vec<String>,
    verdicts: &'a mut Verdicts,
}

pub fn play(world: &World, runner: &mut impl Runner, seed: u64, verdicts: &mut Verdicts) {
    world.github.hold_webhooks();
    let pr = world.open_pr();
    runner.forget_runs();
    runner.start_run(&pr);
    let mut history = History {
        seed,
        random: Rng::with_seed(seed),
        world,
        pr,
        runner,
        model: Model::default(),
        late: Vec::new(),
        story: Vec::new(),
        verdicts,
    };
    history.submit();
    for _ in 0..history.random.usize(3..10) {
        history.let_time_pass();
        history.step();
        history.mangle_webhooks();
    }
    history.verify();
    if !history.model.merged {
        history.pr.close(AUTHOR);
    }
    world.github.take_webhooks();
}

impl<R: Runner> History<'_, R> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn step(&mut self) {
        match self.random.u8(..100) {
            ..10 if !self.model.merged => self.push(),
            ..25 => self.submit(),
            25..60 => self.label(),
            60..66 => self.unlabel(),
            66..80 if !self.model.merged => self.merge(),
            _ => self.verify(),
        }
    }

    fn let_time_pass(&mut self) {
        let seconds = self.pick(&[0, 0, 1, 1, 9, 10, 60]);
        self.world.github.advance(seconds);
        self.model.now += i64::from(seconds);
        self.story.push(format!("{seconds} seconds pass"));
    }

    /// Each webhook is delivered, doubled, lost, or kept for later.
    fn mangle_webhooks(&mut self) {
        let mut waiting = std::mem::take(&mut self.late);
        waiting.extend(self.world.github.take_webhooks());
        self.world.github.hold_webhooks();
        self.random.shuffle(&mut waiting);
        let mut sent = Vec::new();
        for delivery in waiting {
            match self.random.u8(..10) {
                ..3 => sent.push(delivery),
                3 => sent.extend([delivery.clone(), delivery]),
                4..7 => self.late.push(delivery),
                _ => {}
            }
        }
        if !sent.is_empty() {
            self.story.push(format!("{} webhooks arrive", sent.len()));
            self.world.github.deliver(sent);
            self.world.settle();
        }
    }

    fn push(&mut self) {
        let who = self.pick(&[AUTHOR, AUTHOR, MAINTAINER]);
        let text = format!("# {} {}\n", self.seed, self.model.head);
        self.pr.push(who, [("main.tf", text.as_str())]);
        self.runner.start_run(&self.pr);
        self.model.push(who);
        self.story.push(format!("{who} pushes"));
    }

    fn label(&mut self) {
        let who = self.pick(&[
            MAINTAINER,
            MAINTAINER,
            SECOND_MAINTAINER,
            SECOND_MAINTAINER,
            AUTHOR,
            TRIAGER,
            BOT,
        ]);
        if self.pr.add_label(who, LABEL) {
            self.model.label(who);
            self.story.push(format!("{who} adds the label"));
        }
    }

    fn unlabel(&mut self) {
        let who = self.pick(&[MAINTAINER, AUTHOR, TRIAGER]);
        if self.pr.remove_label(who, LABEL) {
            self.model.unlabel();
            self.story.push(format!("{who} removes the label"));
        }
    }

    fn merge(&mut self) {
        let method = self.pick(&[MergeMethod::Merge, MergeMethod::Squash, MergeMethod::Rebase]);
        self.pr.merge_now(MAINTAINER, method);
        self.model.merged = true;
        self.story.push(format!("it is merged: {method:?}"));
    }

    /// A stack, a plan, and the run of some head. Most often the usual ones.
    fn choose(&mut self, same_plan_in: u8) -> (usize, Kind, usize) {
        let stack = self.pick(&[0, 0, 0, 0, 1]);
        let any = self.pick(&Kind::ALL);
        let same = self
            .model
            .shown(stack)
            .filter(|_| self.random.u8(..10) < same_plan_in);
        let is_old = self.random.u8(..6) == 0;
        let head = if is_old {
            self.random.usize(..=self.model.head)
        } else {
            self.model.head
        };
        (stack, same.unwrap_or(any), head)
    }

    fn name(&self, stack: usize) -> String {
        format!("stack-{}-{stack}", self.seed)
    }

    fn submit(&mut self) {
        let (stack, plan, run) = self.choose(5);
        self.story
            .push(format!("run {run} submits {plan:?} for stack {stack}"));
        let code = self.runner.submit(&self.pr, run, &self.name(stack), plan);
        let expected = self.model.submit(stack, plan, run);
        self.compare(code, expected);
    }

    fn verify(&mut self) {
        let (stack, plan, head) = self.choose(8);
        let run = Some(head).filter(|_| !self.model.merged);
        self.story
            .push(format!("run {run:?} verifies {plan:?} for stack {stack}"));
        let code = self.runner.verify(&self.pr, run, &self.name(stack), plan);
        let expected = self
            .model
            .verify(stack, plan, run.unwrap_or(self.model.head));
        self.compare(code, expected);
        if plan == Kind::Empty {
            return;
        }
        *self.verdicts.entry(code).or_default() += 1;
        let (applies, succeeds) = (self.random.bool(), self.random.bool());
        if code == 0
            && applies
            && self
                .runner
                .apply(&self.pr, &self.name(stack), plan, succeeds)
        {
            self.story
                .push(format!("it is applied; success: {succeeds}"));
            self.world.settle();
            if succeeds {
                self.model.applied(stack);
            }
        }
    }

    fn compare(&self, code: i32, expected: i32) {
        assert_eq!(
            code,
            expected,
            "planward, then the model, in history {}:\n{}",
            self.seed,
            self.story.join("\n")
        );
    }
}
