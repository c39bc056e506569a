//! `/setup`, in Chromium.

use std::path::Path;

use planward_testkit::{Browser, Status};

use crate::registration::{code, unregistered};

#[test]
fn an_operator_registers_the_app_in_a_browser() {
    let ((world, service), browser) = (unregistered(), Browser::start());
    let picture =
        |name: &str| browser.screenshot(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
    browser.open(&(service.url() + "/setup"));
    let markup = "\"><b>acme";
    browser.fill("#code", "a guess");
    browser.fill("#organisation", markup);
    browser.click("button");
    browser.sees("That is not the code");
    assert_eq!(browser.attribute("#organisation", "value").unwrap(), markup);
    picture("setup-1.png");
    assert!(browser.errors().iter().all(|error| error.contains("403")));

    browser.fill("#organisation", "acme");
    browser.fill("#code", &format!(" {} ", code(&service.logs())));
    browser.press(Browser::ENTER);
    browser.sees("Register the App");
    assert!(browser.text("table").contains("pull_requests write"));
    browser.resize(375, 800);
    browser.prefer("dark");
    assert_eq!(
        browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
        true
    );
    picture("setup-2.png");

    browser.click("button");
    browser.sees("The App is registered");
    let install = browser.attribute("a", "href").unwrap();
    assert_eq!(
        install,
        world.github.url() + "/apps/planward/installations/new"
    );
    assert_eq!(browser.errors(), [""; 0]);
    picture("setup-3.png");

    service.wait_for("/readyz");
    assert_eq!(world.open_pr().status(), Status::Waiting);
    browser.open(&(service.url() + "/setup"));
    browser.sees("Setup is closed");
}
