//! Goes through `/setup` as a browser would. Also used by `live`.
#![allow(dead_code, reason = "each test binary uses a part of this")]

use std::sync::Arc;

use planward_testkit::{Mode, Service, World, eventually, http};
use regex::Regex;

/// A world whose service is running with no App.
pub fn unregistered() -> (World, Arc<Service>) {
    let world = World::builder(env!("CARGO_BIN_EXE_planward"), Mode::Service).build();
    let service = world.service();
    for name in [
        "APP_ID",
        "PRIVATE_KEY_FILE",
        "WEBHOOK_SECRET",
        "CLIENT_ID",
        "CLIENT_SECRET",
    ] {
        service.unset_env(&format!("PLANWARD_{name}"));
    }
    service.spawn();
    service.wait_for("/healthz");
    assert!(eventually(|| service.logs().contains("\"code\"")));
    (world, service)
}

/// The newest setup code in a log.
pub fn code(logs: &str) -> String {
    let code = Regex::new(r#""code":"(\w+)""#).unwrap();
    code.captures_iter(logs).last().expect("no code in the log")[1].to_owned()
}

/// Registers the App for `acme` at GitHub, and returns the address that GitHub sends the browser to.
pub fn visit_github(service: &str, logs: &str) -> String {
    let fields = [("code", &*code(logs)), ("organisation", "acme")];
    let page = http::post(format!("{service}/setup"))
        .form(&fields)
        .send()
        .text();
    let attribute = |name: &str| {
        let found = Regex::new(&format!(r#"{name}="([^"]+)""#))
            .unwrap()
            .captures(&page);
        found.expect(&page)[1].replace("&#34;", "\"")
    };
    let reply = http::post(attribute("action"))
        .form(&[("manifest", &attribute("value"))])
        .send();
    reply
        .header("location")
        .unwrap_or_else(|| panic!("{reply:?}"))
        .to_owned()
}

pub fn register(service: &str, logs: &str) {
    let reply = http::get(visit_github(service, logs)).send();
    assert_eq!(reply.status, 200, "{}", reply.text());
}
