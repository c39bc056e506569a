//! The service's CPU time and memory for one pull request, from its first plan to its last apply.

use planward_testkit::cast::MAINTAINER;
use planward_testkit::{Mode, Service, Status};

use crate::{estate, leads_with_the_destroy, plans, target};

const SIZES: [usize; 2] = [30, 300];
const UPDATES: usize = 100;

/// Linux counts CPU time in hundredths of a second.
const TICKS_A_SECOND: f64 = 100.0;

struct Cost {
    plans: f64,
    applies: f64,
    peak_mib: f64,
}

pub fn measure() -> bool {
    let mut holds = true;
    // Only listed stacks let the service know that more plans are to come.
    for (listed, what) in [(true, "listed"), (false, "not listed")] {
        let [few, many] = SIZES.map(|stacks| cost(stacks, listed, what));
        let ratio = (many.plans + many.applies) / (few.plans + few.applies);
        let (plans, applies) = (many.plans / few.plans, many.applies / few.applies);
        println!("ratio {ratio:.1}: plans {plans:.1}, applies {applies:.1}");
        holds &= target(
            "at most 12 times the CPU for 10 times the stacks",
            ratio <= 12.0,
        );
        holds &= target("at most 128 MiB", many.peak_mib <= 128.0);
    }
    holds
}

/// The plans arrive one by one, so that no two share a job.
fn cost(stacks: usize, listed: bool, what: &str) -> Cost {
    let (world, plans) = (
        estate(Mode::Service, stacks, listed),
        plans(stacks, UPDATES),
    );
    let pr = world.open_pr_with([("modules/shared/main.tf", "# Changed\n")]);
    if listed {
        world.github.limit_rates();
    }
    let (service, run) = (world.service(), pr.on_pull_request().start());
    let job = world.matrix_job(&run);
    world.settle();
    let start = cpu_seconds(&service);
    let calls = world.github.calls_during(|| {
        for (stack, plan) in &plans {
            job.submit(stack, plan).exits(0);
            world.settle();
        }
        pr.finish(&run, "success");
    });
    assert!(leads_with_the_destroy(&pr.comment()));
    pr.approve(MAINTAINER);
    assert_eq!(pr.status(), Status::Passed);
    pr.merge();
    let planned = cpu_seconds(&service);

    let job = pr.apply_job();
    for (done, (stack, plan)) in (1..).zip(&plans) {
        job.apply(stack, plan, 0).exits(0);
        // An apply takes Terraform a while, so a job that waits for a minute gathers only three.
        world.github.advance(20);
        if done % 3 == 0 {
            world.hurry();
        }
        world.settle();
    }
    pr.shows("Applied");
    pr.does_not_show("Approved");
    assert!(!listed || world.github.throttling().refused == 0);
    let cost = Cost {
        plans: planned - start,
        applies: cpu_seconds(&service) - planned,
        peak_mib: peak_mib(&service),
    };
    let writes = calls.iter().filter(|it| it.is_write()).count();
    println!(
        "{stacks:3} stacks, {what}: plans {:.2} s, {} calls, {writes} writes; applies {:.2} s; peak {:.0} MiB",
        cost.plans,
        calls.len(),
        cost.applies,
        cost.peak_mib
    );
    cost
}

fn cpu_seconds(service: &Service) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", service.pid())).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    let ticks = fields.skip(11).take(2).map(|it| it.parse::<f64>().unwrap());
    ticks.sum::<f64>() / TICKS_A_SECOND
}

fn peak_mib(service: &Service) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", service.pid())).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kib = value.unwrap().trim().trim_end_matches(" kB");
    kib.parse::<f64>().unwrap() / 1024.0
}
