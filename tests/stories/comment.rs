//! The comment and the label.

use crate::stage::*;

#[test]
fn a_plan_becomes_one_comment_that_is_edited_in_place() {
    in_both_modes(|world| {
        let pr = proposed(world, &creates("first"));
        pr.shows("aws_sns_topic.first");
        let id = pr.comments()[0].id;

        pr.push(AUTHOR, [("main.tf", "# Again")]);
        pr.submit(STACK, destroys("second"));
        assert!(pr.comment().contains("aws_sns_topic.second"));
        assert_eq!(pr.comments()[0].id, id);
    });
}

#[test]
fn the_comment_is_found_among_pages_of_others() {
    in_both_modes(|world| {
        world.github.cap_pages(2);
        let pr = world.open_pr();
        for number in 0..5 {
            pr.add_comment(STRANGER, &format!("Remark {number}"));
        }
        pr.submit(STACK, creates("first"));
        pr.submit(STACK, creates("second"));
        assert!(pr.comment().contains("aws_sns_topic.second"));
    });
}

#[test]
fn a_deleted_comment_comes_back() {
    in_both_modes(|world| {
        let pr = proposed(world, &destroys("cache"));
        pr.delete_comment(AUTHOR, pr.comments()[0].id);
        if world.mode == Mode::ActionAlone {
            pr.submit(STACK, destroys("cache"));
        }
        assert!(pr.comment().contains("aws_sns_topic.cache"));
    });
}

#[test]
fn the_label_is_created_if_it_is_missing() {
    in_both_modes(|world| {
        assert!(world.repo.labels().is_empty());
        let pr = proposed(world, &destroys("cache"));
        assert_eq!(world.repo.labels(), [LABEL]);
        assert!(!pr.has_approval_label());
        pr.shows(LABEL);
    });
}

#[test]
fn the_settings_can_name_another_label() {
    in_both_modes_with(&[(SETTINGS, "label: infra/ok to destroy")], |world| {
        let pr = proposed(world, &destroys("cache"));
        assert_eq!(world.repo.labels(), ["infra/ok to destroy"]);
        pr.approve(MAINTAINER);
        assert_eq!(pr.status(), Failed);

        pr.add_label(MAINTAINER, "Infra/OK to destroy");
        pr.react_to_label();
        assert_eq!(pr.status(), Passed);
    });
}

#[test]
fn a_huge_plan_fits_in_the_comment_with_its_destroy_on_show() {
    in_both_modes(|world| {
        let add = |plan: Plan, number| plan.and(&creates(&format!("topic_{number}")));
        let plan = (0..1500).fold(Plan::new(), add).and(&destroys("zebra"));
        let pr = proposed(world, &plan);
        assert!(pr.comment().len() <= 65_535);
        pr.shows("aws_sns_topic.zebra");
        assert_eq!(pr.status(), Failed);
    });
}

#[test]
fn the_job_gets_outputs_and_a_summary() {
    in_both_modes(|world| {
        let plan = destroys("cache").and(&creates("queue"));
        let step = world.open_pr().submit(STACK, &plan);
        assert_eq!(
            step.outputs["fingerprint"],
            review_of(world, &plan)["fingerprint"]
        );
        assert_eq!(step.outputs["needs-approval"], "true");
        assert_eq!(
            [&step.outputs["create"], &step.outputs["delete"]],
            ["1", "1"]
        );
        assert!(step.summary.contains("aws_sns_topic.cache"));
    });
}

#[test]
fn what_is_no_plan_is_never_shown_as_no_changes() {
    in_both_modes(|world| {
        let pr = world.open_pr();
        let whole = destroys("cache").to_string();
        let state = json!({"format_version": "1.0", "terraform_version": "1.15.5", "values": {}});
        for (input, cause) in [
            (String::new(), "empty"),
            (whole[..whole.len() / 2].to_owned(), "ends early"),
            (state.to_string(), "state"),
            (Plan::new().errored().to_string(), "errored"),
        ] {
            pr.plan_job().submit(STACK, &input).exits(1).says(cause);
            pr.verify(STACK, &input).exits(1).says(cause);
            assert_ne!(pr.status(), Passed);
            pr.does_not_show("No changes");
        }
    });
}
