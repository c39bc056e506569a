//! Scheduled drift checks, and the issue that each stack keeps.

use crate::stage::*;

const OUTSIDE: &str = "Edited outside Terraform";
const UNAPPLIED: &str = "Merged but never applied";
const INPUT: &str = "From a provider or an outside input";
const UNKNOWN: &str = "Cause unknown";

const ESTATE: Files = &[
    (
        "app/main.tf",
        "module \"m\" { source = \"../modules/logs\" }",
    ),
    ("modules/logs/main.tf", ""),
    ("network/main.tf", ""),
];

fn with_settings(settings: &str, story: impl Fn(&World)) {
    in_both_modes_with(&[ESTATE, &[(SETTINGS, settings)]].concat(), story);
}

fn scheduled(world: &World) -> Job {
    let permissions = match world.mode {
        Mode::Service => "contents:read id-token:write",
        Mode::ActionAlone => "contents:read issues:write statuses:write",
    };
    world.job(world.repo.on_schedule().permissions(permissions))
}

#[track_caller]
fn check(world: &World, plan: &Plan) -> Outcome {
    scheduled(world).with_plan("drift", "app", plan).exits(0)
}

/// The only issue.
#[track_caller]
fn issue(world: &World) -> Issue {
    world.settle();
    let mut issues = world.repo.issues();
    assert_eq!(issues.len(), 1, "{issues:#?}");
    issues.remove(0)
}

#[track_caller]
fn body(world: &World) -> String {
    issue(world).body.unwrap()
}

/// Each heading of the issue, with the addresses under it.
#[track_caller]
fn assert_lists(world: &World, expected: &[(&str, &str)]) {
    let body = body(world);
    let section = |text: &str| {
        let listed = text
            .lines()
            .filter_map(|line| line.strip_prefix("- `")?.split('`').next());
        (
            text.lines().next().unwrap().to_owned(),
            listed.collect::<Vec<_>>().join(" "),
        )
    };
    let found: Vec<_> = body.split("\n### ").skip(1).map(section).collect();
    let found: Vec<_> = found
        .iter()
        .map(|(heading, listed)| (&**heading, &**listed))
        .collect();
    assert_eq!(found, expected, "{body}");
}

/// Someone changed `recorded` to `real`, and the plan changes it back.
fn edited(address: &str, recorded: Value, real: Value) -> Plan {
    let plan = Plan::new().drift(address, recorded.clone(), real.clone());
    plan.update(address, real, recorded)
}

fn resized() -> Plan {
    edited("aws_instance.web", json!({"size": 1}), json!({"size": 2}))
}

#[test]
fn one_issue_is_opened_updated_closed_and_opened_again() {
    in_both_modes_with(ESTATE, |world| {
        assert_eq!(check(world, &Plan::new()).outputs["drift"], "false");
        assert!(world.repo.issues().is_empty());

        let step = check(world, &resized()).says("See issue #");
        assert_eq!(step.outputs["drift"], "true");
        assert!(step.summary.contains(OUTSIDE) && step.summary.contains("size"));
        assert_lists(world, &[(OUTSIDE, "aws_instance.web")]);
        assert!(body(world).contains("`ignore_changes`"));

        check(world, &resized().and(&creates("alerts")));
        assert_lists(
            world,
            &[
                (OUTSIDE, "aws_instance.web"),
                (INPUT, "aws_sns_topic.alerts"),
            ],
        );

        check(world, &Plan::new());
        assert!(!issue(world).is_open());
        assert_lists(world, &[]);
        check(world, &resized());
        assert!(issue(world).is_open());

        world.repo.close_issue(MAINTAINER, issue(world).number);
        check(world, &resized());
        assert!(issue(world).is_open());
    });
}

#[test]
fn each_stack_has_its_own_issue() {
    in_both_modes_with(ESTATE, |world| {
        check(world, &resized());
        scheduled(world)
            .with_plan("drift", "network", resized())
            .exits(0);
        check(world, &Plan::new());
        let issues = world.repo.issues();
        let states: Vec<_> = issues.iter().map(|it| (&*it.title, it.is_open())).collect();
        assert_eq!(
            states,
            [("Drift check: app", false), ("Drift check: network", true)]
        );
    });
}

