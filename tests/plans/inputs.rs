//! Files as people really have them, and files that only look like plans.

use std::fs::File;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn every_way_of_saving_a_plan_gives_the_same_review() {
    let plan = fixture("text/plan.json");
    let shell = Shell::new();
    let clean = shell.review(&plan, "json");
    let pretty = serde_json::to_string_pretty(&plan)
        .unwrap()
        .replace('\n', "\r\n");
    let marked = format!("\u{feff}{pretty}\r\n");
    let saved: [Vec<u8>; 4] = [
        pretty.clone().into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for bytes in saved {
        let path = shell.write("saved.json", bytes);
        assert_eq!(
            shell
                .run(&["review", "saved.json", "--format", "json"])
                .exits(0)
                .out,
            clean
        );
        let mut piped = shell.command(&["review", "-", "--format", "json"]);
        assert_eq!(
            Ran::of(piped.stdin(File::open(path).unwrap())).exits(0).out,
            clean
        );
    }
}

#[test]
fn what_is_not_a_plan_is_named_and_never_reads_as_no_changes() {
    let good = fixture("secrets/plan.json").to_string();
    let edited = |field: &str, value: Value| {
        let mut plan = fixture("secrets/plan.json");
        plan[field] = value;
        plan.to_string()
    };
    let cases = [
        (String::new(), "is empty"),
        (" \r\n".into(), "is empty"),
        (
            good[..good.floor_char_boundary(good.len() / 2)].into(),
            "truncated",
        ),
        (fixture("errored/plan.json").to_string(), "errored"),
        (
            fixture("actions/state.json").to_string(),
            "a state, not a plan",
        ),
        (r#"{"format_version":"1.0"}"#.into(), "a state, not a plan"),
        (
            r#"{"version":4,"serial":1,"lineage":"x"}"#.into(),
            "raw state",
        ),
        (
            "{\"@level\":\"info\",\"type\":\"version\"}\n{\"@level\":\"info\"}\n".into(),
            "log of `plan -json`",
        ),
        (
            r#"{"meta":{},"encrypted_data":"canary","encryption_version":"v0"}"#.into(),
            "encrypted",
        ),
        (
            "\u{1b}[1mPlan:\u{1b}[0m 1 to add, 0 to change, 0 to destroy.\n".into(),
            "text for people",
        ),
        (
            "No changes. Your infrastructure matches the configuration.\n".into(),
            "text for people",
        ),
        (
            format!("[command]/bin/terraform-bin show -json\n{good}\n::debug::stdout: {good}\n"),
            "wrapper",
        ),
        (format!("{good}\n{good}\n"), "several plans"),
        (
            format!("Warning: canary\n{good}"),
            "not valid JSON at line 1",
        ),
        (
            good.replacen('{', r#"{"resource_changes":[],"#, 1),
            "same key twice",
        ),
        ("[".repeat(100_000), "nested more than 128"),
        ("{}".into(), "not a plan"),
        (edited("format_version", json!("2.0")), "upgrade planward"),
        (
            edited("resource_changes", json!({"canary": 1})),
            "`resource_changes`",
        ),
        (
            edited(
                "resource_changes",
                json!([{"address": "a.b", "change": {}}]),
            ),
            "`resource_changes`",
        ),
        (
            r#"{"format_version":"1.2","planned_values":{},"applyable":true}"#.into(),
            "holds no change",
        ),
    ];
    let shell = Shell::new();
    for (content, cause) in cases {
        shell.write("input", content);
        for command in ["review", "fingerprint"] {
            let ran = shell.run(&[command, "input"]).exits(1);
            has(&ran.err, &[cause, "\nhelp: "]);
            lacks(&ran.err, &["canary"]);
            assert_eq!(ran.out, "");
        }
    }
}

#[test]
fn a_missing_file_and_a_missing_tool_are_named() {
    let shell = Shell::new();
    has(
        &shell.run(&["review", "absent.json"]).exits(1).err,
        &["cannot read absent.json"],
    );
    shell.write("tfplan", b"PK\x03\x04 tfplan");
    let ran = shell
        .run(&["review", "tfplan", "--tool", "no-such-tool"])
        .exits(1);
    has(&ran.err, &["needs `no-such-tool`", "show -json"]);
}

#[test]
fn a_plan_past_the_limit_is_refused() {
    let shell = Shell::new();
    let path = shell.write("plan.json", fixture("actions/plan.json").to_string());
    has(
        &shell
            .run(&["review", "plan.json", "--max-plan-size", "1KiB"])
            .exits(1)
            .err,
        &["--max-plan-size"],
    );
    let mut piped = shell.command(&["review", "-", "--max-plan-size", "1KiB"]);
    has(
        &Ran::of(piped.stdin(File::open(path).unwrap())).exits(1).err,
        &["larger than 1024 bytes"],
    );
}

#[test]
fn broken_settings_show_no_review() {
    let shell = Shell::new().settings("redact:\n  names_onyl: true\n");
    shell.write("plan.json", fixture("actions/plan.json").to_string());
    let ran = shell.run(&["review", "plan.json"]).exits(1);
    has(&ran.err, &["line 2", "names_only"]);
    assert_eq!(ran.out, "");
}

#[test]
fn the_deepest_plan_gives_a_review_that_can_be_read_back() {
    let deep = |leaf: &str| (0..120).fold(json!(leaf), |inner, _| json!({"k": inner}));
    let plan = plan([update("shop_tree.deep", deep("old"), deep("new"))]);
    let shell = Shell::new();
    shell.verify(&plan, &shell.review(&plan, "json")).exits(0);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let shell = Shell::new();
    shell.write("plan.json", fixture("actions/plan.json").to_string());
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Ran::of(
        shell
            .command(&["review", "plan.json"])
            .stdout(Stdio::from(writer)),
    )
    .exits(0);
    assert_eq!(ran.err, "");
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let plan = fixture("actions/plan.json");
    let forced = || Shell::new().env("CLICOLOR_FORCE", "1");
    lacks(&text_of(&plan), &["\u{1b}"]);
    has(&forced().review(&plan, "text"), &["\u{1b}[31m"]);
    lacks(
        &forced().env("NO_COLOR", "1").review(&plan, "text"),
        &["\u{1b}"],
    );
}
