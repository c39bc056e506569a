//! A pull request is judged by the default branch's settings, never by its own.

use crate::stage::*;

const LOOSE: &str = "approval: {allow_author: true, exempt: {types: ['*']}}";

#[test]
fn a_pull_request_cannot_loosen_its_own_rules_however_it_is_merged() {
    for method in [MergeMethod::Merge, MergeMethod::Squash, MergeMethod::Rebase] {
        in_both_modes(|world| {
            let pr = world.open_pr_with([(SETTINGS, LOOSE)]);
            pr.push(AUTHOR, [("main.tf", "# No database")]);
            pr.submit(STACK, destroys("database"));
            pr.approve(AUTHOR);
            assert_eq!(pr.status(), Failed);

            pr.merge_by(AUTHOR, method);
            pr.verify(STACK, destroys("database")).exits(NOT_CLEARED);
        });
    }
}

#[test]
fn a_change_to_the_settings_needs_approval_and_counts_once_merged() {
    in_both_modes(|world| {
        let pr = world.open_pr_with([(SETTINGS, "label: fine")]);
        pr.submit_all(&[]);
        assert_eq!(pr.status(), Failed);
        pr.shows("planward's own rules");
        pr.approve(MAINTAINER);
        assert_eq!(pr.status(), Passed);

        pr.push(AUTHOR, [(SETTINGS, LOOSE)]);
        pr.submit_all(&[]);
        assert_eq!(pr.status(), Failed);
        pr.approve(MAINTAINER);
        pr.merge();
        assert_eq!(proposed(world, &destroys("cache")).status(), Passed);
    });
}

#[test]
fn settings_on_the_base_of_a_pull_request_do_not_judge_it() {
    in_both_modes(|world| {
        world.repo.push(AUTHOR, "scratch", [(SETTINGS, LOOSE)]);
        let pr = world.follow(
            world
                .repo
                .open_pull_into(AUTHOR, "scratch", [("main.tf", "")]),
        );
        pr.submit(STACK, destroys("database"));
        pr.approve(AUTHOR);
        pr.verify(STACK, destroys("database")).exits(NOT_CLEARED);
    });
}

#[test]
fn stricter_settings_reach_pull_requests_that_are_open() {
    in_both_modes(|world| {
        let pr = approved(world, &destroys("cache"));
        world
            .repo
            .push(MAINTAINER, "main", [(SETTINGS, "approval: {approvers: 2}")]);
        if world.mode == Mode::Service {
            assert_eq!(pr.status(), Failed);
        }
        pr.verify(STACK, destroys("cache")).exits(NOT_CLEARED);
    });
}

#[test]
fn broken_settings_show_no_values_and_clear_nothing_but_their_repair() {
    in_both_modes_with(&[(SETTINGS, "aproval: {}")], |world| {
        let plan = Plan::new().create("aws_sns_topic.a", json!({"name": "an-ordinary-value"}));
        let pr = proposed(world, &plan);
        pr.shows("the nearest known one is");
        world.assert_never_saw("an-ordinary-value");
        pr.approve(MAINTAINER);
        assert_eq!(pr.status(), Failed);
        pr.verify(STACK, &plan).exits(NOT_CLEARED).says("line 1");

        let repair = world.open_pr_with([(SETTINGS, "approval: {}")]);
        repair.submit_all(&[]);
        repair.approve(MAINTAINER);
        assert_eq!(repair.status(), Passed);
    });
}

#[test]
fn a_pull_request_that_would_break_the_settings_cannot_be_approved() {
    in_both_modes(|world| {
        let pr = world.open_pr_with([(SETTINGS, "label: fine\nstacks: [")]);
        pr.submit_all(&[]);
        pr.approve(MAINTAINER);
        assert_eq!(pr.status(), Failed);
        pr.shows("mend the file");
    });
}

#[test]
fn settings_that_cannot_be_fetched_are_not_taken_for_the_defaults() {
    in_both_modes(|world| {
        let plan = Plan::new().create("aws_sns_topic.a", json!({"name": "an-ordinary-value"}));
        world
            .github
            .fail_always("GET", SETTINGS, Fault::Status(403));
        let pr = proposed(world, &plan);
        assert_eq!(pr.status(), Failed);
        world.assert_never_saw("an-ordinary-value");
    });
}

#[test]
fn settings_saved_on_windows_mean_the_same() {
    let settings = "\u{feff}approval:\r\n  allow_author: true\r\n";
    in_both_modes_with(&[(SETTINGS, settings)], |world| {
        let pr = proposed(world, &destroys("cache"));
        pr.approve(AUTHOR);
        assert_eq!(pr.status(), Passed);
    });
}

#[test]
fn an_observed_stack_shows_names_says_its_verdict_and_blocks_nothing() {
    let settings = "stacks: {network: {dir: network, mode: observe}, app: {dir: app}}";
    in_both_modes_with(&[(SETTINGS, settings)], |world| {
        let plan = Plan::new().delete("aws_vpc.main", json!({"cidr_block": "10.77.0.0/16"}));
        let pr = world.open_pr_with([("network/main.tf", "")]);
        pr.submit("network", &plan);
        assert_eq!(pr.status(), Passed);
        pr.shows("aws_vpc.main");
        pr.shows("Needs approval");
        pr.shows("only observing");
        world.assert_never_saw("10.77.0.0");

        pr.merge();
        let step = pr.verify("network", &plan).exits(0).says("Not approved");
        assert_eq!(step.outputs["verdict"], "not-approved");
        pr.verify("network", destroys("other"))
            .exits(0)
            .says("Stale");
        pr.verify("app", destroys("cache")).exits(NOT_CLEARED);
    });
}

#[test]
fn a_pull_request_cannot_switch_itself_to_observing() {
    in_both_modes(|world| {
        let pr = world.open_pr_with([(SETTINGS, "mode: observe"), ("main.tf", "")]);
        pr.submit(STACK, destroys("database"));
        assert_eq!(pr.status(), Failed);
        pr.verify(STACK, destroys("database")).exits(NOT_CLEARED);
    });
}