#[test]
fn only_a_change_to_the_stacks_own_code_is_blamed() {
    in_both_modes_with(ESTATE, |world| {
        let cases = [
            ("network/main.tf", INPUT),
            ("app/README.md", INPUT),
            ("modules/logs/README.md", INPUT),
            ("app/variables.tf", UNAPPLIED),
            ("app/.terraform.lock.hcl", UNAPPLIED),
            ("modules/logs/policy.json", UNAPPLIED),
        ];
        for (path, cause) in cases {
            check(world, &Plan::new());
            world.repo.push(MAINTAINER, "main", [(path, "# Changed\n")]);
            // The second check must not take the first for a clean one.
            for _ in 0..2 {
                check(world, &creates("alerts"));
                assert_lists(world, &[(cause, "aws_sns_topic.alerts")]);
            }
            assert_eq!(body(world).contains(path), cause == UNAPPLIED);
        }
    });
}

#[test]
fn it_says_when_it_cannot_tell() {
    in_both_modes_with(ESTATE, |world| {
        let assert_doubt = |words| {
            assert_lists(world, &[(UNKNOWN, "aws_sns_topic.alerts")]);
            assert!(body(world).contains(words) && body(world).contains("cannot tell"));
        };
        check(world, &creates("alerts"));
        assert_doubt("No apply and no clean check");

        check(world, &Plan::new());
        let many = (0..300).fold(Change::new(), |change, at| {
            change.write(&format!("a/{at}.txt"), "")
        });
        world
            .repo
            .push(MAINTAINER, "main", many.write("app/main.tf", ""));
        check(world, &creates("alerts"));
        assert_doubt("More files have changed");

        let job = scheduled(world);
        std::fs::remove_dir_all(job.workspace().join("app")).unwrap();
        job.with_plan("drift", "app", creates("alerts")).exits(0);
        assert_doubt("`--dir`");
    });
}

#[test]
fn a_providers_tidying_is_no_outside_edit() {
    in_both_modes_with(ESTATE, |world| {
        let tidied = Plan::new().drift("aws_vpc.a", json!({"tags": null}), json!({"tags": {}}));
        check(
            world,
            &tidied.clone().unchanged("aws_vpc.a", json!({"tags": {}})),
        );
        assert!(world.repo.issues().is_empty());
        check(
            world,
            &tidied.update(
                "aws_vpc.a",
                json!({"tags": {}}),
                json!({"tags": {"a": "b"}}),
            ),
        );
        assert_lists(world, &[(INPUT, "aws_vpc.a")]);
    });
}

