//! Repositories that change their name or owner, and installations that come and go.

use crate::*;

#[track_caller]
fn assert_nothing_is_set_aside(world: &World) {
    world.settle();
    assert_eq!(world.service().metric("planward_jobs_set_aside"), Some(0.0));
}

#[test]
fn an_approval_survives_a_rename_or_a_transfer_heard_of_or_not() {
    let moves: [fn(&Repo); 2] = [
        |repo| repo.rename("platform"),
        |repo| repo.transfer("globex"),
    ];
    for (change, is_heard_of) in moves.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let world = with_the_service();
        let (pr, waiting) = (
            approved(&world, &destroys("cache")),
            proposed(&world, &destroys("logs")),
        );
        if !is_heard_of {
            world.github.hold_webhooks();
        }
        change(&world.repo);
        world.github.take_webhooks();
        pr.verify(STACK, destroys("cache")).exits(0);
        waiting.approve(MAINTAINER);
        assert_eq!(waiting.status(), Passed);
        assert!(waiting.comment().contains(&world.repo.full_name()));
        assert_nothing_is_set_aside(&world);
    }
}

#[test]
fn a_late_delivery_does_not_bring_back_the_old_name_or_installation() {
    let world = with_the_service();
    let pr = proposed(&world, &destroys("cache"));
    world.github.hold_webhooks();
    pr.add_comment(AUTHOR, "This asks for no job");
    let late = world.github.take_webhooks();
    world.repo.transfer("globex");
    world.settle();
    world.github.deliver(late);
    world.settle();
    let known = world
        .sql()
        .texts("SELECT name || ' ' || installation_id FROM repos");
    assert_eq!(
        known,
        [format!(
            "globex/infra {}",
            world.repo.installation().unwrap()
        )]
    );
}

#[test]
fn a_new_repository_with_an_old_name_inherits_no_approval() {
    let world = with_the_service();
    let old = approved(&world, &destroys("cache"));
    world.repo.rename("archive");
    let successor = world.github.create_repo("acme/infra");
    successor.install_app();
    let new = world.follow(successor.open_pull(AUTHOR, [("main.tf", "# New")]));
    assert_eq!(new.number, old.number);
    new.verify(STACK, destroys("cache")).exits(NOT_CLEARED);
    old.verify(STACK, destroys("cache")).exits(0);
}

#[test]
fn without_its_installation_the_gate_refuses_and_with_it_back_nothing_is_lost() {
    type Step = fn(&Repo);
    let absences: [(Step, Step); 3] = [
        (
            |repo| repo.github.suspend(repo.installation().unwrap()),
            |repo| repo.github.unsuspend(repo.installation().unwrap()),
        ),
        (
            |repo| repo.github.uninstall(repo.installation().unwrap()),
            |repo| _ = repo.install_app(),
        ),
        (Repo::remove_app, |repo| _ = repo.install_app()),
    ];
    for (leave, come_back) in absences {
        let world = with_the_service();
        let (pr, waiting) = (
            approved(&world, &destroys("cache")),
            proposed(&world, &destroys("logs")),
        );
        // A job is on its way when the App loses its access.
        world.github.hold_webhooks();
        label(&waiting);
        leave(&world.repo);
        world.github.deliver(world.github.take_webhooks());
        assert_nothing_is_set_aside(&world);
        assert_eq!(waiting.status(), Failed);
        pr.verify(STACK, destroys("cache")).exits(1);
        let unheard_of = world.open_pr();
        upload(&unheard_of, &creates("queue"));

        come_back(&world.repo);
        assert_eq!((waiting.status(), unheard_of.status()), (Passed, Passed));
        pr.verify(STACK, destroys("cache")).exits(0);
    }
}