#[test]
fn accepted_drift_is_listed_and_keeps_no_issue_open() {
    let settings = "drift:
      accept:
        - {address: aws_vpc.main, attributes: [tags.Cost], reason: Finance sets it for @everyone}
        - {address: module.legacy, reason: Left unmanaged}
        - {address: aws_instance.web, stack: network, reason: Another stack's}";
    with_settings(settings, |world| {
        let tagged = |tags: Value| {
            let both = |tags: &Value| json!({"tags": tags, "tags_all": tags});
            edited("aws_vpc.main", both(&json!({"Team": "a"})), both(&tags))
        };
        let legacy = Plan::new().create("module.legacy.aws_vpc.old", json!({}));
        let accepted = tagged(json!({"Team": "a", "Cost": "7"})).and(&legacy);
        assert_eq!(check(world, &accepted).outputs["drift"], "false");
        assert!(world.repo.issues().is_empty());

        check(world, &accepted.clone().and(&resized()));
        assert_lists(
            world,
            &[
                (OUTSIDE, "aws_instance.web"),
                ("Accepted", "aws_vpc.main module.legacy.aws_vpc.old"),
            ],
        );
        assert!(body(world).contains("Finance sets it for `@everyone`"));
        check(world, &tagged(json!({"Team": "b", "Cost": "7"})));
        assert_lists(world, &[(OUTSIDE, "aws_vpc.main")]);
        check(world, &accepted);
        assert!(!issue(world).is_open());
    });
}

#[test]
fn no_value_and_no_secret_key_leaves_the_runner() {
    const SECRET: &str = "made-up-Hq4-marmalade";
    in_both_modes_with(ESTATE, |world| {
        let plan = edited(
            "aws_db_instance.main",
            json!({"login": SECRET}),
            json!({"login": "other"}),
        )
        .sensitive("login")
        .create(
            &format!("aws_iam_user.each[\"{SECRET}\"]"),
            json!({"path": "plain-value"}),
        );
        assert!(!check(world, &plan).contains(SECRET));
        assert!(body(world).contains("aws_iam_user.each[\"(hidden)\"]"));
        world.assert_never_saw(SECRET);
        world.assert_never_saw("plain-value");
    });
}

#[test]
fn a_huge_drift_fits_its_issue() {
    in_both_modes_with(ESTATE, |world| {
        let plan = (0..2000).fold(resized(), |plan, at| {
            plan.and(&creates(&format!("topic_{at}")))
        });
        check(world, &plan);
        assert!(body(world).contains("aws_instance.web") && body(world).contains(" more\n"));
    });
}

#[test]
fn a_failed_plan_is_reported_above_what_was_last_found() {
    in_both_modes_with(ESTATE, |world| {
        check(world, &resized());
        for _ in 0..2 {
            scheduled(world)
                .planward(&["drift", "--failed", "--stack", "app"])
                .exits(0);
        }
        assert_eq!(body(world).matches("The plan of `app` failed").count(), 1);
        assert_lists(world, &[(OUTSIDE, "aws_instance.web")]);
        check(world, &resized());
        assert!(!body(world).contains("failed"));
    });
}

#[test]
fn a_plan_that_is_not_whole_closes_nothing() {
    in_both_modes_with(ESTATE, |world| {
        check(world, &resized());
        let (mut targeted, mut refresh_only) = (Plan::new().json(), Plan::new().json());
        targeted["complete"] = false.into();
        let resources = json!([{"address": "aws_instance.web", "mode": "managed", "values": {}}]);
        refresh_only["prior_state"] = json!({"values": {"root_module": {"resources": resources}}});
        for plan in [targeted, refresh_only] {
            scheduled(world)
                .with_plan("drift", "app", plan)
                .exits(1)
                .says("`-target`");
        }
        scheduled(world)
            .with_plan("drift", "app", Plan::new().errored())
            .exits(1);
        assert!(issue(world).is_open());
    });
}

#[test]
fn only_the_present_code_of_the_stacks_branch_can_close_the_issue() {
    in_both_modes_with(ESTATE, |world| {
        let old = scheduled(world);
        world.repo.push(MAINTAINER, "main", [("app/main.tf", "")]);
        check(world, &Plan::new());
        check(world, &resized());
        old.with_plan("drift", "app", Plan::new())
            .exits(0)
            .says("dropped");

        world
            .repo
            .push(AUTHOR, "scratch", [("app/main.tf", "# Mine")]);
        let elsewhere = world.job(world.repo.on_dispatch(AUTHOR, "scratch"));
        elsewhere
            .with_plan("drift", "app", Plan::new())
            .exits(1)
            .says("not on `main`");
        world
            .open_pr()
            .plan_job()
            .with_plan("drift", "app", Plan::new())
            .exits(1)
            .says("planward submit");
        assert!(issue(world).is_open());
    });
}

#[test]
fn the_service_takes_no_check_from_a_pull_requests_job() {
    let world = with_the_service();
    let check = json!({"stack": "app", "commit": world.repo.tip("main"), "differences": null});
    let status = |job: Job| {
        let token = job.oidc_token(&world.service().url()).sign();
        api(&world, "drift", &token).json(&check).send().status
    };
    assert_eq!(status(world.open_pr().plan_job()), 403);
    assert!(world.repo.issues().is_empty());
    assert_eq!(status(scheduled(&world)), 200);
}

#[test]
fn a_check_that_stops_arriving_is_reported_once() {
    in_both_modes_with(ESTATE, |world| {
        let look = || match world.mode {
            Mode::Service => world.service().restart(),
            Mode::ActionAlone => drop(scheduled(world).planward(&["drift", "--overdue"]).exits(0)),
        };
        check(world, &Plan::new());
        look();
        world.settle();
        assert!(world.repo.issues().is_empty());

        world.repo.push(
            MAINTAINER,
            "main",
            [(SETTINGS, "drift: {overdue_hours: 0}")],
        );
        look();
        assert!(issue(world).is_open() && body(world).contains("`app` has stopped arriving"));
        world.repo.close_issue(MAINTAINER, issue(world).number);
        look();
        assert!(!issue(world).is_open());

        check(world, &creates("alerts"));
        assert!(!body(world).contains("stopped"));
        assert_lists(world, &[(INPUT, "aws_sns_topic.alerts")]);
    });
}

#[test]
fn a_lost_reply_or_a_race_leaves_one_open_issue() {
    in_both_modes_with(ESTATE, |world| {
        let open = || world.repo.issues().iter().filter(|it| it.is_open()).count();
        world.github.fail_once("POST", "/issues", Fault::LostReply);
        scheduled(world).with_plan("drift", "app", resized());
        check(world, &resized());
        assert_eq!(world.repo.issues().len(), 1);

        world.github.fail_once("GET", "/issues", Fault::EmptyList);
        check(world, &resized());
        assert_eq!(open(), 2);
        check(world, &resized());
        assert_eq!((open(), world.repo.issues()[0].is_open()), (1, true));
    });
}

#[test]
fn alone_the_record_outlasts_a_full_status_context() {
    let world = world(Mode::ActionAlone, ESTATE);
    let posted = world
        .github
        .calls_during(|| drop(check(&world, &creates("alerts"))));
    let anchor = posted.last().unwrap().path.rsplit('/').next().unwrap();
    let first = world.repo.statuses(anchor).remove(0);
    (1..1000).for_each(|_| world.repo.post_status(BOT, first.clone()));
    check(&world, &Plan::new());
    check(&world, &creates("alerts"));
    assert_lists(&world, &[(INPUT, "aws_sns_topic.alerts")]);
}

#[test]
fn what_follows_from_an_outside_edit_is_listed_with_it() {
    let world = &with_the_action_alone();
    let ip = |ip: &str| json!({"ip": ip});
    let moved = Plan::new()
        .drift("aws_instance.web", ip("a"), ip("b"))
        .unchanged("aws_instance.web", ip("b"));
    let mut plan = moved
        .clone()
        .update(
            "aws_route53_record.web",
            json!({"to": "a", "ttl": 1}),
            json!({"to": "b", "ttl": 2}),
        )
        .change(
            "data.aws_iam_policy_document.dns",
            &["read"],
            Value::Null,
            json!({}),
        )
        .update("aws_iam_policy.dns", json!({"policy": "a"}), json!({}))
        .unknown("policy")
        .json();
    let read = &mut plan["resource_changes"][2];
    (read["mode"], read["module_address"]) = ("data".into(), Value::Null);
    let refers = |address, argument: &str, to| json!({"address": address, "expressions": {argument: {"references": [to]}}});
    plan["configuration"]["root_module"]["resources"] = json!([
        refers("aws_route53_record.web", "to", "aws_instance.web.ip"),
        refers(
            "data.aws_iam_policy_document.dns",
            "arn",
            "aws_route53_record.web.arn"
        ),
        refers(
            "aws_iam_policy.dns",
            "policy",
            "data.aws_iam_policy_document.dns.json"
        ),
    ]);
    scheduled(world).with_plan("drift", "app", plan).exits(0);
    assert_lists(
        world,
        &[
            (OUTSIDE, "aws_route53_record.web aws_iam_policy.dns"),
            (UNKNOWN, "aws_route53_record.web"),
        ],
    );

    for (attribute, cause) in [("ip", OUTSIDE), ("id", UNKNOWN)] {
        let mut plan = moved.clone().output("address", "b".into()).json();
        plan["relevant_attributes"] =
            json!([{"resource": "aws_instance.web", "attribute": [attribute]}]);
        scheduled(world).with_plan("drift", "app", plan).exits(0);
        assert_lists(world, &[(cause, "output.address")]);
    }
}
